//! Moves between the personal space, the project and its areas.

use std::collections::{HashMap, HashSet};

use mnemo_entry::{Branched, Entry, EntryId, EntryType, Form, Provenance, Space, State};
use mnemo_index::Lookup;
use mnemo_wiki::{Action, Receipt, Version, name_matters};

use crate::transaction::Transaction;
use crate::{Destination, Error, ErrorKind, Fix, Found, Memory, Outcome, Remark, Selector, Share};

/// The entries that one command takes across, and the id that each gets there.
pub(crate) type Crossing = HashMap<EntryId, EntryId>;

pub(crate) fn move_to(
    memory: &Memory,
    selectors: &[Selector],
    to: &Destination,
) -> Result<Outcome, Error> {
    memory.wiki(Space::Project)?;
    let moving = memory.find_with_sections(selectors)?;
    let crosses = |found: &&Found| found.space != to.space();
    let crossing: Crossing = moving
        .iter()
        .filter(crosses)
        .map(|found| (found.entry().id, id_across(memory, found)))
        .collect();
    let mut transaction = Transaction::new(memory, Action::Move)?;
    let (mut remarks, mut unlisted) = (Vec::new(), Vec::new());
    for found in &moving {
        let receipt = transaction.receipt_among(moving.len());
        let moved = relocate(
            memory,
            &mut transaction,
            receipt,
            found,
            (to, true),
            &crossing,
        )
        .and_then(|()| match crossing.get(&found.entry().id) {
            Some(&id) if to.space() == Space::Project => {
                retire_earlier_import(memory, &mut transaction, receipt, (found, id), &mut remarks)
            }
            _ => Ok(()),
        });
        match moved {
            Err(error)
                if moving.len() > 1
                    && matches!(error.kind(), ErrorKind::Screened | ErrorKind::Refused) =>
            {
                transaction.hold_back(found.entry(), error)
            }
            Ok(()) if crosses(&found) && to.space() == Space::Project => {
                unlisted.extend(found.entry().line_of_its_own().map(|_| found.label()));
                let matters = found.entry().unallowed_matters();
                remarks.extend((!matters.is_empty()).then(|| {
                    let matters = mnemo_wiki::name_matters(&matters);
                    Remark::Other(format!(
                        "{} holds {matters}, which the team gets too",
                        found.label()
                    ))
                }));
            }
            done => done?,
        }
    }
    remarks.extend((!unlisted.is_empty()).then(|| {
        Remark::Other(format!(
            "what your old MEMORY.md said of {} is not shared, so briefs show the description instead",
            unlisted.join(", ")
        ))
    }));
    Ok(Outcome {
        remarks,
        ..transaction.commit()?
    })
}

/// If a file's new text was kept personal, the team still has the entry of its earlier text.
/// Now that the new text is shared as `id`, this retires that entry.
fn retire_earlier_import(
    memory: &Memory,
    transaction: &mut Transaction<'_>,
    receipt: Receipt,
    (found, id): (&Found, EntryId),
    remarks: &mut Vec<Remark>,
) -> Result<(), Error> {
    let Some(source) = found
        .entry()
        .provenance
        .as_ref()
        .filter(|it| !it.origin.is_empty())
    else {
        return Ok(());
    };
    let mut filter = memory.filter();
    filter.space = Some(Space::Project);
    filter.lookup = Some(Lookup::Called(source.file.clone()));
    for row in memory.rows(&filter)? {
        let Some(old) = memory.get(row.space, row.id)?.filter(|_| row.id != id) else {
            continue;
        };
        let is_same_place = |old: &Provenance| {
            (&old.file, &old.origin, &old.headings, old.part)
                == (&source.file, &source.origin, &source.headings, source.part)
                && old.imported <= source.imported
        };
        if !old.entry().provenance.as_ref().is_some_and(is_same_place) {
            continue;
        }
        if row.updated == row.created {
            transaction.remove(receipt, &old, State::Superseded, Some(id), true)?;
        } else {
            remarks.push(Remark::Other(format!(
                "{} is an earlier text of the same file, and stays because it was edited in the wiki",
                old.label()
            )));
        }
    }
    Ok(())
}

/// An entry's id in the other space. It is always the same one, so a move that was cut short is
/// finished by running it again, and an imported file is recognised wherever its entry is.
fn id_across(memory: &Memory, found: &Found) -> EntryId {
    let other = if found.space == Space::Project {
        Space::Personal
    } else {
        Space::Project
    };
    match (
        found
            .entry()
            .import_ref()
            .filter(|_| found.entry().conflict_of.is_none()),
        memory.project(),
    ) {
        (Some(import), Some(project)) => EntryId::of_import(other, project, import),
        _ => EntryId::derived(&[b"moved", &found.entry().id.to_bytes()]),
    }
}

/// Moves one entry. If it `is_named`, and not just matched by a wildcard, its private matters go to the team too.
pub(crate) fn relocate(
    memory: &Memory,
    transaction: &mut Transaction<'_>,
    receipt: Receipt,
    found: &Found,
    (to, is_named): (&Destination, bool),
    crossing: &Crossing,
) -> Result<(), Error> {
    let mut entry = found.entry().clone();
    let is_user = entry.entry_type == Some(EntryType::User);
    if is_user && to.space() == Space::Project {
        return Err(Error::unmet(
            format!("{} has the type user, which is never shared", found.label()),
            Fix::ChangeType(found.label()),
        ));
    }
    entry.area = if let Destination::Area(area) = to {
        Some(area.clone())
    } else {
        None
    };
    entry.project = memory
        .project()
        .filter(|_| *to == Destination::Personal && !is_user)
        .cloned();
    let Some(&id) = crossing.get(&entry.id) else {
        // This is how a person shares a hand edit that a sync holds back.
        if is_named && found.space == Space::Project && entry.area == found.entry().area {
            memory.share_by_name(&mut entry);
        }
        if entry != *found.entry() {
            transaction.put(receipt, found.space, entry, Some(found.version.revision))?;
        }
        return Ok(());
    };
    if to.space() == Space::Project {
        refuse_unnamed(memory, found, is_named)?;
    }
    let mut all = memory.branched(found.space, entry.id)?.1;
    if *to != Destination::Personal && all.pending().next().is_none() {
        all = Branched::of(found.entry().clone());
    } else if *to != Destination::Personal {
        // What a merge replaced is history, which stays behind.
        all.forget_merged(|_| true);
    }
    let has_sections = entry.form == Form::Page && memory.has_sections(found)?;
    for state in all.states_mut() {
        (state.id, state.key, state.conflict_of) = (id, None, None);
        (state.project, state.successor) = (entry.project.clone(), None);
        if !state.is_live() {
            continue;
        }
        state.area.clone_from(&entry.area);
        let is_read = state.same_words(&entry);
        take_across(state, to.space(), has_sections, crossing);
        if to.space() == Space::Project {
            strip_for_team(memory, state, crossing)?;
            // Another branch's text was not shown to whoever shares this one.
            if is_named && is_read {
                memory.share_by_name(state);
            }
            // A personal name may say more than the title. An import keeps it, since its plan showed the name.
            if transaction.action != Action::Import {
                state.name_after_title();
            }
        }
    }
    put_across(
        memory,
        transaction,
        receipt,
        to.space(),
        Memory::fit_for(to.space(), all)?,
    )?;
    // A team tombstone must not point into the personal space.
    let successor = (to.space() == Space::Project).then_some(id);
    transaction.remove(receipt, found, State::Moved, successor, true)
}

/// Gives an entry the page, the form and the links that it has in `space`.
pub(crate) fn take_across(
    entry: &mut Entry,
    space: Space,
    has_sections: bool,
    crossing: &Crossing,
) {
    entry.parent = entry.parent.and_then(|page| crossing.get(&page).copied());
    if entry.parent.is_none() && !has_sections {
        entry.form = Form::of(space, entry.entry_type);
    }
    entry
        .links
        .values_mut()
        .for_each(|target| *target = crossing.get(target).copied().unwrap_or(*target));
    entry.revoke_matters();
}

/// Writes a moved entry into `space`, unless an earlier run of the move has done so.
pub(crate) fn put_across(
    memory: &Memory,
    transaction: &mut Transaction<'_>,
    receipt: Receipt,
    space: Space,
    entry: Entry,
) -> Result<(), Error> {
    let there = memory.get_stored(space, entry.id)?;
    let Some(live) = there.as_ref().filter(|there| there.entry().is_live()) else {
        let tombstone = there.map(|there| there.version.revision);
        return transaction.put(receipt, space, entry, tombstone);
    };
    if (&live.entry().title, &live.entry().body) != (&entry.title, &entry.body) {
        return Err(Error::refused(
            format!("{} is another version of the same entry", live.label()),
            "compare the two, then edit one and delete the other",
        ));
    }
    transaction.claim(receipt, live, live.entry().clone(), Vec::new())
}

/// The gate sees the entry without its fields and its history, so it would miss an owner's mark there.
pub(crate) fn refuse_unnamed(memory: &Memory, found: &Found, is_named: bool) -> Result<(), Error> {
    if is_named && !memory.setup.for_agent {
        return Ok(());
    }
    let history = memory.wiki(found.space)?.history(found.entry().id)?;
    let is_persons_move =
        |it: &Version| it.change.action == Action::Move && it.change.via.is_none();
    if memory.setup.for_agent && history.iter().any(is_persons_move) {
        return Err(Error::unmet(
            format!(
                "a person made {} personal, so only a person can share it again",
                found.label()
            ),
            Fix::Share(Share::Move),
        ));
    }
    match &found.entry().unallowed_matters()[..] {
        [] => Ok(()),
        matters => Err(Error::unmet(
            format!(
                "{} holds {}, which only a person can share",
                found.label(),
                name_matters(matters)
            ),
            Fix::Share(Share::Move),
        )),
    }
}

/// Leaves out what the user does not see when they look at the entry, and links to personal entries.
fn strip_for_team(memory: &Memory, entry: &mut Entry, crossing: &Crossing) -> Result<(), Error> {
    let (paths, commands) = (entry.paths(), entry.commands());
    if let Some(source) = &mut entry.provenance {
        source.index_heading = None;
        // An instruction file from outside the checkout is named by its path on this machine.
        let file = camino::Utf8Path::new(&source.file);
        if file.has_root() || file.starts_with("~") {
            source.file = file.file_name().unwrap_or_default().to_owned();
            // The next import would look for that name in the checkout, and retire the entry.
            source.origin.clear();
        }
        source.frontmatter = None;
        source.index_line = None;
        source.index_title = None;
        source.index_summary = None;
    }
    entry.extra.clear();
    entry.set_paths(&paths);
    entry.set_commands(&commands);
    if entry.links.is_empty() {
        return Ok(());
    }
    let mut filter = memory.filter();
    filter.space = Some(Space::Project);
    filter.lookup = Some(Lookup::Ids(entry.links.values().copied().collect()));
    let shared: HashSet<EntryId> = memory
        .rows(&filter)?
        .iter()
        .map(|row| row.id)
        .chain(crossing.values().copied())
        .collect();
    entry.links.retain(|_, target| shared.contains(target));
    Ok(())
}
