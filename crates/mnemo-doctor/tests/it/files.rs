//! Missing, long and broken files.

use std::fs;

use mnemo_doctor::{Code, SurfaceKind};
use mnemo_testkit::Sandbox;

use crate::{checkup, connect, findings};

#[test]
fn it_works_in_a_folder_that_has_nothing() {
    let sandbox = Sandbox::new().plain_folder("empty");
    assert_eq!(checkup(&sandbox).findings, []);
}

#[test]
fn the_limit_in_units_counts_utf16() {
    let sandbox = Sandbox::new();
    sandbox.remember("MEMORY.md", format!("{}\nlast\n", "漢".repeat(24_995)));
    assert!(findings(&sandbox, Code::IndexOverLimit).is_empty());
    sandbox.remember("MEMORY.md", format!("{}\nlast\n", "🙂".repeat(12_498)));
    assert_eq!(
        findings(&sandbox, Code::IndexOverLimit)[0].details,
        ["last"]
    );
}

#[test]
fn broken_files_of_mnemos_are_findings() {
    let sandbox = Sandbox::new();
    let wiki = connect(&sandbox).projects_dir().join("ACME/.mnemo-wiki");
    for file in [
        sandbox.path(".git/mnemo.json"),
        sandbox.path(".mnemo.json"),
        sandbox.home().join(".claude.json"),
        sandbox.config_dir().join("config.json"),
    ] {
        let sound = fs::read(&file).unwrap_or_default();
        sandbox.write(&file, "{ broken");
        let found = findings(&sandbox, Code::BrokenFile).into_iter();
        assert_eq!(Vec::from_iter(found.map(|it| it.place)), [file.as_str()]);
        sandbox.write(&file, sound);
    }
    sandbox.write(wiki.join("catalog"), "junk");
    let surfaces = checkup(&sandbox).surfaces.into_iter();
    let wikis = surfaces.filter(|surface| surface.kind == SurfaceKind::Wiki);
    assert_eq!(Vec::from_iter(wikis.map(|wiki| wiki.items)), [3]);
    fs::remove_file(wiki.join("journal")).unwrap();
    fs::create_dir(wiki.join("journal")).unwrap();
    assert_eq!(findings(&sandbox, Code::BrokenFile).len(), 1);
}

#[test]
fn the_manual_has_every_code() {
    let manual = include_str!("../../../../docs/reference/doctor.md");
    for code in Code::ALL {
        assert!(manual.contains(&format!("`{code}`")), "{code}");
    }
}
