//! Entries that may say different things of one subject. This finds the evidence; whoever writes or tidies judges it.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use mnemo_entry::{BranchRef, Branched, Entry, Key, Timestamp, text};
use mnemo_index::{Clash, Dispute, Gist, Lookup, Row, terms};

use crate::{Error, Found, Memory};

/// How much of the other entry a mark quotes.
const QUOTED_CHARS: usize = 200;
/// Through how many earlier imports of its file a claim is followed.
const MOST_IMPORTS: usize = 20;

/// An entry that seems to contradict a given one.
pub(crate) struct Rival {
    pub(crate) row: Row,
    pub(crate) found: Found,
    pub(crate) clash: Clash,
    /// Whether it took its side of the clash after the given one did.
    is_newer: bool,
}

impl Memory {
    /// Fills in the [`disputes`](Row::disputes) of these rows: the other versions in a conflict, and the newer
    /// entries that seem to clash, unless a verdict says that they do not.
    pub fn mark_disputed<'a>(
        &self,
        rows: impl IntoIterator<Item = &'a mut Row>,
    ) -> Result<(), Error> {
        let rows = Vec::from_iter(rows);
        let rivals = self.newer_rivals(&Vec::from_iter(rows.iter().map(|row| &**row)))?;
        for (row, mut rivals) in rows.into_iter().zip(rivals) {
            // An area's own rule does not outdate the project's for the chats outside that area.
            rivals.retain(|it| {
                it.row.area.is_none() || row.area.is_some() || it.row.area.as_ref() == self.area()
            });
            row.disputes = self.other_versions_of(row)?;
            let newer = rivals.iter().map(|rival| rival.found.entry());
            (row.disputes).extend(newer.map(|entry| dispute(entry, false, &headline(entry))));
        }
        Ok(())
    }

    /// Whether a newer entry seems to clash with this one, and only one of the two is in some shared wiki.
    /// Neither wiki may hold a verdict on such a pair.
    pub fn clashes_across_wikis(&self, row: &Row) -> Result<bool, Error> {
        let rivals = self.newer_rivals(&[row])?;
        Ok((rivals.iter().flatten()).any(|rival| rival.row.shared != row.shared))
    }

    /// For each row, the entries that seem to clash with it, whose claim is the newer and that no verdict answers.
    /// The last changed comes first.
    pub(crate) fn newer_rivals(&self, rows: &[&Row]) -> Result<Vec<Vec<Rival>>, Error> {
        // One subagent's own memory does not outdate what all are told.
        let reaches = |row: &Row, other: &Row| other.agent.is_none() || other.agent == row.agent;
        let mut all = self.find_rivals(rows, true, reaches)?;
        for rivals in &mut all {
            rivals.retain(|rival| rival.is_newer);
        }
        Ok(all)
    }

    /// For each row, the entries that seem to clash with it, that `is_wanted` picks and that no verdict answers.
    pub(crate) fn rivals(
        &self,
        rows: &[&Row],
        is_wanted: impl Fn(&Row, &Row) -> bool,
    ) -> Result<Vec<Vec<Rival>>, Error> {
        self.find_rivals(rows, false, is_wanted)
    }

    fn find_rivals(
        &self,
        rows: &[&Row],
        only_newer: bool,
        is_wanted: impl Fn(&Row, &Row) -> bool,
    ) -> Result<Vec<Vec<Rival>>, Error> {
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let candidates = self.query(|index| index.clashing(rows, only_newer, &self.filter()))?;
        let rivals = rows.iter().zip(candidates).map(|(row, mut others)| {
            others.retain(|other| may_be_rivals(row, other) && is_wanted(row, other));
            others.sort_by_key(|other| Reverse(recency(other, other.updated)));
            self.confirmed_rivals(row, others)
        });
        rivals.collect()
    }

    /// The index does not know of verdicts, and may lack a hand edit, so the entries themselves decide.
    fn confirmed_rivals(&self, row: &Row, others: Vec<Row>) -> Result<Vec<Rival>, Error> {
        let mut rivals = Vec::new();
        if !others.is_empty()
            && let Some(own) = self.live(row)?
        {
            let gist = Gist::of(own.entry());
            for other in others {
                let Some(found) = self.live(&other)? else {
                    continue;
                };
                let theirs = Gist::of(found.entry());
                if let Some(clash) = gist.clash(&theirs)
                    && !self.has_verdict_on_pair(&own, &found)
                {
                    let is_newer = recency(&other, self.claimed_since(&found, &theirs, &gist)?)
                        > recency(row, self.claimed_since(&own, &gist, &theirs)?);
                    rivals.push(Rival {
                        row: other,
                        found,
                        clash,
                        is_newer,
                    });
                }
            }
        }
        Ok(rivals)
    }

    /// When the entry, whose gist is `ours`, took the side that it now has against `theirs`.
    /// An edit that leaves that claim alone, such as a typo's fix, does not make it newer.
    fn claimed_since(&self, found: &Found, ours: &Gist, theirs: &Gist) -> Result<Timestamp, Error> {
        let entry = found.entry();
        // The marks answer this without asking git about branches that are long gone.
        let has_changes = |branch: &BranchRef| {
            let mark = (found.branches.versions.iter()).find(|it| it.name == branch.name());
            mark.map_or(!branch.is_pending(), |it| it.holds_here)
        };
        let part = self.part(found.shared.as_ref());
        let mut replaced = part.filter();
        replaced.tombstones = true;
        let (mut since, mut space, mut id) = (entry.updated, found.space, entry.id);
        for _ in 0..MOST_IMPORTS {
            for version in part.wiki(space)?.history(id)?.into_iter().rev() {
                let earlier = Branched::of(version.entry).state_in(&has_changes).entry;
                if !earlier.is_live() {
                    continue;
                }
                if !ours.took_side_in(&Gist::of(&earlier), theirs) {
                    return Ok(since);
                }
                since = since.min(earlier.updated);
            }
            // An edit of an imported file comes as a new entry.
            if entry.provenance.is_none() {
                break;
            }
            replaced.lookup = Some(Lookup::ReplacedBy(id));
            match self.rows(&replaced)?.first() {
                Some(earlier) => (space, id) = (earlier.space, earlier.id),
                None => break,
            }
        }
        Ok(since)
    }

    fn other_versions_of(&self, row: &Row) -> Result<Vec<Dispute>, Error> {
        let mut versions = Vec::new();
        if row.conflicted
            && let Some(own) = self.live(row)?
        {
            for other in self.rows_of_other_versions(&own)? {
                if let Some(other) = self.live(&other)? {
                    let says = difference(own.entry(), other.entry());
                    versions.push(dispute(other.entry(), true, &says));
                }
            }
        }
        Ok(versions)
    }

    pub(crate) fn live(&self, row: &Row) -> Result<Option<Found>, Error> {
        let found = self.get(row.space, row.id)?;
        Ok(found.filter(|found| found.entry().is_live()))
    }
}

/// Of two entries with one date, the one with the later key is the newer.
fn recency(row: &Row, date: Timestamp) -> impl Ord + use<> {
    (date, row.key.as_ref().map(Key::number), row.id)
}

/// Whether one chat can get both, and they are not two versions of one entry.
fn may_be_rivals(one: &Row, other: &Row) -> bool {
    (one.area == other.area || one.area.is_none() || other.area.is_none())
        && (one.agent == other.agent || one.agent.is_none() || other.agent.is_none())
        && one.conflict_of.unwrap_or(one.id) != other.conflict_of.unwrap_or(other.id)
}

fn dispute(other: &Entry, is_version: bool, says: &str) -> Dispute {
    Dispute {
        id: other.id,
        key: other.key.clone(),
        updated: other.updated,
        is_version,
        unreviewed: other.unreviewed,
        says: text::one_line(says, QUOTED_CHARS),
    }
}

/// The title and what follows it.
fn headline(entry: &Entry) -> String {
    let text = entry.description.as_deref().unwrap_or(entry.text());
    let text = text::one_line(text, QUOTED_CHARS);
    if text.starts_with(&entry.title) {
        return text;
    }
    format!("{}: {text}", entry.title)
}

/// The first line of `other` that `own` lacks.
fn difference(own: &Entry, other: &Entry) -> String {
    let known = BTreeSet::from_iter(own.text().lines());
    let mut lines = other.text().lines();
    let new = lines.find(|line| !line.trim().is_empty() && !known.contains(line));
    new.map_or_else(|| headline(other), str::to_owned)
}

/// A warning, if an edit took words out of the text that its title or description, which briefs show, still has.
pub(crate) fn left_behind(before: &Entry, after: &Entry) -> Option<String> {
    let (old, new): (BTreeSet<String>, BTreeSet<String>) = (
        terms(before.text()).into_iter().collect(),
        terms(after.text()).into_iter().collect(),
    );
    let fields = [
        ("title", Some(&after.title), Some(&before.title)),
        (
            "description",
            after.description.as_ref(),
            before.description.as_ref(),
        ),
    ];
    let stale = fields
        .into_iter()
        .filter(|(_, now, then)| now == then)
        .filter_map(|(name, said, _)| {
            let mut words = said?.split(|letter: char| !letter.is_alphanumeric() && letter != '.');
            let word = words.find(|word| {
                terms(word)
                    .iter()
                    .any(|term| old.contains(term) && !new.contains(term))
            })?;
            Some(format!(
                "the {name} still says \"{}\"",
                word.trim_end_matches('.')
            ))
        });
    let stale: Vec<String> = stale.collect();
    (!stale.is_empty()).then(|| {
        format!(
            "{}, which the text no longer does; briefs show that line, so correct it if it is the old fact",
            stale.join(" and ")
        )
    })
}
