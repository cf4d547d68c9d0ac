//! What most tests do as a user.

use mnemo_connect::Request;
use mnemo_local::{Asker, Local, Session};
use mnemo_orchestrator::{Command, NewEntry};
use mnemo_testkit::Sandbox;

/// The same user and checkout in the profile whose config folder is `folder`, below the home folder.
pub fn profile(user: &Sandbox, folder: &str) -> Sandbox {
    let folder = user.home().join(folder);
    std::fs::create_dir_all(&folder).unwrap();
    user.clone().with_var("CLAUDE_CONFIG_DIR", folder)
}

pub fn local(user: &Sandbox) -> Local {
    Local::open(user.host().with_var("MNEMO_BACKGROUND_SYNC", "0")).unwrap()
}

pub fn session(user: &Sandbox) -> Session {
    local(user).session(Asker::Command).unwrap()
}

/// Connects the checkout, with a `user` note about `word` in its memory folder.
pub fn connect(user: &Sandbox, project: &str, word: &str) {
    let file = local(user)
        .status()
        .memory_dir
        .join(format!("user_{word}.md"));
    user.write(file, format!("Talks about the {word}.\n"));
    let report = local(user).connect(&project.parse().unwrap(), &Request::default(), &mut |_| {});
    assert!(report.unwrap().succeeded());
}

pub fn add(user: &Sandbox, note: NewEntry) {
    session(user).run(Command::Add(note)).unwrap();
}
