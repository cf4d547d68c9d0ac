//! English word forms that no stemmer connects.

use std::sync::LazyLock;

use foldhash::HashMap;

/// Each word, then its forms. Those that are as often another word are left out: "left", "led",
/// "bit", "bound", "ground", "rose".
const WORDS: &str = "become became,begin began begun,bend bent,blow blew blown,break broke broken,\
    bring brought,build built,burn burnt,buy bought,catch caught,child children,choose chose chosen,\
    come came,deal dealt,dig dug,draw drew drawn,drink drank drunk,drive drove driven,eat ate eaten,\
    fall fell fallen,feed fed,feel felt,fight fought,find found,fly flew flown,foot feet,\
    forbid forbade forbidden,forget forgot forgotten,freeze froze frozen,get got gotten,\
    give gave given,go goes went gone,grow grew grown,half halves,hang hung,hear heard,\
    hide hid hidden,hold held,index indices,keep kept,knife knives,know knew known,learn learnt,\
    lend lent,lose lost,make made,man men,matrix matrices,mean meant,meet met,mouse mice,\
    override overrode overridden,overwrite overwrote overwritten,pay paid,rebuild rebuilt,\
    rerun reran,resend resent,rewrite rewrote rewritten,ride rode ridden,rise risen,run ran,\
    say said,see saw seen,seek sought,sell sold,send sent,shake shook shaken,shelf shelves,\
    shoot shot,show shown,shrink shrank shrunk,sing sang sung,sleep slept,speak spoke spoken,\
    spend spent,spin spun,stand stood,steal stole stolen,stick stuck,sweep swept,swim swam swum,\
    take took taken,teach taught,tear tore torn,tell told,think thought,throw threw thrown,\
    tooth teeth,understand understood,undo undid undone,vertex vertices,wake woke woken,\
    wear wore worn,win won,withdraw withdrew withdrawn,woman women,write wrote written";

static BASES: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let words = WORDS.split(',').filter_map(|word| word.split_once(' '));
    words
        .flat_map(|(base, forms)| forms.split(' ').map(move |form| (form, base)))
        .collect()
});

/// "buy" for "bought". A regular word is its own base.
pub(super) fn base(folded: &str) -> &str {
    BASES.get(folded).copied().unwrap_or(folded)
}

/// The irregular forms whose base starts with `stem`, and so those that may have it as their stem.
pub(super) fn forms(stem: &str) -> impl Iterator<Item = &'static str> {
    // The stem of "fly" is "fli".
    let start = stem.strip_suffix('i').unwrap_or(stem);
    let near = move |base: &str| base.starts_with(start) && base.len() <= stem.len() + 1;
    BASES
        .iter()
        .filter_map(move |(form, base)| near(base).then_some(*form))
}

#[cfg(test)]
mod tests {
    use super::super::words::stem;
    use super::*;

    #[test]
    fn every_form_is_found_from_its_stem() {
        for (form, base) in BASES.iter() {
            assert_eq!(stem(form), stem(base));
            assert!(forms(&stem(form)).any(|found| found == *form), "{form}");
        }
    }
}
