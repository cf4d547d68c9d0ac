//! `admin`.

use std::io::BufWriter;

use camino::Utf8Path;
use mnemo_entry::ProjectKey;
use mnemo_server::{
    Account, AccountChange, App, AuditFilter, Caller, Error, Issued, NewAccount, ProjectAccess,
    ProjectChange,
};
use serde_json::json;

use crate::args::{Admin, AdminArgs};
use crate::failure::{Exit, Failure, Outcome};
use crate::terminal::{FAINT, Terminal};

pub(super) fn admin(AdminArgs { data, command }: AdminArgs, terminal: &mut Terminal) -> Outcome {
    // A mistyped folder must not look like a server without accounts, least of all to a backup.
    let makes = matches!(command, Admin::AddUser { .. } | Admin::AddProject { .. });
    let app = if makes {
        App::open(&data)
    } else {
        App::open_existing(&data)
    }?;
    let operator = &Caller::operator();
    match command {
        Admin::AddUser {
            name,
            role,
            email,
            owner,
            may_create_agents,
        } => {
            let mut new = NewAccount::new(name, role);
            (new.email, new.owner, new.may_create_agents) = (email, owner, may_create_agents);
            token(&app.add_account(operator, new)?, terminal);
        }
        Admin::Users => users(&app.accounts(operator)?, terminal),
        Admin::ChangeUser {
            name,
            role,
            email,
            may_create_agents,
        } => {
            let change = AccountChange {
                role,
                email,
                may_create_agents,
            };
            account(&app.change_account(operator, &name, change)?, terminal);
        }
        Admin::SetOwner { agent, owner } => {
            account(&app.set_owner(operator, &agent, &owner)?, terminal)
        }
        Admin::RemoveUser {
            name,
            with_personal_space: false,
        } => remove(&app, &name, terminal)?,
        Admin::RemoveUser { name, .. } => remove_with_space(&app, &name, terminal)?,
        Admin::AddToken { name, label } => {
            token(&app.issue_token(operator, &name, &label)?, terminal)
        }
        Admin::Tokens { name } => tokens(&app, &name, terminal)?,
        Admin::RevokeToken { name, id } => revoke(&app, &name, &id, terminal)?,
        Admin::AddProject { key } => {
            app.create_project(operator, &key)?;
            access(&app.project_access(operator, &key)?, terminal);
        }
        Admin::Spaces => spaces(&app, terminal)?,
        Admin::Access {
            key,
            members,
            guests,
            user,
            review,
        } => {
            let accounts = user.into_iter().collect();
            let change = ProjectChange {
                members,
                guests,
                accounts,
                review,
            };
            access(
                &app.change_project_access(operator, &key, &change)?,
                terminal,
            );
        }
        Admin::Audit {
            action,
            before,
            limit,
        } => {
            let filter = AuditFilter {
                action,
                project: None,
                before,
                limit: Some(limit),
            };
            audit(&app, &filter, terminal)?;
        }
        Admin::Purge { key } => purge(&app, &key, terminal)?,
        Admin::Export => export(&app)?,
        Admin::Backup { to } => backup(&app, &to, terminal)?,
    }
    Ok(Exit::Done)
}

fn tokens(app: &App, name: &str, terminal: &mut Terminal) -> Result<(), Failure> {
    let tokens = app.tokens(&Caller::operator(), name)?;
    terminal.result(&json!({"tokens": tokens}), |terminal| {
        for token in tokens {
            terminal.line(
                report_line!(
                    "{}  {}  issued by {}  {}",
                    token.id,
                    token.issued.minute(),
                    token.issued_by,
                    token.label
                )
                .trim_end(),
            );
        }
    });
    Ok(())
}

fn revoke(app: &App, name: &str, id: &str, terminal: &mut Terminal) -> Result<(), Failure> {
    app.revoke_token(&Caller::operator(), name, id)?;
    terminal.result(&json!({"revoked": id}), |terminal| {
        terminal.line(&report_line!("revoked the token {id}"))
    });
    Ok(())
}

fn spaces(app: &App, terminal: &mut Terminal) -> Result<(), Failure> {
    let (projects, personal) = (
        app.projects(&Caller::operator())?,
        app.personal_spaces(&Caller::operator())?,
    );
    terminal.result(
        &json!({"projects": projects, "personalSpaces": personal}),
        |terminal| {
            projects
                .iter()
                .for_each(|project| terminal.line(project.key.as_str()));
            personal
                .iter()
                .for_each(|space| terminal.line(&format!("{}  {}", space.id, space.title)));
        },
    );
    Ok(())
}

fn purge(app: &App, key: &ProjectKey, terminal: &mut Terminal) -> Result<(), Failure> {
    let report = app.purge(
        &Caller::operator(),
        key,
        &crate::input::body(None)?.unwrap_or_default(),
    )?;
    let revisions = report.revisions;
    terminal.result(&json!(report), |terminal| {
                terminal.line(&report_line!(
                    "revisions that had the text: {revisions}; each teammate's next sync takes it off their machine; backups keep it, so replace a secret"
                ))
            });
    Ok(())
}

fn backup(app: &App, to: &Utf8Path, terminal: &mut Terminal) -> Result<(), Failure> {
    app.backup(&Caller::operator(), to)?;
    terminal.result(&json!({"backup": to}), |terminal| {
        terminal.line(&report_line!(
            "backed up to {to}, personal spaces included; `{program} serve --data {to}` serves it",
            program = terminal.program
        ))
    });
    Ok(())
}

fn audit(app: &App, filter: &AuditFilter, terminal: &mut Terminal) -> Result<(), Failure> {
    let entries = app.audit(&Caller::operator(), filter)?;
    terminal.result(&json!({"entries": entries}), |terminal| {
        for entry in &entries {
            let about: Vec<&str> = entry
                .account
                .iter()
                .chain(&entry.project)
                .chain([&entry.detail])
                .map(String::as_str)
                .collect();
            terminal.line(
                format!(
                    "{:<4} {}  {:<21}  {}  {}",
                    entry.id,
                    entry.at.minute(),
                    entry.action,
                    entry.actor,
                    about.join("  ")
                )
                .trim_end(),
            );
        }
    });
    Ok(())
}

fn export(app: &App) -> Result<(), Error> {
    match app.export_workspace(
        &Caller::operator(),
        &mut BufWriter::new(std::io::stdout().lock()),
    ) {
        Err(Error::Io { source, .. }) if source.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        exported => exported,
    }
}

fn users(users: &[Account], terminal: &mut Terminal) {
    terminal.result(&json!({"users": users}), |terminal| {
        users.iter().for_each(|user| terminal.line(&describe(user)))
    });
}

fn account(account: &Account, terminal: &mut Terminal) {
    terminal.result(account, |terminal| terminal.line(&describe(account)));
}

fn remove(app: &App, name: &str, terminal: &mut Terminal) -> Result<(), Failure> {
    let account = app.remove_account(&Caller::operator(), name)?;
    let spaces = app.personal_spaces(&Caller::operator())?;
    terminal.result(&account, |terminal| {
        terminal.line(&report_line!(
            "removed {} with its tokens and agents; what it wrote stays",
            account.name
        ));
        if spaces.iter().any(|space| space.owner == account.name) {
            terminal.line(&report_line!(
                "its personal space stays too; the same command with --with-personal-space deletes that"
            ));
        }
    });
    Ok(())
}

fn remove_with_space(app: &App, name: &str, terminal: &mut Terminal) -> Result<(), Failure> {
    let space = app.remove_account_and_space(&Caller::operator(), name)?;
    terminal.result(&json!({"name": name, "personalSpace": space}), |terminal| {
        terminal.line(&match space {
            Some(_) => report_line!(
                "{name} is removed and its personal space deleted; backups and its own machines keep their copies"
            ),
            None => report_line!("{name} is removed, and had no personal space"),
        })
    });
    Ok(())
}

/// The token alone goes to stdout, so that a script can take it.
fn token(issued: &Issued, terminal: &mut Terminal) {
    terminal.result(issued, |terminal| {
        terminal.line(&issued.token);
        terminal.note(
            FAINT,
            "",
            &report_line!(
                "this token of {} ({}) is shown only now; `{program} login URL` stores it",
                issued.account.name,
                issued.account.role,
                program = terminal.program
            ),
        );
    });
}

fn describe(account: &Account) -> String {
    let mut words = vec![account.name.clone(), account.role.to_string()];
    words.extend(account.email.clone());
    if let (Some(owner), Some(set_by)) = (&account.owner, &account.owner_set_by) {
        words.push(report_line!("owner {owner}, set by {set_by}"));
    }
    words.extend(
        account
            .may_create_agents
            .then(|| "agent:create-own".to_owned()),
    );
    words.join("  ")
}

fn access(access: &ProjectAccess, terminal: &mut Terminal) {
    terminal.result(access, |terminal| {
        terminal.line(&report_line!(
            "{}  members: {}  guests: {}",
            access.project,
            access.members,
            if access.guests { "read" } else { "none" }
        ));
        if access.review != Default::default() {
            terminal.line(&format!("  review: {}", access.review));
        }
        access
            .accounts
            .iter()
            .for_each(|(name, level)| terminal.line(&format!("  {name}: {level}")));
    });
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let failure = Self {
            message: error.to_string(),
            fix: error.fix(),
            exit: Exit::Refused,
        };
        failure.usage_if(matches!(error, Error::Invalid(_)))
    }
}
