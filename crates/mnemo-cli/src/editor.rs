//! An entry's words in the user's own editor.

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use mnemo_host::Host;
use signal_hook::consts::SIGINT;
use tempfile::TempPath;

use crate::failure::{Exit, Failure, Outcome};
use crate::input;
use crate::terminal::{KEY, Terminal};

/// What a person can change in the editor.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Words {
    pub(crate) title: String,
    pub(crate) description: String,
    pub(crate) text: String,
}

impl Words {
    fn file(&self) -> String {
        let [title, description] = [&self.title, &self.description].map(|it| it.replace('\n', " "));
        format!(
            "---\ntitle: {title}\ndescription: {description}\n---\n{}\n",
            self.text
        )
    }

    /// These words as `file` has them. What its header does not state stays as it is.
    fn read_from(&self, file: &str) -> Result<Self, String> {
        let (mut words, mut lines) = (self.clone(), file.trim_start_matches('\n').lines());
        let is_rule = |line: &str| line.trim() == "---";
        if lines.clone().next().is_some_and(is_rule) {
            lines.next();
            for line in lines.by_ref().take_while(|line| !is_rule(line)) {
                let (name, value) = line.split_once(':').unwrap_or((line, ""));
                match name.trim().to_lowercase().as_str() {
                    "title" => words.title = value.trim().to_owned(),
                    "description" => words.description = value.trim().to_owned(),
                    "" => {}
                    _ => return Err("the header has a line that is no title or description".into()),
                }
            }
        }
        words.text = Vec::from_iter(lines).join("\n").trim_end().to_owned();
        Ok(words)
    }
}

/// Whether a person is there to use an editor.
pub(crate) fn is_possible() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

/// Opens `words` in the editor, and hands them to `save` as they were before and after.
/// Unless that succeeds, what the user typed stays in its file.
pub(crate) fn edit(
    host: &Host,
    words: &Words,
    terminal: &mut Terminal,
    save: impl FnOnce(Words, Words, &mut Terminal) -> Outcome,
) -> Outcome {
    let (shown, mut file) = (words.file(), temporary_file(&words.file())?);
    let closed = open(host, &file);
    let typed = std::fs::File::open(&file).map_err(failed);
    let typed = typed.and_then(|it| input::text("the editor's file", it));
    let is_untouched = matches!(&typed, Ok(it) if *it == shown || it.trim().is_empty());
    if is_untouched {
        closed?;
        terminal.result(&serde_json::json!({"receipt": null}), |terminal| {
            terminal.line(&report_line!(
                "nothing changed, since the editor saved no new text"
            ));
        });
        return Ok(Exit::Done);
    }
    let mut only_text = None;
    let outcome = closed.and(typed).and_then(|typed| {
        let hint = "keep only `title:` and `description:` between the two lines of ---";
        let read = |text| words.read_from(text).map_err(|it| Failure::usage(it, hint));
        let (old, new) = (read(&shown)?, read(&typed)?);
        if (&old.title, &old.description) == (&new.title, &new.description) {
            only_text = Some(format!("{}\n", new.text));
        }
        save(old, new, terminal)
    });
    if !matches!(outcome, Ok(Exit::Done)) {
        // Without its header, the file can be piped in again, and has the line numbers that an error names.
        if let Some(Ok(plain)) = only_text.as_deref().map(temporary_file) {
            file = plain;
        }
        file.disable_cleanup(true);
        let line = report_line!(" what you wrote is kept in {}", file.display());
        terminal.note(KEY, "note:", &line);
    }
    outcome
}

/// Only its owner can read it.
fn temporary_file(text: &str) -> Result<TempPath, Failure> {
    let made = tempfile::Builder::new()
        .prefix("mnemo-")
        .suffix(".md")
        .tempfile();
    let file = made.map_err(failed)?.into_temp_path();
    std::fs::write(&file, text).map_err(failed)?;
    Ok(file)
}

fn failed(error: io::Error) -> Failure {
    let hint = "pass the text with --body, or on stdin".to_owned();
    Failure::refused(format!("cannot use an editor: {error}"), Some(hint))
}

/// As in git, the variable is a shell command, such as `code --wait`.
fn open(host: &Host, file: &TempPath) -> Result<(), Failure> {
    let mut named = ["VISUAL", "EDITOR"].into_iter().flat_map(|it| host.var(it));
    let editor = named.find(|it| !it.trim().is_empty());
    let editor = editor.unwrap_or(if cfg!(windows) { "notepad" } else { "vi" });
    let mut command = host.command(if cfg!(windows) { "cmd" } else { "/bin/sh" });
    #[cfg(windows)]
    std::os::windows::process::CommandExt::raw_arg(
        &mut command,
        format!("/S /C \"{editor} \"{}\"\"", file.display()),
    );
    #[cfg(not(windows))]
    command
        .args(["-c", &format!("trap : INT; {editor} \"$@\""), editor])
        .arg(file.as_os_str());
    match without_ctrl_c(|| command.status()).map_err(failed)? {
        status if status.success() => Ok(()),
        status => Err(Failure::refused(
            format!("the editor `{editor}` ended with {status}, so nothing changed"),
            // A shell gives this code for a command that it cannot find.
            (status.code() == Some(127)).then(|| {
                "set VISUAL or EDITOR to your editor, such as nano or `code --wait`".to_owned()
            }),
        )),
    }
}

/// The terminal sends Ctrl-C to this process too, but it is meant for the editor, which may go on.
fn without_ctrl_c<T>(wait: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let interrupts = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register_conditional_default(SIGINT, Arc::clone(&interrupts))?;
    let result = wait();
    interrupts.store(true, Ordering::SeqCst);
    result
}

#[cfg(test)]
mod tests {
    use super::Words;

    fn words(title: &str, description: &str, text: &str) -> Words {
        let [title, description, text] = [title, description, text].map(String::from);
        Words {
            title,
            description,
            text,
        }
    }

    #[test]
    fn a_file_is_read_as_people_leave_it() {
        let old = words(
            "Ports: \"all\"",
            "# 80",
            "---\ntitle: no header\n---\n  code",
        );
        assert_eq!(old.read_from(&old.file()), Ok(old.clone()));
        for (file, new) in [
            ("Only text\n\n", words(&old.title, "# 80", "Only text")),
            (
                "\n--- \nTitle:New \n\ndescription:\n---\nText",
                words("New", "", "Text"),
            ),
        ] {
            assert_eq!(old.read_from(file), Ok(new));
        }
        assert!(
            old.read_from("---\ntitle: T\nText without the second rule")
                .is_err()
        );
    }
}
