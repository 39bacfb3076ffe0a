//! The model of Hermes, whose provider may be built in, custom, or left to be guessed.

use heck::{ToKebabCase, ToShoutySnakeCase};
use serde_json::Value;

use crate::import::files::Tree;
use crate::import::keys::{Keys, Resolved};
use crate::import::model::{self, Model};
use crate::import::plan::{Kind, Plan};

/// Built-in providers that Hermes reaches at another address than a preset's, or that have no preset.
const ADDRESSES: &[(&str, &str)] = &[
    ("ai-gateway", "https://ai-gateway.vercel.sh/v1"),
    ("huggingface", "https://router.huggingface.co/v1"),
    ("minimax-cn", "https://api.minimaxi.com/anthropic"),
    ("nvidia", "https://integrate.api.nvidia.com/v1"),
    ("ollama-cloud", "https://ollama.com/v1"),
];
/// How the variables of a provider begin, where that is not with its name.
const STEMS: &[(&str, &str)] = &[
    ("alibaba", "DASHSCOPE"),
    ("custom", "OPENAI"),
    ("huggingface", "HF"),
    ("kimi-coding", "KIMI"),
    ("lmstudio", "LM"),
    ("ollama-cloud", "OLLAMA"),
    ("zai", "GLM"),
];

pub fn read(plan: &mut Plan, config: &Value) {
    let section = config.at("model");
    let Some(given) = [section.at("default"), section.at("model"), section].into_iter().find_map(Tree::text)
    else {
        return;
    };
    match plan.keys.resolve(&given.into()) {
        Ok(id) => {
            let found = find(config, &id.unwrap_or_default(), &plan.keys);
            model::bring(plan, &found);
        }
        Err(why) => plan.leave(Kind::Model, given, &why),
    }
}

fn find(config: &Value, id: &str, keys: &Keys) -> Model {
    let section = config.at("model");
    let named = section.at("provider").text().unwrap_or("auto").to_lowercase();
    let custom = custom(config, named.trim_start_matches("custom:"));
    let setting = |names: &[&str]| {
        let mut all = [custom, section].into_iter().flat_map(|it| names.iter().map(|name| it.at(name)));
        all.find(|value| !value.is_null() && **value != "").unwrap_or(&Value::Null)
    };
    let mut url = keys.resolve(setting(&["base_url", "api", "url"]));
    let address = url.clone().ok().flatten();
    let vendor = address.as_deref().and_then(model::vendor_at).map(|vendor| vendor.name);
    // A new home has OpenRouter's address, and it stays when another provider is chosen.
    let is_unchosen = address.is_none() || vendor == Some("openrouter") && custom.is_null();
    let provider = match named.as_str() {
        "auto" if is_unchosen && setting(&["api_key"]).is_null() => {
            guess(id, keys).or(vendor).unwrap_or("custom")
        }
        named if named == "auto" || named.starts_with("custom") => vendor.unwrap_or("custom"),
        named => named,
    };
    let provider = provider.to_lowercase();
    if address.is_some() && is_unchosen && provider != "openrouter" {
        url = Ok(None);
    }
    let of = |table: &[(&str, &str)]| table.iter().find(|it| it.0 == provider).map(|it| it.1.to_owned());
    let stem = of(STEMS).unwrap_or_else(|| provider.to_shouty_snake_case());
    let variable = |ending: &str| keys.value(&format!("{stem}_{ending}")).map(String::from);
    let url = url.map(|url| url.or_else(|| variable("BASE_URL")).or_else(|| of(ADDRESSES)));
    // OpenAI's variable holds the key of a custom server only if its other variable names that server.
    let bare = |url: Option<String>| url.map(|url| url.trim_end_matches('/').to_owned());
    let is_its_own = provider != "custom" || bare(variable("BASE_URL")) == bare(url.clone().ok().flatten());
    let key: Resolved = match setting(&["key_env", "api_key_env"]).text() {
        _ if !setting(&["key_cmd"]).is_null() => Err("A command supplies it.".into()),
        Some(name) => keys.resolve(&format!("${{{name}}}").into()),
        None => keys.resolve(setting(&["api_key"])),
    };
    let usual = || variable("API_KEY").or_else(|| variable("TOKEN").filter(|_| stem == "HF"));
    Model {
        id: own_id(&provider, id),
        url,
        api: setting(&["api_mode", "transport"]).text().map(Into::into),
        key: key.map(|key| key.or_else(|| usual().filter(|_| is_its_own))),
        context: model::tokens(setting(&["context_length"])),
        has_headers: !setting(&["default_headers", "extra_headers"]).is_null(),
        provider,
    }
}

/// The entry of that name among the providers that were added by hand.
fn custom<'a>(config: &'a Value, wanted: &str) -> &'a Value {
    let listed = config.at("custom_providers").list().into_iter();
    let mut all = config.at("providers").fields();
    all.extend(listed.filter_map(|entry| Some((entry.at("name").text()?, entry))));
    let is_wanted =
        |(name, _): &(&str, &Value)| name.to_lowercase().to_kebab_case() == wanted.to_kebab_case();
    all.into_iter().find(is_wanted).map_or(&Value::Null, |(_, entry)| entry)
}

/// OpenRouter or else the model's maker, whichever there is a key for.
fn guess<'a>(id: &'a str, keys: &Keys) -> Option<&'a str> {
    let maker =
        id.split_once('/').map(|(maker, _)| maker).filter(|_| keys.value("OPENAI_BASE_URL").is_none());
    ["openrouter"].into_iter().chain(maker).find(|provider| model::key_of(provider, keys).is_some())
}

/// Hermes takes OpenRouter's spelling of an id for the maker's own API too.
fn own_id(provider: &str, id: &str) -> String {
    let name = |provider| model::preset(provider).map(|preset| preset.name);
    let is_maker = |maker| name(provider).is_some_and(|own| own != "openrouter" && name(maker) == Some(own));
    let id = id.split_once('/').filter(|(maker, _)| is_maker(maker)).map_or(id, |(_, rest)| rest);
    if provider == "anthropic" && id.starts_with("claude") { id.replace('.', "-") } else { id.into() }
}
