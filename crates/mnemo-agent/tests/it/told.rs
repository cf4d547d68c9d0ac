//! The log of what chats were told, and the mutes.

use std::time::{Duration, SystemTime};

use mnemo_agent::told::{self, Occasion, ToldChat, Verdict};
use mnemo_local::{Asker, Local, MutedBy, Session, Store};
use mnemo_orchestrator::{Command, NewEntry, Search};
use mnemo_testkit::{Sandbox, Utf8Path, Utf8PathBuf, json};

use crate::chat::{connected, context, memory, prompt, reply, start};
use crate::passages::{add, read};

const QUESTION: &str = "When is the release window?";

fn session(sandbox: &Sandbox, asker: Asker) -> Session {
    Local::open(sandbox.host()).unwrap().session(asker).unwrap()
}

fn chats(sandbox: &Sandbox) -> Vec<ToldChat> {
    let session = session(sandbox, Asker::Command);
    told::chats(session.local(), session.memory(), None).unwrap()
}

fn why(sandbox: &Sandbox, entry: &str) -> told::Explanation {
    let session = session(sandbox, Asker::Command);
    told::why(session.local(), session.memory(), entry, None).unwrap()
}

fn verdicts(sandbox: &Sandbox, entry: &str) -> Vec<Verdict> {
    let moments = why(sandbox, entry).chats.remove(0).moments;
    moments.iter().map(|it| it.notes[0].verdict).collect()
}

fn log_files(sandbox: &Sandbox) -> Vec<Utf8PathBuf> {
    let local = Local::open(sandbox.host()).unwrap();
    let cache = local.cache_name(local.connected());
    let logs = local.data().store().told(local.checkout(), &cache);
    logs.newest_first().into_iter().map(|it| it.1).collect()
}

#[test]
fn a_chat_is_listed_with_each_moment_its_reason_and_its_cost() {
    let sandbox = connected();
    reply(&sandbox, start());
    add(&sandbox, "Cents", "Amounts in src/ledger.rs are cents.");
    let text = context(&sandbox, read(&sandbox, "src/ledger.rs", "")).unwrap();
    context(&sandbox, read(&sandbox, "src/ledger.rs", ""));

    let [chat] = &chats(&sandbox)[..] else {
        panic!("one chat");
    };
    let [brief, file] = &chat.moments[..] else {
        panic!("{chat:?}");
    };
    assert_eq!(chat.agent.as_deref(), Some("claude"));
    assert_eq!((brief.occasion, brief.briefed.len()), (Occasion::Brief, 3));
    assert_eq!(file.words(), "the file src/ledger.rs");
    assert_eq!(file.tokens, text.chars().count().div_ceil(4));
    assert!(chat.tokens.abs_diff(brief.tokens + file.tokens) <= 1);
    assert!(file.notes[0].why.contains("about this file"), "{file:?}");
    assert_eq!(
        file.notes[0].passages,
        ["Amounts in src/ledger.rs are cents."]
    );

    let session = session(&sandbox, Asker::Command);
    let named = |name| told::chats(session.local(), session.memory(), Some(name));
    assert!(named("one").is_ok() && named(&chat.chat).is_ok() && named("two").is_err());
}

#[test]
fn another_checkout_and_another_profile_have_their_own_chats() {
    let sandbox = connected();
    reply(&sandbox, start());
    let config = sandbox.home().join("work-claude");
    std::fs::create_dir_all(&config).unwrap();
    let others = [
        sandbox.second_checkout("other"),
        sandbox.clone().with_var("CLAUDE_CONFIG_DIR", &config),
    ];
    for other in others {
        let local = Local::open(other.host()).unwrap();
        let session = local.session_in(Some(&"ACME".parse().unwrap()), Asker::Command);
        let chats = told::chats(&local, session.unwrap().memory(), None);
        assert!(chats.unwrap().is_empty());
    }
    assert_eq!(chats(&sandbox).len(), 1);
}

#[test]
fn each_reason_for_silence_is_explained() {
    let sandbox = connected();
    reply(&sandbox, start());
    add(&sandbox, "Cents", "Amounts in src/ledger.rs are cents.");
    add(&sandbox, "Stalls", "It stalls in frost.");
    for _ in 0..2 {
        context(&sandbox, read(&sandbox, "src/ledger.rs", ""));
    }
    assert_eq!(
        verdicts(&sandbox, "Cents"),
        [Verdict::Told, Verdict::ToldBefore]
    );
    assert_eq!(verdicts(&sandbox, "Stalls"), []);
    assert_eq!(verdicts(&sandbox, "ACME-D2"), [Verdict::InBrief]);

    let titles = Vec::from_iter((0..8).map(|number| format!("Lamp {number}")));
    for title in &titles {
        add(
            &sandbox,
            title,
            &format!("{title} in src/lamp.rs flickers at dusk."),
        );
    }
    context(&sandbox, read(&sandbox, "src/lamp.rs", ""));
    let all = Vec::from_iter(titles.iter().flat_map(|title| verdicts(&sandbox, title)));
    assert!(
        all.contains(&Verdict::Told) && all.contains(&Verdict::NoRoom),
        "{all:?}"
    );

    // The first row of a name counts, and no passage passes this bar.
    let fitted = include_str!("../../../mnemo-index/src/search/delivery/weights.tsv");
    sandbox.write("weights.tsv", format!("bar\t1.1\n{fitted}"));
    let strict = sandbox.clone().with_var("MNEMO_TUNING", sandbox.checkout());
    assert_eq!(
        context(&strict, prompt("Why does it stall in frost?")),
        None
    );
    assert_eq!(verdicts(&sandbox, "Stalls"), [Verdict::BelowBar]);

    let mut note = NewEntry::new("Nozzles", "They clog.");
    note.agent = Some("gardener".to_owned());
    let in_beds = sandbox.clone().with_var("MNEMO_AREA", "beds");
    let added = memory(&in_beds).run(Command::Add(note)).unwrap();
    let limits = why(&sandbox, &added.written[0].id.to_string())
        .limits
        .join("\n");
    assert!(
        limits.contains("subagent gardener") && limits.contains("area beds"),
        "{limits}"
    );
}

#[test]
fn a_mute_for_a_file_leaves_other_files_and_is_undone() {
    let sandbox = connected();
    add(
        &sandbox,
        "Cents",
        "src/ledger.rs and src/bank.rs count in cents.",
    );
    let (ledger, bank) = (
        read(&sandbox, "src/ledger.rs", ""),
        read(&sandbox, "src/bank.rs", ""),
    );
    let (user, file) = (
        session(&sandbox, Asker::Command),
        Utf8Path::new("src/ledger.rs"),
    );
    assert!(user.mute("Cents", Some("src/missing.rs".into())).is_err());
    user.mute("Cents", Some(file)).unwrap();
    assert_eq!(context(&sandbox, ledger.clone()), None);
    assert_eq!(verdicts(&sandbox, "Cents"), [Verdict::Muted]);
    assert_eq!(
        why(&sandbox, "Cents").limits,
        ["it is muted for src/ledger.rs by you"]
    );

    let mut elsewhere = bank;
    elsewhere["session_id"] = json!("two");
    assert!(context(&sandbox, elsewhere).is_some());
    user.unmute("Cents", Some(file)).unwrap();
    assert!(context(&sandbox, ledger).is_some());
}

#[test]
fn a_note_muted_altogether_comes_only_when_asked_for() {
    let sandbox = connected();
    let is_briefed = || {
        reply(&sandbox, start())
            .unwrap()
            .to_string()
            .contains("Release window")
    };
    assert!(is_briefed());
    let user = session(&sandbox, Asker::Command);
    user.mute("ACME-D2", None).unwrap();
    assert!(!is_briefed());
    std::fs::remove_dir_all(user.local().data().store().root()).unwrap();
    assert_eq!(context(&sandbox, prompt(QUESTION)), None);
    assert!(
        !user
            .search(&Search::new("release window"))
            .unwrap()
            .hits
            .is_empty()
    );
    assert!(context(&sandbox, prompt("Read me ACME-D2")).is_some());
    user.unmute("ACME-D2", None).unwrap();
    assert!(is_briefed());
}

#[test]
fn an_agent_neither_takes_over_nor_ends_a_persons_mute() {
    let sandbox = connected();
    let [user, agent] = [Asker::Command, Asker::Chat].map(|asker| session(&sandbox, asker));
    let by = || Vec::from_iter(user.local().mutes().unwrap().iter().map(|it| it.by));
    agent.mute("ACME-D2", None).unwrap();
    assert_eq!(by(), [MutedBy::Agent]);
    user.mute("ACME-D2", None).unwrap();
    agent.mute("ACME-D2", None).unwrap();
    assert!(agent.unmute("ACME-D2", None).is_err());
    assert_eq!(by(), [MutedBy::Person]);
}

#[test]
fn a_damaged_file_of_mutes_stops_no_chat_and_is_not_overwritten() {
    let sandbox = connected();
    let user = session(&sandbox, Asker::Command);
    let file = sandbox.write(user.local().data().mutes(), "{junk");
    assert!(context(&sandbox, prompt(QUESTION)).is_some());
    assert!(user.mute("ACME-D2", None).is_err());
    assert_eq!(sandbox.read(file), "{junk");
}

#[test]
fn the_log_has_no_secret_and_no_text() {
    let sandbox = connected();
    add(&sandbox, "Cents", "Amounts in ledger.rs are cents.");
    let secret = ["ghp", "R7mQ2xVb9KpL4sTn8WcY3dHf6JzA1uEg5NoX"].join("_");
    let mut event = read(&sandbox, &format!("{secret}/ledger.rs"), "");
    for field in ["session_id", "agent_id", "agent_type"] {
        event[field] = json!(secret);
    }
    context(&sandbox, event);
    let file = log_files(&sandbox).remove(0);
    let log = format!("{file} {}", sandbox.read(&file));
    assert!(log.contains("[redacted]/ledger.rs"), "{log}");
    assert!(
        !log.contains(&secret) && !log.to_lowercase().contains("cents"),
        "{log}"
    );
}

#[test]
fn a_long_log_is_shortened_and_keeps_its_cost() {
    let sandbox = connected();
    context(&sandbox, prompt(QUESTION)).unwrap();
    let file = log_files(&sandbox).remove(0);
    sandbox.write(&file, sandbox.read(&file).repeat(2000));
    let before = chats(&sandbox)[0].tokens;
    assert_eq!(context(&sandbox, prompt(QUESTION)), None);
    let after = chats(&sandbox).remove(0);
    assert!(sandbox.read(&file).len() < 300 << 10);
    assert_eq!(
        (after.tokens, after.moments[0].occasion),
        (before, Occasion::Earlier)
    );
}

#[test]
fn old_logs_and_those_beyond_the_limit_are_swept() {
    let sandbox = connected();
    context(&sandbox, prompt(QUESTION)).unwrap();
    let (file, data) = (
        log_files(&sandbox).remove(0),
        Local::open(sandbox.host()).unwrap(),
    );
    let long_ago = SystemTime::now() - Duration::from_secs(86_400) * (Store::LOG_DAYS + 1);
    let open = std::fs::File::options().write(true).open(&file);
    open.unwrap().set_modified(long_ago).unwrap();
    data.data().sweep();
    assert!(!file.exists());

    for number in 0..Store::MOST_LOGS + 5 {
        sandbox.write(file.with_file_name(format!("{number}.jsonl")), "");
    }
    data.data().sweep();
    assert_eq!(log_files(&sandbox).len(), Store::MOST_LOGS);
}
