//! Near-duplicates, and `knowledge supersede`.

use insta::assert_snapshot;
use mnemo_testkit::{Json, Transcript};

use crate::chat::empty_wiki;
use crate::cli::{Cli, doctor_printed};
use crate::doctor::{findings, mend};

#[test]
fn one_fact_filed_five_times_is_one_group_and_one_command() {
    let sandbox = empty_wiki();
    for (title, body) in [
        (
            "Staging database resets",
            "The staging database is reset every Sunday night.",
        ),
        (
            "Staging database reset",
            "Every Sunday night the staging database resets.",
        ),
        (
            "Sunday reset",
            "The staging database gets reset on Sunday night.",
        ),
        (
            "Staging resets",
            "Careful: the staging database is reset every Sunday night.",
        ),
        (
            "Production backups",
            "The production database is backed up every night.",
        ),
    ] {
        sandbox.add(title, body);
    }
    // Personal, since it has no type.
    sandbox.remember(
        "staging.md",
        "The staging database is reset on Sunday night.",
    );
    sandbox.remember(
        "project_long.md",
        "## Again\n\nThe same words fill each part of this file.\n\n".repeat(3000),
    );
    sandbox.import("");
    assert!(
        sandbox.export().items().len() > 7,
        "the long file was not split"
    );
    assert_snapshot!(doctor_printed(&sandbox));
    mend(&sandbox, "near-duplicates");
    sandbox.import("");
    assert_eq!(sandbox.search("Sunday"), ["ACME-D4"]);
}

#[test]
fn links_follow_and_one_receipt_undoes_it() {
    let sandbox = empty_wiki();
    sandbox.add("Early", "Written before [[old-port]] was.");
    sandbox.add("Old port", "It listens on 80.");
    sandbox.add("Older port", "It listens on 8080.");
    sandbox.add("Port", "It listens on 443.");
    sandbox.add("Late", "See [[old-port]] and [[older-port]].");
    sandbox.json("knowledge add --scope desk --title Mine --body 'Port 443.'");
    let before = sandbox.export();
    let mut transcript = Transcript::new(&sandbox);
    for keys in [
        "ME-D1 ACME-D2",
        "ACME-D4 ACME-D2 ACME-D4",
        "ACME-D4 ACME-D2 ACME-D9",
    ] {
        transcript.run(sandbox.mnemo(&format!("knowledge supersede {keys}")));
    }
    assert_eq!(sandbox.export(), before);

    let report = sandbox.json("knowledge supersede ACME-D4 ACME-D2 older-port ME-D1");
    assert_eq!(sandbox.search("listens"), ["ACME-D4"]);
    assert!(findings(&sandbox, "dangling-link").is_empty());

    sandbox
        .mnemo("knowledge undo")
        .arg(report["receipt"].text())
        .ok();
    assert_eq!(sandbox.export().column("body"), before.column("body"));
    transcript.run(sandbox.mnemo("knowledge supersede ACME-D4 ACME-D3"));
    assert_snapshot!(transcript);
}

#[test]
fn a_repeated_write_that_retires_another_entry_credits_nobody_else() {
    let sandbox = empty_wiki();
    sandbox.add("npm", "Use npm.");
    sandbox.add("pnpm", "Use pnpm.");
    let again = "knowledge add --title pnpm --body 'Use pnpm.' --supersedes npm";
    let output = sandbox.mnemo(again).ok();
    assert!(output.mentions("\"pnpm\" was already in the project's wiki"));
    assert!(!output.mentions("someone else"));
    let mut transcript = Transcript::new(&sandbox);
    transcript.record(&output);
    assert_snapshot!(transcript);
}
