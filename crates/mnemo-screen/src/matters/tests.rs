use super::{Matter, find_matters};

#[test]
fn each_matter_is_found_in_the_ways_that_people_write_it() {
    let cases: [(Matter, &[&str]); 7] = [
        (
            Matter::Health,
            &[
                "Bo was diagnosed with\nepilepsy in May.",
                "Bo's diagnosis changes the rota.",
                "Bo: on sick leave",
                "The user has ADHD.",
                "Her surgery is on Monday.",
                "Bo is our SRE. Diagnosed with cancer in May.",
                "bo was diagnosed with cancer",
                "Bo Tester\n\nOn sick leave until May.",
            ],
        ),
        (
            Matter::Pay,
            &[
                "Bo earns 95k.",
                "Bo's salary is 120,000.",
                "Bo\n\n- Salary: $140k",
                "He asked for a raise.",
                "Bo Tester\n\nSalary is $140,000.",
                "Bo's salary is $140,000 and she owns the API server.",
                "Bo got a 12% raise.",
                "Our contractor Bo charges $150 an hour.",
            ],
        ),
        (
            Matter::Employment,
            &[
                "Bo is on a PIP.",
                "Bo will be let go in March.",
                "She is interviewing at a rival.",
                "Bo resigned.",
            ],
        ),
        (
            Matter::Contact,
            &[
                "Mail bo.tester@post.org.",
                "Call +44 20 7946 0958",
                "(202) 555-0143",
                "Lives at 12 Mill Road, top floor",
            ],
        ),
        (
            Matter::Account,
            &[
                "AWS account 210987654321",
                "arn:aws:iam::210987654321:role/ci",
                "IBAN GB82 WEST 1234 5698 7654 32.",
                "5500 0000 0000 0004",
            ],
        ),
        (
            Matter::HomePath,
            &[
                "See /Users/bo/notes",
                r"C:\Users\Bo\src",
                r"C:\\Users\\Bo",
                "`/mnt/c/Users/bo`",
                "cd /home/bo",
            ],
        ),
        (
            Matter::Diary,
            &[
                "## 2026-01-02\na\n## 2026-01-03\nb\n## 2026-01-04\nc",
                "The user said \"no\".\nThen the user asked: \"why?\"",
            ],
        ),
    ];
    for (matter, texts) in cases {
        for text in texts {
            assert_eq!(find_matters("A note", text), [matter], "{text}");
        }
    }
}

#[test]
fn technical_notes_are_left_alone() {
    for text in [
        "The leak was diagnosed with strace.",
        "Webhook was fired twice, so I made it idempotent.",
        "Payroll has a salary column; `Bo.salary` is in cents.",
        "The health check needs a raise of the timeout.",
        "Payroll\n\nSalary is kept in cents.",
        "Clone git@host.org:acme/app.git, or ssh bo@build.acme.org; pin left-pad@1.3.0 and icon@2x.png.",
        "Write to support@acme.org or bo@example.com.",
        "The account was made on 2026-01-02 10:30; run 18234567890 failed.",
        "CI works in /home/runner/work and src/home/index.ts, or /home/$USER.",
        "```\nShe is pregnant\n```",
    ] {
        assert_eq!(find_matters("A note", text), [], "{text}");
    }
}

proptest::proptest! {
    #[test]
    fn any_text_gives_each_matter_once(text in r"(\PC|@|/home/|20[0-9]{2}-0|GB82 |\n| ){0,40}") {
        proptest::prop_assert!(find_matters(&text, &text).is_sorted_by(|one, next| one < next));
    }
}
