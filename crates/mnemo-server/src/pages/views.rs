//! One module a page.

pub(crate) mod agreements;
pub(crate) mod area;
pub(crate) mod branch;
pub(crate) mod brief;
pub(crate) mod change;
pub(crate) mod conflict;
mod duplicates;
pub(crate) mod edit;
mod editor;
pub(crate) mod entry;
mod entry_parts;
pub(crate) mod history;
pub(crate) mod lists;
pub(crate) mod live;
pub(crate) mod news;
mod proposals;
pub(crate) mod receipts;
pub(crate) mod review;
mod sections;
pub(crate) mod tidy;
pub(crate) mod told;
