//! Which statements a change makes false.

use std::time::Duration;

use mnemo_code::Edits;
use mnemo_host::{Checkout, Fate, FileChange, Hunk};
use mnemo_testkit::Sandbox;

fn losses(sandbox: &Sandbox, change: FileChange, note: &str) -> String {
    let host = sandbox.host();
    let checkout = Checkout::locate(&host);
    let edits = Edits::new(&host, &checkout, Duration::from_secs(60));
    let removals = edits.removals(&[change]);
    let mut found = Vec::from_iter(removals.iter().flat_map(|it| it.stated_in(note, "")));
    edits.confirm(&mut [&mut found]);
    let losses = Vec::from_iter(found.iter().map(|it| it.loss.to_string()));
    losses.join("; ").replace(" in app.py", "")
}

fn edit(sandbox: &Sandbox, removed: &str, added: &str, now: &str) -> FileChange {
    let (removed, added) = (removed.to_owned(), added.to_owned());
    FileChange::edit(sandbox.write("app.py", now), [Hunk { removed, added }])
}

#[test]
fn an_edit_outdates_the_names_and_values_that_it_takes_away() {
    let sandbox = Sandbox::new();
    sandbox.write("lib.py", "def moved_away():\n    old_callee()\n");
    let retries = ("MAX_RETRIES = 3", "MAX_RETRIES = 5");
    let rename = ("def load_user(id):", "def fetch_user(id):");
    let changed = "`MAX_RETRIES` changed from 3 to 5";
    for ((old, new), note, expected) in [
        (retries, "`MAX_RETRIES` is 3.", changed),
        (retries, "Uploads are retried 3 times.", changed),
        (retries, "`MAX_RETRIES = 3` for now.", changed),
        (retries, "`MAX_RETRIES` is 5, up from 3.", ""),
        (retries, "`MAX_RETRIES` bounds the uploads.", ""),
        (retries, "We have 3 regions.", ""),
        (("retry(3)", "retry(MOST_TRIES)"), "We retry 3 times.", ""),
        (
            ("app.listen(8080)", "app.listen(9090)"),
            "Open localhost:8080.",
            "`listen` changed from 8080 to 9090",
        ),
        (
            (
                "const TIMEOUT: Duration = Duration::from_secs(30);",
                "const TIMEOUT: Duration = Duration::from_secs(60);",
            ),
            "The timeout is 30s.",
            "`TIMEOUT` changed from 30 to 60",
        ),
        (
            ("DB_TIMEOUT = 30", "DB_TIMEOUT = 60"),
            "`HTTP_TIMEOUT` is 30.",
            "",
        ),
        (
            (r#""react": "^18.2.0","#, r#""react": "^19.0.0","#),
            "We are on React 18.",
            "`react` changed from 18.2.0 to 19.0.0",
        ),
        (
            (r#""react": "^18.2.0","#, r#""react": "^18.3.0","#),
            "We are on React 18.",
            "",
        ),
        (
            ("LOG_LEVEL=debug", "LOG_LEVEL=info"),
            "The log level is debug.",
            "`LOG_LEVEL` changed from debug to info",
        ),
        (
            rename,
            "Call `load_user()` first.",
            "`load_user` became `fetch_user`",
        ),
        (
            rename,
            "先调用load_user函数",
            "`load_user` became `fetch_user`",
        ),
        (rename, "`fetch_user` took over from `load_user`.", ""),
        (
            ("def settle(x):", "def close(x):"),
            "We settle at noon.",
            "",
        ),
        (
            ("def settle(x):", "def close(x):"),
            "`settle` runs at noon.",
            "`settle` became `close`",
        ),
        (
            ("add('--force')", "add('--yes')"),
            "Pass --force.",
            "`--force` became `--yes`",
        ),
        (
            ("env['DB_URL']", "env['DB_DSN']"),
            "Set DB_URL.",
            "`DB_URL` became `DB_DSN`",
        ),
        (
            (r#""test:e2e": "cypress","#, r#""test:browser": "cypress","#),
            "Run `npm run test:e2e`.",
            "`e2e` became `browser`",
        ),
        (
            ("def old_callee():", ""),
            "See `old_callee`.",
            "`old_callee` is no longer",
        ),
        (("def old_callee():", ""), "`old_callee` was removed.", ""),
        (("def moved_away():", ""), "See `moved_away` in app.py.", ""),
        (("x = moved_away()", "x = 1"), "See `moved_away`.", ""),
        (
            ("load_user(1)\nload_user(2)", "load_user(2)"),
            "See `load_user`.",
            "",
        ),
        (
            (
                "f(max_wait=3, b='x')",
                "f(\n  max_wait = 3,\n  b = \"x\",\n)",
            ),
            "`f(max_wait=3, b='x')`",
            "",
        ),
        (
            ("say('Sign in with Google')", "say('Go on')"),
            "It says \"Sign in with Google\".",
            "`Sign in with Google` is no longer",
        ),
    ] {
        let change = edit(&sandbox, old, new, new);
        assert_eq!(losses(&sandbox, change, note), expected, "{old} / {note}");
    }

    let part = edit(&sandbox, "= 3", "= 5", "MAX_RETRIES = 5\n");
    assert_eq!(losses(&sandbox, part, "`MAX_RETRIES` is 3."), changed);
    for now in [retries.0, "something else"] {
        let failed = edit(&sandbox, retries.0, retries.1, now);
        assert_eq!(losses(&sandbox, failed, "`MAX_RETRIES` is 3."), "");
    }
    let secret = format!(
        "API_TOKEN = 'ghp_{}'",
        "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    );
    let leak = edit(&sandbox, "API_TOKEN = 'unset'", &secret, &secret);
    assert_eq!(
        losses(&sandbox, leak, "`API_TOKEN` is unset."),
        "`API_TOKEN` is no longer unset"
    );
}

#[test]
fn a_path_is_outdated_unless_it_still_fits_a_file() {
    let sandbox = Sandbox::new();
    sandbox.write(".gitignore", "dist/\n");
    sandbox.write("lib/pump.py", "");
    sandbox.write("web/index.ts", "");
    let moved = Fate::Moved(sandbox.path("lib/pump.py"));
    for (path, fate, note, expected) in [
        (
            "src/pump.py",
            &moved,
            "See src/pump.py.",
            "src/pump.py moved to lib/pump.py",
        ),
        (
            "web/pump.py",
            &moved,
            "See `pump.py`, or other/pump.py.",
            "",
        ),
        ("web/pump.py", &moved, "lib/pump.py, once web/pump.py", ""),
        (
            "pump.py",
            &moved,
            "Run ./pump.py",
            "pump.py moved to lib/pump.py",
        ),
        ("web/a/index.ts", &Fate::Deleted, "See `index.ts`.", ""),
        (
            "web/ship.sh",
            &Fate::Deleted,
            "Run ./web/ship.sh",
            "web/ship.sh is gone",
        ),
        ("web/ship.sh", &Fate::Deleted, "Run ship.sh.bak", ""),
        ("web/index.ts", &Fate::Deleted, "See web/index.ts", ""),
        ("dist", &Fate::Deleted, "Builds go to `dist/`.", ""),
        ("server.pid", &Fate::Unknown, "Remove server.pid", ""),
    ] {
        let change = FileChange::new(sandbox.path(path), fate.clone());
        assert_eq!(losses(&sandbox, change, note), expected, "{note}");
    }
}
