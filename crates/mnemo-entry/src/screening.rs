//! Shows the screen every text that an entry holds, metadata too.

use std::collections::BTreeMap;

use mnemo_screen::{Screenable, Waiver};
use serde_json::Value;

use crate::{Author, Entry, Provenance};

type Visit<'a> = &'a mut dyn FnMut(&'static str, &mut String);

impl Screenable for Author {
    fn visit_text(&mut self, visit: Visit<'_>) {
        visit("author", &mut self.name);
        visit("author", &mut self.email);
    }
}

impl Screenable for Entry {
    fn visit_text(&mut self, visit: Visit<'_>) {
        let mut proposals = self.take_proposals();
        let branch_versions = self.take_branch_versions();
        // Naming every field makes the compiler ask how a new one is screened.
        let Self {
            name,
            title,
            description,
            author,
            agent,
            links,
            provenance,
            body,
            extra,
            id: _,
            key: _,
            form: _,
            entry_type: _,
            kind: _,
            state: _,
            created: _,
            updated: _,
            area: _,
            project: _,
            pinned: _,
            unreviewed: _,
            external: _,
            parent: _,
            conflict_of: _,
            successor: _,
            waivers: _,
        } = self;
        visit("title", title);
        description
            .iter_mut()
            .for_each(|text| visit("description", text));
        visit("body", body);
        visit("name", name);
        author.visit_text(visit);
        agent.iter_mut().for_each(|text| visit("agent", text));
        *links = std::mem::take(links)
            .into_iter()
            .map(|(mut target, id)| {
                visit("links", &mut target);
                (target, id)
            })
            .collect();
        if let Some(source) = provenance {
            source.visit_text(visit);
        }
        let mut commands = extra.remove_entry(crate::commands::FIELD);
        commands
            .iter_mut()
            .for_each(|(_, value)| visit_commands(value, visit));
        visit_unknown(extra, visit);
        extra.extend(commands);
        for proposal in &mut proposals {
            proposal.by.visit_text(visit);
            proposal
                .entries_mut()
                .for_each(|entry| entry.visit_text(visit));
            if let Some(rejection) = &mut proposal.rejected {
                rejection.by.visit_text(visit);
                visit("reason", &mut rejection.reason);
            }
            self.put_proposal(proposal);
        }
        for (id, mut version) in branch_versions {
            version.by.visit_text(visit);
            visit("branch", &mut version.evidence.branch);
            for file in &mut version.evidence.files {
                visit("path", &mut file.path);
            }
            version
                .agent
                .iter_mut()
                .for_each(|text| visit("agent", text));
            version
                .entries_mut()
                .for_each(|entry| entry.visit_text(visit));
            self.put_branch_version(&id, &version);
        }
    }

    fn waivers(&mut self) -> Option<&mut Vec<Waiver>> {
        Some(&mut self.waivers)
    }
}

impl Screenable for Provenance {
    fn visit_text(&mut self, visit: Visit<'_>) {
        let Self {
            file,
            origin,
            headings,
            index_line,
            index_title,
            index_summary,
            index_heading,
            frontmatter,
            extra,
            surface: _,
            loaded: _,
            outside: _,
            import_ref: _,
            part: _,
            imported: _,
        } = self;
        visit("file name", file);
        visit("origin", origin);
        headings.iter_mut().for_each(|text| visit("heading", text));
        for text in [index_line, index_title, index_summary, index_heading]
            .into_iter()
            .flatten()
        {
            visit("index line", text);
        }
        frontmatter
            .iter_mut()
            .for_each(|text| visit("frontmatter", text));
        visit_unknown(extra, visit);
    }
}

/// Screens patterns as they were typed, since JSON's escapes would hide a quoted secret or a purged text.
fn visit_commands(value: &mut Value, visit: Visit<'_>) {
    match value {
        Value::String(pattern) => visit("commands", pattern),
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| visit_commands(item, visit)),
        Value::Object(fields) => {
            let mut unknown = std::mem::take(fields).into_iter().collect();
            visit_unknown(&mut unknown, visit);
            fields.extend(unknown);
        }
        _ => {}
    }
}

/// Screens unknown fields as one JSON text, since `"password": "…"` is a secret only with its key.
fn visit_unknown(fields: &mut BTreeMap<String, Value>, visit: Visit<'_>) {
    if fields.is_empty() {
        return;
    }
    let mut json = serde_json::to_string_pretty(fields).unwrap_or_default();
    visit("frontmatter", &mut json);
    // A private passage that cut through the structure takes all the fields with it.
    *fields = serde_json::from_str(&json).unwrap_or_default();
}
