//! English words that say little about a subject.

use std::sync::LazyLock;

use foldhash::HashSet;

/// Words of grammar and courtesy, and what is left of contractions.
const STOP: &str = " a about again all also am an and any anyone anything are aren as at be because been being \
    both but by can cannot could couldn d did didn do does doesn doing don each either else for from had has \
    hasn have haven having he hello her here hers hey hi him his how i if in into is isn it its itself just let \
    lets ll m may me might must my myself no nor not of ok okay on or our ours please re really s shall she should \
    shouldn so some someone something such t than thank thanks that the their theirs them then there these they \
    this those to too us ve very was wasn we were weren what whats when where whether which while who whom whose \
    why will with would wouldn yes yet you your yours ";

/// The stems of words that any programming chat is full of, however rare they are in one wiki.
const EVERYDAY: &str = " actual add after ahead alreadi alway anoth ask back bad befor best better between bit \
    branch bug call chang check class code come commit continu correct creat current day default diff differ \
    done down edit end error everi \
    everyth exampl explain fail few file find fine first fix folder function get give go good great handl happen \
    help idea implement instead issu keep kind know last left like line list littl long look lot make mani mean \
    method more most move much name need never new next now number off old onc one onli open other out over own \
    part problem project push put question read remov return right run same say script see seem set short show simpl small \
    sort start step still stop sure take tell test text thing think three through time today tri two type under up \
    updat use user valu variabl want way well without work write wrong ";

/// The stems of small talk.
const SOCIAL: &str = " afternoon anyway appreci awesom btw cheer chanc coffe cool even friend hope hurri \
    lunch mind moment morn nice perfect quick rush sorri weekend wonder ";

pub(super) fn is_stop_word(folded: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| STOP.split_whitespace().collect());
    WORDS.contains(folded)
}

/// Whether the word after `before`, typed as `raw`, only looks like a stop word: "in May", "the US".
pub(super) fn is_name(before: &str, raw: &str) -> bool {
    let is_within_sentence = before.trim_end_matches(' ').ends_with(char::is_lowercase);
    is_within_sentence && matches!(raw, "May" | "Will" | "US" | "IT" | "CAN")
}

/// Whether a word that is followed by `after` is the start of "won't" or the like.
pub(super) fn is_negated(after: &str) -> bool {
    after.starts_with("'t") || after.starts_with("’t")
}

pub(super) fn is_everyday(term: &str) -> bool {
    let term = format!(" {term} ");
    EVERYDAY.contains(&term) || SOCIAL.contains(&term)
}
