use abide_models::{presets, prices};
use kernel::UsdMicros;
use kernel::model::{Api, Endpoint};
use kernel::price::{Listing, Price};
use serde_json::json;

use crate::vendor::endpoint;

fn at(url: Option<&str>, model: &str) -> Endpoint {
    Endpoint { url: url.map(Into::into), model: model.into(), ..endpoint(Api::OpenaiChat) }
}

#[test]
fn every_suggested_model_has_a_price_and_limits() {
    for preset in presets::ALL {
        let Some(model) = preset.model else { continue };
        let listing = prices::listed(&at(Some(preset.url), model)).expect(model);
        assert!(listing.price.output > UsdMicros(0) && listing.context_tokens.is_some(), "{model}");
    }
}

#[test]
fn a_gateways_price_holds_only_at_that_gateway() {
    let listed = |url| prices::listed(&at(url, "openai/gpt-oss-120b")).map(|listing| listing.model);
    assert_eq!(listed(Some("https://API.groq.com/openai/v1/")).unwrap(), "groq/openai/gpt-oss-120b");
    assert_eq!(listed(Some("http://localhost:1234/v1")), None);
    assert_eq!(prices::keys(&at(Some("https://api.groq.com.example/v1"), "a/b")), ["a/b"]);
    assert_eq!(prices::keys(&at(None, "gpt-4o")), [""; 0]);
}

#[test]
fn an_import_keeps_priced_chat_models_and_prefers_their_maker() {
    let entry = |provider, mode, input| json!({ "litellm_provider": provider, "mode": mode, "input_cost_per_token": input, "output_cost_per_token": 1.5e-5, "max_input_tokens": 8000 });
    let table = json!({
        "sample_spec": entry("any", "chat", 0.0),
        "g": entry("vertex_ai", "chat", 9e-6),
        "gemini/g": entry("gemini", "chat", 3e-6),
        "together_ai/a/b": entry("together_ai", "chat", 3e-6),
        "embedder": entry("openai", "embedding", 3e-6),
        "unpriced": { "mode": "chat" },
    });
    let price = Price {
        input: UsdMicros(3_000_000),
        output: UsdMicros(15_000_000),
        cache_read: None,
        cache_write: None,
    };
    let listing =
        |model: &str| Listing { model: model.into(), price, context_tokens: Some(8000), max_output: None };
    assert_eq!(
        prices::from_litellm(&format!("\u{feff}{table}\r\n")).unwrap(),
        [listing("g"), listing("together/a/b")]
    );
    for other in ["", "[]", r#"{"name":"x"}"#] {
        assert_eq!(prices::from_litellm(other).unwrap_err().code, kernel::Code::Invalid);
    }
}
