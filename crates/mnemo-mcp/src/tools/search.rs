//! `memory_search`.

use mnemo_agent::frame;
use mnemo_entry::text;
use mnemo_index::Areas;

use super::{Call, Outcome, window};
use crate::catalogue::{ALL_AREAS, LIMIT, QUERY};

const DEFAULT_HITS: usize = 8;
const MOST_HITS: usize = 25;

/// Where `hits_in_other_areas` stops counting.
const MOST_COUNTED: usize = 100;

impl Call {
    pub(super) fn search(&self) -> Outcome {
        let query = self.arguments.required(QUERY)?;
        let limit = self
            .arguments
            .number(LIMIT)?
            .filter(|limit| *limit > 0)
            .unwrap_or(DEFAULT_HITS)
            .min(MOST_HITS);
        let mut filter = self.memory.filter();
        filter.limit = Some(limit + 1);
        if !self.arguments.flag(ALL_AREAS)? {
            filter.areas = Areas::Visible(self.memory.area().cloned());
        }
        let hits = self.memory.search(query, &filter)?;
        let mut lines: Vec<_> = (hits.iter().take(limit))
            .map(|hit| {
                format!(
                    "{}\n  {}",
                    self.byline(&hit.row),
                    text::one_line(&hit.snippet, 240)
                )
            })
            .collect();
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
        if hits.len() > lines.len() {
            let or_raise = if lines.len() == limit && limit < MOST_HITS {
                ", or raise limit"
            } else {
                ""
            };
            result.push(format!("More entries match: narrow the query{or_raise}."));
        }
        let elsewhere = match self.memory.hits_in_other_areas(query, &filter)? {
            0 => return Ok(result),
            1 => "1 more hit".to_owned(),
            MOST_COUNTED.. => format!("at least {MOST_COUNTED} more hits"),
            count => format!("{count} more hits"),
        };
        result.push(format!(
            "Other areas hold {elsewhere}: search again with all_areas true."
        ));
        Ok(result)
    }
}
