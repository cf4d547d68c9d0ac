use std::fmt;
use std::sync::LazyLock;

use camino::Utf8Path;
use regex::{Captures, Regex};

use crate::{Output, Run, Sandbox};

/// What changes from run to run, in the order in which it is replaced.
static CHANGING: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    [
        (r"\blm-[0-9a-f]{24}\b", "lm-[ref]"),
        (r"\b[0-9a-f]{64}\b", "[hash]"),
        (r"\b[0-9a-f]{32}\b", "[id]"),
        (r"\b[0-9a-f]{12}\b", "[code]"),
        (r"\b[0-9a-f]{8}\b", "[revision]"),
        (r"\d{8}T\d{6}Z", "[time]"),
        (r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?Z)?", "[time]"),
        (r"\b\d{4}-\d\d-\d\d\b", "[date]"),
        (r"\b\d+ (days?|months|years) old\b", "age"),
        (r#""ageDays": \d+"#, r#""ageDays": [days]"#),
        (r"\x1b", "[ESC]"),
        // Every `connect` on Windows says this; elsewhere no run does.
        (
            r", which counts only for chats started in that folder: on Windows[^\n\x22]*",
            "",
        ),
    ]
    .map(|(pattern, name)| (Regex::new(pattern).unwrap(), name))
    .into()
});

/// A path below a placeholder, with the quotes that a Windows path gets in a suggested command.
static PATH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(--path )["'](\[root\][^\s"']*)["']|\[(?:root|bin)\](?:\\+[^\s"'`\\]+|/[^\s"'`\\]*)*"#,
    )
    .unwrap()
});

/// Commands with their exit codes and both streams, for a snapshot. `Display` gives the text,
/// [scrubbed](Sandbox::scrub).
#[derive(Debug)]
pub struct Transcript {
    sandbox: Sandbox,
    blocks: Vec<String>,
}

impl Transcript {
    /// An empty transcript, for any user and checkout below this sandbox's root.
    pub fn new(sandbox: &Sandbox) -> Self {
        Self {
            sandbox: sandbox.clone(),
            blocks: Vec::new(),
        }
    }

    /// Runs a command and records it.
    #[track_caller]
    pub fn run(&mut self, run: Run) -> Output {
        let output = run.output();
        self.record(&output);
        output
    }

    /// Records a command that has run.
    pub fn record(&mut self, output: &Output) {
        self.blocks.push(output.to_string());
    }

    /// Tells the reader what happened between two commands.
    pub fn note(&mut self, text: &str) {
        self.blocks.push(format!("# {text}\n"));
    }

    /// Records the text of a file.
    #[track_caller]
    pub fn file(&mut self, path: impl AsRef<Utf8Path>) {
        let (path, text) = (self.sandbox.path(&path), self.sandbox.read(&path));
        self.blocks.push(format!("--- {path}\n{text}"));
    }
}

impl fmt::Display for Transcript {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.sandbox.scrub(&self.blocks.join("\n")))
    }
}

impl Sandbox {
    /// Replaces what differs between runs and platforms: `[root]`, `[root-name]` (the root inside
    /// a derived project folder name), `[bin]`, `[code]`, `[revision]`, `[id]`, `[hash]`,
    /// `lm-[ref]`, `[date]` and `[time]`. Paths take their Linux form.
    pub fn scrub(&self, text: &str) -> String {
        let test = std::env::current_exe().unwrap();
        // Tests run from `target/<profile>/deps`.
        let binaries = test.parent().filter(|folder| folder.ends_with("deps"));
        let binaries = binaries.and_then(|folder| folder.parent()?.to_str());
        let mut text = text.replace(
            &mnemo_discovery::project_dir_name(self.root()),
            "[root-name]",
        );
        for (folder, name) in [(Some(self.root().as_str()), "[root]"), (binaries, "[bin]")] {
            let Some(folder) = folder else { continue };
            for separator in [r"\\", r"\", "/"] {
                text = text.replace(&folder.replace('\\', separator), name);
            }
        }
        let text = PATH.replace_all(&text, |found: &Captures| {
            let path = match (found.get(1), found.get(2)) {
                (Some(flag), Some(path)) => [flag.as_str(), path.as_str()].concat(),
                _ => found[0].to_owned(),
            };
            if cfg!(windows) {
                as_on_linux(&path)
            } else {
                path
            }
        });
        CHANGING
            .iter()
            .fold(text.into_owned(), |text, (pattern, name)| {
                pattern.replace_all(&text, *name).into_owned()
            })
    }
}

fn as_on_linux(path: &str) -> String {
    path.replace(r"\\", "/")
        .replace('\\', "/")
        .replace("/AppData/Local/", "/.local/share/")
        .replace("/AppData/Roaming/", "/.config/")
        .replace(".exe", "")
}
