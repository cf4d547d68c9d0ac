//! News, the menu's counts and review, as several accounts of one server see them.

use mnemo_entry::{EntryType, ProjectKey};
use mnemo_orchestrator::{Command, Edit, Layer, NewEntry, Selector};
use mnemo_wiki::Review;

use super::rig::{get_request, post_request, shows};
use crate::pages::{Response, Session, respond};
use crate::web::AccountSite;
use crate::{Access, Account, App, Caller, NewAccount, ProjectChange, Role};

struct Team {
    app: App,
    _data: tempfile::TempDir,
}

struct Browser<'a> {
    site: AccountSite<'a>,
    session: Session,
}

fn acme() -> ProjectKey {
    "ACME".parse().unwrap()
}

impl Team {
    /// Ada, Bo and Bo's agent may edit, and Cy may only read.
    fn new() -> Self {
        let data = tempfile::tempdir().unwrap();
        let (app, operator) = (
            App::open(data.path().to_str().unwrap()).unwrap(),
            Caller::operator(),
        );
        app.create_project(&operator, &acme()).unwrap();
        let mut agent = NewAccount::new("bot", Role::Agent);
        agent.owner = Some("bo".to_owned());
        let members = ["ada", "bo", "cy"].map(|name| NewAccount::new(name, Role::Member));
        for account in members.into_iter().chain([agent]) {
            app.add_account(&operator, account).unwrap();
        }
        let mut change = ProjectChange::default();
        change
            .accounts
            .extend([("cy".to_owned(), Some(Access::Read))]);
        app.change_project_access(&operator, &acme(), &change)
            .unwrap();
        Self { app, _data: data }
    }

    fn require(&self, review: Review) {
        (self
            .app
            .ask_for_review(&Caller::operator(), &acme(), review))
        .unwrap();
    }

    fn browser(&self, name: &str) -> Browser<'_> {
        let account = self.app.database().read(|db| Account::named(db, name));
        let caller = Caller {
            account: account.unwrap(),
            token: Some(name.to_owned()),
        };
        Browser {
            site: AccountSite {
                app: &self.app,
                caller,
            },
            session: Session::new().unwrap(),
        }
    }
}

impl Browser<'_> {
    fn run(&self, command: Command) -> String {
        let memory = self.site.app.memory(&self.site.caller, Some(&acme()));
        let outcome = memory.unwrap().run(command).unwrap();
        format!("/entries/{}", outcome.written[0].id)
    }

    /// Gives the entry's path.
    fn add(&self, title: &str, entry_type: EntryType, scope: Layer) -> String {
        let mut new = NewEntry::new(title, format!("About {title}."));
        (new.entry_type, new.scope) = (Some(entry_type), Some(scope));
        self.run(Command::Add(new))
    }

    fn edit(&self, entry: &str, body: &str) {
        let mut edit = Edit::default();
        edit.body = Some(body.to_owned());
        self.run(Command::Edit(entry.into(), edit));
    }

    fn get(&self, rest: &str) -> Response {
        let request = get_request(&format!("/ui/wiki/ACME{rest}"));
        respond(&self.site, &self.session, &request)
    }

    /// Sends the form of the first button with this label, and gives the page that it leads to.
    #[track_caller]
    fn press(&self, page: &Response, label: &str, typed: &[(&str, &str)]) -> Response {
        let (before, _) = page
            .body()
            .split_once(&format!(">{label}</button>"))
            .expect(label);
        let form = before.rsplit_once("<form").unwrap().1;
        let attribute = |tag: &str, name: &str| {
            let value = tag
                .split_once(&format!(" {name}=\""))?
                .1
                .split('"')
                .next()?;
            Some(value.replace("&lt;", "<").replace("&gt;", ">"))
        };
        let mut fields = form_urlencoded::Serializer::new(String::new());
        let hidden = form
            .split('<')
            .filter(|tag| tag.contains("type=\"hidden\""));
        for tag in hidden.chain(form.rsplit('<').next()) {
            fields.extend_pairs(attribute(tag, "name").zip(attribute(tag, "value")));
        }
        let request = post_request(
            &attribute(form, "action").unwrap(),
            fields.extend_pairs(typed).finish(),
        );
        let answer = respond(&self.site, &self.session, &request);
        shows(&answer, 303, "");
        let next = get_request(answer.headers()["location"].to_str().unwrap());
        respond(&self.site, &self.session, &next)
    }

    /// The number beside an item of the menu.
    fn count(&self, label: &str) -> usize {
        let page = self.get("/no-such-page");
        let after = page
            .body()
            .split_once(&format!("{label} <span class=\"tally\">"));
        after.map_or(0, |(_, rest)| {
            rest.split('<').next().unwrap().parse().unwrap()
        })
    }
}

fn offers(page: &Response, label: &str) -> bool {
    page.body().contains(&format!(">{label}</button>"))
}

#[test]
fn news_is_counted_for_each_account_until_it_is_read() {
    let team = Team::new();
    let [ada, bo, cy] = ["ada", "bo", "cy"].map(|name| team.browser(name));
    bo.add("Small commits", EntryType::Feedback, Layer::Project);
    bo.add("Quokka", EntryType::Project, Layer::Desk);
    let titles = ["Pumps", "Valves", "Pipes", "Tanks", "Wells", "Hoses"];
    for title in titles {
        bo.add(title, EntryType::Project, Layer::Project);
    }
    assert_eq!([ada.count("News"), bo.count("News")], [7, 0]);
    let page = ada.get("/news");
    shows(&page, 200, "7 new since");
    assert!(page.body().find("Small commits") < page.body().find("Hoses"));
    assert!(!page.body().contains("Quokka"));
    assert_eq!([ada.count("News"), cy.count("News")], [0, 7]);
    assert!(!offers(&cy.get("/news"), "Undo"));

    bo.run(Command::Pin(vec!["Pumps".into()], true));
    bo.edit("Pumps", "They hum.");
    assert_eq!(ada.count("News"), 1);
    bo.run(Command::Delete(titles.map(Selector::from).to_vec()));
    assert_eq!(ada.count("News"), 2);
    let page = ada.get("/news");
    shows(&page, 200, "6 entries at once");
    shows(&ada.press(&page, "Undo", &[]), 200, "Undone.");
    shows(&bo.get("/news"), 200, "removed by ada");
}

#[test]
fn an_author_follows_their_proposal_from_the_form_to_its_approval() {
    for (review, entry_type) in [(Review::Agreements, "feedback"), (Review::All, "project")] {
        let team = Team::new();
        team.require(review);
        let [ada, bo, cy, bot] = ["ada", "bo", "cy", "bot"].map(|name| team.browser(name));
        let typed = |body| {
            [
                ("title", "Rebase"),
                ("description", ""),
                ("type", entry_type),
                ("scope", "project"),
                ("body", body),
            ]
        };
        let page = bo.press(&bo.get("/new"), "Save", &typed("Never merge."));
        shows(&page, 200, "Proposed to the team.");
        shows(&page, 200, "This is your proposal");
        let page = bo.press(&page, "Pin", &[]);
        assert!(!page.body().contains("It is a proposal:"));
        for list in ["", "/search?q=rebase"] {
            shows(&bo.get(list), 200, "What you have proposed");
            assert!(!ada.get(list).body().contains("What you have proposed"));
        }
        let editor = bo.get("/entries/ACME-D1/edit");
        shows(
            &bo.press(&editor, "Save", &typed("Always rebase.")),
            200,
            "Always rebase.",
        );
        assert_eq!(
            bo.get("/agreements").body().contains("Always rebase."),
            entry_type == "feedback"
        );
        shows(
            &ada.get("/entries/ACME-D1"),
            410,
            "bo has proposed this entry",
        );
        assert!(!offers(&ada.get("/entries/ACME-D1/history"), "Undo"));
        shows(&ada.get("/receipts"), 200, "Proposal for");

        let answers = |browser: &Browser<'_>| {
            let page = browser.get("/review");
            assert_eq!(browser.count("Review"), 1);
            ["Approve", "Reject", "Withdraw"].map(|label| offers(&page, label))
        };
        assert_eq!(answers(&bo), [false, false, true]);
        assert_eq!([answers(&cy), answers(&bot)], [[false; 3]; 2]);
        assert_eq!(answers(&ada), [true, true, false]);
        let page = ada.press(&ada.get("/review"), "Approve", &[]);
        shows(&page, 200, "Approved.");
        assert_eq!([&ada, &bo, &cy].map(|it| it.count("News")), [0, 1, 1]);
        shows(&bo.get("/review"), 200, "was approved by ada");
        shows(&bo.get("/news"), 200, "approved by ada");
        assert!(!bo.get("/review").body().contains("was approved"));
        shows(&ada.press(&page, "Undo", &[]), 200, "Undo proposed.");
    }
}

#[test]
fn a_write_under_review_says_that_it_is_only_proposed() {
    let team = Team::new();
    let [ada, bo] = ["ada", "bo"].map(|name| team.browser(name));
    let rule = ada.add("Small commits", EntryType::Feedback, Layer::Project);
    let own = bo.add("Long names", EntryType::Feedback, Layer::Desk);
    ada.edit("Small commits", "One change each.");
    team.require(Review::Agreements);
    for (path, button, said) in [
        (
            format!("{own}/move"),
            "Share with the team",
            "Proposed to the team.",
        ),
        (format!("{rule}/delete"), "Delete", "Removal proposed."),
        (
            format!("{rule}/move"),
            "Make personal",
            "its removal proposed.",
        ),
        (
            format!("{rule}/history"),
            "Restore",
            "Proposed to the team.",
        ),
        ("/news".to_owned(), "Undo", "Proposed to the team."),
    ] {
        let before = bo.get(&path);
        let is_confirmed = path.ends_with("/move") || path.ends_with("/delete");
        assert_eq!(before.body().contains("needs approval"), is_confirmed);
        let page = bo.press(&before, button, &[]);
        shows(&page, 200, said);
        shows(&ada.get(&rule), 200, "One change each.");
        shows(&bo.get("/agreements"), 200, "Working agreements");
        assert_eq!(ada.count("Review"), 1, "{path}");
        shows(&bo.press(&page, "Undo", &[]), 200, "Undone.");
        assert_eq!(ada.count("Review"), 0, "{path}");
    }
}

#[test]
fn approve_is_offered_only_where_it_works() {
    let team = Team::new();
    let [ada, bo, bot] = ["ada", "bo", "bot"].map(|name| team.browser(name));
    let entry = ada.add("Pumps", EntryType::Project, Layer::Project);
    team.require(Review::All);
    bot.edit("Pumps", "They hum.");
    assert!(!offers(&bo.get("/review"), "Reject"), "his own agent's");
    bo.edit("Pumps", "They rattle.");
    ada.press(&ada.get("/review"), "Approve", &[]);
    let page = ada.get("/review");
    shows(&page, 200, "It clashes");
    assert!(!offers(&page, "Approve"));
    let rejected = ada.press(&page, "Reject", &[("reason", "Too loud.")]);
    shows(
        &ada.press(&rejected, "Undo", &[]),
        200,
        "bo has proposed a change",
    );
    shows(
        &ada.press(&ada.get("/review"), "Reject", &[("reason", "Stale.")]),
        200,
        "Rejected.",
    );
    shows(&bo.get(&entry), 200, "ada rejected your proposal");
    let page = bo.press(&bo.get("/review"), "Withdraw", &[]);
    shows(&page, 200, "Withdrawn.");
    assert!(!offers(&page, "Undo") && !offers(&bo.get(&format!("{entry}/history")), "Undo"));

    bo.run(Command::Delete(vec!["Pumps".into()]));
    shows(&bo.get(&entry), 410, "You proposed to remove");
    ada.edit("Pumps", "They purr.");
    let page = ada.get("/review");
    shows(&page, 200, "would end your own proposal");
    assert!(!offers(&page, "Approve"));
}

#[test]
fn the_tidy_count_follows_its_page_and_a_supersede_waits_for_approval() {
    let team = Team::new();
    let [ada, bo] = ["ada", "bo"].map(|name| team.browser(name));
    for (title, end) in [("Pumps", "today"), ("The pumps", "now")] {
        let body =
            format!("The pumps start at dawn, run for two hours, and then rest until dusk {end}.");
        ada.run(Command::Add(NewEntry::new(title, body)));
    }
    team.require(Review::All);
    let page = bo.get("/tidy");
    shows(&page, 200, "1 entry");
    assert_eq!(bo.count("Tidy"), 1);
    shows(
        &bo.press(&page, "Keep only ACME-D1", &[]),
        200,
        "Removal proposed.",
    );
    assert_eq!([bo.count("Tidy"), ada.count("Review")], [0, 1]);
    shows(
        &ada.press(&ada.get("/review"), "Approve", &[]),
        200,
        "Nothing waits",
    );
}
