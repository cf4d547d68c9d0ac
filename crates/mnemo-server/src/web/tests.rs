//! The two ways in, over real sockets: a sign-in, and the link of `browse`.

use mnemo_host::{Clock, Host, Random};
use mnemo_local::{Access, Local};
use mnemo_orchestrator::{Command, NewEntry};
use ureq::http::{Request, Response};

use crate::browse::Browse;
use crate::{App, Caller, Issued, NewAccount, Role, Server};

fn send(method: &str, url: &str, headers: &[(&str, &str)], form: &str) -> Response<String> {
    let config = ureq::Agent::config_builder()
        .proxy(None)
        .max_redirects(0)
        .http_status_as_error(false);
    let agent = config.build().new_agent();
    let request = headers.iter().fold(
        Request::builder().method(method).uri(url),
        |request, (name, value)| request.header(*name, *value),
    );
    let answer = match form {
        "" => agent.run(request.body(()).unwrap()),
        form => agent.run(request.body(form).unwrap()),
    };
    answer
        .unwrap()
        .map(|mut body| body.read_to_string().unwrap())
}

/// The cookie that an answer sets, and its attributes.
fn cookie(answer: &Response<String>) -> (&str, &str) {
    answer.headers()["set-cookie"]
        .to_str()
        .unwrap()
        .split_once("; ")
        .unwrap()
}

struct Served {
    app: App,
    clock: Clock,
    url: String,
    member: Issued,
    _data: tempfile::TempDir,
}

impl Served {
    fn start() -> Self {
        let data = tempfile::tempdir().unwrap();
        let clock = Clock::fixed(1_800_000_000_000);
        let app = App::open_with(
            data.path().to_str().unwrap(),
            clock.clone(),
            Random::default(),
        )
        .unwrap();
        let member = app
            .add_account(&Caller::operator(), NewAccount::new("tester", Role::Member))
            .unwrap();
        let server = Server::bind(app.clone(), ([127, 0, 0, 1], 0).into()).unwrap();
        let url = format!("http://{}", server.address());
        std::thread::spawn(|| server.run_until(std::future::pending::<()>()));
        Self {
            app,
            clock,
            url,
            member,
            _data: data,
        }
    }

    fn sign_in(&self, headers: &[(&str, &str)]) -> Response<String> {
        send(
            "POST",
            &format!("{}/login", self.url),
            headers,
            &format!("token={}", self.member.token),
        )
    }

    fn page(&self, cookie: &str) -> Response<String> {
        send(
            "GET",
            &format!("{}/ui/wiki/me", self.url),
            &[("cookie", cookie)],
            "",
        )
    }
}

#[test]
fn a_sign_in_is_not_the_token_and_ends_with_it() {
    let served = Served::start();
    let signed_in = served.sign_in(&[]);
    let (cookie, attributes) = cookie(&signed_in);
    assert!(!cookie.contains(&served.member.token));
    assert_eq!(
        attributes,
        "Path=/; Max-Age=1209600; HttpOnly; SameSite=Lax"
    );
    assert!(
        served
            .page(cookie)
            .body()
            .contains("Personal memory: tester")
    );
    assert_eq!(
        served
            .page(&format!("mnemo_session={}", served.member.token))
            .status(),
        401
    );
    served
        .app
        .revoke_token(&Caller::operator(), "tester", &served.member.token_id)
        .unwrap();
    assert_eq!(served.page(cookie).status(), 401);
}

#[test]
fn signing_out_needs_the_form_and_voids_the_cookie() {
    let served = Served::start();
    let signed_in = served.sign_in(&[]);
    let (cookie, _) = cookie(&signed_in);
    let sign_out = |form: &str| {
        send(
            "POST",
            &format!("{}/logout", served.url),
            &[("cookie", cookie)],
            form,
        )
        .status()
    };
    assert_eq!(sign_out("csrf=guess"), 403);
    let page = served.page(cookie).into_body();
    let token = page
        .split_once("name=\"csrf\" value=\"")
        .unwrap()
        .1
        .split('"')
        .next()
        .unwrap();
    assert_eq!(sign_out(&format!("csrf={token}")), 303);
    assert_eq!(served.page(cookie).status(), 401);
}

#[test]
fn another_site_cannot_sign_in_and_https_gets_a_secure_cookie() {
    let served = Served::start();
    assert_eq!(
        served
            .sign_in(&[("origin", "https://example.com")])
            .status(),
        403
    );
    let proxied = served.sign_in(&[
        ("origin", "https://example.com"),
        ("sec-fetch-site", "same-origin"),
    ]);
    assert!(cookie(&proxied).1.ends_with("; Secure"));
}

#[test]
fn browse_lets_one_browser_in_at_its_own_address() {
    let sandbox = tempfile::tempdir().unwrap();
    let home = sandbox.path().to_str().unwrap();
    std::fs::write(format!("{home}/.mnemo.json"), r#"{"project": "ZETA"}"#).unwrap();
    let host =
        Host::new(home, home).with_var("MNEMO_MANAGED_SETTINGS_DIR", format!("{home}/managed"));
    let local = Local::open(host).unwrap();
    let other = local
        .memory(Some(&"ACME".parse().unwrap()), Access::Write)
        .unwrap();
    other
        .run(Command::Add(NewEntry::new("Release window", "Tuesdays.")))
        .unwrap();
    let refusal = Browse::bind(local.clone(), ([0, 0, 0, 0], 0).into()).unwrap_err();
    assert!(refusal.to_string().contains("not on loopback"));

    let browse = Browse::bind(local, ([127, 0, 0, 1], 0).into()).unwrap();
    let link = browse.link();
    std::thread::spawn(|| browse.run());
    let (root, token) = link.split_once("?token=").unwrap();
    let renamed = ("host", "example.com");
    assert_eq!(send("GET", root, &[], "").status(), 401);
    assert_eq!(
        send("GET", &format!("{root}?token={}", "0".repeat(64)), &[], "").status(),
        401
    );
    assert_eq!(send("GET", &link, &[renamed], "").status(), 403);
    assert_eq!(send("HEAD", &link, &[], "").status(), 401);

    let entered = send("GET", &link, &[], "");
    let (cookie, attributes) = cookie(&entered);
    assert!(!cookie.contains(token) && attributes == "Path=/; HttpOnly; SameSite=Lax");
    assert_eq!(send("GET", &link, &[], "").status(), 401);
    let cookie = ("cookie", cookie);
    assert_eq!(
        send("GET", root, &[cookie], "").headers()["location"],
        "/ui/wiki/ZETA"
    );
    let list = format!("{root}ui/wiki/ACME");
    assert!(
        send("GET", &list, &[cookie], "")
            .body()
            .contains("Release window")
    );
    assert_eq!(send("GET", &list, &[cookie, renamed], "").status(), 403);
}

#[test]
fn a_sign_in_ends_after_fourteen_days_and_a_draft_then_comes_back() {
    let served = Served::start();
    let signed_in = served.sign_in(&[]);
    let (old, _) = cookie(&signed_in);
    served.clock.advance(14 * 86_400_000 - 1);
    assert_eq!(served.page(old).status(), 200);
    let signed_in_later = served.sign_in(&[]);

    served.clock.advance(1);
    let page = served.page(old);
    assert_eq!(page.status(), 401);
    assert!(page.body().contains("Your sign-in has ended."));
    assert_eq!(served.page(cookie(&signed_in_later).0).status(), 200);

    let path = "/ui/wiki/ACME/entries/pumps/edit";
    let form = "body=Typed+for+an+hour&commands=npm+ci";
    let answer = send(
        "POST",
        &format!("{}{path}", served.url),
        &[("cookie", old)],
        form,
    );
    assert_eq!(answer.status(), 401);
    for kept in [
        "Typed for an hour",
        "npm ci",
        &format!(r#"name="next" value="{path}""#),
    ] {
        assert!(answer.body().contains(kept), "{kept}");
    }
}
