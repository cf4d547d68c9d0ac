//! [`Repositories`]: which of a chat's repositories a write, a key or a receipt belongs to.

mod cited;

use std::collections::HashSet;

use camino::Utf8Path;
use mnemo_entry::{EntryType, Key, ProjectKey};
use mnemo_index::LogFilter;
use mnemo_orchestrator::{
    Command, Error as CommandError, Layer, Memory, NewEntry, Results, Search,
};
use mnemo_wiki::Receipt;

pub(crate) use self::cited::from_working_folder;
use self::cited::{Cited, Place};
use crate::{Asker, Error, Local, Session};

/// If an agent does not tell its tools the chat's id, the visits of this long count as the chat's.
const RECENT_MILLIS: i64 = 12 * 3_600_000;

/// The repositories within reach of a session: its own, those that its chat has touched, and those below a parent folder.
///
/// Its methods give the session of another repository, or `None` if the session's own is the right one.
#[derive(Debug)]
pub struct Repositories<'a> {
    session: &'a Session,
    chat: &'a str,
    /// Connected or not.
    others: Vec<Local>,
    is_parent_folder: bool,
    named: Option<ProjectKey>,
}

impl Session {
    /// See [`Repositories`]. `named` is the project that the asker has named.
    ///
    /// A process that serves a chat passes when it `started`, in milliseconds: a chat that is cleared
    /// gets a new id and keeps its tools, so every visit since then counts.
    pub fn repositories(
        &self,
        named: Option<ProjectKey>,
        started: Option<i64>,
    ) -> Repositories<'_> {
        let local = self.local();
        let chat = local.host.var("CLAUDE_CODE_SESSION_ID").unwrap_or_default();
        let since = match (chat, self.asker) {
            ("", Asker::Chat) => Some(local.host.clock().now_millis() - RECENT_MILLIS),
            _ => started,
        };
        let mut visits = local.visits();
        // A person at a terminal has touched nothing, and goes by the working folder.
        visits.retain(|it| {
            (!chat.is_empty() && it.chat == chat) || since.is_some_and(|at| it.at >= at)
        });
        let below = match self.memory().project() {
            Some(_) if named.is_none() => Vec::new(),
            _ => local.repositories_below(),
        };
        let is_parent_folder = !below.is_empty();
        let mut seen = HashSet::new();
        let tops = visits
            .iter()
            .map(|it| &it.top)
            .filter(|top| top.is_dir() && seen.insert(*top));
        let mut others = Vec::from_iter(tops.map(|top| local.seen_from(top)).chain(below));
        let mut seen = HashSet::new();
        others.retain(|it| seen.insert(it.checkout.worktree_top().to_owned()));
        Repositories {
            session: self,
            chat,
            others,
            is_parent_folder,
            named,
        }
    }
}

impl Repositories<'_> {
    /// The other projects within reach, each once.
    pub fn other_projects(&self) -> Vec<&ProjectKey> {
        Vec::from_iter(self.connected().into_iter().filter_map(Local::connected))
    }

    /// The session of the project that was named.
    pub fn named(&self) -> Result<Option<Session>, Error> {
        let Some(named) = self.named.as_ref().filter(|it| Some(*it) != self.own()) else {
            return Ok(None);
        };
        match self.others.iter().find(|it| it.connected() == Some(named)) {
            Some(other) => self.open(other).map(Some),
            None => Err(CommandError::invalid(
                format!("this chat has touched no connected repository of the project {named}"),
                "read one of its files first, or give a file's whole path in paths",
            )
            .into()),
        }
    }

    /// The session in which to run `command`. It refuses a new entry whose repository is unclear or not connected.
    pub fn for_command(&self, command: &Command) -> Result<Option<Session>, Error> {
        let by_name = || match command.names().first() {
            Some(name) => self.for_entry(name),
            None => self.named(),
        };
        match command {
            Command::Add(new) | Command::CreatePage(new) | Command::AppendSection(_, new) => {
                let mut keys = command
                    .names()
                    .into_iter()
                    .filter_map(|it| it.trim().parse::<Key>().ok());
                let of_key = keys.find_map(|key| self.project_of(&key));
                self.for_new(new, self.named.as_ref().or(of_key))
            }
            Command::Edit(_, edit) => {
                let other = by_name()?;
                let session = other.as_ref().unwrap_or(self.session);
                let paths = self
                    .cited()
                    .in_paths(edit.paths.as_deref().unwrap_or_default());
                let is_personal = || {
                    let found = command
                        .names()
                        .first()
                        .map(|name| session.memory().find(*name));
                    matches!(found, Some(Ok(found)) if found.layer() == Layer::Desk)
                };
                match self.check(&paths, session.memory().project()) {
                    Err(error) if !is_personal() => Err(error),
                    _ => Ok(other),
                }
            }
            Command::Undo(receipt)
            | Command::UndoUnchanged(receipt)
            | Command::UndoAndShare(receipt) => self.for_receipt(*receipt),
            _ => by_name(),
        }
    }

    /// The session that has the entry of this key or name. The session's own entries come first.
    pub fn for_entry(&self, name: &str) -> Result<Option<Session>, Error> {
        self.having(|memory| Some(memory.find(name.trim()).ok()?.entry().id))
    }

    /// The session that wrote this receipt.
    pub fn for_receipt(&self, receipt: Receipt) -> Result<Option<Session>, Error> {
        let mut filter = LogFilter::default();
        filter.receipt = Some(receipt);
        let has_it = |memory: &Memory| (!memory.log(&filter).ok()?.is_empty()).then_some(receipt);
        if self.session.asker == Asker::Chat || self.named.is_some() {
            return self.having(has_it);
        }
        // A command that wrote elsewhere has printed a receipt, which must work where it was printed.
        let local = self.session.local();
        let mut all = self.session.repositories(None, Some(0));
        all.others
            .retain(|it| it.checkout.root() != local.checkout.root());
        all.having(has_it)
    }

    /// Searches each project, and takes their hits in turn: the scores of two wikis cannot be compared.
    pub fn search(&self, search: &Search) -> Result<Results, Error> {
        let mut all = self.session.search(search)?;
        let others = self.connected();
        if others.is_empty() || self.named.is_some() {
            return Ok(all);
        }
        let mut ranked = Vec::from_iter(std::mem::take(&mut all.hits).into_iter().enumerate());
        for other in others {
            match self.open(other).and_then(|it| it.search(search)) {
                Ok(results) => {
                    all.more |= results.more;
                    all.other_areas += results.other_areas;
                    ranked.extend(results.hits.into_iter().enumerate());
                }
                Err(error) => {
                    let top = other.checkout.worktree_top();
                    all.notice = Some(format!("{top} was not searched: {error}"));
                }
            }
        }
        ranked.sort_by(|one, other| {
            (one.0.cmp(&other.0)).then(other.1.hit.score.total_cmp(&one.1.hit.score))
        });
        let mut seen = HashSet::new();
        all.hits.extend(
            ranked
                .into_iter()
                .map(|(_, it)| it)
                .filter(|it| seen.insert(it.hit.row.id)),
        );
        let limit = search.filter.limit.unwrap_or(usize::MAX);
        all.more |= all.hits.len() > limit;
        all.hits.truncate(limit);
        Ok(all)
    }

    /// Projects that read one shared wiki all `find` the same there, and any of them will do.
    fn having<T: PartialEq>(
        &self,
        find: impl Fn(&Memory) -> Option<T>,
    ) -> Result<Option<Session>, Error> {
        let others = self.connected();
        if self.named.is_some() || others.is_empty() || find(self.session.memory()).is_some() {
            return self.named();
        }
        let sessions = others.into_iter().filter_map(|it| self.open(it).ok());
        let mut found = Vec::from_iter(sessions.filter_map(|it| Some((find(it.memory())?, it))));
        found.dedup_by(|next, first| next.0 == first.0);
        if found.len() > 1 {
            let problem = "several of this chat's projects have an entry of that name";
            return Err(CommandError::invalid(problem, "give the entry's key").into());
        }
        Ok(found.pop().map(|(_, session)| session))
    }

    fn for_new(
        &self,
        new: &NewEntry,
        named: Option<&ProjectKey>,
    ) -> Result<Option<Session>, Error> {
        let is_personal = new.scope == Some(Layer::Desk) || new.entry_type == Some(EntryType::User);
        let place = match self.place_of(new, named) {
            Err(_) if is_personal => None,
            Ok(None) if named.is_none() => self.reader_of_shared(new),
            Err(error) if named.is_none() && new.paths.is_empty() => {
                Some(self.reader_of_shared(new).ok_or(error)?)
            }
            place => place?,
        };
        let Some(Place::Other(top)) = place else {
            return Ok(None);
        };
        let other = self.session.local().seen_from(&top);
        let session = self.open(&other)?;
        self.session.local().note_visit(self.chat, &other);
        Ok(Some(session))
    }

    /// A repository that reads the shared wiki which `new` names. Without a key, only one wiki may be within reach.
    fn reader_of_shared(&self, new: &NewEntry) -> Option<Place> {
        if new.scope != Some(Layer::Shared) && new.shared.is_none() {
            return None;
        }
        let mut readers = Vec::new();
        for local in [self.session.local()].into_iter().chain(self.connected()) {
            let keys = local.accepted_shared(local.connected());
            readers.extend(keys.map(|(key, _)| (key, local)));
        }
        readers.retain(|(key, _)| new.shared.as_ref().is_none_or(|it| it == *key));
        let (key, local) = readers.first()?;
        let is_clear = readers.iter().all(|(other, _)| other == key);
        let place = self.cited().place(local.checkout.worktree_top());
        place.filter(|_| is_clear)
    }

    /// The stated paths decide, else the files that the text cites. `None` if nothing points anywhere.
    fn place_of(&self, new: &NewEntry, named: Option<&ProjectKey>) -> Result<Option<Place>, Error> {
        let cited = self.cited();
        let mut files = cited.in_paths(&new.paths);
        if let Some(named) = named {
            self.check(&files, Some(named))?;
            let stated = files.iter().flat_map(|file| &file.places).cloned();
            let mut places = stated.chain(self.reachable());
            return match places.find(|it| self.project_at(it).as_ref() == Some(named)) {
                None if Some(named) != self.own() => self.named().map(|_| None),
                place => Ok(place),
            };
        }
        if files.is_empty() {
            // What a person files outside any project stays personal, whatever its text mentions.
            if self.session.asker == Asker::Command && self.chat.is_empty() && self.own().is_none()
            {
                return Ok(None);
            }
            let description = new.description.as_deref().unwrap_or_default();
            files = cited.in_text(&format!("{}\n{description}\n{}", new.title, new.body));
        }
        let Some(first) = files.first() else {
            return match self.is_parent_folder {
                true => Err(self.unclear(
                    "this folder holds several repositories, and the entry cites no file",
                    &[],
                )),
                false => Ok(None),
            };
        };
        // Two checkouts of one project are one choice.
        let is_same = |one: &Place, other: &Place| {
            one == other
                || self
                    .project_at(one)
                    .is_some_and(|it| Some(it) == self.project_at(other))
        };
        let mut common = first.places.clone();
        common.retain(|one| {
            files
                .iter()
                .all(|file| file.places.iter().any(|it| is_same(one, it)))
        });
        match common.first() {
            None => Err(self.unclear("its files are in different repositories", &files)),
            Some(one) if !common.iter().all(|it| is_same(one, it)) => Err(self.unclear(
                &format!("{} is in several repositories", first.spelt),
                &files,
            )),
            Some(Place::Own) if self.is_parent_folder => Err(self.unclear(
                &format!("{} is in none of this folder's repositories", first.spelt),
                &[],
            )),
            Some(place @ Place::Other(top)) if self.project_at(place).is_none() => match self.own()
            {
                None if !self.is_parent_folder => Ok(None),
                _ => Err(self.unclear(
                    &format!("{} is in {top}, which is not connected", first.spelt),
                    &[],
                )),
            },
            place => Ok(place.cloned()),
        }
    }

    /// Refuses a path that can only mean a file of another repository than the `project`'s.
    fn check(&self, files: &[cited::File], project: Option<&ProjectKey>) -> Result<(), Error> {
        let belongs = |place: &Place| match (place, self.project_at(place)) {
            (Place::Own, _) if self.session.asker == Asker::Command => true,
            (Place::Other(top), None) => self.project_around(top).as_ref() == project,
            (_, holder) => holder.as_ref() == project,
        };
        let stray = files
            .iter()
            .find(|it| it.is_exact && !it.places.iter().any(belongs));
        match stray.zip(project) {
            Some((file, project)) => Err(CommandError::refused(
                format!(
                    "{} is in another repository than that of {project}",
                    file.spelt
                ),
                "leave that path out, and file what concerns it in an entry of its own",
            )
            .into()),
            None => Ok(()),
        }
    }

    fn unclear(&self, why: &str, files: &[cited::File]) -> Error {
        let cited = files.iter().flat_map(|file| &file.places).cloned();
        let places = cited.chain(self.reachable());
        let mut projects =
            Vec::from_iter(places.filter_map(|it| Some(self.project_at(&it)?.to_string())));
        projects.sort();
        projects.dedup();
        let projects = projects.join(" or ");
        let fix = match self.session.asker {
            Asker::Chat => format!(
                "call again with the argument project set to {projects}, or with whole paths of one repository in paths; scope desk keeps it personal"
            ),
            Asker::Command => format!("pass --project {projects}; --scope desk keeps it personal"),
        };
        CommandError::refused(
            format!("it is unclear which project this entry is for: {why}"),
            fix,
        )
        .into()
    }

    fn reachable(&self) -> impl Iterator<Item = Place> {
        let tops = self
            .others
            .iter()
            .map(|it| it.checkout.worktree_top().to_owned());
        [Place::Own].into_iter().chain(tops.map(Place::Other))
    }

    fn project_at(&self, place: &Place) -> Option<ProjectKey> {
        match place {
            Place::Own if self.is_parent_folder => None,
            Place::Own => self.own().cloned(),
            Place::Other(top) => self.session.local().seen_from(top).connected().cloned(),
        }
    }

    /// The project whose checkout has the repository at `top` inside it, as a submodule or a clone.
    fn project_around(&self, top: &Utf8Path) -> Option<ProjectKey> {
        let mut above = top
            .ancestors()
            .skip(1)
            .filter_map(|it| self.cited().place(it));
        above.find_map(|place| self.project_at(&place))
    }

    fn project_of(&self, key: &Key) -> Option<&ProjectKey> {
        let mut all = self.own().into_iter().chain(self.other_projects());
        all.find(|project| project.as_str() == key.prefix())
    }

    /// One checkout of each other project.
    fn connected(&self) -> Vec<&Local> {
        let mut seen = HashSet::from([self.own(), None]);
        Vec::from_iter(self.others.iter().filter(|it| seen.insert(it.connected())))
    }

    fn own(&self) -> Option<&ProjectKey> {
        self.session.memory().project()
    }

    fn cited(&self) -> Cited<'_> {
        Cited {
            local: self.session.local(),
            others: &self.others,
        }
    }

    fn open(&self, other: &Local) -> Result<Session, Error> {
        other.session_in(other.connected(), self.session.asker)
    }
}
