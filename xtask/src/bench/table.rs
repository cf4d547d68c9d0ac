//! The figures beside their targets, as Markdown tables.

use super::commands::Figures;

/// Each row's name, its work, and the peers' work that it compares with.
const ROWS: [(&str, &str, &str); 23] = [
    ("Import, durable and indexed", "import", "import"),
    ("The same import again", "import again", ""),
    ("Stop hook", "stop", "stop"),
    ("PreToolUse", "pre-tool", ""),
    (
        "Before a command, with nothing to say",
        "silent command",
        "",
    ),
    ("Before a command, with a refusal", "refusal", ""),
    ("After a tool, with nothing to say", "silent tool", ""),
    ("After a tool, with a file's entry", "file note", ""),
    ("Prompt recall", "recall", "recall"),
    ("Brief, each part", "brief", "brief"),
    ("Brief, the first after a write", "brief after a write", ""),
    ("Brief, without an index", "brief without an index", ""),
    ("Recall, without an index", "recall without an index", ""),
    ("`knowledge search`, a rare word", "search", ""),
    ("`knowledge search`, common words", "search words", "search"),
    ("`knowledge add`, with a link", "add", ""),
    ("`memory_write`, with a link", "memory_write", ""),
    ("`memory_read`", "memory_read", ""),
    ("`memory_search`", "memory_search", ""),
    ("Floor: `git --version`", "git", ""),
    ("Floor: `grep -rl`", "grep", ""),
    ("Floor: `cp -r` and `sync -f`", "copy", ""),
    ("Floor: file times by `find`", "scan", ""),
];

/// What should cost the same at any size.
const FLAT: [&str; 8] = [
    "silent command",
    "silent tool",
    "file note",
    "recall",
    "add",
    "memory_write",
    "memory_read",
    "memory_search",
];

/// At the first size: some work, its floor, and how many times as long it may take.
const AGAINST_FLOORS: [(&str, &str, f64); 5] = [
    ("silent command", "silent tool", 1.0),
    ("import", "copy", 3.0),
    ("search", "grep", 0.75),
    ("search words", "grep", 0.75),
    ("brief after a write", "git", 6.0),
];

pub fn print(all: &[Figures]) {
    let Some((first, larger)) = all.split_first() else {
        return;
    };
    let columns = |cell: &dyn Fn(&Figures) -> String| {
        all.iter()
            .map(|figures| cell(figures) + " | ")
            .collect::<String>()
    };
    let shown = |figure: Option<f64>| {
        figure
            .map(|figure| format!("{figure:.*}", usize::from(figure < 100.0)))
            .unwrap_or_default()
    };
    println!(
        "\n| Milliseconds | {}memgit | qmd |\n|---|{}---|---|",
        columns(&|figures| figures.size.to_string()),
        "---|".repeat(all.len())
    );
    for (name, work, theirs) in ROWS {
        let [memgit, qmd] =
            ["memgit", "qmd"].map(|peer| shown(first.times.median(&format!("{peer} {theirs}"))));
        println!(
            "| {name} | {}{memgit} | {qmd} |",
            columns(&|figures| shown(figures.times.median(work)))
        );
    }
    println!(
        "| Peak memory of the import, MB | {}| |",
        columns(&|figures| shown(figures.import_megabytes))
    );
    println!(
        "| Peak memory for a 30 MB MCP message, MB | {}| |",
        columns(&|figures| shown(figures.message_megabytes))
    );

    println!("\n| Work | Against | Ratio | Target |\n|---|---|---|---|");
    let name = |work: &str| {
        ROWS.iter()
            .find(|row| row.1 == work)
            .map_or("", |row| row.0.trim_start_matches("Floor: "))
    };
    let line = |work: &str, against: &str, times: Option<(f64, f64)>, target: f64| {
        let ratio = times.map_or(f64::NAN, |(ours, base)| ours / base);
        let mark = if ratio <= target { "" } else { "**" };
        println!(
            "| {} | {against} | {mark}{ratio:.2}×{mark} | {target}× |",
            name(work)
        );
    };
    for (work, floor, target) in AGAINST_FLOORS {
        line(
            work,
            name(floor),
            first.times.median(work).zip(first.times.median(floor)),
            target,
        );
    }
    for figures in larger {
        let target = if figures.size > 10 * first.size {
            2.0
        } else {
            1.5
        };
        for work in FLAT {
            line(
                work,
                &format!("{} against {}", figures.size, first.size),
                figures.times.median(work).zip(first.times.median(work)),
                target,
            );
        }
    }
}
