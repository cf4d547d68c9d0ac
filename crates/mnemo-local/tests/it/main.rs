//! The rules of one user's set-up, tested without the command line.

mod store;
