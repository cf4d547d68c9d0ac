//! A memory folder on disk and wikis in memory, with answers as the JSON that users get.

use mnemo_entry::Author;
use mnemo_orchestrator::import::{Options, Source};
use mnemo_orchestrator::{AreaScope, Command, Memory, Search};
use mnemo_testkit::{Json, Sandbox, Utf8Path, Value, json};

pub struct Rig {
    pub sandbox: Sandbox,
    /// Ada's memory in ACME.
    pub memory: Memory,
}

impl Rig {
    pub fn new() -> Self {
        let ada = Author::new("Ada Tester", "ada@example.com");
        Self {
            sandbox: Sandbox::new(),
            memory: Memory::in_memory("ACME".parse().unwrap(), ada).unwrap(),
        }
    }

    /// With an index and a file of each type, which an import makes ACME-D1 (feedback), ACME-D2
    /// (project), ACME-D3 (reference) and ME-D1 (user).
    pub fn with_notes() -> Self {
        let rig = Self::new();
        rig.sandbox.remember_one_of_each_type();
        rig
    }

    pub fn remember(&self, name: &str, content: impl AsRef<[u8]>) {
        self.sandbox.remember(name, content);
    }

    #[track_caller]
    pub fn import(&self) -> Value {
        self.import_with(&Options::default())
    }

    #[track_caller]
    pub fn import_with(&self, options: &Options) -> Value {
        self.import_folder(&self.sandbox.memory_dir(), options)
    }

    #[track_caller]
    pub fn import_folder(&self, folder: &Utf8Path, options: &Options) -> Value {
        let source = Source::of_folder(folder).unwrap();
        let report = self.memory.import(&source, options, &mut |_| {}).unwrap();
        assert!(report.is_complete(), "{report:?}");
        json!(report)
    }

    /// Runs a command of which nothing may be held back.
    #[track_caller]
    pub fn run(&self, command: Command) -> Value {
        let outcome = self.memory.run(command).unwrap();
        assert_eq!(outcome.held_back, []);
        json!(outcome)
    }

    /// Undoes what an answer's `receipt` stands for.
    #[track_caller]
    pub fn undo(&self, answer: &Value) -> Value {
        self.run(Command::Undo(answer["receipt"].text().parse().unwrap()))
    }

    #[track_caller]
    pub fn show(&self, name: &str) -> Value {
        json!(self.memory.open(name, AreaScope::Live).unwrap())
    }

    /// Every live entry.
    pub fn export(&self) -> Value {
        let filter = self.memory.filter();
        let entries = self.memory.export(&filter).unwrap();
        entries.map(|found| json!(found.unwrap())).collect()
    }

    /// The keys that a search finds, sorted.
    pub fn search(&self, words: &str) -> Vec<String> {
        let results = self.memory.ask(&Search::new(words)).unwrap();
        sorted(&json!(results.hits), "key")
    }
}

/// The options of `--personal GLOB`.
pub fn personal(glob: &str) -> Options {
    let mut options = Options::default();
    options.personal.push(glob.to_owned());
    options
}

/// The options of `--share GLOB`.
pub fn share(glob: &str) -> Options {
    let mut options = Options::default();
    options.share.push(glob.to_owned());
    options
}

/// One field of each item, sorted.
#[track_caller]
pub fn sorted(items: &Value, field: &str) -> Vec<String> {
    let mut texts: Vec<String> = items.column(field).into_iter().map(Into::into).collect();
    texts.sort();
    texts
}
