use super::*;
use crate::{Author, Provenance, Ref, Timestamp};

struct Wiki {
    has_sections: bool,
}

const TEAM: Wiki = Wiki {
    has_sections: false,
};

fn id(name: &str) -> EntryId {
    EntryId::derived(&[name.as_bytes()])
}

impl Neighbours for Wiki {
    fn space(&self) -> Space {
        Space::Project
    }
    fn named(&self, target: &str) -> Option<EntryId> {
        (target != "gone").then(|| id(target))
    }
    fn has_sections(&self, _: EntryId) -> bool {
        self.has_sections
    }
}

fn imported() -> Entry {
    let mut entry = Entry::new(
        id("window"),
        Form::Source,
        Author::default(),
        Timestamp::default(),
    );
    entry.title = "Window".to_owned();
    entry.description = Some("When we ship".to_owned());
    entry.provenance = Some(Provenance {
        import_ref: Some(Ref::of("window.md", 1, "")),
        index_summary: Some("Tuesdays".to_owned()),
        frontmatter: Some("name: Window".to_owned()),
        ..Provenance::default()
    });
    entry.set_text("We ship on Tuesdays.");
    entry
}

#[test]
fn no_change_changes_nothing() {
    assert_eq!(
        imported().revised_from(Some(&imported()), &TEAM),
        imported()
    );
}

#[test]
fn the_old_index_line_goes_with_the_old_text_and_a_stale_file_does_not_bring_it_back() {
    let mut file = imported();
    file.set_text("We ship on Fridays.");
    let first = file.clone().revised_from(Some(&imported()), &TEAM);
    assert_eq!(first.summary(), "When we ship");
    assert_eq!(file.revised_from(Some(&first), &TEAM), first);
}

#[test]
fn an_index_line_that_was_corrected_too_stays() {
    let mut file = imported();
    file.set_text("We ship on Fridays.");
    file.provenance.as_mut().unwrap().index_summary = Some("Fridays".to_owned());
    assert_eq!(
        file.revised_from(Some(&imported()), &TEAM).summary(),
        "Fridays"
    );
}

#[test]
fn a_new_description_takes_the_old_ones_place_however_it_is_typed() {
    for typed in ["Ship day", "Ship day ", " Ship day\r\n", "Ship\r\nday", ""] {
        let mut edited = imported();
        edited.description = Some(typed.to_owned());
        let entry = edited.revised_from(Some(&imported()), &TEAM);
        assert_eq!(entry.text(), "We ship on Tuesdays.", "{typed:?}");
        assert!(!entry.body.contains("When we ship"), "{typed:?}");
        assert_eq!(entry.provenance.unwrap().frontmatter, None);
    }
}

#[test]
fn a_description_that_was_stored_with_a_trailing_space_is_no_part_of_the_text() {
    let mut entry = imported();
    entry.body = entry.body.replace("When we ship", "When we ship ");
    assert_eq!(entry.text(), "We ship on Tuesdays.");
}

#[test]
fn feedback_joins_working_agreements_unless_it_has_sections() {
    let retyped = |form, wiki: &Wiki| {
        let before = Entry { form, ..imported() };
        let mut file = before.clone();
        file.entry_type = Some(EntryType::Feedback);
        let first = file.clone().revised_from(Some(&before), wiki);
        assert_eq!(file.revised_from(Some(&first), wiki), first);
        first.form
    };
    assert_eq!(retyped(Form::Source, &TEAM), Form::Section);
    assert_eq!(retyped(Form::Page, &TEAM), Form::Section);
    assert_eq!(
        retyped(Form::Page, &Wiki { has_sections: true }),
        Form::Page
    );
}

#[test]
fn old_links_keep_their_entries_and_new_ones_go_by_name() {
    let mut before = imported();
    before.set_text("[[renamed]] [[dropped]]");
    before.links = [
        ("renamed".to_owned(), id("first")),
        ("dropped".to_owned(), id("dropped")),
    ]
    .into();
    let mut file = before.clone();
    file.links.clear();
    file.set_text("[[renamed]] [[new]] [[gone]] <private>[[secret]]</private>");
    let expected = [
        ("renamed".to_owned(), id("first")),
        ("new".to_owned(), id("new")),
    ];
    assert_eq!(
        file.revised_from(Some(&before), &TEAM).links,
        expected.into()
    );
}
