//! The pages as a place to work.

use mnemo_entry::{EntryType, Form};

use crate::rig::{Rig, shows};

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
            post("Fact", "project", "One.").status,
            post("Rule", "feedback", "Two.").status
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
    assert!(refused.status >= 400 && refused.body.contains("Typed at length."));
}

#[test]
fn a_note_on_the_user_is_not_offered_for_sharing() {
    let rig = Rig::new();
    let offered = [EntryType::User, EntryType::Project].map(|entry_type| {
        let id = rig
            .add_personal(entry_type.as_str(), "Mine.", entry_type)
            .id;
        rig.get(&format!("/entries/{id}"))
            .body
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
    assert!(!rig.get(&format!("/entries/{id}")).body.contains("<br"));
    let found = rig.get("/search?q=pump");
    shows(&found, 200, "<mark>pump</mark>");
    assert!(!found.body.contains("**"));
}
