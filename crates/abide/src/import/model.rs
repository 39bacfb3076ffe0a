//! The model that the agent thought with.

use heck::ToShoutySnakeCase;
use kernel::model::Api;
use models::presets::{self, Preset};
use serde_json::Value;
use wire::{Command, NewModel, Thing};

use super::keys::{self, Keys, Resolved};
use super::plan::{Kind, Plan, only_if_new};

pub const BY_HAND: &str = "Add a model yourself.";
const SIGN_INS: &[&str] = &[
    "nous",
    "openai-codex",
    "codex",
    "copilot",
    "copilot-acp",
    "github-copilot",
    "claude-cli",
    "google-gemini-cli",
    "google-antigravity",
];
/// How the token of a Claude subscription begins.
const SUBSCRIPTION: &str = "sk-ant-oat";
/// The other programs' names for a preset.
const ALIASES: &[(&str, &str)] = &[
    ("google", "gemini"),
    ("openai-api", "openai"),
    ("z.ai", "zai"),
    ("z-ai", "zai"),
    ("kimi-coding", "moonshot"),
    ("alibaba", "qwen"),
    ("llama-cpp", "llamacpp"),
];
/// Where else they look for a preset's key.
const VARIABLES: &[(&str, &str)] = &[
    ("gemini", "GOOGLE_API_KEY"),
    ("zai", "GLM_API_KEY"),
    ("zai", "Z_AI_API_KEY"),
    ("moonshot", "KIMI_API_KEY"),
];

pub struct Model {
    /// The other program's name for the vendor, in small letters.
    pub provider: String,
    pub id: String,
    pub url: Resolved,
    /// The other program's name for the API.
    pub api: Option<String>,
    /// With none, the provider's is looked for.
    pub key: Resolved,
    pub context: Option<u32>,
    pub has_headers: bool,
}

pub fn preset(provider: &str) -> Option<&'static Preset> {
    presets::named(ALIASES.iter().find(|(alias, _)| *alias == provider).map_or(provider, |(_, name)| name))
}

/// The vendor whose own address that is.
pub fn vendor_at(url: &str) -> Option<&'static Preset> {
    let host = |url: &str| url::Url::parse(url).ok()?.host_str().map(String::from);
    presets::ALL.iter().find(|preset| preset.key_env.is_some() && host(preset.url) == host(url))
}

pub fn tokens(value: &Value) -> Option<u32> {
    value.as_u64()?.try_into().ok().filter(|count| *count > 0)
}

pub fn key_of(provider: &str, keys: &Keys) -> Option<String> {
    let preset = preset(provider);
    let own = format!("{}_API_KEY", provider.to_shouty_snake_case());
    let others = VARIABLES.iter().filter(|(name, _)| preset.is_some_and(|preset| preset.name == *name));
    let mut variables = [own.as_str()]
        .into_iter()
        .chain(preset.and_then(|preset| preset.key_env))
        .chain(others.map(|(_, variable)| *variable));
    keys.of_provider(provider).or_else(|| variables.find_map(|name| keys.value(name))).map(String::from)
}

pub fn bring(plan: &mut Plan, model: &Model) {
    if plan.present.models.contains(&model.id) {
        return plan.keep(Kind::Model, &model.id, "it keeps the address and the key that it has here");
    }
    let (mut new, url) = match model.described(&plan.keys) {
        Ok(described) => described,
        Err(why) => return plan.leave(Kind::Model, &model.id, &format!("{why} {BY_HAND}")),
    };
    let mut note = format!("at {}, ", url.origin().ascii_serialization());
    if let Some(key) = new.key.clone() {
        // A secret that the home has already may hold a key for somewhere else.
        let is_free = |name: &String| !plan.present.has_secret(name);
        let brought = plan.keys.name_of(&key).filter(is_free);
        let mut spare = (1..).map(|count| format!("IMPORTED_MODEL_KEY_{count}"));
        new.key.take_if(|_| brought.is_some());
        let secret = brought.or_else(|| spare.find(|name| is_free(name) && !plan.keys.has(name)));
        let secret = new.secret.insert(secret.unwrap_or_default());
        plan.keys.conceal(secret, &key);
        note += &format!("with the secret {secret}");
    } else {
        note += "with no key";
    }
    if model.has_headers {
        note += ", without its extra headers";
    }
    note += &match &plan.present.selected_model {
        Some(selected) => format!(". Agents keep {selected} until you choose this one."),
        None => ". Agents will think with it.".into(),
    };
    let add = only_if_new(Thing::Model(model.id.clone()), Command::SetModel(new));
    plan.bring(Kind::Model, &model.id, &note, vec![add]);
}

impl Model {
    fn described(&self, keys: &Keys) -> Result<(NewModel, url::Url), String> {
        let provider = self.provider.as_str();
        let key =
            self.key.clone().map_err(|why| format!("Its key: {why}"))?.or_else(|| key_of(provider, keys));
        let is_sign_in = provider.ends_with("-oauth") || provider.ends_with("-portal");
        if is_sign_in || SIGN_INS.contains(&provider) || key.iter().any(|it| it.starts_with(SUBSCRIPTION)) {
            return Err(format!("{} Get an API key from the vendor.", keys::SIGN_IN));
        }
        let key = key.filter(|key| !keys::is_filler("", key));
        let given = self.url.clone().map_err(|why| format!("Its address: {why}"))?;
        let vendor = given.as_deref().and_then(vendor_at);
        let preset = vendor.or_else(|| preset(provider));
        let (url, api) = match (given, preset) {
            // Its own API is at that host too, and Abide speaks the other one.
            (Some(_), Some(preset)) if vendor.is_some() && preset.name == "gemini" => {
                (preset.url.into(), preset.api)
            }
            (Some(url), _) => self.endpoint(url.trim_end_matches('/'), preset)?,
            (None, Some(preset)) if preset.blank_in(preset.url).is_none() => (preset.url.into(), preset.api),
            (None, _) => return Err(format!("These files give no address for the provider {provider}.")),
        };
        let Some(parsed) = url::Url::parse(&url).ok().filter(url::Url::has_host) else {
            return Err("Its address is not a URL.".into());
        };
        if key.is_none() && vendor_at(&url).is_some() {
            return Err("These files have no API key for it, and a sign-in does not carry over.".into());
        }
        let new = NewModel {
            preset: preset.map(|preset| preset.name.into()),
            api: Some(api),
            url: Some(url),
            model: Some(self.id.clone()),
            key,
            context_tokens: self.context,
            unasked: Some(true),
            ..NewModel::default()
        };
        Ok((new, parsed))
    }

    fn endpoint(&self, url: &str, preset: Option<&Preset>) -> Result<(String, Api), String> {
        let api = match self.api.as_deref() {
            Some("openai-completions" | "chat_completions" | "openai_chat" | "ollama") => Api::OpenaiChat,
            Some("openai-responses" | "codex_responses") => Api::OpenaiResponses,
            Some("anthropic-messages" | "anthropic_messages") => Api::Anthropic,
            Some(other) => return Err(format!("Abide does not speak the API {other}.")),
            None if url.ends_with("/anthropic") => Api::Anthropic,
            None => preset.map_or(Api::OpenaiChat, |preset| preset.api),
        };
        // The other programs' clients for these two add the version themselves.
        let is_ollama = self.api.as_deref() == Some("ollama") || self.provider == "ollama";
        let lacks_version = (api == Api::Anthropic || is_ollama) && !url.ends_with("/v1");
        Ok((format!("{url}{}", if lacks_version { "/v1" } else { "" }), api))
    }
}
