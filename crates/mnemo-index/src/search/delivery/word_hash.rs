//! The key of a word in the table of stop words. The build script shares this file.

use unicode_normalization::UnicodeNormalization;

/// FNV-1a of the word in lower case and without accents.
pub(super) fn of(word: &str) -> u32 {
    let letters = word
        .nfd()
        .filter(|letter| !matches!(letter, '\u{300}'..='\u{36f}'));
    let mix = |hash: u32, letter: char| (hash ^ u32::from(letter)).wrapping_mul(0x0100_0193);
    letters.flat_map(char::to_lowercase).fold(0x811c_9dc5, mix)
}
