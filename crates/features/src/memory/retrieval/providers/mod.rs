//! Retrieval providers, and how far each is prepared. The full text is always there, and always up to date.

pub mod preparation;

use engine::flow::granting;
use engine::prelude::*;
use engine::state::models::{self, Model};
use kernel::ProviderId;
use kernel::memory::{Corpus, Manner, Policy, ProviderKind};
use wire::NewProvider;

use super::{Passage, SHELF, Within, vectors};
use crate::memory::{MODEL_EMBEDDING, RETRIEVAL_CATALOGUE, RETRIEVAL_MATERIALS, RETRIEVAL_MEMORY};

pub const TEXT: &str = "text";
const BATCH: u32 = 128;
/// A provider is sent only what it may hold.
const ALLOWED: &str = "/*unindexed*/ \"current\" AND (?2 IS NULL OR /*unindexed*/ agent = ?2) AND (NOT ?3 OR /*unindexed*/ audience = 'everyone')";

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
                &any.replace("agent = ?1", "/*unindexed*/ agent = ?1"),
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
    // A local set-up has added these already.
    let is_usual = |it: &Provider| {
        it.kind == ProviderKind::Vectors && it.name == name && it.agent.is_none() && !it.public_only
    };
    if new.kind == ProviderKind::Vectors
        && new.agent.is_none()
        && new.public_only != Some(true)
        && all(cx)?.iter().any(is_usual)
    {
        return Ok(());
    }
    let twin = |other: &Provider| {
        other.name == name || (other.kind == new.kind && new.kind == ProviderKind::Vectors)
    };
    if name == TEXT || new.kind == ProviderKind::Text || all(cx)?.iter().any(twin) {
        fail!(Conflict => Remedy::See(Things::Providers), "The home has that provider already.");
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

/// Whether the owner has chosen nothing yet for a search by meaning.
pub fn is_unchosen(db: &Db) -> Result<bool> {
    Ok(all(db)?.is_empty() && Settings::load(db)?.get(&MODEL_EMBEDDING, &[Scope::Home]).is_none())
}

/// The name of the provider, and of the secret that would hold its connection string.
pub fn names(new: &NewProvider) -> Result<(String, String)> {
    secrets::names_for("provider", new.name.as_deref().unwrap_or(&kernel::name_of(&new.kind)))
}

pub fn remove(cx: &Cx, name: &str) -> Result<()> {
    let provider = get(cx, name)?;
    cx.run("DELETE FROM providers WHERE id = ?1", (&provider.id,))?;
    if provider.kind == ProviderKind::Vectors {
        vectors::clear(cx)?;
    }
    if let Some(secret) = provider.secret.map(|name| secrets::find(cx, &name)).transpose()?.flatten() {
        granting::revoke_secret(cx, &secret.name)?;
    }
    cx.append(Place::home(Who::Person), &Record::ProviderRemoved { provider: provider.id }).map(drop)
}

pub(super) fn all(db: &Db) -> Result<Vec<Provider>> {
    db.list("ORDER BY id", ())
}

pub(crate) fn get(db: &Db, name: &str) -> Result<Provider> {
    match db.find("WHERE name = lower(?1)", (name.trim(),))? {
        Some(provider) => Ok(provider),
        None => {
            fail!(NotFound => Remedy::See(Things::Providers), "There is no added provider {name:?}.")
        }
    }
}

pub(super) fn embedding(db: &Db, settings: &Settings) -> Result<Model> {
    match settings.get(&MODEL_EMBEDDING, &[Scope::Home]) {
        Some(name) => models::get(db, &name),
        None => fail!(
            NotFound => Remedy::PullModel { model: Some("sentence-transformers/all-MiniLM-L6-v2".into()) },
            "Vectors need an embedding model. Download one, or add one and choose it as model.embedding."
        ),
    }
}

/// The setting for the first of the corpora. With none, all the providers that are for this agent, in parallel.
pub(super) fn policy(db: &Db, settings: &Settings, within: &Within) -> Result<Policy> {
    let setting = match within.corpora[0] {
        Corpus::Memory | Corpus::Conversations => &RETRIEVAL_MEMORY,
        Corpus::Materials => &RETRIEVAL_MATERIALS,
        Corpus::Catalogue => &RETRIEVAL_CATALOGUE,
    };
    let set = settings.get(setting, &[Scope::Home, Scope::Agent(within.agent.clone())]);
    let own = all(db)?.into_iter().filter(|it| it.agent.as_ref().is_none_or(|agent| *agent == within.agent));
    let providers = [TEXT.into()].into_iter().chain(own.map(|provider| provider.name)).collect();
    Ok(set.and_then(|text| Policy::parse(&text)).unwrap_or(Policy { manner: Manner::Parallel, providers }))
}

fn describe(db: &Db, provider: Provider) -> Result<wire::Provider> {
    let model = refusable(embedding(db, &Settings::load(db)?))?;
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

/// Each provider that a policy names must be there.
pub(crate) fn check_policy(cx: &Cx, policy: &mut serde_json::Value) -> Result<()> {
    let named = policy.as_str().and_then(Policy::parse).into_iter().flat_map(|policy| policy.providers);
    named.filter(|name| name != TEXT).try_for_each(|name| get(cx, &name).map(drop))
}
