//! A model's arguments, as they were meant. Only what has one reading is changed, and the schema still judges the rest.

use serde_json::Map;
use store::prelude::*;

/// What models call an argument, from the tools that they were trained on.
const OTHER_NAMES: &[(&str, &[&str])] = &[
    ("path", &["file", "filepath", "filename", "targetfile", "dir", "directory", "folder"]),
    ("content", &["contents", "text", "filetext"]),
    ("old", &["oldstring", "oldstr", "oldtext"]),
    ("new", &["newstring", "newstr", "newtext"]),
    ("all", &["replaceall"]),
    ("from_line", &["startline"]),
    ("to_line", &["endline"]),
    ("command", &["cmd"]),
    ("timeout", &["timeoutseconds", "timeoutsecs"]),
    ("background", &["runinbackground", "isbackground"]),
    ("url", &["uri", "link"]),
    ("pattern", &["query", "regex"]),
    ("query", &["q", "search"]),
    ("text", &["content", "fact", "message"]),
    ("task", &["text", "message", "prompt"]),
    ("at", &["time", "when"]),
    ("code", &["script"]),
    ("operation", &["id", "operationid"]),
    ("source", &["id", "sourceid"]),
    ("concern", &["id", "concernid"]),
    ("id", &["memory", "memoryid"]),
];

/// These say why a call is made, and change nothing about it.
const REMARKS: &str = "comment commentary context description explanation goal intent justification label name note notes \
                       purpose rationale reason reasoning summary think thinking thought thoughts title why";

/// `closed` says that the tool takes only what its schema names, unless that schema says otherwise.
pub(super) fn mend(tool: &str, schema: &Value, args: &mut Value, closed: bool) -> Result<()> {
    coerce(schema, args);
    let (Some(known), Value::Object(given)) = (schema["properties"].as_object(), args) else { return Ok(()) };
    if !schema["additionalProperties"].as_bool().map_or(closed, |open| !open) {
        return Ok(());
    }
    rename(known, given);
    let is_remark = |name: &str| known.is_empty() || REMARKS.split(' ').any(|it| it == letters(name));
    given.retain(|name, value| known.contains_key(name) || !(is_remark(name) || says_nothing(value)));
    // Running without it, as without a `cwd` or a `dry_run`, could do what was not meant.
    if let Some(name) = given.keys().find(|name| !known.contains_key(*name)) {
        let names: Vec<&str> = known.keys().map(String::as_str).collect();
        fail!(
            Invalid,
            "{tool} has no argument `{name:.64}`, so nothing ran. It takes: {}.",
            names.join(", ")
        );
    }
    Ok(())
}

fn letters(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

fn says_nothing(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(set) => !set,
        Value::Number(_) => false,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
    }
}

fn rename(known: &Map<String, Value>, given: &mut Map<String, Value>) {
    for stray in given.keys().filter(|name| !known.contains_key(*name)).cloned().collect::<Vec<_>>() {
        let written = letters(&stray);
        let is_meant = |name: &str| {
            letters(name) == written
                || OTHER_NAMES.iter().any(|(own, others)| *own == name && others.contains(&&*written))
        };
        if let Some((name, schema)) =
            known.iter().find(|(name, _)| !given.contains_key(*name) && is_meant(name))
            && let Some(mut value) = given.shift_remove(&stray).filter(|value| !value.is_null())
        {
            coerce(schema, &mut value);
            given.insert(name.clone(), value);
        }
    }
}

/// The types that a schema allows. With none, it allows any.
fn types(schema: &Value) -> Vec<&str> {
    match (&schema["type"], schema["anyOf"].as_array()) {
        (Value::String(one), _) => vec![one],
        (Value::Array(several), _) => several.iter().filter_map(Value::as_str).collect(),
        (_, Some(choices)) if choices.iter().all(|it| !types(it).is_empty()) => {
            choices.iter().flat_map(types).collect()
        }
        _ => Vec::new(),
    }
}

fn has_type(value: &Value, types: &[&str]) -> bool {
    types.is_empty()
        || types.iter().any(|name| match value {
            Value::Null => *name == "null",
            Value::Bool(_) => *name == "boolean",
            Value::Number(number) => *name == "number" || (*name == "integer" && !number.is_f64()),
            Value::String(_) => *name == "string",
            Value::Array(_) => *name == "array",
            Value::Object(_) => *name == "object",
        })
}

/// What else a value may stand for, the likeliest first.
fn readings(value: &Value) -> impl Iterator<Item = Value> + use<> {
    let unquoted = value.as_str().and_then(|text| {
        serde_json::from_str::<Value>(text).or_else(|_| serde_json::from_str(&text.to_lowercase())).ok()
    });
    let number = unquoted.as_ref().unwrap_or(value).as_f64();
    let whole = number.filter(|it| it.fract() == 0.0 && it.abs() < 1e15).map(|it| Value::from(it as i64));
    let quoted = (!value.is_null() && !value.is_array()).then(|| value.to_string().into());
    let listed = (!value.is_null()).then(|| Value::Array(vec![value.clone()]));
    [unquoted, whole, quoted, listed].into_iter().flatten()
}

fn coerce(schema: &Value, value: &mut Value) {
    let allowed = types(schema);
    if !has_type(value, &allowed)
        && let Some(meant) = readings(value).find(|reading| has_type(reading, &allowed))
    {
        *value = meant;
    }
    match value {
        Value::String(text) => {
            let choices = || schema["enum"].as_array().into_iter().flatten().filter_map(Value::as_str);
            if let Some(choice) = choices().find(|choice| choice.eq_ignore_ascii_case(text.trim()))
                && choices().all(|choice| choice != text)
            {
                *text = choice.into();
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| coerce(&schema["items"], item)),
        Value::Object(fields) => {
            let of = |name: &str| schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]);
            // Some models fill in every argument, and write these for "none".
            let is_left_out = |value: &Value| value.is_null() || *value == "" || *value == "null";
            fields.retain(|name, value| has_type(value, &types(of(name))) || !is_left_out(value));
            fields.iter_mut().for_each(|(name, value)| coerce(of(name), value));
            let lacks = |name: &Value| name.as_str().is_some_and(|name| !fields.contains_key(name));
            if let Some(known) = schema["properties"].as_object()
                && schema["required"].as_array().is_some_and(|required| required.iter().any(lacks))
            {
                rename(known, fields);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
