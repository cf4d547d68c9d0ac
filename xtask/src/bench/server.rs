//! Fifty clients write and search on loopback for half a minute. Then the server is killed, and every acknowledged write must be there.

use std::collections::HashSet;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::stopwatch::peak_megabytes;
use crate::binaries::{Binaries, CLI};
use crate::notes;
use crate::sandbox::{Sandbox, printed};

const CLIENTS: usize = 50;
const ENTRIES: usize = 10_000;
const DURATION: Duration = Duration::from_secs(30);
const MOST_MEGABYTES: f64 = 200.0;

/// A running server, which is killed when this is dropped.
struct Server {
    process: Child,
    url: String,
}

impl Server {
    fn start(sandbox: &Sandbox) -> Result<Self> {
        let mut serve = sandbox.command(CLI);
        serve
            .args(["serve", "--data", "../server", "--listen", "127.0.0.1:0"])
            .stdout(Stdio::piped());
        let mut server = Self {
            process: serve.spawn()?,
            url: String::new(),
        };
        BufReader::new(server.process.stdout.as_mut().context("no stdout")?)
            .read_line(&mut server.url)?;
        server.url = server
            .url
            .split_whitespace()
            .find(|word| word.starts_with("http://"))
            .context("the server did not start")?
            .to_owned();
        Ok(server)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// What one client was told, and how long each answer took.
#[derive(Default)]
struct Tally {
    acknowledged: Vec<String>,
    writes: Vec<Duration>,
    searches: Vec<Duration>,
}

pub fn run(binaries: &Binaries) -> Result<()> {
    let sandbox = Sandbox::new(&binaries.folders())?;
    let account = |name: &str| -> Result<String> {
        let added: Value = printed(sandbox.command(CLI).args([
            "admin",
            "--data",
            "../server",
            "add-user",
            name,
            "--json",
        ]))?
        .parse()?;
        Ok(added["token"].as_str().context("no token")?.to_owned())
    };
    let tokens = (0..CLIENTS)
        .map(|client| account(&format!("client{client}")))
        .collect::<Result<Vec<_>>>()?;
    let server = Server::start(&sandbox)?;
    let cli = |args: &[&str]| {
        printed(
            sandbox
                .command(CLI)
                .env("MNEMO_TOKEN", &tokens[0])
                .args(args),
        )
    };
    notes::write(&sandbox.root().join("notes"), ENTRIES)?;
    cli(&[
        "connect",
        "--project",
        "ACME",
        "--wiki",
        &format!("mnemo+{}", server.url),
    ])?;
    cli(&["knowledge", "import-local", "--keep", "--path", "../notes"])?;

    let end = Instant::now() + DURATION;
    let tallies = std::thread::scope(|scope| {
        let url = &server.url;
        let clients: Vec<_> = tokens
            .iter()
            .enumerate()
            .map(|(number, token)| scope.spawn(move || client(url, token, number, end)))
            .collect();
        clients
            .into_iter()
            .map(|client| client.join().ok().context("a client panicked")?)
            .collect::<Result<Vec<Tally>>>()
    })?;
    let megabytes =
        peak_megabytes(server.process.id()).context("only Linux tells a process's peak memory")?;
    drop(server);

    let (server, reader) = (Server::start(&sandbox)?, Sandbox::new(&binaries.folders())?);
    let cli = |args: &[&str]| {
        printed(
            reader
                .command(CLI)
                .env("MNEMO_TOKEN", &tokens[1])
                .args(args),
        )
    };
    cli(&[
        "connect",
        "--project",
        "ACME",
        "--wiki",
        &format!("mnemo+{}", server.url),
    ])?;
    let listed: Value = cli(&["knowledge", "list", "--json"])?.parse()?;
    let titles: HashSet<&str> = listed["entries"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|entry| entry["title"].as_str())
        .collect();
    let lost = tallies
        .iter()
        .flat_map(|tally| &tally.acknowledged)
        .filter(|title| !titles.contains(title.as_str()))
        .count();

    println!(
        "\n{CLIENTS} clients, {ENTRIES} entries, {} s, no error. Peak memory {megabytes:.0} MB; lost after kill -9: {lost}.",
        DURATION.as_secs()
    );
    report(
        "Writes",
        tallies
            .iter()
            .flat_map(|tally| tally.writes.clone())
            .collect(),
    );
    report(
        "Searches",
        tallies
            .iter()
            .flat_map(|tally| tally.searches.clone())
            .collect(),
    );
    ensure!(lost == 0, "the server lost {lost} acknowledged writes");
    ensure!(
        megabytes < MOST_MEGABYTES,
        "the server took over {MOST_MEGABYTES} MB"
    );
    Ok(())
}

/// Writes and searches in turn until `end`. Any answer but success is an error.
fn client(url: &str, token: &str, number: usize, end: Instant) -> Result<Tally> {
    let agent: ureq::Agent = ureq::Agent::config_builder()
        .proxy(None)
        // A global timeout would start a thread for each request, on the cores that the server needs.
        .timeout_recv_response(Some(2 * DURATION))
        .build()
        .into();
    let (bearer, mut tally) = (format!("Bearer {token}"), Tally::default());
    while Instant::now() < end {
        let title = format!("Fact {} of client {number}", tally.writes.len());
        let body = json!({"project": "ACME", "title": title, "body": "The cache is warmed before each release."});
        let start = Instant::now();
        let request = agent
            .post(format!("{url}/knowledge/add"))
            .header("authorization", &bearer)
            .header("content-type", "application/json");
        request.send(body.to_string())?.body_mut().read_to_vec()?;
        tally.writes.push(start.elapsed());
        tally.acknowledged.push(title);

        let (start, marker) = (
            Instant::now(),
            (number * 197 + tally.writes.len()) % ENTRIES,
        );
        let request = agent
            .get(format!(
                "{url}/knowledge/find?project=ACME&q=deploy+marker{marker}"
            ))
            .header("authorization", &bearer);
        ensure!(
            request
                .call()?
                .body_mut()
                .read_to_string()?
                .contains("ACME-D"),
            "a search found nothing"
        );
        tally.searches.push(start.elapsed());
    }
    Ok(tally)
}

fn report(work: &str, mut times: Vec<Duration>) {
    times.sort();
    let at = |share: f64| {
        times
            .get((times.len() as f64 * share) as usize)
            .map_or(0, Duration::as_millis)
    };
    println!(
        "{work}: {}, median {} ms, 99th percentile {} ms.",
        times.len(),
        at(0.5),
        at(0.99)
    );
}
