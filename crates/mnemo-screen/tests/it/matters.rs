use mnemo_screen::{Matter, find_matters, find_mentions};
use unicode_normalization::UnicodeNormalization;

/// Each text of `cases/matters.txt`, with the matters that its heading names.
fn cases() -> Vec<(String, Vec<Matter>)> {
    let mut expected = Vec::new();
    let mut cases = Vec::new();
    for line in include_str!("cases/matters.txt").lines().skip(1) {
        match line
            .strip_prefix('[')
            .and_then(|line| line.strip_suffix(']'))
        {
            Some("none") => expected.clear(),
            Some(name) => expected = vec![serde_json::from_value(name.into()).unwrap()],
            None if line.is_empty() => {}
            None if expected == [Matter::HomePath] => {
                cases.push((line.to_owned(), expected.clone()))
            }
            None => cases.push((line.replace("\\n", "\n"), expected.clone())),
        }
    }
    cases
}

fn texts(text: &str) -> Vec<String> {
    find_mentions("A note", text)
        .into_iter()
        .map(|mention| mention.text)
        .collect()
}

#[test]
fn each_matter_is_found_as_people_write_it_and_technical_text_passes() {
    let found = cases()
        .into_iter()
        .map(|(text, expected)| (find_matters("A note", &text), expected, text));
    let wrong: Vec<_> = found
        .filter(|(found, expected, _)| found != expected)
        .map(|case| format!("{case:?}"))
        .collect();
    assert!(wrong.is_empty(), "found, expected:\n{}", wrong.join("\n"));
}

#[test]
fn decomposed_letters_and_windows_line_ends_change_nothing() {
    for (text, _) in cases() {
        assert_eq!(
            texts(&text.nfd().collect::<String>()),
            texts(&text),
            "{text}"
        );
        assert_eq!(texts(&text.replace('\n', "\r\n")), texts(&text), "{text}");
    }
}

#[test]
fn wrapping_markdown_and_other_words_do_not_change_a_mention() {
    for text in [
        "Anna stays on sick leave until 3 June, so ask the others.",
        "Anna is on sick leave until May.",
        "The rota is thin. Anna is on sick\nleave until\nMay. Plan for it.",
        "- **Anna** is on *sick leave*  until May",
        "1. _Anna_ is on\n   sick leave until `May`.",
        "> [Anna](people/anna.md) is on sick\n> leave until May.",
    ] {
        assert_eq!(texts(text), ["anna on sick leave"], "{text}");
    }
    assert_eq!(
        texts("山田さんは糖尿\n病です。"),
        texts("**山田**さんは糖尿病です。")
    );
}

#[test]
fn each_value_and_each_person_is_a_mention() {
    assert_eq!(
        texts("+44 20 7946 0958 / +44-20-7946-0959, Bo@Post.org, again +442079460958"),
        ["442079460958", "442079460959", "bo@post.org"]
    );
    assert_eq!(texts("status 2000(010-9876-1234)"), ["01098761234"]);
    assert_eq!(
        texts("020 7946 0958 020 7946 0959"),
        ["02079460958", "02079460959"]
    );
    assert_eq!(
        texts("de89 3704 0044 0532 0130 00 or DE89370400440532013000"),
        ["89370400440532013000"]
    );
    assert_eq!(
        texts("## Anna\nOn sick leave.\n## Bo\nOn sick leave."),
        ["anna on sick leave", "bo on sick leave"]
    );
    assert_eq!(
        texts("| Name | Salary |\n|-|-|\n| Anna | 90k |\n| Kwame | 90k |"),
        ["anna salary 90k", "kwame salary 90k"]
    );
}

#[test]
fn another_person_illness_or_sum_is_another_mention() {
    for pair in [
        [
            "Anna is on sick leave.",
            "Anna and Kwame are on sick leave.",
        ],
        [
            "Anna is on sick leave.",
            "Anna is on sick leave for depression.",
        ],
        ["Anna earns 80k.", "Anna earns 95k."],
        ["Zorblat resigned.", "Quuxly resigned."],
        [
            "Nächste Woche ist Jonas krankgeschrieben.",
            "Nächste Woche ist Petra krankgeschrieben.",
        ],
        ["山田さんは糖尿病です。", "佐藤さんは糖尿病です。"],
    ] {
        let [one, other] = pair.map(texts);
        assert!(!other.is_empty() && one != other, "{pair:?}: {other:?}");
    }
}

#[test]
fn the_title_is_read_and_may_name_the_person() {
    assert_eq!(find_matters("anna_on_sick_leave", ""), [Matter::Health]);
    assert_eq!(find_matters("Anna", "Chronic migraines."), [Matter::Health]);
    assert_eq!(find_matters("Symptoms", "Chronic migraines."), []);
}

proptest::proptest! {
    #[test]
    fn any_text_gives_each_matter_once(
        text in r"(\PC|@|/home/|20[0-9]{2}-0|GB82 |[0-9]{1,4}|[-+(|`*:.]|\n| |Anna | salary | Road | rue |さん|入院|市|ﾞ|㍿|½|\u{301}|\u{1161}|서울){0,40}"
    ) {
        proptest::prop_assert!(find_matters(&text, &text).is_sorted_by(|one, next| one < next));
    }
}
