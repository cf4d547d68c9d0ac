//! `handover`.

use mnemo_agent::handover::{Handover, Handovers};
use mnemo_local::Local;
use mnemo_orchestrator::Error;
use serde_json::json;

use crate::args::HandoverArgs;
use crate::failure::{Exit, Outcome};
use crate::terminal::{FAINT, Terminal};

pub(super) fn handover(local: &Local, args: &HandoverArgs, terminal: &mut Terminal) -> Outcome {
    let handovers = Handovers::of(local).ok_or_else(|| {
        let fix = format!("run `{} connect` in the checkout", terminal.program);
        Error::invalid(
            "this checkout is not connected, so its chats leave no hand-overs",
            fix,
        )
    })?;
    let mut chosen = match &args.id {
        Some(id) => vec![handovers.find(id)?],
        None if args.all => handovers.all(),
        None => handovers.here(),
    };
    let others = chosen.split_off(if args.all {
        chosen.len()
    } else {
        chosen.len().min(1)
    });
    if args.forget {
        match args.all {
            true => handovers.forget_all()?,
            false => chosen.iter().try_for_each(|it| handovers.forget(it))?,
        }
        let ids = Vec::from_iter(chosen.iter().map(|it| &it.id));
        terminal.result(&json!({"forgotten": ids}), |terminal| {
            for one in &chosen {
                terminal.line(&format!("forgot {}", one.summary()));
            }
        });
    } else if args.all {
        terminal.result(&json!({"handovers": chosen}), |terminal| {
            chosen.iter().for_each(|it| terminal.line(&it.summary()));
        });
    } else {
        let result = json!({"handover": chosen.first(), "others": others});
        terminal.result(&result, |terminal| {
            chosen.iter().for_each(|it| terminal.text(&it.markdown()));
        });
    }
    if !terminal.is_json() {
        remarks(local, args, &chosen, &others, terminal);
    }
    Ok(Exit::Done)
}

/// They go to stderr, so that the Markdown can be piped.
fn remarks(
    local: &Local,
    args: &HandoverArgs,
    chosen: &[Handover],
    others: &[Handover],
    terminal: &mut Terminal,
) {
    for other in others {
        terminal.note(FAINT, "also here:", &format!(" {}", other.summary()));
    }
    if chosen.is_empty() {
        let line = match (local.config().handover, args.all) {
            (Some(false), _) => format!(
                "there is no hand-over; \"handover\": false in {} turns them off",
                local.config_path()
            ),
            (_, true) => "this checkout has no hand-over".to_owned(),
            (_, false) => {
                "there is no hand-over here; --all lists those of other branches".to_owned()
            }
        };
        terminal.note(FAINT, "", &line);
    }
}
