use mnemo_entry::{Provenance, Ref};

use crate::*;

#[test]
fn words_match_in_their_other_forms() {
    let index = index_of(&wiki_of(vec![
        note("Camel", "Call parseInvoiceHeader first."),
        note("Snake", "Raise max_retry_count."),
        note("Path", "It lives in src/billing/ledger.rs today."),
        note("Accent", "Le café de Zürich."),
        note("Japanese", "温室の水やりは朝に行う。"),
        note("Korean", "배포는 화요일에 합니다."),
        note("Long", "The deployment configuration is on Kubernetes."),
        note("Idle", "To be or not to be."),
    ]));
    for (title, queries) in [
        (
            "Camel",
            &["invoices", "parse_invoice_header", "parseinvoiceheader"][..],
        ),
        ("Snake", &["retries", "maxRetryCount", "MAX_RETRY_COUNT"]),
        ("Path", &["ledger.rs", "billing", "src\\billing\\ledger.rs"]),
        ("Accent", &["CAFE", "zurich", "cafe\u{301}"]),
        ("Japanese", &["水やり", "温室", "朝"]),
        ("Korean", &["배포", "화요일"]),
        (
            "Long",
            &[
                "how do we deploy?",
                "kube",
                "kuberentes",
                "ukbernetes",
                "configuraton",
                "deplyoment",
            ],
        ),
        ("Idle", &["to be"]),
    ] {
        for query in queries {
            assert_eq!(found(&index, query), [title], "{query}");
        }
    }
    assert!(found(&index, "is the zeppelin").is_empty());
}

#[test]
fn no_query_is_an_error() {
    let index = index_of(&wiki_of(vec![note("Only", "walrus 温室 é")]));
    let long = "é温 x_".repeat(100_000);
    for noise in [
        "", "\"", "(", "*", "NEAR(", "a:b", "^", "-", "'; --", "\0", "!0", "\u{345}", "🙂", &long,
    ] {
        assert_eq!(
            found(&index, &format!("{noise} walrus {noise} AND walrus")),
            ["Only"]
        );
        index.search(noise, &Filter::default()).unwrap();
        index.recall(noise, &Filter::default()).unwrap();
    }
}

#[test]
fn a_title_beats_a_description_beats_a_body() {
    let index = index_of(&wiki_of(vec![
        note("Walrus", "one two"),
        with(note("Second", "one"), |entry| {
            entry.description = Some("walrus".to_owned())
        }),
        note("Third", "walrus one"),
    ]));
    assert_eq!(found(&index, "walrus"), ["Walrus", "Second", "Third"]);
}

#[test]
fn words_that_stand_together_win_and_show_in_the_snippet() {
    let gap = "Nothing of note here.\n".repeat(100);
    let index = index_of(&wiki_of(vec![
        note("Together", &format!("{gap}{gap}Flush the\tqueue.")),
        note("Apart", &format!("Flush the {gap}{gap}queue.")),
    ]));
    let hits = index.search("flush queue", &Filter::default()).unwrap();
    assert_eq!(hits[0].snippet, "Flush the queue.");
    assert_eq!(titles(hits), ["Together", "Apart"]);
}

#[test]
fn keys_and_file_names_match_and_refs_do_not() {
    let import = Ref::of("project_harbour.md", 1, "");
    let first = with(note("First", ""), |entry| {
        let source = |source: &mut Provenance| {
            (source.file, source.import_ref) = ("project_harbour.md".into(), Some(import))
        };
        entry.provenance = Some(with(Provenance::default(), source));
        entry.set_text("Text.");
    });
    let index = index_of(&wiki_of(vec![
        first,
        note("On ACME-D1", "ACME-D1, ACME-D1."),
    ]));
    assert_eq!(found(&index, "acme-d1"), ["First", "On ACME-D1"]);
    assert_eq!(found(&index, "project_harbour.md"), ["First"]);
    assert!(found(&index, &format!("ref {import}")).is_empty());
}

#[test]
fn an_edited_index_ranks_as_a_fresh_one() {
    let wiki = wiki_of(vec![note("One", "walrus heron"), note("Two", "heron")]);
    let index = index_of(&wiki);
    write(&wiki, vec![note("One", "otter heron heron walnut")]);
    index.update("acme", &wiki).unwrap();
    assert!(found(&index, "walrus").is_empty());
    let hits = |index: &Index| index.search("otter heron wal", &Filter::default()).unwrap();
    assert_eq!(hits(&index).len(), 2);
    assert_eq!(hits(&index), hits(&index_of(&wiki)));
}

#[test]
fn a_common_word_finds_all_its_entries_and_pages() {
    let weak = with(
        note("Weak", &format!("log {}", "pad ".repeat(900))),
        |entry| entry.agent = Some("scout".into()),
    );
    let index = index_of(&wiki_of(with(fillers(600), |entries| entries.push(weak))));
    let search = |filter| titles(index.search("log", &filter).unwrap());
    assert_eq!(search(Filter::default()).len(), 601);
    assert_eq!(
        search(filter(
            |f| (f.agent, f.limit) = (Some("scout".into()), Some(5))
        )),
        ["Weak"]
    );
    let forty = search(filter(|f| f.limit = Some(40)));
    assert_eq!(
        search(filter(|f| (f.offset, f.limit) = (20, Some(10)))),
        forty[20..30]
    );
}
