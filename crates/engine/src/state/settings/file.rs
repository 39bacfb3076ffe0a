//! Settings as TOML, for export and import. An agent's overrides go under `[agents.NAME]`, and a
//! mind's under `[agents."NAME/MIND"]`. The lead's own are under `[agents."NAME/"]`.

use store::prelude::*;

use super::{Settings, definitions};
use crate::state::runs::family;
use crate::state::{agents, minds};
use crate::{Cx, Facts};

const MAX_FILE_BYTES: usize = 256 << 10;

pub fn export(db: &Db, facts: &Facts) -> Result<String> {
    let settings = Settings::load(db)?;

    let lines = |scope: Scope| -> Result<String> {
        // JSON's numbers, strings and arrays are TOML's too.
        let line = |key: &str, value: &Value| {
            if value.is_null() { format!("{key} = \"none\"\n") } else { format!("{key} = {value}\n") }
        };
        settings
            .of(&scope)
            .iter()
            // A limit that the home's has since undercut is written as it binds, or no import would take it.
            .map(|(key, _)| {
                Ok(line(
                    key,
                    &settings
                        .describe(definitions::find(facts, key)?, &family::scopes_around(db, facts, &scope)?)
                        .value,
                ))
            })
            .collect()
    };
    let mut text = lines(Scope::Home)?;
    let agents = agents::all(db)?.into_iter().map(|agent| (agent.name, Scope::Agent(agent.id)));
    let minds = minds::all(db)?.into_iter().map(|mind| {
        (format!("{}{}", mind.address, if mind.is_lead() { "/" } else { "" }), Scope::Mind(mind.id))
    });
    for (name, scope) in agents.chain(minds) {
        let own = lines(scope)?;
        if !own.is_empty() {
            text += &format!("\n[agents.\"{name}\"]\n{own}");
        }
    }
    Ok(text)
}

pub fn parse(text: &str) -> Result<Value> {
    if text.len() > MAX_FILE_BYTES {
        fail!(TooLarge, "A settings file may hold {} KiB.", MAX_FILE_BYTES >> 10);
    }
    // The parser's own text would quote the whole line, however long.
    toml::from_str(text).map_err(|error| {
        let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start.min(text.len()))];
        let line = before.iter().filter(|byte| **byte == b'\n').count() + 1;
        Failure::new(
            Code::Invalid,
            format!("Nothing was imported: line {line} is not TOML: {}.", error.message()),
        )
    })
}

/// What a file gives for one of the home's settings.
pub fn value_of<'a>(file: &'a Value, key: &str) -> Option<&'a Value> {
    let mut values = Vec::new();
    flatten(&mut Vec::new(), file, &mut values);
    values.into_iter().find(|(path, _)| path.join(".").trim() == key).map(|(_, value)| value)
}

/// Returns how many settings the file held.
pub fn import(cx: &Cx, file: &Value) -> Result<u32> {
    let mut values = Vec::new();
    flatten(&mut Vec::new(), file, &mut values);
    // The home's come first, as they bound the agents'.
    values.sort_by_key(|(path, _)| (path[0] == "agents", path.get(1).is_some_and(|name| name.contains('/'))));
    for (index, (path, value)) in values.iter().enumerate() {
        if values[..index].iter().any(|(earlier, _)| earlier.join(".") == path.join(".")) {
            fail!(Conflict, "Nothing was imported: the file gives {} twice.", path.join("."));
        }
        let (scope, key) = match path.as_slice() {
            [table, mind, key @ ..] if table == "agents" && mind.contains('/') => {
                (Scope::Mind(minds::at(cx, Some(mind.trim_end_matches('/')))?.id), key)
            }
            [table, agent, key @ ..] if table == "agents" => {
                (Scope::Agent(agents::named(cx, Some(agent))?.id), key)
            }
            key => (Scope::Home, key),
        };
        super::set(cx, &scope, &key.join("."), Some((*value).clone()))
            .map_err(|failure| Failure { message: format!("Nothing was imported. {failure}"), ..failure })?;
    }
    Ok(values.len() as u32)
}

fn flatten<'a>(path: &mut Vec<String>, value: &'a Value, into: &mut Vec<(Vec<String>, &'a Value)>) {
    let Value::Object(table) = value else {
        return into.push((path.clone(), value));
    };
    for (key, value) in table {
        path.push(key.to_ascii_lowercase());
        flatten(path, value, into);
        path.pop();
    }
}
