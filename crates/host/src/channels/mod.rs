//! Channels, the accounts that are paired on them, and which chat each conversation belongs to.

pub mod accounts;
mod commands;
pub mod histories;
pub mod inbound;
pub(crate) mod outbound;

use kernel::record::{Place, Record};
use kernel::run::Who;
use kernel::{AgentId, ChannelId, ConversationId, Scope, fail};
use serde::{Deserialize, Serialize};
use store::{Db, table};
use wire::{Account, NewChannel};

use crate::runs::Run;
use crate::secrets::{self, Sealed};
use crate::settings::{self, Settings};
use crate::{Action, Cx, Result, agents};

table! {
    #[derive(PartialEq)]
    pub struct Channel in "channels" {
        pub id: ChannelId,
        pub name: String,
        pub kind: String,
        pub url: Option<String>,
        pub lookup_url: Option<String>,
        pub idempotent: bool,
        pub secret: String,
    }
}

/// One chat on one channel.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Route {
    pub channel: ChannelId,
    pub address: String,
}

/// The name of the channel, and of the secret that holds its key.
pub fn names(new: &NewChannel) -> Result<(String, String)> {
    secrets::names_for("channel", new.name.as_deref().unwrap_or(&new.kind))
}

/// A channel that `listens` reaches the owner once an account is paired. Any other does so at once.
pub fn set(cx: &Cx, new: &NewChannel, sealed: &[u8], listens: bool) -> Result<()> {
    let (name, secret) = names(new)?;
    let old = cx.find::<Channel>("WHERE name = ?1", (&name,))?;
    if old.as_ref().is_some_and(|old| old.kind != new.kind) {
        fail!(Conflict, "{name} is a channel of another kind. Remove it first, or choose another name.");
    }
    let id = old.map_or_else(|| cx.mint(), |old| old.id);
    secrets::set(cx, &secret, sealed)?;
    cx.run(
        "INSERT INTO channels VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, NULL) ON CONFLICT (id) DO UPDATE SET url = ?4, lookup_url = ?5, idempotent = ?6",
        (&id, &name, &new.kind, &new.url, &new.lookup_url, new.idempotent, secret),
    )?;
    cx.append(
        Place::home(Who::Person),
        &Record::ChannelSet { channel: id.clone(), name: name.clone(), kind: new.kind.clone() },
    )?;
    if !listens {
        accounts::pair(cx, &get(cx, &name)?, ["", "its receiver", ""], None)?;
    }
    Ok(())
}

/// The agent that a channel's chats reach.
pub fn agent_of(db: &Db, channel: &ChannelId) -> Result<agents::Agent> {
    agents::named(
        db,
        db.value::<Option<String>>("SELECT agent FROM channels WHERE id = ?1", (channel,))?
            .flatten()
            .as_deref(),
    )
}

/// With no agent, to the home's first. The chats' earlier conversations keep their route.
pub fn route(cx: &Cx, channel: &Channel, agent: Option<&AgentId>) -> Result<()> {
    if Some(&agent_of(cx, &channel.id)?.id) != agent {
        cx.run("UPDATE routes SET \"current\" = false WHERE channel = ?1", (&channel.id,))?;
    }
    cx.run("UPDATE channels SET agent = ?2 WHERE id = ?1", (&channel.id, agent))?;
    cx.append(
        Place::home(Who::Person),
        &Record::ChannelRouted { channel: channel.id.clone(), agent: agent.cloned() },
    )
    .map(drop)
}

pub(crate) fn forget_agent(cx: &Cx, agent: &AgentId) -> Result<()> {
    for channel in all(cx)? {
        if agent_of(cx, &channel.id)?.id == *agent {
            route(cx, &channel, None)?;
        }
    }
    Ok(())
}

pub fn remove(cx: &Cx, name: &str) -> Result<()> {
    let channel = get(cx, name)?;
    if notified(cx)?.as_ref() == Some(&channel.name) {
        settings::set(cx, &Scope::Home, "notify.channel", None)?;
    }
    cx.run("DELETE FROM channels WHERE id = ?1", (&channel.id,))?;
    if secrets::find(cx, &channel.secret)?.is_some() {
        secrets::revoke(cx, &channel.secret)?;
    }
    cx.act(Action::Listen);
    cx.append(Place::home(Who::Person), &Record::ChannelRemoved { channel: channel.id }).map(drop)
}

/// Its chat's next message begins another.
pub(crate) fn forget_conversation(cx: &Cx, conversation: &ConversationId) -> Result<()> {
    cx.run("DELETE FROM histories WHERE conversation = ?1", (conversation,))?;
    cx.run("DELETE FROM routes WHERE conversation = ?1", (conversation,)).map(drop)
}

/// Releases a channel's key to its listener, on the record.
pub fn listen(cx: &Cx, channel: &Channel) -> Result<Sealed> {
    let secret = secrets::get(cx, &channel.secret)?;
    cx.append(
        Place::home(Who::Host),
        &Record::ChannelListening { channel: channel.id.clone(), secret: secret.id.clone() },
    )?;
    Ok(secret)
}

pub fn get(db: &Db, name: &str) -> Result<Channel> {
    match db.find("WHERE name = lower(?1)", (name,))? {
        Some(channel) => Ok(channel),
        None => fail!(NotFound, "There is no channel {name:?}. `abide channel list` shows them."),
    }
}

pub(crate) fn find(db: &Db, id: &ChannelId) -> Result<Option<Channel>> {
    db.find("WHERE id = ?1", (id,))
}

pub fn all(db: &Db) -> Result<Vec<Channel>> {
    db.list("ORDER BY name", ())
}

pub(crate) fn route_of(db: &Db, conversation: &ConversationId) -> Result<Option<Route>> {
    Ok(db
        .optional("SELECT channel, address FROM routes WHERE conversation = ?1", (conversation,))?
        .map(|(channel, address)| Route { channel, address }))
}

fn notified(db: &Db) -> Result<Option<String>> {
    Ok(Settings::load(db)?.text("notify.channel", &[Scope::Home]))
}

/// The private chat of the owner's account that was paired first, on the channel that notifies.
pub(super) fn route_to_owner(db: &Db) -> Result<Option<Route>> {
    let first = "SELECT channel, address FROM accounts JOIN channels ON id = channel WHERE channels.name = ?1 AND person IS NULL ORDER BY paired LIMIT 1";
    Ok(db.optional(first, (notified(db)?,))?.map(|(channel, address)| Route { channel, address }))
}

/// Where a run's outputs go. With none, they are read in the terminal or the workbench.
pub(crate) fn route_for(db: &Db, run: &Run) -> Result<Option<Route>> {
    match route_of(db, &run.conversation)? {
        None if run.woken && run.audience.is_owner() => route_to_owner(db),
        route => Ok(route),
    }
}

pub fn describe(db: &Db, channel: Channel, health: Option<wire::Health>) -> Result<wire::Channel> {
    let rows = db.all(
        "SELECT account, name, paired FROM accounts WHERE channel = ?1 AND account <> '' ORDER BY paired",
        (&channel.id,),
    )?;
    let accounts =
        rows.into_iter().map(|(account, name, paired)| Account { account, name, paired }).collect();
    let agent = agent_of(db, &channel.id)?.name;
    let Channel { id, name, kind, url, secret, .. } = channel;
    Ok(wire::Channel {
        agent,
        notifies: notified(db)?.as_ref() == Some(&name),
        id,
        name,
        kind,
        url,
        secret,
        accounts,
        health,
    })
}
