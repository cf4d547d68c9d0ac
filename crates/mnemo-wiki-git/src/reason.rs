//! Turns what git said into an error that a person can act on.

use std::io;

use mnemo_entry::text::one_line;
use mnemo_wiki::WikiError;

use crate::GitUrl;
use crate::git::Failure;

pub(crate) const REFUSALS: &[&str] = &[
    "[remote rejected]",
    "access denied",
    "authentication failed",
    "could not read password",
    "could not read username",
    "dubious ownership",
    "insufficient permission",
    "not allowed to",
    "not authorized",
    "permission denied",
    "permission to ",
    "returned error: 401",
    "returned error: 403",
    "unable to get password",
];

/// Hosts say the same of a repository that is missing and of one that this user may not see.
pub(crate) const ABSENCES: &[&str] = &[
    "' not found",
    "could not be found",
    "does not appear to be a git repository",
    "repository not exported",
    "repository not found",
    "returned error: 404",
];

/// The error for a call to `url` that failed.
pub(crate) fn of_remote(url: &GitUrl, failure: Failure) -> WikiError {
    let place = url.to_string();
    let denied = failure.mentions(REFUSALS);
    let absent = failure.mentions(ABSENCES) || failure.mentions(&["returned error: 500"]);
    let mut reason = match failure {
        Failure::NotStarted(source) => return not_started(source),
        other => told(&other),
    };
    // Gitea just hangs up, so git has nothing to add to its last words.
    let hung_up = reason == "Could not read from remote repository";
    if url.is_hosted_wiki() && (absent || hung_up) {
        reason.push_str("; a new wiki cannot be cloned until it has a page: create its first page in the browser");
    }
    if denied {
        WikiError::Denied { place, reason }
    } else {
        WikiError::Unreachable { place, reason }
    }
}

pub(crate) fn not_started(source: io::Error) -> WikiError {
    if source.kind() != io::ErrorKind::NotFound {
        return WikiError::io("git")(source);
    }
    WikiError::Invalid {
        place: "git".to_owned(),
        reason: "it is not on the PATH; install git 2.32 or later".to_owned(),
    }
}

/// Git's reason on one line, without its advice and without credentials.
pub(crate) fn told(failure: &Failure) -> String {
    const NOISE: [&str; 5] = [
        "hint:",
        "To ",
        "error: failed to push some refs",
        "Please make sure you have",
        "and the repository exists",
    ];
    let said = match failure {
        Failure::NotStarted(error) => return error.to_string(),
        Failure::TimedOut(time) => return format!("git did not finish within {time:?}"),
        Failure::Said(said) => said,
    };
    let lines: Vec<&str> = said
        .lines()
        .filter(|line| !NOISE.iter().any(|start| line.starts_with(start)))
        .map(|line| {
            // "! [remote rejected] ours -> theirs (why)" names refs that mean nothing to the user.
            let why = line.split_once(" (").filter(|_| line.starts_with(" ! ["));
            why.map_or(line, |(_, why)| why.strip_suffix(')').unwrap_or(why))
                .trim_start_matches("fatal: ")
                .trim()
                .trim_end_matches('.')
        })
        .filter(|line| !line.is_empty() && *line != "remote:")
        .take(20)
        .collect();
    let joined = lines.join("; ");
    // `insteadOf` may have put a token into the URL.
    let words: Vec<String> = joined.split(' ').map(without_login).collect();
    one_line(&mnemo_screen::redact(&words.join(" ")), 600)
}

/// `url` without the user and password before its host.
pub(crate) fn without_login(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else {
        return url.to_owned();
    };
    let authority = rest.split('/').next().unwrap_or(rest);
    let host = authority.rfind('@').map_or(0, |at| at + 1);
    format!("{scheme}://{}", &rest[host..])
}
