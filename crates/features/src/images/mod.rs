//! `make_image`: a model draws a picture, which becomes a file of the workspace. It is reserved and charged like any model call.

use engine::flow::charges;
use engine::flow::enter::Entered;
use engine::flow::hooks::{Equipping, Filing};
use engine::policy::catalogue::Planned;
use engine::prelude::*;
use engine::state::models::Model;
use engine::state::settings::definitions::MIND;
use engine::state::spending;
use engine::{Sealed, ToolJob};
use kernel::capability::{ToolOutput, Traits};
use kernel::media::MADE_IMAGE_TOKENS;
use kernel::model::{Endpoint, Meter};

engine::settings! {
    pub MODEL_IMAGE: Option<String> = preference("model.image", ValueKind::Model, "null", MIND, "The model that makes images.").titled(wire::SettingGroup::Models, "Image model");
}

const TIMEOUT_MS: u64 = 300_000;

/// What the worker is given.
pub struct Painter {
    pub endpoint: Endpoint,
    pub key: Option<Sealed>,
}

pub(crate) fn register(registry: &mut Registry) {
    let input = json!({
        "type": "object",
        "properties": {
            "prompt": { "type": "string", "minLength": 1, "maxLength": 32_000, "description": "All that it is to show" },
            "path": { "type": "string", "pattern": "\\.[pP][nN][gG]$", "description": "A new .png file in the workspace" },
            "size": { "type": "string", "pattern": "^[0-9]{2,4}x[0-9]{2,4}$", "description": "Such as 1024x1024 or 1536x1024" },
        },
        "required": ["prompt", "path"],
    });
    let traits = Traits { set_up_by: Some(MODEL_IMAGE.0.key), ..Traits::outside(WorksOn::FileChange) };
    let tool = HostTool::new(
        "make_image",
        "Has a model draw a picture, and saves it as a file.",
        Effect::Spend,
        input,
    );
    registry.on(Definitions, SETTINGS);
    registry.tools([tool.with(|it| it.traits = traits).needing(Right::Write).about("path").planned(plan)]);
    registry.on(Equipping, equip);
    registry.on(Filing, |cx, run, operation, result| charge(cx, run, operation, result).map(|()| None));
}

fn plan(cx: &Cx, run: &Run, call: &mut Planned) -> Result<()> {
    let Some(model) = Settings::load(cx)?.get(&MODEL_IMAGE, &run.scopes()) else {
        let remedy = Remedy::ChangeSetting { key: MODEL_IMAGE.0.key.into(), value: None };
        fail!(NotFound => remedy, "No model is chosen for making images (model.image).");
    };
    let bytes = call.args["prompt"].as_str().map_or(0, str::len);
    call.intent.needs.push(Need::new(Right::Model, model));
    (call.intent.timeout_ms, call.executor) =
        (Some(TIMEOUT_MS), Executor::Image(conversations::tokens_in(bytes as u64)));
    Ok(())
}

fn equip(cx: &Cx, &Entered { operation, plan, reserved, .. }: &Entered, job: &mut ToolJob) -> Result<()> {
    let (Executor::Image(_), Some((Model { endpoint, secret, .. }, reservation))) =
        (&plan.executor, reserved)
    else {
        return Ok(());
    };
    spending::reserve(cx, reservation)?;
    let target = endpoint.url.as_deref().unwrap_or_default();
    let release = |name| {
        secrets::release(cx, operation.place(Who::Host), name, &operation.id, &plan.capability, target)
    };
    job.part = Some(Box::new(Painter {
        endpoint: endpoint.clone(),
        key: secret.as_deref().map(release).transpose()?,
    }));
    Ok(())
}

/// A call that was refused has cost nothing. Any other that reports no usage is charged what was reserved.
fn charge(cx: &Cx, run: &Run, operation: &Operation, result: &Result<ToolOutput>) -> Result<()> {
    if !matches!(operation.executor(), Executor::Image(_)) || !spending::is_reserved(cx, &operation.id)? {
        return Ok(());
    }
    if result.as_ref().is_err_and(|failure| failure.status == kernel::failure::Status::Refused) {
        return charges::release(cx, run, &operation.id);
    }
    let whole = Meter { produced: u64::from(MADE_IMAGE_TOKENS) * 3, ..Meter::default() };
    let charge =
        charges::settle(cx, run, &operation.id, result.as_ref().ok().and_then(|it| it.usage), &whole)?;
    cx.append(operation.place(Who::Host), &Record::ImageCharged { operation: operation.id.clone(), charge })
        .map(drop)
}
