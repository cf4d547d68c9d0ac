//! The corrections and the retried commands in a checkout's chats.

use std::collections::{HashMap, HashSet};

use mnemo_entry::{EntryId, Timestamp};
use mnemo_host::{Checkout, Host};
use mnemo_index::terms;

use crate::correction::{Correction, Subject, Terms, own_lines};
use crate::item::{Item, ItemKind, public, screened};
use crate::logs::{Event, Listener, Stamp};
use crate::retries;

const CORRECTION_CHARS: usize = 240;
const RETRY_CHARS: usize = 440;
const ERROR_BYTES: usize = 120;
/// A failure is forgotten after this many other commands.
const PATIENCE: usize = 5;
/// These bound the memory. The newest logs are read first.
const MOST_TEXTS: usize = 5000;
const MOST_SEEN: usize = 500_000;

struct Failure {
    command: String,
    error: String,
    age: usize,
}

pub(crate) struct Chats {
    /// Folders of this machine, each with what stands for it in the digest.
    folders: Vec<(String, &'static str)>,
    source: String,
    failures: Vec<Failure>,
    /// The records that were counted, so that their copies in forks are not.
    seen: HashSet<EntryId>,
    /// By their uncut texts. `None` stands for one that did not pass the checks.
    items: HashMap<EntryId, Option<Item>>,
}

impl Chats {
    pub(crate) fn new(host: &Host, checkout: &Checkout) -> Self {
        let mut tops = checkout.other_worktrees();
        tops.extend([checkout.worktree_top(), checkout.root()].map(ToOwned::to_owned));
        let mut folders = Vec::from_iter(tops.iter().map(|top| (top.to_string(), ".")));
        folders.push((host.home().to_string(), "~"));
        folders.retain(|(folder, _)| folder.len() > 1);
        folders.sort_by_key(|(folder, _)| std::cmp::Reverse(folder.len()));
        Self {
            folders,
            source: String::new(),
            failures: Vec::new(),
            seen: HashSet::new(),
            items: HashMap::new(),
        }
    }

    /// The items, with those that say the same as one, and how many did not pass the checks.
    pub(crate) fn finish(self) -> (Vec<Item>, usize) {
        let total = self.items.len();
        let mut items = Vec::from_iter(self.items.into_values().flatten());
        let withheld = total - items.len();
        // The fullest wording of a correction stands for the others.
        items.sort_by_cached_key(|it| {
            let fullness = (it.subject.choices.len(), it.times);
            std::cmp::Reverse((fullness, it.date.clone(), it.text.clone()))
        });
        let mut merged: Vec<Item> = Vec::new();
        for item in items {
            let Some(first) = merged.iter_mut().find(|it| is_alike(it, &item)) else {
                merged.push(item);
                continue;
            };
            first.times += item.times;
            first.weight = first.weight.max(item.weight);
        }
        (merged, withheld)
    }

    fn on_prompt(&mut self, stamp: &Stamp, prompt: &str) {
        let prompt = public(prompt);
        let Some(correction) = Correction::of(&prompt) else {
            return;
        };
        // "No, that's wrong" teaches nothing.
        if !correction.subject.terms.is_empty() {
            let text = self.without_folders(own_lines(&prompt));
            let weight = i32::from(correction.is_complaint);
            self.count(ItemKind::Correction, stamp, &text, weight, || {
                correction.subject
            });
        }
    }

    fn on_command(&mut self, stamp: &Stamp, command: &str, failure: Option<&str>) {
        let command = self.without_folders(public(command).trim());
        self.failures.retain_mut(|failure| {
            failure.age += 1;
            failure.age <= PATIENCE && failure.command != command
        });
        if !retries::is_worth_a_note(&command) {
            return;
        }
        if let Some(output) = failure {
            let output = public(output.split("<mnemo-").next().unwrap_or_default());
            let error = self.without_folders(retries::error_line(&output));
            // The cut may fall within a secret, which the later check would then miss.
            let error = mnemo_screen::redact(&error);
            self.failures.push(Failure {
                command,
                error: error[..error.floor_char_boundary(ERROR_BYTES)].to_owned(),
                age: 0,
            });
            return;
        }
        let is_mended = |it: &mut Failure| retries::is_other_form(&it.command, &it.error, &command);
        let mended = Vec::from_iter(self.failures.extract_if(.., is_mended));
        if let Some(Failure {
            command: failed,
            error,
            ..
        }) = mended.first()
        {
            let text = format!("`{failed}` failed, and `{command}` worked. The error: {error}");
            self.count(ItemKind::Command, stamp, &text, 0, || Subject {
                terms: Terms::from_iter(terms(&command)),
                choices: Terms::new(),
            });
        }
    }

    fn count(
        &mut self,
        kind: ItemKind,
        stamp: &Stamp,
        text: &str,
        weight: i32,
        subject: impl FnOnce() -> Subject,
    ) {
        let id = if stamp.id.is_empty() {
            &stamp.time
        } else {
            &stamp.id
        };
        let (record, key) = (
            EntryId::derived(&[id.as_bytes(), text.as_bytes()]),
            EntryId::derived(&[text.as_bytes()]),
        );
        let is_full = self.seen.len() >= MOST_SEEN
            || (self.items.len() >= MOST_TEXTS && !self.items.contains_key(&key));
        if is_full || !self.seen.insert(record) {
            return;
        }
        let most_chars = match kind {
            ItemKind::Correction => CORRECTION_CHARS,
            _ => RETRY_CHARS,
        };
        let item = self.items.entry(key).or_insert_with(|| {
            Some(Item {
                text: screened(text, most_chars)?,
                kind,
                source: String::new(),
                date: String::new(),
                times: 0,
                weight,
                subject: subject(),
            })
        });
        if let Some(item) = item {
            let date = stamp.time.parse().map(Timestamp::date).unwrap_or_default();
            item.times += 1;
            if date > item.date || item.times == 1 {
                (item.source, item.date) = (self.source.clone(), date);
            }
        }
    }

    /// A path in the home folder would not pass the privacy check.
    fn without_folders(&self, text: &str) -> String {
        let folders = self.folders.iter();
        folders.fold(text.to_owned(), |text, (folder, short)| {
            let is_name = |it: char| it.is_alphanumeric() || "-_".contains(it);
            let mut pieces = text.split(folder.as_str());
            let first = pieces.next().unwrap_or_default().to_owned();
            pieces.fold(first, |text, piece| {
                text + if piece.starts_with(is_name) {
                    folder
                } else {
                    short
                } + piece
            })
        })
    }
}

fn is_alike(one: &Item, other: &Item) -> bool {
    let (ours, theirs) = (&one.subject, &other.subject);
    let shared = ours.terms.intersection(&theirs.terms).count();
    let all = ours.terms.len() + theirs.terms.len() - shared;
    let chooses_the_same = !ours.choices.is_disjoint(&theirs.choices)
        && 2 * shared > ours.terms.len().min(theirs.terms.len());
    match (one.kind, other.kind) {
        (ItemKind::Correction, ItemKind::Correction) => chooses_the_same || 2 * shared > all,
        (one, other) => one == other && shared == all,
    }
}

impl Listener for Chats {
    fn begin(&mut self, source: String) {
        self.source = source;
        self.failures.clear();
    }

    fn awaits_success(&self) -> bool {
        !self.failures.is_empty()
    }

    fn hear(&mut self, event: Event) {
        match event {
            Event::Prompt(stamp, prompt) => self.on_prompt(&stamp, &prompt),
            Event::Ran {
                stamp,
                command,
                failure,
            } => self.on_command(&stamp, &command, failure.as_deref()),
            // What works from now on may work because of the edit.
            Event::Edit => self.failures.clear(),
        }
    }
}
