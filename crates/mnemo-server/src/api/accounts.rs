//! Accounts, tokens and the audit log.

use axum::Json;
use mnemo_wiki_http::wire::Me;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::call::Call;
use super::route::routes;
use crate::Error;
#[cfg(test)]
use crate::{Account, AccountChange, AuditEntry, AuditFilter, Issued, NewAccount, Token};

routes! {
    sent as Json;
    GET "/me" => get_me,
    GET "/accounts" => list_accounts,
    POST "/accounts" => add_account,
    PATCH "/accounts/{name}" => change_account,
    DELETE "/accounts/{name}" => remove_account,
    PUT "/accounts/{name}/owner" => set_owner,
    GET "/accounts/{name}/tokens" => list_tokens,
    POST "/accounts/{name}/tokens" => issue_token,
    DELETE "/accounts/{name}/tokens/{id}" => revoke_token,
    GET "/audit" => get_audit,
}

/// Says whose token this is
#[cfg_attr(test, utoipa::path(get, path = "/me", tag = "accounts", responses((status = 200, description = "`{name, role, author}`", body = Object))))]
fn get_me(call: &mut Call) -> Result<impl Serialize, Error> {
    let caller = &call.caller;
    Ok(Me::new(
        caller.name(),
        caller.role().as_str(),
        caller.account().author(),
    ))
}

/// Every account for an admin; for others, their own and their agents
#[cfg_attr(test, utoipa::path(get, path = "/accounts", tag = "accounts", responses((status = 200, description = "By name", body = Vec<Account>))))]
fn list_accounts(call: &mut Call) -> Result<impl Serialize, Error> {
    call.app.accounts(&call.caller)
}

/// Makes an account below the caller's authority, or an agent of the caller's own
#[cfg_attr(test, utoipa::path(post, path = "/accounts", tag = "accounts", request_body = NewAccount, responses((status = 200, description = "The account and its first token", body = Issued))))]
fn add_account(call: &mut Call) -> Result<impl Serialize, Error> {
    let new = call.json()?;
    call.app.add_account(&call.caller, new)
}

/// Changes an account below the caller's authority
#[cfg_attr(test, utoipa::path(patch, path = "/accounts/{name}", tag = "accounts", params(("name" = String, Path)), request_body = AccountChange,
    responses((status = 200, description = "The account now", body = Account))))]
fn change_account(call: &mut Call) -> Result<impl Serialize, Error> {
    let change = call.json()?;
    call.app
        .change_account(&call.caller, call.param("name"), change)
}

/// Removes an account below the caller's authority, or the caller's agent
#[cfg_attr(test, utoipa::path(delete, path = "/accounts/{name}", tag = "accounts", params(("name" = String, Path)), responses((status = 200, description = "The account as it was", body = Account))))]
fn remove_account(call: &mut Call) -> Result<impl Serialize, Error> {
    call.app.remove_account(&call.caller, call.param("name"))
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
struct NewOwner {
    /// An account's name.
    owner: String,
}

/// Sets an agent's owner, and records who set it
///
/// Another owner than before revokes the agent's tokens.
#[cfg_attr(test, utoipa::path(put, path = "/accounts/{name}/owner", tag = "accounts", params(("name" = String, Path)), request_body = NewOwner,
    responses((status = 200, description = "The account now", body = Account))))]
fn set_owner(call: &mut Call) -> Result<impl Serialize, Error> {
    let NewOwner { owner } = call.json()?;
    call.app.set_owner(&call.caller, call.param("name"), &owner)
}

/// An account's tokens, without their secrets
#[cfg_attr(test, utoipa::path(get, path = "/accounts/{name}/tokens", tag = "accounts", params(("name" = String, Path)), responses((status = 200, description = "Oldest first", body = Vec<Token>))))]
fn list_tokens(call: &mut Call) -> Result<impl Serialize, Error> {
    call.app.tokens(&call.caller, call.param("name"))
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
struct NewToken {
    /// What it is for.
    #[serde(default)]
    label: String,
}

/// Issues a token for the caller, the caller's agent, or an account below the caller's authority
#[cfg_attr(test, utoipa::path(post, path = "/accounts/{name}/tokens", tag = "accounts", params(("name" = String, Path)), request_body = NewToken,
    responses((status = 200, description = "The token, shown only here", body = Issued))))]
fn issue_token(call: &mut Call) -> Result<impl Serialize, Error> {
    let NewToken { label } = call.json()?;
    call.app
        .issue_token(&call.caller, call.param("name"), &label)
}

/// Revokes a token
#[cfg_attr(test, utoipa::path(delete, path = "/accounts/{name}/tokens/{id}", tag = "accounts", params(("name" = String, Path), ("id" = String, Path)),
    responses((status = 200, description = "`{}`", body = Object))))]
fn revoke_token(call: &mut Call) -> Result<impl Serialize, Error> {
    call.app
        .revoke_token(&call.caller, call.param("name"), call.param("id"))
        .map(|()| json!({}))
}

/// The server's audit log, as far as the caller may see it
#[cfg_attr(test, utoipa::path(get, path = "/audit", tag = "accounts", params(AuditFilter), responses((status = 200, description = "Newest first", body = Vec<AuditEntry>))))]
fn get_audit(call: &mut Call) -> Result<impl Serialize, Error> {
    call.app.audit(&call.caller, &call.query()?)
}
