//! Private passages and secrets reach no store and no output.

use mnemo_testkit::{Json, Output, Sandbox, json, secrets};

use crate::cli::{Cli, declared};

#[track_caller]
fn assert_nowhere(sandbox: &Sandbox, output: &Output, text: &str) {
    assert!(!output.mentions(text), "{output}");
    let holding = sandbox.files_holding(sandbox.data_dir(), text);
    assert!(holding.is_empty(), "{text} is in {holding:?}");
}

#[test]
fn private_passages_are_stored_nowhere() {
    let sandbox = declared();
    let files = [
        ("project_case.md", "<PRIVATE>quokka</Private>"),
        (
            "project_nested.md",
            "<private>a <private>b</private> quokka</private>",
        ),
        ("project_lines.md", "<private>\nfirst\n\nquokka\n</private>"),
        ("project_code.md", "```\n<private>quokka</private>\n```"),
        (
            "project_front.md",
            "---\nname: Front <private>quokka</private>\nowner: <private>quokka</private>\n---",
        ),
        ("project_marker.md", "Wrap it in `<private>` tags."),
    ];
    for (file, text) in files {
        sandbox.remember(file, format!("{text}\nVisible.\n"));
    }
    sandbox.remember("project_open.md", "Visible.\n<private>quokka\n\nquokka\n");
    sandbox.remember(
        "MEMORY.md",
        "- [Case](project_case.md) — <private>quokka</private> hook\n",
    );

    let output = sandbox.mnemo("connect -vv --json").ok();

    assert_eq!(sandbox.search("visible").len(), files.len() + 1);
    assert_nowhere(&sandbox, &output, "quokka");
}

#[test]
fn a_private_passage_in_a_write_is_removed() {
    let sandbox = declared();
    for words in [
        "knowledge add --title 'Cache<private>quokka</private>'",
        "knowledge edit ACME-D1 --description 'Six<private>quokka</private>'",
        "page create --title Runbook",
        "page append-section Runbook --title Restart",
    ] {
        let output = sandbox
            .mnemo(words)
            .stdin("Visible. <private>quokka</private>")
            .ok();
        assert_nowhere(&sandbox, &output, "quokka");
    }
    assert_eq!(sandbox.search("visible").len(), 3);
}

#[test]
fn a_secret_is_refused_by_its_line_and_never_shown() {
    let (token, password) = (secrets::github_token(), secrets::password());
    let pem = secrets::private_key();
    let files = [
        ("project_github.md", token.clone()),
        ("project_aws.md", secrets::aws_key_id()),
        ("project_anthropic.md", secrets::anthropic_key()),
        ("project_pem.md", pem.clone()),
        ("project_url.md", secrets::url_with_password()),
        ("user_prose.md", format!("The admin password is {password}")),
    ];
    let sandbox = declared();
    for (file, secret) in &files {
        sandbox.remember(
            file,
            format!("<private>\naside\n</private>\nFor the record:\n{secret}\n"),
        );
    }
    sandbox.remember("project_clean.md", "Harmless.\n");

    let output = sandbox.mnemo("connect -vv --json").exits(1);

    let report = output.json();
    for (file, secret) in &files {
        let line = report["import"]["entries"].only("file", file);
        assert_eq!(line["status"], "refused", "{file}");
        // A private key is found at its first line of key material.
        let number = if secret == &pem {
            "line 6 ("
        } else {
            "line 5 ("
        };
        assert!(line["reason"].text().contains(number), "{line:#}");
    }
    assert_eq!(sandbox.export().column("title"), ["Clean"]);
    for secret in [
        &token,
        &password,
        &secrets::aws_key_id(),
        pem.lines().nth(1).unwrap(),
    ] {
        assert_nowhere(&sandbox, &output, secret);
    }
}

#[test]
fn names_titles_descriptions_and_index_lines_are_checked_too() {
    let (sandbox, token) = (declared(), secrets::github_token());
    sandbox.remember(&format!("project {token}.md"), "Harmless.\n");
    sandbox.remember(
        "project_title.md",
        format!("---\nname: Use {token}\n---\nHarmless.\n"),
    );
    sandbox.remember(
        "project_about.md",
        format!("---\ndescription: {token}\n---\nHarmless.\n"),
    );
    sandbox.remember(
        "MEMORY.md",
        format!("- [Listed](project_listed.md) — {token}\n"),
    );
    sandbox.remember("project_listed.md", "Harmless.\n");

    let output = sandbox.mnemo("connect").exits(1);

    assert!(output.stdout.contains("4 refused"), "{output}");
    assert_eq!(sandbox.export().column("title"), ["Listed"]);
    assert_nowhere(&sandbox, &output, &token);
}

#[test]
fn a_secret_in_a_private_passage_is_no_obstacle() {
    let (sandbox, token) = (declared(), secrets::github_token());
    sandbox.remember(
        "project_hosts.md",
        format!("Deploy with <private>{token}</private>.\n"),
    );
    let output = sandbox.mnemo("connect").ok();
    assert_eq!(sandbox.search("deploy"), ["ACME-D1"]);
    assert_nowhere(&sandbox, &output, &token);
}

#[test]
fn allow_secret_passes_one_line_and_is_recorded() {
    let (sandbox, token) = (declared(), secrets::github_token());
    sandbox.remember(
        "project_hosts.md",
        format!("Samples:\n{token}\n{}\n", secrets::aws_key_id()),
    );
    let import = || sandbox.mnemo("knowledge import-local --allow-secret project_hosts.md:2");

    import().exits(1);
    import().words("--allow-secret project_other.md:3").exits(1);
    assert_eq!(sandbox.export(), json!([]));
    import().words("--allow-secret project_hosts.md:3").ok();

    let history = sandbox.json("knowledge history ACME-D1");
    let entry = &history["revisions"][0]["entry"];
    assert!(entry["body"].text().contains(&token));
    assert!(
        entry.to_string().contains("project_hosts.md:2"),
        "{entry:#}"
    );
}

#[test]
fn every_write_is_checked() {
    let (sandbox, token) = (declared(), secrets::github_token());
    sandbox
        .mnemo("page create --title Runbook --body 'At night.'")
        .ok();
    let before = sandbox.export();
    for words in [
        "knowledge add --title Deploy --body",
        "knowledge add --body Harmless. --title",
        "knowledge edit Runbook --body",
        "knowledge edit Runbook --description",
        "page create --title Deploy --body",
        "page append-section Runbook --title Deploy --body",
    ] {
        let output = sandbox.mnemo(words).arg(&token).exits(1);
        assert_nowhere(&sandbox, &output, &token);
    }
    assert_eq!(sandbox.export(), before);
    sandbox
        .mnemo("knowledge add --title Sample --allow-secret 1")
        .stdin(&token)
        .ok();
}

#[test]
fn the_line_that_a_refusal_names_is_the_one_to_allow() {
    let sandbox = crate::cli::with_memory();
    let note = "---\nname: hosts\ndescription: Where it runs\ntype: project\n---\nOne.\nTwo.";
    sandbox.remember("project_hosts.md", note);
    sandbox.mnemo("connect --project ACME").ok();
    let [first, second] = [secrets::github_token(), secrets::aws_key_id()];
    for (words, text, line) in [
        ("edit hosts --body", format!("One.\nTwo.\n{first}"), 3),
        ("edit hosts --replace Two.", second, 2),
        ("add --title Sample --body", format!("\n\n{first}"), 3),
    ] {
        let command = || sandbox.mnemo(words).arg(&text);
        let refused = command().exits(1);
        assert!(refused.mentions(&format!("line {line} of")), "{refused}");
        command().words("--allow-secret 1").exits(1);
        command().words(&format!("--allow-secret {line}")).ok();
    }
}
