//! Channels, the accounts that are paired on them, and which chat each conversation belongs to.

pub mod accounts;
pub mod arrivals;
pub(crate) mod commands;
pub mod histories;
pub mod inbound;
pub mod notes;
pub mod outbound;
pub mod peers;

use std::collections::BTreeMap;
use std::sync::Arc;

use engine::Sealed;
use engine::flow::granting;
use engine::flow::hooks::{
    Asking, Delivering, DropsRepeats, Equipping, Objects, Planning, Remarking, Removing, RunEnded, Situating,
    WhoWaits,
};
use engine::policy::catalogue::Listed;
use engine::policy::hooks::Checks;
use engine::prelude::*;
use engine::state::hooks::Telling;
use engine::state::settings;
use engine::state::settings::definitions::HOME;
use kernel::ChannelId;
use kernel::channel::Manner;
use kernel::executor::Route;
use kernel::media::Audio;
use kernel::program::Chat;
use wire::{Account, Answer};

use inbound::Sender;

engine::settings! {
    pub GATHER_MS: i64 = preference("chat.gather_ms", ValueKind::Count { min: 0, max: 10_000 }, "500", HOME, "How long a channel waits for a further piece of one thought, and three times as long after a file, a forward or a very long text. With 0, each message stands alone.").titled(SettingGroup::Channels, "Milliseconds to wait for more");
    pub NOTIFY_CHANNEL: Option<String> = preference("notify.channel", ValueKind::Name, "null", HOME, "The channel for notices, and for messages that belong to no chat.").checked_by(|cx, name| get(cx, name.as_str().unwrap_or_default()).map(|found| *name = found.name.into())).titled(SettingGroup::Channels, "Where notices go");
}

engine::hooks! {
    /// Starts the work on a voice note, for that agent.
    pub VoiceNote: fn(&Cx, &AgentId, &Audio, Sender) -> Result<Answer>;
    /// A run's output is on its way to that chat.
    pub Sending: fn(&Cx, &Run, &Route, &str) -> Result<()>;
    /// Whether an earlier attempt at this message may have delivered some of it.
    pub MayHaveArrived: fn(&Db, &OperationId) -> Result<bool>;
}

pub(crate) fn register(registry: &mut Registry) {
    registry.on(Definitions, SETTINGS);
    registry.on(Objects, (Right::Message, |cx, name| Ok(get(cx, name)?.name)));
    registry.on(
        Removing,
        |cx, scope| if let Scope::Agent(agent) = scope { forget_agent(cx, agent) } else { Ok(()) },
    );
    registry.on(Telling, outbound::tell_owner);
    registry.on(Asking, outbound::ask_owner);
    registry.on(Delivering, outbound::deliver);
    registry.on(Remarking, outbound::remark);
    registry.on(Planning, outbound::bind);
    registry.on(Checks, outbound::permits);
    registry.on(Equipping, outbound::open);
    registry.on(DropsRepeats, |cx, route| {
        Ok(find(cx, &route.channel)?.is_some_and(|channel| channel.manner.may_repeat))
    });
    registry.on(WhoWaits, outbound::who_waits);
    registry.on(RunEnded, |cx, run, ending| {
        let reason = ending.reason.filter(|_| run.source.is_none());
        reason.map_or(Ok(()), |reason| outbound::report_on(cx, run, ending.completion, reason, ending.remedy))
    });
    registry.on(Situating, |cx, run, situation| {
        let channel = route_for(cx, run)?.map(|route| find(cx, &route.channel)).transpose()?.flatten();
        let sends = |tool: &&Arc<Listed>| {
            channel.is_none()
                && !outbound::is_read_in_place(run)
                && tool.contract.usual_need().is_some_and(|need| need.right == Right::Message)
        };
        situation.unusable.extend(
            catalogue::offered(cx.facts, Caller::Model).filter(sends).map(|it| it.descriptor().name.clone()),
        );
        situation.chat = channel
            .map(|channel| Chat { service: channel.kind, group: run.audience.0.starts_with("group ") });
        Ok(())
    });
}

table! {
    pub struct Channel in "channels" {
        pub id: ChannelId,
        pub name: String,
        pub kind: String,
        pub settings: BTreeMap<String, String>,
        /// For each that its kind declares, the name under which it is stored.
        pub secrets: BTreeMap<String, String>,
        pub manner: Manner,
        pub paused: bool,
    }
}

/// A channel that its kind has checked.
pub struct Configured {
    pub name: String,
    pub kind: String,
    pub settings: BTreeMap<String, String>,
    pub sealed: BTreeMap<String, Vec<u8>>,
    pub manner: Manner,
    pub paused: bool,
}

/// Under which a channel's secret is stored.
pub fn secret_name(channel: &str, secret: &str) -> Result<String> {
    let (_, key) = secrets::names_for("channel", channel)?;
    Ok(if secret == "key" { key } else { format!("{key}_{}", secret.to_uppercase()) })
}

/// A channel that listens reaches the owner once an account is paired. Any other does so at once.
pub fn set(cx: &Cx, new: &Configured) -> Result<()> {
    let (name, _) = secrets::names_for("channel", &new.name)?;
    let old = cx.find::<Channel>("WHERE name = ?1", (&name,))?;
    if old.as_ref().is_some_and(|old| old.kind != new.kind) {
        fail!(Conflict, "{name} is a channel of another kind. Remove it first, or choose another name.");
    }
    let (id, mut stored) = (old.map_or_else(|| cx.mint(), |old| old.id), BTreeMap::new());
    for (secret, sealed) in &new.sealed {
        secrets::set(cx, stored.entry(secret.clone()).or_insert(secret_name(&name, secret)?), sealed)?;
    }
    cx.run(
        "INSERT INTO channels VALUES (?1, ?2, ?3, NULL, ?4, ?5, ?6, ?7) ON CONFLICT (id) DO UPDATE SET settings = ?4, secrets = ?5, manner = ?6, paused = ?7",
        (&id, &name, &new.kind, &new.settings, stored, new.manner, new.paused),
    )?;
    cx.act(Action::Listen);
    cx.append(
        Place::home(Who::Person),
        &Record::ChannelSet { channel: id.clone(), name: name.clone(), kind: new.kind.clone() },
    )?;
    if !new.manner.listens {
        accounts::pair(cx, &get(cx, &name)?, ["", "its receiver", ""], None)?;
    }
    Ok(())
}

pub fn pause(cx: &Cx, name: &str, paused: bool) -> Result<()> {
    let channel = Channel { paused, ..get(cx, name)? };
    cx.run("UPDATE channels SET paused = ?2 WHERE id = ?1", (&channel.id, paused))?;
    cx.act(Action::Listen);
    notify_by_default(cx, &channel)?;
    cx.append(Place::home(Who::Person), &Record::ChannelPaused { channel: channel.id, paused }).map(drop)
}

/// The first channel that reaches the owner takes the notices.
fn notify_by_default(cx: &Cx, channel: &Channel) -> Result<()> {
    let reaches =
        cx.exists("SELECT 1 FROM accounts WHERE channel = ?1 AND person IS NULL", (&channel.id,))?;
    if reaches && !channel.paused && notified(cx)?.is_none() {
        settings::set(cx, &Scope::Home, "notify.channel", Some(channel.name.as_str().into()))?;
    }
    Ok(())
}

/// Of its paired accounts, and then of its chats, the latest first.
pub fn addresses(db: &Db, channel: &ChannelId) -> Result<Vec<String>> {
    let mut all: Vec<String> = db.column("SELECT address FROM accounts WHERE channel = ?1", (channel,))?;
    let others = "SELECT address FROM routes WHERE channel = ?1 AND \"current\"
                  AND address NOT IN (SELECT address FROM accounts WHERE channel = ?1) ORDER BY conversation DESC";
    all.extend(db.column(others, (channel,))?);
    Ok(all)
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

fn forget_agent(cx: &Cx, agent: &AgentId) -> Result<()> {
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
    for secret in channel.secrets.values() {
        if secrets::find(cx, secret)?.is_some() {
            granting::revoke_secret(cx, secret)?;
        }
    }
    cx.act(Action::Listen);
    cx.append(Place::home(Who::Person), &Record::ChannelRemoved { channel: channel.id }).map(drop)
}

/// Its chat's next message begins another.
pub(crate) fn forget_conversation(cx: &Cx, conversation: &ConversationId) -> Result<()> {
    route_of(cx, conversation)?.iter().try_for_each(|route| notes::forget_words_of(cx, route))?;
    cx.run("DELETE FROM contexts WHERE conversation = ?1", (conversation,))?;
    cx.run("DELETE FROM histories WHERE conversation = ?1", (conversation,))?;
    cx.run("DELETE FROM routes WHERE conversation = ?1", (conversation,)).map(drop)
}

/// Releases a channel's keys to its listener, on the record.
pub fn listen(cx: &Cx, channel: &Channel) -> Result<Vec<Sealed>> {
    let release = |name: &String| {
        let secret = secrets::get(cx, name)?;
        let released = Record::ChannelListening { channel: channel.id.clone(), secret: secret.id.clone() };
        cx.append(Place::home(Who::Host), &released).map(|_| secret)
    };
    channel.secrets.values().map(release).collect()
}

pub fn get(db: &Db, name: &str) -> Result<Channel> {
    match db.find("WHERE name = lower(?1)", (name,))? {
        Some(channel) => Ok(channel),
        None => fail!(NotFound => Remedy::See(Things::Channels), "There is no channel {name:?}."),
    }
}

/// One on which accounts can be paired.
pub fn listening(db: &Db, name: &str) -> Result<Channel> {
    let channel = get(db, name)?;
    if !channel.manner.listens {
        fail!(NotSupported, "{name} only sends, so there is nobody to pair.");
    }
    Ok(channel)
}

pub(crate) fn find(db: &Db, id: &ChannelId) -> Result<Option<Channel>> {
    db.find("WHERE id = ?1", (id,))
}

pub fn all(db: &Db) -> Result<Vec<Channel>> {
    db.list("ORDER BY name", ())
}

pub(crate) fn route_of(db: &Db, conversation: &ConversationId) -> Result<Option<Route>> {
    Ok(db
        .kept(conversation, || {
            db.optional("SELECT channel, address FROM routes WHERE conversation = ?1", (conversation,))
        })?
        .map(|(channel, address)| Route { channel, address }))
}

fn notified(db: &Db) -> Result<Option<String>> {
    Ok(Settings::load(db)?.get(&NOTIFY_CHANNEL, &[Scope::Home]))
}

/// The private chat of the owner's account that was paired first, on the channel that notifies.
fn route_to_owner(db: &Db) -> Result<Option<Route>> {
    let first = "SELECT channel, address FROM accounts JOIN channels ON id = channel WHERE channels.name = ?1 AND person IS NULL AND NOT paused ORDER BY paired LIMIT 1";
    Ok(db.optional(first, (notified(db)?,))?.map(|(channel, address)| Route { channel, address }))
}

/// Where a run's outputs go. With none, they are read in the terminal or the workbench.
fn route_for(db: &Db, run: &Run) -> Result<Option<Route>> {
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
    let arriving = db.value("SELECT count(*) FROM arrivals WHERE channel = ?1", (&channel.id,))?.unwrap_or(0);
    let Channel { id, name, kind, settings, secrets, paused, .. } = channel;
    Ok(wire::Channel {
        agent,
        notifies: notified(db)?.as_ref() == Some(&name),
        id,
        name,
        kind,
        url: settings.get("url").cloned(),
        secret: secrets.get("key").cloned().unwrap_or_default(),
        secrets,
        settings,
        paused,
        arriving,
        accounts,
        health,
    })
}
