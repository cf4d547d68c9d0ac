//! Any git remote, as a back end.

use camino::Utf8Path;
use mnemo_entry::Author;
use mnemo_local::{Backend, Joining, Target};
use mnemo_orchestrator::Error;
use mnemo_wiki::{WikiClient, WikiError};
use mnemo_wiki_git::{GitUrl, GitWiki, UrlError};
use mnemo_wiki_http::ServerUrl;

const CROWDED_WIKI: usize = 4500;

pub(crate) struct Git;

impl Backend for Git {
    fn open(&self, target: &Target<'_>) -> Result<Box<dyn WikiClient>, WikiError> {
        let (host, mirror) = (
            target.local.host().clone(),
            target.cache_path().with_extension("git"),
        );
        let wiki = GitWiki::new(host, url_of(target)?, mirror, target.project.cloned());
        Ok(Box::new(
            wiki.with_user(target.local.known_user())
                .with_timeout(target.timeout),
        ))
    }

    fn parse(&self, url: &str, folder: &Utf8Path) -> Result<String, Error> {
        // Git would take `mnemo+https:/host` for an ssh address.
        if url.trim_start().starts_with(ServerUrl::SCHEME_PREFIX) {
            return super::server::Server.parse(url, folder);
        }
        let refused = |error: UrlError| match (url.parse::<ServerUrl>(), &error) {
            (Ok(server), _) => (
                error.to_string(),
                format!("for a mnemo server write {server}; for git, give a clone URL"),
            ),
            (_, UrlError::Helper) if !url.contains("::") => (
                "this program has no back end for the scheme of the wiki URL".to_owned(),
                "use the program that was built with it, or give an https or ssh clone URL"
                    .to_owned(),
            ),
            _ => (error.to_string(), error.advice().unwrap_or_default()),
        };
        let parsed = GitUrl::parse(url, folder).map_err(refused);
        parsed
            .map(|url| url.to_string())
            .map_err(|(problem, fix)| Error::refused(problem, fix))
    }

    fn is_same(&self, one: &str, other: &str) -> bool {
        let [one, other] = [one, other].map(|url| GitUrl::parse(url, "".into()));
        one.is_ok_and(|one| other.is_ok_and(|other| one.same_remote(&other)))
    }

    fn is_refusal(&self, error: &WikiError) -> bool {
        // Hosts answer that a repository which this user may not see is not there.
        const HIDDEN: [&str; 4] = [
            "' not found",
            "could not be found",
            "repository not found",
            "error: 404",
        ];
        match error {
            WikiError::Unreachable { reason, .. } => {
                HIDDEN.iter().any(|it| reason.to_lowercase().contains(it))
            }
            other => matches!(other, WikiError::Denied { .. }),
        }
    }

    fn crowding(&self, url: &str, entries: usize) -> Option<String> {
        let is_github = GitUrl::parse(url, "".into()).is_ok_and(|url| url.is_github_wiki());
        (is_github && entries >= CROWDED_WIKI).then(|| format!("{url} takes a file for each of {entries} entries, removed ones too, and GitHub may stop showing pages beyond 5,000; move to a plain repository, which has no such limit"))
    }

    fn admit(&self, target: &Target<'_>, joining: Joining) -> Result<Option<Author>, Error> {
        let url = url_of(target)?;
        let (problem, fix) = if is_the_codes_remote(target, &url)? {
            (
                format!(
                    "{url} is a remote of this checkout, so entries would be pushed into the code's branch"
                ),
                "name a repository of its own; a host's wiki has a URL that ends in .wiki.git",
            )
        } else if !joining.public && is_public(target, &url)? {
            (
                format!(
                    "{url} can be read without logging in, so anyone could read what is pushed there"
                ),
                "make it private, or pass --public if that is what you want",
            )
        } else {
            return Ok(None);
        };
        Err(Error::refused(problem, fix.to_owned()))
    }
}

fn url_of(target: &Target<'_>) -> Result<GitUrl, WikiError> {
    GitUrl::parse(target.url, target.local.host().cwd()).map_err(super::url::invalid_url)
}

fn is_public(target: &Target<'_>, url: &GitUrl) -> Result<bool, Error> {
    match mnemo_wiki_git::is_public(target.local.host(), url, target.timeout) {
        // Its own address may work although the https one does not.
        Err(cause) if !url.as_str().starts_with("http") => Err(Error::refused(
            format!("mnemo cannot tell whether anyone can read {url}: {cause}"),
            "try again; or make sure that it is private, and pass --public to skip this check",
        )),
        answer => Ok(answer?),
    }
}

/// A wiki's URL differs from its project's by one word, and a push cannot be taken back.
fn is_the_codes_remote(target: &Target<'_>, url: &GitUrl) -> Result<bool, Error> {
    let checkout = target.local.checkout();
    let remotes = mnemo_host::git::remote_urls(target.local.host(), checkout);
    let remotes = remotes.map_err(|cause| {
        Error::refused(
            format!("git cannot tell whether {url} is a remote of this checkout ({cause})"),
            "make `git remote -v` work in this checkout, and run the command again",
        )
    })?;
    Ok(remotes
        .iter()
        .filter_map(|code| GitUrl::parse(code, checkout.worktree_top()).ok())
        .any(|code| code.same_remote(url)))
}
