//! Users who share ACME through a bare repository. Only an explicit `sync` moves anything.

use std::fs;

use mnemo_testkit::{Json, Sandbox, Transcript, Utf8Path, Utf8PathBuf};

use crate::cli::{Cli, with_memory};

/// A bare repository, and a person who works on it as a host's web editor would.
pub struct Remote {
    pub path: Utf8PathBuf,
    person: Sandbox,
}

impl Remote {
    pub fn new(sandbox: &Sandbox, name: &str) -> Self {
        let path = sandbox.root().join(format!("{name}.git"));
        sandbox.git(["init", "--quiet", "--bare", "--template=", path.as_str()]);
        let person = sandbox.second_user(&format!("Web{name}"));
        Self { path, person }
    }

    #[track_caller]
    pub fn git(&self, words: &str) -> String {
        let git = self.person.command("git").args(["-C", self.path.as_str()]);
        git.words(words).ok().stdout.trim().to_owned()
    }

    #[track_caller]
    pub fn page(&self, name: &str) -> String {
        self.git(&format!("show main:{name}"))
    }

    /// Every object, reachable or not: files, their names and commit messages.
    pub fn everything(&self) -> String {
        let git = self.person.command("git").args(["-C", self.path.as_str()]);
        let git = git.words("cat-file --batch-all-objects --batch");
        let output = git.to_command().output().unwrap();
        assert!(output.status.success());
        String::from_utf8_lossy(&output.stdout).to_lowercase()
    }

    #[track_caller]
    pub fn assert_lacks(&self, texts: &[&str]) {
        let everything = self.everything();
        assert!(everything.contains("wiki.json"), "nothing was pushed");
        for text in texts {
            let holds = everything.contains(&text.to_lowercase());
            assert!(!holds, "the remote holds {text}:\n{everything}");
        }
    }

    /// Pushes one commit with what `change` did to a clone.
    pub fn commit(&self, change: impl FnOnce(&Sandbox)) {
        let person = &self.person;
        person.git(["fetch", "--quiet", self.path.as_str(), "main"]);
        person.git(["reset", "--quiet", "--hard", "FETCH_HEAD"]);
        change(person);
        person.git(["add", "--all"]);
        person.git(["commit", "--quiet", "-m", "Edit in the browser"]);
        person.git(["push", "--quiet", self.path.as_str(), "HEAD:main"]);
    }

    /// Runs `work` while the repository is not there.
    pub fn offline<T>(&self, work: impl FnOnce() -> T) -> T {
        let away = self.path.with_extension("away");
        fs::rename(&self.path, &away).unwrap();
        let done = work();
        fs::rename(&away, &self.path).unwrap();
        done
    }
}

pub fn by_hand(sandbox: Sandbox) -> Sandbox {
    sandbox.with_var("MNEMO_BACKGROUND_SYNC", "0")
}

/// Ada, who has shared [`with_memory`] (ACME-D1 to ACME-D3), and Bo, who has joined.
pub fn team() -> (Remote, Sandbox, Sandbox) {
    let ada = by_hand(with_memory());
    let remote = Remote::new(&ada, "team");
    let connect = ada.mnemo("connect --project ACME --wiki");
    connect.arg(&remote.path).ok();
    let bo = teammate(&ada, "Bo");
    bo.mnemo("connect").ok();
    (remote, ada, bo)
}

/// Someone who has cloned the code, with its `.mnemo.json`, and has not connected yet.
pub fn teammate(first: &Sandbox, name: &str) -> Sandbox {
    let user = by_hand(first.second_user(name));
    user.write(".mnemo.json", first.read(".mnemo.json"));
    user
}

#[track_caller]
pub fn sync(users: &[&Sandbox]) {
    for user in users {
        user.mnemo("sync").ok();
    }
}

#[track_caller]
pub fn body(user: &Sandbox, entry: &str) -> String {
    let shown = user.json(&format!("knowledge show {entry}"));
    shown["body"].text().to_owned()
}

/// The titles in the project wiki, sorted.
#[track_caller]
pub fn titles(user: &Sandbox) -> Vec<String> {
    let listed = user.mnemo("knowledge export --space project").ok();
    crate::cli::sorted(&listed.json_lines(), "title")
}

#[track_caller]
pub fn replace(user: &Sandbox, file: impl AsRef<Utf8Path>, old: &str, new: &str) {
    let text = user.read(&file);
    assert!(text.contains(old), "no {old} in {text}");
    user.write(file, text.replace(old, new));
}

/// Records commands of one user, under their name.
pub fn record(transcript: &mut Transcript, who: &str, user: &Sandbox, commands: &[&str]) {
    transcript.note(who);
    for words in commands {
        transcript.run(user.mnemo(words));
    }
}

/// The same user with a `git` that first runs `script`, in which `$*` are its arguments.
#[cfg(unix)]
pub fn with_git_wrapper(user: &Sandbox, script: &str) -> Sandbox {
    let path = std::env::var("PATH").unwrap();
    let folder = user.home().join("bin");
    let text = format!("#!/bin/sh\n{script}\nPATH='{path}' exec git \"$@\"\n");
    // A file that this process wrote may still be open in another test's fork, and then cannot run.
    let source = user.write(folder.join("git.sh"), text);
    let install = user.command("install").words("-m 755");
    install.args([source, folder.join("git")]).ok();
    user.clone().with_var("PATH", format!("{folder}:{path}"))
}
