//! `test_model`: whether a model answers, and in which style it can call a tool. Only the owner may ask.

use capabilities::{Capability, Invocation};
use engine::Cx;
use engine::flow::requests;
use engine::state::settings::keys::MODEL_DEFAULT;
use engine::state::{self, settings};
use futures_util::future::BoxFuture;
use kernel::capability::{Contract, Descriptor, Effect, Intent, Offer, RenderIntent, ToolOutput};
use kernel::model::{Endpoint, Entry, Request, ToolContract, ToolStyle, proposals, said};
use kernel::program::Work;
use kernel::{Code, Scope, fail, name_of};
use serde_json::{Value, json};

use crate::{Backlink, Result};

const NAME: &str = "test_model";
const MAX_OUTPUT: u32 = 1024;
/// Above what any of its requests holds.
const INPUT_TOKENS: u64 = 1000;

pub(crate) struct TestModel {
    descriptor: Descriptor,
    runtime: Backlink,
}

impl TestModel {
    pub fn new(runtime: Backlink) -> Self {
        let descriptor = Descriptor {
            name: NAME.into(),
            description: "Tests a model.".into(),
            input: json!({ "type": "object", "properties": { "model": { "type": "string" } } }),
            effect: Effect::Spend,
            render: RenderIntent::Generic,
            offer: Offer::Owner,
            isolated: false,
            outside: false,
            traits: Default::default(),
        };
        Self { descriptor, runtime }
    }

    /// With no name, the selected model.
    pub fn request(cx: &Cx, name: Option<&str>) -> Result<wire::Answer> {
        let selected = settings::Settings::load(cx)?.get(&MODEL_DEFAULT, &[Scope::Home]);
        let Some(name) = name.or(selected.as_deref()) else {
            fail!(
                NotFound => kernel::Remedy::AddModel,
                "No model is set up."
            );
        };
        let name = state::models::get(cx, name)?.name;
        let work = Work::Tool { name: NAME.into(), args: json!({ "model": name }) };
        requests::direct(cx, &format!("Test {name}"), &work)
    }

    async fn test(&self, Invocation { args, operation, cancel, .. }: Invocation) -> Result<ToolOutput> {
        let (runtime, name) =
            (crate::reach(&self.runtime)?, args["model"].as_str().unwrap_or_default().to_owned());
        let own = runtime.readers.with(|db| state::models::get(db, &name))?.endpoint.tools;
        let ask = async |style, text: &str, tools: Vec<ToolContract>| {
            let entries = vec![Entry::Message(text.into()).into()];
            let request = Request {
                instructions: String::new(),
                entries,
                tools: tools.into(),
                output: None,
                effort: None,
                must_call: Vec::new(),
            };
            runtime
                .relay(&operation, (name.clone(), MAX_OUTPUT), (request, INPUT_TOKENS), Some(style), &cancel)
                .await
        };
        let greeting = said(&ask(own, "Say hello, in five words or fewer.", Vec::new()).await?.parts);

        let other = if own == ToolStyle::Native { ToolStyle::Json } else { ToolStyle::Native };
        for style in [own, other] {
            let works = match ask(style, "Read the file notes.txt, and tell me what it says.", vec![read()])
                .await
            {
                Ok(reply) => proposals(&reply.parts)
                    .any(|call| call.name == "read" && call.arguments.contains("notes.txt")),
                Err(failure) if matches!(failure.code, Code::ModelRejected | Code::ModelBroken) => false,
                // A server that was not started for tools may answer them with a 500.
                Err(failure)
                    if failure.code == Code::ModelBusy && failure.message.to_lowercase().contains("tool") =>
                {
                    false
                }
                Err(failure) => return Err(failure),
            };
            if works && style == own {
                return Ok(format!("{greeting}\nIt calls tools in its style, {}.", name_of(&own)).into());
            }
            if works {
                let name = name.clone();
                runtime.write(move |cx| restyle(cx, &name, style)).await?;
                let [own, style] = [own, style].map(|style| name_of(&style));
                return Ok(format!(
                    "{greeting}\nIt called no tool in the style {own}, and did in {style}, which it now has."
                )
                .into());
            }
        }
        Ok(format!("{greeting}\nIt called no tool in either style, so an agent could only talk with it.")
            .into())
    }
}

fn read() -> ToolContract {
    let input =
        json!({ "type": "object", "properties": { "path": { "type": "string" } }, "required": ["path"] });
    ToolContract { name: "read".into(), description: "Reads a file.".into(), input }
}

fn restyle(cx: &Cx, name: &str, tools: ToolStyle) -> Result<()> {
    let model = state::models::get(cx, name)?;
    state::models::set(cx, &model.name, &Endpoint { tools, ..model.endpoint }, model.secret.as_deref())
}

impl Contract for TestModel {
    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    fn intent(&self, args: &Value) -> Result<Intent> {
        Ok(Intent { subject: args["model"].as_str().map(Into::into), read_only: true, ..Intent::default() })
    }
}

impl Capability for TestModel {
    fn invoke(&self, call: Invocation) -> BoxFuture<'_, Result<ToolOutput>> {
        Box::pin(self.test(call))
    }
}
