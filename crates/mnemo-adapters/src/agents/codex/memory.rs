//! Codex's `MEMORY.md`. One file serves all projects: each `# Task Group:` says which folders it `applies_to`.
//!
//! A model writes that line, so beside `cwd=PATH` it holds lists, quotes and free words.

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::{parts, portable_name, text};
use mnemo_host::{Checkout, Host};
use serde_json::json;

use crate::own_memory::{public_text, without_heading};
use crate::{Error, Notes, OwnMemory};

/// What may stand right before or after a path, beside white space.
const DELIMITERS: &str = "=,;|()[]{}<>`\"'，；、（）";
const MOST_PATH_BYTES: usize = 1024;

/// Whose a task group is.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Here,
    Elsewhere,
    Unknown,
}

pub(super) fn read(host: &Host, checkout: &Checkout) -> Result<OwnMemory, Error> {
    let path = super::folder(host).join("memories/MEMORY.md");
    let whole = public_text(&path)?;
    let (mut notes, mut left_out) = (Vec::new(), Vec::new());
    let (mut place, mut others, mut tasks) = (Place::Unknown, 0, 0);
    for section in parts::sections(&whole) {
        let content = &whole[section.range];
        let Some((title, below)) = section.path.split_first() else {
            continue;
        };
        let group = title.trim_start_matches("Task Group:").trim();
        match below {
            [] => {
                let (applies_to, prose) = split_header(without_heading(content));
                place = place_of(&applies_to, host, checkout);
                match place {
                    Place::Here => add(&mut notes, group, "Notes", &prose),
                    Place::Elsewhere => others += 1,
                    Place::Unknown => left_out.push(format!(
                        "{path}: \"{}\" is not imported, since its applies_to names no folder of this machine; give it this checkout's path if it belongs here",
                        text::one_line(&mnemo_screen::redact(group), 120)
                    )),
                }
            }
            _ if place != Place::Here => {}
            [heading, deeper @ ..] if is_task(heading) => tasks += usize::from(deeper.is_empty()),
            [heading] => add(&mut notes, group, heading, without_heading(content)),
            [heading, ..] => add(&mut notes, group, heading, content),
        }
    }
    for (count, what) in [
        (others, "task groups of other folders"),
        (tasks, "task sections, which only point into Codex's logs"),
    ] {
        left_out.extend((count > 0).then(|| format!("{path}: not imported: {what} ({count})")));
    }
    Ok(OwnMemory {
        here: Notes::Cut(path, notes),
        everywhere: None,
        left_out,
    })
}

/// `Task 2: ...`, but not `Task runner`.
fn is_task(heading: &str) -> bool {
    heading
        .strip_prefix("Task ")
        .is_some_and(|rest| rest.starts_with(char::is_numeric))
}

fn add(notes: &mut Vec<(String, String)>, group: &str, heading: &str, body: &str) {
    if body.trim().is_empty() {
        return;
    }
    let name = format!("{}.md", portable_name(&format!("{heading} {group}")));
    let at = notes
        .iter()
        .position(|(known, _)| *known == name)
        .unwrap_or_else(|| {
            // Without a type, a note is personal and shows in this project alone.
            let is_personal = heading.to_lowercase().contains("preference");
            let typed = if is_personal { "" } else { "type: project\n" };
            let title = json!(format!("{heading}: {group}"));
            notes.push((name, format!("---\nname: {title}\n{typed}---\n")));
            notes.len() - 1
        });
    notes[at].1 += &format!("\n{}\n", body.trim());
}

/// The value of `applies_to`, which may go on as a list, and the lines that belong to no field.
fn split_header(header: &str) -> (String, String) {
    let (mut applies_to, mut prose, mut field) = (String::new(), String::new(), "");
    for line in header.lines() {
        let bare = line.trim_start_matches([' ', '\t', '-', '*']);
        let named = ["applies_to", "scope", "reuse_rule", "cwd"]
            .into_iter()
            .find(|name| {
                bare.strip_prefix(name)
                    .is_some_and(|rest| rest.starts_with([':', '=', '*']))
            });
        field = named.unwrap_or(if bare.len() < line.len() { field } else { "" });
        match field {
            "applies_to" | "cwd" => applies_to.extend([line, "\n"]),
            "" => prose.extend([line, "\n"]),
            _ => {}
        }
    }
    (applies_to, prose)
}

fn place_of(applies_to: &str, host: &Host, checkout: &Checkout) -> Place {
    // The rule may name the folders where the notes do not hold.
    let places = applies_to
        .lines()
        .filter_map(|line| line.split("reuse_rule").next());
    let mut place = Place::Unknown;
    for path in places.flat_map(|line| paths_in(line, host)) {
        // A subfolder of the checkout may have gone since.
        let Some(folder) = path.ancestors().find(|folder| folder.is_dir()) else {
            continue;
        };
        if Checkout::locate(&host.clone().with_cwd(folder)).root() == checkout.root() {
            return Place::Here;
        } else if folder == path {
            place = Place::Elsewhere;
        }
    }
    place
}

/// The absolute paths in a line. One may hold spaces, so it is the longest that exists, or else its first word.
fn paths_in(line: &str, host: &Host) -> Vec<Utf8PathBuf> {
    let is_delimiter = |letter: char| letter.is_whitespace() || DELIMITERS.contains(letter);
    let expand = |written: &str| {
        let written = written.trim_end_matches(['.', ':']);
        written
            .strip_prefix("~/")
            .map_or_else(|| written.into(), |rest| host.home().join(rest))
    };
    let (mut paths, mut rest) = (Vec::new(), line.trim_start_matches(is_delimiter));
    while !rest.is_empty() {
        let word = rest.find(is_delimiter).unwrap_or(rest.len());
        let mut end = word;
        if rest.starts_with("~/") || (word > 1 && Utf8Path::new(&rest[..word]).is_absolute()) {
            let ends = rest
                .match_indices(is_delimiter)
                .map(|(at, _)| at)
                .chain([rest.len()]);
            // A path whose last part has gone still shows how far the spaces in it reach.
            let depth = |end: &usize| {
                let path = expand(&rest[..*end]);
                path.ancestors()
                    .find(|it| it.exists())
                    .map(|it| it.as_str().len())
            };
            let ends = ends.take_while(|end| *end <= MOST_PATH_BYTES);
            end = ends
                .min_by_key(|end| std::cmp::Reverse(depth(end)))
                .unwrap_or(word);
            paths.push(expand(&rest[..end]));
        }
        rest = rest[end..].trim_start_matches(is_delimiter);
    }
    paths
}
