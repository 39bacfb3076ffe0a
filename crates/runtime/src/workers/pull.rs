//! `pull_model`: fetches a model for the local engine, adds it and selects it. Only the owner may ask.

use capabilities::{Capability, Invocation};
use engine::state;
use features::memory::retrieval::providers;
use futures_util::future::BoxFuture;
use kernel::capability::{Contract, Descriptor, Effect, Intent, Offer, RenderIntent, ToolOutput};
use kernel::memory::ProviderKind;
use kernel::{arguments, fail};
use models::local::{Pulled, Step};
use serde_json::{Value, json};
use wire::NewProvider;

use crate::{Backlink, Result, Runtime};

/// It comes with the model that is chosen for this machine. It is small and quick enough to run beside any.
const EMBEDDER: &str = "sentence-transformers/all-MiniLM-L6-v2";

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
        let (mut text, operation) =
            (note.map_or(String::new(), |note| note + "\n") + &role, call.operation.clone());
        runtime.write(move |cx| state::models::pulled(cx, &operation, &name, &endpoint, chats)).await?;
        if model.is_none() && runtime.read(|_, db| providers::is_unchosen(db)).await? {
            text += &match call.cancel.run_until_cancelled(add_vectors(&runtime, &call)).await {
                Some(Ok(name)) => format!("\nMemory is also searched by meaning, with {name}."),
                Some(Err(failure)) => format!("\nMemory is searched by words alone. {}", failure.message),
                None => fail!(Cancelled, "The download was stopped."),
            };
        }
        Ok(ToolOutput { remedy: (!chats).then_some(kernel::Remedy::SearchByMeaning), ..text.into() })
    }
}

/// Returns the name of the model that makes them.
async fn add_vectors(runtime: &Runtime, call: &Invocation) -> Result<String> {
    let progress = |Step { what, done, total }| (call.progress)(what, done, total);
    let Pulled { endpoint, name, chats, .. } =
        runtime.assembly.engine.pull(Some(EMBEDDER), &progress).await?;
    if chats {
        fail!(NotSupported, "This Ollama cannot make vectors with {name}.");
    }
    let operation = call.operation.clone();
    let new =
        NewProvider { kind: ProviderKind::Vectors, name: None, url: None, agent: None, public_only: None };
    let add = move |cx: &engine::Cx| {
        state::models::pulled(cx, &operation, &name, &endpoint, false)?;
        providers::add(cx, &new, None).map(|()| name.clone())
    };
    runtime.write(add).await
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
