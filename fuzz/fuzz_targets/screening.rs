//! Removal only takes text away and leaves nothing for a second pass; no text hides a token on the next line.
#![no_main]

use mnemo_screen::{find_secrets, redact, remove_private, screen};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(public) = remove_private(text) {
        let mut original = text.chars();
        assert!(
            public
                .text()
                .chars()
                .all(|kept| original.any(|next| next == kept))
        );
        assert!(!remove_private(public.text()).unwrap().removed_any());
    }
    if let Ok(public) = remove_private(&format!("{text}\n<private>\u{e000}</private>")) {
        assert!(text.contains('\u{e000}') || !public.text().contains('\u{e000}'));
    }
    if let Ok(screened) = screen(text.to_owned()) {
        assert!(find_secrets(&screened).is_empty());
    }
    for finding in find_secrets(text) {
        assert_eq!(
            finding.line(),
            1 + text[..finding.offset()].matches('\n').count()
        );
    }
    let token = concat!("gh", "p_", "u8Jzq3Lw0Xv5Tn7Rk2", "Yb9Hd4Mc6Fs1Pa8GeQ");
    assert!(text.contains(token) || !redact(&format!("{text}\n{token}\n")).contains(token));
});
