//! Tells a command that only prints its help from one that does its work.

/// After one of these stands another program or a script, which gets the `--help` and may ignore it.
const RUNNERS: [&str; 8] = ["bunx", "dlx", "exec", "npx", "run", "ssh", "uvx", "xargs"];
const SCRIPTS: [&str; 8] = [".js", ".mjs", ".php", ".ps1", ".py", ".rb", ".sh", ".ts"];
/// To many others, `-h` is a host or "human-readable".
const WITH_SHORT_HELP: [&str; 8] = ["cargo", "gh", "git", "npm", "pip", "pnpm", "uv", "yarn"];

/// `words` are a simple command, with the program's bare name first.
pub(super) fn is_asked_for(words: &[impl AsRef<str>]) -> bool {
    let words = Vec::from_iter(words.iter().map(AsRef::as_ref));
    let at = match words[..] {
        [program, .., "-h"] if WITH_SHORT_HELP.contains(&program) => Some(words.len() - 1),
        _ => words.iter().position(|word| *word == "--help"),
    };
    let Some(before) = at.map(|at| &words[..at]) else {
        return false;
    };
    let is_script = |word: &str| SCRIPTS.iter().any(|end| word.ends_with(end));
    let runs_another = before.iter().rev().skip(1).any(|it| RUNNERS.contains(it));
    !runs_another && !before.contains(&"--") && !before.iter().take(2).any(|it| is_script(it))
}
