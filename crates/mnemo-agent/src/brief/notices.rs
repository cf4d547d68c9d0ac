//! What a brief says in mnemo's own voice.

use mnemo_entry::text;
use mnemo_host::Task;
use mnemo_local::Local;
use mnemo_orchestrator::Memory;

use super::audience::Audience;
use crate::frame::defuse;

const MOST_FILES_NAMED: usize = 8;

/// What the agent should pass on or act on, in mnemo's own voice.
pub(super) fn notices(local: &Local, memory: &Memory, audience: &Audience) -> Vec<String> {
    let mut notices = Vec::from_iter(
        memory
            .is_behind()
            .then(|| "The index is being rebuilt, so this brief lacks some entries; memory_search finds them all.".to_owned()),
    );
    if *audience == Audience::Chat && memory.project().is_some() {
        let site = local.site();
        let stray = if site.discovery.auto_memory.enabled {
            Vec::new()
        } else {
            local.pending(memory, &site).unwrap_or_default()
        };
        if !stray.is_empty() {
            let files = name_some(&stray);
            notices.push(format!(
                "The old memory folder has files that are not in the wiki: {files}. {task} imports them.",
                task = local.host().words(Task::Import(&[]))
            ));
        }
    }
    let troubles = match local.remotes().sharing(memory.project()) {
        Ok(sharing) => sharing
            .iter()
            .filter_map(|sharing| sharing.trouble())
            .collect(),
        Err(error) => vec![error.to_string()],
    };
    notices.extend(
        troubles
            .into_iter()
            .map(|trouble| format!("Sync: {}", defuse(&text::one_line(&trouble, 300)))),
    );
    let held: Vec<String> = memory
        .notices()
        .into_iter()
        .map(|notice| {
            notice
                .place
                .rsplit(['/', '\\'])
                .next()
                .unwrap_or_default()
                .to_owned()
        })
        .collect();
    if !held.is_empty() {
        notices.push(format!(
            "Hand edits were not accepted in {}; {task} says why.",
            name_some(&held),
            task = local.host().words(Task::List)
        ));
    }
    notices
}

fn name_some(files: &[String]) -> String {
    let named: Vec<String> = files
        .iter()
        .take(MOST_FILES_NAMED)
        .map(|file| defuse(&text::one_line(file, 60)))
        .collect();
    match files.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}
