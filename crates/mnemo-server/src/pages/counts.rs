//! The numbers in the menu. Every page shows them, so they are kept until a wiki changes.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};

use mnemo_entry::ProjectKey;
use mnemo_index::NewsFilter;
use mnemo_orchestrator::{Memory, NewsMarks, Proposed};

use super::problem::Problem;
use super::site::{Tidied, TidyJob};
use super::visit::Visit;

/// The longest that a page waits for a new tidy count. Past that, it shows the last one.
const PATIENCE: Duration = Duration::from_millis(300);
/// The same while there is no last one.
const FIRST_PATIENCE: Duration = Duration::from_millis(1500);
/// A tidy count is not repeated until this many times its duration has passed.
const PAUSE: u32 = 10;

/// How many items each page lists.
#[derive(Debug, Default, Clone, Copy)]
pub(super) struct Counts {
    pub(super) news: usize,
    pub(super) review: usize,
    pub(super) conflicts: usize,
    pub(super) tidy: usize,
    /// Whether a wiki has changed since `tidy` was counted.
    pub(super) is_tidy_old: bool,
}

/// The last counts of each viewer in each project.
#[derive(Debug, Default, Clone)]
pub(crate) struct CountCache(Arc<Mutex<Cached>>);

type Whose = (String, Option<ProjectKey>);

#[derive(Debug, Default)]
struct Cached {
    /// All but the tidy count, with the state of the wikis and the news marks that they hold for.
    quick: HashMap<Whose, (String, NewsMarks, Counts)>,
    tidy: HashMap<Whose, TidyCount>,
    /// One thread counts at a time, however many pages are asked for.
    counter: Option<std::thread::JoinHandle<()>>,
}

#[derive(Debug, Clone)]
struct TidyCount {
    state: String,
    items: usize,
    took: Duration,
    at: Instant,
}

impl CountCache {
    fn lock(&self) -> MutexGuard<'_, Cached> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn run_tidy(&self, whose: Whose, state: String, job: TidyJob) -> Result<Tidied, Problem> {
        let start = Instant::now();
        let tidied = job();
        let count = TidyCount {
            state,
            items: tidied.as_ref().map_or(0, |(items, _)| items.len()),
            took: start.elapsed(),
            at: Instant::now(),
        };
        let mut cached = self.lock();
        // The Tidy page may have overtaken a count in the background.
        let is_later = |known: &TidyCount| known.at - known.took > start;
        if !cached.tidy.get(&whose).is_some_and(is_later) {
            cached.tidy.insert(whose, count);
        }
        tidied
    }

    /// Starts a count unless one is running. The receiver disconnects when it is done.
    fn start_tidy(&self, whose: Whose, state: String, job: TidyJob) -> mpsc::Receiver<()> {
        let (running, done) = mpsc::channel();
        let (mut cached, cache) = (self.lock(), self.clone());
        if cached.counter.as_ref().is_none_or(|it| it.is_finished()) {
            let count = move || {
                let _ = cache.run_tidy(whose, state, job);
                cache.lock().counter = None;
                drop(running);
            };
            cached.counter = std::thread::Builder::new().spawn(count).ok();
        }
        done
    }
}

impl Visit<'_> {
    pub(super) fn counts(&self) -> Result<Counts, Problem> {
        let (memory, cache) = (self.memory()?, self.site.counts());
        let (state, marks) = (memory.current_state()?, self.site.news_marks(&memory)?);
        let known = cache.lock().quick.get(&self.whose()).cloned();
        let mut counts = match known.filter(|known| (&known.0, &known.1) == (&state, &marks)) {
            Some((_, _, counts)) => counts,
            None => quick_counts(&memory, &marks)?,
        };
        let known = (state.clone(), marks, counts);
        cache.lock().quick.insert(self.whose(), known);
        if let Some(last) = self.tidy_count(memory, &state)? {
            (counts.tidy, counts.is_tidy_old) = (last.items, last.state != state);
        }
        Ok(counts)
    }

    /// The tidy queue, for its page.
    pub(super) fn tidy(&self) -> Result<Tidied, Problem> {
        let memory = self.memory()?;
        memory.refresh()?;
        let (state, job) = (memory.state()?, self.site.tidy(memory)?);
        self.site.counts().run_tidy(self.whose(), state, job)
    }

    /// Tidy reads every entry and runs git, so a page waits for it only where it is quick.
    fn tidy_count(&self, memory: Arc<Memory>, state: &str) -> Result<Option<TidyCount>, Problem> {
        let cache = self.site.counts();
        let last = || cache.lock().tidy.get(&self.whose()).cloned();
        let is_quick = last().is_none_or(|last| last.took < PATIENCE);
        let is_due = last().is_none_or(|last| {
            let has_paused = last.at.elapsed() > last.took * PAUSE;
            match last.state == state {
                // The checkout can change while the wikis do not.
                true => has_paused && self.viewer.is_local(),
                // Only a server has so many writers that counting would never rest.
                false => has_paused || is_quick || self.viewer.is_local(),
            }
        });
        if is_due {
            let patience = match last() {
                None => FIRST_PATIENCE,
                Some(_) if is_quick => PATIENCE,
                Some(_) => Duration::ZERO,
            };
            let done = cache.start_tidy(self.whose(), state.to_owned(), self.site.tidy(memory)?);
            let _ = done.recv_timeout(patience);
        }
        Ok(last())
    }

    fn whose(&self) -> Whose {
        (self.viewer.name.clone(), self.project_key().cloned())
    }
}

fn quick_counts(memory: &Memory, marks: &NewsMarks) -> Result<Counts, Problem> {
    let (mut new, mut conflicts) = (NewsFilter::default(), memory.filter());
    new.only_new = true;
    (conflicts.conflicts_only, conflicts.one_version) = (true, true);
    Ok(Counts {
        news: memory.news_feed(&new, marks)?.groups().len(),
        review: Proposed::grouped(&memory.proposals()?).len()
            + memory.unreviewed_without_refresh()?.len(),
        conflicts: memory.count(&conflicts)?,
        ..Counts::default()
    })
}
