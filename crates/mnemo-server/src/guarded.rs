//! One space as one caller may use it. Every route and page reaches entries through this.

use std::borrow::Cow;
use std::sync::Arc;

use mnemo_entry::{Author, EntryId, ProjectKey, ReviewState};
use mnemo_orchestrator::import::MOST_FILE_BYTES;
use mnemo_orchestrator::{Memory, Setup};
use mnemo_screen::Screened;
use mnemo_wiki::{
    Batch, BatchId, Changes, Cursor, Notice, Outcome, Review, Version, WikiClient, WikiError,
    WikiInfo, Write, name_matters,
};
use mnemo_wiki_folder::FolderWiki;
use mnemo_wiki_http::wire::PERSONAL;

use crate::audit::Event;
use crate::open_wikis::{Place, SharedWiki};
use crate::personal::{self, PersonalSpace};
use crate::projects::no_wiki;
use crate::{App, AuditAction, Caller, Error, Role};

#[derive(Debug)]
enum Right {
    /// Reading only, for this reason.
    Read(String),
    Edit,
    /// The caller's personal space. Membership is looked up at each call, since the first write settles it.
    Own,
}

#[derive(Debug)]
pub(crate) struct GuardedWiki {
    app: App,
    caller: Caller,
    place: Place,
    wiki: Arc<SharedWiki>,
    right: Right,
    /// What clients and the index know the space by. It names no file of the server.
    location: String,
    review: Review,
}

impl App {
    /// The caller's personal space and a project's wiki, with the caller's rights. Make one for each request.
    ///
    /// A personal space that the caller is no member of reads as empty, and refuses writes with the reason.
    pub fn memory(&self, caller: &Caller, project: Option<&ProjectKey>) -> Result<Memory, Error> {
        Ok(Memory::new(self.setup(caller, project)?)?)
    }

    /// What [`memory`](Self::memory) is built from.
    pub(crate) fn setup(
        &self,
        caller: &Caller,
        project: Option<&ProjectKey>,
    ) -> Result<Setup, Error> {
        let wiki = project
            .map(|key| GuardedWiki::project(self, caller, key))
            .transpose()?;
        let author = caller.account.author();
        let personal = Arc::new(GuardedWiki::own(self, caller));
        let mut setup = Setup::new(personal, self.index(project)?, || author);
        setup.for_agent = caller.role() == Role::Agent;
        setup.shares_index = true;
        if let Some(wiki) = wiki {
            setup.review = wiki.review;
            setup.project = Some(Arc::new(wiki));
        }
        Ok(setup)
    }
}

impl GuardedWiki {
    fn new(app: &App, caller: &Caller, place: Place, right: Right, location: String) -> Self {
        Self {
            app: app.clone(),
            caller: caller.clone(),
            wiki: app.shared_wiki(&place),
            place,
            right,
            location,
            review: Review::Off,
        }
    }

    pub(crate) fn project(app: &App, caller: &Caller, key: &ProjectKey) -> Result<Self, Error> {
        let right = if app.project(caller, key)?.may_edit {
            Right::Edit
        } else {
            Right::Read(format!(
                "{} may read the {key} wiki, but not edit it",
                caller.name()
            ))
        };
        let review = app.database().read(|db| crate::review::of(db, key))?;
        Ok(Self {
            review,
            ..Self::new(
                app,
                caller,
                Place::Project(key.clone()),
                right,
                key.to_string(),
            )
        })
    }

    /// The caller's personal space. To a non-member it reads as empty and refuses writes.
    pub(crate) fn own(app: &App, caller: &Caller) -> Self {
        let owner = caller.account.person();
        let mut location = PersonalSpace::title_for(owner);
        if caller.role() == Role::Agent {
            // An index copy of its own, which holds only what this guard lets the agent read.
            location = format!("{location} (as {})", caller.name());
        }
        Self::new(
            app,
            caller,
            Place::Personal(owner.to_owned()),
            Right::Own,
            location,
        )
    }

    /// The space that a route names: a project's key, `me`, or a personal space's id.
    pub(crate) fn named(app: &App, caller: &Caller, name: &str) -> Result<Self, Error> {
        if name.eq_ignore_ascii_case(PERSONAL) {
            let own = Self::own(app, caller);
            return own.check_edit().map(|()| own);
        }
        if !name.starts_with(personal::ID_PREFIX) {
            return Self::project(app, caller, &name.parse().map_err(Error::invalid)?);
        }
        let space = app
            .personal_spaces(caller)?
            .into_iter()
            .find(|space| space.id == name)
            .ok_or_else(|| no_wiki(name))?;
        if space.has_member(caller) {
            return Ok(Self::own(app, caller));
        }
        app.database().write(|db| {
            Event::new(caller, AuditAction::PersonalRead)
                .account(&space.owner)
                .detail(&space.id)
                .record(db)
        })?;
        let right = Right::Read(
            "a super-admin reads a personal space, but only its members write to it".to_owned(),
        );
        Ok(Self::new(
            app,
            caller,
            Place::Personal(space.owner),
            right,
            space.title,
        ))
    }

    /// Whether a route's name for a space is that of a personal one.
    pub(crate) fn is_personal(name: &str) -> bool {
        name.eq_ignore_ascii_case(PERSONAL) || name.starts_with(personal::ID_PREFIX)
    }

    pub(crate) fn place(&self) -> &Place {
        &self.place
    }

    pub(crate) fn check_edit(&self) -> Result<(), Error> {
        match &self.right {
            Right::Read(reason) => Err(Error::forbidden(reason)),
            Right::Edit => Ok(()),
            Right::Own => self
                .app
                .database()
                .read(|db| personal::own(db, &self.caller))
                .map(drop),
        }
    }

    /// Stores writes that nobody has screened yet, as the caller's.
    pub(crate) fn receive(&self, id: BatchId, writes: Vec<Write>) -> Result<Vec<Outcome>, Error> {
        self.check_edit()?;
        let (mut passed, mut refusals) = (Vec::new(), Vec::with_capacity(writes.len()));
        for write in writes {
            refusals.push(self.admit(write)?.map(|write| passed.push(write)).err());
        }
        let mut stored = Vec::new().into_iter();
        if !passed.is_empty() {
            if matches!(self.right, Right::Own) {
                self.app
                    .database()
                    .write(|db| personal::make(db, &self.caller))?;
            }
            // Repeating a batch answers with what it stored, so one account must not be able to name another's.
            let id = BatchId::derived(&[self.caller.name().as_bytes(), &id.to_bytes()]);
            stored = self
                .wiki
                .folder()
                .apply(&Batch::new(id, passed))?
                .into_iter();
        }
        Ok(refusals
            .into_iter()
            .filter_map(|refusal| refusal.map(Outcome::Refused).or_else(|| stored.next()))
            .collect())
    }

    /// The write as it is stored, or why it is refused.
    fn admit(&self, mut write: Write) -> Result<Result<Screened<Write>, String>, Error> {
        let entry = &write.entry;
        if (entry.title.len()
            + entry.body.len()
            + entry.description.as_ref().map_or(0, String::len)) as u64
            > MOST_FILE_BYTES
        {
            return Ok(Err("an entry may hold 16 MiB at most".to_owned()));
        }
        // A write that expects no revision lands only as a new entry.
        let stored = write
            .expected
            .map(|_| self.wiki.folder().get(entry.id))
            .transpose()?
            .flatten();
        let is_restored = self.attribute(&mut write, stored.as_ref())?;
        write.entry.normalise();
        // Clients rewrite their history after such a record, so only a purge makes one.
        write.change.purged.clear();
        crate::purge::keep_purged(self.wiki.folder(), stored.as_ref(), &mut write.entry)?;
        if !is_restored {
            let may_judge = |proposer: &Author| self.app.may_judge(&self.caller, proposer);
            if stored
                .as_ref()
                .is_some_and(|stored| answers_without_right(&write, stored, &may_judge))
            {
                return Ok(Err(
                    "an agent answers no proposal, and nobody answers their own agent's; undo the answer".to_owned(),
                ));
            }
            self.review
                .admit(self.wiki.folder(), stored.as_ref(), &mut write, &may_judge)?;
        }
        write.change.seal = Some(self.app.sealer().seal(&write));
        let write = match write.screen() {
            Ok(write) => write,
            Err(refusal) => return Ok(Err(refusal.to_string())),
        };
        let private = if is_restored {
            None
        } else {
            self.private_refusal(&write)?
        };
        Ok(private.map_or(Ok(write), Err))
    }

    /// Makes the caller the writer. A write that the server lost in a restore from a backup keeps
    /// its first writer instead, whoever brings it back; then this gives `true`.
    fn attribute(&self, write: &mut Write, stored: Option<&Version>) -> Result<bool, Error> {
        let caller = self.caller.account.author();
        let vouched = self.app.sealer().check(write);
        let is_lost = || {
            let history = self.wiki.folder().history(write.entry.id)?;
            let has = |version: &Version| version.change.receipt == write.change.receipt;
            Ok::<_, Error>(!history.iter().any(has))
        };
        let is_restored = vouched.actor && is_lost()?;
        if !is_restored {
            // The history here tells who wrote the words, whatever a client says.
            (write.change.actor, write.change.editor) = (caller.clone(), None);
        }
        match stored {
            Some(stored) => write.entry.author.clone_from(&stored.entry.author),
            None if vouched.author => {}
            None => write.entry.author = caller,
        }
        Ok(is_restored)
    }

    /// Why the team may not have this write. The client may have skipped the check for private matters.
    fn private_refusal(&self, write: &Write) -> Result<Option<String>, Error> {
        if self.place.project().is_none() {
            return Ok(None);
        }
        let mut write = Cow::Borrowed(write);
        if self.caller.role() == Role::Agent {
            write.to_mut().entry.revoke_matters();
        }
        let matters = write.private_matters(self.wiki.folder())?;
        Ok((!matters.is_empty()).then(|| {
            format!(
                "it holds {}, which the team gets only once a person has shared it by name; make it personal, or take that out",
                name_matters(&matters)
            )
        }))
    }

    /// `None` for a personal space that the caller is no member of.
    fn read<T>(
        &self,
        read: impl FnOnce(&FolderWiki) -> Result<T, WikiError>,
    ) -> Result<Option<T>, WikiError> {
        // Membership is checked last, since a first write that the read has seen may have settled it.
        let read = read(self.wiki.folder());
        match matches!(self.right, Right::Own).then(|| self.check_edit()) {
            Some(Err(Error::NotAMember(_))) => Ok(None),
            Some(Err(error)) => Err(self.failed(error)),
            _ => read.map(Some).map_err(|error| self.failed(error)),
        }
    }

    fn failed(&self, error: impl Into<Error>) -> WikiError {
        WikiError::Unreachable {
            place: self.location.clone(),
            reason: error.into().public_message(),
        }
    }
}

/// Whether `write` approves or rejects another person's proposal that the caller may not judge.
fn answers_without_right(
    write: &Write,
    stored: &Version,
    may_judge: &dyn Fn(&Author) -> bool,
) -> bool {
    if !write.change.action.is_answer() {
        return false;
    }
    let before = ReviewState::of(stored.entry.clone());
    let sent = ReviewState::of(write.entry.clone());
    // An approved removal ends the proposed edits without answering them.
    let is_removal = before.approved.is_live() && !sent.approved.is_live();
    before
        .proposals
        .iter()
        .filter(|it| it.rejected.is_none() && sent.waiting_of(&it.by).is_none())
        .filter(|it| !(is_removal && it.entry.is_live()))
        .any(|it| !it.by.is(&write.change.actor) && !may_judge(&it.by))
}

impl WikiClient for GuardedWiki {
    fn info(&self) -> Result<WikiInfo, WikiError> {
        Ok(WikiInfo::new(self.place.project().cloned(), &self.location))
    }

    fn changes(&self, cursor: Option<&Cursor>) -> Result<Changes, WikiError> {
        let page = self.read(|wiki| wiki.changes(cursor))?;
        // The reset empties the index copy of an account that was a member once.
        let empty = Cursor::new("");
        let reset = cursor.is_some_and(|cursor| *cursor != empty);
        Ok(page.unwrap_or_else(|| Changes::new(Vec::new(), empty, false).with_reset(reset)))
    }

    fn get(&self, id: EntryId) -> Result<Option<Version>, WikiError> {
        Ok(self.read(|wiki| wiki.get(id))?.flatten())
    }

    fn history(&self, id: EntryId) -> Result<Vec<Version>, WikiError> {
        Ok(self.read(|wiki| wiki.history(id))?.unwrap_or_default())
    }

    fn apply(&self, batch: &Batch) -> Result<Vec<Outcome>, WikiError> {
        match self.receive(
            batch.id,
            batch
                .writes
                .iter()
                .map(|write| Write::clone(write))
                .collect(),
        ) {
            Err(Error::Forbidden(reason) | Error::NotAMember(reason)) => {
                Ok(vec![Outcome::Refused(reason); batch.writes.len()])
            }
            outcomes => outcomes.map_err(|error| self.failed(error)),
        }
    }

    fn refresh(&self) -> Result<Vec<Notice>, WikiError> {
        self.wiki
            .refresh()
            .map(|()| Vec::new())
            .map_err(|error| self.failed(error))
    }
}
