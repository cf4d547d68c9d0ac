//! Gives an entry the content of an earlier revision, as one more edit.

use mnemo_entry::{Entry, State};
use mnemo_wiki::Version;

use super::{Edit, edited, is_revision, save};
use crate::{Error, Fix, Found, Memory, Outcome, OutcomeKind, Selector};

pub(crate) fn restore(
    memory: &Memory,
    selector: &Selector,
    digits: &str,
) -> Result<Outcome, Error> {
    let found = memory.find_any(selector)?;
    selector.check_revision(&found)?;
    let now = found.entry();
    let mut history = memory.wiki(found.space)?.history(now.id)?;
    for version in &mut history {
        version.entry = memory.seen(version.entry.clone());
    }
    let old = chosen(&found, &history, digits.trim())?;
    let mut base = found.clone();
    if now.is_live() {
        memory.find_to_change(&now.id.into())?;
        if now.states_the_same(old) && (now.entry_type, now.kind) == (old.entry_type, old.kind) {
            return Ok(Outcome::new(OutcomeKind::Unchanged(found.label())));
        }
    } else {
        let last = history.iter().map(|it| &it.entry).rfind(|it| it.is_live());
        base.version.entry = brought_back(memory, &found, last.unwrap_or(old))?;
    }

    // An edit can neither take these away, nor bring back what an earlier one dropped.
    let entry = &mut base.version.entry;
    (entry.entry_type, entry.kind) = (old.entry_type, old.kind);
    entry.links.extend(old.links.clone());
    entry.waivers.extend(old.waivers.iter().cloned());
    let edit = Edit {
        title: Some(old.title.clone()),
        description: Some(old.description.clone().unwrap_or_default()),
        body: Some(old.text().to_owned()),
        paths: Some(old.paths()).filter(|paths| *paths != entry.paths()),
        commands: Some(old.commands()).filter(|commands| *commands != entry.commands()),
        ..Edit::default()
    };
    let mut restored = edited(memory, &base, edit)?;
    if !memory.setup.for_agent {
        restored.allow_matters_of(old);
    }
    save(memory, &found, restored, None)
}

/// The entry at the revision that starts with `digits`.
fn chosen<'a>(found: &Found, history: &'a [Version], digits: &str) -> Result<&'a Entry, Error> {
    let label = found.label();
    let mut fitting = history.iter().filter(|it| is_revision(it, digits));
    let problem = match (fitting.next(), fitting.next()) {
        (Some(only), None) if only.entry.is_live() => return Ok(&only.entry),
        (Some(_), None) => format!("{label} has no text at that revision"),
        (Some(_), Some(_)) => format!("several revisions of {label} start with those digits"),
        (None, _) => format!("{label} has no such revision; give at least 4 of its first digits"),
    };
    Err(Error::unmet(problem, Fix::SeeHistory(label)))
}

/// The `last` live state of an entry that has left the wiki, if it may come back.
fn brought_back(memory: &Memory, gone: &Found, last: &Entry) -> Result<Entry, Error> {
    let label = gone.label();
    // Its owner may have taken it from the team on purpose.
    if gone.entry().state == State::Moved || last.external {
        return Err(Error::refused(
            format!(
                "{label} was moved, or removed on the wiki's host, so it cannot be restored here"
            ),
            "bring it back the way that it left, and then restore the revision",
        ));
    }
    if let Some(page) = last.parent
        && let Some(page) = memory.get(gone.space, page)?
        && !page.entry().is_live()
    {
        let page = page.label();
        return Err(Error::unmet(
            format!("{label} is a section of {page}, which has left the wiki; restore that first"),
            Fix::SeeHistory(page),
        ));
    }
    let mut entry = last.clone();
    (entry.key, entry.conflict_of) = (gone.entry().key.clone(), None);
    Ok(entry)
}
