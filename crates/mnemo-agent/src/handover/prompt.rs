//! What a prompt means for a hand-over: whether it asks to go on, names a task, or only agrees.

use std::collections::BTreeSet;

/// People say what they want in their own first lines, and not in what they paste.
const OWN_BYTES: usize = 600;

// The tables are in lower case and without accents. They have the languages of the rules for private matters.

/// Phrases that mean an earlier chat, wherever they stand.
const EARLIER: &str = "we left off|you left off|i left off|we leave off|you leave off|i leave off|where we left|\
    where were we|where was i|where we were|where we stopped|where you stopped|where i stopped|where did we stop|where did we get to|\
    what were we doing|what were we working|what was i working|what was i doing|what we were doing|what we were working|\
    what did we do last time|what did you do last time|what you were doing|what we started|what you started|chat left off|session left off|chat stopped|claude left off|\
    codex left off|copilot left off|gemini left off|opencode left off|\
    wo waren wir|wo wir aufgehort|wo du aufgehort|wo wir stehen|ou en etions|ou on en etait|ou en etait on|\
    ou nous en etions|ou on s est arrete|ou nous nous sommes arretes|donde lo dejamos|donde nos quedamos|donde estabamos|\
    donde ibamos|onde paramos|onde estavamos|onde ficamos|dove eravamo|dove abbiamo lasciato|dove ci siamo fermati|\
    waar waren we|waar we gebleven|waar we waren|где мы остановились|где остановились|чем мы остановились|чем остановились|\
    前回の続き|続きから|どこまでやった|どこまで進|继续上次|上次的工作|继续之前|接着上次|做到哪|繼續上次|어디까지 했|하던 작업|하던 거";
/// Verbs that ask to go on, if the prompt starts with one.
const GO_ON: &str = "continue|continuing|contine|contiue|resume|proceed|go on|carry on|keep going|keep working|keep at it|pick up|\
    pick it up|pick this up|pick back up|take over|finish|back to|get back to|what s next|whats next|what s left|what is left|\
    weiter|weitermachen|mach weiter|machen wir weiter|fortfahren|fortsetzen|fahre fort|continuer|continuez|continuons|reprends|\
    reprenons|reprendre|poursuis|continua|continuar|continuemos|sigue|sigamos|seguimos|retoma|retomemos|retomar|prossiga|\
    continuiamo|riprendi|riprendiamo|prosegui|vai avanti|ga door|ga verder|doorgaan|verder|продолжай|продолжи|продолжим|\
    продолжить|продолжаем|продолжайте|дальше|続けて|続き|続行|再開|继续|繼續|接着|계속|이어서";
/// Words that name no task: consent, courtesy, and the small words around a request to go on.
const FILLERS: &str = "y n k yes yeah yep yup no nope ok okay sure fine good great nice cool perfect right alright lgtm looks sounds \
    thanks thank thx please pls plz hi hello hey morning well so now then just let lets s us can could would shall you we i it that \
    this the do go ahead done try again with on from work working task job last previous earlier yesterday chat session time \
    things up our your my and \
    ja nein bitte danke gut lass uns mit der die das den und ein eine fur von zu im arbeit \
    oui non merci d accord on il te vous plait stp svp le la les un une des du et pour dans avec travail vas \
    si vale gracias por favor el los las una de del con en para que trabajo \
    sim nao obrigado obrigada vamos pode o a os as um uma da com em trabalho \
    grazie per favore pure lo di e lavoro nee graag bedankt alsjeblieft maar het een van met werk \
    да нет ок давай давайте пожалуйста спасибо хорошо работу и в на с \
    はい いいえ ください お願いします をお願いします して 好 好的 是 请 請 吧 谢谢 工作 做 네 예 응 해 해줘 줘 주세요 해주세요 하자 진행";
/// Words with which a request to go on points at earlier work, and names no subject.
const OF_EARLIER_WORK: &str = "what where was were has had been doing started began stopped left off before rest of \
    remaining unfinished other agent claude code codex copilot gemini opencode handover hand over";
/// Phrases with which a user leaves one task for another, if the prompt starts with one.
const LEAVING: &str = "new task|next task|another task|different task|other task|now something else|now something different|now for something|unrelated|something unrelated|\
    new topic|different topic|moving on|move on to|switching gears|switch gears|forget that|neue aufgabe|nouvelle tache|nueva tarea|\
    nova tarefa|nuovo compito|nieuwe taak|новая задача|別のタスク|新任务|새 작업";
/// Words that tie a prompt to what came before it, if they are among its first.
const REFERRING: &str =
    "it|that|this|them|those|these|also|too|instead|still|again|same|use|but|no|yes|actually";
const FIRST_WORDS: usize = 6;
/// A longer request to go on says what with.
const MOST_REQUEST_WORDS: usize = 10;
/// What follows the verb in a prompt about that word.
const OF_THE_WORD: &str = "is|does|should|in|statement|statements|keyword|button|flag|token";
const ASKING: &str = "what|why|how|where|which|who|when|is|are|does|explain|show|tell|describe";

/// How plainly a prompt asks to go on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum GoingOn {
    /// "Where were we?"
    FromEarlier,
    /// "Continue", which may as well mean the chat's own task.
    Bare,
    /// "Continue with the uploader", which holds only for a task on that subject.
    WithSubject,
}

pub(super) struct Prompt {
    /// Its words, with one space around each.
    words: String,
    /// The same, with a `,` for each mark that ends a clause.
    clauses: String,
    is_question: bool,
    is_bare_command: bool,
    /// The words that say what it is about.
    pub(super) subject: BTreeSet<String>,
}

impl Prompt {
    pub(super) fn read(text: &str) -> Self {
        let own = text.trim().split("```").next().unwrap_or_default();
        let own = &own[..own.floor_char_boundary(OWN_BYTES)];
        let spaced =
            |text: &str| format!(" {} ", Vec::from_iter(text.split_whitespace()).join(" "));
        let clauses = spaced(&folded(own).replace(',', " , "));
        Self {
            words: spaced(&clauses.replace(',', " ")),
            clauses,
            is_question: own.trim_end().ends_with(['?', '？']),
            is_bare_command: own.starts_with('/') && !own.contains(char::is_whitespace),
            subject: subject_of(own),
        }
    }

    pub(super) fn going_on(&self) -> Option<GoingOn> {
        if self.has(EARLIER) {
            return Some(GoingOn::FromEarlier);
        }
        let rest = self.after_opening(GO_ON)?;
        let is_whole_clause = [", ", "and ", "but "].iter().any(|it| rest.starts_with(it));
        if OF_THE_WORD
            .split('|')
            .any(|word| rest.split(' ').next() == Some(word))
        {
            None
        } else if is_whole_clause || subject_of(rest).is_empty() || only_points_back(rest) {
            Some(GoingOn::Bare)
        } else {
            Some(GoingOn::WithSubject)
        }
    }

    /// Whether it could stand as a task, as "yes" and "continue" cannot.
    pub(super) fn names_a_task(&self) -> bool {
        let only_goes_on = match self.going_on() {
            Some(GoingOn::FromEarlier) => {
                self.words.split_whitespace().count() <= MOST_REQUEST_WORDS
            }
            Some(_) => self.after_opening(GO_ON).is_some_and(only_points_back),
            None => false,
        };
        !(only_goes_on || self.is_bare_command || is_filler(&self.words))
    }

    pub(super) fn is_question(&self) -> bool {
        let first = self.words.split_whitespace().next();
        let is_request = self.has("can you|could you|would you|can we|please");
        !is_request && (self.is_question || ASKING.split('|').any(|it| Some(it) == first))
    }

    pub(super) fn leaves_the_task(&self) -> bool {
        self.after_opening(LEAVING).is_some()
    }

    /// Whether it has a subject of its own, which has nothing in common with `known`.
    pub(super) fn is_apart_from(&self, known: &BTreeSet<String>) -> bool {
        let mut first = self.words.split_whitespace().take(FIRST_WORDS);
        let refers =
            first.any(|word| REFERRING.split('|').any(|it| it == word)) || self.has("instead");
        self.subject.len() >= 2 && self.subject.is_disjoint(known) && !refers
    }

    /// How many words it shares with a task, if that is enough to be on it. `around` is the subject of the task's files,
    /// and `said` that of its last message.
    pub(super) fn closeness(
        &self,
        task: &BTreeSet<String>,
        around: &BTreeSet<String>,
        said: &BTreeSet<String>,
    ) -> Option<usize> {
        let shared = self
            .subject
            .iter()
            .filter(|it| task.contains(*it) || around.contains(*it));
        let shared = shared.count();
        let is_known = |word: &String| [task, around, said].iter().any(|it| it.contains(word));
        let needed = match self.going_on() {
            Some(_) => 1,
            None if self.subject == *task => 1,
            // It takes up what the last message left open. One strange word would make it another task.
            None if self.subject.len() >= 2 && self.subject.iter().all(is_known) => 1,
            None => (self.subject.len().min(task.len()).div_ceil(2)).max(2),
        };
        (shared >= needed).then_some(shared)
    }

    fn has(&self, phrases: &str) -> bool {
        phrases.split('|').any(|phrase| {
            let mut places = self.words.match_indices(phrase);
            places.any(|(at, _)| {
                let (before, after) = (&self.words[..at], &self.words[at + phrase.len()..]);
                is_unspaced(phrase) || (before.ends_with(' ') && after.starts_with(' '))
            })
        })
    }

    /// What follows one of the `phrases`, if only fillers come before it.
    fn after_opening(&self, phrases: &str) -> Option<&str> {
        let mut rest = self.clauses.trim_start().trim_start_matches(['请', '請']);
        loop {
            let after = phrases.split('|').find_map(|verb| {
                let after = rest.strip_prefix(verb)?;
                (after.starts_with(' ') || is_unspaced(verb)).then(|| after.trim_start())
            });
            if after.is_some() {
                return after;
            }
            rest = rest.split_once(' ').filter(|(word, _)| is_filler(word))?.1;
        }
    }
}

/// The words of a text that say what it is about, as search sees them.
pub(super) fn subject_of(text: &str) -> BTreeSet<String> {
    let is_telling = |word: &&str| {
        let word = folded(word).replace(',', " ");
        !is_filler(&word) && !GO_ON.split('|').any(|verb| verb == word.trim())
    };
    let words = Vec::from_iter(text.split_whitespace().filter(is_telling));
    mnemo_index::telling_terms(&words.join(" "))
        .into_iter()
        .collect()
}

fn is_filler(words: &str) -> bool {
    let is_listed = |word| word == "," || FILLERS.split(' ').any(|filler| filler == word);
    words.split_whitespace().all(is_listed)
}

/// As "what Claude was doing" does.
fn only_points_back(words: &str) -> bool {
    let is_listed = |word| OF_EARLIER_WORK.split(' ').any(|it| it == word);
    words
        .split_whitespace()
        .all(|word| is_filler(word) || is_listed(word))
}

/// Chinese and Japanese have no spaces, and Korean joins its endings to the verb.
fn is_unspaced(phrase: &str) -> bool {
    phrase.starts_with(|letter| letter >= '\u{3000}')
}

/// Lower case without accents, with `,` for a mark that ends a clause and a space for any other.
fn folded(text: &str) -> String {
    let plain = |letter: char| match letter {
        'à'..='å' => 'a',
        'ç' => 'c',
        'è'..='ë' => 'e',
        'ì'..='ï' => 'i',
        'ñ' => 'n',
        'ò'..='ö' => 'o',
        'ù'..='ü' => 'u',
        'ё' => 'е',
        ',' | '.' | '!' | '?' | ';' | '\n' | '。' | '、' | '，' => ',',
        _ if letter.is_alphanumeric() => letter,
        _ => ' ',
    };
    text.chars()
        .flat_map(char::to_lowercase)
        .map(plain)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_to_go_on_is_told_from_other_uses_of_its_words() {
        let cases = [
            (
                Some(GoingOn::FromEarlier),
                "Where were we?|what did we do last time?|pick up where we left off|ok, what were we working on|Wo waren wir?|Où en étions-nous ?|\
                 sigamos donde lo dejamos|На чём мы остановились?|前回の続きをお願いします|继续上次的工作|어디까지 했지?",
            ),
            (
                Some(GoingOn::Bare),
                "continue|Continue.|please keep going|hi, let's continue|can you carry on?|continue with the tests|\
                 continue, but use tokio|resume the last session|carry on with what Claude was doing|Continue the work Codex started|\
                 mach weiter|continúa por favor|продолжай|続けてください|请继续|계속해줘",
            ),
            (Some(GoingOn::WithSubject), "finish the uploader"),
            (
                None,
                "fix the continue statement|continue statement crashes the parser|\
                 continue is wrong here|the last session expires early|yes|proceeds are rounded",
            ),
        ];
        for (expected, prompts) in cases {
            for prompt in prompts.split('|') {
                assert_eq!(Prompt::read(prompt).going_on(), expected, "{prompt}");
            }
        }
    }

    #[test]
    fn consent_is_no_task() {
        for prompt in [
            "yes",
            "OK, go ahead!",
            "continue",
            "/compact",
            "ja bitte",
            "hello",
            "",
        ] {
            assert!(!Prompt::read(prompt).names_a_task(), "{prompt}");
        }
        for prompt in ["fix the test", "finish the uploader", "/fix issue 12"] {
            assert!(Prompt::read(prompt).names_a_task(), "{prompt}");
        }
    }
}
