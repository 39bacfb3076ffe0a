//! Retrieval providers, and how far each is prepared. The full text is always there, and always up to date.

use kernel::memory::{Corpus, Manner, Policy, Prepared, ProviderKind};
use kernel::program::Work;
use kernel::record::{Place, Record};
use kernel::run::Who;
use kernel::{AgentId, Code, Failure, Locator, Millis, ProviderId, RunId, Scope, fail};
use serde::{Deserialize, Serialize};
use store::{Db, table};
use wire::{Answer, NewProvider};

use super::{Passage, SHELF, Within};
use crate::models::{self, Model};
use crate::runs::{self, Phase, Run};
use crate::settings::Settings;
use crate::{Cx, Result, agents, control, minds, requests, secrets};

pub const TEXT: &str = "text";
pub(crate) const PREPARE: &str = "prepare_provider";
const BATCH: u32 = 128;
/// So that a run's page stays short. Another run follows.
const BATCHES_IN_A_RUN: u32 = 20;
/// Talk is gathered for this long, so that not each message costs a call.
const GATHER_MS: Millis = 300_000;
const RETRY_MS: Millis = 1_800_000;
/// A provider is sent only what it may hold.
const ALLOWED: &str = "+\"current\" AND (?2 IS NULL OR +agent = ?2) AND (NOT ?3 OR +audience = 'everyone')";

table! {
    pub struct Provider in "providers" {
        pub id: ProviderId,
        pub name: String,
        pub kind: ProviderKind,
        /// It holds the connection string.
        pub secret: Option<String>,
        agent: Option<AgentId>,
        public_only: bool,
        /// The model that its vectors are of.
        pub binding: Option<String>,
        /// It has had every passage up to this one.
        through: i64,
        failure: Option<Locator>,
        run: Option<RunId>,
        /// It is halved while the model rejects it, to find the passage that is to blame.
        batch: u32,
    }
}

/// What is to be done next for a provider.
#[derive(Debug)]
pub struct Batch {
    /// All that it holds is of another model, and must go first.
    pub afresh: bool,
    pub passages: Vec<Passage>,
    pub removals: Vec<i64>,
    pub through: i64,
}

impl Provider {
    /// How far it has come with this model.
    fn done(&self, model: &Model) -> i64 {
        if self.binding == Some(model.endpoint.binding()) { self.through } else { 0 }
    }

    pub(super) fn batch(&self, db: &Db, model: &Model) -> Result<Batch> {
        let (done, next) = (self.done(model), format!("WHERE id > ?1 AND {ALLOWED} ORDER BY id LIMIT ?4"));
        let passages: Vec<Passage> = db.list(&next, (done, &self.agent, self.public_only, self.batch))?;
        Ok(Batch {
            afresh: done == 0,
            through: passages.last().map_or(done, |last| last.id),
            removals: db
                .column("SELECT passage FROM removals WHERE provider = ?1 LIMIT 10000", (&self.id,))?,
            passages,
        })
    }

    /// Whether it holds anything of a search's scope, and why it may lack something.
    pub fn reach(&self, db: &Db, model: &Model, within: &Within) -> Result<(bool, Option<&'static str>)> {
        let (agent, audience, corpora) = within.shelf();
        let any = |clause: &str| {
            let any = format!(
                "SELECT 1 FROM passages WHERE {SHELF} AND \"current\" AND (corpus <> 'conversations' OR run IS DISTINCT FROM ?6) AND {clause}"
            );
            db.exists(
                &any.replace("agent = ?1", "+agent = ?1"),
                (agent, audience, &corpora, self.done(model), self.public_only, &within.but),
            )
        };
        if self.agent.as_ref().is_some_and(|own| own != agent) {
            return Ok((false, Some("It is for another agent.")));
        }
        let lacks = match (self.public_only && any("audience <> 'everyone'")?, any("id > ?4")?) {
            (true, _) => Some("It holds only what is for everyone."),
            (_, true) => Some("Some passages are not prepared yet."),
            _ if any(&format!("id IN (SELECT passage FROM refusals WHERE provider = '{}')", self.id))? => {
                Some("The embedding model has rejected some passages.")
            }
            _ => None,
        };
        Ok((any("id <= ?4 AND (NOT ?5 OR audience = 'everyone')")?, lacks))
    }
}

pub fn add(cx: &Cx, new: &NewProvider, sealed: Option<&[u8]>) -> Result<()> {
    let (name, secret) = names(new)?;
    embedding(cx, &Settings::load(cx)?)?;
    let twin = |other: &Provider| {
        other.name == name || (other.kind == new.kind && new.kind == ProviderKind::Vectors)
    };
    if name == TEXT || new.kind == ProviderKind::Text || all(cx)?.iter().any(twin) {
        fail!(Conflict, "The home has that provider already. `abide memory provider list` shows them.");
    }
    sealed.map(|sealed| secrets::set(cx, &secret, sealed)).transpose()?;
    let agent =
        new.agent.as_deref().map(|name| agents::named(cx, Some(name))).transpose()?.map(|agent| agent.id);
    let (id, public_only): (ProviderId, _) = (cx.mint(), new.public_only == Some(true));
    cx.run(
        "INSERT INTO providers VALUES (?1, ?2, ?3, ?4, ?5, ?6, NULL, 0, NULL, NULL, ?7, ?8)",
        (&id, &name, new.kind, sealed.map(|_| secret), &agent, public_only, cx.now, BATCH),
    )?;
    let added = Record::ProviderAdded { provider: id, name, kind: new.kind, agent, public_only };
    cx.append(Place::home(Who::Person), &added).map(drop)
}

/// The name of the provider, and of the secret that would hold its connection string.
pub fn names(new: &NewProvider) -> Result<(String, String)> {
    let name =
        new.name.as_deref().map_or_else(|| kernel::name_of(&new.kind), |name| name.trim().to_lowercase());
    if !(1..=32).contains(&name.len()) || !name.chars().all(|c| c.is_ascii_alphanumeric()) || name == "none" {
        fail!(Invalid, "A provider's name is 1 to 32 letters or digits.");
    }
    Ok((name.clone(), format!("PROVIDER_{}", name.to_uppercase())))
}

pub fn remove(cx: &Cx, name: &str) -> Result<()> {
    let provider = get(cx, name)?;
    cx.run("DELETE FROM providers WHERE id = ?1", (&provider.id,))?;
    cx.run("DELETE FROM vectors WHERE ?1", (provider.kind == ProviderKind::Vectors,))?;
    if let Some(secret) = provider.secret.map(|name| secrets::find(cx, &name)).transpose()?.flatten() {
        secrets::revoke(cx, &secret.name)?;
    }
    cx.append(Place::home(Who::Person), &Record::ProviderRemoved { provider: provider.id }).map(drop)
}

pub(crate) fn all(db: &Db) -> Result<Vec<Provider>> {
    db.list("ORDER BY id", ())
}

pub(crate) fn get(db: &Db, name: &str) -> Result<Provider> {
    match db.find("WHERE name = lower(?1)", (name.trim(),))? {
        Some(provider) => Ok(provider),
        None => {
            fail!(NotFound, "There is no added provider {name:?}. `abide memory provider list` shows them.")
        }
    }
}

pub(super) fn embedding(db: &Db, settings: &Settings) -> Result<Model> {
    match settings.text("model.embedding", &[Scope::Home]) {
        Some(name) => models::get(db, &name),
        None => fail!(
            NotFound,
            "Vectors need an embedding model. Run `abide model pull sentence-transformers/all-MiniLM-L6-v2`, or add a model and set model.embedding."
        ),
    }
}

/// The setting for the first of the corpora. With none, all the providers that are for this agent, in parallel.
pub(super) fn policy(db: &Db, settings: &Settings, within: &Within) -> Result<Policy> {
    let key = match within.corpora[0] {
        Corpus::Memory | Corpus::Conversations => "retrieval.memory",
        Corpus::Materials => "retrieval.materials",
        Corpus::Catalogue => "retrieval.catalogue",
    };
    let set = settings.text(key, &[Scope::Home, Scope::Agent(within.agent.clone())]);
    let own = all(db)?.into_iter().filter(|it| it.agent.as_ref().is_none_or(|agent| *agent == within.agent));
    let providers = [TEXT.into()].into_iter().chain(own.map(|provider| provider.name)).collect();
    Ok(set.and_then(|text| Policy::parse(&text)).unwrap_or(Policy { manner: Manner::Parallel, providers }))
}

/// Called when there is a new passage.
pub(crate) fn nudge(cx: &Cx, corpus: Corpus) -> Result<()> {
    let due = cx.now + if corpus == Corpus::Conversations { GATHER_MS } else { 0 };
    cx.run("UPDATE providers SET due = ?1 WHERE due IS NULL OR (due > ?1 AND failure IS NULL)", (due,))
        .map(drop)
}

/// A provider outside is told even of a passage that it has not had, since a batch may be on its way.
pub(super) fn remove_passage(cx: &Cx, passage: i64) -> Result<()> {
    cx.run("DELETE FROM vectors WHERE passage = ?1", (passage,))?;
    if cx.run("INSERT INTO removals SELECT id, ?1 FROM providers WHERE kind = 'pgvector'", (passage,))? > 0 {
        nudge(cx, Corpus::Memory)?;
    }
    Ok(())
}

pub(crate) fn prepare_due(cx: &Cx) -> Result<()> {
    for provider in cx.list::<Provider>("WHERE due <= ?1", (cx.now,))? {
        // This stands only if the run does not come to say otherwise.
        cx.run("UPDATE providers SET due = ?2 WHERE id = ?1", (&provider.id, cx.now + RETRY_MS))?;
        let mind = minds::at(cx, None)?;
        if !control::holds_mind(cx, &mind)? && at_work(cx, &provider)?.is_none() {
            let run = requests::unasked(cx, &mind.agent, &task(&provider), &work(&provider.name, 1))?;
            note_run(cx, &provider, &run.id)?;
        }
    }
    Ok(())
}

pub(crate) fn next_due(db: &Db) -> Result<Option<Millis>> {
    Ok(db.value("SELECT min(due) FROM providers", ())?.flatten())
}

/// Answers with the run that is at it, which may have begun earlier.
pub fn prepare(cx: &Cx, name: &str) -> Result<Answer> {
    let provider = get(cx, name)?;
    if let Some(run) = at_work(cx, &provider)? {
        return Ok(requests::started(run, false));
    }
    let started = requests::direct(cx, &task(&provider), &work(&provider.name, 1))?;
    if let Answer::Started { run, .. } = &started {
        note_run(cx, &provider, run)?;
    }
    Ok(started)
}

fn at_work(db: &Db, provider: &Provider) -> Result<Option<Run>> {
    Ok(provider
        .run
        .as_ref()
        .map(|run| runs::get(db, run))
        .transpose()?
        .filter(|run| run.phase != Phase::Ended))
}

fn note_run(cx: &Cx, provider: &Provider, run: &RunId) -> Result<()> {
    cx.run("UPDATE providers SET run = ?2 WHERE id = ?1", (&provider.id, run)).map(drop)
}

fn task(provider: &Provider) -> String {
    format!("Prepare {}", provider.name)
}

/// The arguments of [`PREPARE`].
#[derive(Serialize, Deserialize)]
pub(super) struct Asked {
    pub provider: String,
    /// Its place in its run, from 1.
    pub batch: u32,
}

fn work(provider: &str, batch: u32) -> Work {
    Work::Tool { name: PREPARE.into(), args: serde_json::json!(Asked { provider: provider.into(), batch }) }
}

/// Files a batch. Returns what to say of it, and the next batch of the same run.
pub(super) fn prepared(
    cx: &Cx,
    name: &str,
    batch: u32,
    done: &Result<Prepared>,
) -> Result<(String, Option<Work>)> {
    let provider = get(cx, name)?;
    let Prepared { binding, through, removed, vectors } = match done {
        Ok(done) => done,
        Err(failure) => {
            return failed(cx, &provider, failure)
                .map(|()| (format!("{name}: trying fewer at once."), Some(work(name, batch))));
        }
    };
    let rebound = provider.kind == ProviderKind::Vectors && provider.binding.as_ref() != Some(binding);
    cx.run("DELETE FROM vectors WHERE ?1", (rebound,))?;
    cx.run(
        "DELETE FROM refusals WHERE provider = ?1 AND ?2",
        (&provider.id, provider.binding.as_ref() != Some(binding)),
    )?;
    for (passage, vector) in vectors {
        let keep = "INSERT INTO vectors SELECT id, agent, audience, corpus, ?2 FROM passages WHERE id = ?1 AND \"current\" ON CONFLICT DO NOTHING";
        cx.run(keep, (passage, vector))?;
    }
    for passage in removed {
        cx.run("DELETE FROM removals WHERE provider = ?1 AND passage = ?2", (&provider.id, passage))?;
    }
    cx.run(
        "UPDATE providers SET binding = ?2, through = ?3, failure = NULL, batch = ?4 WHERE id = ?1",
        (&provider.id, binding, through, BATCH),
    )?;
    let wire::Provider { searchable, pending, unerased, .. } = describe(cx, get(cx, name)?)?;
    let more = pending + unerased > 0;
    // The run must have ended before its successor can start.
    cx.run("UPDATE providers SET due = ?2 WHERE id = ?1", (&provider.id, more.then_some(cx.now + 1000)))?;
    let next = (more && batch < BATCHES_IN_A_RUN).then(|| work(name, batch + 1));
    Ok((format!("{name}: {searchable} searchable, {pending} pending."), next))
}

/// Succeeds if there is something else to try at once. One passage that the model rejects is passed over, but
/// not two in a row, nor the very first: then it is the model that is wrong, and both are tried again.
fn failed(cx: &Cx, provider: &Provider, failure: &Failure) -> Result<()> {
    let rejected = matches!(failure.code, Code::ModelRejected | Code::ContextTooLong);
    // A vendor's words may quote the passage.
    let reason = if rejected {
        "The model that model.embedding names has rejected a passage. Check its account and its address."
    } else {
        &failure.message
    };
    let (Batch { afresh, passages, through, .. }, stored) =
        (provider.batch(cx, &embedding(cx, &Settings::load(cx)?)?)?, cx.put(&Scope::Home, reason)?);
    if rejected && passages.len() > 1 {
        return cx
            .run("UPDATE providers SET batch = ?2 WHERE id = ?1", (&provider.id, passages.len() as u32 / 2))
            .map(drop);
    }
    cx.run(
        "UPDATE providers SET failure = ?2, due = ?3, batch = ?4 WHERE id = ?1",
        (&provider.id, &stored, cx.now + RETRY_MS, BATCH),
    )?;
    if rejected && provider.failure.as_ref() == Some(&stored) {
        let pardon = "DELETE FROM refusals WHERE provider = ?1 AND passage = ?2";
        let pardoned = cx.run(pardon, (&provider.id, provider.through))? as i64;
        cx.run("UPDATE providers SET through = through - ?2 WHERE id = ?1", (&provider.id, pardoned))?;
    }
    if !rejected || afresh || provider.failure == Some(stored) {
        fail!(Failed, "{} could not be prepared, and will be tried again. {reason}", provider.name);
    }
    cx.run("INSERT INTO refusals VALUES (?1, ?2)", (&provider.id, through))?;
    cx.run("UPDATE providers SET through = ?2 WHERE id = ?1", (&provider.id, through)).map(drop)
}

fn describe(db: &Db, provider: Provider) -> Result<wire::Provider> {
    let model = crate::cx::refusable(embedding(db, &Settings::load(db)?))?;
    let done = model.as_ref().map_or(0, |model| provider.done(model));
    let count = |side: &str| {
        let count = format!("SELECT count(*) FROM passages WHERE id {side} ?1 AND {ALLOWED}");
        db.one::<(u64,)>(&count, (done, &provider.agent, provider.public_only)).map(|(count,)| count)
    };
    let failure = provider.failure.as_ref().map(|reason| db.text(reason)).transpose()?;
    Ok(wire::Provider {
        searchable: count("<=")?,
        pending: count(">")?,
        unerased: db.one::<(u64,)>("SELECT count(*) FROM removals WHERE provider = ?1", (&provider.id,))?.0,
        failure: model.as_ref().err().map(|failure| failure.message.clone()).or(failure),
        model: model.ok().map(|model| model.name),
        table: (provider.kind == ProviderKind::Pgvector).then(|| table_of(&provider.id)),
        name: provider.name,
        kind: provider.kind,
        agent: provider.agent,
        public_only: provider.public_only,
        run: provider.run,
    })
}

pub fn table_of(provider: &ProviderId) -> String {
    format!("abide_{provider}")
}

pub fn list(db: &Db) -> Result<Vec<wire::Provider>> {
    let text = wire::Provider {
        name: TEXT.into(),
        kind: ProviderKind::Text,
        searchable: db.one::<(u64,)>("SELECT count(*) FROM passages WHERE \"current\"", ())?.0,
        pending: 0,
        unerased: 0,
        model: None,
        table: None,
        agent: None,
        public_only: false,
        failure: None,
        run: None,
    };
    [Ok(text)].into_iter().chain(all(db)?.into_iter().map(|provider| describe(db, provider))).collect()
}
