//! What most tests do with `mnemo-cli`.

use mnemo_testkit::{Json, Run, Sandbox, Utf8PathBuf, Value};

pub trait Cli {
    /// `mnemo-cli` with these words; single quotes keep words together.
    fn mnemo(&self, words: &str) -> Run;

    /// The JSON result of a command that must succeed.
    #[track_caller]
    fn json(&self, words: &str) -> Value {
        self.mnemo(words).arg("--json").ok().json()
    }

    /// Imports the memory folder into ACME, and leaves the folder and the setting alone.
    #[track_caller]
    fn import(&self, flags: &str) -> Value {
        self.json(&format!(
            "knowledge import-local --project ACME --keep {flags}"
        ))
    }

    /// Files a fact in ACME, and gives the write.
    #[track_caller]
    fn add(&self, title: &str, body: &str) -> Value {
        let add = self.mnemo("knowledge add --project ACME --json --title");
        add.arg(title).stdin(body).ok().json()
    }

    /// Every current entry that shows in ACME.
    #[track_caller]
    fn export(&self) -> Value {
        self.mnemo("knowledge export --project ACME")
            .ok()
            .json_lines()
    }

    /// The keys that a search in ACME finds, sorted.
    #[track_caller]
    fn search(&self, words: &str) -> Vec<String> {
        sorted(
            &self.json(&format!("knowledge search --project ACME {words}"))["hits"],
            "key",
        )
    }

    /// The folder of ACME's wiki.
    fn wiki_dir(&self) -> Utf8PathBuf;

    /// `autoMemoryEnabled` in the local settings file, if both exist.
    fn switch(&self) -> Option<bool>;

    /// The archives beside the memory folder.
    fn archives(&self) -> Vec<Utf8PathBuf>;
}

impl Cli for Sandbox {
    fn mnemo(&self, words: &str) -> Run {
        self.command(env!("CARGO_BIN_EXE_mnemo-cli")).words(words)
    }

    fn wiki_dir(&self) -> Utf8PathBuf {
        self.data_dir().join("memory-projects").join("ACME")
    }

    fn switch(&self) -> Option<bool> {
        let file = Some(self.local_settings()).filter(|file| file.exists())?;
        self.read_json(file)["autoMemoryEnabled"].as_bool()
    }

    fn archives(&self) -> Vec<Utf8PathBuf> {
        let beside = self.memory_dir().parent().unwrap().read_dir_utf8().unwrap();
        let paths = beside.map(|entry| entry.unwrap().into_path());
        let named = |path: &Utf8PathBuf| path.file_name().unwrap().starts_with("memory-imported-");
        paths.filter(named).collect()
    }
}

/// One field of each item, sorted.
#[track_caller]
pub fn sorted(items: &Value, field: &str) -> Vec<String> {
    let mut texts: Vec<String> = items.column(field).into_iter().map(Into::into).collect();
    texts.sort();
    texts
}

/// A checkout that declares ACME and has no memory folder.
pub fn declared() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".mnemo.json", r#"{"project": "ACME"}"#);
    sandbox
}

/// A checkout without a project, whose memory folder has an index and a file of each type.
///
/// An import gives the keys ACME-D1 (feedback), ACME-D2 (project), ACME-D3 (reference) and
/// ME-D1 (user), dated from January to April 2025 in that order.
pub fn with_memory() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.remember_one_of_each_type();
    sandbox
}

/// [`with_memory`], after `connect --project ACME`.
pub fn connected() -> Sandbox {
    let sandbox = with_memory();
    sandbox.mnemo("connect --project ACME").ok();
    sandbox
}

/// What `doctor` prints after the surfaces, whose sizes depend on the paths and the brief's wording.
#[track_caller]
pub fn doctor_printed(sandbox: &Sandbox) -> String {
    let stdout = sandbox.mnemo("doctor").ok().stdout;
    sandbox.scrub(stdout.split_once("\n\n").unwrap().1)
}
