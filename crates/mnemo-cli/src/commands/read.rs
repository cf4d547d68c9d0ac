//! `search`, `list`, `show` and `export`.

use mnemo_entry::{Space, text};
use mnemo_index::{Areas, Filter};
use mnemo_local::Session;
use mnemo_orchestrator::{
    AreaScope, Document, Error, Layer, Match, Memory, Opened, Search, Selector, WORKING_AGREEMENTS,
};

use crate::args::{FilterArgs, SearchArgs, Target};
use crate::failure::{Exit, Failure, Outcome};
use crate::lines;
use crate::terminal::DOUBTFUL;
use crate::terminal::{FAINT, KEY, Terminal};

pub(super) fn search(session: &Session, args: &SearchArgs, terminal: &mut Terminal) -> Outcome {
    let mut search = Search::new(args.query.join(" "));
    search.filter = filter(session.memory(), &args.filter)?;
    search.filter.limit = Some(args.limit);
    if args.all_areas {
        search.areas = AreaScope::All;
    }
    let results = session.search(&search)?;
    results
        .notice
        .iter()
        .for_each(|notice| terminal.warn(notice));
    terminal.result(&results, |terminal| {
        let width = lines::key_width(results.hits.iter().map(|it| it.hit.row.key.as_ref()));
        for Match { hit, .. } in &results.hits {
            lines::row(terminal, &hit.row, width);
            let age = mnemo_agent::age(hit.row.updated, session.memory().now());
            let disputes = hit.row.disputes.iter().map(|it| format!(", {it}"));
            let flag = disputes.collect::<String>() + &mnemo_agent::drift_flag(&hit.row.drift);
            let passage = match terminal.is_for_person() {
                true => hit.snippet.clone(),
                false => hit.line(),
            };
            let line = format!("{:width$}  [{age}{flag}] {passage}", "");
            terminal.marked(FAINT, &line, "");
        }
        if results.hits.is_empty() {
            terminal.note(FAINT, "", &report_line!("no entry matches"));
        }
        if results.other_areas > 0 {
            terminal.line(&report_line!(
                "{} in other areas; --all-areas shows them",
                lines::count(results.other_areas, "more hit", "more hits")
            ));
        }
    });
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
            } else if args.conflicts {
                let advice = report_line!("`{program} browse` shows the lines that clash, and `{program} resolve KEY` keeps one version whole", program = terminal.program);
                terminal.note(FAINT, "", &advice);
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

pub(super) fn show(session: &Session, target: &Target, terminal: &mut Terminal) -> Outcome {
    let opened = session.memory().open(target, AreaScope::Live)?;
    let rows = match &opened {
        Opened::Entry(entry) => session.reading([&entry.found].into_iter().chain(&entry.sections)),
        Opened::Agreements(page) => session.reading(&page.sections),
    }?;
    let mut fields = serde_json::json!(opened);
    let drift = Vec::from_iter(rows.iter().flat_map(|row| &row.drift));
    if !drift.is_empty() {
        fields["drift"] = serde_json::json!(drift);
    }
    let disputes = Vec::from_iter(rows.iter().flat_map(|row| &row.disputes));
    if !disputes.is_empty() {
        fields["disputes"] = serde_json::json!(disputes);
    }
    terminal.result(&fields, |terminal| {
        for row in &rows {
            for newer in row.disputes.iter().filter(|it| !it.is_version) {
                let line = format!(" {} {newer}", lines::key(row.key.as_ref()));
                terminal.marked(DOUBTFUL, "clashing", &line);
            }
            row.drift.iter().for_each(|drift| {
                terminal.marked(
                    DOUBTFUL,
                    "stale",
                    &format!(" {} {drift}", lines::key(row.key.as_ref())),
                )
            });
        }
        show_opened(&opened, terminal);
    });
    Ok(Exit::Done)
}

/// `show` opens all agreements as one, so their heading looks like the name of an entry.
pub(super) fn not_found(memory: &Memory, name: Selector, error: Error, program: &str) -> Failure {
    if !matches!(
        memory.open(name, AreaScope::Live),
        Ok(Opened::Agreements(_))
    ) {
        return error.into();
    }
    let hint = report_line!("`{program} list --type feedback` has their keys");
    Failure::refused("each working agreement is an entry of its own", Some(hint))
}

fn show_opened(opened: &Opened, terminal: &mut Terminal) {
    match opened {
        Opened::Entry(entry) => document(entry, terminal),
        Opened::Agreements(page) => {
            terminal.text(format!("# {WORKING_AGREEMENTS}\n\n{}", page.body).trim_end());
        }
    }
}

fn document(document: &Document, terminal: &mut Terminal) {
    let (found, entry) = (&document.found, document.found.entry());
    terminal.marked(KEY, &found.label(), &format!(" {}", entry.title));
    let (program, is_for_person) = (terminal.program, terminal.is_for_person());
    let mut fact = |name: &str, value: &str| terminal.marked(FAINT, &format!("{name:10}"), value);
    own_facts(document, program, &mut fact);
    if !is_for_person {
        fact("kind", entry.effective_kind().as_str());
    } else if let Some(line) = entry.line_of_its_own() {
        fact("in briefs", line);
    }
    source_and_links(document, &mut fact);
    // An import's last line only serves to recognise it.
    let text = if is_for_person {
        entry.text()
    } else {
        &entry.body
    };
    (entry.description.iter())
        .filter(|first| !text.starts_with(*first))
        .for_each(|first| terminal.text(&format!("\n{first}")));
    terminal.text(&format!("\n{text}"));
    document
        .sections
        .iter()
        .for_each(|found| terminal.text(&format!("\n{}", found.as_section())));
}

/// What the entry is, who wrote it, and where it is.
fn own_facts(document: &Document, program: &str, fact: &mut dyn FnMut(&str, &str)) {
    let (found, entry) = (&document.found, document.found.entry());
    let readers = match (&found.shared, found.space, &entry.project) {
        (Some(_), ..) => "all who share that wiki read it",
        (None, Space::Project, _) => "the team reads it",
        (None, Space::Personal, Some(_)) => "only you read it, in this project",
        (None, Space::Personal, None) => "only you read it, in every project",
    };
    let place = lines::place(found.space, found.shared.as_ref(), entry.area.as_ref());
    fact("in", &format!("{place}; {readers}"));
    let entry_type = entry.entry_type.map_or("none", |it| it.as_str());
    fact("type", entry_type);
    (found.branches.labels().iter()).for_each(|label| fact("holds", label));
    if !entry.paths().is_empty() {
        fact("paths", &entry.paths().join(", "));
    }
    entry
        .describe_stops()
        .iter()
        .for_each(|stops| fact("stops", stops));
    if entry.unreviewed {
        fact(
            "review",
            &report_line!(
                "unreviewed policy text; `{program} review {}` accepts it",
                found.label()
            ),
        );
    }
    fact(
        "by",
        &format!(
            "{}, {}; revision {}",
            found.editor,
            entry.updated.date(),
            found.version.revision.short()
        ),
    );
    if !found.editor.is(&entry.author) {
        fact(
            "first by",
            &format!("{}, {}", entry.author, entry.created.date()),
        );
    }
    document.path.iter().for_each(|path| fact("file", path));
    for other in &document.versions {
        let (key, own) = (lines::key(other.key.as_ref()), found.label());
        fact(
            "conflict",
            &report_line!(
                "{key} is another version, by {}; `{program} resolve {own}` keeps this one",
                other.editor
            ),
        );
    }
}

fn source_and_links(document: &Document, fact: &mut dyn FnMut(&str, &str)) {
    if let Some(source) = &document.found.entry().provenance {
        let place = [std::slice::from_ref(&source.file), &source.headings]
            .concat()
            .join(" > ");
        let outside = if source.outside {
            " (outside the project)"
        } else {
            ""
        };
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
}

fn filter(memory: &Memory, args: &FilterArgs) -> Result<Filter, Failure> {
    let space = args.space.chosen().or(args.scope.map(Layer::space));
    if memory.project().is_none() && space != Some(Space::Personal) {
        return Err(Error::NoProject.into());
    }
    let mut filter = memory.listing_filter();
    (filter.space, filter.entry_type, filter.form) =
        (args.space.chosen(), args.entry_type, args.form);
    (filter.author, filter.since, filter.until) = (args.author.clone(), args.since, args.until);
    (filter.conflicts_only, filter.kind) = (args.conflicts, args.kind);
    filter.areas = args.area.clone().map_or(Areas::All, Areas::Only);
    filter.shared = args.space.chosen().map(|_| false);
    if let Some(layer) = args.scope {
        layer.narrow(&mut filter);
    }
    Ok(filter)
}
