//! The pages over wikis in memory.

mod changes;
mod reading;
mod rig;
mod text;
mod working;
