//! Which [`Kind`] a note is. Its type narrows the choice, and its wording decides.
//!
//! ```
//! use mnemo_entry::kind::{Basis, classify};
//! use mnemo_entry::{EntryType, Kind};
//!
//! let verdict = classify(Basis::Type(EntryType::Project), "Storage", "", "We chose SQLite.");
//! assert_eq!(verdict.kind, Kind::Decision);
//! assert_eq!(verdict.reason(), "type project, and it says \"chose\"");
//! ```

mod cues;

use crate::{Entry, EntryType, Kind, Surface};

/// Only this much of each text is read, so a note of any size costs the same.
const TITLE_BYTES: usize = 100;
const DESCRIPTION_BYTES: usize = 200;
const BODY_BYTES: usize = 400;

/// What is known of a note before its words are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    /// It has one of Claude Code's types.
    Type(EntryType),
    /// It is a section of a `CLAUDE.md` or a rule.
    Instructions,
    /// Nothing.
    Untyped,
}

impl Basis {
    /// The basis of a note with this type, imported from this surface.
    pub(crate) fn of(entry_type: Option<EntryType>, surface: Option<Surface>) -> Self {
        match (surface, entry_type) {
            (Some(Surface::Instructions), _) => Self::Instructions,
            (_, Some(entry_type)) => Self::Type(entry_type),
            (_, None) => Self::Untyped,
        }
    }

    /// The kind that it has unless its words say otherwise.
    pub fn usual(self) -> Kind {
        self.choice().0
    }

    /// The usual kind, the score that another has to pass, and those others.
    fn choice(self) -> (Kind, u32, &'static [Kind]) {
        use Kind::{Config, Decision, Discovery, Manual, Pattern, Preference};
        match self {
            Self::Type(EntryType::User) => (Preference, 1, &[Config]),
            Self::Type(EntryType::Feedback) => (Pattern, 1, &[Preference]),
            Self::Type(EntryType::Project) => (Manual, 0, &[Decision, Discovery, Config]),
            Self::Type(EntryType::Reference) => (Discovery, 0, &[]),
            Self::Instructions => (Pattern, 1, &[Config]),
            Self::Untyped => (
                Manual,
                0,
                &[Decision, Discovery, Config, Preference, Pattern],
            ),
        }
    }
}

/// A kind, and how it was arrived at.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Verdict {
    /// The kind.
    pub kind: Kind,
    basis: Basis,
    cue: Option<&'static str>,
}

impl Verdict {
    /// Why, in a few words. It quotes only words of the classifier's own list.
    pub fn reason(&self) -> String {
        let basis = match self.basis {
            Basis::Type(entry_type) => format!("type {entry_type}"),
            Basis::Instructions => "an instruction file".to_owned(),
            Basis::Untyped => "no type".to_owned(),
        };
        match self.cue {
            Some(cue) if cues::SHAPES.contains(&cue) => format!("{basis}, and it holds {cue}"),
            Some(cue) => format!("{basis}, and it says \"{cue}\""),
            None if self.kind == Kind::Manual => format!("{basis}, and no other kind fits"),
            None => basis,
        }
    }
}

/// Classifies a note by its title, its description and the start of its body.
pub fn classify(basis: Basis, title: &str, description: &str, body: &str) -> Verdict {
    let (usual, bar, others) = basis.choice();
    let mut scores = cues::Scores::default();
    if !others.is_empty() {
        scores.read(title, TITLE_BYTES, 2);
        scores.read(description, DESCRIPTION_BYTES, 1);
        scores.read(body, BODY_BYTES, 1);
    }
    let (mut kind, mut best) = (usual, scores.of(usual).max(bar));
    for &other in others {
        if scores.of(other) > best {
            (kind, best) = (other, scores.of(other));
        }
    }
    let cue = scores.strongest(kind);
    Verdict { kind, basis, cue }
}

impl Entry {
    /// What the classifier makes of the entry, whatever kind it has been given.
    pub fn classify(&self) -> Verdict {
        let surface = self.provenance.as_ref().map(|source| source.surface);
        classify(
            Basis::of(self.entry_type, surface),
            &self.title,
            self.description.as_deref().unwrap_or_default(),
            self.text(),
        )
    }

    /// The kind that it has been given, else the classifier's.
    pub fn effective_kind(&self) -> Kind {
        self.kind.unwrap_or_else(|| self.classify().kind)
    }
}
