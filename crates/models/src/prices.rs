//! Price tables in LiteLLM's format.
//!
//! The built-in one is an extract of `model_prices_and_context_window.json` from LiteLLM 1.114.2
//! (MIT, copyright Berri AI).

use std::collections::BTreeMap;
use std::sync::LazyLock;

use kernel::model::Endpoint;
use kernel::price::{Listing, Price};
use kernel::{Code, Failure, UsdMicros, fail};
use serde_json::{Map, Value};

use crate::presets;
use crate::reading::text;

/// When the built-in table was taken.
pub const DATE: &str = "2026-12-25";

/// The presets whose models are listed under their bare ids. Other prices are listed after `PRESET/`.
const MAKERS: [&str; 6] = ["openai", "anthropic", "gemini", "deepseek", "mistral", "xai"];

static BUILT_IN: LazyLock<Vec<Listing>> =
    LazyLock::new(|| from_litellm(include_str!("../data/prices.json")).expect("the built-in table is valid"));

/// The values of `Listing.model` that may price this endpoint, best first.
pub fn keys(endpoint: &Endpoint) -> Vec<String> {
    let id = endpoint.model.as_str();
    match presets::serving(endpoint).map(|preset| preset.name) {
        None if endpoint.url.is_none() => Vec::new(),
        None => vec![id.into()],
        Some(maker) if MAKERS.contains(&maker) => vec![id.trim_start_matches("models/").into()],
        Some(gateway) => {
            // OpenRouter passes on the price of a model that only its maker serves.
            let makers_id = match id.split_once('/').filter(|_| gateway == "openrouter") {
                Some(("anthropic", name)) => Some(name.replace('.', "-")),
                Some(("openai" | "google" | "x-ai", name)) => Some(name.into()),
                _ => None,
            };
            [format!("{gateway}/{id}"), id.into()].into_iter().chain(makers_id).collect()
        }
    }
}

/// What the built-in table says about this endpoint.
pub fn listed(endpoint: &Endpoint) -> Option<Listing> {
    keys(endpoint).iter().find_map(|key| BUILT_IN.iter().find(|listing| listing.model == *key)).cloned()
}

/// The priced chat models of a LiteLLM table, each once.
pub fn from_litellm(json: &str) -> Result<Vec<Listing>, Failure> {
    let table: Map<String, Value> =
        serde_json::from_str(json.trim_start_matches('\u{feff}')).map_err(|error| {
            let message = format!("This is not LiteLLM's model_prices_and_context_window.json: {error}.");
            Failure::new(Code::Invalid, message)
        })?;
    let mut listings = BTreeMap::new();
    for (name, entry) in table.iter().filter(|(name, _)| *name != "sample_spec") {
        let provider = text(&entry["litellm_provider"]);
        let id = name.strip_prefix(provider).and_then(|rest| rest.strip_prefix('/')).unwrap_or(name);
        let from_maker = MAKERS.contains(&provider);
        let model = match provider {
            "together_ai" => format!("together/{id}"),
            _ if from_maker => id.into(),
            _ => name.clone(),
        };
        // A cloud that resells a model may list it under the maker's bare id.
        if (from_maker || !listings.contains_key(&model))
            && let Some(listing) = listing(&model, entry)
        {
            listings.insert(model, listing);
        }
    }
    if listings.is_empty() {
        fail!(
            Invalid,
            "The table prices no chat model. Each needs input_cost_per_token and output_cost_per_token."
        );
    }
    Ok(listings.into_values().collect())
}

fn listing(model: &str, entry: &Value) -> Option<Listing> {
    if !matches!(text(&entry["mode"]), "chat" | "responses" | "") {
        return None;
    }
    let per_million = |name: &str| {
        let dollars = entry[name].as_f64().filter(|dollars| *dollars >= 0.0)?;
        Some(UsdMicros::from_dollars(dollars * 1e6))
    };
    let tokens = |name: &str| entry[name].as_f64().map(|count| count as u32).filter(|count| *count > 0);
    let price = Price {
        input: per_million("input_cost_per_token")?,
        output: per_million("output_cost_per_token")?,
        cache_read: per_million("cache_read_input_token_cost"),
        cache_write: per_million("cache_creation_input_token_cost"),
    };
    let (context_tokens, max_output) = (tokens("max_input_tokens"), tokens("max_output_tokens"));
    Some(Listing { model: model.into(), price, context_tokens, max_output })
}
