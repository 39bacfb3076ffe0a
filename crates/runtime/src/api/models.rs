//! Fills in what the owner left out of a new model.

use engine::Cx;
use engine::state::{self, secrets};
use kernel::fail;
use kernel::model::Endpoint;
use models::presets::{self, Preset};
use wire::{ModelPreset, NewModel};

use crate::{Result, Runtime};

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
        model: preset.model.map(Into::into),
    };
    presets::ALL.iter().map(shown).collect()
}

fn endpoint(runtime: &Runtime, new: &NewModel) -> Result<Endpoint> {
    let extra = |mut fields: serde_json::Map<String, serde_json::Value>| {
        fields.extend(new.extra.clone().unwrap_or_default());
        fields.retain(|_, value| !value.is_null());
        models::check_extra(&fields).map(|()| fields)
    };
    if let NewModel {
        name: Some(name),
        preset: None,
        api: None,
        url: None,
        model: None,
        key: None,
        secret: None,
        ..
    } = new
    {
        let old = runtime.readers.with(|db| state::models::get(db, name))?;
        if old.name != *name {
            fail!(NotFound, "No model is named {name:?}, but one is named {:?}.", old.name);
        }
        let old = old.endpoint;
        return Ok(Endpoint {
            tools: new.tools.unwrap_or(old.tools),
            vision: new.vision.unwrap_or(old.vision),
            context_tokens: new.context_tokens.unwrap_or(old.context_tokens),
            max_output: new.max_output.unwrap_or(old.max_output),
            extra: extra(old.extra.clone())?,
            ..old
        });
    }
    let preset = new.preset.as_deref().map(preset).transpose()?;
    let (Some(api), Some(url)) =
        (new.api.or(preset.map(|preset| preset.api)), new.url.as_deref().or(preset.map(|preset| preset.url)))
    else {
        fail!(Invalid, "Give a preset, or both an API and a URL. `abide model presets` shows the presets.");
    };
    let Some(model) = new
        .model
        .as_deref()
        .or(preset.and_then(|preset| preset.model))
        .map(str::trim)
        .filter(|model| !model.is_empty())
    else {
        fail!(Invalid, "Give the vendor's id for the model, with --model.");
    };
    let tools = new.tools.unwrap_or_default();
    let mut endpoint = Endpoint {
        api,
        url: Some(checked_url(url)?),
        model: model.into(),
        tools,
        vision: new.vision.unwrap_or_else(|| presets::sees(model)),
        context_tokens: 0,
        max_output: 0,
        extra: extra(Default::default())?,
    };
    let listing = runtime
        .readers
        .with(|db| state::models::listing(db, &runtime.facts, &endpoint))?
        .map(|(listing, _)| listing);
    let (context, output) =
        listing.map_or((None, None), |listing| (listing.context_tokens, listing.max_output));
    endpoint.context_tokens = new.context_tokens.or(context).unwrap_or(ASSUMED_CONTEXT);
    endpoint.max_output = new
        .max_output
        .unwrap_or(output.unwrap_or(ASSUMED_OUTPUT).min(USUAL_OUTPUT).min(endpoint.context_tokens / 4));
    Ok(endpoint)
}

pub(super) fn prepare(runtime: &Runtime, new: NewModel) -> Result<impl Fn(&Cx) -> Result<()> + Send + use<>> {
    let endpoint = endpoint(runtime, &new)?;
    let name = new.name.unwrap_or_else(|| endpoint.model.clone());
    let key = new.key.as_deref().map(kernel::text::entered).filter(|key| !key.is_empty());
    let secret = new.secret.or_else(|| key.map(|_| key_name(&name)));
    let sealed =
        key.zip(secret.as_deref()).map(|(key, secret)| runtime.vault.seal(secret, key)).transpose()?;
    Ok(move |cx: &Cx| {
        if let Some((secret, sealed)) = secret.as_ref().zip(sealed.as_ref()) {
            secrets::set(cx, secret, sealed)?;
        }
        // A model that is changed keeps its key, unless that would send the key somewhere else.
        let kept = state::models::get(cx, &name)
            .ok()
            .filter(|old| old.endpoint.url == endpoint.url)
            .and_then(|old| old.secret);
        state::models::set(cx, &name, &endpoint, secret.as_deref().or(kept.as_deref()))
    })
}

fn preset(name: &str) -> Result<&'static Preset> {
    match presets::ALL.iter().find(|preset| preset.name.eq_ignore_ascii_case(name)) {
        Some(preset) => Ok(preset),
        None => fail!(NotFound, "There is no preset {name:?}. `abide model presets` shows them."),
    }
}

pub(super) fn checked_url(text: &str) -> Result<String> {
    let plain = |url: &url::Url| {
        ["http", "https"].contains(&url.scheme())
            && url.username().is_empty()
            && url.password().is_none()
            && url.query().is_none()
    };
    match url::Url::parse(text.trim()).ok().filter(plain) {
        Some(url) => Ok(url.as_str().trim_end_matches('/').into()),
        None => fail!(
            Invalid,
            "The URL must be like https://api.example.com/v1, with no key, password or query in it."
        ),
    }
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
