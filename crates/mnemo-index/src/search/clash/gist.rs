//! What an entry claims, as far as its words tell, and whether two entries' claims can both hold.

use std::collections::{BTreeMap, BTreeSet};

use mnemo_entry::{Entry, text};
use serde::{Deserialize, Serialize};

use super::choice::{Choice, Scope};
use super::reading::{Lexicon, clauses, is_date, place_in_series, starts_with_digit};

const GIST_CHARS: usize = 300;
/// A gist with no more terms than this states a single fact.
const SHORT_TERMS: usize = 12;

type Terms = BTreeSet<String>;

/// What an entry is about, from its title, its description and the start of its text.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Gist {
    /// The title's terms, without numbers, rivals and filler.
    title: Terms,
    /// The same for all of it.
    terms: Terms,
    /// The terms of the clauses that deny something.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    denied: Terms,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    numbers: Terms,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    choices: Vec<Choice>,
    /// Its place in each series, such as `2` for `phase`. A later mention is of a neighbour.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    places: BTreeMap<String, String>,
}

/// Why two entries may not both be true.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Clash {
    /// They pick these two rivals.
    Rivals(String, String),
    /// They differ in these two numbers.
    Numbers(String, String),
    /// One denies what the other says.
    Denial,
}

impl std::fmt::Display for Clash {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Rivals(ours, theirs) | Self::Numbers(ours, theirs) => {
                write!(f, "this says {ours}, and the other {theirs}")
            }
            Self::Denial => f.write_str("one denies what the other says"),
        }
    }
}

impl Gist {
    /// The gist of an entry.
    pub fn of(entry: &Entry) -> Self {
        Self::with_lexicon(entry, &mut Lexicon::default())
    }

    pub(super) fn with_lexicon(entry: &Entry, lexicon: &mut Lexicon) -> Self {
        let description = entry.description.as_deref().unwrap_or_default();
        let opening = entry.text();
        let opening = &opening[..opening.floor_char_boundary(GIST_CHARS)];
        let title = text::one_line(&entry.title, GIST_CHARS).to_lowercase();
        let rest = format!("{}\n{opening}", text::one_line(description, GIST_CHARS))
            .to_lowercase()
            .replace('’', "'");
        let mut all = clauses(&title);
        let in_title = all.len();
        all.extend(clauses(&rest));
        let (mut gist, mut has_rival) = (Self::default(), false);
        for (number, words) in all.iter().enumerate() {
            has_rival |= gist.read(words, number < in_title, lexicon);
        }
        if has_rival {
            gist.choices = Choice::all_in(&all, in_title);
        }
        gist
    }

    /// Takes in one clause, and gives whether it names a rival.
    fn read(&mut self, words: &[&str], is_title: bool, lexicon: &mut Lexicon) -> bool {
        let (mut subject, mut has_rival, mut denies) = (Vec::new(), false, false);
        let mut series = None;
        for &text in words {
            let word = lexicon.look_up(text);
            subject.extend_from_slice(&word.subject);
            has_rival |= word.is_rival;
            denies ^= word.is_denial;
            if word.has_digit || series.is_some() {
                self.read_number(series, text, is_title);
            }
            series = word.is_series.then_some(text);
        }
        // What a clause denies of a rival is part of a choice.
        if denies && !has_rival {
            self.denied.extend(subject.iter().cloned());
        }
        if is_title {
            self.title.extend(subject.iter().cloned());
        }
        self.terms.extend(subject);
        has_rival
    }

    fn read_number(&mut self, before: Option<&str>, word: &str, is_title: bool) {
        if let Some((series, place)) = place_in_series(before, word, is_title) {
            let slot = self.places.entry(series.to_owned());
            slot.or_insert(place.to_owned());
        } else if starts_with_digit(word) && !is_date(word) {
            self.numbers.insert(word.to_owned());
        }
    }

    /// Whether the two are different members of a series, such as the notes on two phases or two days.
    pub fn is_sibling_of(&self, other: &Self) -> bool {
        let mut ours = self.places.iter();
        ours.any(|(series, place)| other.places.get(series).is_some_and(|it| it != place))
    }

    /// Whether both titles say the same, filler aside, as "Always use pnpm" and "Use pnpm, not npm" do.
    pub fn has_title_of(&self, other: &Self) -> bool {
        self.title == other.title
            && self.title_picks().eq(other.title_picks())
            && (!self.title.is_empty() || self.title_picks().next().is_some())
    }

    /// Whether both titles say the same but for what they pick, as "Sessions live in Postgres" and "Sessions live in Redis" do.
    pub fn has_subject_of(&self, other: &Self) -> bool {
        // One word, as in "Vite config" and "ESLint config", is no subject.
        self.has_title_of(other) || (self.title.len() > 1 && self.title == other.title)
    }

    /// Whether its title is a rule that picks a tool for the whole project.
    pub fn picks_a_tool(&self) -> bool {
        let is_pick =
            |it: &Choice| it.is_in_title && !it.picked.is_empty() && it.scope() == Scope::Project;
        self.choices.iter().any(is_pick)
    }

    fn title_picks(&self) -> impl Iterator<Item = &String> {
        let in_title = self.choices.iter().filter(|it| it.is_in_title);
        in_title.flat_map(|it| &it.picked)
    }

    /// Why the two may not both be true.
    pub fn clash(&self, other: &Self) -> Option<Clash> {
        if self.is_sibling_of(other) {
            return None;
        }
        let mut pairs = self.choices.iter().filter_map(|ours| {
            let theirs = other.choices.iter().find(|it| it.group == ours.group)?;
            Some((ours, theirs))
        });
        pairs
            .find_map(|(ours, theirs)| self.clash_of_choices(other, ours, theirs))
            .or_else(|| self.clash_of_numbers(other))
            .or_else(|| (self.denies(other) || other.denies(self)).then_some(Clash::Denial))
    }

    /// Whether an `earlier` text of this entry already took its side in its clash with `other`.
    pub fn took_side_in(&self, earlier: &Self, other: &Self) -> bool {
        let Some(clash) = self.clash(other) else {
            return false;
        };
        // A typo in its subject may have hidden the clash.
        let has_side = match &clash {
            Clash::Rivals(ours, _) => earlier.choices.iter().any(|it| it.picked.contains(ours)),
            Clash::Numbers(ours, _) => earlier.numbers.contains(ours),
            Clash::Denial => self.choices.is_empty() && earlier.denies_any() == self.denies_any(),
        };
        (has_side && self.overlap(earlier) >= 0.5) || earlier.clash(other) == Some(clash)
    }

    /// Whether the two can clash in anything but a number. This is much quicker than to find out.
    pub(super) fn may_clash_in_words(&self, other: &Self) -> bool {
        self.denies_any()
            || other.denies_any()
            || !(self.choices.is_empty() || other.choices.is_empty())
    }

    fn denies_any(&self) -> bool {
        !self.denied.is_empty()
    }

    fn clash_of_choices(&self, other: &Self, ours: &Choice, theirs: &Choice) -> Option<Clash> {
        let (is_short, overlap) = (self.is_short() && other.is_short(), self.overlap(other));
        let are_in_titles = ours.is_in_title && theirs.is_in_title;
        let is_one_title = are_in_titles && self.title == other.title;
        let Some((one, another)) = ours.picked.first().zip(theirs.picked.first()) else {
            let is_denied = !ours.picked.is_disjoint(&theirs.rejected)
                || !theirs.picked.is_disjoint(&ours.rejected);
            return (is_denied && is_one_title).then_some(Clash::Denial);
        };
        let shares_title = !self.title.is_disjoint(&other.title);
        let is_nested = self.title.is_subset(&other.terms) || other.title.is_subset(&self.terms);
        let is_one_subject = shares_title
            && (is_one_title || overlap >= 0.7 || (is_nested && (is_short || overlap >= 0.4)));
        // A title such as "Use pnpm" speaks for the whole project.
        let is_general = |gist: &Self, choice: &Choice| choice.is_in_title && gist.title.is_empty();
        let has_general = is_general(self, ours) || is_general(other, theirs);
        let is_clash = is_one_subject
            || match ours.scope() {
                Scope::Subject => false,
                Scope::Purpose => is_one_title || (is_short && (has_general || overlap >= 0.5)),
                Scope::Project if has_general => self.states(ours) && other.states(theirs),
                Scope::Project => is_short && (!are_in_titles || overlap > 0.0),
            };
        (is_clash && ours.picked.is_disjoint(&theirs.picked))
            .then(|| Clash::Rivals(one.clone(), another.clone()))
    }

    fn clash_of_numbers(&self, other: &Self) -> Option<Clash> {
        if self.numbers.is_empty() || other.numbers.is_empty() {
            return None;
        }
        // If each has a word of its own, the numbers may be those of two things.
        let is_nested = self.terms.is_subset(&other.terms) || other.terms.is_subset(&self.terms);
        let is_one_fact = if self.is_short() && other.is_short() {
            is_nested && !self.title.is_disjoint(&other.title)
        } else {
            self.has_title_of(other) && self.overlap(other) >= 0.8
        };
        let ours = self
            .numbers
            .difference(&other.numbers)
            .next()
            .filter(|_| is_one_fact)?;
        let theirs = other.numbers.difference(&self.numbers).next()?;
        Some(Clash::Numbers(ours.clone(), theirs.clone()))
    }

    fn denies(&self, other: &Self) -> bool {
        self.denies_any()
            && self.is_short()
            && other.is_short()
            && !self.title.is_disjoint(&other.title)
            && self.denied.is_disjoint(&other.denied)
            && self.overlap(other) >= 0.7
            && share_of(&self.denied, &other.terms) >= 0.6
    }

    /// How much of the shorter one's subject they share.
    fn overlap(&self, other: &Self) -> f64 {
        share_of(&self.terms, &other.terms).max(share_of(&other.terms, &self.terms))
    }

    fn is_short(&self) -> bool {
        self.terms.len() <= SHORT_TERMS
    }

    /// Whether the choice is the entry's point, and not mentioned in passing.
    fn states(&self, choice: &Choice) -> bool {
        choice.is_in_title || self.is_short()
    }

    /// The keys under which it is filed. An entry that clashes with it [looks](Self::rival_keys) under one of them.
    pub(super) fn keys(&self) -> Vec<String> {
        let mut keys = self.keys_with(|choice| choice.picked.iter().cloned().collect());
        keys.extend(self.subjects().cloned());
        if self.denies_any() {
            keys.extend(self.subjects().map(|term| format!("!{term}")));
        }
        keys
    }

    /// The keys under which the entries that may clash with it are filed.
    pub(super) fn rival_keys(&self) -> Vec<String> {
        let mut keys = self.keys_with(|choice| choice.others().map(str::to_owned).collect());
        if self.denies_any() || !self.numbers.is_empty() {
            keys.extend(self.subjects().cloned());
        } else {
            // Of the entries on its subjects, only one that denies something can clash with it.
            keys.extend(self.subjects().map(|term| format!("!{term}")));
        }
        keys
    }

    /// The terms of its title, if it states a single fact.
    fn subjects(&self) -> impl Iterator<Item = &String> {
        self.is_short().then_some(&self.title).into_iter().flatten()
    }

    fn keys_with(&self, names: impl Fn(&Choice) -> Vec<String>) -> Vec<String> {
        let mut keys = Vec::new();
        if !self.numbers.is_empty() && !self.title.is_empty() {
            keys.push(format!(
                "={}",
                Vec::from_iter(self.title.iter().map(String::as_str)).join(" ")
            ));
        }
        for choice in &self.choices {
            let group = choice.group;
            keys.extend(self.title.iter().map(|term| format!("{group} {term}")));
            keys.extend(self.title.is_empty().then(|| format!("{group} ")));
            if choice.scope() != Scope::Subject && self.states(choice) {
                keys.extend(names(choice).into_iter().map(|name| format!("+{name}")));
            }
        }
        keys
    }
}

/// How much of `ours` is in `theirs`.
fn share_of(ours: &Terms, theirs: &Terms) -> f64 {
    ours.intersection(theirs).count() as f64 / ours.len().max(1) as f64
}
