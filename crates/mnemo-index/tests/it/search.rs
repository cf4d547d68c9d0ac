use mnemo_entry::{Provenance, Ref};
use mnemo_index::Lookup;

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
        recalled(&index, noise);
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
            |f| (f.lookup, f.limit) = (Some(Lookup::OfSubagent("scout".into())), Some(5))
        )),
        ["Weak"]
    );
    let forty = search(filter(|f| f.limit = Some(40)));
    assert_eq!(
        search(filter(|f| (f.offset, f.limit) = (20, Some(10)))),
        forty[20..30]
    );
}

#[test]
fn irregular_forms_match_each_other() {
    let index = index_of(&wiki_of(vec![
        note("Past", "We bought it, and she flew home."),
        note("Present", "They win and catch a child."),
    ]));
    for query in ["buying", "flies", "flown"] {
        assert_eq!(found(&index, query), ["Past"], "{query}");
    }
    for query in ["who won?", "caught", "children"] {
        assert_eq!(found(&index, query), ["Present"], "{query}");
    }
    assert_eq!(found(&index, "it won't fly"), ["Past"]);
    let hits = index.search("fly", &Filter::default()).unwrap();
    assert!(hits[0].score > 0.0);
}

#[test]
fn a_word_matches_whether_it_is_split_or_joined() {
    let index = index_of(&wiki_of(vec![
        note("Joined", "The watchdog resets the login."),
        note("Split", "Argo CD runs a health check."),
    ]));
    for query in ["watch dog", "log in"] {
        assert_eq!(found(&index, query), ["Joined"], "{query}");
    }
    for query in ["argocd", "healthchecks"] {
        assert_eq!(found(&index, query), ["Split"], "{query}");
    }
}

#[test]
fn words_in_the_order_of_the_query_win() {
    let index = index_of(&wiki_of(vec![
        note("Phrase", "Rotate the keys, then wait."),
        note("Scattered", "The keys wait, then rotate."),
    ]));
    assert_eq!(found(&index, "rotate keys"), ["Phrase", "Scattered"]);
}

#[test]
fn versions_and_word_forms_find_each_other() {
    for (text, queries) in [
        (
            "Pinned to 3.14.7 today.",
            &["v3.14.7", "3.14.7", "3.14"][..],
        ),
        ("Pinned to v3.14.7 today.", &["3.14.7", "V3.14.7"]),
        ("It needs v22.", &["22"]),
        ("It needs v20.11.2.", &["20", "20.11"]),
        ("It needs node22.", &["22", "node", "node 22"]),
        ("It needs Python 3.12.", &["python3.12"]),
        ("앱은 화요일에 배포한다.", &["앱"]),
        ("Доступ к сети закрыт.", &["сетью"]),
        ("Die Datenbankmigration läuft nachts.", &["Migration"]),
    ] {
        let index = index_of(&wiki_of(vec![
            note("Other", "Nothing about sha1."),
            note("Wanted", text),
        ]));
        for query in queries {
            assert_eq!(found(&index, query), ["Wanted"], "{query} in {text}");
        }
        assert!(found(&index, "sha256").is_empty());
    }
}

#[test]
fn an_entry_with_two_common_words_beats_hundreds_with_one() {
    let mut notes: Vec<_> = ["staging", "rollback"]
        .iter()
        .flat_map(|word| (0..600).map(move |number| note(&format!("{word} {number}"), word)))
        .collect();
    notes.push(note("Both", "A rollback on staging."));
    assert!(found(&index_of(&wiki_of(notes)), "staging rollback").contains(&"Both".to_owned()));
}

#[test]
fn a_name_that_looks_like_a_stop_word_counts() {
    let index = index_of(&wiki_of(vec![
        note("Spring", "Outage in May."),
        note("Summer", "Outage in July."),
    ]));
    assert_eq!(found(&index, "the outage in May"), ["Spring", "Summer"]);
    assert_eq!(found(&index, "May I see an outage"), ["Summer", "Spring"]);
}

#[test]
fn the_parts_of_one_file_leave_room_for_other_entries() {
    let part = |number| {
        with(note(&format!("Log (part {number} of 40)"), ""), |entry| {
            let source = |source: &mut Provenance| source.file = "log.md".into();
            entry.provenance = Some(with(Provenance::default(), source));
            entry.set_text(&"walrus ".repeat(9));
        })
    };
    let others = (1..5).map(|number| note(&format!("Other {number}"), "A walrus, a walrus."));
    let index = index_of(&wiki_of(others.chain((1..=40).map(part)).collect()));
    let all = found(&index, "walrus");
    assert_eq!(all.len(), 44);
    assert_eq!(
        all[..5]
            .iter()
            .filter(|title| title.starts_with("Log"))
            .count(),
        1
    );
    assert_eq!(
        titles(
            index
                .search("walrus", &filter(|f| f.limit = Some(5)))
                .unwrap()
        ),
        all[..5]
    );
}

#[test]
fn a_common_word_counts_beside_a_rare_one_and_still_finds_every_entry() {
    let mut entries = vec![
        note("Old", "The pump writes a log."),
        note("Older", "The pump writes a list."),
    ];
    entries.extend(fillers(6500));
    let index = index_of(&wiki_of(entries));
    let best = index
        .search("pump log", &filter(|filter| filter.limit = Some(2)))
        .unwrap();
    assert_eq!(titles(best), ["Old", "Older"]);
    assert_eq!(found(&index, "pump log").len(), 6502);
}

#[test]
fn a_paragraph_with_the_answer_beats_a_title_with_the_common_words() {
    let gap = "Nothing of note stands in this paragraph.\n\n".repeat(60);
    let answer = "## Timeouts\n\nThe server closes an idle connection after a minute.\n\n";
    let scattered = format!("{gap}It is idle.\n\n{gap}It closes.\n\n{gap}");
    let index = index_of(&wiki_of(vec![
        note("Miscellany", &format!("{gap}{gap}{answer}{gap}")),
        note("Server connection", &scattered),
    ]));
    assert_eq!(
        found(&index, "when is an idle connection closed by the server?"),
        ["Miscellany", "Server connection"]
    );
}

#[test]
fn a_hit_shows_its_passage_and_heading_without_markdown() {
    let gap = "Nothing of note stands in this paragraph.\n\n".repeat(30);
    let rows = "| a row | of the table |\n".repeat(60);
    let body = format!(
        "{gap}## The `pump`\n\n- **Prime** it in __init__.py,\n  as [the manual](m.md) says of Vec<T>.\n\n\
         ## Parts\n\n| Part | Place |\n|---|---|\n{rows}| `valve` | shed |\n"
    );
    let index = index_of(&wiki_of(vec![
        note("Garden", &body),
        note("Heron", "# Heron\n\nIt *wades*."),
    ]));
    let hit = |query| index.search(query, &Filter::default()).unwrap().remove(0);
    assert_eq!(
        hit("prime").line(),
        "The pump › Prime it in __init__.py, as the manual says of Vec<T>."
    );
    let valve = hit("valve");
    assert_eq!(valve.heading.as_deref(), Some("Parts"));
    assert_eq!(valve.snippet, "valve; shed");
    assert!(!valve.passage.contains('|'), "{}", valve.passage);
    assert_eq!(hit("wades").line(), "It wades.");
}

#[test]
fn the_entry_that_plain_bm25_ranks_first_is_read() {
    // The others hold both words more often, but far apart, so they lead only by the rough score.
    let gap = "Nothing of note stands in this paragraph.\n\n".repeat(30);
    let apart = format!("Pump, pump.\n\n{gap}Stall, stall.");
    let mut entries = Vec::from_iter((0..50).map(|n| note(&format!("Apart {n}"), &apart)));
    entries.extend((0..60).map(|n| note(&format!("Other {n}"), &gap)));
    entries.push(note(
        "Wanted",
        &format!("{gap}This is why the pump stalls."),
    ));
    let index = index_of(&wiki_of(entries));
    assert_eq!(found(&index, "why does the pump stall?")[0], "Wanted");
}
