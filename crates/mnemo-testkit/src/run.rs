use std::fmt;
use std::io::Write;
use std::process::{Command, Stdio};

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_host::Host;
use serde_json::Value;

use crate::json;

/// A program that is about to run in a sandbox.
#[derive(Debug, Clone)]
#[must_use = "nothing runs before `output`, `ok` or `exits`"]
pub struct Run {
    host: Host,
    program: Utf8PathBuf,
    /// What differs from the sandbox's defaults, as a shell would have it before the command.
    preamble: String,
    args: Vec<String>,
    stdin: Vec<u8>,
    #[cfg(unix)]
    uid: Option<u32>,
}

/// How a run ended. `Display` gives the command, the exit code and both streams.
#[derive(Debug, Clone)]
pub struct Output {
    /// The command, as a user would type it.
    pub command: String,
    /// The exit code.
    pub code: i32,
    /// What it printed.
    pub stdout: String,
    /// What it printed to stderr.
    pub stderr: String,
}

impl Run {
    pub(crate) fn new(host: Host, program: &Utf8Path) -> Self {
        Self {
            host,
            program: program.to_owned(),
            preamble: String::new(),
            args: Vec::new(),
            stdin: Vec::new(),
            #[cfg(unix)]
            uid: None,
        }
    }

    #[cfg(unix)]
    pub(crate) fn with_uid(mut self, uid: u32) -> Self {
        self.uid = Some(uid);
        self
    }

    /// Adds an argument.
    pub fn arg(self, arg: impl AsRef<str>) -> Self {
        self.args([arg])
    }

    /// Adds arguments.
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let args = args.into_iter().map(|arg| arg.as_ref().to_owned());
        self.args.extend(args);
        self
    }

    /// Adds the words of `line`. Single quotes keep words together; nothing is expanded.
    pub fn words(self, line: &str) -> Self {
        line.split('\'').enumerate().fold(self, |run, (at, piece)| {
            if at % 2 == 1 {
                run.arg(piece)
            } else {
                run.args(piece.split_whitespace())
            }
        })
    }

    /// Gives the program these bytes to read. Without this, stdin is empty.
    pub fn stdin(mut self, bytes: impl AsRef<[u8]>) -> Self {
        self.stdin = bytes.as_ref().to_owned();
        self
    }

    /// Starts in `folder`; a relative one is below the checkout.
    pub fn cwd(mut self, folder: impl AsRef<Utf8Path>) -> Self {
        let folder = folder.as_ref();
        self.preamble.insert_str(0, &format!("cd {folder} && "));
        let cwd = self.host.cwd().join(folder);
        self.host = self.host.with_cwd(cwd);
        self
    }

    /// Sets a variable.
    pub fn var(mut self, name: &str, value: impl AsRef<str>) -> Self {
        self.preamble += &format!("{name}={} ", quoted(value.as_ref()));
        self.host = self.host.with_var(name, value.as_ref());
        self
    }

    /// The command, for a test that talks to the running process.
    pub fn to_command(&self) -> Command {
        let mut command = self.host.command(&self.program);
        command.args(&self.args);
        #[cfg(unix)]
        if let Some(uid) = self.uid {
            use std::os::unix::process::CommandExt;
            command.uid(uid).gid(uid);
        }
        command
    }

    /// Runs to the end.
    #[track_caller]
    pub fn output(self) -> Output {
        let command = self.as_typed();
        let mut child = (self.to_command())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap_or_else(|error| panic!("cannot start {}: {error}", self.program));
        let mut pipe = child.stdin.take().unwrap();
        let ended = std::thread::scope(|scope| {
            // A program may end without reading its input.
            scope.spawn(move || pipe.write_all(&self.stdin).ok());
            child.wait_with_output().unwrap()
        });
        let Some(code) = ended.status.code() else {
            panic!("`{command}` was killed: {ended:?}");
        };
        Output {
            command,
            code,
            stdout: String::from_utf8(ended.stdout).expect("stdout is UTF-8"),
            stderr: String::from_utf8(ended.stderr).expect("stderr is UTF-8"),
        }
    }

    /// Runs to the end on a terminal. All that it shows there is in `stdout`, with LF line ends.
    #[cfg(unix)]
    #[track_caller]
    pub fn on_terminal(self) -> Output {
        use rustix::fs::{Mode, OFlags};
        use rustix::pty;

        let screen = pty::openpt(pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY).unwrap();
        pty::grantpt(&screen).and(pty::unlockpt(&screen)).unwrap();
        let name = pty::ptsname(&screen, Vec::new()).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let stream = || rustix::fs::open(&name, flags, Mode::empty()).unwrap();
        let mut child = (self
            .to_command()
            .stdin(stream())
            .stdout(stream())
            .stderr(stream()))
        .spawn()
        .unwrap();
        let mut shown = Vec::new();
        // Linux ends a terminal with an error, once the program has closed it.
        std::io::Read::read_to_end(&mut std::fs::File::from(screen), &mut shown).ok();
        Output {
            command: self.as_typed(),
            code: child.wait().unwrap().code().expect("it was not killed"),
            stdout: String::from_utf8(shown).unwrap().replace("\r\n", "\n"),
            stderr: String::new(),
        }
    }

    fn as_typed(&self) -> String {
        let name = self.program.file_stem().unwrap_or_default();
        let args = self.args.iter().map(|arg| format!(" {}", quoted(arg)));
        format!("{}{name}{}", self.preamble, args.collect::<String>())
    }

    /// Runs to the end, which must be exit code 0.
    #[track_caller]
    pub fn ok(self) -> Output {
        self.exits(0)
    }

    /// Runs to the end, which must be this exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Output {
        let output = self.output();
        assert_eq!(output.code, code, "wrong exit code:\n{output}");
        output
    }
}

/// The same on every platform, so a backslash is left bare.
fn quoted(word: &str) -> String {
    if word.is_empty() || word.contains([' ', '\n', '*', '?', '<', '>', '"', '[']) {
        format!("'{word}'")
    } else {
        word.to_owned()
    }
}

impl Output {
    /// Stdout as one JSON value.
    #[track_caller]
    pub fn json(&self) -> Value {
        json::parse(&self.stdout)
    }

    /// Stdout as an array of one JSON value a line.
    #[track_caller]
    pub fn json_lines(&self) -> Value {
        self.stdout.lines().map(json::parse).collect()
    }

    /// Whether either stream holds `text`.
    pub fn mentions(&self, text: &str) -> bool {
        self.stdout.contains(text) || self.stderr.contains(text)
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "$ {}\nexit {}", self.command, self.code)?;
        for (name, text) in [("stdout", &self.stdout), ("stderr", &self.stderr)] {
            if !text.is_empty() {
                write!(f, "--- {name}\n{text}")?;
                if !text.ends_with('\n') {
                    writeln!(f, "\n--- no line end")?;
                }
            }
        }
        Ok(())
    }
}
