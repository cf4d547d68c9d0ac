//! Checks what entries say of the code against this checkout. `docs/reference/doctor.md` has the rules.

mod claims;
mod history;
mod judge;
mod past;
mod record;
mod source;
mod then;

use std::cell::OnceCell;
use std::time::{Duration, Instant};

use camino::Utf8PathBuf;
use mnemo_entry::{Drift, EntryId, Space, Timestamp};
use mnemo_host::fs::{FileLock, create_private_dir};
use mnemo_index::Row;
use mnemo_orchestrator::{Found, Memory};

use self::claims::Claim;
use self::past::PastPaths;
use self::record::Record;
use crate::{Access, Error, Local};

/// How long a command may look. A later one goes on from there.
const FOR_A_COMMAND: Duration = Duration::from_secs(1);
const FOR_A_CHECKUP: Duration = Duration::from_secs(60);
const IN_THE_BACKGROUND: Duration = Duration::from_secs(600);

/// An entry, as of its last change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Dated {
    /// Its space.
    pub space: Space,
    /// Its id.
    pub id: EntryId,
    updated: Timestamp,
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

/// Tells which of an entry's files are gone. [`Local::drift`] tells more, and of several entries at once.
#[derive(Debug)]
pub struct GoneFiles<'a> {
    /// `None` if the entries are about some other checkout.
    local: Option<&'a Local>,
    access: Access,
}

impl GoneFiles<'_> {
    /// The gone files that the entry cites, from the top of the checkout.
    pub fn cited_by(&self, found: &Found) -> Vec<String> {
        let checked = self.local.map(|local| {
            local.check(
                &[found.into()],
                &|_| Some(found.clone()),
                time_for(self.access),
                self.access != Access::Untouched,
            )
        });
        checked
            .iter()
            .flat_map(|(drift, _)| drift)
            .flatten()
            .filter_map(Drift::path)
            .map(str::to_owned)
            .collect()
    }
}

impl Local {
    /// Where the code has moved on from each of these entries. [`Access::Hurried`] looks for at most its
    /// time, and with none only at what is known; [`Access::Untouched`] keeps nothing of what it finds.
    pub fn drift(&self, memory: &Memory, entries: &[Dated], access: Access) -> Vec<Vec<Drift>> {
        let (drift, is_whole) = self.check_in(
            memory,
            entries,
            time_for(access),
            access != Access::Untouched,
        );
        if !is_whole && !time_for(access).is_zero() && access != Access::Untouched {
            let _ = std::fs::remove_file(self.checks_dir().join("head"));
        }
        drift
    }

    /// Fills in the [`drift`](Self::drift) of these rows.
    pub fn flag<'a>(
        &self,
        memory: &Memory,
        rows: impl IntoIterator<Item = &'a mut Row>,
        access: Access,
    ) {
        let rows: Vec<&mut Row> = rows.into_iter().collect();
        let drift = self.drift(
            memory,
            &Vec::from_iter(rows.iter().map(|row| Dated::from(&**row))),
            access,
        );
        rows.into_iter()
            .zip(drift)
            .for_each(|(row, drift)| row.drift = drift);
    }

    /// For the entries of `memory`, with as much effort as [`drift`](Self::drift).
    pub fn gone_files(&self, memory: &Memory, access: Access) -> GoneFiles<'_> {
        GoneFiles {
            local: self.is_checkout_of(memory).then_some(self),
            access,
        }
    }

    /// Brings the cached history up to `HEAD`, as far as git gets `within` this time.
    #[doc(hidden)]
    pub fn refresh_past_paths(&self, within: Duration) {
        if let Some(head) = self
            .head()
            .filter(|head| !PastPaths::is_level(&self.past_paths_file(), head))
        {
            self.past_paths(head, within, true);
        }
    }

    /// Checks every entry, so that hooks find the result. It gives way to another process that does.
    pub(crate) fn check_all(&self, memory: &Memory) -> Result<(), Error> {
        let folder = self.checks_dir();
        let lock = || {
            create_private_dir(&folder)
                .and_then(|()| FileLock::exclusive(folder.join("lock"), Duration::ZERO))
                .ok()
        };
        if let Some(head) = self.head()
            && let Some(_lock) = lock()
        {
            let all: Vec<Dated> = memory
                .list(&memory.filter())?
                .iter()
                .map(Dated::from)
                .collect();
            if self.check_in(memory, &all, IN_THE_BACKGROUND, true).1 {
                mnemo_host::fs::write_disposable(folder.join("head"), head.as_bytes())
                    .map_err(Error::io(folder))?;
            }
        }
        Ok(())
    }

    /// Whether a commit has come since every entry was checked.
    pub(crate) fn is_check_due(&self) -> bool {
        self.head().is_some_and(|head| {
            std::fs::read_to_string(self.checks_dir().join("head")).ok() != Some(head)
        })
    }

    /// Clears an entry's flags until the code changes again.
    pub(crate) fn confirm(&self, memory: &Memory, entry: Dated) -> Result<(), Error> {
        if self
            .check_in(memory, &[entry], FOR_A_CHECKUP, true)
            .0
            .concat()
            .is_empty()
        {
            return Ok(());
        }
        let file = self.record_file(entry.id);
        let mut record = Record::load(&file);
        record.confirmed.clone_from(&record.drift);
        record.save(&file).map_err(Error::io(file))
    }

    /// Notes which code the writer of this entry had before them.
    pub(crate) fn note_written(&self, memory: &Memory, id: EntryId) {
        if let Some(head) = self.head().filter(|_| self.is_checkout_of(memory)) {
            let record = Record {
                written_at: Some(head),
                ..Record::load(&self.record_file(id))
            };
            let _ = self
                .checkout_records()
                .create()
                .and_then(|()| record.save(&self.record_file(id)));
        }
    }

    pub(crate) fn check_in(
        &self,
        memory: &Memory,
        entries: &[Dated],
        time: Duration,
        keeps: bool,
    ) -> (Vec<Vec<Drift>>, bool) {
        if !self.is_checkout_of(memory) {
            return (vec![Vec::new(); entries.len()], true);
        }
        self.check(
            entries,
            &|entry| memory.get(entry.space, entry.id).ok()?,
            time,
            keeps,
        )
    }

    /// Each entry's flags, and whether there was time for all.
    fn check(
        &self,
        entries: &[Dated],
        read: &dyn Fn(&Dated) -> Option<Found>,
        time: Duration,
        keeps: bool,
    ) -> (Vec<Vec<Drift>>, bool) {
        let Some(head) = self.head() else {
            return (vec![Vec::new(); entries.len()], true);
        };
        let (top, deadline) = (self.checkout.worktree_top(), Instant::now() + time);
        let tops =
            [top, self.checkout.root()].map(|top| format!("{}/", top.as_str().replace('\\', "/")));
        let mut records: Vec<Record> = entries
            .iter()
            .map(|entry| Record::load(&self.record_file(entry.id)))
            .collect();
        let mut open = Vec::new();
        for (entry, record) in entries
            .iter()
            .zip(&mut records)
            .filter(|(entry, record)| !record.holds(entry.updated, &head, top))
        {
            let Some(found) = read(entry) else { continue };
            // What holds in every project does not speak of this checkout.
            let is_here = found.space == Space::Project || found.entry().project.is_some();
            let mut claims = if is_here {
                claims::of(found.entry(), &tops)
            } else {
                Vec::new()
            };
            record
                .was
                .retain(|_, file| file.is_some() || record.updated == Some(entry.updated));
            claims.retain(|claim| record.was.get(&claim.key()) != Some(&None));
            open.push((found, claims, record));
        }

        let wanted = open
            .iter()
            .flat_map(|(_, claims, _)| claims)
            .filter(|claim| !matches!(claim, Claim::File(_)));
        let likely = open
            .iter()
            .flat_map(|(.., record)| record.was.values().flatten())
            .map(String::as_str);
        let past = OnceCell::new();
        let judge = judge::Judge {
            top,
            head: &head,
            source: source::Source::read(top, wanted.collect(), likely.collect(), deadline),
            past: &|| {
                past.get_or_init(|| {
                    self.past_paths(
                        head.clone(),
                        deadline.saturating_duration_since(Instant::now()),
                        keeps,
                    )
                })
            },
            then: then::Then::new(self, deadline),
        };
        let mut is_whole = true;
        for (found, claims, record) in open {
            let is_judged = judge.judge(found.entry(), &claims, record);
            if is_judged
                && keeps
                && let Err(error) = self
                    .checkout_records()
                    .create()
                    .and_then(|()| record.save(&self.record_file(found.entry().id)))
            {
                tracing::debug!("cannot keep a check: {error}");
            }
            is_whole &= is_judged;
        }
        (records.iter().map(Record::flags).collect(), is_whole)
    }

    fn past_paths(&self, head: String, within: Duration, keeps: bool) -> PastPaths {
        let file = self.past_paths_file();
        let mut past = PastPaths::load(&file);
        if !within.is_zero()
            && past.extend(&self.host, head, within)
            && keeps
            && let Err(error) = self
                .checkout_records()
                .create()
                .and_then(|()| past.save(&file))
        {
            tracing::debug!("cannot keep {file}: {error}");
        }
        past
    }

    fn is_checkout_of(&self, memory: &Memory) -> bool {
        self.project()
            .is_ok_and(|own| own.as_ref() == memory.project())
    }

    fn head(&self) -> Option<String> {
        history::head(&self.host, &self.checkout)
    }

    fn checkout_records(&self) -> crate::Records {
        self.data().store().checkout(&self.checkout)
    }

    fn past_paths_file(&self) -> Utf8PathBuf {
        self.checkout_records().folder().join("past-paths")
    }

    fn checks_dir(&self) -> Utf8PathBuf {
        self.checkout_records().folder().join("code")
    }

    fn record_file(&self, id: EntryId) -> Utf8PathBuf {
        self.checks_dir().join(format!("{id}.json"))
    }
}

fn time_for(access: Access) -> Duration {
    match access {
        Access::Write => FOR_A_COMMAND,
        Access::Hurried(time) => time,
        Access::Untouched => FOR_A_CHECKUP,
    }
}
