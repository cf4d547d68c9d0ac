//! Looks in the rest of the checkout for what a file has lost. Git runs only when a note states some of that.

use std::collections::BTreeSet;

use camino::Utf8Path;

use super::diff::Repository;
use super::loss::{Doubt, LossKind, Statement};
use super::statements::ends_in;
use super::words::{defines, words};

const FEW_USES: usize = 3;

/// Drops the statements about this worktree that it still bears out.
pub(super) fn confirm(repository: &Repository<'_>, statements: &mut [&mut Vec<Statement>]) {
    let (mut texts, mut cited) = (BTreeSet::new(), BTreeSet::new());
    let all = statements.iter().flat_map(|it| it.iter());
    for statement in all.filter(|it| it.top == repository.git.top) {
        match &statement.doubt {
            Doubt::None => false,
            Doubt::Namesake(path) => cited.insert(path.trim_start_matches('/')),
            Doubt::Moved(line) => texts.insert(line.as_str()),
            Doubt::Elsewhere { .. } => texts.insert(statement.loss.old.as_str()),
        };
    }
    let lines = match texts.is_empty() {
        true => None,
        false => repository.lines_with(&Vec::from_iter(texts)),
    };
    let paths = repository.paths_with(&Vec::from_iter(cited));
    for statements in statements {
        statements
            .retain_mut(|it| it.top != repository.git.top || holds(it, lines.as_deref(), &paths));
    }
}

/// Without `lines`, git did not get through the checkout, and only a lost definition counts.
fn holds(statement: &mut Statement, lines: Option<&[String]>, paths: &[String]) -> bool {
    let has_moved = |line: &str, lines: &[String]| lines.iter().any(|it| it.trim() == line);
    match (&statement.doubt, lines) {
        (Doubt::None, _) => true,
        (Doubt::Namesake(cited), _) => {
            let mut all = paths
                .iter()
                .flat_map(|path| Utf8Path::new(path).ancestors());
            !all.any(|path| ends_in(path.as_str(), cited))
        }
        (Doubt::Moved(line), lines) => lines.is_some_and(|lines| !has_moved(line, lines)),
        (Doubt::Elsewhere { was_defined, .. }, None) => *was_defined,
        (
            Doubt::Elsewhere {
                line,
                was_defined,
                cites_file,
            },
            Some(lines),
        ) => {
            let name = statement.loss.old.as_str();
            let uses = lines
                .iter()
                .filter(|it| it.contains(name) && words(it).contains(&name));
            let uses = Vec::from_iter(uses);
            let is_defined = uses.iter().any(|it| defines(it, name));
            // Halfway through a rename, the callers still have the old name. A library's name has no definition either, but many uses.
            let was_renamed =
                *was_defined || (statement.loss.new.is_some() && uses.len() <= FEW_USES);
            if uses.is_empty() || (was_renamed && !is_defined) {
                return true;
            }
            statement.loss.kind = LossKind::Wording;
            *cites_file && !(*was_defined && is_defined) && !has_moved(line, lines)
        }
    }
}
