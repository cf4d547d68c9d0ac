//! The gate in front of every write.

use std::collections::HashMap;
use std::ops::Deref;

use serde::Serialize;

use crate::{StrayClose, Waiver, find_secrets, remove_private};

/// A value whose text can be screened.
pub trait Screenable {
    /// Hands every piece of text, metadata too, to `visit` with the name of its field.
    fn visit_text(&mut self, visit: &mut dyn FnMut(&'static str, &mut String));

    /// The secrets that this value is allowed to hold.
    fn waivers(&mut self) -> Option<&mut Vec<Waiver>> {
        None
    }
}

impl Screenable for String {
    fn visit_text(&mut self, visit: &mut dyn FnMut(&'static str, &mut String)) {
        visit("text", self);
    }
}

/// A value with no private passage and no secret but the waived ones. Only [`screen`] makes one.
///
/// It cannot be deserialized, so what arrives from a file or a network is screened again:
///
/// ```compile_fail,E0277
/// fn read<T: serde::de::DeserializeOwned>() {}
/// read::<mnemo_screen::Screened<String>>();
/// ```
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub struct Screened<T> {
    value: T,
    #[serde(skip)]
    removed_private: bool,
    #[serde(skip)]
    unclosed: bool,
}

impl<T> Screened<T> {
    /// The value, free to be changed and therefore no longer screened.
    pub fn into_inner(self) -> T {
        self.value
    }

    /// Whether a private passage was removed from any field.
    pub fn removed_private(&self) -> bool {
        self.removed_private
    }

    /// Whether a marker was never closed, and so hid the rest of its field.
    pub fn unclosed(&self) -> bool {
        self.unclosed
    }
}

impl<T> Deref for Screened<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

/// Why a value may not be written. Lines are 1-based and count within the field as it was given.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// A field holds what looks like a secret.
    #[error("line {line} of the {field} looks like a secret ({rule})")]
    Secret {
        /// The field's name.
        field: &'static str,
        /// Where the value begins.
        line: usize,
        /// The rule that saw it.
        rule: &'static str,
    },
    /// A field has a `</private>` that closes nothing.
    #[error("line {line} of the {field} has a closing private marker with no opening one")]
    StrayClose {
        /// The field's name.
        field: &'static str,
        /// Where the marker stands.
        line: usize,
    },
}

impl Refusal {
    /// How to fix it.
    pub fn advice(&self) -> Option<String> {
        match *self {
            Self::Secret { .. } => Some(
                "say where the secret is kept instead, or wrap it in <private>...</private>".into(),
            ),
            Self::StrayClose { line, .. } => StrayClose { line }.advice(),
        }
    }
}

/// What looks like a secret in a text as it was typed.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Suspect {
    /// Where the value begins.
    pub line: usize,
    /// The rule that saw it.
    pub rule: &'static str,
    /// What would allow it.
    pub waiver: Waiver,
}

/// The suspects outside private passages. A text with a stray closing marker has none, since no waiver lets it pass.
pub fn suspects(text: &str) -> Vec<Suspect> {
    let Ok(public) = remove_private(text) else {
        return Vec::new();
    };
    let findings = find_secrets(public.text()).into_iter();
    findings
        .map(|finding| Suspect {
            line: public.original_line(finding.offset()),
            rule: finding.rule(),
            waiver: finding.waiver(),
        })
        .collect()
}

/// Removes the private passages from each field, then checks what is left for secrets.
///
/// A waiver whose value is in no field any more is dropped. Screening the result again changes
/// nothing.
///
/// # Errors
///
/// The first secret without a waiver, or the first stray closing marker.
pub fn screen<T: Screenable>(mut value: T) -> Result<Screened<T>, Refusal> {
    let waivers = value.waivers().into_iter().flatten();
    let mut in_use: HashMap<_, _> = waivers
        .map(|waiver| (waiver.digest.clone(), false))
        .collect();
    let (mut removed_private, mut unclosed) = (false, false);
    let mut check = |field, text: &mut String| {
        let public = remove_private(text)
            .map_err(|StrayClose { line }| Refusal::StrayClose { field, line })?;
        for finding in find_secrets(public.text()) {
            let Some(used) = in_use.get_mut(&finding.waiver().digest) else {
                let line = public.original_line(finding.offset());
                return Err(Refusal::Secret {
                    field,
                    line,
                    rule: finding.rule(),
                });
            };
            *used = true;
        }
        if public.removed_any() {
            removed_private = true;
            unclosed |= public.unclosed().is_some();
            *text = public.into_text().into_owned();
        }
        Ok(())
    };
    let mut outcome = Ok(());
    value.visit_text(&mut |field, text| {
        if outcome.is_ok() {
            outcome = check(field, text);
        }
    });
    outcome?;
    if let Some(waivers) = value.waivers() {
        waivers.retain(|waiver| in_use.get(&waiver.digest) == Some(&true));
        // A place is free text that is stored too, and the waiver works without it.
        for waiver in waivers {
            waiver.place.take_if(|place| !is_clean(place));
        }
    }
    Ok(Screened {
        value,
        removed_private,
        unclosed,
    })
}

fn is_clean(text: &str) -> bool {
    remove_private(text).is_ok_and(|public| !public.removed_any()) && find_secrets(text).is_empty()
}
