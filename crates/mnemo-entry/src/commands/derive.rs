//! The patterns that follow from an agreement's words.

use super::bans::{self, Ban, CONDITIONS, PLACES, after_emphasis, opens_with};
use super::pattern::{CommandPattern, is_cmdlet};
use super::prose::{Passage, Token};
use super::typed;
use crate::markdown::{self, BlockKind};
use crate::{Entry, EntryType, Surface};

/// A longer text is a document, and no single rule.
const MOST_BYTES: usize = 64 << 10;
const MOST_BANS: usize = 50;
/// Programs whose names mean nothing else in a program's source.
const PROGRAMS: &str = "git gh npm npx pnpm yarn bun bunx deno pip pip3 pipx pipenv poetry uv conda python python3 pytest \
    cargo rustup rustfmt docker docker-compose podman kubectl helm terraform tofu pulumi ansible-playbook aws gcloud az \
    psql mysql sqlite3 mongosh redis-cli mvn gradle gradlew dotnet composer rake brew apt apt-get yum dnf systemctl pkill \
    killall sudo rm rsync scp ssh wget curl sed awk tsc eslint prettier jest vitest vercel heroku flyctl wrangler flutter";
/// Programs whose names are also words of programming languages. Alone, they need the verb "run".
const AMBIGUOUS: &str =
    "make go node ruby php java bundle rails prisma kill find grep cat cp mv dd chmod chown";
/// Other spellings of the same command.
const SYNONYMS: [[&str; 2]; 3] = [
    ["git push --force", "git push -f"],
    ["git add --all", "git add -A"],
    ["npm install", "npm i"],
];

#[derive(Default)]
pub(super) struct Derived {
    /// What it forbids without any condition.
    pub(super) firm: Vec<CommandPattern>,
    pub(super) doubtful: Vec<CommandPattern>,
}

/// A command that the text forbids.
struct Forbidden {
    words: Vec<String>,
    is_firm: bool,
    is_bare: bool,
}

/// What a text forbids, and the commands that it tells its reader to run.
#[derive(Default)]
struct Reading {
    forbidden: Vec<Forbidden>,
    advised: Vec<Vec<String>>,
}

pub(super) fn from_words(entry: &Entry) -> Derived {
    let is_instruction =
        (entry.provenance.as_ref()).is_some_and(|it| it.surface == Surface::Instructions);
    let is_agreement = is_instruction || entry.entry_type == Some(EntryType::Feedback);
    let mut derived = Derived::default();
    let description = entry.description.as_deref().unwrap_or_default();
    let texts = [&entry.title, description, entry.text()];
    if !is_agreement
        || texts.iter().any(|it| it.len() > MOST_BYTES)
        || !texts.iter().any(|it| it.contains('`'))
    {
        return derived;
    }
    let reading = Reading::of(texts);
    // An instruction file with globs holds only for those files.
    let is_scoped = is_instruction && !entry.paths().is_empty();
    for ban in &reading.forbidden {
        // A title often leaves out the condition that the text gives.
        let mut same = reading.forbidden.iter().filter(|it| it.words == ban.words);
        let is_firm = !is_scoped && same.all(|it| it.is_firm);
        let (list, patterns) = match reading.sparing_advice(ban) {
            Some(patterns) if is_firm => (&mut derived.firm, patterns),
            Some(patterns) => (&mut derived.doubtful, patterns),
            None => continue,
        };
        for pattern in patterns {
            if !list.contains(&pattern) {
                list.push(pattern);
            }
        }
    }
    derived.doubtful.retain(|it| !derived.firm.contains(it));
    derived
}

/// Whether an agreement without backticks seems to forbid a command, as "never run terraform apply" does.
pub(super) fn forbids_in_plain_words(entry: &Entry) -> bool {
    let text = entry.text();
    if entry.entry_type != Some(EntryType::Feedback)
        || text.len() > MOST_BYTES
        || text.contains('`')
    {
        return false;
    }
    let text = text.to_lowercase().replace('’', "'");
    let words = Vec::from_iter(
        text.split_whitespace()
            .map(|it| it.trim_matches(|mark: char| !mark.is_alphanumeric())),
    );
    let is_ban = |word: &&str| ["never", "not", "don't", "dont", "avoid", "no"].contains(word);
    let is_program = |word: &&str| PROGRAMS.split_whitespace().any(|it| it == *word);
    (0..words.len()).any(|at| is_ban(&words[at]) && words[at + 1..].iter().take(2).any(is_program))
}

impl Reading {
    fn of([title, description, body]: [&str; 3]) -> Self {
        let mut reading = Self::default();
        let mut passages =
            Vec::from([title, description].map(|it| Passage::read(BlockKind::Paragraph, it)));
        for block in markdown::blocks(body) {
            let text = &body[block.range];
            match block.kind {
                BlockKind::Code => reading.advised.extend(text.lines().filter_map(words_of)),
                kind => passages.push(Passage::read(kind, text)),
            }
        }
        let has_exception = passages
            .iter()
            .flat_map(Passage::sentences)
            .any(makes_exception);
        let is_limited = has_exception || passages[..2].iter().any(|it| sets_scene(&it.tokens));
        let (mut headings, mut lead_in) = (Vec::<(usize, bool)>::new(), &[][..]);
        for (at, passage) in passages.iter().enumerate() {
            if let BlockKind::Heading(level) = passage.kind {
                headings.retain(|(above, _)| *above < level);
                headings.push((level, sets_scene(&passage.tokens)));
            }
            let is_limited = is_limited || headings.iter().any(|(_, limits)| *limits);
            // The title, the description and the first block state the rule. The rest explains it.
            reading.read(passage, lead_in, is_limited, at < 3);
            match passage.sentences().last() {
                Some(last @ [.., Token::Break(':')]) => lead_in = last,
                _ if passage.kind == BlockKind::Item => {}
                _ => lead_in = &[],
            }
        }
        reading
    }

    /// `lead_in` is the sentence that ends in a colon above the passage, if there is one.
    fn read(&mut self, passage: &Passage, lead_in: &[Token], mut is_limited: bool, is_lead: bool) {
        is_limited |= sets_scene(lead_in);
        // After "run the tests with this", a mere "do not" is about that task.
        let mut is_about_task = false;
        for (at, sentence) in passage.sentences().enumerate() {
            // "Never run:" goes on in each item below it.
            let goes_on = at == 0 && sentence[0].code().is_some();
            let sentence = [if goes_on { lead_in } else { &[] }, sentence].concat();
            let found = bans::in_sentence(&sentence);
            for ban in &found {
                let is_firm = ban.is_firm
                    && !is_limited
                    && (is_lead || !ban.is_contrast)
                    && (ban.is_never || !is_about_task);
                let room = MOST_BANS - self.forbidden.len();
                self.forbidden
                    .extend(Forbidden::of(ban, is_firm).into_iter().take(room));
            }
            let advised =
                advised_in(&sentence).filter(|code| found.iter().all(|ban| ban.code != *code));
            self.advised.extend(advised.filter_map(words_of));
            is_limited |= found.is_empty() && sets_scene(&sentence);
            is_about_task |= ["run", "with"]
                .iter()
                .all(|word| sentence.iter().any(|it| it.is_in(word)));
        }
    }

    /// The widest patterns for `ban` that match no command which the text advises.
    fn sparing_advice(&self, ban: &Forbidden) -> Option<Vec<CommandPattern>> {
        let spares = |pattern: &CommandPattern| !self.advised.iter().any(|it| pattern.matches(it));
        let parse = |text: &str| CommandPattern::parse(text).ok().filter(spares);
        let command = ban.words.join(" ");
        let wide: Option<Vec<_>> = with_more_arguments(&ban.words)
            .iter()
            .map(|it| parse(it))
            .collect();
        let Some(mut patterns) = wide.filter(|_| !ban.is_bare) else {
            return parse(&command).map(|exact| vec![exact]);
        };
        let synonyms = SYNONYMS
            .iter()
            .filter(|pair| pair.contains(&command.as_str()));
        for other in synonyms.flatten().filter(|it| **it != command) {
            let texts = with_more_arguments(&Vec::from_iter(other.split(' ').map(str::to_owned)));
            patterns.extend(texts.iter().filter_map(|it| parse(it)));
        }
        Some(patterns)
    }
}

impl Forbidden {
    /// `None` if the span is no command.
    fn of(ban: &Ban<'_>, is_firm: bool) -> Option<Self> {
        let text = typed::tidy(ban.code);
        let typed = typed::words(&text)?;
        // Without its `sudo`, it is a command that the text does not forbid.
        if text.contains(['(', '{', '$', '|', '['])
            || (1..typed.len()).contains(&typed::without_wrappers(&typed).len())
        {
            return None;
        }
        let mut words = Vec::from_iter(typed.iter().map(|word| word.raw.to_owned()));
        words.pop_if(|last| ["...", "…"].contains(&last.as_str()));
        let is_sure = is_command(&words, ban.is_run)?;
        let mut is_literal = true;
        for word in &mut words {
            is_literal &= !word.contains(['*', '<', '…']);
            if word.contains(['<', '…']) {
                "*".clone_into(word);
            }
        }
        Some(Self {
            words,
            is_firm: is_firm && is_sure && is_literal,
            is_bare: ban.is_bare,
        })
    }
}

/// Whether these words are surely a command, or only perhaps. `None` for a name, a file or source code.
fn is_command(words: &[String], is_run: bool) -> Option<bool> {
    let (program, arguments) = words.split_first()?;
    let is_in = |names: &str| {
        names
            .split(' ')
            .any(|it| it == program.trim_start_matches("./"))
    };
    let has_option = arguments
        .iter()
        .any(|it| it.starts_with("--") && it.len() > 2);
    let is_name = program.starts_with(|it: char| it.is_ascii_lowercase())
        && program
            .chars()
            .all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || it == '-');
    let is_script = program.starts_with("./") || (program.contains('/') && !arguments.is_empty());
    let is_powershell = program.starts_with(char::is_uppercase)
        && !program.contains('.')
        && is_cmdlet(&program.to_lowercase());
    match arguments {
        _ if arguments.iter().any(|it| it.ends_with('=')) => None,
        _ if is_in(PROGRAMS) || (is_run && (is_script || is_powershell || is_in(AMBIGUOUS))) => {
            Some(true)
        }
        [_, ..] if is_in(AMBIGUOUS) || is_powershell || (is_name && (is_run || has_option)) => {
            Some(true)
        }
        [] if program.starts_with("--") || (is_name && is_run) => Some(false),
        _ => None,
    }
}

/// Patterns for this command with any further arguments, and with its options anywhere among them.
fn with_more_arguments(words: &[String]) -> Vec<String> {
    let mut groups = Vec::from_iter(
        words
            .chunk_by(|_, next| !next.starts_with('-'))
            .map(|it| it.join(" ")),
    );
    if words.first().is_some_and(|it| it.starts_with('-')) {
        groups.insert(0, String::new());
    }
    let mut orders = vec![groups.clone()];
    if groups.len() == 3 {
        groups.swap(1, 2);
        orders.push(groups);
    }
    let text = |groups: Vec<String>| format!("{} *", groups.join(" * ")).replace("* *", "*");
    orders.into_iter().map(text).collect()
}

fn words_of(code: &str) -> Option<Vec<String>> {
    let text = typed::tidy(code);
    let words = typed::words(&text)?;
    let command = typed::without_wrappers(&words).iter();
    Some(command.map(|word| word.text.clone()).collect())
}

/// The code spans that a sentence says to run, or allows.
fn advised_in(sentence: &[Token]) -> impl Iterator<Item = &str> {
    let allows = sentence
        .iter()
        .any(|it| it.is_in("instead fine ok okay allowed safe"));
    sentence.iter().enumerate().filter_map(move |(at, token)| {
        let clause = sentence[..at].rsplit(Token::is_break).next()?;
        let is_told = clause
            .iter()
            .any(|it| it.is_in("use run prefer always try"))
            && !clause.iter().any(|it| it.is_in("if"));
        token.code().filter(|_| allows || is_told)
    })
}

/// Whether a title, heading or sentence limits what follows it to some time or place.
fn sets_scene(tokens: &[Token]) -> bool {
    let opens = |clause: &[Token]| opens_with(after_emphasis(clause), PLACES);
    let mut sure = tokens.iter().take_while(|it| !it.is_in("even because"));
    let is_label = |it: &Token| it.is_in("how") || it.is_in("why");
    sure.any(|it| it.is_in(CONDITIONS) && !it.is_in("only without once"))
        || tokens
            .split(Token::is_break)
            .find(|clause| !clause.first().is_some_and(is_label))
            .is_some_and(opens)
}

/// Whether a sentence takes back part of a rule that stands elsewhere, as "It is fine on your own branch" does.
fn makes_exception(sentence: &[Token]) -> bool {
    let has = |words| sentence.iter().any(|it| it.is_in(words));
    let names_nothing = sentence.iter().all(|it| it.code().is_none());
    names_nothing
        && !has("no not never without")
        && has("unless except exception exceptions fine okay ok allowed")
}
