//! The operations that go to providers or read materials: what each needs, what its worker is given, and
//! what is made of its report. An embedding or a reranking is reserved and charged like any model call.

use engine::flow::enter::Entered;
use engine::flow::{admit, charges};
use engine::policy::catalogue::Planned;
use engine::prelude::*;
use engine::state::models::Model;
use engine::state::spending;
use engine::{Sealed, ToolJob};
use kernel::arguments;
use kernel::capability::ToolOutput;
use kernel::executor::Retrieval;
use kernel::memory::{Brought, Corpus, Document, Haul, Manner, Media, MemoryOrigin, Spent};
use kernel::model::Endpoint;
use kernel::program::Work;
use wire::{Answer, Search};

use super::providers::{self, Batch, Provider, TEXT, preparation};
use super::{Within, hits, reranking};
use crate::memory::catalogued;
use crate::memory::materials::{self, READ, Reading};

pub(crate) const OWNERS_SEARCH: &str = "search_memory";
const USUAL_HITS: usize = 8;
const CATALOGUE_HITS: usize = 20;
/// Of a passage, for its vector.
const EMBEDDED_CHARACTERS: u32 = 2000;

#[derive(Debug)]
pub enum RetrievalJob {
    Search {
        query: String,
        within: Within,
        limit: usize,
        manner: Manner,
        peers: Vec<Peer>,
        embedder: Option<Embedder>,
        /// The name of the model that reranks the hits.
        reranker: Option<String>,
    },
    Rerank {
        query: String,
        documents: Vec<(i64, String)>,
        model: Option<Embedder>,
    },
    Prepare {
        peer: Box<Added>,
        batch: Batch,
        texts: Vec<String>,
        embedder: Option<Embedder>,
    },
    Read(Reading),
}

#[derive(Debug)]
pub enum Peer {
    Text,
    Added(Box<Added>),
    /// The policy names it, and it cannot be asked.
    Unusable {
        name: String,
        reason: String,
    },
}

#[derive(Debug)]
pub struct Added {
    pub provider: Provider,
    pub model: Model,
    pub connection: Option<Sealed>,
}

/// The model that is reserved for a job, whether it embeds or reranks.
#[derive(Debug)]
pub struct Embedder {
    pub endpoint: Endpoint,
    pub key: Option<Sealed>,
}

#[derive(Deserialize)]
struct Recall {
    query: String,
    #[serde(rename = "in")]
    corpora: Option<Vec<Corpus>>,
    #[serde(default)]
    origin: MemoryOrigin,
    limit: Option<usize>,
    from: Option<String>,
    to: Option<String>,
}

/// The owner's search through every provider that the policy names. Its run's page has the hits.
pub fn search(cx: &Cx, search: &Search) -> Result<Answer> {
    let work = Work::Tool { name: OWNERS_SEARCH.into(), args: serde_json::json!(search) };
    requests::direct_for(cx, &hits::of_owner(cx, search, cx.now)?.0.agent, "Search memory", &work)
}

/// The query, the scope and the number of hits, if the call is a search.
fn search_in(cx: &Cx, run: &Run, kind: Retrieval, args: &Value) -> Result<Option<(String, Within, usize)>> {
    let given = |key: &str| args[key].as_str().filter(|text| !text.trim().is_empty());
    let (query, within, limit) = match (kind, given("search").filter(|_| given("name").is_none())) {
        (Retrieval::OwnersSearch, _) => {
            let search: Search = arguments(args)?;
            let (within, limit) = hits::of_owner(cx, &search, cx.now)?;
            (search.text, within, limit)
        }
        (Retrieval::Recall, _) if given("query").is_some() && given("conversation").is_none() => {
            let Recall { query, corpora, origin, limit, from, to } = arguments(args)?;
            let [from, to] = [&from, &to].map(|date| date.as_deref().filter(|date| !date.is_empty()));
            let span = Settings::load(cx)?.span_of(from, to)?;
            let corpora =
                corpora.unwrap_or_else(|| vec![Corpus::Memory, Corpus::Conversations, Corpus::Materials]);
            (query, Within { span, ..Within::of(run, corpora, origin, cx.now) }, limit.unwrap_or(USUAL_HITS))
        }
        (Retrieval::CatalogueSearch, Some(query)) => (
            query.into(),
            Within::of(run, vec![Corpus::Catalogue], MemoryOrigin::Real, cx.now),
            CATALOGUE_HITS,
        ),
        _ => return Ok(None),
    };
    hits::check(&query, &within).map(|()| Some((query, within, limit)))
}

fn texts_of(db: &Db, batch: &Batch) -> Result<Vec<String>> {
    let text = |passage: &super::Passage| {
        let speaker = passage.speaker.as_ref().map_or(String::new(), |speaker| format!("{speaker}: "));
        Ok(speaker + &db.text_start(&passage.text, EMBEDDED_CHARACTERS)?.unwrap_or_default())
    };
    batch.passages.iter().map(text).collect()
}

/// If a worker must take the call, adds the rights that it needs and the tokens that it would embed.
pub(crate) fn plan(cx: &Cx, run: &Run, kind: Retrieval, call: &mut Planned) -> Result<()> {
    let (args, needs) = (call.args, &mut call.intent.needs);
    let (asked, bytes) = match (kind, search_in(cx, run, kind, args)?) {
        (Retrieval::ReadMaterial, _) => (Vec::new(), 0),
        (Retrieval::PrepareProvider, _) => {
            let provider = providers::get(cx, &arguments::<preparation::Asked>(args)?.provider)?;
            let batch = provider.batch(cx, &providers::embedding(cx, &Settings::load(cx)?)?)?;
            (vec![provider], texts_of(cx, &batch)?.iter().map(String::len).sum())
        }
        (_, Some((query, within, _))) => {
            let (named, mut asked) =
                (providers::policy(cx, &Settings::load(cx)?, &within)?.providers, providers::all(cx)?);
            asked.retain(|provider| named.contains(&provider.name));
            if kind == Retrieval::CatalogueSearch {
                // With words alone, the catalogue is searched as it lies, and needs no index.
                if asked.is_empty() {
                    return Ok(());
                }
                catalogued::put_up(cx, run)?;
            }
            (asked, query.len())
        }
        (_, None) => return Ok(()),
    };
    if let Ok(model) = refusable(providers::embedding(cx, &Settings::load(cx)?))?
        && !asked.is_empty()
        && bytes > 0
    {
        needs.push(Need::new(Right::Model, model.name));
    }
    needs.extend(
        asked.into_iter().filter(|it| it.secret.is_some()).map(|it| Need::new(Right::Retrieval, it.name)),
    );
    call.executor = Executor::Retrieval(kind, conversations::tokens_in(bytes as u64));
    Ok(())
}

/// Called when a retrieval job enters. It reaches only what the gate has cleared.
pub(crate) fn equip(cx: &Cx, entered: &Entered, job: &mut ToolJob) -> Result<()> {
    if let Executor::Retrieval(kind, _) = entered.plan.executor {
        job.part = Some(Box::new(work(cx, entered, kind, &job.args)?));
    }
    Ok(())
}

fn work(
    cx: &Cx,
    &Entered { run, operation, plan, reserved }: &Entered,
    kind: Retrieval,
    args: &Value,
) -> Result<RetrievalJob> {
    let settings = Settings::load(cx)?;
    let release = |name: &str, target: &str| {
        secrets::release(cx, operation.place(Who::Host), name, &operation.id, &plan.capability, target)
    };
    let added = |name: &str| {
        let (provider, model) = (providers::get(cx, name)?, providers::embedding(cx, &settings)?);
        let cleared = provider.secret.is_none() || plan.needs.contains(&Need::new(Right::Retrieval, name));
        if !cleared || reserved.is_some_and(|(reserved, _)| reserved.name != model.name) {
            kernel::fail!(Conflict, "The providers have changed since this was asked for.");
        }
        let connection = provider.secret.as_deref().map(|secret| release(secret, name)).transpose()?;
        Ok(Box::new(Added { provider, model, connection }))
    };
    let mut embedder = None;
    if let Some((Model { endpoint, secret, .. }, reservation)) = reserved {
        spending::reserve(cx, reservation)?;
        let target = endpoint.url.as_deref().unwrap_or("the local engine");
        let key = secret.as_deref().map(|name| release(name, target)).transpose()?;
        embedder = Some(Embedder { endpoint: endpoint.clone(), key });
    }
    if let Some((query, within, limit)) = search_in(cx, run, kind, args)? {
        let policy = providers::policy(cx, &settings, &within)?;
        let peer = |name: String| {
            Ok(match name.as_str() {
                TEXT => Peer::Text,
                _ => refusable(added(&name))?
                    .map_or_else(|failure| Peer::Unusable { name, reason: failure.message }, Peer::Added),
            })
        };
        let peers = policy.providers.into_iter().map(peer).collect::<Result<_>>()?;
        let reranker = reranking::model(cx, run)?.filter(|_| kind != Retrieval::CatalogueSearch);
        return Ok(RetrievalJob::Search {
            query,
            within,
            limit,
            manner: policy.manner,
            peers,
            embedder,
            reranker,
        });
    }
    if kind == Retrieval::Rerank {
        let asked: reranking::Asked = arguments(args)?;
        return Ok(RetrievalJob::Rerank {
            documents: asked.documents(cx)?,
            query: asked.query,
            model: embedder,
        });
    }
    if kind == Retrieval::ReadMaterial {
        return materials::reading(cx, &arguments::<materials::Asked>(args)?.material)
            .map(RetrievalJob::Read);
    }
    let peer = added(&arguments::<preparation::Asked>(args)?.provider)?;
    let batch = peer.provider.batch(cx, &peer.model)?;
    Ok(RetrievalJob::Prepare { texts: texts_of(cx, &batch)?, peer, batch, embedder })
}

/// Closes the reservation of an attempt, if it had one.
pub(crate) fn charge(cx: &Cx, run: &Run, operation: &Operation, spent: Spent) -> Result<()> {
    match spent {
        _ if !spending::is_reserved(cx, &operation.id)? => Ok(()),
        Spent::Nothing => charges::release(cx, run, &operation.id),
        Spent::Tokens(usage) => {
            let charge = charges::settle(cx, run, &operation.id, usage, &Default::default())?;
            cx.append(
                operation.place(Who::Host),
                &Record::Embedded { operation: operation.id.clone(), charge },
            )
            .map(drop)
        }
    }
}

/// Charges a retrieval job and files what it has brought. Returns the call's result.
pub(crate) fn file(
    cx: &Cx,
    run: &Run,
    operation: &Operation,
    result: &Result<ToolOutput>,
) -> Result<Option<Result<ToolOutput>>> {
    let (Some(plan), &Executor::Retrieval(kind, _)) = (operation.tool(), operation.executor()) else {
        return Ok(None);
    };
    let brought = result.as_ref().ok().and_then(|output| output.brought.as_ref());
    charge(cx, run, operation, brought.map_or(Spent::Tokens(None), |brought| brought.embedding))?;
    brought
        .map(|brought| {
            Ok(refusable(text_of(cx, (run, operation), (plan, kind), brought))?.map(ToolOutput::from))
        })
        .transpose()
}

fn text_of(
    cx: &Cx,
    (run, operation): (&Run, &Operation),
    (plan, kind): (&ToolPlan, Retrieval),
    brought: &Brought,
) -> Result<String> {
    let args: Value = cx.parsed(&plan.arguments)?;
    let (text, next) = match &brought.haul {
        Haul::Found { hits, consulted } => {
            let Some((_, within, limit)) = search_in(cx, run, kind, &args)? else {
                return Ok(String::new());
            };
            let wanted = (&within, limit, args["profile"] == false);
            let (hits, caveat) = hits::record(cx, (run, operation), wanted, hits, consulted)?;
            let lines = hits::lines(cx, run, &hits)?;
            let text = match (kind, hits.is_empty(), caveat.is_empty()) {
                (_, true, true) => "No hits.".into(),
                (_, true, false) => {
                    "Nothing was found in what could be searched, and there may be more.".into()
                }
                (Retrieval::CatalogueSearch, ..) => catalogued::listed(cx, run, &hits)?,
                (Retrieval::OwnersSearch, ..) => format!("Hits: {}.", hits.len()),
                _ if plan.proposal.is_none() && operation.role != operations::Role::Inner => {
                    lines.into_iter().map(|(.., line)| line).collect()
                }
                _ => hits::give(cx, run, &operation.id, &lines)
                    .map(|()| lines.into_iter().map(|(.., line)| line).collect())?,
            };
            (caveat + &text, None)
        }
        Haul::Reranked(passages) => (json(&passages.clone()?), None),
        Haul::Prepared(done) => {
            let preparation::Asked { provider, batch } = arguments(&args)?;
            preparation::prepared(cx, &provider, batch, done)?
        }
        Haul::Read { documents, present, more } => {
            let again = Work::Tool { name: READ.into(), args: args.clone() };
            let materials::Asked { material } = arguments(&args)?;
            match &documents[..] {
                [
                    Document {
                        media: Some(media @ (Media::Image | Media::Audio)), fragments: Ok(url), ..
                    },
                ] if !operation.stopping => {
                    (crate::memory::perception::ask(cx, run, &material, *media, &url.concat())?, None)
                }
                [Document { media: Some(Media::Image | Media::Audio), fragments: Ok(_), .. }] => {
                    fail!(Cancelled, "This was stopped.")
                }
                _ => (materials::file(cx, &material, documents, present)?, more.then_some(again)),
            }
        }
    };
    if let Some(work) = next.filter(|_| !operation.stopping) {
        admit::admit_direct(cx, run, &work)?;
    }
    Ok(text)
}
