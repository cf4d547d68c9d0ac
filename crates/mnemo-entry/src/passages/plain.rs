//! Markdown as the words that a reader sees.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// The bytes `wanted` of `text` without their markup. Line breaks stay, and so do `[[links]]`.
///
/// It takes all of the text, since a stretch from the middle of a table or a list reads differently alone.
///
/// ```
/// let text = "## Pump\n\nSee **the** [`log`](pump.log).";
/// assert_eq!(mnemo_entry::passages::plain(text, 9..text.len()), "See the log.");
/// ```
pub fn plain(text: &str, wanted: Range<usize>) -> String {
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS;
    let mut plain = String::new();
    for (event, range) in Parser::new_ext(text, options).into_offset_iter() {
        let shared = range.start.max(wanted.start)..range.end.min(wanted.end);
        if shared.is_empty() {
            continue;
        }
        let source = &text[range];
        plain.push_str(match &event {
            Event::Text(words) if **words == *source => text.get(shared).unwrap_or_default(),
            Event::Html(_) | Event::InlineHtml(_) if source.starts_with("<!--") => "",
            // In a note, `<name>` is more often a placeholder or a type than a tag.
            Event::Text(words)
            | Event::Code(words)
            | Event::Html(words)
            | Event::InlineHtml(words) => words,
            // Likewise, `__init__` is a name.
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) if source.starts_with('_') => {
                "__"
            }
            Event::TaskListMarker(true) => "(done) ",
            Event::Start(Tag::TableCell) if !plain.is_empty() && !plain.ends_with('\n') => "; ",
            Event::Start(
                Tag::Emphasis | Tag::Strong | Tag::Link { .. } | Tag::Image { .. } | Tag::TableCell,
            )
            | Event::End(
                TagEnd::Emphasis
                | TagEnd::Strong
                | TagEnd::Link
                | TagEnd::Image
                | TagEnd::TableCell,
            ) => "",
            _ if plain.ends_with('\n') => "",
            _ => "\n",
        });
    }
    plain.trim().to_owned()
}
