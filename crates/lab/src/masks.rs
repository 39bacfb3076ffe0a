//! What differs between two runs that did the same: ids, digests and times.

use std::sync::LazyLock;

use regex::Regex;

static NAMES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\b(?:[a-z]+_[0-9a-hjkmnp-tv-z]{18}|[0-9a-f]{40})\b")
        .expect("this is a regular expression")
});

static TIMES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)(?:[A-Z][a-z]{2,8} )?\d{4}-\d\d-\d\d[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?")
        .expect("this is a regular expression")
});

static PLACE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\n\n# (?:Your reach|Where you are|Workspace|Profile:.*)(?:\n.+)*")
        .expect("this is a regular expression")
});

/// The tools that are offered only in a chat, or with a provider.
pub const TOOLS_OF_A_PLACE: &[&str] = &["send_file", "search"];

/// Without what the default program says of the chat, the folder and the profile, which are others in a trial.
pub fn placeless(instructions: &str) -> String {
    masked(&PLACE.replace_all(instructions, ""))
}

/// Without the line that says when it was said, which a message of an earlier release lacks.
pub fn undated(message: &str) -> &str {
    let is_time = |line: &str| line.starts_with('[') && masked(line) == "[<time>]";
    message.split_once('\n').filter(|(first, _)| is_time(first)).map_or(message, |(_, rest)| rest)
}

pub fn masked(text: &str) -> String {
    TIMES.replace_all(&NAMES.replace_all(text, "<id>"), "<time>").into_owned()
}

/// Two texts that are the same when masked have theirs in the same places.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    NAMES.find_iter(text).map(|found| found.as_str())
}
