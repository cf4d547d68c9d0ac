//! The messages of JSON-RPC 2.0, as far as a server needs them that never sends a request.

use serde::Serialize;
use serde_json::{Map, Value, json};

pub(crate) const PARSE_ERROR: i32 = -32700;
pub(crate) const INVALID_REQUEST: i32 = -32600;
pub(crate) const METHOD_NOT_FOUND: i32 = -32601;
pub(crate) const INVALID_PARAMS: i32 = -32602;
pub(crate) const INTERNAL_ERROR: i32 = -32603;

/// The `error` of an answer.
#[derive(Serialize)]
pub(crate) struct RpcError {
    code: i32,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) data: Option<Value>,
}

impl RpcError {
    pub(crate) fn new(code: i32, message: impl ToString) -> Self {
        Self {
            code,
            message: message.to_string(),
            data: None,
        }
    }
}

/// One message from the client.
pub(crate) enum Message {
    Request {
        id: Value,
        method: String,
        /// Always an object.
        params: Value,
    },
    /// A notification or an answer. Neither matters: requests run one at a time, so there is never one to cancel.
    Ignored,
    /// Anything else, with its id if it has a usable one.
    Invalid { id: Value },
}

impl From<Value> for Message {
    fn from(message: Value) -> Self {
        let id = id_of(&message).unwrap_or_default();
        let Value::Object(mut fields) = message else {
            return Self::Invalid { id };
        };
        let has_id = id.is_string() || id.is_i64();
        let is_current = fields
            .get("jsonrpc")
            .is_some_and(|version| version == "2.0");
        let params = match fields.remove("params") {
            None | Some(Value::Null) => Value::Object(Map::new()),
            Some(params) => params,
        };
        match fields.remove("method") {
            Some(Value::String(_)) if !fields.contains_key("id") => Self::Ignored,
            None if fields.contains_key("result") || fields.contains_key("error") => Self::Ignored,
            Some(Value::String(method)) if has_id && is_current && params.is_object() => {
                Self::Request { id, method, params }
            }
            _ => Self::Invalid { id },
        }
    }
}

pub(crate) fn id_of(message: &Value) -> Option<Value> {
    message
        .get("id")
        .filter(|id| id.is_string() || id.is_number())
        .cloned()
}

/// The answer to the request with this id.
pub(crate) fn answer(id: &Value, result: Result<Value, RpcError>) -> Value {
    match result {
        Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
        Err(error) => json!({"jsonrpc": "2.0", "id": id, "error": error}),
    }
}
