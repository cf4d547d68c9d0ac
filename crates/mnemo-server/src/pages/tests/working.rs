//! The pages as a place to work.

use mnemo_entry::{EntryType, Form, Timestamp};
use mnemo_orchestrator::import::{Options, Source};
use mnemo_orchestrator::{Command, NewEntry};
use mnemo_wiki_http::wire::AutoMemory;

use crate::Role;
use crate::live::Chat;
use crate::pages::tests::rig::{Rig, get_request, shows};

#[test]
fn an_entry_and_an_agreement_are_made_and_a_refusal_keeps_the_text() {
    let rig = Rig::new();
    shows(&rig.get("/agreements"), 200, "/new?type=feedback");
    shows(&rig.get("/new"), 200, "the line that agents get");
    let post = |title, entry_type, body| {
        rig.post(
            "/new",
            &[
                ("title", title),
                ("description", ""),
                ("type", entry_type),
                ("body", body),
                ("revision", ""),
            ],
        )
    };
    assert_eq!(
        [
            post("Fact", "project", "One.").status().as_u16(),
            post("Rule", "feedback", "Two.").status().as_u16()
        ],
        [303; 2]
    );
    assert_eq!(
        (
            rig.body("Fact").trim(),
            rig.memory.find("Rule").unwrap().entry().form
        ),
        ("One.", Form::Section)
    );
    let refused = post("", "project", "Typed at length.");
    assert!(refused.status().as_u16() >= 400 && refused.body().contains("Typed at length."));
}

#[test]
fn a_note_on_the_user_is_not_offered_for_sharing() {
    let rig = Rig::new();
    let offered = [EntryType::User, EntryType::Project].map(|entry_type| {
        let id = rig
            .add_personal(entry_type.as_str(), "Mine.", entry_type)
            .id;
        rig.get(&format!("/entries/{id}"))
            .body()
            .contains(&format!("{id}/move"))
    });
    assert_eq!(offered, [false, true]);
}

#[test]
fn wrapped_lines_flow_and_a_snippet_marks_the_match() {
    let rig = Rig::new();
    let id = rig
        .add(
            "Wrapped",
            "The **pump** runs at night, when the water is cheap and nobody in the house\nneeds a shower.",
        )
        .id;
    assert!(!rig.get(&format!("/entries/{id}")).body().contains("<br"));
    let found = rig.get("/search?q=pump");
    shows(&found, 200, "<mark>pump</mark>");
    assert!(!found.body().contains("**"));
}

#[test]
fn a_new_entry_is_answered_with_the_one_that_it_clashes_with() {
    let rig = Rig::new();
    let told = |title, body| {
        let fields = [
            ("title", title),
            ("description", ""),
            ("body", body),
            ("revision", ""),
        ];
        assert_eq!(rig.post("/new", &fields).status().as_u16(), 303);
        rig.get("/agreements")
    };
    told("Deploy day", "Deploy on Tuesdays.");
    let unrelated = told("Pump", "It runs at night.");
    shows(&unrelated, 200, "Added.");
    assert!(!unrelated.body().contains("much like"));
    shows(
        &told("Deploys", "Deploys happen on Thursdays."),
        200,
        "Deploy on Tuesdays.",
    );
}

#[test]
fn the_brief_links_to_what_it_leaves_out_and_the_entry_says_why() {
    let rig = Rig::new();
    let briefed = rig.add("Pump", "It runs at night.").id.to_string();
    let mut new = NewEntry::new("Flaky test", "Run it twice.");
    new.agent = Some("reviewer".to_owned());
    let left_out = rig.memory.run(Command::Add(new)).unwrap().entries()[0]
        .id
        .to_string();
    let why = "the subagent reviewer is briefed with it";

    let page = rig.get("/brief").into_body();
    let (_, list) = page.split_once("id=\"left-out\"").unwrap();
    assert!(list.contains(&format!("/entries/{left_out}")) && list.contains(why));
    assert!(!list.contains(&briefed));
    shows(&rig.get(&format!("/entries/{left_out}")), 200, why);
}

#[test]
fn undoing_a_whole_import_asks_first() {
    let rig = Rig::new();
    let files = [
        ("project_pump.md", "At dawn."),
        ("project_fan.md", "At noon."),
    ];
    let source = Source::of_files("notes", files).unwrap();
    let import = rig.memory.import(&source, &Options::default(), &mut |_| {});
    let code = import.unwrap().receipt.unwrap();
    let undo = format!("/receipts/{code}/undo");
    let entries = || rig.memory.list(&rig.memory.filter()).unwrap().len();

    let receipt = rig.get(&format!("/receipts/{code}"));
    shows(&receipt, 200, &format!("href=\"/ui/wiki/ACME{undo}\""));
    assert!(
        !receipt
            .body()
            .contains(&format!("action=\"/ui/wiki/ACME{undo}\""))
    );
    shows(&rig.get(&undo), 200, "This removes 2 entries");
    assert_eq!(entries(), 2);
    rig.post(&undo, &[]);
    assert_eq!(entries(), 0);
}

#[test]
fn live_has_one_row_for_a_checkout() {
    let mut rig = Rig::new();
    rig.viewer.role = Some(Role::Admin);
    for (checkout, session) in [("desk", "latest"), ("desk", "earlier"), ("laptop", "other")] {
        rig.chats.push(Chat {
            account: "tester".to_owned(),
            owner: None,
            project: "ACME".parse().unwrap(),
            checkout: checkout.to_owned(),
            session: session.to_owned(),
            last_report: Timestamp::from_millis(0),
            auto_memory: AutoMemory::Off,
            local: false,
            pending_files: 0,
        });
    }
    let page = rig.send(&get_request("/ui/agents/live")).into_body();
    assert_eq!(
        ["latest", "earlier", "other"].map(|session| page.contains(&format!("chat {session}"))),
        [true, false, true]
    );
}

#[test]
fn a_server_has_no_log_of_chats_and_no_mutes() {
    let rig = Rig::new();
    rig.add("Cents", "Amounts are cents.");
    assert!(!rig.get("/entries/Cents").body().contains("/told"));
    let pages = [
        rig.get("/told"),
        rig.get("/entries/Cents/told"),
        rig.post("/entries/Cents/mute", &[]),
    ];
    assert_eq!(pages.map(|page| page.status().as_u16()), [404; 3]);
}
