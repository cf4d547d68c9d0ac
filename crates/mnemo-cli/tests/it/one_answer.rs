//! One table of scenarios. Each runs through every front end that has its action, and expects one result.

use std::panic::{AssertUnwindSafe, catch_unwind};

use mnemo_testkit::{Json, Sandbox, json};

use crate::chat::Chat;
use crate::cli::{Cli, declared, with_memory};
use crate::front_ends::Action::{Add, Delete, Describe, Read, Replace, Retype, Supersede, Undo};
use crate::front_ends::FrontEnd::{self, GitHost, HandEdit, Http, Mcp, Pages};
use crate::front_ends::{Action, Browser, Rig, call_tool};
use crate::team::{body, sync, team};

const ADDERS: &[FrontEnd] = &[FrontEnd::Cli, Mcp, Http];
const READERS: &[FrontEnd] = &[FrontEnd::Cli, Mcp, Http, Pages];
const WRITERS: &[FrontEnd] = &[FrontEnd::Cli, Mcp, Http, Pages];
const EDITORS: &[FrontEnd] = &[FrontEnd::Cli, Mcp, Pages, HandEdit, GitHost];
const RETYPERS: &[FrontEnd] = &[FrontEnd::Cli, Pages, HandEdit, GitHost];
const DELETERS: &[FrontEnd] = &[FrontEnd::Cli, Mcp, Pages];

/// On top of [`with_memory`] and `project_ship_day.md`: the commands in `given`, then `actions`.
/// `expect` gets the answer to the last of those.
fn check(front_ends: &[FrontEnd], given: &[&str], actions: &[Action], expect: fn(&Sandbox, &str)) {
    for &front_end in front_ends {
        let user = with_memory();
        user.remember("project_ship_day.md", "Parcels leave on Mondays.\n");
        let index = user.memory_dir().join("MEMORY.md");
        let line = "- [Ship day](project_ship_day.md) — Parcels leave on Mondays\n";
        user.write(&index, user.read(&index) + line);
        let rig = Rig::connect(user, front_end);
        for words in given {
            rig.user.mnemo(&format!("knowledge {words}")).ok();
        }
        let answers = actions.iter().map(|action| rig.perform(*action));
        let run = || expect(&rig.user, answers.collect::<Vec<_>>().last().unwrap());
        assert!(
            catch_unwind(AssertUnwindSafe(run)).is_ok(),
            "through {front_end:?}"
        );
    }
}

macro_rules! scenarios {
    ($($name:ident: $front_ends:expr, $given:expr, $actions:expr, $expect:expr;)*) => {$(
        #[test]
        fn $name() {
            check($front_ends, &$given, &$actions, $expect);
        }
    )*};
}

const TWO_DEPLOYS: [&str; 2] = [
    "add --title deploy --name shipping --body 'The team uses the pipeline.'",
    "add --title 'My script' --name deploy --scope desk --body 'I use a shell alias.'",
];

const NPM: &str = "add --title Before --body 'Install with npm.'";

scenarios! {
    a_corrected_fact_leaves_the_brief: EDITORS, [], [Replace("project_ship_day", "Mondays", "Fridays")],
        |user, _| {
            let brief = user.brief();
            assert!(brief.contains("Fridays") && !brief.contains("Mondays"), "{brief}");
        };
    feedback_joins_working_agreements: RETYPERS, [], [Retype("project_ship_day", "feedback")],
        |user, _| {
            let page = user.json("knowledge show 'Working agreements'");
            assert_eq!(page["sections"].column("name"), ["feedback_testing", "project_ship_day"]);
        };
    what_is_no_longer_feedback_leaves_working_agreements: RETYPERS, [], [Retype("feedback_testing", "project")],
        |user, _| assert_eq!(user.json("knowledge show 'Working agreements'")["sections"], json!([]));
    a_new_link_gives_a_backlink: EDITORS, [], [Replace("CI logs", "thirty days", "[[project_ship_day]]")],
        |user, _| assert_eq!(user.json("knowledge show project_ship_day")["backlinks"].column("title"), ["CI logs"]);
    a_link_that_becomes_indented_code_takes_its_backlink: EDITORS, [], [Replace("Release window", " See", "\n\n    See")],
        |user, _| assert_eq!(user.json("knowledge show 'CI logs'")["backlinks"], json!([]));
    a_link_in_a_comment_gives_no_backlink: EDITORS, [], [Replace("CI logs", "thirty days", "<!-- [[project_ship_day]] -->")],
        |user, _| assert_eq!(user.json("knowledge show project_ship_day")["backlinks"], json!([]));
    a_description_with_a_trailing_space_does_not_outlive_its_correction: EDITORS, [],
        [Describe("CI logs", "Logs are in the bucket "), Describe("CI logs", "Logs are on the runner")],
        |user, _| assert!(body(user, "'CI logs'").starts_with("Logs are on the runner\n\nEach job keeps"));
    a_correction_of_the_description_in_the_text_holds: EDITORS, [],
        [Replace("CI logs", "Where the build logs are", "Logs are in the bucket"), Replace("CI logs", "thirty", "ten")],
        |user, _| {
            assert!(body(user, "'CI logs'").starts_with("Logs are in the bucket\n\nEach job keeps its log for ten"));
            assert!(user.brief().contains("CI logs — Logs are in the bucket"));
        };
    an_entry_that_has_the_title_of_the_agreements_page_can_be_deleted: &[FrontEnd::Cli, Mcp],
        ["add --title 'Working agreements' --scope desk --body 'A pangolin.'"], [Delete("Working agreements")],
        |user, _| assert!(user.search("pangolin").is_empty());
    the_nearer_layer_decides_what_a_name_reads: READERS, TWO_DEPLOYS, [Read("deploy")],
        |_, answer| assert!(answer.contains("the pipeline") && !answer.contains("shell alias"), "{answer}");
    a_delete_says_what_it_passed_over: DELETERS, TWO_DEPLOYS, [Delete("deploy")],
        |user, answer| {
            assert!(answer.contains("also fits ME-D2"), "{answer}");
            assert_eq!(user.search("pipeline alias"), ["ME-D2"]);
        };
    a_repeat_of_a_pinned_entry_stores_nothing: ADDERS,
        ["add --title Cache --body 'Warmed at six.'", "pin Cache"], [Add("Cache", "Warmed at six.")],
        |user, answer| {
            assert!(answer.contains("ACME-D5"), "{answer}");
            assert_eq!(user.search("warmed"), ["ACME-D5"]);
        };
    an_unclosed_private_passage_is_named: WRITERS, [], [Add("Cache", "Warmed at six. <private>The rest.")],
        |_, answer| assert!(answer.contains("never closed"), "{answer}");
    an_undo_takes_back_an_add: WRITERS, [], [Add("Cache", "A pangolin."), Undo],
        |user, _| assert!(user.search("pangolin").is_empty());
    a_new_entry_takes_the_place_of_the_one_it_supersedes: &[FrontEnd::Cli, Mcp], [NPM], [Supersede("Now", "Install with pnpm.", "Before")],
        |user, _| assert_eq!(user.search("install"), ["ACME-D6"]);
    the_undo_of_a_supersede_brings_the_old_entry_back: &[FrontEnd::Cli, Mcp], [NPM], [Supersede("Now", "Install with pnpm.", "Before"), Undo],
        |user, _| assert_eq!(user.search("install"), ["ACME-D5"]);
    the_undo_of_a_repeat_that_supersedes_leaves_the_repeated_entry: &[FrontEnd::Cli, Mcp], [NPM],
        [Add("Now", "Install with pnpm."), Supersede("Now", "Install with pnpm.", "Before"), Undo],
        |user, _| assert_eq!(user.search("install").len(), 2);
    an_added_link_gives_a_backlink: ADDERS, [], [Add("Couriers", "See [the day][1].\n\n[1]: project_ship_day.md")],
        |user, _| assert_eq!(user.json("knowledge show project_ship_day")["backlinks"].column("title"), ["Couriers"]);
    working_agreements_can_be_read: READERS, [], [Read("Working agreements")],
        |_, answer| assert!(answer.contains("A red build once held up a release."), "{answer}");
    a_link_to_a_superseded_entry_leads_to_its_successor_on_every_page: &[Pages],
        [
            "add --type feedback --title 'Mind the day' --body 'See [[project_ship_day]].'",
            "supersede 'Release window' project_ship_day",
        ],
        [Read("Working agreements")],
        |user, agreements| {
            let id = user.json("knowledge show 'Release window'")["id"].text().to_owned();
            let link = format!("/entries/{id}\">");
            let entry = Browser::open(user).get("entries/Mind%20the%20day");
            assert!(entry.contains(&link) && agreements.contains(&link), "{entry}\n{agreements}");
        };
}

#[test]
fn each_front_end_undoes_a_teammates_edit_whose_earlier_text_only_the_remote_has() {
    for front_end in [FrontEnd::Cli, Mcp, Pages] {
        let (_remote, ada, bo) = team();
        for words in [
            "add --title Cache --body 'Warmed at six.'",
            "edit Cache --replace six ten",
        ] {
            ada.mnemo(&format!("knowledge {words}")).ok();
            sync(&[&ada]);
        }
        sync(&[&bo]);
        let bo = Rig::of(bo, front_end);
        bo.perform(Undo);
        assert_eq!(body(&bo.user, "Cache"), "Warmed at six.", "{front_end:?}");
    }
}

#[test]
fn in_a_clone_that_is_not_connected_the_brief_and_the_tools_both_have_the_desk_alone() {
    let clone = declared();
    clone.add("Team fact", "The project knows this.");
    let written = call_tool(
        &clone,
        "memory_write",
        json!({"title": "Mine", "body": "A note."}),
    );
    assert!(written.contains("ME-D1"), "{written}");
    let by_tool = call_tool(&clone, "memory_brief", json!({}));
    for brief in [clone.mnemo("brief").ok().stdout, by_tool] {
        assert!(
            brief.contains("Mine") && !brief.contains("Team fact"),
            "{brief}"
        );
    }
}

#[test]
fn the_command_line_words_each_outcome() {
    let clone = declared();
    let mut transcript = mnemo_testkit::Transcript::new(&clone);
    let repeat = "add --title Cache --body 'Warmed at six.'";
    for words in [
        repeat,
        "pin Cache",
        repeat,
        TWO_DEPLOYS[0],
        TWO_DEPLOYS[1],
        "delete deploy",
    ] {
        transcript.run(clone.mnemo(&format!("knowledge {words}")));
    }
    transcript.run(clone.mnemo("brief"));
    insta::assert_snapshot!(transcript);
}
