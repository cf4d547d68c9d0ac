//! Which addresses are taken, and which are the same.

use mnemo_wiki_git::{GitUrl, UrlError};

fn parse(text: &str) -> Result<GitUrl, UrlError> {
    GitUrl::parse(text, "/srv/app".into())
}

#[test]
fn unsafe_addresses_are_refused_without_an_echo() {
    let token = format!(
        "https://{}{}@example.invalid/w",
        "ghp",
        "_a1B2c3D4".repeat(4)
    );
    for (text, expected) in [
        (
            "https://ada:hunter2@example.invalid/w",
            UrlError::Credentials,
        ),
        (
            "https://ada%3Ahunter2@example.invalid/w",
            UrlError::Credentials,
        ),
        (
            "https://ada:hunter2/x@example.invalid/w",
            UrlError::Credentials,
        ),
        (
            "https://example.invalid/w?token=hunter2",
            UrlError::Credentials,
        ),
        ("ada:hunter2@example.invalid:w", UrlError::Credentials),
        (&token, UrlError::Credentials),
        ("--upload-pack=x", UrlError::LeadingDash),
        ("ssh://-oProxyCommand=x/w", UrlError::LeadingDash),
        ("ssh://%2doProxyCommand=x/w", UrlError::LeadingDash),
        ("ssh://-x@example.invalid/w", UrlError::LeadingDash),
        ("git@-x:w", UrlError::LeadingDash),
        ("ext::sh -c /x", UrlError::Helper),
        ("fd::3", UrlError::Helper),
        ("s3://bucket/w", UrlError::Helper),
        ("https://example.invalid/w\nx", UrlError::ControlCharacter),
        ("https://example.invalid/w%0ax", UrlError::ControlCharacter),
        ("https:///w", UrlError::Malformed),
        (" ", UrlError::Empty),
    ] {
        let error = parse(text).unwrap_err();
        assert_eq!(error, expected, "{text}");
        assert!(!format!("{error} {:?}", error.advice()).contains("hunter2"));
    }
}

#[test]
fn spellings_of_one_remote_are_the_same() {
    let url = parse("https://example.invalid/acme/app.wiki.git").unwrap();
    for (other, same) in [
        ("https://ada@EXAMPLE.invalid:443/acme/app.wiki/", true),
        ("git@example.invalid:acme/app.wiki.git", true),
        ("ssh://git@example.invalid:2222/acme/app.wiki", true),
        ("https://example.invalid:8443/acme/app.wiki.git", false),
        ("https://example.invalid/acme/app.git", false),
        ("git@[::1]:acme/app.wiki.git", false),
    ] {
        assert_eq!(url.same_remote(&parse(other).unwrap()), same, "{other}");
    }
}

#[cfg(unix)]
#[test]
fn a_local_path_is_absolute_and_seen_through_symlinks() {
    assert_eq!(parse("./../wiki.git").unwrap().as_str(), "/srv/wiki.git");
    let team = crate::Team::new();
    std::os::unix::fs::symlink("remote.git", team.root.join("link")).unwrap();
    let parse = |text: &str| GitUrl::parse(text, &team.root).unwrap();
    for other in [
        "link/",
        "remote",
        &format!("file://{}/remote.git", team.root),
    ] {
        assert!(parse("remote.git").same_remote(&parse(other)), "{other}");
    }
    assert!(!parse("remote.git").same_remote(&parse("other.git")));
}

#[test]
fn a_known_hosts_ssh_remote_has_an_https_address() {
    let https = |text: &str| GitUrl::parse(text, "/".into()).unwrap().https_address();
    for text in [
        "git@github.com:acme/app.wiki.git",
        "ssh://git@ssh.github.com:443/acme/app.wiki.git",
    ] {
        assert_eq!(https(text).unwrap(), "https://github.com/acme/app.wiki.git");
    }
    assert_eq!(https("git@example.invalid:acme/app.wiki.git"), None);
}
