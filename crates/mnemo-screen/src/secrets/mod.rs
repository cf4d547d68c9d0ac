//! The secret check: a keyword picks a rule, and the rule reads the few bytes around it.

mod cursor;
mod filter;
mod formats;
mod labelled;
mod logins;
mod rules;
mod shape;
mod tables;
mod vendors;
mod words;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use crate::Finding;
use crate::private::count_line_ends;
use filter::Filter;
use rules::{RULES, Rule};
use vendors::{VENDORS, Vendor};
use words::Label;

#[derive(Clone, Copy)]
enum Trigger {
    Vendor(&'static Vendor),
    Rule(&'static Rule),
    Command(&'static [&'static str]),
    Label(Label),
}

static FILTER: LazyLock<Filter<Trigger>> = LazyLock::new(|| {
    let vendors = VENDORS
        .iter()
        .map(|vendor| (vendor.prefixes, Trigger::Vendor(vendor)));
    let rules = RULES
        .iter()
        .map(|rule| (rule.keywords, Trigger::Rule(rule)));
    let commands = logins::COMMANDS
        .iter()
        .map(|(program, flags)| (std::slice::from_ref(program), Trigger::Command(flags)));
    let labels = words::LABELS
        .iter()
        .map(|&(label, words)| (words, Trigger::Label(label)));
    let all = vendors.chain(rules).chain(commands).chain(labels);
    Filter::new(
        all.flat_map(|(keywords, trigger)| keywords.iter().map(move |&keyword| (keyword, trigger))),
    )
});

struct Secret {
    rule: &'static str,
    span: Range<usize>,
    /// Known by its own form, which names it better than its surroundings do.
    by_form: bool,
}

/// Every secret in `text`, in order and without overlaps.
///
/// Private passages are not skipped: call [`remove_private`](crate::remove_private) first.
pub fn find_secrets(text: &str) -> Vec<Finding> {
    let (mut line, mut counted) = (1, 0);
    let finding = |Secret { rule, span, .. }| {
        line += count_line_ends(&text[counted..span.start]);
        counted = span.start;
        Finding::new(rule, span.start, line, &text[span])
    };
    secrets(text).into_iter().map(finding).collect()
}

/// `text` with each secret value replaced by `[redacted]`.
pub fn redact(text: &str) -> Cow<'_, str> {
    let secrets = secrets(text);
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    let (mut redacted, mut copied) = (String::new(), 0);
    for Secret { span, .. } in secrets {
        redacted.push_str(&text[copied..span.start]);
        redacted.push_str("[redacted]");
        copied = span.end;
    }
    redacted.push_str(&text[copied..]);
    Cow::Owned(redacted)
}

fn secrets(text: &str) -> Vec<Secret> {
    let mut secrets = Vec::new();
    let mut found = |rule, value: &str, by_form| {
        let start = offset_in(text, value);
        secrets.push(Secret {
            rule,
            span: start..start + value.len(),
            by_form,
        });
    };
    FILTER.scan(text, |at, keyword, trigger| match trigger {
        Trigger::Vendor(vendor) => {
            let before = &text[..at];
            let starts_word =
                !before.ends_with(|c: char| c.is_ascii_alphanumeric()) || before.ends_with("\\n");
            if starts_word && let Some(token) = vendor.token(&text[at..], keyword) {
                found(vendor.rule, token, true);
            }
        }
        Trigger::Rule(rule) => {
            if let Some(value) = (rule.find)(text, at, keyword) {
                found(rule.name, value, rule.by_form);
            }
        }
        Trigger::Command(flags) => {
            if let Some(value) = logins::in_command(text, at, flags) {
                found("command-line-password", value, false);
            }
        }
        Trigger::Label(label) => {
            if let Some((rule, value)) = labelled::value_after(text, at, keyword, label) {
                found(rule, value, false);
            }
        }
    });
    for at in memchr::memchr_iter(b'@', text.as_bytes()) {
        if let Some(value) = logins::after_address(text, at) {
            found("login-pair", value, false);
        }
    }
    tables::scan(text, label_of_heading, |rule, value| {
        found(rule, value, false)
    });
    merge(text, secrets)
}

/// The label that a column's heading ends with.
fn label_of_heading(heading: &str) -> Option<Label> {
    let mut last = None;
    FILTER.scan(heading, |at, keyword, trigger| {
        if let Trigger::Label(label) = trigger
            && let Some((label, end)) = labelled::label_at(heading, at, keyword, label)
            && end == heading.len()
        {
            last.get_or_insert(label);
        }
    });
    last
}

/// Joins what overlaps, and adds the rest of values that were too long to read whole, so that
/// redaction hides all of a value and a waiver allows no other.
fn merge(text: &str, mut secrets: Vec<Secret>) -> Vec<Secret> {
    secrets.sort_by_key(|secret| secret.span.start);
    let mut merged: Vec<Secret> = Vec::new();
    for mut secret in secrets {
        let covered = merged.last().map_or(0, |last| last.span.end);
        if secret.span.end > covered && secret.span.len() >= cursor::LONGEST_VALUE {
            let goes_on = |b| cursor::is_token_byte(b) || cursor::is_base64_byte(b) || b == b'.';
            secret.span.end += cursor::run(&text[secret.span.end..], goes_on)
                .trim_end_matches('.')
                .len();
        }
        match merged.last_mut() {
            Some(last) if secret.span.start < covered => {
                last.span.end = covered.max(secret.span.end);
                if secret.by_form && !last.by_form {
                    (last.rule, last.by_form) = (secret.rule, true);
                }
            }
            _ => merged.push(secret),
        }
    }
    merged
}

/// Where `part`, a slice of `text`, begins.
fn offset_in(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}
