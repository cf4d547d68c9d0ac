//! The hook's rules, tested without the command line.

mod brief;
mod chat;
mod handover;
mod hook;
mod outdated;
mod passages;
mod recall;
mod repositories;
mod rules;
mod told;
