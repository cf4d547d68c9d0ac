//! What is done to every text before it is kept.

use mnemo_entry::text::printable;
use mnemo_screen::{redact, remove_private};

const GAP: &str = " […] ";

/// The text without secrets and private passages. This comes before any cut, which could leave half a secret unrecognised.
pub(super) fn screened(text: &str) -> String {
    let text = printable(text);
    // After a stray closing marker, nobody knows where the private part began.
    let public = remove_private(&text).map(|public| public.into_text());
    redact(&public.unwrap_or_default()).trim().to_owned()
}

/// At most `most` characters. The middle goes, since a message often ends with what is left to do.
pub(super) fn shortened(text: &str, most: usize) -> String {
    let count = text.chars().count();
    if count <= most {
        return text.to_owned();
    }
    let kept = most.saturating_sub(GAP.chars().count());
    let end = kept * 2 / 5;
    let (start, end) = (
        text.chars().take(kept - end),
        text.chars().skip(count - end),
    );
    start.chain(GAP.chars()).chain(end).take(most).collect()
}
