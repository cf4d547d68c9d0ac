//! The rules of connecting, and of the way back.

mod stable_paths;
mod steps;
