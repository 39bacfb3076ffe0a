//! The tools of memory and materials.

use engine::policy::catalogue::host_tool::Perform;
use engine::prelude::*;
use kernel::capability::Traits;
use kernel::executor::Retrieval;
use kernel::memory::{MemoryKind, MemoryOrigin};

use super::retrieval::jobs::{self, OWNERS_SEARCH};
use super::retrieval::providers::preparation::PREPARE;
use super::retrieval::reranking::{self, RERANK};
use super::{Change, materials, profile, recent};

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

pub(super) fn tools() -> Vec<HostTool> {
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
        let tool = HostTool::new(name, description, effect, input).needing(right).about(subject);
        HostTool { perform, ..tool }
    };
    let at_hand = |tool: HostTool| HostTool {
        rare: &["in", "origin", "limit", "kind", "until", "evidence", "profile"],
        ..tool.offered(Offer::Always)
    };
    let for_worker = |name, description, subject| {
        HostTool::new(name, description, Effect::Read, json!({})).offered(Offer::Owner).about(subject)
    };
    let corpora =
        json!({ "type": "array", "items": one_of(&["memory", "conversations", "materials"]), "minItems": 1 });
    vec![
        at_hand(tool("recall",
            "Searches your memory, past conversations and materials for words, between dates such as 2030-01-31. With no query, lists recent conversations, or reads one.",
            (Right::Recall, "query"),
            json!({ "query": text, "from": text, "to": text, "conversation": text, "profile": { "type": "boolean", "description": "False leaves out what the profile holds" }, "in": corpora, "origin": origin, "limit": { "type": "integer", "minimum": 1, "maximum": 15 } }),
            Some(look_back))).with(|it| it.traits = Traits::local(WorksOn::Memory)).planned(|cx, run, call| jobs::plan(cx, run, Retrieval::Recall, call)),
        HostTool {
            object: |args| if args["profile"] == true { PROFILE } else { "*" },
            ..at_hand(tool("remember",
                "Keeps a lasting fact about a person, or how they want you to behave, in one short sentence that stands alone. `replaces` is the id or the text of a fact that it corrects.",
                (Right::Remember, "text"),
                json!({ "text": text, "replaces": text, "profile": profile, "kind": one_of(&["assertion", "experience", "know_how"]), "origin": origin, "until": until, "evidence": evidence }),
                Some(remember)))
        },
        HostTool {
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
        for_worker(OWNERS_SEARCH, "Searches with every provider.", "text").planned(|cx, run, call| jobs::plan(cx, run, Retrieval::OwnersSearch, call)),
        for_worker(RERANK, "Puts the hits of a search in order.", "query").planned(reranking::plan),
        for_worker(PREPARE, "Brings a provider up to date.", "provider").planned(|cx, run, call| jobs::plan(cx, run, Retrieval::PrepareProvider, call)),
        for_worker(materials::READ, "Reads a material's text.", "material").planned(|cx, run, call| jobs::plan(cx, run, Retrieval::ReadMaterial, call)),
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

/// A `recall` with a query is a retrieval job, and does not come here.
fn look_back(cx: &Cx, call: Call) -> Result<String> {
    let given = |name: &str| call.args[name].as_str().map(str::trim).filter(|text| !text.is_empty());
    let span = Settings::load(cx)?.span_of(given("from"), given("to"))?;
    match given("conversation") {
        Some(id) => recent::read(cx, call.run, id, span),
        None => recent::list(cx, call.run, span),
    }
}

fn remember(cx: &Cx, call: Call) -> Result<String> {
    let args: Args = call.args()?;
    let change = change(cx, &call, &args)?;
    // What replaces nothing is still worth keeping.
    let replaced = args.replaces.as_deref().map(|fact| profile::id_of(cx, call.run, fact)).transpose()?;
    let (id, kept_out) = match replaced.as_deref().filter(|id| super::latest(cx, Some(call.run), id).is_ok())
    {
        Some(id) => {
            let change = Change { profile: change.profile.filter(|wanted| *wanted), ..change };
            (id.to_owned(), super::revise(cx, Some(call.run), id, &change)?)
        }
        None => super::remember(cx, call.run, (args.kind, args.origin), &change)?,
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
    let kept_out = super::revise(cx, Some(call.run), &args.id, &change(cx, &call, &args)?)?;
    Ok(format!("Revised.{}", outside_profile(kept_out)))
}
