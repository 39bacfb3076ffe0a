//! The owner's browsers that get notifications. The runtime sends them, by following the ledger.

pub mod news;

use engine::prelude::*;

const MAX_DEVICES: u32 = 20;
const MAX_NAME_CHARACTERS: usize = 64;

table! {
    pub struct Device in "devices" {
        pub key: String,
        name: String,
        /// Its subscription. Whoever has that can write to the browser.
        pub sealed: Vec<u8>,
        added: Millis,
        /// It is owed nothing up to this line.
        pub sent: Seq,
        failure: Option<String>,
    }
}

/// The public key that browsers subscribe with, and the sealed private one.
pub fn signing_key(db: &Db) -> Result<Option<(String, Vec<u8>)>> {
    db.optional("SELECT public, sealed FROM push_keys", ())
}

/// A subscription holds for one key only, so the devices go with the old one.
pub fn set_signing_key(cx: &Cx, public: &str, sealed: &[u8]) -> Result<()> {
    all(cx)?.iter().try_for_each(|device| remove(cx, Who::Host, &device.key))?;
    cx.run("DELETE FROM push_keys", ())?;
    cx.run("INSERT INTO push_keys VALUES (?1, ?2)", (public, sealed.to_vec())).map(drop)
}

/// It is told nothing of what came before.
pub fn add(cx: &Cx, key: &str, name: &str, sealed: &[u8]) -> Result<()> {
    if cx.facts.is_trial {
        fail!(NotSupported, "A trial sends no notifications.");
    }
    if signing_key(cx)?.is_none() {
        fail!(Invalid, "A subscription is made with the host's key. Ask for that first.");
    }
    let name = kernel::text::one_line(name.trim());
    if !(1..=MAX_NAME_CHARACTERS).contains(&name.chars().count()) {
        fail!(Invalid, "A device's name is 1 to {MAX_NAME_CHARACTERS} characters.");
    }
    cx.run("DELETE FROM devices WHERE key = ?1", (key,))?;
    if cx.value::<u32>("SELECT count(*) FROM devices", ())? >= Some(MAX_DEVICES) {
        fail!(TooLarge, "Notifications go to {MAX_DEVICES} devices at most. Remove one first.");
    }
    let line = cx.append(Place::home(Who::Person), &Record::DeviceSet { key: key.into(), notified: true })?;
    cx.act(Action::Listen);
    cx.run(
        "INSERT INTO devices VALUES (?1, ?2, ?3, ?4, ?5, NULL)",
        (key, &name, sealed.to_vec(), cx.now, line),
    )
    .map(drop)
}

/// One that has gone already is no error.
pub fn remove(cx: &Cx, by: Who, key: &str) -> Result<()> {
    if cx.run("DELETE FROM devices WHERE key = ?1", (key,))? > 0 {
        cx.append(Place::home(by), &Record::DeviceSet { key: key.into(), notified: false })?;
        cx.act(Action::Listen);
    }
    Ok(())
}

pub fn note_sent(cx: &Cx, key: &str, through: Seq) -> Result<()> {
    cx.run("UPDATE devices SET sent = ?2 WHERE key = ?1 AND sent < ?2", (key, through)).map(drop)
}

/// Says whether that is news.
pub fn note_failure(cx: &Cx, key: &str, failure: Option<&str>) -> Result<bool> {
    let note = "UPDATE devices SET failure = ?2 WHERE key = ?1 AND failure IS DISTINCT FROM ?2";
    Ok(cx.run(note, (key, failure))? > 0)
}

pub fn get(db: &Db, key: &str) -> Result<Device> {
    match db.find("WHERE key = ?1", (key,))? {
        Some(device) => Ok(device),
        None => fail!(NotFound, "That device gets no notifications. Turn them on there first."),
    }
}

pub fn all(db: &Db) -> Result<Vec<Device>> {
    db.list("ORDER BY added", ())
}

pub fn list(db: &Db) -> Result<Vec<wire::Device>> {
    let shown = |Device { key, name, added, failure, .. }| wire::Device { key, name, added, failure };
    Ok(all(db)?.into_iter().map(shown).collect())
}
