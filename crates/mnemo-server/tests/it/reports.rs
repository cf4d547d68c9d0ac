//! The completion check's reports, and Live.

use mnemo_entry::Timestamp;
use mnemo_server::Role;
use mnemo_wiki_http::wire::AutoMemory::{self, Off, On};
use mnemo_wiki_http::wire::StopReport;

use crate::running::{Running, User, column};

fn report(user: &User, checkout: &str, second: i64, auto_memory: AutoMemory, pending_files: usize) {
    let mut report = StopReport::new("ACME".parse().unwrap(), auto_memory);
    (report.checkout, report.session) = (checkout.to_owned(), format!("chat {second}"));
    (report.at, report.pending_files) =
        (Some(Timestamp::from_millis(second * 1000)), pending_files);
    user.client().report(&report).unwrap();
}

fn unfinished(user: &User) -> Vec<String> {
    column(&user.get("/agents/session/unfinished").ok(), "checkout")
}

fn badges(admin: &User) -> Vec<String> {
    let chats = admin.get("/agents/live").ok();
    let local = chats
        .as_array()
        .unwrap()
        .iter()
        .filter(|chat| chat["local"] == true);
    local
        .map(|chat| chat["session"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn off_settles_that_checkout_of_that_account_once() {
    let server = Running::new();
    let (ada, bob, admin) = (
        server.founder("ada"),
        server.user("bob", Role::Member),
        server.user("root", Role::Admin),
    );
    report(&ada, "desk", 1, On, 2);
    report(&ada, "laptop", 2, On, 1);
    report(&bob, "desk", 3, Off, 0);
    assert_eq!(unfinished(&ada), ["laptop", "desk"]);
    assert_eq!(badges(&admin), ["chat 2", "chat 1"]);

    std::thread::scope(|scope| {
        (4..8).for_each(|second| {
            drop(scope.spawn({
                let ada = &ada;
                move || report(ada, "desk", second, Off, 2)
            }))
        })
    });
    assert_eq!(unfinished(&ada), ["laptop"]);
    assert_eq!(badges(&admin), ["chat 2"]);
    assert_eq!(admin.audited("knowledge.local_off"), ["ada"]);
    assert_eq!(
        column(
            &ada.get("/knowledge/audit?project=ACME").ok()["entries"],
            "action"
        ),
        ["knowledge.local_off"]
    );
}

#[test]
fn an_older_report_overrides_nothing() {
    let server = Running::new();
    let ada = server.founder("ada");
    report(&ada, "desk", 5, On, 1);
    report(&ada, "desk", 4, Off, 0);
    assert_eq!(unfinished(&ada), ["desk"]);
    for _ in 0..2 {
        report(&ada, "desk", 5, Off, 0);
        report(&ada, "desk", 5, On, 1);
    }
    assert_eq!(unfinished(&ada), [""; 0]);
    assert_eq!(ada.audited("knowledge.local_off"), ["ada"]);
}

#[test]
fn an_import_clears_the_badge_without_an_audit_entry() {
    let server = Running::new();
    let ada = server.founder("ada");
    report(&ada, "desk", 1, On, 1);
    report(&ada, "desk", 2, On, 0);
    assert_eq!(unfinished(&ada), [""; 0]);
    report(&ada, "desk", 3, Off, 0);
    assert_eq!(ada.audited("knowledge.local_off"), [""; 0]);
}
