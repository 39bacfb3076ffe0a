//! What differs between two runs that did the same: ids, digests and times.

use std::sync::LazyLock;

use regex::Regex;

static NAMES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\b(?:[a-z]+_[0-9a-hjkmnp-tv-z]{18}|[0-9a-f]{40})\b")
        .expect("this is a regular expression")
});

static TIMES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)(?:[A-Z][a-z]{2} )?\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d+)?")
        .expect("this is a regular expression")
});

pub fn masked(text: &str) -> String {
    TIMES.replace_all(&NAMES.replace_all(text, "<id>"), "<time>").into_owned()
}

/// Two texts that are the same when masked have theirs in the same places.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    NAMES.find_iter(text).map(|found| found.as_str())
}
