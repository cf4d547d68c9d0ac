//! From a file's bytes to a draft of its entries. Private passages are gone before anything else looks.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use mnemo_entry::listing::Listing;
use mnemo_entry::note::{self, Note};
use mnemo_entry::parts::{self, PART_BYTES};
use mnemo_entry::{Entry, EntryId, EntryType, Form, Provenance, Ref, Surface, Timestamp, text};
use mnemo_screen::{Public, Waiver};

use super::body::Body;
use super::options::Rules;
use super::source::File;
use super::{Event, Imported, Source, Stage, Status};
use crate::{Error, Memory};

/// Room in a part for the ref line and the blank lines around the text.
const REF_BYTES: usize = 40;
/// A longer description is put before the first part only.
pub(super) const MOST_REPEATED_BYTES: usize = 2000;
/// From this many files on, a second thread is worth starting.
const MANY_FILES: usize = 100;
/// Of more files than this, the texts are not held.
const MOST_HELD: usize = 20_000;
const MOST_FINDINGS_NAMED: usize = 5;

/// A file that has something to import.
pub(super) struct Draft {
    pub(super) title: String,
    /// The title without the index's link text, if there is one.
    pub(super) unlisted_title: Option<String>,
    pub(super) name: String,
    /// What other files call it in their links, beside its stem.
    pub(super) link_name: Option<String>,
    pub(super) description: Option<String>,
    pub(super) entry_type: Option<EntryType>,
    /// Whether the file says that it is personal, beside its type.
    pub(super) is_personal: bool,
    /// The entry that a restore wrote the file from, and the hash of its words then.
    pub(super) restored: Option<(EntryId, Ref)>,
    pub(super) dated: Option<Timestamp>,
    pub(super) body: Body,
    pub(super) parts: Vec<(Ref, Range<usize>)>,
    pub(super) source: Provenance,
    /// The findings that the user passed, or why the file is refused.
    pub(super) secrets: Result<Vec<Waiver>, String>,
}

impl Draft {
    /// Drops all that `MEMORY.md` says of the file.
    pub(super) fn forget_index(&mut self) {
        if let Some(title) = self.unlisted_title.take() {
            self.title = title;
        }
        let source = &mut self.source;
        (source.index_line, source.index_title) = (None, None);
        (source.index_summary, source.index_heading) = (None, None);
    }

    /// One part as an entry, without what depends on where it goes: its id, form and links.
    pub(super) fn entry(&self, part: usize, memory: &Memory) -> Result<Entry, Error> {
        let ((import, range), now) = (self.parts[part].clone(), memory.now());
        let mut entry = Entry::new(
            EntryId::from_bytes([0; 16]),
            Form::Source,
            memory.actor().clone(),
            self.dated.unwrap_or(now),
        );
        let mut source = self.source.clone();
        (source.import_ref, source.imported) = (Some(import), now);
        (entry.title, entry.name) = (self.title.clone(), self.name.clone());
        if let (number, count @ 2..) = (part + 1, self.parts.len()) {
            source.part = Some((number as u32, count as u32));
            entry.title += &format!(" (part {number} of {count})");
        }
        if part > 0 {
            source.loaded = false;
            entry.name += &format!("-part-{}", part + 1);
            (
                source.frontmatter,
                source.index_line,
                source.index_title,
                source.index_summary,
            ) = (None, None, None, None);
        }
        let is_repeated = |text: &String| part == 0 || text.len() <= MOST_REPEATED_BYTES;
        entry.description = self.description.clone().filter(is_repeated);
        entry.entry_type = self.entry_type;
        entry.waivers = self.secrets.clone().unwrap_or_default();
        entry.unreviewed = source.surface == Surface::Instructions;
        entry.provenance = Some(source);
        let changed = || {
            Error::refused(
                "it changed during the import; import it again",
                "import it again",
            )
        };
        entry.set_text(&self.body.whole().ok_or_else(changed)?[range]);
        Ok(entry)
    }
}

pub(super) type Drafted = Result<Box<Draft>, Box<Imported>>;

struct Index {
    listing: Listing,
    /// The lines that every chat was given.
    loaded: Listing,
    /// `None` if the index is refused: then only its clean lines may be used.
    waivers: Option<Vec<Waiver>>,
}

impl Index {
    /// `names` are the folder's files. With `is_loaded`, every chat was given the start of `text`.
    fn parse(
        text: &str,
        names: &HashSet<&str>,
        is_loaded: bool,
        waivers: Option<Vec<Waiver>>,
    ) -> Self {
        let parse = |text: &str| Listing::parse(text, &|listed| names.contains(listed));
        let loaded = if is_loaded {
            mnemo_entry::listing::loaded(text).0
        } else {
            String::new()
        };
        Self {
            listing: parse(text),
            loaded: parse(&loaded),
            waivers,
        }
    }
}

/// Copies what the first index to list the file says of it into `source`, and gives that index's waivers.
fn copy_index_line<'a>(indexes: &'a [Index], source: &mut Provenance) -> &'a [Waiver] {
    let name = source.file.as_str();
    let listed = indexes
        .iter()
        .find_map(|index| Some((index.listing.get(name)?, &index.waivers)));
    let Some((listed, waivers)) = listed.filter(|(listed, waivers)| {
        waivers.is_some() || mnemo_screen::find_secrets(&listed.line).is_empty()
    }) else {
        return &[];
    };
    source.loaded = indexes.iter().any(|index| index.loaded.get(name).is_some());
    let mut clean = indexes.iter().filter(|index| index.waivers.is_some());
    let heading = clean.find_map(|index| index.listing.heading(name));
    source.index_heading = heading.map(str::to_owned);
    source.index_line = Some(listed.line.clone());
    source.index_title.clone_from(&listed.link_text);
    source.index_summary.clone_from(&listed.summary);
    waivers.as_deref().unwrap_or_default()
}

/// Reads every file, in the source's order.
pub(super) fn read_all(
    source: &Source,
    rules: &Rules<'_>,
    warnings: &mut Vec<String>,
    events: &mut dyn FnMut(Event<'_>),
) -> Vec<Drafted> {
    let names: HashSet<&str> = source.files.iter().map(|file| file.name.as_str()).collect();

    let order = indexes_first(&source.files);
    let (first, topics) =
        order.split_at(order.partition_point(|(_, file)| note::is_index(&file.name)));
    let read_one = |&(at, file): &(usize, &File), indexes: &[Index], made: &mut Option<Index>| {
        let mut warnings = Vec::new();
        let reading = read(
            file,
            source.agent.as_deref(),
            rules,
            &names,
            indexes,
            made,
            &mut warnings,
        );
        let reading = reading.map(|mut draft| {
            let is_plain = draft.parts.len() == 1 && draft.source.surface != Surface::Index;
            if let Some(path) = file
                .path()
                .filter(|_| is_plain && source.files.len() > MOST_HELD)
            {
                draft.body.unload(path);
            }
            Box::new(draft)
        });
        (
            at,
            reading.map_err(|(status, reason)| {
                Box::new(Imported::new(&file.name, status, Some(reason)))
            }),
            warnings,
        )
    };
    let mut indexes = Vec::new();
    let mut readings = Vec::with_capacity(order.len());
    for file in first {
        let mut made = None;
        readings.push(read_one(file, &indexes, &mut made));
        indexes.extend(made);
    }
    let mut report = |done| {
        events(Event::Progress {
            stage: Stage::Reading,
            done: first.len() + done,
            total: order.len(),
        });
    };
    let read_topic = |file: &_| read_one(file, &indexes, &mut None);
    read_on_two_threads(topics, read_topic, &mut readings, &mut report);
    readings.sort_by_key(|(at, ..)| *at);
    warnings.extend(
        readings
            .iter_mut()
            .flat_map(|(.., warnings)| std::mem::take(warnings)),
    );
    readings
        .into_iter()
        .map(|(_, reading, _)| reading)
        .collect()
}

/// The files with their places. Indexes give titles to the others, and the main one has the first say.
fn indexes_first(files: &[File]) -> Vec<(usize, &File)> {
    let mut order: Vec<_> = files.iter().enumerate().collect();
    order.sort_by_key(|(_, file)| {
        (
            !note::is_index(&file.name),
            !file.name.eq_ignore_ascii_case("MEMORY.md"),
        )
    });
    order
}

/// Adds what `read` gives for each file to `readings`, in no set order. `report` hears how many are done.
fn read_on_two_threads<F: Sync, R: Send>(
    files: &[F],
    read: impl Fn(&F) -> R + Sync,
    readings: &mut Vec<R>,
    report: &mut dyn FnMut(usize),
) {
    let taken = AtomicUsize::new(0);
    let next = || files.get(taken.fetch_add(1, Ordering::Relaxed)).map(&read);
    report(0);
    std::thread::scope(|scope| {
        let rest = || std::iter::from_fn(&next).collect::<Vec<_>>();
        // A very large import stays on one thread, since this one cannot reuse the memory that a second has freed.
        let second = (MANY_FILES..=MOST_HELD)
            .contains(&files.len())
            .then(|| std::thread::Builder::new().spawn_scoped(scope, rest).ok())
            .flatten();
        while let Some(reading) = next() {
            readings.push(reading);
            report(taken.load(Ordering::Relaxed).min(files.len()));
        }
        if let Some(second) = second {
            let rest = second.join();
            readings.extend(rest.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
    });
    report(files.len());
}

fn read(
    file: &File,
    agent: Option<&str>,
    rules: &Rules<'_>,
    names: &HashSet<&str>,
    indexes: &[Index],
    made: &mut Option<Index>,
    warnings: &mut Vec<String>,
) -> Result<Draft, (Status, String)> {
    let name = file.name.as_str();
    let skipped = |reason: &str| (Status::Skipped, reason.to_owned());
    if rules.excludes(name) {
        return Err(skipped("excluded by --exclude"));
    }
    let (bytes, saved) = file.read()?;
    let whole = text::decode(&bytes).map_err(|error| skipped(&error.to_string()))?;
    let public = public(name, &whole, warnings)?;
    let (subfolder, base) = name.rsplit_once('/').unwrap_or(("", name));
    let mut note = parse_note(name, &whole, &public, warnings).map_err(skipped)?;

    let mut secrets = check(name, &public, rules);
    let mut source = Provenance::default();
    source.file = name.to_owned();
    let is_personal = note.is_personal || subfolder.split('/').any(is_personal_folder);
    let (title, content) = if note::is_index(name) {
        source.loaded = name == "MEMORY.md";
        let waivers = secrets.clone().ok();
        let listing = &made
            .insert(Index::parse(public.text(), names, source.loaded, waivers))
            .listing;
        let Some(knowledge) = listing.knowledge() else {
            secrets.map_err(|reason| (Status::Refused, reason))?;
            return Err(skipped(&format!(
                "{name} is the index of the other entries, not knowledge of its own"
            )));
        };
        source.surface = Surface::Index;
        (note.body, note.entry_type) = (knowledge.to_owned(), None);
        let title = listing.title().map(str::to_owned);
        (title.unwrap_or_else(|| note.title(None)), note.body.clone())
    } else {
        let waivers = copy_index_line(indexes, &mut source);
        if let Ok(own) = &mut secrets {
            own.extend_from_slice(waivers);
        }
        let title = note.title(source.index_title.as_deref());
        (title, note.stable_content())
    };
    let unlisted_title = source.index_title.is_some().then(|| note.title(None));
    source.frontmatter = note.frontmatter;
    // Two subagents may each have a file of one name and text.
    let hashed_name = agent.map_or_else(|| name.to_owned(), |agent| format!("{agent}/{name}"));
    let description = note.description.as_deref();
    let parts = split(&hashed_name, &note.body, description, &content);
    Ok(Draft {
        title,
        unlisted_title,
        name: entry_name(note.name.as_deref(), base),
        parts,
        link_name: note.name,
        description: note.description,
        entry_type: note.entry_type,
        is_personal,
        restored: note.restored,
        dated: note.modified.or(saved),
        body: Body::Held(note.body),
        source,
        secrets,
    })
}

fn is_personal_folder(name: &str) -> bool {
    ["user", "personal", "private"]
        .iter()
        .any(|mark| mark.eq_ignore_ascii_case(name))
}

/// The name in the frontmatter if it is a slug and not a title, or else the file's.
fn entry_name(given: Option<&str>, file: &str) -> String {
    let slug = given.filter(|name| {
        !name.contains(char::is_whitespace) && !name.starts_with(char::is_uppercase)
    });
    mnemo_entry::portable_name(slug.or_else(|| note::markdown_stem(file)).unwrap_or(file))
}

/// The note in the `public` part of the `whole` file, or why the file is skipped.
fn parse_note(
    name: &str,
    whole: &str,
    public: &Public<'_>,
    warnings: &mut Vec<String>,
) -> Result<Note, &'static str> {
    let mut warn =
        |warning: String| warnings.push(format!("{}: {warning}", mnemo_screen::redact(name)));
    let base = name.rsplit_once('/').map_or(name, |(_, base)| base);
    let mut note = Note::parse(base, public.text());
    if public.removed_any() && note.body.trim().is_empty() {
        return Err("private throughout");
    }
    if note.is_empty() {
        return Err("empty");
    }
    // A private passage around the type must not turn a user file into a team one.
    if public.removed_any() && Note::parse(base, whole).entry_type == Some(EntryType::User) {
        note.entry_type = Some(EntryType::User);
    }
    if let Some((prefix, said)) = &note.disagreement {
        let said = text::one_line(&mnemo_screen::redact(said), 40);
        warn(format!(
            "the name says {prefix} and the frontmatter says {said}; it is imported as {}",
            note.entry_type.unwrap_or(*prefix)
        ));
    }
    Ok(note)
}

/// The file without its private passages.
pub(super) fn public<'a>(
    name: &str,
    whole: &'a str,
    warnings: &mut Vec<String>,
) -> Result<Public<'a>, (Status, String)> {
    let public = mnemo_screen::remove_private(whole).map_err(|stray| {
        (
            Status::Refused,
            format!(
                "line {} closes a private passage that was never opened; add the <private> before it",
                stray.line
            ),
        )
    })?;
    if let Some(line) = public.unclosed() {
        warnings.push(format!(
            "{}: <private> on line {line} is never closed, so everything after it is left out",
            mnemo_screen::redact(name)
        ));
    }
    Ok(public)
}

/// Checks the whole file, so that a refusal can name the line that the user sees in an editor.
pub(super) fn check(
    name: &str,
    public: &Public<'_>,
    rules: &Rules<'_>,
) -> Result<Vec<Waiver>, String> {
    if let Some(finding) = mnemo_screen::find_secrets(name).first() {
        return Err(format!(
            "its name holds a secret ({}); rename the file",
            finding.rule()
        ));
    }
    let (mut waivers, mut open) = (Vec::new(), Vec::new());
    for finding in mnemo_screen::find_secrets(public.text()) {
        let line = public.original_line(finding.offset());
        if rules.allows(name, line) {
            waivers.push(finding.waiver().at(format!("{name}:{line}")));
        } else {
            open.push((line, finding.rule()));
        }
    }
    open.dedup();
    let Some(&(first, _)) = open.first() else {
        return Ok(waivers);
    };
    let mut named: Vec<String> = open
        .iter()
        .take(MOST_FINDINGS_NAMED)
        .map(|(line, rule)| format!("line {line} ({rule})"))
        .collect();
    if open.len() > named.len() {
        named.push(format!("and {} more", open.len() - named.len()));
    }
    Err(format!(
        "a secret on {}; take it out, wrap it in <private>...</private>, or pass --allow-secret {name}:{first}",
        named.join(", ")
    ))
}

pub(super) fn split(
    name: &str,
    body: &str,
    description: Option<&str>,
    content: &str,
) -> Vec<(Ref, Range<usize>)> {
    let described = description.map_or(0, str::len);
    let pieces = if body.len() + described <= PART_BYTES || body.is_empty() {
        vec![body]
    } else {
        parts::split(
            body,
            PART_BYTES - REF_BYTES - described.min(MOST_REPEATED_BYTES),
        )
    };
    let mut end = 0;
    let ranges = pieces.iter().map(|piece| {
        end += piece.len();
        end - piece.len()..end
    });
    Ref::of_parts(name, pieces.len() as u32, content)
        .into_iter()
        .zip(ranges)
        .collect()
}

pub(super) fn is_team_type(entry_type: Option<EntryType>) -> bool {
    entry_type.is_some_and(|entry_type| entry_type != EntryType::User)
}
