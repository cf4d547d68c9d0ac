//! Asks a remote what it shows to a stranger.

use std::time::Duration;

use mnemo_host::Host;
use mnemo_wiki::WikiError;

use crate::access::{Access, configure};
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

/// Whether a remote can be read without logging in. That takes an http(s) address, or an
/// [`https_address`](GitUrl::https_address) beside the ssh one; any other remote gives `false`.
///
/// The request goes through the user's proxy and trusts their certificate authorities, but has no
/// credential helper, netrc, extra header, cookie or client certificate. Nothing is written.
pub fn is_public(host: &Host, url: &GitUrl, timeout: Duration) -> Result<bool, WikiError> {
    if url.is_local() {
        return Ok(false);
    }
    let access = Access::of(host);
    let mut rewriting = git::command(host, NOWHERE.into(), Config::User);
    if access.is_scoped {
        access.give_to(&mut rewriting, host);
    }
    let rewritten = git::run(
        rewriting.args(["ls-remote", "--get-url", "--", url.as_str()]),
        None,
        timeout,
    );
    let rewritten = rewritten.map_err(|failure| reason::of_remote(url, failure))?;
    let rewritten = String::from_utf8_lossy(&rewritten);
    let address = match GitUrl::parse(rewritten.trim(), host.cwd()) {
        _ if rewritten.starts_with("http://") || rewritten.starts_with("https://") => {
            Some(rewritten.trim().to_owned())
        }
        _ if url.is_http() => Some(url.as_str().to_owned()),
        reached => reached.ok().and_then(|reached| reached.https_address()),
    };
    let Some(address) = address else {
        return Ok(false);
    };

    let mut git = git::command(host, NOWHERE.into(), Config::Isolated);
    let route = access.settings().filter(|(name, _)| {
        let last = name.rsplit('.').next().unwrap_or(name);
        name.starts_with("http.") && ROUTE_SETTINGS.iter().any(|kept| last.starts_with(kept))
    });
    let expanded = |value: &str| {
        value
            .strip_prefix("~/")
            .map_or_else(|| value.into(), |rest| host.home().join(rest))
    };
    configure(
        &mut git,
        0,
        route.map(|(name, value)| (name, expanded(value))),
    );
    for name in ["NETRC", "GIT_SSL_CERT", "GIT_SSL_KEY", "XDG_CONFIG_HOME"] {
        git.env_remove(name);
    }
    // Git has no switch for netrc, which curl looks for in the home folder.
    git.env("HOME", NOWHERE)
        .env("USERPROFILE", NOWHERE)
        .args(["-c", "http.emptyAuth=false", "ls-remote", "--"])
        .args([&reason::without_login(&address), "HEAD"]);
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
