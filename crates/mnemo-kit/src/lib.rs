//! mnemo as one dependency: connect a checkout, brief an agent, search and write.
//!
//! ```
//! use mnemo_kit::{Asker, Audience, Command, NewEntry, Request, Search};
//!
//! # let sandbox = mnemo_testkit::Sandbox::new();
//! # let host = sandbox.host();
//! let mut local = mnemo_kit::open(host)?;
//! let report = local.connect(&"ACME".parse()?, &Request::default(), &mut |_| {})?;
//! assert!(report.succeeded());
//!
//! let session = local.session(Asker::Chat)?;
//! session.run(Command::Add(NewEntry::new("Release window", "We ship on Tuesdays.")))?;
//!
//! let found = session.search(&Search::new("ship"))?;
//! assert_eq!(found.hits[0].hit.row.title, "Release window");
//! let brief = mnemo_kit::brief(&session, &Audience::Chat)?;
//! assert!(brief.parts()[0].contains("We ship on Tuesdays."));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A back end of your own is a [`wiki::WikiClient`] and a [`Backend`], added to [`backends`].

mod backends;
pub mod meaning;

pub use backends::{TOKEN_VARIABLE, backends, login, logout};
pub use mnemo_adapters::Agent;
pub use mnemo_agent::{Audience, Brief, Extent};
pub use mnemo_connect::{ConnectReport, Mode, Programs, Request};
pub use mnemo_entry::{
    Area, Author, BranchMarks, Drift, Entry, EntryId, EntryType, Form, Holds, Key, Kind,
    ProjectKey, Space, Timestamp,
};
pub use mnemo_host::{Host, HostError, Task, Wording};
pub use mnemo_index::{Areas, Filter, Hit, LogFilter, NewsFilter, Row};
pub use mnemo_local::{
    Asker, Backend, Backends, Coverage, Error, Gap, Joining, Local, OpenVersion, Session,
    SharedStatus, SpaceSync, Status, Target, TidyQueue, UnreadNews, Wikis,
};
pub use mnemo_orchestrator::import::Event;
pub use mnemo_orchestrator::{
    AreaScope, BranchChoice, Command, Destination, Document, Edit, Error as CommandError,
    ErrorKind, Fix, Found, HeldBack, Layer, Match, Memory, NewEntry, NewsFeed, NewsItem, NewsTopic,
    Opened, Outcome, OutcomeKind, Proposed, Reason, Remark, Results, Search, Selector, Setup,
    SharedWiki, Shown, TidyItem, Written,
};
pub use mnemo_wiki::Receipt;
pub use mnemo_wiki_folder::FolderWiki;
pub use mnemo_wiki_http::ServerUrl;
pub use {mnemo_entry as entry, mnemo_screen as screen, mnemo_wiki as wiki};

/// This user's mnemo, with the built-in [`backends`], and with search by meaning if their config asks for it.
pub fn open(host: Host) -> Result<Local, Error> {
    Ok(meaning::attach(Local::open(host)?).with_backends(backends()))
}

/// What `audience` is told when it starts work in this session's project.
pub fn brief(session: &Session, audience: &Audience) -> Result<Brief, Error> {
    mnemo_agent::brief(session.local(), session.memory(), audience)
}
