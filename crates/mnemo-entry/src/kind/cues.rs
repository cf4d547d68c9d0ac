//! The English words, and the shapes of text, that speak for each kind.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::Kind;

/// Each kind's strong cues, which count twice, and its weak ones.
const WORDS: [(Kind, &str, &str); 6] = [
    (
        Kind::Preference,
        "prefers,preference,preferences,preferred,likes,dislikes,hates,wants,favours,favors,\
         i prefer,i like,i want,annoyed,annoying,tone,terse,concise,verbose,emoji,emojis",
        "prefer,user,he,she,me,i,asked,replies,reply,response,responses,answer,answers,explain,\
         summary,summaries,language",
    ),
    (
        Kind::Pattern,
        "always,never,convention,conventions,workflow,guidelines,rule,rules,style,pattern,patterns",
        "must,before,after,every,each,avoid,do not,don't,should,when,test,tests",
    ),
    (
        Kind::Decision,
        "decided,decision,decisions,chose,chosen,choice,agreed,opted,picked,adopted,rejected,settled,\
         went with,ruled out,trade-off,tradeoff,out of scope,on purpose,deliberately,we will,adr",
        "instead,rather than,will,keep,stay,stays,replace,replacing,switch,switched,drop,dropped,\
         deprecate,postpone,deferred,freeze,use,over",
    ),
    (
        Kind::Discovery,
        "root cause,turns out,turned out,caused,gotcha,gotchas,quirk,quirks,workaround,bug,flaky,\
         discovered,found,learned,lessons,silently,fails,crash,crashes,leak,deadlock,hangs,breaks,\
         outage,incident,debugging,measured,pitfall",
        "fail,failed,failure,error,problem,issue,fixed,slow,broken,actually,wrong,missing,ignores,\
         because,but,does not,doesn't,cannot,only,when",
    ),
    (
        Kind::Config,
        "config,configuration,configured,setup,environment,env,port,ports,localhost,toolchain,\
         commands,stack,versions,installed,region,namespace,bucket,macos,ubuntu,wsl,zsh,homebrew",
        "settings,version,install,server,host,ssh,path,url,docker,npm,pnpm,node,python,deploy,\
         deployed,deployment,deploys,staging,production,build,database,default,defaults,set,runs,\
         shell,machine,laptop,editor,cluster,dns,proxy,ci",
    ),
    (
        Kind::Manual,
        "status,progress,todo,next steps,roadmap,overview,session,deadline,goals,summary,glossary",
        "done,remaining,pending,plan,meeting,shipped",
    ),
];

const VARIABLE: &str = "a variable";
const NUMBER: &str = "a version or address";
const PATH: &str = "a path";
/// Cues that are no words. All speak for [`Kind::Config`].
pub(super) const SHAPES: [&str; 3] = [VARIABLE, NUMBER, PATH];

type Cue = (&'static str, Kind, u32);

static BY_FIRST_WORD: LazyLock<HashMap<&[u8], Vec<Cue>>> = LazyLock::new(|| {
    let mut table: HashMap<_, Vec<_>> = HashMap::new();
    for (kind, strong, weak) in WORDS {
        for (list, weight) in [(strong, 2), (weak, 1)] {
            for cue in list.split(',') {
                let first = cue.as_bytes().split(|byte| !in_word(*byte)).next();
                let cues = table.entry(first.unwrap_or_default()).or_default();
                cues.push((cue, kind, weight));
            }
        }
    }
    table
});

fn in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// For each kind: its score, and its strongest cue with that cue's weight.
#[derive(Default)]
pub(super) struct Scores([(u32, u32, Option<&'static str>); Kind::ALL.len()]);

impl Scores {
    pub(super) fn of(&self, kind: Kind) -> u32 {
        self.0[kind as usize].0
    }

    pub(super) fn strongest(&self, kind: Kind) -> Option<&'static str> {
        self.0[kind as usize].2
    }

    /// Counts the cues in the first `most` bytes of `text`, each `times` over.
    pub(super) fn read(&mut self, text: &str, most: usize, times: u32) {
        let text = &text.as_bytes()[..text.len().min(most)];
        let lower = text.to_ascii_lowercase();
        let mut start = 0;
        for word in lower.split(|byte| !in_word(*byte)) {
            let (rest, written) = (&lower[start..], &text[start..start + word.len()]);
            let before = &lower[..start];
            start += word.len() + 1;
            if word.is_empty() {
                continue;
            }
            for &(cue, kind, weight) in BY_FIRST_WORD.get(word).into_iter().flatten() {
                let after = rest.strip_prefix(cue.as_bytes());
                if after.is_some_and(|after| !after.first().copied().is_some_and(in_word)) {
                    self.add(cue, kind, weight * times);
                }
            }
            if let Some((shape, weight)) = shape(before, written, &rest[word.len()..]) {
                self.add(shape, Kind::Config, weight);
            }
        }
    }

    fn add(&mut self, cue: &'static str, kind: Kind, weight: u32) {
        let (score, heaviest, strongest) = &mut self.0[kind as usize];
        *score += weight;
        if weight > *heaviest {
            (*heaviest, *strongest) = (weight, Some(cue));
        }
    }
}

fn shape(before: &[u8], word: &[u8], after: &[u8]) -> Option<(&'static str, u32)> {
    let shouted = || word.contains(&b'_') && !word.iter().any(u8::is_ascii_lowercase);
    match (before, after) {
        (_, [b'=', ..]) => Some((VARIABLE, 2)),
        _ if shouted() => Some((VARIABLE, 2)),
        (_, [b'.' | b':', next, ..]) if next.is_ascii_digit() => Some((NUMBER, 1)),
        ([.., b' ' | b'`' | b'~', b'/' | b'.'] | [.., b'~', b'/', b'.'], _) => Some((PATH, 1)),
        _ => None,
    }
}
