//! The page format: an entry as a Markdown file with frontmatter, for folders and git alike.
//!
//! mnemo writes one `field: value` line a field. A value is plain text where YAML and JSON both
//! leave no doubt, and JSON otherwise, so the block is always valid YAML. Reading is tolerant,
//! because people edit these files.

use serde_json::{Map, Value};

use crate::frontmatter::{self, Fields};
use crate::note::Note;
use crate::{Entry, EntryType, marks};

/// The version of the page format, written as the field `mnemo`.
pub const FORMAT: u64 = 1;

/// The field that names the revision from which a file was written.
const BASE: &str = "mnemoBase";

/// The known fields, in the order they are written: what people read comes first.
const FIELDS: [&str; 23] = [
    "title",
    "description",
    "key",
    "type",
    "kind",
    "form",
    "state",
    "author",
    "created",
    "updated",
    "area",
    "project",
    "agent",
    "pinned",
    "unreviewed",
    "external",
    "parent",
    "conflictOf",
    "successor",
    "links",
    "source",
    "allowedSecrets",
    "id",
];

/// Known fields whose value is text even where it looks like a number or JSON.
const TEXT_FIELDS: [&str; 10] = [
    "title",
    "description",
    "author",
    "area",
    "project",
    "agent",
    "parent",
    "conflictOf",
    "successor",
    "id",
];

/// A page written by a later version of mnemo. It must be left as it is.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("it has file format {found}, and this mnemo reads up to {FORMAT}; upgrade mnemo")]
pub struct NewerFormat {
    /// The page's version.
    pub found: u64,
}

/// A page file, read.
#[derive(Debug, Clone, PartialEq)]
pub struct Page {
    /// What it says.
    pub entry: Entry,
    /// Whether mnemo's fields were missing: a person wrote the file.
    pub foreign: bool,
    /// The revision that its editor started from, if it was written by [`render_on`].
    pub base: Option<String>,
}

/// The file text of an entry. The name is not in it: it is the file's own.
pub fn render(entry: &Entry) -> String {
    render_fields(entry, fields_of(entry))
}

/// The same for a file that people edit: it names its revision, so that a save from an old copy can be told.
pub fn render_on(entry: &Entry, base: &str) -> String {
    let mut fields = fields_of(entry);
    fields.insert(BASE.to_owned(), base.into());
    render_fields(entry, fields)
}

/// Whether `bytes` are this entry's file or the start of it, whatever base they name, and then whether they are all of it.
pub fn starts(entry: &Entry, bytes: &[u8]) -> Option<bool> {
    let whole = render(entry);
    let start = memchr::memmem::find(bytes, format!("\n{BASE}: ").as_bytes())
        .filter(|_| !whole.as_bytes().starts_with(bytes));
    let (before, line) = bytes.split_at(start.map_or(bytes.len(), |start| start + 1));
    let after = memchr::memchr(b'\n', line).map_or(&[][..], |end| &line[end + 1..]);
    let rest = whole.as_bytes().strip_prefix(before)?.strip_prefix(after)?;
    Some(rest.is_empty())
}

fn render_fields(entry: &Entry, mut fields: Map<String, Value>) -> String {
    let mut page = String::with_capacity(entry.body.len() + 1024);
    page.push_str("---\n");
    for name in FIELDS {
        if let Some(value) = fields.remove(name) {
            push_field(&mut page, name, &value);
        }
    }
    for (name, value) in &fields {
        push_field(&mut page, name, value);
    }
    page.push_str(&format!("mnemo: {FORMAT}\n---\n"));
    if !entry.body.is_empty() {
        page.extend(["\n", &entry.body, "\n"]);
    }
    page
}

/// Reads a page file. `known` is the entry as it was last seen, or a blank one for a new file; it
/// gives the name, and every field that the file lacks or holds in a form that cannot be read.
///
/// A file without mnemo's fields is read as a Claude Code topic file.
pub fn parse(text: &str, known: &Entry) -> Result<Page, NewerFormat> {
    let (block, body) = frontmatter::split(text);
    let mut fields = block.map(read_fields).unwrap_or_default();
    let version = fields.remove("mnemo").and_then(|value| match value {
        Value::String(text) => text.trim().parse().ok(),
        other => other.as_u64(),
    });
    let base = fields
        .remove(BASE)
        .and_then(|base| Some(base.as_str()?.to_owned()));
    let mut entry = match version {
        Some(found) if found > FORMAT => return Err(NewerFormat { found }),
        Some(_) => Entry {
            body: body.to_owned(),
            ..from_fields(fields, known)
        },
        None => from_note(text, &fields, known),
    };
    if block.is_some_and(says_user) {
        entry.entry_type = Some(EntryType::User);
    }
    if let Some(block) = block {
        keep_mark(&mut entry, block, version.is_none());
    }
    entry.name.clone_from(&known.name);
    entry.normalise();
    Ok(Page {
        entry,
        foreign: version.is_none(),
        base,
    })
}

/// Gives the entry the field `personal` if its page has a mark that the fields would lose, as `type: private` is.
fn keep_mark(entry: &mut Entry, block: &str, is_foreign: bool) {
    const MARK: &str = "personal";
    if is_foreign {
        entry.extra.remove(MARK);
    }
    let mut fields = entry.extra.iter();
    if marks::in_frontmatter(block)
        && !fields.any(|(field, value)| marks::is_marking_field(field, value))
    {
        entry.extra.insert(MARK.to_owned(), true.into());
    }
}

/// Whether a person has said `user` in any way that an import would take. Our other fields may only quote it.
fn says_user(block: &str) -> bool {
    let is_ours = |line: &str| {
        line.split_once(": ")
            .is_some_and(|(name, _)| name != "type" && FIELDS.contains(&name))
    };
    let lines: Vec<&str> = block.lines().filter(|line| !is_ours(line)).collect();
    frontmatter::says_user(&lines.join("\n"))
}

fn fields_of(entry: &Entry) -> Map<String, Value> {
    let Ok(Value::Object(mut fields)) = serde_json::to_value(entry) else {
        return Map::new();
    };
    for own in ["body", "name", "mnemo", BASE] {
        fields.remove(own);
    }
    fields
}

fn push_field(page: &mut String, name: &str, value: &Value) {
    if is_field_name(name) {
        page.push_str(name);
    } else {
        push_json(page, &Value::from(name));
    }
    page.push_str(": ");
    match value {
        Value::String(text) if is_plain(text) => page.push_str(text),
        other => push_json(page, other),
    }
    page.push('\n');
}

/// JSON, with the characters escaped that JSON allows and YAML does not.
fn push_json(page: &mut String, value: &Value) {
    let json = value.to_string();
    if json.bytes().all(|byte| byte < 0x7f) {
        return page.push_str(&json);
    }
    for letter in json.chars() {
        if letter.is_control()
            || matches!(
                letter,
                '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
            )
        {
            page.push_str(&format!("\\u{:04x}", u32::from(letter)));
        } else {
            page.push(letter);
        }
    }
}

fn is_field_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

fn is_plain(text: &str) -> bool {
    let keyword = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];
    text.starts_with(char::is_alphabetic)
        && !text.ends_with(' ')
        && text
            .chars()
            .all(|letter| letter.is_alphanumeric() || " -_.,/()<>@'?!;+—".contains(letter))
        && !keyword.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// Reads each line that is as mnemo writes it, and leaves the others to the YAML reader.
fn read_fields(block: &str) -> Map<String, Value> {
    let mut fields = Map::new();
    let mut rest = String::new();
    let mut lines = block.lines().peekable();
    while let Some(line) = lines.next() {
        let continued = lines
            .peek()
            .is_some_and(|next| next.starts_with([' ', '\t', '-']));
        match read_line(line).filter(|_| !continued) {
            Some((name, value)) => drop(fields.insert(name, value)),
            None => rest.extend([line, "\n"]),
        }
    }
    if !rest.trim().is_empty() {
        fields.extend(Fields::parse(&rest).to_json());
    }
    fields
}

fn read_line(line: &str) -> Option<(String, Value)> {
    let (name, value) = if line.starts_with('"') {
        let mut stream = serde_json::Deserializer::from_str(line).into_iter::<String>();
        let name = stream.next()?.ok()?;
        (name, line.get(stream.byte_offset()..)?.strip_prefix(": ")?)
    } else {
        let (name, value) = line
            .split_once(": ")
            .filter(|(name, _)| is_field_name(name))?;
        (name.to_owned(), value)
    };
    let value = match serde_json::from_str::<Value>(value) {
        Ok(json) if json.is_string() || !TEXT_FIELDS.contains(&name.as_str()) => json,
        Ok(_) => Value::from(value.trim()),
        Err(_) if is_plain(value) => Value::from(value),
        Err(_) => return None,
    };
    Some((name, value))
}

fn from_fields(mut fields: Map<String, Value>, known: &Entry) -> Entry {
    let read = |fields: &Map<String, Value>| serde::Deserialize::deserialize(fields).ok();
    let before = fields_of(known);
    for required in ["id", "key", "title", "form", "author", "created", "updated"] {
        if let (false, Some(value)) = (fields.contains_key(required), before.get(required)) {
            fields.insert(required.to_owned(), value.clone());
        }
    }
    fields.remove("name");
    if let Some(entry) = read(&fields) {
        return entry;
    }
    // Some value is unreadable. Try the known fields one by one, so that it costs only itself.
    let mut sound = before;
    sound.retain(|name, _| fields.contains_key(name) && FIELDS.contains(&name.as_str()));
    for name in FIELDS {
        if let Some(value) = fields.remove(name) {
            let mut tried = sound.clone();
            tried.insert(name.to_owned(), value);
            if read(&tried).is_some() {
                sound = tried;
            }
        }
    }
    fields.remove("body");
    sound.extend(fields);
    read(&sound).unwrap_or_else(|| known.clone())
}

fn from_note(text: &str, fields: &Map<String, Value>, known: &Entry) -> Entry {
    let note = Note::parse(&format!("{}.md", known.name), text);
    let titled = fields
        .get("title")
        .and_then(Value::as_str)
        .map(str::to_owned);
    // A page of ours whose whole frontmatter was cut off keeps what the frontmatter said.
    let bare = note.frontmatter.is_none() && !known.title.is_empty();
    let mut entry = known.clone();
    if !bare {
        entry.title = titled.unwrap_or_else(|| note.title(None));
        let stated = note
            .frontmatter
            .as_deref()
            .map(crate::paths::in_frontmatter);
        entry.set_paths(&stated.unwrap_or_default());
        entry.set_commands(&note.commands());
        entry.description = note.description;
        entry.entry_type = note.entry_type;
        let pinned = fields.get("pinned").and_then(Value::as_bool);
        entry.pinned = pinned.unwrap_or(known.pinned);
    }
    entry.body = note.body;
    entry
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::{Author, EntryId, EntryType, Form, Provenance, Timestamp};

    fn blank() -> Entry {
        let mut entry = Entry::new(
            EntryId::derived(&[b"x"]),
            Form::Source,
            Author::default(),
            Timestamp::default(),
        );
        entry.name = "pumps".to_owned();
        entry
    }

    fn pumps() -> Entry {
        let mut entry = Entry {
            title: "Pumps".into(),
            body: "At dawn.".into(),
            ..blank()
        };
        entry.key = "ACME-D1".parse().ok();
        entry.entry_type = Some(EntryType::Project);
        entry.author = Author::new("Tester", "tester@example.invalid");
        entry
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]
        #[test]
        fn a_page_gives_its_entry_back(title in ".{0,20}|true|1\\.10|\\[x\\]", text in "(.|\n|---\n|: | #){0,40}", field in "x.{0,8}|-.{0,3}") {
            let mut entry = Entry { title, description: Some(text.clone()), body: text.clone(), ..pumps() };
            entry.provenance = Some(Provenance { frontmatter: Some(text.clone()), ..Provenance::default() });
            entry.extra.insert(field, serde_json::json!({"later": [text, 1]}));
            entry.normalise();
            prop_assert_eq!(parse(&render(&entry), &blank()).unwrap().entry, entry);
        }
    }

    #[test]
    fn a_mistyped_field_costs_only_itself() {
        let page = render(&pumps())
            .replace("title: Pumps", "title: Pumps: bay #3\ntags:\n  - water")
            .replace("type: project", "type: projcet");
        let entry = parse(&page, &pumps()).unwrap().entry;
        assert_eq!(entry.title, "Pumps: bay #3");
        assert_eq!(entry.entry_type, Some(EntryType::Project));
        assert_eq!(entry.extra["tags"], serde_json::json!(["water"]));
    }

    #[test]
    fn user_is_heard_however_it_is_typed_and_not_when_quoted() {
        let type_with = |line: &str| {
            let page = render(&pumps()).replace("type: project", line);
            parse(&page, &pumps()).unwrap().entry.entry_type
        };
        for line in [
            "type: user # mine",
            "Type: user",
            "type: [user]",
            "metadata:\n  type: user",
        ] {
            assert_eq!(type_with(line), Some(EntryType::User), "{line}");
        }
        let quoting = "type: project\nsource: {\"frontmatter\":\"{type: user}\"}";
        assert_eq!(type_with(quoting), Some(EntryType::Project));
    }

    #[test]
    fn a_newer_page_is_refused() {
        let page = render(&pumps()).replace("mnemo: 1", "mnemo: 2");
        assert_eq!(parse(&page, &blank()).unwrap_err().found, 2);
    }

    #[test]
    fn a_file_that_a_person_wrote_is_read_as_a_note() {
        let page = parse(
            "---\nname: Night run\ntype: user\npinned: true\n---\nOnly in June.\n",
            &blank(),
        )
        .unwrap();
        assert!(page.foreign && page.entry.pinned);
        assert_eq!(
            (page.entry.title.as_str(), page.entry.body.as_str()),
            ("Night run", "Only in June.")
        );
        assert_eq!(page.entry.entry_type, Some(EntryType::User));
    }
}
