//! How a person or an agent names an entry, and what must still be as they saw it.

use mnemo_entry::{EntryId, Key, text};

use crate::{Error, ErrorKind, Fix, Found, Layer};

/// The title of the page that all `feedback` entries of a project make up.
pub const WORKING_AGREEMENTS: &str = "Working agreements";

/// Whether `text` names Working agreements, as a title or as a page name.
pub fn is_working_agreements(text: &str) -> bool {
    let text = text.trim();
    text.strip_suffix(".md")
        .unwrap_or(text)
        .replace(['-', '_'], " ")
        .eq_ignore_ascii_case(WORKING_AGREEMENTS)
}

/// A key, an id, a name, a source file or a title, and the layer to look in.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Selector {
    pub(crate) text: String,
    pub(crate) layer: Option<Layer>,
    pub(crate) revision: Option<String>,
    companions: Option<String>,
    pub(crate) proposer: Option<String>,
    pub(crate) skips_proposals: bool,
    pub(crate) shown: Vec<crate::Shown>,
}

impl Selector {
    /// Looks in this layer only. Without one, the live area comes first, then the project, the shared wikis and the desk.
    #[must_use]
    pub fn within(self, layer: Option<Layer>) -> Self {
        Self { layer, ..self }
    }

    /// Holds only while the entry is at this revision, given whole or by its first digits.
    /// Whoever changes an entry through it has then seen what they change.
    #[must_use]
    pub fn at_revision(self, revision: impl Into<String>) -> Self {
        Self {
            revision: Some(revision.into()),
            ..self
        }
    }

    /// For a review: the entry itself, even if someone has a proposal for it.
    #[must_use]
    pub fn without_proposals(self) -> Self {
        Self {
            skips_proposals: true,
            ..self
        }
    }

    /// For an approval: whatever it would approve must still be as `shown` has it, if it is in there.
    #[must_use]
    pub fn as_shown(self, shown: Vec<crate::Shown>) -> Self {
        Self { shown, ..self }
    }

    /// For a review: only the proposal of the person whose name or e-mail address holds this.
    pub fn proposed_by(self, person: Option<String>) -> Self {
        Self {
            proposer: person,
            ..self
        }
    }

    /// For a delete or a move, which take a page's sections along: holds only while those have this [`Found::stamp`].
    #[must_use]
    pub fn with_sections(self, stamp: impl Into<String>) -> Self {
        Self {
            companions: Some(stamp.into()),
            ..self
        }
    }

    /// For a resolve, which retires the entry's [other versions](crate::Memory::other_versions): holds only while those have this [`Found::stamp`].
    #[must_use]
    pub fn with_other_versions(self, stamp: impl Into<String>) -> Self {
        self.with_sections(stamp)
    }

    /// Refuses with `problem` if the entries that go with `found` are not as they were shown.
    pub(crate) fn check_companions(
        &self,
        found: &Found,
        companions: &[Found],
        problem: &str,
    ) -> Result<(), Error> {
        if self
            .companions
            .as_ref()
            .is_none_or(|seen| *seen == Found::stamp(companions))
        {
            return Ok(());
        }
        Err(Error::Unmet {
            kind: ErrorKind::Outdated,
            problem: problem.to_owned(),
            fix: Fix::ReadAgain(found.label()),
        })
    }

    /// Refuses if it names another revision than that of `found`.
    pub(crate) fn check_revision(&self, found: &Found) -> Result<(), Error> {
        let current = found.version.revision.to_string();
        match &self.revision {
            Some(seen) if seen.len() < 4 || !current.starts_with(seen) => Err(found.changed()),
            _ => Ok(()),
        }
    }

    pub(crate) fn is_working_agreements(&self) -> bool {
        self.layer != Some(Layer::Desk) && is_working_agreements(&self.text)
    }

    pub(super) fn shown(&self) -> String {
        mnemo_screen::redact(&text::one_line(&self.text, 120)).into_owned()
    }
}

impl From<&str> for Selector {
    fn from(text: &str) -> Self {
        Self {
            text: text.trim().to_owned(),
            layer: None,
            revision: None,
            companions: None,
            proposer: None,
            skips_proposals: false,
            shown: Vec::new(),
        }
    }
}

macro_rules! selects_by_its_text {
    ($($name:ty),*) => {$(
        impl From<$name> for Selector {
            fn from(name: $name) -> Self {
                name.to_string().as_str().into()
            }
        }
    )*};
}

selects_by_its_text!(&&str, String, &String, Key, &Key, EntryId);
