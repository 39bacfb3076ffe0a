//! The accounts that are paired on channels, and whose each is. A name proves nothing: only a code does.

use engine::prelude::*;
use kernel::channel::chat_and_thread;
use kernel::executor::Route;
use kernel::memory::Audience;
use kernel::{ChannelId, PersonId};

use super::Channel;

/// With no person, the account is the owner's.
pub(super) fn pair(
    cx: &Cx,
    channel: &Channel,
    [account, name, address]: [&str; 3],
    person: Option<&PersonId>,
) -> Result<()> {
    // The conversations that it had as someone else must not go on.
    if speaker(cx, &channel.id, account)?.is_some_and(|was| was.as_ref() != person) {
        unpair(cx, &channel.name, account)?;
    }
    cx.run(
        "INSERT INTO accounts VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (channel, account) DO UPDATE SET name = ?3, address = ?4",
        (&channel.id, account, name, chat_and_thread(address).0, cx.now, person),
    )?;
    record(cx, &channel.id, account, person, true)?;
    super::notify_by_default(cx, channel)
}

/// The owner vouches for the account, which needs no code.
pub fn allow(cx: &Cx, name: &str, account: &str, person: Option<&PersonId>) -> Result<()> {
    let channel = super::listening(cx, name)?;
    let known = "SELECT name FROM accounts WHERE channel = ?1 AND account = ?2";
    let shown = cx.value::<String>(known, (&channel.id, account))?;
    pair(cx, &channel, [account, shown.as_deref().unwrap_or(account), account], person)
}

/// Nothing more goes to that account's own chat, not even a reminder that it had asked for.
pub fn unpair(cx: &Cx, name: &str, account: &str) -> Result<()> {
    let channel = super::get(cx, name)?.id;
    let remove = "DELETE FROM accounts WHERE channel = ?1 AND account = ?2 RETURNING address, person";
    let Some((address, person)) = cx.optional::<(String, Option<PersonId>)>(remove, (&channel, account))?
    else {
        fail!(
            NotFound => Remedy::See(Things::Channels),
            "No account {account:?} is paired on {name}."
        );
    };
    let threads =
        "DELETE FROM routes WHERE channel = ?1 AND (address = ?2 OR substr(address, 1, length(?3)) = ?3)";
    cx.run(threads, (&channel, &address, format!("{address} ")))?;
    cx.run("DELETE FROM arrivals WHERE channel = ?1 AND account = ?2", (&channel, account))?;
    record(cx, &channel, account, person.as_ref(), false)
}

fn record(
    cx: &Cx,
    channel: &ChannelId,
    account: &str,
    person: Option<&PersonId>,
    paired: bool,
) -> Result<()> {
    let account = cx.put(person.map_or(&channel.0, |person| &person.0), account)?;
    let paired = Record::AccountPaired { channel: channel.clone(), account, person: person.cloned(), paired };
    cx.append(Place::home(Who::Person), &paired).map(drop)
}

/// Nobody, for a stranger. Otherwise a person or, with none, the owner.
pub fn speaker(db: &Db, channel: &ChannelId, account: &str) -> Result<Option<Option<PersonId>>> {
    db.value("SELECT person FROM accounts WHERE channel = ?1 AND account = ?2", (channel, account))
}

/// A chat that is no account's own is a group.
pub(super) fn audience(db: &Db, Route { channel, address }: &Route) -> Result<Audience> {
    let own: Option<Option<PersonId>> = db.value(
        "SELECT person FROM accounts WHERE channel = ?1 AND address = ?2",
        (channel, chat_and_thread(address).0),
    )?;
    Ok(own.map_or_else(|| Audience::group(channel, address), |person| Audience::of(person.as_ref())))
}

pub fn of(db: &Db, person: Option<&PersonId>) -> Result<Vec<wire::PersonAccount>> {
    let own = "SELECT channels.name, account, accounts.name FROM accounts JOIN channels ON id = channel
               WHERE person IS NOT DISTINCT FROM ?1 AND account <> '' ORDER BY paired";
    let shown = |(channel, account, name)| wire::PersonAccount { channel, account, name };
    Ok(db.all(own, (person,))?.into_iter().map(shown).collect())
}
