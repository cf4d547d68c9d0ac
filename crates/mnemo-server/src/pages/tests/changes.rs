//! Who may change what, and from where.

use crate::pages::Response;
use mnemo_entry::EntryType;
use mnemo_orchestrator::{Command, Destination};
use mnemo_testkit::secrets;

use crate::pages::tests::rig::{Rig, hidden, post_request, shows, with_header};

fn save(rig: &Rig, entry: &str, revision: &str, body: &str) -> Response {
    rig.post(
        &format!("/entries/{entry}/edit"),
        &[
            ("revision", revision),
            ("title", "Note"),
            ("description", ""),
            ("body", body),
        ],
    )
}

#[test]
fn a_post_needs_this_sessions_token_and_origin() {
    let rig = Rig::new();
    let revision = rig.add("Note", "Text.").revision.to_string();
    let (path, fields) = ("/entries/ACME-D1/delete", [("revision", revision.as_str())]);
    let own = || with_header(rig.form(path, &fields), "host", "127.0.0.1:7000");
    for request in [
        post_request(
            &format!("/ui/wiki/ACME{path}"),
            format!("revision={revision}"),
        ),
        Rig::new().form(path, &fields),
        with_header(own(), "origin", "http://127.0.0.1:7001"),
        with_header(own(), "origin", "null"),
        with_header(own(), "origin", "http://bücher.example"),
        with_header(own(), "sec-fetch-site", "same-site"),
    ] {
        shows(&rig.send(&request), 403, "nothing changed");
    }
    assert_eq!(rig.writes.get(), 0);
    assert_eq!(
        rig.send(&with_header(own(), "origin", "http://127.0.0.1:7000"))
            .status()
            .as_u16(),
        303
    );
    assert_eq!(rig.writes.get(), 1);
    assert!(rig.memory.find("ACME-D1").is_err());
}

#[test]
fn a_form_that_was_open_during_a_purge_does_not_save_the_text_however_often_it_is_sent() {
    let rig = Rig::new();
    let mut revision = rig.add("Note", "Ask Quokka.\nOne.").revision.to_string();
    let texts = vec![mnemo_entry::purge::PurgedText::new("quokka").unwrap()];
    let (code, actor) = (mnemo_wiki::Code::from_bytes([1; 6]), rig.memory.actor());
    let purge = mnemo_wiki::Purge::new(texts, code, actor.clone(), rig.memory.now());
    let wiki = rig.memory.wiki(mnemo_entry::Space::Project).unwrap();
    wiki.purge(&purge).unwrap();
    for _ in 0..2 {
        let page = save(&rig, "ACME-D1", &revision, "Ask Quokka.\nTwo.");
        shows(&page, 422, "text was purged from ACME-D1");
        revision = hidden(&page, "revision");
    }
    let page = save(&rig, "ACME-D1", &revision, "Ask [purged].\nTwo.");
    save(
        &rig,
        "ACME-D1",
        &hidden(&page, "revision"),
        "Ask [purged].\nTwo.",
    );
    assert_eq!(rig.body("ACME-D1"), "Ask [purged].\nTwo.");
}

#[test]
fn a_reader_changes_only_their_personal_space() {
    let mut rig = Rig::new();
    rig.may_edit = false;
    let (team, own) = (
        rig.add("Note", "Text."),
        rig.add_personal("Note", "Mine.", EntryType::Project),
    );
    let (revision, own_revision) = (team.revision.to_string(), own.revision.to_string());
    assert!(!rig.get("/entries/ACME-D1").body().contains("/edit"));
    for action in ["delete", "move", "pin", "resolve"] {
        assert_eq!(
            rig.post(
                &format!("/entries/ACME-D1/{action}"),
                &[("revision", &revision), ("to", "personal")]
            )
            .status()
            .as_u16(),
            403,
            "{action}"
        );
    }
    assert_eq!(
        save(&rig, "ACME-D1", &revision, "Other.").status().as_u16(),
        403
    );
    assert_eq!(
        rig.post(&format!("/receipts/{}/undo", team.receipt), &[])
            .status()
            .as_u16(),
        403
    );
    assert_eq!(
        rig.post(
            "/entries/ME-D1/move",
            &[("revision", &own_revision), ("to", "project")]
        )
        .status()
        .as_u16(),
        403
    );
    assert_eq!(rig.writes.get(), 0);
    assert_eq!(
        save(&rig, "ME-D1", &own_revision, "Still mine.")
            .status()
            .as_u16(),
        303
    );
    assert_eq!(rig.body("ME-D1"), "Still mine.");
}

#[test]
fn a_save_that_fails_gives_the_typed_text_back() {
    let rig = Rig::new();
    let first = rig.add("Note", "Text.").revision.to_string();
    let with_secret = format!("Use {}", secrets::github_token());
    shows(
        &save(&rig, "ACME-D1", &first, &with_secret),
        422,
        &format!("\n{with_secret}</textarea>"),
    );
    assert_eq!(rig.body("ACME-D1"), "Text.");

    save(&rig, "ACME-D1", &first, "Theirs.");
    let stale = save(&rig, "ACME-D1", &first, "Mine.");
    shows(&stale, 409, "\nMine.</textarea>");
    assert_eq!(rig.body("ACME-D1"), "Theirs.");
    let newer = hidden(&stale, "revision");
    assert_eq!(
        save(&rig, "ACME-D1", &newer, "Both.").status().as_u16(),
        303
    );

    rig.memory
        .run(Command::Delete(vec!["ACME-D1".into()]))
        .unwrap();
    shows(
        &save(&rig, "ACME-D1", &newer, "Too late."),
        409,
        "\nToo late.</textarea>",
    );
}

#[test]
fn a_look_alike_of_a_secret_is_saved_only_in_the_text_that_was_vouched_for() {
    let rig = Rig::new();
    let revision = rig.add("Note", "Text.").revision.to_string();
    let text = format!("A sample:\r\n{}", secrets::github_token());
    let other = format!("A sample:\r\n{}", secrets::aws_key_id());
    for (path, revision, saved) in [
        ("/entries/ACME-D1/edit", revision.as_str(), "ACME-D1"),
        ("/new", "", "ACME-D2"),
    ] {
        let send = |title: &str, body: &str, allow: &str| {
            let words = [("title", title), ("description", ""), ("body", body)];
            let rest = [("revision", revision), ("allow", allow)];
            rig.post(path, &[&words[..], &rest[..]].concat())
        };
        let (writes, refused) = (rig.writes.get(), send(saved, &text, ""));
        shows(&refused, 422, "Line 2: ");
        let allow = hidden(&refused, "allow");
        let changed = send(saved, &other, &allow);
        shows(&changed, 422, "Line 2: ");
        assert!(!changed.body().contains(" checked"));
        let in_title = send(&secrets::aws_key_id(), &text, &allow);
        shows(&in_title, 422, " checked");
        assert_eq!(rig.writes.get(), writes);
        assert_eq!(send(saved, &text, &allow).status().as_u16(), 303);
        assert_eq!(rig.body(saved), text.replace('\r', ""));
    }
}

#[test]
fn an_entry_moves_into_an_area_and_out_of_it() {
    let rig = Rig::new();
    rig.add("Invoices", "In cents.");
    rig.add("Refunds", "Within a week.");
    rig.add_personal("Taxes", "By country.", EntryType::Project);
    let has_form = |entry: &str| {
        rig.get(&format!("/entries/{entry}"))
            .body()
            .contains("/area\"")
    };
    assert!(!has_form("ACME-D2"));
    let billing = Destination::Area("billing".parse().unwrap());
    let first = Command::Move(vec!["ACME-D1".into()], billing);
    rig.memory.run(first).unwrap();
    assert!(has_form("ACME-D2") && !has_form("ME-D1"));

    let move_to = |entry: &str, area: &str| {
        let revision = hidden(&rig.get(&format!("/entries/{entry}")), "revision");
        let fields = [("revision", revision.as_str()), ("area", area)];
        rig.post(&format!("/entries/{entry}/area"), &fields)
            .status()
            .as_u16()
    };
    assert_eq!(move_to("ACME-D2", "../up"), 400);
    assert_eq!(move_to("ME-D1", "billing"), 422);
    for (area, writes) in [("", 0), ("billing", 1), ("billing", 1), ("", 2)] {
        assert_eq!((move_to("ACME-D2", area), rig.writes.get()), (303, writes));
        let found = rig.memory.find("ACME-D2").unwrap();
        assert_eq!(found.entry().area, area.parse().ok());
    }
}

#[test]
fn a_save_drops_private_passages_and_says_so_once() {
    let rig = Rig::new();
    let revision = rig.add("Note", "Text.").revision.to_string();
    save(
        &rig,
        "ACME-D1",
        &revision,
        "One.\r\nTwo.<private>Three.</private>",
    );
    assert_eq!(rig.body("ACME-D1"), "One.\nTwo.");
    shows(&rig.get(""), 200, "private passages were left out");
    assert!(!rig.get("").body().contains("private passages"));
}

#[test]
fn only_the_text_that_was_seen_is_shared_and_never_a_user_entry() {
    let rig = Rig::new();
    let seen = rig
        .add_personal("Note", "Harmless.", EntryType::Project)
        .revision
        .to_string();
    save(&rig, "ME-D1", &seen, "Not for the team.");
    shows(
        &rig.post(
            "/entries/ME-D1/move",
            &[("revision", &seen), ("to", "project")],
        ),
        409,
        "has changed since",
    );
    let user = rig
        .add_personal("Me", "About me.", EntryType::User)
        .revision
        .to_string();
    shows(
        &rig.post(
            "/entries/ME-D2/move",
            &[("revision", &user), ("to", "project")],
        ),
        422,
        "never shared",
    );
    shows(&rig.get("?layer=project"), 200, "No entries here");
}

#[test]
fn undo_is_refused_after_a_later_change() {
    let rig = Rig::new();
    let added = rig.add("Note", "Text.");
    save(&rig, "ACME-D1", &added.revision.to_string(), "Later.");
    shows(
        &rig.post(&format!("/receipts/{}/undo", added.receipt), &[]),
        409,
        "by Tester is newer",
    );
}

#[test]
fn a_section_that_was_not_shown_is_neither_moved_nor_deleted() {
    let rig = Rig::new();
    let new = |title| mnemo_orchestrator::NewEntry::new(title, "Text.");
    let revision = rig
        .memory
        .run(Command::CreatePage(new("Runbook")))
        .unwrap()
        .entries()[0]
        .revision
        .to_string();
    let section = rig
        .memory
        .run(Command::AppendSection("Runbook".into(), new("Late")))
        .unwrap()
        .entries()[0]
        .revision
        .short();
    let post = |action: &str, sections: &str| {
        let fields = [
            ("revision", &*revision),
            ("sections", sections),
            ("to", "personal"),
        ];
        rig.send(&rig.form(&format!("/entries/ACME-D1/{action}"), &fields))
    };
    for action in ["move", "delete"] {
        shows(&post(action, ""), 409, "sections have changed");
    }
    shows(&rig.get("/entries/ACME-D1/delete"), 200, &section);
    post("delete", &section);
    assert!(rig.memory.find("Late").is_err());
}

#[test]
fn a_save_from_an_old_form_is_merged_unless_the_lines_clash() {
    let rig = Rig::new();
    let old = rig.add("Note", "a\nb\nc\nd").revision.to_string();
    assert_eq!(
        save(&rig, "ACME-D1", &old, "A\nb\nc\nd").status().as_u16(),
        303
    );
    assert_eq!(
        save(&rig, "ACME-D1", &old, "a\nb\nc\nD").status().as_u16(),
        303
    );
    shows(
        &save(&rig, "ACME-D1", &old, "X\nb\nc\nd"),
        409,
        "has changed since",
    );
    assert_eq!(rig.body("ACME-D1"), "A\nb\nc\nD");
}

#[test]
fn a_double_click_writes_once_and_shows_no_error() {
    for (action, field) in [
        ("pin", "pinned"),
        ("delete", "sections"),
        ("edit", "description"),
    ] {
        let rig = Rig::new();
        let revision = rig.add("Note", "Text.").revision.to_string();
        let form = rig.form(
            &format!("/entries/ACME-D1/{action}"),
            &[
                ("revision", &revision),
                ("title", "Note"),
                ("body", "New."),
                (field, ""),
            ],
        );
        let first = rig.send(&form);
        rig.get("");
        let second = rig.send(&form);
        assert_eq!([first.status(), second.status()], [303; 2]);
        assert_eq!(
            (first.headers(), first.body()),
            (second.headers(), second.body())
        );
        assert_eq!(rig.writes.get(), 1);
        shows(&rig.get(""), 200, "Receipt");
    }
}

#[test]
fn a_pick_is_refused_if_the_other_version_has_changed_since_it_was_shown() {
    use mnemo_wiki::{Batch, BatchId, Write};
    let rig = Rig::new();
    rig.add("Note", "Dawn.");
    let first = rig.memory.find("ACME-D1").unwrap().version;
    let sibling = Write::new(first.entry.as_sibling(b""), None, first.change)
        .screen()
        .unwrap();
    let wiki = rig.memory.wiki(mnemo_entry::Space::Project).unwrap();
    wiki.apply(&Batch::new(BatchId::derived(&[]), vec![sibling]))
        .unwrap();
    let pick = |page: &Response| {
        rig.post(
            "/entries/ACME-D1/resolve",
            &[
                ("revision", &hidden(page, "revision")),
                ("others", &hidden(page, "others")),
            ],
        )
    };
    let shown = rig.get("/entries/ACME-D1/resolve");

    let revision = hidden(&rig.get("/entries/ACME-D2/edit"), "revision");
    save(&rig, "ACME-D2", &revision, "Dawn. And dusk.");

    shows(&pick(&shown), 409, "version has changed since it was shown");
    assert_eq!(
        pick(&rig.get("/entries/ACME-D1/resolve")).status().as_u16(),
        303
    );
}

#[test]
fn a_form_of_an_earlier_sign_in_gives_the_typed_text_back() {
    let form = post_request(
        "/ui/wiki/ACME/entries/ACME-D1/edit",
        "csrf=old&body=Typed+%3Cb%3E",
    );
    shows(&Rig::new().send(&form), 403, "Typed &lt;b&gt;");
}

#[test]
fn an_undo_that_gives_the_team_a_note_says_so_and_asks_first() {
    let rig = Rig::new();
    rig.add("Note", "My own view of the plan.");
    let moved = rig
        .memory
        .run(Command::Move(vec!["ACME-D1".into()], Destination::Personal));
    let undo = format!("/receipts/{}/undo", moved.unwrap().receipt.unwrap());
    for page in ["/entries/ME-D1/history", "/receipts"] {
        shows(&rig.get(page), 200, "Undo and share with the team");
    }
    shows(
        &rig.post(&undo, &[("share", "yes")]),
        200,
        "The team will read it",
    );
    let asked = rig.post(&undo, &[]);
    shows(&asked, 200, "My own view of the plan.");
    assert!(rig.memory.find("ACME-D1").is_err());
    assert_eq!(
        rig.post(&undo, &[("share", &hidden(&asked, "share"))])
            .status()
            .as_u16(),
        303
    );
    assert_eq!(rig.body("ACME-D1"), "My own view of the plan.");
}

#[test]
fn a_save_with_a_private_matter_comes_back_with_a_button_that_shares_it() {
    let (rig, sick) = (Rig::new(), "Bo is on sick leave.");
    let revision = rig.add("Note", "Text.").revision.to_string();
    let held = save(&rig, "ACME-D1", &revision, sick);
    shows(&held, 422, "Save and share with the team");
    shows(&held, 422, sick);
    assert_eq!(rig.body("ACME-D1"), "Text.");
    let fields = [
        ("revision", &*revision),
        ("title", "Note"),
        ("description", ""),
        ("body", sick),
        ("share", "yes"),
    ];
    assert_eq!(
        rig.post("/entries/ACME-D1/edit", &fields).status().as_u16(),
        303
    );
    assert_eq!(rig.body("ACME-D1"), sick);
}

#[test]
fn after_a_clash_the_form_has_the_other_sides_edits_to_other_lines_and_fields() {
    let rig = Rig::new();
    let old = rig.add("Note", "one\ntwo\nthree").revision.to_string();
    let theirs = [
        ("revision", old.as_str()),
        ("title", "Their title"),
        ("description", ""),
        ("body", "theirs\nTWO\nthree"),
    ];
    assert_eq!(
        rig.post("/entries/ACME-D1/edit", &theirs).status().as_u16(),
        303
    );
    let form = save(&rig, "ACME-D1", &old, "mine\ntwo\nTHREE");
    shows(&form, 409, "\nmine\nTWO\nTHREE</textarea>");
    shows(&form, 409, r#"value="Their title""#);
}
