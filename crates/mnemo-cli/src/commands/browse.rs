//! `browse`.

use std::io::{self, IsTerminal};
use std::net::SocketAddr;
use std::process::Stdio;

use mnemo_host::{Host, Platform};
use mnemo_local::Local;
use mnemo_server::Error;
use mnemo_server::browse::Browse;

use crate::failure::{Exit, Failure, Outcome};
use crate::terminal::{FAINT, Terminal};

pub(super) fn browse(
    local: Local,
    listen: SocketAddr,
    no_open: bool,
    terminal: &mut Terminal,
) -> Outcome {
    let host = local.host().clone();
    // A broken `.mnemo.json` is better told here than on the first page.
    local.project()?;
    let browse = Browse::bind(local, listen).map_err(failure)?;
    let link = browse.link();
    terminal.result(&serde_json::json!({"url": link}), |terminal| {
        terminal.line(&link)
    });
    terminal.note(
        FAINT,
        "",
        "The link lets one browser in, once. Ctrl-C stops the pages.",
    );
    terminal.flush();
    if !no_open && io::stdout().is_terminal() {
        open_browser(&host, &link);
    }
    browse.run().map_err(failure)?;
    Ok(Exit::Done)
}

fn failure(error: Error) -> Failure {
    match error {
        Error::Invalid(_) => Failure::usage(
            error,
            "listen on 127.0.0.1 and forward the port with ssh, or use the `serve` command",
        ),
        _ => error.into(),
    }
}

/// The link is printed anyway, so a machine without a browser is no failure.
fn open_browser(host: &Host, link: &str) {
    let (program, first): (_, &[&str]) = match host.platform() {
        Platform::MacOs => ("open", &[]),
        Platform::Windows => ("rundll32", &["url.dll,FileProtocolHandler"]),
        // Without a display, xdg-open starts a text browser that nobody sees, and uses the link up.
        _ if host.var("DISPLAY").is_none() && host.var("WAYLAND_DISPLAY").is_none() => return,
        _ => ("xdg-open", &[]),
    };
    let mut command = host.command(program);
    command
        .args(first)
        .arg(link)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    std::thread::spawn(move || command.status());
}
