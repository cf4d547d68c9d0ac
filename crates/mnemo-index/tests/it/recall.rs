use crate::*;

fn notes() -> Vec<Entry> {
    vec![
        note(
            "Release window",
            "We ship on Tuesdays only. Never deploy to production on a Friday; ask first.",
        ),
        note(
            "Integration tests need a real database",
            "Do not mock Postgres: a mock hid a broken migration. Run the tests with DB_POOL_SIZE=2.",
        ),
        note("温室の水やり", "温室の水やりは朝に行う。"),
    ]
}

#[test]
fn only_clear_matches_are_recalled_in_a_small_and_a_large_wiki() {
    for size in [0, 1000] {
        let index = index_of(&wiki_of([notes(), fillers(size)].concat()));
        let recalled = |prompt: &str| recalled(&index, prompt).concat();
        let pasted = format!(
            "{}\nIs this in the release window?",
            "at frame\n".repeat(100_000)
        );
        for (prompt, title) in [
            ("When is the next release window?", "Release window"),
            ("can I deploy to production this Friday?", "Release window"),
            (
                "summarise ACME-D1 for the quarterly planning meeting",
                "Release window",
            ),
            (&pasted, "Release window"),
            ("what about Fridays?", "Release window"),
            (
                "Should I mock the database in these tests?",
                "Integration tests need a real database",
            ),
            (
                "why does the worker ignore DB_POOL_SIZE",
                "Integration tests need a real database",
            ),
            ("温室の水やりはいつ？", "温室の水やり"),
        ] {
            assert_eq!(recalled(prompt), title, "{size}: {prompt:.80}");
        }
        for prompt in [
            "",
            "yes, do it",
            "run the tests",
            "the service writes a log",
            "Make the browser window resizable and centre the dialog",
            "Write a poem about a ship in a storm",
        ] {
            assert_eq!(recalled(prompt), "", "{size}: {prompt}");
        }
    }
}

#[test]
fn phrases_and_unspaced_words_are_evidence_and_routine_requests_are_not() {
    let notes = vec![
        note("Spot nodes", "Batch work gets a short notice."),
        note("Never push over a commit", "It detaches comments."),
        note("域名需要备案", "否则会被拦截。"),
    ];
    let index = index_of(&wiki_of([notes, fillers(100)].concat()));
    for (prompt, title) in [
        (
            "Could the report generator go to spot nodes, to save money?",
            "Spot nodes",
        ),
        ("请问域名怎么备案", "域名需要备案"),
        ("Commit this and push", ""),
    ] {
        let recalled = recalled(&index, prompt);
        assert_eq!(recalled.concat(), title, "{prompt}");
    }
}
