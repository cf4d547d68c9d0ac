//! Which files have changed, as the operating system tells it, so that a long-lived process need not scan.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use camino::{Utf8DirEntry, Utf8Path, Utf8PathBuf};
use mnemo_entry::note::markdown_stem;
use mnemo_wiki::Notice;

use crate::STATE_DIR;

/// If a mark takes longer to be heard of, the folder is scanned.
const PATIENCE: Duration = Duration::from_millis(100);
const MOST_NAMED: usize = 4000;

/// Watches the folders of the wikis that are [given it](crate::FolderWiki::with_watcher), for as long as a clone of it lives.
#[derive(Clone, Default)]
pub struct Watcher(Arc<Mutex<HashMap<Utf8PathBuf, Watch>>>);

impl std::fmt::Debug for Watcher {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Watcher")
    }
}

struct Watch {
    _events: Box<dyn Send>,
    /// The paths below the wiki that have changed. `None` if some went unheard, or there are many.
    changed: Arc<Mutex<Option<HashSet<PathBuf>>>>,
    marks: Receiver<PathBuf>,
    /// What the last scan left out, if it found nothing else.
    clean: Option<Vec<Notice>>,
}

impl Watcher {
    /// Gives the notices of the last scan, if `is_known` says so of the files that have changed since. Else it calls `scan`,
    /// which gives them if all is as the catalog has it.
    pub(crate) fn check<E>(
        &self,
        root: &Utf8Path,
        is_known: impl FnOnce(&[&str]) -> Result<bool, E>,
        scan: impl FnOnce() -> Result<Option<Vec<Notice>>, E>,
    ) -> Result<Option<Vec<Notice>>, E> {
        let mut watches = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let heard = watches
            .remove(root)
            .and_then(|watch| Some((watch.changes(root)?, watch)));
        let Some((changed, mut watch)) = heard.or_else(|| Some((None, Watch::start(root)?))) else {
            return scan();
        };
        let files: Option<Vec<String>> = changed.and_then(|paths| {
            paths
                .iter()
                .map(|path| Some(path.to_str()?.replace(std::path::MAIN_SEPARATOR, "/")))
                .collect()
        });
        let is_clean = match files.filter(|_| watch.clean.is_some()) {
            Some(files) => {
                files.is_empty() || is_known(&Vec::from_iter(files.iter().map(String::as_str)))?
            }
            None => false,
        };
        if !is_clean {
            watch.clean = scan()?;
            if reads_through_link(root) {
                let notices = watch.clean.take();
                watches.insert(root.to_owned(), watch);
                return Ok(notices);
            }
        }
        Ok(watches
            .entry(root.to_owned())
            .or_insert(watch)
            .clean
            .clone())
    }
}

/// Whether a page or an area is a link. Links are not watched, since one may lead to a tree of any size, so such a wiki is always scanned.
fn reads_through_link(root: &Utf8Path) -> bool {
    let listed = |folder: &Utf8Path| folder.read_dir_utf8().into_iter().flatten().flatten();
    let is_link = |found: &Utf8DirEntry| found.file_type().is_ok_and(|kind| kind.is_symlink());
    let has_linked_page = |folder: &Utf8Path| {
        listed(folder).any(|found| is_link(&found) && markdown_stem(found.file_name()).is_some())
    };
    let areas = root.join("areas");
    areas.is_symlink()
        || has_linked_page(root)
        || listed(&areas).any(|area| is_link(&area) || has_linked_page(area.path()))
}

impl Watch {
    fn start(root: &Utf8Path) -> Option<Self> {
        let top = Some(root)
            .filter(|root| root.join(STATE_DIR).is_dir())?
            .canonicalize()
            .ok()?;
        let (changed, (marked, marks)) = (Arc::new(Mutex::new(Some(HashSet::new()))), channel());
        let (heard, folder, own) = (
            Arc::clone(&changed),
            top.clone(),
            format!("mark-{}-", std::process::id()),
        );
        let events = listen(&top, move |path, is_write| {
            let mut heard = heard.lock().unwrap_or_else(PoisonError::into_inner);
            let Some(path) = path.map(|path| path.strip_prefix(&folder).unwrap_or(path)) else {
                return *heard = None;
            };
            match path.strip_prefix(STATE_DIR) {
                Ok(name) if name.to_string_lossy().starts_with(&own) => {
                    drop(marked.send(name.to_owned()))
                }
                Ok(name) if name.as_os_str() == "journal" && !is_write => *heard = None,
                Ok(_) => {}
                Err(_) => heard
                    .iter_mut()
                    .for_each(|heard| _ = heard.insert(path.to_owned())),
            }
            heard.take_if(|heard| heard.len() > MOST_NAMED);
        })?;
        Some(Self {
            _events: events,
            changed,
            marks,
            clean: None,
        })
    }

    /// Events come late, but in order: once a file that is made now is heard of, so is every earlier edit. `None` if it never is.
    fn changes(&self, root: &Utf8Path) -> Option<Option<HashSet<PathBuf>>> {
        let name = format!(
            "mark-{}-{:x}",
            std::process::id(),
            u64::from_le_bytes(mnemo_host::random_bytes().ok()?)
        );
        let mark = root.join(STATE_DIR).join(&name);
        std::fs::File::create_new(&mark).ok()?;
        let is_heard = std::iter::from_fn(|| self.marks.recv_timeout(PATIENCE).ok())
            .any(|heard| heard.as_os_str() == name.as_str());
        let _ = std::fs::remove_file(mark);
        is_heard.then(|| {
            self.changed
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .replace(HashSet::new())
        })
    }
}

/// Until the result is dropped, calls `hear` with each path that changes and whether only its content did, or with none if events were lost.
#[cfg(feature = "watch")]
fn listen(
    top: &Path,
    hear: impl Fn(Option<&Path>, bool) + Send + 'static,
) -> Option<Box<dyn Send>> {
    use notify::event::ModifyKind;
    use notify::{
        Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _,
    };

    let pass_on =
        move |event: notify::Result<Event>| match event.ok().filter(|event| !event.need_rescan()) {
            Some(event) => event.paths.iter().for_each(|path| {
                hear(
                    Some(path),
                    matches!(
                        event.kind,
                        EventKind::Modify(ModifyKind::Data(_) | ModifyKind::Any)
                    ),
                )
            }),
            None => hear(None, false),
        };
    let watching = RecommendedWatcher::new(
        pass_on,
        Config::default()
            .with_event_kinds(EventKindMask::CORE)
            .with_follow_symlinks(false),
    )
    .and_then(|mut events| events.watch(top, RecursiveMode::Recursive).map(|()| events));
    Some(Box::new(
        watching
            .inspect_err(|error| tracing::debug!("cannot watch {}: {error}", top.display()))
            .ok()?,
    ))
}

#[cfg(not(feature = "watch"))]
fn listen(_: &Path, _: impl Fn(Option<&Path>, bool) + Send + 'static) -> Option<Box<dyn Send>> {
    None
}
