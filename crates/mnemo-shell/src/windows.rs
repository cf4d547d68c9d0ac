//! PowerShell and `cmd`.
//!
//! Only quoting, grouping and separators are read. tree-sitter's grammar for PowerShell fails on everyday arguments of
//! other programs, such as `--format=x` and `@types/node`.

use crate::simple::{Shell, Simple, Split};

/// How many brackets within each other are read.
const MOST_DEPTH: usize = 32;

pub(crate) fn split(line: &str, shell: Shell) -> Split {
    let mut reader = Reader {
        rest: line.trim(),
        is_cmd: shell == Shell::Cmd,
        split: Split::default(),
        depth: 0,
    };
    while !reader.rest.is_empty() {
        reader.statement();
    }
    reader.split
}

struct Reader<'a> {
    rest: &'a str,
    is_cmd: bool,
    split: Split,
    depth: usize,
}

impl<'a> Reader<'a> {
    /// Reads up to and with the next separator. Tells whether that was a closing bracket.
    fn statement(&mut self) -> bool {
        let (mut command, mut is_value) = (Simple::default(), false);
        let mut is_called = self.is_cmd;
        let is_closed = loop {
            self.skip_blanks();
            let is_first = command.words.is_empty();
            if self.rest.is_empty() || self.skip(&[")", "}"]) {
                break true;
            } else if self.skip(&["&&"]) {
                break false;
            } else if is_first && self.skip(&["&", ". "]) {
                is_called = true;
            } else if self.skip(&["||", "|", "&", "\n"]) || (!self.is_cmd && self.skip(&[";"])) {
                self.split.goes_on |= !is_first;
                break false;
            } else if self.skip(&["2>&1", "*>&1", "1>&2", ">&2"]) {
            } else if self.skip(&["2>>", "*>>", ">>", "1>", "2>", "*>", ">", "<"]) {
                self.skip_blanks();
                command.redirected.push(self.word());
            } else if is_value && self.skip(&["=", "+="]) {
                (command, is_value) = (Simple::default(), false);
            } else {
                // Without the call operator, PowerShell takes these for the start of a value.
                is_value |= is_first
                    && !is_called
                    && self.rest.starts_with(['\'', '"', '$', '@', '[', '(']);
                command.words.push(match is_first && is_value {
                    true => self.word_until(&['=']),
                    false => self.word(),
                });
            }
        };
        // The second is an entry of a hash table.
        if is_value || command.words.get(1).is_some_and(|it| it == "=") {
            command.words.clear();
        }
        self.split.end(&mut command);
        is_closed
    }

    /// Reads the statements after an opening bracket, and the closing one.
    fn group(&mut self) {
        if self.depth == MOST_DEPTH {
            self.rest = "";
        }
        self.depth += 1;
        while !self.statement() {}
        self.depth -= 1;
    }

    fn skip_blanks(&mut self) {
        loop {
            self.rest = self
                .rest
                .trim_start_matches(|it: char| it.is_whitespace() && it != '\n');
            if self.is_cmd {
                return;
            } else if self.skip(&["<#"]) {
                self.through("#>");
            } else if self.rest.starts_with('#') {
                self.rest = self.rest.trim_start_matches(|it| it != '\n');
            } else if !self.skip(&["`\n", "`\r\n"]) {
                return;
            }
        }
    }

    fn word(&mut self) -> String {
        self.word_until(&[])
    }

    /// Reads a word, which also ends at one of `ends`.
    fn word_until(&mut self, ends: &[char]) -> String {
        let (mut word, escape) = (String::new(), if self.is_cmd { '^' } else { '`' });
        let is_cmd = self.is_cmd;
        let is_end = |it: char| {
            it.is_whitespace()
                || "|&)}<>".contains(it)
                || (it == ';' && !is_cmd)
                || ends.contains(&it)
        };
        while let Some(letter) = self.next_if(|it| !is_end(it)) {
            match letter {
                '"' => self.double_quoted(&mut word),
                '(' => self.group(),
                _ if letter == escape => word.extend(self.next_if(|_| true)),
                _ if is_cmd => word.push(letter),
                '@' if self.skip(&["'\n", "'\r\n"]) => word += self.through("\n'@"),
                '@' if self.skip(&["\"\n", "\"\r\n"]) => word += self.through("\n\"@"),
                '\'' => {
                    word += self.through("'");
                    word.extend(self.rest.starts_with('\'').then_some('\''));
                }
                '$' if self.skip(&["{"]) => word += &format!("${}", self.through("}")),
                '{' => self.group(),
                _ => word.push(letter),
            }
        }
        word
    }

    fn double_quoted(&mut self, word: &mut String) {
        while let Some(letter) = self.next_if(|_| true) {
            match letter {
                '"' if self.skip(&["\""]) => word.push('"'),
                '"' => return,
                '`' if !self.is_cmd => word.extend(self.next_if(|_| true)),
                '$' if !self.is_cmd && self.skip(&["("]) => self.group(),
                _ => word.push(letter),
            }
        }
    }

    fn next_if(&mut self, is_wanted: impl Fn(char) -> bool) -> Option<char> {
        let letter = self.rest.chars().next().filter(|it| is_wanted(*it))?;
        self.rest = &self.rest[letter.len_utf8()..];
        Some(letter)
    }

    /// Goes past the first of `texts` that comes next, if one does.
    fn skip(&mut self, texts: &[&str]) -> bool {
        let rest = texts.iter().find_map(|text| self.rest.strip_prefix(text));
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    /// Goes past `end`, and gives the text before it.
    fn through(&mut self, end: &str) -> &'a str {
        let (text, rest) = self.rest.split_once(end).unwrap_or((self.rest, ""));
        self.rest = rest;
        text
    }
}
