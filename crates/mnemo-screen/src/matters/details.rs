//! Contact details, account numbers and home paths, by their shape.

use super::{Matter, Mention};

/// Mailboxes that are nobody's own.
const ROLES: &str = " git noreply no-reply support info admin hello contact security help team dev ops root postmaster user you me name test foo alerts oncall sales billing budgets newsletter notifications ci bot ";
/// Home folders that are nobody's own.
const NOBODY: &str = " user username you me name runner node ubuntu app appuser vscode ec2-user admin shared public default deploy git linuxbrew jenkins circleci ";
const STREETS: [&str; 8] = [
    "Street",
    "St",
    "Avenue",
    "Ave",
    "Road",
    "Rd",
    "Boulevard",
    "Lane",
];

pub(super) fn find(text: &str, found: &mut Vec<Mention>) {
    for line in text.lines() {
        let mut add = |matter, text| found.push(Mention { matter, text });
        let digits = || line.chars().filter(char::is_ascii_digit).collect();
        if has_phone(line) {
            add(Matter::Contact, digits());
        }
        if has_email(line) || has_street(line) {
            add(Matter::Contact, line.trim().to_lowercase());
        }
        if has_account(line) {
            add(Matter::Account, digits());
        }
        if has_home_path(line) {
            add(Matter::HomePath, line.trim().to_lowercase());
        }
    }
}

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || "._+-".contains(letter)
}

fn has_email(line: &str) -> bool {
    line.match_indices('@').any(|(at, _)| {
        let mailbox = line[..at]
            .rsplit(|letter| !is_word(letter))
            .next()
            .unwrap_or_default();
        let rest = &line[at + 1..];
        let domain = rest
            .split(|letter: char| !letter.is_ascii() || !is_word(letter))
            .next()
            .unwrap_or_default();
        let is_login = rest[domain.len()..].starts_with(':')
            || line[..at - mailbox.len()].ends_with("ssh ")
            || line[..at - mailbox.len()].ends_with(['/', ':']);
        let domain = domain.trim_end_matches('.').to_lowercase();
        let end = domain.rsplit_once('.').map_or("", |(_, end)| end);
        !mailbox.is_empty()
            && !is_login
            && end.len() > 1
            && end.bytes().all(|byte| byte.is_ascii_lowercase())
            && ![
                "test", "local", "invalid", "internal", "png", "service", "bot", "js", "json",
            ]
            .contains(&end)
            && !["example", "noreply", "gserviceaccount"]
                .iter()
                .any(|made_up| domain.contains(made_up))
            && !ROLES.contains(&format!(" {} ", mailbox.to_lowercase()))
    })
}

/// Each number that stands by itself, with the spaces, dashes and brackets within it, and what stands before it.
fn numbers(line: &str) -> impl Iterator<Item = (&str, &str)> {
    let runs = line.split(|letter: char| !letter.is_ascii_digit() && !" -()+".contains(letter));
    runs.map(|run| {
        run.trim_start_matches([' ', '-', ')'])
            .trim_end_matches([' ', '-', '(', ')', '+'])
    })
    .filter(|run| run.len() >= 8)
    .filter_map(|run| {
        let (before, rest) = line.split_at(run.as_ptr() as usize - line.as_ptr() as usize);
        let is_joined = |letter: char| letter.is_ascii_alphabetic() || letter == '_';
        (!before.ends_with(is_joined) && !rest[run.len()..].starts_with(is_joined))
            .then_some((before, run))
    })
}

/// How many digits each part of a number has.
fn groups(number: &str) -> Vec<usize> {
    number
        .split(|letter: char| !letter.is_ascii_digit())
        .map(str::len)
        .filter(|digits| *digits > 0)
        .collect()
}

/// Whether one of `words` stands shortly before the end of `text`.
fn lately(text: &str, words: &[&str]) -> bool {
    let end = text[text.floor_char_boundary(text.len().saturating_sub(30))..].to_lowercase();
    words.iter().any(|word| end.contains(word))
}

fn has_phone(line: &str) -> bool {
    numbers(line).any(|(before, number)| {
        let groups = groups(number);
        let is_whole = (9..=15).contains(&groups.iter().sum::<usize>());
        let is_local = matches!(groups[..], [3, 3 | 4, 4]) && number.contains('-');
        is_whole
            && (is_local
                || (number.starts_with('+')
                    && number.matches('+').count() == 1
                    && !number.starts_with("+ "))
                || lately(before, &["phone", "mobile", "whatsapp", "tel:"]))
    })
}

fn has_street(line: &str) -> bool {
    STREETS.iter().any(|street| line.contains(street)) && {
        let words: Vec<&str> = line
            .split_whitespace()
            .map(|word| word.trim_end_matches([',', '.']))
            .collect();
        words.windows(3).any(|three| {
            three[0].parse::<u16>().is_ok()
                && three[1].starts_with(char::is_uppercase)
                && STREETS.contains(&three[2])
        })
    }
}

fn has_account(line: &str) -> bool {
    let is_card = |number: &str| {
        let digits = number
            .bytes()
            .rev()
            .filter(u8::is_ascii_digit)
            .map(|digit| u32::from(digit - b'0'));
        let sum: u32 = digits
            .enumerate()
            .map(|(at, digit)| {
                if at % 2 == 1 {
                    digit * 2 % 10 + digit / 5
                } else {
                    digit
                }
            })
            .sum();
        groups(number) == [4; 4]
            && sum.is_multiple_of(10)
            && !number.starts_with("4242")
            && !number.starts_with("4111")
    };
    let is_iban = |at: usize| {
        let rest = &line.as_bytes()[at..];
        matches!(
            rest,
            [b'A'..=b'Z', b'A'..=b'Z', b'0'..=b'9', b'0'..=b'9', ..]
        ) && (at == 0 || !line.as_bytes()[at - 1].is_ascii_alphanumeric())
            && {
                let signs = rest.iter().take_while(|sign| {
                    sign.is_ascii_uppercase() || sign.is_ascii_digit() || **sign == b' '
                });
                let signs: Vec<u32> = signs
                    .filter_map(|sign| char::from(*sign).to_digit(36))
                    .collect();
                (15..=34).contains(&signs.len())
                    && signs[4..].iter().chain(&signs[..4]).fold(0, |rest, sign| {
                        (rest * if *sign > 9 { 100 } else { 10 } + sign) % 97
                    }) == 1
            }
    };
    let is_named = |(before, number): (&str, &str)| {
        let groups = groups(number);
        let is_cloud = groups == [12]
            && (before.contains("arn:aws")
                || line.contains(".dkr.ecr.")
                || lately(before, &["aws"]));
        let is_date = groups.starts_with(&[4, 2, 2]);
        let is_account = groups.iter().sum::<usize>() >= 8
            && !is_date
            && lately(before, &["account", "acct", "routing", "ssn"]);
        is_card(number)
            || ((is_cloud || is_account) && !["123456789012", "000000000000"].contains(&number))
    };
    numbers(line).any(is_named) || (0..line.len()).any(is_iban)
}

fn has_home_path(line: &str) -> bool {
    ["/home/", "/Users/", "\\Users\\"]
        .iter()
        .flat_map(|top| line.match_indices(top))
        .any(|(at, top)| {
            let name = line[at + top.len()..]
                .trim_start_matches('\\')
                .split(|letter| !is_word(letter))
                .next()
                .unwrap_or_default();
            // Only a drive's letter may stand before it, so `src/home/index.ts` and a URL are none.
            let above = line[..at]
                .rsplit(|letter| !is_word(letter))
                .next()
                .unwrap_or_default();
            above.len() <= 1
                && above != "."
                && name.starts_with(char::is_alphanumeric)
                && !NOBODY.contains(&format!(" {} ", name.to_lowercase()))
        })
}
