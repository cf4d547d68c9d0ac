//! Programs that run from a package manager's cache are copied to where they stay.

use camino::Utf8Path;
use mnemo_host::fs::{create_private_dir, resolve};
use mnemo_orchestrator::connect::Programs;

use crate::{Error, Local};

impl Local {
    /// `programs`, or copies of them in the data folder if they are in a cache or a folder that is
    /// named after their version. A dry run only says where those would be.
    pub fn lasting(&self, mut programs: Programs, dry_run: bool) -> Result<Programs, Error> {
        if !self.is_fleeting(&programs.cli) {
            return Ok(programs);
        }
        for program in programs.hook.iter_mut().chain([&mut programs.cli]) {
            let copy = self
                .data_dir()
                .join("bin")
                .join(program.file_name().unwrap_or_default());
            if !dry_run {
                replace(program, &copy).map_err(Error::io(&copy))?;
            }
            *program = copy;
        }
        Ok(programs)
    }

    fn is_fleeting(&self, program: &Utf8Path) -> bool {
        let is_cache = |name: &str| {
            matches!(name, "_npx" | "dlx" | ".pnpm" | "unplugged")
                || ["archive-v", "environments-v", "bunx-"]
                    .iter()
                    .any(|start| name.starts_with(start))
        };
        let path = program.strip_prefix(self.host.home()).unwrap_or(program);
        let is_packaged = program.iter().any(|name| name == "node_modules")
            || program
                .ancestors()
                .nth(2)
                .is_some_and(|top| top.join("pyvenv.cfg").exists());
        path.iter().any(is_cache)
            || (is_packaged && path.iter().any(|name| name == ".cache" || name == "Caches"))
    }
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
