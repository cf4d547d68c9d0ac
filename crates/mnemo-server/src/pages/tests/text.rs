//! Stored text stays text.

use mnemo_entry::EntryType;
use mnemo_orchestrator::{Command, NewEntry};

use crate::pages::tests::rig::{Rig, shows};

fn rendered(rig: &Rig, body: &str) -> String {
    let page = rig
        .get(&format!("/entries/{}", rig.add("Note", body).id))
        .into_body();
    let (_, rest) = page.split_once("<div class=\"prose\">").unwrap();
    rest.split_once("</div>").unwrap().0.trim().to_owned()
}

#[test]
fn markdown_gives_no_tag_of_its_own_and_only_safe_links() {
    let rig = Rig::new();
    for (body, html) in [
        ("Use <thing>.", "<p>Use &lt;thing&gt;.</p>"),
        (
            "<!-- unseen -->",
            "<p class=\"verbatim\">&lt;!-- unseen --&gt;</p>",
        ),
        (
            "![chart](https://example.com/c.png)",
            "<p>[image: chart] (https://example.com/c.png)</p>",
        ),
        ("[a](JavaScript:go)", "<p>a (JavaScript:go)</p>"),
        ("[a](&#106;avascript:go)", "<p>a (javascript:go)</p>"),
        ("<data:text/html,x>", "<p>data:text/html,x</p>"),
        ("[a](//example.com)", "<p>a (//example.com)</p>"),
        ("[a](/logout)", "<p>a (/logout)</p>"),
        (
            "[a](https://example.com/\"x)",
            "<p><a href=\"https://example.com/%22x\">a</a></p>",
        ),
        (
            "<a@example.com>",
            "<p><a href=\"mailto:a@example.com\">a@example.com</a></p>",
        ),
        ("[[nowhere]]", "<p>[[nowhere]]</p>"),
    ] {
        assert_eq!(rendered(&rig, body), html);
    }
    assert!(!rendered(&rig, "| a |\n|--:|\n| b |").contains("style"));
}

#[test]
fn links_lead_to_entries_but_not_from_code_or_to_a_personal_one() {
    let rig = Rig::new();
    let href = format!(
        "<a href=\"/ui/wiki/ACME/entries/{}\">",
        rig.add("Target", "Text.").id
    );
    rig.add_personal("Diary", "Text.", EntryType::User);
    assert_eq!(
        rendered(
            &rig,
            "é [[target|it]] [b](target.md#top) `[[target]]` [[diary]]"
        ),
        format!("<p>é {href}it</a> {href}b</a> <code>[[target]]</code> [[diary]]</p>")
    );
}

#[test]
fn every_page_escapes_every_field_and_carries_the_policy() {
    let rig = Rig::new();
    let markup = "\"></textarea><script>marker</script>";
    let mut new = NewEntry::new(markup, markup);
    (new.description, new.entry_type) = (Some(markup.to_owned()), Some(EntryType::Feedback));
    rig.memory.run(Command::Add(new)).unwrap();
    let of_entry = ["", "/history", "/edit", "/delete", "/move", "/resolve"]
        .map(|page| format!("/entries/ACME-D1{page}"));
    let others = [
        "",
        "/search?q=%22%3E%3Cscript%3Emarker",
        "/agreements",
        "/receipts",
        "/brief",
    ];
    for path in of_entry.iter().map(String::as_str).chain(others) {
        let page = rig.get(path);
        shows(&page, 200, "&lt;script&gt;marker");
        assert!(
            !page.body().contains("<script") && !page.body().contains(" style="),
            "{path}"
        );
        assert!(
            page.headers()["content-security-policy"]
                .to_str()
                .unwrap()
                .starts_with("default-src 'none'")
        );
        assert_eq!(page.headers()["cache-control"], "no-store");
    }
}

#[test]
fn an_agreement_links_to_a_later_entry_but_not_to_a_personal_one() {
    let rig = Rig::new();
    let section = NewEntry::new("Rule", "[[target]] [[diary]]");
    rig.memory
        .run(Command::AppendSection("Working agreements".into(), section))
        .unwrap();
    rig.add_personal("Diary", "Text.", EntryType::User);
    let id = rig.add("Target", "Text.").id;
    shows(
        &rig.get("/agreements"),
        200,
        &format!("/entries/{id}\">target</a> [[diary]]"),
    );
}
