//! Codes that let a browser in: one-time links, and the sessions that they open.

pub mod tokens;

use engine::flow::hooks::Removing;
use engine::prelude::*;
use engine::state::hooks::SecretSet;
use engine::state::people;
use engine::state::settings::definitions::HOME;
use kernel::{ChannelId, PersonId};
use wire::Answer;

engine::settings! {
    pub SERVER_LISTEN: String = preference("server.listen", ValueKind::Address, r#""127.0.0.1:7117""#, HOME, "Where the host listens, from its next start.").titled(SettingGroup::Host, "Listening address");
    pub SERVER_PUBLIC_ORIGIN: Option<String> = preference("server.public_origin", ValueKind::Origin, "null", HOME, "The address that browsers use behind a reverse proxy, such as https://abide.example.com.").titled(SettingGroup::Host, "Public address");
}

pub(crate) fn register(registry: &mut Registry) {
    registry.on(Definitions, SETTINGS);
    registry.on(SecretSet, withdraw_secret_links);
    registry.on(Removing, tokens::revoke_those_of);
    registry.tools([tool()]);
}

const LINK_MS: Millis = 15 * 60_000;
pub const SESSION_MS: Millis = 30 * kernel::DAY;

pub fn sign_in_link(cx: &Cx) -> Result<Answer> {
    let url = format!("{}/signin?code={}", origin(cx)?, issue(cx, "sign-in", LINK_MS)?);
    Ok(Answer::Link { url, until: cx.now + LINK_MS })
}

/// Trades a link's code for a session's.
pub fn sign_in(cx: &Cx, code: &str) -> Result<String> {
    redeem(cx, "sign-in", code)?;
    issue(cx, "session", SESSION_MS)
}

pub fn is_session(db: &Db, code: &str, now: Millis) -> Result<bool> {
    is_valid(db, "session", code, now)
}

/// The code comes after `#`, so no server or proxy logs it.
pub fn secret_link(cx: &Cx, name: &str) -> Result<(String, Millis)> {
    let name = secrets::checked_name(name)?;
    let code = issue(cx, &entry_of(name), LINK_MS)?;
    Ok((format!("{}/secret/{name}#{code}", origin(cx)?), cx.now + LINK_MS))
}

pub fn check_secret_link(db: &Db, name: &str, code: &str, now: Millis) -> Result<()> {
    check(db, &entry_of(name), code, now)
}

pub fn enter_secret(cx: &Cx, name: &str, code: &str, sealed: &[u8]) -> Result<()> {
    redeem(cx, &entry_of(name), code)?;
    secrets::set(cx, name, sealed)
}

const PAIRING_CHARACTERS: usize = 12;

/// Short enough to type on a phone. With no channel it works on any, and with no person it makes the owner.
pub fn pairing_code(
    cx: &Cx,
    channel: Option<&ChannelId>,
    person: Option<&PersonId>,
) -> Result<(String, Millis)> {
    let code = cx.code::<PAIRING_CHARACTERS>();
    keep(cx, &code, &format!("pair {}", store::sql::json(&(channel, person))), LINK_MS)?;
    Ok((code, cx.now + LINK_MS))
}

/// Uses a code up, if it is good, and says whose account it makes.
pub(crate) fn pair(cx: &Cx, channel: &ChannelId, code: &str) -> Result<Option<Option<PersonId>>> {
    let code = code.trim().to_lowercase();
    let purpose: Option<String> =
        cx.value("SELECT purpose FROM passes WHERE digest = ?1 AND until > ?2", (digest(&code), cx.now))?;
    let terms = purpose.as_ref().and_then(|it| {
        serde_json::from_str::<(Option<ChannelId>, Option<PersonId>)>(it.strip_prefix("pair ")?).ok()
    });
    let Some((purpose, (only, person))) = purpose.zip(terms) else { return Ok(None) };
    let known = person.as_ref().is_none_or(|person| people::get(cx, &person.0).is_ok());
    if only.is_some_and(|only| only != *channel) || !known {
        return Ok(None);
    }
    redeem(cx, &purpose, &code).map(|()| Some(person))
}

/// Called when a secret is set: an older link, which a model may have read, must not replace it.
fn withdraw_secret_links(cx: &Cx, name: &str) -> Result<()> {
    cx.run("DELETE FROM passes WHERE purpose = ?1", (entry_of(name),)).map(drop)
}

fn entry_of(name: &str) -> String {
    format!("secret {}", name.to_ascii_lowercase())
}

/// Where browsers and webhooks reach the host, if that is known.
pub(crate) fn public_origin(db: &Db, facts: &Facts) -> Result<Option<String>> {
    Ok(Settings::load(db)?.get(&SERVER_PUBLIC_ORIGIN, &[Scope::Home]).or_else(|| facts.origin.clone()))
}

fn origin(cx: &Cx) -> Result<String> {
    match public_origin(cx, cx.facts)? {
        Some(origin) => Ok(origin),
        None => fail!(NotSupported, "A link needs a running host."),
    }
}

fn issue(cx: &Cx, purpose: &str, lasts: Millis) -> Result<String> {
    let code = cx.code::<40>();
    keep(cx, &code, purpose, lasts).map(|()| code)
}

fn keep(cx: &Cx, code: &str, purpose: &str, lasts: Millis) -> Result<()> {
    cx.run("DELETE FROM passes WHERE until <= ?1", (cx.now,))?;
    cx.run("INSERT INTO passes VALUES (?1, ?2, ?3)", (digest(code), purpose, cx.now + lasts)).map(drop)
}

fn is_valid(db: &Db, purpose: &str, code: &str, now: Millis) -> Result<bool> {
    db.exists(
        "SELECT 1 FROM passes WHERE digest = ?1 AND purpose = ?2 AND until > ?3",
        (digest(code), purpose, now),
    )
}

fn check(db: &Db, purpose: &str, code: &str, now: Millis) -> Result<()> {
    if !is_valid(db, purpose, code, now)? {
        fail!(NotAllowed, "This link was used already, or is more than 15 minutes old. Ask for a new one.");
    }
    Ok(())
}

fn redeem(cx: &Cx, purpose: &str, code: &str) -> Result<()> {
    check(cx, purpose, code, cx.now)?;
    cx.run("DELETE FROM passes WHERE digest = ?1", (digest(code),)).map(drop)
}

fn digest(code: &str) -> String {
    blake3::hash(code.as_bytes()).to_string()
}

fn tool() -> HostTool {
    let input =
        json!({ "type": "object", "properties": { "name": { "type": "string" } }, "required": ["name"] });
    let description = "Makes a link at which the owner can enter a key or a password, such as GITHUB_TOKEN. You never see the value. \
                       Once the owner grants it, name it in `secret` of fetch or `secrets` of exec.";
    HostTool::new("ask_secret", description, Effect::Govern, input).about("name").performed(perform)
}

fn perform(cx: &Cx, call: Call) -> Result<String> {
    let name = call.args["name"].as_str().unwrap_or_default();
    if !call.run.audience.is_owner() {
        kernel::fail!(NotAllowed, "Only the owner is asked for a secret, and in a private chat.");
    }
    // The model reads the link, so the link must not be able to replace a value that the owner has set.
    if secrets::find(cx, name)?.is_some() {
        return Ok(format!("{name} is set already. Only the owner can replace it."));
    }
    Ok(format!("Give the owner this link. It works once, for 15 minutes: {}", secret_link(cx, name)?.0))
}
