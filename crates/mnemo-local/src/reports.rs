//! The Stop hook's reports, queued on disk until a sync posts them to a mnemo server.

use camino::Utf8PathBuf;
use mnemo_entry::{EntryId, ProjectKey, Timestamp};
use serde::{Deserialize, Serialize};

use crate::remotes::SERVER_PREFIX;
use crate::{Error, Local, WikiId, json};

/// What one completion check found. It names no file and no path.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct QueuedReport {
    /// The chat.
    pub session: String,
    /// An opaque id of this machine's memory folder.
    pub checkout: String,
    /// Whether auto memory was on.
    pub auto_memory: bool,
    /// How many memory files were not in the wiki.
    pub pending_files: usize,
    /// When the check ran.
    pub at: Timestamp,
}

/// The queue of reports for a server.
#[derive(Debug, Clone, Copy)]
pub struct Reports<'a> {
    local: &'a Local,
}

impl Local {
    /// See [`Reports`].
    pub fn reports(&self) -> Reports<'_> {
        Reports { local: self }
    }
}

impl Reports<'_> {
    /// Queues a report and starts a sync, if the checkout's project is on a mnemo server.
    pub fn queue(
        &self,
        session: &str,
        auto_memory: bool,
        pending_files: usize,
    ) -> Result<(), Error> {
        let Some(project) = self.local.connected() else {
            return Ok(());
        };
        if !self
            .local
            .remotes()
            .url(WikiId::Project(project))?
            .is_some_and(|url| url.starts_with(SERVER_PREFIX))
        {
            return Ok(());
        }
        let checkout = EntryId::derived(&[
            self.local.machine(true)?.as_bytes(),
            self.local.checkout.root().as_str().as_bytes(),
        ])
        .to_string();
        let session: String = session
            .chars()
            .filter(|letter| letter.is_ascii_alphanumeric() || *letter == '-')
            .take(64)
            .collect();
        // A chat's later report replaces its earlier one, so the queue stays small while offline.
        let name = EntryId::derived(&[
            checkout.as_bytes(),
            session.as_bytes(),
            &[u8::from(auto_memory)],
        ]);
        let at = Timestamp::from_millis(self.local.host.clock().now_millis());
        let report = QueuedReport {
            session,
            checkout,
            auto_memory,
            pending_files,
            at,
        };
        json::write(
            &self.reports_dir(project).join(format!("{name}.json")),
            &report,
        )?;
        if auto_memory && pending_files > 0 {
            json::write(&self.owed_path(project), &report)?;
        } else {
            let _ = std::fs::remove_file(self.owed_path(project));
        }
        self.local.background().after_write(Some(project));
        Ok(())
    }

    /// If a chat has reported files that wait, reports how many do now. No chat may ever come to say so.
    pub(crate) fn settle(
        &self,
        pending: impl FnOnce() -> Result<(bool, usize), Error>,
    ) -> Result<(), Error> {
        let owed = self
            .local
            .connected()
            .and_then(|project| json::read::<QueuedReport>(&self.owed_path(project), "").ok()?);
        owed.map_or(Ok(()), |owed| {
            pending().and_then(|(auto_memory, files)| self.queue(&owed.session, auto_memory, files))
        })
    }

    fn owed_path(&self, project: &ProjectKey) -> Utf8PathBuf {
        self.reports_dir(project).join(format!(
            "{}.owed",
            EntryId::derived(&[self.local.checkout.root().as_str().as_bytes()])
        ))
    }

    /// Hands the queued reports to `post`, oldest first, and drops each one that it takes.
    pub fn drain<E>(
        &self,
        project: &ProjectKey,
        mut post: impl FnMut(&QueuedReport) -> Result<(), E>,
    ) -> Result<(), E> {
        for (path, report) in self.queued_reports(project) {
            post(&report)?;
            if json::read(&path, "").ok().flatten() == Some(report) {
                let _ = std::fs::remove_file(path);
            }
        }
        Ok(())
    }

    /// Whether any report waits.
    pub(crate) fn any_queued(&self, project: &ProjectKey) -> bool {
        !self.queued_reports(project).is_empty()
    }

    fn queued_reports(&self, project: &ProjectKey) -> Vec<(Utf8PathBuf, QueuedReport)> {
        let files = self
            .reports_dir(project)
            .read_dir_utf8()
            .into_iter()
            .flatten()
            .flatten()
            .map(|file| file.into_path());
        let read = |path: Utf8PathBuf| {
            json::read(&path, "")
                .ok()?
                .map(|report: QueuedReport| (path, report))
        };
        let mut reports: Vec<_> = files
            .filter(|path| path.extension() == Some("json"))
            .filter_map(read)
            .collect();
        reports.sort_by_key(|(_, report)| report.at);
        reports
    }

    fn reports_dir(&self, project: &ProjectKey) -> Utf8PathBuf {
        self.local
            .remotes()
            .folder(WikiId::Project(project))
            .reports()
    }
}
