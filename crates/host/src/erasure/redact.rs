//! Finds copies of erased text, also where JSON has escaped them, and takes them out.

use aho_corasick::{AhoCorasick, MatchKind};
use kernel::{Code, Failure};
use serde_json::Value;
use store::erase::ERASED;

use crate::Result;
use crate::retrieval::hits;

/// Anything shorter than these turns up by chance: anywhere, as a sentence, and where the text is known to have been.
const LEAST_SECRET: usize = 12;
const LEAST_SENTENCE: usize = 16;
const LEAST_TEXT: usize = 4;

pub(super) struct Redactor(AhoCorasick);

fn bare(text: &str) -> &str {
    text.trim().trim_end_matches(['.', '!', '?', '。', '！', '？']).trim_end()
}

/// A short word in lower case, as a field's value, says what shape the JSON has.
fn is_name(text: &str) -> bool {
    text.len() < LEAST_SECRET && text.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_')
}

impl Redactor {
    /// For whole texts, wherever they are.
    pub fn of_secrets(texts: &[String]) -> Result<Option<Self>> {
        Self::new(texts.iter().map(|text| bare(text)).filter(|text| text.len() >= LEAST_SECRET))
    }

    /// For texts, their parts that a prompt shows, and each of their sentences.
    pub fn of_sentences(texts: &[String]) -> Result<Option<Self>> {
        let wholes = texts.iter().flat_map(|text| [bare(text), bare(hits::shown(text))]);
        let lines = texts.iter().flat_map(|text| text.split(['\n', '。', '！', '？']));
        let sentences = lines
            .flat_map(|line| line.split(". "))
            .flat_map(|it| it.split("! "))
            .flat_map(|it| it.split("? "))
            .map(bare);
        Self::new(
            wholes
                .filter(|text| text.len() >= LEAST_TEXT)
                .chain(sentences.filter(|text| text.len() >= LEAST_SENTENCE)),
        )
    }

    fn new<'a>(texts: impl Iterator<Item = &'a str>) -> Result<Option<Self>> {
        let escaped = |text: &String| {
            let quoted = store::sql::json(text);
            Some(quoted[1..quoted.len() - 1].to_owned())
        };
        let forms = |text: &str| std::iter::successors(Some(text.to_owned()), escaped).take(3);
        let forms: std::collections::BTreeSet<String> =
            texts.filter(|text| !ERASED.contains(text)).flat_map(forms).collect();
        let finder = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .match_kind(MatchKind::LeftmostLongest)
            .build(&forms);
        let finder = finder.map_err(|error| {
            Failure::new(Code::TooLarge, format!("That is too much to erase at once: {error}."))
        })?;
        Ok((!forms.is_empty()).then_some(Self(finder)))
    }

    /// What is left of a text that holds a copy. JSON stays JSON, of the same shape.
    pub fn redact(&self, text: &str) -> Option<String> {
        if text.starts_with("data:") || !self.0.is_match(text) {
            return None;
        }
        let left = match serde_json::from_str::<Value>(text) {
            Ok(mut value) if !value.is_number() && !value.is_boolean() => {
                let before = value.clone();
                self.redact_strings(&mut value);
                if value == before { text.into() } else { value.to_string() }
            }
            _ => {
                let mut left = String::new();
                self.0.replace_all_with(text, &mut left, |found, _, left| {
                    // A short text inside a longer word is not a copy.
                    let joined = |c: Option<char>| c.is_some_and(|c| c.is_ascii_alphanumeric() || c == '_');
                    let within_word = joined(text[..found.start()].chars().next_back())
                        || joined(text[found.end()..].chars().next());
                    *left +=
                        if within_word && found.len() < LEAST_SECRET { &text[found.range()] } else { ERASED };
                    true
                });
                left
            }
        };
        (left != text).then_some(left)
    }

    fn redact_strings(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.redact(text).unwrap_or_else(|| std::mem::take(text)),
            Value::Array(items) => items.iter_mut().for_each(|item| self.redact_strings(item)),
            Value::Object(fields) => {
                let said = fields.iter_mut().filter(|(_, field)| !field.as_str().is_some_and(is_name));
                said.for_each(|(_, field)| self.redact_strings(field));
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
}
