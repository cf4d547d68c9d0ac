//! Connects this checkout, writes, searches and briefs, with `mnemo-kit` alone.

use mnemo_kit::{Asker, Audience, Command, Host, NewEntry, Request, Search};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut local = mnemo_kit::open(Host::from_process()?)?;
    let report = local.connect(&"ACME".parse()?, &Request::default(), &mut |_| {})?;
    println!("connected: {}", report.succeeded());

    let session = local.session(Asker::Chat)?;
    let fact = NewEntry::new("Release window", "We ship on Tuesdays.");
    session.run(Command::Add(fact))?;
    for found in session.search(&Search::new("ship"))?.hits {
        println!("found: {}", found.hit.row.title);
    }
    println!(
        "{}",
        mnemo_kit::brief(&session, &Audience::Chat)?.parts()[0]
    );
    Ok(())
}
