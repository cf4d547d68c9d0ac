//! Tests, and the generated text that the other readers' tests share.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

pub(crate) fn seeded() -> Config {
    Config {
        cases: 1500,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Text made of the marks that the readers look for, between characters of every width.
pub(crate) fn awkward_text() -> impl Strategy<Value = String> {
    let marks = "[ ] [[ ]] ( ) ]( { } < > ` ``` \\ \" ' # | * - --- : , ; . % %2 & ! — · <!-- --> é 温 🌱 x see \
                 user type: name: description: metadata: a.md b.md [A](a.md) [[b]] \x1b \u{9d}";
    let spaces = [
        " ", " ", "  ", "\n", "\n", "\n\n", "\n  ", "\n- ", "\n---\n", "\r", "\t", "\u{a0}", "\0",
    ];
    let pieces: Vec<_> = marks.split(' ').chain(spaces).collect();
    prop::collection::vec(prop::sample::select(pieces), 0..40).prop_map(|pieces| pieces.concat())
}

#[test]
fn every_encoding_reads_as_the_clean_file() {
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        "\u{feff}é\r\n🌱\n"
            .encode_utf16()
            .flat_map(unit)
            .collect::<Vec<_>>()
    };
    for bytes in [
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        "\u{feff}é\r🌱\r\n".into(),
    ] {
        assert_eq!(decode(&bytes).as_deref(), Ok("é\n🌱\n"));
    }
}

#[test]
fn other_bytes_are_refused_with_the_cause() {
    assert_eq!(
        decode(b"a\ncaf\xe9\n"),
        Err(DecodeError::NotUtf8 { line: 2 })
    );
    assert_eq!(decode(b"a\0\n\0"), Err(DecodeError::Binary { line: 1 }));
    let no_line_end: &[u8] = b"\xff\xfeab";
    for bytes in [
        no_line_end,
        b"\xff\xfe\n\0a",
        b"\xff\xfe\n\0\x00\xd8",
        b"\xff\xfe\0\0\n\0\0\0",
    ] {
        assert_eq!(decode(bytes), Err(DecodeError::NotUtf16));
    }
}

#[test]
fn escapes_go_whole() {
    let text = "\x1b[1;31ma\x1b]8;;http://x\x1b\\b\x1b]0;t\x07c\u{9b}2Jd\u{202e}\x1b(B\r\te\n";
    assert_eq!(printable(text), "abcd\te\n");
    assert_eq!(printable("\x1b]never closed\nnext"), "never closed\nnext");
}

#[test]
fn one_line_folds_and_cuts() {
    assert_eq!(one_line(" a\n\tb  温 ", 5), "a b 温");
    assert_eq!(one_line("ab cd ef", 4), "ab…");
    assert_eq!(one_line("ab", 0), "");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn nothing_unprintable_is_left(text in awkward_text(), max in 0..20usize) {
        prop_assert!(!printable(&text).contains(is_unprintable));
        prop_assert!(one_line(&text, max).chars().count() <= max);
    }

    #[test]
    fn decoded_text_has_only_lf(mark in prop::sample::select(vec![&b""[..], b"\xff\xfe"]), bytes: Vec<u8>) {
        let text = decode(&[mark, &bytes].concat()).unwrap_or_default();
        prop_assert!(!text.contains(['\r', '\0']));
    }
}
