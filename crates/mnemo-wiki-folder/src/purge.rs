//! Takes a text out of a folder: its pages, its journal, and the files beside them.

use std::collections::{BTreeMap, HashMap};
use std::{fs, io};

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::{EntryId, page, text};
use mnemo_host::fs::{create_private_dir, read_limited, write_atomic, write_private};
use mnemo_wiki::{BatchId, Purge, PurgeReport, Version, WikiError};

use crate::pages::{MOST_PAGE_BYTES, Placement, file_for, remove};
use crate::store::Store;
use crate::{LISTING, STATE_DIR, listing};

impl Store<'_> {
    /// The journal changes last, so a purge that was cut short still finds the text when it runs again.
    pub(crate) fn purge(&mut self, purge: &Purge) -> Result<PurgeReport, WikiError> {
        self.adopt_hand_edits()?;
        let journal = self.folder.journal_path();
        let (batches, history): (Vec<BatchId>, Vec<Version>) = (self
            .journal
            .all()
            .map_err(WikiError::io(&journal))?
            .into_iter())
        .unzip();
        let rewritten = purge.rewrite(&history);
        let mut report = rewritten.report;
        let loose = self.loose_files(purge)?;
        let names = loose.iter().filter_map(|path| path.file_name());
        let names = names.filter(|name| *name != LISTING || report.revisions == 0);
        report.files = names.map(|name| purge.out_of_name(name)).collect();
        if purge.dry_run || (report.is_empty() && rewritten.versions == history) {
            return Ok(report);
        }

        let flag = self.folder.stale_caches_path();
        write_private(&flag, "").map_err(WikiError::io(&flag))?;
        let before = heads(&history);
        report.set_aside = self.set_aside_unpushed(purge, &before, &loose)?;
        let after = heads(rewritten.versions.iter().chain(&rewritten.added));
        self.replace_pages(&before, &after)?;
        mnemo_host::fault::point("purge-pages-replaced");
        // Replacing a page may have set its file aside.
        let set_aside = self.state_files(purge).into_iter();
        for path in loose.into_iter().chain(set_aside) {
            scrub_file(&path, purge).map_err(WikiError::io(&path))?;
        }

        let code = purge.change.receipt.code.to_bytes();
        let added = (rewritten.added.iter()).map(|it| (BatchId::derived(&[&code]), it));
        let all = batches.into_iter().zip(&rewritten.versions).chain(added);
        *self.catalog = Default::default();
        // The catalog, its table, and what a killed process left of a new table, all hold page names.
        let mut catalogs = files_in(&self.folder.root.join(STATE_DIR));
        catalogs.retain(|path| path.file_name().is_some_and(|it| it.starts_with("catalog")));
        for path in catalogs {
            remove(&path).map_err(WikiError::io(&path))?;
        }
        crate::journal::replace(&journal, &Vec::from_iter(all), &code)
            .map_err(WikiError::io(&journal))?;
        Ok(report)
    }

    /// The files with the text that no revision stands for: pages that are held back, listings, drafts, and what was set aside.
    fn loose_files(&self, purge: &Purge) -> Result<Vec<Utf8PathBuf>, WikiError> {
        let root = &self.folder.root;
        let held_back = self.scan()?.touched.into_iter();
        let mut files = Vec::from_iter(held_back.map(|page| root.join(page.file)));
        let folders = [root.clone()]
            .into_iter()
            .chain(files_in(&root.join("areas")));
        files.extend(folders.map(|folder| folder.join(LISTING)));
        files.retain(|path| holds(path, purge));
        files.extend(self.state_files(purge));
        Ok(files)
    }

    fn state_files(&self, purge: &Purge) -> Vec<Utf8PathBuf> {
        let (state, own) = (self.folder.root.join(STATE_DIR), unpushed_prefix(purge));
        let is_named = |path: &Utf8Path, start: &str| {
            path.file_name().is_some_and(|name| name.starts_with(start))
        };
        let mut files = files_in(&state);
        files.retain(|path| is_named(path, "draft-") || is_named(path, "next-page"));
        files.extend(files_in(&state.join("set-aside")));
        files.retain(|path| !is_named(path, &own) && holds(path, purge));
        files
    }

    /// Keeps a copy of each page with work that only this machine has, and gives their paths.
    fn set_aside_unpushed(
        &self,
        purge: &Purge,
        heads: &BTreeMap<EntryId, &Version>,
        loose: &[Utf8PathBuf],
    ) -> Result<Vec<String>, WikiError> {
        let Some(replica) = &purge.replica else {
            return Ok(Vec::new());
        };
        let unpushed = replica.unpushed.iter().filter_map(|id| heads.get(id));
        let unpushed = unpushed.filter(|head| head.entry.holds(&purge.texts));
        let mut pages = Vec::from_iter(unpushed.map(|head| page::render(&head.entry)));
        let state = self.folder.root.join(STATE_DIR);
        let held_back = loose.iter().filter(|path| !path.starts_with(&state));
        pages.extend((held_back.filter(|path| !path.ends_with(LISTING))).filter_map(|it| read(it)));

        let folder = state.join("set-aside");
        let keep = |page: String| {
            // Named after its content, so that a second run overwrites nothing.
            let tag = EntryId::derived(&[page.as_bytes()]);
            let path = folder.join(format!("{}{tag:.4}.md", unpushed_prefix(purge)));
            create_private_dir(&folder)
                .and_then(|()| write_private(&path, page))
                .map_err(WikiError::io(&path))?;
            Ok(path.into_string())
        };
        pages.into_iter().map(keep).collect()
    }

    /// A page names its revision, so each page whose revision has a new id is written again.
    fn replace_pages(
        &self,
        before: &BTreeMap<EntryId, &Version>,
        after: &BTreeMap<EntryId, &Version>,
    ) -> Result<(), WikiError> {
        let rows: HashMap<_, _> = self.catalog.heads().map(|row| (row.id, row)).collect();
        let placement = |(id, version): (&EntryId, &&'_ Version)| {
            let (old, row) = (before.get(id)?, rows.get(id)?);
            let file = file_for(&version.entry, Some((&row.name, &row.file)));
            let before = Some((row.file.clone(), Some(old.entry.clone())));
            (row.is_live() && old.revision != version.revision).then_some((*id, file, before))
        };
        let placements = after.iter().filter_map(placement);
        let placements = Vec::from_iter(placements.map(|(id, file, before)| Placement {
            version: after[&id],
            file,
            before,
        }));
        self.folder.pages().place(&placements)?;
        let gone =
            (placements.iter()).filter_map(|it| Some((it.before.as_ref()?.0.as_str(), None)));
        let live = (placements.iter()).map(|it| (it.file.as_str(), Some(&it.version.entry)));
        let listed = Vec::from_iter(gone.chain(live));
        listing::update(
            &self.folder.root,
            self.folder.listing,
            self.folder.project.is_none(),
            &listed,
        )
    }
}

fn heads<'a>(history: impl IntoIterator<Item = &'a Version>) -> BTreeMap<EntryId, &'a Version> {
    history.into_iter().map(|it| (it.entry.id, it)).collect()
}

fn unpushed_prefix(purge: &Purge) -> String {
    format!("unpushed-{}-", purge.change.receipt.code)
}

fn files_in(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let files = folder.read_dir_utf8().into_iter().flatten().flatten();
    let mut files = Vec::from_iter(files.map(camino::Utf8DirEntry::into_path));
    files.sort();
    files
}

fn read(path: &Utf8Path) -> Option<String> {
    // A journal that was set aside may be long, and damaged.
    let bytes = read_limited(path, 64 * MOST_PAGE_BYTES).ok()?;
    Some(text::decode(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into_owned()))
}

fn holds(path: &Utf8Path, purge: &Purge) -> bool {
    let name = path.file_name().unwrap_or_default();
    read(path).is_some_and(|text| purge.out_of(&text) != text || purge.out_of_name(name) != name)
}

fn scrub_file(path: &Utf8Path, purge: &Purge) -> io::Result<()> {
    let Some(text) = read(path).filter(|_| holds(path, purge)) else {
        return Ok(());
    };
    let name = path.file_name().unwrap_or_default();
    // A draft is named after a revision that is gone.
    if name.starts_with("draft-") && path.parent().is_some_and(|it| it.ends_with(STATE_DIR)) {
        return remove(path);
    }
    write_atomic(path, purge.out_of(&text))?;
    let mut new = purge.out_of_name(name);
    if new == name {
        return Ok(());
    }
    while path.with_file_name(&new).exists() {
        new.insert_str(0, "purged-");
    }
    fs::rename(path, path.with_file_name(new))
}
