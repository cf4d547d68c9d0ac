//! Gives hooks and servers a program that is still there after an upgrade, or after a container's rebuild.

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_connect::{Cause, Lack, Obstacle, Programs, Site, register_server};
use mnemo_host::fs::{create_private_dir, resolve};

use crate::{Error, Local};

impl Local {
    /// `programs`, or copies of them in the data folder if they are in a cache or a folder that is named after a
    /// version, or if only the data folder may outlast this machine. A dry run only says where those would be.
    pub fn lasting(&self, mut programs: Programs, dry_run: bool) -> Result<Programs, Error> {
        let is_temporary = self.is_temporary_path(&programs.cli);
        if !is_temporary && !self.data.is_in_config() {
            return Ok(programs);
        }
        let mut copies = programs.clone();
        for program in copies.hook.iter_mut().chain([&mut copies.cli]) {
            let copy = self.bin_dir().join(program.file_name().unwrap_or_default());
            if !dry_run {
                self.data.prepare(&self.host)?;
                replace(program, &copy).map_err(Error::io(&copy))?;
            }
            *program = copy;
        }
        if is_temporary {
            return Ok(copies);
        }
        programs.spare = Some(copies.hook.unwrap_or(copies.cli));
        Ok(programs)
    }

    /// Machines of different kinds may share a config folder, and so a data folder in it.
    fn bin_dir(&self) -> Utf8PathBuf {
        use std::env::consts::{ARCH, OS};
        let folder = self.data().bin();
        if self.data.is_in_config() {
            folder.join(format!("{OS}-{ARCH}"))
        } else {
            folder
        }
    }

    /// Whether an upgrade, a prune or the end of a shell takes this path away.
    #[doc(hidden)]
    pub fn is_temporary_path(&self, program: &Utf8Path) -> bool {
        let is_cache = |name: &str| {
            matches!(
                name,
                "_npx" | "dlx" | ".pnpm" | "pnpm" | "unplugged" | "fnm_multishells" | ".volta"
            ) || ["archive-v", "environments-v", "bunx-"]
                .iter()
                .any(|start| name.starts_with(start))
        };
        let path = program.strip_prefix(self.host.home()).unwrap_or(program);
        let names = Vec::from_iter(path.parent().into_iter().flatten());
        let is_in_store = names.windows(2).any(|pair| {
            matches!(
                pair,
                ["nix" | "gnu", "store"] | ["Cellar" | "installs", _] | ["tools", "image"]
            )
        });
        let is_packaged = program.iter().any(|name| name == "node_modules")
            || program
                .ancestors()
                .nth(2)
                .is_some_and(|top| top.join("pyvenv.cfg").exists());
        is_in_store
            || names.iter().any(|name| is_cache(name) || has_version(name))
            || (is_packaged
                && names
                    .iter()
                    .any(|name| matches!(*name, ".cache" | "Caches")))
    }

    /// The command-line program on this machine: beside the hooks, on the `PATH`, or the copy.
    pub(crate) fn installed_cli(&self, site: &Site) -> Option<Utf8PathBuf> {
        let name = format!("{}{}", self.host.program(), std::env::consts::EXE_SUFFIX);
        let on_path = std::env::split_paths(self.host.var_os("PATH").unwrap_or_default())
            .filter_map(|folder| Utf8PathBuf::try_from(folder).ok())
            .chain([self.bin_dir()])
            .map(|folder| folder.join(&name));
        let beside_hooks = site.hook_programs().into_iter();
        beside_hooks
            .map(|hook| hook.with_file_name(&name))
            .chain(on_path)
            .find(|cli| cli.is_absolute() && cli.is_file())
    }

    /// Registers the MCP server on a machine that has the checkout's hooks without it: a rebuilt container, or one that
    /// shares the checkout with its host. Gives whether it did.
    #[doc(hidden)]
    pub fn restore_server(&self, site: &Site, obstacles: &[Obstacle]) -> bool {
        let is_new_machine = self.data.is_in_config() || !self.data().machine_id().exists();
        // Elsewhere, a server that is not registered was taken out by the user.
        let is_lost = |it: &Obstacle| {
            it.lack == Lack::Tools
                && (it.cause == Cause::Moved || (it.cause == Cause::Missing && is_new_machine))
        };
        self.connected().is_some()
            && obstacles.iter().any(is_lost)
            && self
                .installed_cli(site)
                .is_some_and(|cli| register_server(site, &Programs::beside(cli), false).is_ok())
    }
}

/// As in `v22.3.0`, `mnemo@1.2.0` or `python3.12`.
fn has_version(name: &str) -> bool {
    name.as_bytes()
        .windows(3)
        .any(|it| it[0].is_ascii_digit() && it[1] == b'.' && it[2].is_ascii_digit())
}

/// By a rename, since a running chat may be using the old copy.
fn replace(program: &Utf8Path, copy: &Utf8Path) -> std::io::Result<()> {
    if std::fs::read(copy).ok() == Some(std::fs::read(program)?) {
        return Ok(());
    }
    copy.parent().map(create_private_dir).transpose()?;
    let next = copy.with_extension(format!(
        "{:x}",
        u64::from_le_bytes(mnemo_host::random_bytes()?)
    ));
    std::fs::copy(resolve(program)?, &next)?;
    std::fs::OpenOptions::new()
        .read(true)
        .write(cfg!(windows))
        .open(&next)?
        .sync_all()?;
    if cfg!(windows) {
        // A running program cannot be replaced there, but it can be moved aside.
        let _ = std::fs::rename(copy, copy.with_extension("old"));
    }
    std::fs::rename(next, copy)
}
