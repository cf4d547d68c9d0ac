//! What is flagged before a team reads it, and what an agent may not share.

use mnemo_testkit::{Json, Sandbox, Transcript, json};

use crate::cli::{Cli, with_memory};
use crate::front_ends::call_tool;
use crate::team::{Remote, by_hand, sync, team, titles};

const SICK: &str = "Bo was diagnosed with epilepsy. His salary is 90k.";

fn with_private_notes() -> Sandbox {
    let user = by_hand(with_memory());
    user.remember("project_rota.md", SICK);
    user.remember("project_tools.md", "The tools are in /Users/ada/bin.");
    user.remember("deploy.md", "Run `make ship` after `make test`.");
    user
}

/// Runs a command, and records the lines that lead its result and those on flagged files.
fn record(transcript: &mut Transcript, run: mnemo_testkit::Run) {
    let mut output = run.ok();
    assert!(output.stdout.starts_with("summary: "), "{output}");
    let lead = 1 + output
        .stdout
        .lines()
        .skip(1)
        .take_while(|line| line.starts_with(' '))
        .count();
    let lines = output
        .stdout
        .lines()
        .enumerate()
        .filter(|(at, line)| *at < lead || line.contains("flagged"));
    (output.stdout, output.stderr) = (
        lines.map(|(_, line)| format!("{line}\n")).collect(),
        String::new(),
    );
    transcript.record(&output);
}

#[test]
fn a_summary_leads_and_one_flag_keeps_what_it_flags_personal() {
    let ada = with_private_notes();
    let (remote, mut transcript) = (Remote::new(&ada, "team"), Transcript::new(&ada));
    record(
        &mut transcript,
        ada.mnemo("connect --project ACME --dry-run"),
    );
    assert_eq!(
        ada.json("connect --project ACME --dry-run")["summary"]["flagged"]["home-path"],
        json!(["project_tools.md"])
    );
    record(
        &mut transcript,
        ada.mnemo("connect --project ACME --personal-flagged --wiki")
            .arg(&remote.path),
    );
    remote.assert_lacks(&["epilepsy", "/Users/ada"]);
    ada.mnemo("knowledge move deploy.md --to project").ok();
    assert_eq!(
        titles(&ada),
        ["CI logs", "Deploy", "Release window", "Run the tests first"]
    );
    insta::assert_snapshot!(transcript);
}

#[test]
fn entries_of_an_earlier_import_are_flagged_when_the_wiki_is_first_shared() {
    let mut transcript = None;
    for flags in ["--personal-flagged", ""] {
        let ada = with_private_notes();
        ada.mnemo("connect --project ACME").ok();
        let (remote, transcript) = (
            Remote::new(&ada, "team"),
            transcript.insert(Transcript::new(&ada)),
        );
        record(
            transcript,
            ada.mnemo(&format!("connect {flags} --wiki"))
                .arg(&remote.path),
        );
        assert_eq!(remote.everything().contains("epilepsy"), flags.is_empty());
        assert_eq!(ada.search("epilepsy").len(), 1);
    }
    insta::assert_snapshot!(transcript.unwrap());
}

#[test]
fn an_agent_keeps_a_persons_matters_personal_and_a_person_can_share_them() {
    let (remote, ada, _bo) = team();
    let mut transcript = Transcript::new(&ada);
    let stored = call_tool(
        &ada,
        "memory_write",
        json!({"title": "Rota", "body": SICK, "scope": "project"}),
    );
    assert!(
        stored.contains("desk layer") && stored.contains("knowledge move ME-D2 --to project"),
        "{stored}"
    );
    ada.remember("project_cover.md", "Cy is on sick leave.");
    for words in [
        "add --type feedback --title Pay --body 'Cy earns 80k.'",
        "edit ACME-D3 --body 'Cy was let go.'",
        "move ME-D2 --to project",
        "import-local --keep",
    ] {
        transcript.run(
            ada.mnemo(&format!("knowledge {words}"))
                .var("CLAUDECODE", "1"),
        );
    }
    sync(&[&ada]);
    remote.assert_lacks(&["epilepsy", "80k", "let go", "sick leave"]);
    assert_eq!(
        ada.json("knowledge move ME-D2 --to project")["written"].column("space"),
        ["project", "personal"]
    );
    insta::assert_snapshot!(transcript);
}
