//! Which commands have failed, and which later command shows that they no longer do.

use mnemo_entry::text::one_line;
use serde::{Deserialize, Serialize};

use super::text::screened;
use crate::shell::Script;

const COMMAND_CHARS: usize = 1000;
const ERROR_CHARS: usize = 300;

/// How a line that reports a failure starts, in lower case.
const OPENINGS: [&str; 12] = [
    "error:",
    "error[",
    "fatal:",
    "fail ",
    "fail:",
    "fail\t",
    "failed ",
    "--- fail",
    "not ok ",
    "npm err",
    "panic:",
    "make: ***",
];
/// What such a line says anywhere.
const SIGNS: [&str; 5] = [
    "FAILED",
    "Error: ",
    ": error",
    "panicked at",
    "BUILD FAILURE",
];
/// What an agent or a shell says of a command that never ran.
const NEVER_RAN: [&str; 2] = ["mnemo turned this command down", ": command not found"];
/// What agents put around a command's output.
const WRAPPING: [&str; 6] = [
    "Exit code ",
    "Exit Code: ",
    "Process Group PGID",
    "<shellId",
    "<untrusted_context",
    "</untrusted_context",
];

/// A command that failed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Failure {
    /// The command line.
    pub command: String,
    /// The line of its output that best says why.
    pub error: String,
}

/// How a command ended.
pub(super) enum Ending {
    Failed(Failure),
    Passed,
}

impl Ending {
    /// `None` if the command only looked around or never ran. `failed` is what its exit code says.
    pub(super) fn of(
        script: &Script,
        line: &str,
        output: &str,
        failed: Option<bool>,
    ) -> Option<Self> {
        let is_short = output.lines().count() <= 6;
        if script.checks().is_empty()
            || (is_short && NEVER_RAN.iter().any(|it| output.contains(it)))
        {
            return None;
        }
        let output = anstream::adapter::strip_str(output).to_string();
        let has_failed = failed == Some(true)
            || (script.may_hide_a_failure(failed.is_some()) && output.lines().any(reports_failure));
        Some(match has_failed {
            true => Self::Failed(Failure::new(line, &output)),
            false => Self::Passed,
        })
    }
}

impl Failure {
    fn new(line: &str, output: &str) -> Self {
        let output = screened(output);
        let is_own =
            |line: &&str| !line.is_empty() && !WRAPPING.iter().any(|it| line.starts_with(it));
        let lines = output
            .lines()
            .map(|line| line.trim().trim_start_matches("Output: "));
        let mut lines = lines.filter(is_own);
        let error = lines.clone().find(|line| reports_failure(line));
        Self {
            command: screened(line).chars().take(COMMAND_CHARS).collect(),
            error: one_line(
                error.or_else(|| lines.next_back()).unwrap_or(""),
                ERROR_CHARS,
            ),
        }
    }

    /// Whether the command `line` runs all that this one did, so that its ending takes this one's place.
    pub(super) fn is_repeated_by(&self, line: &str) -> bool {
        let line = String::from_iter(screened(line).chars().take(COMMAND_CHARS));
        let (old, new) = (Script::parse(&self.command), Script::parse(&line));
        let (old, new) = (old.checks(), new.checks());
        // What comes before the last one usually prepares it, as `source .venv/bin/activate` does.
        old.last()
            .is_none_or(|old| new.iter().any(|new| covers(new, old)))
    }
}

/// `cargo test` covers `cargo test retry`, and not the other way round. Options do not count.
fn covers(new: &[String], old: &[String]) -> bool {
    fn operands(words: &[String]) -> Vec<&str> {
        let is_module = words.get(1).is_some_and(|word| word == "-m");
        let words = words.iter().skip(if is_module { 2 } else { 0 });
        let named = words.filter(|word| !word.starts_with('-') && word.parse::<u32>().is_err());
        named.map(|word| word.trim_start_matches("./")).collect()
    }
    let only_asks = |word: &String| matches!(word.as_str(), "--help" | "--version" | "--no-run");
    let (is_question, new, old) = (new.iter().any(only_asks), operands(new), operands(old));
    // A bare `pytest` runs every test, but a bare `make` does not.
    let runs_all = new.len() > 1 || new.iter().any(|program| program.ends_with("est"));
    !is_question && (new == old || (runs_all && old.starts_with(&new)))
}

fn reports_failure(line: &str) -> bool {
    let lower = line.trim_start().to_lowercase();
    let counts_failures = lower.match_indices(" fail").any(|(at, _)| {
        let count = lower[..at].rsplit(' ').next().unwrap_or_default();
        count.parse::<u32>().is_ok_and(|count| count > 0)
    });
    counts_failures
        || OPENINGS.iter().any(|it| lower.starts_with(it))
        || SIGNS.iter().any(|it| line.contains(it))
}
