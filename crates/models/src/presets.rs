//! Vendors, gateways and local servers that need only a name to set up.

use kernel::model::{Api, Endpoint};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Preset {
    pub name: &'static str,
    pub title: &'static str,
    pub api: Api,
    pub url: &'static str,
    /// The variable in which the vendor's own tools look for the key. Absent for a server on this machine.
    pub key_env: Option<&'static str>,
    /// A model to suggest.
    pub model: Option<&'static str>,
}

type Text = &'static str;

const fn hosted(name: Text, title: Text, url: Text, key_env: Text, model: Text) -> Preset {
    Preset { key_env: Some(key_env), model: Some(model), ..local(name, title, url) }
}

const fn local(name: Text, title: Text, url: Text) -> Preset {
    Preset { name, title, api: Api::OpenaiChat, url, key_env: None, model: None }
}

pub const ALL: &[Preset] = &[
    Preset {
        api: Api::OpenaiResponses,
        ..hosted("openai", "OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY", "gpt-6.2-sol")
    },
    Preset {
        api: Api::Anthropic,
        ..hosted(
            "anthropic",
            "Anthropic",
            "https://api.anthropic.com/v1",
            "ANTHROPIC_API_KEY",
            "claude-sonnet-5-5",
        )
    },
    hosted(
        "gemini",
        "Google Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_API_KEY",
        "gemini-flash-latest",
    ),
    hosted("deepseek", "DeepSeek", "https://api.deepseek.com/v1", "DEEPSEEK_API_KEY", "deepseek-flash"),
    hosted("mistral", "Mistral", "https://api.mistral.ai/v1", "MISTRAL_API_KEY", "mistral-large-latest"),
    hosted("xai", "xAI", "https://api.x.ai/v1", "XAI_API_KEY", "grok-4.7"),
    hosted("groq", "Groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY", "openai/gpt-oss-120b"),
    hosted("cerebras", "Cerebras", "https://api.cerebras.ai/v1", "CEREBRAS_API_KEY", "gpt-oss-120b"),
    hosted("together", "Together AI", "https://api.together.xyz/v1", "TOGETHER_API_KEY", "zai-org/GLM-5.3"),
    hosted(
        "openrouter",
        "OpenRouter",
        "https://openrouter.ai/api/v1",
        "OPENROUTER_API_KEY",
        "anthropic/claude-fable-5.2",
    ),
    local("ollama", "Ollama", "http://localhost:11434/v1"),
    local("lmstudio", "LM Studio", "http://localhost:1234/v1"),
    local("llamacpp", "llama.cpp", "http://localhost:8080/v1"),
    local("vllm", "vLLM", "http://localhost:8000/v1"),
];

/// Whether a model's id names a family that takes images. An unknown one is taken not to, because a
/// vendor's rejection of an image would come again in every turn.
pub fn sees(model: &str) -> bool {
    const FAMILIES: &str = "claude gemini gpt-4o gpt-4.1 gpt-5 gpt-6 grok-4 llama-4 llava pixtral \
                            mistral-large-latest mistral-medium mistral-small-latest vision -vl";
    let model = model.to_lowercase();
    FAMILIES.split(' ').any(|family| model.contains(family))
}

/// The hosted preset at the endpoint's address, whichever API the endpoint uses there.
pub fn serving(endpoint: &Endpoint) -> Option<&'static Preset> {
    let host = endpoint.url.as_deref()?.split('/').nth(2)?;
    let serves =
        |preset: &Preset| preset.url.split('/').nth(2).is_some_and(|own| own.eq_ignore_ascii_case(host));
    ALL.iter().find(|preset| preset.key_env.is_some() && serves(preset))
}
