//! Reading and checking suites and fixtures.

use std::fmt::Display;
use std::path::{Component, Path};
use std::sync::LazyLock;

use features::trials;
use kernel::{Code, Failure, Millis, fail};
use runtime::Result;
use serde::Deserialize;
use serde_json::Value;
use wire::{Case, CaseInput, Condition, Fixture, Suite, TextCheck};

const MAX_WAIT_MS: Millis = 10 * 366 * 24 * 3_600_000;

pub(crate) static SHIPPED: LazyLock<[Suite; 2]> = LazyLock::new(|| {
    [include_str!("../suites/everyday.yaml"), include_str!("../suites/always-on.yaml")]
        .map(|text| parse(text, "").expect("a shipped suite is sound"))
});

/// JSON is YAML too. A key that is given twice is refused, since the second would hide the first.
fn document(text: &str) -> Result<Value> {
    let wrong =
        |error: &dyn Display| Failure::new(Code::Invalid, format!("It is neither YAML nor JSON: {error}."));
    let yaml: serde_norway::Value =
        serde_norway::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| wrong(&error))?;
    let mut value = serde_json::to_value(yaml).map_err(|error| wrong(&error))?;
    tidy(&mut value).map(|()| value)
}

/// Makes keywords as the wire has them.
fn tidy(value: &mut Value) -> Result<()> {
    let fields = match value {
        Value::Array(items) => return items.iter_mut().try_for_each(tidy),
        Value::Object(fields) => fields,
        _ => return Ok(()),
    };
    for (key, mut field) in std::mem::take(fields) {
        let key = key.to_lowercase();
        match (key.as_str(), &mut field) {
            ("files", Value::Object(files)) => files.values_mut().try_for_each(tidy)?,
            ("grants" | "parts" | "fails", field) => {
                *field = serde_json::from_str(&field.to_string().to_lowercase().replace('-', "_"))
                    .unwrap_or_default()
            }
            ("contains" | "lacks", field @ Value::String(_)) => *field = Value::Array(vec![field.take()]),
            ("reply" | "remembered" | "judge" | "with" | "equals" | "matches", Value::Null) => {
                fail!(
                    Invalid,
                    "`{key}` has no value, so it would check nothing. Put a text that begins with # in quotes."
                )
            }
            (_, field) => tidy(field)?,
        }
        if fields.insert(key.clone(), field).is_some() {
            fail!(Invalid, "`{key}` is given twice in one place. Join the two.");
        }
    }
    Ok(())
}

/// `name` is for a suite that has none.
pub fn parse(text: &str, name: &str) -> Result<Suite> {
    let mut value = document(text)?;
    let Some(cases) = value.get("cases").and_then(Value::as_array) else {
        fail!(Invalid => kernel::Remedy::See(kernel::Things::Suites), "A suite has a list `cases`. The suite `everyday` is one to go by.");
    };
    for (case, number) in cases.iter().zip(1..) {
        if let Err(error) = serde_path_to_error::deserialize::<_, Case>(case) {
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
    serde_path_to_error::deserialize(document(text)?).map_err(wrong)
}

pub fn to_yaml(suite: &Suite) -> Result<String> {
    // By way of JSON, a variant is written as a key, and not as a tag.
    serde_norway::to_string(&serde_json::json!(suite)).map_err(runtime::bug)
}

/// Whether a file has the shape of a suite, sound or not. It may be an editor's copy, such as `cases.yaml.bak`.
pub(crate) fn is_one(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let named = [".yaml", ".yml", ".json"].iter().any(|ending| name.contains(ending));
    let text = named.then(|| std::fs::read_to_string(path).ok()).flatten().map(|text| text.to_lowercase());
    let value = text
        .filter(|text| text.contains("cases"))
        .and_then(|text| serde_norway::from_str::<Value>(text.trim_start_matches('\u{feff}')).ok());
    value.is_some_and(|value| value["cases"][0]["inputs"].is_array())
}

pub(crate) fn check(suite: &Suite) -> Result<()> {
    trials::checked_name(&suite.name)?;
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
