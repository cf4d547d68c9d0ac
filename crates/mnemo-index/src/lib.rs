//! A disposable SQLite copy of any wikis, for search, listings and the log.
//!
//! An [`Index`] follows each wiki's changes and holds nothing else, so its file can be deleted at
//! any time. `docs/reference/search.md` says how matching and ranking work.
//!
//! ```
//! use mnemo_entry::{Author, Entry, EntryId, Form, Timestamp};
//! use mnemo_index::{Filter, Index};
//! use mnemo_wiki::{Action, Batch, BatchId, Change, Code, InMemoryWiki, WikiClient, Write};
//!
//! let (author, now) = (Author::new("Tester", ""), Timestamp::default());
//! let mut entry = Entry::new(EntryId::derived(&[b"window"]), Form::Source, author.clone(), now);
//! entry.title = "Release window".to_owned();
//! entry.set_text("We ship on Tuesdays.");
//! let change = Change::new(Code::derived(&[b"first"]).into(), Action::Add, author, now);
//! let wiki = InMemoryWiki::new(Some("ACME".parse()?));
//! wiki.apply(&Batch::new(BatchId::derived(&[b"first"]), vec![Write::new(entry, None, change).screen()?]))?;
//!
//! let index = Index::in_memory()?;
//! index.update("acme", &wiki)?;
//! let hits = index.search("when are we shipping?", &Filter::default())?;
//! assert_eq!(hits[0].row.title, "Release window");
//! assert_eq!(hits[0].snippet, "We ship on Tuesdays.");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod branches;
mod connections;
mod credit;
mod database;
mod dispute;
mod error;
mod filter;
mod index;
mod listing;
mod log;
mod lookup;
mod news;
mod row;
mod search;
mod sql;
mod stops;
mod update;

pub use branches::BranchRow;
pub use dispute::Dispute;
pub use error::IndexError;
pub use filter::{Areas, Elsewhere, Filter, Instructions, Order, Projects, Subagents};
pub use index::Index;
pub use log::{LogFilter, Logged};
pub use lookup::Lookup;
pub use mnemo_code::{Rests, TouchedFile, WriteText};
pub use news::{News, NewsFilter, NewsLine, NewsMark, NewsReader};
pub use row::Row;
pub use search::{
    Certainty, Clash, Cue, Features, Gist, Hit, Offer, Offers, Scorer, Topic, Weighed,
    telling_terms, terms,
};
