//! What the checkup finds. The command line's tests pin its wording, and run its fixes.

mod files;
mod policies;

use mnemo_connect::{Programs, Request};
use mnemo_doctor::{Checkup, Code, Finding, examine};
use mnemo_local::Local;
use mnemo_testkit::{Sandbox, Utf8PathBuf};

/// The checkup, which must have changed nothing.
#[track_caller]
fn checkup(sandbox: &Sandbox) -> Checkup {
    let before = sandbox.digest();
    let checkup = examine(&sandbox.host());
    sandbox.assert_unchanged(&before);
    checkup
}

#[track_caller]
fn findings(sandbox: &Sandbox, code: Code) -> Vec<Finding> {
    let mut all = checkup(sandbox).findings;
    all.retain(|finding| finding.code == code);
    all
}

/// The program that gets registered. It only has to exist.
fn cli(sandbox: &Sandbox) -> Utf8PathBuf {
    sandbox.write(sandbox.root().join("bin/mnemo-cli"), "")
}

/// Connects ACME, with three notes for the team and a personal one.
#[track_caller]
fn connect(sandbox: &Sandbox) -> Local {
    sandbox.remember("feedback_testing.md", "Test before every commit.\n");
    sandbox.remember("project_window.md", "Releases go out on Tuesdays.\n");
    sandbox.remember("reference_logs.md", "Each job keeps its log.\n");
    sandbox.remember("user_role.md", "Prefers terse answers.\n");
    let mut request = Request::default();
    request.programs = Some(Programs::beside(cli(sandbox)));
    let mut local = Local::open(sandbox.host()).unwrap();
    let report = local
        .connect(&"ACME".parse().unwrap(), &request, &mut |_| {})
        .unwrap();
    assert!(report.succeeded(), "{:#?}", report.steps);
    local
}
