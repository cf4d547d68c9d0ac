//! Finds the places where a rule's keyword stands.
//!
//! A general matcher for this many keywords takes longer to build than a note takes to check, and
//! every command builds it anew. This one is a flag per hashed three-byte prefix.

const BUCKETS: usize = 256;
const SLOTS: usize = 1 << 15;

pub(super) struct Filter<T> {
    prefixes: Box<[bool; SLOTS]>,
    buckets: Vec<Vec<(&'static str, T)>>,
}

impl<T: Copy> Filter<T> {
    /// Keywords have at least two bytes, and match in any ASCII letter case.
    pub fn new(keywords: impl Iterator<Item = (&'static str, T)>) -> Self {
        let mut filter = Self {
            prefixes: Box::new([false; SLOTS]),
            buckets: vec![Vec::new(); BUCKETS],
        };
        for (keyword, tag) in keywords {
            let (first, second, thirds) = match *keyword.as_bytes() {
                [first, second, third, ..] => (first, second, third..=third),
                [first, second] => (first, second, 0..=u8::MAX),
                _ => continue,
            };
            for third in thirds {
                filter.prefixes[slot([first, second, third, 0])] = true;
            }
            filter.buckets[bucket(first, second)].push((keyword, tag));
        }
        filter
    }

    /// Calls `hit` with the offset, keyword and tag of each occurrence, in order.
    pub fn scan(&self, text: &str, mut hit: impl FnMut(usize, &'static str, T)) {
        let bytes = text.as_bytes();
        for (at, &prefix) in bytes.array_windows().enumerate() {
            if self.prefixes[slot(prefix)] {
                self.confirm(bytes, at, &mut hit);
            }
        }
        // A keyword shorter than the window may end the text.
        for at in bytes.len().saturating_sub(3)..bytes.len().saturating_sub(1) {
            self.confirm(bytes, at, &mut hit);
        }
    }

    /// Kept out of line so that the loop over every byte stays tight.
    #[inline(never)]
    fn confirm(&self, bytes: &[u8], at: usize, hit: &mut impl FnMut(usize, &'static str, T)) {
        let rest = &bytes[at..];
        for &(keyword, tag) in &self.buckets[bucket(rest[0], rest[1])] {
            if rest
                .get(..keyword.len())
                .is_some_and(|here| here.eq_ignore_ascii_case(keyword.as_bytes()))
            {
                hit(at, keyword, tag);
            }
        }
    }
}

/// Four bytes load in one step; the last is shifted out.
#[inline]
fn slot(prefix: [u8; 4]) -> usize {
    let folded = (u32::from_le_bytes(prefix) | 0x20_2020) << 8;
    (folded.wrapping_mul(0x9E37_79B1) >> (32 - SLOTS.ilog2())) as usize
}

fn bucket(first: u8, second: u8) -> usize {
    (usize::from(first | 0x20) * 31 + usize::from(second | 0x20)) % BUCKETS
}
