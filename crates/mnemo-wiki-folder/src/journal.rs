//! The append-only file that holds every revision.
//!
//! Each line ends with a checksum of itself, so damage costs only the lines that it touches:
//!
//! ```text
//! journal 1 SUM
//! version BATCH JSON SUM    one for each revision of the batch
//! commit BATCH SUM          flushed together with them, before any page is replaced
//! placed BATCH SUM          the pages are in place, so the batch needs no replay
//! ```

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};

use camino::Utf8Path;
use mnemo_wiki::{BatchId, Cursor, Version};

use crate::pages::open_options;

pub(crate) const FORMAT: u64 = 1;
const SUM_BYTES: usize = 16;
const PLACED_BYTES: usize = "placed ".len() + 32 + 1 + SUM_BYTES + 1;

/// Where one line is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Span {
    pub(crate) offset: u64,
    pub(crate) len: u32,
}

impl Span {
    pub(crate) fn end(self) -> u64 {
        self.offset + u64::from(self.len)
    }
}

/// The end of a line and its checksum, which tell this journal from a restored or rewritten one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Mark {
    pub(crate) offset: u64,
    pub(crate) sum: [u8; SUM_BYTES],
}

impl Mark {
    pub(crate) fn cursor(self) -> Cursor {
        let sum: String = self.sum.iter().map(|byte| format!("{byte:02x}")).collect();
        Cursor::new(format!("{}:{sum}", self.offset))
    }
}

pub(crate) enum Line {
    Header,
    Version(BatchId, Box<Version>),
    Commit,
    Placed,
    Damaged,
}

pub(crate) struct Journal {
    file: File,
}

impl Journal {
    /// Opens the journal for reading; `None` if there is none yet.
    pub(crate) fn read(path: &Utf8Path) -> io::Result<Option<Self>> {
        match std::fs::metadata(path) {
            Ok(found) if found.is_file() => Ok(Some(Self {
                file: File::open(path)?,
            })),
            Ok(_) => Err(io::Error::other("it is not a regular file")),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub(crate) fn write(path: &Utf8Path) -> io::Result<Self> {
        Ok(Self {
            file: open_options(true)
                .read(true)
                .write(true)
                .create(true)
                .open(path)?,
        })
    }

    pub(crate) fn len(&self) -> io::Result<u64> {
        Ok(self.file.metadata()?.len())
    }

    /// The version in the header, unless that is missing or damaged.
    pub(crate) fn format(&self) -> io::Result<Option<u64>> {
        let start = self.bytes(0, self.len()?.min(32) as usize)?;
        let start = String::from_utf8_lossy(&start);
        Ok(start
            .strip_prefix("journal ")
            .and_then(|rest| rest.split([' ', '\n']).next()?.parse().ok()))
    }

    /// Whether the last batch was carried out to its end.
    pub(crate) fn is_settled(&self) -> io::Result<bool> {
        let len = self.len()?;
        let Some(start) = len.checked_sub(PLACED_BYTES as u64) else {
            return Ok(len == 0);
        };
        Ok(matches!(
            parse(&self.bytes(start, PLACED_BYTES)?),
            Line::Placed
        ))
    }

    /// The mark of the line that ends at `offset`; `None` past the end.
    pub(crate) fn mark(&self, offset: u64) -> io::Result<Option<Mark>> {
        let mut mark = Mark {
            offset,
            ..Mark::default()
        };
        if offset > self.len()? {
            return Ok(None);
        }
        if let Some(start) = offset.checked_sub(SUM_BYTES as u64 + 1) {
            mark.sum.copy_from_slice(&self.bytes(start, SUM_BYTES)?);
        }
        Ok(Some(mark))
    }

    pub(crate) fn end(&self) -> io::Result<Mark> {
        Ok(self.mark(self.len()?)?.unwrap_or_default())
    }

    /// The revision at `span`; `None` if that line is damaged.
    pub(crate) fn version(&self, span: Span) -> io::Result<Option<Version>> {
        if span.end() > self.len()? {
            return Ok(None);
        }
        Ok(match parse(&self.bytes(span.offset, span.len as usize)?) {
            Line::Version(_, version) => Some(*version),
            _ => None,
        })
    }

    /// The lines from `offset` on. Nothing else may read this handle meanwhile.
    pub(crate) fn lines(
        &self,
        mut offset: u64,
    ) -> io::Result<impl Iterator<Item = io::Result<(Span, Line)>>> {
        (&self.file).seek(SeekFrom::Start(offset))?;
        let mut reader = BufReader::with_capacity(1 << 16, &self.file);
        let mut line = Vec::new();
        Ok(std::iter::from_fn(move || {
            line.clear();
            // The bound keeps a file of junk without line ends from filling the memory.
            match reader.by_ref().take(1 << 28).read_until(b'\n', &mut line) {
                Ok(0) => None,
                Ok(len) => {
                    let span = Span {
                        offset,
                        len: len as u32,
                    };
                    offset = span.end();
                    Some(Ok((span, parse(&line))))
                }
                Err(error) => Some(Err(error)),
            }
        }))
    }

    /// Appends a batch, or a group of them under the first one's id, and flushes it. An error leaves the journal as it was.
    pub(crate) fn commit(
        &self,
        versions: &[(BatchId, &Version)],
        placed: bool,
    ) -> io::Result<Vec<Span>> {
        let Some((batch, _)) = versions.first() else {
            return Ok(Vec::new());
        };
        let start = self.len()?;
        let mut bytes = Vec::with_capacity(
            versions
                .iter()
                .map(|(_, version)| version.entry.body.len() + 1200)
                .sum(),
        );
        if start == 0 {
            push_line(&mut bytes, |line| write!(line, "journal {FORMAT}"))?;
        }
        let mut spans = Vec::with_capacity(versions.len());
        for (batch, version) in versions {
            let at = bytes.len();
            push_version(&mut bytes, *batch, version)?;
            let len = u32::try_from(bytes.len() - at).map_err(io::Error::other)?;
            spans.push(Span {
                offset: start + at as u64,
                len,
            });
        }
        push_line(&mut bytes, |line| write!(line, "commit {batch}"))?;
        if placed {
            push_line(&mut bytes, |line| write!(line, "placed {batch}"))?;
        }
        let stored = self.append(&bytes).and_then(|()| self.file.sync_data());
        if stored.is_err() {
            // If this fails too, the next writer cuts the tail off.
            let _ = self.truncate(start);
        }
        stored.map(|()| spans)
    }

    /// Records that the pages are in place. It needs no flush: a replay does no harm.
    pub(crate) fn placed(&self, batch: BatchId) -> io::Result<()> {
        let mut bytes = Vec::new();
        push_line(&mut bytes, |line| write!(line, "placed {batch}"))?;
        self.append(&bytes)
    }

    /// Every revision that is not damaged, in order.
    pub(crate) fn all(&self) -> io::Result<Vec<(BatchId, Version)>> {
        let mut versions = Vec::new();
        for line in self.lines(0)? {
            if let (_, Line::Version(batch, version)) = line? {
                versions.push((batch, *version));
            }
        }
        Ok(versions)
    }

    /// The numbers of the damaged lines, counted from `offset`. A last line that a crash cut short is not one.
    pub(crate) fn damaged_lines(&self, offset: u64) -> io::Result<Vec<usize>> {
        let mut damaged = Vec::new();
        for (at, line) in self.lines(offset)?.enumerate() {
            if let (span, Line::Damaged) = line? {
                damaged.push((at + 1, span));
            }
        }
        if let Some((_, last)) = damaged.last()
            && self.bytes(last.end() - 1, 1)? != b"\n"
        {
            damaged.pop();
        }
        Ok(damaged.into_iter().map(|(number, _)| number).collect())
    }

    pub(crate) fn truncate(&self, len: u64) -> io::Result<()> {
        self.file.set_len(len)
    }

    pub(crate) fn bytes(&self, offset: u64, len: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; len];
        (&self.file).seek(SeekFrom::Start(offset))?;
        (&self.file).read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn append(&self, bytes: &[u8]) -> io::Result<()> {
        mnemo_host::fault::point("journal-before-append");
        (&self.file).seek(SeekFrom::End(0))?;
        (&self.file).write_all(bytes)
    }
}

/// Puts a journal of `versions` at `path` in one step. With a new `salt`, no earlier [`Mark`] fits it.
pub(crate) fn replace(
    path: &Utf8Path,
    versions: &[(BatchId, &Version)],
    salt: &[u8],
) -> io::Result<()> {
    let mut bytes = Vec::new();
    if !versions.is_empty() {
        push_line(&mut bytes, |line| write!(line, "journal {FORMAT}"))?;
    }
    for batch in versions.chunk_by(|one, next| one.0 == next.0) {
        for (id, version) in batch {
            push_version(&mut bytes, *id, version)?;
        }
        let id = BatchId::derived(&[&batch[0].0.to_bytes(), salt]);
        push_line(&mut bytes, |line| write!(line, "commit {id}"))?;
        push_line(&mut bytes, |line| write!(line, "placed {id}"))?;
    }
    mnemo_host::fs::write_private(path, bytes)
}

fn push_version(bytes: &mut Vec<u8>, batch: BatchId, version: &Version) -> io::Result<()> {
    push_line(bytes, |line| {
        write!(line, "version {batch} ")?;
        Ok(serde_json::to_writer(line, version)?)
    })
}

fn push_line(
    bytes: &mut Vec<u8>,
    content: impl FnOnce(&mut Vec<u8>) -> io::Result<()>,
) -> io::Result<()> {
    let start = bytes.len();
    content(bytes)?;
    let sum = blake3::hash(&bytes[start..]).to_hex();
    writeln!(bytes, " {}", &sum[..SUM_BYTES])
}

fn parse(line: &[u8]) -> Line {
    let read = || {
        let (content, sum) = std::str::from_utf8(line)
            .ok()?
            .strip_suffix('\n')?
            .rsplit_once(' ')?;
        if *sum != blake3::hash(content.as_bytes()).to_hex()[..SUM_BYTES] {
            return None;
        }
        match content.split_once(' ')? {
            ("journal", _) => Some(Line::Header),
            ("commit", _) => Some(Line::Commit),
            ("placed", _) => Some(Line::Placed),
            ("version", rest) => {
                let (batch, json) = rest.split_once(' ')?;
                Some(Line::Version(
                    batch.parse().ok()?,
                    serde_json::from_str(json).ok()?,
                ))
            }
            _ => None,
        }
    };
    read().unwrap_or(Line::Damaged)
}
