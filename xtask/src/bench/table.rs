//! The figures beside their targets, as a Markdown table.

use super::commands::Figures;

pub fn print(figures: &Figures, first: Option<&Figures>) {
    let median = |work: &str| figures.times.median(work);
    let floor = |work: &str| median(work).unwrap_or(f64::NAN);
    let (git, grep, copy, scan) = (floor("git"), floor("grep"), floor("copy"), floor("scan"));
    println!(
        "\n{} entries. Floors: `git --version` {git:.2} ms, `grep -rl` {grep:.1} ms, `cp -r` + `sync -f` {copy:.0} ms, a scan of file times {scan:.1} ms.\n",
        figures.size
    );

    // Beyond the first size, the import may grow a fifth faster than the data, and the brief gets one scan.
    let grown = first.and_then(|first| {
        Some(first.times.median("import")? * 1.2 * figures.size as f64 / first.size as f64)
    });
    let (recall, brief) = if first.is_some() {
        (8.0 * git, 4.0 * git + scan)
    } else {
        (4.0 * git, 4.0 * git)
    };
    let rows = [
        (
            "Import",
            "import",
            grown.unwrap_or(3.0 * copy),
            "import",
            Some(10.0),
        ),
        (
            "The same import again",
            "import again",
            floor("import") / 3.0,
            "",
            None,
        ),
        ("Stop hook", "stop", 2.0 * git, "stop", None),
        ("PreToolUse", "pre-tool", 2.0 * git, "", None),
        (
            "After a tool, with nothing to say",
            "silent tool",
            2.0 * git,
            "",
            None,
        ),
        (
            "After a tool, with a file's note",
            "file note",
            5.0 * git,
            "",
            None,
        ),
        ("Prompt recall", "recall", recall, "recall", Some(25.0)),
        ("Brief, each part", "brief", brief, "brief", Some(25.0)),
        (
            "Brief, first after a write",
            "brief after a write",
            brief,
            "brief",
            Some(25.0),
        ),
        (
            "Search, a rare word",
            "search",
            grep / 2.0,
            "search",
            Some(30.0),
        ),
        (
            "Search, common words",
            "search words",
            grep / 2.0,
            "search",
            Some(30.0),
        ),
        ("One `knowledge add`", "add", 10.0 * git, "", None),
    ];
    let verdict = |met: bool| if met { "met" } else { "**missed**" };
    println!("| Work | mnemo, ms | Target, ms | memgit, ms | qmd, ms |\n|---|---|---|---|---|");
    for (name, work, target, peers_work, times_faster) in rows {
        let ours = floor(work);
        let peer = |peer: &str, times_faster: Option<f64>| {
            let Some(theirs) = median(&format!("{peer} {peers_work}")) else {
                return String::new();
            };
            let aim = times_faster
                .map(|aim| format!("; {aim}× {}", verdict(theirs / ours >= aim)))
                .unwrap_or_default();
            format!("{theirs:.0} ({:.0}×{aim})", theirs / ours)
        };
        println!(
            "| {name} | {ours:.1} | {target:.1}, {} | {} | {} |",
            verdict(ours <= target),
            peer("memgit", times_faster),
            peer("qmd", None)
        );
    }
    if let Some(megabytes) = figures.import_megabytes {
        println!("\nThe import's peak memory: {megabytes:.0} MB.");
    }
}
