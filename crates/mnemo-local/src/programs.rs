//! Copies of mnemo's programs in the data folder, which are still there after an upgrade or a container's rebuild.

use camino::Utf8PathBuf;
use mnemo_connect::{Cause, Lack, Obstacle, Programs, Site, register_server};

use crate::{Error, Local};

impl Local {
    /// `programs`, or copies of them in the data folder if they are in a cache or a folder that is named after a
    /// version, or if only the data folder may outlast this machine. A dry run only says where those would be.
    pub fn stable_programs(
        &self,
        mut programs: Programs,
        dry_run: bool,
    ) -> Result<Programs, Error> {
        let is_temporary = mnemo_connect::is_temporary_path(&self.host, &programs.cli);
        if !is_temporary && !self.data.is_in_config() {
            return Ok(programs);
        }
        let mut copies = programs.clone();
        for program in copies.hook.iter_mut().chain([&mut copies.cli]) {
            let copy = self.bin_dir().join(program.file_name().unwrap_or_default());
            if !dry_run {
                self.data.prepare(&self.host)?;
                mnemo_connect::copy_program(program, &copy).map_err(Error::io(&copy))?;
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

    /// The command-line program on this machine: beside the hooks, on the `PATH`, or the copy.
    pub(crate) fn installed_cli(&self, site: &Site) -> Option<Utf8PathBuf> {
        mnemo_connect::installed_cli(site, self.bin_dir())
    }

    /// Registers the MCP server on a machine that has the checkout's hooks without it: a rebuilt container, or one that
    /// shares the checkout with its host. Gives whether it did.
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
