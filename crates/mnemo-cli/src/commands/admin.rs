//! `admin`.

use std::io::BufWriter;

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
        Admin::Users => {
            let users = app.accounts(operator)?;
            terminal.result(&json!({"users": users}), |terminal| {
                users.iter().for_each(|user| terminal.line(&describe(user)))
            });
        }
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
            let account = app.change_account(operator, &name, change)?;
            terminal.result(&account, |terminal| terminal.line(&describe(&account)));
        }
        Admin::SetOwner { agent, owner } => {
            let account = app.set_owner(operator, &agent, &owner)?;
            terminal.result(&account, |terminal| terminal.line(&describe(&account)));
        }
        Admin::RemoveUser { name } => {
            let account = app.remove_account(operator, &name)?;
            terminal.result(&account, |terminal| {
                terminal.line(&report_line!(
                    "removed {} with its tokens and agents; what it wrote stays",
                    account.name
                ))
            });
        }
        Admin::AddToken { name, label } => {
            token(&app.issue_token(operator, &name, &label)?, terminal)
        }
        Admin::Tokens { name } => {
            let tokens = app.tokens(operator, &name)?;
            terminal.result(&json!({"tokens": tokens}), |terminal| {
                for token in &tokens {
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
        }
        Admin::RevokeToken { name, id } => {
            app.revoke_token(operator, &name, &id)?;
            terminal.result(&json!({"revoked": id}), |terminal| {
                terminal.line(&report_line!("revoked the token {id}"))
            });
        }
        Admin::AddProject { key } => {
            app.create_project(operator, &key)?;
            access(&app.project_access(operator, &key)?, terminal);
        }
        Admin::Spaces => {
            let (projects, personal) = (app.projects(operator)?, app.personal_spaces(operator)?);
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
        }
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
            let entries = app.audit(operator, &filter)?;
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
        }
        Admin::Purge { key } => {
            let report = app.purge(
                operator,
                &key,
                &crate::input::body(None)?.unwrap_or_default(),
            )?;
            let revisions = report.revisions;
            terminal.result(&json!(report), |terminal| {
                terminal.line(&report_line!(
                    "revisions that had the text: {revisions}; each teammate's next sync takes it off their machine; backups keep it, so replace a secret"
                ))
            });
        }
        Admin::Export => match app
            .export_workspace(operator, &mut BufWriter::new(std::io::stdout().lock()))
        {
            Err(Error::Io { source, .. }) if source.kind() == std::io::ErrorKind::BrokenPipe => {}
            exported => exported?,
        },
        Admin::Backup { to } => {
            app.backup(operator, &to)?;
            terminal.result(&json!({"backup": to}), |terminal| {
                terminal.line(&report_line!(
                    "backed up to {to}, personal spaces included; `{program} serve --data {to}` serves it",
                    program = terminal.program
                ))
            });
        }
    }
    Ok(Exit::Done)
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
