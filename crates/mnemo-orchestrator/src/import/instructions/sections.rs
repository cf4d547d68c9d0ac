//! From an instruction file to a draft for each of its sections.

use std::collections::HashSet;

use mnemo_entry::frontmatter::{self, Fields};
use mnemo_entry::{EntryType, Provenance, Surface, instructions, note, parts, text};

use super::gather::Gathered;
use crate::import::Status;
use crate::import::draft::{self, Draft, MOST_REPEATED_BYTES};
use crate::import::options::Rules;
use crate::import::source::{Ending, read_file};

const MOST_SECTIONS: usize = 10_000;
const PATHS_IN_TITLE: usize = 60;

/// No draft at all means that the file has no text of its own.
pub(super) fn read(
    file: &Gathered,
    rules: &Rules<'_>,
    warnings: &mut Vec<String>,
) -> Result<Vec<Draft>, Ending> {
    let name = file.name.as_str();
    let bytes = read_file(file.path.as_std_path())?;
    let whole = text::decode(&bytes).map_err(|error| (Status::Skipped, error.to_string()))?;
    let public = draft::public(name, &whole, warnings)?;
    let secrets = draft::check(name, &public, rules);
    let base = file.path.file_name().unwrap_or(name);
    let stem = note::markdown_stem(base);
    // In a script or a settings file, `#` starts a comment and `---` a document.
    let (block, body) = match stem {
        Some(_) => frontmatter::split(public.text()),
        None => (None, public.text()),
    };
    let sections = match stem {
        Some(_) => (parts::sections(body).into_iter())
            .map(|section| (section.path, &body[section.range]))
            .collect(),
        None => vec![(Vec::new(), body)],
    };
    if sections.len() > MOST_SECTIONS {
        let reason = "it has over 10,000 headings; split it, or pass --exclude";
        return Err((Status::Refused, reason.to_owned()));
    }
    let fields = block.map(Fields::parse).unwrap_or_default();
    let paths = fields.list("paths").join(", ");
    let description = (!paths.is_empty())
        .then(|| text::one_line(&format!("Applies to {paths}"), MOST_REPEATED_BYTES / 4));
    let scope = (!paths.is_empty()).then(|| text::one_line(&paths, PATHS_IN_TITLE));
    let saved = file.path.metadata().and_then(|it| it.modified()).ok();
    // A `type: user` is never shared, even from inside a private passage.
    let is_user =
        stem.is_some() && note::Note::parse("", &whole).entry_type == Some(EntryType::User);
    let entry_type = match (is_user, file.on_desk) {
        (true, _) => Some(EntryType::User),
        (false, on_desk) => (!on_desk).then_some(EntryType::Project),
    };
    let block_hash = blake3::hash(block.unwrap_or_default().as_bytes());

    let (mut drafts, mut seen) = (Vec::new(), HashSet::new());
    let strayed = fields.unparsed().map(|prose| (Vec::new(), prose));
    for (headings, section) in strayed.into_iter().chain(sections) {
        let own = match headings.last() {
            Some(_) => section.split_once('\n').unwrap_or_default().1,
            None => section,
        };
        let own = own.trim_start_matches('\n').trim_end();
        if says_nothing(own) {
            continue;
        }
        let place = format!("{name}\n{}", headings.join("\n"));
        let content = format!("{block_hash}\n{own}");
        let parts = draft::split(&place, own, description.as_deref(), &content);
        if !seen.insert(parts.first().map(|(import, _)| *import)) {
            continue;
        }
        let heading = headings.last().filter(|heading| !heading.is_empty());
        let title = heading.map_or(base, String::as_str);
        let mut source = Provenance::default();
        (source.file, source.surface) = (name.to_owned(), Surface::Instructions);
        (source.headings, source.outside) = (headings.clone(), file.outside);
        source.frontmatter = block
            .filter(|block| drafts.is_empty() || block.len() <= MOST_REPEATED_BYTES)
            .map(str::to_owned);
        drafts.push(Draft {
            title: (scope.as_ref())
                .map_or_else(|| title.to_owned(), |it| format!("{title} ({it})")),
            name: mnemo_entry::portable_name(
                &format!(
                    "{} {}",
                    stem.unwrap_or(base),
                    heading.map_or("instructions", String::as_str)
                )
                .to_lowercase(),
            ),
            unlisted_title: None,
            link_name: None,
            description: description.clone(),
            entry_type,
            dated: saved.map(Into::into),
            text: own.to_owned(),
            parts,
            source,
            secrets: secrets.clone(),
        });
    }
    Ok(drafts)
}

/// Whether a text is blank, a rule across the page, or only `@path` imports.
fn says_nothing(text: &str) -> bool {
    let is_mark = |word: &&str| word.chars().all(|letter| "-*_".contains(letter));
    let words = || text.split_whitespace().filter(|word| !is_mark(word));
    words().all(|word| word.starts_with('@'))
        && words().count() == instructions::imports(text).len()
}
