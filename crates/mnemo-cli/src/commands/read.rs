//! `search`, `list`, `show` and `export`.

use mnemo_entry::{Space, text};
use mnemo_index::{Areas, Filter, Hit};
use mnemo_local::{Access, Local};
use mnemo_meaning::Searched;
use mnemo_orchestrator::{Error, Found, Memory, WORKING_AGREEMENTS, is_working_agreements};
use serde::Serialize;
use serde_json::json;

use crate::args::{FilterArgs, Target};
use crate::failure::{Exit, Failure, Outcome};
use crate::lines;
use crate::terminal::{FAINT, KEY, Terminal};

/// A hit, with what a reader should know before taking it as fact.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Dated {
    #[serde(flatten)]
    hit: Hit,
    age_days: i64,
    gone_files: Vec<String>,
}

pub(super) fn search(
    local: &Local,
    memory: &Memory,
    query: &str,
    limit: usize,
    all_areas: bool,
    args: &FilterArgs,
    terminal: &mut Terminal,
) -> Outcome {
    let mut filter = filter(memory, args)?;
    filter.limit = Some(limit);
    if !all_areas && args.area.is_none() {
        filter.areas = Areas::Visible(memory.area().cloned());
    }
    let (mut hits, now) = (Vec::new(), memory.now());
    let Searched {
        hits: ranked,
        notice,
        ..
    } = mnemo_meaning::search(local, memory, query, &filter)?;
    notice.iter().for_each(|notice| terminal.warn(notice));
    let gone = local.gone_files(memory, Access::Write);
    for hit in ranked {
        let found = memory.get(hit.row.space, hit.row.id)?;
        hits.push(Dated {
            age_days: (now.millis() - hit.row.updated.millis()).max(0) / 86_400_000,
            gone_files: found.iter().flat_map(|it| gone.cited_by(it)).collect(),
            hit,
        });
    }
    let elsewhere = memory.hits_in_other_areas(query, &filter)?;
    terminal.result(
        &json!({"hits": hits, "otherAreas": elsewhere, "notice": notice}),
        |terminal| {
            let width = lines::key_width(hits.iter().map(|it| it.hit.row.key.as_ref()));
            for Dated {
                hit, gone_files, ..
            } in &hits
            {
                lines::row(terminal, &hit.row, width);
                let age = mnemo_agent::age(hit.row.updated, now);
                let flag = mnemo_agent::gone_flag(gone_files);
                let line = format!("{:width$}  [{age}{flag}] {}", "", hit.snippet);
                terminal.marked(FAINT, &line, "");
            }
            if hits.is_empty() {
                terminal.note(FAINT, "", &report_line!("no entry matches"));
            }
            if elsewhere > 0 {
                terminal.line(&report_line!(
                    "{} in other areas; --all-areas shows them",
                    lines::count(elsewhere, "more hit", "more hits")
                ));
            }
        },
    );
    Ok(Exit::Done)
}

pub(super) fn list(
    memory: &Memory,
    limit: Option<usize>,
    args: &FilterArgs,
    terminal: &mut Terminal,
) -> Outcome {
    let mut filter = filter(memory, args)?;
    filter.limit = limit;
    let rows = memory.list(&filter)?;
    terminal.result(
        &std::collections::BTreeMap::from([("entries", &rows)]),
        |terminal| {
            let width = lines::key_width(rows.iter().map(|row| row.key.as_ref()));
            rows.iter().for_each(|row| lines::row(terminal, row, width));
            if rows.is_empty() {
                terminal.note(FAINT, "", &report_line!("no entries"));
            }
        },
    );
    Ok(Exit::Done)
}

pub(super) fn export(memory: &Memory, args: &FilterArgs, terminal: &mut Terminal) -> Outcome {
    for found in memory.export(&filter(memory, args)?)? {
        terminal.json_line(&found?);
    }
    Ok(Exit::Done)
}

pub(super) fn show(memory: &Memory, target: &Target, terminal: &mut Terminal) -> Outcome {
    if is_working_agreements(&target.entry) {
        let sections = memory.working_agreements()?;
        let body: Vec<String> = sections.iter().map(section).collect();
        let value = json!({"title": WORKING_AGREEMENTS, "form": "page", "space": Space::Project, "body": body.join("\n\n"), "sections": sections});
        terminal.result(&value, |terminal| {
            terminal.text(&format!("# {WORKING_AGREEMENTS}"));
            body.iter()
                .for_each(|section| terminal.text(&format!("\n{section}")));
        });
        return Ok(Exit::Done);
    }
    let document = memory.read(target)?;
    terminal.result(&document, |terminal| {
        let (found, entry) = (&document.found, document.found.entry());
        terminal.marked(KEY, &found.label(), &format!(" {}", entry.title));
        let mut fact =
            |name: &str, value: &str| terminal.marked(FAINT, &format!("{name:10}"), value);
        let readers = if found.space == Space::Project {
            "the team reads it"
        } else {
            "only you read it"
        };
        let entry_type = entry
            .entry_type
            .map_or("no type", |entry_type| entry_type.as_str());
        fact(
            "is",
            &format!(
                "a {} ({entry_type}) in the {} layer; {readers}",
                entry.form,
                found.layer()
            ),
        );
        fact("kind", entry.effective_kind().as_str());
        if entry.unreviewed {
            fact("review", &report_line!("unreviewed policy text; `mnemo-cli knowledge review {}` accepts it", found.label()));
        }
        fact(
            "by",
            &format!(
                "{}, {}; revision {}",
                entry.author,
                entry.updated.date(),
                found.version.revision.short()
            ),
        );
        document.path.iter().for_each(|path| fact("file", path));
        for other in &document.versions {
            let (key, own) = (lines::key(other.key.as_ref()), found.label());
            fact("conflict", &report_line!("{key} is another version, by {}; `mnemo-cli knowledge resolve {own}` keeps this one", other.author));
        }
        if let Some(source) = &entry.provenance {
            let place = [std::slice::from_ref(&source.file), &source.headings].concat().join(" > ");
            let outside = if source.outside { " (outside the project)" } else { "" };
            fact(
                "from",
                &format!("{place}{outside}, imported {}", source.imported.date()),
            );
        }
        for link in &document.links {
            let leads = link.entry.as_ref().map_or("unresolved".to_owned(), |row| {
                format!("{} {}", lines::key(row.key.as_ref()), row.title)
            });
            fact(
                "link",
                &format!("{} -> {leads}", text::one_line(&link.target, 80)),
            );
        }
        document.backlinks.iter().for_each(|row| {
            fact(
                "backlink",
                &format!("{} {}", lines::key(row.key.as_ref()), row.title),
            )
        });
        entry
            .description
            .iter()
            .filter(|first| !entry.body.starts_with(*first))
            .for_each(|first| terminal.text(&format!("\n{first}")));
        terminal.text(&format!("\n{}", entry.body));
        document
            .sections
            .iter()
            .for_each(|found| terminal.text(&format!("\n{}", section(found))));
    });
    Ok(Exit::Done)
}

fn section(found: &Found) -> String {
    let entry = found.entry();
    format!(
        "## {} ({}, {})\n\n{}",
        entry.title,
        found.label(),
        entry.author,
        entry.body
    )
}

fn filter(memory: &Memory, args: &FilterArgs) -> Result<Filter, Failure> {
    if memory.project().is_none() && args.space != Some(Space::Personal) {
        return Err(Error::NoProject.into());
    }
    let mut filter = memory.filter();
    (filter.space, filter.entry_type, filter.form) = (args.space, args.entry_type, args.form);
    (filter.author, filter.since, filter.until) = (args.author.clone(), args.since, args.until);
    (filter.conflicts_only, filter.kind) = (args.conflicts, args.kind);
    filter.areas = args.area.clone().map_or(Areas::All, Areas::Only);
    Ok(filter)
}
