//! The owner's sign-in at a remote server. It is a secret, which goes when the server goes or moves.

use engine::Sealed;
use engine::flow::granting;
use engine::prelude::*;
use kernel::mcp::{Server as Config, Transport};

const MAX_CHALLENGE_BYTES: usize = 4096;

pub fn secret_name(label: &str) -> String {
    format!("LOGIN_MCP_{label}").to_uppercase()
}

/// Where the owner would sign in. Nothing for a local server, or for one that has been given a key in its place.
pub fn address(config: &Config) -> Option<&str> {
    let Transport::Http { url, headers } = &config.transport else { return None };
    let has_key = url.contains("${") || headers.keys().any(|name| name.eq_ignore_ascii_case("authorization"));
    (!has_key).then_some(url)
}

pub fn find(db: &Db, label: &str) -> Result<Option<Sealed>> {
    Ok(secrets::find(db, &secret_name(label))?.filter(|secret| secret.login.is_some()))
}

/// Keeps what a server has asked for until the next sign-in. Returns what it wants.
pub fn challenged(cx: &Cx, label: &str, added: Seq, challenge: &str) -> Result<String> {
    let server = super::get(cx, label)?;
    if server.seq != added || address(&server.config).is_none() {
        return Ok("it refused its key. Give it a valid one in a header".into());
    }
    let challenge = &challenge[..challenge.floor_char_boundary(MAX_CHALLENGE_BYTES)];
    cx.run("UPDATE servers SET challenge = ?2 WHERE label = ?1", (label, challenge))?;
    let Some(login) = find(cx, label)? else {
        return Ok("it wants a sign-in, or a key in a header".into());
    };
    let advice = "wants a new sign-in, perhaps with more rights";
    let told = Failure::new(Code::NotAllowed, format!("The MCP server {label} {advice}."));
    secrets::ask_for_login(
        cx,
        &login,
        "refused",
        &told.cured_by(Remedy::SignInToServer { label: label.into() }),
    )?;
    Ok(format!("it {advice}"))
}

/// `at` is the address that the sign-in was begun for.
pub fn signed_in(cx: &Cx, label: &str, at: &str) -> Result<()> {
    if address(&super::get(cx, label)?.config) != Some(at) {
        fail!(Conflict, "The server {label} has been changed meanwhile. Sign in again.");
    }
    cx.run("UPDATE servers SET challenge = NULL WHERE label = ?1", (label,)).map(drop)
}

pub(super) fn forget(cx: &Cx, label: &str) -> Result<()> {
    cx.run("UPDATE servers SET challenge = NULL WHERE label = ?1", (label,))?;
    find(cx, label)?.map_or(Ok(()), |secret| granting::revoke_secret(cx, &secret.name))
}
