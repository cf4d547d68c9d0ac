//! What others have done to the team's entries, and the way to take it back.

use std::collections::{BTreeMap, HashMap};

use mnemo_entry::{Author, Entry, EntryId, Key, ProjectKey, Space, State, Timestamp};
use mnemo_index::{News, NewsFilter, NewsLine, NewsMark, NewsReader};
use mnemo_wiki::{Action, Receipt, Revision, Version};

use crate::shared::or_left_out;
use crate::transaction::Transaction;
use crate::{Error, Memory, Outcome, Selector};

/// To a reader without a mark, what happened in this long a time is new.
const RECENT_MILLIS: i64 = 7 * 86_400_000;
/// A command that changed more entries than this is one group.
const MOST_UNGROUPED: usize = 5;

/// How far a reader has read each wiki.
pub type NewsMarks = BTreeMap<ProjectKey, NewsMark>;

/// What someone else did to one of the team's entries, or to a proposal of the reader's.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct NewsItem {
    /// What.
    pub what: News,
    /// Who.
    pub by: Author,
    /// When.
    pub at: Timestamp,
    /// The entry.
    pub id: EntryId,
    /// Its key.
    pub key: Option<Key>,
    /// The key of its wiki, if that is a shared one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared: Option<ProjectKey>,
    /// Its title.
    pub title: String,
    /// The revision that this made.
    pub revision: Revision,
    /// The code that undoes it.
    pub receipt: Receipt,
    /// What it is about.
    pub topic: NewsTopic,
    /// Whether the reader has yet to read it.
    #[serde(rename = "new")]
    pub is_new: bool,
}

/// What an item of news is about, the most important first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum NewsTopic {
    /// A working agreement, or a rule about commands.
    Agreement,
    /// A proposal of the reader's.
    Proposal,
    /// Any other entry of the team's.
    Entry,
}

/// The news for one reader.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct NewsFeed {
    /// The last to arrive first.
    pub items: Vec<NewsItem>,
    /// What to store once the reader has read it. These cover the items that a filter left out too.
    pub marks: NewsMarks,
}

impl NewsItem {
    fn new(line: NewsLine, shared: Option<ProjectKey>) -> Self {
        let logged = line.logged;
        Self {
            topic: match line.what {
                News::Approved | News::Dropped => NewsTopic::Proposal,
                _ if line.is_agreement => NewsTopic::Agreement,
                _ => NewsTopic::Entry,
            },
            what: line.what,
            by: line.by,
            at: logged.change.at,
            id: logged.id,
            key: logged.key,
            shared,
            title: logged.title,
            revision: logged.revision,
            receipt: logged.change.receipt,
            is_new: line.is_new,
        }
    }

    /// Whether it ended a proposal of the reader's without answering it.
    pub fn drops_proposal(&self) -> bool {
        self.what == News::Dropped
    }

    /// Whether it is the approval of a proposal of the reader's.
    pub fn approves_proposal(&self) -> bool {
        self.what == News::Approved
    }
}

impl NewsFeed {
    /// The items by topic, each alone, except that a large command such as an import is one group.
    /// A group's items have the same topic, `what`, `by` and `is_new`.
    pub fn groups(&self) -> Vec<Vec<&NewsItem>> {
        let mut commands: HashMap<_, Vec<usize>> = HashMap::new();
        for (place, it) in self.items.iter().enumerate() {
            let command = (it.receipt.code, it.topic, it.what, &it.by, it.is_new);
            commands.entry(command).or_default().push(place);
        }
        let mut groups = Vec::new();
        for places in commands.into_values() {
            match places.len() > MOST_UNGROUPED {
                true => groups.push(places),
                false => groups.extend(places.into_iter().map(|place| vec![place])),
            }
        }
        groups.sort_by_key(|places| (self.items[places[0]].topic, places[0]));
        let items = |places: Vec<usize>| Vec::from_iter(places.iter().map(|at| &self.items[*at]));
        groups.into_iter().map(items).collect()
    }
}

impl Memory {
    /// The keys of the wikis that have news: the project's and the shared ones.
    pub fn team_wikis(&self) -> impl Iterator<Item = &ProjectKey> {
        let shared = self.shared.iter().filter_map(Self::project);
        self.project().into_iter().chain(shared)
    }

    /// What others did in the [team's wikis](Self::team_wikis), for a reader who has `read` that far.
    pub fn news_feed(&self, filter: &NewsFilter, read: &NewsMarks) -> Result<NewsFeed, Error> {
        self.level()?;
        let mut feed = NewsFeed::default();
        if let Some((key, label)) = self.project().zip(self.own_labels().first()) {
            let reader = NewsReader {
                person: self.actor(),
                mark: read.get(key).copied(),
                since: Timestamp::from_millis(self.now().millis() - RECENT_MILLIS),
            };
            let (lines, mark) = self.query(|index| index.news(label, reader, filter))?;
            let item = |line| NewsItem::new(line, self.shared_key().cloned());
            feed.items.extend(lines.into_iter().map(item));
            feed.marks.insert(key.clone(), mark);
        }
        for shared in &self.shared {
            let more = or_left_out(shared.news_feed(filter, read));
            feed.items.extend(more.items);
            feed.marks.extend(more.marks);
            // Wikis have no common order of arrival.
            (feed.items).sort_by_key(|it| std::cmp::Reverse((it.is_new, it.at)));
            feed.items.truncate(filter.limit.unwrap_or(usize::MAX));
        }
        Ok(feed)
    }

    /// The last `most` items of the [feed](Self::news_feed), for a caller who keeps no marks.
    pub fn news(&self, most: usize) -> Result<Vec<NewsItem>, Error> {
        let mut filter = NewsFilter::default();
        filter.limit = Some(most);
        Ok(self.news_feed(&filter, &NewsMarks::new())?.items)
    }

    /// The entry before and after it. Where there was none, that is a tombstone.
    pub fn sides_of(&self, item: &NewsItem) -> Result<[Entry; 2], Error> {
        let part = self.part(item.shared.as_ref());
        // Its author has read the proposal in the entry's place all along, so to them an approval changes nothing.
        let wiki = match item.what {
            News::Approved => part.stored_wiki()?,
            _ => part.wiki(Space::Project)?,
        };
        let history = wiki.history(item.id)?;
        let at = history.iter().position(|it| it.revision == item.revision);
        let at = at.ok_or_else(|| Error::NotFound(item.id.to_string()))?;
        let side = |at: usize| Some(part.seen(Version::review_state(&history[..=at])?.approved));
        let after = side(at).ok_or_else(|| Error::NotFound(item.id.to_string()))?;
        let before = at.checked_sub(1).and_then(side);
        let before = before.unwrap_or_else(|| after.tombstone(State::Undone, after.created));
        Ok([before, after])
    }

    /// Whether the entry is still as it was left, and [`Command::TakeBack`](crate::Command::TakeBack) would undo that.
    pub fn stands(&self, item: &NewsItem) -> Result<bool, Error> {
        let part = self.part(item.shared.as_ref());
        let Some(now) = part.get(Space::Project, item.id)? else {
            return Ok(false);
        };
        let [before, after] = self.sides_of(item)?;
        // No section may be left without its page.
        let leaves_section = match before.parent {
            _ if !before.is_live() => part.has_sections(&now)?,
            Some(page) => (part.get(Space::Project, page)?).is_none_or(|it| !it.entry().is_live()),
            None => false,
        };
        let is_final = item.approves_proposal() || before.external || after.external;
        Ok(!is_final && !leaves_section && now.entry().tells_the_same(&after))
    }
}

/// Writes the earlier state anew. An undo by receipt would not do, since one item of news may stand for several writes on other machines.
pub(crate) fn take_back(memory: &Memory, selector: &Selector) -> Result<Outcome, Error> {
    memory.refresh()?;
    let mut news = memory.news(usize::MAX)?;
    news.retain(|it| {
        let names = [
            it.id.to_string(),
            it.key.as_ref().map(Key::to_string).unwrap_or_default(),
            it.title.clone(),
        ];
        names
            .iter()
            .any(|name| name.to_lowercase() == selector.text.to_lowercase())
            && selector
                .revision
                .as_ref()
                .is_none_or(|seen| it.revision.to_string().starts_with(seen))
    });
    let unheard_of = || {
        Error::invalid(
            format!("nobody else has changed an entry \"{}\"", selector.text),
            "name it by the key that the news shows",
        )
    };
    let id = news.first().ok_or_else(unheard_of)?.id;
    let now = memory.get(Space::Project, id)?.ok_or_else(unheard_of)?;
    for item in news.iter().filter(|it| it.id == id) {
        if !memory.stands(item)? {
            continue;
        }
        let [mut before, after] = memory.sides_of(item)?;
        let mut transaction = Transaction::new(
            memory,
            if before.is_live() {
                Action::Edit
            } else {
                Action::Delete
            },
        )?;
        let receipt = transaction.receipt();
        if before.is_live() {
            (before.key, before.updated) = (now.entry().key.clone(), memory.now());
            before.pinned = if after.is_live() {
                now.entry().pinned
            } else {
                before.pinned
            };
            transaction.put(receipt, Space::Project, before, Some(now.version.revision))?;
        } else {
            transaction.remove(receipt, &now, State::Deleted, None, false)?;
        }
        return transaction.commit();
    }
    Err(now.changed())
}
