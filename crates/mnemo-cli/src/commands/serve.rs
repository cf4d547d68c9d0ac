//! `serve`.

use mnemo_server::{App, Caller, Server};
use serde_json::json;

use crate::args::ServeArgs;
use crate::failure::{Exit, Outcome};
use crate::terminal::Terminal;

pub(super) fn serve(args: ServeArgs, terminal: &mut Terminal) -> Outcome {
    let app = App::open(&args.data)?;
    let server = Server::bind(app.clone(), args.listen)?;
    let (address, url) = (server.address(), format!("http://{}", server.address()));
    if app.accounts(&Caller::operator())?.is_empty() {
        terminal.warn(&report_line!(
            "there is no account yet; `{program} admin --data {} add-user NAME --role super-admin` makes the first",
            args.data,
            program = terminal.program
        ));
    }
    if !address.ip().is_loopback() {
        terminal.warn("this address is not loopback, and the server speaks plain HTTP; let only a TLS proxy reach it");
    }
    terminal.result(&json!({"address": address, "url": url}), |terminal| {
        terminal.line(&report_line!("listening on {url}"))
    });
    terminal.flush();
    server.run()?;
    Ok(Exit::Done)
}
