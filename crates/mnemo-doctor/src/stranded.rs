//! Memory folders under Claude Code's `projects` that no chat loads any more.

mod owners;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_discovery::project_dir_name;
use mnemo_host::Checkout;
use mnemo_host::fs::resolve;

use self::owners::Owners;
use crate::folders::markdown_files;
use crate::inspection::Inspection;
use crate::{Code, Cost, Finding, Loads, SurfaceKind};

/// Whose a folder is, by the path that it was named after.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    /// Another checkout or folder that is still there.
    Other,
    /// A worktree or subfolder of this repository, or its root.
    Ours,
    /// A path that is gone, and ends as this checkout's does.
    Namesake,
    Gone,
}

impl Inspection {
    pub(crate) fn stranded_folders(&mut self) {
        let discovery = &self.site.discovery;
        let in_use =
            [&discovery.folder.path, &discovery.claude_folder.path].map(|path| resolve(path).ok());
        let listed = self
            .site
            .settings
            .config_dir()
            .join("projects")
            .read_dir_utf8();
        let mut projects: Vec<Utf8PathBuf> = listed
            .into_iter()
            .flatten()
            .flatten()
            .map(|it| it.into_path())
            .collect();
        projects.sort();
        let mut owners = Owners::new(&self.site);
        for project in projects {
            let folder = project.join("memory");
            let files = markdown_files(&folder);
            let has_text = files.iter().any(|file| {
                folder
                    .join(file)
                    .metadata()
                    .is_ok_and(|file| file.len() > 0)
            });
            if !has_text || in_use.contains(&resolve(&folder).ok()) {
                continue;
            }
            let paths = owners.of(&project);
            let known = paths
                .iter()
                .map(|path| (self.owner(path), path.as_str()))
                .min();
            let (owner, path) =
                known.unwrap_or_else(|| (self.owner_by_name(&project), "an unknown path"));
            self.report_stranded(&folder, files.len(), owner, path);
        }
    }

    /// `path` is the one that `folder` was named after.
    fn report_stranded(&mut self, folder: &Utf8Path, files: usize, owner: Owner, path: &str) {
        let message = match owner {
            Owner::Other => return,
            Owner::Ours => report_line!(
                "the memory of {path}, which is part of this repository; no chat here loads it"
            ),
            Owner::Namesake => report_line!(
                "the memory of {path}, which is gone and may be where this checkout was"
            ),
            Owner::Gone => report_line!(
                "the memory of {path}, which has moved or gone and may be another project's"
            ),
        };
        let advice = if owner == Owner::Ours {
            "import it"
        } else {
            "if it is this project's, import it; --dry-run shows what the team would read"
        };
        let fix = self.fix_in_project(
            &["knowledge", "import-local", "--path", folder.as_str()],
            advice,
        );
        self.surface(
            SurfaceKind::Stranded,
            folder,
            Loads::Never,
            Cost::default(),
            files,
        );
        self.report(
            Finding::new(Code::StrandedFolder, folder, message, fix)
                .only_a_note_if(owner == Owner::Gone),
        );
    }

    fn owner(&self, path: &Utf8Path) -> Owner {
        let (host, root) = (&self.site.host, self.site.checkout.root());
        let Some(nearest) = path.ancestors().find(|folder| folder.is_dir()) else {
            return Owner::Gone;
        };
        let around = Checkout::locate(&host.clone().with_cwd(nearest));
        let exists = nearest == path;
        // A repository in the home folder does not own every checkout that once lay below it.
        let belongs = exists || (around.in_git() && !host.home().starts_with(around.root()));
        match belongs {
            true if around.root() == root => Owner::Ours,
            true => Owner::Other,
            false if path.file_name() == root.file_name() => Owner::Namesake,
            false => Owner::Gone,
        }
    }

    /// For a folder whose path is neither recorded nor there.
    fn owner_by_name(&self, project: &Utf8Path) -> Owner {
        let name = project.file_name().unwrap_or_default();
        let own = project_dir_name(self.site.checkout.root().file_name().unwrap_or_default());
        if !name.starts_with('-') && name.get(1..3) != Some("--") {
            // Someone chose this name with CLAUDE_CODE_PROJECT_DIR_NAME.
            Owner::Other
        } else if name.ends_with(&format!("-{own}")) {
            Owner::Namesake
        } else {
            Owner::Gone
        }
    }
}
