//! What the owner should know before a thing is replaced or removed.

use engine::Facts;
use engine::state::conversations::standing;
use engine::state::settings::Settings;
use engine::state::settings::definitions::ValueKind;
use engine::state::settings::keys::MODEL_DEFAULT;
use engine::state::{agents, grants, minds, models, people, secrets, settings};
use features::events::sources;
use features::{chats, mcp, traces};
use kernel::event::Trigger;
use kernel::{Code, Scope};
use store::sql::json;
use store::{Db, Result};
use wire::Thing;

const NAMED: usize = 8;

/// A digest of all that a form for it could change.
pub fn revision(db: &Db, facts: &Facts, thing: &Thing) -> Result<Option<String>> {
    let state = || {
        Ok(match thing {
            Thing::Agent(address) => {
                let mind = minds::at(db, Some(address))?;
                let agent = agents::get(db, &mind.agent)?;
                json(&(
                    mind.address,
                    mind.instructions,
                    mind.name.is_empty().then_some((agent.instructions, agent.public, agent.workspace)),
                ))
            }
            Thing::Model(name) => {
                models::get(db, name).map(|it| json(&(it.endpoint, it.secret, it.price)))?
            }
            Thing::Secret(name) => json(&secrets::get(db, name)?.sealed),
            Thing::Channel(name) => chats::get(db, name).map(|it| json(&(it.id, it.settings)))?,
            Thing::Server(label) => json(&mcp::get(db, label)?.config),
            Thing::Provider(name) => {
                json(&db.column::<String>("SELECT id FROM providers WHERE name = lower(?1)", (name,))?)
            }
            Thing::Source(id) => sources::get(db, id).and_then(|it| Ok(json(&(it.trigger(db)?, it.task))))?,
            Thing::Setting { key, scope } => {
                let scope = scope.clone().unwrap_or(Scope::Home);
                json(
                    &Settings::load(db)?
                        .describe(settings::definitions::find(facts, key)?, &[scope])
                        .revision,
                )
            }
            Thing::Suite { agent, name } => {
                let cases = "SELECT text FROM cases WHERE agent = ?1 AND suite = lower(?2) ORDER BY place";
                json(&db.column::<String>(cases, (agents::named(db, agent.as_deref())?.id, name.trim()))?)
            }
            // These two are there even when empty, so each is put in a list of its own.
            Thing::Programs(address) => json(&[db.column::<kernel::Seq>(
                "SELECT adoption FROM bindings WHERE agent = ?1 ORDER BY adoption",
                (minds::at(db, Some(address))?.agent,),
            )?]),
            Thing::Preset => {
                json(
                    &[db.column::<String>("SELECT id FROM grants WHERE preset IS NOT NULL ORDER BY id", ())?],
                )
            }
            Thing::Kept(id) => json(&db.column::<u32>(
                "SELECT DISTINCT revision FROM passages WHERE source = ?1 ORDER BY revision",
                (id,),
            )?),
        })
    };
    match state() {
        Ok(state) => Ok((state != "[]").then(|| blake3::hash(state.as_bytes()).to_hex()[..16].into())),
        Err(kernel::Failure { code: Code::NotFound, .. }) => Ok(None),
        Err(failure) => Err(failure),
    }
}

struct Lines<'a>(&'a Db, Vec<String>);

impl Lines<'_> {
    fn names(&mut self, lead: &str, names: Vec<String>) {
        let shown: Vec<String> = names
            .iter()
            .take(NAMED)
            .map(|name| format!("{:.60}", name.lines().next().unwrap_or_default()))
            .collect();
        let more =
            if names.len() > NAMED { format!(", and {} more", names.len() - NAMED) } else { String::new() };
        self.1.extend((!names.is_empty()).then(|| format!("{lead}: {}{more}", shown.join("; "))));
    }

    fn found(&mut self, lead: &str, query: &str, id: &str) -> Result<()> {
        self.0.column(query, (id,)).map(|names| self.names(lead, names))
    }

    fn count(&mut self, lead: &str, query: &str, id: &str) -> Result<()> {
        let (count,): (u64,) = self.0.one(query, (id,))?;
        self.1.extend((count > 0).then(|| format!("{lead}: {count}")));
        Ok(())
    }

    fn grants(&mut self, goes: impl Fn(&kernel::authority::Terms) -> bool) -> Result<()> {
        let all = grants::list(self.0, 0)?.into_iter().map(|it| it.terms).filter(goes);
        self.names(
            "These grants go with it",
            all.map(|it| format!("{} {}", kernel::name_of(&it.right), it.object)).collect(),
        );
        Ok(())
    }

    fn conversations(&mut self, ids: &[kernel::ConversationId]) -> Result<()> {
        let of_each = |query: &str| {
            Ok::<_, kernel::Failure>(
                ids.iter().map(|id| self.0.column(query, (id,))).collect::<Result<Vec<_>>>()?.concat(),
            )
        };
        let alarms = of_each(
            "SELECT text FROM subscriptions JOIN sources s ON s.id = source JOIN content ON locator = task WHERE conversation = ?1 AND NOT gone",
        )?;
        let promises = of_each(
            "SELECT text FROM episodes JOIN content ON locator = purpose WHERE conversation = ?1 AND closed IS NULL",
        )?;
        let cases =
            of_each("SELECT DISTINCT suite FROM cases c JOIN content ON locator = c.text WHERE owner = ?1")?;
        let trials = of_each(
            "SELECT DISTINCT name FROM trials JOIN trial_copies c ON trial = id JOIN content ON locator = c.text WHERE owner = ?1",
        )?;
        self.names("These alarms and schedules no longer wake it", alarms);
        self.names("These promises are withdrawn", promises);
        self.names("The cases that were made of it go from these suites", cases);
        self.names("These trials were made of it, and go", trials);
        Ok(())
    }
}

pub fn consequences(db: &Db, facts: &Facts, thing: &Thing) -> Result<Vec<String>> {
    let mut lines = Lines(db, Vec::new());
    match thing {
        Thing::Agent(address) => {
            let mind = minds::at(db, Some(address))?;
            let (id, agent) =
                (if mind.is_lead() { &mind.agent.0 } else { &mind.id.0 }, agents::get(db, &mind.agent)?);
            lines.count(
                "Runs that are stopped",
                "SELECT count(*) FROM runs WHERE ?1 IN (agent, mind) AND phase <> 'ended'",
                id,
            )?;
            lines.found(
                "These alarms and schedules go with it",
                "SELECT text FROM sources JOIN content ON locator = task WHERE agent = ?1 AND NOT gone",
                id,
            )?;
            lines.found(
                "These channels no longer reach it",
                "SELECT name FROM channels WHERE agent = ?1",
                id,
            )?;
            lines.found(
                "These skills of its own go with it",
                "SELECT name FROM skills WHERE shelf LIKE '%' || ?1 || '%'",
                id,
            )?;
            lines.grants(|it| it.holder.to_string() == *id)?;
            if mind.is_lead() {
                lines.1.push(format!(
                    "Its files stay in {}, and its memories stay under its id, {id}.",
                    agent.workspace
                ));
            }
        }
        Thing::Model(name) => {
            let name = models::get(db, name)?.name;
            // What is set for an agent falls back to the home's.
            let usual = Settings::load(db)?.get(&MODEL_DEFAULT, &[Scope::Home]);
            let is_stranded = |agent: &wire::Agent| {
                agent.model.as_ref() == Some(&name) && usual.as_ref().is_none_or(|usual| *usual == name)
            };
            let all = crate::agents::list_agents(db)?;
            lines.names(
                "Until you choose another model, these agents answer no chat and no schedule",
                all.iter().filter(|it| is_stranded(it)).map(|it| it.name.clone()).collect(),
            );
            let titled = |(key, scope): (String, String)| {
                let setting = settings::definitions::find(facts, &key).ok()?;
                let agent = all.iter().find(|agent| agent.id.0 == scope).map(|agent| &agent.name);
                let mind = all.iter().flat_map(|agent| &agent.minds).find(|mind| mind.id.0 == scope);
                let whose = agent.or(mind.map(|mind| &mind.address)).map(|name| format!(" for {name}"));
                matches!(setting.kind, ValueKind::Model)
                    .then(|| format!("{}{}", setting.title, whose.unwrap_or_default()))
            };
            let set = db.all("SELECT key, scope FROM settings WHERE value = ?1", (json(&name),))?;
            lines
                .names("These settings name it, and are unset", set.into_iter().filter_map(titled).collect());
            lines.count(
                "Conversations that go back to their agent's model",
                "SELECT count(*) FROM conversations WHERE model = ?1",
                &name,
            )?;
        }
        Thing::Secret(name) => {
            let name = secrets::get(db, name)?.name;
            let is_it = |other: &str| other.eq_ignore_ascii_case(&name);
            lines.found("These models stop working", "SELECT name FROM models WHERE secret = ?1", &name)?;
            let channels = chats::all(db)?.into_iter().filter(|it| it.secrets.values().any(|it| is_it(it)));
            lines.names("These channels stop working", channels.map(|it| it.name).collect());
            lines.found(
                "These retrieval providers stop working",
                "SELECT name FROM providers WHERE secret = ?1",
                &name,
            )?;
            let servers = mcp::all(db)?
                .into_iter()
                .filter(|it| it.config.transport.secrets().iter().any(|it| is_it(it)));
            lines.names("These MCP servers stop working", servers.map(|it| it.label).collect());
            let mut hooks = Vec::new();
            for source in sources::all(db)? {
                if matches!(source.trigger(db)?, Trigger::Webhook { secret, .. } if is_it(&secret)) {
                    hooks.push(db.text(&source.task)?);
                }
            }
            lines.names("These webhooks stop working", hooks);
            lines.1.extend(is_it(traces::HEADERS).then(|| "Traces are sent without their headers".into()));
            lines.grants(|it| it.object.split('@').next().is_some_and(is_it))?;
        }
        Thing::Channel(name) => {
            let id = chats::get(db, name)?.id.0;
            lines.found(
                "These accounts are unpaired",
                "SELECT name FROM accounts WHERE channel = ?1 AND account <> ''",
                &id,
            )?;
            let routed = "SELECT text FROM routes r JOIN subscriptions b ON b.conversation = r.conversation JOIN sources s ON s.id = source
                          JOIN content ON locator = task WHERE channel = ?1 AND NOT gone";
            lines.found("The replies to these alarms and schedules no longer go there", routed, &id)?;
            lines.names("Its key goes with it", chats::get(db, name)?.secrets.into_values().collect());
            lines.found(
                "Notices no longer go there, which is the setting",
                "SELECT key FROM settings WHERE key = 'notify.channel' AND value = lower(?1)",
                &json(&name.trim()),
            )?;
        }
        Thing::Server(label) => {
            let label = mcp::get(db, label)?.label;
            lines.found(
                "These tools go with it",
                "SELECT name FROM server_tools WHERE server = ?1 AND NOT gone",
                &label,
            )?;
            lines.grants(|it| {
                it.right == kernel::authority::Right::Mcp && kernel::mcp::label_in(&it.object) == label
            })?;
        }
        Thing::Provider(name) => {
            lines.found("These policies name it", "SELECT key FROM settings WHERE key LIKE 'retrieval.%' AND value LIKE '%' || lower(?1) || '%'", name)?;
        }
        Thing::Source(id) => {
            let waiting = "SELECT text FROM responsibilities JOIN content ON locator = what WHERE source = ?1 AND closed_by IS NULL AND NOT withdrawn";
            lines.found("These promises wait for it", waiting, &id.0)?;
        }
        Thing::Suite { agent, name } => {
            let cases = db.column::<u32>(
                "SELECT place FROM cases WHERE agent = ?1 AND suite = lower(?2)",
                (agents::named(db, agent.as_deref())?.id, name.trim()),
            )?;
            lines.1.extend((!cases.is_empty()).then(|| format!("Cases that go with it: {}", cases.len())));
        }
        Thing::Setting { .. } | Thing::Programs(_) | Thing::Preset => {}
        Thing::Kept(id) if id.starts_with("chat_") => {
            lines.conversations(&standing::with_descendants(db, &id.clone().into())?)?
        }
        Thing::Kept(id) if id.starts_with("person_") => {
            let person = people::get(db, id)?.id;
            let conversations =
                db.column("SELECT id FROM conversations WHERE audience = ?1 AND NOT erased", (id,))?;
            lines.found("These accounts are unpaired", "SELECT name FROM accounts WHERE person = ?1", id)?;
            lines.count(
                "Conversations that go",
                "SELECT count(*) FROM conversations WHERE audience = ?1 AND root = id AND NOT erased",
                id,
            )?;
            lines.count(
                "Memories that go",
                "SELECT count(*) FROM passages WHERE audience = ?1 AND corpus = 'memory' AND \"current\"",
                id,
            )?;
            lines.conversations(&conversations)?;
            lines.grants(|it| it.holder == Scope::Person(person.clone()))?;
        }
        Thing::Kept(id) => {
            lines.count(
                "Files of it whose text goes",
                "SELECT count(*) FROM materials WHERE folder = ?1",
                id,
            )?;
            lines.count(
                "Memories that rest on it, and are marked for review",
                "SELECT count(DISTINCT memory) FROM evidence WHERE source = ?1",
                id,
            )?;
        }
    }
    Ok(lines.1)
}
