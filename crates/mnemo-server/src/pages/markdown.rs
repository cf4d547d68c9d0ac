//! Stored text as HTML. No tag of the text's own gets through, and nothing in it is fetched.

use std::collections::HashMap;
use std::ops::Range;

use maud::{Markup, PreEscaped, html};
use mnemo_entry::links::{self, Mention, Style};
use pulldown_cmark::{
    Alignment, CowStr, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd,
    TextMergeWithOffset,
};

use super::marking::Marks;

const SCHEMES: [&str; 3] = ["https://", "http://", "mailto:"];

/// A shorter line was ended on purpose, and not by an editor that wraps.
const WRAPPED_CHARS: usize = 45;

/// Renders `text`. `targets` has the path of each entry that it links to, by the target as written.
/// Its headings go `depth` levels down.
pub(crate) fn render(
    text: &str,
    targets: &HashMap<&str, String>,
    depth: usize,
    marks: &Marks,
) -> Markup {
    let parser = Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH);
    let mut rewriter = Rewriter {
        targets,
        depth,
        marks,
        has_anchor: false,
        events: Vec::new(),
        endings: Vec::new(),
        in_code: false,
    };
    let mut stream = TextMergeWithOffset::new(parser.into_offset_iter()).peekable();
    let mut line_chars = 0;
    while let Some((event, range)) = stream.next() {
        let is_short = line_chars < WRAPPED_CHARS;
        line_chars = match &event {
            Event::Text(text) | Event::Code(text) => line_chars + text.chars().count(),
            Event::SoftBreak | Event::HardBreak | Event::Start(Tag::Paragraph | Tag::Item) => 0,
            _ => line_chars,
        };
        let event = match event {
            // Agents put "Why:" and "How to apply:" on lines of their own, without a blank one between.
            Event::SoftBreak
                if is_short || stream.peek().is_some_and(|(next, _)| starts_a_line(next)) =>
            {
                Event::HardBreak
            }
            other => other,
        };
        for (event, start) in cut_at_passage(text, event, range, marks) {
            rewriter.push_marked(event, start);
        }
    }
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, rewriter.events.into_iter());
    PreEscaped(html)
}

/// An event with the byte at which it starts. A text is cut where the passage starts or ends in it.
fn cut_at_passage<'a>(
    source: &'a str,
    event: Event<'a>,
    range: Range<usize>,
    marks: &Marks,
) -> Vec<(Event<'a>, usize)> {
    match (&event, &marks.passage) {
        // A text with an escape or an entity differs from its source, and stays whole.
        (Event::Text(text), Some(passage)) if source.get(range.clone()) == Some(&**text) => {
            let inside = |at: usize| at.clamp(range.start, range.end);
            let cuts = [
                range.start,
                inside(passage.start),
                inside(passage.end),
                range.end,
            ];
            let piece = |cut: &[usize]| {
                let text = source.get(cut[0]..cut[1]).filter(|it| !it.is_empty())?;
                Some((Event::Text(text.into()), cut[0]))
            };
            cuts.windows(2).filter_map(piece).collect()
        }
        (_, Some(passage)) if range.contains(&passage.start) => vec![(event, passage.start)],
        _ => vec![(event, range.start)],
    }
}

/// Turns the parser's events into ones that are safe to show.
struct Rewriter<'a> {
    targets: &'a HashMap<&'a str, String>,
    depth: usize,
    marks: &'a Marks,
    /// Whether the place that the browser scrolls to has been written.
    has_anchor: bool,
    events: Vec<Event<'a>>,
    /// For each link or image that is open, what ends it.
    endings: Vec<Event<'a>>,
    in_code: bool,
}

impl<'a> Rewriter<'a> {
    /// Pushes an event that starts at this byte of the text, and marks the words that it shows.
    fn push_marked(&mut self, event: Event<'a>, start: usize) {
        let (first, marks) = (self.events.len(), self.marks);
        self.push(event);
        if !marks.reach(start) {
            return;
        }
        for event in &mut self.events[first..] {
            let mut marked = match &*event {
                Event::Text(text) => marks.words(text),
                Event::Code(text) => html! { code { (marks.words(text)) } },
                _ => continue,
            };
            if marks.passage.is_some() {
                marked = html! { span.passage id=[(!self.has_anchor).then_some("passage")] { (marked) } };
                self.has_anchor = true;
            }
            *event = Event::InlineHtml(marked.into_string().into());
        }
    }

    fn push(&mut self, event: Event<'a>) {
        let event = match event {
            Event::Html(html) | Event::InlineHtml(html) => Event::Text(html),
            Event::Start(Tag::HtmlBlock) => Event::Html("<p class=\"verbatim\">".into()),
            Event::End(TagEnd::HtmlBlock) => Event::Html("</p>".into()),
            Event::Start(Tag::Heading { level, .. }) => Event::Start(Tag::Heading {
                level: self.lowered(level),
                id: None,
                classes: Vec::new(),
                attrs: Vec::new(),
            }),
            Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(self.lowered(level))),
            // An alignment is written as an inline style, which the policy forbids.
            Event::Start(Tag::Table(columns)) => {
                Event::Start(Tag::Table(vec![Alignment::None; columns.len()]))
            }
            Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock) => {
                self.in_code = !self.in_code;
                event
            }
            Event::Start(Tag::Image { dest_url, .. }) => {
                self.endings
                    .push(Event::Text(format!("] ({dest_url})").into()));
                Event::Text("[image: ".into())
            }
            Event::Start(Tag::Link {
                link_type,
                dest_url,
                ..
            }) => return self.start_link(link_type, &dest_url),
            Event::End(TagEnd::Link | TagEnd::Image) => {
                return self.events.extend(self.endings.pop());
            }
            Event::Text(text)
                if !self.in_code && self.endings.is_empty() && text.contains("[[") =>
            {
                return wiki_links(&text, self.targets, &mut self.events);
            }
            Event::Code(code) if self.endings.is_empty() => return self.push_code(code),
            other => other,
        };
        self.events.push(event);
    }

    /// Inline code is a link if it is the path of an entry's memory file.
    fn push_code(&mut self, code: CowStr<'a>) {
        let url = Mention::parse(&code).and_then(|it| self.targets.get(it.target.as_str()));
        self.events.extend(url.cloned().map(link));
        self.events.push(Event::Code(code));
        self.events.extend(url.map(|_| Event::End(TagEnd::Link)));
    }

    /// A link that may not be followed shows its address as text instead.
    fn start_link(&mut self, link_type: LinkType, address: &str) {
        let ending = match destination(link_type, address, self.targets) {
            Some(url) => {
                self.events.push(link(url));
                Event::End(TagEnd::Link)
            }
            None if link_type == LinkType::Autolink => Event::Text("".into()),
            None => Event::Text(format!(" ({address})").into()),
        };
        self.endings.push(ending);
    }

    fn lowered(&self, level: HeadingLevel) -> HeadingLevel {
        HeadingLevel::try_from((level as usize).max(2) - 1 + self.depth).unwrap_or(HeadingLevel::H6)
    }
}

fn starts_a_line(next: &Event<'_>) -> bool {
    let is_label = |text: &str| {
        text.starts_with(char::is_uppercase)
            && text
                .split_once(':')
                .is_some_and(|(label, _)| label.split(' ').count() <= 3)
    };
    matches!(next, Event::Start(Tag::Strong)) || matches!(next, Event::Text(text) if is_label(text))
}

/// One line of a text without the syntax of Markdown, and with the words that match `query` marked.
pub(crate) fn line(text: &str, query: &str) -> Markup {
    let text = text.trim_start_matches(['#', ' ']);
    Marks::of(query).words(&text.replace("**", "").replace('`', ""))
}

/// Where a link may lead: to an entry, or out by a scheme that runs nothing.
fn destination(link_type: LinkType, url: &str, targets: &HashMap<&str, String>) -> Option<String> {
    if link_type == LinkType::Email {
        return Some(format!("mailto:{url}"));
    }
    let has = |scheme: &&str| {
        url.get(..scheme.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(scheme))
    };
    if SCHEMES.iter().any(has) {
        return Some(url.to_owned());
    }
    targets.get(url.split('#').next()?).cloned()
}

fn link<'a>(url: String) -> Event<'a> {
    Event::Start(Tag::Link {
        link_type: LinkType::Inline,
        dest_url: url.into(),
        title: "".into(),
        id: "".into(),
    })
}

/// A `[[name]]` that leads nowhere stays as it was written.
fn wiki_links(text: &str, targets: &HashMap<&str, String>, events: &mut Vec<Event<'_>>) {
    let plain =
        |piece: Option<&str>| Event::Text(CowStr::from(piece.unwrap_or_default().to_owned()));
    let mut done = 0;
    for found in links::find(text)
        .into_iter()
        .filter(|found| found.style == Style::Wiki)
    {
        if let Some(url) = targets.get(found.target.as_str()) {
            let label = found.label.as_deref().unwrap_or(&found.target);
            events.extend([
                plain(text.get(done..found.range.start)),
                link(url.clone()),
                plain(Some(label)),
                Event::End(TagEnd::Link),
            ]);
            done = found.range.end;
        }
    }
    events.push(plain(text.get(done..)));
}
