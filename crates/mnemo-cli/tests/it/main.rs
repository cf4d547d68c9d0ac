//! The real `mnemo-cli`, run in a throw-away home and checkout.

mod archive;
mod cli;
mod connect;
mod disconnect;
mod entries;
mod folders;
mod import;
mod lines;
mod reimport;
mod report_lines;
mod screening;
mod settings;
mod storage;
mod terminal;
