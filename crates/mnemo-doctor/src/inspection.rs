//! What every check works from, and adds to.

use std::collections::HashSet;

use camino::Utf8Path;
use mnemo_connect::Site;
use mnemo_entry::{ProjectKey, text};
use mnemo_host::Host;
use mnemo_local::{Error, Local};
use mnemo_orchestrator::import::MOST_FILE_BYTES;
use mnemo_screen::{find_secrets, redact, remove_private};

use crate::{Checkup, Code, Cost, Finding, Fix, Loads, Surface, SurfaceKind};

pub(crate) struct Inspection {
    pub(crate) site: Site,
    /// `None` if the config or the binding is broken.
    pub(crate) local: Option<Local>,
    pub(crate) project: Option<ProjectKey>,
    checkup: Checkup,
}

impl Inspection {
    pub(crate) fn open(host: &Host) -> Self {
        let opened = Local::open(host.clone());
        let local = opened.as_ref().ok().cloned();
        let site = local
            .as_ref()
            .map_or_else(|| Site::new(host.clone(), ""), Local::site);
        let project = local.as_ref().and_then(|local| local.project().ok()?);
        let mut inspection = Self {
            site,
            local,
            project,
            checkup: Checkup::default(),
        };
        inspection.attempt(opened.and_then(|local| local.declaration()));
        inspection
    }

    pub(crate) fn close(self) -> Checkup {
        let mut checkup = self.checkup;
        let mut seen = HashSet::new();
        checkup.findings.retain(|it| {
            seen.insert((
                it.code,
                it.place.clone(),
                it.message.clone(),
                it.details.clone(),
            ))
        });
        checkup
            .findings
            .sort_by_key(|finding| (finding.severity, finding.code));
        let at_startup = checkup
            .surfaces
            .iter()
            .filter(|surface| surface.loads == Loads::Startup);
        checkup.startup = at_startup.map(|surface| surface.cost).sum();
        checkup
    }

    pub(crate) fn is_connected(&self) -> bool {
        self.local
            .as_ref()
            .is_some_and(|local| local.connected().is_some())
    }

    pub(crate) fn report(&mut self, mut finding: Finding) {
        if let Some(arguments) = &mut finding.fix.command {
            *arguments = format!("{} {arguments}", self.site.host.program());
        }
        self.checkup.findings.push(finding);
    }

    pub(crate) fn surface(
        &mut self,
        kind: SurfaceKind,
        path: impl AsRef<str>,
        loads: Loads,
        cost: Cost,
        items: usize,
    ) {
        let path = redact(path.as_ref()).into_owned();
        self.checkup.surfaces.push(Surface {
            kind,
            path,
            loads,
            cost,
            items,
        });
    }

    /// The value, or else a finding.
    pub(crate) fn attempt<T>(&mut self, result: Result<T, impl Into<Error>>) -> Option<T> {
        let error = match result {
            Ok(value) => return Some(value),
            Err(error) => error.into(),
        };
        let (place, message) = match &error {
            Error::File { path, problem, .. } => (path.to_string(), problem.clone()),
            Error::Variable { name, problem } => (name.to_string(), problem.clone()),
            other => (self.site.checkout.root().to_string(), other.to_string()),
        };
        let fix = Fix::by_hand(error.fix().map_or_else(
            || "fix what the message names".to_owned(),
            |fix| fix.worded(self.site.host.wording()),
        ));
        self.report(Finding::new(Code::BrokenFile, place, message, fix));
        None
    }

    /// A file's text, or else a finding.
    pub(crate) fn read(&mut self, path: &Utf8Path) -> Option<String> {
        let bytes =
            mnemo_host::fs::read_limited(path, MOST_FILE_BYTES).map_err(|error| error.to_string());
        let text = bytes.and_then(|bytes| text::decode(&bytes).map_err(|error| error.to_string()));
        let fix = "make it a UTF-8 file of at most 16 MiB that you can read";
        self.attempt(text.map_err(|problem| Error::File {
            path: path.to_owned(),
            problem,
            fix: fix.to_owned(),
        }))
    }

    /// Like [`read`](Self::read), with a finding for each secret that is not marked private.
    pub(crate) fn read_for_secrets(&mut self, path: &Utf8Path) -> Option<String> {
        let text = self.read(path)?;
        let public = remove_private(&text).ok();
        for secret in find_secrets(public.as_ref().map_or(&text, |public| public.text())) {
            let line = public.as_ref().map_or(secret.line(), |public| {
                public.original_line(secret.offset())
            });
            let message = report_line!("this line holds a secret ({})", secret.rule());
            let fix = Fix::by_hand("take it out of the file, and replace it wherever it is in use");
            self.report(Finding::new(
                Code::Secret,
                format!("{path}:{line}"),
                message,
                fix,
            ));
        }
        Some(text)
    }

    /// A command that needs a project. In a checkout without one, it proposes a key.
    pub(crate) fn fix_in_project(&self, arguments: &[&str], advice: &str) -> Fix {
        if self.project.is_some() {
            return Fix::run(arguments, advice);
        }
        let name = self.site.checkout.root().file_name().unwrap_or_default();
        let letters: String = name
            .chars()
            .filter(char::is_ascii_alphanumeric)
            .take(16)
            .collect();
        let key = letters
            .parse::<ProjectKey>()
            .map_or_else(|_| "PROJECT".to_owned(), |key| key.to_string());
        Fix::run(
            &[arguments, &["--project", &key]].concat(),
            &format!("{advice}; {key} can be any key"),
        )
    }
}
