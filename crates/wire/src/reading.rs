//! Readers of one payload. They are pure, and look at no other line.

use kernel::model::{Part, said};
use kernel::price::Price;
use kernel::record::{ModelReturned, Record, RequestOutcome};
use kernel::run::Who;
use kernel::{Code, Failure, Locator, Millis, Remedy, Seq};
use serde_json::Value;

use crate::{Note, Output, Used};

const HEAD_LINES: usize = 12;
const HEAD_BYTES: usize = 2048;

pub fn said_in(parts: &[Part]) -> Option<String> {
    Some(said(parts)).filter(|text| !text.is_empty())
}

pub fn thought_in(parts: &[Part]) -> Option<String> {
    let thoughts: Vec<&str> = parts
        .iter()
        .filter_map(|part| match part {
            Part::Thought { text, .. } if !text.is_empty() => Some(text.as_str()),
            _ => None,
        })
        .collect();
    (!thoughts.is_empty()).then(|| thoughts.join("\n\n"))
}

pub fn used_in(returned: &ModelReturned) -> Option<Used> {
    returned.charge.usage.map(|usage| Used {
        input: usage.input,
        output: usage.output,
        cached: usage.cached,
        cache_write: usage.cache_write,
        first_us: returned.first_us,
        took_us: Some(returned.took_us),
    })
}

pub fn output_in(text: &str, pinned: Option<Locator>) -> Output {
    let whole_lines: usize = text.split_inclusive('\n').take(HEAD_LINES).map(str::len).sum();
    let (head, rest) = text.split_at(text.floor_char_boundary(whole_lines.min(HEAD_BYTES)));
    let (head, rest) = match head.strip_suffix('\n') {
        Some(head) => (head, rest),
        None => (head, rest.strip_prefix('\n').unwrap_or(rest)),
    };
    Output { head: head.to_owned(), cut: rest.lines().count() as u32, pinned }
}

/// Arguments as a person would read them: `name: value`, with strings unescaped.
pub fn arguments_in(json: &str) -> Output {
    let Ok(Value::Object(arguments)) = serde_json::from_str(json) else {
        return output_in(json, None);
    };
    let lines: Vec<String> = arguments
        .iter()
        .map(|(name, value)| match value {
            Value::String(text) => format!("{name}: {text}"),
            other => format!("{name}: {other}"),
        })
        .collect();
    output_in(&lines.join("\n"), None)
}

/// One that has been erased is none.
pub fn remedy_in(
    stored: Option<Locator>,
    text: impl Fn(&Locator) -> Result<String, Failure>,
) -> Result<Option<Remedy>, Failure> {
    Ok(stored.as_ref().map(text).transpose()?.and_then(|json| serde_json::from_str(&json).ok()))
}

/// The note that a line makes by itself, if it makes one. `text` reads stored content.
pub fn note_of(
    record: Record,
    author: &Who,
    t: Millis,
    at: Seq,
    text: impl Fn(&Locator) -> Result<String, Failure>,
) -> Result<Option<Note>, Failure> {
    let failure = |error: &kernel::record::Fault| {
        serde_json::from_str(&text(&error.detail)?)
            .map_err(|cause| Failure::new(Code::Storage, cause.to_string()))
    };
    Ok(Some(match record {
        Record::SteerReceived { source, from, text: said } => Note::Arrived {
            from,
            said: Some(text(&said)?),
            by: source,
            t,
            kind: None,
            session: None,
            handback: None,
            at,
        },
        Record::SignalWaitStarted { on, until } => Note::AwaitingReply { on, until, t, ended: None, at },
        Record::CheckpointCommitted { oid } => Note::Checkpointed { oid, at },
        Record::SpeechPlayed { ms, whole, .. } => Note::Played { ms, whole, at },
        Record::RetrievalGiven { operation, hits } => Note::Given { operation, hits, at },
        Record::TextErased { .. } => Note::Erased { at },
        Record::ChangesDiscarded { count } => Note::Discarded { count, at },
        Record::StepFailed { error, .. } => Note::Refused { error: failure(&error)?, retry_at: None, at },
        Record::AttemptFailed { error, retry_at, .. } => {
            Note::Refused { error: failure(&error)?, retry_at: Some(retry_at), at }
        }
        Record::ApprovalRequested { operation, questions } => {
            Note::Waiting { operation, questions, t, answered: None, decision: None, at }
        }
        Record::Remarked { text: said, waiting, remedy } => {
            Note::Remark { text: text(&said)?, waiting, remedy: remedy_in(remedy, &text)?, at }
        }
        Record::StepCommitted { note: Some(note), .. } => Note::Decided { text: text(&note)?, at },
        Record::RequestClosed { outcome: RequestOutcome::Refused, .. } if *author != Who::Host => {
            Note::Declined { at }
        }
        Record::RunMarked { operation } => Note::Marked { operation, at },
        Record::RunControlled { control, action } => {
            Note::Controlled { control, action, by: author.clone(), t, at }
        }
        Record::OutputWithheld { control, .. } => Note::Withheld { control, at },
        _ => return Ok(None),
    }))
}

pub fn assumption(model: &str, Price { input, output, .. }: &Price) -> String {
    format!(
        "{model} has no known price, so limits count {input} for a million tokens in and {output} out. If it runs on \
         a machine of your own, set its price to 0."
    )
}

/// The start of the first line that has any text, with an ellipsis if there is more.
pub fn title_in(text: &str) -> String {
    let text = ["\n[image cas:", "\n[transcript of cas:"]
        .iter()
        .fold(text, |text, mark| text.split(mark).next().unwrap_or(text));
    let text = match text.split_once(kernel::text::ATTACHED) {
        // A file that came alone gives its name, which follows a digest.
        Some(("", attached)) => {
            attached.split(']').next().and_then(|it| it.split_once('-')).map_or(text, |it| it.1)
        }
        Some((typed, _)) => typed,
        None => text,
    };
    let title: String = text.trim().lines().next().unwrap_or_default().chars().take(160).collect();
    if title.len() < text.trim().len() { title + "…" } else { title }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_head_has_twelve_lines_and_counts_the_rest() {
        let text: String = (1..=20).map(|n| format!("{n}\n")).collect();
        let output = output_in(&text, None);
        assert_eq!((output.head.lines().last(), output.cut), (Some("12"), 8));
        assert_eq!(output_in("one\n", None), Output { head: "one".into(), cut: 0, pinned: None });
    }

    #[test]
    fn a_long_line_is_cut_between_characters() {
        let output = output_in(&"字".repeat(1000), None);
        assert_eq!((output.head.len(), output.cut), (2046, 1));
    }
}
