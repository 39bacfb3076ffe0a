//! `pull_model`: fetches a model for the local engine, adds it and selects it. Only the owner may ask.

use std::sync::Weak;

use capabilities::{Capability, Invocation};
use futures_util::future::BoxFuture;
use kernel::capability::{Contract, Descriptor, Effect, Intent, Offer, RenderIntent, ToolOutput};
use kernel::fail;
use models::local::{Pulled, Step};
use serde_json::{Value, json};

use crate::{Backlink, Result, bug};

pub(crate) struct PullModel {
    descriptor: Descriptor,
    runtime: Backlink,
}

impl PullModel {
    pub const NAME: &str = "pull_model";

    pub fn new(runtime: Backlink) -> Self {
        let descriptor = Descriptor {
            name: Self::NAME.into(),
            description: "Downloads a model for the local engine.".into(),
            input: json!({ "type": "object", "properties": { "model": { "type": ["string", "null"] } } }),
            effect: Effect::Egress,
            render: RenderIntent::Generic,
            offer: Offer::Owner,
            isolated: false,
            outside: false,
        };
        Self { descriptor, runtime }
    }

    async fn pull(&self, call: Invocation) -> Result<ToolOutput> {
        let runtime = self.runtime.get().and_then(Weak::upgrade).ok_or_else(|| bug("no runtime"))?;
        let progress = |Step { what, done, total }| (call.progress)(what, done, total);
        let pull = runtime.assembly.engine.pull(call.args["model"].as_str(), &progress);
        let Some(pulled) = call.cancel.run_until_cancelled(pull).await else {
            fail!(Cancelled, "The download was stopped.")
        };
        let Pulled { endpoint, name, note, chats } = pulled?;
        let (setting, role) = match chats {
            true => (
                "model.default",
                format!(
                    "Agents think with {name}, which has a context of {} tokens.",
                    endpoint.context_tokens
                ),
            ),
            false => (
                "model.embedding",
                format!("Vectors are made with {name}. To search by them: abide memory provider add vectors"),
            ),
        };
        let text = note.map_or(String::new(), |note| note + "\n") + &role;
        runtime
            .write(move |cx| {
                host::models::set(cx, &name, &endpoint, None)?;
                host::settings::set(cx, &kernel::Scope::Home, setting, Some(name.as_str().into()))
            })
            .await?;
        Ok(text.into())
    }
}

impl Contract for PullModel {
    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    /// A download that was cut short is safe to take up again.
    fn intent(&self, args: &Value) -> Result<Intent> {
        Ok(Intent { subject: args["model"].as_str().map(Into::into), read_only: true, ..Intent::default() })
    }
}

impl Capability for PullModel {
    fn invoke(&self, call: Invocation) -> BoxFuture<'_, Result<ToolOutput>> {
        Box::pin(self.pull(call))
    }
}
