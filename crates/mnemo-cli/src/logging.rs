//! `-v` and `MNEMO_LOG`. Libraries log counts, paths and causes, never the text of an entry.

use std::fmt;

use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

pub(crate) fn start(verbose: u8) {
    // Other crates' trace output may hold request bodies and tokens, so `-v` is for ours alone.
    let ours = [Level::WARN, Level::DEBUG, Level::TRACE][usize::from(verbose.min(2))];
    let by_flag = Targets::new().with_target("mnemo", ours);
    let named = std::env::var("MNEMO_LOG")
        .ok()
        .filter(|text| !text.trim().is_empty())
        .map(|text| text.parse::<Targets>());
    let filter = named
        .as_ref()
        .and_then(|parsed| parsed.as_ref().ok())
        .cloned()
        .unwrap_or(by_flag);
    let only_ours =
        tracing_subscriber::filter::filter_fn(|event| event.target().starts_with("mnemo"));
    let lines = tracing_subscriber::fmt::layer()
        .event_format(Line)
        .with_writer(std::io::stderr)
        .log_internal_errors(false);
    tracing_subscriber::registry()
        .with(filter)
        .with(only_ours)
        .with(lines)
        .init();
    if let Some(Err(error)) = named {
        tracing::warn!(
            "MNEMO_LOG is ignored ({error}); write a level such as debug, or mnemo_index=trace"
        );
    }
}

struct Line;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static>
    FormatEvent<S, N> for Line
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let mut text = String::new();
        context.format_fields(Writer::new(&mut text), event)?;
        let text = mnemo_entry::text::one_line(&mnemo_screen::redact(&text), usize::MAX);
        match *event.metadata().level() {
            Level::WARN => writeln!(writer, "warning: {text}"),
            level => writeln!(
                writer,
                "{} {}: {text}",
                level.as_str().to_lowercase(),
                event.metadata().target()
            ),
        }
    }
}
