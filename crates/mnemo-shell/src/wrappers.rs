//! Programs that run the command or the line that they are given.
//!
//! `uv run`, `npx` and `docker exec` are not among them: a rule against `pytest` often asks for `uv run pytest`.

use crate::heredoc::SHELLS;
use crate::{Shell, program_name};

/// Each wrapper, its options that take a value, and how many operands stand before the command.
const WRAPPERS: [(&str, &str, usize); 16] = [
    ("builtin", "", 0),
    ("call", "", 0),
    ("command", "", 0),
    ("doas", "-u -C", 0),
    ("env", "-u -C --unset --chdir", 0),
    ("exec", "-a", 0),
    ("gtimeout", "-k -s --kill-after --signal", 1),
    ("ionice", "-c -n --class --classdata", 0),
    ("nice", "-n --adjustment", 0),
    ("nohup", "", 0),
    ("setsid", "", 0),
    ("stdbuf", "-i -o -e", 0),
    (
        "sudo",
        "-u -g -h -p -r -t -C -D -R -T -U --user --group --host --prompt --chdir",
        0,
    ),
    ("time", "-f -o --format --output", 0),
    ("timeout", "-k -s --kill-after --signal", 1),
    (
        "xargs",
        "-a -d -n -s -E -I -L -P --arg-file --delimiter --max-args --max-procs",
        0,
    ),
];
const SHELL_OPTIONS: &str = "-o -O --rcfile --init-file";
/// Programs that take options before their subcommand, and those of them that take a value.
const GLOBAL_OPTIONS: [(&str, &str); 9] = [
    ("cargo", "-C -Z --config --color"),
    ("docker", "-c -H -l --context --host --config --log-level"),
    (
        "git",
        "-C -c --git-dir --work-tree --namespace --config-env",
    ),
    ("helm", "-n --namespace --kube-context --kubeconfig"),
    (
        "kubectl",
        "-n -s --namespace --context --kubeconfig --cluster --server --user",
    ),
    (
        "npm",
        "-C -w --prefix --workspace --registry --loglevel --cache",
    ),
    ("pnpm", "-C -F --dir --filter"),
    ("terraform", ""),
    ("yarn", "--cwd"),
];
/// The parser takes these for programs where it has lost its way, as after `time`.
const KEYWORDS: [&str; 9] = [
    "!", "{", "do", "elif", "else", "if", "then", "until", "while",
];

/// What a wrapper runs.
pub(crate) enum Inner {
    Command(Vec<String>),
    Line(String, Shell),
}

/// How many assignments and keywords stand before the program.
pub(crate) fn before_program(words: &[String]) -> usize {
    let is_name = |name: &str| {
        let mut letters = name.trim_end_matches('+').chars();
        !name.is_empty() && letters.all(|it| it.is_ascii_alphanumeric() || it == '_')
    };
    let is_skipped = |word: &&String| {
        KEYWORDS.contains(&word.as_str()) || word.split_once('=').is_some_and(|it| is_name(it.0))
    };
    words.iter().take_while(is_skipped).count()
}

/// What this command runs in turn, if it is a wrapper. `input` is the text that it is given to read.
pub(crate) fn inner(words: &[String], input: Option<&String>) -> Option<Inner> {
    let (program, arguments) = words.split_first()?;
    let after = |is_flag: &dyn Fn(&str) -> bool| {
        let at = arguments
            .iter()
            .position(|it| is_flag(&it.to_lowercase()))?;
        Some(&arguments[at + 1..])
    };
    match program_name(program).as_str() {
        name if SHELLS.contains(&name) => {
            let (options, operands) = split_options(arguments, SHELL_OPTIONS);
            let runs_input = operands.is_empty() || has_letter(options, &['s']);
            let line = match has_letter(options, &['c']) {
                true => operands.first()?,
                false => input.filter(|_| runs_input && !has_letter(options, &['n']))?,
            };
            Some(Inner::Line(line.clone(), Shell::Posix))
        }
        "eval" => Some(Inner::Line(arguments.join(" "), Shell::Posix)),
        "pwsh" | "powershell" => {
            let is_command = |flag: &str| flag.len() > 1 && "-command".starts_with(flag);
            let is_bare = arguments.first().is_some_and(|it| !it.starts_with('-'));
            let line = if is_bare {
                arguments
            } else {
                after(&is_command)?
            };
            Some(Inner::Line(line.join(" "), Shell::PowerShell))
        }
        "iex" | "invoke-expression" => {
            Some(Inner::Line(arguments.last()?.clone(), Shell::PowerShell))
        }
        // Git Bash needs the slash doubled.
        "cmd" => match after(&|flag| matches!(flag, "/c" | "/k" | "//c"))? {
            [line] => Some(Inner::Line(line.clone(), Shell::Cmd)),
            words => Some(Inner::Command(words.to_vec())),
        },
        "find" => {
            let words = after(&|flag| matches!(flag, "-exec" | "-execdir"))?.iter();
            let words = words.take_while(|it| !matches!(it.as_str(), ";" | "+"));
            Some(Inner::Command(words.cloned().collect()))
        }
        name => wrapped(name, arguments),
    }
}

fn wrapped(name: &str, arguments: &[String]) -> Option<Inner> {
    let (_, valued, skipped) = WRAPPERS.iter().find(|it| it.0 == name)?;
    let (options, operands) = split_options(arguments, valued);
    let words = operands.get(*skipped..).filter(|it| !it.is_empty())?;
    match name {
        // These only say whether the command could run.
        "command" if has_letter(options, &['v', 'V']) => None,
        "sudo" if options.iter().any(|it| it == "-l") => None,
        "env" if has_letter(options, &['S']) => Some(Inner::Line(words.join(" "), Shell::Posix)),
        _ => Some(Inner::Command(words.to_vec())),
    }
}

/// `git push` for `git -C . push`. `None` for a program that is not known, or if there are no such options.
pub(crate) fn without_global_options(words: &[String]) -> Option<Vec<String>> {
    let (program, arguments) = words.split_first()?;
    let name = program_name(program);
    let (_, valued) = GLOBAL_OPTIONS.iter().find(|it| it.0 == name)?;
    let (options, operands) = split_options(arguments, valued);
    // `npm --version` is not a bare `npm`.
    let has_both = !options.is_empty() && !operands.is_empty();
    has_both.then(|| [std::slice::from_ref(program), operands].concat())
}

/// The leading options, and the rest. Those in `valued` take the next word, also at the end of a group such as `-euo`.
fn split_options<'a>(arguments: &'a [String], valued: &str) -> (&'a [String], &'a [String]) {
    let mut end = 0;
    while let Some(option) = arguments.get(end).filter(|it| it.starts_with('-')) {
        let is_valued = |letter: char| valued.split(' ').any(|it| it.chars().eq(['-', letter]));
        let takes_next = match option.strip_prefix("--") {
            Some(_) => valued.split(' ').any(|it| it == option),
            None => option.find(is_valued) == Some(option.len() - 1),
        };
        end += 1 + usize::from(takes_next);
        if option == "--" {
            break;
        }
    }
    arguments.split_at(end.min(arguments.len()))
}

fn has_letter(options: &[String], letters: &[char]) -> bool {
    let is_short = |it: &&String| it.starts_with('-') && !it.starts_with("--");
    options
        .iter()
        .filter(is_short)
        .any(|it| it.contains(letters))
}
