//! Judges the names and values that notes cite. Each step serves all notes, and gives `None` when time runs out.

use std::collections::BTreeSet;

use mnemo_entry::Drift;

use super::claims::Claim;
use super::gap::Gap;
use super::judge::{Case, Judge};
use super::listing::{Listing, is_below};
use super::mentions::{Mentions, Source};
use super::note::RULES;
use super::old_code::{FileHistories, OldCode};
use super::scan::{is_code, is_unreadable};
use super::work_tree::WorkTree;
use crate::caches::{self, Caches};

/// The cache of the files that mention each name.
const MENTIONS: &str = "mentions";

pub(super) fn check<'c>(judge: &Judge<'_>, caches: &dyn Caches, cases: &mut [Case<'c, '_>]) {
    let all: BTreeSet<&Claim> = cases.iter().flat_map(claims_of).collect();
    if all.is_empty() {
        return;
    }
    let all = Vec::from_iter(all);
    let mut names = Names {
        judge,
        tree: WorkTree::new(if judge.git.has_time() { &all } else { &[] }),
        unfetched: BTreeSet::new(),
    };
    let in_time = judge.git.has_time() && names.judge_all(caches, &all, cases).is_some();
    for case in cases {
        let mut has_lost = false;
        for claim in claims_of(case) {
            if let Some(file) = names.tree.witnesses.get(claim) {
                let witnesses = &mut case.note.last.witnesses;
                witnesses.insert(claim.key(), Some(file.clone()));
                case.holds_in(judge, file);
            } else {
                has_lost = true;
                case.watched.extend(witness(case, claim));
            }
        }
        if has_lost && !in_time {
            keep_last_result(judge, case);
        }
    }
}

/// The last result for names stands only while the files that it depends on are unchanged.
fn keep_last_result(judge: &Judge<'_>, case: &mut Case<'_, '_>) {
    case.is_complete = false;
    case.drift.retain(|new| new.path().is_some());
    let last = &*case.note.last;
    if last.rules == RULES
        && last.updated == Some(case.note.updated)
        && last.is_unchanged(judge.git.top)
    {
        let earlier = last.drift.iter().filter(|old| old.path().is_none());
        case.drift.extend(earlier.cloned());
    }
}

fn claims_of<'c>(case: &Case<'c, '_>) -> Vec<&'c Claim> {
    let claims = case.claims.iter();
    Vec::from_iter(claims.filter(|claim| !matches!(claim, Claim::File(_))))
}

/// The file in which a claim was once true.
fn witness(case: &Case<'_, '_>, claim: &Claim) -> Option<String> {
    case.last().witnesses.get(&claim.key())?.clone()
}

/// A claim that `file` once showed and that no file shows now.
struct Lost<'c> {
    case: usize,
    claim: &'c Claim,
    file: String,
    /// The flag, if the history bears it out.
    drift: Drift,
}

struct Names<'a, 'c> {
    judge: &'a Judge<'a>,
    tree: WorkTree<'c>,
    /// The checkout's source files that a partial clone has not fetched.
    unfetched: BTreeSet<String>,
}

impl<'c> Names<'_, 'c> {
    fn judge_all(
        &mut self,
        caches: &dyn Caches,
        all: &[&'c Claim],
        cases: &mut [Case<'c, '_>],
    ) -> Option<()> {
        self.read_witnesses(cases)?;
        if self.tree.open_claims().is_empty() {
            return Some(());
        }
        let listing = self.judge.listing()?;
        if !listing.is_whole || !self.judge.layout.has_index() {
            let gap = match listing.is_whole {
                true => Gap::NotCheckedOut,
                false => self.judge.failure(),
            };
            for case in cases.iter_mut().filter(|case| !self.open(case).is_empty()) {
                case.gaps.insert(gap);
            }
            return Some(());
        }
        self.search(caches, listing, all)?;
        self.find_witnesses(listing, cases)?;
        // The search passed over a file that git has since been told to ignore.
        self.read_witnesses(cases)?;
        let lost = self.lost(listing, cases)?;
        self.flag(listing, lost, cases)
    }

    /// The note's claims that no file shows.
    fn open(&self, case: &Case<'c, '_>) -> Vec<&'c Claim> {
        let mut claims = claims_of(case);
        claims.retain(|claim| !self.tree.witnesses.contains_key(claim));
        claims
    }

    /// Reads the files in which the open claims were once true.
    fn read_witnesses(&mut self, cases: &[Case<'c, '_>]) -> Option<()> {
        let mut files = Vec::new();
        for case in cases {
            let open = self.open(case).into_iter();
            files.extend(open.filter_map(|claim| witness(case, claim)));
        }
        let files = files.iter().map(String::as_str).collect();
        self.tree.read_disk(self.judge.git, &files)
    }

    /// Looks for the open claims in all of the checkout.
    fn search(&mut self, caches: &dyn Caches, listing: &Listing, all: &[&Claim]) -> Option<()> {
        let git = self.judge.git;
        if self.judge.layout.is_partial_clone() {
            let stored = || listing.stored.iter().filter(|(path, _)| is_code(path));
            let missing = git.missing(&Vec::from_iter(stored().map(|(_, blob)| blob.as_str())))?;
            let unfetched = stored().filter(|(_, blob)| missing.contains(blob.as_str()));
            self.unfetched = unfetched.map(|(path, _)| path.clone()).collect();
        }
        let source = Source {
            git,
            head: self.judge.head,
            listing,
            unfetched: &self.unfetched,
        };
        let open = self.tree.open_claims();
        let mut mentions = Mentions::load(&caches.path(MENTIONS));
        mentions.refresh(&source, &open, all)?;
        let bytes = serde_json::to_vec(&mentions).unwrap_or_default();
        caches::save(caches, MENTIONS, &bytes);
        let files = open.iter().flat_map(|claim| mentions.files_of(claim));
        let files = files.collect();
        self.tree.read_disk(git, &files)?;
        self.tree.read_stored(&source, &files)
    }

    /// Asks the code of each note's time about the open claims that have never been looked up.
    fn find_witnesses(&self, listing: &Listing, cases: &mut [Case<'c, '_>]) -> Option<()> {
        let (judge, mut asked) = (self.judge, Vec::new());
        for (at, case) in cases.iter_mut().enumerate() {
            let mut unknown = self.open(case);
            unknown.retain(|claim| witness(case, claim).is_none());
            if unknown.is_empty() {
                continue;
            }
            let last = case.last();
            // The history has been read for these. They stay open only because a submodule may have them.
            if self.blind_spot(listing) == Some(Gap::SubmoduleMissing)
                && last.updated == Some(case.note.updated)
                && last.gaps.iter().eq(&[Gap::SubmoduleMissing])
            {
                case.gaps.insert(Gap::SubmoduleMissing);
            } else {
                asked.push((at, unknown, case.commits(&judge.history)?.to_vec()));
            }
        }
        if asked.is_empty() {
            return Some(());
        }
        let commits = asked.iter().flat_map(|(_, _, commits)| commits);
        let claims = asked.iter().flat_map(|(_, claims, _)| claims.clone());
        let old = OldCode::read(
            judge.git,
            judge.layout.is_partial_clone(),
            (judge.head, &listing.uncommitted),
            &Vec::from_iter(commits.map(String::as_str)),
            &claims.collect(),
        )?;
        for (at, claims, commits) in &asked {
            let gap = ((!old.has_all_of(commits)).then(|| judge.failure()))
                .or(judge.layout.is_shallow().then_some(Gap::Shallow))
                .or(self.blind_spot(listing));
            let case = &mut cases[*at];
            for claim in claims {
                match (old.witness(claim, commits), gap) {
                    (None, Some(gap)) => _ = case.gaps.insert(gap),
                    (file, _) => {
                        let witnesses = &mut case.note.last.witnesses;
                        witnesses.insert(claim.key(), file.map(str::to_owned));
                    }
                }
            }
        }
        Some(())
    }

    /// Why some of the checkout's code could not be searched.
    fn blind_spot(&self, listing: &Listing) -> Option<Gap> {
        ((!self.unfetched.is_empty()).then_some(Gap::NotFetched))
            .or((!listing.missing_submodules.is_empty()).then_some(Gap::SubmoduleMissing))
    }

    /// The open claims that were once true, but for those whose file cannot be seen.
    fn lost(&self, listing: &Listing, cases: &mut [Case<'c, '_>]) -> Option<Vec<Lost<'c>>> {
        let mut lost = Vec::new();
        for (at, case) in cases.iter_mut().enumerate() {
            for claim in self.open(case) {
                let Some(file) = witness(case, claim) else {
                    continue;
                };
                if let Some(gap) = self.why_unseen(listing, &file) {
                    case.gaps.insert(gap);
                } else if let Some(commit) = &case.last().written_at
                    && self.judge.history.is_behind(commit)?
                {
                    case.gaps.insert(Gap::Behind);
                } else if let Some(drift) = self.drift_of(claim, &file) {
                    lost.push(Lost {
                        case: at,
                        claim,
                        file,
                        drift,
                    });
                }
            }
        }
        Some(lost)
    }

    fn why_unseen(&self, listing: &Listing, file: &str) -> Option<Gap> {
        if self.unfetched.contains(file) {
            Some(Gap::NotFetched)
        } else if is_below(&listing.missing_submodules, file) {
            Some(Gap::SubmoduleMissing)
        } else if is_below(&listing.nested, file) {
            Some(Gap::OtherRepository)
        } else if self.judge.is_on_disk(file) {
            is_unreadable(&self.judge.git.top.join(file)).then_some(Gap::Unreadable)
        } else {
            self.judge.layout.ignores(file).then_some(Gap::Ignored)
        }
    }

    fn drift_of(&self, claim: &Claim, file: &str) -> Option<Drift> {
        let name = claim.name().to_owned();
        Some(match claim {
            Claim::Value(_, was) => Drift::Value {
                now: redacted_value(&name, self.tree.value_of(&name, file)?),
                was: was.clone(),
                name,
            },
            _ => Drift::Name { name },
        })
    }

    /// Flags the lost claims that were true in the history of `HEAD`, and not only on some other branch.
    fn flag(
        &self,
        listing: &Listing,
        lost: Vec<Lost<'c>>,
        cases: &mut [Case<'c, '_>],
    ) -> Option<()> {
        let (judge, blind_spot) = (self.judge, self.blind_spot(listing));
        let mut new = Vec::new();
        for one in lost {
            let case = &mut cases[one.case];
            let is_known = case.last().rules == RULES
                && blind_spot.is_none()
                && case.last().drift.contains(&one.drift)
                && case.earlier_head(&judge.history)?.is_some();
            match is_known {
                true => case.drift.push(one.drift),
                false => new.push(one),
            }
        }
        let is_partial = judge.layout.is_partial_clone();
        let mut asked = Vec::from_iter(new.iter().map(|one| (one.claim, one.file.as_str())));
        let here = FileHistories::read(judge.git, is_partial, &[judge.head], &asked)?;
        asked.retain(|(claim, file)| {
            matches!(claim, Claim::Value(..)) && !here.had.contains_key(&(*claim, (*file).into()))
        });
        let others = ["--all", "--reflog", &format!("^{}", judge.head)];
        let elsewhere = FileHistories::read(judge.git, is_partial, &others, &asked)?;
        for one in new {
            let (case, key) = (&mut cases[one.case], (one.claim, one.file));
            let is_value = matches!(one.claim, Claim::Value(..));
            match (here.had.get(&key), blind_spot) {
                (Some(is_declared), Some(gap))
                    if !is_value && (!is_declared || self.may_have_moved(listing, case)?) =>
                {
                    case.gaps.insert(gap);
                }
                (Some(_), _) => case.drift.push(one.drift),
                (None, _) if here.incomplete.contains(&key.1) => {
                    case.gaps.insert(judge.failure());
                }
                // A value that no commit has had was in this work tree, and was changed there.
                (None, _) if is_value && !elsewhere.had.contains_key(&key) => {
                    case.drift.push(one.drift);
                }
                (None, _) => {
                    let gap = judge.layout.is_shallow().then_some(Gap::Shallow);
                    case.gaps.extend(gap);
                }
            }
        }
        Some(())
    }

    /// Whether code that cannot be searched has changed since the note was written.
    fn may_have_moved(&self, listing: &Listing, case: &Case<'c, '_>) -> Option<bool> {
        let is_unseen = |path: &str| {
            self.unfetched.contains(path) || is_below(&listing.missing_submodules, path)
        };
        let history = &self.judge.history;
        history.has_changed(case.commits(history)?, is_unseen)
    }
}

/// Some secrets are only recognised by the name that they are assigned to.
fn redacted_value(name: &str, value: &str) -> String {
    let line = format!("{name} = {value}");
    let line = mnemo_screen::redact(&line);
    line.split_once(" = ").unwrap_or_default().1.to_owned()
}
