//! Texts that must not stay on the remote: code names, once they are purged, and private matters, ever.

use std::collections::BTreeSet;

use mnemo_entry::purge::PurgedText;
use mnemo_entry::{Author, Timestamp};
use mnemo_wiki::{Code, Purge, WikiClient};

use super::account::{Account, Words};
use super::teams::Team;
use crate::versions;

const MATTER: &str = "is off sick, so write to her home address";

/// A line that starts with `word` and has a code name, in one of two letter cases.
pub fn with_code_name(word: &str, is_capital: bool) -> String {
    let name = if is_capital { "QUOKKA" } else { "quokka" };
    format!("{word} goes by {name}{word} this year")
}

/// A line that starts with `word` and has a private matter.
pub fn with_private_matter(word: &str) -> String {
    format!("{word} {MATTER} {word}@gmail.com")
}

/// The words whose lines have a private matter.
pub fn private_words(text: &str) -> Words {
    let pieces = Vec::from_iter(text.split(MATTER));
    // A generated page may cut a line short.
    let word = |after: &&str| {
        Some(after.trim_start().split_once('@')?.0)
            .filter(|it| it.len() < 8)
            .map(str::to_owned)
    };
    pieces[1..].iter().filter_map(word).collect()
}

#[derive(Default)]
pub struct Leaks {
    pub purged: Vec<String>,
}

impl Leaks {
    /// Purges one of the code names that the remote has ever had, through the clone `at`.
    pub fn purge(&mut self, team: &Team, at: usize, random: &mut fastrand::Rng) {
        let remote = &*team.remotes[at];
        remote.refresh().unwrap();
        let Some(name) = random.choice(code_names(remote)) else {
            return;
        };
        let texts = vec![PurgedText::new(&name).unwrap()];
        let code = Code::from_bytes(team.sources.random.bytes().unwrap());
        let now = Timestamp::from_millis(team.sources.clock.now_millis());
        let purge = Purge::new(texts, code, Author::new("admin", ""), now);
        assert!(remote.purge(&purge).unwrap().revisions > 0);
        self.purged.push(name);
    }

    /// Checks every object of the remote, and every clone's history, after the last sync.
    pub fn settle(&self, team: &Team, account: &Account) {
        let seed = account.seed;
        let remote = team.everything_on_the_remote().to_lowercase();
        assert!(
            remote.contains("this year"),
            "seed {seed}: nothing was read"
        );
        let left = &private_words(&remote) - &account.shared_by_name;
        if let Some(word) = left.iter().next() {
            let story = super::account::story(&team.clones, &*team.remotes[0], word);
            panic!("seed {seed}: the private matter of {word} left\n{story}");
        }
        assert!(!self.purged.is_empty(), "seed {seed}: nothing was purged");
        let clones = team.clones.iter().map(|clone| code_names(&*clone.wiki));
        let known: BTreeSet<String> = clones.flatten().collect();
        for name in &self.purged {
            assert!(
                !remote.contains(name) && !known.contains(name),
                "seed {seed}: {name} is back\n{}",
                super::account::story(&team.clones, &*team.remotes[0], &name["quokka".len()..])
            );
        }
    }
}

fn code_names(wiki: &dyn WikiClient) -> BTreeSet<String> {
    let text = serde_json::to_string(&versions(wiki))
        .unwrap()
        .to_lowercase();
    let names = text.split(' ').filter(|word| word.starts_with("quokka"));
    names.map(str::to_owned).collect()
}
