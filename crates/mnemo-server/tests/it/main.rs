//! The real server on loopback, over a temporary data folder.

mod accounts;
mod knowledge;
mod limits;
mod personal;
mod reports;
mod routes;
mod running;
mod storage;
mod wikis;
