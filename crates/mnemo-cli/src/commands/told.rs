//! `told` and `mute`.

use camino::Utf8Path;
use mnemo_agent::told::{self, EntryName, Explanation, ToldChat};
use mnemo_kit::Session;
use serde_json::json;

use crate::failure::{Exit, Outcome};
use crate::lines;
use crate::terminal::{DOUBTFUL, FAINT, KEY, Terminal};

pub(super) fn told(session: &Session, chat: Option<&str>, terminal: &mut Terminal) -> Outcome {
    let (local, memory) = (session.local(), session.memory());
    let (chats, muted) = (
        told::chats(local, memory, chat)?,
        told::muted(local, memory)?,
    );
    let rules = told::rules(local, memory)?;
    terminal.result(
        &json!({"chats": chats, "rules": rules, "muted": muted}),
        |terminal| {
            for one in &chats {
                heading(one, terminal);
                moments(one, chat.is_some(), terminal);
            }
            for rule in &rules {
                terminal.line(&format!("{} {}", named(&rule.entry), rule.words()));
            }
            for mute in &muted {
                let line = report_line!("{} is {}", named(&mute.entry), mute.words());
                terminal.line(&line);
            }
            if chats.is_empty() {
                say_no_chats(terminal);
            }
        },
    );
    Ok(Exit::Done)
}

pub(super) fn why(
    session: &Session,
    entry: &str,
    chat: Option<&str>,
    terminal: &mut Terminal,
) -> Outcome {
    let why = told::why(session.local(), session.memory(), entry, chat)?;
    terminal.result(&why, |terminal| {
        terminal.line(&named(&why.entry));
        for limit in &why.limits {
            terminal.marked(DOUBTFUL, &format!("  {limit}"), "");
        }
        if let Some(rule) = &why.rule {
            terminal.line(&format!("  it {}", rule.words()));
        }
        for chat in &why.chats {
            heading(chat, terminal);
            for moment in &chat.moments {
                terminal.line(&format!("  {}  {}", moment.at.minute(), moment.words()));
                for note in &moment.notes {
                    terminal.line(&format!("    {}", note.why));
                }
            }
            if chat.moments.is_empty() {
                terminal.line(&format!("  {}", Explanation::NO_CANDIDATE));
            }
        }
        if why.chats.is_empty() {
            say_no_chats(terminal);
        }
    });
    Ok(Exit::Done)
}

pub(super) fn mute(
    session: &Session,
    entry: &str,
    file: Option<&Utf8Path>,
    off: bool,
    terminal: &mut Terminal,
) -> Outcome {
    let path = file.map(|file| session.local().host().cwd().join(file));
    let row = if off {
        session.unmute(entry, path.as_deref())?
    } else {
        session.mute(entry, path.as_deref())?
    };
    let result = json!({"entry": row, "file": file, "muted": !off});
    terminal.result(&result, |terminal| {
        let key = lines::key(row.key.as_ref());
        let place = file.map(|it| format!(" for {it}")).unwrap_or_default();
        terminal.line(&if off {
            report_line!("{key} is not muted{place}")
        } else {
            report_line!(
                "{key} is muted{place} on this machine; a search still finds it, and --off undoes this"
            )
        });
    });
    Ok(Exit::Done)
}

fn say_no_chats(terminal: &mut Terminal) {
    let line = report_line!("no chat of this checkout was told anything lately");
    terminal.note(FAINT, "", &line);
}

fn heading(chat: &ToldChat, terminal: &mut Terminal) {
    let agent = chat.agent.as_deref().unwrap_or("an agent");
    let about = format!(
        "{agent}, last at {} UTC, {} in all",
        chat.last.minute(),
        cost(chat.tokens)
    );
    terminal.marked(KEY, &format!("chat {}  ", chat.chat), &about);
}

fn moments(chat: &ToldChat, with_text: bool, terminal: &mut Terminal) {
    for moment in &chat.moments {
        let (at, what) = (moment.at.minute(), moment.words());
        let briefed = match moment.briefed.len() {
            0 => String::new(),
            count => format!(", {}", lines::count(count, "entry", "entries")),
        };
        terminal.line(&format!("  {at}  {what}: {}{briefed}", cost(moment.tokens)));
        for entry in moment.briefed.iter().filter(|_| with_text) {
            terminal.line(&format!("    {}", named(entry)));
        }
        for note in &moment.notes {
            terminal.line(&format!(
                "    {}, {}",
                named(&note.entry),
                cost(note.tokens)
            ));
            terminal.marked(FAINT, &format!("      {}", note.why), "");
            let passages = note.passages.iter().filter(|_| with_text);
            for line in passages.flat_map(|passage| passage.lines()) {
                terminal.line(&format!("      > {line}"));
            }
        }
    }
}

fn named(entry: &EntryName) -> String {
    format!("{} \"{}\"", lines::key(entry.key.as_ref()), entry.title)
}

fn cost(tokens: usize) -> String {
    format!("about {}", lines::count(tokens, "token", "tokens"))
}
