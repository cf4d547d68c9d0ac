//! The sync that writes and SessionStart start. `/proc` shows when it has ended.

use std::fs;
use std::time::Duration;

use mnemo_testkit::{Sandbox, Utf8PathBuf, json};

use crate::chat::{Chat, start, stop};
use crate::cli::Cli;
use crate::server_client::sharing;
use crate::team::{sync, team, with_git_wrapper};

/// A user whose fetches hang while the gate is shut. No process of theirs outlives this.
struct Background {
    user: Sandbox,
    gate: Utf8PathBuf,
    fetches: Utf8PathBuf,
}

impl Background {
    fn new(user: &Sandbox) -> Self {
        let gate = user.home().join("gate");
        let fetches = user.write(user.home().join("fetches"), "");
        let script = format!(
            "case \"$*\" in *' fetch '*) echo >> '{fetches}'; while [ -e '{gate}' ]; do sleep 0.05; done;; esac"
        );
        let user = with_git_wrapper(user, &script).with_var("MNEMO_BACKGROUND_SYNC", "1");
        // A server of the test has the same HOME, and keeps running.
        let home = user.home().to_owned();
        let user = user.with_var("BACKGROUND_OF", home.as_str());
        Self {
            user,
            gate,
            fetches,
        }
    }

    fn shut(&self) {
        self.user.write(&self.gate, "");
    }

    fn fetches(&self) -> usize {
        self.user.read(&self.fetches).len()
    }

    fn is_running(&self) -> bool {
        let marker = format!("BACKGROUND_OF={}", self.user.home());
        let processes = fs::read_dir("/proc").unwrap().flatten();
        let mut environments = processes.filter_map(|it| fs::read(it.path().join("environ")).ok());
        environments.any(|all| {
            all.split(|byte| *byte == 0)
                .any(|one| one == marker.as_bytes())
        })
    }

    fn finish(&self) {
        fs::remove_file(&self.gate).ok();
        // A process shows no environment in the moment of its `exec`, so one look is not enough.
        let mut quiet = 0;
        until("the sync ends", || {
            quiet = if self.is_running() { 0 } else { quiet + 1 };
            quiet == 5
        });
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.finish();
    }
}

fn until(what: &str, mut holds: impl FnMut() -> bool) {
    for _ in 0..6000 {
        if holds() {
            return;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    panic!("gave up waiting until {what}");
}

#[test]
fn a_write_is_pushed_and_the_start_of_a_chat_pulls_it() {
    let (_, ada, bo) = team();
    let [ada, bo] = [&ada, &bo].map(Background::new);
    ada.user.add("Cache", "Warmed at six.");
    ada.finish();
    bo.user.brief();
    bo.finish();
    assert!(bo.user.brief().contains("Cache"));
}

#[test]
fn a_remote_that_hangs_holds_up_no_hook_or_write_and_gets_one_sync_at_a_time() {
    let (_, ada, bo) = team();
    let ada = Background::new(&ada);
    ada.shut();
    assert!(ada.user.context(start()).is_some());
    until("the fetch starts", || ada.fetches() == 1);
    for title in ["Cache", "Queue", "Proxy"] {
        ada.user
            .add(title, &format!("{title} is written meanwhile."));
    }
    assert!(ada.user.brief().contains("Proxy"));
    assert!(ada.is_running());
    assert_eq!(ada.fetches(), 1);
    ada.finish();
    sync(&[&bo]);
    assert_eq!(bo.search("meanwhile").len(), 3);
}

#[test]
fn config_json_turns_it_off() {
    let (_, ada, _) = team();
    ada.configure(json!({"background_sync": false}));
    let ada = Background::new(&ada);
    ada.user.add("Cache", "Warmed at six.");
    ada.user.brief();
    ada.finish();
    assert_eq!(ada.fetches(), 0);
}

#[test]
fn the_badge_goes_with_an_import_by_hand_or_a_disconnect() {
    for command in ["knowledge import-local", "disconnect"] {
        let (served, ada, token) = sharing();
        let unfinished = || served.get(&token, "/agents/session/unfinished");
        ada.write_json(ada.local_settings(), &json!({"autoMemoryEnabled": true}));
        ada.remember("project_stray.md", "Written by a chat.");
        let ada = Background::new(&ada);
        ada.user.hook(stop(false)).ok();
        ada.finish();
        assert_eq!(unfinished()[0]["pendingFiles"], 1);

        ada.user.mnemo(command).ok();
        ada.finish();
        assert_eq!(unfinished(), json!([]), "{command}");
    }
}
