//! `login`, `logout`, and where a token may go.

use mnemo_testkit::{Sandbox, Transcript, json};

use crate::cli::Cli;
use crate::served::{Move, Proxy, Served};
use crate::team::by_hand;

fn alone() -> (Served, Sandbox) {
    let ada = by_hand(Sandbox::new());
    (Served::new(&ada), ada)
}

#[test]
fn login_stores_a_checked_token_for_its_owner_and_logout_forgets_it() {
    let (served, ada) = alone();
    let (token, url) = (served.account("ada"), served.proxy.url());
    let login = || ada.mnemo("login").arg(&url);
    let connect = || ada.mnemo("connect --project ACME --wiki").arg(&url);
    let mut transcript = Transcript::new(&ada);
    transcript.run(connect());
    transcript.run(login());
    transcript.run(login().stdin("wrong"));
    transcript.run(login().stdin("two words"));
    assert_eq!(served.proxy.seen().len(), 1);
    let file = ada.data_dir().join("credentials.json");
    assert!(!file.exists() && !ada.path(".mnemo.json").exists());

    transcript.run(login().stdin(format!("{token}\n")));
    assert!(!connect().arg("-vv").ok().mentions(&token));
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
    assert_eq!(ada.files_holding(ada.root(), &token), [file]);

    transcript.run(ada.mnemo("logout").arg(&url));
    assert_eq!(ada.files_holding(ada.root(), &token), [""; 0]);
    transcript.run(ada.mnemo("sync"));
    let address = served.proxy.address.to_string();
    insta::assert_snapshot!(transcript.to_string().replace(&address, "[address]"));
}

#[test]
fn a_token_follows_no_redirect_and_is_not_repeated_from_an_answer() {
    let (served, ada) = alone();
    let (token, elsewhere) = (served.account("ada"), Proxy::to(&served.server));
    let login = ada.mnemo("-vv login").arg(served.proxy.url()).stdin(&token);
    for code in [301, 302, 307, 308] {
        let status = format!("{code} Moved\r\nlocation: http://{}/me", elsewhere.address);
        served
            .proxy
            .follow(move |_| Move::Answer(status.clone(), String::new()));
        assert!(login.clone().exits(1).mentions("a token never follows"));
    }
    assert!(elsewhere.seen().is_empty());

    let problem = json!({"error": "", "message": format!("\u{1b}[2Jwho is {token}")}).to_string();
    served
        .proxy
        .follow(move |_| Move::Answer("403 No".into(), problem.clone()));
    let refused = login.clone().exits(1);
    assert!(
        refused.mentions("who is") && !refused.mentions(&token) && !refused.mentions("\u{1b}"),
        "{refused}"
    );

    served
        .proxy
        .follow(|_| Move::Answer("200 OK".into(), "<html>".into()));
    assert!(login.exits(1).mentions("not a mnemo server's"));
}

#[test]
fn the_variable_serves_one_server_and_a_login_only_its_own() {
    let (served, ada) = alone();
    let (token, other) = (served.account("ada"), Proxy::to(&served.server));
    let script = ada.clone().with_var("MNEMO_TOKEN", &token);
    script.write_json(
        ".mnemo.json",
        &json!({"project": "ACME", "wiki": served.proxy.url()}),
    );
    script.mnemo("connect").ok();
    assert!(served.proxy.seen()[0].head.contains(&token));
    assert_eq!(ada.files_holding(ada.root(), &token), [""; 0]);

    script.mnemo("login").arg(served.proxy.url()).ok();
    let clone = script.second_checkout("clone");
    clone.write_json(
        ".mnemo.json",
        &json!({"project": "OTHER", "wiki": other.url()}),
    );
    let refused = clone.mnemo("connect").exits(1);
    assert!(refused.mentions("MNEMO_TOKEN is not sent"), "{refused}");
    assert!(other.seen().is_empty());
}

/// mnemo takes `0.0.0.0` for another machine, while a connection to it reaches the test's own proxy.
#[cfg(target_os = "linux")]
#[test]
fn off_loopback_a_token_needs_tls_and_a_url_that_the_user_named() {
    let (served, ada) = alone();
    let (token, port) = (served.account("ada"), served.proxy.address.port());
    let [plain, tls] = ["http", "https"].map(|scheme| format!("mnemo+{scheme}://0.0.0.0:{port}"));
    let script = ada.clone().with_var("MNEMO_TOKEN", &token);
    for words in ["login", "connect --project ACME --wiki"] {
        assert!(
            script
                .mnemo(words)
                .arg(&plain)
                .exits(1)
                .mentions("is plain HTTP")
        );
    }
    script.write_json(".mnemo.json", &json!({"project": "ACME", "wiki": tls}));
    assert!(script.mnemo("connect").exits(1).mentions("not logged in"));
    script.mnemo("sync").output();
    assert!(served.proxy.seen().is_empty());

    script.mnemo("connect --wiki").arg(&tls).exits(1);
    assert_eq!(served.proxy.seen()[0].head, "");
    script.mnemo("login --allow-plain-http").arg(&plain).ok();
    ada.mnemo("connect --wiki").arg(&plain).ok();
}

#[test]
fn a_proxy_that_cannot_be_read_is_not_gone_around() {
    let ada = Sandbox::new();
    let login = ada.mnemo("login mnemo+https://wiki.invalid");
    let refused = login
        .var("HTTPS_PROXY", "http://ada:open sesame@")
        .stdin("token")
        .exits(1);
    assert!(
        refused.mentions("the proxy's address is not a URL") && !refused.mentions("sesame"),
        "{refused}"
    );
}
