//! Asks a remote what it shows to a stranger.

use std::time::Duration;

use mnemo_host::Host;
use mnemo_wiki::WikiError;

use crate::git::{self, Config, NOWHERE};
use crate::{GitUrl, reason};

/// The `http.*` settings that say how to reach a server, and nothing about who is asking.
const ROUTE_SETTINGS: [&str; 9] = [
    "curloptresolve",
    "followredirects",
    "schannel",
    "proxy",
    "sslbackend",
    "sslca",
    "sslverify",
    "sslversion",
    "version",
];

/// Whether an http(s) remote can be read without logging in. Any other remote gives `false`.
///
/// The request goes through the user's proxy and trusts their certificate authorities, but has no
/// credential helper, netrc, extra header, cookie or client certificate. Nothing is written.
pub fn is_public(host: &Host, url: &GitUrl, timeout: Duration) -> Result<bool, WikiError> {
    if !url.is_http() {
        return Ok(false);
    }
    let ask = |arguments: &[&str]| {
        let mut git = git::command(host, NOWHERE.into(), Config::User);
        git::run(git.args(arguments), None, timeout)
            .map(|output| String::from_utf8_lossy(&output).into_owned())
            .map_err(|failure| reason::of_remote(url, failure))
    };
    let settings = ask(&["config", "--null", "--list"])?;
    let rewritten = ask(&["ls-remote", "--get-url", "--", url.as_str()])?;
    let address = Some(rewritten.trim())
        .filter(|address| address.starts_with("http://") || address.starts_with("https://"))
        .unwrap_or(url.as_str());

    let mut git = git::command(host, NOWHERE.into(), Config::Isolated);
    let mut count = 0;
    for setting in settings.split('\0') {
        let (name, value) = setting.split_once('\n').unwrap_or((setting, "true"));
        let last = name.rsplit('.').next().unwrap_or(name);
        if name.starts_with("http.") && ROUTE_SETTINGS.iter().any(|kept| last.starts_with(kept)) {
            let value = value
                .strip_prefix("~/")
                .map_or_else(|| value.to_owned(), |rest| host.home().join(rest).into());
            git.env(format!("GIT_CONFIG_KEY_{count}"), name)
                .env(format!("GIT_CONFIG_VALUE_{count}"), value);
            count += 1;
        }
    }
    for name in ["NETRC", "GIT_SSL_CERT", "GIT_SSL_KEY", "XDG_CONFIG_HOME"] {
        git.env_remove(name);
    }
    // Git has no switch for netrc, which curl looks for in the home folder.
    git.env("HOME", NOWHERE)
        .env("USERPROFILE", NOWHERE)
        .env("GIT_CONFIG_COUNT", count.to_string())
        .args(["-c", "http.emptyAuth=false", "ls-remote", "--"])
        .args([&reason::without_login(address), "HEAD"]);
    // A sign-in page in front of the host answers with a redirect or with HTML.
    let gated = ["unable to update url base", "is this a git repository?"];
    match git::run(&mut git, None, timeout) {
        Ok(_) => Ok(true),
        Err(failure)
            if [reason::REFUSALS, reason::ABSENCES, &gated]
                .iter()
                .any(|phrases| failure.mentions(phrases)) =>
        {
            Ok(false)
        }
        Err(failure) => Err(reason::of_remote(url, failure)),
    }
}
