//! The recogniser, and digests of logs and histories that the tests write.

mod chats;
mod commits;
mod corrections;

use mnemo_host::Checkout;
use mnemo_learn::{Digest, Findings, LogFolders};
use mnemo_testkit::Sandbox;

fn findings(sandbox: &Sandbox) -> Findings {
    let folders = LogFolders {
        claude: sandbox.home().join(".claude"),
        codex: sandbox.home().join(".codex"),
    };
    let host = sandbox.host();
    Findings::gather(&host, &Checkout::locate(&host), &folders)
}

/// The text of each item, after how often it came up.
fn texts(digest: &Digest) -> Vec<String> {
    let items = digest.items.iter();
    items
        .map(|it| format!("{} {}", it.times, it.text))
        .collect()
}
