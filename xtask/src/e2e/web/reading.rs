//! Following links and search hits, restoring a revision, and pinning from the Brief page.

use anyhow::{Result, ensure};

use super::chromium::{Chromium, ENTER, Look};
use super::inspect;
use crate::binaries::Binaries;
use crate::e2e::Tally;
use crate::e2e::rig::{Machine, Running};

type Case = fn(&Chromium, &Machine<'_>) -> Result<()>;

const CASES: [(&str, Case); 4] = [
    ("a path in backticks is a link", path_link),
    ("a search hit opens at its passage", search_hit),
    ("the Brief page pins what is cut", pin_from_brief),
    ("History undoes past a pin, and restores", restore),
];

pub fn run(binaries: &Binaries, page: &Chromium, tally: &mut Tally) -> Result<()> {
    let own = Machine::new(binaries)?;
    let weeks = |numbers: std::ops::Range<u32>| {
        let text = "The beds were watered on time, and the sensors agreed with the gauge. ";
        String::from_iter(numbers.map(|it| format!("## Week {it}\n\n{}\n\n", text.repeat(4))))
    };
    let frost = "## Frost\n\nFog ices the nozzles below two degrees.\n\n- Drain the nozzles with `valve --drain`.\n\n";
    let header = |name: &str| format!("---\nname: {name}\ntype: project\n---\n");
    let log = header("Season log") + &weeks(1..9) + frost + &weeks(9..14);
    let protocol =
        "Frames end with a checksum.\n\nSee `memory/season-log.md`, and not `docs/season-log.md`.";
    own.remember("season-log.md", &log)?;
    own.remember("protocol.md", &(header("Valve protocol") + protocol))?;
    own.run(&["connect", "--project", "ACME"])?;
    let mut browse = Running::start(&mut own.cli(&["browse"])?)?;
    page.open(&browse.url()?)?;
    let home = page.url()?;
    for (name, case) in CASES {
        let result = page.open(&home).and_then(|()| case(page, &own));
        tally.record(&format!("web: reading: {name}"), result);
    }
    Ok(())
}

fn path_link(page: &Chromium, _: &Machine<'_>) -> Result<()> {
    page.click("Valve protocol")?;
    page.holds("document.querySelectorAll('.prose a').length == 1")?;
    page.holds("/ UTC$/.test(document.querySelector('time').title)")?;
    inspect(page, "path-link")?;
    page.click("memory/season-log.md")?;
    page.shows("#backlinks", "Valve protocol")
}

fn search_hit(page: &Chromium, _: &Machine<'_>) -> Result<()> {
    page.value("document.querySelector('[name=q]').focus()")?;
    page.leave(|| page.press(&format!("nozzle fog{ENTER}")))?;
    page.look(Look::Phone)?;
    page.click("Season log")?;
    page.shows(".passage mark", "nozzles")?;
    page.lacks(".passage", "watered")?;
    page.holds("scrollY > 0 && document.querySelector('.passage mark').getBoundingClientRect().bottom < innerHeight")?;
    inspect(page, "passage")
}

fn pin_from_brief(page: &Chromium, _: &Machine<'_>) -> Result<()> {
    page.click("Brief")?;
    page.shows("#left-out", "Season log")?;
    inspect(page, "brief-cut")?;
    page.click("Pin")?;
    page.shows("h1", "Brief")?;
    page.shows(".brief", "pinned")
}

fn restore(page: &Chromium, own: &Machine<'_>) -> Result<()> {
    own.run(&["knowledge", "add", "--title", "Pumps", "--body", "One."])?;
    for body in ["Two.", "Three."] {
        own.run(&["knowledge", "edit", "Pumps", "--body", body])?;
    }
    page.click("Entries")?;
    page.click("Pumps")?;
    page.click("Pin")?;
    page.click("History")?;
    inspect(page, "restore")?;
    let undo_edit = "document.querySelectorAll('.revision [action$=undo] button')[1].click()";
    page.leave(|| page.value(undo_edit).map(drop))?;
    page.shows(".prose", "Two.")?;
    page.shows(".heading", "pinned")?;
    page.click("Delete")?;
    page.click("Delete")?;
    page.click("Receipts")?;
    page.click("Pumps")?;
    page.click("Restore")?;
    ensure!(own.text_of("Pumps")?.contains("Two."), "it is not restored");
    page.shows(".message", "Restored.")
}
