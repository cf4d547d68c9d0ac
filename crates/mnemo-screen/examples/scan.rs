//! Measures the checks.
//!
//! `scan PATH...` prints what is found in those files, and in the Markdown files below those folders.
//! `scan --sentences FILE` counts the errors on lines of `language<TAB>matter or none<TAB>text`.
#![expect(clippy::print_stdout, clippy::print_stderr)]

use std::collections::BTreeMap;
use std::hint::black_box;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use mnemo_screen::{Matter, find_matters, find_mentions, find_secrets, remove_private};

fn main() -> io::Result<()> {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    match &arguments[..] {
        [] => Err(io::Error::other(
            "usage: scan PATH... | scan --sentences FILE",
        )),
        [flag, file] if flag == Path::new("--sentences") => count_errors(file),
        paths => scan(paths),
    }
}

#[derive(Default)]
struct Totals {
    files: usize,
    refused: usize,
    held: usize,
    bytes: usize,
    on_secrets: Duration,
    on_matters: Duration,
}

fn scan(paths: &[PathBuf]) -> io::Result<()> {
    let sample = "The token expires hourly. Bo is on sick leave until May.";
    let (mut secrets, mut matters) = (Duration::ZERO, Duration::ZERO);
    timed(&mut secrets, || find_secrets(sample));
    timed(&mut matters, || find_matters("", sample));
    eprintln!("first use: secrets {secrets:.0?}, matters {matters:.0?}");

    let mut totals = Totals::default();
    for path in paths {
        scan_path(path, &mut totals)?;
    }
    let Totals {
        files,
        refused,
        held,
        bytes,
        ..
    } = totals;
    let kilobytes = bytes as f64 / 1e3;
    let speed = |spent: Duration| spent.as_secs_f64() * 1e6 / kilobytes;
    eprintln!("{files} files, {kilobytes:.0} KB: {refused} refused, {held} held back");
    eprintln!(
        "microseconds a KB: secrets {:.1}, matters {:.1}",
        speed(totals.on_secrets),
        speed(totals.on_matters)
    );
    Ok(())
}

fn scan_path(path: &Path, totals: &mut Totals) -> io::Result<()> {
    if !path.is_dir() {
        return scan_file(path, totals);
    }
    let entries = path.read_dir()?.map(|entry| Ok(entry?.path()));
    let mut entries = entries.collect::<io::Result<Vec<_>>>()?;
    entries.retain(|entry| entry.is_dir() || entry.extension().is_some_and(|end| end == "md"));
    entries.sort();
    entries
        .iter()
        .try_for_each(|entry| scan_path(entry, totals))
}

fn scan_file(path: &Path, totals: &mut Totals) -> io::Result<()> {
    let text = String::from_utf8_lossy(&std::fs::read(path)?).into_owned();
    let title = path.file_stem().unwrap_or_default().to_string_lossy();
    let path = path.display();
    totals.files += 1;
    totals.bytes += text.len();
    let public = match timed(&mut totals.on_secrets, || remove_private(&text)) {
        Ok(public) => public,
        Err(stray) => {
            totals.refused += 1;
            println!("{path}:{}\tstray closing marker", stray.line);
            return Ok(());
        }
    };
    let findings = timed(&mut totals.on_secrets, || find_secrets(public.text()));
    totals.refused += usize::from(!findings.is_empty());
    for finding in findings {
        let line = public.original_line(finding.offset());
        println!("{path}:{line}\t{}", finding.rule());
    }
    let mentions = timed(&mut totals.on_matters, || {
        find_mentions(&title, public.text())
    });
    // Home paths and diaries hold a note back only on request.
    totals.held += usize::from(mentions.iter().any(|found| found.matter <= Matter::Account));
    for mention in mentions {
        println!("{path}\t{:?}\t{}", mention.matter, mention.text);
    }
    Ok(())
}

fn timed<T>(spent: &mut Duration, work: impl FnOnce() -> T) -> T {
    let started = Instant::now();
    let result = black_box(work());
    *spent += started.elapsed();
    result
}

fn count_errors(file: &Path) -> io::Result<()> {
    let text = std::fs::read_to_string(file)?;
    let mut counts: BTreeMap<(&str, &str), (usize, usize)> = BTreeMap::new();
    for line in text.lines() {
        let [language, label, sentence] = line.split('\t').collect::<Vec<_>>()[..] else {
            return Err(io::Error::other(format!("not three columns: {line}")));
        };
        let is_flagged = !find_matters("", &sentence.replace("\\n", "\n")).is_empty();
        let (error, is_wrong) = match label {
            "none" => ("flagged wrongly", is_flagged),
            _ => ("missed", !is_flagged),
        };
        for language in [language, "total"] {
            let (wrong, all) = counts.entry((error, language)).or_default();
            *wrong += usize::from(is_wrong);
            *all += 1;
        }
    }
    for ((error, language), (wrong, all)) in counts {
        println!("{language}\t{error}: {wrong} of {all}");
    }
    Ok(())
}
