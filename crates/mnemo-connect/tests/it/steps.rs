//! The folder and the setting stay until every entry has landed.

use std::sync::Arc;

use mnemo_connect::{self as connect, ConnectReport, Request, Site};
use mnemo_entry::Space;
use mnemo_orchestrator::Memory;
use mnemo_orchestrator::import::Status;
use mnemo_testkit::{Fault, FaultyWiki};
use mnemo_testkit::{Sandbox, json};
use mnemo_wiki::Outcome;

/// The wiki of ACME, and a memory that writes to it.
fn open(fault: Fault) -> (Arc<FaultyWiki>, Memory) {
    let wiki = FaultyWiki::new(fault);
    let (personal, index) = (
        mnemo_wiki::InMemoryWiki::new(None),
        mnemo_index::Index::in_memory().unwrap(),
    );
    let mut setup = mnemo_orchestrator::Setup::new(Arc::new(personal), Arc::new(index), || {
        mnemo_entry::Author::new("Ada Tester", "")
    });
    setup.project = Some(wiki.clone());
    (wiki, Memory::new(setup).unwrap())
}

fn site(sandbox: &Sandbox) -> Site {
    Site::new(sandbox.host(), sandbox.root().join("state"))
}

fn run(memory: &Memory, site: &Site, request: &Request) -> ConnectReport {
    connect::run(memory, site, request, &mut |_| {}).unwrap()
}

#[test]
fn a_wiki_that_does_not_take_an_entry_stops_the_later_steps() {
    for (fault, status) in [
        (
            Fault::Answers("Cache", Outcome::Failed("disk full".into())),
            Some(Status::Failed),
        ),
        (
            Fault::Answers("Cache", Outcome::Refused("read-only".into())),
            Some(Status::Refused),
        ),
        (Fault::GoneAfter(0), None),
    ] {
        let sandbox = Sandbox::new();
        sandbox.remember("project_cache.md", "Warmed at six.\n");
        sandbox.remember("project_window.md", "On Tuesdays.\n");
        let (wiki, memory) = open(fault);

        let report = run(&memory, &site(&sandbox), &Request::default());

        assert!(!report.succeeded());
        let statuses = report
            .import
            .map(|import| [0, 1].map(|at| import.entries[at].status));
        assert_eq!(statuses, status.map(|status| [status, Status::Imported]));
        assert!(sandbox.memory_dir().exists());
        assert!(site(&sandbox).discovery.by_files.enabled);

        wiki.recover();
        assert!(run(&memory, &site(&sandbox), &Request::default()).succeeded());
        assert_eq!(memory.list(&memory.filter()).unwrap().len(), 2);
        assert!(!sandbox.memory_dir().exists());
        assert!(!site(&sandbox).discovery.by_files.enabled);
    }
}

#[test]
fn what_a_chat_writes_during_the_import_is_not_lost() {
    let sandbox = Sandbox::new();
    sandbox.remember("project_cache.md", "Warmed at six.\n");
    let chat = sandbox.clone();
    let (_, memory) = open(Fault::Meanwhile(Arc::new(move || {
        if chat.memory_dir().exists() {
            chat.remember("project_late.md", "Written at the last moment.\n");
        }
    })));

    let report = run(&memory, &site(&sandbox), &Request::default());

    assert_eq!(
        report.import.unwrap().files(Status::Imported),
        ["project_cache.md", "project_late.md"]
    );
    assert!(!sandbox.memory_dir().exists());
}

#[test]
fn a_folder_of_every_project_reaches_a_shared_wiki_only_by_its_path() {
    let sandbox = Sandbox::new();
    let folder = sandbox.home().join("notes");
    sandbox.write(folder.join("project_cache.md"), "Warmed at six.\n");
    let user = sandbox.home().join(".claude/settings.json");
    sandbox.write_json(user, &json!({"autoMemoryDirectory": "~/notes"}));
    let (_, memory) = open(Fault::None);
    let spaces = || -> Vec<Space> {
        memory
            .list(&memory.filter())
            .unwrap()
            .iter()
            .map(|row| row.space)
            .collect()
    };
    let mut site = site(&sandbox);
    site.shared = true;
    let mut request = Request::default();

    let report = run(&memory, &site, &request);
    assert_eq!(spaces(), [Space::Personal]);
    insta::assert_snapshot!(sandbox.scrub(&report.warnings.join("\n")));

    request.path = Some(folder);
    run(&memory, &site, &request);
    assert_eq!(spaces(), [Space::Project]);
}
