//! Checks the files named on standard input, one a line, and reports findings and speed.
#![expect(clippy::print_stdout, clippy::print_stderr)]

use std::time::{Duration, Instant};

use mnemo_screen::{find_secrets, remove_private};

fn main() -> std::io::Result<()> {
    let started = Instant::now();
    std::hint::black_box(find_secrets(
        "The token expires hourly; the password is in the vault.",
    ));
    let first_use = started.elapsed();

    let (mut files, mut refused, mut bytes, mut spent) = (0, 0, 0, Duration::ZERO);
    for path in std::io::stdin().lines() {
        let path = path?;
        let text = String::from_utf8_lossy(&std::fs::read(&path)?).into_owned();
        let started = Instant::now();
        let outcome = remove_private(&text).map(|public| (find_secrets(public.text()), public));
        spent += started.elapsed();
        files += 1;
        bytes += text.len();
        match outcome {
            Ok((findings, public)) => {
                refused += usize::from(!findings.is_empty());
                for finding in findings {
                    println!(
                        "{path}:{}: {}",
                        public.original_line(finding.offset()),
                        finding.rule()
                    );
                }
            }
            Err(stray) => {
                refused += 1;
                println!("{path}:{}: stray closing marker", stray.line);
            }
        }
    }
    let megabytes = bytes as f64 / 1e6;
    let speed = megabytes / spent.as_secs_f64();
    eprintln!(
        "{refused} of {files} files refused; {megabytes:.1} MB in {spent:.2?}, {speed:.0} MB/s; first use {first_use:.0?}"
    );
    Ok(())
}
