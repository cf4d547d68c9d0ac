//! Whether a command that worked is another form of one that failed.

/// How these end says nothing about the project.
const LOOKING: [&str; 22] = [
    "cat",
    "cd",
    "cmp",
    "diff",
    "echo",
    "find",
    "grep",
    "head",
    "kill",
    "ls",
    "mkdir",
    "mnemo-cli",
    "pkill",
    "rg",
    "rm",
    "sed",
    "sleep",
    "stat",
    "tail",
    "test",
    "wc",
    "which",
];
const ERRORS: [&str; 3] = ["error", "fatal", "fail"];
/// What an error says of a word that is wrong.
const REJECTIONS: [&str; 8] = [
    "not found",
    "no such",
    "unknown",
    "unrecognized",
    "missing",
    "invalid",
    "no rule",
    "denied",
];
const MOST_COMMAND_BYTES: usize = 200;
const MOST_OUTPUT_LINES: usize = 200;

/// Whether the line is short, and does more than look at files.
pub(crate) fn is_worth_a_note(line: &str) -> bool {
    let last = line.rsplit("&&").next().unwrap_or_default();
    let program = last.split_whitespace().next();
    line.len() <= MOST_COMMAND_BYTES
        && !line.contains('\n')
        && program.is_some_and(|program| !LOOKING.contains(&program))
}

/// The line of a failed command's output that says most.
pub(crate) fn error_line(output: &str) -> &str {
    let lines = || {
        let lines = output.lines().take(MOST_OUTPUT_LINES).map(str::trim);
        lines.filter(|line| !line.is_empty())
    };
    let with = |words: &[&str]| lines().find(|line| says(line, words));
    let best = with(&REJECTIONS).or_else(|| with(&ERRORS));
    best.or_else(|| lines().next()).unwrap_or_default()
}

fn says(line: &str, words: &[&str]) -> bool {
    let line = line.to_lowercase();
    words.iter().any(|word| line.contains(word))
}

/// A command for another target, such as one test of many, is no other form.
pub(crate) fn is_other_form(failed: &str, error: &str, worked: &str) -> bool {
    let hides_failure = |line: &str| line.contains(['|', ';']) || line.ends_with('&');
    let is_help = |word: &str| matches!(word, "--help" | "-h" | "--version");
    if (hides_failure(worked) && !hides_failure(failed)) || worked.split(' ').any(is_help) {
        return false;
    }
    let (mut old, mut new) = (words(failed), words(worked));
    while let Some(end) = old.iter().position(|word| *word == "&&")
        && new.starts_with(&old[..=end])
    {
        old.drain(..=end);
        new.drain(..=end);
    }
    let Some(&program) = old.iter().find(|word| !is_setting(word)) else {
        return false;
    };
    let dropped = Vec::from_iter(old.iter().copied().filter(|word| !new.contains(word)));
    let added = Vec::from_iter(new.iter().copied().filter(|word| !old.contains(word)));
    let is_rejected = |word: &str| error.contains(word) && says(error, &REJECTIONS);
    match Vec::from_iter(dropped.iter().copied().filter(|word| !is_setting(word)))[..] {
        [] => {
            let is_wrapped = new.first().is_some_and(|first| added.contains(first));
            is_wrapped || dropped.iter().chain(&added).any(|word| is_setting(word))
        }
        [word] if word == program => old.len() > dropped.len() && !added.is_empty(),
        [word] => is_rejected(word) && !added.is_empty(),
        _ => false,
    }
}

/// The words before any pipe, without redirections.
fn words(line: &str) -> Vec<&str> {
    let command = line.split('|').next().unwrap_or_default();
    let words = command.split_whitespace();
    words.filter(|word| !word.contains('>')).collect()
}

/// An option or a variable.
fn is_setting(word: &str) -> bool {
    word.starts_with('-') || word.contains('=')
}

#[cfg(test)]
mod tests {
    #[test]
    fn another_form_does_the_same_job() {
        for (failed, error, worked, is_it) in [
            ("npm install", "", "pnpm install", true),
            ("npm install", "", "npm install --legacy-peer-deps", true),
            ("pytest", "", "uv run pytest", true),
            ("make test", "", "cd api && make test", true),
            ("cargo test", "", "TZ=UTC cargo test", true),
            ("cd a && python x.py", "", "cd a && python3 x.py", true),
            (
                "npm run e2e",
                "Missing script: e2e",
                "npm run test:e2e",
                true,
            ),
            ("npm test", "2 tests failed", "npm install", false),
            ("cargo test", "", "cargo test pump", false),
            ("cargo test", "", "cargo test -q | tail", false),
            ("cargo test", "", "cargo test --help", false),
            ("cargo test 2>&1", "", "cargo test", false),
            ("make", "", "pwd", false),
        ] {
            let found = super::is_other_form(failed, error, worked);
            assert_eq!(found, is_it, "{failed} and {worked}");
        }
    }
}
