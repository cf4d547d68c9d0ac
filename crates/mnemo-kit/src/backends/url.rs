//! The error for a stored URL that no longer parses.

use mnemo_wiki::WikiError;

pub(super) fn invalid_url(error: impl ToString) -> WikiError {
    WikiError::Invalid {
        place: "the wiki's URL".to_owned(),
        reason: error.to_string(),
    }
}
