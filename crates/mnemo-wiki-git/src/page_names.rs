//! The names of the pages that mnemo generates, and of those that the host treats specially.

pub(crate) const INDEX: &str = "Memory";
pub(crate) const AGREEMENTS: &str = "Working-agreements";
pub(crate) const HOME: &str = "Home";
pub(crate) const SIDEBAR: &str = "_Sidebar";

/// Whether mnemo generates this page only until a person writes or edits it.
pub(crate) fn is_home_or_sidebar(name: &str) -> bool {
    name == HOME || name == SIDEBAR
}

/// Whether a link to `name` leads to a generated page.
pub(crate) fn is_generated(name: &str) -> bool {
    [INDEX, AGREEMENTS, HOME]
        .iter()
        .any(|page| page.eq_ignore_ascii_case(name))
}

/// Whether this is a name of the index or of Working agreements.
pub(crate) fn is_listing(name: &str) -> bool {
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    [INDEX, AGREEMENTS].contains(&stem.strip_suffix('-').unwrap_or(name))
}

/// Whether the host shows this page around the others, so that it is no entry.
pub(crate) fn is_frame(name: &str) -> bool {
    [SIDEBAR, "_Footer", "_Header"]
        .iter()
        .any(|frame| frame.eq_ignore_ascii_case(name))
}
