//! A codebase, asked about real git repositories.

mod branches;
mod drift;
mod edits;
mod files;
mod partial;
mod past_paths;

use std::time::Duration;

use camino::Utf8PathBuf;
use mnemo_code::{Caches, Codebase, LastCheck, Note};
use mnemo_entry::Timestamp;
use mnemo_host::Checkout;
use mnemo_testkit::Sandbox;

/// More than any check here needs, however busy the machine is.
const AMPLE: Duration = Duration::from_secs(600);

struct Folder(Utf8PathBuf);

impl Caches for Folder {
    fn path(&self, name: &str) -> Utf8PathBuf {
        self.0.join(name)
    }

    fn save(&self, name: &str, content: &[u8]) -> std::io::Result<()> {
        mnemo_host::fs::write_disposable(self.path(name), content)
    }
}

fn ask<T>(sandbox: &Sandbox, question: impl FnOnce(&Codebase<'_>) -> T) -> T {
    let host = sandbox.host();
    let checkout = Checkout::locate(&host);
    question(&Codebase::new(&host, &checkout, Folder(sandbox.data_dir())))
}

fn commit(sandbox: &Sandbox) {
    sandbox.git(["add", "--all"]);
    sandbox.git(["commit", "--quiet", "-m", "Change"]);
}

/// Some notes, each with its last check.
#[derive(Default)]
struct Notes(Vec<(String, LastCheck)>);

impl Notes {
    /// Adds a note that is written at the commit that is checked out.
    fn write(&mut self, sandbox: &Sandbox, text: &str) {
        let mut last = LastCheck::default();
        ask(sandbox, |code| last.set_written_at(code.head().unwrap()));
        self.0.push((text.to_owned(), last));
    }

    /// Checks those that need it in one batch, and gives whether all were finished.
    fn check(&mut self, sandbox: &Sandbox, within: Duration) -> bool {
        let time = Timestamp::default();
        ask(sandbox, |code| {
            let due = self
                .0
                .iter_mut()
                .filter(|(_, last)| !code.is_current(last, time));
            let notes = due.map(|(text, last)| Note {
                text: text.clone(),
                created: time,
                updated: time,
                last,
            });
            !code
                .check(&mut Vec::from_iter(notes), within)
                .contains(&false)
        })
    }

    fn known_flags(&self) -> Vec<String> {
        let flags = self.0.iter().flat_map(|(_, last)| last.flags());
        flags.map(|flag| flag.to_string()).collect()
    }

    fn flags(&mut self, sandbox: &Sandbox) -> Vec<String> {
        assert!(self.check(sandbox, AMPLE));
        self.known_flags()
    }
}
