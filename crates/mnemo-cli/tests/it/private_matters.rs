//! What is flagged before a team reads it, and what an agent may not share.

use mnemo_testkit::{Json, Sandbox, Transcript, json};

use crate::cli::{Cli, with_memory};
use crate::front_ends::{call_tool, tool_result};
use crate::team::{Remote, by_hand, replace, sync, team, teammate, titles};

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
fn entries_that_met_no_gate_pass_it_when_the_wiki_is_first_shared() {
    let ada = with_private_notes();
    ada.mnemo("connect --project ACME").ok();
    ada.write(ada.wiki_dir().join("pay.md"), "# Pay\n\nCy earns 80k.\n");
    ada.write(
        ada.wiki_dir().join("plan.md"),
        "---\nprivate: yes\n---\nA pangolin.\n",
    );
    ada.mnemo("knowledge list").ok();
    let (remote, mut transcript) = (Remote::new(&ada, "team"), Transcript::new(&ada));
    record(
        &mut transcript,
        ada.mnemo("connect --wiki").arg(&remote.path),
    );
    remote.assert_lacks(&["epilepsy", "80k", "pangolin"]);
    assert!(remote.everything().contains("/users/ada"));
    for word in ["epilepsy", "80k", "pangolin"] {
        assert!(ada.search(word)[0].starts_with("ME-"), "{word}");
    }
    insta::assert_snapshot!(transcript);
}

#[test]
fn a_new_address_of_the_same_wiki_takes_nothing_from_the_team() {
    let (remote, ada, bo) = team();
    remote.commit(|web| _ = web.write("cover.md", "# Cover\n\nCy is on sick leave.\n"));
    sync(&[&ada]);
    let moved = remote.path.with_file_name("moved.git");
    ada.git([
        "clone",
        "--quiet",
        "--bare",
        remote.path.as_str(),
        moved.as_str(),
    ]);
    ada.mnemo("connect --wiki").arg(&moved).ok();
    sync(&[&bo]);
    assert_eq!(titles(&ada), titles(&bo));
}

#[test]
fn a_hand_edit_with_a_matter_or_a_mark_stays_here_until_a_person_shares_it() {
    for (old, new) in [
        ("Tuesdays", "Tuesdays. Cy is on sick leave"),
        (
            "\nmnemo: 1\n---\n",
            "\npersonal: true\nmnemo: 1\n---\nA pangolin.\n",
        ),
        ("\ntype: project\n", "\ntype: private\nnote: pangolin\n"),
        (
            "\nmnemo: 1\n",
            "\npaths: [\"/opt/pangolin/a.rs\"]\nmnemo: 1\n",
        ),
    ] {
        let (remote, ada, bo) = team();
        let page = ada.json("knowledge show 'Release window'");
        let key = page["key"].text();
        replace(&ada, page["path"].text(), old, new);
        bo.mnemo(&format!("knowledge edit {key} --kind manual"))
            .ok();
        sync(&[&bo]);
        let held = ada.mnemo("sync").ok();
        assert!(
            held.mentions(&format!("mnemo-cli move {key} --to project")),
            "{held}"
        );
        assert_eq!(ada.json(&format!("knowledge show {key}"))["kind"], "manual");
        let share = || ada.mnemo(&format!("knowledge move {key} --to project"));
        share().var("CLAUDECODE", "1").output();
        sync(&[&ada]);
        remote.assert_lacks(&["sick leave", "pangolin"]);
        assert!(titles(&bo).contains(&"Release window".to_owned()));

        share().ok();
        sync(&[&ada]);
        let all = remote.everything();
        assert!(
            all.contains("sick leave") || all.contains("pangolin"),
            "{new}"
        );
    }
}

#[test]
fn a_tool_call_that_was_closed_wrongly_or_names_a_path_of_this_machine_is_refused() {
    let (remote, ada, _bo) = team();
    let write = |body: &str, path: &str| {
        tool_result(
            &ada,
            "memory_write",
            json!({"title": "Tea", "body": body, "paths": [path]}),
        )
        .to_string()
    };
    let stray = write("A pangolin.</body><parameter name=\"type\">user", "src");
    assert!(stray.contains("piece of the tool call"), "{stray}");
    let outside = write("A pangolin.", ada.home().join("notes/a.md").as_str());
    assert!(outside.contains("leads out of the checkout"), "{outside}");
    ada.write("src/a.rs", "");
    write(
        "Before `</body>`.",
        &format!("{}/src/a.rs,/src/*.js", ada.checkout()),
    );
    assert_eq!(
        ada.json("knowledge show Tea")["paths"],
        json!(["src/a.rs", "src/*.js"])
    );
    sync(&[&ada]);
    remote.assert_lacks(&["pangolin", ada.home().as_str()]);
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
        stored.contains("personal layer") && stored.contains("mnemo-cli move ME-D2 --to project"),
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

#[test]
fn a_sync_says_how_to_settle_a_held_hand_edit() {
    let (_remote, ada, _bo) = team();
    let page = ada.json("knowledge show 'Release window'");
    replace(
        &ada,
        page["path"].text(),
        "Tuesdays",
        "Tuesdays. Cy is on sick leave",
    );
    let mut transcript = Transcript::new(&ada);
    transcript.run(ada.mnemo("sync"));
    insta::assert_snapshot!(transcript);
}

#[test]
fn a_joiner_publishes_nothing_unseen_also_when_the_first_run_stops() {
    let (remote, ada, _bo) = team();
    let cy = teammate(&ada, "Cy");
    cy.remember("project_gripes.md", "The pangolin module is a mess.");
    cy.remember("project_rota.md", SICK);
    cy.remember("feedback_late.md", "</private>");
    cy.write(".claude/agent-memory/tester/project_own.md", "A tapir.");
    assert_eq!(
        cy.json("connect --dry-run --exclude feedback_late.md")["publishes"],
        json!([])
    );
    cy.mnemo("connect").exits(1);
    cy.remember("feedback_late.md", "Skip the wombat review.");
    let mut transcript = Transcript::new(&cy);
    let finished = cy.mnemo("knowledge import-local").ok();
    transcript.record(&finished);
    insta::assert_snapshot!(transcript);
    assert_eq!(cy.archives().len(), 1);
    sync(&[&cy]);
    remote.assert_lacks(&["pangolin", "wombat", "tapir", "epilepsy"]);

    let last = finished.stdout.lines().last().unwrap();
    let command = last.split('`').nth(1).unwrap();
    cy.mnemo(command.strip_prefix("mnemo-cli ").unwrap()).ok();
    cy.remember("project_since.md", "An okapi.");
    cy.mnemo("knowledge import-local").ok();
    let all = remote.everything();
    assert!(
        ["pangolin", "wombat", "tapir", "okapi"]
            .iter()
            .all(|word| all.contains(word))
    );
    remote.assert_lacks(&["epilepsy"]);
}

#[test]
fn a_joiner_who_names_the_wiki_or_shares_a_file_has_the_notes_routed_by_type() {
    let (remote, ada, _bo) = team();
    for (name, flag, value) in [
        ("Cy", "--wiki", remote.path.as_str()),
        ("Di", "--share", "notes.md"),
    ] {
        let user = teammate(&ada, name);
        user.remember("project_own.md", format!("The pangolin of {name}."));
        user.mnemo("connect").args([flag, value]).ok();
        assert!(
            remote
                .everything()
                .contains(&format!("pangolin of {}", name.to_lowercase()))
        );
    }
}
