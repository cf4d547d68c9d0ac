//! Secrets that are known by their structure.

use super::cursor::{ahead, behind, cut, is_base64_byte, is_token_byte, run, run_back};
use super::shape::{is_placeholder, is_random};

/// The body of a PEM, OpenSSH or PGP private key, given the offset after "PRIVATE KEY".
pub(super) fn private_key(text: &str, at: usize) -> Option<&str> {
    let header = run_back(behind(text, at, 48), |b| {
        b.is_ascii_alphanumeric() || b == b' '
    });
    if !header.trim_start().starts_with("BEGIN ") {
        return None;
    }
    let near = ahead(text, at);
    let near = near.split_once("--END").map_or(near, |(body, _)| body);
    let mut words = near.split(|c: char| !u8::try_from(c).is_ok_and(is_base64_byte));
    let first = words.find(|word| {
        word.len() >= 16
            && (is_random(word)
                || word.len() >= 40
                || word.trim_start_matches('n').starts_with("MII"))
    })?;
    let start = super::offset_in(text, first);
    // Between the header and the body stand only line ends, quoting and `Name: value` lines.
    let lead = text[at..start].trim_start_matches(" BLOCK");
    let is_lead = |line: &str| {
        line.contains(": ")
            || !line
                .replace("\\n", "")
                .replace("\\r", "")
                .contains(char::is_alphabetic)
    };
    if !lead.trim_end_matches('\\').lines().all(is_lead)
        || first.to_ascii_lowercase().contains("xxxxx")
    {
        return None;
    }
    let body = run(&text[start..], |b| {
        is_base64_byte(b) || b.is_ascii_whitespace() || b == b'\\'
    });
    Some(body.split("\n\n").next().unwrap_or(body).trim_end())
}

/// A signed JSON Web Token, given the offset of `eyJ`.
pub(super) fn jwt(text: &str, at: usize) -> Option<&str> {
    if !text[at..].starts_with("eyJ") || !run_back(behind(text, at, 1), is_token_byte).is_empty() {
        return None;
    }
    let header = run(&text[at..], is_token_byte);
    let rest = text[at + header.len()..].strip_prefix('.')?;
    let claims = run(rest, is_token_byte);
    let signature = run(rest[claims.len()..].strip_prefix('.')?, is_token_byte);
    let signed = signature.len() >= 10 && (is_random(signature) || !is_placeholder(signature));
    (header.len() >= 10 && claims.len() >= 8 && signed)
        .then(|| &text[at..at + header.len() + claims.len() + signature.len() + 2])
}

/// `<bot number>:AA…`, given the offset of the colon.
pub(super) fn telegram_token(text: &str, at: usize) -> Option<&str> {
    let number = run_back(behind(text, at, 12), |b| b.is_ascii_digit());
    let body = run(cut(&text[at + 1..], 40), is_token_byte);
    (number.len() >= 8 && (33..=36).contains(&body.len()) && is_random(body))
        .then(|| &text[at - number.len()..=at + body.len()])
}
