//! The folder back end: the conformance suite, hand edits, and what crashes and damage leave.

mod at_scale;
mod damage;
mod hand_edits;

use std::fs;

use camino::Utf8PathBuf;
use mnemo_entry::{Author, Entry, EntryId, Form, Timestamp};
use mnemo_wiki::{Action, Batch, BatchId, Change, Code, Version, WikiClient, Write, conformance};
use mnemo_wiki_folder::FolderWiki;

#[test]
fn the_folder_wiki_conforms() {
    let scratch = tempfile::tempdir().unwrap();
    let mut serial = 0;
    conformance::run(|project| {
        serial += 1;
        FolderWiki::new(
            format!("{}/{serial}", scratch.path().display()),
            Some(project.clone()),
        )
    });
}

struct Folder {
    root: Utf8PathBuf,
    _scratch: tempfile::TempDir,
}

impl Folder {
    fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        Self {
            root: Utf8PathBuf::try_from(scratch.path().join("wiki")).unwrap(),
            _scratch: scratch,
        }
    }

    /// A new handle each time, as a new process has.
    fn wiki(&self) -> FolderWiki {
        FolderWiki::new(&self.root, "ACME".parse().ok())
    }

    fn write(&self, title: &str, body: &str) -> Version {
        write(&self.wiki(), title, body)
    }

    fn get(&self, title: &str) -> Version {
        self.wiki().get(id(title)).unwrap().unwrap()
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.root.join(file)).unwrap()
    }

    fn replace(&self, file: &str, from: &str, to: &str) {
        let text = self.read(file);
        assert!(text.contains(from), "{text}");
        fs::write(self.root.join(file), text.replace(from, to)).unwrap();
    }

    fn log(&self) -> Vec<Version> {
        let mut versions = Vec::new();
        mnemo_wiki::follow::<mnemo_wiki::WikiError>(&self.wiki(), None, |page| {
            versions.extend(page.versions);
            Ok(())
        })
        .unwrap();
        versions
    }

    fn set_aside(&self) -> Vec<String> {
        let found = fs::read_dir(self.root.join(".mnemo-wiki/set-aside"))
            .into_iter()
            .flatten();
        found
            .map(|file| fs::read_to_string(file.unwrap().path()).unwrap())
            .collect()
    }
}

fn id(title: &str) -> EntryId {
    EntryId::derived(&[title.as_bytes()])
}

fn write(wiki: &FolderWiki, title: &str, body: &str) -> Version {
    let before = wiki.get(id(title)).unwrap();
    let author = Author::new("Tester", "");
    let blank = Entry::new(
        id(title),
        Form::Source,
        author.clone(),
        Timestamp::default(),
    );
    let mut entry = before
        .as_ref()
        .map_or(blank, |version| version.entry.clone());
    (entry.title, entry.body) = (title.into(), body.into());
    let seed = mnemo_host::random_bytes().unwrap();
    let change = Change::new(
        Code::derived(&[&seed]).into(),
        Action::Add,
        author,
        Timestamp::default(),
    );
    let write = Write::new(entry, before.map(|version| version.revision), change)
        .screen()
        .unwrap();
    wiki.apply(&Batch::new(BatchId::from_bytes(seed), vec![write]))
        .unwrap()[0]
        .applied()
        .unwrap()
        .clone()
}
