//! Judges the files that notes cite. A file that is not on the disk may still be in the checkout.

use std::collections::BTreeSet;

use mnemo_entry::Drift;
use unicode_normalization::UnicodeNormalization;

use super::claims::Claim;
use super::gap::Gap;
use super::judge::{Case, Judge};
use super::listing::is_below;
use super::note::RULES;
use super::renames::Renames;
use crate::past_paths::PastPaths;

/// How many of the files that a short path once fitted are looked into.
const MOST_CANDIDATES: usize = 3;

/// A cited path that leads to nothing on the disk.
struct Absent<'a> {
    case: usize,
    /// Its Unicode forms.
    spellings: Vec<String>,
    /// The paths of the history that it fits.
    candidates: Vec<&'a str>,
}

/// `past_paths` is loaded on first use, since most cited files exist.
pub(super) fn check<'a>(
    judge: &'a Judge<'a>,
    past_paths: &dyn Fn() -> &'a PastPaths,
    cases: &mut [Case<'_, '_>],
) {
    let mut absent = Vec::new();
    for (at, case) in cases.iter_mut().enumerate() {
        for claim in case.claims {
            let Claim::File(cited) = claim else { continue };
            let spellings = spellings(cited);
            if let Some(there) = spellings.iter().find(|path| judge.is_on_disk(path)) {
                case.holds_in(judge, there);
                continue;
            }
            let fitting = |path: &String| past_paths().ending_in(path);
            let candidates: Vec<&str> = spellings.iter().flat_map(fitting).collect();
            match candidates.iter().find(|path| judge.is_on_disk(path)) {
                Some(there) => case.holds_in(judge, there),
                None => absent.push(Absent {
                    case: at,
                    spellings,
                    candidates,
                }),
            }
        }
    }
    if absent.is_empty() {
        return;
    }
    let asked = |one: &Absent<'a>| one.candidates.clone().into_iter().take(MOST_CANDIDATES);
    let files = Files {
        judge,
        past_paths: past_paths(),
        is_all_on_disk: judge.layout.is_all_on_disk(),
        renames: Renames::new(judge, absent.iter().flat_map(asked).collect()),
    };
    for one in &absent {
        let case = &mut cases[one.case];
        if files.check(one, case).is_none() {
            case.is_complete = false;
            files.keep_last_result(one, case);
        }
    }
}

/// macOS may give a name with its accents as letters of their own.
fn spellings(path: &str) -> Vec<String> {
    let forms = [path.to_owned(), path.nfc().collect(), path.nfd().collect()];
    BTreeSet::from(forms).into_iter().collect()
}

/// Its methods give `None` when time runs out.
struct Files<'a> {
    judge: &'a Judge<'a>,
    past_paths: &'a PastPaths,
    is_all_on_disk: bool,
    renames: Renames<'a>,
}

impl Files<'_> {
    fn check(&self, absent: &Absent<'_>, case: &mut Case<'_, '_>) -> Option<()> {
        if !self.is_all_on_disk && self.is_left_out(absent, case)? {
            return Some(());
        }
        for path in absent.candidates.iter().take(MOST_CANDIDATES) {
            let is_whole_path = absent.spellings.iter().any(|cited| cited == path);
            // A short path could mean any file, such as one that a program writes, unless this one was there at the time.
            if is_whole_path || earlier(case, path).is_some() || self.was_there(path, case)? {
                return self.flag(path, absent, case);
            }
        }
        if self.past_paths.has_failed {
            case.gaps.insert(self.judge.failure());
        } else if !self.past_paths.covers(self.judge.head) {
            return None;
        } else if self.judge.layout.is_shallow() {
            case.gaps.insert(Gap::Shallow);
        }
        Some(())
    }

    /// Whether git knows why the file is not on the disk, or cannot be asked.
    fn is_left_out(&self, absent: &Absent<'_>, case: &mut Case<'_, '_>) -> Option<bool> {
        if !self.judge.layout.has_index() {
            case.gaps.insert(Gap::NotCheckedOut);
            return Some(true);
        }
        let listing = self.judge.listing()?;
        let spellings = absent.spellings.iter().map(String::as_str);
        let paths: Vec<&str> = spellings.chain(absent.candidates.clone()).collect();
        let lies_in = |folders| paths.iter().any(|path| is_below(folders, path));
        if !listing.is_whole {
            case.gaps.insert(self.judge.failure());
        } else if let Some(stored) = paths.iter().find(|path| listing.stores(path)) {
            case.holds_in(self.judge, stored);
        } else if lies_in(&listing.missing_submodules) {
            case.gaps.insert(Gap::SubmoduleMissing);
        } else if absent.candidates.is_empty() && lies_in(&listing.nested) {
            case.gaps.insert(Gap::OtherRepository);
        } else {
            return Some(false);
        }
        case.watched.extend(absent.spellings.iter().cloned());
        Some(true)
    }

    fn was_there(&self, path: &str, case: &Case<'_, '_>) -> Option<bool> {
        for commit in case.commits(&self.judge.history)? {
            if self.renames.had(commit, path)? {
                return Some(true);
            }
        }
        Some(false)
    }

    fn flag(&self, path: &str, absent: &Absent<'_>, case: &mut Case<'_, '_>) -> Option<()> {
        case.watched.push(path.to_owned());
        if self.judge.layout.ignores(path) {
            case.gaps.insert(Gap::Ignored);
            return Some(());
        }
        let is_yet_to_come = self.is_yet_to_come(path, case);
        if is_yet_to_come == Some(true) {
            case.gaps.insert(Gap::Behind);
            return Some(());
        }
        // Without the time to find out more, it is still known to be gone.
        let renamed = self.renamed(path, case);
        let now = renamed.clone().flatten();
        case.watched.extend(now.clone());
        let fits = |now: &String, cited| path != cited && now.ends_with(&format!("/{cited}"));
        let still_fits =
            (now.as_ref()).is_some_and(|now| absent.spellings.iter().any(|cited| fits(now, cited)));
        if !still_fits && case.drift.iter().all(|other| other.path() != Some(path)) {
            let path = path.to_owned();
            case.drift.push(Drift::File { path, now });
        }
        is_yet_to_come.and(renamed).map(drop)
    }

    /// Whether a later commit has the file again: the one at which the note was written, or the branch's upstream.
    fn is_yet_to_come(&self, path: &str, case: &Case<'_, '_>) -> Option<bool> {
        let (history, head) = (&self.judge.history, self.judge.head);
        let Some(upstream) = history.upstream() else {
            return case.last().gaps.contains(&Gap::Behind).then_some(true);
        };
        for commit in upstream.iter().chain(&case.last().written_at) {
            if self.renames.had(commit, path)?
                && !self.renames.had(head, path)?
                && history.is_behind(commit)?
            {
                return Some(true);
            }
        }
        Some(false)
    }

    fn renamed(&self, path: &str, case: &Case<'_, '_>) -> Option<Option<String>> {
        let exists = |path: &str| {
            let is_there = self.judge.is_on_disk(path);
            Some(is_there || (!self.is_all_on_disk && self.judge.listing()?.stores(path)))
        };
        match earlier(case, path) {
            Some(Drift::File { now: Some(now), .. }) if exists(now)? => {
                return Some(Some(now.clone()));
            }
            // A removal that was committed before the last check cannot have become a rename.
            Some(Drift::File { now: None, .. }) => {
                if let Some(then) = case.earlier_head(&self.judge.history)?
                    && !self.renames.had(then, path)?
                {
                    return Some(None);
                }
            }
            _ => {}
        }
        self.renames.renamed(path, exists)
    }

    /// When there is no time to ask git, a flag stands for as long as the commit does.
    fn keep_last_result(&self, absent: &Absent<'_>, case: &mut Case<'_, '_>) {
        if case.last().head.as_deref() != Some(self.judge.head) {
            return;
        }
        for path in &absent.candidates {
            if case.drift.iter().all(|other| other.path() != Some(path)) {
                case.drift.extend(earlier(case, path).cloned());
            }
        }
    }
}

/// The flag that the last check gave this path.
fn earlier<'c>(case: &'c Case<'_, '_>, path: &str) -> Option<&'c Drift> {
    let last = Some(case.last()).filter(|last| last.rules == RULES)?;
    last.drift.iter().find(|old| old.path() == Some(path))
}
