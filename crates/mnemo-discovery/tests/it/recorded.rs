//! Replays the cases that were recorded from a real Claude Code.

use std::collections::BTreeMap;
use std::fs::create_dir_all;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_discovery::{Note, discover};
use mnemo_host::Host;
use mnemo_settings::MANAGED_DIR_VARIABLE;
use serde::Deserialize;
use serde_json::Value;

use crate::{sandbox, write};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    name: String,
    setup: Vec<Step>,
    cwd: Utf8PathBuf,
    home: Utf8PathBuf,
    env: BTreeMap<String, String>,
    files: BTreeMap<Utf8PathBuf, String>,
    managed: BTreeMap<String, String>,
    fixed_root: Option<String>,
    #[serde(default)]
    foreign_owner: Vec<Utf8PathBuf>,
    expected: Outcome,
}

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "lowercase")]
enum Step {
    Mkdir {
        path: Utf8PathBuf,
    },
    Repo {
        path: String,
    },
    Git {
        args: Vec<String>,
    },
    Symlink {
        path: Utf8PathBuf,
        target: Utf8PathBuf,
    },
}

#[derive(Debug, Deserialize, PartialEq)]
struct Outcome {
    memory_dir: Option<String>,
    enabled: Option<bool>,
}

fn git(root: &Utf8Path, args: &[impl AsRef<std::ffi::OsStr>]) {
    let output = Host::new(root, root)
        .with_var("PATH", std::env::var_os("PATH").unwrap())
        .with_var("GIT_CONFIG_NOSYSTEM", "1")
        .command("git")
        .args(["-c", "user.name=Test", "-c", "user.email=test@example.com"])
        .args(["-c", "protocol.file.allow=always"])
        .args(args)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

fn build(case: &Case, root: &Utf8Path) {
    create_dir_all(root.join("home")).unwrap();
    for step in &case.setup {
        match step {
            Step::Mkdir { path } => create_dir_all(path).unwrap(),
            Step::Repo { path } => {
                git(root, &["init", "--template=", path]);
                git(
                    root,
                    &["-C", path, "commit", "--allow-empty", "-m", "first"],
                );
            }
            Step::Git { args } => git(root, args),
            Step::Symlink { path, target } => std::os::unix::fs::symlink(target, path).unwrap(),
        }
    }
    case.files.iter().for_each(|(path, text)| write(path, text));
    case.managed
        .iter()
        .for_each(|(path, text)| write(&root.join("managed").join(path), text));
}

/// Describes the difference, if there is one.
fn replay(template: &Value) -> Option<String> {
    let (_guard, sandbox) = sandbox();
    let root = template["fixed_root"].as_str().unwrap_or(sandbox.as_str());
    let slug = root.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let text = template
        .to_string()
        .replace("{ROOT_SLUG}", &slug)
        .replace("{ROOT}", root);
    let mut case: Case = serde_json::from_str(&text).unwrap();

    if case.fixed_root.is_some() {
        // These depend on the spelling of the path alone, so a folder that concurrent runs and
        // other users would fight over is not created.
        assert!(matches!(&case.setup[..], [Step::Repo { path }] if *path == case.cwd));
        assert!(case.files.is_empty() && case.managed.is_empty());
    } else {
        build(&case, &sandbox);
    }
    let host = Host::new(&case.home, &case.cwd)
        .with_vars(&case.env)
        .with_var(MANAGED_DIR_VARIABLE, sandbox.join("managed"));
    let found = discover(
        &case
            .foreign_owner
            .iter()
            .fold(host, Host::with_foreign_path),
    );

    let starts = !found
        .notes
        .iter()
        .any(|note| matches!(note, Note::StopsClaude { .. }));
    let actual = Outcome {
        memory_dir: (starts && found.auto_memory.enabled).then(|| found.folder.path.into()),
        enabled: starts.then_some(found.auto_memory.enabled),
    };
    // Claude Code reports a relative folder as it is; mnemo's answer is always absolute.
    case.expected.memory_dir = case
        .expected
        .memory_dir
        .map(|dir| case.cwd.join(dir).into());
    (actual != case.expected).then(|| format!("{}: {actual:?} != {:?}", case.name, case.expected))
}

#[test]
fn every_recorded_case_gives_the_answer_of_claude_code() {
    let fixture = include_str!("../../../../fixtures/discovery-cases.json");
    let fixture: Value = serde_json::from_str(fixture).unwrap();
    let cases = fixture["cases"].as_array().unwrap();
    assert!(cases.len() >= 199);
    let failures: Vec<_> = cases.iter().filter_map(replay).collect();
    assert!(failures.is_empty(), "{failures:#?}");
}
