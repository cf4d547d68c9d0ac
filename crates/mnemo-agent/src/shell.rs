//! What a shell command did, as far as its words tell: which files it read or changed.

mod changes;
mod folder;
mod work;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_shell::{Shell, Subshells};

pub(crate) use self::folder::{Place, commands_by_folder, working_folder};

/// Programs that show or change the files that they are given. Their output is no report of their own.
const FILE_PROGRAMS: [&str; 30] = [
    "cp", "mv", "ack", "ag", "awk", "bat", "batcat", "cat", "cut", "diff", "ed", "egrep", "fgrep",
    "gawk", "grep", "gsed", "head", "jq", "less", "more", "nl", "patch", "rg", "sd", "sed", "sort",
    "tac", "tail", "tee", "yq",
];
const GIT_READERS: [&str; 5] = ["blame", "diff", "grep", "log", "show"];
/// Their first argument is a pattern, unless an option gives that.
const SEARCHERS: [&str; 6] = ["ack", "ag", "egrep", "fgrep", "grep", "rg"];
/// What `git` and `gh` answer with a list of names and titles.
const LISTINGS: [&str; 5] = ["branch", "list", "ls-files", "status", "tag"];
/// Programs that print only what they are given or find.
const QUIET_PROGRAMS: [&str; 10] = [
    "cd", "echo", "find", "ls", "printf", "pwd", "true", "uniq", "wc", "xargs",
];
/// PowerShell's commands and their aliases, by the POSIX program that does the like.
const POWERSHELL: [(&str, &str); 4] = [
    (
        "cat",
        "get-content gc type set-content add-content out-file tee-object copy-item move-item",
    ),
    ("grep", "select-string sls"),
    ("cd", "set-location sl push-location pushd"),
    (
        "ls",
        "get-childitem gci dir get-location write-output write-host select-object where-object test-path",
    ),
];
const MOST_FILES: usize = 8;
/// Each word may cost a look at the disk.
const MOST_COMMANDS: usize = 50;
const MOST_WORDS: usize = 200;

/// The files that a command line read or changed. A backslash escapes in a POSIX shell and separates folders in
/// PowerShell, and agents do not always say which they ran, so both readings are tried.
pub(crate) fn files(line: &str, folder: &Utf8Path, home: &Utf8Path) -> Vec<Utf8PathBuf> {
    let mut files = Script::parse(line).files(folder, home);
    if line.contains('\\') {
        for file in Script::parse(&line.replace('\\', "/")).files(folder, home) {
            if !files.contains(&file) && files.len() < MOST_FILES {
                files.push(file);
            }
        }
    }
    files
}

/// The simple commands of a command line.
pub(crate) struct Script {
    commands: Vec<Simple>,
    /// Whether the exit code is not that of the first command to fail.
    goes_on: bool,
}

struct Simple {
    words: Vec<String>,
    redirected: Vec<String>,
    subshells: Subshells,
}

impl Script {
    pub(crate) fn parse(line: &str) -> Self {
        let script = mnemo_shell::Script::parse(line, Shell::Posix);
        let commands = script.commands.into_iter().take(MOST_COMMANDS);
        let simple = |command: mnemo_shell::Simple| Simple {
            words: command.words.into_iter().take(MOST_WORDS).collect(),
            redirected: command.redirected,
            subshells: command.subshells,
        };
        Self {
            commands: commands.map(simple).collect(),
            goes_on: script.goes_on,
        }
    }

    pub(crate) fn runs_git(&self) -> bool {
        let mut programs = self.commands.iter().map(Simple::program);
        programs.any(|program| matches!(program, "git" | "gh" | "glab" | "jj"))
    }

    /// `cargo test | tail` exits with 0 when the tests fail.
    pub(crate) fn may_hide_a_failure(&self, has_exit_code: bool) -> bool {
        (self.goes_on || !has_exit_code) && self.commands.iter().any(Simple::reports)
    }

    /// The files that it read or changed, and that exist. `folder` is where the shell was before it, or is now.
    fn files(&self, folder: &Utf8Path, home: &Utf8Path) -> Vec<Utf8PathBuf> {
        let expanded = |word: &str| {
            word.strip_prefix("~/")
                .map_or_else(|| word.into(), |rest| home.join(rest))
        };
        let (mut files, mut current) = (Vec::new(), folder.to_owned());
        for command in &self.commands {
            if let ("cd", Some(target)) = (command.program(), command.words.last()) {
                current.push(expanded(target));
            }
            let has_pattern = SEARCHERS.contains(&command.program())
                && !command.words.iter().any(|word| {
                    word == "-f"
                        || word.eq_ignore_ascii_case("-path")
                        || word.starts_with("--regexp")
                });
            let arguments = command
                .words
                .iter()
                .filter(|word| command.takes_files() && !word.starts_with('-'))
                .skip(1 + usize::from(has_pattern));
            let own = command
                .words
                .windows(2)
                .find(|pair| command.program() == "git" && pair[0] == "-C");
            let own = own.map_or_else(|| current.clone(), |pair| current.join(expanded(&pair[1])));
            for word in arguments.chain(&command.redirected) {
                let path = word
                    .split_once(':')
                    .filter(|_| command.program() == "git")
                    .map_or(word.as_str(), |(_, path)| path);
                let found = [&own, folder]
                    .map(|folder| folder.join(expanded(path)))
                    .into_iter()
                    .find(|path| path.is_file());
                files.extend(found.filter(|path| !files.contains(path)));
            }
        }
        files.truncate(MOST_FILES);
        files
    }
}

impl Simple {
    fn program(&self) -> &str {
        let name = self.words.first().and_then(|path| path.rsplit('/').next());
        let name = name.unwrap_or_default().trim_end_matches(".exe");
        let is_named = |names: &str| names.split(' ').any(|it| it.eq_ignore_ascii_case(name));
        POWERSHELL
            .iter()
            .find(|(_, names)| is_named(names))
            .map_or(name, |(like, _)| like)
    }

    /// Whether its output is a report of its own, and not a file's text or a listing.
    fn reports(&self) -> bool {
        let mut first_words = self.words.iter().take(3);
        let lists = matches!(self.program(), "git" | "gh")
            && first_words.any(|word| LISTINGS.contains(&word.as_str()));
        !(lists
            || self.words.is_empty()
            || self.takes_files()
            || QUIET_PROGRAMS.contains(&self.program()))
    }

    fn takes_files(&self) -> bool {
        let mut arguments = self.words.iter().skip(1).map(String::as_str);
        match self.program() {
            "git" => {
                while let Some(word) = arguments.next() {
                    match word {
                        "-C" | "-c" => _ = arguments.next(),
                        verb if !verb.starts_with('-') => return GIT_READERS.contains(&verb),
                        _ => {}
                    }
                }
                false
            }
            "perl" => arguments.any(|word| word.starts_with('-') && word.contains(['i', 'n', 'p'])),
            program => FILE_PROGRAMS.contains(&program),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_give_the_files_that_they_read_or_change() {
        let folder = tempfile::tempdir().unwrap();
        let top = Utf8Path::from_path(folder.path()).unwrap();
        std::fs::create_dir(top.join("src")).unwrap();
        for file in ["a.rs", "src/b.rs", "src/c d.rs"] {
            std::fs::write(top.join(file), "").unwrap();
        }
        for (line, expected) in [
            ("cat a.rs", "a.rs"),
            (
                "sed -n '1,5p;9p' a.rs|head -3; tail \"src/c d.rs\"",
                "a.rs src/c d.rs",
            ),
            (
                "cd src && LC_ALL=C /bin/grep -n 'x|y' b.rs 2>&1",
                "src/b.rs",
            ),
            (
                "cat > a.rs <<'END'\ncat src/b.rs isn't run\nEND\nnl src/c\\ d.rs",
                "a.rs src/c d.rs",
            ),
            ("# let's look\necho hi >>a.rs", "a.rs"),
            (
                "git --no-pager show HEAD:a.rs && perl -pi -e s/a/b/ \\\n src/b.rs",
                "a.rs src/b.rs",
            ),
            (
                "ls a.rs; git add a.rs; echo 'cat a.rs'; cat src missing.rs",
                "",
            ),
            ("cat 'a.rs", ""),
            ("git -C src diff b.rs; awk -F '|' 1 ~/a.rs", "src/b.rs a.rs"),
            ("timeout 5 bash -c 'cp /dev/null a.rs'", "a.rs"),
            ("grep -rn a.rs src", ""),
            (
                r"Get-Content -Path src\b.rs | Select-Object -First 5",
                "src/b.rs",
            ),
            (r#"Set-Location src; gc ".\c d.rs""#, "src/c d.rs"),
            ("Select-String -Path a.rs -Pattern x", "a.rs"),
            ("Get-ChildItem a.rs", ""),
        ] {
            let files = super::files(line, top, top);
            let files: Vec<_> = files
                .iter()
                .map(|file| Vec::from_iter(file.strip_prefix(top).unwrap()).join("/"))
                .collect();
            assert_eq!(files.join(" "), expected, "{line}");
        }
    }

    #[test]
    fn only_a_program_whose_exit_code_is_lost_may_have_failed() {
        for (line, expected) in [
            ("cargo test 2>&1 | tail -5", true),
            ("make || true", true),
            ("cd app && npm test 2>&1", false),
            ("cat build.log | grep error", false),
            ("git log | head; echo done", false),
            ("git status; gh pr list | head", false),
        ] {
            assert_eq!(
                Script::parse(line).may_hide_a_failure(true),
                expected,
                "{line}"
            );
        }
    }
}
