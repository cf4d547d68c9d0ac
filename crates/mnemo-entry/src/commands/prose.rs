//! An entry's prose as sentences of words, punctuation and code spans.

use pulldown_cmark::Event;

use crate::markdown::{self, BlockKind};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Token {
    /// In lower case, without apostrophes.
    Word(String),
    Code(String),
    /// Punctuation that ends a clause. Every dash is `—`.
    Break(char),
}

impl Token {
    /// Whether it is one of these words, which have spaces between them.
    pub(super) fn is_in(&self, words: &str) -> bool {
        matches!(self, Self::Word(word) if words.split(' ').any(|it| it == word))
    }

    pub(super) fn is_break(&self) -> bool {
        matches!(self, Self::Break(_))
    }

    pub(super) fn code(&self) -> Option<&str> {
        match self {
            Self::Code(code) => Some(code),
            _ => None,
        }
    }
}

/// A heading, a paragraph or a list item.
pub(super) struct Passage {
    pub(super) kind: BlockKind,
    pub(super) tokens: Vec<Token>,
}

impl Passage {
    pub(super) fn read(kind: BlockKind, text: &str) -> Self {
        let (mut tokens, mut pending) = (Vec::new(), String::new());
        // An indented item would be read as code.
        for (event, _) in markdown::parse(text.trim_start()) {
            match event {
                Event::Text(text) => pending.push_str(&text),
                Event::SoftBreak | Event::HardBreak => pending.push(' '),
                Event::Code(code) => {
                    push_words(&std::mem::take(&mut pending), &mut tokens);
                    tokens.push(Token::Code(code.trim().to_owned()));
                }
                _ => {}
            }
        }
        push_words(&pending, &mut tokens);
        Self { kind, tokens }
    }

    /// Each with the mark that ends it.
    pub(super) fn sentences(&self) -> impl Iterator<Item = &[Token]> {
        (self.tokens).split_inclusive(|token| matches!(token, Token::Break('.' | '!' | '?')))
    }
}

fn push_words(text: &str, tokens: &mut Vec<Token>) {
    let text = text.replace("e.g.", "like").replace("i.e.", "like");
    let mut word = String::new();
    let mut letters = text.chars().chain([' ']).peekable();
    while let Some(letter) = letters.next() {
        let is_inside = !word.is_empty() && letters.peek().is_some_and(|it| it.is_alphanumeric());
        // Quotes and strikethrough stay in a word, so that a rule which is only cited is not taken for one.
        if letter.is_alphanumeric()
            || "\"“~".contains(letter)
            || (is_inside && "-._".contains(letter))
        {
            word.extend(letter.to_lowercase());
        } else if !matches!(letter, '\'' | '’') {
            tokens.extend((!word.is_empty()).then(|| Token::Word(std::mem::take(&mut word))));
            match letter {
                '-' | '–' | '—' | '→' => tokens.push(Token::Break('—')),
                '.' | '!' | '?' | ',' | ';' | ':' | '(' | ')' => tokens.push(Token::Break(letter)),
                _ => {}
            }
        }
    }
}
