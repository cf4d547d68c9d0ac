//! Cuts a log into lines, in a bounded amount of memory.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::ControlFlow;

use super::event::Fault;

/// A prompt with a few screenshots fits.
const MOST_BYTES: usize = 8 << 20;
const BUFFER_BYTES: usize = 64 << 10;

/// Hands `each` every line that is not blank, until it breaks off.
pub(super) fn read(
    log: impl Read,
    mut each: impl FnMut(Result<&str, Fault>) -> ControlFlow<()>,
) -> io::Result<()> {
    let mut hand_over = |line: &[u8]| match line.trim_ascii() {
        _ if line.len() > MOST_BYTES => each(Err(Fault::TooLarge)),
        [] => ControlFlow::Continue(()),
        line @ [b'{', .., b'}'] => each(str::from_utf8(line).map_err(|_| Fault::Damaged)),
        _ => each(Err(Fault::Damaged)),
    };
    let (mut log, mut begun) = (BufReader::with_capacity(BUFFER_BYTES, log), Vec::new());
    loop {
        let chunk = log.fill_buf()?;
        if chunk.is_empty() {
            let _ = hand_over(&begun);
            return Ok(());
        }
        let end = memchr::memchr(b'\n', chunk);
        let piece = &chunk[..end.unwrap_or(chunk.len())];
        let is_whole = end.is_some() && begun.is_empty();
        if !is_whole && begun.len() <= MOST_BYTES {
            begun.extend_from_slice(piece);
        }
        if end.is_some() {
            if hand_over(if is_whole { piece } else { &begun }).is_break() {
                return Ok(());
            }
            begun.clear();
        }
        let used = piece.len() + usize::from(end.is_some());
        log.consume(used);
    }
}
