//! The queue of entries that need a look, with what only this machine knows, and the one code that undoes a tidying.

use std::time::Duration;

use mnemo_entry::{Finding, Timestamp};
use mnemo_index::{LogFilter, Row};
use mnemo_orchestrator::{Reason, TidyItem};
use mnemo_wiki::{Code, Receipt};
use serde::{Deserialize, Serialize};

use crate::drift::Coverage;
use crate::usage::Usage;
use crate::verdicts::KeptHere;
use crate::{Access, Dated, Error, Session};

const TIME_TO_CHECK: Duration = Duration::from_secs(20);
/// After this long without a change, a tidying is over.
const IDLE_MILLIS: i64 = 30 * 60_000;

/// A run of changes that one receipt code undoes together.
#[derive(Serialize, Deserialize)]
struct Tidying {
    code: Code,
    items: u32,
    last: Timestamp,
}

/// The entries that need a look.
#[derive(Debug, Default)]
pub struct TidyQueue {
    /// Each entry once, the most pressing first.
    pub items: Vec<TidyItem>,
    /// How far the check against the code got. If it was cut short, stale entries are missing.
    pub coverage: Coverage,
}

impl Session {
    /// The entries that need a look, each once, the most pressing first.
    pub fn tidy(&self) -> Result<TidyQueue, Error> {
        self.tidy_within(TIME_TO_CHECK)
    }

    /// The same, with this much time for the check against the code. A background process does the rest.
    pub fn tidy_within(&self, time: Duration) -> Result<TidyQueue, Error> {
        let (local, memory) = (self.local(), self.memory());
        let mut items = memory.tidy_items()?;
        let mut rows = memory.list_without_refresh(&memory.filter())?;
        let entries: Vec<Dated> = rows.iter().map(Dated::from).collect();
        let checked = local.check_code(memory, &entries, Access::TimeLimited(time));
        if checked.coverage.cut_short
            && let Some(project) = memory.project()
        {
            local.background().after_start(project, true);
        }
        for (row, drift) in rows.iter_mut().zip(checked.drift) {
            row.drift = drift;
        }
        let (usage, kept) = (local.usage(memory.project()), local.kept_here(memory));
        for item in unused(&rows, &usage) {
            let found = memory.get(item.entry.space, item.entry.id)?;
            if found.is_some_and(|found| !memory.has_verdict(&found, Finding::Unwanted)) {
                items.push(item);
            }
        }
        items.extend(self.passed_rules(&rows)?);
        items.retain(|item| !is_settled(item, &kept));
        items.extend(self.branch_items()?);
        items.extend(stale(rows, &usage));
        Ok(TidyQueue {
            items: TidyItem::ranked(items),
            coverage: checked.coverage,
        })
    }

    /// Begins a tidying by this process's agent, unless one is under way, and gives the code that undoes all of it.
    pub fn begin_tidying(&self) -> Result<Receipt, Error> {
        let random = || mnemo_host::random_bytes().map_err(Error::io("the system's random source"));
        let (code, items) = self.tidying()?.map_or_else(
            || random().map(|bytes| (Code::from_bytes(bytes), 0)),
            |open| Ok((open.code, open.items)),
        )?;
        self.save_tidying(&Tidying {
            code,
            items,
            last: self.memory().now(),
        })?;
        Ok(code.into())
    }

    /// If a tidying is under way, this session for its next change.
    pub fn within_tidying(&self) -> Result<Option<Self>, Error> {
        let Some(Tidying { code, items, .. }) = self.tidying()? else {
            return Ok(None);
        };
        self.save_tidying(&Tidying {
            code,
            items: items + 1,
            last: self.memory().now(),
        })?;
        self.with_receipt(Receipt::item(code, items + 1)).map(Some)
    }

    fn tidying(&self) -> Result<Option<Tidying>, Error> {
        let open = self.agent_record("tidying").load::<Tidying>();
        let Some(open) =
            open.filter(|open| self.memory().now().millis() - open.last.millis() < IDLE_MILLIS)
        else {
            return Ok(None);
        };
        Ok((!self.is_undone(open.code)?).then_some(open))
    }

    /// Whether all the writes of `code` were undone at once.
    pub(crate) fn is_undone(&self, code: Code) -> Result<bool, Error> {
        let mut filter = LogFilter::default();
        filter.undoes = Some(code.into());
        let undos = self.memory().log(&filter)?;
        Ok(undos.iter().any(|undo| undo.change.undoes == filter.undoes))
    }

    /// A record of this process's agent, which may start its tools anew in the middle of a chat.
    pub(crate) fn agent_record(&self, kind: &str) -> crate::Record {
        #[cfg(unix)]
        let agent = std::os::unix::process::parent_id();
        #[cfg(not(unix))]
        let agent = std::process::id();
        let project = self.local().cache_name(self.memory().project());
        let chat = self.local().data().store().chat(&format!("agent {agent}"));
        chat.record(&format!("{kind}-{project}.json"))
    }

    fn save_tidying(&self, tidying: &Tidying) -> Result<(), Error> {
        let record = self.agent_record("tidying");
        record.save(tidying).map_err(Error::io(record.path()))
    }
}

fn is_settled(TidyItem { entry, other, .. }: &TidyItem, kept: &KeptHere) -> bool {
    match other {
        _ if entry.conflicted => false,
        Some(other) => kept.has_pair(entry, other.id, other.updated),
        None => kept.has(entry.id, entry.updated),
    }
}

/// The entries that no chat has had, the oldest first.
fn unused(rows: &[Row], usage: &Usage) -> Vec<TidyItem> {
    let Some((first_chat, last_chat)) = usage.chats else {
        return Vec::new();
    };
    // An agent loads its instruction files itself, and what is newer than the last chat has had no chance.
    let is_unused = |row: &&Row| {
        !usage.counts.contains_key(&row.id)
            && row.updated < last_chat
            && !row.pinned
            && row.surface != Some(mnemo_entry::Surface::Instructions)
    };
    let evidence = format!(
        "no chat on this machine has got it, and nobody has read it here, since {}",
        first_chat.date()
    );
    let unused = rows.iter().rev().filter(is_unused);
    unused
        .map(|row| TidyItem::new(Reason::Unused, row.clone(), &evidence))
        .collect()
}

/// The entries that the code has moved on from, the most used first.
fn stale(mut rows: Vec<Row>, usage: &Usage) -> impl Iterator<Item = TidyItem> {
    rows.retain(|row| !row.drift.is_empty());
    rows.sort_by_key(|row| std::cmp::Reverse(usage.counts.get(&row.id).copied()));
    rows.into_iter().map(|row| {
        let flags: Vec<String> = row.drift.iter().map(ToString::to_string).collect();
        TidyItem::new(Reason::Stale, row, &flags.join("; "))
    })
}
