//! Fills in what the owner left out of a new model.

use engine::Cx;
use engine::state::models::Model;
use engine::state::{self, secrets};
use kernel::fail;
use kernel::model::{Endpoint, ServedModel};
use kernel::text::entered;
use models::ServiceAccount;
use models::presets::{self, Preset};
use store::Db;
use wire::{Answer, ModelPreset, NewModel};

use super::Rule;
use crate::{Result, Runtime, logins};

/// For a model that no price table knows. If it has less, the first refusal leads to a compaction.
const ASSUMED_CONTEXT: u32 = 128_000;
const ASSUMED_OUTPUT: u32 = 8192;
/// Each call reserves its cap, so a model's own maximum would tie up much of a budget.
const USUAL_OUTPUT: u32 = 16_384;

pub(super) fn presets() -> Vec<ModelPreset> {
    let shown = |preset: &Preset| ModelPreset {
        name: preset.name.into(),
        title: preset.title.into(),
        api: preset.api,
        url: preset.url.into(),
        needs_key: preset.key_env.is_some(),
        signs_in: preset.sign_in.is_some(),
        model: preset.model.map(Into::into),
    };
    presets::ALL.iter().map(shown).collect()
}

/// The model that is changed, if nothing but a name says which.
fn changed(runtime: &Runtime, new: &NewModel) -> Result<Option<Model>> {
    let NewModel {
        name: Some(name),
        preset: None,
        api: None,
        url: None,
        model: None,
        key: None,
        secret: None,
        ..
    } = new
    else {
        return Ok(None);
    };
    let old = runtime.readers.with(|db| state::models::get(db, name))?;
    if old.name != *name {
        fail!(NotFound, "No model is named {name:?}, but one is named {:?}.", old.name);
    }
    Ok(Some(old))
}

/// The server that a new model is at, and its id there, which may be empty.
fn server(new: &NewModel) -> Result<Endpoint> {
    let preset = new.preset.as_deref().map(preset).transpose()?;
    let (Some(api), Some(url)) =
        (new.api.or(preset.map(|preset| preset.api)), new.url.as_deref().or(preset.map(|preset| preset.url)))
    else {
        fail!(Invalid => kernel::Remedy::See(kernel::Things::Presets), "Give a preset, or both an API and a URL.");
    };
    let mut url = url.to_owned();
    if let Some((preset, blank)) = preset.and_then(|preset| Some((preset, preset.blank_in(&url)?))) {
        let account = new
            .key
            .as_deref()
            .map(entered)
            .filter(|_| preset.habits.service_account)
            .and_then(ServiceAccount::read);
        let Some(account) = account else {
            fail!(
                Invalid,
                "Give your own address as `url`. It is {} with your {} in it.",
                preset.url,
                blank.to_lowercase()
            );
        };
        url = url.replace(blank, &account.project_id);
    }
    let model = new.model.as_deref().or(preset.and_then(|preset| preset.model)).unwrap_or_default().trim();
    let endpoint = Endpoint::new(api, Some(crate::urls::checked_url(&url)?), model, (0, 0));
    Ok(Endpoint { preset: preset.map(|preset| preset.name.into()), ..endpoint })
}

/// A model that is changed keeps its key, unless that would send the key somewhere else.
fn kept_secret(db: &Db, name: &str, endpoint: &Endpoint) -> Option<String> {
    state::models::get(db, name).ok().filter(|old| old.endpoint.url == endpoint.url)?.secret
}

/// The owner's sign-in at the vendor, for a model that is given no key and keeps none.
fn login(runtime: &Runtime, db: &Db, new: &NewModel, endpoint: &Endpoint) -> Result<Option<String>> {
    let has_key = new.secret.is_some() || new.key.as_deref().is_some_and(|key| !entered(key).is_empty());
    let preset = new.preset.as_deref().and_then(presets::named).filter(|it| it.sign_in.is_some() && !has_key);
    let Some(preset) = preset else { return Ok(None) };
    let origin = logins::origin(endpoint.url.as_deref().unwrap_or_default());
    let secret = secrets::find(db, &presets::login_secret(preset.name))?;
    let secret = secret.filter(|secret| runtime.vault.login(secret).is_some_and(|it| it.origin == origin));
    match (secret, preset.key_env) {
        (None, None) => {
            fail!(Invalid => kernel::Remedy::SignInToVendor { preset: preset.name.into() }, "Sign in to {} first.", preset.name)
        }
        (_, Some(_)) if kept_secret(db, new.name.as_ref().unwrap_or(&endpoint.model), endpoint).is_some() => {
            Ok(None)
        }
        (secret, _) => Ok(secret.map(|secret| secret.name)),
    }
}

async fn ask_server(runtime: &Runtime, new: &NewModel, endpoint: &Endpoint) -> Result<Vec<ServedModel>> {
    let Some(url) = &endpoint.url else {
        fail!(NotSupported => kernel::Remedy::PullModel { model: None }, "That model is the local engine's. Others are downloaded.")
    };
    let stored = runtime.readers.with(|db| {
        let name = new
            .secret
            .clone()
            .or(login(runtime, db, new, endpoint)?)
            .or_else(|| kept_secret(db, new.name.as_ref().unwrap_or(&endpoint.model), endpoint));
        name.map(|name| secrets::get(db, &name)).transpose()
    })?;
    let key = match (new.key.as_deref().map(entered).filter(|key| !key.is_empty()), stored) {
        (Some(key), _) => Some(key.into()),
        (None, Some(secret)) => Some(logins::key(runtime, &secret, url, None).await?),
        (None, None) => None,
    };
    runtime.assembly.models.served(endpoint, url, key.as_ref()).await
}

pub(super) async fn served(runtime: &Runtime, new: &NewModel) -> Result<Vec<ServedModel>> {
    // A stored key goes only where a model on the record sends it.
    if new.secret.is_some() {
        fail!(Invalid, "Give the key itself, or the name of a model at that server.");
    }
    let endpoint = changed(runtime, new)?.map_or_else(|| server(new), |old| Ok(old.endpoint))?;
    ask_server(runtime, new, &Endpoint { model: String::new(), ..endpoint }).await
}

/// What the owner has not said comes from the server, and then from the price tables.
async fn described(runtime: &Runtime, new: &NewModel) -> Result<Endpoint> {
    let mut endpoint = server(new)?;
    let url = endpoint.url.clone().unwrap_or_default();
    let listing = |endpoint: &Endpoint| {
        runtime.readers.with(|db| Ok(state::models::listing(db, &runtime.facts, endpoint)?.map(|it| it.0)))
    };
    let at_vendor =
        presets::serving(&endpoint).is_some_and(|preset| preset.key_env.is_some() && preset.is_at(&url));
    let is_known = at_vendor && listing(&endpoint)?.is_some();
    let all = if is_known || new.unasked == Some(true) || runtime.facts.is_trial {
        Vec::new()
    } else {
        ask_server(runtime, new, &endpoint).await.unwrap_or_default()
    };
    if endpoint.model.is_empty() {
        let ids: Vec<&str> = all.iter().take(20).map(|model| model.id.as_str()).collect();
        let has = if ids.is_empty() { String::new() } else { format!(" The server has: {}", ids.join(", ")) };
        fail!(Invalid, "Give the vendor's id for the model, as `model`.{has}");
    }
    let served = all
        .into_iter()
        .find(|model| model.id.trim_end_matches(":latest") == endpoint.model.trim_end_matches(":latest"));
    let recognised = served.as_ref().and_then(|model| presets::recognised(&url, &model.owner));
    endpoint.preset = endpoint.preset.or(recognised.map(|preset| preset.name.into()));

    let of_server = served.map(|it| (it.context_tokens, it.max_output, it.vision)).unwrap_or_default();
    let of_table =
        listing(&endpoint)?.map(|it| (it.context_tokens, it.max_output, it.vision)).unwrap_or_default();
    endpoint.context_tokens = of_server.0.or(of_table.0).unwrap_or(ASSUMED_CONTEXT);
    endpoint.max_output = of_server.1.or(of_table.1).unwrap_or(ASSUMED_OUTPUT).min(USUAL_OUTPUT);
    endpoint.vision = of_server.2.or(of_table.2).unwrap_or_else(|| presets::sees(&endpoint.model));
    Ok(endpoint)
}

async fn endpoint(runtime: &Runtime, new: &NewModel) -> Result<Endpoint> {
    let old = changed(runtime, new)?.map(|old| old.endpoint);
    let mut extra = old.as_ref().map(|old| old.extra.clone()).unwrap_or_default();
    extra.extend(new.extra.clone().unwrap_or_default());
    extra.retain(|_, value| !value.is_null());
    models::check_extra(&extra)?;
    let mut endpoint = match &old {
        Some(old) => old.clone(),
        None => described(runtime, new).await?,
    };
    let is_resized = old
        .as_ref()
        .is_none_or(|old| new.context_tokens.is_some_and(|context| context != old.context_tokens));
    let derives = presets::serving(&endpoint).is_some_and(|preset| preset.habits.derives_context);
    endpoint.context_tokens = new.context_tokens.unwrap_or(endpoint.context_tokens);
    if is_resized && derives && presets::is_local(&endpoint) && !runtime.facts.is_trial {
        runtime.assembly.engine.fit(&mut endpoint, new.context_tokens).await?;
    }
    let most = if is_resized { endpoint.context_tokens / 4 } else { u32::MAX };
    Ok(Endpoint {
        tools: new.tools.unwrap_or(endpoint.tools),
        vision: new.vision.or(old.map(|old| old.vision)).unwrap_or(endpoint.vision),
        max_output: new.max_output.unwrap_or(endpoint.max_output.min(most)),
        extra,
        ..endpoint
    })
}

pub(super) async fn prepare(runtime: &Runtime, new: NewModel) -> Result<Rule> {
    if let Some(secret) =
        new.secret.as_ref().filter(|_| new.key.as_deref().is_none_or(|key| entered(key).is_empty()))
    {
        let moved = server(&new)?;
        let old =
            runtime.readers.with(|db| state::models::get(db, new.name.as_ref().unwrap_or(&moved.model))).ok();
        if let Some(old) =
            old.filter(|old| old.secret.as_ref().is_some_and(|old| old.eq_ignore_ascii_case(secret)))
        {
            secrets::must_stay(secret, old.endpoint.url.as_deref(), moved.url.as_deref())?;
        }
    }
    let endpoint = endpoint(runtime, &new).await?;
    let name = new.name.clone().map_or_else(|| server(&new).map(|server| server.model), Ok)?;
    let key = new.key.as_deref().map(entered).filter(|key| !key.is_empty());
    let login = runtime.readers.with(|db| login(runtime, db, &new, &endpoint))?;
    let own = key.map(|_| runtime.readers.with(|db| own_key_name(db, &name, &endpoint))).transpose()?;
    let secret = new.secret.or(login).or(own);
    let sealed =
        key.zip(secret.as_deref()).map(|(key, secret)| runtime.vault.seal(secret, key)).transpose()?;
    Ok(Box::new(move |cx: &Cx| {
        if let Some((secret, sealed)) = secret.as_ref().zip(sealed.as_ref()) {
            secrets::set(cx, secret, sealed)?;
        }
        let secret = secret.clone().or_else(|| kept_secret(cx, &name, &endpoint));
        state::models::set(cx, &name, &endpoint, secret.as_deref()).map(|()| Answer::Done)
    }))
}

fn preset(name: &str) -> Result<&'static Preset> {
    match presets::named(name) {
        Some(preset) => Ok(preset),
        None => {
            fail!(NotFound => kernel::Remedy::See(kernel::Things::Presets), "There is no preset {name:?}.")
        }
    }
}

/// Another model may share the key that this one had. A key for a new address must not reach that one's.
fn own_key_name(db: &store::Db, name: &str, endpoint: &Endpoint) -> Result<String> {
    let (usual, url) = (key_name(name), endpoint.url.as_deref());
    let sharing: Vec<state::models::Model> = db.list("WHERE secret = ?1 AND name <> ?2", (&usual, name))?;
    Ok(
        match sharing
            .iter()
            .all(|other| secrets::must_stay(&usual, other.endpoint.url.as_deref(), url).is_ok())
        {
            true => usual,
            false => key_name(&format!("{name} {}", url.unwrap_or_default())),
        },
    )
}

/// The digest keeps two models whose names differ only in punctuation from sharing a key.
fn key_name(model: &str) -> String {
    let letters: String = model
        .chars()
        .take(48)
        .map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() } else { '_' })
        .collect();
    format!("KEY_{letters}_{}", blake3::hash(model.as_bytes()).to_hex()[..4].to_uppercase())
}
