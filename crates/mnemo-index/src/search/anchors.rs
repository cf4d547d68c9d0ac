//! The terms under which an entry's [anchors](mnemo_code::anchors) are indexed.
//!
//! No checkout takes part: a file that is touched asks for the anchors that would fit it, so one
//! index serves every branch and worktree.

use foldhash::HashMap;
use mnemo_code::anchors::{self, Style, comparable_path};

use super::common::is_stop_word;
use super::text::Text;

/// Marks the term of something cited, and that of a stated glob.
const CITED: char = '\u{1}';
pub(super) const STATED: &str = "\u{2}";
/// A posting's count for an anchor that its entry is wholly about.
pub(super) const FULL_FOCUS: f64 = 32.0;
/// A text that cites more files than this, with fewer bytes for each than that, is a list.
const FEW: f64 = 20.0;
const LIST_BYTES: f64 = 80.0;
const LONGEST_BYTES: usize = 250;

/// The term for `cited`, which is [comparable](comparable_path).
pub(super) fn term(style: Style, cited: &str) -> String {
    match style {
        Style::Path | Style::Name => format!("{CITED}{cited}"),
        Style::Folder => format!("{CITED}{cited}/"),
        Style::Word => format!("{CITED}`{cited}"),
    }
}

/// The terms of an entry's anchors, each with how much the entry is about it, up to [`FULL_FOCUS`].
pub(super) fn of(text: &Text<'_>) -> Vec<(String, f64)> {
    let (mut mentions, mut breadth) = (HashMap::<String, f64>::default(), 0.0);
    for (content, is_heading) in [
        (&*text.title, true),
        (&text.about, true),
        (&text.body, false),
    ] {
        find(content, |style, term, _| {
            let count = mentions.entry(term).or_default();
            if *count == 0.0 {
                breadth += if style == Style::Path { 1.0 } else { 0.25 };
            }
            *count += if is_heading { 4.0 } else { 1.0 };
        });
    }
    // An entry that cites fifty files is about none of them, unless it keeps coming back to one.
    // A mere list of them does not even say anything.
    let is_list = breadth > FEW && (text.body.len() as f64) < LIST_BYTES * breadth;
    let focus = |count: f64| {
        if is_list && count < 2.0 {
            0.0
        } else {
            (4.0 * count / (breadth + 1.0)).min(1.0)
        }
    };
    let cited = mentions
        .into_iter()
        .map(|(term, count)| (term, (FULL_FOCUS * focus(count)).max(1.0)));
    let stated = text
        .paths
        .lines()
        .map(|glob| (format!("{STATED}{glob}"), FULL_FOCUS));
    cited
        .chain(stated)
        .filter(|(term, _)| term.len() <= LONGEST_BYTES)
        .collect()
}

/// Calls `each` with the term of everything that `text` cites, and where that stands.
pub(super) fn find(text: &str, mut each: impl FnMut(Style, String, usize)) {
    anchors::find(text, is_stop_word, |style, cited, at| {
        each(style, term(style, &comparable_path(cited)), at)
    });
}

#[cfg(test)]
mod tests {
    #[test]
    fn texts_give_their_anchors() {
        for (text, expected) in [
            ("Plain prose, e.g. read-only, in 3.14.", ""),
            (
                "See ./src/a_b.rs:12 and (docs/B.md#top).",
                "src/ab.rs docs/b.md",
            ),
            (
                "**Ledger.cs**'s twin is `api\\v1\\x.py`",
                "ledger.cs api/v1/x.py",
            ),
            (
                "/home/me/shop/src/a.rs, src/.../b.rs, https://x.org/c.rs",
                "src/a.rs b.rs",
            ),
            (
                "`ui/{Cart,menu}.tsx` `db/*.sql` deploy/",
                "ui/cart.tsx ui/menu.tsx db/ deploy/",
            ),
            ("`app/[id]/page.tsx`", "app/id/page.tsx"),
            (
                "RetryPolicy.run() and the Makefile",
                "retrypolicy.run retrypolicy makefile",
            ),
            (
                "`crate::search::query` `ledger` `db-pool`",
                "search/query `ledger dbpool",
            ),
            (
                "`shop.tax` `Ledger.post()`",
                "shop.tax shop/tax ledger.post `ledger ledger/post",
            ),
            (
                "The Invoice class ignores .gitignore",
                "`invoice .gitignore",
            ),
            (
                "不要改src/zh.py。 `posts/$id.tsx`",
                "不要改src/zh.py src/zh.py posts/id.tsx",
            ),
            ("设置在config.py里", "设置在config.py config.py"),
        ] {
            let mut found = Vec::new();
            super::find(text, |_, term, _| found.push(term[1..].to_owned()));
            assert_eq!(found.join(" "), expected, "{text}");
        }
    }
}
