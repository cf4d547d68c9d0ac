//! The rules that have a keyword and a reader of their own.

use super::{formats, labelled, logins, words};

pub(super) struct Rule {
    pub name: &'static str,
    pub keywords: &'static [&'static str],
    /// Given the text, the keyword's offset and the keyword, gives the value.
    pub find: for<'a> fn(&'a str, usize, &str) -> Option<&'a str>,
    pub by_form: bool,
    /// In pieces, so that no scanner takes this file for a leak.
    #[cfg_attr(not(test), expect(dead_code))]
    example: &'static [&'static str],
}

pub(super) const RULES: &[Rule] = &[
    Rule {
        name: "private-key",
        keywords: &["PRIVATE KEY"],
        find: |text, at, keyword| formats::private_key(text, at + keyword.len()),
        by_form: true,
        example: &[
            "-----BEGIN RSA PRIV",
            "ATE KEY-----\n",
            "q7Zk2Wm9Rb4T",
            "q7Zk2Wm9Rb4T",
        ],
    },
    Rule {
        name: "jwt",
        keywords: &["eyJ"],
        find: |text, at, _| formats::jwt(text, at),
        by_form: true,
        example: &[
            "ey",
            "JhbGciOiJIUzI1NiJ9.",
            "ey",
            "JzdWIiOiIxIn0.",
            "q7Zk2Wm9Rb4T",
        ],
    },
    Rule {
        name: "telegram-token",
        keywords: &[":AA"],
        find: |text, at, _| formats::telegram_token(text, at),
        by_form: true,
        example: &[
            "482910375:",
            "AA",
            "q7Zk2Wm9Rb4T",
            "q7Zk2Wm9Rb4T",
            "q7Zk2Wm9R",
        ],
    },
    Rule {
        name: "url-credentials",
        keywords: &["://"],
        find: |text, at, _| logins::in_url(text, at),
        by_form: false,
        example: &["postgres://app:", "Tulip", "2031", "@db.acme.test/beds"],
    },
    Rule {
        name: "basic-auth",
        keywords: &["basic "],
        find: |text, at, keyword| logins::in_basic_header(text, at + keyword.len()),
        by_form: true,
        example: &["Authorization: Basic ", "YXBwOlR1", "bGlwMjAzMQ=="],
    },
    Rule {
        name: "session-cookie",
        keywords: &["cookie:"],
        find: |text, at, keyword| logins::in_cookie_header(text, at + keyword.len()),
        by_form: false,
        example: &["Cookie: theme=dark; sid=", "q7Zk2Wm9Rb4T", "q7Zk2Wm9Rb4T"],
    },
    Rule {
        name: "password-in-prose",
        keywords: &["password"],
        find: |text, at, _| labelled::value_before(text, at),
        by_form: false,
        example: &["Use ", "Tulip", "2031", " as the password."],
    },
    Rule {
        name: "login-pair",
        keywords: words::LOGINS,
        find: logins::after_login_word,
        by_form: false,
        example: &["Login: ops / ", "Tulip", "2031"],
    },
];

#[cfg(test)]
mod tests {
    use super::super::words::Label;
    use super::super::{VENDORS, logins::COMMANDS, words::LABELS};
    use super::RULES;
    use crate::{find_secrets, redact};

    fn rules_in(text: &str) -> Vec<&'static str> {
        find_secrets(text)
            .iter()
            .map(|found| found.rule())
            .collect()
    }

    #[test]
    fn every_rule_finds_its_example() {
        for rule in RULES {
            assert_eq!(rules_in(&rule.example.concat()), [rule.name]);
        }
    }

    #[test]
    fn every_vendor_prefix_finds_its_example_but_no_placeholder() {
        for vendor in VENDORS {
            for prefix in vendor.prefixes {
                let text = format!("Use {} here.", vendor.example(prefix));
                assert_eq!(rules_in(&text), [vendor.rule], "{prefix}");
                assert_eq!(redact(&text), "Use [redacted] here.");
                for body in [
                    "",
                    "...",
                    &"x".repeat(64),
                    "your-own-value-goes-in-this-place",
                ] {
                    assert_eq!(
                        rules_in(&format!("{prefix}{body}")),
                        [""; 0],
                        "{prefix}{body}"
                    );
                }
            }
        }
    }

    #[test]
    fn every_label_finds_a_value_and_nothing_alone() {
        for &(label, words) in LABELS {
            let value = match label {
                Label::Token | Label::Key => ["acme_", "q7Zk2Wm9", "Rb4Tx8Lp"].concat(),
                _ => ["Tulip", "2031"].concat(),
            };
            for word in words {
                assert_eq!(
                    redact(&format!("{word}: {value}")),
                    format!("{word}: [redacted]")
                );
                assert_eq!(
                    rules_in(&format!("{word}: ask the team")),
                    [""; 0],
                    "{word}"
                );
            }
        }
    }

    #[test]
    fn every_command_flag_finds_a_password() {
        for (program, flags) in COMMANDS {
            for flag in *flags {
                let name = if flag.contains('u') { "ops:" } else { "" };
                let text = format!("{program}{flag}{name}{}{}", "Tulip", "2031");
                assert_eq!(rules_in(&text), ["command-line-password"], "{text}");
            }
        }
    }
}
