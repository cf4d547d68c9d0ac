//! Tells values that could be secrets from names, placeholders and code.

use super::cursor::{is_one_of, is_token_byte, run, run_back};

/// How much a value looks like a password, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    None,
    /// Letters only.
    Word,
    Digits,
    /// Could as well be the name of a host or a branch: `tulip-2031`.
    Slug,
    /// Letters with digits or symbols.
    Mixed,
}

const STAND_INS: &[&str] = &[
    "xxx",
    "...",
    "…",
    "***",
    "•••",
    "example",
    "your",
    "placeholder",
    "redacted",
    "changeme",
    "change_me",
    "change-me",
    "changeit",
    "replace",
    "dummy",
    "sample",
    "fake",
    "insert",
    "_here",
    "-here",
    "00000000",
    "${",
    "{{",
];

/// Words that describe a password, or that stand for one in manuals and development set-ups.
const NOT_PASSWORDS: &[&str] = &[
    "string",
    "required",
    "optional",
    "hidden",
    "masked",
    "hashed",
    "encrypted",
    "disabled",
    "enabled",
    "undefined",
    "unknown",
    "default",
    "empty",
    "false",
    "blank",
    "unset",
    "missing",
    "invalid",
    "incorrect",
    "expired",
    "unchanged",
    "prompt",
    "bcrypt",
    "scrypt",
    "keychain",
    "keyring",
    "bitwarden",
    "keepass",
    "vault",
    "admin",
    "guest",
    "postgres",
    "mysql",
    "redis",
    "minioadmin",
    "testing",
    "foobar",
    "value",
    "token",
    "varchar",
    "boolean",
    "number",
    "include",
    "always",
    "never",
    "stdin",
];

/// Names that hold a digit and often stand next to the word "password".
const TECHNICAL: &[&str] = &[
    "sha", "md", "argon", "pbkdf", "bcrypt", "scrypt", "aes", "rsa", "hmac", "base", "utf",
    "oauth", "pkcs", "pbes", "rfc", "iso", "tls", "ssl", "http", "ipv", "wpa", "fido", "auth",
    "uint", "int", "float", "python", "chacha", "blake", "ed", "hs", "rs", "es", "v", "x", "win",
    "ntlmv", "scram", "cve", "min", "max", "log", "i", "k", "ec", "arm", "amd", "phase", "step",
    "sqlite",
];

const UNITS: &[&str] = &[
    "password",
    "char",
    "chars",
    "character",
    "characters",
    "digit",
    "digits",
    "bit",
    "bits",
    "byte",
    "bytes",
    "day",
    "days",
    "min",
    "minutes",
    "hour",
    "hours",
    "ms",
    "px",
    "th",
    "k",
    "kb",
    "mb",
    "gb",
];

/// Prefixes of public identifiers and checksums.
const PUBLIC_PREFIXES: &[&str] = &[
    "pk", "pub", "public", "phc", "id", "price", "prod", "cus", "sub", "acct", "evt", "pi", "msg",
    "req", "toolu", "call", "org", "user", "prj", "team", "dpl", "session", "sha1", "sha256",
    "sha384", "sha512", "md5", "commit", "cache", "build",
];

pub(super) fn is_placeholder(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    STAND_INS.iter().any(|stand_in| lower.contains(stand_in))
}

pub(super) fn password_likeness(value: &str) -> Likeness {
    let length = value.chars().count();
    if length < 4 || value.contains(char::is_whitespace) {
        return Likeness::None;
    }
    let likeness = match value.strip_suffix('!') {
        Some(word) if is_one_of(word, NOT_PASSWORDS) => Likeness::None,
        _ => by_characters(value, length),
    };
    if likeness == Likeness::None || is_reference(value) || is_placeholder(value) {
        return Likeness::None;
    }
    let harmless = match likeness {
        Likeness::Word => is_ordinary_word(value),
        Likeness::Digits => false,
        _ => is_technical(value) || is_identifier(value) || is_uuid(value),
    };
    if harmless { Likeness::None } else { likeness }
}

fn by_characters(value: &str, length: usize) -> Likeness {
    if value.bytes().all(|b| b.is_ascii_digit()) {
        return Likeness::Digits;
    }
    if length < 6 || !value.chars().any(char::is_alphabetic) || value.contains(|c| c >= '\u{2000}')
    {
        return Likeness::None;
    }
    let digit = value.bytes().any(|b| b.is_ascii_digit());
    let symbol = value.contains(['!', '@', '#', '$', '%', '^', '&', '*', '+']);
    let joined = value.contains(['-', '_', '.', '/', ':', '=']);
    let both_cases = value.contains(char::is_uppercase) && value.contains(char::is_lowercase);
    if symbol || digit && (!joined || both_cases) || is_random(value) {
        Likeness::Mixed
    } else if digit || value.split('-').count() >= 4 {
        Likeness::Slug
    } else if value.chars().all(|c| c.is_alphabetic() || c == '-') {
        Likeness::Word
    } else {
        Likeness::None
    }
}

fn is_ordinary_word(word: &str) -> bool {
    let lower = word.to_lowercase();
    let camel_case =
        word.contains(char::is_lowercase) && word.chars().skip(1).any(char::is_uppercase);
    camel_case
        || !word.contains(char::is_lowercase)
        || is_one_of(word, NOT_PASSWORDS)
        || ["pass", "secret", "pwd", "test"]
            .iter()
            .any(|part| lower.contains(part))
}

/// A variable, path, address, flag or piece of code.
fn is_reference(value: &str) -> bool {
    let variable = value
        .strip_prefix(['$', '@', '&', '!', ':', '#'])
        .is_some_and(|name| {
            let word = name
                .bytes()
                .all(|b| is_token_byte(b) || b".:/>".contains(&b));
            let one_case = !name.contains(char::is_uppercase) || !name.contains(char::is_lowercase);
            word && (one_case && name.bytes().filter(u8::is_ascii_digit).count() < 2
                || !name.contains(char::is_numeric))
        });
    let address = value.rsplit_once('@').is_some_and(|(_, host)| {
        is_host(host) || host.starts_with(char::is_numeric) && host.contains('.')
    });
    let path =
        value.contains('/') && !is_base64(value) && !value.contains(['!', '$', '%', '^', '&']);
    let bracketed = value.contains(['(', '[', '{', '<', '>'])
        && !value
            .split(['(', '[', '{', '<', '>'])
            .next()
            .is_some_and(|head| head.len() > 3 && switches(head) * 2 >= head.len());
    variable
        || address
        || path
        || is_place_in_code(value)
        || bracketed
        || value.starts_with(['/', '~', '.', '-', '%', '=', '^'])
        || ["://", "::", "\\", "*.", "_*", "-*", "**", "&&", "++"]
            .iter()
            .any(|sign| value.contains(sign))
        || value.trim_end_matches('=').contains('=') && !value.contains(['!', '@', '#'])
}

/// `Renderer.ts:120`, `main.rs:12-40`, `app.py#L7`, `issue#4711` or `redis:6379`.
fn is_place_in_code(value: &str) -> bool {
    let Some((name, place)) = value.split_once([':', '#']) else {
        return false;
    };
    let is_place = place.contains(|c: char| c.is_ascii_digit())
        && place
            .bytes()
            .all(|b| b.is_ascii_digit() || b"L:-,~+".contains(&b));
    let is_file = name.ends_with("file")
        || name.rsplit_once('.').is_some_and(|(_, extension)| {
            extension.starts_with(char::is_lowercase) && extension.len() <= 6
        });
    let is_host = value[name.len()..].starts_with(':') && !name.contains(char::is_uppercase);
    is_place
        && name.bytes().all(|b| is_token_byte(b) || b == b'.')
        && (is_file || is_host || is_one_of(name, &["issue", "pr", "bug", "gh", "line"]))
}

/// Words joined as programmers join them, with a digit among them: `e2eEnvSchema`, `MobileNetV3`.
pub(super) fn is_code_name(value: &str) -> bool {
    let syllables = || {
        value
            .split(|c: char| !c.is_ascii_lowercase())
            .filter(|part| part.len() >= 2)
    };
    let numbers = value
        .split(|c: char| !c.is_ascii_digit())
        .filter(|part| !part.is_empty());
    let capitals_in_a_row = value
        .as_bytes()
        .windows(2)
        .filter(|pair| pair.iter().all(u8::is_ascii_uppercase));
    value.bytes().all(|b| b.is_ascii_alphanumeric())
        && value.bytes().skip(1).any(|b| b.is_ascii_uppercase())
        && syllables().map(str::len).sum::<usize>() * 2 >= value.len()
        && syllables().all(|part| part.len() < 4 || part.contains(['a', 'e', 'i', 'o', 'u', 'y']))
        && syllables().any(|part| part.len() >= 3 && part.contains(['a', 'e', 'i', 'o', 'u']))
        && numbers.count() <= 1
        && capitals_in_a_row.count() <= usize::from(value.contains("OAuth"))
        && run_back(value, |b| b.is_ascii_digit()).len() < 2
}

fn is_base64(value: &str) -> bool {
    value.len() >= 20 && !value.contains(['.', '-', '_']) && is_random_run(value)
}

fn is_technical(value: &str) -> bool {
    let name = run(value, |b| b.is_ascii_alphabetic());
    if name.is_empty() {
        let unit = value.trim_start_matches(|c: char| !c.is_alphabetic());
        let timestamp =
            value.split('-').count() >= 3 && run(value, |b| b.is_ascii_digit()).len() == 4;
        return timestamp
            || is_one_of(run(unit, |b| b.is_ascii_alphabetic()), UNITS) && switches(value) <= 2;
    }
    let tail = &value[name.len()..];
    let ticket = name.bytes().all(|b| b.is_ascii_uppercase())
        && tail
            .strip_prefix(['-', '#'])
            .is_some_and(|number| number.bytes().all(|b| b.is_ascii_digit() || b == b'D'));
    let plain = value
        .bytes()
        .all(|b| is_token_byte(b) || b".+".contains(&b));
    ticket
        || plain
            && is_one_of(name, TECHNICAL)
            && (name.len() > 2 || switches(value) <= 2)
            && !is_random(value)
}

/// `DB_PASSWORD_2`, `config.pass1`, `secrets.yml`, `db01.acme.test`.
fn is_identifier(value: &str) -> bool {
    let value = value.trim_end_matches('!');
    if !value
        .bytes()
        .all(|b| is_token_byte(b) || b".:?#".contains(&b))
        || is_random(value)
    {
        return false;
    }
    let last = value.rsplit(['.', ':']).next().unwrap_or(value);
    let dotted = last.len() < value.len() && last.starts_with(char::is_alphabetic);
    let few_digits = value.bytes().filter(u8::is_ascii_digit).count() < 2;
    let snake = value.contains('_')
        && (!value.contains(char::is_lowercase)
            || few_digits && !value.contains(char::is_uppercase));
    dotted || snake
}

pub(super) fn is_host(text: &str) -> bool {
    text.bytes().all(|b| is_token_byte(b) || b == b'.')
        && text.rsplit_once('.').is_some_and(|(name, top)| {
            !name.is_empty() && top.len() >= 2 && top.bytes().all(|b| b.is_ascii_alphabetic())
        })
}

fn is_uuid(value: &str) -> bool {
    let tail = value.get(value.len().saturating_sub(36)..).unwrap_or(value);
    tail.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && tail.split('-').all(is_hex)
}

pub(super) fn is_hex(value: &str) -> bool {
    value.bytes().all(|b| b.is_ascii_hexdigit())
}

/// How often the text goes from a letter to a digit, back, or from lower to upper case.
fn switches(text: &str) -> usize {
    let switch = |pair: &&[u8]| {
        let (a, b) = (pair[0], pair[1]);
        a.is_ascii_alphabetic() && b.is_ascii_digit()
            || a.is_ascii_digit() && b.is_ascii_alphabetic()
            || a.is_ascii_lowercase() && b.is_ascii_uppercase()
    };
    text.as_bytes().windows(2).filter(switch).count()
}

fn is_random_run(text: &str) -> bool {
    let lower_case_runs = text.split(|c: char| !c.is_ascii_lowercase());
    let in_words: usize = lower_case_runs
        .map(str::len)
        .filter(|&length| length >= 3)
        .sum();
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    let switches = switches(text);
    if digits > 0 && !text.contains(char::is_uppercase) {
        switches >= 3 || digits >= 6 && switches >= 1 && text.len() >= 20
    } else {
        switches >= 3 && (in_words * 2 < text.len() || digits >= 2 && switches * 4 >= text.len())
    }
}

/// Whether a long stretch of the value is made of no words.
pub(super) fn is_random(value: &str) -> bool {
    value.len() >= 16
        && value
            .split(['-', '_', '.'])
            .any(|part| part.len() >= 12 && is_random_run(part))
}

/// Whether the value could be a generated key. That alone never makes it a secret.
pub(super) fn is_generated(value: &str) -> bool {
    value.len() >= 16
        && value
            .bytes()
            .all(|b| is_token_byte(b) || b"+/=.~".contains(&b))
        && is_random(value)
        && !is_reference(value)
        && !is_uuid(value)
        && !is_placeholder(value)
        && !is_public_id(value)
        && !is_host(value.get(value.len().saturating_sub(6)..).unwrap_or(value))
}

fn is_public_id(value: &str) -> bool {
    let chain_address = value.len() == 42 && value.starts_with("0x");
    chain_address
        || is_oauth_client_id(value)
        || value
            .split_once(['_', '-'])
            .is_some_and(|(prefix, _)| PUBLIC_PREFIXES.contains(&prefix))
}

/// A generated key behind a short word, such as `acme_live_…`.
pub(super) fn has_house_prefix(value: &str) -> bool {
    value.split_once(['_', '-']).is_some_and(|(prefix, tail)| {
        (2..=12).contains(&prefix.len())
            && prefix.starts_with(char::is_alphabetic)
            && switches(prefix) <= 2
            && is_random(tail)
            // Cloud resources are named by a word and 17 hex digits.
            && !(tail.len() == 17 && is_hex(tail))
    }) && is_generated(value)
}

/// Google names the file of an OAuth client `client_secret_` and this public id.
pub(super) fn is_oauth_client_id(value: &str) -> bool {
    value.split_once('-').is_some_and(|(project, name)| {
        (11..=13).contains(&project.len())
            && project.bytes().all(|b| b.is_ascii_digit())
            && name.len() == 32
    })
}
