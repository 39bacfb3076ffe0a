//! The reference of the settings, from their definitions.

use engine::state::settings;
use serde_json::Value;

use super::*;
use crate::cli::config::typed;

const INTRODUCTION: &str = "\
`abide config set KEY VALUE` changes a setting, and `--for` names a scope narrower than the home. The narrowest scope
that sets a value binds. A *limit* is the exception: the tightest value binds, so a narrower scope cannot loosen it.

| Setting | Values | Default | Scopes | Meaning |
|---|---|---|---|---|";

#[test]
fn the_settings_are_pinned() {
    let folder = tempfile::tempdir().unwrap();
    let store = store::Store::open(&folder.path().join("abide.db")).unwrap();
    let mut page = format!("# Settings\n\n{GENERATED}\n\n{INTRODUCTION}\n");
    let facts = engine::Facts::bare(crate::server::assembly().unwrap().registry());
    for setting in settings::list(store.db(), &facts, &kernel::Scope::Home).unwrap() {
        assert_ne!(setting.title, setting.key, "give it a title and a group, with `titled`");
        let key = code(&setting.key) + if setting.limit { ", *limit*" } else { "" };
        let (values, default) = (values(&setting.schema).join(", "), code(typed(&setting.default)));
        let meaning = format!("**{}.** {}", setting.title, setting.description);
        page += &row(&[&key, &values, &default, &setting.scopes.join(", "), &meaning]);
    }
    pin::check("docs/settings.md", &page, promises);
}

fn values(schema: &Value) -> Vec<String> {
    if let Some(names) = schema["enum"].as_array() {
        return names.iter().map(typed).map(code).collect();
    }
    let (min, max) = (&schema["minimum"], &schema["maximum"]);
    let types = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
    let named = |kind: &Value| match kind.as_str().unwrap() {
        "array" => format!("a list of: {}", values(&schema["items"]).join(", ")),
        "integer" if max.as_u64() > Some(u32::MAX.into()) => format!("{min} or more"),
        "integer" => format!("{min} to {max}"),
        "null" => code("none"),
        "string" => "text".into(),
        other => other.into(),
    };
    types.iter().map(named).collect()
}

/// Each value, the default, each scope, and whether it is a limit.
fn promises(page: &str) -> Promises {
    let mut all = Promises::new();
    for row in rows(page) {
        let (key, rest) = row.split_once(" | ").unwrap();
        for (column, cell) in ["takes", "has the default", "has the scope"].iter().zip(rest.split(" | ")) {
            all.extend(cell.split(", ").map(|part| format!("{key} {column} {part}")));
        }
    }
    all
}
