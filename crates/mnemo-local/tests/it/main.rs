//! The rules of one user's set-up, tested without the command line.

mod profiles;
mod purge;
mod store;
mod user;
