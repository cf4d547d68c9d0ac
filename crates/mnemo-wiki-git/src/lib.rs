//! A wiki kept in any git remote: a bare repository, or the wiki of a GitHub, GitLab or Gitea project.
//!
//! [`GitWiki`] runs the `git` program, so the user's credential helpers and ssh set-up apply. It
//! reads from a private mirror, which `refresh` fetches into, and `apply` pushes one commit.
//!
//! | In the remote | Holds |
//! |---|---|
//! | `<name>.md` | An entry, or a page that a person wrote |
//! | `Memory.md`, `Working-agreements.md` | Generated: the index, and the sections that have no page |
//! | `Home.md`, `_Sidebar.md` | Generated until a person writes or edits them |
//! | `.mnemo-wiki/wiki.json` | The format, the space and the project |
//! | `.mnemo-wiki/batch.json` | Who made the writes of this commit, and their receipts |
//! | `.mnemo-wiki/tombstones/` | The entries that left |
//!
//! Revisions are read from the first-parent history of the remote's `HEAD`, by rules that depend on
//! nothing else, so all clones agree on them. What a person commits becomes revisions too.
//!
//! ```
//! use mnemo_host::Host;
//! use mnemo_wiki::WikiClient;
//! use mnemo_wiki_git::{GitUrl, GitWiki};
//!
//! # let scratch = tempfile::tempdir()?;
//! # let folder = camino::Utf8Path::from_path(scratch.path()).ok_or("not UTF-8")?;
//! let host = Host::new(folder, folder).with_var("PATH", std::env::var("PATH")?);
//! host.command("git").args(["init", "--bare", "team.git"]).output()?;
//!
//! let url = GitUrl::parse("team.git", host.cwd())?;
//! let wiki = GitWiki::new(host, url, folder.join("mirror"), Some("ACME".parse()?));
//! assert_eq!(wiki.refresh()?, []);
//! assert_eq!(wiki.changes(None)?.versions, []);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod access;
mod catalog;
mod commit;
mod generated;
mod git;
mod hidden;
mod history;
mod host_page;
mod mirror;
mod page_names;
mod public;
mod publish;
mod purge;
mod reason;
mod remote;
mod replay;
mod url;
mod wiki;

pub use public::is_public;
pub use url::{GitUrl, UrlError};
pub use wiki::GitWiki;
