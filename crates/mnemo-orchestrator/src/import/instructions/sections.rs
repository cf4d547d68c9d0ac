//! From an instruction file to a draft for each of its sections.

use std::collections::HashSet;

use mnemo_entry::frontmatter::{self, Fields};
use mnemo_entry::{EntryType, Provenance, Space, State, Surface, instructions, note, parts, text};

use super::gather::Gathered;
use crate::import::Status;
use crate::import::body::Body;
use crate::import::draft::{self, Draft, MOST_REPEATED_BYTES};
use crate::import::known::Known;
use crate::import::options::Rules;
use crate::import::source::{Ending, read_file};

const MOST_SECTIONS: usize = 10_000;

/// No draft at all means that the file has no text of its own.
pub(super) fn read(
    file: &Gathered,
    known: &Known,
    rules: &Rules<'_>,
    warnings: &mut Vec<String>,
) -> Result<Vec<Draft>, Ending> {
    let name = file.name.as_str();
    let bytes = read_file(file.path.as_std_path())?;
    let whole = text::decode(&bytes).map_err(|error| (Status::Skipped, error.to_string()))?;
    let public = draft::public(name, &whole, warnings)?;
    let secrets = draft::check(name, &public, rules);
    let base = file.path.file_name().unwrap_or(name);
    let stem = instructions::markdown_stem(base);
    // In a script or a settings file, `#` starts a comment and `---` a document.
    let (block, body) = match stem {
        Some(_) => frontmatter::split(public.text()),
        None => (None, public.text()),
    };
    let fields = block.map(Fields::parse).unwrap_or_default();
    let paths = instructions::globs(&fields).join(", ");
    let description = description(name, &fields, &paths);
    let saved = file.path.metadata().and_then(|it| it.modified()).ok();
    let entry_type = entry_type(file, stem.map(|_| &*whole));
    let block_hash = blake3::hash(block.unwrap_or_default().as_bytes());

    let split = |headings: &[String], own: &str| {
        let place = format!("{name}\n{}", headings.join("\n"));
        let content = format!("{block_hash}\n{own}");
        draft::split(&place, own, description.as_deref(), &content)
    };
    let was_imported = |headings: &[String], own: &str| {
        let first = split(headings, own).into_iter().next();
        let mut rows = Space::ALL
            .iter()
            .filter_map(|space| known.by_ref(*space, first.as_ref()?.0));
        rows.any(|row| row.state.is_live() || row.state == State::Deleted)
    };
    let pieces = pieces(&fields, body, stem.is_some(), was_imported)?;
    let (mut drafts, mut seen) = (Vec::new(), HashSet::new());
    for (headings, own) in pieces {
        let parts = split(&headings, own);
        if !seen.insert(parts.first().map(|(import, _)| *import)) {
            continue;
        }
        let heading = headings.last().filter(|heading| !heading.is_empty());
        let title = heading.map_or(base, String::as_str);
        let block = block.filter(|block| drafts.is_empty() || block.len() <= MOST_REPEATED_BYTES);
        let source = provenance(file, &headings, block);
        let label = heading.map_or("instructions", String::as_str);
        let label = format!("{} {label}", stem.unwrap_or(base)).to_lowercase();
        drafts.push(Draft {
            title: title.to_owned(),
            name: mnemo_entry::portable_name(&label),
            unlisted_title: None,
            link_name: None,
            description: description.clone(),
            entry_type,
            is_personal: false,
            restored: None,
            dated: saved.map(Into::into),
            body: Body::Held(own.to_owned()),
            parts,
            source,
            secrets: secrets.clone(),
        });
    }
    Ok(drafts)
}

/// The texts of a file that say something, each under its headings. Prose that strayed into the frontmatter is first.
fn pieces<'a>(
    fields: &'a Fields,
    body: &'a str,
    is_markdown: bool,
    was_imported: impl Fn(&[String], &str) -> bool,
) -> Result<Vec<(Vec<String>, &'a str)>, Ending> {
    let unheaded = |text: &'a str| (Vec::new(), text.trim_start_matches('\n').trim_end());
    let sections = if is_markdown {
        sections(body, was_imported)
    } else {
        vec![unheaded(body)]
    };
    if sections.len() > MOST_SECTIONS {
        let reason = "it has over 10,000 headings; split it, or pass --exclude";
        return Err((Status::Refused, reason.to_owned()));
    }
    let all = fields.unparsed().map(unheaded).into_iter().chain(sections);
    Ok(all.filter(|(_, own)| !says_nothing(own)).collect())
}

/// When the rules in the file `name` apply. Cursor decides that by a rule's description if it has no `paths`.
fn description(name: &str, fields: &Fields, paths: &str) -> Option<String> {
    let description = if paths.is_empty() {
        let stated = fields.list("description").pop();
        stated.filter(|it| name.ends_with(".mdc") && !it.is_empty())?
    } else {
        format!("Applies to {paths}")
    };
    Some(text::one_line(&description, MOST_REPEATED_BYTES / 4))
}

/// `markdown` has its private passages, since a `type: user` is never shared, even from inside one.
fn entry_type(file: &Gathered, markdown: Option<&str>) -> Option<EntryType> {
    let stated = markdown.and_then(|text| note::Note::parse("", text).entry_type);
    if stated == Some(EntryType::User) {
        stated
    } else {
        (!file.on_desk).then_some(EntryType::Project)
    }
}

fn provenance(file: &Gathered, headings: &[String], frontmatter: Option<&str>) -> Provenance {
    let mut source = Provenance::default();
    (source.file, source.surface) = (file.name.clone(), Surface::Instructions);
    (source.headings, source.outside) = (headings.to_vec(), file.outside);
    source.frontmatter = frontmatter.map(str::to_owned);
    source
}

/// Each section's headings and its own text. One that `was_imported` with underlined headings inside it stays whole.
pub(super) fn sections(
    body: &str,
    was_imported: impl Fn(&[String], &str) -> bool,
) -> Vec<(Vec<String>, &str)> {
    let own = |section: parts::Section| {
        let text = &body[section.range];
        let is_underlined = !text.trim_start().starts_with('#');
        let heading_lines = if section.path.is_empty() {
            0
        } else {
            1 + usize::from(is_underlined)
        };
        let rest = text
            .splitn(heading_lines + 1, '\n')
            .nth(heading_lines)
            .unwrap_or_default();
        (section.path, rest.trim_start_matches('\n').trim_end())
    };
    let mut fine = parts::sections_with_underlined(body).into_iter().peekable();
    let mut sections = Vec::new();
    for coarse in parts::sections(body) {
        let inside: Vec<_> =
            std::iter::from_fn(|| fine.next_if(|it| it.range.start < coarse.range.end)).collect();
        let is_same = inside == [coarse.clone()];
        let whole = own(coarse);
        if is_same || was_imported(&whole.0, whole.1) {
            sections.push(whole);
        } else {
            sections.extend(inside.into_iter().map(own));
        }
    }
    sections
}

/// Whether a text is blank, a rule across the page, or only `@path` imports.
fn says_nothing(text: &str) -> bool {
    let is_mark = |word: &&str| word.chars().all(|letter| "-*_".contains(letter));
    let words = || text.split_whitespace().filter(|word| !is_mark(word));
    words().all(|word| word.starts_with('@'))
        && words().count() == instructions::imports(text).len()
}
