//! `status`.

use mnemo_host::Task;
use mnemo_local::{Local, Status};

use crate::failure::{Exit, Outcome};
use crate::terminal::{FAINT, KEY, Terminal};

pub(super) fn status(local: &Local, terminal: &mut Terminal) -> Outcome {
    terminal.shorten_paths(local.host());
    let status = local.status();
    terminal.result(&status, |terminal| print(local, &status, terminal));
    status
        .warnings
        .iter()
        .for_each(|warning| terminal.warn(warning));
    Ok(Exit::Done)
}

fn print(local: &Local, status: &Status, terminal: &mut Terminal) {
    answer(
        terminal,
        "project",
        status
            .project
            .as_ref()
            .map_or("none", |project| project.as_str()),
        &status.project_why,
    );
    if let Some(area) = &status.area {
        answer(terminal, "area", area.as_str(), "");
    }
    answer(
        terminal,
        "auto memory",
        &status.auto_memory,
        &status.auto_memory_why,
    );
    for obstacle in &status.obstacles {
        answer(
            terminal,
            "next chat",
            &obstacle.problem,
            &format!("{}: {}", obstacle.place, obstacle.fix),
        );
    }
    let absent = if status.memory_dir_exists {
        ""
    } else {
        " (not there)"
    };
    answer(
        terminal,
        "memory folder",
        &format!("{}{absent}", status.memory_dir),
        &status.memory_dir_why,
    );
    answer(
        terminal,
        "settings file",
        status.settings_file.as_str(),
        &status.settings_file_why,
    );
    if !status.pending_files.is_empty() {
        answer(
            terminal,
            "not in wiki",
            &status.pending_files.join(", "),
            &format!("{} imports them", local.host().words(Task::Import(&[]))),
        );
    }
    if let Some(folder) = &status.wiki_dir {
        answer(terminal, "wiki", folder.as_str(), "");
    }
    print_sync(status, terminal);
    for shared in &status.shared {
        answer(terminal, "shared wiki", &shared.to_string(), "");
    }
    answer(
        terminal,
        "profile",
        &status.profile.to_string(),
        &status.profile_why,
    );
    answer(
        terminal,
        "personal space",
        status.personal_dir.as_str(),
        &status.personal_space,
    );
}

fn print_sync(status: &Status, terminal: &mut Terminal) {
    for sharing in &status.sync {
        let level = sharing.synced.map_or("never synced".to_owned(), |at| {
            format!("nothing is unpushed; last synced {} UTC", at.minute())
        });
        answer(
            terminal,
            &format!("{} sync", sharing.space),
            &sharing.url,
            &sharing.trouble().unwrap_or(level),
        );
    }
}

fn answer(terminal: &mut Terminal, name: &str, value: &str, why: &str) {
    terminal.marked(KEY, &format!("{name:15}"), value);
    if !why.is_empty() {
        terminal.marked(FAINT, &format!("{:15}{why}", ""), "");
    }
}
