//! The rules about shell commands: finding them, and telling their writers what they stop.

use mnemo_entry::{CommandPattern, Entry, Surface};
use mnemo_host::Task;
use mnemo_index::{Areas, Lookup, Row, Subagents};

use crate::{Error, Found, Memory, Remark};

/// An entry that stops a command.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Rule {
    /// The entry.
    pub row: Row,
    /// Its pattern that matched.
    pub pattern: CommandPattern,
    /// Which of the simple commands that was.
    pub command: usize,
}

impl Memory {
    /// The rules that match any of these simple commands, newest first, for the main chat or a `subagent`.
    ///
    /// It does not look for hand edits. Unless a pattern matches, that takes a few keyed reads at any size of wiki.
    pub fn rules_for(
        &self,
        commands: &[Vec<String>],
        subagent: Option<&str>,
    ) -> Result<Vec<Rule>, Error> {
        self.level()?;
        let candidates = self.query(|index| index.stopping(&self.labels(), commands))?;
        if candidates.is_empty() {
            return Ok(Vec::new());
        }
        let mut filter = self.filter();
        filter.lookup = Some(Lookup::Ids(candidates));
        filter.areas = Areas::Visible(self.area().cloned());
        filter.subagents = Subagents::Visible(subagent.map(str::to_owned));
        let mut rules = Vec::new();
        for row in self
            .rows(&filter)?
            .into_iter()
            .filter(|row| self.is_bound_by(row))
        {
            // The page may have been edited by hand since the index read it.
            let current = self.get(row.space, row.id)?;
            let mut patterns = current.iter().flat_map(|found| found.entry().stops());
            let first = patterns.find_map(|pattern| {
                Some((commands.iter().position(|it| pattern.matches(it))?, pattern))
            });
            rules.extend(first.map(|(command, pattern)| Rule {
                row,
                pattern,
                command,
            }));
        }
        Ok(rules)
    }

    /// Why an entry does not stop a command that it seems meant to, and how to change that.
    pub(crate) fn unenforced(&self, found: &Found) -> Option<String> {
        let entry = found.entry();
        if let Some(bad) = entry.bad_commands().first() {
            return Some(format!(
                "{bad}; it is ignored until the entry's commands are fixed"
            ));
        }
        let doubtful = Some(entry.doubtful_stops()).filter(|it| !it.is_empty())?;
        // Stated patterns take the place of the derived ones.
        let all = Vec::from_iter(
            entry
                .stops()
                .iter()
                .chain(&doubtful)
                .map(ToString::to_string),
        );
        Some(format!(
            "it may forbid {}, and stops no such command; if it should, use {}",
            CommandPattern::list(&doubtful),
            self.setup
                .wording
                .of(Task::StateCommands(&found.label(), &all))
        ))
    }

    /// Text that nobody has accepted stops only the person who brought it. Of a change that went
    /// around review, the row does not say who that was.
    fn is_bound_by(&self, row: &Row) -> bool {
        let is_own_import =
            || row.surface == Some(Surface::Instructions) && row.editor.is(self.actor());
        !row.unreviewed || row.proposed || is_own_import()
    }
}

/// Refuses an agent's new `commands` that switch a rule off. That is a mute for the whole team.
pub(crate) fn check_new_commands(
    memory: &Memory,
    before: &Entry,
    entry: &Entry,
) -> Result<(), Error> {
    if memory.setup.for_agent && entry.stops().is_empty() && !before.stops().is_empty() {
        return Err(Error::refused(
            "the rule would stop no command, and only a person can switch it off",
            "set narrower commands, or ask the user to set them to none, in a terminal of their own",
        ));
    }
    Ok(())
}

/// Tells a writer what `entry` stops, if that differs from what it did `before`.
pub(crate) fn remark(before: Option<&Entry>, entry: &Entry) -> Option<Remark> {
    let stops = entry.stops();
    if stops.is_empty()
        && before.is_none()
        && (entry.lacks_backticks() || !entry.doubtful_stops().is_empty())
    {
        return Some(Remark::Other(
            "it stops no command; for that, forbid one in backticks and without a condition, or state the entry's commands".to_owned(),
        ));
    }
    if stops == before.map(Entry::stops).unwrap_or_default() {
        return None;
    }
    if stops.is_empty() {
        return Some(Remark::Other("it no longer stops any command".to_owned()));
    }
    let advice = if entry.commands().is_empty() {
        "; that comes from its backticks, unless you state the entry's commands"
    } else if stops.iter().any(CommandPattern::is_exact) {
        "; a pattern without * matches no further arguments"
    } else {
        ""
    };
    let stops = CommandPattern::list(&stops);
    Some(Remark::Other(format!(
        "it stops a chat's first command that matches {stops}{advice}"
    )))
}
