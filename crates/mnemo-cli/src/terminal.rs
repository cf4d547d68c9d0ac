//! The only place that prints. Results go to stdout; receipts, warnings and progress to stderr.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::process::ExitCode;
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use indicatif::ProgressBar;
use mnemo_entry::text::printable;
use mnemo_host::Host;
use mnemo_orchestrator::Fix;
use serde::Serialize;

use crate::failure::{Exit, Failure, Outcome};

pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const DOUBTFUL: Style = AnsiColor::Yellow.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const KEY: Style = AnsiColor::Cyan.on_default();
pub(crate) const HEADING: Style = Style::new().bold();
pub(crate) const FAINT: Style = Style::new().dimmed();

const BUFFER_BYTES: usize = 1 << 16;
const SPINNER_STEP: Duration = Duration::from_millis(100);

/// Lines wait in one buffer until the other stream is written to, so both keep their order.
pub(crate) struct Terminal {
    /// The name of this binary, for the commands that a message advises.
    pub(crate) program: &'static str,
    json: bool,
    buffer: String,
    to_stderr: bool,
    coloured: [bool; 2],
    broken: Option<io::Error>,
    /// The home folder, while it is to be shown as `~`.
    home: Option<String>,
    bar: Option<ProgressBar>,
}

impl Terminal {
    pub(crate) fn new(program: &'static str, json: bool) -> Self {
        let coloured = [
            AutoStream::choice(&io::stdout()),
            AutoStream::choice(&io::stderr()),
        ]
        .map(|choice| choice != ColorChoice::Never);
        Self {
            program,
            json,
            buffer: String::new(),
            to_stderr: false,
            coloured,
            broken: None,
            home: None,
            bar: None,
        }
    }

    pub(crate) fn is_json(&self) -> bool {
        self.json
    }

    /// Whether a person reads the result, rather than a program.
    pub(crate) fn is_for_person(&self) -> bool {
        !self.json && io::stdout().is_terminal()
    }

    /// From now on, a person sees `~` for the home folder. On Windows, a command could not take that.
    pub(crate) fn shorten_paths(&mut self, host: &Host) {
        if self.is_for_person() && cfg!(unix) {
            self.home = Some(format!("{}/", host.home().as_str().trim_end_matches('/')));
            self.home.take_if(|home| home == "/");
        }
    }

    /// Prints `value` if `--json` was given, and lets `plain` print otherwise.
    pub(crate) fn result(&mut self, value: &impl Serialize, plain: impl FnOnce(&mut Self)) {
        if self.json {
            self.json_text(&serde_json::to_string_pretty(value).unwrap_or_default());
        } else {
            plain(self);
        }
    }

    /// One value on one line, with or without `--json`.
    pub(crate) fn json_line(&mut self, value: &impl Serialize) {
        self.json_text(&serde_json::to_string(value).unwrap_or_default());
    }

    /// One line of a result.
    pub(crate) fn line(&mut self, text: &str) {
        self.marked(Style::new(), "", text);
    }

    /// One line of a result, whose first word stands out.
    pub(crate) fn marked(&mut self, style: Style, mark: &str, text: &str) {
        self.push(false, style, mark, &text.replace('\n', " "));
    }

    /// Text of any number of lines.
    pub(crate) fn text(&mut self, text: &str) {
        self.push(false, Style::new(), "", text);
    }

    /// A line about the result that is no part of it.
    pub(crate) fn note(&mut self, style: Style, mark: &str, text: &str) {
        self.push(true, style, mark, &text.replace('\n', " "));
    }

    /// A fix, as commands of this program.
    pub(crate) fn worded(&self, fix: &Fix) -> String {
        fix.worded(&mnemo_agent::commands_of(self.program))
    }

    pub(crate) fn warn(&mut self, text: &str) {
        self.note(DOUBTFUL, "warning:", &format!(" {text}"));
    }

    /// Shows that work goes on, until [`end_progress`](Self::end_progress).
    pub(crate) fn progress(&mut self, what: String) {
        if self.bar.is_none() && io::stderr().is_terminal() {
            self.bar
                .insert(ProgressBar::new_spinner())
                .enable_steady_tick(SPINNER_STEP);
        }
        if let Some(bar) = &self.bar {
            bar.set_message(what);
        }
        // Receipts are owed as soon as their writes are durable.
        self.flush();
    }

    pub(crate) fn end_progress(&mut self) {
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
    }

    pub(crate) fn finish(mut self, outcome: Outcome) -> ExitCode {
        self.end_progress();
        self.flush();
        // A reader that has seen enough, such as `head`, is no failure.
        let unwritten = self
            .broken
            .take()
            .filter(|error| error.kind() != ErrorKind::BrokenPipe);
        let outcome = unwritten.map_or(outcome, |error| {
            Err(Failure::refused(
                format!("cannot write the output: {error}"),
                None,
            ))
        });
        let exit: Exit = outcome.unwrap_or_else(|failure| {
            let hint = failure.fix.map(|fix| self.worded(&fix));
            self.result(
                &serde_json::json!({"error": failure.message, "hint": hint}),
                |_| {},
            );
            self.note(BAD, "error:", &format!(" {}", failure.message));
            if let Some(hint) = hint {
                self.note(KEY, "hint:", &format!(" {hint}"));
            }
            failure.exit
        });
        self.flush();
        ExitCode::from(exit as u8)
    }

    pub(crate) fn flush(&mut self) {
        if self.buffer.is_empty() {
            return;
        }
        let (bytes, coloured) = (
            self.buffer.as_bytes(),
            self.coloured[usize::from(self.to_stderr)],
        );
        let write = || match (self.to_stderr, coloured) {
            // With stderr gone there is nobody left to tell.
            (true, true) => anstream::stderr().write_all(bytes).or(Ok(())),
            (true, false) => io::stderr().write_all(bytes).or(Ok(())),
            (false, true) => anstream::stdout().write_all(bytes),
            (false, false) => io::stdout().write_all(bytes),
        };
        let written = self
            .bar
            .as_ref()
            .map_or_else(write, |bar| bar.suspend(write));
        self.broken = self.broken.take().or(written.err());
        self.buffer.clear();
    }

    /// JSON leaves the C1 controls and bidi overrides bare, and a terminal would obey them.
    fn json_text(&mut self, json: &str) {
        self.select(false);
        for letter in json.chars() {
            match letter {
                '\u{7f}'..='\u{9f}'
                | '\u{202a}'..='\u{202e}'
                | '\u{2066}'..='\u{2069}'
                | '\u{2028}'
                | '\u{2029}' => {
                    self.buffer
                        .push_str(&format!("\\u{:04x}", u32::from(letter)));
                }
                _ => self.buffer.push(letter),
            }
        }
        self.buffer.push('\n');
    }

    fn push(&mut self, to_stderr: bool, style: Style, mark: &str, text: &str) {
        self.select(to_stderr);
        let style = if self.coloured[usize::from(to_stderr)] {
            style
        } else {
            Style::new()
        };
        let line = format!("{style}{}{style:#}{}\n", self.shown(mark), self.shown(text));
        self.buffer.push_str(&line);
    }

    /// A path in quotes keeps its home folder, since a shell expands no `~` there.
    fn shown(&self, text: &str) -> String {
        let Some(home) = &self.home else {
            return printable(text).into_owned();
        };
        let spaced = format!(" {}", printable(text)).replace(&format!(" {home}"), " ~/");
        spaced[1..].to_owned()
    }

    fn select(&mut self, to_stderr: bool) {
        if to_stderr != self.to_stderr || self.buffer.len() > BUFFER_BYTES {
            self.flush();
        }
        self.to_stderr = to_stderr;
    }
}
