//! Evidence of a branch's changes, taken in one checkout and sought in others.

mod presence;
mod taking;

use mnemo_code::{Branches, Presence, Rests, WriteText};
use mnemo_entry::Evidence;
use mnemo_host::Checkout;
use mnemo_testkit::Sandbox;

use crate::{AMPLE, commit};

const STORE: &str = "src/session.py";
const OLD_NOTE: &str = "Sessions live in Postgres.";
const NEW_NOTE: &str = "Sessions live in Redis.";
const MOVE: WriteText<'_> = WriteText {
    before: OLD_NOTE,
    after: NEW_NOTE,
    paths: &[],
};

fn store(backend: &str) -> String {
    format!(
        "import logging\n\nBACKEND = \"{backend}\"\n\ndef load(key):\n    logging.debug(key)\n    \
         return connect(BACKEND).get(key)\n\nTIMEOUT_SECONDS = 30\n"
    )
}

/// One commit on `main`, in which sessions live in Postgres.
fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(STORE, store("postgres"));
    sandbox.write("app/main.py", "def review():\n    deploy(\"friday\")\n");
    commit(&sandbox);
    sandbox
}

/// Runs git commands, which are parted by `;`.
#[track_caller]
fn git(sandbox: &Sandbox, commands: &str) {
    for command in commands.split(';') {
        sandbox.git(command.split_whitespace());
    }
}

fn change(sandbox: &Sandbox, path: &str, content: &str) {
    sandbox.write(path, content);
    commit(sandbox);
}

fn clone(origin: &Sandbox, name: &str, options: &str) -> Sandbox {
    let copy = origin.plain_folder(name);
    let url = format!("file://{}", origin.checkout());
    copy.git(
        ["clone", "-q", "--template=", &url, "."]
            .into_iter()
            .chain(options.split_whitespace()),
    );
    copy
}

fn ask<T>(sandbox: &Sandbox, question: impl FnOnce(&Branches<'_>) -> T) -> T {
    let host = sandbox.host();
    question(&Branches::new(&host, &Checkout::locate(&host), AMPLE))
}

fn take(sandbox: &Sandbox, write: WriteText<'_>, rests: Rests) -> Option<Evidence> {
    ask(sandbox, |it| it.evidence_for(&write, rests)).unwrap()
}

#[track_caller]
fn edit(sandbox: &Sandbox, before: &str, after: &str) -> Evidence {
    let paths = &[];
    take(
        sandbox,
        WriteText {
            before,
            after,
            paths,
        },
        Rests::IfChanged,
    )
    .unwrap()
}

fn here(sandbox: &Sandbox, evidence: &Evidence) -> Presence {
    ask(sandbox, |it| it.in_checkout(&[evidence]))[0]
}

fn landed(sandbox: &Sandbox, evidence: &Evidence) -> Presence {
    ask(sandbox, |it| it.on_default(&[evidence]))[0]
}
