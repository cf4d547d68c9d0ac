//! A whole back end: one JSON Lines file, with a line for each batch.
//!
//! It only stores revisions. `stage` decides each write, and screening, undo, merging and search
//! all sit above the trait.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Write};
use std::path::PathBuf;

use mnemo_kit::wiki::{
    Batch, BatchId, Changes, Cursor, Heads, Outcome, Version, WikiClient, WikiError, WikiInfo,
    stage,
};
use mnemo_kit::{Backend, EntryId, ProjectKey, Target};

/// How many batches one page of changes holds.
const PAGE: usize = 50;

/// A wiki in one file.
pub struct LinesWiki {
    pub path: PathBuf,
    /// `None` for a personal space.
    pub project: Option<ProjectKey>,
}

/// Serves URLs such as `lines:///srv/acme.jsonl`.
pub struct Lines;

impl Backend for Lines {
    fn open(&self, target: &Target<'_>) -> Result<Box<dyn WikiClient>, WikiError> {
        Ok(Box::new(LinesWiki {
            path: target.url.trim_start_matches("lines://").into(),
            project: target.project.cloned(),
        }))
    }
}

type Line = (BatchId, Vec<Version>);

impl LinesWiki {
    /// The file and what it holds. Other threads and processes wait until the file is dropped.
    fn lock(&self) -> Result<(File, Vec<Line>), WikiError> {
        let read = || -> std::io::Result<_> {
            let mut file = File::options()
                .read(true)
                .append(true)
                .create(true)
                .open(&self.path)?;
            file.lock()?;
            let mut text = String::new();
            file.read_to_string(&mut text)?;
            // A line without its end was never acknowledged.
            let whole = text.rfind('\n').map_or(0, |end| end + 1);
            if whole < text.len() {
                file.set_len(whole as u64)?;
            }
            let lines = text[..whole]
                .lines()
                .map(serde_json::from_str)
                .collect::<Result<_, _>>()?;
            Ok((file, lines))
        };
        read().map_err(WikiError::io(self.path.display()))
    }
}

/// A cursor names the last batch that the reader has, so one from another wiki fits nothing.
fn cursor_after(lines: &[Line]) -> Cursor {
    Cursor::new(
        lines
            .last()
            .map_or("start".to_owned(), |(batch, _)| batch.to_string()),
    )
}

fn versions(lines: &[Line]) -> impl Iterator<Item = &Version> {
    lines.iter().flat_map(|(_, versions)| versions)
}

impl WikiClient for LinesWiki {
    fn info(&self) -> Result<WikiInfo, WikiError> {
        Ok(WikiInfo::new(
            self.project.clone(),
            self.path.display().to_string(),
        ))
    }

    fn changes(&self, cursor: Option<&Cursor>) -> Result<Changes, WikiError> {
        let (_, lines) = self.lock()?;
        let known =
            (0..=lines.len()).rfind(|&count| Some(&cursor_after(&lines[..count])) == cursor);
        let start = known.unwrap_or(0);
        let end = lines.len().min(start + PAGE);
        let page = versions(&lines[start..end]).cloned().collect();
        Ok(
            Changes::new(page, cursor_after(&lines[..end]), end < lines.len())
                .with_reset(cursor.is_some() && known.is_none()),
        )
    }

    fn get(&self, id: EntryId) -> Result<Option<Version>, WikiError> {
        Ok(self.history(id)?.pop())
    }

    fn history(&self, id: EntryId) -> Result<Vec<Version>, WikiError> {
        let (_, lines) = self.lock()?;
        Ok(versions(&lines)
            .filter(|version| version.entry.id == id)
            .cloned()
            .collect())
    }

    fn apply(&self, batch: &Batch) -> Result<Vec<Outcome>, WikiError> {
        let (mut file, lines) = self.lock()?;
        let heads: HashMap<EntryId, &Version> = versions(&lines)
            .map(|version| (version.entry.id, version))
            .collect();
        let landed = lines
            .iter()
            .filter(|(id, _)| *id == batch.id)
            .flat_map(|(_, versions)| versions.clone());
        let staged = stage(
            batch,
            Heads::new(self.project.as_ref(), heads.into_values()).with_landed(landed.collect()),
        );

        let new: Vec<&Version> = staged.versions().collect();
        let mut store = || -> std::io::Result<()> {
            writeln!(file, "{}", serde_json::to_string(&(batch.id, &new))?)?;
            file.sync_data()
        };
        if !new.is_empty() {
            store().map_err(WikiError::io(self.path.display()))?;
        }
        Ok(staged.into_outcomes())
    }
}
