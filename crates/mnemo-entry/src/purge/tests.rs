use super::*;
use crate::{Author, EntryId, Form, Timestamp};

fn text(text: &str) -> PurgedText {
    PurgedText::new(text).unwrap()
}

fn entry(body: &str) -> Entry {
    let (id, author) = (EntryId::from_bytes([1; 16]), Author::new("Tester", ""));
    let mut entry = Entry::new(id, Form::Source, author, Timestamp::default());
    (entry.title, entry.body) = ("Plans".to_owned(), body.to_owned());
    entry
}

fn purged(body: &str, leak: &str) -> Entry {
    let mut entry = entry(body);
    assert!(entry.purge(&[text(leak)]));
    entry.mark_purged();
    entry
}

#[test]
fn a_text_is_found_in_any_case_form_and_wrapping() {
    for (leak, before, after) in [
        ("Quokka Ledger", "a QUOKKA ledger b", "a [purged] b"),
        (
            "Quokka Ledger",
            "a Quokka\n  Ledger b",
            "a [purged]\n[purged] b",
        ),
        (
            "Quokka Ledger",
            "> Quokka\n> Ledger",
            "> [purged]\n[purged]",
        ),
        (
            "Quokka Ledger",
            "a Quok-\nka Ledger",
            "a [purged]\n[purged]",
        ),
        ("Quokka\nLedger", "a quokka_ledger", "a [purged]"),
        ("Quokka Ledger", "`QuokkaLedger`", "`[purged]`"),
        ("Quokka Ledger", "Quokka\u{a0}Led\u{200b}ger", "[purged]"),
        ("Quokka Ledger", "Ｑｕｏｋｋａ Ledger", "[purged]"),
        ("José Straße", "JOSE\u{301} STRASSE.", "[purged]."),
        ("Οδυσσέας", "ΟΔΥΣΣΈΑΣ", "[purged]"),
        ("İpek Işık", "ipek IŞIK", "[purged]"),
        ("O'Brien", "o’brien", "[purged]"),
        ("山田太郎", "は山田\n太郎です", "は[purged]\n[purged]です"),
        ("王明", "是王明的", "是[purged]的"),
        ("0171 2345678", "0171-234 56 78", "[purged]"),
        ("Eric", "ERIC, askEric", "[purged], ask[purged]"),
    ] {
        assert_eq!(text(leak).out_of(before), after);
    }
}

#[test]
fn other_words_stay_whole() {
    for (leak, other) in [
        ("Eric", "a generic summer icon"),
        ("notable", "not able"),
        ("10.0.0.1", "10001"),
    ] {
        assert_eq!(text(leak).out_of(other), other);
    }
    for leak in ["abc", "urge", "[purged]"] {
        assert_eq!(PurgedText::new(leak), Err(TooShort));
    }
}

#[test]
fn an_old_copy_tells_what_was_purged() {
    for body in [
        "The Quokka Ledger starts in May.",
        "Quokka Ledger",
        "The quokka\nledger is no Quokka.",
        "Quokka Ledger\nQuokka Ledger and QUOKKA LEDGER",
        "See [[quokka-ledger]].",
        "See [[quokka-ledger]] for the Quokka Ledger.",
    ] {
        let texts = entry(body).texts_missing_from(&purged(body, "Quokka Ledger"));
        let mut other = entry("A Quokka has a Quokka Ledger.");
        other.purge(&texts);
        assert_eq!(other.body, "A Quokka has a [purged].", "{body}");
    }
}

#[test]
fn an_edited_copy_keeps_the_marks_and_its_other_edits() {
    let line = "one\nAsk Quokka Ledger about it.\ntwo";
    let alone = "one\nQuokka Ledger\ntwo";
    for (old, edited, kept) in [
        (
            line,
            "one\nAsk Quokka Ledger about it.\n2",
            "one\nAsk [purged] about it.\n2",
        ),
        (
            line,
            "two\nAsk Quokka Ledger about it.\nquokka ledger",
            "two\nAsk [purged] about it.\n[purged]",
        ),
        (
            line,
            "one\nAsk Quokka Ledger about that.\ntwo",
            "one\nAsk [purged] about that.\ntwo",
        ),
        (line, "one\nQuokka Ledger knows.\ntwo", "one\n[purged]\ntwo"),
        (line, "one\nAsk about it.\ntwo", "one\nAsk about it.\ntwo"),
        (line, "one\ntwo\nthree", "one\ntwo\nthree"),
        (
            line,
            "one\nAsk [purged] today.\nmore\ntwo",
            "one\nAsk [purged] today.\nmore\ntwo",
        ),
        (alone, "one\nQuokka Ledger\n2", "one\n[purged]\n2"),
        (
            alone,
            "one\nnew\nQuokka Ledger\ntwo",
            "one\n[purged]\n[purged]\ntwo",
        ),
        (
            "Ask Quokka\nLedger now.\ntwo",
            "Ask Quokka\nLedger now.\n2",
            "Ask [purged]\n[purged] now.\n2",
        ),
    ] {
        let mut copy = entry(edited);
        let is_changed = copy.keep_purged(&purged(old, "Quokka Ledger"));
        assert_eq!((copy.body.as_str(), is_changed), (kept, kept != edited));
    }
}

#[test]
fn another_entry_loses_only_a_line_that_is_unmistakable() {
    let purged = purged(
        "Ask Quokka Ledger about it.\nName: Quokka Ledger",
        "Quokka Ledger",
    );
    assert!(!entry("Name: Wombat").keep_purged_lines(&purged));
    assert!(entry("New.\nAsk Quokka Ledger about it.").keep_purged_lines(&purged));
}
