//! The structure of a Markdown text.
//!
//! ```
//! use mnemo_entry::markdown::{BlockKind, blocks};
//!
//! let text = "# Pumps\n\n- Start at dawn.\n- Stop at noon.\n";
//! let last = blocks(text).pop().unwrap();
//! assert_eq!((last.kind, &text[last.range]), (BlockKind::Item, "- Stop at noon.\n"));
//! ```

mod lines;
mod opening;

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

pub(crate) use lines::{Line, after_bullet, heading, lines};
pub(crate) use opening::opening;

/// Whole lines of a text that belong together.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Block {
    /// What its first line starts.
    pub kind: BlockKind,
    /// Its bytes, with the blank lines after it.
    pub range: Range<usize>,
}

/// What a [`Block`] is. A quote is none of these: the blocks inside it count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BlockKind {
    /// A heading of this level, from 1 to 6, marked with `#` or underlined.
    Heading(usize),
    /// Prose.
    Paragraph,
    /// The start of a list item. Its later paragraphs, code and items are blocks of their own.
    Item,
    /// Fenced or indented code.
    Code,
    /// A table with all its rows.
    Table,
    /// HTML, such as a comment.
    Html,
    /// A rule across the page.
    Rule,
}

/// The blocks of `text` by CommonMark with tables, in order. If it has any, they join back to all of it.
pub fn blocks(text: &str) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    let mut is_between_blocks = true;
    // How far line ends have been looked for, and the start of the line there.
    let (mut searched, mut line_start) = (0, 0);
    for (event, range) in parse(text) {
        let kind = match event {
            Event::Start(Tag::Heading { level, .. }) => BlockKind::Heading(level as usize),
            Event::Start(Tag::Paragraph) => BlockKind::Paragraph,
            Event::Start(Tag::Item) => BlockKind::Item,
            Event::Start(Tag::CodeBlock(_)) => BlockKind::Code,
            Event::Start(Tag::Table(_)) => BlockKind::Table,
            Event::Start(Tag::HtmlBlock) => BlockKind::Html,
            Event::Rule => BlockKind::Rule,
            Event::Start(Tag::List(_) | Tag::BlockQuote(_)) => continue,
            Event::End(tag) => {
                is_between_blocks |= ends_block(tag);
                continue;
            }
            // In a list without blank lines, the parser announces no paragraph.
            _ if is_between_blocks => BlockKind::Paragraph,
            _ => continue,
        };
        is_between_blocks = kind == BlockKind::Rule;
        // After a tab, the parser's range of an item may start on the line before.
        let first = range.end - text[range].trim_start().len();
        if let Some(passed) = text.get(searched..first) {
            line_start = passed
                .rfind('\n')
                .map_or(line_start, |at| searched + at + 1);
            searched = first;
        }
        match blocks.last_mut() {
            Some(last) if last.range.start == line_start => continue,
            Some(last) => last.range.end = line_start,
            None => {}
        }
        let range = line_start..text.len();
        blocks.push(Block { kind, range });
    }
    if let Some(first) = blocks.first_mut() {
        first.range.start = 0;
    }
    blocks
}

/// The parser's events, each with its bytes.
pub(crate) fn parse(text: &str) -> impl Iterator<Item = (Event<'_>, Range<usize>)> {
    Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter()
}

fn ends_block(tag: TagEnd) -> bool {
    matches!(
        tag,
        TagEnd::Heading(_)
            | TagEnd::Paragraph
            | TagEnd::Item
            | TagEnd::CodeBlock
            | TagEnd::Table
            | TagEnd::HtmlBlock
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::BlockKind::{Code, Heading, Html, Item, Paragraph, Rule, Table};
    use super::*;
    use crate::text::tests::{awkward_text, seeded};

    #[test]
    fn blocks_are_whole_lines_and_code_is_never_cut() {
        let expected = [
            (Heading(2), "\nPumps\n---\n"),
            (Paragraph, "Two *wrapped*\nlines.\n\n"),
            (Item, "- Start\n  it:\n"),
            (Code, "  ```\n  # no\n\n  - no\n  ```\n"),
            (Paragraph, "  Then wait.\n"),
            (Item, "\t1. Nested\n"),
            (Item, "- Stop\n\n"),
            (Paragraph, "> Quoted\n\n"),
            (Table, "| a |\n|---|\n| b |\n\n"),
            (Html, "<!--\n# no\n-->\n"),
            (Rule, "***"),
        ];
        let text: String = expected.iter().map(|(_, text)| *text).collect();
        let found = blocks(&text).into_iter();
        let found = Vec::from_iter(found.map(|block| (block.kind, &text[block.range])));
        assert_eq!(found, expected);
    }

    /// In CommonMark none of these is a heading, but stored refs depend on a cut there.
    #[test]
    fn an_import_cuts_where_it_always_did() {
        for text in [
            "<rules>\n# Cut\nx",
            "<!--\n# Cut\n-->",
            "    ```\n```\n# Cut",
        ] {
            assert_eq!(crate::parts::sections(text)[1].path, ["Cut"], "{text}");
            assert!(blocks(text).iter().all(|block| block.kind != Heading(1)));
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn blocks_join_back(start in awkward_text(), rest in "([-*>#`|=a温 \t\r\n]|\n|1\\. |```|<p>){0,60}") {
            let text = start + &rest;
            let parts = Vec::from_iter(blocks(&text).into_iter().map(|block| &text[block.range]));
            prop_assert!(parts.iter().rev().skip(1).all(|part| part.ends_with('\n')));
            prop_assert!(parts.is_empty() || parts.concat() == text);
        }
    }
}
