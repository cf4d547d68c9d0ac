//! One random command of one clone.

use std::fs;
use std::io::Write;
use std::time::{Duration, UNIX_EPOCH};

use mnemo_entry::{Entry, EntryId, EntryType, Form, Space, State};
use mnemo_orchestrator::{Command, Destination, Edit, Error, ErrorKind, Layer, NewEntry};
use mnemo_wiki::Receipt;

use super::account::{Account, Words, story, words, words_in};
use super::leaks::{private_words, with_code_name, with_private_matter};
use crate::Clone;

pub struct Turn<'a> {
    pub clone: &'a Clone,
    pub random: &'a mut fastrand::Rng,
    pub account: &'a mut Account,
    pub at: usize,
    pub step: usize,
}

/// What a command may do to the words.
#[derive(Default)]
struct Deed {
    receipt: Option<Receipt>,
    may_remove: Words,
    /// The words that it writes on purpose, beside those that it adds.
    writes: Words,
    is_undo: bool,
}

impl Turn<'_> {
    pub fn take(mut self) {
        let clone = self.clone;
        let spaces = || [Space::Project, Space::Personal].map(|space| clone.entries_in(space));
        let adrift = || {
            clone
                .retirements()
                .into_iter()
                .filter(|(_, end)| *end != State::Live)
        };
        let [project, personal] = spaces();
        let before = [words(&project), words(&personal)];
        // A page comes back for a section that its remover had not seen.
        let pages = project.iter().filter(|entry| entry.form == Form::Page);
        self.account.relied_on.extend(words(pages));
        let was_adrift: Vec<_> = adrift().collect();
        let deed = self.act(&project, &personal);
        let entries = spaces();
        let after = [words(&entries[0]), words(&entries[1])];

        let (had, has) = (&before[0] | &before[1], &after[0] | &after[1]);
        let (seed, step) = (self.account.seed, self.step);
        let taken = &(&had - &has) - &deed.may_remove;
        assert!(
            taken.is_empty(),
            "seed {seed}, step {step}: it also took {taken:?}\n{}",
            story(&[], &*clone.wiki, taken.iter().next().unwrap())
        );
        // Two people can each remove one of a word's two copies.
        let now = |id| entries.iter().flatten().find(|entry| entry.id == id);
        let gone = project
            .iter()
            .chain(&personal)
            .flat_map(|entry| &words([entry]) - &words(now(entry.id)));
        let dropped = gone.filter(|word| deed.may_remove.contains(word)).collect();
        let changed = entries[0]
            .iter()
            .filter(|entry| deed.is_undo && !project.contains(entry));
        let writes = &(&deed.writes | &words(changed)) | &(&after[0] - &before[0]);
        let holders = entries[0]
            .iter()
            .filter(|entry| !words([*entry]).is_disjoint(&writes));
        for name in writes
            .iter()
            .cloned()
            .chain(holders.map(|entry| entry.id.to_string()))
        {
            self.account
                .written
                .entry(name)
                .or_default()
                .push((self.at, step));
        }
        let added = if deed.is_undo {
            &writes | &(&has - &had)
        } else {
            &deed.writes | &(&has - &had)
        };
        self.account
            .receipts
            .extend(deed.receipt.map(|receipt| (receipt, added)));
        self.account.given_up.extend(
            adrift()
                .filter(|one| !was_adrift.contains(one))
                .map(|(id, _)| id),
        );
        self.account.book((self.at, step), &before, &after, dropped);
    }

    fn act(&mut self, project: &[Entry], personal: &[Entry]) -> Deed {
        let mut pick = |entries: &[Entry]| self.random.choice(entries.iter().take(8)).cloned();
        let (Some(one), Some(other), own) = (pick(project), pick(project), pick(personal)) else {
            return self.add();
        };
        let (id, is_of_one) = (one.id.into(), |entry: &&Entry| {
            entry.id == one.id || entry.parent == Some(one.id)
        });
        let with_sections = words(project.iter().filter(is_of_one));
        match self.random.usize(..100) {
            ..22 => {
                let mut lines: Vec<String> = one.text().lines().map(str::to_owned).collect();
                let (may_remove, mut edit) = (self.change(&mut lines), Edit::default());
                edit.body = Some(lines.join("\n"));
                Deed {
                    may_remove,
                    writes: words([&one]),
                    ..self.run(Command::Edit(id, edit))
                }
            }
            22..28 => Deed {
                may_remove: with_sections,
                ..self.run(Command::Delete(vec![id]))
            },
            28..40 => self.undo(),
            40..45 => self.run(Command::Pin(vec![id], !one.pinned)),
            45..50 => {
                self.account.relied_on.extend(words([&other]));
                Deed {
                    may_remove: words([&other]),
                    ..self.run(Command::Supersede(id, vec![other.id.into()]))
                }
            }
            50..56 => self.resolve(project),
            56..59 => self.run(Command::Move(vec![id], Destination::Personal)),
            59..63 => own.map_or_else(Deed::default, |own| self.share(&own, personal)),
            63..69 => match self.random.choice(
                project
                    .iter()
                    .filter(|entry| entry.form == Form::Page)
                    .take(2)
                    .collect::<Vec<_>>(),
            ) {
                Some(page) => {
                    let section = self.new_entry();
                    self.run(Command::AppendSection(page.id.into(), section))
                }
                None => self.add(),
            },
            69..76 => self.import(),
            76..86 => self.edit_by_hand(&one),
            _ => self.add(),
        }
    }

    /// A person who names a note shares its private matters too.
    fn share(&mut self, own: &Entry, personal: &[Entry]) -> Deed {
        let moved = || {
            personal
                .iter()
                .filter(|it| it.id == own.id || it.parent == Some(own.id))
        };
        let private = moved().flat_map(|entry| private_words(entry.text()));
        self.account.shared_by_name.extend(private);
        // A new text of an imported file takes the place of the team's.
        let team = self.clone.entries();
        let is_replaced = |it: &&Entry| {
            own.source_file()
                .is_some_and(|file| it.source_file() == Some(file))
        };
        let replaced = words(team.iter().filter(is_replaced));
        self.account.relied_on.extend(replaced.iter().cloned());
        Deed {
            may_remove: replaced,
            writes: words(moved()),
            ..self.run(Command::Move(vec![own.id.into()], Destination::Project))
        }
    }

    /// Takes the private matters out of a page that was edited by hand, as its owner is told to.
    pub fn take_out_private_matters(self, id: EntryId) {
        let head = self.clone.wiki.get(id).unwrap().unwrap();
        let public = |line: &str| {
            private_words(line)
                .into_iter()
                .next()
                .unwrap_or(line.to_owned())
        };
        let mut edit = Edit::default();
        edit.body = Some(Vec::from_iter(head.entry.text().lines().map(public)).join("\n"));
        edit.revision = Some(head.revision.to_string());
        self.clone
            .memory
            .run(Command::Edit(id.into(), edit))
            .unwrap();
        let written = self.account.written.entry(id.to_string());
        written.or_default().push((self.at, self.step));
    }

    fn run(&self, command: Command) -> Deed {
        let is_refusal = |error: &Error| {
            use ErrorKind::*;
            matches!(error.kind(), Refused | Outdated | Invalid | NotFound | Gone)
        };
        match self.clone.memory.run(command) {
            Ok(outcome) => Deed {
                receipt: outcome.receipt,
                ..Deed::default()
            },
            Err(error) if is_refusal(&error) => Deed::default(),
            Err(error) => panic!("seed {}: {error}", self.account.seed),
        }
    }

    /// Replaces a line or puts one in, and gives the word that went.
    fn change(&mut self, lines: &mut Vec<String>) -> Words {
        let (at, line) = (self.random.usize(..lines.len()), self.line("z"));
        if self.random.bool() {
            return words_in([std::mem::replace(&mut lines[at], line)]);
        }
        lines.insert(at, line);
        Words::new()
    }

    /// A line with a word of its own. Some have a code name too, and a few a private matter.
    fn line(&mut self, letter: &str) -> String {
        let word = format!("w{}{letter}", self.step);
        match self.random.usize(..40) {
            ..6 => with_code_name(&word, self.random.bool()),
            6 => with_private_matter(&word),
            _ => word,
        }
    }

    fn new_entry(&mut self) -> NewEntry {
        let body = ["a", "b", "c", "d"].map(|letter| self.line(letter));
        NewEntry::new(format!("Note {}", self.random.usize(..6)), body.join("\n"))
    }

    fn add(&mut self) -> Deed {
        let mut new = self.new_entry();
        match self.random.usize(..8) {
            0 => return self.run(Command::CreatePage(new)),
            1 => new.scope = Some(Layer::Desk),
            2 => new.entry_type = Some(EntryType::Feedback),
            _ => {}
        }
        self.run(Command::Add(new))
    }

    /// Takes back a recent write, whoever made it.
    fn undo(&mut self) -> Deed {
        let recent = self.account.receipts.iter().rev().take(25);
        let Some((receipt, may_remove)) = self.random.choice(recent).cloned() else {
            return Deed::default();
        };
        Deed {
            may_remove,
            is_undo: true,
            ..self.run(Command::Undo(receipt))
        }
    }

    fn resolve(&mut self, project: &[Entry]) -> Deed {
        let Some(first) = project.iter().find_map(|entry| entry.conflict_of) else {
            return Deed::default();
        };
        let versions: Vec<&Entry> = project
            .iter()
            .filter(|entry| entry.conflict_of.unwrap_or(entry.id) == first)
            .collect();
        let picked = versions[self.random.usize(..versions.len())];
        self.account
            .relied_on
            .extend(words(versions.iter().copied()));
        Deed {
            may_remove: words(versions),
            writes: words([picked]),
            ..self.run(Command::Resolve(picked.id.into()))
        }
    }

    /// Everyone starts with the same files, and may change a line before they import one again.
    fn import(&mut self) -> Deed {
        let number = self.step / 100 * 2 + self.random.usize(..2);
        let known = self.account.files[self.at].remove(&number);
        let is_changed = known.is_some() && self.random.bool();
        let mut lines = known.unwrap_or_else(|| {
            let [a, b, c, d] = ["a", "b", "c", "d"].map(|line| format!("f{number}{line}"));
            vec![a, with_code_name(&b, false), c, d]
        });
        if is_changed {
            self.change(&mut lines);
        }
        let name = format!("project_file{number}.md");
        let earlier: Vec<Entry> = [Space::Project, Space::Personal]
            .into_iter()
            .flat_map(|space| self.clone.entries_in(space))
            .collect();
        let earlier = words(
            earlier
                .iter()
                .filter(|entry| entry.source_file() == Some(&name)),
        );
        let receipt = self.clone.import(&name, &lines.join("\n")).receipt;
        // The file's author may drop the file's own words, and no one else's.
        let own = self.account.own_words.entry((self.at, number)).or_default();
        let writes = words_in(&lines);
        own.extend(writes.iter().cloned());
        let may_remove = &*own - &writes;
        self.account.relied_on.extend(earlier.iter().cloned());
        self.account.files[self.at].insert(number, lines);
        Deed {
            receipt,
            may_remove,
            writes: &writes | &earlier,
            ..Deed::default()
        }
    }

    fn is_page(&self, path: &str) -> bool {
        let entries = self.clone.entries();
        entries
            .iter()
            .any(|entry| self.clone.wiki.locate(entry).as_deref() == Some(path))
    }

    /// Opens a page in an editor, or saves the one that is open, however old it is by now.
    fn edit_by_hand(&mut self, entry: &Entry) -> Deed {
        let Some((path, text)) = self.account.buffers[self.at].take() else {
            let page = self.clone.wiki.locate(entry);
            self.account.buffers[self.at] =
                page.map(|path| (path.clone().into(), fs::read_to_string(path).unwrap()));
            return Deed::default();
        };
        let (fields, body) = text.split_once("\n---\n\n").unwrap();
        let (body, source) = body.split_at(body.find("\n\nref lm-").unwrap_or(body.len()));
        let mut lines: Vec<String> = body.lines().map(str::to_owned).collect();
        let writes = words_in(&lines);
        let may_remove = self.change(&mut lines);
        self.account.saved.extend(words_in(&lines));
        let mut file = fs::File::create(path).unwrap();
        write!(file, "{fields}\n---\n\n{}{source}\n", lines.join("\n")).unwrap();
        // A hand edit has its time from the file.
        let now = self.clone.memory.now().millis().unsigned_abs();
        file.set_modified(UNIX_EPOCH + Duration::from_millis(now))
            .unwrap();
        drop(file);
        // A file that is held back keeps its name from other entries, until it is removed as the notice asks.
        for notice in self.clone.wiki.refresh().unwrap() {
            if notice.message.ends_with("remove this file") && !self.is_page(&notice.place) {
                fs::remove_file(notice.place).unwrap();
            }
        }
        Deed {
            may_remove,
            writes,
            ..Deed::default()
        }
    }
}
