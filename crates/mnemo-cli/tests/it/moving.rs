//! What goes with an entry when it is moved, and what stays behind.

use insta::assert_snapshot;
use mnemo_testkit::{Json, Sandbox, Transcript};

use crate::chat::Chat;
use crate::cli::{Cli, declared};

/// ME-D1, whose line in `MEMORY.md` says what its file does not.
fn listed() -> Sandbox {
    let ada = declared();
    let file = "---\ndescription: How results are cached\n---\nRows expire after a week.";
    ada.remember("cache.md", file);
    ada.remember("MEMORY.md", "- [Cache](cache.md) — Postgres, 7-day TTL");
    ada.mnemo("connect").ok();
    ada
}

#[test]
fn the_line_in_briefs_is_shown_and_can_be_corrected() {
    let ada = listed();
    assert!(ada.mnemo("show ME-D1").on_terminal().mentions("7-day TTL"));
    ada.json("edit ME-D1 --replace 7-day 14-day");
    let brief = ada.mnemo("brief").ok();
    assert!(brief.mentions("Postgres, 14-day TTL") && !brief.mentions("7-day"));
}

#[test]
fn a_move_names_the_line_that_stays_and_the_old_key_names_the_new() {
    let ada = listed();
    let mut transcript = Transcript::new(&ada);
    for words in ["move ME-D1 --to project", "show ME-D1"] {
        transcript.record(&ada.mnemo(words).on_terminal());
    }
    assert_snapshot!(transcript);
    assert_eq!(ada.files_holding(ada.wiki_dir(), "7-day").len(), 0);
}

#[test]
fn a_mute_and_the_use_of_an_entry_follow_it() {
    let ada = listed();
    ada.brief();
    ada.json("mute ME-D1");
    for (entry, to) in [("ME-D1", "project"), ("ACME-D1", "personal")] {
        ada.json(&format!("move {entry} --to {to}"));
        assert!(!ada.mnemo("brief").ok().mentions("Cache"), "{to}");
        assert!(!ada.mnemo("tidy").ok().mentions("never used"), "{to}");
    }
    ada.json("mute Cache --off");
    assert!(ada.mnemo("brief").ok().mentions("Cache"));
    assert_eq!(ada.json("list")["entries"].items().len(), 1);
}
