//! A person's health, pay or employment: a word for it, in a sentence that speaks of a person.

use super::{Matter, Mention};

/// A cue that ends in `*` stands for every word that starts so.
const CUES: [(Matter, &str); 3] = [
    (
        Matter::Health,
        "diagnosed with,his diagnosis,her diagnosis,their diagnosis,s diagnosis,cancer,chemo*,tumo*,leukemia,lymphoma,diabet*,\
        depression,depressed,anxiety,panic attack*,bipolar,adhd,autis*,dyslexi*,ptsd,ocd,epilep*,dementia,alzheimer*,parkinson*,sclerosis,\
        hiv,covid,migraine*,insomnia,asthma,crohn*,arthritis,a stroke,heart attack,heart condition,chronic pain,chronic illness,illness,disorder,disease,\
        disability,pregnan*,miscarriage,ivf,surgery,in hospital,in the hospital,hospitali*,therapist,in therapy,psychiatr*,medication*,antidepressant*,\
        rehab,addiction,alcoholi*,burnout,burned out,burnt out,mental health,health issue*,health problem*,sick leave,medical leave,off sick,out sick,\
        is sick,maternity leave,paternity leave,parental leave,weight loss,overweight",
    ),
    (
        Matter::Pay,
        "salary,wage,wages,earns,earning,is paid,gets paid,was paid,a raise,pay raise,pay rise,pay cut,paycheck,base pay,his pay,her pay,s pay,\
        his bonus,her bonus,s bonus,signing bonus,bonus of,compensation is,total comp*,day rate,daily rate,hourly rate,severance,stock options,\
        equity grant,charges an hour,charges per hour,charges a day,charges per day,bills an hour,bills a day,rsus,underpaid,overpaid",
    ),
    (
        Matter::Employment,
        "was fired,got fired,being fired,be fired,been fired,laid off,layoff*,be let go,was let go,being let go,been let go,made redundant,resigned,resigning,\
        resignation,is quitting,to quit her,to quit his,leaving the company,left the company,leaves the company,her notice,his notice,gave notice,notice period,\
        performance improvement plan,on a pip,performance review,on probation,disciplinary,written warning,hr complaint,harassment,demoted to,\
        up for promotion,passed over for,job offer,interviewing at,interviewing with,interviewing elsewhere,job hunting,new job,work visa,work permit,\
        contract ends,contract will not be renewed,underperform*",
    ),
];

const PEOPLE: &str = " he she his her him i my colleague coworker teammate manager boss wife husband partner spouse son daughter mother father intern contractor ";
/// What follows a person's name.
const VERBS: &str = " s is was has had got gets earns makes will takes took left leaves resigned suffers needs wants goes went starts started just recently said told gave asked ";
/// Capitalised, and nobody's name.
const NO_NAMES: &str = " the this that it its there here a an each every no any what which who why when we they you if and but so all one nothing everything ";
/// With one of these, a sentence is about software.
const SOFTWARE: &str = " event events hook hooks webhook timer alert alarm trigger callback signal cron field fields column columns table schema endpoint enum \
    dataset model classifier fixture fixtures api form validation query queries request cache index ";

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ')
        .any(|known| !known.is_empty() && known.eq_ignore_ascii_case(word))
}

pub(super) fn find(title: &str, text: &str) -> Vec<Mention> {
    let mut is_fenced = false;
    let prose = text.lines().filter(|line| {
        is_fenced ^= line.trim_start().starts_with("```");
        !is_fenced
    });
    // A hard-wrapped sentence goes on in lower case.
    let mut sentences = format!("{title}\n");
    for line in prose {
        sentences.push(if line.trim_start().starts_with(char::is_lowercase) {
            ' '
        } else {
            '\n'
        });
        sentences.extend(line.split('`').step_by(2));
    }
    let (mut found, mut is_on_a_person) = (Vec::new(), false);
    for sentence in sentences.split('\n').flat_map(|line| line.split(". ")) {
        let words: Vec<&str> = sentence
            .split(|letter: char| !letter.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect();
        let spaced = spaced(&words);
        let has = |cue: &str| place_of(cue, &spaced).is_some();
        let is_cue = |word: &str| {
            CUES.iter()
                .any(|(_, cues)| cues.split(',').any(|cue| cue.eq_ignore_ascii_case(word)))
        };
        let is_name = |word: &str| {
            let mut letters = word.chars();
            letters.next().is_some_and(char::is_uppercase)
                && word.len() > 1
                && letters.all(char::is_lowercase)
                && !is_among(NO_NAMES, word)
                && !is_cue(word)
        };
        // A clause on software has no say in what the one beside it tells of a person.
        let clauses = words
            .split(|word| ["and", "but"].contains(word))
            .filter(|clause| !clause.iter().any(|word| is_among(SOFTWARE, word)));
        let clauses: Vec<String> = clauses.map(self::spaced).collect();
        let cues = CUES
            .iter()
            .flat_map(|(matter, cues)| cues.split(',').map(move |cue| (*matter, cue)));
        let cues: Vec<(Matter, &str)> = cues
            .filter(|(_, cue)| clauses.iter().any(|clause| place_of(cue, clause).is_some()))
            .collect();
        // A line such as "Salary: 90k" or "Diagnosed with asthma" is about whom the title or the line before it names.
        let is_label = sentence
            .split_once(':')
            .is_some_and(|(label, _)| label.split_whitespace().count() <= 3);
        let has_figure = sentence.contains(|letter: char| letter.is_ascii_digit());
        let lacks_subject = |(matter, cue): &(Matter, &str)| {
            let before = place_of(cue, &spaced).map_or("?", |at| &spaced[..at]);
            before
                .split_whitespace()
                .all(|word| is_among(VERBS, word) || is_among("a on now currently", word))
                && (*matter != Matter::Pay || has_figure)
        };
        let goes_on = is_label || cues.iter().any(lacks_subject);
        let is_named = words.windows(2).any(|pair| is_name(pair[0]) && is_among(VERBS, pair[1]))
    || (words.len() <= 3 || is_label) && words.first().is_some_and(|first| is_name(first))
    // With two cues, a name needs no capital.
    || cues.len() > 1 && matches!(words[..], [first, verb, ..] if !is_among(NO_NAMES, first) && is_among(VERBS, verb));
        let has_person = is_named
            || words.iter().any(|word| is_among(PEOPLE, word))
            || has("the user is")
            || has("the user has")
            || has("the user was");
        if has_person || (goes_on && is_on_a_person) {
            found.extend(cues.iter().map(|&(matter, _)| Mention {
                matter,
                text: words.join(" ").to_lowercase(),
            }));
        }
        is_on_a_person = has_person || (is_on_a_person && (goes_on || words.is_empty()));
    }
    found
}

/// In lower case and between spaces. Figures are left out, so that "a 12% raise" is "a raise".
fn spaced(words: &[&str]) -> String {
    let words = words
        .iter()
        .filter(|word| !word.starts_with(|letter: char| letter.is_ascii_digit()));
    format!(
        " {} ",
        Vec::from_iter(words.copied()).join(" ").to_lowercase()
    )
}

fn place_of(cue: &str, spaced: &str) -> Option<usize> {
    let (stem, end) = cue.strip_suffix('*').map_or((cue, " "), |stem| (stem, ""));
    let mut places = spaced.match_indices(stem).map(|(at, _)| at);
    places.find(|&at| spaced[..at].ends_with(' ') && spaced[at + stem.len()..].starts_with(end))
}
