//! Which commit is checked out.

use camino::Utf8PathBuf;
use mnemo_host::fs::read_limited;
use mnemo_host::{Checkout, Host, git};

const REFS_LIMIT: u64 = 64 << 20;

/// Reads git's files directly, since a hook has no time to start git. Only the reftable format needs git itself.
pub(crate) fn read(host: &Host, checkout: &Checkout) -> Option<String> {
    let read = |path: Utf8PathBuf| String::from_utf8(read_limited(path, REFS_LIMIT).ok()?).ok();
    let (head, common) = (
        read(checkout.git_dir()?.join("HEAD"))?,
        checkout.git_common_dir()?,
    );
    let id = match head.trim().strip_prefix("ref: ") {
        None => head,
        Some("refs/heads/.invalid") => {
            let output = git::command(host)
                .args(["rev-parse", "HEAD"])
                .output()
                .ok()?;
            String::from_utf8(output.stdout).ok()?
        }
        Some(name) => read(common.join(name)).or_else(|| {
            let packed = read(common.join("packed-refs"))?;
            packed
                .lines()
                .find_map(|line| line.strip_suffix(name)?.strip_suffix(' '))
                .map(str::to_owned)
        })?,
    };
    let id = id.trim();
    (id.len() >= 40 && id.bytes().all(|digit| digit.is_ascii_hexdigit())).then(|| id.to_owned())
}
