//! Whether a prompt tells the agent not to do something that way again, and whether a stored rule says so already.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use mnemo_index::terms;

use crate::phrases::{self, Match, Phrases, ends_sentence, is_mark, is_unspaced};

static PHRASES: LazyLock<Phrases> = LazyLock::new(|| {
    Phrases::parse(&[
        include_str!("../words/de.txt"),
        include_str!("../words/en.txt"),
        include_str!("../words/es.txt"),
        include_str!("../words/fr.txt"),
        include_str!("../words/it.txt"),
        include_str!("../words/ja.txt"),
        include_str!("../words/ko.txt"),
        include_str!("../words/nl.txt"),
        include_str!("../words/pt.txt"),
        include_str!("../words/ru.txt"),
        include_str!("../words/zh.txt"),
    ])
});

/// People correct in their own first lines, and not in what they paste.
const OWN_BYTES: usize = 400;
/// A rule is stated at the start of its entry.
const RULE_LINES: usize = 12;

/// Words as search sees them.
pub(crate) type Terms = BTreeSet<String>;

/// What a text is about.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Subject {
    pub(crate) terms: Terms,
    /// Those that it chooses or turns down, such as `pnpm` in "use pnpm".
    pub(crate) choices: Terms,
}

/// A prompt that corrects the agent, in any of the languages in `words/`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Correction {
    /// Whether the user says that they have said it before.
    pub(crate) is_complaint: bool,
    pub(crate) subject: Subject,
}

impl Correction {
    /// `None` for an ordinary prompt.
    pub fn of(prompt: &str) -> Option<Self> {
        let own = own_lines(prompt);
        let text = Text::read(&own[..own.floor_char_boundary(OWN_BYTES)]);
        let quotes = quoted_words(own);
        let cues = Vec::from_iter(text.cues().filter(|cue| !text.is_quoted(cue, &quotes)));
        // "No." alone answers a question.
        let says_more = || text.words.iter().filter(|it| !is_mark(it)).count() > 1;
        (!cues.is_empty() && says_more()).then(|| Self {
            is_complaint: cues.iter().any(|cue| cue.section == "complaint"),
            subject: text.subject(|_| true),
        })
    }

    /// The words to search for a rule that may say so.
    pub fn query(&self) -> String {
        Vec::from_iter(self.subject.terms.iter().map(String::as_str)).join(" ")
    }

    /// How well a rule says what this correction is about, if it does. Higher is better.
    pub fn fit(&self, title: &str, text: &str) -> Option<usize> {
        let lines = text.lines().filter(|line| !line.trim().is_empty());
        let of_title = Text::read(title);
        let title = of_title.rule();
        let is_about = self.is_complaint
            && self.subject.terms.len() == 1
            && self.subject.terms.is_subset(&title.terms)
            && (title.terms.len() <= 2 || of_title.cues().next().is_some());
        let fits = lines.take(RULE_LINES).filter_map(|line| {
            let mut rule = Text::read(&line[..line.floor_char_boundary(2 * OWN_BYTES)]).rule();
            rule.terms.extend(title.terms.iter().cloned());
            self.fit_of(&rule)
        });
        let of_title = self.fit_of(&title).or(is_about.then_some(1));
        fits.chain(of_title.map(|fit| fit + 1)).max()
    }

    /// One word in common is chance, unless both choose it.
    fn fit_of(&self, rule: &Subject) -> Option<usize> {
        let Subject { terms, choices } = &self.subject;
        let shared = terms.intersection(&rule.terms).count();
        let chosen = if terms.len() == 1 { terms } else { choices };
        let chosen = chosen.intersection(&rule.choices).count();
        let covers = shared >= 2 && 2 * shared > terms.len();
        (covers || chosen > 0).then_some(shared + 2 * chosen)
    }
}

/// The prompt up to what was pasted into it, or added by mnemo.
pub(crate) fn own_lines(prompt: &str) -> &str {
    let prompt = prompt.trim_start();
    let is_own = |line: &&str| {
        // Old chat logs have "Stored notes" for "Stored entries".
        let starts_frame = line.starts_with("Stored ") && line.contains("(mnemo)");
        !(line.starts_with(['>', '<']) || line.starts_with("mnemo:") || starts_frame)
    };
    let lines = prompt.split_inclusive('\n').take_while(is_own);
    let own = &prompt[..lines.map(str::len).sum()];
    let ends = ["```", "<mnemo-"].into_iter().filter_map(|it| own.find(it));
    &own[..ends.min().unwrap_or(own.len())]
}

/// The words of each stretch in quotation marks.
fn quoted_words(own: &str) -> Vec<Vec<String>> {
    let pieces = own[..own.floor_char_boundary(OWN_BYTES)].split(['"', '“', '”', '「', '」']);
    pieces.skip(1).step_by(2).map(phrases::words).collect()
}

/// A text, with the phrases in it.
struct Text {
    words: Vec<String>,
    matches: Vec<Match>,
}

impl Text {
    fn read(text: &str) -> Self {
        let words = phrases::words(text);
        Self {
            matches: PHRASES.find(&words),
            words,
        }
    }

    fn of(&self, section: &str) -> impl Iterator<Item = &Match> {
        self.matches.iter().filter(move |it| it.section == section)
    }

    fn cues(&self) -> impl Iterator<Item = &Match> {
        let is_asked = |cue: &Match| {
            let mut later = self.words[cue.words.end - 1..].iter();
            later
                .find(|it| ends_sentence(it))
                .is_some_and(|it| it == "?")
        };
        let is_harmless = |cue: &Match| {
            // A phrase may end with the mark that the next sentence's cue starts with.
            let covers = |it: &Match| (it.words.start..it.words.end - 1).contains(&cue.words.start);
            self.of("harmless").any(covers)
        };
        let stated = self.of("correction").filter(move |cue| !is_asked(cue));
        (stated.chain(self.of("complaint"))).filter(move |cue| !is_harmless(cue))
    }

    fn is_quoted(&self, cue: &Match, quotes: &[Vec<String>]) -> bool {
        let words = &self.words[cue.words.clone()];
        let mut runs = quotes.iter().flat_map(|it| it.windows(words.len()));
        runs.any(|run| run == words)
    }

    /// A rule chooses a word only if it stands alone: "Never run git push" is not about all of git.
    fn rule(&self) -> Subject {
        self.subject(|next| is_mark(next) || terms(next).is_empty())
    }

    /// `may_follow` says which words may come after a choice.
    fn subject(&self, may_follow: impl Fn(&str) -> bool) -> Subject {
        let spelt = |matches: &mut dyn Iterator<Item = &Match>| {
            BTreeSet::from_iter(matches.flat_map(|it| it.spelt.iter().copied()))
        };
        let filler = spelt(&mut self.cues().chain(self.of("filler")));
        let general = spelt(&mut self.of("general"));
        let chosen = BTreeSet::from_iter(self.of("choice").map(|it| it.words.end));
        // In a text of another script, a Latin word is a name.
        let is_other_script = |word: &String| word.starts_with(|it: char| it >= '\u{400}');
        let has_other_script = self.words.iter().any(is_other_script);

        let (mut kept, mut choices) = (String::new(), Terms::new());
        for (at, word) in self.words.iter().enumerate() {
            if !word.starts_with(is_unspaced) || filler.contains(&at) {
                kept.push(' ');
            }
            if filler.contains(&at) || is_mark(word) {
                continue;
            }
            kept.push_str(word);
            let is_chosen = chosen.contains(&at) && may_follow(&self.words[at + 1]);
            if (is_chosen || (has_other_script && word.is_ascii())) && !general.contains(&at) {
                choices.extend(terms(word));
            }
        }
        Subject {
            terms: Terms::from_iter(terms(&kept)),
            choices,
        }
    }
}
