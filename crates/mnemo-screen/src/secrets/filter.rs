//! Finds the places where a rule's keyword stands.
//!
//! A general matcher for this many keywords takes longer to build than a note takes to check, and
//! every command builds it anew. This one is a bit per hashed three-byte prefix.

const BUCKETS: usize = 256;

pub(super) struct Filter<T> {
    prefixes: Vec<u64>,
    buckets: Vec<Vec<(&'static str, T)>>,
}

impl<T: Copy> Filter<T> {
    /// Keywords have at least two bytes, and match in any ASCII letter case.
    pub fn new(keywords: impl Iterator<Item = (&'static str, T)>) -> Self {
        let mut filter = Self {
            prefixes: vec![0; 1 << 10],
            buckets: vec![Vec::new(); BUCKETS],
        };
        for (keyword, tag) in keywords {
            let (first, second, thirds) = match *keyword.as_bytes() {
                [first, second, third, ..] => (first, second, third..=third),
                [first, second] => (first, second, 0..=u8::MAX),
                _ => continue,
            };
            for third in thirds {
                let (word, bit) = slot(u32::from_be_bytes([0, first, second, third]));
                filter.prefixes[word] |= bit;
            }
            filter.buckets[bucket(first, second)].push((keyword, tag));
        }
        filter
    }

    /// Calls `hit` with the offset, keyword and tag of each occurrence, in order.
    pub fn scan(&self, text: &str, mut hit: impl FnMut(usize, &'static str, T)) {
        let bytes = text.as_bytes();
        let mut prefix = 0;
        let mut step = |index: usize, byte: u8| {
            prefix = prefix << 8 | u32::from(byte);
            let (word, bit) = slot(prefix);
            if self.prefixes[word] & bit != 0 && index >= 2 {
                let rest = &bytes[index - 2..];
                for &(keyword, tag) in &self.buckets[bucket(rest[0], rest[1])] {
                    if rest
                        .get(..keyword.len())
                        .is_some_and(|here| here.eq_ignore_ascii_case(keyword.as_bytes()))
                    {
                        hit(index - 2, keyword, tag);
                    }
                }
            }
        };
        for (index, &byte) in bytes.iter().enumerate() {
            step(index, byte);
        }
        // A two-byte keyword may end the text.
        step(bytes.len(), 0);
    }
}

fn slot(prefix: u32) -> (usize, u64) {
    let hash = ((prefix | 0x20_2020) << 8).wrapping_mul(0x9E37_79B1) >> 16;
    (hash as usize >> 6, 1 << (hash & 63))
}

fn bucket(first: u8, second: u8) -> usize {
    (usize::from(first | 0x20) * 31 + usize::from(second | 0x20)) % BUCKETS
}
