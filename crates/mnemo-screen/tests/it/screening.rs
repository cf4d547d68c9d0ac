use mnemo_screen::{Refusal, Screenable, Waiver, find_secrets, redact, screen};
use proptest::prelude::*;

use crate::filled;

#[derive(Debug)]
struct Note {
    title: String,
    body: String,
    waivers: Vec<Waiver>,
}

impl Screenable for Note {
    fn visit_text(&mut self, visit: &mut dyn FnMut(&'static str, &mut String)) {
        visit("title", &mut self.title);
        visit("body", &mut self.body);
    }

    fn waivers(&mut self) -> Option<&mut Vec<Waiver>> {
        Some(&mut self.waivers)
    }
}

fn note(title: &str, body: &str, waivers: &[Waiver]) -> Note {
    Note {
        title: filled(title),
        body: filled(body),
        waivers: waivers.to_vec(),
    }
}

fn waiver_for(text: &str) -> Waiver {
    find_secrets(&filled(text))[0].waiver()
}

#[test]
fn removal_comes_before_the_check() {
    let screened = screen(note("a<private>b", "<private>password: PW</private>c", &[])).unwrap();
    assert_eq!((&*screened.title, &*screened.body), ("a", "c"));
    assert!(screened.removed_private() && screened.unclosed());

    let joined = screen(note(
        "",
        "<private>\n</private>\npass<private>x</private>word: PW",
        &[],
    ));
    assert_eq!(
        joined.unwrap_err(),
        Refusal::Secret {
            field: "body",
            line: 3,
            rule: "password"
        }
    );
    let stray = screen(note("</private>", "", &[]));
    assert_eq!(
        stray.unwrap_err(),
        Refusal::StrayClose {
            field: "title",
            line: 1
        }
    );
}

#[test]
fn a_waiver_follows_its_value_and_goes_with_it() {
    let stored =
        serde_json::to_string(&[waiver_for("password: PW").at("hosts.md:12".into())]).unwrap();
    let waivers: Vec<Waiver> = serde_json::from_str(&stored).unwrap();
    let moved = screen(note("The password is `PW`.", "", &waivers)).unwrap();
    assert_eq!(moved.waivers[0].place(), Some("hosts.md:12"));
    assert!(screen(note("password: PW", "password: PW7", &waivers)).is_err());
    assert_eq!(screen(note("", "gone", &waivers)).unwrap().waivers, []);
}

#[test]
fn a_waiver_covers_all_of_a_long_value() {
    for lead in [
        "token: ",
        "ghp_",
        concat!("-----BEGIN PRIV", "ATE KEY-----\n"),
    ] {
        let long = format!("{lead}{}", "RND".repeat(40));
        let waivers = [waiver_for(&long)];
        assert!(screen(note("", &long, &waivers)).is_ok());
        assert!(
            screen(note("", &format!("{long}a"), &waivers)).is_err(),
            "{lead}"
        );
    }
}

#[test]
fn a_place_that_holds_a_secret_is_dropped() {
    let waivers = [waiver_for("password: PW").at(filled("ghp_RNDRND.md:1"))];
    assert_eq!(
        screen(note("", "password: PW", &waivers)).unwrap().waivers[0].place(),
        None
    );
}

#[test]
fn findings_show_neither_value_nor_digest() {
    let found = &find_secrets(&filled("\npassword: PW"))[0];
    assert_eq!(found.to_string(), "line 2 looks like a secret (password)");
    assert_eq!(
        format!("{found:?}"),
        r#"Finding { rule: "password", offset: 11, line: 2, .. }"#
    );
    assert_eq!(
        format!("{:?}", found.waiver()),
        r#"Waiver { rule: "password", place: None, .. }"#
    );
}

#[test]
fn screened_serializes_as_its_value() {
    assert_eq!(
        serde_json::to_string(&screen(String::from("a")).unwrap()).unwrap(),
        "\"a\""
    );
}

fn pieced(pieces: &'static str) -> impl Strategy<Value = String> {
    let piece = prop::sample::select(pieces.split('¦').collect::<Vec<_>>());
    prop::collection::vec(piece, 0..16).prop_map(|pieces| filled(&pieces.concat()))
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(5000))]

    #[test]
    fn screening_twice_changes_nothing(
        text in pieced("<private>¦</private>¦<private>x</private>¦<pri¦</pri¦vate>¦`¦``¦`<private>`¦\\¦ ¦\n¦é¦<private a=¦>"),
    ) {
        if let Ok(once) = screen(text) {
            let twice = screen(once.to_string()).unwrap();
            prop_assert_eq!(&*twice, &*once);
            prop_assert!(!twice.removed_private());
        }
    }

    #[test]
    fn findings_and_redaction_agree_on_any_text(
        text in pieced("password¦пароль¦密码¦clé¦key¦token¦login¦root¦PW¦RND¦ghp_¦eyJ¦:¦=¦ ¦\n¦`¦\"¦«¦»¦/¦@¦://¦a.io¦|¦|-|¦é¦😀¦?¦&¦.¦_¦(¦mysql -p¦cookie:¦basic ¦BEGIN PRIVATE KEY"),
    ) {
        let findings = find_secrets(&text);
        prop_assert_eq!(redact(&text).matches("[redacted]").count(), findings.len());
        for found in findings {
            prop_assert_eq!(found.line(), 1 + text[..found.offset()].matches('\n').count());
        }
    }
}
