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
    replaces: Option<String>,
    profile: Option<bool>,
}

/// The object of the right to change what every later prompt is told.
const PROFILE: &str = "profile";

pub(super) fn tools() -> Vec<Served> {
    let (text, one_of) =
        (json!({ "type": "string" }), |names: &[&str]| json!({ "type": "string", "enum": names }));
    let origin = one_of(&["real", "fictional", "simulated"]);
    let until = json!({ "type": "string", "description": "When it stops being true, in the owner's time, as 2030-01-31T08:00" });
    let evidence = json!({ "type": "array", "items": text, "maxItems": 20, "description": "Ids of the memories and materials that it rests on" });
    let profile =
        json!({ "type": "boolean", "description": "Whether it is in every prompt, or only found by recall" });
    let tool = |name, description, (right, subject), properties: Value, perform: Option<Perform>| {
        let effect = if right == Right::Recall { Effect::Read } else { Effect::Govern };
        let required = if right == Right::Recall { json!([]) } else { json!([subject]) };
        let input = json!({ "type": "object", "properties": properties, "required": required });
        let at_hand = [RECALL, "remember"].contains(&name);
        Served {
            descriptor: descriptor(
                name,
                description,
                if at_hand { Offer::Always } else { Offer::Catalogue },
                effect,
                input,
            ),
            right: Some(right),
            rare: if at_hand {
                &["in", "origin", "limit", "kind", "until", "evidence", "profile"]
            } else {
                &[]
            },
            subject,
            perform,
            ..Served::plain()
        }
    };
    let errand = |name, description, subject| Served {
        descriptor: descriptor(name, description, Offer::Owner, Effect::Read, json!({})),
        subject,
        perform: None,
        ..Served::plain()
    };
    let corpora =
        json!({ "type": "array", "items": one_of(&["memory", "conversations", "materials"]), "minItems": 1 });
    vec![
        tool(
            RECALL,
            "Searches your memory, past conversations and materials for words, between dates such as 2030-01-31. With no query, lists recent conversations, or reads one.",
            (Right::Recall, "query"),
            json!({ "query": text, "from": text, "to": text, "conversation": text, "profile": { "type": "boolean", "description": "False leaves out what the profile holds" }, "in": corpora, "origin": origin, "limit": { "type": "integer", "minimum": 1, "maximum": 15 } }),
            Some(look_back),
        ),
        Served {
            object: |args| if args["profile"] == true { PROFILE } else { "*" },
            ..tool(
                "remember",
                "Keeps a lasting fact about a person, or how they want you to behave, in one short sentence that stands alone. `replaces` is the id or the text of a fact that it corrects.",
                (Right::Remember, "text"),
                json!({ "text": text, "replaces": text, "profile": profile, "kind": one_of(&["assertion", "experience", "know_how"]), "origin": origin, "until": until, "evidence": evidence }),
                Some(remember),
            )
        },
        Served {
            object: |args| if args["profile"].is_boolean() { PROFILE } else { "*" },
            ..tool(
                "revise",
                "Corrects a memory, ends it with `until`, or moves it into or out of the profile. The old text stays in its history. With no change, confirms it.",
                (Right::Remember, "id"),
                json!({ "id": text, "text": text, "until": until, "evidence": evidence, "profile": profile }),
                Some(revise),
            )
        },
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
    Ok(Change {
        text: args.text.as_deref(),
        until,
        audience: None,
        evidence: &args.evidence,
        profile: args.profile,
    })
}

/// A `recall` with a query is an errand, and does not come here.
fn look_back(cx: &Cx, call: Call) -> Result<String> {
    let given = |name: &str| call.args[name].as_str().map(str::trim).filter(|text| !text.is_empty());
    let span = Settings::load(cx)?.span_of(given("from"), given("to"))?;
    match given("conversation") {
        Some(id) => memory::recent::read(cx, call.run, id, span),
        None => memory::recent::list(cx, call.run, span),
    }
}

fn remember(cx: &Cx, call: Call) -> Result<String> {
    let args: Args = call.args()?;
    let change = change(cx, &call, &args)?;
    // What replaces nothing is still worth keeping.
    let replaced =
        args.replaces.as_deref().map(|fact| memory::profile::id_of(cx, call.run, fact)).transpose()?;
    let (id, kept_out) = match replaced.as_deref().filter(|id| memory::latest(cx, Some(call.run), id).is_ok())
    {
        Some(id) => {
            let change = Change { profile: change.profile.filter(|wanted| *wanted), ..change };
            (id.to_owned(), memory::revise(cx, Some(call.run), id, &change)?)
        }
        None => memory::remember(cx, call.run, (args.kind, args.origin), &change)?,
    };
    Ok(format!("Kept as {id}.{}", outside_profile(kept_out)))
}

fn outside_profile(why: Option<String>) -> String {
    why.map_or(String::new(), |why| {
        format!(" Only recall will find it, since it is not in the profile. {why} To move a fact: revise {{id, profile}}.")
    })
}

fn revise(cx: &Cx, call: Call) -> Result<String> {
    let args: Args = call.args()?;
    let kept_out = memory::revise(cx, Some(call.run), &args.id, &change(cx, &call, &args)?)?;
    Ok(format!("Revised.{}", outside_profile(kept_out)))
}

fn forget(cx: &Cx, call: Call) -> Result<String> {
    minds::must_lead(cx, call.run)?;
    erasure::forget(cx, Some(call.run), &call.args::<Args>()?.id).map(|_| "Erased. Do not repeat it.".into())
}
