//! Cuts a text into passages, the unit that search ranks and that a chat is told.
//!
//! A cut is at a heading, a paragraph or a list item, or between the sentences of a long one. Nothing stored depends on it.

mod plain;

use std::ops::Range;

use crate::markdown::{Block, BlockKind, blocks};

pub use plain::plain;

/// A text of at most this many characters is one passage.
const WHOLE_CHARS: usize = 700;
/// Neighbouring blocks are joined up to this length.
const PASSAGE_CHARS: usize = 500;
/// A longer block is cut, unless it is code.
const LONG_CHARS: usize = 800;
/// What may follow a sentence's last mark and still belong to it.
const CLOSING: [char; 9] = ['"', '\'', ')', ']', '”', '’', '»', '」', '）'];
const ABBREVIATIONS: [&str; 6] = ["e.g.", "i.e.", " vs.", " cf.", "z.B.", " bzw."];

/// A stretch of a text that can be read on its own.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Passage {
    /// Its bytes.
    pub range: Range<usize>,
    /// The bytes of the heading that it starts with, or else of the last one above it.
    pub heading: Option<Range<usize>>,
}

/// The passages of `text`, in order. There is at least one, and they join back to all of it.
pub fn passages(text: &str) -> Vec<Passage> {
    let mut passages: Vec<Passage> = Vec::new();
    let (mut heading, mut after_heading, mut after_colon) = (None, false, false);
    let blocks = if fits(text, WHOLE_CHARS) {
        Vec::new()
    } else {
        blocks(text)
    };
    for block in blocks {
        let is_heading = matches!(block.kind, BlockKind::Heading(_));
        if is_heading {
            heading = Some(block.range.clone());
        }
        for range in pieces(text, &block) {
            let belongs_to = |last: &Passage| {
                let together = &text[last.range.start..range.end];
                let has_room = fits(&text[last.range.clone()], PASSAGE_CHARS);
                match block.kind {
                    _ if after_heading && has_room => true,
                    BlockKind::Heading(_) => false,
                    _ if after_colon && has_room => true,
                    BlockKind::Code => fits(together, LONG_CHARS),
                    _ => fits(together, PASSAGE_CHARS),
                }
            };
            let start = passages
                .pop_if(|last| belongs_to(last))
                .map_or(range.start, |last| last.range.start);
            after_heading = is_heading;
            after_colon = text[range.clone()]
                .trim_end()
                .trim_end_matches('*')
                .ends_with([':', '：']);
            passages.push(Passage {
                range: start..range.end,
                heading: heading.clone(),
            });
        }
    }
    if passages.is_empty() {
        passages.push(Passage {
            range: 0..text.len(),
            heading: None,
        });
    }
    passages
}

fn fits(text: &str, chars: usize) -> bool {
    text.len() <= chars || text.chars().nth(chars).is_none()
}

/// The parts of a block between which a passage may end.
fn pieces(text: &str, block: &Block) -> Vec<Range<usize>> {
    let content = &text[block.range.clone()];
    let parts = match block.kind {
        BlockKind::Table if !fits(content, LONG_CHARS) => content.split_inclusive('\n').collect(),
        BlockKind::Paragraph | BlockKind::Item | BlockKind::Html if !fits(content, LONG_CHARS) => {
            // A log without full stops is one long sentence, and its lines are its units.
            let lines_if_long = |sentence| {
                let is_long = !fits(sentence, LONG_CHARS);
                str::split_inclusive(sentence, move |letter| is_long && letter == '\n')
            };
            sentences(content)
                .into_iter()
                .flat_map(lines_if_long)
                .collect()
        }
        _ => vec![content],
    };
    let mut end = block.range.start;
    let place = |part: &str| {
        end += part.len();
        end - part.len()..end
    };
    parts.into_iter().map(place).collect()
}

/// Unicode's own rules would end a sentence at every line break, and double the time of a search.
fn sentences(paragraph: &str) -> Vec<&str> {
    let (mut sentences, mut start, mut is_in_code) = (Vec::new(), 0, false);
    for (at, mark) in paragraph.match_indices(['`', '.', '!', '?', '。', '！', '？']) {
        is_in_code ^= mark == "`";
        if mark == "`" || is_in_code {
            continue;
        }
        let (sentence, after) = paragraph[start..].split_at(at + mark.len() - start);
        let closed = after.trim_start_matches(CLOSING);
        let next = closed.trim_start();
        let is_end = (next.len() < closed.len() || !mark.is_ascii())
            && next.starts_with(|first: char| !first.is_lowercase())
            && sentence.contains(char::is_alphabetic)
            && !ABBREVIATIONS.iter().any(|short| sentence.ends_with(short));
        if is_end {
            let end = paragraph.len() - next.len();
            sentences.push(&paragraph[start..end]);
            start = end;
        }
    }
    sentences.push(&paragraph[start..]);
    sentences
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::text::tests::seeded;

    fn texts(text: &str) -> Vec<&str> {
        let passages = passages(text).into_iter();
        passages.map(|passage| &text[passage.range]).collect()
    }

    #[test]
    fn a_short_text_is_one_passage() {
        for text in ["", "# One\n\nFirst.\n\n# Two\n\nSecond."] {
            assert_eq!(texts(text), [text]);
        }
    }

    #[test]
    fn a_heading_starts_a_passage_and_code_stays_whole_with_its_lead() {
        let prose = format!("{}\n\n", "The beds are watered daily. ".repeat(15));
        let first = format!("# Beds\n\n{prose}");
        let code = format!(
            "## Pump\n\nStart it so:\n\n```\n{}```\n",
            "pump --on. Then\n\n".repeat(90)
        );
        let text = [&*first, &prose, &code].concat();
        assert_eq!(texts(&text), [&first, &prose, &code]);
        let headings = passages(&text)
            .into_iter()
            .map(|it| text[it.heading.unwrap()].trim());
        assert_eq!(Vec::from_iter(headings), ["# Beds", "# Beds", "## Pump"]);
    }

    #[test]
    fn a_long_paragraph_is_cut_only_between_sentences() {
        for sentence in [
            "The pump stalls, e.g. On Mondays,\nBecause `a. B` in ledger.rs is 3.14 at /x?Y=1. ",
            "温室の水やりは、朝に行う。",
        ] {
            let text = sentence.repeat(80);
            let texts = texts(&text);
            assert!(texts.len() > 1 && texts.iter().all(|it| it.replace(sentence, "").is_empty()));
        }
    }

    #[test]
    fn a_log_and_a_table_are_cut_between_lines() {
        for (head, line) in [
            ("", "day one went well\n"),
            ("| a |\n|---|\n", "| A row. And more |\n"),
        ] {
            let text = format!("{head}{}", line.repeat(100));
            let texts = texts(&text);
            assert!(texts.len() > 2 && texts.iter().all(|it| it.ends_with(line)));
        }
    }

    fn long_text() -> impl Strategy<Value = String> {
        let marks = "-#`|:a温A.。 \t\r\n".split_inclusive(|_: char| true);
        let longer = ["\n\n", "```", "word word word. Word "];
        let pieces = Vec::from_iter(marks.chain(longer.repeat(14)));
        prop::collection::vec(prop::sample::select(pieces), 0..=900).prop_map(|it| it.concat())
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn passages_join_back(text in long_text()) {
            prop_assert_eq!(texts(&text).concat(), text);
        }
    }
}
