//! Generates the OpenAPI document from the code. Only tests do that, so a release does not compile `utoipa`.

use serde_json::{Value, json};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Content, Ref, ResponseBuilder};
use utoipa::{OpenApi, ToSchema};

use super::{about, accounts, agents, exports, knowledge, wikis};

/// The body of every answer that is not a success.
#[derive(ToSchema)]
#[expect(dead_code, reason = "it only describes `wire::Problem`")]
struct Problem {
    /// A stable code, such as `errors.docs.personal_space_not_wiki`.
    error: String,
    /// The cause, for a person.
    message: String,
}

#[derive(OpenApi)]
#[openapi(
    info(
        title = "mnemo",
        description = "The HTTP API of a mnemo server. Every route but /health takes `Authorization: Bearer TOKEN`."
    ),
    paths(about::health),
    components(schemas(Problem))
)]
struct Document;

fn generate() -> Value {
    let mut document = Document::openapi();
    document.merge(about::Document::openapi());
    document.merge(accounts::Document::openapi());
    document.merge(agents::Document::openapi());
    document.merge(exports::Document::openapi());
    document.merge(knowledge::Document::openapi());
    document.merge(wikis::Document::openapi());

    document
        .components
        .get_or_insert_default()
        .add_security_scheme(
            "token",
            SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)),
        );
    document.security = Some(vec![SecurityRequirement::new("token", [""; 0])]);
    let problem = Content::new(Some(Ref::from_schema_name("Problem")));
    let problem = ResponseBuilder::new()
        .description("Turned down or failed")
        .content("application/json", problem)
        .build();
    for path in document.paths.paths.values_mut() {
        for operation in [
            &mut path.get,
            &mut path.put,
            &mut path.post,
            &mut path.patch,
            &mut path.delete,
        ]
        .into_iter()
        .flatten()
        {
            operation
                .responses
                .responses
                .insert("default".to_owned(), problem.clone().into());
        }
    }
    let mut document = json!(document);
    // The order of keys must not depend on which features of serde_json a build has.
    document.sort_all_objects();
    document
}

#[test]
fn the_committed_document_is_what_the_code_declares() {
    let generated = generate();
    if std::env::var_os("MNEMO_REFRESH").is_some() {
        let path = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../../docs/reference/openapi.json"
        );
        return std::fs::write(path, format!("{generated:#}\n")).unwrap();
    }
    assert!(
        serde_json::from_str::<Value>(about::OPENAPI).unwrap() == generated,
        "docs/reference/openapi.json is stale; run `MNEMO_REFRESH=1 cargo test -p mnemo-server --lib openapi`"
    );
}
