//! Takes the text of here-documents out of a line before it is parsed.
//!
//! That text is most of a long line, the grammar is slow on it, and it misreads several documents for one command.

use crate::program_name;

/// The substitutions in a longer document are not read.
const MOST_BYTES: usize = 2048;
/// Each `<<` that nothing ends costs a search through the rest of the line.
const MOST_UNENDED: usize = 8;
pub(crate) const SHELLS: [&str; 6] = ["sh", "bash", "zsh", "dash", "ksh", "ash"];

/// A `<<MARK`.
struct Opening<'a> {
    mark: &'a str,
    /// With `<<-`, the end may be indented with tabs.
    skips_tabs: bool,
    is_quoted: bool,
    /// Whether a shell runs the document.
    is_script: bool,
}

/// `line` with each here-document emptied, unless it may run a command. One that a shell runs follows as a subshell.
pub(crate) fn emptied(line: &str) -> String {
    let (mut kept, mut rest, mut unended) = (String::new(), line, 0);
    while let Some(row) = rest.split_inclusive('\n').next() {
        kept += row;
        rest = &rest[row.len()..];
        for opening in openings(row) {
            let Some((text, end)) = opening.document(rest) else {
                unended += 1;
                if unended == MOST_UNENDED {
                    return kept + rest;
                }
                continue;
            };
            rest = &rest[text.len() + end.len()..];
            if opening.is_script && !text.trim().is_empty() {
                kept.extend([end.trim_end(), "\n(\n", text, ")\n"]);
            } else if opening.may_substitute(text) {
                kept.extend([text, end]);
            } else {
                kept += end;
            }
        }
    }
    kept
}

fn openings(row: &str) -> impl Iterator<Item = Opening<'_>> {
    let starts = row.match_indices("<<").take(MOST_UNENDED);
    starts.filter_map(move |(at, _)| Opening::read(&row[..at], &row[at + 2..]))
}

impl<'a> Opening<'a> {
    /// Reads the text on either side of a `<<`.
    fn read(before: &str, after: &'a str) -> Option<Self> {
        if before.ends_with('<') || before.trim_start().starts_with('#') {
            return None;
        }
        let word = after.strip_prefix('-').unwrap_or(after).trim_start();
        let mark = match word.chars().next()? {
            quote @ ('\'' | '"') => word[1..].split_once(quote)?.0,
            _ => (word.trim_start_matches('\\'))
                .split(|it: char| it.is_whitespace() || ";|&<>()".contains(it))
                .next()?,
        };
        (!mark.is_empty()).then(|| Self {
            mark,
            skips_tabs: after.starts_with('-'),
            is_quoted: word.starts_with(['\'', '"', '\\']),
            is_script: is_shell(before),
        })
    }

    /// The document at the start of `rest`, and the row that ends it.
    fn document<'t>(&self, rest: &'t str) -> Option<(&'t str, &'t str)> {
        let mut length = 0;
        for row in rest.split_inclusive('\n') {
            let word = row.trim_start_matches(|it: char| it == '\t' && self.skips_tabs);
            if word.trim_end_matches(['\n', '\r']) == self.mark {
                return Some((&rest[..length], row));
            }
            length += row.len();
        }
        None
    }

    fn may_substitute(&self, text: &str) -> bool {
        !self.is_quoted && text.len() <= MOST_BYTES && (text.contains("$(") || text.contains('`'))
    }
}

/// Whether the last command of `before` is a shell that runs its input.
fn is_shell(before: &str) -> bool {
    let command = before.rsplit([';', '&', '|']).next().unwrap_or_default();
    let mut words = command.split_whitespace().skip_while(|it| *it == "sudo");
    let program = program_name(words.next().unwrap_or_default());
    let is_plain_option =
        |word: &str| word == "pipefail" || (word.starts_with('-') && !word.contains(['c', 'n']));
    SHELLS.contains(&program.as_str()) && words.all(is_plain_option)
}
