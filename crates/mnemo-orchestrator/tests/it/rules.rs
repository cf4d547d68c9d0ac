//! Rules about shell commands.

use mnemo_entry::EntryType;
use mnemo_orchestrator::{Command, Destination, Edit, Layer, Memory, NewEntry};
use mnemo_testkit::json;

use crate::rig::Rig;

fn rule(title: &str, body: &str, commands: &[&str]) -> NewEntry {
    let mut new = NewEntry::new(title, body);
    new.entry_type = Some(EntryType::Feedback);
    new.commands = commands.iter().map(|it| (*it).to_owned()).collect();
    new
}

fn stating(name: &str, pattern: &str) -> Command {
    let mut edit = Edit::default();
    edit.commands = Some(vec![pattern.to_owned()]);
    Command::Edit(name.into(), edit)
}

fn stopping(rig: &Rig, line: &str, subagent: Option<&str>) -> Vec<String> {
    let words = |command: &str| command.split(' ').map(str::to_owned).collect();
    let commands = Vec::from_iter(line.split(" && ").map(words));
    let rules = rig.memory.rules_for(&commands, subagent).unwrap();
    rules.into_iter().map(|rule| rule.row.title).collect()
}

fn remarks(rig: &Rig, command: Command) -> String {
    let remarks = rig.memory.run(command).unwrap().remarks;
    rig.memory.refresh().unwrap();
    remarks
        .iter()
        .map(|it| it.worded(&Default::default()))
        .collect()
}

#[test]
fn a_rule_follows_its_edits_a_move_an_undo_and_a_delete() {
    let rig = Rig::new();
    let mut new = rule("Stash", "Never run `git stash`.", &[]);
    new.scope = Some(Layer::Desk);
    assert!(
        remarks(&rig, Command::Add(new)).contains("`git stash *`; that comes from its backticks")
    );
    assert_eq!(stopping(&rig, "cd a && git stash -u", None), ["Stash"]);

    assert!(remarks(&rig, stating("stash", "none")).contains("no longer stops"));
    remarks(
        &rig,
        Command::Move(vec!["stash".into()], Destination::Project),
    );
    assert!(stopping(&rig, "git stash", None).is_empty());

    let edit = rig.run(stating("stash", "git stash pop *"));
    assert_eq!(rig.show("stash")["stops"], json!(["git stash pop *"]));
    assert_eq!(stopping(&rig, "git stash pop", None), ["Stash"]);
    rig.undo(&edit);
    rig.memory.refresh().unwrap();
    assert!(stopping(&rig, "git stash pop", None).is_empty());

    remarks(&rig, stating("stash", ""));
    assert_eq!(stopping(&rig, "git stash", None), ["Stash"]);
    remarks(&rig, Command::Delete(vec!["stash".into()]));
    assert!(stopping(&rig, "git stash", None).is_empty());
}

#[test]
fn an_agent_sharpens_a_rule_and_cannot_switch_it_off() {
    let rig = Rig::new();
    remarks(
        &rig,
        Command::Add(rule("Manager", "We have pnpm.", &["npm *"])),
    );
    let mut setup = rig.memory.setup().clone();
    setup.for_agent = true;
    let agent = Memory::new(setup).unwrap();
    for off in ["none", ""] {
        let error = agent.run(stating("manager", off)).unwrap_err().to_string();
        assert!(error.contains("only a person"), "{error}");
    }
    agent.run(stating("manager", "npm install *")).unwrap();
    assert_eq!(rig.show("manager")["stops"], json!(["npm install *"]));
}

#[test]
fn a_supersede_names_the_commands_that_are_no_longer_stopped() {
    let rig = Rig::new();
    for (title, pattern) in [("Kept", "npm *"), ("Twin", "npm *"), ("Other", "yarn *")] {
        remarks(&rig, Command::Add(rule(title, title, &[pattern])));
    }
    let retire = |name: &str| remarks(&rig, Command::Supersede("kept".into(), vec![name.into()]));
    assert!(!retire("twin").contains("stopped"));
    let said = retire("other");
    assert!(
        said.contains("replaced entries stopped `yarn *`, and"),
        "{said}"
    );
}

#[test]
fn a_subagents_rule_stops_only_that_subagent() {
    let (rig, mut new) = (
        Rig::new(),
        rule("Read only", "Change nothing.", &["git commit *"]),
    );
    new.agent = Some("reviewer".to_owned());
    remarks(&rig, Command::Add(new));
    assert_eq!(
        stopping(&rig, "git commit", Some("reviewer")),
        ["Read only"]
    );
    assert!(stopping(&rig, "git commit", None).is_empty());
}

#[test]
fn commands_are_checked_and_screened() {
    let rig = Rig::new();
    let add = |pattern: &str| {
        rig.memory
            .run(Command::Add(rule("Deploys", "Ask first.", &[pattern])))
    };
    assert!(
        add("* *")
            .unwrap_err()
            .to_string()
            .contains("matches nearly every command")
    );
    let token = ["ghp", "_", "x7Kq2LmP9vRt4WzB8nYc3HdF6jGs1AeU5oXi"].concat();
    let refusal = add(&format!("deploy --token \"{token}\" *")).unwrap_err();
    assert!(!refusal.to_string().contains(&token));
    add("deploy <private>hidden-host</private> *").unwrap();
    assert_eq!(rig.show("deploys")["commands"], json!(["deploy *"]));
}

#[test]
fn an_import_states_and_derives_and_tidy_reports_the_rest_until_a_verdict() {
    let rig = Rig::new();
    for (name, field, body) in [
        ("manager", "commands: [npm *, '*']\n", "We have pnpm."),
        ("history", "", "Never run `git push --force`."),
        ("trunk", "", "Never `git push` to main."),
    ] {
        let file = format!("---\nname: {name}\ntype: feedback\n{field}---\n{body}\n");
        rig.remember(&format!("{name}.md"), file);
    }
    rig.import();
    let unenforced = || {
        let items = rig.memory.tidy_items().unwrap().into_iter();
        let mut evidence = Vec::from_iter(
            items
                .filter(|it| it.reason.as_str() == "unenforced")
                .map(|it| it.evidence),
        );
        evidence.sort();
        evidence
    };
    let [ignored, doubtful] = <[String; 2]>::try_from(unenforced()).unwrap();
    assert!(ignored.contains("nearly every") && doubtful.contains("`git push *`"));
    assert_eq!(
        stopping(&rig, "npm ci && git push origin main --force", None).len(),
        2
    );
    assert!(stopping(&rig, "git push", None).is_empty());

    rig.run(Command::Keep(vec![("trunk".into(), Default::default())]));
    assert_eq!(unenforced(), [ignored]);
}
