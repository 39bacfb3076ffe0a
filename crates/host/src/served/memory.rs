//! The tools of memory and materials. Those with no `perform` are errands, which a worker runs.

use kernel::authority::Right;
use kernel::capability::{Effect, Offer};
use kernel::memory::{MemoryKind, MemoryOrigin};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Perform, Served, descriptor};
use crate::memory::{self, Change};
use crate::retrieval::errands::{OWNERS_SEARCH, RECALL};
use crate::retrieval::providers::PREPARE;
use crate::settings::Settings;
use crate::{Cx, Result, erasure, materials, minds};

#[derive(Deserialize)]
struct Args {
    #[serde(default)]
    id: String,
    text: Option<String>,
    #[serde(default)]
    kind: MemoryKind,
    #[serde(default)]
    origin: MemoryOrigin,
    until: Option<String>,
    #[serde(default)]
    evidence: Vec<String>,
}

pub(super) fn tools() -> Vec<Served> {
    let (text, one_of) =
        (json!({ "type": "string" }), |names: &[&str]| json!({ "type": "string", "enum": names }));
    let origin = one_of(&["real", "fictional", "simulated"]);
    let until = json!({ "type": "string", "description": "When it stops being true, in the owner's time, as 2030-01-31T08:00" });
    let evidence = json!({ "type": "array", "items": text, "maxItems": 20, "description": "Ids of the memories and materials that it rests on" });
    let tool = |name, description, (right, subject), properties: Value, perform: Option<Perform>| {
        let effect = if right == Right::Recall { Effect::Read } else { Effect::Govern };
        let required = if name == "material" { json!([]) } else { json!([subject]) };
        let input = json!({ "type": "object", "properties": properties, "required": required });
        Served {
            descriptor: descriptor(name, description, Offer::Catalogue, effect, input),
            right: Some(right),
            subject,
            perform,
        }
    };
    let errand = |name, description, subject| Served {
        descriptor: descriptor(name, description, Offer::Owner, Effect::Read, json!({})),
        right: None,
        subject,
        perform: None,
    };
    let corpora =
        json!({ "type": "array", "items": one_of(&["memory", "conversations", "materials"]), "minItems": 1 });
    vec![
        tool(
            RECALL,
            "Searches your memory, your past conversations and your materials. Use the words that were likely said.",
            (Right::Recall, "query"),
            json!({ "query": text, "in": corpora, "origin": origin, "limit": { "type": "integer", "minimum": 1, "maximum": 15 } }),
            None,
        ),
        tool(
            "remember",
            "Keeps one fact, event or method for later, in words that stand alone. It is recalled only for those who are in this chat.",
            (Right::Remember, "text"),
            json!({ "text": text, "kind": one_of(&["assertion", "experience", "know_how"]), "origin": origin, "until": until, "evidence": evidence }),
            Some(remember),
        ),
        tool(
            "revise",
            "Corrects a memory, or ends it with `until`. The old text stays in its history. With neither, confirms it.",
            (Right::Remember, "id"),
            json!({ "id": text, "text": text, "until": until, "evidence": evidence }),
            Some(revise),
        ),
        tool(
            "forget",
            "Erases a memory or a past message for good, with its copies, when a person asks for that. Recall first, and forget each hit that holds it.",
            (Right::Forget, "id"),
            json!({ "id": text }),
            Some(forget),
        ),
        tool(
            "material",
            "Lists the documents that you were given, or reads ten fragments of one.",
            (Right::Recall, "id"),
            json!({ "id": text, "from": { "type": "integer", "minimum": 1, "maximum": 1_000_000 } }),
            Some(|cx, call| {
                materials::show(
                    cx,
                    call.run,
                    call.args["id"].as_str(),
                    call.args["from"].as_u64().map(|from| from as u32),
                )
            }),
        ),
        errand(OWNERS_SEARCH, "Searches with every provider.", "text"),
        errand(PREPARE, "Brings a provider up to date.", "provider"),
        errand(materials::READ, "Reads a material's text.", "material"),
    ]
}

fn change<'a>(cx: &Cx, call: &Call, args: &'a Args) -> Result<Change<'a>> {
    minds::must_lead(cx, call.run)?;
    let until = args.until.as_deref().map(|time| Settings::load(cx)?.time_of(time)).transpose()?;
    Ok(Change { text: args.text.as_deref(), until, audience: None, evidence: &args.evidence })
}

fn remember(cx: &Cx, call: Call) -> Result<String> {
    let args: Args = call.args()?;
    Ok(format!(
        "Kept as {}.",
        memory::remember(cx, call.run, (args.kind, args.origin), &change(cx, &call, &args)?)?
    ))
}

fn revise(cx: &Cx, call: Call) -> Result<String> {
    let args: Args = call.args()?;
    memory::revise(cx, Some(call.run), &args.id, &change(cx, &call, &args)?).map(|()| "Revised.".into())
}

fn forget(cx: &Cx, call: Call) -> Result<String> {
    minds::must_lead(cx, call.run)?;
    erasure::forget(cx, Some(call.run), &call.args::<Args>()?.id).map(|_| "Erased. Do not repeat it.".into())
}
