//! Questions to git whose answer decides a rename, a removal or a push. A failure is never a "no".

use std::io::{self, ErrorKind, Read, Write};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};

use super::command;
use crate::fs::{read_limited, resolve_existing};
use crate::{Checkout, Host};

/// How long a question about a local repository may take.
pub const TIME_LIMIT: Duration = Duration::from_secs(15);
const INDEX_LIMIT: u64 = 1 << 30;

/// Why git gave no answer: it is missing, refuses the repository, is too slow or is broken.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct NoAnswer(String);

impl NoAnswer {
    /// With a cause that git did not report itself.
    pub fn new(cause: &str) -> Self {
        Self(cause.to_owned())
    }

    /// With the cause that a failed run of git gave.
    pub fn of(output: &Output) -> Self {
        let stderr = String::from_utf8_lossy(&output.stderr);
        let first = stderr.lines().find(|line| !line.trim().is_empty());
        Self(first.map_or_else(
            || format!("git gave no answer and no reason, {}", output.status),
            |line| line.trim_start_matches("fatal: ").to_owned(),
        ))
    }
}

/// Runs a [`command`] to its end, or stops it after `limit`.
pub fn output_within(git: &mut Command, limit: Duration) -> Result<Output, NoAnswer> {
    exchange_within(git, Vec::new(), limit)
}

/// As [`output_within`], with `input` for git to read.
pub fn exchange_within(
    git: &mut Command,
    input: Vec<u8>,
    limit: Duration,
) -> Result<Output, NoAnswer> {
    if !input.is_empty() {
        git.stdin(Stdio::piped());
    }
    let failed = |error: io::Error| NoAnswer(format!("git cannot be run: {error}"));
    let piped = git.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().map_err(failed)?;
    if let Some(mut stdin) = child.stdin.take() {
        // Git answers while it reads, so one thread for both could block on a full pipe.
        let _ = std::thread::Builder::new().spawn(move || stdin.write_all(&input));
    }
    let deadline = Instant::now() + limit;
    let pipes = [drain(child.stdout.take()), drain(child.stderr.take())];
    let left = || deadline.saturating_duration_since(Instant::now());
    let [Ok(stdout), Ok(stderr)] = pipes.map(|pipe| pipe.recv_timeout(left())) else {
        let _ = child.kill();
        let _ = child.wait();
        return Err(NoAnswer(format!("git did not answer within {limit:?}")));
    };
    Ok(Output {
        status: child.wait().map_err(failed)?,
        stdout: stdout.map_err(failed)?,
        stderr: stderr.map_err(failed)?,
    })
}

fn drain(pipe: Option<impl Read + Send + 'static>) -> Receiver<io::Result<Vec<u8>>> {
    let (sender, receiver) = channel();
    // Without a thread the sender is dropped, which ends the wait.
    let _ = std::thread::Builder::new().spawn(move || {
        let mut bytes = Vec::new();
        let read = pipe.map_or(Ok(0), |mut pipe| pipe.read_to_end(&mut bytes));
        let _ = sender.send(read.map(|_| bytes));
    });
    receiver
}

/// Runs git in `folder`. Any exit code but these is an error.
fn ask(host: &Host, folder: &Utf8Path, args: &[&str], codes: &[i32]) -> Result<Output, NoAnswer> {
    let output = output_within(command(host).current_dir(folder).args(args), TIME_LIMIT)?;
    match output.status.code() {
        Some(code) if codes.contains(&code) => Ok(output),
        _ => Err(NoAnswer::of(&output)),
    }
}

/// The tops of the repositories around `path`, the nearest first. Like git, it passes over an empty `.git` folder.
fn tops(path: &Utf8Path) -> impl Iterator<Item = &Utf8Path> {
    let folders = path.ancestors().skip(usize::from(path.is_symlink()));
    folders.filter(|folder| {
        let marker = folder.join(".git");
        let is_empty = marker.read_dir().is_ok_and(|mut all| all.next().is_none());
        marker.symlink_metadata().is_ok() && !is_empty
    })
}

/// False for a bare repository. It takes a printed answer, since a broken git may exit with any code.
fn has_work_tree(host: &Host, top: &Utf8Path) -> Result<bool, NoAnswer> {
    let output = ask(host, top, &["rev-parse", "--is-inside-work-tree"], &[0])?;
    match output.stdout.trim_ascii() {
        b"true" => Ok(true),
        b"false" => Ok(false),
        _ => Err(NoAnswer::of(&output)),
    }
}

/// `path` with the folders above it resolved. A link stays the link.
fn located(host: &Host, path: &Utf8Path) -> Utf8PathBuf {
    let path = host.cwd().join(path);
    match path.parent().zip(path.file_name()) {
        Some((parent, name)) => resolve_existing(parent).join(name),
        None => resolve_existing(&path),
    }
}

fn pathspec(top: &Utf8Path, path: &Utf8Path) -> Utf8PathBuf {
    Utf8Path::new(".").join(path.strip_prefix(top).unwrap_or(path))
}

/// Whether a repository around `path` tracks it, or a file under it. Outside git the answer is no, and git is not run.
pub fn tracks(host: &Host, path: impl AsRef<Utf8Path>) -> Result<bool, NoAnswer> {
    let path = located(host, path.as_ref());
    for top in tops(&path) {
        let is_tracked = match has_work_tree(host, top) {
            Ok(true) => {
                let name = pathspec(top, &path);
                let list = ["--literal-pathspecs", "ls-files", "--", name.as_str()];
                !ask(host, top, &list, &[0])?.stdout.is_empty()
            }
            Ok(false) => false,
            Err(_) if index_lacks(host, top, &path) => false,
            Err(cause) => return Err(cause),
        };
        if is_tracked {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The tracked files below `folder` that fit one of these globs, by their paths from there.
pub fn tracked_matching(
    host: &Host,
    folder: &Utf8Path,
    globs: &[&str],
) -> Result<Vec<String>, NoAnswer> {
    let list = [&["--glob-pathspecs", "ls-files", "-z", "--"], globs].concat();
    let output = ask(host, folder, &list, &[0])?;
    let paths = String::from_utf8_lossy(&output.stdout);
    Ok(paths.split_terminator('\0').map(str::to_owned).collect())
}

/// The last `most` texts of the file at `path` on the checked-out branch, the newest first. Outside git there are none.
pub fn committed_texts(host: &Host, path: &Utf8Path, most: usize) -> Result<Vec<String>, NoAnswer> {
    let path = resolve_existing(&host.cwd().join(path));
    let Some(top) = tops(&path).next() else {
        return Ok(Vec::new());
    };
    let (most, name) = (format!("-{most}"), pathspec(top, &path));
    let name = name.as_str().replace(std::path::MAIN_SEPARATOR, "/");
    let list = [
        "--literal-pathspecs",
        "rev-list",
        "--first-parent",
        &most,
        "HEAD",
        "--",
        &name,
    ];
    let commits = ask(host, top, &list, &[0])?.stdout;
    let commits = String::from_utf8_lossy(&commits);
    let wanted = String::from_iter(commits.lines().map(|it| format!("{it}:{name}\n")));
    let mut git = command(host);
    git.current_dir(top)
        .args(["cat-file", "--batch=%(objectsize)"]);
    let output = exchange_within(&mut git, wanted.into_bytes(), TIME_LIMIT)?;
    if !output.status.success() {
        return Err(NoAnswer::of(&output));
    }
    let (mut rest, mut texts) = (&output.stdout[..], Vec::new());
    while let Some(end) = rest.iter().position(|byte| *byte == b'\n') {
        // For a commit that deleted the file, git prints "missing" and no text.
        let size = String::from_utf8_lossy(&rest[..end])
            .parse()
            .map_or(0, |size: usize| size + 1);
        let (text, after) = rest[end + 1..].split_at_checked(size).unwrap_or_default();
        texts.push(String::from_utf8_lossy(text).into_owned());
        rest = after;
    }
    Ok(texts)
}

/// Whether the index file proves that `path` is untracked, for a machine whose git cannot be asked.
/// Versions 2 and 3 spell out every path, unless the index is split or sparse.
fn index_lacks(host: &Host, top: &Utf8Path, path: &Utf8Path) -> bool {
    let checkout = Checkout::locate(&host.clone().with_cwd(top));
    let Some(git_dir) = checkout
        .git_dir()
        .filter(|_| checkout.worktree_top() == top)
    else {
        return false;
    };
    let index = match read_limited(git_dir.join("index"), INDEX_LIMIT) {
        Ok(index) => index,
        Err(error) => return error.kind() == ErrorKind::NotFound,
    };
    let is_split = git_dir.read_dir_utf8().map_or(true, |all| {
        all.flatten()
            .any(|file| file.file_name().starts_with("sharedindex."))
    });
    let holds = |text: &str| {
        text.is_empty()
            || (index.windows(text.len())).any(|part| part.eq_ignore_ascii_case(text.as_bytes()))
    };
    let name = Vec::from_iter(path.strip_prefix(top).unwrap_or(path)).join("/");
    matches!(index.get(..8), Some(b"DIRC\0\0\0\x02" | b"DIRC\0\0\0\x03"))
        && !is_split
        && !holds("sdir\0")
        && !holds(&name)
}

/// Whether the repository at `top` ignores `path`. A tracked file is never ignored.
pub fn ignores(host: &Host, top: &Utf8Path, path: &Utf8Path) -> Result<bool, NoAnswer> {
    if !has_work_tree(host, top)? {
        return Ok(false);
    }
    let name = pathspec(top, path);
    let check = ["check-ignore", "--quiet", "--", name.as_str()];
    let output = ask(host, top, &check, &[0, 1])?;
    // Git only warns of a file of rules that it cannot read.
    let missed_rules = String::from_utf8_lossy(&output.stderr).contains("unable to access");
    if !output.status.success() && missed_rules && !tracks(host, path)? {
        return Err(NoAnswer::of(&output));
    }
    Ok(output.status.success())
}

/// Whether the work tree at `top` has an untracked file that the ignore rule `pattern` matches.
pub fn has_untracked(host: &Host, top: &Utf8Path, pattern: &str) -> Result<bool, NoAnswer> {
    let list = ["ls-files", "--others", "--ignored", "--exclude", pattern];
    Ok(has_work_tree(host, top)? && !ask(host, top, &list, &[0])?.stdout.is_empty())
}

/// The URLs that the checkout fetches from or pushes to.
pub fn remote_urls(host: &Host, checkout: &Checkout) -> Result<Vec<String>, NoAnswer> {
    let Some(top) = tops(checkout.launch_dir()).next() else {
        return Ok(Vec::new());
    };
    let query = ["--null", "--get-regexp", r"^remote\..*\.(push)?url$"];
    // In a repository that it refuses, `git config` leaves out that one's settings without a word.
    let file = match (has_work_tree(host, top), checkout.git_common_dir()) {
        (Ok(_), _) => None,
        (Err(_), Some(common)) if read_limited(common.join("config"), INDEX_LIMIT).is_ok() => {
            Some(format!("--file={}", common.join("config")))
        }
        (Err(cause), _) => return Err(cause),
    };
    let args = ["config", "--includes"].into_iter().chain(file.as_deref());
    let listed = ask(host, top, &Vec::from_iter(args.chain(query)), &[0, 1])?;
    let listed = String::from_utf8_lossy(&listed.stdout);
    let urls = listed.split('\0').filter_map(|set| set.split_once('\n'));
    Ok(urls.map(|(_, url)| url.to_owned()).collect())
}
