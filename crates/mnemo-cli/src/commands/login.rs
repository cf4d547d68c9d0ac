//! `login` and `logout`.

use mnemo_kit::{ServerUrl, TOKEN_VARIABLE};
use mnemo_local::Local;
use serde_json::json;

use crate::failure::{Exit, Failure, Outcome};
use crate::input;
use crate::terminal::Terminal;

pub(super) fn login(
    local: &mut Local,
    url: &str,
    plain_http: bool,
    terminal: &mut Terminal,
) -> Outcome {
    let url = parse(url)?;
    let variable = local
        .host()
        .var(TOKEN_VARIABLE)
        .filter(|token| !token.trim().is_empty())
        .map(str::to_owned);
    let missing = || {
        Failure::usage(
            "there is no token to log in with",
            &format!(
                "pipe it in (`{} login URL < token.txt`), or set MNEMO_TOKEN; an admin of the server issues it",
                terminal.program
            ),
        )
    };
    let token = input::body(variable)?.ok_or_else(missing)?;
    let me = mnemo_kit::login(local, &url, &token, plain_http)?;
    terminal.result(
        &json!({"url": url.to_string(), "account": me.name, "role": me.role}),
        |terminal| {
            terminal.line(&report_line!(
                "logged in to {url} as {} ({}); `{program} connect --wiki {url}` shares a project there",
                me.name,
                me.role,
                program = terminal.program
            ));
        },
    );
    Ok(Exit::Done)
}

pub(super) fn logout(local: &Local, url: &str, terminal: &mut Terminal) -> Outcome {
    let url = parse(url)?;
    let removed = mnemo_kit::logout(local, &url)?;
    terminal.result(
        &json!({"url": url.to_string(), "removed": removed}),
        |terminal| {
            terminal.line(&report_line!(
                "this machine has no token for {url} now; the token itself is valid until it is revoked"
            ));
        },
    );
    Ok(Exit::Done)
}

/// Not done by clap, whose message would repeat a password in the URL.
fn parse(url: &str) -> Result<ServerUrl, Failure> {
    url.parse()
        .map_err(|error| Failure::usage(error, "write it as mnemo+https://wiki.example.org"))
}
