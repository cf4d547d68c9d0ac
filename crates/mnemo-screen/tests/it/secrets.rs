use mnemo_screen::{find_secrets, redact};

use crate::filled;

#[test]
fn look_alikes_pass() {
    let lines = include_str!("cases/harmless.txt").lines();
    let refused: Vec<_> = lines
        .filter(|line| !find_secrets(&filled(line)).is_empty())
        .collect();
    assert_eq!(refused, [""; 0]);
}

#[test]
fn the_sample_folder_passes() {
    let folder = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../fixtures/memory-shapes/folder"
    );
    let files = std::fs::read_dir(folder)
        .unwrap()
        .map(|file| file.unwrap().path());
    let files: Vec<_> = files.filter(|path| path.is_file()).collect();
    assert!(files.len() > 10);
    for path in files {
        let bytes = std::fs::read(&path).unwrap();
        assert_eq!(
            find_secrets(&String::from_utf8_lossy(&bytes)),
            [],
            "{path:?}"
        );
    }
}

#[test]
fn plain_words_and_numbers_need_a_firm_statement() {
    for (lead, value, end) in [
        ("DB_PASSWORD=", "sunflower", ""),
        ("The password is `", "sunflower", "`."),
        ("密码：", "884213", "，请保密"),
        ("passphrase: ", "plum-river-candle-otter", ""),
        ("amqp://ops:", "sunflower", "@mq.acme.test"),
    ] {
        assert_eq!(
            redact(&format!("{lead}{value}{end}")),
            format!("{lead}[redacted]{end}")
        );
    }
}

#[test]
fn a_token_is_named_by_its_vendor_and_cut_from_a_file_name() {
    let findings = find_secrets(&filled("TOKEN=ghp_RNDRND"));
    assert_eq!(
        findings
            .iter()
            .map(|found| found.rule())
            .collect::<Vec<_>>(),
        ["github-token"]
    );
    assert_eq!(
        redact(&filled("project_ghp_RNDRND.md")),
        "project_[redacted].md"
    );
}

#[test]
fn a_great_many_findings() {
    let findings = find_secrets(&filled("password: PW\n").repeat(20_000));
    assert_eq!((findings.len(), findings[19_999].line()), (20_000, 20_000));
}

#[test]
fn pass_still_means_a_password_where_it_is_assigned_or_follows_a_login() {
    for text in [
        "pass: PW",
        "NEO4J_PASS=PW",
        "gmailPass = \"PW\"",
        "user ops pass PW",
        "wifi pass — PW",
        "The pass is PW",
    ] {
        assert_eq!(redact(&filled(text)), text.replace("PW", "[redacted]"));
    }
}
