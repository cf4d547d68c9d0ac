//! E-mail addresses, home paths and other details that a sign gives away.

use memchr::memmem;

use super::lexicon::{Kind, is_listed};
use super::number::line_before;
use super::sentence::Sentence;
use super::{Matter, Mention, addresses};

/// How far an address or a name is read, which keeps the check linear.
const LONGEST: usize = 128;

pub(super) fn find(text: &str, found: &mut Vec<Mention>) {
    let emails = memchr::memchr_iter(b'@', text.as_bytes()).filter_map(|at| email(text, at));
    found.extend(emails.map(|text| Mention {
        matter: Matter::Contact,
        text,
    }));
    // Spanish writes "C/" for "Calle", which folding would make a mere letter.
    for at in memmem::find_iter(text.as_bytes(), "C/ ")
        .filter(|&at| !text[..at].ends_with(char::is_alphanumeric))
    {
        let street = Sentence::new(&format!(
            "Calle{}",
            &text[at + 2..text.floor_char_boundary(at + LONGEST)]
        ));
        found.extend(addresses::in_sentence(&street).map(|text| Mention {
            matter: Matter::Contact,
            text,
        }));
    }
    for top in ["/home/", "/Users/", "\\Users\\"] {
        let homes =
            memmem::find_iter(text.as_bytes(), top).filter_map(|at| home_path(text, at, top));
        found.extend(homes.map(|text| Mention {
            matter: Matter::HomePath,
            text,
        }));
    }
}

fn is_name_letter(letter: char) -> bool {
    letter.is_alphanumeric() && letter < '\u{1100}' || "._+-".contains(letter)
}

/// Splits `text` before the name that it ends with.
fn split_last_name(text: &str) -> (&str, &str) {
    text.split_at(text.trim_end_matches(is_name_letter).len())
}

/// Splits the start of `text` after the name that it starts with.
fn split_first_name(text: &str) -> (&str, &str) {
    let text = &text[..text.floor_char_boundary(LONGEST)];
    text.split_at(text.len() - text.trim_start_matches(is_name_letter).len())
}

fn email(text: &str, at: usize) -> Option<String> {
    let (before, mailbox) = split_last_name(line_before(text, at, LONGEST));
    let (domain, after) = split_first_name(&text[at + 1..]);
    let mailbox = mailbox.trim_start_matches(['_', '.', '-']).to_lowercase();
    let domain = domain.trim_end_matches(['.', '_', '-']).to_lowercase();
    let is_contact = !mailbox.is_empty()
        && is_mail_domain(&domain)
        && !is_role(&mailbox)
        && !is_login(before, after)
        && !is_commit_author(before);
    is_contact.then(|| format!("{mailbox}@{domain}"))
}

fn is_mail_domain(domain: &str) -> bool {
    const NO_TOP_LEVEL: [&str; 26] = [
        "tgz",
        "zip",
        "test",
        "local",
        "localhost",
        "invalid",
        "internal",
        "lan",
        "example",
        "png",
        "jpg",
        "svg",
        "webp",
        "service",
        "timer",
        "socket",
        "bot",
        "js",
        "ts",
        "tsx",
        "json",
        "yml",
        "yaml",
        "md",
        "txt",
        "patch",
    ];
    const NOBODYS: [&str; 17] = [
        "lists",
        "bugs",
        "example",
        "noreply",
        "gserviceaccount",
        "sentry",
        "domain",
        "yourdomain",
        "mydomain",
        "yourcompany",
        "test",
        "beispiel",
        "ejemplo",
        "exemple",
        "exemplo",
        "esempio",
        "voorbeeld",
    ];
    domain.rsplit_once('.').is_some_and(|(name, top)| {
        top.len() > 1
            && top.bytes().all(|byte| byte.is_ascii_lowercase())
            && !NO_TOP_LEVEL.contains(&top)
            && !name.split(['.', '-']).any(|part| NOBODYS.contains(&part))
    })
}

/// Whether the mailbox is nobody's own: `support`, `tester01`, `release-bot`.
fn is_role(mailbox: &str) -> bool {
    let is_listed = |part: &str| {
        is_listed(
            part.trim_end_matches(|letter: char| !letter.is_alphabetic()),
            &[Kind::Mailbox, Kind::Folder],
        )
    };
    is_listed(mailbox)
        || mailbox.contains(['-', '+'])
            && mailbox
                .split(['-', '+'])
                .any(|part| part.len() > 2 && is_listed(part))
}

/// Whether `name@host` is part of a URL, a remote path or a command that logs in.
fn is_login(before: &str, after: &str) -> bool {
    let token = before.rsplit([' ', '(', '<']).next().unwrap_or_default();
    let command = before.rsplit(['`', ',', ';']).next().unwrap_or_default();
    token.contains("://")
        || token.starts_with('/') && token.len() > 1
        || after.strip_prefix(':').is_some_and(|path| {
            path.starts_with(|letter: char| letter.is_ascii_alphanumeric() || "/~".contains(letter))
        })
        || command
            .split(' ')
            .rev()
            .take(6)
            .any(|word| ["ssh", "scp", "sftp", "rsync", "mosh", "ssh-copy-id"].contains(&word))
}

/// Whether the address stands where git records it, so that everyone with the repository has it.
fn is_commit_author(before: &str) -> bool {
    let before = before.to_lowercase();
    let in_trailer = ["-by:", "author:", "committer:"].iter().any(|label| {
        before.rsplit_once(label).is_some_and(|(_, name)| {
            !name.contains('@') && (name.ends_with('<') || *label == "-by:")
        })
    });
    let is_setting = |setting: &&str| {
        before
            .rsplit_once(setting)
            .is_some_and(|(_, rest)| rest.len() <= 40 && !rest.contains('@'))
    };
    in_trailer
        || [
            "user.email",
            "--author",
            "git_author_email",
            "git_committer_email",
        ]
        .iter()
        .any(is_setting)
}

fn home_path(text: &str, at: usize, top: &str) -> Option<String> {
    let (before, above) = split_last_name(line_before(text, at, 40));
    let (name, after) = split_first_name(text[at + top.len()..].trim_start_matches('\\'));
    let name = name.trim_end_matches('.');
    let is_file = name.rsplit_once('.').is_some_and(|(_, end)| end.len() <= 4)
        && !after.starts_with(['/', '\\']);
    // Only a drive's letter may stand before it, so `src/home/index.ts` and a URL are none.
    let is_absolute =
        above.len() <= 1 && above != "." && !before.ends_with(['@', '~', '#', ')', '}', ']']);
    let is_route = || {
        let after = &after[..after.floor_char_boundary(24)];
        let around = Sentence::new(&format!(
            "{before} {}",
            after.lines().next().unwrap_or_default()
        ));
        !top.contains('\\')
            && !is_listed(name, &[Kind::Name])
            && around.all(Kind::Route).next().is_some()
    };
    let is_home = is_absolute
        && name.starts_with(char::is_alphabetic)
        && !is_file
        && !is_listed(name, &[Kind::Folder, Kind::Software])
        && !is_route();
    is_home.then(|| format!("{top}{name}").to_lowercase())
}
