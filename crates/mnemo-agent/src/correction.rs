//! Whether a prompt tells the agent that it did something in a way that it should not do again.

/// How such a prompt starts.
const OPENINGS: [&str; 13] = [
    "actually we ",
    "no,",
    "no.",
    "no!",
    "no -",
    "no —",
    "nope",
    "wrong",
    "actually,",
    "stop ",
    "never ",
    "always ",
    "please stop ",
];
/// What it says anywhere.
const PHRASES: [&str; 26] = [
    "from now on",
    "in future",
    "in the future,",
    "going forward",
    "next time",
    "i told you",
    "i already said",
    "i said ",
    "i've told you",
    "how many times",
    "that's wrong",
    "that is wrong",
    "that's not how",
    "that's not what",
    "that's not right",
    "that's incorrect",
    "not what i",
    "you keep ",
    "you should never",
    "you should always",
    "we never ",
    "we always ",
    "we don't use",
    "we do not use",
    "don't ever",
    "remember that",
];
const HARMLESS: [&str; 8] = [
    "actually, that looks",
    "actually, that's fine",
    "never mind",
    "no, thanks",
    "no, that's all",
    "no, that's fine",
    "stop the ",
    "no, it's fine",
];
/// People correct in their own first lines, and not in what they paste.
const OWN_BYTES: usize = 400;

pub(crate) const REMINDER: &str = "mnemo: this prompt may be a correction. If it holds beyond this task, file it with memory_write (type feedback), or correct the entry that said otherwise, as part of this turn.";

pub(crate) fn reads_as_one(prompt: &str) -> bool {
    let own = prompt.trim_start().split("```").next().unwrap_or_default();
    let own = own[..own.floor_char_boundary(OWN_BYTES)]
        .to_lowercase()
        .replace('’', "'");
    let forbids = ["don't ", "do not ", "please don't "]
        .iter()
        .any(|start| own.starts_with(start))
        && ["use", "again", "instead"]
            .iter()
            .any(|word| own.contains(word));
    let chooses = own.contains("use ")
        && [", not ", ", never ", " instead of "]
            .iter()
            .any(|mark| own.contains(mark));
    !HARMLESS.iter().any(|start| own.starts_with(start))
        && (forbids
            || chooses
            || OPENINGS.iter().any(|start| own.starts_with(start))
            || PHRASES.iter().any(|phrase| own.contains(phrase)))
}
