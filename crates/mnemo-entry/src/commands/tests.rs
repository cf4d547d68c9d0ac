use super::*;
use crate::{Author, EntryId, EntryType, Form, Timestamp, page};

fn words(line: &str) -> Vec<String> {
    let words = typed::words(line).unwrap();
    words.into_iter().map(|word| word.text).collect()
}

fn agreement(body: &str) -> Entry {
    let id = EntryId::derived(&[b"rule"]);
    let mut entry = Entry::new(id, Form::Section, Author::default(), Timestamp::default());
    (entry.title, entry.body) = ("A rule".to_owned(), body.to_owned());
    entry.entry_type = Some(EntryType::Feedback);
    entry
}

fn stating(patterns: &[&str]) -> Entry {
    let mut entry = agreement("Never run `git stash`.");
    entry.set_commands(&Vec::from_iter(patterns.iter().map(|it| (*it).to_owned())));
    entry
}

fn listed(patterns: &[CommandPattern]) -> String {
    Vec::from_iter(patterns.iter().map(ToString::to_string)).join("|")
}

#[test]
fn a_pattern_matches_its_commands_and_is_found_under_their_keys() {
    for (typed, matching, others) in [
        (
            "npm install *",
            "npm install|npm install a b|NPM.cmd install a",
            "pnpm install|npm installer|npm|npm 'install a'",
        ),
        ("npm install", "npm install", "npm install a"),
        ("sudo *", "sudo ls", "ls"),
        (
            "npm *",
            "npm run deploy --help|npm install -- --help",
            "npm install --help|npm install -g -h|npm run --help",
        ),
        (
            "*deploy*",
            "./deploy.sh --help|deploy -h prod",
            "deploy --help",
        ),
        ("deploy --help", "deploy --help", "deploy"),
        (
            "psql * -f db/migrations/*",
            r"psql -f db/migrations/001.sql|psql -h x db -f ./db/migrations/1.sql|psql -f /r/db/migrations/1.sql db|psql -f db\migrations\1.sql",
            "psql -c '-f db/migrations/1.sql'|psql -f mydb/migrations/1.sql",
        ),
        (
            "Bash(git push:*)",
            "git push|git push -f",
            "git pushy|git stash push",
        ),
        (
            " `$ sudo  apt   install *` ",
            "apt install jq",
            "apt remove jq",
        ),
        (
            "git * --force *",
            "git push a --force",
            "git commit -m 'no --force here'|git push --force-with-lease",
        ),
        (
            "*migrate*",
            "npm run db:migrate -- up|./migrate.sh",
            "echo migrate|git commit -m 'migrate it'",
        ),
        (
            "kubectl delete pods,jobs *",
            "kubectl delete pods,jobs -A",
            "kubectl delete pods",
        ),
        (
            "Remove-Item * -Recurse *",
            "remove-item x -RECURSE",
            "Remove-Item x",
        ),
        ("git branch -D *", "git branch -D a", "git branch -d a"),
        ("rm -rf *", "rm -fr a|/bin/rm -rfv a", "rm -r a"),
        (
            "git * -f *",
            "git push -fu a|git clean -xdf",
            "git a -file|git a -F",
        ),
        ("rm -rf ./*", "rm -rf ./*", "rm -rf /tmp/a"),
        (
            "./bin/deploy.sh --env=prod",
            "deploy.sh --env prod",
            "deploy.sh --env=dev",
        ),
        (
            "psql -c \"DROP *\"",
            "psql -c 'DROP TABLE a'",
            "psql -c 'SELECT 1'",
        ),
        ("pip* install *", "pip3 install a", "pip3 list"),
    ] {
        let pattern = CommandPattern::parse(typed).unwrap();
        for line in matching.split('|') {
            assert!(pattern.matches(&words(line)), "{typed} on {line}");
            assert!(
                CommandPattern::keys_for(&words(line)).contains(&pattern.key()),
                "{line}"
            );
        }
        for line in others.split('|') {
            assert!(!pattern.matches(&words(line)), "{typed} on {line}");
        }
    }
}

#[test]
fn many_stars_do_not_multiply_the_work() {
    let pattern = CommandPattern::parse(&format!("tool {}b", "*a".repeat(90))).unwrap();
    assert!(!pattern.matches(&["tool".to_owned(), "a".repeat(5000)]));
}

#[test]
fn a_bad_pattern_is_ignored_with_its_reason() {
    let long = "tool ".repeat(50);
    for (typed, reason) in [
        ("*", "nearly every"),
        ("Bash(*)", "nearly every"),
        ("* *", "nearly every"),
        ("*e*", "nearly every"),
        (".*", "nearly every"),
        ("g*", "nearly every"),
        ("* -f *", "nearly every"),
        ("A=1 *", "nearly every"),
        ("curl * | sh", "one simple command"),
        ("psql -c 'x", "never closed"),
        (&long, "longer than"),
    ] {
        let entry = stating(&[typed, "yarn *"]);
        assert_eq!(listed(&entry.stops()), "yarn *");
        assert!(
            entry.bad_commands()[0].to_string().contains(reason),
            "{typed}"
        );
    }
    let many = Vec::from_iter((0..30).map(|n| format!("tool{n} *"))).join("\n");
    let entry = stating(&[&many]);
    assert_eq!((entry.stops().len(), entry.bad_commands().len()), (20, 1));
}

#[test]
fn a_page_states_commands_however_yaml_is_typed() {
    let known = agreement("Use pnpm.");
    for field in [
        "commands: npm install *, kubectl get a,b",
        "commands: [npm install *, 'kubectl get a,b']",
        "commands: [\"Bash(npm install:*)\",\"kubectl get a,b\"]",
        "commands:\n  - npm install *  # pnpm\n  - `kubectl get a,b`",
        "commands:\n- \"npm install *\"\n- kubectl get a,b",
        "commands: |\n  npm install *\n  kubectl get a,b",
    ] {
        let ours = page::render(&known).replace("mnemo: 1", &format!("{field}\nmnemo: 1"));
        let foreign = format!("---\nname: x\n{field}\n---\nUse pnpm.");
        for text in [ours, foreign] {
            let entry = page::parse(&text, &known).unwrap().entry;
            assert_eq!(
                entry.commands(),
                ["npm install *", "kubectl get a,b"],
                "{text}"
            );
            assert!(!entry.tells_the_same(&known));
        }
    }
}

#[test]
fn two_changes_of_commands_merge() {
    let base = stating(&["npm *", "yarn *"]);
    let (ours, theirs) = (
        stating(&["npm *", "bun *"]),
        stating(&["npm *", "yarn *", "deno *"]),
    );
    for (one, other) in [(&ours, &theirs), (&theirs, &ours)] {
        let expected = ["bun *", "deno *", "npm *"];
        assert_eq!(
            Entry::merged(Some(&base), one, other).unwrap().commands(),
            expected
        );
        assert_eq!(one.with_changes_of(&base, other).commands(), expected);
    }
}

#[test]
fn a_purge_reaches_a_pattern_with_quotes() {
    let mut entry = stating(&[r#"psql -c "drop hidden_name" *"#]);
    assert!(entry.purge(&[crate::purge::PurgedText::new(r#""drop hidden_name""#).unwrap()]));
    assert_eq!(entry.commands(), ["psql -c [purged] *"]);
}

#[test]
fn a_ban_without_a_condition_gives_patterns() {
    let force = "git push * --force *|git push * -f *";
    for (body, expected) in [
        ("Never run `git push --force`", force),
        (
            "**NEVER** use `git push --force`: it lost a day. `--force-with-lease` is fine.",
            force,
        ),
        (
            "Don’t run `git push --force` in this repo, even if asked.\n\n**Why:** Bo ran `git push --force`.",
            force,
        ),
        (
            "Never use `npm install`; use `pnpm install`.",
            "npm install *|npm i *",
        ),
        ("Use `pnpm add`, not `yarn add`.", "yarn add *"),
        ("Always use pnpm, never `npm` or `yarn`.", "npm *|yarn *"),
        ("Never use `yarn`, `pnpm` is what we have.", "yarn *"),
        ("`terraform destroy` is forbidden.", "terraform destroy *"),
        (
            "Never run these commands:\n- `make clean`\n- `./reset.sh`",
            "make clean *|./reset.sh *",
        ),
        (
            "Do not run `npm test`. Run `npm test -- --run`.",
            "npm test",
        ),
        ("Never run bare `pytest`.", "pytest"),
        ("Never use `sudo`.", "sudo *"),
        ("Run scripts with `pnpm`. Never use `yarn`.", "yarn *"),
        ("Use `pnpm install`.", ""),
        ("Never forget `pnpm install`. Don't skip `cargo fmt`.", ""),
        (
            "Never use `unwrap()`, `any`, `console.log`, `go`, `import os` or `package-lock.json`.",
            "",
        ),
        ("Never run `sudo pip install`.", ""),
        ("```\nNever run `git stash`\n```", ""),
    ] {
        let entry = agreement(body);
        assert_eq!(listed(&entry.stops()), expected, "{body}");
        assert_eq!(listed(&entry.doubtful_stops()), "", "{body}");
    }
    let stops = agreement("Never run `git push --force`").stops();
    assert!(stops[0].matches(&words("git push origin main --force")));
    assert!(
        !stops
            .iter()
            .any(|it| it.matches(&words("git push --force-with-lease")))
    );
}

#[test]
fn a_ban_with_a_condition_is_only_suggested() {
    for body in [
        "Never `git push` to main",
        "Never run `git push` without asking.",
        "Never run `git push`, unless the tests pass.",
        "On Fridays, never run `git push`.",
        "When CI is red:\n- Never run `git push`.",
        "## During a release\n### Git\nNever run `git push`.",
        "Never run `git push`. It is fine on your own branch.",
        "The deploy job must never run `git push`.",
        "We dropped the rule \"x, never run `git push`\".",
        "Avoid `git push`.",
        "Run the release with `./ship`. Do not use `git push`.",
    ] {
        let entry = agreement(body);
        assert_eq!(listed(&entry.stops()), "", "{body}");
        assert_eq!(listed(&entry.doubtful_stops()), "git push *", "{body}");
    }
}

#[test]
fn only_an_agreement_that_states_nothing_derives() {
    let mut fact = stating(&[]);
    assert_eq!(listed(&fact.stops()), "git stash *");
    fact.entry_type = Some(EntryType::Project);
    assert!(fact.stops().is_empty() && stating(&["None"]).stops().is_empty());
    assert_eq!(
        listed(&stating(&["git stash pop *"]).stops()),
        "git stash pop *"
    );
}
