//! Judges one note's claims, by comparing the code of now with the code of when it was written.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use camino::Utf8Path;
use mnemo_entry::{Drift, Timestamp};

use super::claims::Claim;
use super::history::History;
use super::note::{Note, stamp};
use super::work_tree::{MOST_FILE_BYTES, WorkTree};
use crate::past_paths::PastPaths;

/// How many of the files that a short path once fitted are looked into.
const MOST_CANDIDATES: usize = 3;

/// What all notes of a batch are judged by. Its methods give `None` when time runs out.
pub(super) struct Judge<'a> {
    pub(super) top: &'a Utf8Path,
    pub(super) head: &'a str,
    /// Loaded on first use, since most cited files exist.
    pub(super) past_paths: &'a dyn Fn() -> &'a PastPaths,
    pub(super) history: History<'a>,
    /// `None` if there was no time to read it.
    pub(super) work_tree: Option<WorkTree>,
}

/// The check of one note, while it runs.
struct Case {
    created: Timestamp,
    updated: Timestamp,
    written_at: Option<String>,
    commits: OnceCell<Option<Vec<String>>>,
    drift: Vec<Drift>,
    /// The files that the result depends on.
    watched: Vec<String>,
}

impl Case {
    /// The commits whose code the note's writers may have seen.
    fn commits(&self, history: &History<'_>) -> Option<&[String]> {
        let find = || {
            let mut ids = history.commits_around(self.updated, self.written_at.as_deref())?;
            if self.created != self.updated {
                ids.extend(history.commits_around(self.created, None)?);
            }
            ids.sort();
            ids.dedup();
            Some(ids)
        };
        self.commits.get_or_init(find).as_deref()
    }
}

impl Judge<'_> {
    /// Brings the note's last check up to date, and gives whether there was time for all its claims.
    pub(super) fn check_note(&self, note: &mut Note<'_>, claims: &[Claim]) -> bool {
        let last = &mut *note.last;
        let mut case = Case {
            created: note.created,
            updated: note.updated,
            written_at: last.written_at.clone(),
            commits: OnceCell::new(),
            drift: Vec::new(),
            watched: Vec::new(),
        };
        let (files, names): (Vec<&Claim>, Vec<&Claim>) = claims
            .iter()
            .partition(|claim| matches!(claim, Claim::File(_)));
        let mut is_complete = true;
        for cited in files {
            is_complete &= self
                .check_file(cited.name(), &last.drift, &mut case)
                .is_some();
        }
        if self
            .check_names(&names, &mut last.witnesses, &mut case)
            .is_none()
        {
            is_complete = false;
            case.drift.retain(|new| new.path().is_some());
            // The last result for names stands only while the files that it depends on are unchanged.
            if last.updated == Some(note.updated) && last.is_unchanged(self.top) {
                let earlier = last.drift.iter().filter(|old| old.path().is_none());
                case.drift.extend(earlier.cloned());
            }
        }
        if is_complete {
            last.confirmed.retain(|drift| case.drift.contains(drift));
            let depends_on_head = !case.drift.is_empty() || case.watched.len() < claims.len();
            last.head = depends_on_head.then(|| self.head.to_owned());
            let stamped = |file: &String| (file.clone(), stamp(self.top, file));
            last.watched = case.watched.iter().map(stamped).collect();
            last.updated = Some(note.updated);
        }
        last.drift = case.drift;
        is_complete
    }

    fn check_file(&self, cited: &str, last_result: &[Drift], case: &mut Case) -> Option<()> {
        let exists = |path: &str| self.top.join(path).symlink_metadata().is_ok();
        let candidates = if exists(cited) {
            vec![cited]
        } else {
            (self.past_paths)().ending_in(cited)
        };
        if let Some(there) = candidates.iter().find(|path| exists(path)) {
            case.watched.push((*there).to_owned());
            return Some(());
        }
        for path in candidates.into_iter().take(MOST_CANDIDATES) {
            let earlier = last_result.iter().find(|old| old.path() == Some(path));
            // A short path could mean any file, such as one that a program writes, unless this one was there at the time.
            if path != cited
                && earlier.is_none()
                && !self.history.had(case.commits(&self.history)?, path)?
            {
                continue;
            }
            let renamed = match earlier {
                Some(Drift::File { now: Some(now), .. }) if exists(now) => Some(Some(now.clone())),
                _ => self.history.renamed(path),
            };
            let now = renamed.clone().flatten();
            case.watched
                .extend(now.iter().cloned().chain([path.to_owned()]));
            let still_fits = now
                .as_ref()
                .is_some_and(|now| path != cited && now.ends_with(&format!("/{cited}")));
            if !still_fits && case.drift.iter().all(|other| other.path() != Some(path)) {
                let path = path.to_owned();
                case.drift.push(Drift::File { path, now });
            }
            return renamed.map(drop);
        }
        (self.past_paths)().covers(self.head).then_some(())
    }

    fn check_names(
        &self,
        claims: &[&Claim],
        witnesses: &mut BTreeMap<String, Option<String>>,
        case: &mut Case,
    ) -> Option<()> {
        let work_tree = self.work_tree.as_ref()?;
        let mut lost = Vec::new();
        for claim in claims {
            match work_tree.witnesses.get(claim) {
                Some(file) => _ = witnesses.insert(claim.key(), Some(file.clone())),
                None => lost.push(*claim),
            }
        }
        let mut unknown = lost.clone();
        unknown.retain(|claim| !witnesses.contains_key(&claim.key()));
        if !unknown.is_empty() {
            let found = self
                .history
                .witnesses(case.commits(&self.history)?, &unknown)?;
            witnesses.extend(unknown.iter().map(|claim| claim.key()).zip(found));
        }
        let witness = |claim: &Claim| witnesses.get(&claim.key())?.clone();
        case.watched
            .extend(claims.iter().copied().filter_map(witness));
        for claim in lost {
            if let Some(file) = witness(claim) {
                case.drift.extend(self.drift_of(claim, &file, work_tree)?);
            }
        }
        Some(())
    }

    /// What became of a claim that `file` once showed and that no file shows now.
    fn drift_of(&self, claim: &Claim, file: &str, work_tree: &WorkTree) -> Option<Option<Drift>> {
        // A file that is too large to read may still have it.
        if self
            .top
            .join(file)
            .metadata()
            .is_ok_and(|file| file.len() > MOST_FILE_BYTES)
        {
            return Some(None);
        }
        let name = claim.name().to_owned();
        Some(match claim {
            Claim::Value(_, was) => work_tree.value_of(&name, file).map(|now| Drift::Value {
                now: redacted_value(&name, now),
                was: was.clone(),
                name,
            }),
            _ => self
                .history
                .ever_had(file, &name)?
                .then_some(Drift::Name { name }),
        })
    }
}

/// Some secrets are only recognised by the name that they are assigned to.
fn redacted_value(name: &str, value: &str) -> String {
    let line = format!("{name} = {value}");
    let line = mnemo_screen::redact(&line);
    line.split_once(" = ").unwrap_or_default().1.to_owned()
}
