//! Asks the checkout about the entries of a memory, and keeps each entry's last check.

mod coverage;
mod rule_header;

use std::io;
use std::time::Duration;

use camino::Utf8PathBuf;
use mnemo_code::{Caches, Codebase, LastCheck, Note};
use mnemo_entry::{Drift, EntryId, Space, Timestamp};
use mnemo_host::fs::{FileLock, create_private_dir};
use mnemo_index::Row;
use mnemo_orchestrator::{Found, Memory};

pub use self::coverage::Coverage;
use self::rule_header::RuleHeaders;
use crate::verdicts::unanswered;
use crate::{Access, Error, Local, Record, Records};

/// How long a command may check. A later one goes on from there.
const FOR_A_COMMAND: Duration = Duration::from_secs(1);
const FOR_A_CHECKUP: Duration = Duration::from_secs(60);
const IN_THE_BACKGROUND: Duration = Duration::from_secs(600);

/// An entry, as of its last change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Dated {
    /// Its space.
    pub space: Space,
    /// Its id.
    pub id: EntryId,
    /// When its content last changed.
    pub updated: Timestamp,
}

impl From<&Row> for Dated {
    fn from(row: &Row) -> Self {
        Self {
            space: row.space,
            id: row.id,
            updated: row.updated,
        }
    }
}

impl From<&Found> for Dated {
    fn from(found: &Found) -> Self {
        Self {
            space: found.space,
            id: found.entry().id,
            updated: found.entry().updated,
        }
    }
}

/// The result of checking some entries against the code.
#[derive(Debug)]
#[non_exhaustive]
pub struct Checked {
    /// The flags of each entry.
    pub drift: Vec<Vec<Drift>>,
    /// How far the check got.
    pub coverage: Coverage,
}

struct StoredCaches {
    records: Records,
    access: Access,
}

impl Caches for StoredCaches {
    fn path(&self, name: &str) -> Utf8PathBuf {
        self.records.folder().join(name)
    }

    fn save(&self, name: &str, content: &[u8]) -> io::Result<()> {
        match self.access {
            Access::Untouched => Ok(()),
            _ => self.records.record(name).save_bytes(content),
        }
    }
}

impl Local {
    /// The checkout and its history, with this user's caches.
    pub fn codebase(&self, access: Access) -> Codebase<'_> {
        let records = self.checkout_records();
        Codebase::new(
            self.host(),
            self.checkout(),
            StoredCaches { records, access },
        )
    }

    /// Where the code has moved on from each of these entries. [`Access::TimeLimited`] checks for at most its
    /// time, and with none gives only what is known; [`Access::Untouched`] keeps nothing of what it finds.
    pub fn drift(&self, memory: &Memory, entries: &[Dated], access: Access) -> Vec<Vec<Drift>> {
        self.check_code(memory, entries, access).drift
    }

    /// The [`drift`](Self::drift) of these entries, and how far the check got.
    pub fn check_code(&self, memory: &Memory, entries: &[Dated], access: Access) -> Checked {
        let time = match access {
            Access::Write => FOR_A_COMMAND,
            Access::TimeLimited(time) => time,
            Access::Untouched => FOR_A_CHECKUP,
        };
        let checked = self.check(memory, entries, time, access);
        if checked.coverage.cut_short && !time.is_zero() && access != Access::Untouched {
            // This makes a check of everything due, which the background process then finishes.
            self.checked_head().remove();
        }
        checked
    }

    /// Fills in the [`drift`](Self::drift) of these rows, and their [disputes](Self::mark_disputed).
    pub fn flag<'a>(
        &self,
        memory: &Memory,
        rows: impl IntoIterator<Item = &'a mut Row>,
        access: Access,
    ) {
        let mut rows: Vec<&mut Row> = rows.into_iter().collect();
        self.mark_disputed(memory, rows.iter_mut().map(|row| &mut **row));
        let entries: Vec<Dated> = rows.iter().map(|row| Dated::from(&**row)).collect();
        for (row, drift) in rows.into_iter().zip(self.drift(memory, &entries, access)) {
            row.drift = drift;
        }
    }

    /// Checks every entry, so that hooks find the result. It gives way to another process that does.
    pub(crate) fn check_all(&self, memory: &Memory) -> Result<(), Error> {
        let code = self.codebase(Access::Write);
        let folder = self.checkout_records().folder().join("code");
        let lock = || {
            self.checkout_records().create()?;
            create_private_dir(&folder)?;
            FileLock::exclusive(folder.join("lock"), Duration::ZERO)
        };
        if let Some(head) = code.head()
            && let Ok(_lock) = lock()
        {
            let rows = memory.list(&memory.filter())?;
            let all: Vec<Dated> = rows.iter().map(Dated::from).collect();
            let checked = self.check(memory, &all, IN_THE_BACKGROUND, Access::Write);
            if !checked.coverage.cut_short {
                self.checked_head()
                    .save_bytes(head.as_bytes())
                    .map_err(Error::io(folder))?;
            }
        }
        Ok(())
    }

    /// Whether a commit has come since every entry was checked.
    pub(crate) fn is_check_due(&self) -> bool {
        let checked = || std::fs::read_to_string(self.checked_head().path()).unwrap_or_default();
        self.codebase(Access::Write)
            .head()
            .is_some_and(|head| checked() != head)
    }

    /// Clears an entry's flags until the code changes again.
    pub(crate) fn confirm(&self, memory: &Memory, entry: Dated) -> Result<(), Error> {
        if self
            .check(memory, &[entry], FOR_A_CHECKUP, Access::Write)
            .drift
            .concat()
            .is_empty()
        {
            return Ok(());
        }
        let record = last_check(&self.checkout_records(), entry.id);
        let mut last: LastCheck = record.load().unwrap_or_default();
        last.confirm();
        record.save(&last).map_err(Error::io(record.path()))
    }

    /// Records which commit was checked out when this entry was written.
    pub(crate) fn note_written(&self, memory: &Memory, id: EntryId) {
        if let Some(head) = self.codebase(Access::Write).head()
            && self.is_checkout_of(memory)
        {
            let record = last_check(&self.checkout_records(), id);
            let mut last: LastCheck = record.load().unwrap_or_default();
            last.set_written_at(head);
            let _ = record.save(&last);
        }
    }

    fn check(&self, memory: &Memory, entries: &[Dated], time: Duration, access: Access) -> Checked {
        let (code, records) = (self.codebase(access), self.checkout_records());
        // Whoever can wait also hears of a name that has come back, and of a checkout without a history.
        let is_thorough = time > FOR_A_COMMAND;
        if !self.is_checkout_of(memory) || (code.head().is_none() && !is_thorough) {
            return Checked {
                drift: vec![Vec::new(); entries.len()],
                coverage: Coverage::new(entries.len(), 0),
            };
        }
        let load = |entry: &Dated| last_check(&records, entry.id).load().unwrap_or_default();
        let mut checks: Vec<LastCheck> = entries.iter().map(load).collect();
        let (mut ids, mut notes) = (Vec::new(), Vec::new());
        for (entry, last) in entries.iter().zip(&mut checks) {
            if (!code.is_current(last, entry.updated) || (is_thorough && last.may_change_unseen()))
                && let Ok(Some(found)) = memory.get(entry.space, entry.id)
            {
                ids.push(entry.id);
                notes.push(note(&found, last));
            }
        }
        let finished = code.check(&mut notes, time);
        for ((id, note), is_finished) in ids.into_iter().zip(&notes).zip(&finished) {
            if *is_finished
                && access != Access::Untouched
                && code.head().is_some()
                && let Err(error) = last_check(&records, id).save(&note.last)
            {
                tracing::debug!("cannot keep a check: {error}");
            }
        }
        let unfinished = finished.iter().filter(|is_finished| !**is_finished).count();
        let mut coverage = Coverage::new(entries.len(), unfinished);
        for (entry, last) in entries.iter().zip(&checks) {
            for gap in last.gaps() {
                coverage.gaps.entry(*gap).or_default().push(entry.id);
            }
        }
        let headers = RuleHeaders::new(memory);
        Checked {
            drift: (entries.iter().zip(&checks))
                .map(|(entry, last)| (entry, headers.without_repeats(entry, last.flags())))
                .map(|(entry, flags)| unanswered(memory, entry, flags))
                .collect(),
            coverage,
        }
    }

    fn is_checkout_of(&self, memory: &Memory) -> bool {
        self.project()
            .is_ok_and(|own| own.as_ref() == memory.project())
    }

    fn checkout_records(&self) -> Records {
        self.data().store().checkout(self.checkout())
    }

    /// Holds the commit at which every entry was last checked.
    fn checked_head(&self) -> Record {
        self.checkout_records().record("code/head")
    }
}

fn last_check(records: &Records, id: EntryId) -> Record {
    records.record(&format!("code/{id}.json"))
}

fn note<'a>(found: &Found, last: &'a mut LastCheck) -> Note<'a> {
    let entry = found.entry();
    let description = entry.description.as_deref().unwrap_or_default();
    // A shared entry, or a personal one for every project, makes no claim about this checkout.
    let is_projects = found.space == Space::Project && found.shared.is_none();
    let text = if is_projects || entry.project.is_some() {
        format!("{}\n{description}\n{}", entry.title, entry.text())
    } else {
        String::new()
    };
    Note {
        text,
        created: entry.created,
        updated: entry.updated,
        last,
    }
}
