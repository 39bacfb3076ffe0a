//! What a conversation has shown the model, and so what it can copy.

use std::collections::BTreeSet;
use std::sync::Arc;

use kernel::model::{Entry, proposals};
use serde_json::{Map, Value};

/// A server turns each choice into a rule of its grammar. With more than this there are no choices, and any text will do.
const MAX_BYTES: usize = 8 << 10;

#[derive(Default)]
pub(super) struct Seen {
    pub lines: BTreeSet<String>,
    pub reminders: BTreeSet<String>,
}

impl Seen {
    pub fn in_entries(entries: &[Arc<Entry>]) -> Self {
        let mut texts = Vec::new();
        for entry in entries {
            match &**entry {
                Entry::Message(content) => texts.push(content.text.clone()),
                Entry::Exchange { parts, results, .. } => {
                    // A line that the model has written is in a file, though no result shows it.
                    let arguments =
                        proposals(parts).flat_map(|call| serde_json::from_str::<Map<_, _>>(&call.arguments));
                    texts.extend(arguments.flatten().filter_map(|(_, value)| match value {
                        Value::String(text) => Some(text),
                        _ => None,
                    }));
                    texts.extend(results.iter().map(|result| result.content.text.clone()));
                }
            }
        }
        let words =
            texts.iter().flat_map(|text| text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_'));
        Self {
            lines: few(texts.iter().flat_map(|text| text.lines()).filter(|line| !line.trim().is_empty())),
            reminders: few(words.filter(|word| word.starts_with("source_"))),
        }
    }
}

fn few<'a>(texts: impl Iterator<Item = &'a str>) -> BTreeSet<String> {
    let (mut all, mut bytes) = (BTreeSet::new(), 0);
    for text in texts {
        bytes += if all.insert(text.into()) { text.len() } else { 0 };
        if bytes > MAX_BYTES {
            return BTreeSet::new();
        }
    }
    all
}
