//! `pull_model`: fetches a model for the local engine, adds it and selects it. Only the owner may ask.

use capabilities::{Capability, Invocation};
use engine::state;
use futures_util::future::BoxFuture;
use kernel::capability::{Contract, Descriptor, Effect, Intent, Offer, RenderIntent, ToolOutput};
use kernel::{arguments, fail};
use models::local::{Pulled, Step};
use serde_json::{Value, json};

use crate::{Backlink, Result};

pub(crate) struct PullModel {
    descriptor: Descriptor,
    runtime: Backlink,
}

#[derive(serde::Deserialize)]
struct Asked {
    model: Option<String>,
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
            traits: Default::default(),
        };
        Self { descriptor, runtime }
    }

    async fn pull(&self, call: Invocation) -> Result<ToolOutput> {
        let runtime = crate::reach(&self.runtime)?;
        let progress = |Step { what, done, total }| (call.progress)(what, done, total);
        let Asked { model } = arguments(&call.args)?;
        let pull = runtime.assembly.engine.pull(model.as_deref(), &progress);
        let Some(pulled) = call.cancel.run_until_cancelled(pull).await else {
            fail!(Cancelled, "The download was stopped.")
        };
        let Pulled { endpoint, name, note, chats } = pulled?;
        let role = match chats {
            true => format!(
                "Agents think with {name}, which has a context of {} tokens.",
                endpoint.context_tokens
            ),
            false => {
                format!("Vectors are made with {name}.")
            }
        };
        let (text, operation) =
            (note.map_or(String::new(), |note| note + "\n") + &role, call.operation.clone());
        runtime.write(move |cx| state::models::pulled(cx, &operation, &name, &endpoint, chats)).await?;
        Ok(ToolOutput { remedy: (!chats).then_some(kernel::Remedy::SearchByMeaning), ..text.into() })
    }
}

impl Contract for PullModel {
    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    /// A download that was cut short is safe to take up again.
    fn intent(&self, args: &Value) -> Result<Intent> {
        Ok(Intent { subject: arguments::<Asked>(args)?.model, read_only: true, ..Intent::default() })
    }
}

impl Capability for PullModel {
    fn invoke(&self, call: Invocation) -> BoxFuture<'_, Result<ToolOutput>> {
        Box::pin(self.pull(call))
    }
}
