//! The wiki and the personal space: what they cost, and what is rotting in them.

use std::collections::{BTreeMap, HashMap, HashSet};

use mnemo_agent::Audience;
use mnemo_entry::Drift;
use mnemo_entry::{Space, text};
use mnemo_local::{Access, Coverage, Error, Local};
use mnemo_orchestrator::{Found, Memory};

use crate::inspection::Inspection;
use crate::{Code, Cost, Finding, Fix, Loads, SurfaceKind};

impl Inspection {
    pub(crate) fn wiki(&mut self) {
        if let Some(local) = self.local.clone() {
            self.journals(&local);
            self.shared_wikis(&local);
            let outcome = self.entries(&local);
            self.attempt(outcome);
        }
    }

    fn entries(&mut self, local: &Local) -> Result<(), Error> {
        let memory = local.memory(self.project.as_ref(), Access::Untouched)?;
        let entries: Vec<Found> = memory
            .export(&memory.filter())?
            .filter_map(|found| self.attempt(found))
            .collect();
        for notice in memory.notices() {
            let fix = Fix::by_hand("fix the file; the next command reads it");
            self.report(Finding::new(
                Code::HeldBack,
                notice.place,
                notice.message,
                fix,
            ));
        }
        self.hand_edits(local);
        let count = |space, shared| {
            let is_in = |found: &&Found| found.space == space && found.shared.as_ref() == shared;
            entries.iter().filter(is_in).count()
        };
        for part in [&memory].into_iter().chain(memory.shared()) {
            let Some(project) = part.project() else {
                continue;
            };
            let folder = local.projects_dir().join(project.as_str());
            self.surface(
                SurfaceKind::Wiki,
                folder,
                Loads::OnDemand,
                Cost::default(),
                count(Space::Project, part.shared_key()),
            );
        }
        self.surface(
            SurfaceKind::PersonalSpace,
            local.desk_dir(),
            Loads::OnDemand,
            Cost::default(),
            count(Space::Personal, None),
        );
        self.conflicts(&entries);
        self.ignored_commands(&entries);
        self.duplicates(&memory, &entries);
        let dated = Vec::from_iter(entries.iter().map(Into::into));
        let checked = local.check_code(&memory, &dated, Access::Untouched);
        self.not_checked(&checked.coverage, &entries);
        self.gone_files(&entries, &checked.drift);
        self.dangling_links(&memory, &entries)?;
        if self.is_connected() {
            let ids = entries.iter().map(|found| found.entry().id);
            let drift = ids.zip(checked.drift).collect();
            let brief = mnemo_agent::brief_untouched(local, &memory, &Audience::Chat, &drift)?;
            let loads = if self.briefs_chats() {
                Loads::Startup
            } else {
                Loads::OnDemand
            };
            let cost = brief.parts().iter().map(|part| Cost::of(part)).sum();
            self.surface(
                SurfaceKind::Brief,
                format!("{} brief", self.site.host.program()),
                loads,
                cost,
                brief.shown,
            );
            self.not_imported(local, &memory)?;
            self.left_behind(local, &memory)?;
        }
        Ok(())
    }

    /// A shared wiki that is out of reach fails no check: not everyone may read each one.
    fn shared_wikis(&mut self, local: &Local) {
        for status in local.shared_status(self.project.as_ref()) {
            if status.problem.is_some() {
                let fix = Fix::by_hand(
                    "if you should have it, fix the cause; nothing else depends on it",
                );
                let finding = Finding::new(
                    Code::SyncFailing,
                    status.key.as_str(),
                    format!("the shared wiki {status}"),
                    fix,
                );
                self.report(finding.only_a_note_if(true));
            }
        }
    }

    /// Damage to the history, and older pages that a write has replaced.
    fn journals(&mut self, local: &Local) {
        let project = self.project.clone();
        for wiki_id in local.layers(project.as_ref()) {
            let wiki = local.wiki(wiki_id, Access::Untouched);
            // A journal that cannot be opened is reported with the entries.
            for (path, lines) in wiki.damaged_journals().unwrap_or_default() {
                let message = report_line!(
                    "the journal was damaged, so revisions may be missing from the history; the entries' files have the current text"
                );
                let what = if lines.is_empty() {
                    "this copy"
                } else {
                    "those lines"
                };
                let fix = Fix::by_hand(format!(
                    "check the disk, and restore the wiki from a backup; or accept the loss, and remove {what}"
                ));
                let lines = lines.iter().map(|number| format!("line {number}"));
                self.report(Finding::new(Code::BrokenFile, path, message, fix).listing(lines));
            }
            for notice in wiki.take_replaced_pages(false) {
                let list = ["list", "--limit", "1"];
                let fix = Fix::run(
                    &list,
                    "the next search or list shows this once more, and clears it",
                );
                self.report(Finding::new(
                    Code::HeldBack,
                    notice.place,
                    notice.message,
                    fix,
                ));
            }
        }
    }

    /// Taking them in would be a write, so the other checks see these pages as they were.
    fn hand_edits(&mut self, local: &Local) {
        let project = self.project.clone();
        for wiki_id in local.layers(project.as_ref()) {
            let wiki = local.wiki(wiki_id, Access::Untouched);
            let pages = self.attempt(
                wiki.edited_by_hand()
                    .map_err(mnemo_orchestrator::Error::from),
            );
            let Some(mut pages) = pages.filter(|pages| !pages.is_empty()) else {
                continue;
            };
            pages.sort();
            for page in pages.iter().filter(|page| page.is_file()) {
                self.read_for_secrets(page);
            }
            let message = report_line!(
                "files with hand edits that mnemo has not read yet: {}",
                pages.len()
            );
            let list = ["list", "--space", "personal", "--limit", "1"];
            let fix = Fix::run(
                &list,
                "the next search or list reads them, or says why it cannot",
            );
            self.report(Finding::new(Code::HandEdit, wiki.root(), message, fix).listing(pages));
        }
    }

    fn not_imported(&mut self, local: &Local, memory: &Memory) -> Result<(), Error> {
        let here = || Fix::run(&["knowledge", "import-local"], "import them");
        let own = self.site.discovery.folder.path.clone();
        let mut folders = vec![(own, local.pending(memory, &self.site)?, here())];
        let agents = mnemo_discovery::agent_memories(&self.site.checkout, &self.site.settings);
        let nested = self
            .nested_agent_memories()
            .into_iter()
            .map(|(folder, agent)| {
                (
                    agent,
                    Fix::by_hand(format!(
                        "run {} in {folder}",
                        self.site.host.words(mnemo_host::Task::Import(&[]))
                    )),
                )
            });
        for (agent, fix) in agents
            .into_iter()
            .map(|agent| (agent, here()))
            .chain(nested)
        {
            let files = local.pending_in(memory, self.site.agent_source(&agent)?)?;
            folders.push((agent.path, files, fix));
        }
        for (folder, files, fix) in folders
            .into_iter()
            .filter(|(_, files, _)| !files.is_empty())
        {
            let message = report_line!("files that are not in the wiki: {}", files.len());
            self.report(Finding::new(Code::NotImported, folder, message, fix).listing(files));
        }
        Ok(())
    }

    fn ignored_commands(&mut self, entries: &[Found]) {
        for found in entries {
            for bad in found.entry().bad_commands() {
                let fix = Fix::by_hand(
                    "fix the pattern in the entry's file, or set the entry's commands again",
                );
                self.report(Finding::new(
                    Code::HeldBack,
                    found.label(),
                    bad.to_string(),
                    fix,
                ));
            }
        }
    }

    fn conflicts(&mut self, entries: &[Found]) {
        let by_id: HashMap<_, _> = entries
            .iter()
            .map(|found| (found.entry().id, found))
            .collect();
        let mut conflicts: BTreeMap<_, Vec<&Found>> = BTreeMap::new();
        for (first, found) in entries
            .iter()
            .filter_map(|found| Some((found.entry().conflict_of?, found)))
        {
            conflicts
                .entry(first)
                .or_insert_with(|| by_id.get(&first).copied().into_iter().collect())
                .push(found);
        }
        for versions in conflicts.into_values() {
            let key = versions
                .first()
                .map(|first| first.label())
                .unwrap_or_default();
            let message =
                report_line!("two edits could not be merged, and nobody has picked a version");
            let fix = Fix::run(&["resolve", &key], "compare them, and name the one to keep");
            self.report(
                Finding::new(Code::Conflict, key, message, fix)
                    .listing(versions.into_iter().map(byline)),
            );
        }
    }

    fn duplicates(&mut self, memory: &Memory, entries: &[Found]) {
        for group in memory.open_duplicates(entries) {
            let all: Vec<&Found> = [group.keep].into_iter().chain(group.others).collect();
            let keys: Vec<String> = all.iter().map(|found| found.label()).collect();
            let command: Vec<&str> = ["supersede"]
                .into_iter()
                .chain(keys.iter().map(String::as_str))
                .collect();
            let fix = Fix::run(&command, "if they state one fact, keep the first");
            let message = report_line!("{} entries say nearly the same", all.len());
            self.report(
                Finding::new(Code::NearDuplicates, group.keep.label(), message, fix)
                    .listing(all.into_iter().map(byline)),
            );
        }
    }

    fn gone_files(&mut self, entries: &[Found], drift: &[Vec<Drift>]) {
        for (found, drift) in entries.iter().zip(drift) {
            let (key, words) = (found.label(), |task| self.site.host.words(task));
            let advice = &format!(
                "read it, then correct it with {}, or delete it if it no longer holds; if it does, {} keeps it",
                words(mnemo_host::Task::Edit),
                words(mnemo_host::Task::StillTrue(&key))
            );
            let fix = change(found, &["show", &key], advice);
            let (files, names): (Vec<_>, Vec<_>) =
                drift.iter().partition(|drift| drift.path().is_some());
            if !files.is_empty() {
                let message =
                    report_line!("\"{}\" cites what the checkout no longer has", title(found));
                let named = files.iter().map(|file| match file {
                    Drift::File {
                        path,
                        now: Some(now),
                    } => format!("{path} (renamed to {now})"),
                    other => other.path().unwrap_or_default().to_owned(),
                });
                self.report(
                    Finding::new(Code::GoneFile, &key, message, fix.clone()).listing(named),
                );
            }
            if !names.is_empty() {
                let message = report_line!(
                    "the code has changed since \"{}\" was written",
                    title(found)
                );
                self.report(
                    Finding::new(Code::CodeChanged, &key, message, fix)
                        .listing(names.iter().map(ToString::to_string)),
                );
            }
        }
    }

    fn not_checked(&mut self, coverage: &Coverage, entries: &[Found]) {
        let top = self.site.checkout.worktree_top().to_owned();
        if let Some(message) = coverage.warning() {
            let fix = Fix::run(
                &["tidy"],
                "it keeps what it has checked, and a background process does the rest",
            );
            self.report(Finding::new(Code::CheckCutShort, &top, message, fix));
        }
        for (gap, ids) in &coverage.gaps {
            let message = report_line!(
                "entries that could not be fully checked against the code, because {}: {}",
                gap.cause(),
                ids.len()
            );
            let ids: HashSet<_> = ids.iter().collect();
            let named = entries
                .iter()
                .filter(|found| ids.contains(&found.entry().id));
            let finding = Finding::new(Code::NotChecked, &top, message, Fix::by_hand(gap.fix()));
            self.report(finding.listing(named.map(Found::label)));
        }
    }

    fn dangling_links(&mut self, memory: &Memory, entries: &[Found]) -> Result<(), Error> {
        for (found, link) in memory.dangling_links(entries)? {
            let (key, entry) = (found.label(), found.entry());
            let advice = "add the entry that it points to, or make the link plain text";
            let written = entry
                .body
                .get(link.range)
                .filter(|written| entry.text().matches(written).take(2).count() == 1);
            let plain = link.label.as_deref().unwrap_or(&link.target);
            let fix = written.map_or_else(
                || Fix::by_hand(advice),
                |written| change(found, &["edit", &key, "--replace", written, plain], advice),
            );
            let readers = if found.space == Space::Project {
                "the team"
            } else {
                "you"
            };
            let message = report_line!(
                "its link to {} leads to nothing that {readers} can read",
                text::one_line(&link.target, 80)
            );
            self.report(Finding::new(Code::DanglingLink, key, message, fix));
        }
        Ok(())
    }
}

fn change(found: &Found, arguments: &[&str], advice: &str) -> Fix {
    if found.entry().external {
        Fix::by_hand("correct it in the hosted wiki, where a person wrote it")
    } else {
        Fix::run(arguments, advice)
    }
}

fn title(found: &Found) -> String {
    text::one_line(&mnemo_screen::redact(&found.entry().title), 80)
}

fn byline(found: &Found) -> String {
    format!(
        "{} \"{}\" ({}, {})",
        found.label(),
        title(found),
        found.editor,
        found.entry().updated.date()
    )
}
