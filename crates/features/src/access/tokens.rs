//! Tokens that open one entrance each, and nothing else. Only their digests are kept.

use engine::prelude::*;
use engine::state::conversations::{Conversation, standing};
use engine::state::minds::Mind;
use engine::state::people;
use kernel::PersonId;
use kernel::memory::Audience;
use wire::{Answer, Token, TokenScope};

use super::digest;

const MAX_NAME_BYTES: usize = 48;

/// Who has come in through an entrance. The default is the owner, with every agent.
#[derive(Debug, Clone, Default)]
pub struct Bearer {
    pub person: Option<PersonId>,
    pub agent: Option<AgentId>,
}

impl Bearer {
    /// Its own agent's lead, unless another mind is named that it may reach.
    pub fn mind(&self, db: &Db, named: Option<&str>) -> Result<Mind> {
        let Some(own) = &self.agent else { return minds::at(db, named) };
        match refusable(minds::at(db, named.or(Some(&own.0))))? {
            Ok(mind) if mind.agent == *own => Ok(mind),
            _ => fail!(NotFound, "This token reaches only the agent {}.", agents::get(db, own)?.name),
        }
    }

    pub fn begin(&self, cx: &Cx, mind: &Mind) -> Result<Conversation> {
        let id = conversations::create_with(cx, mind)?.id;
        standing::set_audience(cx, &id, &Audience::of(self.person.as_ref()))?;
        standing::admit_guest(cx, &id, self.person.as_ref())?;
        conversations::get(cx, &id)
    }
}

pub fn create(
    cx: &Cx,
    name: &str,
    scope: TokenScope,
    person: Option<&str>,
    agent: Option<&str>,
) -> Result<Answer> {
    let name = name.trim().to_lowercase();
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    if !(1..=MAX_NAME_BYTES).contains(&name.len()) || !is_plain {
        fail!(
            Invalid,
            "A token's name is 1 to {MAX_NAME_BYTES} letters, digits, hyphens, underscores and dots."
        );
    }
    if cx.exists("SELECT 1 FROM tokens WHERE name = ?1", (&name,))? {
        fail!(
            Conflict => Remedy::See(Things::Tokens),
            "There is a token {name} already. Choose another name, or revoke that one."
        );
    }
    if scope == TokenScope::Metrics && person.or(agent).is_some() {
        fail!(Invalid, "A token for metrics has no person and no agent. Leave them out.");
    }
    // The suffix keeps a peer from becoming someone of the same name, with that person's memories and grants.
    let peer = (scope == TokenScope::A2a).then(|| format!("{} (peer)", name.replace('_', "-")));
    let person = person.or(peer.as_deref()).map(|name| people::ensure(cx, name)).transpose()?;
    let agent =
        (agent.is_some() || peer.is_some()).then(|| agents::named(cx, agent)).transpose()?.map(|it| it.id);
    let (token, scope) = (format!("abide_{}", cx.code::<40>()), kernel::name_of(&scope));
    cx.run(
        "INSERT INTO tokens VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
        (&name, digest(&token), &scope, &person, &agent, cx.now),
    )?;
    cx.append(Place::home(Who::Person), &Record::TokenCreated { name, scope, person, agent })?;
    Ok(Answer::Token { token })
}

pub fn revoke(cx: &Cx, name: &str) -> Result<()> {
    let name = name.trim().to_lowercase();
    if cx.run("DELETE FROM tokens WHERE name = ?1", (&name,))? == 0 {
        fail!(NotFound => Remedy::See(Things::Tokens), "There is no token {name:?}.");
    }
    cx.append(Place::home(Who::Person), &Record::TokenRevoked { name }).map(drop)
}

/// Called when a person or an agent goes.
pub(crate) fn revoke_those_of(cx: &Cx, scope: &Scope) -> Result<()> {
    let id = match scope {
        Scope::Person(id) => &id.0,
        Scope::Agent(id) => &id.0,
        _ => return Ok(()),
    };
    let names: Vec<String> =
        cx.column("SELECT name FROM tokens WHERE person = ?1 OR agent = ?1 ORDER BY name", (id,))?;
    names.iter().try_for_each(|name| revoke(cx, name))
}

pub fn find(db: &Db, token: &str) -> Result<Option<(TokenScope, Bearer)>> {
    let row: Option<(String, Option<PersonId>, Option<AgentId>)> =
        db.optional("SELECT scope, person, agent FROM tokens WHERE digest = ?1", (digest(token),))?;
    row.map(|(scope, person, agent)| Ok((kernel::from_name(&scope)?, Bearer { person, agent }))).transpose()
}

pub fn list(db: &Db) -> Result<Vec<Token>> {
    let shown = |(name, scope, person, agent, created): (
        String,
        String,
        Option<PersonId>,
        Option<AgentId>,
        Millis,
    )| {
        Ok(Token {
            name,
            scope: kernel::from_name(&scope)?,
            person: person.map(|id| people::name_of(db, Some(&id))).transpose()?,
            agent: agent.map(|id| agents::get(db, &id)).transpose()?.map(|it| it.name),
            created,
        })
    };
    db.all("SELECT name, scope, person, agent, created FROM tokens ORDER BY name", ())?
        .into_iter()
        .map(shown)
        .collect()
}
