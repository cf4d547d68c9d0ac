//! Passwords that stand next to a user's name: in a URL, a command, or as `name / password`.

use super::cursor::{
    Candidate, LONGEST_VALUE, ahead, behind, cut, is_base64_byte, is_token_byte, run, run_back,
};
use super::labelled::is_unmistakable;
use super::shape::{Likeness, is_generated, is_hex, is_host, is_placeholder, password_likeness};

fn is_name_byte(byte: u8) -> bool {
    is_token_byte(byte) || matches!(byte, b'.' | b'+')
}

/// `scheme://name:password@host`, given the offset of `://`.
pub(super) fn in_url(text: &str, at: usize) -> Option<&str> {
    let authority = run(ahead(text, at + 3), |b| {
        b.is_ascii_graphic() && !b"/\"'`".contains(&b)
    });
    let (login, host) = authority.rsplit_once('@')?;
    let Some((name, password)) = login.split_once(':') else {
        // The 32 hex digits of an error tracker's address are public.
        let public = login.len() == 32 && is_hex(login);
        return (is_generated(login) && !public).then_some(login);
    };
    let host = run(host, is_name_byte);
    let for_show =
        !host.contains('.') || host == "127.0.0.1" || host.split('.').any(|part| part == "example");
    let found = match password_likeness(password) {
        Likeness::None => is_generated(name),
        Likeness::Word => !for_show,
        _ => true,
    };
    (found && name != password).then_some(if is_generated(name) { login } else { password })
}

/// `name@host / password`, given the offset of `@`.
pub(super) fn after_address(text: &str, at: usize) -> Option<&str> {
    let name = run_back(behind(text, at, 64), is_name_byte);
    let rest = ahead(text, at + 1);
    let host = run(rest, is_name_byte);
    let numeric = host.parse::<std::net::Ipv4Addr>().is_ok();
    if name.is_empty()
        || name == "git"
        || !is_host(host) && !numeric
        || text[..at - name.len()].ends_with('/')
    {
        return None;
    }
    let rest = &rest[host.len()..];
    after_slash(rest).or_else(|| {
        let value = Candidate::read(rest.strip_prefix(':')?).value;
        (is_unmistakable(value) && password_likeness(value) == Likeness::Mixed).then_some(value)
    })
}

/// `login: name / password`, given the offset of a word such as "login" or "admin".
pub(super) fn after_login_word<'a>(text: &'a str, at: usize, word: &str) -> Option<&'a str> {
    if text[..at].ends_with(|c: char| c.is_ascii_alphanumeric() || c == '/') {
        return None;
    }
    let rest = ahead(text, at + word.len());
    let slash = cut(rest, 64).find(['/', '\n'])?;
    let (between, rest) = rest.split_at(slash);
    let between = between.trim_end_matches([' ', '`', '*']);
    let name = run_back(between, is_name_byte);
    let lead = between[..between.len() - name.len()].trim_end_matches([' ', '`', '*']);
    let is_name = word == "admin" || word == "root";
    let announced = !name.is_empty()
        && (lead.ends_with([':', '：'])
            || lead.ends_with(" with")
            || lead.ends_with(" as")
            || lead.is_empty() && name.len() < between.len());
    if !(announced || is_name && between.is_empty()) {
        return None;
    }
    let spaced = rest.starts_with("/ ");
    after_slash(rest).filter(|value| {
        is_unmistakable(value)
            || spaced && announced && value.len() >= 7 && !value.contains(['-', '_', '.'])
    })
}

fn after_slash(text: &str) -> Option<&str> {
    let rest = text
        .trim_start_matches([' ', '`', '*', '"', '\'', '>'])
        .strip_prefix(['/', '／'])?;
    let Candidate { value, quoted, .. } = Candidate::read(rest);
    let found = match password_likeness(value) {
        _ if value.contains('/') => false,
        Likeness::Mixed => !is_hex(value) || value.len() < 7 || is_unmistakable(value),
        Likeness::Slug => quoted || run_back(value, |b| b.is_ascii_digit()).len() >= 3,
        // Longer numbers are telephones.
        Likeness::Digits => (6..=8).contains(&value.len()),
        Likeness::Word | Likeness::None => false,
    };
    found.then_some(value)
}

/// Programs, and the flags after which each takes a password.
#[rustfmt::skip]
pub(super) const COMMANDS: &[(&str, &[&str])] = &[
    ("curl ", &[" -u ", " --user ", " --proxy-user "]),
    ("docker login", &[" -p "]),
    ("ldapsearch", &[" -w "]),
    ("mariadb", &[" -p"]),
    ("mongo", &[" -p "]),
    ("mysql", &[" -p"]),
    ("redis-cli", &[" -a "]),
    ("sqlcmd", &[" -P "]),
    ("sshpass", &[" -p ", " -p"]),
];

pub(super) fn in_command<'a>(text: &'a str, at: usize, flags: &[&str]) -> Option<&'a str> {
    let rest = ahead(text, at);
    let mut line_ends = memchr::memchr_iter(b'\n', rest.as_bytes());
    let end = line_ends.find(|&end| !rest[..end].trim_end().ends_with('\\'));
    let command = &rest[..end.unwrap_or(rest.len())];
    let (flag, argument) = flags
        .iter()
        .find_map(|flag| Some((flag, command.split_once(flag)?.1)))?;
    if argument.starts_with(' ') {
        return None;
    }
    let mut value = Candidate::read(argument).value;
    if flag.contains('u') {
        value = value.split_once(':')?.1;
    }
    // A spaced `-p` is as often a port or a project as a password.
    let least = if *flag == " -p " && !command.starts_with("sshpass") {
        Likeness::Mixed
    } else {
        Likeness::Word
    };
    let likeness = password_likeness(value);
    (likeness >= least && (likeness != Likeness::Digits || value.len() >= 6)).then_some(value)
}

/// `Basic <name:password in Base64>`, given the offset after "Basic ".
pub(super) fn in_basic_header(text: &str, at: usize) -> Option<&str> {
    let value = run(cut(&text[at..], LONGEST_VALUE), is_base64_byte);
    if value.len() < 12 {
        return None;
    }
    let login = decode_base64(value)?;
    let (_, password) = login.split_once(':')?;
    let documented = ["open sesame", "password", "pass", "secret"].contains(&password);
    (!documented && !is_placeholder(password)).then_some(value)
}

/// The decoded text, if it is printable ASCII.
fn decode_base64(text: &str) -> Option<String> {
    const ALPHABET: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let (mut bits, mut count, mut decoded) = (0_usize, 0, String::new());
    for letter in text.trim_end_matches('=').chars() {
        bits = (bits << 6 | ALPHABET.find(letter)?) & 0xFFFF;
        count += 6;
        if count >= 8 {
            count -= 8;
            let byte = (bits >> count) as u8;
            decoded.push((b' '..=b'~').contains(&byte).then_some(char::from(byte))?);
        }
    }
    Some(decoded)
}

/// A session's cookie, given the offset after "Cookie:".
pub(super) fn in_cookie_header(text: &str, at: usize) -> Option<&str> {
    ahead(text, at)
        .lines()
        .next()?
        .split(';')
        .find_map(|cookie| {
            let (name, value) = cookie.split_once('=')?;
            let name = name.to_ascii_lowercase();
            let value = Candidate::read(value).value;
            (["sess", "sid", "auth"]
                .iter()
                .any(|part| name.contains(part))
                && is_generated(value))
            .then_some(value)
        })
}
