//! As much of a text as one result can hold.

use mnemo_agent::frame;

use crate::refusal::Refusal;

/// The most bytes of framed notes in a result, which leaves room for the lines around them.
const MOST_BYTES: usize = 9000;

pub(super) fn fits(notes: &str) -> bool {
    notes.len() <= MOST_BYTES && frame(notes).len() <= MOST_BYTES
}

/// `text` from the byte `offset` on, framed below `head`, then how to go on if there is more.
pub(super) fn show(head: &str, text: &str, offset: usize) -> Result<Vec<String>, Refusal> {
    if offset > 0 && offset >= text.len() {
        return Err(Refusal::new(
            format!(
                "offset {offset} is past the end, which is at {}",
                text.len()
            ),
            "leave offset out, or use the section and offset of the last result",
        ));
    }
    let start = text.floor_char_boundary(offset);
    let rest = &text[start..];
    let mut room = MOST_BYTES;
    loop {
        let shown = first_lines(rest, room);
        let notes = format!("{head}\n\n{shown}");
        // Framing may add bytes, so the size is found by trying.
        if !fits(&notes) && room > 100 {
            room -= room / 8;
            continue;
        }
        let mut result = vec![frame(notes.trim_end())];
        if shown.len() < rest.len() {
            let end = start + shown.len();
            result.push(format!(
                "There is more ({end} of {} bytes so far): call again with offset {end}.",
                text.len()
            ));
        }
        return Ok(result);
    }
}

/// At most `room` bytes, cut at a line end unless that wastes half of them.
fn first_lines(text: &str, room: usize) -> &str {
    let most = &text[..text.floor_char_boundary(room)];
    match most.rfind('\n') {
        Some(end) if text.len() > room && end > room / 2 => &most[..=end],
        _ => most,
    }
}
