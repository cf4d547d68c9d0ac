//! Finds the code spans that an English sentence forbids, and whether it does so without a condition.
//!
//! A wrong stop costs more trust than a missing one, so only listed words may stand around a firm ban.

use super::prose::Token;

/// What may stand between "never" and the command.
const FILLERS: &str = "ever run running execute use using call invoke do type try a an the any of these this following \
    command commands bare plain raw just";
const RUNS: &str = "run running execute";
/// Who may be told not to.
const SUBJECTS: &str =
    "please you we agents agent claude must should shall may and but so also absolutely just";
/// What may follow the command and leave the ban whole.
const EMPHASIS: [&str; 19] = [
    "here",
    "again",
    "ever",
    "anymore",
    "anywhere",
    "please",
    "command",
    "directly",
    "yourself",
    "manually",
    "by hand",
    "at all",
    "in this repo",
    "in this repository",
    "in this project",
    "in this codebase",
    "under any circumstances",
    "for any reason",
    "no matter what",
];
pub(super) const CONDITIONS: &str =
    "if when whenever while during before after until unless except without once only";
pub(super) const PLACES: &str =
    "on in inside within for from to at with against under outside across";
const REASONS: &str = "because since as even";
const FORBIDDEN: &str = "forbidden banned prohibited disallowed";

/// A code span that a sentence forbids.
pub(super) struct Ban<'a> {
    pub(super) code: &'a str,
    /// Whether the sentence has no condition.
    pub(super) is_firm: bool,
    /// Whether it only prefers something else, as in "use `a`, not `b`".
    pub(super) is_contrast: bool,
    pub(super) is_never: bool,
    /// Whether the sentence speaks of running it, so that it is a command.
    pub(super) is_run: bool,
    /// Whether it is forbidden only without arguments.
    pub(super) is_bare: bool,
}

pub(super) fn in_sentence(sentence: &[Token]) -> Vec<Ban<'_>> {
    let (mut bans, mut at) = (Vec::new(), 0);
    while at < sentence.len() {
        let length = list_length(&sentence[at..]);
        let (before, rest) = sentence.split_at(at);
        let (list, after) = rest.split_at(length);
        at += length.max(1);
        if let Some(ban) = (length > 0).then(|| around(before, after)).flatten() {
            let codes = list.iter().filter_map(Token::code);
            bans.extend(codes.map(|code| Ban { code, ..ban }));
        }
    }
    bans
}

/// How many tokens make up the code spans at the start, such as "`a`, `b` or `c`".
fn list_length(tokens: &[Token]) -> usize {
    let (mut length, mut settled) = (0, 0);
    for (at, token) in tokens.iter().enumerate() {
        let is_joint = token.is_in("or nor and") || *token == Token::Break(',');
        match token {
            Token::Code(_) if at > 0 && tokens[at - 1] == Token::Break(',') => length = at + 1,
            Token::Code(_) => (length, settled) = (at + 1, at + 1),
            _ if is_joint && length > 0 => {}
            _ => break,
        }
    }
    // In "never use `a`, `b` is better", the last span starts a clause of its own.
    match tokens.get(length) {
        Some(Token::Word(_)) => settled,
        _ => length,
    }
}

/// The ban that the words around a list of code spans make, without its code.
fn around(before: &[Token], after: &[Token]) -> Option<Ban<'static>> {
    let is_filler = |token: &&Token| token.is_in(FILLERS) || **token == Token::Break(':');
    let fillers = before.iter().rev().take_while(is_filler).count();
    let (head, fillers) = before.split_at(before.len() - fillers);
    let ban = |is_firm, is_contrast| Ban {
        code: "",
        is_firm,
        is_contrast,
        is_never: head.last().is_some_and(|it| it.is_in("never")),
        is_run: fillers.iter().any(|it| it.is_in(RUNS)),
        is_bare: fillers.iter().any(|it| it.is_in("bare plain")),
    };
    let is_whole = |head, tail| is_plain_head(head) && is_plain_tail(tail);
    match (head, after) {
        ([head @ .., last], _) if last.is_in("never dont mustnt") => {
            Some(ban(is_whole(head, after), false))
        }
        ([head @ .., verb, not], _)
            if not.is_in("not") && verb.is_in("do must should shall may") =>
        {
            Some(ban(is_whole(head, after), false))
        }
        ([head @ .., Token::Break(_), not], _) if not.is_in("not") => {
            is_advice(head).then(|| ban(is_plain_tail(after), true))
        }
        // "of" is a filler.
        ([head @ .., instead], _)
            if instead.is_in("instead") && fillers.first().is_some_and(|it| it.is_in("of")) =>
        {
            is_advice(head).then(|| ban(is_plain_tail(after), true))
        }
        ([.., last], _) if last.is_in("avoid shouldnt") => Some(ban(false, false)),
        (_, [is, word, tail @ ..]) if is.is_in("is are") && word.is_in(FORBIDDEN) => {
            Some(ban(is_whole(head, tail), false))
        }
        (_, [is, not, allowed, tail @ ..])
            if is.is_in("is are")
                && not.is_in("not never")
                && allowed.is_in("allowed permitted") =>
        {
            Some(ban(is_whole(head, tail), false))
        }
        _ => None,
    }
}

/// Whether these tokens say no more than "always use this".
fn is_advice(tokens: &[Token]) -> bool {
    let is_lead = |it: &&Token| it.is_in("always use run") || it.is_in(SUBJECTS);
    let (lead, rest) = tokens.split_at(tokens.iter().take_while(is_lead).count());
    lead.iter().any(|it| it.is_in("use run")) && rest.len() == 1
}

/// Whether what precedes "never" in its sentence leaves the ban whole.
fn is_plain_head(head: &[Token]) -> bool {
    let subjects = head
        .iter()
        .rev()
        .take_while(|it| it.is_in(SUBJECTS))
        .count();
    let earlier = &head[..head.len() - subjects];
    let has_condition = |clause: &[Token]| {
        let clause = after_emphasis(clause);
        opens_with(clause, PLACES) || clause.iter().any(|it| it.is_in(CONDITIONS))
    };
    is_advice(earlier)
        || (earlier.last().is_none_or(Token::is_break)
            && !earlier.split(Token::is_break).any(has_condition))
}

/// The same for what follows the command.
fn is_plain_tail(tail: &[Token]) -> bool {
    let tail = after_emphasis(tail);
    let mut clauses = tail.split(Token::is_break).map(after_emphasis);
    let first = clauses.next().unwrap_or_default();
    let has_condition = |clause: &[Token]| {
        let is_condition = |it: &Token| it.is_in(CONDITIONS) || it.is_in("especially but");
        !opens_with(clause, REASONS)
            && (opens_with(clause, PLACES) || clause.iter().any(is_condition))
    };
    (first.is_empty() || opens_with(first, REASONS))
        && !clauses.any(has_condition)
        && !tail
            .iter()
            .any(|it| it.is_in("unless except") || *it == Token::Break('?'))
}

pub(super) fn opens_with(tokens: &[Token], words: &str) -> bool {
    tokens.first().is_some_and(|it| it.is_in(words))
}

pub(super) fn after_emphasis(mut tokens: &[Token]) -> &[Token] {
    let length_at = |tokens: &[Token]| {
        EMPHASIS.iter().find_map(|phrase| {
            let count = phrase.split(' ').count();
            let mut pairs = tokens.get(..count)?.iter().zip(phrase.split(' '));
            pairs
                .all(|(token, word)| token.is_in(word))
                .then_some(count)
        })
    };
    while let Some(length) = length_at(tokens) {
        tokens = &tokens[length..];
    }
    tokens
}
