//! The result of an examination.

use serde::Serialize;

use crate::{Cost, Finding, Severity, Surface};

/// What [`examine`](crate::examine) saw. No text in it holds a secret or a private passage.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Checkup {
    /// Every place that holds knowledge for this checkout.
    pub surfaces: Vec<Surface>,
    /// What they put into a chat before its first prompt.
    pub startup: Cost,
    /// What is wrong, the gravest first.
    pub findings: Vec<Finding>,
}

impl Checkup {
    /// Whether there is no finding graver than a note.
    pub fn is_healthy(&self) -> bool {
        self.findings
            .iter()
            .all(|finding| finding.severity == Severity::Note)
    }
}
