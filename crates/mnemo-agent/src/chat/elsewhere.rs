//! Takes each file and command of a moment to the repository that holds it.

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_adapters::Moment;
use mnemo_entry::{Key, ProjectKey};
use mnemo_host::fs::resolve_existing;
use mnemo_host::{Fate, FileChange};
use mnemo_local::{Error, Local};

use super::Chat;
use crate::frame::{defuse, units};
use crate::shell::{self, Script};

/// Once a moment has told this much, a further repository's notes might not fit. They come at its next touch.
const FULL_UNITS: usize = 3000;
/// A prompt waits while each of these repositories is searched.
const MOST_SEARCHED: usize = 8;

/// What a moment has touched in one repository.
#[derive(Default)]
struct Share {
    /// `None` for the chat's own.
    visited: Option<Local>,
    files: Vec<Utf8PathBuf>,
    changes: Vec<FileChange>,
    runs_command: bool,
}

impl Chat<'_> {
    /// Like [`tell`](Self::tell), but each file's notes come from the connected repository that holds it, and a
    /// command's from the one that it runs in. The first touch of another project brings its agreements.
    pub fn tell_anywhere(&self, moment: Moment<'_>) -> Result<Option<String>, Error> {
        let (mut files, mut changes, mut runs_in) = (Vec::new(), Vec::new(), None);
        match moment {
            Moment::Files(paths) => files = paths.to_vec(),
            Moment::Edited(edited) => changes = edited.to_vec(),
            Moment::Command {
                line,
                folder,
                output,
                failed,
            } => {
                let (home, script) = (self.local.host().home(), Script::parse(line));
                files = shell::files(line, folder, home);
                changes = script.changes(
                    folder,
                    failed == Some(true) || output.contains("No such file"),
                );
                runs_in = Some(shell::working_folder(line, folder, home));
            }
            Moment::Knows(key) => return self.on_knowing_anywhere(key).map(|()| None),
            _ => return self.tell(moment),
        }
        let shares = self.shares(files, changes, runs_in.as_deref());
        let is_all_own = shares.iter().all(|it| it.visited.is_none());
        let mut texts: Vec<String> = Vec::new();
        for share in &shares {
            let taken = self.taken + texts.iter().map(|it| units(it) + 1).sum::<usize>();
            let local = share.visited.as_ref().unwrap_or(self.local);
            // In a repository that is not connected, a command still calls for the user's personal notes.
            let is_personal = share.runs_command && self.local.connected().is_some();
            if taken > FULL_UNITS || (local.connected().is_none() && !is_personal) {
                continue;
            }
            let chat = Chat {
                local,
                taken,
                runs_in: runs_in.as_deref(),
                ..*self
            };
            match share.visited {
                None if is_all_own => texts.extend(chat.tell(moment)?),
                None => texts.extend(chat.tell_share(share, moment)?),
                // A fault in another repository must not cost the chat its own notes.
                Some(_) => texts.extend(chat.tell_on_visit(share, moment).unwrap_or_default()),
            }
        }
        Ok((!texts.is_empty()).then(|| texts.join("\n")))
    }

    /// What the repositories below a parent folder have for this prompt. Those that the chat has touched are asked first.
    pub(crate) fn recall_below(&self, prompt: &str) -> Result<Option<String>, Error> {
        let mut below = self.local.repositories_below();
        if below.is_empty() {
            return Ok(None);
        }
        self.see_stops()?;
        let visited = self.local.visited_by(self.id);
        below.sort_by_key(|one| visited.iter().all(|it| it.connected() != one.connected()));
        let mut texts: Vec<String> = Vec::new();
        for (at, local) in below.iter().take(MOST_SEARCHED).enumerate() {
            let taken = self.taken + texts.iter().map(|it| units(it) + 1).sum::<usize>();
            if taken <= FULL_UNITS {
                // A fault in one repository must not cost the chat the others' entries.
                let chat = Chat {
                    local,
                    taken,
                    ..*self
                };
                texts.extend(chat.recall_on_visit(prompt, at == 0).unwrap_or_default());
            }
        }
        Ok((!texts.is_empty()).then(|| texts.join("\n")))
    }

    fn recall_on_visit(&self, prompt: &str, is_new: bool) -> Result<Option<String>, Error> {
        let project = self.local.connected();
        let Some(project) = project.filter(|it| !self.local.background().takes_over_recovery(it))
        else {
            return Ok(None);
        };
        let (memory, lead) = (self.memory()?, lead(self.local, project));
        let taken = self.taken + units(&lead) + 1;
        let filter = self.filter_for_prompt(&memory);
        let notes = Chat { taken, ..*self }.recall(prompt, &memory, &filter, is_new)?;
        Ok(notes.map(|notes| format!("{lead}\n{notes}")))
    }

    fn shares(
        &self,
        files: Vec<Utf8PathBuf>,
        changes: Vec<FileChange>,
        runs_in: Option<&Utf8Path>,
    ) -> Vec<Share> {
        let mut shares = Vec::new();
        if let Some(folder) = runs_in {
            self.share_of(&mut shares, folder).runs_command = true;
        }
        for file in files {
            self.share_of(&mut shares, &file).files.push(file.clone());
        }
        for mut change in changes {
            if let Fate::Moved(target) = &change.fate {
                self.share_of(&mut shares, target)
                    .files
                    .push(target.clone());
            }
            let share = self.share_of(&mut shares, &change.path);
            // A file that has gone no longer tells which checkout its path leads into.
            change.path = resolve_existing(&change.path);
            share.changes.push(change);
        }
        shares
    }

    fn share_of<'s>(&self, shares: &'s mut Vec<Share>, path: &Utf8Path) -> &'s mut Share {
        let visited = self.local.visit(self.id, path);
        let top = |it: &Option<Local>| {
            it.as_ref()
                .map(|it| it.checkout().worktree_top().to_owned())
        };
        let known = shares
            .iter()
            .position(|it| top(&it.visited) == top(&visited));
        let at = known.unwrap_or_else(|| {
            shares.push(Share {
                visited,
                ..Share::default()
            });
            shares.len() - 1
        });
        &mut shares[at]
    }

    fn tell_share(&self, share: &Share, moment: Moment<'_>) -> Result<Option<String>, Error> {
        let mut files = share.files.clone();
        match moment {
            Moment::Command { .. } if share.runs_command => return self.tell(moment),
            Moment::Edited(_) => files.extend(share.changes.iter().map(|it| it.path.clone())),
            _ => {}
        }
        self.after_changes(&share.changes, None, &files)
    }

    fn tell_on_visit(&self, share: &Share, moment: Moment<'_>) -> Result<Option<String>, Error> {
        let Some(project) = self.local.connected() else {
            return self.tell(moment);
        };
        if self.local.background().takes_over_recovery(project) {
            return Ok(None);
        }
        let lead = lead(self.local, project);
        let taken = self.taken + units(&lead) + 1;
        let is_new = self.arrive(project)?;
        let notes = Chat { taken, ..*self }.tell_share(share, moment)?;
        let taken = taken + notes.as_deref().map_or(0, units);
        let agreements = match is_new {
            true => Chat { taken, ..*self }
                .agreements(project)
                .unwrap_or_default(),
            false => None,
        };
        let texts = Vec::from_iter(agreements.into_iter().chain(notes));
        Ok((!texts.is_empty()).then(|| format!("{lead}\n{}", texts.join("\n"))))
    }

    fn on_knowing_anywhere(&self, key: &Key) -> Result<(), Error> {
        let is_of = |local: &Local| {
            local
                .connected()
                .is_some_and(|it| it.as_str() == key.prefix())
        };
        let visited = (!is_of(self.local)).then(|| self.local.visited_by(self.id));
        match visited.iter().flatten().find(|it| is_of(it)) {
            Some(local) => Chat { local, ..*self }.on_knowing(key),
            None if self.local.connected().is_some() => self.on_knowing(key),
            None => Ok(()),
        }
    }
}

/// The line before the entries of another repository's `project`.
fn lead(local: &Local, project: &ProjectKey) -> String {
    let top = local.checkout().worktree_top().as_str();
    let top = defuse(&mnemo_entry::text::one_line(top, 200));
    format!("From the project {project}, whose repository is {top}:")
}
