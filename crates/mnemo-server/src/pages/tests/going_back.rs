//! A form that is sent again after its own earlier save.

use mnemo_entry::Space;
use mnemo_orchestrator::{Command, Edit};

use crate::pages::Response;
use crate::pages::tests::rig::{Rig, get_request, hidden, shows, with_header};

/// One browser tab with the editor in it.
pub struct Tab<'a> {
    rig: &'a Rig,
    address: String,
    pub page: Response,
}

impl<'a> Tab<'a> {
    pub fn open(rig: &'a Rig, rest: &str) -> Self {
        let request = get_request(&format!("/ui/wiki/ACME{rest}"));
        let redirect = rig.send(&with_header(request, "accept", "text/html"));
        let location = redirect.headers()["location"].to_str().unwrap();
        Self::at(rig, location.strip_prefix("/ui/wiki/ACME").unwrap())
    }

    fn at(rig: &'a Rig, address: &str) -> Self {
        let (address, page) = (address.to_owned(), rig.get(address));
        Self { rig, address, page }
    }

    /// The same address, loaded again.
    fn again(&self) -> Self {
        Self::at(self.rig, &self.address)
    }

    pub fn send(&self, typed: &[(&str, &str)]) -> Response {
        let names = ["revision", "form", "copy", "duplicate", "seen"].into_iter();
        let shown = names.filter(|name| self.page.body().contains(&format!("name=\"{name}\"")));
        let shown = Vec::from_iter(shown.map(|name| (name, hidden(&self.page, name))));
        // The first field with a name counts.
        let mut fields = typed.to_vec();
        fields.extend([("title", "Note"), ("description", ""), ("commands", "")]);
        fields.extend(shown.iter().map(|(name, value)| (*name, value.as_str())));
        self.rig
            .post(self.address.split('?').next().unwrap(), &fields)
    }

    #[track_caller]
    pub fn save(&self, typed: &[(&str, &str)]) {
        shows(&self.send(typed), 303, "");
    }
}

pub fn edit_elsewhere(rig: &Rig, entry: &str, old: &str, new: &str) {
    let mut edit = Edit::default();
    edit.replace = Some((old.to_owned(), new.to_owned()));
    rig.memory.run(Command::Edit(entry.into(), edit)).unwrap();
}

pub fn undo_last(rig: &Rig, entry: &str) {
    let receipt = rig.memory.find(entry).unwrap().version.change.receipt;
    shows(
        &rig.post(&format!("/receipts/{receipt}/undo"), &[]),
        303,
        "",
    );
}

fn count(rig: &Rig) -> usize {
    rig.memory.list(&rig.memory.filter()).unwrap().len()
}

#[test]
fn the_entry_holds_what_the_form_shows_whether_or_not_the_page_loads_again() {
    for loads_again in [false, true] {
        let rig = Rig::new();
        rig.add("Note", "a");
        let mut tab = Tab::open(&rig, "/entries/ACME-D1/edit");
        for (title, body, commands, stored) in [
            (
                "Tpyo",
                "a\nnew lien<private>x</private>",
                "npm ci",
                "a\nnew lien",
            ),
            (
                "Typo",
                "a\nnew line<private>x</private>",
                "npm ci",
                "a\nnew line",
            ),
            ("Note", "a", "", "a"),
        ] {
            tab.save(&[("title", title), ("body", body), ("commands", commands)]);
            let entry = rig.memory.find("ACME-D1").unwrap().version.entry;
            assert_eq!((&*entry.title, &*entry.body), (title, stored));
            assert_eq!(entry.commands().concat(), commands);
            assert!(!rig.get("").body().contains("merged"));
            if loads_again {
                tab = tab.again();
                shows(&tab.page, 200, &format!(r#"value="{title}""#));
            }
        }
    }
}

#[test]
fn a_change_in_between_is_merged_or_clashes_and_is_never_lost() {
    let rig = Rig::new();
    rig.add("Note", "a\nb\nc");
    let tab = Tab::open(&rig, "/entries/ACME-D1/edit");
    edit_elsewhere(&rig, "ACME-D1", "c", "C");
    tab.save(&[("body", "mine\na\nb\nc")]);
    edit_elsewhere(&rig, "ACME-D1", "b", "B");
    shows(&tab.again().page, 200, "has changed since you opened it");
    tab.save(&[("body", "a\nb\nc")]);
    assert_eq!(rig.body("ACME-D1"), "a\nB\nC");

    let page = tab.send(&[("body", "a\nx\nc")]);
    shows(&page, 409, "\na\nx\nC</textarea>");
    let settling = Tab {
        page,
        ..tab.again()
    };
    settling.save(&[("body", "a\nBx\nC")]);
    shows(&tab.send(&[("body", "a\nx\nc")]), 409, "has changed since");
    assert_eq!(rig.body("ACME-D1"), "a\nBx\nC");
}

#[test]
fn two_tabs_are_two_editors_even_at_one_address() {
    let rig = Rig::new();
    rig.add("Note", "a\nb\nc");
    let first = Tab::open(&rig, "/entries/ACME-D1/edit");
    let (second, third) = (first.again(), Tab::open(&rig, "/entries/ACME-D1/edit"));
    first.save(&[("body", "A\nb\nc")]);
    second.save(&[("body", "a\nB\nc")]);
    third.save(&[("body", "a\nb\nC")]);
    assert_eq!(rig.body("ACME-D1"), "A\nB\nC");
    first.save(&[("body", "a\nb\nc")]);
    assert_eq!(rig.body("ACME-D1"), "a\nB\nC");
}

#[test]
fn after_an_undo_the_same_form_saves_all_that_it_shows() {
    let rig = Rig::new();
    let new = Tab::open(&rig, "/new");
    new.save(&[("body", "a\nb")]);
    let tab = Tab::open(&rig, "/entries/ACME-D1/edit");
    tab.save(&[("body", "A\nb")]);
    undo_last(&rig, "ACME-D1");
    tab.save(&[("body", "A\nB")]);
    assert_eq!(rig.body("ACME-D1"), "A\nB");
    rig.memory
        .run(Command::Delete(vec!["ACME-D1".into()]))
        .unwrap();
    new.save(&[("body", "anew")]);
    assert_eq!(rig.body("ACME-D2"), "anew");
}

#[test]
fn a_new_entry_is_made_once_by_each_form() {
    let rig = Rig::new();
    let tab = Tab::open(&rig, "/new?type=feedback");
    shows(&tab.page, 200, "Cancel");
    tab.save(&[("title", "Tpyo"), ("body", "One."), ("type", "feedback")]);
    shows(&tab.again().page, 200, "You saved this as ACME-D1");
    tab.again()
        .save(&[("title", "Typo"), ("body", "Two."), ("type", "project")]);
    assert_eq!((count(&rig), &*rig.body("Typo")), (1, "Two."));
    Tab::open(&rig, "/new").save(&[("body", "Another.")]);
    assert_eq!(count(&rig), 2);
}

#[test]
fn other_readers_get_only_the_text_that_was_saved_for_them() {
    let rig = Rig::new();
    let tab = Tab::open(&rig, "/new");
    let space = || rig.memory.find("Note").unwrap().space;
    tab.save(&[("body", "For all."), ("scope", "project")]);
    tab.save(&[("body", "For me."), ("scope", "desk")]);
    assert_eq!((count(&rig), space()), (1, Space::Personal));
    let (_, history) = rig.memory.history("ACME-D1").unwrap();
    assert!(history.iter().all(|it| it.entry.body != "For me."));
    undo_last(&rig, "Note");
    assert_eq!((count(&rig), &*rig.body("Note")), (1, "For all."));

    edit_elsewhere(&rig, "ACME-D1", "all", "us");
    shows(
        &tab.send(&[("body", "Mine."), ("scope", "desk")]),
        409,
        "Who reads it",
    );
    assert_eq!((count(&rig), &*rig.body("Note")), (1, "For us."));

    let tab = Tab::open(&rig, "/new");
    for (body, space) in [
        ("Bo is on sick leave.", Space::Personal),
        ("Ask Cy.", Space::Project),
    ] {
        tab.save(&[("title", "Cover"), ("body", body), ("scope", "project")]);
        assert_eq!(
            (count(&rig), rig.memory.find("Cover").unwrap().space),
            (2, space)
        );
    }
}
