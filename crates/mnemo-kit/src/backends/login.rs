//! Tokens for mnemo servers: where they are kept, and which server may be given which.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;
use mnemo_host::Task;
use mnemo_local::{Error, Local, WikiId};
use mnemo_wiki::WikiError;
use mnemo_wiki_http::wire::Me;
use mnemo_wiki_http::{Client, ServerUrl};
use serde::{Deserialize, Serialize};

/// A token for scripts, instead of a stored one.
pub const TOKEN_VARIABLE: &str = "MNEMO_TOKEN";

#[derive(Default, Serialize, Deserialize)]
struct Credentials {
    servers: BTreeMap<String, Login>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Login {
    token: String,
    #[serde(default)]
    plain_http: bool,
}

/// Apart from `config.json`, which people keep with their dotfiles, and from the wikis, which they back up.
fn path(local: &Local) -> Utf8PathBuf {
    local.data().credentials()
}

fn load(local: &Local) -> Result<Credentials, Error> {
    Ok(mnemo_local::json::read(
        &path(local),
        &mnemo_local::json::redo(local.host(), Task::LogIn(None)),
    )?
    .unwrap_or_default())
}

/// Checks a token with its server, then stores it for its owner alone. `plain_http` lets it travel
/// unencrypted off this machine.
pub fn login(
    local: &mut Local,
    url: &ServerUrl,
    token: &str,
    plain_http: bool,
) -> Result<Me, Error> {
    let login = Login {
        token: token.trim().to_owned(),
        plain_http,
    };
    let me = connect(local, url, &login)
        .and_then(|client| client.me())
        .map_err(mnemo_orchestrator::Error::from)?;
    let mut credentials = load(local)?;
    credentials.servers.insert(url.to_string(), login);
    mnemo_local::json::write(&path(local), &credentials)?;
    for (project, known) in local
        .remotes()
        .of_projects()?
        .into_iter()
        .filter(|(_, known)| *known == url.to_string())
    {
        local.set_remote(WikiId::Project(&project), &known, Some(me.author.clone()))?;
    }
    Ok(me)
}

/// Forgets a server's token. Gives whether there was one.
pub fn logout(local: &Local, url: &ServerUrl) -> Result<bool, Error> {
    let mut credentials = load(local)?;
    let had = credentials.servers.remove(&url.to_string()).is_some();
    had.then(|| mnemo_local::json::write(&path(local), &credentials))
        .transpose()
        .map(|_| had)
}

/// A client with the token that belongs to `url`. `named` says that the user typed the URL just now.
pub(crate) fn client(local: &Local, url: &ServerUrl, named: bool) -> Result<Client, WikiError> {
    let place = url.to_string();
    let unreadable = |error: Error| WikiError::Denied {
        place: place.clone(),
        reason: error.to_string(),
    };
    let mut credentials = load(local).map_err(unreadable)?;
    let recorded = local
        .remotes()
        .of_projects()
        .map_err(unreadable)?
        .into_iter()
        .map(|(_, url)| url)
        .chain(local.config().personal_wiki.clone());
    let known: BTreeSet<String> = recorded
        .filter(|url| url.starts_with(ServerUrl::SCHEME_PREFIX))
        .chain(credentials.servers.keys().cloned())
        .collect();
    let stored = credentials.servers.remove(&place);
    // The variable names no server, so it must not go to one that only a cloned .mnemo.json names,
    // nor to a second one.
    let is_only =
        known.iter().all(|other| *other == place) && (known.contains(&place) || url.is_loopback());
    let given = local
        .host()
        .var(TOKEN_VARIABLE)
        .filter(|token| !token.trim().is_empty());
    let variable = given.filter(|_| is_only || (named && stored.is_none()));
    let plain_http = stored.as_ref().is_some_and(|login| login.plain_http);
    match variable
        .map(|token| Login {
            token: token.to_owned(),
            plain_http,
        })
        .or(stored)
    {
        Some(login) => connect(local, url, &login),
        None if given.is_some() => Err(WikiError::Denied {
            reason: format!(
                "you are not logged in, and {TOKEN_VARIABLE} is not sent since it may be another \
                 server's; if it is this one's, run {task}",
                task = local.host().words(Task::LogIn(Some(&place)))
            ),
            place,
        }),
        None => Err(WikiError::Denied {
            reason: format!(
                "you are not logged in; run {task}",
                task = local.host().words(Task::LogIn(Some(&place)))
            ),
            place,
        }),
    }
}

fn connect(local: &Local, url: &ServerUrl, login: &Login) -> Result<Client, WikiError> {
    let denied = |reason: String| WikiError::Denied {
        place: url.to_string(),
        reason,
    };
    if !login
        .token
        .trim()
        .bytes()
        .all(|byte| byte.is_ascii_graphic())
    {
        return Err(denied(
            "a token is one word of ASCII letters, digits and signs".to_owned(),
        ));
    }
    let client = match Client::new(url.clone(), &login.token) {
        Err(_) if login.plain_http => Client::allowing_plain_http(url.clone(), &login.token),
        made => made.map_err(|error| WikiError::Invalid {
            place: "the server".to_owned(),
            reason: format!(
                "{error}; use https, or {task}",
                task = local.host().words(Task::LogInUnencrypted)
            ),
        })?,
    };
    let client = client.with_login_words(local.host().words(Task::LogIn(Some(&url.to_string()))));
    let variable = |name: &str| {
        local
            .host()
            .var(name)
            .or(local.host().var(&name.to_lowercase()))
    };
    let covers = |domain: &str| {
        domain == "*"
            || format!(".{}", url.host())
                .ends_with(&format!(".{}", domain.trim_start_matches(['*', '.'])))
    };
    let is_direct = variable("NO_PROXY")
        .unwrap_or_default()
        .split(',')
        .map(str::trim)
        .any(covers);
    Ok(
        match variable("HTTPS_PROXY").filter(|proxy| !is_direct && !proxy.is_empty()) {
            Some(proxy) => client.with_proxy(proxy)?,
            None => client,
        },
    )
}
