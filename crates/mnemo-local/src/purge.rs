//! Purges a text from a project's wiki or the personal space, wherever that lives, and tells of the purges that a sync has followed.

mod copies;

use camino::Utf8PathBuf;
use mnemo_entry::purge::PurgedText;
use mnemo_entry::{ProjectKey, Timestamp};
use mnemo_orchestrator::Memory;
use mnemo_sync::FollowedPurge;
use mnemo_wiki::{Code, Purge, PurgeReport, Replica, WikiClient};
use serde::Serialize;

use crate::syncing::{TIMEOUT, lock};
use crate::{Access, Error, Local, Session, WikiId, json};

/// What a purge changed, or would change.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Purged {
    /// Whether it was only shown.
    pub dry_run: bool,
    /// The remote's URL, if the wiki has one.
    pub url: Option<String>,
    /// What had the text there.
    pub remote: Option<PurgeReport>,
    /// What had it on this machine.
    pub local: PurgeReport,
    /// The personal notes, memory files, archives and shared wikis that have it. They are left as they are.
    pub untouched: Vec<String>,
}

impl Purged {
    /// Whether the wiki had the text nowhere.
    pub fn is_empty(&self) -> bool {
        self.local.is_empty() && self.remote.as_ref().is_none_or(PurgeReport::is_empty)
    }
}

impl Session {
    /// Takes `text` out of every revision of the project's wiki, here and on its remote. Without `apply` it only reports.
    pub fn purge(&self, text: &str, apply: bool) -> Result<Purged, Error> {
        let project = self.memory().project();
        let project = project.ok_or(mnemo_orchestrator::Error::NoProject)?;
        self.purge_in(WikiId::Project(project), text, apply)
    }

    /// The same for the personal space, and its remote if it has one.
    pub fn purge_personal(&self, text: &str, apply: bool) -> Result<Purged, Error> {
        self.purge_in(WikiId::Desk, text, apply)
    }

    fn purge_in(&self, wiki_id: WikiId<'_>, text: &str, apply: bool) -> Result<Purged, Error> {
        let (local, project) = (self.local(), self.memory().project());
        let text = PurgedText::new(text).map_err(|error| {
            mnemo_orchestrator::Error::refused(
                error.to_string(),
                "give all of the name, number or passage",
            )
        })?;
        let code = mnemo_host::random_bytes().map_err(Error::io("the system's random source"))?;
        let now = Timestamp::from_millis(local.host().clock().now_millis());
        let mut purge = Purge::new(vec![text], Code::from_bytes(code), local.known_user(), now);
        purge.dry_run = !apply;

        let url = local.remotes().url(wiki_id)?;
        let (remote, here) = local.purge_wikis(wiki_id, url.as_deref(), &mut purge)?;
        if apply {
            // A hand-over may have the text although the wiki never did.
            local.clear_handovers_of(wiki_id)?;
            local.clear_stale_caches(wiki_id, &purge.texts)?;
            // The purge is done, so a failure here only leaves the pull to the next sync.
            local.syncer().run(project)?;
        }
        let mut untouched = local.untouched_copies(wiki_id, &purge.texts);
        purge.dry_run = true;
        let shared = self.memory().shared().iter().filter_map(Memory::project);
        let own = project.filter(|_| wiki_id.project().is_none());
        let others = own.map(|key| ("wiki", key)).into_iter();
        for (what, key) in others.chain(shared.map(|key| ("shared wiki", key))) {
            let found = local
                .wiki(WikiId::Project(key), Access::Write)
                .purge(&purge);
            if found.is_ok_and(|report| !report.is_empty()) {
                untouched.push(format!("the {what} {key} (--project {key} purges it)"));
            }
        }
        Ok(Purged {
            dry_run: !apply,
            url,
            remote,
            local: here,
            untouched,
        })
    }
}

impl Local {
    /// The remote goes first: if it refuses, nothing has changed.
    fn purge_wikis(
        &self,
        wiki_id: WikiId<'_>,
        url: Option<&str>,
        purge: &mut Purge,
    ) -> Result<(Option<PurgeReport>, PurgeReport), mnemo_orchestrator::Error> {
        let wiki = self.wiki(wiki_id, Access::Write);
        let Some(url) = url else {
            return Ok((None, wiki.purge(purge)?));
        };
        let _lock = lock(self, wiki_id, 2 * TIMEOUT)?;
        let parsed = self.backends.parse(url, self.host().cwd())?;
        let remote = parsed
            .open(self, wiki_id.project(), TIMEOUT)?
            .purge(purge)?;
        purge.replica = Some(Replica::default());
        Ok((Some(remote), wiki.purge(purge)?))
    }

    /// What remains to do on this machine once a sync has followed `purges`.
    pub(crate) fn finish_purges(
        &self,
        wiki_id: WikiId<'_>,
        purges: &[FollowedPurge],
    ) -> Result<(), Error> {
        let texts = Vec::from_iter(purges.iter().flat_map(|purge| purge.texts.clone()));
        if !purges.is_empty() {
            let mut lines = self.notices(wiki_id);
            lines.extend(purges.iter().flat_map(describe));
            lines.extend(
                self.untouched_copies(wiki_id, &texts)
                    .into_iter()
                    .map(|copy| {
                        report_line!("{copy} has the purged text too, and is left as it is")
                    }),
            );
            json::write(&self.notices_path(wiki_id), &Notices { lines })?;
        }
        self.clear_stale_caches(wiki_id, &texts)
    }

    /// What syncs have purged on this machine since the last call. Most of them run where nobody reads.
    pub fn take_purge_notices(&self, project: Option<&ProjectKey>) -> Vec<String> {
        let take = |wiki_id| {
            let lines = self.notices(wiki_id);
            if !lines.is_empty() {
                // If it stays, the lines are told again.
                let _ = std::fs::remove_file(self.notices_path(wiki_id));
            }
            lines
        };
        self.layers(project).into_iter().flat_map(take).collect()
    }

    fn notices(&self, wiki_id: WikiId<'_>) -> Vec<String> {
        let notices = json::read::<Notices>(&self.notices_path(wiki_id), "");
        notices
            .ok()
            .flatten()
            .map(|it| it.lines)
            .unwrap_or_default()
    }

    fn notices_path(&self, wiki_id: WikiId<'_>) -> Utf8PathBuf {
        self.remotes().folder(wiki_id).purge_notices()
    }
}

#[derive(Serialize, serde::Deserialize)]
struct Notices {
    lines: Vec<String>,
}

fn describe(purge: &FollowedPurge) -> Vec<String> {
    let FollowedPurge { change, report, .. } = purge;
    let keys = report.entries.iter().filter_map(|entry| entry.key.as_ref());
    let places = keys.map(ToString::to_string).chain(report.files.clone());
    let mut lines = vec![report_line!(
        "{} purged a text, so it is out of this machine's wiki, history and caches too: {}",
        mnemo_entry::text::one_line(&change.actor.to_string(), 60),
        Vec::from_iter(places).join(", ")
    )];
    lines.extend(report.set_aside.iter().map(|file| {
        report_line!("the purged text is taken out of your unpushed work too; {file} keeps the original until you remove that file")
    }));
    lines
}
