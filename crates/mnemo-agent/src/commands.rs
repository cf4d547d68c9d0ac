//! What a person types for each task. The command line prints these, and so do the hook, the tools
//! and the pages when only a person at a terminal can help.

use mnemo_host::{Host, Task, Wording};

/// `host`, whose reports and hints name the commands of its [program](Host::program).
pub fn naming_commands(host: Host) -> Host {
    let wording = commands_of(host.program());
    host.with_wording(wording)
}

/// Each task as a command of `program`.
pub fn commands_of(program: &str) -> Wording {
    let program = program.to_owned();
    Wording::new(move |task| match arguments(task) {
        Some(arguments) => format!("`{program} {arguments}`"),
        None => task.to_string(),
    })
}

fn arguments(task: Task<'_>) -> Option<String> {
    let quoted = |word: &str| shlex::try_quote(word).map_or_else(|_| word.to_owned(), Into::into);
    Some(match task {
        Task::Connect => "connect".to_owned(),
        Task::ConnectTo(project) => format!("connect --project {}", project.unwrap_or("KEY")),
        Task::SetAutoMemory(on) => {
            format!("connect --auto-memory {}", if on { "on" } else { "off" })
        }
        Task::AddUserHooks => "connect --user-hooks".to_owned(),
        Task::RemoveUserHooks => "mcp uninstall --user-hooks".to_owned(),
        Task::Join(url) => format!("connect --wiki {}", quoted(url.unwrap_or("URL"))),
        Task::PlanJoin(url) => format!("connect --wiki {} --dry-run", quoted(url)),
        Task::JoinPersonal(url) => format!("connect --personal-wiki {url}"),
        Task::LogIn(url) => format!("login {}", url.unwrap_or("URL")),
        Task::LogInUnencrypted => "login --allow-plain-http URL".to_owned(),
        Task::ConnectFor(agent) => format!("connect --for {agent}"),
        Task::Review => "review".to_owned(),
        Task::News => "news".to_owned(),
        Task::StillTrue(key) => format!("tidy --keep {key}"),
        Task::StateCommands(key, patterns) => {
            let flags = patterns
                .iter()
                .map(|it| format!(" --commands {}", quoted(it)));
            format!("edit {key}{}", flags.collect::<String>())
        }
        Task::Learn => "learn".to_owned(),
        Task::ShareLearnt(code) => format!("learn --share {code}"),
        Task::Sync => "sync".to_owned(),
        Task::ConfirmRemovals => "sync --confirm-removals".to_owned(),
        Task::Checkup => "doctor".to_owned(),
        Task::Import(options) => {
            let flags = options.iter().map(|(name, value)| match value.as_str() {
                "" => format!(" --{name}"),
                value => format!(" --{name} {}", quoted(value)),
            });
            format!("knowledge import-local{}", flags.collect::<String>())
        }
        Task::ImportFolder(path) => format!(
            "knowledge import-local --path {}",
            quoted(path.unwrap_or("DIR"))
        ),
        Task::PlanImport(path) => {
            format!("knowledge import-local --path {} --dry-run", quoted(path))
        }
        Task::Search => "search WORDS".to_owned(),
        Task::List => "list".to_owned(),
        Task::ListReceipts => "log".to_owned(),
        Task::ListConflicts => "list --conflicts".to_owned(),
        Task::History(key) => format!("log {key}"),
        Task::EarlierTexts(key) => format!("log {key} --diff"),
        Task::Edit => "edit KEY".to_owned(),
        Task::Add => "add TEXT".to_owned(),
        Task::AddAgreement => "add --type feedback TEXT".to_owned(),
        Task::Delete(key) => format!("delete {key}"),
        Task::MakeProjectFact(key) => format!("edit {key} --type project"),
        Task::MakePersonal(key) => format!("move {key} --to personal"),
        Task::Share(Some(key)) => format!("move {key} --to project"),
        Task::Share(None) => "move KEY --to project".to_owned(),
        Task::ShareIn(key, wiki) => format!("move {key} --to project --project {wiki}"),
        Task::ShareEdit(key) => format!("edit {key} --share"),
        Task::ShareUndo(receipt) => format!("undo {receipt} --share"),
        Task::Resolve => "resolve KEY".to_owned(),
        Task::GoBack => "disconnect --restore".to_owned(),
        Task::ImportSubfolders(path) => format!(
            "knowledge import-local --path {} --subfolders",
            quoted(path)
        ),
        Task::AddFromShell => "add --title TITLE --type TYPE --body TEXT".to_owned(),
        _ => return None,
    })
}
