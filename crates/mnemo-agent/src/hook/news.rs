//! The lines that tell the user, once, what others have done to the rules that their chats go by.

use mnemo_entry::ProjectKey;
use mnemo_entry::text::one_line;
use mnemo_host::Task;
use mnemo_local::{Local, UnreadNews};
use mnemo_orchestrator::NewsTopic;

use crate::frame::defuse;

const MOST_NAMED: usize = 4;

pub(super) fn lines(local: &Local, unheard: &UnreadNews) -> Vec<String> {
    let said = |by: &dyn ToString, what: &dyn ToString, title: &str| {
        format!(
            "{} {} \"{}\"",
            one_line(&by.to_string(), 30),
            what.to_string(),
            one_line(title, 60)
        )
    };
    let within = |shared: &Option<ProjectKey>| {
        let wiki = shared
            .as_ref()
            .map(|key| format!(" in the shared wiki {key}"));
        wiki.unwrap_or_default()
    };
    let mut met = std::collections::HashSet::new();
    let (answers, news): (Vec<_>, Vec<_>) = unheard
        .news
        .iter()
        .rev()
        .filter(|it| met.insert((it.id, it.what, it.by.to_string())))
        .partition(|it| it.topic == NewsTopic::Proposal);
    let answers = answers.iter().map(|it| {
        let what = match it.approves_proposal() {
            true => "approved your proposal",
            false => "made a change that ended your proposal",
        };
        said(&it.by, &what, &it.title) + &within(&it.shared)
    });
    let clashing = unheard.clashing.iter().map(|it| {
        let title = one_line(&it.entry().title, 60);
        format!("your proposal \"{title}\" clashes with a later change, so edit it again")
    });
    let rejected = unheard.rejected.iter().filter_map(|it| {
        let rejection = it.proposal.rejected.as_ref()?;
        Some(format!(
            "{} ({})",
            said(&rejection.by, &"rejected your proposal", &it.entry().title),
            one_line(&rejection.reason, 200)
        ))
    });
    let waiting = unheard.waiting.iter().map(|it| {
        said(&it.proposal.by, &"has a proposal for", &it.entry().title) + &within(&it.shared)
    });
    let lists: [(&str, Vec<String>, Task<'_>); 3] = [
        (
            "working agreements",
            news.iter()
                .map(|it| said(&it.by, &it.what, &it.title) + &within(&it.shared))
                .collect(),
            Task::News,
        ),
        ("review", answers.collect(), Task::News),
        (
            "review",
            rejected.chain(clashing).chain(waiting).collect(),
            Task::Review,
        ),
    ];
    let lines = lists
        .into_iter()
        .filter(|(_, items, _)| !items.is_empty())
        .map(|(about, mut items, task)| {
            let more = items.split_off(items.len().min(MOST_NAMED)).len();
            items.extend((more > 0).then(|| format!("and {more} more")));
            defuse(&format!(
                "mnemo, {about}: {}. See {}",
                items.join("; "),
                local.host().words(task)
            ))
        });
    lines.collect()
}
