//! Declared state: who may see and change it, that it fits its schema, and its conversion.

use engine::prelude::*;
use engine::state::saved;
use kernel::artifact::{Declared, Editor, MAIN, Manifest, Visibility};
use kernel::program::{StateChange, StateScope};
use wire::{SavedState, StateValue};

use super::StateMended;

const MAX_SHOWN: usize = 100;

/// The saved values of one key, which an artifact cannot take as they are.
#[derive(Debug, Clone, PartialEq)]
pub struct Conversion {
    pub declared: Declared,
    /// The version that they have. It is 0 for what was saved with no declaration.
    pub from: u32,
    /// Each with its owner.
    pub values: Vec<(String, String)>,
}

pub fn misfit(schema: &Value, value: &Value) -> Option<String> {
    let error = jsonschema::validator_for(schema).ok()?.validate(value).err()?.to_owned();
    let place = error.instance_path().to_string();
    Some(if place.is_empty() {
        error.masked().to_string()
    } else {
        format!("at {place}, {}", error.masked())
    })
}

/// Gives each field that is left out its default.
pub(super) fn fill_defaults(schema: &Value, value: &mut Value) {
    if let Some(options) = schema["anyOf"].as_array().filter(|_| value.is_object() || value.is_array()) {
        let chosen = options.iter().find(|option| misfit(option, value).is_none());
        return chosen.into_iter().for_each(|option| fill_defaults(option, value));
    }
    match value {
        Value::Object(fields) if schema.is_object() => {
            for (name, property) in schema["properties"].as_object().into_iter().flatten() {
                if let Some(default) = property.get("default") {
                    fields.entry(name).or_insert_with(|| default.clone());
                }
            }
            for (name, field) in fields {
                fill_defaults(
                    schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]),
                    field,
                );
            }
        }
        Value::Array(items) if schema.is_object() => {
            for (index, item) in items.iter_mut().enumerate() {
                fill_defaults(schema["prefixItems"].get(index).unwrap_or(&schema["items"]), item);
            }
        }
        _ => {}
    }
}

fn flaw(declared: &Declared, text: &str) -> Option<String> {
    match serde_json::from_str(text) {
        Ok(Value::Null) => None,
        Ok(value) => {
            misfit(&declared.schema, &value).map(|why| format!("it does not fit its declaration ({why})"))
        }
        Err(error) => Some(format!("it cannot be read ({error})")),
    }
}

fn check(declared: &Declared, editor: Editor, value: &Value) -> Result<()> {
    let key = &declared.key;
    if !declared.editors.contains(&editor) {
        fail!(
            NotAllowed,
            "The {} may not edit the state {key}, as it is declared.",
            kernel::name_of(&editor)
        );
    }
    match flaw(declared, &value.to_string()) {
        Some(flaw) => fail!(Invalid, "The state {key} was not changed, because {flaw}."),
        None => Ok(()),
    }
}

/// Refuses a write by the program of that name. What is bound now decides, so no older revision saves an older format.
pub(super) fn check_write(cx: &Cx, run: &Run, program: &str, change: &StateChange) -> Result<()> {
    for binding in if change.scope == StateScope::Run { Vec::new() } else { super::readable(cx, &run.agent)? }
    {
        let mut declared = binding.manifest.state.iter();
        let Some(declared) = declared.find(|it| (&it.key, it.scope) == (&change.key, change.scope)) else {
            continue;
        };
        if binding.name != program {
            fail!(NotAllowed, "The state {} belongs to the program {}.", change.key, binding.name);
        }
        check(declared, Editor::Program, &change.value)?;
    }
    Ok(())
}

pub(super) fn version(db: &Db, agent: &AgentId, declared: &Declared) -> Result<u32> {
    let saved = "SELECT version FROM state_versions WHERE agent = ?1 AND scope = ?2 AND key = ?3";
    Ok(db.value(saved, (agent, declared.scope, &declared.key))?.unwrap_or(0))
}

pub(super) fn note_versions(cx: &Cx, agent: &AgentId, manifest: &Manifest) -> Result<()> {
    let note = "INSERT INTO state_versions VALUES (?1, ?2, ?3, ?4) ON CONFLICT (agent, scope, key) DO UPDATE SET version = ?4";
    manifest.state.iter().try_for_each(|it| cx.run(note, (agent, it.scope, &it.key, it.version)).map(drop))
}

/// What is saved under one scope cannot be reached from another, so it must not be left behind unnoticed.
fn check_scope(db: &Db, agent: &AgentId, Declared { key, scope, .. }: &Declared) -> Result<()> {
    let mut bound = super::readable(db, agent)?.into_iter().flat_map(|it| it.manifest.state.clone());
    let Some(old) = bound.find(|it| it.key == *key && it.scope != *scope) else { return Ok(()) };
    if !saved::saved(db, agent, old.scope, key)?.is_empty() {
        fail!(
            Conflict => Remedy::See(Things::State),
            "Nothing was changed: the state {key} is saved with @scope {}, and another scope would lose it. Use another key, or clear it first.",
            kernel::name_of(&old.scope)
        );
    }
    Ok(())
}

/// Values that need no converter must fit as they are.
pub(super) fn conversions(db: &Db, agent: &AgentId, manifest: &Manifest) -> Result<Vec<Conversion>> {
    let mut conversions = Vec::new();
    for declared in &manifest.state {
        check_scope(db, agent, declared)?;
        let (from, key) = (version(db, agent, declared)?, &declared.key);
        let values = saved::saved(db, agent, declared.scope, key)?;
        // A converter knows the versions before its own, and would damage a later one.
        if from < declared.version && declared.convert.is_some() && !values.is_empty() {
            conversions.push(Conversion { declared: declared.clone(), from, values });
        } else if let Some(flaw) = values.iter().find_map(|(_, text)| flaw(declared, text)) {
            fail!(
                Conflict => Remedy::See(Things::State),
                "Nothing was changed: the state {key} is saved as version {from}, and {flaw}. Give it a higher @version and a function marked `@convert {key}`, or change the value."
            );
        }
    }
    Ok(conversions)
}

pub(super) fn convert(
    cx: &Cx,
    place: &Place,
    agent: &AgentId,
    conversion: &Conversion,
    converted: &[String],
) -> Result<()> {
    let Declared { key, version, .. } = conversion.declared.clone();
    for ((owner, _), text) in conversion.values.iter().zip(converted) {
        // A converter that forgets to return must not clear the value.
        let nothing = (text == "null").then(|| "it is nothing".into());
        if let Some(flaw) = nothing.or_else(|| flaw(&conversion.declared, text)) {
            fail!(
                Program,
                "Nothing was changed: the state {key} was converted, and {flaw}. Mend its converter."
            );
        }
        saved::put(cx, owner, &key, text)?;
    }
    cx.append(
        place.clone(),
        &Record::StateConverted { agent: agent.clone(), key, version, values: converted.len() as u32 },
    )
    .map(drop)
}

/// Code that nobody has adopted may declare any key, so it reads only what the model may see anyway.
pub(super) fn check_try(db: &Db, agent: &AgentId, manifest: &Manifest) -> Result<()> {
    let bound = super::readable(db, agent)?;
    for Declared { key, scope, .. } in &manifest.state {
        let mut declarations = bound.iter().flat_map(|it| &it.manifest.state);
        let is_shown = match declarations.find(|it| (&it.key, &it.scope) == (key, scope)) {
            Some(declared) => declared.visibility == kernel::artifact::Visibility::Model,
            None => saved::saved(db, agent, *scope, key)?.is_empty(),
        };
        if !is_shown {
            fail!(
                NotAllowed,
                "It declares the state {key}, which is hidden from the model, so it cannot be tried. Adopt it first."
            );
        }
    }
    Ok(())
}

/// A program's settings as they are now: the owner's values over the defaults.
pub(crate) fn settings(db: &Db, agent: &AgentId, manifest: &Manifest) -> Result<Value> {
    let mut settings = serde_json::json!({});
    if let Some(declared) = manifest.state.iter().find(|it| it.settings) {
        let saved = saved::value(db, &agent.0, &declared.key)?;
        let unreadable = |_| {
            Failure::new(
                Code::Invalid,
                format!("The settings {} cannot be read. Set them anew.", declared.key),
            )
        };
        settings = saved.map_or(Ok(settings), |text| serde_json::from_str(&text).map_err(unreadable))?;
        fill_defaults(&declared.schema, &mut settings);
    }
    Ok(settings)
}

/// The owner's edit. `version` is that of the form that it was made in.
pub fn edit(
    cx: &Cx,
    agent: &agents::Agent,
    (key, owner): (&str, Option<&str>),
    value: &Value,
    version: Option<u32>,
) -> Result<()> {
    if let Some(key) =
        saved::unreadable(cx, &agent.id)?.into_iter().find(|it| it.eq_ignore_ascii_case(key.trim()))
    {
        cx.fire(StateMended, |handle| handle(cx, &agent.id))?;
        // It may be thrown away whether or not it is declared.
        if value.is_null() && owner.is_none() {
            saved::drop_unreadable(cx, &agent.id, &key)?;
            return note_edit(cx, &agent.id, key);
        }
    }
    let all = super::bindings(cx, &agent.id)?;
    let Some(declared) =
        all.iter().flat_map(|it| &it.manifest.state).find(|it| it.key.eq_ignore_ascii_case(key.trim()))
    else {
        fail!(
            NotFound => Remedy::See(Things::State),
            "No program of {} declares the state {key:?}.",
            agent.name
        );
    };
    if version.is_some_and(|version| version != declared.version) {
        fail!(
            Conflict,
            "That form is for another version of {key}, which is now at {}. Load it again.",
            declared.version
        );
    }
    let usual = if declared.scope == StateScope::Agent { &agent.id.0 } else { &agent.lead.0 };
    let owner = owner.unwrap_or(usual);
    if !saved::is_owner(cx, &agent.id, declared.scope, owner)? {
        fail!(
            NotFound,
            "Each {0} has its own {key}. Give the id of a {0} of this agent as its owner.",
            kernel::name_of(&declared.scope)
        );
    }
    // Whatever a program keeps, the owner may throw away.
    if !value.is_null() {
        check(declared, Editor::Owner, value)?;
    }
    saved::put(cx, owner, &declared.key, &value.to_string())?;
    note_edit(cx, &agent.id, declared.key.clone())
}

fn note_edit(cx: &Cx, agent: &AgentId, key: String) -> Result<()> {
    cx.append(Place::home(Who::Person), &Record::StateEdited { agent: agent.clone(), key }).map(drop)
}

/// Values less visible than `least` are left out, but one that cannot be read is always shown as that.
pub fn list(db: &Db, agent: &AgentId, least: Visibility) -> Result<Vec<SavedState>> {
    let mut all: Vec<SavedState> = Vec::new();
    for binding in super::bindings(db, agent)? {
        for declared in binding.manifest.state.clone() {
            if binding.name == MAIN && all.iter().any(|it| it.declared == declared) {
                continue;
            }
            let shown = |(owner, text): (String, String)| {
                let value = serde_json::from_str(&text).ok().filter(|_| declared.visibility >= least);
                let flaw = flaw(&declared, &text);
                (value.is_some() || flaw.is_some()).then_some(StateValue { owner, value, flaw })
            };
            let values = saved::saved(db, agent, declared.scope, &declared.key)?
                .into_iter()
                .filter_map(shown)
                .take(MAX_SHOWN)
                .collect();
            all.push(SavedState { program: binding.name.clone(), declared, values });
        }
    }
    Ok(all)
}
