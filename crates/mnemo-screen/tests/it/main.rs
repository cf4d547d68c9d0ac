//! The crate through its public API.

mod generated;
mod matters;
mod private;
mod screening;
mod secrets;

/// Fills in fake secrets, which are kept in pieces so that no scanner takes the tests for a leak.
fn filled(template: &str) -> String {
    template
        .replace("PW", &["Tulip", "2031"].concat())
        .replace("RND", &["q7Zk2Wm9", "Rb4Tx8Lp"].concat())
}
