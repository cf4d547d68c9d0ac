//! An entry as one of Claude Code's topic files.

use std::collections::HashSet;
use std::io::ErrorKind;

use camino::Utf8Path;
use mnemo_entry::{Entry, EntryType, Key, Ref, note, text};
use mnemo_host::fs::{read_limited, write_atomic};
use mnemo_orchestrator::Error;
use mnemo_orchestrator::import::MOST_FILE_BYTES;

pub(super) fn is_personal(entry: &Entry) -> bool {
    (entry.key.as_ref()).is_some_and(|key| key.prefix() == Key::PERSONAL)
}

/// Whether an import that went by its type would give this personal entry to the team.
pub(super) fn needs_mark(entry: &Entry) -> bool {
    is_personal(entry) && entry.entry_type.is_some_and(|it| it != EntryType::User)
}

/// Makes one entry again of the parts of a split file, which follow each other by key.
pub(super) fn rejoin(entries: Vec<Entry>) -> Vec<Entry> {
    let place = |entry: &Entry| {
        entry
            .provenance
            .as_ref()
            .and_then(|source| Some((source.origin.clone(), source.file.clone(), source.part?.0)))
    };
    let follows = |one: &Entry, next: &Entry| {
        place(one).is_some_and(|(origin, file, part)| place(next) == Some((origin, file, part + 1)))
    };
    let join = |parts: &[Entry]| {
        let mut whole = parts[0].clone();
        let all = whole
            .provenance
            .as_mut()
            .filter(|source| source.part == Some((1, parts.len() as u32)));
        let Some(source) = all else {
            return parts.to_vec();
        };
        source.part = None;
        whole.title = whole
            .title
            .replace(&format!(" (part 1 of {})", parts.len()), "");
        whole.set_text(&parts.iter().map(Entry::text).collect::<Vec<_>>().join("\n"));
        vec![whole]
    };
    entries.chunk_by(follows).flat_map(join).collect()
}

/// Gives the file's name, and whether it is new. `was` is the name of the file that the entry came from here.
pub(super) fn write_topic(
    folder: &Utf8Path,
    entry: &Entry,
    was: Option<&str>,
    taken: &mut HashSet<String>,
) -> Result<(String, bool), Error> {
    let (stem, content) = as_imported(entry).unwrap_or_else(|| as_written_today(entry));
    // A name that says another type would overrule the entry's.
    let was = was.filter(|file| {
        note::Note::parse(file.rsplit('/').next().unwrap_or(file), &content).entry_type
            == entry.entry_type
    });
    let mut number = 0;
    loop {
        number += 1;
        let file = match (number, was) {
            (1, Some(file)) => file.to_owned(),
            (1, None) => format!("{stem}.md"),
            _ => format!("{stem}-{number}.md"),
        };
        if !taken.insert(file.clone()) {
            continue;
        }
        let path = folder.join(&file);
        path.parent()
            .map(mnemo_host::fs::create_private_dir)
            .transpose()
            .map_err(Error::io(&path))?;
        match path.symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                write_atomic(&path, &content).map_err(Error::io(path))?;
                return Ok((file, true));
            }
            Err(error) => return Err(Error::io(path)(error)),
            Ok(_) if says_the_same(&path, &file, entry) => return Ok((file, false)),
            Ok(_) => drop(taken.remove(&file)),
        }
    }
}

/// The stem and text of the file that an entry came from, if it has not been edited since. That
/// file has the same ref, so connecting again imports nothing.
fn as_imported(entry: &Entry) -> Option<(String, String)> {
    let source = entry.provenance.as_ref()?;
    // A teammate may have chosen the name.
    let plain = |stem: &&str| {
        !stem.starts_with('.')
            && stem
                .chars()
                .all(|letter| letter.is_alphanumeric() || " -_.".contains(letter))
    };
    let stem = source
        .file
        .strip_suffix(".md")
        .filter(plain)
        .filter(|_| !note::is_index(&source.file))?;
    let fence = source
        .frontmatter
        .as_ref()
        .map(|block| format!("---\n{block}\n---\n\n"))
        .unwrap_or_default();
    let content = format!("{fence}{}\n", entry.text());
    let note = note::Note::parse(&source.file, &content);
    let unedited = Some(Ref::of(&source.file, 1, &note.stable_content())) == source.import_ref
        && (note.entry_type, &note.description) == (entry.entry_type, &entry.description)
        && note.commands() == entry.commands();
    unedited.then(|| (stem.to_owned(), content))
}

fn as_written_today(entry: &Entry) -> (String, String) {
    let content = note::render_entry(
        entry,
        if needs_mark(entry) {
            "  personal: true\n"
        } else {
            ""
        },
    );
    let fits = |stem: &&str| {
        let file = format!("{stem}.md");
        mnemo_entry::portable_name(stem) == *stem
            && !note::is_index(&file)
            && note::Note::parse(&file, &content).entry_type == entry.entry_type
    };
    let whole = entry
        .provenance
        .as_ref()
        .filter(|source| source.part.is_none());
    let stems = whole
        .and_then(|source| note::markdown_stem(&source.file))
        .into_iter()
        .chain([entry.name.as_str()]);
    let stem = stems.into_iter().find(fits).map_or_else(
        || format!("note-{}", mnemo_entry::portable_name(&entry.name)),
        str::to_owned,
    );
    (stem, content)
}

fn says_the_same(path: &Utf8Path, file: &str, entry: &Entry) -> bool {
    let text = read_limited(path, MOST_FILE_BYTES)
        .ok()
        .and_then(|bytes| text::decode(&bytes).ok());
    text.map(|text| note::Note::parse(file, &text))
        .is_some_and(|note| {
            note.body.trim_end() == entry.text() && note.description == entry.description
        })
}
