//! Accounts, tokens and the audit log.

use mnemo_wiki_http::wire::Me;
use serde::Deserialize;
use serde_json::json;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::call::{Answer, Call};
use crate::{Account, AccountChange, App, AuditEntry, AuditFilter, Issued, NewAccount, Token};

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(get_me))
        .routes(routes!(list_accounts, add_account))
        .routes(routes!(change_account, remove_account))
        .routes(routes!(set_owner))
        .routes(routes!(list_tokens, issue_token))
        .routes(routes!(revoke_token))
        .routes(routes!(get_audit))
}

/// Says whose token this is
#[utoipa::path(get, path = "/me", tag = "accounts", responses((status = 200, description = "`{name, role, author}`", body = Object)))]
async fn get_me(call: Call) -> Answer {
    call.answer(|Call { caller, .. }| {
        Ok(Me::new(
            caller.name(),
            caller.role().as_str(),
            caller.account().author(),
        ))
    })
    .await
}

/// Every account for an admin; for others, their own and their agents
#[utoipa::path(get, path = "/accounts", tag = "accounts", responses((status = 200, description = "By name", body = Vec<Account>)))]
async fn list_accounts(call: Call) -> Answer {
    call.answer(|call| call.app.accounts(&call.caller)).await
}

/// Makes an account below the caller's authority, or an agent of the caller's own
#[utoipa::path(post, path = "/accounts", tag = "accounts", request_body = NewAccount, responses((status = 200, description = "The account and its first token", body = Issued)))]
async fn add_account(call: Call) -> Answer {
    call.answer(|call| {
        let new = call.json()?;
        call.app.add_account(&call.caller, new)
    })
    .await
}

/// Changes an account below the caller's authority
#[utoipa::path(patch, path = "/accounts/{name}", tag = "accounts", params(("name" = String, Path)), request_body = AccountChange,
    responses((status = 200, description = "The account now", body = Account)))]
async fn change_account(call: Call) -> Answer {
    call.answer(|call| {
        let change = call.json()?;
        call.app
            .change_account(&call.caller, call.param("name"), change)
    })
    .await
}

/// Removes an account below the caller's authority, or the caller's agent
#[utoipa::path(delete, path = "/accounts/{name}", tag = "accounts", params(("name" = String, Path)), responses((status = 200, description = "The account as it was", body = Account)))]
async fn remove_account(call: Call) -> Answer {
    call.answer(|call| call.app.remove_account(&call.caller, call.param("name")))
        .await
}

#[derive(Deserialize, ToSchema)]
struct NewOwner {
    /// An account's name.
    owner: String,
}

/// Sets an agent's owner, and records who set it
///
/// Another owner than before revokes the agent's tokens.
#[utoipa::path(put, path = "/accounts/{name}/owner", tag = "accounts", params(("name" = String, Path)), request_body = NewOwner,
    responses((status = 200, description = "The account now", body = Account)))]
async fn set_owner(call: Call) -> Answer {
    call.answer(|call| {
        let NewOwner { owner } = call.json()?;
        call.app.set_owner(&call.caller, call.param("name"), &owner)
    })
    .await
}

/// An account's tokens, without their secrets
#[utoipa::path(get, path = "/accounts/{name}/tokens", tag = "accounts", params(("name" = String, Path)), responses((status = 200, description = "Oldest first", body = Vec<Token>)))]
async fn list_tokens(call: Call) -> Answer {
    call.answer(|call| call.app.tokens(&call.caller, call.param("name")))
        .await
}

#[derive(Deserialize, ToSchema)]
struct NewToken {
    /// What it is for.
    #[serde(default)]
    label: String,
}

/// Issues a token for the caller, the caller's agent, or an account below the caller's authority
#[utoipa::path(post, path = "/accounts/{name}/tokens", tag = "accounts", params(("name" = String, Path)), request_body = NewToken,
    responses((status = 200, description = "The token, shown only here", body = Issued)))]
async fn issue_token(call: Call) -> Answer {
    call.answer(|call| {
        let NewToken { label } = call.json()?;
        call.app
            .issue_token(&call.caller, call.param("name"), &label)
    })
    .await
}

/// Revokes a token
#[utoipa::path(delete, path = "/accounts/{name}/tokens/{id}", tag = "accounts", params(("name" = String, Path), ("id" = String, Path)),
    responses((status = 200, description = "`{}`", body = Object)))]
async fn revoke_token(call: Call) -> Answer {
    call.answer(|call| {
        call.app
            .revoke_token(&call.caller, call.param("name"), call.param("id"))
            .map(|()| json!({}))
    })
    .await
}

/// The server's audit log, as far as the caller may see it
#[utoipa::path(get, path = "/audit", tag = "accounts", params(AuditFilter), responses((status = 200, description = "Newest first", body = Vec<AuditEntry>)))]
async fn get_audit(call: Call) -> Answer {
    call.answer(|call| call.app.audit(&call.caller, &call.query()?))
        .await
}
