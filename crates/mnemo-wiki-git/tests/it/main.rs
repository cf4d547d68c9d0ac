//! The git back end against bare repositories in a temporary folder.

mod clones;
mod pages;
mod people;
mod transport;
mod urls;

use std::fs;

use camino::Utf8PathBuf;
use mnemo_entry::{Author, Entry, EntryId, Form, Timestamp};
use mnemo_host::Host;
use mnemo_wiki::{
    Action, Batch, BatchId, Change, Code, Version, WikiClient, WikiError, Write, conformance,
};
use mnemo_wiki_git::{GitUrl, GitWiki};

#[test]
fn the_git_wiki_conforms() {
    let mut teams = Vec::new();
    conformance::run(|_| {
        let team = Team::new();
        let wiki = team.wiki("a");
        teams.push(team);
        wiki
    });
}

/// A remote whose branch is `trunk`, and a home folder.
struct Team {
    root: Utf8PathBuf,
    host: Host,
    _scratch: tempfile::TempDir,
}

impl Team {
    fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = Utf8PathBuf::try_from(scratch.path().to_owned()).unwrap();
        let host = Host::new(&root, &root)
            .with_var("PATH", std::env::var_os("PATH").unwrap())
            .with_var("HOME", &root)
            .with_var("GIT_CONFIG_NOSYSTEM", "1");
        let team = Self {
            root,
            host,
            _scratch: scratch,
        };
        team.git(".", &["init", "--bare", "-b", "trunk", "remote.git"]);
        team
    }

    /// A new handle each time, as a new process has.
    fn wiki(&self, clone: &str) -> GitWiki {
        self.open(self.host.clone(), "remote.git", clone, Some("ACME"))
    }

    fn open(&self, host: Host, url: &str, clone: &str, project: Option<&str>) -> GitWiki {
        let url = GitUrl::parse(url, &self.root).unwrap();
        let project = project.map(|key| key.parse().unwrap());
        GitWiki::new(host, url, self.root.join(clone), project).with_user(tester())
    }

    fn git(&self, folder: &str, arguments: &[&str]) -> String {
        let mut git = self.host.command("git");
        git.current_dir(self.root.join(folder)).args([
            "-c",
            "user.name=Editor",
            "-c",
            "user.email=editor@example.invalid",
        ]);
        let output = git.args(arguments).output().unwrap();
        assert!(output.status.success(), "{arguments:?}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn file(&self, path: &str) -> String {
        self.git("remote.git", &["show", &format!("HEAD:{path}")])
    }

    fn files(&self) -> Vec<String> {
        let listed = self.git("remote.git", &["ls-tree", "--name-only", "HEAD"]);
        listed.lines().map(str::to_owned).collect()
    }

    /// Does `work` in a new clone, as a person would, and pushes the result.
    fn by_hand(&self, work: impl FnOnce(&Desk)) {
        let desk = Desk(self.root.join("desk"));
        let _ = fs::remove_dir_all(&desk.0);
        self.git(".", &["clone", "remote.git", "desk"]);
        work(&desk);
        self.git("desk", &["add", "--all"]);
        self.git("desk", &["commit", "--allow-empty", "-m", "By hand"]);
        self.git("desk", &["push", "--force", "origin", "HEAD:trunk"]);
    }

    /// Every revision, once clone `a` and a new clone have been seen to agree on them.
    fn log(&self) -> Vec<Version> {
        let _ = fs::remove_dir_all(self.root.join("new"));
        let [known, new] = ["a", "new"].map(|clone| {
            let (wiki, mut versions) = (self.wiki(clone), Vec::new());
            wiki.refresh().unwrap();
            mnemo_wiki::follow::<WikiError>(&wiki, None, |page| {
                versions.extend(page.versions);
                Ok(())
            })
            .unwrap();
            versions
        });
        assert_eq!(known, new);
        new
    }

    fn latest(&self, name: &str) -> Version {
        let mut log = self.log().into_iter();
        log.rfind(|version| version.entry.name == name).expect(name)
    }

    fn store(&self, entries: impl IntoIterator<Item = Entry>) -> Vec<Version> {
        store(&self.wiki("a"), entries)
    }
}

struct Desk(Utf8PathBuf);

impl Desk {
    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.join(file)).unwrap()
    }

    fn write(&self, file: &str, bytes: impl AsRef<[u8]>) {
        let path = self.0.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    fn replace(&self, file: &str, from: &str, to: &str) {
        let text = self.read(file);
        assert!(text.contains(from), "{text}");
        self.write(file, text.replace(from, to));
    }

    fn rename(&self, from: &str, to: &str) {
        fs::rename(self.0.join(from), self.0.join(to)).unwrap();
    }
}

fn tester() -> Author {
    Author::new("Tester", "tester@example.invalid")
}

fn id(title: &str) -> EntryId {
    EntryId::derived(&[title.as_bytes()])
}

fn entry(title: &str, body: &str) -> Entry {
    let mut entry = Entry::new(
        id(title),
        Form::Source,
        tester(),
        Timestamp::from_millis(1_700_000_000_123),
    );
    (entry.title, entry.body) = (title.into(), body.into());
    entry
}

/// Writes over what `wiki` has now, under the key that each entry has there.
fn batch(wiki: &GitWiki, entries: impl IntoIterator<Item = Entry>) -> Batch {
    let seed = mnemo_host::random_bytes().unwrap();
    let writes = entries.into_iter().map(|mut entry| {
        let before = wiki.get(entry.id).unwrap();
        entry.key = before.as_ref().and_then(|before| before.entry.key.clone());
        let change = Change::new(
            Code::derived(&[&seed]).into(),
            Action::Add,
            tester(),
            entry.updated,
        );
        Write::new(entry, before.map(|before| before.revision), change)
            .screen()
            .unwrap()
    });
    Batch::new(BatchId::from_bytes(seed), writes.collect())
}

fn store(wiki: &GitWiki, entries: impl IntoIterator<Item = Entry>) -> Vec<Version> {
    wiki.refresh().unwrap();
    let outcomes = wiki.apply(&batch(wiki, entries)).unwrap();
    let applied = outcomes
        .iter()
        .map(|outcome| outcome.applied().unwrap_or_else(|| panic!("{outcome:?}")));
    applied.cloned().collect()
}
