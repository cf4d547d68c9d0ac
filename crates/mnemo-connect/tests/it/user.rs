//! A throw-away checkout, with the wikis of ACME in memory.

use mnemo_connect::{ConnectReport, Request, Site};
use mnemo_entry::{Author, Entry};
use mnemo_orchestrator::Memory;
use mnemo_testkit::{Sandbox, Utf8PathBuf};

pub struct User {
    pub sandbox: Sandbox,
    pub memory: Memory,
}

impl User {
    pub fn new() -> Self {
        let memory = Memory::in_memory("ACME".parse().unwrap(), Author::new("Ada Tester", ""));
        Self {
            sandbox: Sandbox::new(),
            memory: memory.unwrap(),
        }
    }

    /// The checkout, with its settings as they are now.
    pub fn site(&self) -> Site {
        Site::new(self.sandbox.host(), self.sandbox.root().join("state"))
    }

    pub fn run(&self, request: &Request) -> ConnectReport {
        mnemo_connect::run(&self.memory, &self.site(), request, &mut |_| {}).unwrap()
    }

    #[track_caller]
    pub fn connect_with(&self, request: &Request) {
        let report = self.run(request);
        assert!(report.succeeded(), "{:#?}", report.steps);
    }

    #[track_caller]
    pub fn connect(&self) {
        self.connect_with(&Request::default());
    }

    pub fn entries(&self) -> Vec<Entry> {
        let filter = self.memory.filter();
        let found = self.memory.export(&filter).unwrap();
        found.map(|found| found.unwrap().version.entry).collect()
    }

    pub fn archives(&self) -> Vec<Utf8PathBuf> {
        let mut folders = self.site().memory_folder_and_archives();
        folders.retain(|folder| *folder != self.sandbox.memory_dir());
        folders
    }
}
