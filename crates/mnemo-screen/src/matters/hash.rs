//! The hashes of the word tables. The build script fills the tables with them, and `lexicon` reads them.

/// Terms are grouped by their first bytes.
pub const BUCKET_KEY: usize = 3;
pub const BUCKETS: usize = 1 << 13;

/// The filter knows each term that triggers a closer look by its first five to eight bytes, its key.
pub const SHORTEST_KEY: usize = 5;
pub const LONGEST_KEY: usize = 8;
pub const FILTER_SLOTS: usize = 1 << 17;
/// The bit of a filter slot which says that some key starts with these five bytes.
pub const STARTS_KEY: u8 = 1;

/// The bit of a filter slot which says that these `length` bytes are a key.
pub fn whole_key(length: usize) -> u8 {
    2 << (length - SHORTEST_KEY)
}

/// The first eight bytes, padded with zeros.
pub fn window(bytes: &[u8]) -> u64 {
    let mut window = [0; 8];
    let length = bytes.len().min(window.len());
    window[..length].copy_from_slice(&bytes[..length]);
    u64::from_le_bytes(window)
}

#[inline(always)]
pub fn slot(window: u64, length: usize) -> usize {
    hash(window, length, FILTER_SLOTS)
}

pub fn bucket(bytes: &[u8]) -> usize {
    let key = u32::from_le_bytes([bytes[0], bytes[1], bytes[2], 0]);
    hash(key.into(), BUCKET_KEY, BUCKETS)
}

#[inline(always)]
fn hash(window: u64, length: usize, slots: usize) -> usize {
    let key = window & (u64::MAX >> (64 - 8 * length));
    (key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - slots.trailing_zeros())) as usize
}
