//! The rules of connecting, and of the way back.

mod steps;
