//! The closed sets of words that describe an entry.

use crate::ParseError;

/// Declares an enum that is written as one word a variant, and read in any letter case.
#[macro_export]
macro_rules! words {
    ($(#[$doc:meta])* $name:ident, $expected:literal, { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)+
        }

        impl $name {
            /// Every value, in the order of declaration.
            pub const ALL: &'static [Self] = &[$(Self::$variant,)+];

            /// The word that stands for this value in files, JSON and on the command line.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }

            /// Reads the word, ignoring letter case and outer spaces.
            pub fn parse(text: &str) -> Option<Self> {
                let text = text.trim();
                Self::ALL.iter().copied().find(|value| value.as_str().eq_ignore_ascii_case(text))
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = ParseError;

            fn from_str(text: &str) -> Result<Self, ParseError> {
                Self::parse(text).ok_or_else(|| ParseError::new(text, $expected))
            }
        }

        $crate::serde_as_text!($name);
    };
}

words! {
    /// Who reads an entry.
    Space, "a space: project or personal", {
        /// The project's wiki, which the team reads.
        Project = "project",
        /// The user's own space.
        Personal = "personal",
    }
}

words! {
    /// How an entry stands in the wiki.
    #[non_exhaustive]
    Form, "a form: source, page or section", {
        /// A fact or reference on its own.
        Source = "source",
        /// A page, which sections can be appended to.
        Page = "page",
        /// A section of a page, or of Working agreements when it names none.
        Section = "section",
    }
}

words! {
    /// The types that Claude Code gives its memories.
    #[non_exhaustive]
    EntryType, "a type: user, feedback, project or reference", {
        /// About the user. Never shared.
        User = "user",
        /// How to work: a correction or a confirmed approach.
        Feedback = "feedback",
        /// A fact about the project.
        Project = "project",
        /// A pointer to something outside the repository.
        Reference = "reference",
    }
}

words! {
    /// What sort of knowledge an entry holds.
    #[non_exhaustive]
    Kind, "a kind: preference, pattern, decision, discovery, config or manual", {
        /// What someone likes or wants.
        Preference = "preference",
        /// A way of working that repeats.
        Pattern = "pattern",
        /// A choice that was made.
        Decision = "decision",
        /// Something that was found out.
        Discovery = "discovery",
        /// Settings, versions, addresses and set-up.
        Config = "config",
        /// A note that fits no other kind.
        Manual = "manual",
    }
}

words! {
    /// Whether an entry is in the wiki, or why it left. All but `Live` are tombstones without text.
    #[derive(Default)]
    #[non_exhaustive]
    State, "an entry state", {
        /// In search, lists and briefs.
        #[default]
        Live = "live",
        /// Someone deleted it. An import does not bring it back.
        Deleted = "deleted",
        /// The write that made it was undone. An import brings it back.
        Undone = "undone",
        /// It went to the other space.
        Moved = "moved",
        /// A newer entry took its place.
        Superseded = "superseded",
        /// It never was an entry: it marks an event in the audit log.
        Event = "event",
    }
}

words! {
    /// Which of Claude Code's memory surfaces a file belongs to.
    #[derive(Default)]
    #[non_exhaustive]
    Surface, "a memory surface", {
        /// A topic file of a memory folder.
        #[default]
        Memory = "memory",
        /// What a `MEMORY.md` said beside listing files.
        Index = "index",
        /// A `CLAUDE.md` or a rule, which Claude Code loads itself.
        Instructions = "instructions",
    }
}

impl State {
    /// Whether this is [`State::Live`].
    pub fn is_live(&self) -> bool {
        *self == Self::Live
    }
}
