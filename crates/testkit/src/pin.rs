//! Files that pin what a release promises. `ABIDE_BLESS=1` rewrites a stale one, unless it would lose a promise.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

pub type Promises = BTreeSet<String>;

/// `file` is a path from the top of the checkout. `promises` reads what a version of it promises.
#[track_caller]
pub fn check(file: &str, now: &str, promises: fn(&str) -> Promises) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(file);
    let pinned = std::fs::read_to_string(&path).unwrap_or_default().replace("\r\n", "\n");
    if pinned == now {
        return;
    }
    let bless = std::env::var("ABIDE_BLESS").ok();
    if bless.as_deref() != Some("anyway") && !pinned.is_empty() {
        let lost = Vec::from_iter(&promises(&pinned) - &promises(now));
        assert!(
            lost.is_empty(),
            "{file} would lose or change these:\n  {}\nWhat works with a release must work with every later one, so \
             keep them, and add the new beside them. Only if they were never released, or now allow all that they \
             did and more, run this test with ABIDE_BLESS=anyway.",
            lost.join("\n  ")
        );
    }
    assert!(
        bless.is_some(),
        "{file} is stale. It loses nothing, and additions are fine: run this test with ABIDE_BLESS=1, and read the diff."
    );
    std::fs::write(path, now).unwrap();
}

pub fn lines(text: &str) -> Promises {
    text.lines().map(Into::into).collect()
}

pub fn schema(text: &str) -> Promises {
    of_schema("#", &serde_json::from_str(text).expect("a pinned schema is JSON"))
}

/// One for each field, variant, type and bound. Wording and order promise nothing.
pub fn of_schema(at: &str, schema: &Value) -> Promises {
    let mut all = Promises::from([at.into()]);
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let each = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter();
        match (keyword.as_str(), value) {
            ("description" | "title" | "examples" | "$schema", _) => {}
            ("properties" | "$defs" | "definitions", Value::Object(named)) => {
                all.extend(named.iter().flat_map(|(name, it)| of_schema(&format!("{at}.{name}"), it)))
            }
            ("oneOf" | "anyOf" | "allOf", _) => all.extend(each.flat_map(|it| of_schema(at, it))),
            ("items" | "additionalProperties", Value::Object(_)) => {
                all.extend(of_schema(&format!("{at}[]"), value))
            }
            ("prefixItems", _) => {
                all.extend(each.enumerate().flat_map(|(n, it)| of_schema(&format!("{at}[{n}]"), it)))
            }
            ("enum" | "const", _) => all.extend(each.map(|it| format!("{at} may be {it}"))),
            ("type" | "required", _) => all.extend(each.map(|it| format!("{at} {keyword} {it}"))),
            _ => _ = all.insert(format!("{at} {keyword} {value}")),
        }
    }
    // What a client sends is closed to unknown fields. There, one more that is required breaks that client.
    if schema["additionalProperties"] == false {
        all.insert(requirements(at, schema));
    }
    all
}

pub fn requirements(at: &str, schema: &Value) -> String {
    let names = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    format!("{at} requires only {:?}", BTreeSet::from_iter(names))
}
