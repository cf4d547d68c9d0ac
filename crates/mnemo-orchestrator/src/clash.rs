//! Entries that may say different things of one subject. This finds the evidence; whoever writes or tidies judges it.

use std::collections::BTreeSet;

use mnemo_entry::{Entry, EntryId, Space, text};
use mnemo_index::{Areas, Row, Subagents, terms};

use crate::similarity::{Limits, Overlap, Pool};
use crate::{Error, Found, Memory};

/// Groups of words of which a project mostly picks one.
const RIVALS: [&str; 22] = [
    "monday tuesday wednesday thursday friday saturday sunday",
    "daily weekly monthly nightly",
    "staging production",
    "main master develop trunk",
    "npm pnpm yarn bun",
    "pip uv poetry pipenv conda",
    "jest vitest mocha",
    "pytest unittest",
    "cypress playwright selenium",
    "eslint biome oxlint",
    "black ruff flake8",
    "webpack vite rollup esbuild",
    "maven gradle bazel",
    "docker podman",
    "postgres postgresql mysql sqlite mongodb",
    "redis memcached",
    "tabs spaces",
    "rebase squash",
    "camelcase snakecase kebabcase",
    "aws gcp azure",
    "jenkins circleci buildkite travis",
    "vercel netlify heroku",
];
/// The first few groups are everyday words, which clash only in entries on the same subject.
const NEED_A_SUBJECT: usize = 4;
const DENIALS: [&str; 7] = [
    "never",
    "not",
    "don't",
    "no",
    "avoid",
    "forbidden",
    "without",
];
/// Stems that any rule may have, and that say nothing of its subject.
const FILLER: [&str; 9] = [
    "use", "alway", "never", "prefer", "note", "rule", "avoid", "onli", "happen",
];
const GIST_CHARS: usize = 300;
const MOST_CLOSEST: usize = 3;
/// A gist with no more terms than this states a single fact.
const SHORT_TERMS: usize = 12;
const LIMITS: Limits = Limits {
    features: usize::MAX,
    per_feature: 24,
    candidates: usize::MAX,
};

/// What an entry is about, from its title, its description and the start of its text.
struct Gist {
    title: BTreeSet<String>,
    terms: BTreeSet<String>,
    /// Each rival word that it has, after the number of its group.
    rivals: BTreeSet<(usize, &'static str)>,
    numbers: BTreeSet<String>,
    denies: bool,
}

impl Gist {
    fn of(entry: &Entry) -> Self {
        let said = format!(
            "{}. {}. {}",
            entry.title,
            entry.description.as_deref().unwrap_or_default(),
            text::one_line(entry.text(), GIST_CHARS)
        )
        .to_lowercase();
        let words: Vec<String> = said
            .split(|letter: char| !letter.is_alphanumeric() && !"'_".contains(letter))
            .map(|word| word.replace('_', ""))
            .collect();
        let groups = RIVALS
            .iter()
            .enumerate()
            .flat_map(|(group, names)| names.split(' ').map(move |name| (group, name)));
        let rivals: BTreeSet<_> = groups
            .filter(|(_, name)| {
                words
                    .iter()
                    .any(|word| word == name || word.strip_suffix('s') == Some(name))
            })
            .collect();
        let chosen = terms(&Vec::from_iter(rivals.iter().map(|(_, name)| *name)).join(" "));
        let is_number = |term: &String| term.starts_with(|first: char| first.is_ascii_digit());
        let subject = |text: &str| {
            terms(text)
                .into_iter()
                .filter(|term| {
                    !is_number(term) && !chosen.contains(term) && !FILLER.contains(&term.as_str())
                })
                .collect()
        };
        Self {
            title: subject(&entry.title),
            terms: subject(&said),
            numbers: terms(&said).into_iter().filter(is_number).collect(),
            denies: words.iter().any(|word| DENIALS.contains(&word.as_str())),
            rivals,
        }
    }

    /// How much of the shorter one's subject they share.
    fn overlap(&self, other: &Self) -> f64 {
        Overlap::between(&self.terms, &other.terms).of_shorter()
    }

    /// What a clashing entry must share with this one: a word of the title, or a group of rivals.
    fn subjects(&self) -> Vec<String> {
        let groups = self.rivals.iter().map(|(group, _)| group.to_string());
        self.title.iter().cloned().chain(groups).collect()
    }

    /// Whether the two are on the same subject, whether or not they agree.
    fn is_related(&self, other: &Self) -> bool {
        let names_a_subject =
            !self.title.is_disjoint(&other.terms) || !other.title.is_disjoint(&self.terms);
        self.choice(other).is_some()
            || !self.title.is_disjoint(&other.title)
            || self.overlap(other) >= if names_a_subject { 0.2 } else { 0.5 }
    }

    /// The two words, if each has one of a group that the other lacks.
    fn choice(&self, other: &Self) -> Option<(usize, &str, &str)> {
        let ours = self.rivals.difference(&other.rivals).chain(
            self.rivals
                .iter()
                .filter(|_| self.rivals.is_subset(&other.rivals)),
        );
        let mut pairs = ours.flat_map(|ours| {
            other
                .rivals
                .difference(&self.rivals)
                .map(move |theirs| (ours, theirs))
        });
        pairs
            .find(|(ours, theirs)| ours.0 == theirs.0)
            .map(|(ours, theirs)| (ours.0, ours.1, theirs.1))
    }

    /// Why the two may not both be true.
    fn clash(&self, other: &Self) -> Option<String> {
        let (overlap, shares_title) = (self.overlap(other), !self.title.is_disjoint(&other.title));
        let is_short = self.terms.len().max(other.terms.len()) <= SHORT_TERMS;
        if let Some((group, ours, theirs)) = self.choice(other).or_else(|| {
            other
                .choice(self)
                .map(|(group, theirs, ours)| (group, ours, theirs))
        }) && ((shares_title && (is_short || overlap >= 0.4))
            || (group >= NEED_A_SUBJECT && is_short))
        {
            return Some(format!("this says {ours}, and the other {theirs}"));
        }
        let (ours, theirs) = (
            self.numbers.difference(&other.numbers).next(),
            other.numbers.difference(&self.numbers).next(),
        );
        match ours.zip(theirs) {
            _ if !shares_title || overlap < 0.7 => None,
            // If each has a word of its own, the numbers may be those of two things.
            Some((ours, theirs))
                if is_short
                    && (self.terms.is_subset(&other.terms)
                        || other.terms.is_subset(&self.terms)) =>
            {
                Some(format!("this says {ours}, and the other {theirs}"))
            }
            _ => (is_short && self.denies != other.denies)
                .then(|| "one denies what the other says".to_owned()),
        }
    }
}

/// Each older entry that a newer one seems to contradict, with the evidence. `entries` are in the order of their dates.
pub(crate) fn clashes(entries: &[Found]) -> Vec<(&Found, &Found, String)> {
    let gists: Vec<Gist> = entries
        .iter()
        .map(|found| Gist::of(found.entry()))
        .collect();
    let (mut pool, mut found) = (Pool::new(LIMITS), Vec::new());
    for (at, (newer, gist)) in entries.iter().zip(&gists).enumerate() {
        let subjects = gist.subjects();
        let mut candidates = pool.candidates(&subjects);
        candidates.sort_unstable();
        for earlier in candidates {
            let older = &entries[earlier];
            if reach_one_chat(older.entry(), newer.entry())
                && !older.entry().is_part()
                && let Some(evidence) = gists[earlier].clash(gist)
            {
                found.push((older, newer, evidence));
            }
        }
        pool.add(at, &subjects);
    }
    found
}

fn reach_one_chat(one: &Entry, other: &Entry) -> bool {
    one.agent == other.agent
        && (one.area == other.area || one.area.is_none() || other.area.is_none())
}

impl Memory {
    /// The few entries that are closest to this one and reach the same chats, those that seem to clash first.
    pub fn closest(&self, space: Space, id: EntryId) -> Result<Vec<(Row, Found)>, Error> {
        self.level()?;
        let Some(found) = self.get(space, id)? else {
            return Ok(Vec::new());
        };
        let (entry, mut filter) = (found.entry(), self.filter());
        let gist = Gist::of(entry);
        filter.limit = Some(8);
        filter.subagents = Subagents::Visible(entry.agent.clone());
        filter.areas = entry
            .area
            .clone()
            .map_or(Areas::All, |area| Areas::Visible(Some(area)));
        let rivals = Vec::from_iter(gist.rivals.iter().map(|(group, _)| RIVALS[*group])).join(" ");
        let query = format!(
            "{} {} {rivals}",
            entry.title,
            text::one_line(entry.text(), GIST_CHARS)
        );
        let mut closest = Vec::new();
        for row in self.query(|index| index.alike(&query, &filter))? {
            let Some(other) = self.get(row.space, row.id)?.filter(|_| row.id != id) else {
                continue;
            };
            let theirs = Gist::of(other.entry());
            let clashes = gist.clash(&theirs).is_some();
            if clashes || gist.is_related(&theirs) {
                closest.push((!clashes, (row, other)));
            }
        }
        closest.sort_by_key(|(agrees, _)| *agrees);
        Ok(closest
            .into_iter()
            .map(|(_, pair)| pair)
            .take(MOST_CLOSEST)
            .collect())
    }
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
