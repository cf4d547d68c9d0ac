use mnemo_screen::remove_private;

#[test]
fn passages_are_removed() {
    for (text, left) in [
        ("a<private>x</private>b", "ab"),
        ("a<PRIVATE>x\ny</Private>b", "ab"),
        ("a<private>x<private>y</private>z</private>b", "ab"),
        ("a< private\n>x< / private >b", "ab"),
        ("a<private why=\"1 < 2\">x</private>b", "ab"),
        ("```\n<private>\nx\n</private>\n```", "```\n\n```"),
        ("`a <private>x</private>`", "`a `"),
        ("`a`<private>`x`</private>", "`a`"),
        ("a<private>`</private>` x</private>b", "ab"),
    ] {
        let public = remove_private(text).unwrap();
        assert_eq!(
            (public.text(), public.removed_any(), public.unclosed()),
            (left, true, None)
        );
    }
}

#[test]
fn quoted_markers_and_placeholders_are_text() {
    for text in [
        "`<private>` and `</private>`",
        "`` <private> ``",
        "-i <private key>",
        "<private-ip>",
        "</private/tmp>",
    ] {
        let public = remove_private(text).unwrap();
        assert_eq!((public.text(), public.removed_any()), (text, false));
    }
}

#[test]
fn an_unclosed_marker_hides_the_rest() {
    for text in [
        "a\nb<private>x\ny",
        "a\nb<private><private>x</private>y",
        "a\nb<pri<private>x</private>vate>y",
    ] {
        let public = remove_private(text).unwrap();
        assert_eq!((public.text(), public.unclosed()), ("a\nb", Some(2)));
    }
}

#[test]
fn a_stray_close_is_refused_with_its_line() {
    for text in [
        "\n\nx</private>",
        "<private>\n</private>\n</pri<private>x</private>vate>",
    ] {
        assert_eq!(remove_private(text).unwrap_err().line, 3);
    }
}

#[test]
fn offsets_lead_back_to_their_lines() {
    let public = remove_private("a<private>\n\n</private>b\nc<private>\n</private>d").unwrap();
    let lines: Vec<_> = (0..=5).map(|offset| public.original_line(offset)).collect();
    assert_eq!((public.text(), lines), ("ab\ncd", vec![1, 3, 3, 4, 5, 5]));
}

#[test]
fn a_great_many_markers_on_one_line() {
    let text = "`<private>` <private>x</private>".repeat(100_000);
    assert_eq!(
        remove_private(&text).unwrap().text(),
        "`<private>` ".repeat(100_000)
    );
}
