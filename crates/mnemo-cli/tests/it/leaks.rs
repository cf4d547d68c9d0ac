//! Marked text goes down every write path of every back end, and is then looked for everywhere.

mod paths;

use std::fs;

use mnemo_testkit::{Sandbox, Utf8Path, secrets};

use self::paths::Writer;
use crate::cli::Cli;
use crate::served::Served;
use crate::team::{Remote, by_hand, teammate};

// Each is one word that no stemmer shortens, so an index would hold it as it is.
const PRIVATE: &str = "zqprivate7";
const PERSONAL: &str = "zqpersonal7";
/// Every write that is meant for the team has a word that starts like this.
const SHARED: &str = "zqshared";

#[derive(Debug, Clone, Copy, PartialEq)]
enum BackEnd {
    Embedded,
    Git,
    Server,
}

#[derive(Clone, Copy, PartialEq)]
enum Readers {
    Owner,
    Team,
}

/// Somewhere that text ends up. Finding `control` there shows that the search can see into it.
struct Place {
    name: &'static str,
    readers: Readers,
    control: Vec<String>,
    texts: Vec<(String, String)>,
}

impl Place {
    fn faults(&self) -> Vec<String> {
        let secret = secrets::github_token().to_lowercase();
        let mut banned = vec![
            ("the private passage", PRIVATE),
            ("the secret", &secret[4..20]),
        ];
        banned.extend((self.readers == Readers::Team).then_some(("the personal entry", PERSONAL)));
        let lowered = self
            .texts
            .iter()
            .map(|(part, text)| (part, text.to_lowercase()));
        let texts: Vec<_> = lowered.collect();
        let mut faults = Vec::new();
        for (what, marker) in banned {
            let holders = texts.iter().filter(|(_, text)| text.contains(marker));
            faults.extend(holders.map(|(part, _)| format!("{} has {what}: {part}", self.name)));
        }
        let missing = self
            .control
            .iter()
            .filter(|word| !texts.iter().any(|(_, text)| text.contains(*word)));
        faults.extend(missing.map(|word| format!("{} lacks its control, {word}", self.name)));
        faults
    }
}

/// The name and bytes of each file below `path`, and each git repository's objects, unpacked.
fn contents(user: &Sandbox, path: &Utf8Path) -> Vec<(String, String)> {
    let text = |bytes: &[u8]| {
        (
            path.to_string(),
            format!("{path}\n{}", String::from_utf8_lossy(bytes)),
        )
    };
    let Ok(below) = path.read_dir_utf8() else {
        return vec![text(&fs::read(path).unwrap())];
    };
    let mut texts: Vec<_> = below
        .flat_map(|entry| contents(user, entry.unwrap().path()))
        .collect();
    if path.extension() == Some("git") {
        let git = user.command("git").args(["--git-dir", path.as_str()]);
        let output = git
            .words("cat-file --batch-all-objects --batch")
            .to_command()
            .output()
            .unwrap();
        assert!(output.status.success());
        texts.push(text(&output.stdout));
    }
    texts
}

fn faults(back_end: BackEnd) -> Vec<String> {
    let ada = by_hand(Sandbox::new());
    let git = (back_end == BackEnd::Git)
        .then(|| ["team", "own"].map(|name| Remote::new(&ada, name).path));
    let served = (back_end == BackEnd::Server).then(|| Served::new(&ada));
    let token = served.as_ref().map(|served| served.log_in(&ada, "ada"));
    let urls = served
        .as_ref()
        .map(|served| [served.proxy.url(), served.proxy.url()]);
    let urls = urls.or(git.clone().map(|paths| paths.map(String::from)));
    let wikis = urls
        .as_ref()
        .map(|[team, own]| format!("--wiki '{team}' --personal-wiki '{own}'"));

    let mut writer = Writer::new(&ada);
    writer.import(&wikis.unwrap_or_default());
    writer.commands();
    writer.mcp();
    writer.browse();
    writer.hand_edits();
    let from_this_machine = writer.shared.clone();
    if let Some((served, token)) = served.as_ref().zip(token) {
        writer.routes(served, &token);
    }
    writer.read_back();

    let mut places = Vec::new();
    let mut place = |name, readers, control: &[String], texts| {
        places.push(Place {
            name,
            readers,
            control: control.to_vec(),
            texts,
        })
    };
    let files = |path: &Utf8Path| {
        let mut texts = contents(&ada, path);
        texts.retain(|(path, _)| !writer.has_typed(Utf8Path::new(path)));
        texts
    };
    let word = |word: &str| [word.to_owned()];
    let (all, personal, data) = (&writer.shared[..], word(PERSONAL), ada.data_dir());
    place(
        "the project wiki",
        Readers::Team,
        all,
        files(&ada.wiki_dir()),
    );
    place(
        "the personal space",
        Readers::Owner,
        &personal,
        files(&data.join("desk")),
    );
    place(
        "the index",
        Readers::Owner,
        &word(SHARED),
        files(&data.join("index")),
    );
    place(
        "the home folder",
        Readers::Owner,
        &personal,
        files(ada.home()),
    );
    let mut checkout = files(ada.checkout());
    checkout.extend(files(&ada.root().join("tmp")));
    place(
        "the checkout and the temporary folder",
        Readers::Team,
        &word("acme"),
        checkout,
    );
    let control = [SHARED, PERSONAL, "debug mnemo", "github-token"].map(String::from);
    place(
        "what was printed and logged",
        Readers::Owner,
        &control,
        writer.printed.clone(),
    );
    if let Some([team, own]) = &git {
        place("the team's repository", Readers::Team, all, files(team));
        place(
            "its mirror",
            Readers::Team,
            all,
            files(&data.join("remotes").join("ACME")),
        );
        place(
            "the personal repository",
            Readers::Owner,
            &personal,
            files(own),
        );
    }
    if urls.is_some() {
        let current = ["import", "mcpedit", "handedit"].map(|path| format!("{SHARED}{path}7"));
        let bo = teammate(&ada, "Bo");
        served
            .iter()
            .for_each(|served| _ = served.log_in(&bo, "bo"));
        let commands = ["connect", "knowledge export", "knowledge audit", "brief"];
        let printed = commands.map(|words| {
            (
                words.to_owned(),
                bo.mnemo("-vv").words(words).ok().to_string(),
            )
        });
        place(
            "what a teammate is shown",
            Readers::Team,
            &current,
            printed.into(),
        );
        place(
            "a teammate's home",
            Readers::Team,
            &current,
            files(bo.home()),
        );
    }
    if let Some(served) = &served {
        let sent = served
            .proxy
            .seen()
            .into_iter()
            .map(|seen| (seen.head.clone(), seen.head + &seen.body));
        let (own, team) = sent.partition(|(head, _)| head.contains(" /wikis/me/"));
        place(
            "what was sent for the team",
            Readers::Team,
            &from_this_machine,
            team,
        );
        place(
            "what was sent for the personal space",
            Readers::Owner,
            &personal,
            own,
        );
        let (spaces, rest) = files(&served.data).into_iter().partition(|(path, _)| {
            ["personal", "index"]
                .iter()
                .any(|name| Utf8Path::new(path).starts_with(served.data.join(name)))
        });
        place(
            "the server's personal spaces and indexes",
            Readers::Owner,
            &personal,
            spaces,
        );
        place(
            "the server's projects and accounts",
            Readers::Team,
            all,
            rest,
        );
        place(
            "the server's log",
            Readers::Team,
            &word("debug mnemo"),
            files(&served.log),
        );
    }
    let faults = places
        .iter()
        .flat_map(Place::faults)
        .chain(writer.surprises.clone());
    faults
        .map(|fault| format!("{back_end:?}: {fault}"))
        .collect()
}

#[test]
fn no_marker_is_found_where_it_must_not_be() {
    let runs = [BackEnd::Embedded, BackEnd::Git, BackEnd::Server]
        .map(|back_end| std::thread::spawn(move || faults(back_end)));
    let ended = runs.map(|run| {
        run.join()
            .unwrap_or_else(|_| vec!["a back end's run panicked".to_owned()])
    });
    let faults = ended.concat();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_search_names_each_marker_and_a_missing_control() {
    let text = format!(
        "{} {PERSONAL} {}",
        PRIVATE.to_uppercase(),
        secrets::github_token()
    );
    let place = Place {
        name: "it",
        readers: Readers::Team,
        control: vec![SHARED.to_owned()],
        texts: vec![("a file".to_owned(), text)],
    };
    assert_eq!(place.faults().len(), 4);
}
