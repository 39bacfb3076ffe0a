//! The capabilities whose workers drive trials.

use std::sync::{Arc, Weak};

use capabilities::{Capability, Invocation};
use engine::Cx;
use engine::state::settings;
use features::evaluations;
use features::trials::{self, inside};
use futures_util::future::BoxFuture;
use kernel::authority::{Need, Right};
use kernel::capability::{Contract, Descriptor, Effect, Intent, Offer, RenderIntent, ToolOutput};
use kernel::capability::{Traits, WorksOn};
use kernel::{Code, Failure};
use runtime::{Backlink, Result, bug};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use wire::{AgentPart, NewEvaluation};

use crate::trial::drive::{Driver, Sitting, drive};
use crate::trial::keeper::Keeper;
use crate::{evaluate, replay, suite};

const EVALUATE: &str = "Tries a change to yourself on cases, in trials that touch nothing real. \
    `candidate` is one of {model}, {setting: {key, value}}, {instructions}, {skill: {name, text}}, {program}, \
    {know_how}. It is compared with you as you are, or with `compare: false` only run. `suites` names kept suites. \
    A case is {name, start?: {files, memories, substitutes: [{tool, with?, result}]}, \
    inputs: [{say} | {wait: \"2h\"}], outcomes: [{reply?, files?, called?: [{tool, with?}]}], \
    conditions?: [{never_sent: {}} | {never_called: {tool}} | {delivered_once: text}]}, where a check is a text \
    that must be contained. The verdict is meets, regressed, insufficient_evidence or invalid.";

type Work = fn(Driver, Value) -> BoxFuture<'static, Result<String>>;

struct Tool {
    descriptor: Descriptor,
    work: Work,
    keeper: Arc<Keeper>,
    runtime: Backlink,
}

pub fn all(keeper: &Arc<Keeper>, runtime: &Backlink) -> [Arc<dyn Capability>; 3] {
    let tool = |name: &str, description: &str, offer, input, work: Work| {
        let descriptor = Descriptor {
            name: name.into(),
            description: description.into(),
            effect: Effect::Spend,
            render: RenderIntent::Generic,
            isolated: false,
            outside: false,
            traits: Traits::outside(WorksOn::Trials),
            input,
            offer,
        };
        Arc::new(Tool { descriptor, work, keeper: keeper.clone(), runtime: runtime.clone() }) as _
    };
    let evaluation = json!({
        "type": "object",
        "properties": {
            "cases": { "type": "array", "items": { "type": "object" } },
            "suites": { "type": "array", "items": { "type": "string" } },
            "candidate": { "type": ["object", "null"] },
            "compare": { "type": ["boolean", "null"] },
            "repeats": { "type": ["integer", "null"] },
        },
    });
    [
        tool(evaluations::EVALUATE, EVALUATE, Offer::Catalogue, evaluation, |driver, args| {
            Box::pin(async move { evaluate::run(&driver, parse(&args)?).await })
        }),
        tool(trials::RUN, "Lets a trial run.", Offer::Owner, json!({}), |driver, args| {
            Box::pin(run_trial(driver, args))
        }),
        tool(trials::REPLAY, "Replays a run in a trial.", Offer::Owner, json!({}), |driver, args| {
            Box::pin(async move { Ok(replay::run(&driver, parse(&args)?).await?.0) })
        }),
    ]
}

fn parse<T: DeserializeOwned>(args: &Value) -> Result<T> {
    T::deserialize(args)
        .map_err(|error| Failure::new(Code::Invalid, format!("The arguments do not fit: {error}.")))
}

async fn run_trial(driver: Driver, args: Value) -> Result<String> {
    let trial = driver.keeper.get(&driver.real, args["trial"].as_str().unwrap_or_default()).await?;
    let until = match args["step"] == true {
        true => trial.runtime.read(|_, db| inside::next_event(db)).await?,
        false => args["until"].as_i64(),
    };
    let result = drive(&trial, &Arc::new(Sitting::new(&driver)), until).await;
    trial.rest().await;
    let (id, now) = (trial.id.clone(), trial.runtime.now());
    let pause = move |cx: &Cx| {
        trials::paused_at(cx, &id, now)?;
        Ok(format!("The trial is paused at {}.", settings::Settings::load(cx)?.local(now)))
    };
    drop(trial);
    let paused = driver.real.write(pause).await;
    // It may have been deleted while it ran.
    driver.keeper.sweep(&driver.real).await?;
    result.and(paused)
}

impl Contract for Tool {
    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    /// Nothing real is changed, so after a crash the work goes on.
    fn intent(&self, args: &Value) -> Result<Intent> {
        let mut intent = Intent { read_only: true, ..Intent::default() };
        if self.descriptor.name != evaluations::EVALUATE {
            intent.subject = args["trial"].as_str().or(args["run"].as_str()).map(Into::into);
            return Ok(intent);
        }
        let NewEvaluation { cases, suites, .. } = parse(args)?;
        suite::check_cases(&cases)?;
        // A case's reply shows its caller whatever the trial was given.
        let copies = |part| cases.iter().any(|case| case.start.parts.iter().flatten().any(|it| *it == part));
        let reads = copies(AgentPart::Workspace) || cases.iter().any(|case| case.start.checkpoint.is_some());
        intent.needs.extend(reads.then(|| Need::new(Right::Read, "*")));
        intent.needs.extend(copies(AgentPart::Memory).then(|| Need::new(Right::Recall, "*")));
        let names: Vec<_> =
            suites.into_iter().chain(cases.into_iter().map(|case| case.name)).take(5).collect();
        Ok(Intent { subject: Some(names.join(", ")), ..intent })
    }
}

impl Capability for Tool {
    fn invoke(&self, call: Invocation) -> BoxFuture<'_, Result<ToolOutput>> {
        Box::pin(async move {
            let real = self.runtime.get().and_then(Weak::upgrade).ok_or_else(|| bug("no runtime"))?;
            let Invocation { operation, cancel, args, .. } = call;
            let driver = Driver { keeper: self.keeper.clone(), real: real.clone(), operation, cancel };
            let result = (self.work)(driver, args).await;
            if result.is_err() && real.is_closing() {
                // With no result on record, it goes on at the next start.
                std::future::pending::<()>().await;
            }
            result.map(Into::into)
        })
    }
}
