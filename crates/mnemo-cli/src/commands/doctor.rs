//! `doctor`.

use mnemo_agent::told::tokens;
use mnemo_doctor::{Checkup, Finding, Loads, Severity};

use crate::failure::{Exit, Outcome};
use crate::lines::count;
use crate::terminal::{BAD, DOUBTFUL, FAINT, GOOD, KEY, Terminal};

/// `--json` has them all.
const MOST_DETAILS: usize = 10;
const MOST_OF_A_CODE: usize = 20;

pub(super) fn doctor(strict: bool, terminal: &mut Terminal) -> Outcome {
    let checkup = mnemo_doctor::examine(&crate::host(terminal.program)?);
    terminal.result(&checkup, |terminal| {
        surfaces(&checkup, terminal);
        findings(&checkup.findings, terminal);
    });
    Ok(Exit::unless_refused(!strict || checkup.is_healthy()))
}

fn surfaces(checkup: &Checkup, terminal: &mut Terminal) {
    let head = format!(
        "{:16}{:12}{:>6}{:>8}{:>7}  place",
        "surface", "loads", "lines", "tokens", "items"
    );
    terminal.marked(FAINT, &head, "");
    for surface in &checkup.surfaces {
        let [lines, cost] = [surface.cost.lines, tokens(surface.cost.units)].map(|number| {
            match (number, surface.loads) {
                (0, Loads::OnDemand | Loads::Never) => "-".to_owned(),
                _ => number.to_string(),
            }
        });
        let rest = format!(
            "{:12}{lines:>6}{cost:>8}{:>7}  {}",
            surface.loads, surface.items, surface.path
        );
        terminal.marked(KEY, &format!("{:16}", surface.kind), &rest);
    }
    let (lines, cost) = (
        count(checkup.startup.lines, "line", "lines"),
        tokens(checkup.startup.units),
    );
    terminal.line(&report_line!(
        "a chat starts with {lines}, about {cost} tokens"
    ));
}

fn findings(findings: &[Finding], terminal: &mut Terminal) {
    for alike in
        findings.chunk_by(|one, next| (one.severity, one.code) == (next.severity, next.code))
    {
        alike
            .iter()
            .take(MOST_OF_A_CODE)
            .for_each(|one| finding(one, terminal));
        if let Some(next) = alike.get(MOST_OF_A_CODE) {
            terminal.line("");
            more(
                alike.len() - MOST_OF_A_CODE,
                &format!("{}: ", next.code),
                terminal,
            );
        }
    }
    terminal.line("");
    if findings.is_empty() {
        return terminal.marked(GOOD, &report_line!("nothing is wrong"), "");
    }
    let tally = [Severity::Error, Severity::Warning, Severity::Note].map(|severity| {
        let number = findings.iter().filter(|it| it.severity == severity).count();
        count(number, &severity.to_string(), &format!("{severity}s"))
    });
    terminal.line(&tally.join(", "));
}

fn finding(finding: &Finding, terminal: &mut Terminal) {
    let style = match finding.severity {
        Severity::Error => BAD,
        Severity::Warning => DOUBTFUL,
        Severity::Note => FAINT,
    };
    terminal.line("");
    terminal.marked(
        style,
        &format!("{} {}", finding.severity, finding.code),
        &format!(" {}", finding.place),
    );
    terminal.line(&format!("  {}", finding.message));
    for detail in finding.details.iter().take(MOST_DETAILS) {
        terminal.line(&format!("    {detail}"));
    }
    more(
        finding.details.len().saturating_sub(MOST_DETAILS),
        "    ",
        terminal,
    );
    terminal.marked(KEY, "  fix:", &format!(" {}", finding.fix.advice));
    if let Some(command) = &finding.fix.command {
        terminal.marked(KEY, "  run:", &format!(" {command}"));
    }
}

fn more(number: usize, lead: &str, terminal: &mut Terminal) {
    if number > 0 {
        terminal.marked(
            FAINT,
            &report_line!("{lead}{number} more; --json has them all"),
            "",
        );
    }
}
