//! `memory_search`.

use mnemo_agent::frame;
use mnemo_orchestrator::{AreaScope, Match, Search};

use super::call::{Answer, Call};
use super::window;
use crate::catalogue::{ALL_AREAS, KIND, LIMIT, QUERY};

const DEFAULT_HITS: usize = 8;
const MOST_HITS: usize = 25;

/// Where `hits_in_other_areas` stops counting.
const MOST_COUNTED: usize = 100;

impl Call {
    pub(super) fn search(&self) -> Answer {
        let query = self.arguments.required(QUERY)?;
        let limit = self
            .arguments
            .number(LIMIT)?
            .filter(|limit| *limit > 0)
            .unwrap_or(DEFAULT_HITS)
            .min(MOST_HITS);
        let mut search = Search::new(query);
        search.filter.limit = Some(limit);
        search.filter.kind = self.arguments.word(KIND)?;
        if self.arguments.flag(ALL_AREAS)? {
            search.areas = AreaScope::All;
        }
        let results = self.repositories().search(&search)?;
        let mut lines = Vec::new();
        for Match { hit, .. } in &results.hits {
            lines.push(format!("{}\n  {}", self.byline(&hit.row), hit.line()));
        }
        while lines.len() > 1 && !window::fits(&lines.join("\n")) {
            lines.pop();
        }

        let mut result = if lines.is_empty() {
            vec!["No entry matches. Try fewer or other words.".to_owned()]
        } else {
            vec![
                "Best first; memory_read gives an entry whole.".to_owned(),
                frame(&lines.join("\n")),
            ]
        };
        result.extend(results.notice.map(|notice| format!("Note: {notice}.")));
        if results.more || results.hits.len() > lines.len() {
            let or_raise = if lines.len() == limit && limit < MOST_HITS {
                ", or raise limit"
            } else {
                ""
            };
            result.push(format!("More entries match: narrow the query{or_raise}."));
        }
        result.extend(hits_elsewhere(results.other_areas));
        Ok(result)
    }
}

fn hits_elsewhere(count: usize) -> Option<String> {
    let hits = match count {
        0 => return None,
        1 => "1 more hit".to_owned(),
        MOST_COUNTED.. => format!("at least {MOST_COUNTED} more hits"),
        count => format!("{count} more hits"),
    };
    Some(format!(
        "Other areas hold {hits}: search again with all_areas true."
    ))
}
