//! A hook's JSON, read as far as it is needed. A field of another shape counts as absent.

use std::collections::HashMap;

use serde_json::value::RawValue;

#[derive(Default)]
pub(crate) struct Fields<'a>(HashMap<String, &'a RawValue>);

impl<'a> Fields<'a> {
    pub(crate) fn parse(json: &'a [u8]) -> Result<Self, String> {
        // serde's own message may quote the prompt.
        serde_json::from_slice(json.strip_prefix(b"\xef\xbb\xbf").unwrap_or(json))
            .map(Self)
            .map_err(|error| {
                format!(
                    "the event is not the JSON of a hook (line {}, column {})",
                    error.line(),
                    error.column()
                )
            })
    }

    /// The field's JSON.
    pub(crate) fn raw(&self, name: &str) -> Option<&'a str> {
        self.0.get(name).map(|value| value.get())
    }

    pub(crate) fn object(&self, name: &str) -> Self {
        self.raw(name)
            .and_then(|json| Self::parse(json.as_bytes()).ok())
            .unwrap_or_default()
    }

    pub(crate) fn objects(&self, name: &str) -> Vec<Self> {
        let list = self
            .raw(name)
            .and_then(|json| serde_json::from_str::<Vec<_>>(json).ok());
        list.into_iter().flatten().map(Self).collect()
    }

    /// A list of texts, or one text.
    pub(crate) fn texts(&self, name: &str) -> Vec<String> {
        let list = self
            .raw(name)
            .and_then(|json| serde_json::from_str(json).ok());
        list.unwrap_or_else(|| Vec::from_iter(self.text(name)))
    }

    pub(crate) fn is_true(&self, name: &str) -> bool {
        self.raw(name) == Some("true")
    }

    /// A text that was cut in the middle of an emoji has half a surrogate pair, which only reads as bytes.
    pub(crate) fn text(&self, name: &str) -> Option<String> {
        struct Lossy;
        impl serde::de::Visitor<'_> for Lossy {
            type Value = String;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("a string")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
                Ok(String::from_utf8_lossy(bytes).into_owned())
            }
        }
        serde::Deserializer::deserialize_bytes(*self.0.get(name)?, Lossy).ok()
    }
}
