//! Keeps a note on one file from being told about its namesake in another area or a nested repository.
//!
//! A note of an area cites files as they are seen from the area's folder, so `src/retry.py` means that area's own.

use camino::Utf8Path;
use mnemo_code::anchors::{self, Style, comparable_path};
use mnemo_code::{Codebase, TouchedFile};
use mnemo_entry::Area;
use mnemo_host::fs::resolve_existing;
use mnemo_index::{Areas, Certainty, Cue, Filter, Offer, Row, Topic};
use mnemo_orchestrator::Memory;

use crate::{Declaration, Error, Local};

/// Which area each folder of a checkout belongs to.
pub struct AreaMap<'a> {
    local: &'a Local,
    code: &'a Codebase<'a>,
    memory: &'a Memory,
    declared: Option<Declaration>,
}

impl<'a> AreaMap<'a> {
    /// With a broken `.mnemo.json` there are no areas.
    pub fn new(local: &'a Local, code: &'a Codebase<'a>, memory: &'a Memory) -> Self {
        Self {
            local,
            code,
            memory,
            declared: local.declaration().ok().flatten(),
        }
    }

    /// The entries that pass `filter` and may be about these files. One may come twice.
    pub fn offers(
        &self,
        files: &[TouchedFile],
        topic: &Topic,
        filter: &Filter,
        is_wanted: impl Fn(&Offer) -> bool,
    ) -> Result<Vec<Offer>, Error> {
        let ask = |folder: &str, seen: &[TouchedFile], filter: &Filter| {
            let patterns = self.memory.ambiguous_anchors(seen)?;
            let cue = Cue::Files {
                files: seen,
                topic,
                counts: &self.code.count_paths_in(folder, patterns, files),
            };
            Ok::<_, Error>(self.memory.offers(cue, filter, &is_wanted)?.entries)
        };
        let mut offers = ask("", files, filter)?;
        offers.retain(|offer| self.may_be_about_its_file(offer));
        for (area, folder) in self.declared.iter().flat_map(|it| &it.areas) {
            let folder = Vec::from_iter(folder).join("/");
            let own = (files.iter()).filter(|file| self.area_of(file.path()) == Some(area));
            let seen = Vec::from_iter(own.filter_map(|file| file.seen_from(&folder)));
            if seen.is_empty() {
                continue;
            }
            let mut filter = filter.clone();
            filter.areas = Areas::Only(area.clone());
            for mut offer in ask(&folder, &seen, &filter)? {
                offer.file = offer.file.map(|file| format!("{folder}/{file}"));
                offers.extend(self.may_be_about_its_file(&offer).then_some(offer));
            }
        }
        Ok(offers)
    }

    /// Drops the offers for a failure that are about another area's namesake of a file in the `report`.
    /// The command ran in `folder`, and `report` is its line and its output.
    pub fn keep_for_failure(&self, offers: &mut Vec<Offer>, folder: &Utf8Path, report: &str) {
        let (folder, report) = (resolve_existing(folder), report.replace('\\', "/"));
        let inside = folder.strip_prefix(self.local.checkout.worktree_top());
        let running = inside.ok().and_then(|it| self.area_of(it.as_str()));
        let mut involved = Vec::from_iter(running.or(self.memory.area()));
        for (area, folder) in self.declared.iter().flat_map(|it| &it.areas) {
            let named = format!("{}/", Vec::from_iter(folder).join("/"));
            involved.extend(report.contains(&named).then_some(area));
        }
        offers.retain(|offer| {
            let is_other = |area: &&Area| !involved.is_empty() && !involved.contains(area);
            let Some(area) = offer.row.area.as_ref().filter(is_other) else {
                return true;
            };
            let mut names = Vec::new();
            anchors::find(
                &words_of(&offer.row, &offer.text),
                |_| false,
                |style, cited, _| {
                    names.extend((style == Style::Path).then(|| name_of(cited).to_owned()))
                },
            );
            !(names.iter()).any(|name| report.contains(name) && self.has_file(area, name))
        });
    }

    fn may_be_about_its_file(&self, offer: &Offer) -> bool {
        let Some(file) = &offer.file else {
            return true;
        };
        self.may_be_about(&offer.row, &offer.text, file)
            || (offer.certainty == Some(Certainty::StatedPath)
                && self.states_place(&offer.row, file))
    }

    /// Whether an entry that seems to be about `file`, a path from the top, can mean this one.
    pub(crate) fn may_be_about(&self, row: &Row, text: &str, file: &str) -> bool {
        let says = |words: &str| words_of(row, text).contains(words);
        if self.nested_repository(file).is_some_and(|name| !says(name)) {
            return false;
        }
        let holder = self.area_of(file);
        let is_other = |area: &&Area| holder != Some(*area) && self.folders(area).next().is_some();
        let Some(area) = row.area.as_ref().filter(is_other) else {
            return true;
        };
        let top = self.local.checkout.worktree_top();
        if self
            .folders(area)
            .any(|it| top.join(it).join(file).exists())
        {
            return false;
        }
        let name = name_of(file);
        (file.contains('/') && says(file))
            || ((holder.is_none() || says(name)) && !self.has_file(area, name))
    }

    /// Whether one of the entry's globs leads from the top to where `file` is, and so was not written from inside its area.
    fn states_place(&self, row: &Row, file: &str) -> bool {
        let (Some((first, _)), Ok(Some(found))) =
            (file.split_once('/'), self.memory.get(row.space, row.id))
        else {
            return false;
        };
        let top = self.local.checkout.worktree_top();
        let mut own = row.area.iter().flat_map(|area| self.folders(area));
        let starts_there =
            |glob: &String| glob.trim_start_matches('/').split('/').next() == Some(first);
        found.entry().paths().iter().any(starts_there)
            && !own.any(|folder| top.join(folder).join(file).exists())
    }

    /// The name of the folder of a submodule or a clone that holds `file`.
    fn nested_repository<'f>(&self, file: &'f str) -> Option<&'f str> {
        let top = self.local.checkout.worktree_top();
        let mut folders = Utf8Path::new(file).ancestors().skip(1);
        folders
            .find(|it| top.join(it).join(".git").exists())?
            .file_name()
    }

    fn has_file(&self, area: &Area, name: &str) -> bool {
        self.folders(area).any(|folder| {
            let pattern = format!("/{}\n", comparable_path(name));
            let folder = Vec::from_iter(folder).join("/");
            let counts = self.code.count_paths_in(&folder, vec![pattern], &[]);
            counts.values().any(|count| *count > 0)
        })
    }

    fn area_of(&self, path: &str) -> Option<&Area> {
        self.declared.as_ref()?.area_of(path.into())
    }

    fn folders(&self, area: &Area) -> impl Iterator<Item = &Utf8Path> {
        let all = self.declared.iter().flat_map(|it| &it.areas);
        all.filter(move |(name, _)| name == area)
            .map(|(_, folder)| folder.as_path())
    }
}

fn words_of(row: &Row, text: &str) -> String {
    let description = row.description.as_deref().unwrap_or_default();
    format!("{}\n{description}\n{text}", row.title)
}

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
