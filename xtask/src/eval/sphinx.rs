//! Long technical pages with similar titles: the Sphinx manuals of Debian's documentation packages.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use regex::Regex;

use super::set::{Half, Question, Set, read};

/// These repeat other pages.
const SKIPPED: [&str; 5] = [
    "translations",
    "releases",
    "changelog",
    "whatsnew",
    "_modules",
];
const LEAST_PAGE_BYTES: usize = 2000;
/// Only a long page is asked for.
const LEAST_ANSWER_BYTES: usize = 10_000;
const TITLE_WORDS: usize = 10;
const LEAST_HEADING_WORDS: usize = 6;
const SENTENCE_WORDS: std::ops::RangeInclusive<usize> = 10..=40;

/// `folder` has a folder for each unpacked package. All pages are notes, and the packages of `half` give the questions.
///
/// A heading that is a question asks for its own page, and a sentence that refers to a section of
/// another page asks for that one. Both are taken out of the text.
pub fn manuals(folder: &Utf8Path, half: Half) -> Result<Set> {
    let (reader, mut set) = (Reader::new()?, Set::default());
    let (mut stems, mut asked) = (BTreeMap::new(), Vec::new());
    for path in pages_in(folder)? {
        let name = path.strip_prefix(folder)?;
        let page = reader.page(name, &read(&path)?);
        if name
            .iter()
            .next()
            .is_some_and(|package| half.holds(package))
        {
            asked.extend(page.questions);
        }
        if page.text.len() > LEAST_PAGE_BYTES {
            let stem = stem_of(&page.text, stems.len());
            // The import refuses a page that shows a password, and only BM25 could then find it.
            let text = mnemo_screen::redact(&page.text).into_owned();
            set.files.insert(stem.clone(), text);
            stems.insert(name.to_owned(), stem);
        }
    }
    for (kind, text, answer) in asked {
        let stem = stems.get(&answer);
        if let Some(stem) = stem.filter(|stem| set.files[*stem].len() >= LEAST_ANSWER_BYTES) {
            set.questions.push(Question {
                kind: kind.to_owned(),
                text,
                answers: vec![stem.clone()],
            });
        }
    }
    ensure!(
        !set.questions.is_empty(),
        "{folder} has no questions in this half; docs/reference/quality.md says which packages to unpack there"
    );
    Ok(set)
}

/// The import makes a title of a file's name, so that is the page's first line.
fn stem_of(text: &str, number: usize) -> String {
    let title = text.lines().next().unwrap_or_default().to_lowercase();
    let words = title.split(|letter: char| !letter.is_ascii_alphanumeric());
    let words = words.filter(|word| !word.is_empty()).take(TITLE_WORDS);
    format!("{}-n{number}", Vec::from_iter(words).join("-"))
}

/// Links are not followed, since a package may offer its manual under several names.
fn pages_in(folder: &Utf8Path) -> Result<Vec<Utf8PathBuf>> {
    let (mut pages, listing) = (Vec::new(), folder.read_dir_utf8());
    for file in listing.with_context(|| format!("cannot list {folder}"))? {
        let file = file?;
        let kind = file.file_type()?;
        if kind.is_dir() && !SKIPPED.contains(&file.file_name()) {
            pages.extend(pages_in(file.path())?);
        } else if kind.is_file() && file.path().extension() == Some("html") {
            pages.push(file.into_path());
        }
    }
    pages.sort();
    Ok(pages)
}

#[derive(Default)]
struct Page {
    text: String,
    /// Each one's kind, its words and the page that answers it.
    questions: Vec<(&'static str, String, Utf8PathBuf)>,
}

struct Reader {
    block: Regex,
    reference: Regex,
    tag: Regex,
}

impl Reader {
    fn new() -> Result<Self> {
        Ok(Self {
            block: Regex::new(r"(?s)<(?:h[1-6]|p|pre|dt)(?: [^>]*)?>.*?</(?:h[1-6]|p|pre|dt)>")?,
            reference: Regex::new(
                r##"<a class="reference internal" href="([^"#]+\.html)#[^>]*><span class="std std-ref">"##,
            )?,
            tag: Regex::new(r#"<a class="headerlink".*?</a>|<[^>]*>"#)?,
        })
    }

    fn page(&self, name: &Utf8Path, html: &str) -> Page {
        let mut page = Page::default();
        let ends = html.find("<section").zip(html.rfind("</section>"));
        let content = ends.and_then(|(start, end)| html.get(start..end));
        for block in self.block.find_iter(content.unwrap_or_default()) {
            let block = block.as_str();
            let line = Vec::from_iter(block.split_whitespace()).join(" ");
            let text = match line.as_bytes() {
                [b'<', b'p', b'r', ..] => format!("```\n{}\n```", self.words(block).trim_end()),
                [b'<', b'h', level, ..] => {
                    let (level, words) = (usize::from(level - b'0'), self.words(&line));
                    let is_long = words.split(' ').count() >= LEAST_HEADING_WORDS;
                    if level > 1 && is_long && words.ends_with('?') {
                        page.questions.push(("heading", words, name.to_owned()));
                        continue;
                    }
                    format!("{} {words}", "#".repeat(level))
                }
                _ if is_contents_line(&line) => continue,
                _ => self.paragraph(name, &line, &mut page),
            };
            page.text.extend([text.trim(), "\n\n"]);
        }
        page
    }

    /// Moves the sentences that refer to another page to the questions, and gives the others.
    fn paragraph(&self, name: &Utf8Path, html: &str, page: &mut Page) -> String {
        let mut kept = String::new();
        for sentence in html.split_inclusive(". ") {
            let words = self.words(sentence);
            match &Vec::from_iter(self.reference.captures_iter(sentence))[..] {
                [only] if SENTENCE_WORDS.contains(&words.split_whitespace().count()) => {
                    page.questions
                        .push(("reference", words, resolve(name, &only[1])));
                }
                _ => kept.push_str(&words),
            }
        }
        kept
    }

    fn words(&self, html: &str) -> String {
        let text = self.tag.replace_all(html, "");
        text.replace("&lt;", "<")
            .replace("&gt;", ">")
            .replace("&quot;", "\"")
            .replace("&#39;", "'")
            .replace("&#64;", "@")
            .replace("&amp;", "&")
    }
}

/// A table of contents would give away the headings that are asked.
fn is_contents_line(html: &str) -> bool {
    html.starts_with(r#"<p><a class="reference internal""#)
        && html
            .split_once("</a>")
            .is_some_and(|(_, rest)| rest == "</p>")
}

fn resolve(page: &Utf8Path, link: &str) -> Utf8PathBuf {
    let mut path = Utf8PathBuf::new();
    for part in page.with_file_name(link).components() {
        match part {
            Utf8Component::ParentDir => _ = path.pop(),
            part => path.push(part),
        }
    }
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn questions_leave_their_page_and_its_contents() {
        let html = r##"<section><h1>Pumps</h1>
            <p><a class="reference internal" href="#why">Why does the pump stall at dawn?</a></p>
            <h2>Why does the pump stall at dawn?</h2>
            <p>It is cold. To warm the water before it starts, see <a class="reference internal"
            href="../heat.html#x"><span class="std std-ref">the heater</span></a>.</p></section>"##;
        let page = Reader::new()
            .unwrap()
            .page("doc/faq/pump.html".into(), html);
        assert_eq!(page.text, "# Pumps\n\nIt is cold.\n\n");
        let answers = page.questions.iter().map(|(_, _, answer)| answer);
        assert_eq!(
            Vec::from_iter(answers),
            ["doc/faq/pump.html", "doc/heat.html"]
        );
    }
}
