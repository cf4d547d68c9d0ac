//! Times and weighs one process, and checks that it did its work.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

/// The times of each piece of work, in milliseconds.
#[derive(Default)]
pub struct Stopwatch(BTreeMap<&'static str, Vec<f64>>);

impl Stopwatch {
    /// Runs `command` to its end. It must succeed and print `expected`; an empty one means nothing at all.
    pub fn time(
        &mut self,
        work: &'static str,
        mut command: Command,
        input: &str,
        expected: Option<&str>,
    ) -> Result<()> {
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let output = self.of(work, || {
            let mut child = command
                .spawn()
                .with_context(|| format!("cannot start {command:?}"))?;
            // A command that takes no input may be gone already.
            let _ = child
                .stdin
                .take()
                .map(|mut stdin| stdin.write_all(input.as_bytes()));
            Ok(child.wait_with_output()?)
        })?;
        let printed = String::from_utf8_lossy(&output.stdout);
        ensure!(
            output.status.success(),
            "{work} failed: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        let right = expected
            .is_none_or(|text| printed.contains(text) && text.is_empty() == printed.is_empty());
        ensure!(
            right,
            "{work} printed {printed:.300} instead of {expected:?}"
        );
        Ok(())
    }

    pub fn of<T>(&mut self, work: &'static str, run: impl FnOnce() -> Result<T>) -> Result<T> {
        let start = Instant::now();
        let done = run()?;
        self.0
            .entry(work)
            .or_default()
            .push(start.elapsed().as_secs_f64() * 1000.0);
        Ok(done)
    }

    pub fn median(&self, work: &str) -> Option<f64> {
        let mut times = self.0.get(work)?.clone();
        times.sort_by(f64::total_cmp);
        times.get(times.len() / 2).copied()
    }
}

/// The most memory that a process has held so far, in MB. Only Linux tells.
pub fn peak_megabytes(process: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim().trim_end_matches(" kB").parse::<f64>().ok()? * 1.024 / 1000.0)
}

/// Runs `command`, and gives its peak memory as last seen before it ended.
pub fn weigh(mut command: Command) -> Result<Option<f64>> {
    let mut child = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    let mut peak = None;
    loop {
        peak = peak_megabytes(child.id()).or(peak);
        if let Some(status) = child.try_wait()? {
            ensure!(status.success(), "{command:?} failed");
            return Ok(peak);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}
