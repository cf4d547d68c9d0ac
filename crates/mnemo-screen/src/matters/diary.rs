//! Notes that are a log of chats, or of what the user said in them.

const TITLES: [&str; 9] = [
    "last session",
    "session log",
    "session notes",
    "session summary",
    "session state",
    "daily log",
    "work log",
    "diary",
    "chat log",
];
const SPEAKERS: [&str; 6] = ["user", "owner", "operator", "he", "she", "founder"];
const SAYS: [&str; 8] = [
    "said",
    "says",
    "wrote",
    "asked",
    "told",
    "replied",
    "complained",
    "verbatim",
];

/// How many bytes before a quotation its speaker may stand.
const REACH: usize = 80;

pub(super) fn is_diary(title: &str, text: &str) -> bool {
    let name = title.to_lowercase().replace(['-', '_'], " ");
    if TITLES.iter().any(|known| name.contains(known)) || is_dated(title) && title.len() < 30 {
        return true;
    }
    let (mut dates, mut quotations) = (0, 0);
    super::blocks::lines(text).any(|line| {
        dates += usize::from(is_dated(line) || is_session_heading(line));
        quotations += usize::from(quotes_the_user(line));
        dates >= 3 || quotations >= 2
    })
}

fn is_dated(line: &str) -> bool {
    let line = line.trim_start_matches(['#', '-', '*', ' ', '[', '(', '|']);
    matches!(
        line.as_bytes(),
        [b'2', b'0', _, _, b'-', _, _, b'-', _, b'0'..=b'9', ..]
    )
}

fn is_session_heading(line: &str) -> bool {
    line.starts_with('#') && line.contains("20") && line.to_lowercase().contains("session")
}

fn quotes_the_user(line: &str) -> bool {
    // 0x9C is the last byte of an opening curly quote.
    let mut marks = memchr::memchr2_iter(b'"', 0x9C, line.as_bytes());
    let Some(quote) = marks.find(|&at| {
        line.as_bytes()[at] == b'"' || line.as_bytes()[..=at].ends_with("“".as_bytes())
    }) else {
        return false;
    };
    let is_among = |list: &[&str], word: &[u8]| {
        list.iter()
            .any(|known| known.as_bytes().eq_ignore_ascii_case(word))
    };
    let words = line.as_bytes()[quote.saturating_sub(REACH)..quote]
        .split(|byte| !byte.is_ascii_alphabetic());
    words
        .clone()
        .zip(words.skip(1))
        .any(|(who, says)| is_among(&SPEAKERS, who) && is_among(&SAYS, says))
}
