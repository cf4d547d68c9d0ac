//! A call's arguments, read as leniently as is safe.

use std::collections::HashMap;
use std::str::FromStr;

use mnemo_entry::ParseError;
use serde_json::{Map, Value};

use crate::catalogue::{OLD_TEXT, Parameter, Tool};
use crate::markup;
use crate::refusal::{Refusal, quoted};

/// The values of one call, by the names that the tool advertises.
pub(crate) struct Arguments {
    tool: Tool,
    values: HashMap<&'static str, String>,
}

impl Arguments {
    /// An unknown argument is refused: passing over it could lose text, or share what was meant for the desk.
    pub(crate) fn new(tool: Tool, given: Map<String, Value>) -> Result<Self, Refusal> {
        let mut arguments = Self {
            tool,
            values: HashMap::new(),
        };
        for (name, value) in given.into_iter().filter(|(_, value)| !value.is_null()) {
            let Some(parameter) = tool.accepted().find(|parameter| parameter.is_called(&name))
            else {
                return Err(arguments.misuse(format!("there is no argument {}", quoted(&name))));
            };
            arguments.insert(parameter, value)?;
        }
        Ok(arguments)
    }

    fn insert(&mut self, parameter: &Parameter, value: Value) -> Result<(), Refusal> {
        let name = parameter.name;
        let value = match value {
            Value::String(text) => text,
            Value::Bool(_) | Value::Number(_) => value.to_string(),
            Value::Array(items) if parameter.is_list() && items.iter().all(Value::is_string) => {
                let items: Vec<_> = items.iter().filter_map(Value::as_str).collect();
                items.join("\n")
            }
            _ if parameter.is_list() => {
                return Err(self.misuse(format!("{name} must be a list of texts")));
            }
            _ => {
                return Err(
                    self.misuse(format!("{name} must be one value, not a list or an object"))
                );
            }
        };
        if value.len() as u64 > mnemo_orchestrator::import::MOST_FILE_BYTES {
            return Err(Refusal::new(
                "an entry may hold 16 MiB at most",
                "split it into several entries",
            ));
        }
        if self
            .values
            .get(name)
            .is_some_and(|earlier| *earlier != value)
        {
            return Err(self.misuse(format!("{name} is given twice, under two names")));
        }
        self.refuse_markup(name, &value)?;
        self.values.insert(name, value);
        Ok(())
    }

    /// `old_text` is exempt, so that an agent can take such markup out of a stored text.
    fn refuse_markup(&self, name: &str, value: &str) -> Result<(), Refusal> {
        let names = self.tool.accepted().flat_map(Parameter::names);
        let is_stored = matches!(self.tool, Tool::Write | Tool::Edit) && name != OLD_TEXT.name;
        match is_stored.then(|| markup::find(value, names)).flatten() {
            Some(piece) => Err(Refusal::new(
                format!(
                    "{name} holds {piece}, which looks like a piece of the tool call, so other arguments may be missing"
                ),
                "call again with each argument by itself; if the entry is about that markup, put it in backticks",
            )),
            None => Ok(()),
        }
    }

    /// The value as it was sent, even if it is empty.
    pub(crate) fn exact(&self, parameter: Parameter) -> Option<&str> {
        self.values.get(parameter.name).map(String::as_str)
    }

    /// The value, unless it is blank: some models fill in every argument.
    pub(crate) fn text(&self, parameter: Parameter) -> Option<&str> {
        self.exact(parameter).filter(|text| !text.trim().is_empty())
    }

    /// The items of a list, which some models send as its JSON in a text.
    pub(crate) fn list(&self, parameter: Parameter) -> Option<Vec<String>> {
        let text = self.exact(parameter)?;
        let mut items: Vec<String> = serde_json::from_str(text)
            .unwrap_or_else(|_| text.lines().map(str::to_owned).collect());
        items.retain(|item| !item.trim().is_empty());
        Some(items)
    }

    /// Whether the argument was sent as a blank text or an empty list.
    pub(crate) fn is_empty(&self, parameter: Parameter) -> bool {
        if parameter.is_list() {
            self.list(parameter).is_some_and(|items| items.is_empty())
        } else {
            self.exact(parameter).is_some() && self.text(parameter).is_none()
        }
    }

    pub(crate) fn required(&self, parameter: Parameter) -> Result<&str, Refusal> {
        self.text(parameter).ok_or_else(|| self.missing(parameter))
    }

    pub(crate) fn word<T: FromStr<Err = ParseError>>(
        &self,
        parameter: Parameter,
    ) -> Result<Option<T>, Refusal> {
        let parsed = self
            .text(parameter)
            .map(|text| text.trim().parse())
            .transpose();
        parsed.map_err(|error: ParseError| {
            Refusal::new(error, format!("correct {} and call again", parameter.name))
        })
    }

    pub(crate) fn number(&self, parameter: Parameter) -> Result<Option<usize>, Refusal> {
        let parsed = self
            .text(parameter)
            .map(|text| text.trim().trim_end_matches(".0").parse())
            .transpose();
        parsed.map_err(|_| {
            self.misuse(format!(
                "{} must be a whole number, 0 or more",
                parameter.name
            ))
        })
    }

    pub(crate) fn flag(&self, parameter: Parameter) -> Result<bool, Refusal> {
        let parsed = self
            .text(parameter)
            .map_or(Ok(false), |text| text.trim().to_lowercase().parse());
        parsed.map_err(|_| self.misuse(format!("{} must be true or false", parameter.name)))
    }

    pub(crate) fn missing(&self, parameter: Parameter) -> Refusal {
        self.misuse(format!("{} is missing", parameter.name))
    }

    fn misuse(&self, cause: impl ToString) -> Refusal {
        let names: Vec<_> = self
            .tool
            .accepted()
            .map(|parameter| parameter.name)
            .collect();
        Refusal::new(cause, format!("{} takes {}", self.tool, names.join(", ")))
    }
}
