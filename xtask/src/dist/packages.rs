//! The Python wheel and the npm packages. Each carries the two native programs, and runs nothing when it is installed.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::process::Command;

use anyhow::{Context, Result, bail};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::{Value, json};

use crate::binaries::{Binaries, CLI, HOOK};
use crate::sandbox::printed;
use crate::{tools, workspace};

/// The name in both registries. The commands keep their own.
pub const NAME: &str = "mnemo-wiki";
const SUMMARY: &str = "One memory for every coding agent, shared with your team";
const LICENCES: [&str; 2] = ["LICENSE-MIT", "LICENSE-APACHE"];
/// What the release workflow builds, as Node names it.
const PLATFORMS: [&str; 5] = [
    "darwin-arm64",
    "darwin-x64",
    "linux-arm64",
    "linux-x64",
    "win32-x64",
];

/// The built files of one version.
pub struct Packages {
    pub wheel: Utf8PathBuf,
    /// The package that users name, and this platform's.
    pub npm: [Utf8PathBuf; 2],
}

impl Packages {
    pub fn build(binaries: &Binaries, version: &str, out: &Utf8Path) -> Result<Self> {
        let temporary = tempfile::tempdir()?;
        let staging =
            Utf8Path::from_path(temporary.path()).context("the temporary folder is not UTF-8")?;
        fs::create_dir_all(out)?;
        Ok(Self {
            wheel: wheel(binaries, version, &staging.join("wheel"), out)?,
            npm: npm(binaries, version, staging, out)?,
        })
    }
}

fn wheel(
    binaries: &Binaries,
    version: &str,
    staged: &Utf8Path,
    out: &Utf8Path,
) -> Result<Utf8PathBuf> {
    let version = python_version(version);
    let stem = format!("{}-{version}", NAME.replace('-', "_"));
    let (tag, info) = (
        format!("py3-none-{}", wheel_platform(binaries)?),
        staged.join(format!("{stem}.dist-info")),
    );
    copy_programs(binaries, &staged.join(format!("{stem}.data/scripts")))?;
    copy_from_root(&LICENCES, &info.join("licenses"))?;
    let readme = fs::read_to_string(workspace::root()?.join("README.md"))?;
    let metadata = format!(
        "Metadata-Version: 2.4\nName: {NAME}\nVersion: {version}\nSummary: {SUMMARY}\nLicense-Expression: {}\nLicense-File: {}\nDescription-Content-Type: text/markdown\n\n{readme}",
        env!("CARGO_PKG_LICENSE"),
        LICENCES.join("\nLicense-File: ")
    );
    fs::write(info.join("METADATA"), metadata)?;
    fs::write(
        info.join("WHEEL"),
        format!("Wheel-Version: 1.0\nGenerator: xtask\nRoot-Is-Purelib: false\nTag: {tag}\n"),
    )?;
    printed(Command::new(tools::python("wheel")?).args([
        "pack",
        staged.as_str(),
        "--dest-dir",
        out.as_str(),
    ]))?;
    Ok(out.join(format!("{stem}-{tag}.whl")))
}

/// A version as PyPI spells it: `1.0.0-beta.2` is `1.0.0b2`.
fn python_version(version: &str) -> String {
    let Some((release, pre)) = version.split_once('-') else {
        return version.to_owned();
    };
    let pre = pre
        .replace("alpha", "a")
        .replace("beta", "b")
        .replace('.', "");
    let number = if pre.ends_with(char::is_numeric) {
        ""
    } else {
        "0"
    };
    let dot = if pre.starts_with("dev") { "." } else { "" };
    format!("{release}{dot}{pre}{number}")
}

/// The repository that is being built. npm refuses a package from a workflow unless it names that workflow's.
fn repository() -> Option<String> {
    let variable = |name| std::env::var(name).ok();
    let of_workflow = variable("GITHUB_REPOSITORY").map(|name| {
        let server = variable("GITHUB_SERVER_URL");
        format!(
            "{}/{name}",
            server.as_deref().unwrap_or("https://github.com")
        )
    });
    of_workflow.or(Some(env!("CARGO_PKG_REPOSITORY").to_owned()).filter(|url| !url.is_empty()))
}

/// Adds what every npm package says of itself.
fn described(mut manifest: Value, name: &str, version: &str, repository: Option<&str>) -> Value {
    for (field, value) in [
        ("name", name),
        ("version", version),
        ("description", SUMMARY),
        ("license", env!("CARGO_PKG_LICENSE")),
    ] {
        manifest[field] = value.into();
    }
    if let Some(url) = repository {
        let url = format!("git+{}.git", url.trim_end_matches(".git"));
        manifest["repository"] = json!({"type": "git", "url": url});
    }
    manifest
}

/// On Linux it names the newest C library that a symbol asks for, so that pip refuses an older system.
fn wheel_platform(binaries: &Binaries) -> Result<String> {
    Ok(match (OS, ARCH) {
        ("linux", _) => {
            let bytes = [
                fs::read(binaries.path(CLI)?)?,
                fs::read(binaries.path(HOOK)?)?,
            ]
            .concat();
            let needs = regex::bytes::Regex::new(r"GLIBC_2\.([0-9]+)")?;
            let newest = needs
                .captures_iter(&bytes)
                .filter_map(|found| str::from_utf8(&found[1]).ok()?.parse::<u32>().ok())
                .max();
            format!(
                "manylinux_2_{}_{ARCH}",
                newest.context("the programs do not use glibc")?
            )
        }
        ("macos", "aarch64") => "macosx_11_0_arm64".to_owned(),
        ("macos", "x86_64") => "macosx_10_12_x86_64".to_owned(),
        ("windows", "x86_64") => "win_amd64".to_owned(),
        _ => bail!("there is no package for {OS} on {ARCH}"),
    })
}

fn npm(
    binaries: &Binaries,
    version: &str,
    staging: &Utf8Path,
    out: &Utf8Path,
) -> Result<[Utf8PathBuf; 2]> {
    let pack = |name: &str, manifest: Value| -> Result<Utf8PathBuf> {
        let folder = staging.join(name);
        let manifest = described(manifest, name, version, repository().as_deref());
        copy_from_root(&LICENCES, &folder)?;
        fs::write(folder.join("package.json"), format!("{manifest:#}\n"))?;
        printed(
            Command::new(tools::NPM)
                .args(["pack", "--pack-destination", out.as_str()])
                .current_dir(folder),
        )?;
        Ok(out.join(format!("{name}-{version}.tgz")))
    };

    let main = staging.join(NAME);
    copy_from_root(&["README.md", "packaging/npm/launch.js"], &main)?;
    for program in [CLI, HOOK] {
        fs::write(
            main.join(format!("{program}.js")),
            format!("#!/usr/bin/env node\nrequire(\"./launch.js\")(\"{program}\");\n"),
        )?;
    }
    let commands = Value::from_iter([CLI, HOOK].map(|program| (program, format!("{program}.js"))));
    let platforms =
        Value::from_iter(PLATFORMS.map(|platform| (format!("{NAME}-{platform}"), version)));

    let (os, cpu) = (
        OS.replace("macos", "darwin").replace("windows", "win32"),
        ARCH.replace("x86_64", "x64").replace("aarch64", "arm64"),
    );
    let native = format!("{NAME}-{os}-{cpu}");
    copy_programs(binaries, &staging.join(&native).join("bin"))?;
    let mut manifest = json!({"os": [os], "cpu": [cpu], "preferUnplugged": true});
    if OS == "linux" {
        manifest["libc"] = json!(["glibc"]);
    }
    Ok([
        pack(
            NAME,
            json!({"bin": commands, "optionalDependencies": platforms}),
        )?,
        pack(&native, manifest)?,
    ])
}

pub fn copy_programs(binaries: &Binaries, folder: &Utf8Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    for program in [CLI, HOOK] {
        fs::copy(
            binaries.path(program)?,
            folder.join(format!("{program}{EXE_SUFFIX}")),
        )?;
    }
    Ok(())
}

pub fn copy_from_root(files: &[&str], folder: &Utf8Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    for file in files {
        fs::copy(
            workspace::root()?.join(file),
            folder.join(file.rsplit('/').next().unwrap_or(file)),
        )?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_manifest_names_its_repository() {
        let manifest = described(json!({}), NAME, "1.0.0", Some("https://example.test/a/b"));
        assert_eq!(
            manifest["repository"]["url"],
            "git+https://example.test/a/b.git"
        );
    }

    #[test]
    fn a_prerelease_is_spelt_as_pypi_wants() {
        let versions = ["1.0.0", "1.0.0-rc.1", "1.0.0-beta.2", "1.0.0-alpha"];
        assert_eq!(
            versions.map(python_version),
            ["1.0.0", "1.0.0rc1", "1.0.0b2", "1.0.0a0"]
        );
    }
}
