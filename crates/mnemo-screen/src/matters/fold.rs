//! Folds text to the one spelling in which words are compared. The build script folds the tables with it.
//!
//! Folded text is lower-case words between single spaces, without accents, punctuation or Markdown.
//! Full-width, half-width and decomposed forms become the usual ones.

use unicode_normalization::char::{compose, decompose_compatible, is_combining_mark};

/// How a script sets words apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Script {
    Spaced,
    /// Has spaces, but particles are joined to the end of a word.
    Hangul,
    /// Chinese and Japanese.
    Unspaced,
}

impl Script {
    pub fn of(letter: char) -> Self {
        match letter {
            '々' | 'ぁ'..='ゖ' | 'ァ'..='ヺ' | 'ー' | '\u{3400}'..='\u{9fff}' => {
                Self::Unspaced
            }
            '\u{1100}'..='\u{11ff}' | '가'..='힣' => Self::Hangul,
            _ => Self::Spaced,
        }
    }
}

/// Marks the ASCII characters that the quick path of [`Folded::set`] leaves to [`Folded::push`].
const SLOW: u8 = 0;
static ASCII: [u8; 256] = {
    let mut table = [SLOW; 256];
    let mut byte = 0_u8;
    while byte < 128 {
        table[byte as usize] = match byte {
            b'$' | b'%' => SLOW,
            _ if byte.is_ascii_alphanumeric() => byte.to_ascii_lowercase(),
            _ => b' ',
        };
        byte += 1;
    }
    table
};

/// A folded text. It starts with a space, and ends with one when it is complete.
pub struct Folded {
    bytes: Vec<u8>,
    /// The last letter or digit.
    last: char,
    /// Whether punctuation came after `last`.
    punctuated: bool,
}

impl Default for Folded {
    fn default() -> Self {
        Self {
            bytes: vec![b' '],
            last: ' ',
            punctuated: false,
        }
    }
}

impl Folded {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Replaces the content with all of `text`.
    pub fn set(&mut self, text: &str) {
        self.bytes.truncate(1);
        self.last = ' ';
        let mut letters = text.chars();
        loop {
            if self.last.is_ascii()
                && letters
                    .as_str()
                    .as_bytes()
                    .first()
                    .is_some_and(u8::is_ascii)
            {
                let rest = letters.as_str();
                letters = rest[self.push_ascii(rest.as_bytes())..].chars();
            }
            match letters.next() {
                Some(letter) => self.push(letter),
                None => return self.end_word(),
            }
        }
    }

    /// Folds the leading ASCII of `text` without a branch for each word. Returns how many bytes it took.
    fn push_ascii(&mut self, text: &[u8]) -> usize {
        let mut chunk = [0; 256];
        let mut taken = 0;
        let mut after_space = self.bytes.ends_with(b" ");
        loop {
            let (mut length, before) = (0_u8, taken);
            for &byte in &text[taken..text.len().min(taken + 255)] {
                let folded = ASCII[usize::from(byte)];
                if folded == SLOW {
                    break;
                }
                let is_space = folded == b' ';
                chunk[usize::from(length)] = folded;
                length += u8::from(!(is_space & after_space));
                after_space = is_space;
                taken += 1;
            }
            self.bytes.extend_from_slice(&chunk[..usize::from(length)]);
            if taken - before < 255 {
                return taken;
            }
        }
    }

    pub fn push(&mut self, letter: char) {
        match letter {
            '$' | '%' | '€' | '£' | '¥' | '₽' | '₩' => {
                self.end_word();
                self.push_letter(letter);
                self.end_word();
            }
            '0'..='9' | 'a'..='z' | 'A'..='Z' => self.push_letter(letter.to_ascii_lowercase()),
            // Emphasis may end between a name and its particle.
            '*' if Script::of(self.last) != Script::Spaced => {}
            'ß' | 'ẞ' => "ss".chars().for_each(|letter| self.push_letter(letter)),
            'œ' | 'Œ' => "oe".chars().for_each(|letter| self.push_letter(letter)),
            'й' => self.push_letter('и'),
            'а'..='я' => self.push_letter(letter),
            // Voicing marks of kana, and the vowels and final consonants of decomposed Hangul.
            '\u{3099}' | '\u{309a}' | '\u{1161}'..='\u{11c2}' => self.join(letter),
            '\u{ad}' | '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{feff}' => {}
            // ASCII signs, dashes, quotation marks, arrows and pictures.
            '\0'..='\x7f'
            | '\u{2010}'..='\u{2027}'
            | '\u{2190}'..='\u{23ff}'
            | '\u{2500}'..='\u{2bff}' => self.push_separator(letter),
            _ if Script::of(letter) != Script::Spaced => self.push_letter(letter),
            _ => decompose_compatible(letter, |part| self.push_part(part, letter)),
        }
    }

    fn push_part(&mut self, part: char, whole: char) {
        if part != whole {
            self.push(part);
        } else if is_combining_mark(part) {
            // An accent is dropped.
        } else if part.is_uppercase() {
            part.to_lowercase()
                .for_each(|lower| self.push_letter(lower));
        } else if part.is_alphanumeric() {
            self.push_letter(part);
        } else {
            self.push_separator(part);
        }
    }

    fn push_separator(&mut self, separator: char) {
        self.punctuated |= !separator.is_whitespace();
        self.end_word();
    }

    fn push_letter(&mut self, letter: char) {
        let script = Script::of(letter);
        if script != Script::of(self.last) {
            self.end_word();
        } else if script == Script::Unspaced && !self.punctuated {
            // A line may wrap anywhere in these scripts.
            self.bytes.pop_if(|byte| *byte == b' ');
        }
        self.append(letter);
        self.punctuated = false;
    }

    fn join(&mut self, mark: char) {
        if !self.bytes.ends_with(b" ")
            && let Some(joined) = compose(self.last, mark)
        {
            self.bytes.truncate(self.bytes.len() - self.last.len_utf8());
            self.append(joined);
        }
    }

    #[inline]
    fn append(&mut self, letter: char) {
        // Copies of a known length are much quicker.
        match *letter.encode_utf8(&mut [0; 4]).as_bytes() {
            [a] => self.bytes.push(a),
            [a, b] => self.bytes.extend_from_slice(&[a, b]),
            [a, b, c] => self.bytes.extend_from_slice(&[a, b, c]),
            ref bytes => self.bytes.extend_from_slice(bytes),
        }
        self.last = letter;
    }

    pub(crate) fn end_word(&mut self) {
        if !self.bytes.ends_with(b" ") {
            self.bytes.push(b' ');
        }
    }
}
