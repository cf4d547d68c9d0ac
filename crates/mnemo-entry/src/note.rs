//! A topic file of a memory folder: its type, title and text.

mod title;

use crate::frontmatter::{self, Fields, key_line};
use crate::markdown;
use crate::text::trim_blank_lines;
use crate::{EntryId, EntryType, Ref, Timestamp, marks};

/// Fields that Claude Code rewrites although the note says the same.
const VOLATILE_KEYS: [&str; 3] = ["modified", "originSessionId", "node_type"];

/// How far down a file misplaced frontmatter is looked for.
const OPENING_LINES: usize = 30;

/// A topic file, read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Note {
    /// The `name` field: a title or a slug.
    pub name: Option<String>,
    /// The `description` field.
    pub description: Option<String>,
    /// `User` if the file name's prefix or the frontmatter says so; else the prefix; else `type` or
    /// `metadata.type`. `None` for a file of no known type.
    pub entry_type: Option<EntryType>,
    /// The prefix and what the frontmatter said, where the prefix overruled it.
    pub disagreement: Option<(EntryType, String)>,
    /// The `modified` field.
    pub modified: Option<Timestamp>,
    /// The frontmatter as written, without its fences.
    pub frontmatter: Option<String>,
    /// The text without outer blank lines. Prose that strayed into the frontmatter comes first.
    pub body: String,
    /// Whether it is marked `personal: true`, or may say `type: user` outside any frontmatter.
    pub is_personal: bool,
    /// For a file that was written from an entry: its id and its [`words_hash`](crate::Entry::words_hash).
    pub restored: Option<(EntryId, Ref)>,
    /// The `title` field.
    titled: Option<String>,
    stem: String,
}

impl Note {
    /// Reads `text`, which is [decoded](crate::text::decode) and free of private passages.
    pub fn parse(file_name: &str, text: &str) -> Self {
        let (raw, body) = frontmatter::split(text);
        // Behind real frontmatter and some text, a block of fields is an example.
        let mut lines = body
            .lines()
            .filter(|line| !line.trim().is_empty() && !line.starts_with(['#', '<']));
        let opening = if raw.is_none() || lines.next().is_some_and(|line| line.trim_end() == "---")
        {
            body
        } else {
            ""
        };
        let fields = raw.map(Fields::parse).unwrap_or_default();
        let field = |key| fields.text(key).or_else(|| fields.nested("metadata", key));
        let (entry_type, disagreement) = if raw
            .or_else(|| broken_block(text))
            .into_iter()
            .chain(late_block(opening))
            .any(frontmatter::says_user)
        {
            (Some(EntryType::User), None)
        } else {
            decide_type(file_name, &fields)
        };
        let body = trim_blank_lines(body);
        Self {
            name: fields.text("name").map(str::to_owned),
            description: field("description").map(str::to_owned),
            entry_type,
            disagreement,
            modified: field("modified")
                .map(without_comment)
                .and_then(Timestamp::parse),
            frontmatter: raw.map(str::to_owned),
            body: match fields.unparsed() {
                Some(prose) => trim_blank_lines(&format!("{prose}\n\n{body}")).to_owned(),
                None => body.to_owned(),
            },
            is_personal: raw.is_some_and(marks::in_frontmatter)
                || marks::in_text(body)
                || has_stray_user(opening),
            restored: field("mnemoEntry").and_then(|mark| {
                let (id, words) = mark.split_once(' ')?;
                id.parse().ok().zip(words.parse().ok())
            }),
            titled: field("title").map(str::to_owned),
            stem: markdown_stem(file_name).unwrap_or(file_name).to_owned(),
        }
    }

    /// Whether there is nothing worth keeping: no body, no description, and at most a slug.
    pub fn is_empty(&self) -> bool {
        self.body.is_empty()
            && self.description.is_none()
            && self
                .name
                .as_ref()
                .or(self.titled.as_ref())
                .is_none_or(|name| title::is_slug(name))
    }

    /// What a [`Ref`] hashes: the file without its volatile fields and outer blank lines.
    ///
    /// Stored refs depend on every byte of this, so it follows the lines as written and not what a
    /// parser makes of them.
    pub fn stable_content(&self) -> String {
        let is_volatile =
            |text: &str| key_line(text.trim()).is_some_and(|(key, _)| VOLATILE_KEYS.contains(&key));
        let mut block = String::new();
        for line in self
            .frontmatter
            .iter()
            .flat_map(|raw| raw.lines())
            .map(str::trim_end)
        {
            let inline = line
                .strip_prefix("metadata: {")
                .and_then(|rest| rest.strip_suffix('}'));
            if let Some(inline) = inline {
                for item in inline.split(',').filter(|item| !is_volatile(item)) {
                    block.extend(["  ", item.trim(), "\n"]);
                }
            } else if !line.is_empty() && line != "metadata:" && !is_volatile(line) {
                block.extend([line, "\n"]);
            }
        }
        format!("---\n{block}---\n{}", self.body.trim_end())
    }

    /// The patterns of commands that its frontmatter states.
    pub fn commands(&self) -> Vec<String> {
        let block = self.frontmatter.as_deref();
        block
            .map(crate::commands::in_frontmatter)
            .unwrap_or_default()
    }
}

/// The first paragraph after a fence that opens no frontmatter: it may still say `type: user`.
fn broken_block(text: &str) -> Option<&str> {
    frontmatter::after_opening_fence(text)?
        .trim_start()
        .split("\n\n")
        .next()
}

/// A block of fields that a heading, a comment or another block has pushed down from the top.
fn late_block(body: &str) -> Option<&str> {
    let lines = markdown::lines(body).take(OPENING_LINES);
    let mut fences = lines.filter(|line| !line.fenced && line.text.trim_end() == "---");
    fences.find_map(|fence| {
        frontmatter::split(&body[fence.start..])
            .0
            .filter(|block| !block.trim().is_empty())
    })
}

/// Whether one of the first lines says `type: user` and no more, in YAML, TOML or bold.
fn has_stray_user(body: &str) -> bool {
    body.lines().take(OPENING_LINES).any(|line| {
        let letters = line.chars().filter(|letter| letter.is_alphanumeric());
        line.len() < 40
            && line.contains([':', '='])
            && letters.flat_map(char::to_lowercase).eq("typeuser".chars())
    })
}

fn decide_type(
    file_name: &str,
    fields: &Fields,
) -> (Option<EntryType>, Option<(EntryType, String)>) {
    let said = [
        fields.text("type"),
        fields.nested("metadata", "type"),
        fields.text("metadata.type"),
    ];
    let mut said = said
        .into_iter()
        .flatten()
        .map(without_comment)
        .filter(|word| !word.is_empty());
    let prefix = type_prefix(file_name, &['_']).map(|(prefix, _)| prefix);
    if said
        .clone()
        .map(EntryType::parse)
        .chain([prefix])
        .any(|found| found == Some(EntryType::User))
    {
        return (Some(EntryType::User), None);
    }
    match prefix {
        Some(prefix) => {
            let other = said.find(|word| EntryType::parse(word) != Some(prefix));
            (Some(prefix), other.map(|word| (prefix, word.to_owned())))
        }
        None => (said.find_map(EntryType::parse), None),
    }
}

fn without_comment(value: &str) -> &str {
    value.split('#').next().unwrap_or(value).trim()
}

/// The type that `name` starts with, and what follows the separator after it.
pub(crate) fn type_prefix<'a>(name: &'a str, separators: &[char]) -> Option<(EntryType, &'a str)> {
    let (prefix, rest) = name.split_once(separators)?;
    Some((EntryType::parse(prefix)?, rest))
}

/// The name of a `.md` or `.markdown` file, in any letter case, without that ending.
pub fn markdown_stem(file_name: &str) -> Option<&str> {
    let (stem, ending) = file_name.rsplit_once('.')?;
    let markdown = ending.eq_ignore_ascii_case("md") || ending.eq_ignore_ascii_case("markdown");
    (markdown && !stem.is_empty()).then_some(stem)
}

/// Whether this is an index: `MEMORY.md` in any letter case, or `MEMORY*.md` with those capitals.
pub fn is_index(file_name: &str) -> bool {
    markdown_stem(file_name)
        .filter(|stem| !stem.contains('/'))
        .is_some_and(|stem| stem.starts_with("MEMORY") || stem.eq_ignore_ascii_case("memory"))
}

/// A topic file in the shape that Claude Code writes. [`Note::parse`] reads it back unchanged.
pub fn render(
    name: &str,
    description: Option<&str>,
    entry_type: Option<EntryType>,
    modified: Option<Timestamp>,
    body: &str,
) -> String {
    let mut file = format!("---\nname: {}\n", yaml_scalar(name));
    file.extend(description.map(|text| format!("description: {}\n", yaml_scalar(text))));
    file.push_str("metadata:\n  node_type: memory\n");
    file.extend(entry_type.map(|entry_type| format!("  type: {entry_type}\n")));
    file.extend(modified.map(|modified| format!("  modified: {modified}\n")));
    file.push_str("---\n");
    let body = trim_blank_lines(body);
    if !body.is_empty() {
        file.extend(["\n", body, "\n"]);
    }
    file
}

/// An entry as a topic file that an import knows again, with `more` lines below `metadata`.
pub fn render_entry(entry: &crate::Entry, more: &str) -> String {
    let file = render(
        &entry.name,
        entry.description.as_deref(),
        entry.entry_type,
        Some(entry.updated),
        entry.text(),
    );
    let commands = match entry.commands() {
        none if none.is_empty() => String::new(),
        stated => format!("  commands: {}\n", serde_json::Value::from(stated)),
    };
    let own = format!(
        "\nmetadata:\n{more}{commands}  title: {}\n  mnemoEntry: {} {}\n",
        yaml_scalar(&entry.title),
        entry.id,
        entry.words_hash()
    );
    file.replacen("\nmetadata:\n", &own, 1)
}

fn yaml_scalar(text: &str) -> String {
    let keywords = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];
    let plain = text.starts_with(char::is_alphabetic)
        && !text.ends_with(' ')
        && text
            .chars()
            .all(|letter| letter.is_alphanumeric() || " -_.,/()'?!;+—".contains(letter))
        && !keywords
            .iter()
            .any(|keyword| keyword.eq_ignore_ascii_case(text));
    if plain {
        return text.to_owned();
    }
    let mut quoted = String::from('"');
    for letter in text.chars() {
        match letter {
            '"' | '\\' => quoted.extend(['\\', letter]),
            '\n' => quoted.push_str("\\n"),
            _ if letter.is_control()
                || "\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}".contains(letter) =>
            {
                quoted.push_str(&format!("\\u{:04x}", u32::from(letter)));
            }
            _ => quoted.push(letter),
        }
    }
    quoted + "\""
}

#[cfg(test)]
mod tests;
