//! Finds paths to mnemo's programs that still work after an upgrade or a container's rebuild.

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_host::Host;
use mnemo_host::fs::{create_private_dir, resolve};

use crate::Site;

/// Whether an upgrade, a prune or the end of a shell takes this path away.
pub fn is_temporary_path(host: &Host, program: &Utf8Path) -> bool {
    let is_cache = |name: &str| {
        matches!(
            name,
            "_npx" | "dlx" | ".pnpm" | "pnpm" | "unplugged" | "fnm_multishells" | ".volta"
        ) || ["archive-v", "environments-v", "bunx-"]
            .iter()
            .any(|start| name.starts_with(start))
    };
    let path = program.strip_prefix(host.home()).unwrap_or(program);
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

/// A link to the binary `own`, if it was `started` through one or the `PATH` has one, and else `own`.
/// The binary itself may be in a versioned folder, which the next upgrade removes.
pub fn stable_link(host: &Host, own: Utf8PathBuf, started: Option<Utf8PathBuf>) -> Utf8PathBuf {
    let on_path = path_folders(host).map(|folder| folder.join(own.file_name().unwrap_or_default()));
    let is_plain = |path: &Utf8PathBuf| {
        path.is_absolute()
            && path.file_name() == own.file_name()
            && !path.components().any(|part| part.as_str() == "..")
    };
    let leads_here = |path: &Utf8PathBuf| *path != own && resolve(path).ok() == resolve(&own).ok();
    let link = (started.into_iter().chain(on_path))
        .filter(|path| is_plain(path) && !is_temporary_path(host, path))
        .find(leads_here);
    link.unwrap_or(own)
}

/// The command-line program on this machine: beside the hooks, on the `PATH`, or in the folder of `copies`.
pub fn installed_cli(site: &Site, copies: Utf8PathBuf) -> Option<Utf8PathBuf> {
    let name = format!("{}{}", site.host.program(), std::env::consts::EXE_SUFFIX);
    let beside_hooks = site
        .hook_programs()
        .into_iter()
        .map(|hook| hook.with_file_name(&name));
    let folders = path_folders(&site.host).chain([copies]);
    beside_hooks
        .chain(folders.map(|folder| folder.join(&name)))
        .find(|cli| cli.is_absolute() && cli.is_file())
}

fn path_folders(host: &Host) -> impl Iterator<Item = Utf8PathBuf> {
    std::env::split_paths(host.var_os("PATH").unwrap_or_default())
        .filter_map(|folder| Utf8PathBuf::try_from(folder).ok())
}

/// As in `v22.3.0`, `mnemo@1.2.0` or `python3.12`.
fn has_version(name: &str) -> bool {
    name.as_bytes()
        .windows(3)
        .any(|it| it[0].is_ascii_digit() && it[1] == b'.' && it[2].is_ascii_digit())
}

/// Brings `copy` up to date with `program`. It ends in a rename, since a running chat may be using the old copy.
pub fn copy_program(program: &Utf8Path, copy: &Utf8Path) -> std::io::Result<()> {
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
