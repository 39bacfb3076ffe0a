//! Agents, models and settings.

use kernel::model::{Api, Endpoint};
use kernel::price::Price;
use kernel::{AgentId, ArtifactId, Scope, Seq};
use serde_json::Value;

use crate::{Mind, values};

values! {
    pub struct Agent {
        pub id: AgentId,
        pub name: String,
        /// It has a model, and a program that can run.
        pub ready: bool,
        pub instructions: String,
        /// All that it is told where a guest has spoken.
        #[serde(default)]
        pub public_instructions: String,
        pub workspace: String,
        pub model: Option<String>,
        /// Absent when it runs the default program.
        pub program: Option<ArtifactId>,
        /// The lead comes first.
        pub minds: Vec<Mind>,
    }

    pub struct ModelsAnswer {
        pub models: Vec<Model>,
        /// The home's `model.default` setting.
        pub selected: Option<String>,
        pub presets: Vec<ModelPreset>,
        /// The date of the built-in price table.
        pub prices_dated: String,
    }

    pub struct Model {
        pub name: String,
        pub endpoint: Endpoint,
        /// The name of the secret that holds its key.
        pub secret: Option<String>,
        pub price: Option<Price>,
        pub priced_by: Option<PriceSource>,
        /// What limits count for it, if it has no price and is not known to be local.
        pub assumed: Option<Price>,
    }

    #[derive(Copy)]
    pub enum PriceSource {
        Owner,
        Import,
        BuiltIn,
    }

    pub struct ModelPreset {
        pub name: String,
        pub title: String,
        pub api: Api,
        pub url: String,
        pub needs_key: bool,
        /// `begin_login` takes it, in place of a key.
        #[serde(default)]
        pub signs_in: bool,
        pub model: Option<String>,
    }

    #[derive(Copy, Default)]
    pub enum SettingGroup {
        Models,
        Voice,
        Budgets,
        Work,
        Memory,
        Web,
        Commands,
        Channels,
        Storage,
        Learning,
        #[default]
        Host,
    }

    /// A setting's definition, and its value in the scope that was asked for.
    pub struct Setting {
        pub key: String,
        #[serde(default)]
        pub title: String,
        #[serde(default)]
        pub group: SettingGroup,
        /// Most owners look for it.
        #[serde(default)]
        pub common: bool,
        pub description: String,
        /// A JSON Schema for the value. Its `format` may be `model` or `time-zone`.
        pub schema: Value,
        pub default: Value,
        /// The kinds of scope that may set it, such as `home` and `agent`.
        pub scopes: Vec<String>,
        /// A narrower scope can only tighten it.
        pub limit: bool,
        pub value: Value,
        /// Absent when the value is the default.
        pub origin: Option<Scope>,
        /// The line that set it.
        pub revision: Option<Seq>,
    }
}
