//! What holds in this folder, and why.

use camino::Utf8PathBuf;
use mnemo_connect::Obstacle;
use mnemo_entry::{Area, ProjectKey};
use mnemo_host::Task;
use serde::Serialize;

use crate::remotes::SharedStatus;
use crate::{Access, Local, Profile, Sharing};

/// What holds in a folder, each answer with its reason.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Status {
    /// The checkout's project.
    pub project: Option<ProjectKey>,
    /// Why that one, or why none.
    pub project_why: String,
    /// Whether `connect` has bound the checkout to it.
    pub connected: bool,
    /// The live area.
    pub area: Option<Area>,
    /// Claude Code's memory folder, also when auto memory is off.
    pub memory_dir: Utf8PathBuf,
    /// Why that one.
    pub memory_dir_why: String,
    /// Whether it exists.
    pub memory_dir_exists: bool,
    /// The files in it that are not in the wiki, in a checkout with a project.
    pub pending_files: Vec<String>,
    /// `on` or `off`.
    pub auto_memory: String,
    /// What decided.
    pub auto_memory_why: String,
    /// The local settings file that mnemo writes.
    pub settings_file: Utf8PathBuf,
    /// Why that one.
    pub settings_file_why: String,
    /// mnemo's data folder.
    pub data_dir: Utf8PathBuf,
    /// The project wiki's folder.
    pub wiki_dir: Option<Utf8PathBuf>,
    /// How each space that has a remote stands with it.
    pub sync: Vec<Sharing>,
    /// How each shared wiki stands.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shared: Vec<SharedStatus>,
    /// The Claude Code profile whose personal space this is.
    pub profile: Profile,
    /// How it stands to the checkout.
    pub profile_why: String,
    /// The personal space's folder.
    pub personal_dir: Utf8PathBuf,
    /// The personal space's name.
    pub personal_space: String,
    /// What keeps the next chat from being briefed, or from writing.
    pub obstacles: Vec<Obstacle>,
    /// Files and values that are broken or ignored.
    pub warnings: Vec<String>,
}

impl Local {
    /// Looks at the checkout. It works anywhere, and writes nothing.
    pub fn status(&self) -> Status {
        let site = self.site();
        let (discovery, placement) = (&site.discovery, site.settings.placement());
        let mut warnings: Vec<String> = discovery.notes.iter().map(ToString::to_string).collect();
        let (project, project_why) = self.project_and_reason(&mut warnings);
        let area = or_warn(self.area(), &mut warnings);
        let pending = project
            .as_ref()
            .filter(|_| discovery.folder.path.is_dir())
            .map(|project| self.pending(&self.memory(Some(project), Access::Untouched)?, &site));
        let pending_files = or_warn(pending.transpose(), &mut warnings);
        let sync = or_warn(self.remotes().sharing(project.as_ref()), &mut warnings);
        warnings.extend(self.unassigned_notes().iter().map(ToString::to_string));
        warnings.dedup();
        Status {
            obstacles: self
                .obstacles(&site)
                .into_iter()
                .chain(self.connected().and_then(|_| site.shared_settings()))
                .collect(),
            wiki_dir: project
                .as_ref()
                .map(|project| self.projects_dir().join(project.as_str())),
            shared: self.shared_status(project.as_ref()),
            project,
            project_why,
            connected: self.connected().is_some(),
            area,
            sync,
            pending_files: pending_files.unwrap_or_default(),
            memory_dir: discovery.folder.path.clone(),
            memory_dir_why: discovery.folder.source.to_string(),
            memory_dir_exists: discovery.folder.path.is_dir(),
            auto_memory: discovery.auto_memory.to_string(),
            auto_memory_why: discovery.auto_memory.why(),
            settings_file: placement.path().to_owned(),
            settings_file_why: placement.reason().to_string(),
            data_dir: self.data().root().to_owned(),
            profile: self.profile().clone(),
            profile_why: self.profile_why(),
            personal_dir: self.desk_dir(),
            personal_space: format!("Personal memory: {}", self.user()),
            warnings,
        }
    }

    fn project_and_reason(&self, warnings: &mut Vec<String>) -> (Option<ProjectKey>, String) {
        let declared = or_warn(self.declaration(), warnings);
        match (self.connected(), declared) {
            (Some(project), declared) => {
                if let Some(other) = declared.filter(|declared| declared.project != *project) {
                    warnings.push(format!(
                        "{} names {}; {task} follows it",
                        other.path,
                        other.project,
                        task = self
                            .host
                            .words(Task::ConnectTo(Some(other.project.as_str())))
                    ));
                }
                (
                    Some(project.clone()),
                    format!(
                        "connect bound this checkout to it, in {}",
                        self.binding_path()
                    ),
                )
            }
            (None, Some(declared)) => (
                Some(declared.project),
                format!(
                    "{} declares it; {task} connects this checkout",
                    declared.path,
                    task = self.host.words(Task::Connect)
                ),
            ),
            (None, None) => (
                None,
                self.parent_folder_reason().unwrap_or_else(|| {
                    format!(
                        "there is no .mnemo.json and no binding; {} names one",
                        self.host.words(Task::ConnectTo(None))
                    )
                }),
            ),
        }
    }
}

/// The value, or else the default and a warning.
fn or_warn<T: Default>(result: Result<T, crate::Error>, warnings: &mut Vec<String>) -> T {
    result.unwrap_or_else(|error| {
        warnings.push(error.to_string());
        T::default()
    })
}
