//! The pages over wikis in memory.

mod changes;
mod clashes;
mod counting;
mod finding;
mod going_back;
mod reading;
mod rig;
mod team;
mod text;
mod working;
