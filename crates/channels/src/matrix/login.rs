//! Signing in, as the same device each time.

use std::sync::Arc;

use kernel::fail;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::api::{Api, unless_refused};
use super::event::text;
use super::{Client, Shared, Store, random_name};
use crate::{Fault, Link};

/// How the access tokens of Synapse, and of its authentication service, begin.
const TOKENS: [&str; 2] = ["syt_", "mct_"];

#[derive(Serialize, Deserialize)]
struct Login {
    device: String,
    token: Option<String>,
    /// A hash of the address and the password that the token was given for. It is used with no others.
    given_for: Vec<u8>,
}

pub async fn sign_in(link: &Link, shared: Arc<Shared>) -> Result<Client, Fault> {
    let (url, user) = (link.setting("url").unwrap_or_default(), link.setting("user").unwrap_or_default());
    let (store, secret) = (Store::new(link, user), link.secret("key"));
    let (api, device) = match TOKENS.iter().any(|start| secret.starts_with(start)) {
        true => with_token(url, user, secret).await?,
        false => with_password(&store, url, user, secret).await?,
    };
    let client = Client { api, store, user: user.into(), device, shared };
    client.publish_device().await?;
    Ok(client)
}

/// Nothing, if the homeserver does not know the token.
async fn identify(api: &Api) -> Result<Option<Value>, Fault> {
    match api.get(&["account", "whoami"], &[]).await {
        Err(_) if api.is_signed_out() => Ok(None),
        other => other.map(Some),
    }
}

async fn with_token(url: &str, user: &str, token: &str) -> Result<(Api, String), Fault> {
    let api = Api::new(url, Some(token));
    match identify(&api).await? {
        Some(who) if who["user_id"] == user && who["device_id"].is_string() => {
            Ok((api, text(&who["device_id"]).into()))
        }
        _ => fail!(
            NotAllowed,
            "The access token is not that of a device of {user}. Give the account's password."
        ),
    }
}

async fn with_password(store: &Store, url: &str, user: &str, password: &str) -> Result<(Api, String), Fault> {
    let given_for = Sha256::digest(format!("{url} {password}")).to_vec();
    let mut login = match store.get("login").await? {
        Some(login) => login,
        None => {
            // Saved first, so that a kill leaves no unused device on the account.
            let login = Login { device: random_name(), token: None, given_for: Vec::new() };
            store.set("login", &login).await.map(|()| login)?
        }
    };
    if login.given_for == given_for {
        let api = Api::new(url, login.token.as_deref());
        if identify(&api).await?.is_some() {
            return Ok((api, login.device));
        }
    }
    let request = json!({
        "type": "m.login.password",
        "identifier": { "type": "m.id.user", "user": user },
        "password": password,
        "device_id": login.device,
        "initial_device_display_name": "Abide",
    });
    let Some(answer) = unless_refused(Api::new(url, None).post(&["login"], &request).await)? else {
        fail!(NotAllowed, "The homeserver did not let {user} sign in. Check the password, `user` and `url`.");
    };
    if answer["user_id"] != user {
        fail!(Invalid, "The homeserver calls this account {}. Give that as `user`.", answer["user_id"]);
    }
    (login.token, login.given_for) = (Some(text(&answer["access_token"]).into()), given_for);
    store.set("login", &login).await?;
    Ok((Api::new(url, login.token.as_deref()), login.device))
}
