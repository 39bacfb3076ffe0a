//! Secrets, which the rules see only sealed. The runtime holds the key.

use store::prelude::*;

use super::hooks::SecretSet;
use super::notices;
use crate::{Action, Cx, Sealed};

/// A name must do as an environment variable. Its letter case is kept, but does not tell secrets apart.
pub fn checked_name(name: &str) -> Result<&str> {
    let fits = (1..=64).contains(&name.len())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !name.starts_with(|c: char| c.is_ascii_digit());
    if !fits {
        fail!(Invalid, "A secret's name is up to 64 letters, digits or underscores, such as GITHUB_TOKEN.");
    }
    Ok(name)
}

/// For a channel or a provider: its name, and that of the secret which holds its key.
pub fn names_for(kind: &str, name: &str) -> Result<(String, String)> {
    let name = name.trim().to_lowercase();
    if !(1..=32).contains(&name.len()) || !name.chars().all(|c| c.is_ascii_alphanumeric()) || name == "none" {
        fail!(Invalid, "A {kind}'s name is 1 to 32 letters or digits.");
    }
    let secret = format!("{kind}_{name}").to_uppercase();
    Ok((name, secret))
}

pub fn set(cx: &Cx, name: &str, sealed: &[u8]) -> Result<()> {
    set_with_login(cx, name, sealed, None)
}

pub fn set_with_login(cx: &Cx, name: &str, sealed: &[u8], login: Option<&[u8]>) -> Result<()> {
    let (id, name) = match find(cx, checked_name(name)?)? {
        Some(secret) => (secret.id, secret.name),
        None => (cx.mint(), name.to_owned()),
    };
    retire(cx, &id)?;
    cx.run(
        "INSERT INTO secrets VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (id) DO UPDATE SET sealed = ?3, \"set\" = ?4, login = ?5",
        (&id, &name, sealed.to_vec(), cx.now, login.map(<[u8]>::to_vec)),
    )?;
    cx.act(Action::Listen);
    cx.fire(SecretSet, |handle| handle(cx, &name))?;
    cx.append(Place::home(Who::Person), &Record::SecretSet { secret: id, name }).map(drop)
}

/// A sign-in's next token. The secret stays the same one, and nothing that uses it starts anew. This does nothing if the
/// owner has replaced or revoked it since `was` was read, and says whether it did anything.
pub fn renew(cx: &Cx, was: &Sealed, sealed: &[u8], login: &[u8]) -> Result<bool> {
    let renew = "UPDATE secrets SET sealed = ?3, login = ?4 WHERE id = ?1 AND login = ?2";
    Ok(cx.run(renew, (&was.id, &was.login, sealed.to_vec(), login.to_vec()))? > 0)
}

/// Tells the owner, once for each sign-in, that it needs another. The notice goes when the secret does.
pub fn ask_for_login(cx: &Cx, secret: &Sealed, why: &str, told: &kernel::Failure) -> Result<()> {
    notices::advise(
        cx,
        &format!("login {} {} {why}", secret.id, secret.set),
        None,
        &told.message,
        told.remedy(),
    )
}

/// Called before a value is replaced or revoked. Something may still echo it.
pub(crate) fn retire(cx: &Cx, id: &kernel::SecretId) -> Result<()> {
    notices::withdraw_under(cx, &format!("login {id} "))?;
    cx.run("INSERT INTO retired_secrets SELECT name, sealed FROM secrets WHERE id = ?1", (id,)).map(drop)
}

/// By name.
pub fn retired(db: &Db) -> Result<Vec<(String, Vec<u8>)>> {
    db.all("SELECT name, sealed FROM retired_secrets", ())
}

/// A key is for the address that it was given for. Refuses one that something would take along to another.
pub fn must_stay(name: &str, from: Option<&str>, to: Option<&str>) -> Result<()> {
    let origin = |address: Option<&str>| {
        address.and_then(|it| url::Url::parse(it).ok()).map(|url| url.origin().ascii_serialization())
    };
    if let (from, to) = (origin(from), origin(to))
        && from != to
    {
        let [from, to] = [from, to].map(|it| it.unwrap_or("this machine".into()));
        fail!(
            NotAllowed,
            "The key {name} was given for {from}, so it does not go to {to}. Give the key for the new address, or store it under another name."
        );
    }
    Ok(())
}

/// The audit line shares the commit that lets the operation enter: no record, no release.
pub fn release(
    cx: &Cx,
    place: Place,
    name: &str,
    operation: &OperationId,
    receiver: &str,
    target: &str,
) -> Result<Sealed> {
    let secret = get(cx, name)?;
    let used = Record::SecretUsed {
        secret: secret.id.clone(),
        name: secret.name.clone(),
        operation: operation.clone(),
        receiver: receiver.into(),
        target: target.into(),
    };
    cx.append(place, &used)?;
    Ok(Sealed { name: name.to_owned(), ..secret })
}

pub fn find(db: &Db, name: &str) -> Result<Option<Sealed>> {
    db.kept(name, || db.find("WHERE lower(name) = lower(?1)", (name,)))
}

pub fn get(db: &Db, name: &str) -> Result<Sealed> {
    match find(db, checked_name(name)?)? {
        Some(secret) => Ok(secret),
        None => {
            fail!(NotFound => Remedy::SetSecret { name: name.into() }, "There is no secret {name}.")
        }
    }
}

pub fn all(db: &Db) -> Result<Vec<Sealed>> {
    db.list("ORDER BY name", ())
}
