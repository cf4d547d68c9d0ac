//! Gathers the evidence, and drops what is known already.

use std::collections::HashMap;

use mnemo_entry::text::one_line;
use mnemo_host::{Checkout, Host};
use mnemo_index::terms;

use crate::chats::Chats;
use crate::commits::{Commits, MOST_COMMITS};
use crate::correction::Terms;
use crate::digest::Digest;
use crate::item::{Item, ItemKind};
use crate::logs::{LogFolders, Logs};

/// All the evidence in a checkout's chat logs and history, on its way to a [`Digest`].
#[derive(Debug)]
pub struct Findings {
    all: Digest,
    /// For each term and each commit, the items that have it.
    by_term: HashMap<String, Vec<usize>>,
    by_commit: HashMap<String, usize>,
    is_known: Vec<bool>,
}

impl Findings {
    /// Reads the logs and the history. It cannot fail: the digest says what could not be read.
    pub fn gather(host: &Host, checkout: &Checkout, folders: &LogFolders) -> Self {
        let (mut logs, mut chats) = (Logs::new(host, checkout), Chats::new(host, checkout));
        logs.read(folders, &mut chats);
        let mut all = Digest::default();
        (all.read.chats, all.skipped) = (logs.chats, logs.skipped);
        (all.items, all.left_out.private) = chats.finish();

        let (commits, gap) = history(host, checkout);
        all.read.commits = commits.read;
        all.left_out.private += commits.withheld;
        all.items.extend(commits.items);
        all.gaps.extend(gap);

        let (mut by_term, mut by_commit) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        for (index, item) in all.items.iter().enumerate() {
            for term in &item.subject.terms {
                by_term.entry(term.clone()).or_default().push(index);
            }
            by_commit.extend(item.commit().map(|hash| (hash.to_owned(), index)));
        }
        Self {
            is_known: vec![false; all.items.len()],
            all,
            by_term,
            by_commit,
        }
    }

    /// Drops what one paragraph or list item of this entry or instruction file says, and the commits that it cites.
    pub fn drop_known(&mut self, title: &str, text: &str) {
        let (title, mut statement) = (terms(title), String::new());
        for line in text.lines().map(str::trim).chain([""]) {
            let is_numbered = line.starts_with(|it: char| it.is_ascii_digit());
            if line.is_empty() || is_numbered || line.starts_with(['-', '*', '#', '|']) {
                let words = terms(&statement).into_iter().chain(title.iter().cloned());
                self.drop_stated(&words.collect());
                statement.clear();
            }
            statement.extend([line, "\n"]);
        }
        for word in text.split(|it: char| !it.is_ascii_alphanumeric()) {
            if let Some(&index) = word.get(..7).and_then(|it| self.by_commit.get(it)) {
                self.is_known[index] = true;
            }
        }
    }

    fn drop_stated(&mut self, statement: &Terms) {
        let mut shared = HashMap::<usize, usize>::new();
        let holders = statement.iter().filter_map(|term| self.by_term.get(term));
        for &index in holders.flatten() {
            *shared.entry(index).or_default() += 1;
        }
        for (index, shared) in shared {
            self.is_known[index] |= is_stated(&self.all.items[index], shared, statement);
        }
    }

    /// The best of what is left.
    pub fn digest(mut self) -> Digest {
        self.all.left_out.known = self.is_known.iter().filter(|it| **it).count();
        let mut is_known = self.is_known.into_iter();
        self.all.items.retain(|_| is_known.next() == Some(false));
        self.all.fit();
        self.all
    }
}

/// `shared` is how many of the item's terms the statement has.
fn is_stated(item: &Item, shared: usize, statement: &Terms) -> bool {
    let (all, choices) = (item.subject.terms.len(), &item.subject.choices);
    match item.kind {
        ItemKind::Command => shared == all,
        // A word that is merely mentioned in a long paragraph is no rule.
        ItemKind::Correction if all == 1 => statement.len() <= 15,
        ItemKind::Correction => {
            let is_chosen = choices.len() > 1 || 2 * shared >= all;
            3 * shared >= 2 * all
                || (!choices.is_empty() && choices.is_subset(statement) && is_chosen)
        }
        ItemKind::Revert | ItemKind::Trap => shared >= 3 && 5 * shared >= 3 * all,
    }
}

/// The commits' evidence, and what is missing from it.
fn history(host: &Host, checkout: &Checkout) -> (Commits, Option<String>) {
    let Some(git_dir) = checkout.git_common_dir() else {
        let gap = "This folder is not in a git repository.";
        return (Commits::default(), Some(gap.to_owned()));
    };
    match Commits::read(host, checkout) {
        Ok(commits) if git_dir.join("shallow").exists() => {
            let gap = "The clone is shallow; `git fetch --unshallow` brings the older commits.";
            (commits, Some(gap.to_owned()))
        }
        Ok(commits) => {
            let gap = (commits.read == MOST_COMMITS).then_some("Older commits were not read.");
            (commits, gap.map(str::to_owned))
        }
        Err(error) => {
            let cause = one_line(&mnemo_screen::redact(&error.to_string()), 120);
            let gap = format!("The history could not be read ({cause}).");
            (Commits::default(), Some(gap))
        }
    }
}
