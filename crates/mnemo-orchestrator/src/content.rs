//! The checks on a new or edited text, before the screen sees it.

mod title;

use mnemo_entry::Entry;
use mnemo_screen::{Refusal, Suspect};

pub(crate) use self::title::title_after_edit;
use crate::Error;

/// The largest file that is imported, in bytes.
pub const MOST_FILE_BYTES: u64 = 16 << 20;

/// The index keeps no longer one.
const MOST_GLOB_BYTES: usize = 240;

/// Refuses an entry that is too large, or would be empty without its private passages.
pub(crate) fn check(entry: &Entry) -> Result<(), Error> {
    let description = entry.description.as_deref().unwrap_or_default();
    let is_blank = |text: &str| public(text).trim().is_empty();
    if (entry.title.len() + entry.body.len() + description.len()) as u64 > MOST_FILE_BYTES {
        Err(Error::refused(
            "an entry may hold 16 MiB at most",
            "split it into several entries",
        ))
    } else if is_blank(&entry.title) {
        Err(Error::invalid(
            "the title is empty",
            "give the entry a title that is not private",
        ))
    } else if is_blank(&entry.body) && is_blank(description) {
        Err(Error::invalid(
            "there is nothing to store: the text is empty or private throughout",
            "give the entry a body",
        ))
    } else {
        Ok(())
    }
}

/// States the entry's globs, unless one of them could match no file.
pub(crate) fn set_paths(entry: &mut Entry, globs: &[String]) -> Result<(), Error> {
    entry.set_paths(globs);
    for glob in entry.paths() {
        let is_absolute = |start: &str| {
            start.starts_with(['~', '%'])
                || start.starts_with("$HOME")
                || start
                    .strip_prefix('/')
                    .is_some_and(|rest| rest.trim_end_matches('/').contains('/'))
        };
        let braced = glob.strip_prefix('{').unwrap_or_default().split(',');
        let is_outside = braced.chain([glob.as_str()]).any(is_absolute)
            || glob
                .split('/')
                .any(|part| part == ".." || part.ends_with(':'));
        let problem = match globset::Glob::new(&glob) {
            Err(error) => error.kind().to_string(),
            Ok(_) if is_outside => "it leads out of the checkout".to_owned(),
            Ok(_) if glob.starts_with('!') => "a glob cannot leave files out".to_owned(),
            Ok(_) if glob.len() > MOST_GLOB_BYTES => {
                format!("it is longer than {MOST_GLOB_BYTES} bytes")
            }
            Ok(_) => continue,
        };
        let shown = mnemo_entry::text::one_line(&mnemo_screen::redact(&glob), 80);
        return Err(Error::invalid(
            format!("{shown} cannot be one of the paths: {problem}"),
            "give paths or globs from the top of the checkout, such as src/billing/*.rs",
        ));
    }
    Ok(())
}

/// States the entry's commands, unless one of them is no valid pattern.
pub(crate) fn set_commands(entry: &mut Entry, patterns: &[String]) -> Result<(), Error> {
    // A private passage may span several of them.
    let joined = patterns.join("\n");
    match public(&joined) {
        public if public == joined => entry.set_commands(patterns),
        public => entry.set_commands(&[public]),
    }
    match entry.bad_commands().first() {
        Some(bad) => Err(Error::invalid(
            bad.to_string(),
            "name the program and what sets the command apart, such as `npm install *`",
        )),
        None => Ok(()),
    }
}

/// The text without its private passages. One with a stray marker is left for the screen to refuse.
pub(crate) fn public(text: &str) -> String {
    mnemo_screen::remove_private(text).map_or_else(
        |_| text.to_owned(),
        |public| public.into_text().into_owned(),
    )
}

/// Lets `entry` hold what the secret check finds on these lines of `text`, and refuses any other new finding.
///
/// The screen would refuse it too, but count the lines of the stored body, which an import's description leads.
pub(crate) fn allow_lines(entry: &mut Entry, text: &str, lines: &[usize]) -> Result<(), Error> {
    let (allowed, others): (Vec<_>, Vec<_>) =
        (mnemo_screen::suspects(text).into_iter()).partition(|it| lines.contains(&it.line));
    let waivers = (allowed.into_iter()).map(|it| it.waiver.at(format!("body:{}", it.line)));
    entry.waivers.extend(waivers);
    let is_waived = |it: &Suspect| entry.waivers.iter().any(|known| known.is_like(&it.waiver));
    match others.into_iter().find(|it| !is_waived(it)) {
        Some(Suspect { line, rule, .. }) => Err(Refusal::Secret {
            field: "body",
            line,
            rule,
        }
        .into()),
        None => Ok(()),
    }
}
