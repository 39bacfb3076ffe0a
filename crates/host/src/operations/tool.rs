//! Tool calls: what they ask for, and what they are given.

use std::collections::BTreeSet;

use kernel::authority::{Need, Right};
use kernel::capability::{Intent, RenderIntent, ToolOutput};
use kernel::failure::Origin;
use kernel::isolation::EnvironmentKind;
use kernel::record::{OperationEntered, Record, Reuse, ToolCalled};
use kernel::run::{Timing, Who};
use kernel::{Code, Failure, Locator, OperationId, fail};
use serde_json::Value;
use store::sql::json;

use super::gate::{Clearance, secret_in};
use super::result::record;
use super::{Operation, Plan, Settled, ToolPlan, enter};
use crate::catalogue::Caller;
use crate::channels::{self, Route};
use crate::cx::refusable;
use crate::grants::{marks, ruling};
use crate::programs::jobs;
use crate::retrieval::errands;
use crate::runs::Run;
use crate::settings::Settings;
use crate::skills::pins;
use crate::{
    Confinement, Cx, Job, Result, SkillPart, ToolJob, checkpoints, conversations, delegation, secrets,
};

const DEFAULT_TIMEOUT_MS: u64 = 120_000;
/// Room for `ID@ARTIFACT`.
const MAX_NAME_CHARS: usize = 112;

/// A call as it was asked for.
pub(super) struct Asked {
    caller: Caller,
    name: String,
    args: Value,
    proposal: Option<(u32, u32)>,
    flaw: Option<Failure>,
    /// Set by the host alone. Anyone else's message goes where its run's replies go.
    route: Option<Route>,
}

impl Asked {
    pub fn by(caller: Caller, name: &str, args: &Value, route: Option<Route>) -> Self {
        Self { caller, name: name.into(), args: args.clone(), proposal: None, flaw: None, route }
    }

    pub fn proposed(cx: &Cx, run: &Run, operation: &OperationId, place: (u32, u32)) -> Result<Self> {
        let (proposal, cut) = conversations::claim(cx, &run.conversation, place, operation)?;
        let flaw = match (&proposal.malformed, cut) {
            (_, true) => Some("The reply was cut off, so none of its calls ran. Ask for less in one reply."),
            (Some(_), _) => {
                Some("The arguments were not a whole JSON object, so nothing ran. Send the call again.")
            }
            (None, false) => None,
        };
        let args = match proposal.malformed {
            Some(text) => Value::String(text),
            None => serde_json::from_str(&proposal.arguments).unwrap_or_default(),
        };
        let flaw = flaw.map(|message| Failure::new(Code::MalformedCall, message).by(Origin::Model));
        Ok(Self {
            caller: Caller::Model,
            name: crate::catalogue::names::own(&proposal.name).into(),
            args,
            proposal: Some(place),
            flaw,
            route: None,
        })
    }
}

/// Records the call, and says why it cannot be made, if it cannot.
pub(super) fn plan(
    cx: &Cx,
    run: &Run,
    operation: &OperationId,
    asked: Asked,
) -> Result<(Plan, Option<Failure>)> {
    let Asked { caller, name, args, proposal, flaw, route } = asked;
    // The host sends a direct run's messages, and asks for all the work of one that no person began.
    let by_person = run.direct && !run.is_background() && route.is_none();
    let tool: String = name.chars().take(MAX_NAME_CHARS).collect();
    let meant = |name| if caller == Caller::Model { cx.facts.catalogue.meant(cx, run, name) } else { name };
    let (capability, mut reached) = crate::served::call::unwrap(meant(&tool), &args);
    let capability = meant(capability);
    let listed = cx.facts.catalogue.find_for(cx, run, capability, caller);
    let mending = listed.as_ref().ok().filter(|_| caller == Caller::Model && flaw.is_none());
    let flaw = mending.and_then(|listed| listed.mend(reached.to_mut()).err()).or(flaw);
    if capability == "search" && reached.is_object() {
        reached.to_mut()["provider"] = search_provider(&Settings::load(cx)?, run);
    }
    let intent = flaw.map_or_else(|| listed.as_ref().map_err(Failure::clone)?.intent(&reached), Err);
    let (mut errand, mut program) = (None, None);
    let intent = intent.and_then(|mut intent| {
        errand = errands::plan(cx, run, capability, &reached, &mut intent.needs)?;
        let managed = listed.as_ref().ok().and_then(|listed| listed.managed.as_deref());
        program = jobs::pin(cx, run, (capability, managed), &reached, &mut intent)?;
        Ok(intent)
    });
    let routed = refusable(intent.and_then(|intent| channels::outbound::bind(cx, run, intent, route)))?;
    let ((Intent { subject, needs, read_only, shareable, background, timeout_ms }, route), refusal) =
        match routed {
            Ok(routed) => (routed, None),
            Err(failure) => (Default::default(), Some(failure)),
        };
    let subject = if capability == tool {
        subject
    } else {
        Some(format!("{capability} {}", subject.unwrap_or_default()).trim_end().into())
    };
    let descriptor = listed.as_ref().ok().map(|listed| listed.descriptor());
    let called = ToolCalled {
        operation: operation.clone(),
        subject: subject.map(|subject| cx.put(&run.conversation, &subject)).transpose()?,
        arguments: cx.put(&run.conversation, &json(&args))?,
        effect: descriptor.map(|descriptor| descriptor.effect.clone()),
        render: descriptor.map_or(RenderIntent::Generic, |descriptor| descriptor.render),
        tool: tool.clone(),
        reached: (capability != tool).then(|| capability.chars().take(MAX_NAME_CHARS).collect()),
        skill: pins::used_by(cx, run, capability, &reached)?,
    };
    let plan = ToolPlan {
        capability: capability.into(),
        arguments: if *reached == args {
            called.arguments.clone()
        } else {
            cx.put(&run.conversation, &json(&reached))?
        },
        needs: needs.into_iter().map(coarse).collect(),
        read_only,
        shareable,
        background,
        subject: called.subject.clone(),
        route,
        timeout_ms: timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS),
        proposal,
        errand,
        skill: called.skill.clone(),
        program,
    };
    let author = match caller {
        Caller::Owner if by_person => Who::Person,
        Caller::Owner => Who::Host,
        Caller::Program | Caller::Model => run.who(),
    };
    cx.append(run.place(author), &Record::ToolCalled(called))?;
    Ok((Plan::Tool(plan), refusal))
}

/// Where a search goes is the owner's choice, whatever the caller has written.
fn search_provider(settings: &Settings, run: &Run) -> Value {
    let [kind, url] = ["search.provider", "search.url"].map(|key| settings.text(key, &run.scopes()));
    kind.map_or(Value::Null, |kind| serde_json::json!({ "kind": kind, "url": url }))
}

/// Rights cover the whole workspace, since a command could reach any of it. Only its instructions are told apart.
fn coarse(need: Need) -> Need {
    let file = need.object.rsplit('/').next().unwrap_or_default();
    match need.right {
        Right::Write
            if [marks::STANDING_INSTRUCTIONS, "CLAUDE.md"]
                .iter()
                .any(|name| file.eq_ignore_ascii_case(name)) =>
        {
            Need::new(need.right, marks::STANDING_INSTRUCTIONS)
        }
        Right::Read | Right::Write => Need::new(need.right, "*"),
        _ => need,
    }
}

pub(super) fn enter(
    cx: &Cx,
    run: &Run,
    mut operation: Operation,
    plan: &ToolPlan,
    clearance: &Clearance,
) -> Result<()> {
    let args: Value = cx.parsed(&plan.arguments)?;
    if plan.skill.is_none()
        && plan.errand.is_none()
        && plan.program.is_none()
        && let Some(perform) = cx.facts.catalogue.find(cx, &plan.capability, Caller::Owner)?.perform
    {
        enter::begin_attempt(cx, &mut operation, |entered| entered)?;
        let result = refusable(cx.atomically(|| {
            perform(cx, crate::served::Call { run, operation: &operation.id, args: &args })
        })?)?
        .map(ToolOutput::from);
        return record(cx, &super::get(cx, &operation.id)?, plan, &result, None, Timing::Measured);
    }

    let reach = ruling::reach(cx, run, &operation.id, &plan.needs)?;
    plan.needs.iter().try_for_each(|need| marks::note_reached(cx, run, need))?;
    if plan.shareable {
        let key =
            blake3::hash(json(&(operation.work(cx)?, &reach.origins, &reach.named)).as_bytes()).to_string();
        let fresh_for: i64 = clearance.settings.get("cache.seconds", &run.scopes());
        operation.share_key = Some(key);
        if reuse(cx, &mut operation, plan, fresh_for * 1000)? {
            return Ok(());
        }
    }

    let stored = stored_text(cx, run, plan, &args)?;
    operation.execution = None;
    enter::begin_attempt(cx, &mut operation, |entered| OperationEntered {
        environment: clearance.environment,
        ..entered
    })?;
    let release = |(name, target)| {
        secrets::release(cx, operation.place(Who::Host), name, &operation.id, &plan.capability, target)
    };
    let (workspace, files) =
        checkpoints::files_for(cx, &clearance.settings, run, (operation.role, plan), &args)?;
    let errand =
        plan.errand.map(|_| errands::job(cx, (run, &operation), (plan, &args), clearance.model.as_ref()));
    let mut job = ToolJob {
        errand: errand.transpose()?,
        program: plan.program.as_ref().map(|pinned| jobs::job(cx, run, pinned, &args)).transpose()?,
        capability: plan.capability.clone(),
        workspace,
        files,
        timeout_ms: plan.timeout_ms,
        confinement: confinement(cx, run, (plan, &args), clearance)?,
        secrets: plan.needs.iter().filter_map(secret_in).map(release).collect::<Result<_>>()?,
        route: plan
            .route
            .as_ref()
            .map(|route| channels::outbound::open(cx, &operation, route))
            .transpose()?,
        args,
        stored,
        reach,
        connector: None,
        skill: skill_part(cx, run, plan)?,
        seen: super::sightings::last(cx, run, plan)?,
    };
    if let Some(label) = crate::mcp::label_of(plan) {
        crate::mcp::bind(cx, &operation, label, plan.read_only, &mut job)?;
    }
    super::background::schedule(cx, run, &operation, plan, &clearance.settings)?;
    enter::dispatch(cx, run, operation, Job::Tool(Box::new(job)))
}

/// Joins equal work in flight, or takes its fresh result. Says whether it did.
fn reuse(cx: &Cx, operation: &mut Operation, plan: &ToolPlan, fresh_ms: i64) -> Result<bool> {
    let flying: Option<Operation> =
        cx.find("WHERE share_key = ?1 AND state = 'entered' AND NOT stopping", (&operation.share_key,))?;
    if let Some(execution) = flying.and_then(|other| other.execution) {
        operation.execution = Some(execution.clone());
        enter::begin_attempt(cx, operation, |entered| OperationEntered {
            reuse: Some(Reuse::Shared(execution)),
            ..entered
        })?;
        return Ok(true);
    }
    let fresh = "WHERE share_key = ?1 AND state = 'succeeded' AND settled > ?2 ORDER BY seq DESC";
    let source = if fresh_ms > 0 {
        cx.find::<Operation>(fresh, (&operation.share_key, cx.now - fresh_ms))?
    } else {
        None
    };
    let Some(Operation { id, result: Some(Settled::Output { text, pinned, .. }), .. }) = source else {
        return Ok(false);
    };
    // A copy is no source for the next one, or a result would never grow stale.
    operation.share_key = None;
    enter::begin_attempt(cx, operation, |entered| OperationEntered {
        reuse: Some(Reuse::Cached(id)),
        ..entered
    })?;
    let output = ToolOutput { text: cx.text(&pinned.unwrap_or(text))?, ..ToolOutput::default() };
    record(cx, operation, plan, &Ok(output), None, Timing::Measured).map(|()| true)
}

/// A locator grants nothing: a run reads only what its own conversation holds.
fn stored_text(cx: &Cx, run: &Run, plan: &ToolPlan, args: &Value) -> Result<Option<Locator>> {
    let named = match plan.capability.as_str() {
        "read" => args["path"].as_str().filter(|path| path.starts_with("cas:")),
        "send_message" => args["speech"].as_str(),
        _ => None,
    };
    match named.map(|path| Locator(path.into())) {
        Some(locator) if !cx.is_owned_by(&locator, &run.conversation)? => {
            fail!(NotFound, "This conversation holds nothing at {locator}.")
        }
        locator => Ok(locator),
    }
}

fn skill_part(cx: &Cx, run: &Run, plan: &ToolPlan) -> Result<Option<SkillPart>> {
    let Some(kernel::skill::Use { name, digest, part }) = plan.skill.clone() else { return Ok(None) };
    Ok(Some(match plan.capability.as_str() {
        "read" => SkillPart::File { path: cx.text(&part)?, name, digest },
        _ => SkillPart::Guide {
            description: crate::skills::description(cx, &digest)?,
            namesakes: refusable(crate::served::describe::named(cx, run, &name))?.ok(),
            name,
            digest,
        },
    }))
}

/// A `read` or a `grep` of a path that may leave the workspace gets the folders of a command.
fn looks_beyond(plan: &ToolPlan, args: &Value) -> bool {
    ["read", "grep"].contains(&plan.capability.as_str())
        && args["path"].as_str().is_some_and(|path| path.starts_with(['/', '~', '$']) || path.contains(".."))
}

fn confinement(
    cx: &Cx,
    run: &Run,
    (plan, args): (&ToolPlan, &Value),
    clearance: &Clearance,
) -> Result<Option<Confinement>> {
    // Looking starts no process, so it works where no environment does.
    let for_looking = looks_beyond(plan, args).then_some(EnvironmentKind::Builtin);
    let Some(environment) = clearance.environment.or(for_looking) else { return Ok(None) };
    let (mut readable, mut writable) =
        (ruling::folders(cx, run, Right::FolderRead)?, ruling::folders(cx, run, Right::FolderWrite)?);
    if !delegation::writes_freely(cx, run)? {
        readable.append(&mut writable);
    }
    let folder = |pin: pins::Pin| cx.facts.skills.join(pin.digest).to_string_lossy().into_owned();
    readable.extend(pins::of(cx, &run.id)?.into_iter().map(folder));
    // A build sees its own files alone.
    if plan.program.is_some() {
        (readable, writable) = Default::default();
    }
    let private = match BTreeSet::from_iter(&run.guests) {
        guests if guests.is_empty() => run.agent.0.clone(),
        guests => format!("{}-{:.16}", run.agent, blake3::hash(json(&guests).as_bytes()).to_hex().as_str()),
    };
    Ok(Some(Confinement {
        private,
        environment,
        readable,
        writable,
        network: has_network(plan),
        memory_bytes: clearance.settings.get::<u64>("isolation.memory_mib", &run.scopes()) << 20,
        processes: clearance.settings.get("isolation.processes", &run.scopes()),
    }))
}

pub(super) fn has_network(plan: &ToolPlan) -> bool {
    plan.needs.iter().any(|need| need.right == Right::Network)
}
