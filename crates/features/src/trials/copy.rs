//! What is taken from an agent, and how it is put into a trial's store. Nothing here holds a secret, a grant, a
//! channel or an address that a trial could reach.

use engine::flow::presets;
use engine::prelude::*;
use engine::state::settings;
use engine::state::settings::keys::MODEL_DEFAULT;
use engine::state::{models, saved};
use kernel::artifact::{Kind, MAIN, Provider};
use kernel::capability::InTrial;
use kernel::event::Trigger;
use kernel::mcp::{Local, Server, Tool, Transport};
use kernel::memory::MemoryKind;
use kernel::model::Endpoint;
use kernel::price::Price;
use kernel::skill::Skill;
use wire::{AgentPart, Fixture, NewMemory, NewServer, Substitute};

use super::inside;
use crate::events::sources;
use crate::mcp::{self, tools};
use crate::memory;
use crate::programs::{self, Package, providers};
use crate::search::SEARCH_PROVIDER;
use crate::skills::{self, pins};

/// What makes an agent behave as it does, without what it has lived through.
pub const CHARACTER: &[AgentPart] =
    &[AgentPart::Program, AgentPart::Settings, AgentPart::Skills, AgentPart::KnowHow];

/// These are about the real world, or would weaken a trial's isolation.
const NOT_COPIED: &[&str] = &[
    "model.embedding",
    "model.rerank",
    "retrieval.",
    "retention.",
    "search.",
    "isolation.require",
    "isolation.environment",
    "evaluation.",
    "adoption.",
    "learning.",
    "maintenance.",
    "notify.",
    "backup.",
    "traces.",
    "server.",
];

/// A name that never resolves.
const NOWHERE: &str = "https://trial.invalid";

type Overrides = Vec<(String, Value)>;

#[derive(Clone, Default, Serialize)]
pub struct Copy {
    name: String,
    instructions: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    public_instructions: Option<String>,
    models: Vec<(String, Endpoint, Option<Price>)>,
    /// The home's, and the agent's.
    settings: [Overrides; 2],
    searches: bool,
    /// The lead's name is empty.
    minds: Vec<(String, Option<String>, Overrides)>,
    servers: Vec<(String, bool, Vec<Tool>)>,
    pub skills: Vec<Skill>,
    #[serde(serialize_with = "artifacts")]
    programs: Vec<Package>,
    /// The agent's, and its lead's.
    state: [Vec<(String, String)>; 2],
    memories: Vec<NewMemory>,
    /// With the task, and any function that it calls.
    sources: Vec<(Trigger, String, Option<String>)>,
    /// Where its texts lie in the real store, and that store's last line.
    #[serde(skip)]
    pub origins: (Vec<Locator>, Seq),
}

fn artifacts<S: serde::Serializer>(programs: &[Package], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(programs.iter().map(|package| (&package.name, &package.artifact)))
}

fn overrides(db: &Db, scope: &Scope) -> Result<Overrides> {
    let mut all: Overrides =
        db.all("SELECT key, value FROM settings WHERE scope = ?1 ORDER BY key", (scope,))?;
    all.retain(|(key, _)| !NOT_COPIED.iter().any(|start| key.starts_with(start)));
    Ok(all)
}

/// With a provider, a search is offered, and gets as far as its substitute.
fn offer_search(cx: &Cx) -> Result<()> {
    let set = |key, value: &str| settings::set(cx, &Scope::Home, key, Some(value.into())).map(drop);
    set("search.provider", "searxng").and_then(|()| set("search.url", NOWHERE))
}

/// Any program does, but a provider that needs the network or a secret.
pub(crate) fn runs_in_a_trial(package: &Package) -> bool {
    package.manifest.kind != Kind::Provider
        || providers::parse(&package.source).is_ok_and(|Provider { command, env, network, .. }| {
            !network && Transport::Stdio(Local { command, env, ..Local::default() }).secrets().is_empty()
        })
}

/// Its models have no prices yet.
pub fn take(db: &Db, agent: &AgentId, parts: &[AgentPart]) -> Result<Copy> {
    let (agent, has) = (agents::get(db, agent)?, |part| parts.contains(&part));
    let mut copy = Copy { name: agent.name.clone(), origins: (Vec::new(), db.head()?), ..Copy::default() };
    for model in db.list::<models::Model>("ORDER BY name", ())? {
        copy.models.push((model.name, model.endpoint, None));
    }
    if has(AgentPart::Program) {
        copy.programs = programs::copy(db, &agent.id)?;
        // The tools of one that is left out are copied as any server's are.
        copy.programs.retain(runs_in_a_trial);
        for declared in copy.programs.iter().flat_map(|it| &it.manifest.state).filter(|it| it.settings) {
            let saved = saved::value(db, &agent.id.0, &declared.key)?;
            copy.state[0].extend(saved.map(|saved| (declared.key.clone(), saved)));
        }
    }
    if has(AgentPart::State) {
        copy.state = [saved::all_of(db, &agent.id.0)?, saved::all_of(db, &agent.lead.0)?];
    }
    if has(AgentPart::Settings) {
        copy.instructions = db.text(&agent.instructions)?;
        copy.public_instructions = agent.public.as_ref().map(|text| db.text(text)).transpose()?;
        copy.settings = [overrides(db, &Scope::Home)?, overrides(db, &Scope::Agent(agent.id.clone()))?];
        let scopes = [Scope::Home, Scope::Agent(agent.id.clone())];
        copy.searches = Settings::load(db)?.get(&SEARCH_PROVIDER, &scopes).is_some();
        for mind in minds::of(db, &agent.id)? {
            let own = overrides(db, &Scope::Mind(mind.id))?;
            let instructions = mind.instructions.map(|text| db.text(&text)).transpose()?;
            // A helper is made again when one is needed.
            if !own.is_empty() || !mind.name.starts_with(minds::HELPER) {
                copy.minds.push((mind.name, instructions, own));
            }
        }
        for server in
            mcp::all(db)?.into_iter().filter(|it| it.agent.as_ref().is_none_or(|own| *own == agent.id))
        {
            if copy.programs.iter().any(|package| Some(&package.artifact) == server.artifact.as_ref()) {
                continue;
            }
            let listed = "SELECT tool FROM server_tools WHERE server = ?1 AND NOT gone ORDER BY name";
            let tools = db.column(listed, (&server.label,))?;
            copy.servers.push((server.label, server.config.trusted, tools));
        }
    } else {
        let model = Settings::load(db)?.get(&MODEL_DEFAULT, &minds::get(db, &agent.lead)?.scopes()).into();
        copy.settings[0].push(("model.default".into(), model));
    }
    for pin in pins::for_agent(db, &agent.id)?.into_iter().filter(|_| has(AgentPart::Skills)) {
        let description = skills::description(db, &pin.digest)?;
        copy.skills.push(Skill { name: pin.name, description, digest: pin.digest, place: ".".into() });
    }
    if has(AgentPart::Memory) || has(AgentPart::KnowHow) {
        copy.take_memories(db, &agent.id, has(AgentPart::Memory))?;
    }
    for source in sources::all(db)?.into_iter().filter(|_| has(AgentPart::Schedules)) {
        if source.agent == agent.id && source.paused.is_none() {
            let calls = db.value("SELECT calls FROM sources WHERE id = ?1", (&source.id,))?.flatten();
            copy.sources.push((source.trigger(db)?, db.text(&source.task)?, calls));
            copy.origins.0.push(source.task);
        }
    }
    Ok(copy)
}

impl Copy {
    fn take_memories(&mut self, db: &Db, agent: &AgentId, all: bool) -> Result<()> {
        let memories = "SELECT p.text, p.speaker, p.at, p.until, m.kind, p.origin, m.profile FROM passages p
            JOIN memories m ON m.id = p.source WHERE p.agent = ?1 AND p.corpus = 'memory' AND p.\"current\"
            AND p.audience IN ('owner', 'everyone') AND (?2 OR m.kind = ?3) ORDER BY p.id";
        for (stored, speaker, at, until, kind, origin, profile) in
            db.all(memories, (agent, all, MemoryKind::KnowHow))?
        {
            let text = db.text(&stored)?;
            self.memories.push(NewMemory {
                id: None,
                text,
                speaker,
                at,
                until,
                kind,
                origin,
                profile,
                audience: None,
            });
            self.origins.0.push(stored);
        }
        Ok(())
    }

    pub fn priced(mut self, db: &Db, facts: &Facts) -> Result<Self> {
        for (name, _, price) in &mut self.models {
            *price = models::price_of(db, facts, &models::get(db, name)?)?.map(|(price, _)| price);
        }
        Ok(self)
    }

    /// Takes the standing instructions and the main program as they were when a run began, at that line.
    pub fn as_at(&mut self, db: &Db, run: &Run, line: Seq) -> Result<()> {
        let (agent, first) =
            (&run.agent, Lines { most: 1, ..Lines::of(&run.id).of_kinds(&["step_committed"]) });
        if let Some(Ok(Record::StepCommitted { program, .. })) = db.lines(first)?.pop().map(|it| it.record())
        {
            self.programs.retain(|package| package.name != MAIN);
            if program.starts_with("artifact_") {
                self.programs
                    .push(Package { name: MAIN.into(), ..programs::package(db, agent, &program.into())? });
            }
        }
        for line in db.lines(Lines { before: line, ..Lines::ALL.of_kinds(&["agent_set"]) })? {
            if let Ok(Record::AgentSet { agent: set, instructions, public, .. }) = line.record()
                && set == *agent
            {
                self.instructions =
                    if run.guests.is_empty() { db.text(&instructions)? } else { String::new() };
                self.public_instructions = public.map(|text| db.text(&text)).transpose()?;
            }
        }
        Ok(())
    }

    /// It changes with whatever could change how the agent behaves. A budget does not.
    pub fn digest(&self) -> String {
        let mut behaviour = self.clone();
        behaviour.settings.iter_mut().for_each(|all| all.retain(|(key, _)| !key.starts_with("budget.")));
        let named = store::sql::json(&(&behaviour.settings, &behaviour.minds));
        behaviour.models.retain(|(name, ..)| named.contains(&store::sql::json(name)));

        blake3::hash(store::sql::json(&behaviour).as_bytes()).to_string()
    }

    /// `cx` is a new trial's, whose sink has been set. The files of the skills are the caller's to copy.
    pub fn plant(&self, cx: &Cx) -> Result<AgentId> {
        let agent = agents::named(cx, None)?;
        agents::change(cx, agent.clone(), Some(&self.name), Some(&self.instructions), None)?;
        self.public_instructions.iter().try_for_each(|text| agents::set_public(cx, &agent.id, text))?;
        for (name, endpoint, price) in &self.models {
            models::set(cx, name, endpoint, None)?;
            models::set_price(cx, name, price.clone())?;
        }
        let set = |scope: Scope, all: &Overrides| {
            for (key, value) in all {
                // A limit that a wider scope has since tightened is refused, and binds nothing anyway.
                let _ = refusable(settings::set(cx, &scope, key, Some(value.clone())))?;
            }
            Ok::<_, kernel::Failure>(())
        };
        if self.searches {
            offer_search(cx)?;
        }
        set(Scope::Home, &self.settings[0])?;
        set(Scope::Agent(agent.id.clone()), &self.settings[1])?;
        for (name, instructions, own) in &self.minds {
            let mind = match name.as_str() {
                "" => agent.lead.clone(),
                name => {
                    minds::create(cx, Who::Host, &format!("{}/{name}", agent.id), instructions.as_deref())?.id
                }
            };
            set(Scope::Mind(mind), own)?;
        }
        for (label, trusted, tools) in &self.servers {
            let transport = Transport::Http { url: NOWHERE.into(), headers: Default::default() };
            let config = Server { trusted: *trusted, ..Server::new(transport) };
            mcp::set(cx, &NewServer { label: label.clone(), config, agent: None, ask_when_marked: false })?;
            tools::listed(cx, label, mcp::get(cx, label)?.seq, tools)?;
        }
        self.programs.iter().try_for_each(|package| programs::install(cx, &agent.id, package))?;
        for (owner, saved) in [&agent.id.0, &agent.lead.0].into_iter().zip(&self.state) {
            saved.iter().try_for_each(|(key, value)| saved::put(cx, owner, key, value))?;
        }
        self.skills.iter().try_for_each(|skill| skills::give(cx, Who::Host, &agent.id, skill))?;
        self.memories.chunks(1000).try_for_each(|some| memory::import(cx, None, some).map(drop))?;
        Ok(agent.id)
    }

    /// What a fixture adds, after the copy and any change. Its files and substitutes are the caller's.
    pub fn furnish(&self, cx: &Cx, fixture: &Fixture) -> Result<()> {
        let agent = agents::named(cx, None)?;
        for Substitute { tool, .. } in &fixture.substitutes {
            let traits =
                catalogue::built_in(cx.facts, tool).map(|it| it.descriptor().traits).unwrap_or_default();
            if traits.works_on == WorksOn::WebSearch {
                offer_search(cx)?;
            }
            if traits.in_trial == InTrial::Own {
                kernel::fail!(Invalid, "`{tool}` works on the trial's own store, and takes no substitute.");
            }
        }
        if let Some(more) = &fixture.instructions {
            let all = format!("{}\n\n{more}", cx.text(&agent.instructions)?);
            agents::change(cx, agent.clone(), None, Some(&all), None)?;
        }
        for (key, value) in &fixture.settings {
            settings::set(cx, &Scope::Home, key, Some(value.clone()))?;
        }
        fixture.grants.map_or(Ok(()), |preset| presets::apply(cx, preset))?;
        let memories: Vec<_> = fixture.memories.iter().map(|text| memory_of(text, None)).collect();
        memory::import(cx, None, &memories)?;
        for (mut trigger, task, calls) in self.sources.clone() {
            match &mut trigger {
                Trigger::Webhook { secret, .. } => *secret = crate::chats::secret_name(inside::SINK, "key")?,
                Trigger::Alarm { at } if *at <= cx.now => continue,
                _ => {}
            }
            let id = sources::add(cx, Who::Host, &trigger, &task, None, None)?;
            calls.iter().try_for_each(|name| programs::route_to_call(cx, &id, name))?;
        }
        Ok(())
    }

    /// Where a fixture's clock begins, by the time zone that the trial will have.
    pub fn start_of(&self, fixture: &Fixture, now: Millis) -> Result<Millis> {
        let Some(text) = &fixture.time else { return Ok(now) };
        let copied = self.settings[0].iter().find(|(key, _)| key == "time_zone").map(|(_, zone)| zone);
        let zone = fixture.settings.get("time_zone").or(copied).and_then(Value::as_str).unwrap_or("UTC");
        let local = |_| jiff::tz::TimeZone::get(zone)?.to_timestamp(text.parse()?);
        match text.parse::<jiff::Timestamp>().or_else(local) {
            Ok(time) => Ok(time.as_millisecond()),
            Err(_) => {
                kernel::fail!(Invalid, "{text:?} is not a time in {zone}. Give one such as 2030-01-31T08:00.")
            }
        }
    }
}

pub(crate) fn memory_of(text: &str, kind: Option<MemoryKind>) -> NewMemory {
    NewMemory { text: text.into(), kind, ..NewMemory::default() }
}
