//! Who last changed a note, and what a user is told of other people's changes.

use mnemo_testkit::{Json, Sandbox, Transcript};

use crate::chat::{Chat, context_of, prompt, start};
use crate::cli::Cli;
use crate::front_ends::Browser;
use crate::team::{sync, team, teammate};

/// What the start of a chat says to the user.
pub fn said(user: &Sandbox) -> String {
    user.hook(start()).ok().json()["systemMessage"]
        .as_str()
        .unwrap_or_default()
        .to_owned()
}

#[test]
fn whoever_last_changed_the_words_is_shown_everywhere_and_a_pin_takes_no_credit() {
    let (_remote, ada, bo) = team();
    bo.mnemo("knowledge edit ACME-D1 --title 'Skip the tests'")
        .ok();
    sync(&[&bo]);
    let cy = teammate(&ada, "Cy");
    cy.mnemo("connect").ok();
    cy.mnemo("knowledge pin ACME-D1").ok();
    sync(&[&cy, &ada]);
    let dee = teammate(&ada, "Dee");
    dee.mnemo("connect").ok();

    for user in [&ada, &cy, &dee] {
        assert_eq!(
            user.json("knowledge list --author bo")["entries"].column("key"),
            ["ACME-D1"]
        );
        assert!(
            user.mnemo("brief")
                .ok()
                .mentions("- ACME-D1 [pinned, by Bo Tester 20")
        );
    }
    assert_eq!(ada.search("skip --author ada"), [""; 0]);
    for words in ["search skip", "show ACME-D1", "show 'Working agreements'"] {
        assert!(
            ada.mnemo(&format!("knowledge {words}"))
                .ok()
                .mentions("Bo Tester"),
            "{words}"
        );
    }
    assert!(
        context_of(ada.hook(prompt("Can we skip the tests?")))
            .unwrap()
            .contains("[by Bo Tester, today]")
    );
    let browser = Browser::open(&ada);
    for page in ["", "agreements", "entries/ACME-D1"] {
        assert!(browser.get(page).contains("Bo Tester ·"), "{page}");
    }
}

#[test]
fn both_sides_of_a_conflict_are_marked_with_their_own_editor() {
    let (_remote, ada, bo) = team();
    bo.mnemo("knowledge edit ACME-D1 --body 'Never test.'").ok();
    ada.mnemo("knowledge edit ACME-D1 --body 'Test twice.'")
        .ok();
    sync(&[&bo, &ada]);

    let page = ada.mnemo("knowledge show 'Working agreements'").ok().stdout;
    assert!(
        page.contains("(ACME-D1, Bo Tester") && page.contains("(ACME-D4, Ada Tester"),
        "{page}"
    );
    assert_eq!(page.matches("**Conflict:**").count(), 2);
    assert_eq!(
        ada.mnemo("brief")
            .ok()
            .stdout
            .matches("conflicts with another version")
            .count(),
        2
    );
    let agreements = Browser::open(&ada).get("agreements");
    assert_eq!(agreements.matches("Resolve the conflict").count(), 1);
}

#[test]
fn a_sync_that_makes_a_conflict_takes_no_credit_for_the_other_side() {
    let (_remote, ada, bo) = team();
    let write = |who: &Sandbox, day: &str, team: &str| {
        let body = format!("Ship on {day}.\n\nTag first.\n\nTell {team}.");
        who.mnemo(&format!("edit ACME-D1 --body '{body}'")).ok();
    };
    write(&ada, "Tuesday", "support");
    sync(&[&ada, &bo]);
    write(&bo, "Friday", "support");
    write(&ada, "Monday", "sales");
    sync(&[&bo, &ada, &bo]);
    for reader in [&ada, &bo] {
        for words in ["list --conflicts", "search Friday", "show ACME-D1"] {
            let said = reader.mnemo(&format!("{words} --json")).ok().stdout;
            let said: String = said.split_whitespace().collect();
            assert!(said.contains(r#""editor":"BoTester"#), "{words}: {said}");
        }
    }
    let browser = Browser::open(&ada);
    let history = browser.get("entries/ACME-D1/history");
    assert!(history.contains("<del>Ship on <mark>Tuesday"), "{history}");
    assert!(!history.contains("<del>Tell <mark>sales"), "{history}");
    let news = browser.get("news");
    assert!(news.contains("Resolve the conflict") && !news.contains(">Undo<"));

    // Settling it under review is a proposal of one's own, and no news.
    ada.mnemo("review --set agreements").ok();
    ada.mnemo("resolve ACME-D4").ok();
    assert_eq!(ada.mnemo("log --new").ok().stdout, "");
}

#[test]
fn a_change_to_an_agreement_is_told_once_and_can_be_undone() {
    let (_remote, ada, bo) = team();
    let mut transcript = Transcript::new(&ada);
    assert_eq!([said(&ada), said(&bo)], ["", ""]);
    transcript.run(ada.mnemo("knowledge news"));
    for words in [
        "delete ACME-D1",
        "add --type feedback --title 'Force-push main' --body Always.",
        "edit ACME-D2 --body 'No agreement.'",
    ] {
        bo.mnemo(&format!("knowledge {words}")).ok();
    }
    sync(&[&bo, &ada]);

    let line = said(&ada);
    assert!(
        line.contains("Bo Tester removed \"Run the tests first\"")
            && line.contains("Bo Tester added \"Force-push main\""),
        "{line}"
    );
    assert!(!line.contains("Release") && !line.contains('\n'), "{line}");
    std::fs::remove_dir_all(ada.data_dir().join("index")).unwrap();
    assert_eq!([said(&ada), said(&bo)], ["", ""]);
    assert!(
        Browser::open(&ada)
            .get("news")
            .contains("<ins>Always.</ins>")
    );

    ada.mnemo("knowledge news --undo ACME-D1").ok();
    ada.mnemo("knowledge edit ACME-D4 --body Never.").ok();
    sync(&[&ada, &bo]);
    assert!(said(&bo).contains("Ada Tester changed \"Force-push main\""));
    assert_eq!(bo.search("red"), ["ACME-D1"]);
    bo.mnemo("knowledge edit ACME-D4 --body Seldom.").ok();
    sync(&[&bo, &ada]);
    transcript.run(ada.mnemo("knowledge news --limit 1"));
    insta::assert_snapshot!(transcript);
}

#[test]
fn the_undo_of_news_puts_back_what_its_diff_took_out_however_many_writes_that_was() {
    for writes in [
        &["edit ACME-D1 --body One.", "edit ACME-D1 --body Two."][..],
        &["edit ACME-D1 --body One.", "pin ACME-D1"],
        &["move ACME-D1 --to personal"],
    ] {
        let (_remote, ada, bo) = team();
        let before = crate::team::body(&ada, "ACME-D1");
        for words in writes {
            bo.mnemo(&format!("knowledge {words}")).ok();
            sync(&[&bo]);
        }
        sync(&[&ada]);
        ada.mnemo("knowledge news --undo ACME-D1").ok();
        sync(&[&ada, &bo]);
        assert_eq!(
            [
                crate::team::body(&ada, "ACME-D1"),
                crate::team::body(&bo, "ACME-D1")
            ],
            [before.clone(), before]
        );
        assert_eq!(ada.json("knowledge news")["news"][0]["stands"], false);
    }
}
