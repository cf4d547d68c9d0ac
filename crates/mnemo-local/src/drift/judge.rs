//! Judges one entry's claims by the code of now and of then.

use std::collections::BTreeMap;

use camino::Utf8Path;
use mnemo_entry::{Drift, Entry};

use super::claims::Claim;
use super::past::PastPaths;
use super::record::{Record, stamp};
use super::source::Source;
use super::then::Then;

pub(super) struct Judge<'a> {
    pub(super) top: &'a Utf8Path,
    pub(super) head: &'a str,
    pub(super) past: &'a dyn Fn() -> &'a PastPaths,
    pub(super) then: Then<'a>,
    /// `None` if there was no time to read it.
    pub(super) source: Option<Source>,
}

impl Judge<'_> {
    /// Brings `record` up to date, and gives whether it could. Where it could not, the last result stands.
    pub(super) fn judge(&self, entry: &Entry, claims: &[Claim], record: &mut Record) -> bool {
        let (mut drift, mut watched, mut is_whole) = (Vec::new(), Vec::new(), true);
        let (written_at, known) = (record.written_at.clone(), std::cell::OnceCell::new());
        let commits = || {
            known
                .get_or_init(|| {
                    let mut ids = self.then.around(entry.updated, written_at.as_deref())?;
                    if entry.created != entry.updated {
                        ids.extend(self.then.around(entry.created, None)?);
                    }
                    ids.sort();
                    ids.dedup();
                    Some(ids)
                })
                .as_deref()
        };

        let (files, names): (Vec<&Claim>, Vec<&Claim>) = claims
            .iter()
            .partition(|claim| matches!(claim, Claim::File(_)));
        for cited in files {
            is_whole &= self
                .file(
                    cited.name(),
                    &record.drift,
                    &commits,
                    &mut drift,
                    &mut watched,
                )
                .is_some();
        }
        if self
            .names(&names, &mut record.was, &commits, &mut drift, &mut watched)
            .is_none()
        {
            // The last result stands only while the files that it rests on are as they were.
            let stands = record.updated == Some(entry.updated) && record.is_unchanged(self.top);
            drift.retain(|new| new.path().is_some());
            drift.extend(
                record
                    .drift
                    .iter()
                    .filter(|old| old.path().is_none() && stands)
                    .cloned(),
            );
            is_whole = false;
        }
        if is_whole {
            record
                .confirmed
                .retain(|confirmed| drift.contains(confirmed));
            record.head =
                (!drift.is_empty() || watched.len() < claims.len()).then(|| self.head.to_owned());
            record.watched = watched
                .into_iter()
                .map(|file| (file.clone(), stamp(self.top, &file)))
                .collect();
            record.updated = Some(entry.updated);
        }
        record.drift = drift;
        is_whole
    }

    fn file<'c>(
        &self,
        cited: &str,
        before: &[Drift],
        commits: &dyn Fn() -> Option<&'c [String]>,
        drift: &mut Vec<Drift>,
        watched: &mut Vec<String>,
    ) -> Option<()> {
        let exists = |path: &str| self.top.join(path).symlink_metadata().is_ok();
        let meant = if exists(cited) {
            vec![cited]
        } else {
            (self.past)().ending_in(cited)
        };
        if let Some(there) = meant.iter().find(|path| exists(path)) {
            watched.push((*there).to_owned());
            return Some(());
        }
        let earlier = |path: &str| before.iter().find(|old| old.path() == Some(path));
        for path in meant.into_iter().take(MOST_MEANT) {
            // A short path could mean any file, such as one that a program writes, unless this one was there at the time.
            if path != cited && earlier(path).is_none() && !self.then.had(commits()?, path)? {
                continue;
            }
            let known = match earlier(path) {
                Some(Drift::File { now: Some(now), .. }) if exists(now) => Some(Some(now.clone())),
                _ => self.then.renamed(path),
            };
            let now = known.clone().flatten();
            watched.extend(now.iter().cloned().chain([path.to_owned()]));
            let still_fits = now
                .as_ref()
                .is_some_and(|now| path != cited && now.ends_with(&format!("/{cited}")));
            if !still_fits && drift.iter().all(|other| other.path() != Some(path)) {
                drift.push(Drift::File {
                    path: path.to_owned(),
                    now,
                });
            }
            return known.map(drop);
        }
        (self.past)().is_at(self.head).then_some(())
    }

    fn names<'c>(
        &self,
        claims: &[&Claim],
        was: &mut BTreeMap<String, Option<String>>,
        commits: &dyn Fn() -> Option<&'c [String]>,
        drift: &mut Vec<Drift>,
        watched: &mut Vec<String>,
    ) -> Option<()> {
        let source = self.source.as_ref()?;
        let mut lost = Vec::new();
        for claim in claims {
            match source.witnesses.get(claim) {
                Some(file) => _ = was.insert(claim.key(), Some(file.clone())),
                None => lost.push(*claim),
            }
        }
        let unknown: Vec<&Claim> = lost
            .iter()
            .copied()
            .filter(|claim| !was.contains_key(&claim.key()))
            .collect();
        if !unknown.is_empty() {
            was.extend(
                unknown
                    .iter()
                    .map(|claim| claim.key())
                    .zip(self.then.witnesses(commits()?, &unknown)?),
            );
        }
        watched.extend(
            claims
                .iter()
                .filter_map(|claim| was.get(&claim.key())?.clone()),
        );
        for claim in lost {
            let (name, Some(Some(file))) = (claim.name().to_owned(), was.get(&claim.key())) else {
                continue;
            };
            // A file that is too large to read may have it still.
            if self
                .top
                .join(file)
                .metadata()
                .is_ok_and(|file| file.len() > super::source::MOST_FILE_BYTES)
            {
                continue;
            }
            drift.extend(match claim {
                Claim::Value(_, value) => source.value_of(&name, file).map(|now| Drift::Value {
                    now: mnemo_screen::redact(&format!("{name} = {now}"))
                        .split_once(" = ")
                        .unwrap_or_default()
                        .1
                        .to_owned(),
                    was: value.clone(),
                    name,
                }),
                _ => self
                    .then
                    .ever_had(file, &name)?
                    .then_some(Drift::Name { name }),
            });
        }
        Some(())
    }
}

/// How many of the files that a short path once fitted are looked into.
const MOST_MEANT: usize = 3;
