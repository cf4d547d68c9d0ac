//! A disposable file of values by key, written whole and read a bucket at a time.
//!
//! It has the number of buckets, where each one ends, and the buckets. A bucket has the values whose keys'
//! hashes pick it, each after that hash and its length, and a checksum. So a file that was never flushed
//! reads as damaged, and not as one that lacks a key.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use camino::Utf8Path;

use crate::catalog::take;

const VALUES_A_BUCKET: usize = 16;
const MOST_BUCKET_BYTES: u64 = 64 << 20;

#[derive(Debug)]
pub(crate) struct Table {
    file: File,
    buckets: u64,
}

pub(crate) struct Builder(Vec<Vec<u8>>);

impl Builder {
    pub(crate) fn for_about(values: usize) -> Self {
        Self(vec![Vec::new(); values / VALUES_A_BUCKET + 1])
    }

    pub(crate) fn add(&mut self, key: &[u8], value: &[u8]) {
        let (hash, buckets) = (hash(0, key), self.0.len() as u64);
        let bucket = &mut self.0[(hash % buckets) as usize];
        bucket.extend(hash.to_le_bytes());
        bucket.extend((value.len() as u32).to_le_bytes());
        bucket.extend(value);
    }

    pub(crate) fn write(self, path: &Utf8Path) -> io::Result<()> {
        let count = self.0.len() as u64;
        let (mut bytes, mut end) = (Vec::from(count.to_le_bytes()), 8 * (count + 2));
        bytes.extend(end.to_le_bytes());
        for bucket in &self.0 {
            end += bucket.len() as u64 + 8;
            bytes.extend(end.to_le_bytes());
        }
        bytes.reserve(end as usize - bytes.len());
        for (at, bucket) in (0..).zip(self.0) {
            bytes.extend(&bucket);
            bytes.extend(hash(count << 32 | at, &bucket).to_le_bytes());
        }
        mnemo_host::fs::write_disposable(path, &bytes)
    }
}

impl Table {
    pub(crate) fn open(path: &Utf8Path) -> Option<Self> {
        let (mut file, mut count) = (
            File::open(Some(path).filter(|path| path.is_file())?).ok()?,
            [0; 8],
        );
        file.read_exact(&mut count).ok()?;
        let buckets = u64::from_le_bytes(count);
        (1..1 << 32)
            .contains(&buckets)
            .then_some(Self { file, buckets })
    }

    /// The values of `key`, in the order of their adding. `None` if the file is damaged.
    pub(crate) fn get(&self, key: &[u8]) -> Option<Vec<Vec<u8>>> {
        let wanted = hash(0, key);
        let at = wanted % self.buckets;
        let ends = self.bytes(8 * (at + 1), 16)?;
        let mut ends = ends.as_slice();
        let (start, end) = (
            u64::from_le_bytes(take(&mut ends)?),
            u64::from_le_bytes(take(&mut ends)?),
        );
        let bytes = self.bytes(start, end.checked_sub(start)?)?;
        let (mut bucket, sum) = bytes.split_last_chunk()?;
        (u64::from_le_bytes(*sum) == hash(self.buckets << 32 | at, bucket)).then_some(())?;
        let mut values = Vec::new();
        while let Some(found) = take(&mut bucket) {
            let len = u32::from_le_bytes(take(&mut bucket)?);
            let value = bucket.split_off(..len as usize)?;
            values.extend((u64::from_le_bytes(found) == wanted).then(|| value.to_vec()));
        }
        Some(values)
    }

    fn bytes(&self, start: u64, len: u64) -> Option<Vec<u8>> {
        let mut bytes = vec![0; (len <= MOST_BUCKET_BYTES).then_some(len as usize)?];
        (&self.file).seek(SeekFrom::Start(start)).ok()?;
        (&self.file).read_exact(&mut bytes).ok().map(|()| bytes)
    }
}

fn hash(seed: u64, bytes: &[u8]) -> u64 {
    let mut first = [0; 8];
    first.copy_from_slice(
        &blake3::Hasher::new()
            .update(&seed.to_le_bytes())
            .update(bytes)
            .finalize()
            .as_bytes()[..8],
    );
    u64::from_le_bytes(first)
}
