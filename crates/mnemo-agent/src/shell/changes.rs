//! The files that a command line deleted, moved or edited in place.

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_host::{Fate, FileChange};

use super::{Script, Simple};

impl Script {
    /// What its words say. `folder` is where the shell was before it, or is now. If it `failed`, only git can tell.
    pub(crate) fn changes(&self, folder: &Utf8Path, failed: bool) -> Vec<FileChange> {
        let (mut changes, mut current) = (Vec::new(), folder.to_owned());
        for command in &self.commands {
            if let ("cd", Some(target)) = (command.program(), command.words.last())
                && current.join(target).is_dir()
            {
                current.push(target);
            }
            changes.extend(command.changes(&current));
        }
        for change in changes.iter_mut().filter(|_| failed) {
            if change.fate == Fate::Deleted {
                change.fate = Fate::Unknown;
            }
        }
        changes
    }
}

impl Simple {
    fn changes(&self, folder: &Utf8Path) -> Vec<FileChange> {
        let (mut folder, mut words) = (folder.to_owned(), self.words.iter().map(String::as_str));
        let mut verb = words.next().and_then(|path| path.rsplit('/').next());
        if verb == Some("git") {
            verb = words.next();
            while let Some(option) = verb.filter(|word| word.starts_with('-')) {
                match option {
                    "-C" => folder.push(words.next().unwrap_or_default()),
                    "-c" => _ = words.next(),
                    _ => {}
                }
                verb = words.next();
            }
        }
        let (options, names): (Vec<&str>, Vec<&str>) =
            words.partition(|word| word.starts_with('-'));
        let has = |letter, long| {
            let is_short = |it: &str| !it.starts_with("--") && it.contains(letter);
            options
                .iter()
                .any(|it| is_short(it) || it.starts_with(long))
        };
        let paths = Vec::from_iter(names.iter().map(|name| folder.join(name)));
        match verb.unwrap_or_default().to_lowercase().as_str() {
            "rm" | "unlink" | "remove-item" | "del" => {
                // With `-f`, or as a pattern, the file may never have been there.
                let is_sure = |path: &Utf8Path| {
                    !has('f', "--force") && !path.as_str().contains(['*', '?', '$'])
                };
                let fate = |path: &Utf8Path| {
                    if is_sure(path) {
                        Fate::Deleted
                    } else {
                        Fate::Unknown
                    }
                };
                paths
                    .iter()
                    .map(|path| FileChange::new(path, fate(path)))
                    .collect()
            }
            "mv" | "move-item" | "rename-item" => match paths.split_last() {
                Some((target, sources)) => {
                    sources.iter().filter_map(|it| moved(it, target)).collect()
                }
                None => Vec::new(),
            },
            "sed" | "gsed" | "perl" if has('i', "--in-place") => {
                let files = paths.into_iter().filter(|path| path.is_file());
                files
                    .map(|path| FileChange::new(path, Fate::Unknown))
                    .collect()
            }
            _ => Vec::new(),
        }
    }
}

/// `None` if nothing arrived.
fn moved(source: &Utf8PathBuf, target: &Utf8Path) -> Option<FileChange> {
    if source.as_str().contains(['*', '?']) {
        return Some(FileChange::new(source, Fate::Unknown));
    }
    let places = [target.join(source.file_name()?), target.to_owned()];
    let place = places.into_iter().find(|place| place.exists())?;
    Some(FileChange::new(source, Fate::Moved(place)))
}
