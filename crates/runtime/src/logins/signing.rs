//! The two commands of a sign-in: one makes its link, and the other takes the address at which the browser ended.

use std::sync::Arc;

use capabilities::oauth::{Attempt, Client};
use engine::Cx;
use engine::state::secrets;
use features::mcp;
use kernel::{Millis, fail};
use models::presets::{self, Preset, SignIn};
use wire::{Answer, LoginTo, NewLogin};

use crate::queue::Rule;
use crate::vault::Login;
use crate::{Result, Runtime, bug, lock};

const WAITS_MS: Millis = 600_000;

pub(super) struct Waiting {
    attempt: Attempt,
    to: LoginTo,
    address: String,
    until: Millis,
}

fn secret_name(to: &LoginTo) -> String {
    match to {
        LoginTo::Server(label) => mcp::logins::secret_name(label.trim()),
        LoginTo::Vendor(preset) => presets::login_secret(preset.trim()),
    }
}

fn vendor(name: &str) -> Result<(&'static Preset, SignIn)> {
    match presets::named(name.trim()).and_then(|preset| Some((preset, preset.sign_in?))) {
        Some(found) => Ok(found),
        None => {
            let all = Vec::from_iter(presets::ALL.iter().filter(|it| it.sign_in.is_some()).map(|it| it.name));
            fail!(NotFound, "{name:?} has no sign-in. These presets have one: {}.", all.join(", "))
        }
    }
}

pub(crate) async fn begin(runtime: &Arc<Runtime>, new: NewLogin) -> Result<Answer> {
    let (NewLogin { to, port, url, client_id, client_secret }, name) = (new.clone(), secret_name(&new.to));
    let is_misplaced = match to {
        LoginTo::Server(_) => url.is_some() || (client_secret.is_some() && client_id.is_none()),
        LoginTo::Vendor(_) => client_id.is_some() || client_secret.is_some(),
    };
    if runtime.facts.is_trial {
        fail!(NotSupported, "A trial signs in nowhere.");
    } else if port == 0 || is_misplaced {
        fail!(
            Invalid,
            "A sign-in needs a port. A vendor's may have a URL, and a server's a client's id with its secret."
        );
    }
    let stored = runtime.readers.with(|db| secrets::find(db, &name))?;
    let before = stored.and_then(|secret| runtime.vault.login(&secret)?.renewal);
    let (to, address, attempt) = match to {
        LoginTo::Server(label) => {
            let server = runtime.readers.with(|db| mcp::get(db, label.trim()))?;
            let Some(url) = mcp::logins::address(&server.config) else {
                fail!(
                    Invalid,
                    "{label} is local, or has a key of its own. To sign in, add it with its address and no key."
                );
            };
            let own = client_id.map(|id| Client { id, secret: client_secret });
            let attempt =
                Attempt::at_server((url, server.challenge.as_deref()), port, own, before.as_ref()).await?;
            (LoginTo::Server(server.label.clone()), url.to_owned(), attempt)
        }
        LoginTo::Vendor(name) => {
            let (preset, kind) = vendor(&name)?;
            let api = crate::urls::checked_url(url.as_deref().unwrap_or(preset.url))?;
            let attempt = match kind {
                SignIn::OpenRouter => Attempt::at_openrouter(&api, port)?,
                SignIn::ChatGpt => {
                    Attempt::at_chatgpt(&api, port, host_id(runtime)?, before.as_ref()).await?
                }
            };
            (LoginTo::Vendor(preset.name.into()), api, attempt)
        }
    };
    let (url, until) = (attempt.link.to_string(), runtime.now() + WAITS_MS);
    lock(&runtime.logins.waiting).insert(name, Waiting { attempt, to, address, until });
    Ok(Answer::Link { url, until })
}

/// It is the same for as long as the home has its key and its place, and says nothing of either.
fn host_id(runtime: &Runtime) -> Result<[u8; 16]> {
    let digest = runtime.vault.digest(&format!("host {}", runtime.home.path.display()));
    u128::from_str_radix(&digest[..32], 16).map(u128::to_be_bytes).map_err(bug)
}

pub(crate) async fn finish(runtime: &Runtime, to: &LoginTo, ended_at: &str) -> Result<Rule> {
    let name = secret_name(to);
    let (waiting, callback) = {
        let mut all = lock(&runtime.logins.waiting);
        all.retain(|_, waiting| waiting.until > runtime.now());
        let callback = all.get(&name).map(|waiting| waiting.attempt.callback(ended_at)).transpose()?;
        match all.remove(&name).zip(callback) {
            Some(found) => found,
            None => {
                fail!(NotFound => super::again(to), "No such sign-in is under way. Begin again.")
            }
        }
    };
    let Waiting { attempt, to, address, .. } = waiting;
    let tokens = attempt.finish(callback).await?;
    let login = Login {
        to: to.clone(),
        origin: super::origin(&address),
        due: super::due(runtime, &tokens),
        renewal: tokens.renewal,
        lapsed: None,
        replaced: Vec::new(),
    };
    let (sealed, kept) =
        (runtime.vault.seal(&name, &tokens.access)?, runtime.vault.seal_login(&name, &login)?);
    Ok(Box::new(move |cx: &Cx| {
        if let LoginTo::Server(label) = &to {
            mcp::logins::signed_in(cx, label, &address)?;
        }
        secrets::set_with_login(cx, &name, &sealed, Some(&kept)).map(|()| Answer::Done)
    }))
}

impl Runtime {
    /// For a browser that comes back to the host itself. Only the sign-in's own random state lets it in.
    pub async fn come_back(self: &Arc<Self>, address: String) -> Answer {
        let is_ours = |waiting: &&Waiting| waiting.attempt.callback(&address).is_ok();
        let to = lock(&self.logins.waiting).values().find(is_ours).map(|waiting| waiting.to.clone());
        match to {
            Some(to) => self.command(None, wire::Command::FinishLogin { to, address }).await,
            None => Answer::Error(kernel::Failure::new(kernel::Code::NotFound, "No sign-in waits here.")),
        }
    }
}
