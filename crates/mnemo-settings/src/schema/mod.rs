//! The values for which Claude Code rejects a settings file.

mod hooks;
mod keys;

use crate::Flaw;
use crate::json::{Kind, Node};

/// Claude Code reads no settings file larger than this.
pub(crate) const CLAUDE_LIMIT: u64 = 2 * 1024 * 1024;

/// Groups of keys that take the same shape.
type Fields = &'static [(&'static [&'static str], Shape)];

enum Shape {
    Null,
    Bool,
    Text,
    /// A number that passes the test, and how to say so.
    Number(fn(f64) -> bool, &'static str),
    Word(&'static [&'static str]),
    AnyList,
    List(&'static Shape),
    /// An object with any keys, whose values all have one shape.
    Map(&'static Shape),
    /// An object that has the required keys. Keys that are not listed are free.
    Object {
        required: &'static [&'static str],
        fields: Fields,
    },
    /// Alternatives of different JSON types.
    Either(&'static [Shape]),
}

/// A value that does not fit, with its path from the inside out.
struct Misfit<'a> {
    path: Vec<String>,
    node: Node<'a>,
    expected: String,
}

type Verdict<'a> = Result<(), Misfit<'a>>;

/// Checks one top-level member of a settings file.
pub(crate) fn check_key(name: &str, value: Node<'_>) -> Result<(), Flaw> {
    let verdict = match shape_of(keys::SETTINGS, name) {
        Some(shape) => shape.check(value),
        None => hooks::check(name, value),
    };
    within(name, verdict).map_err(|mut misfit| {
        misfit.path.reverse();
        let line = misfit.node.line();
        Flaw::WrongType {
            key: misfit.path.join("."),
            expected: misfit.expected,
            line,
        }
    })
}

fn shape_of(fields: Fields, name: &str) -> Option<&'static Shape> {
    fields
        .iter()
        .find(|(names, _)| names.contains(&name))
        .map(|(_, shape)| shape)
}

fn misfit(node: Node<'_>, expected: impl Into<String>) -> Verdict<'_> {
    Err(Misfit {
        path: Vec::new(),
        node,
        expected: expected.into(),
    })
}

fn within(step: impl ToString, verdict: Verdict<'_>) -> Verdict<'_> {
    verdict.map_err(|mut misfit| {
        misfit.path.push(step.to_string());
        misfit
    })
}

fn each_element<'a>(array: Node<'a>, check: impl Fn(Node<'a>) -> Verdict<'a>) -> Verdict<'a> {
    array
        .items()
        .iter()
        .enumerate()
        .try_for_each(|(index, item)| within(index, check(item.value)))
}

impl Shape {
    fn check<'a>(&self, node: Node<'a>) -> Verdict<'a> {
        let fits = self.admits(node.kind())
            && match self {
                Self::Number(test, _) => node
                    .text
                    .parse()
                    .is_ok_and(|n: f64| n.is_finite() && test(n)),
                Self::Word(words) => node.as_str().is_some_and(|word| words.contains(&&*word)),
                _ => true,
            };
        if !fits {
            return misfit(node, self.describe());
        }
        match self {
            Self::List(shape) => each_element(node, |element| shape.check(element)),
            Self::Map(shape) => node
                .members()
                .iter()
                .try_for_each(|(name, value)| within(name, shape.check(*value))),
            Self::Object { required, fields } => {
                let members = node.members();
                if let Some(name) = required.iter().find(|name| !members.contains_key(**name)) {
                    return misfit(node, format!("an object with {name:?}"));
                }
                members.iter().try_for_each(|(name, value)| {
                    within(
                        name,
                        shape_of(fields, name).map_or(Ok(()), |shape| shape.check(*value)),
                    )
                })
            }
            Self::Either(shapes) => (shapes.iter().filter(|shape| shape.admits(node.kind())))
                .try_for_each(|shape| shape.check(node)),
            _ => Ok(()),
        }
    }

    fn admits(&self, kind: Kind) -> bool {
        match self {
            Self::Null => kind == Kind::Null,
            Self::Bool => kind == Kind::Bool,
            Self::Text | Self::Word(_) => kind == Kind::String,
            Self::Number(..) => kind == Kind::Number,
            Self::AnyList | Self::List(_) => kind == Kind::Array,
            Self::Map(_) | Self::Object { .. } => kind == Kind::Object,
            Self::Either(shapes) => shapes.iter().any(|shape| shape.admits(kind)),
        }
    }

    fn describe(&self) -> String {
        match self {
            Self::Null => Kind::Null.name().to_owned(),
            Self::Bool => Kind::Bool.name().to_owned(),
            Self::Text => Kind::String.name().to_owned(),
            Self::Number(_, name) => (*name).to_owned(),
            Self::Word([word]) => format!("{word:?}"),
            Self::Word(words) => format!("one of \"{}\"", words.join("\", \"")),
            Self::AnyList | Self::List(_) => Kind::Array.name().to_owned(),
            Self::Map(_) | Self::Object { .. } => Kind::Object.name().to_owned(),
            Self::Either(shapes) => (shapes.iter().filter(|shape| !matches!(shape, Self::Null)))
                .map(Self::describe)
                .collect::<Vec<_>>()
                .join(", or "),
        }
    }
}
