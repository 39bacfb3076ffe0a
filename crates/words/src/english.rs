//! English, which turns up among every other language.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use frostem::{Algorithm, Stemmer};

const STOP_WORDS: &str = "a about after all also am an and any are as at be been before being both but by can could did do does doing \
    for from had has have having he her hers him his how i if in into is it its me my of on or our s she should so some t than that \
    the their them then there these they this those to up us was we were what when where which while who whom whose why will with \
    would you your";

/// Each word with the forms that no stemmer finds. Those that are also another word, such as `left`, are not here.
const IRREGULAR: &str = "become became,begin began begun,break broke broken,bring brought,build built,buy bought,catch caught,\
    choose chose chosen,come came,dig dug,draw drew drawn,drink drank drunk,drive drove driven,eat ate eaten,fall fell fallen,\
    feed fed,feel felt,fight fought,find found,fly flew flown,forget forgot forgotten,freeze froze frozen,get got gotten,\
    give gave given,go went gone goes,grow grew grown,hang hung,hear heard,hide hid hidden,hold held,keep kept,know knew known,\
    learn learnt,lend lent,lose lost,make made,mean meant,meet met,pay paid,ride rode ridden,run ran,say said,see saw seen,\
    sell sold,send sent,sing sang sung,sit sat,sleep slept,speak spoke spoken,spend spent,stand stood,steal stole stolen,\
    swim swam swum,take took taken,teach taught,tell told,think thought,throw threw thrown,understand understood,\
    wake woke woken,wear wore worn,win won,write wrote written,child children,foot feet,goose geese,knife knives,man men,\
    mouse mice,person people,shelf shelves,tooth teeth,wife wives,wolf wolves,woman women";

pub fn is_stop_word(word: &str) -> bool {
    static ALL: LazyLock<HashSet<&str>> = LazyLock::new(|| STOP_WORDS.split_whitespace().collect());
    ALL.contains(word)
}

/// A sentence with this word is English: it is common there, and in no other language.
pub fn is_sure(word: &str) -> bool {
    matches!(
        word,
        "the"
            | "and"
            | "with"
            | "you"
            | "your"
            | "that"
            | "this"
            | "what"
            | "from"
            | "they"
            | "their"
            | "there"
    ) || matches!(word, "our" | "it" | "been" | "would" | "she" | "his" | "how" | "when" | "were" | "about")
        || matches!(word, "which" | "does" | "did" | "not")
}

pub fn stem(word: &str) -> String {
    static BASES: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
        let forms = IRREGULAR.split(',').filter_map(|forms| forms.split_once(' '));
        forms.flat_map(|(base, others)| others.split(' ').map(move |form| (form, base))).collect()
    });
    Stemmer::new(Algorithm::English).stem(BASES.get(word).copied().unwrap_or(word)).into()
}
