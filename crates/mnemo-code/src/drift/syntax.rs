//! Reads names and plain values from a line of code, in any language and without a parser.

const LONGEST_LINE_BYTES: usize = 500;

/// A line without its comment. Comments and long generated lines name things that the code does not have.
pub(super) fn code_of(line: &str) -> &str {
    let line = line.trim_start();
    if line.len() > LONGEST_LINE_BYTES
        || ["//", "/*", "* ", "# ", "-- ", "<!--"]
            .iter()
            .any(|mark| line.starts_with(mark))
    {
        return "";
    }
    [" // ", " # "]
        .iter()
        .fold(line, |line, mark| line.split(mark).next().unwrap_or(line))
}

pub(super) fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
}

/// The plain values that a line of code or of settings gives `name`.
pub(super) fn values_in<'a>(line: &'a str, name: &'a str) -> impl Iterator<Item = String> {
    let places = identifiers(line)
        .filter(move |word| *word == name)
        .map(|word| word.as_ptr() as usize - line.as_ptr() as usize + word.len());
    places.filter_map(|end| {
        assigned(&line[end..], true)
            .or_else(|| literal(line.starts_with("#define").then(|| &line[end..])?))
    })
}

/// The value in what follows a name: `= 3`, `: u32 = 3`, `int = 3` or `:= 3`, and in settings `: 3`.
pub(super) fn assigned(rest: &str, is_code: bool) -> Option<String> {
    let rest = rest
        .lines()
        .next()?
        .trim_start_matches(['"', '\'', '`', ' ', '\t']);
    let typed = rest
        .split_once('=')
        .filter(|(kind, _)| match kind.strip_prefix(':') {
            Some(kind) => !kind.contains([',', '(', '"']),
            None => {
                is_code
                    && kind.starts_with(char::is_alphabetic)
                    && kind
                        .trim_end()
                        .chars()
                        .all(|letter| letter.is_alphanumeric() || letter == '.')
            }
        });
    match rest.strip_prefix('=').or(typed.map(|(_, value)| value)) {
        Some(value) => literal(value),
        None => literal(rest.strip_prefix(':').filter(|_| is_code)?),
    }
}

/// The string, boolean, number or arithmetic at the start of `text`. It may be wrapped in a type, as in `Some(3)`.
fn literal(text: &str) -> Option<String> {
    let text = text.trim_start_matches([' ', '\t', '`']);
    if let Some(quote) = text
        .chars()
        .next()
        .filter(|first| matches!(first, '"' | '\''))
    {
        return text[1..]
            .split_once(quote)
            .map(|(inside, _)| format!("\"{inside}\""));
    }
    if let Some((call, inside)) = text.split_once('(')
        && call
            .split(['.', ':'])
            .any(|part| part.starts_with(char::is_uppercase))
        && call
            .chars()
            .all(|letter| letter.is_alphabetic() || "_:.".contains(letter))
        && let Some((inside, _)) = inside
            .split_once(')')
            .filter(|(inside, _)| !inside.contains([',', '(']))
    {
        return literal(inside);
    }
    let word = identifiers(text)
        .next()
        .filter(|word| text.starts_with(word))
        .unwrap_or_default();
    if word.eq_ignore_ascii_case("true") || word.eq_ignore_ascii_case("false") {
        return Some(word.to_lowercase());
    }
    let end = text
        .find(|letter: char| !letter.is_ascii_digit() && !"._*/+- ".contains(letter))
        .unwrap_or(text.len());
    let number = text[..end]
        .split("//")
        .next()?
        .trim_end_matches(|letter: char| !letter.is_ascii_digit());
    number
        .trim_start_matches('-')
        .starts_with(|first: char| first.is_ascii_digit())
        .then(|| number.to_owned())
}

pub(super) fn is_same(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|value| value.replace(['_', ' ', '"'], ""));
    one == other
        || one
            .parse::<f64>()
            .is_ok_and(|number| other.parse() == Ok(number))
}
