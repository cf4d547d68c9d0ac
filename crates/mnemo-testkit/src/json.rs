use serde_json::Value;

/// Reads a [`Value`], and fails with the whole value when it has another shape.
pub trait Json {
    /// This string.
    fn text(&self) -> &str;
    /// This array.
    fn items(&self) -> &[Value];
    /// The string `field` of each item of this array.
    fn column(&self, field: &str) -> Vec<&str>;
    /// The only item of this array whose `field` is `value`.
    fn only(&self, field: &str, value: &str) -> &Value;
}

impl Json for Value {
    #[track_caller]
    fn text(&self) -> &str {
        match self {
            Self::String(text) => text,
            other => panic!("not a string: {other:#}"),
        }
    }

    #[track_caller]
    fn items(&self) -> &[Value] {
        match self {
            Self::Array(items) => items,
            other => panic!("not an array: {other:#}"),
        }
    }

    #[track_caller]
    fn column(&self, field: &str) -> Vec<&str> {
        let texts = self.items().iter().map(|item| item[field].as_str());
        match texts.collect() {
            Some(texts) => texts,
            None => panic!("not every item has the string {field}: {self:#}"),
        }
    }

    #[track_caller]
    fn only(&self, field: &str, value: &str) -> &Value {
        let items = self.items().iter();
        let found: Vec<_> = items.filter(|item| item[field] == value).collect();
        assert_eq!(found.len(), 1, "items whose {field} is {value}: {self:#}");
        found[0]
    }
}

#[track_caller]
pub(crate) fn parse(text: &str) -> Value {
    match serde_json::from_str(text) {
        Ok(value) => value,
        Err(error) => panic!("not JSON ({error}):\n{text}"),
    }
}
