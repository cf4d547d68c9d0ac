//! The `@path` imports in a `CLAUDE.md` or a rule, by the rules that Claude Code was seen to follow.
//!
//! ```
//! use mnemo_entry::instructions::imports;
//!
//! let text = "See @docs/style.md, not `@code.md`. Ask team@example.test.";
//! assert_eq!(imports(text), ["docs/style.md"]);
//! ```

use std::ops::Range;

use pulldown_cmark::{Event, Tag, TagEnd};

use crate::frontmatter::Fields;
use crate::{ParseError, markdown};

crate::words! {
    /// A set of instruction files that an agent loads, or does not, as a whole.
    Family, "a family of instruction files", {
        /// `AGENTS.md`.
        Agents = "agents",
        /// `GEMINI.md`.
        Gemini = "gemini",
        /// `CLAUDE.md`, outside `.claude`.
        Claude = "claude",
        /// The checkout's `.claude/rules`.
        Rules = "rules",
        /// `.cursor/rules` and `.cursorrules`.
        Cursor = "cursor",
        /// `.github/copilot-instructions.md` and `.github/instructions`.
        Copilot = "copilot",
        /// The rest of Claude Code's, and what any of them imports.
        Other = "other",
    }
}

impl Family {
    /// Its file at the top of a checkout, if it is one file.
    pub fn file(self) -> Option<&'static str> {
        match self {
            Self::Agents => Some("AGENTS.md"),
            Self::Gemini => Some("GEMINI.md"),
            Self::Claude => Some("CLAUDE.md"),
            Self::Copilot => Some(".github/copilot-instructions.md"),
            Self::Rules | Self::Cursor | Self::Other => None,
        }
    }
}

/// The globs in a rule's frontmatter: Claude Code's `paths`, Cursor's `globs` and Copilot's `applyTo`.
pub fn globs(fields: &Fields) -> Vec<String> {
    ["paths", "globs", "applyTo"]
        .iter()
        .flat_map(|key| fields.list(key))
        .filter(|glob| !glob.trim().is_empty())
        .collect()
}

/// The name of an instruction file without its ending, if it holds Markdown.
pub fn markdown_stem(file_name: &str) -> Option<&str> {
    crate::note::markdown_stem(file_name)
        .or(file_name.strip_suffix(".mdc"))
        .or((file_name == ".cursorrules").then_some("cursorrules"))
}

/// How many imports in a row are followed from an instruction file.
pub const MOST_HOPS: usize = 4;

/// The extensions that Claude Code 2.1.358 loaded when tried. It may know more.
const TEXT_EXTENSIONS: &str = "adoc asciidoc astro bash bat c cc cfg cjs clj cmake conf config cpp \
    cs css csv cts dart diff env erb erl ex exs fish go gql gradle graphql h hpp hs htm html ini java \
    js json jsx kt kts less lock log lua md mjs ml mts org patch php pl properties proto ps1 py pyi r \
    rb rs rst sass scala scss sh sql svelte swift tex text toml ts tsx txt vue xml yaml yml zsh";

/// The paths that `body` imports, in order, without anchors, escapes and closing punctuation.
/// `body` is a file's text after its frontmatter.
pub fn imports(body: &str) -> Vec<String> {
    let mut paths = Vec::new();
    if !body.contains('@') {
        return paths;
    }
    // The parser cuts plain text at every mark that turned out to be none, so the pieces are joined again.
    let mut run: Option<Range<usize>> = None;
    let mut in_code = false;
    for (event, range) in markdown::parse(body) {
        if matches!(event, Event::Text(_)) && !in_code {
            let escaped = body.get(..range.start).is_some_and(|it| it.ends_with('\\'));
            run.get_or_insert(range.start - usize::from(escaped)..0).end = range.end;
            continue;
        }
        if let Some(text) = run.take().and_then(|run| body.get(run)) {
            scan(text, &mut paths);
        }
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Start(Tag::HtmlBlock) => {
                let html = body.get(range).unwrap_or_default().trim_start();
                let comments = html.strip_prefix("<!--").unwrap_or_default().split("<!--");
                for (_, after) in comments.filter_map(|comment| comment.split_once("-->")) {
                    scan(after, &mut paths);
                }
            }
            _ => {}
        }
    }
    paths
}

/// Whether Claude Code imports a file of this name: one with no extension, or that of a text format.
pub fn is_text(path: &str) -> bool {
    extension(path)
        .is_none_or(|own| (TEXT_EXTENSIONS.split(' ')).any(|known| known.eq_ignore_ascii_case(own)))
}

/// Whether an import that leads nowhere was meant as a file, unlike `@alice` or `@types/node`.
pub fn looks_like_file(path: &str) -> bool {
    let anchored = ["./", "../", "~/", "/"]
        .iter()
        .any(|it| path.starts_with(it));
    is_text(path) && (anchored || extension(path).is_some())
}

fn extension(path: &str) -> Option<&str> {
    let name = path.trim_end_matches('/').rsplit(['/', '\\']).next()?;
    let (stem, extension) = name.rsplit_once('.')?;
    (!stem.is_empty()).then_some(extension)
}

fn scan(text: &str, paths: &mut Vec<String>) {
    let joined = text.replace("\\ ", "\0");
    for word in joined.split_whitespace() {
        let Some(written) = word.strip_prefix('@').and_then(|it| it.split('#').next()) else {
            continue;
        };
        let opens = |first: char| first.is_ascii_alphanumeric() || "._-/".contains(first);
        if !(written.starts_with(opens) || written.starts_with("~/")) {
            continue;
        }
        let bare = written.trim_end_matches(['.', ',', ':', ';', '!', '?', ')', ']', '}']);
        paths.push(extension(bare).map_or(written, |_| bare).replace('\0', " "));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::text::tests::{awkward_text, seeded};

    #[test]
    fn finds_what_claude_code_loaded() {
        for text in [
            "@a.md",
            "see @a.md#part",
            "(see @a.md).",
            "@a.md, then",
            "**@a.md**",
            "**x**@a.md",
            "`c`@a.md",
            "[@a.md](http://x)",
            "# @a.md",
            "> @a.md",
            "- x\n  - @a.md",
            "text\n    @a.md",
            "| x |\n|---|\n| @a.md |",
            "<!-- c --> @a.md",
            "a <b>@a.md</b>",
        ] {
            assert_eq!(imports(text), ["a.md"], "{text}");
        }
        let text = "@a\\ b.md @~/h.md @/abs.md @snake_case_name.md @_x.md @dé/x.md @Makefile,";
        let paths = "a b.md|~/h.md|/abs.md|snake_case_name.md|_x.md|dé/x.md|Makefile,";
        assert_eq!(imports(text).join("|"), paths);
    }

    #[test]
    fn passes_over_what_claude_code_did_not_load() {
        for text in [
            "`see @a.md`",
            "a `two\n@a.md lines`",
            "```\n@a.md\n```",
            "~~~\n@a.md\n~~~",
            "- x\n  ```\n  @a.md\n  ```",
            "    @a.md",
            "me@a.md",
            "(@a.md )",
            "\"@a.md\"",
            "\\@a.md",
            "x \\@a.md",
            "[x](@a.md)",
            "<!--\n@a.md\n-->",
            "x <!-- @a.md --> y",
            "<div>\n@a.md\n</div>",
            "@é.md",
            "@\"a b.md\"",
        ] {
            assert_eq!(imports(text), [""; 0], "{text}");
        }
    }

    #[test]
    fn only_text_formats_are_imported() {
        assert!(
            ["README", ".env", "a.MD", "v1.2/a.json"]
                .into_iter()
                .all(is_text)
        );
        assert!(!["a.png", "a.mdx", "a.md's"].into_iter().any(is_text));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_import_is_empty(before in awkward_text(), after in awkward_text()) {
            let found = imports(&format!("{before} @{after}"));
            prop_assert!(found.iter().all(|path| !path.is_empty()));
        }
    }
}
