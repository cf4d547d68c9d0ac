//! What a reader is told of an entry's versions.

use serde::Serialize;

use super::BranchRef;
use crate::text::one_line;

/// How an entry, as it is shown, stands to branches. It is never stored in a wiki.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct BranchMarks {
    /// Its versions, without the merged ones that the checkout has.
    #[serde(rename = "branches", skip_serializing_if = "Vec::is_empty")]
    pub versions: Vec<BranchMark>,
    /// If the text that is shown does not hold in this checkout, the branch that it is from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub only_on: Option<String>,
    /// Whether a branch has changed words that were also changed elsewhere.
    #[serde(rename = "branchClash", skip_serializing_if = "std::ops::Not::not")]
    pub clashes: bool,
}

/// One version.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct BranchMark {
    /// The branch.
    pub name: String,
    /// Whether this checkout has its changes.
    pub holds_here: bool,
    /// Whether the default branch has them.
    pub merged: bool,
    /// Whether it deletes or supersedes the entry.
    pub removes: bool,
}

impl BranchMarks {
    /// Adds a version, unless it is merged and holds here, as any other text does.
    pub fn add(&mut self, branch: &BranchRef, holds_here: bool, removes: bool) {
        if branch.is_pending() || !holds_here {
            self.versions.push(BranchMark {
                name: branch.name().to_owned(),
                holds_here,
                merged: !branch.is_pending(),
                removes,
            });
        }
    }

    /// A few words for each mark, the weightiest first.
    pub fn labels(&self) -> Vec<String> {
        let only_on = self.only_on.as_ref().map(|name| {
            let is_merged = (self.versions.iter()).any(|it| it.name == *name && it.merged);
            let name = one_line(name, 60);
            if is_merged {
                format!("from the merged branch {name}, not true in this checkout, which lacks it")
            } else {
                format!("only on branch {name}, not true in this checkout")
            }
        });
        let clash = "a branch and another edit changed the same words, so check it";
        let others = self.versions.iter();
        let others = others.filter(|it| Some(&it.name) != self.only_on.as_ref());
        let mut labels = Vec::from_iter(only_on);
        labels.extend(self.clashes.then(|| clash.to_owned()));
        labels.extend(others.map(BranchMark::label));
        labels.dedup();
        labels
    }
}

impl BranchMark {
    fn label(&self) -> String {
        let name = one_line(&self.name, 60);
        let verb = if self.removes { "removed" } else { "changed" };
        match (self.holds_here, self.merged) {
            (true, _) => format!("branch {name}"),
            (false, false) => format!("{verb} on branch {name}"),
            (false, true) => {
                format!("{verb} by the merged branch {name}, which this checkout lacks")
            }
        }
    }
}
