//! The part of a long text that a chat is given.

use std::ops::Range;

use mnemo_entry::text::one_line;

/// A text of this many characters is given whole, and of a longer one about this many.
const WHOLE_CHARS: usize = 900;
const PASSAGE_CHARS: usize = 640;
/// How far before the focus a passage may start.
const LEAD_CHARS: usize = 220;
/// Where a passage may start or end, the best first.
const BREAKS: [&[&str]; 4] = [&["\n\n"], &["\n"], &[". ", "。", "! ", "? "], &[" "]];

/// The lines or sentences around `focus`, under their heading. `…` marks what is left out.
pub(super) fn around(text: &str, focus: Range<usize>) -> String {
    if text.chars().nth(WHOLE_CHARS).is_none() {
        return text.to_owned();
    }
    let lead = text[..focus.start].char_indices().nth_back(LEAD_CHARS);
    let start = lead.map_or(0, |(earliest, _)| {
        let starts = |marks: &&[&str]| breaks(text, earliest..focus.start, marks).min();
        BREAKS.iter().find_map(starts).unwrap_or(earliest)
    });
    let limit = text[start..].char_indices().nth(PASSAGE_CHARS);
    let end = limit.map_or(text.len(), |(length, _)| {
        let latest = start + length;
        let earliest = text
            .floor_char_boundary(focus.end.max(start + length * 2 / 3))
            .min(latest);
        let ends = |marks: &&[&str]| breaks(text, earliest..latest, marks).max();
        BREAKS.iter().find_map(ends).unwrap_or(latest)
    });
    let passage = text[start..end].trim();
    let heading = text[..start]
        .lines()
        .rfind(|line| line.starts_with("##") && !passage.starts_with('#'));
    let heading = heading
        .map(|line| one_line(line, 100) + "\n")
        .unwrap_or_default();
    let [before, after] = [start > 0, end < text.len()].map(|is_cut| if is_cut { "…" } else { "" });
    format!("{heading}{before}{passage}{after}")
}

/// The places just behind each of `marks` within `range`.
fn breaks<'a>(
    text: &'a str,
    range: Range<usize>,
    marks: &'a [&str],
) -> impl Iterator<Item = usize> + 'a {
    marks.iter().flat_map(move |mark| {
        let (start, found) = (range.start, text[range.clone()].match_indices(*mark));
        found.map(move |(at, mark)| start + at + mark.len())
    })
}
