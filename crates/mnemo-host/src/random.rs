use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// A source of ids and receipts: the system's (the default), or a sequence that a seed repeats.
#[derive(Clone, Debug, Default)]
pub struct Random {
    state: Option<Arc<AtomicU64>>,
}

impl Random {
    /// A source that gives the same bytes in every run, for tests. Its clones share one sequence.
    pub fn seeded(seed: u64) -> Self {
        Self {
            state: Some(Arc::new(AtomicU64::new(seed))),
        }
    }

    /// The next `N` bytes.
    pub fn bytes<const N: usize>(&self) -> std::io::Result<[u8; N]> {
        let Some(state) = &self.state else {
            return crate::random_bytes();
        };
        let mut bytes = [0; N];
        for chunk in bytes.chunks_mut(8) {
            // SplitMix64.
            let mut value = state.fetch_add(0x9e37_79b9_7f4a_7c15, Ordering::Relaxed);
            value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
            chunk.copy_from_slice(&(value ^ (value >> 31)).to_le_bytes()[..chunk.len()]);
        }
        Ok(bytes)
    }
}
