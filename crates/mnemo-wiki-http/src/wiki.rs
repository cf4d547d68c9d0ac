//! [`WikiClient`] over HTTP.

use mnemo_entry::{EntryId, ProjectKey};
use mnemo_wiki::{
    Batch, Changes, Cursor, Outcome, Purge, PurgeReport, Version, WikiClient, WikiError, WikiInfo,
};
use serde::de::DeserializeOwned;
use ureq::http::Method;

use crate::Client;
use crate::client::Declined;
use crate::wire::{MOST_BODY_BYTES, NOT_A_MEMBER, PERSONAL};

/// One space on a mnemo server.
#[derive(Debug, Clone)]
pub struct HttpWiki {
    client: Client,
    project: Option<ProjectKey>,
}

impl HttpWiki {
    /// The wiki of `project`, or the account's personal space without one.
    pub fn new(client: Client, project: Option<ProjectKey>) -> Self {
        Self { client, project }
    }

    /// Makes the project on the server if it does not exist, and checks that the account may read it.
    /// A personal space is made by its first write.
    pub fn create(&self) -> Result<(), WikiError> {
        if self.project.is_none() {
            return self.client.me().map(drop);
        }
        let mut answer = self
            .client
            .call::<WikiInfo>(Method::GET, &self.route(""), &[])?;
        if answer
            .as_ref()
            .is_err_and(|declined| declined.status == 404)
        {
            answer = self.client.call(Method::PUT, &self.route(""), b"{}")?;
        }
        answer
            .map(drop)
            .map_err(|declined| self.client.error(declined))
    }

    fn route(&self, rest: &str) -> String {
        format!(
            "/wikis/{}{rest}",
            self.project.as_ref().map_or(PERSONAL, ProjectKey::as_str)
        )
    }

    /// `None` for a personal space that the account is no member of. It reads as empty rather than
    /// failing, so that the project still syncs, and each personal write is refused with the reason.
    fn read<T: DeserializeOwned>(&self, rest: &str) -> Result<Option<T>, WikiError> {
        match self.client.call(Method::GET, &self.route(rest), &[])? {
            Ok(answer) => Ok(Some(answer)),
            Err(declined) if declined.problem.error == NOT_A_MEMBER => Ok(None),
            Err(declined) => Err(self.client.error(declined)),
        }
    }
}

impl WikiClient for HttpWiki {
    fn info(&self) -> Result<WikiInfo, WikiError> {
        Ok(WikiInfo::new(
            self.project.clone(),
            self.client.url().to_string(),
        ))
    }

    fn changes(&self, cursor: Option<&Cursor>) -> Result<Changes, WikiError> {
        let escape = |byte: u8| {
            if byte.is_ascii_alphanumeric() {
                char::from(byte).to_string()
            } else {
                format!("%{byte:02X}")
            }
        };
        let query = cursor.map(|cursor| {
            format!(
                "?cursor={}",
                cursor.as_str().bytes().map(escape).collect::<String>()
            )
        });
        let page = self.read(&format!("/changes{}", query.unwrap_or_default()))?;
        Ok(page.unwrap_or_else(|| {
            Changes::new(
                Vec::new(),
                cursor.cloned().unwrap_or_else(|| Cursor::new("")),
                false,
            )
        }))
    }

    fn get(&self, id: EntryId) -> Result<Option<Version>, WikiError> {
        Ok(self.read(&format!("/entries/{id}"))?.flatten())
    }

    fn history(&self, id: EntryId) -> Result<Vec<Version>, WikiError> {
        Ok(self
            .read(&format!("/entries/{id}/history"))?
            .unwrap_or_default())
    }

    fn purge(&self, purge: &Purge) -> Result<PurgeReport, WikiError> {
        // The preview is a route of its own, since an older server would overlook a field and purge.
        let route = self.route(if purge.dry_run {
            "/purge/preview"
        } else {
            "/purge"
        });
        let mut all = PurgeReport::default();
        for text in &purge.texts {
            let body = serde_json::json!({"text": text.reveal()}).to_string();
            let answer = self.client.call(Method::POST, &route, body.as_bytes())?;
            let report: PurgeReport = answer.map_err(|declined| self.client.error(declined))?;
            all.revisions += report.revisions;
            all.entries.extend(report.entries);
            all.files.extend(report.files);
        }
        if !all.is_empty() {
            all.remaining
                .push("the server's backups keep the text".to_owned());
        }
        Ok(all)
    }

    fn apply(&self, batch: &Batch) -> Result<Vec<Outcome>, WikiError> {
        let each = |outcome: Outcome| Ok(vec![outcome; batch.writes.len()]);
        let body = serde_json::to_vec(batch)
            .map_err(|error| WikiError::io(self.client.url())(error.into()))?;
        if body.len() as u64 > MOST_BODY_BYTES {
            return each(Outcome::Refused(
                "the request would be over the server's limit of 32 MiB".to_owned(),
            ));
        }
        match self
            .client
            .call(Method::POST, &self.route("/batches"), &body)?
        {
            Ok(outcomes) => Ok(outcomes),
            Err(declined @ Declined { status: 401, .. }) => Err(self.client.error(declined)),
            Err(Declined {
                status: 408 | 429 | 500..,
                problem,
            }) => each(Outcome::Failed(problem.message)),
            Err(Declined { problem, .. }) => each(Outcome::Refused(problem.message)),
        }
    }
}
