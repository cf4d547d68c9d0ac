//! A command that can be cut short again and again, from the same start.

use std::fs;
use std::time::{Duration, Instant};

use mnemo_testkit::{Json, Output, Run, Sandbox, Utf8PathBuf, Value, json};

use crate::cli::{Cli, connected, with_memory};
use crate::team::{Remote, by_hand, sync, team};

const NOTES: [&str; 4] = ["A red build", "Freeze at noon", "thirty days", "terse"];

pub struct Job {
    pub user: Sandbox,
    pub words: String,
    /// What a repeat says with exit code 1 if the first run had landed.
    landed: Option<&'static str>,
    /// Texts that must be in a memory folder, an archive or the wiki at every moment.
    notes: &'static [&'static str],
    remote: Option<Remote>,
    start: Sandbox,
    /// How a run that nothing disturbs ends, and how long it takes.
    end: Value,
    pub takes: Duration,
}

impl Job {
    pub fn connect() -> Self {
        let user = with_memory();
        user.write(user.local_settings(), "{\n  \"model\": \"mine\"\n}\n");
        Self::new(user, "connect --project ACME", None, &NOTES, None)
    }

    pub fn connect_to_a_remote() -> Self {
        let user = by_hand(with_memory());
        let remote = Remote::new(&user, "team");
        let words = format!("connect --project ACME --wiki {}", remote.path);
        Self::new(user, &words, None, &NOTES, Some(remote))
    }

    /// An edited file, from a memory folder inside the checkout.
    pub fn import() -> Self {
        let user = Sandbox::new();
        user.write(".mnemo.json", r#"{"project": "ACME"}"#);
        let settings = json!({"autoMemoryDirectory": user.path("memory")});
        user.write_json(user.local_settings(), &settings);
        user.write("memory/project_window.md", "Freeze at nine.\n");
        user.import("");
        user.write("memory/project_window.md", "Freeze at noon.\n");
        user.write("memory/user_role.md", "Prefers terse answers.\n");
        let notes = &["Freeze at noon", "terse"];
        Self::new(user, "knowledge import-local", None, notes, None)
    }

    pub fn add() -> Self {
        let words = "knowledge add --title Cache --body 'Warmed at six.'";
        Self::new(connected(), words, None, &NOTES, None)
    }

    pub fn edit() -> Self {
        let words = "knowledge edit ACME-D2 --title Shipping --body 'Freeze at noon sharp.'";
        Self::new(connected(), words, None, &NOTES, None)
    }

    pub fn relocate() -> Self {
        let words = "knowledge move ACME-D2 ACME-D3 --to personal";
        Self::new(connected(), words, Some("moved"), &NOTES, None)
    }

    pub fn undo_a_move() -> Self {
        let user = connected();
        let moved = user.json("knowledge move ACME-D2 --to personal");
        let words = format!("knowledge undo {}", moved["receipt"].text());
        Self::new(user, &words, Some("already"), &NOTES, None)
    }

    /// Both have taken one key and name, and have edited one entry.
    pub fn sync() -> Self {
        let (remote, ada, bo) = team();
        bo.add("Cache", "Cleared on Fridays.");
        bo.mnemo("knowledge edit ACME-D3 --body 'For thirty days, says Bo.'")
            .ok();
        sync(&[&bo]);
        ada.add("Cache", "Warmed at six.");
        ada.mnemo("knowledge edit ACME-D3 --body 'For thirty days, says Ada.'")
            .ok();
        let notes = &["Warmed at six", "says Ada", "terse"];
        Self::new(ada, "sync", None, notes, Some(remote))
    }

    fn new(
        user: Sandbox,
        words: &str,
        landed: Option<&'static str>,
        notes: &'static [&'static str],
        remote: Option<Remote>,
    ) -> Self {
        let start = Sandbox::new();
        let copy = start.root().join("copy");
        start
            .command("cp")
            .arg("-Rp")
            .args([user.root(), &copy])
            .ok();
        let began = Instant::now();
        user.mnemo(words).ok();
        let mut job = Self {
            takes: began.elapsed(),
            user,
            words: words.to_owned(),
            landed,
            notes,
            remote,
            start,
            end: Value::Null,
        };
        job.end = job.state();
        job
    }

    /// Puts every file back as it was before the command.
    pub fn rewind(&self) {
        fs::remove_dir_all(self.user.root()).unwrap();
        let copy = self.start.root().join("copy");
        let cp = self.start.command("cp").arg("-Rp");
        cp.args([&copy, self.user.root()]).ok();
    }

    pub fn run(&self) -> Run {
        self.user.mnemo(&self.words)
    }

    /// No page is torn, and a command that changes entries printed a receipt exactly if it wrote.
    pub fn assert_truthful(&self, output: &Output) {
        let user = &self.user;
        for folder in [user.wiki_dir(), user.data_dir().join("desk")] {
            for file in folder.read_dir_utf8().into_iter().flatten().flatten() {
                if file.file_name().ends_with(".md") && file.file_name() != "MEMORY.md" {
                    let page = user.read(file.path());
                    assert!(page.contains("\n---\n") && page.ends_with('\n'), "{page}");
                }
            }
        }
        if !self.words.starts_with("knowledge") || self.words.contains("import") {
            return;
        }
        let commits = |data: Utf8PathBuf| {
            let journals = ["memory-projects/ACME", "desk"]
                .map(|wiki| user.read(data.join(wiki).join(".mnemo-wiki/journal")));
            journals.concat().matches("\ncommit ").count()
        };
        let below = user.data_dir();
        let below = below.strip_prefix(user.root()).unwrap();
        let wrote = commits(user.data_dir()) > commits(self.start.root().join("copy").join(below));
        assert_eq!(output.mentions("receipt"), wrote, "{output}");
        assert!(wrote || output.code != 0, "{output}");
        assert!(!wrote || !output.mentions("error:"), "{output}");
    }

    /// Nothing is lost now, and the same command ends as an undisturbed run does.
    pub fn assert_recovers(&self, from: &str) {
        let user = &self.user;
        let from = format!("`{}` after {from}", self.words);
        let settings = [
            user.local_settings(),
            user.home().join(".claude.json"),
            user.path(".mnemo.json"),
        ];
        for file in settings.iter().filter(|file| file.exists()) {
            let whole = serde_json::from_str::<Value>(&user.read(file));
            assert!(whole.is_ok(), "{from}: {file} is torn");
        }
        let mut missing = self.notes.to_vec();
        for folder in self.memory_folders() {
            missing.retain(|note| user.files_holding(&folder, note).is_empty());
        }
        if !missing.is_empty() {
            // Reading mends a wiki, so a copy is read: mending is left to the repeat.
            let copy = user.root().join("tmp/data");
            user.command("cp")
                .arg("-Rp")
                .args([&user.data_dir(), &copy])
                .ok();
            let shown = user
                .clone()
                .with_var("MNEMO_DATA_DIR", copy)
                .export()
                .to_string();
            missing.retain(|note| !shown.contains(note));
        }
        assert!(missing.is_empty(), "{from}: {missing:?} is lost");

        // Claude Code's lock counts as abandoned only after ten seconds.
        if let Ok(lock) = std::fs::File::open(user.home().join(".claude.json.lock")) {
            let a_minute = std::time::Duration::from_secs(60);
            lock.set_modified(std::time::SystemTime::now() - a_minute)
                .unwrap();
        }
        let again = self.run().output();
        let had_landed = again.code == 1 && self.landed.is_some_and(|text| again.mentions(text));
        assert!(again.code == 0 || had_landed, "{from}:\n{again}");
        let state = self.state();
        for (what, expected) in self.end.as_object().unwrap() {
            let found = &state[what];
            assert!(
                found == expected,
                "{from}: {what} is {found:#}\nand not {expected:#}\n{again}"
            );
        }
    }

    /// The memory folder and its archives.
    fn memory_folders(&self) -> Vec<Utf8PathBuf> {
        let memory = self.user.memory_dir();
        [memory.parent().unwrap(), self.user.checkout()]
            .into_iter()
            .filter_map(|folder| folder.read_dir_utf8().ok())
            .flatten()
            .map(|entry| entry.unwrap().into_path())
            .filter(|path| path.file_name().unwrap().starts_with("memory"))
            .collect()
    }

    fn state(&self) -> Value {
        let user = &self.user;
        let entries: Vec<String> = (user.export().items().iter())
            .map(|entry| json!([entry["key"], entry["title"], entry["body"]]).to_string())
            .collect();
        let pages = [user.wiki_dir(), user.data_dir().join("desk")].map(|folder| {
            let names = folder.read_dir_utf8().into_iter().flatten();
            let mut names: Vec<_> = names
                .map(|file| file.unwrap().file_name().to_owned())
                .collect();
            names.sort();
            let listing = fs::read_to_string(folder.join("MEMORY.md")).unwrap_or_default();
            (names, listing.lines().count())
        });
        let archived: Vec<bool> = (self.memory_folders().iter())
            .map(|folder| folder.as_str().contains("-imported-"))
            .collect();
        json!({
            "the wiki": entries,
            "the list of pages": pages,
            "being archived": archived,
            "the settings file": user.read(user.local_settings()),
            "what git sees": user.git(["status", "--porcelain", "--untracked-files=all"]),
            "the remote": self.remote.as_ref().map(|remote| remote.git("ls-tree -r --name-only main")),
        })
    }
}
