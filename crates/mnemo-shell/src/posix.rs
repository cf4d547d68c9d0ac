//! Bash, by way of tree-sitter.
//!
//! The tree says which text is a word, an operator, a comment or a here-document. Its grouping is not relied on: it
//! hangs arguments on a redirection, and joins two lines after a long pipe. So the words are grouped here, in their order.

use std::collections::VecDeque;
use std::ops::{ControlFlow, Range};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use crate::simple::{Simple, Split, Subshells};

/// No line of this length is slow to parse.
const QUICK_BYTES: usize = 2048;
/// The time for the start of a line that could not be parsed in time.
const START_TIME: Duration = Duration::from_millis(250);
/// The time to parse a pipeline grows with the square of its length.
const MOST_PIPES: usize = 200;
/// How many `$(...)` within each other are read.
const MOST_DEPTH: usize = 16;
/// The nodes whose children are a command's words.
const COMMANDS: [&str; 7] = [
    "command",
    "command_name",
    "declaration_command",
    "unset_command",
    "file_redirect",
    "heredoc_redirect",
    "herestring_redirect",
];
const SUBSTITUTIONS: [&str; 2] = ["command_substitution", "process_substitution"];
/// The nodes that have parts, and are one word all the same.
const WORDS: [&str; 10] = [
    "arithmetic_expansion",
    "brace_expression",
    "command_substitution",
    "concatenation",
    "expansion",
    "process_substitution",
    "simple_expansion",
    "string",
    "translated_string",
    "variable_assignment",
];

/// The commands of `line`, or if that takes too long, of its first whole statements.
pub(crate) fn split(line: &str, deadline: Instant) -> Split {
    let of_start = || {
        let start = &line[..line.floor_char_boundary(QUICK_BYTES)];
        let end = start.rfind(['\n', ';', '&'])?;
        split_here(&start[..end], Instant::now() + START_TIME)
    };
    split_in_time(line, deadline)
        .or_else(of_start)
        .unwrap_or_default()
}

fn split_in_time(line: &str, deadline: Instant) -> Option<Split> {
    if line.len() <= QUICK_BYTES {
        return split_here(line, deadline);
    }
    // The parser does not look at the deadline while it recovers from an error, and that can take minutes.
    let (line, (sender, receiver)) = (line.to_owned(), mpsc::channel());
    let _ = thread::Builder::new().spawn(move || _ = sender.send(split_here(&line, deadline)));
    let wait = deadline.saturating_duration_since(Instant::now());
    receiver.recv_timeout(wait).ok()?
}

fn split_here(line: &str, deadline: Instant) -> Option<Split> {
    let (text, tree) = parse(line, deadline)?;
    let mut reader = Reader {
        text: &text,
        split: Split::default(),
        command: Simple::default(),
        end: 0,
        is_target_next: false,
        subshells: Vec::new(),
    };
    let mut scripts = VecDeque::from([(tree.root_node(), 0)]);
    while let Some((script, depth)) = scripts.pop_front() {
        let inner = reader.read(script).into_iter();
        scripts.extend(
            inner
                .filter(|_| depth < MOST_DEPTH)
                .map(|it| (it, depth + 1)),
        );
    }
    place_in_subshells(&mut reader.split.commands, reader.subshells);
    Some(reader.split)
}

/// Puts `commands` in the order of the line, and says of each which of these stretches it is in.
fn place_in_subshells(commands: &mut [Simple], mut subshells: Vec<Range<usize>>) {
    commands.sort_by_key(|command| command.start);
    subshells.sort_by_key(|subshell| subshell.start);
    let (mut coming, mut ends) = (subshells.into_iter().peekable(), Vec::new());
    for command in commands {
        while ends.pop_if(|end| *end <= command.start).is_some() {}
        let continued = ends.len();
        while let Some(subshell) = coming.next_if(|it| it.start < command.start) {
            ends.extend(Some(subshell.end).filter(|end| *end > command.start));
        }
        let depth = ends.len();
        command.subshells = Subshells { depth, continued };
    }
}

/// The tree, and the text that it is of: the line, changed where the grammar would misread a here-document.
fn parse(line: &str, deadline: Instant) -> Option<(String, Tree)> {
    let (mut parser, mut text) = (Parser::new(), line.to_owned());
    parser
        .set_language(&tree_sitter_bash::LANGUAGE.into())
        .ok()?;
    let mut in_time = |_: &ParseState| match Instant::now() < deadline {
        true => ControlFlow::Continue(()),
        false => ControlFlow::Break(()),
    };
    while Instant::now() < deadline {
        let bytes = for_parser(&text);
        let options = ParseOptions::new().progress_callback(&mut in_time);
        let mut from = |at: usize, _| bytes.get(at..).unwrap_or_default();
        let tree = parser.parse_with_options(&mut from, None, Some(options))?;
        let marks = descendants(tree.root_node(), &["heredoc_start", "heredoc_end"]);
        match marks.iter().find_map(|mark| repair(*mark, &text)) {
            Some((at, letter)) => text.insert(text.floor_char_boundary(at), letter),
            None => return Some((text, tree)),
        }
    }
    None
}

/// The text as the parser gets it, with each byte in its place.
fn for_parser(text: &str) -> Vec<u8> {
    // The grammar's scanner hands characters to C's `isdigit`, which reads out of bounds beyond ASCII.
    let ascii = |byte: u8| {
        if byte.is_ascii() && byte != 0 {
            byte
        } else {
            b'x'
        }
    };
    let mut bytes = Vec::from_iter(text.bytes().map(ascii));
    let pipes = text.match_indices('|').map(|(at, _)| at);
    let pipes = pipes.filter(|at| !text[..*at].ends_with('|') && !text[at + 1..].starts_with('|'));
    for at in pipes.skip(MOST_PIPES) {
        bytes[at] = b';';
        if text[at + 1..].starts_with('&') {
            bytes[at + 1] = b' ';
        }
    }
    bytes
}

/// What to insert where, if this mark of a here-document is misread. The grammar takes the `;` of `<<END;` for a part
/// of the mark, and ends the document at any line that starts like the mark.
fn repair(mark: Node<'_>, text: &str) -> Option<(usize, char)> {
    let (start, name) = (mark.start_byte(), text.get(mark.byte_range())?);
    if mark.kind() == "heredoc_start" {
        let operator = name.find([';', '|', '&', '>', ')']);
        let operator = operator.filter(|at| *at > 0 && !name.starts_with(['\'', '"', '\\']))?;
        return Some((start + operator, ' '));
    }
    let (before, after) = (&text[..start], &text[mark.end_byte()..]);
    let is_alone = before.trim_end_matches('\t').ends_with('\n')
        && after
            .chars()
            .next()
            .is_none_or(|it| matches!(it, '\n' | '\r' | ')' | '`'));
    (!is_alone && !after.is_empty() && !name.is_empty()).then_some((start, '%'))
}

/// The outermost nodes of these kinds at or below `top`, in their order.
fn descendants<'a>(top: Node<'a>, kinds: &[&str]) -> Vec<Node<'a>> {
    let (mut found, mut open) = (Vec::new(), vec![top]);
    while let Some(node) = open.pop() {
        if kinds.contains(&node.kind()) {
            found.push(node);
        } else {
            open.extend(children(node).rev());
        }
    }
    found
}

fn children(node: Node<'_>) -> std::vec::IntoIter<Node<'_>> {
    Vec::from_iter(node.children(&mut node.walk())).into_iter()
}

struct Reader<'a> {
    text: &'a str,
    split: Split,
    command: Simple,
    /// Where the last word or operator ended.
    end: usize,
    /// Whether the last operator was a redirection.
    is_target_next: bool,
    /// Where each subshell and substitution stands.
    subshells: Vec<Range<usize>>,
}

impl<'a> Reader<'a> {
    /// Reads the commands of `script`, and gives the substitutions in their words.
    fn read<'t>(&mut self, script: Node<'t>) -> Vec<Node<'t>> {
        let mut open = Vec::from_iter(children(script).rev().map(|it| (it, script.kind())));
        let mut inner = Vec::new();
        self.end = script.start_byte();
        while let Some((node, parent)) = open.pop() {
            let kind = node.kind();
            if kind == "subshell" {
                self.subshells.push(node.byte_range());
            }
            if node.child_count() > 0 && !WORDS.contains(&kind) {
                open.extend(children(node).rev().map(|it| (it, kind)));
            } else {
                inner.extend(descendants(node, &SUBSTITUTIONS));
                self.take(node, parent);
            }
        }
        self.split.end(&mut self.command);
        self.command.input = None;
        self.subshells.extend(inner.iter().map(Node::byte_range));
        inner
    }

    /// Takes in one word or operator.
    fn take(&mut self, node: Node<'_>, parent: &str) {
        let source = self.source(node).trim_start_matches('\n');
        let gap = self.text.get(self.end..node.end_byte() - source.len());
        let gap = gap
            .unwrap_or_default()
            .replace("\\\r\n", "")
            .replace("\\\n", "");
        self.end = node.end_byte();
        if gap.contains('\n') {
            self.split.end(&mut self.command);
            self.split.goes_on |= node.is_named() && !self.follows_operator(node);
        }
        let is_target = std::mem::take(&mut self.is_target_next);
        if self.command.words.is_empty() && self.command.redirected.is_empty() {
            self.command.start = node.start_byte();
        }
        match node.kind() {
            "comment" | "file_descriptor" | "<<" | "<<-" | "<&-" | ">&-" => {}
            kind if kind.starts_with("heredoc_") => {}
            ";" | "|" | "||" | "|&" => {
                let piped = echoed(&self.command.words).filter(|_| node.kind() == "|");
                self.split.goes_on = true;
                self.split.end(&mut self.command);
                self.command.input = piped;
            }
            kind if kind == "&&" || !COMMANDS.contains(&parent) => {
                self.split.end(&mut self.command)
            }
            _ if !node.is_named() && parent.ends_with("_redirect") => self.is_target_next = true,
            _ if is_target && parent == "herestring_redirect" => {
                self.command.input = Some(self.value(node));
            }
            _ if is_target => self.command.redirected.push(self.value(node)),
            _ => {
                let value = self.value(node);
                match self.command.words.last_mut() {
                    Some(last) if gap.is_empty() => last.push_str(&value),
                    _ => self.command.words.push(value),
                }
            }
        }
    }

    /// Whether the line break before `node` only continues a list, or starts the text or a here-document.
    fn follows_operator(&self, node: Node<'_>) -> bool {
        let before = self.text.get(..node.start_byte()).unwrap_or_default();
        self.split.commands.is_empty()
            || node.kind().starts_with("heredoc_")
            || before.trim_end().ends_with("&&")
    }

    fn source(&self, node: Node<'_>) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    /// A word without its quotes. An expansion stays as it is written.
    fn value(&self, word: Node<'_>) -> String {
        let source = self.source(word);
        let within = |opening: usize| {
            let inside = source.get(opening..source.len().saturating_sub(1));
            inside.unwrap_or_default()
        };
        match word.kind() {
            "concatenation" => children(word).map(|part| self.value(part)).collect(),
            "raw_string" => within(1).to_owned(),
            "ansi_c_string" => unescaped(&within(2).replace("\\n", "\n"), |_| true),
            "string" => unescaped(within(1), |it| "$`\"\\".contains(it)),
            "word" => unescaped(source.trim_start_matches('\n'), |_| true),
            _ => source.to_owned(),
        }
    }
}

/// What this command prints, if it is an `echo` or a `printf`.
fn echoed(words: &[String]) -> Option<String> {
    let (program, arguments) = words.split_first()?;
    let text = arguments.iter().skip_while(|word| word.starts_with('-'));
    let text = text.map(String::as_str);
    matches!(program.as_str(), "echo" | "printf")
        .then(|| Vec::from_iter(text).join(" ").replace("\\n", "\n"))
}

/// `text` without the backslashes that escape a line break or a special character.
fn unescaped(text: &str, is_special: fn(char) -> bool) -> String {
    let (mut plain, mut letters) = (String::new(), text.chars().peekable());
    while let Some(letter) = letters.next() {
        match letters.next_if(|next| letter == '\\' && (*next == '\n' || is_special(*next))) {
            Some('\n') => {}
            escaped => plain.push(escaped.unwrap_or(letter)),
        }
    }
    plain
}
