//! Replays each commit's hunks as edits, and counts the notes that the hook asks to correct.

use std::fs;

use anyhow::{Context, Result};
use camino::Utf8Path;
use serde_json::{Value, json};

use super::set::read;
use super::task::{Repository, Task};
use super::tasks::in_parallel;
use crate::binaries::Binaries;
use crate::sandbox::printed;

/// A file with more hunks is written at once, as an agent would.
const MOST_HUNKS: usize = 30;
/// Larger files stay empty in the checkout, unless the commit changes them.
const FILLED_BYTES: u64 = 256 << 10;
/// How the hook begins such a notice.
const LEAD: &str = "Your change";

/// What the hook said during one task.
struct Notices {
    owner: String,
    is_right: bool,
    count: usize,
}

pub fn run(binaries: &Binaries, list: &Utf8Path, repos: &Utf8Path, misses: bool) -> Result<()> {
    let list = read(list)?;
    let all = in_parallel(&Vec::from_iter(list.lines().skip(1)), |_, line| {
        let task = Task::check_out(binaries, repos, line)?;
        let notices = task.rewrote_lines().then(|| replay(&task, misses));
        notices.transpose().with_context(|| task.name.clone())
    })?;
    let all = Vec::from_iter(all.into_iter().flatten());
    let tasks_of = |owner: &str| all.iter().filter(|it| it.owner == owner).count();
    let largest = all
        .iter()
        .map(|it| it.owner.as_str())
        .max_by_key(|it| tasks_of(it));
    println!("\n| Tasks | The rewritten note is named | Notices a task |\n|---|---|---|");
    for (name, left_out) in [("All", None), ("Without the owner who has most", largest)] {
        let group = Vec::from_iter(all.iter().filter(|it| Some(it.owner.as_str()) != left_out));
        let (tasks, right) = (group.len(), group.iter().filter(|it| it.is_right).count());
        let per_task = |count: usize| count as f64 / tasks.max(1) as f64;
        println!(
            "| {name} ({tasks}) | {:.1}% ({right}) | {:.2} |",
            100.0 * per_task(right),
            per_task(group.iter().map(|it| it.count).sum())
        );
    }
    Ok(())
}

fn replay(task: &Task, misses: bool) -> Result<Notices> {
    let (clone, parent) = (task.repository(), format!("{}^", task.commit));
    let listed = clone.git(&[
        "diff-tree",
        "-r",
        "-M",
        "--name-status",
        &parent,
        &task.commit,
    ])?;
    let changes = listed.lines().map(|line| Vec::from_iter(line.split('\t')));
    let changes =
        Vec::from_iter(changes.filter(|it| it.get(1).is_some_and(|path| clone.is_code(path))));
    fill(task, &clone, &parent, &changes)?;
    let mut notices = Notices {
        owner: task.owner.clone(),
        is_right: false,
        count: 0,
    };
    let mut send = |tool: &str, input: Value, response: Value| {
        let event = json!({"hook_event_name": "PostToolUse", "tool_name": tool, "tool_input": input, "tool_response": response});
        let (text, notes) = task.mnemo.hook("edits", event)?;
        let notice = text
            .split("</mnemo-notes>")
            .next()
            .filter(|it| it.starts_with(LEAD));
        for (note, (_, stem)) in notice.unwrap_or_default().split("\n- ").skip(1).zip(notes) {
            let is_right = task.needed.contains(&stem);
            notices.count += 1;
            notices.is_right |= is_right;
            if misses {
                let changed = note
                    .split("\n  Changed: ")
                    .nth(1)
                    .unwrap_or_default()
                    .trim();
                println!("{is_right}: {}: {stem}: {changed}", task.name);
            }
        }
        Ok(())
    };
    for change in &changes {
        apply(task, &clone, change, &mut send)?;
    }
    Ok(notices)
}

/// Gives the files their text, since the hook looks whether a name lives on. Git must know those that get deleted.
fn fill(task: &Task, clone: &Repository<'_>, parent: &str, changes: &[Vec<&str>]) -> Result<()> {
    let tree = clone
        .git(&["ls-tree", "-r", "--long", parent])
        .unwrap_or_default();
    let small = tree.lines().filter_map(|line| {
        let (fields, path) = line.split_once('\t')?;
        let bytes: u64 = fields.rsplit(' ').next()?.parse().ok()?;
        (bytes <= FILLED_BYTES && clone.is_code(path)).then_some(path)
    });
    let files = small.chain(changes.iter().map(|change| change[1]));
    let files = Vec::from_iter(
        files.filter(|it| !it.starts_with(".claude/settings") && *it != ".mcp.json"),
    );
    for files in files.chunks(1000) {
        clone
            .command(&["checkout-index", "--force", "--"])
            .args(files)
            .output()?;
    }
    let git = || {
        let mut git = task.mnemo.sandbox().command("git");
        git.current_dir(task.mnemo.checkout());
        git
    };
    let deleted = changes
        .iter()
        .filter(|it| it[0] == "D" && task.mnemo.checkout().join(it[1]).exists());
    printed(
        git()
            .args(["add", "--force", "--"])
            .args(deleted.map(|it| it[1])),
    )?;
    let author = ["-c", "user.name=Eval", "-c", "user.email=eval@example.org"];
    printed(
        git()
            .args(author)
            .args(["commit", "--allow-empty", "-m", "Start"]),
    )
    .map(drop)
}

/// Makes one file's change on the disk, and sends each step to the hook. Steps that only add text are not sent.
fn apply(
    task: &Task,
    clone: &Repository<'_>,
    change: &[&str],
    send: &mut impl FnMut(&str, Value, Value) -> Result<()>,
) -> Result<()> {
    let (old, new, commit) = (change[1], change[change.len() - 1], &task.commit);
    let (source, file) = (
        task.mnemo.checkout().join(old),
        task.mnemo.checkout().join(new),
    );
    let before = fs::read_to_string(&source).unwrap_or_default();
    file.parent().map(fs::create_dir_all).transpose()?;
    if change[0] == "D" {
        let _ = fs::remove_file(&source);
        return send("Bash", json!({"command": format!("rm '{old}'")}), json!({}));
    }
    if old != new && fs::rename(&source, &file).is_ok() {
        send(
            "Bash",
            json!({"command": format!("mv '{old}' '{new}'")}),
            json!({}),
        )?;
    }
    let text_of = |args: &[&str]| {
        Ok::<_, anyhow::Error>(
            String::from_utf8(clone.command(args).output()?.stdout).unwrap_or_default(),
        )
    };
    let blobs = [format!("{commit}^:{old}"), format!("{commit}:{new}")];
    let after = text_of(&["cat-file", "blob", &blobs[1]])?;
    let diff = text_of(&["diff", "-U0", &blobs[0], &blobs[1]])?;
    let hunks = Vec::from_iter(diff.lines().filter_map(line_ranges));
    let [old_lines, new_lines] =
        [&before, &after].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    for [removed, added] in hunks
        .iter()
        .filter(|[removed, _]| hunks.len() <= MOST_HUNKS && !removed.is_empty())
    {
        let (Some(gone), Some(come)) =
            (old_lines.get(removed.clone()), new_lines.get(added.clone()))
        else {
            continue;
        };
        fs::write(
            &file,
            new_lines[..added.end].concat() + &old_lines[removed.end..].concat(),
        )?;
        let input = json!({"file_path": file.as_str(), "old_string": gone.concat(), "new_string": come.concat()});
        send("Edit", input, json!({}))?;
    }
    if !file.is_dir() {
        fs::write(&file, &after)?;
    }
    // The hook refuses an event of over 32 MiB.
    if hunks.len() > MOST_HUNKS && before.len() + after.len() < 16 << 20 {
        let input = json!({"file_path": file.as_str(), "content": after});
        send("Write", input, json!({"originalFile": before}))?;
    }
    Ok(())
}

/// The old and the new lines, from 0, of a hunk's header.
fn line_ranges(line: &str) -> Option<[std::ops::Range<usize>; 2]> {
    let mut sides = line
        .strip_prefix("@@ -")?
        .split([' ', '+'])
        .filter(|it| !it.is_empty());
    let mut next = || {
        let side = sides.next()?;
        let (start, count) = side.split_once(',').unwrap_or((side, "1"));
        let (start, count): (usize, usize) = (start.parse().ok()?, count.parse().ok()?);
        let start = start - usize::from(count > 0);
        Some(start..start + count)
    };
    Some([next()?, next()?])
}
