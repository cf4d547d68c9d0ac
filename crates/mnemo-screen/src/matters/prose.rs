//! Walks through the prose of a note, and hands the few sentences with a trigger word to the rules.

use std::cell::LazyCell;

use super::blocks::{Block, Shape, blocks, cells, sentences};
use super::fold::Folded;
use super::sentence::Sentence;
use super::{Matter, Mention, addresses, lexicon, people, persons};

/// How many blocks or sentences back the subject of a sentence may be named.
const LOOK_BACK: usize = 4;
/// How much of an earlier block is read for a name.
const OPENING: usize = 200;

pub(super) fn find(title: &str, text: &str, found: &mut Vec<Mention>) {
    // A title is often a file's name.
    let title = title.replace('_', " ");
    let blocks = blocks(text);
    let mut reader = Reader {
        folded: Folded::default(),
        found,
    };
    reader.read_prose(&title, &|| None);
    let mut heading = "";
    let mut header_has_trigger = false;
    for (index, block) in blocks.iter().enumerate() {
        let subject = || subject_before(&blocks[..index], heading, &title);
        match block.shape {
            Shape::Row { header } if header < index => {
                if header_has_trigger || reader.has_trigger(block.text) {
                    reader.read_row(blocks[header].text, block.text, &subject);
                }
            }
            Shape::Row { .. } => {
                header_has_trigger = reader.has_trigger(block.text);
                let is_header = blocks.get(index + 1).is_some_and(|next| {
                    next.text
                        .trim_start_matches(['|', ' ', ':'])
                        .starts_with('-')
                });
                if !is_header {
                    reader.read_row("", block.text, &subject);
                }
            }
            Shape::Prose => reader.read_prose(block.text, &subject),
            Shape::Heading => {
                reader.read_prose(block.text, &|| named_in(&title));
                heading = block.text;
            }
        }
    }
}

/// Gives the person whom the text before a sentence is about.
type Subject<'a> = &'a dyn Fn() -> Option<String>;

struct Reader<'a> {
    folded: Folded,
    found: &'a mut Vec<Mention>,
}

impl Reader<'_> {
    fn has_trigger(&mut self, text: &str) -> bool {
        self.folded.set(text);
        lexicon::has_trigger(self.folded.bytes())
    }

    fn read_prose(&mut self, text: &str, subject: Subject<'_>) {
        if !self.has_trigger(text) {
            return;
        }
        let sentences: Vec<&str> = sentences(text).collect();
        for (index, sentence) in sentences.iter().enumerate() {
            if sentences.len() == 1 || self.has_trigger(sentence) {
                let earlier = || sentences[..index].iter().rev().take(LOOK_BACK).copied();
                self.read_sentence(sentence, &|| earlier().find_map(named_in).or_else(subject));
            }
        }
    }

    /// Reads each cell as `heading: cell`, about the person whom the row names.
    fn read_row(&mut self, header: &str, row: &str, subject: Subject<'_>) {
        let heading_of = |column: &str| column[..column.floor_char_boundary(OPENING)].to_owned();
        let header = &header[..header.floor_char_boundary(10 * OPENING)];
        let headings = || {
            cells(header)
                .map(heading_of)
                .chain(std::iter::repeat(String::new()))
        };
        let person = LazyCell::new(|| {
            let mut columns = headings().zip(cells(row)).take(LOOK_BACK);
            columns
                .find_map(|(heading, cell)| persons::in_cell(&heading, opening(cell)))
                .or_else(subject)
        });
        for (heading, cell) in headings().zip(cells(row)) {
            if cell.contains(char::is_alphanumeric) {
                self.read_prose(&format!("{heading}: {cell}"), &|| person.clone());
            }
        }
    }

    fn read_sentence(&mut self, text: &str, subject: Subject<'_>) {
        let text = &without_link_targets(text);
        let sentence = Sentence::of_prose(text);
        for address in addresses::in_sentence(&sentence) {
            self.found.push(Mention {
                matter: Matter::Contact,
                text: address,
            });
        }
        let subject = LazyCell::new(subject);
        for matter in people::matters(&sentence, &|| subject.is_some()) {
            let said = people::gist(&sentence, matter);
            // The same words about another person are another mention.
            let text = match &*subject {
                Some(name) if persons::name_in(&sentence).is_none() => format!("{name} {said}"),
                _ => said,
            };
            self.found.push(Mention { matter, text });
        }
    }
}

/// `[Anna](people/anna.md)` reads as `Anna`.
fn without_link_targets(text: &str) -> String {
    let mut parts = text.split("](");
    let first = parts.next().unwrap_or_default();
    let others = parts.map(|part| part.split_once(')').map_or(part, |(_, rest)| rest));
    std::iter::once(first).chain(others).collect()
}

fn subject_before(blocks: &[Block<'_>], heading: &str, title: &str) -> Option<String> {
    let section = blocks
        .iter()
        .rev()
        .take_while(|block| block.shape == Shape::Prose);
    let earlier = section.take(LOOK_BACK).map(|block| block.text);
    earlier.chain([heading, title]).find_map(named_in)
}

fn opening(text: &str) -> &str {
    &text[..text.floor_char_boundary(OPENING)]
}

fn named_in(text: &str) -> Option<String> {
    persons::subject_of(&Sentence::of_prose(opening(text)))
}
