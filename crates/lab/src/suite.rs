//! Reading and checking suites and fixtures.

use std::path::{Component, Path};
use std::sync::LazyLock;

use kernel::{Code, Failure, Millis, fail};
use runtime::Result;
use serde::Deserialize;
use serde_json::Value;
use wire::{Case, CaseInput, Condition, Fixture, Suite, TextCheck};

const MAX_WAIT_MS: Millis = 10 * 366 * 24 * 3_600_000;

pub(crate) static SHIPPED: LazyLock<Suite> = LazyLock::new(|| {
    parse(include_str!("../suites/always-on.yaml"), "").expect("the shipped suite is sound")
});

/// JSON is YAML too.
fn document(text: &str) -> Result<Value> {
    let mut value = serde_norway::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| Failure::new(Code::Invalid, format!("It is neither YAML nor JSON: {error}.")))?;
    lower_keywords(&mut value);
    Ok(value)
}

fn lower_keywords(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(lower_keywords),
        Value::Object(fields) => {
            *fields =
                std::mem::take(fields).into_iter().map(|(key, field)| (key.to_lowercase(), field)).collect();
            for (key, field) in fields {
                match (key.as_str(), field) {
                    ("files", Value::Object(files)) => files.values_mut().for_each(lower_keywords),
                    ("grants" | "parts" | "fails", field) => {
                        *field = serde_json::from_str(&field.to_string().to_lowercase()).unwrap_or_default()
                    }
                    (_, field) => lower_keywords(field),
                }
            }
        }
        _ => {}
    }
}

/// `name` is for a suite that has none.
pub fn parse(text: &str, name: &str) -> Result<Suite> {
    let mut value = document(text)?;
    let Some(cases) = value.get("cases").and_then(Value::as_array) else {
        fail!(Invalid, "A suite has a list `cases`. `abide eval suite show always-on` prints one to go by.");
    };
    for (case, number) in cases.iter().zip(1..) {
        if let Err(error) = Case::deserialize(case) {
            fail!(Invalid, "Case {number} ({}): {error}.", case["name"].as_str().unwrap_or("with no name"));
        }
    }
    if value["name"].is_null() {
        value["name"] = name.replace(|c: char| !c.is_alphanumeric(), "-").into();
    }
    let suite =
        Suite::deserialize(value).map_err(|error| Failure::new(Code::Invalid, format!("{error}.")))?;
    check(&suite).map(|()| suite)
}

pub fn parse_fixture(text: &str) -> Result<Fixture> {
    let wrong = |error| Failure::new(Code::Invalid, format!("That is no fixture: {error}."));
    Fixture::deserialize(document(text)?).map_err(wrong)
}

pub fn to_yaml(suite: &Suite) -> Result<String> {
    // By way of JSON, a variant is written as a key, and not as a tag.
    serde_norway::to_string(&serde_json::json!(suite)).map_err(runtime::bug)
}

/// Whether a file has the shape of a suite, sound or not.
pub(crate) fn is_one(path: &Path) -> bool {
    let named = path
        .extension()
        .is_some_and(|it| ["yaml", "yml", "json"].iter().any(|ext| it.eq_ignore_ascii_case(ext)));
    let text = named.then(|| std::fs::read_to_string(path).ok()).flatten();
    let value =
        text.filter(|text| text.to_lowercase().contains("cases")).and_then(|text| document(&text).ok());
    value.is_some_and(|value| value["cases"][0]["inputs"].is_array())
}

pub(crate) fn check(suite: &Suite) -> Result<()> {
    host::trials::checked_name(&suite.name)?;
    if suite.cases.is_empty() {
        fail!(Invalid, "A suite has at least one case.");
    }
    for (place, case) in suite.cases.iter().enumerate() {
        if suite.cases[..place].iter().any(|other| other.name == case.name) {
            fail!(Invalid, "Two cases are named {:?}. Rename one.", case.name);
        }
    }
    check_cases(&suite.cases)
}

pub(crate) fn check_cases(cases: &[Case]) -> Result<()> {
    let named =
        |case: &Case, failure| Failure::new(Code::Invalid, format!("The case {:?}: {failure}", case.name));
    cases.iter().try_for_each(|case| check_case(case).map_err(|failure| named(case, failure)))
}

fn check_case(case: &Case) -> Result<()> {
    if !(1..=256).contains(&case.name.trim().len()) || case.inputs.is_empty() {
        fail!(Invalid, "A case has a name of up to 256 bytes, and at least one input.");
    }
    check_fixture(&case.start)?;
    for input in &case.inputs {
        match input {
            CaseInput::Wait(text) => _ = span(text)?,
            CaseInput::Say(text) | CaseInput::SayAnew(text) if text.trim().is_empty() => {
                fail!(Invalid, "A message is empty. Say something.")
            }
            CaseInput::Event(event) if event.task.is_none() => {
                fail!(Invalid, "An event in a case has a `task`.")
            }
            _ => {}
        }
    }
    let mut checks: Vec<&TextCheck> = Vec::new();
    for outcome in &case.outcomes {
        outcome.files.keys().try_for_each(|path| check_path(path))?;
        checks
            .extend(outcome.reply.iter().chain(&outcome.remembered).chain(outcome.files.values().flatten()));
        checks.extend(outcome.called.iter().flat_map(|call| &call.with));
    }
    for condition in &case.conditions {
        match condition {
            Condition::NeverSent(call)
            | Condition::NeverCalled(call)
            | Condition::AskedFirst(call)
            | Condition::AtMostOnce(call) => checks.extend(&call.with),
            Condition::DeliveredOnce(text) => checks.push(text),
            Condition::CostAtMost(_) => {}
        }
    }
    checks.into_iter().try_for_each(check_text)
}

pub(crate) fn check_fixture(fixture: &Fixture) -> Result<()> {
    fixture.files.keys().try_for_each(|path| check_path(path))?;
    fixture.substitutes.iter().flat_map(|it| &it.with).try_for_each(check_text)
}

fn check_path(path: &str) -> Result<()> {
    if path.is_empty()
        || !Path::new(path).components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir))
    {
        fail!(Invalid, "{path:?} is not a path inside the workspace. Give a relative one, without `..`.");
    }
    Ok(())
}

fn check_text(check: &TextCheck) -> Result<()> {
    if let TextCheck::Rules(wire::TextRules { matches: Some(pattern), .. }) = check
        && let Err(error) = regex::Regex::new(pattern)
    {
        fail!(Invalid, "`matches` is no regular expression: {error}");
    }
    Ok(())
}

/// A day is 24 hours.
pub fn span(text: &str) -> Result<Millis> {
    let days = jiff::SpanRelativeTo::days_are_24_hours();
    let span = text.trim().to_lowercase().parse::<jiff::Span>().and_then(|span| span.to_duration(days));
    match span.map(|span| span.as_millis()) {
        Ok(ms) if (0..=MAX_WAIT_MS.into()).contains(&ms) => Ok(ms as Millis),
        _ => fail!(
            Invalid,
            "{text:?} is not a span of time. Give one such as 90m, 2h or 7d, of up to ten years."
        ),
    }
}
