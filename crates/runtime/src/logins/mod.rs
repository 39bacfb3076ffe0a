//! The owner's sign-ins, at MCP servers and at vendors alike. Each is a secret whose value the host renews.

pub(crate) mod signing;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use capabilities::oauth::Tokens;
use engine::state::secrets;
use engine::{Cx, Sealed};
use kernel::{Code, Failure, Millis, SecretId, fail};
use secrecy::{ExposeSecret, SecretString};
use tokio_util::task::TaskTracker;
use wire::LoginTo;

use crate::queue::Priority;
use crate::vault::Login;
use crate::{Result, Runtime, bug, lock};

/// A token is renewed this long before its end, or halfway through a shorter life.
const MARGIN_MS: Millis = 60_000;
const FINISH_WITHIN: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(crate) struct Logins {
    /// By the name of the secret that each will set.
    waiting: Mutex<HashMap<String, signing::Waiting>>,
    turns: Mutex<HashMap<SecretId, Arc<Turn>>>,
    renewing: TaskTracker,
}

/// Held while a token is renewed. It has the last failure, which those who waited for it share.
type Turn = tokio::sync::Mutex<Option<(Instant, Failure)>>;

impl Logins {
    /// An issuer may have spent the old token already, so the new one must reach the store.
    pub async fn finish(&self) {
        self.renewing.close();
        let _ = tokio::time::timeout(FINISH_WITHIN, self.renewing.wait()).await;
    }
}

pub(crate) fn again(to: &LoginTo) -> kernel::Remedy {
    match to.clone() {
        LoginTo::Server(label) => kernel::Remedy::SignInToServer { label },
        LoginTo::Vendor(preset) => kernel::Remedy::SignInToVendor { preset },
    }
}

pub(crate) fn origin(address: &str) -> String {
    url::Url::parse(address).map(|url| url.origin().ascii_serialization()).unwrap_or_default()
}

fn due(runtime: &Runtime, tokens: &Tokens) -> Option<Millis> {
    let life = Millis::from(u32::try_from(tokens.lifetime?).ok()?) * 1000;
    Some(runtime.now() + life - MARGIN_MS.min(life / 2))
}

fn lapse(to: &LoginTo, why: &str) -> Failure {
    let (LoginTo::Server(name) | LoginTo::Vendor(name)) = to;
    Failure::new(Code::Failed, format!("The sign-in to {name} has lapsed. {why}")).cured_by(again(to))
}

/// The value to send to `address`: a secret as it is, or the token that a sign-in has now. With a token that has been
/// `refused`, it is another.
pub(crate) async fn key(
    runtime: &Runtime,
    secret: &Sealed,
    address: &str,
    refused: Option<SecretString>,
) -> Result<SecretString> {
    let Some(login) = runtime.vault.login(secret) else { return runtime.vault.unseal(secret) };
    if login.origin != origin(address) {
        fail!(NotAllowed, "The sign-in {} is for {}, so it goes nowhere else.", secret.name, login.origin);
    }
    if let Some(token) = usable(runtime, secret, &login, refused.as_ref())? {
        return Ok(token);
    }
    // A renewal goes on when the call that began it is stopped, or its new token would be lost.
    let renewing = in_turn(crate::reach(&runtime.assembly.runtime)?, secret.clone(), login.origin, refused);
    runtime.logins.renewing.spawn(renewing).await.map_err(bug)?
}

fn usable(
    runtime: &Runtime,
    secret: &Sealed,
    login: &Login,
    refused: Option<&SecretString>,
) -> Result<Option<SecretString>> {
    if let Some(why) = &login.lapsed {
        return Err(lapse(&login.to, why));
    }
    let token = runtime.vault.unseal(secret)?;
    let is_refused = refused.is_some_and(|refused| refused.expose_secret() == token.expose_secret());
    Ok((!is_refused && login.due.is_none_or(|due| runtime.now() < due)).then_some(token))
}

async fn in_turn(
    runtime: Arc<Runtime>,
    seen: Sealed,
    origin: String,
    refused: Option<SecretString>,
) -> Result<SecretString> {
    let (came, turn) =
        (Instant::now(), lock(&runtime.logins.turns).entry(seen.id.clone()).or_default().clone());
    let mut failed = turn.lock().await;
    if let Some((_, failure)) = failed.as_ref().filter(|(when, _)| *when > came) {
        return Err(failure.clone());
    }
    let name = seen.name.clone();
    let secret = runtime.read(move |_, db| secrets::get(db, &name)).await?;
    let Some(login) = runtime.vault.login(&secret).filter(|login| login.origin == origin) else {
        return Err(replaced(&secret));
    };
    if let Some(token) = usable(&runtime, &secret, &login, refused.as_ref())? {
        return Ok(token);
    }
    let renewed = renew(&runtime, secret, login).await;
    *failed = renewed.as_ref().err().map(|failure| (Instant::now(), failure.clone()));
    renewed
}

fn replaced(secret: &Sealed) -> Failure {
    Failure::new(Code::Failed, format!("The secret {} has just been replaced.", secret.name)).retryable()
}

/// No new token is used before it is durable.
async fn renew(runtime: &Runtime, secret: Sealed, login: Login) -> Result<SecretString> {
    let (vault, was) = (&runtime.vault, secret.clone());
    let is_due = login.due.is_some_and(|due| due <= runtime.now());
    let Some(renewal) = login.renewal.as_ref().filter(|renewal| renewal.refresh.is_some() || is_due) else {
        // A key that lasts has been refused. That may have been a fault of the moment, so it stays in use.
        let told = lapse(&login.to, "Its key was refused.");
        runtime.write(move |cx| secrets::ask_for_login(cx, &was, "refused", &told)).await?;
        return vault.unseal(&secret);
    };
    let renewed = renewal.renew().await;
    let tokens = match renewed.map_err(|it| (it.retry, vault.scrubber().text(&it.message).into_owned())) {
        Ok(tokens) => tokens,
        Err((true, why)) => {
            let message = format!("The sign-in {} could not be renewed for now. {why}", secret.name);
            return Err(Failure::new(Code::Failed, message).retryable());
        }
        Err((false, why)) => {
            let failure = lapse(&login.to, &why);
            let kept = vault.seal_login(&secret.name, &Login { lapsed: Some(why), ..login })?;
            let told = failure.clone();
            let record = move |cx: &Cx| match secrets::renew(cx, &was, &was.sealed, &kept)? {
                true => secrets::ask_for_login(cx, &was, "lapsed", &told),
                false => Err(replaced(&was)),
            };
            return runtime.write(record).await.and(Err(failure));
        }
    };
    let old = vault.unseal(&secret)?.expose_secret().to_owned();
    let next = Login {
        due: due(runtime, &tokens),
        renewal: tokens.renewal,
        replaced: login.renewal.and_then(|it| it.refresh).into_iter().chain([old]).collect(),
        ..login
    };
    let is_over = |value: &&String| **value != tokens.access && next.values().all(|kept| kept != *value);
    login.replaced.iter().filter(is_over).for_each(|value| vault.forget(value));
    let (sealed, kept) = (vault.seal(&secret.name, &tokens.access)?, vault.seal_login(&secret.name, &next)?);
    match runtime.writer.submit(Priority::Report, move |cx| secrets::renew(cx, &was, &sealed, &kept)).await? {
        true => Ok(tokens.access.into()),
        false => Err(replaced(&secret)),
    }
}
