//! What is done with a tool's call as it enters: it is carried out here, shares other work, or gets a worker.

use std::collections::BTreeSet;

use kernel::capability::{ToolOutput, Traits};
use kernel::isolation::{EnvironmentKind, Hosts, Network};
use kernel::record::{OperationEntered, Reuse};
use kernel::run::Timing;
use store::prelude::*;

use super::background;
use super::enter::{self, Entered};
use super::hooks::Equipping;
use super::result::{self, record};
use crate::policy::catalogue::host_tool::Call;
use crate::policy::{catalogue, gate, isolation, ruling};
use crate::state::conversations::choices;
use crate::state::models::Model;
use crate::state::operations::{self, Operation, Settled, ToolPlan};
use crate::state::runs::Run;
use crate::state::settings::Settings;
use crate::state::settings::keys::{CACHE_SECONDS, ISOLATION_MEMORY_MIB, ISOLATION_PROCESSES, TIME_ZONE};
use crate::state::spending::Reservation;
use crate::state::{agents, secrets};
use crate::{Action, Confinement, Cx, Files, Job, Reach, ToolJob};

pub(super) fn enter(
    cx: &Cx,
    run: &Run,
    mut operation: Operation,
    plan: &ToolPlan,
    (environment, reserved): (Option<EnvironmentKind>, Option<&(Model, Reservation)>),
) -> Result<()> {
    let (args, traits): (Value, _) = (cx.parsed(&plan.arguments)?, catalogue::traits(cx.facts, plan));
    if plan.executor == Executor::Host {
        let Some(perform) = catalogue::built_in(cx.facts, &plan.capability).and_then(|tool| tool.perform)
        else {
            fail!(UnknownTool, "This release has no tool named {:?}.", plan.capability);
        };
        enter::begin_attempt(cx, &mut operation, |entered| entered)?;
        let result = cx.atomically(|| perform(cx, Call { run, operation: &operation.id, args: &args }))?;
        return result::record(
            cx,
            &operations::get(cx, &operation.id)?,
            plan,
            &result.map(ToolOutput::from),
            None,
            Timing::Measured,
        );
    }
    let (reach, settings) = (ruling::reach(cx, run, &operation.id, &plan.needs)?, Settings::load(cx)?);
    operation.execution = None;
    // A recheck is there to look afresh.
    if plan.shareable && operation.rechecks().is_none() {
        let key = blake3::hash(
            json(&(operation.work(cx)?, &reach.origins, &reach.named, &reach.denied)).as_bytes(),
        )
        .to_string();
        operation.share_key = Some(key);
        if reuse(cx, &mut operation, plan, settings.get(&CACHE_SECONDS, &run.scopes()) * 1000)? {
            return Ok(());
        }
    }
    let stored = stored_text(cx, run, traits.stored.and_then(|name| args[name].as_str()))?;
    let is_of_files = plan.executor == Executor::Worker
        && matches!(
            traits.works_on,
            WorksOn::FileText | WorksOn::FileSearch | WorksOn::FileChange | WorksOn::Listing
        );
    let environment = environment.or(isolation::described(cx.facts, &settings, &run.scopes())
        .filter(|kind| is_of_files && *kind == EnvironmentKind::Ssh));
    enter::begin_attempt(cx, &mut operation, |entered| OperationEntered { environment, ..entered })?;
    let release = |(name, target)| {
        secrets::release(cx, operation.place(Who::Host), name, &operation.id, &plan.capability, target)
    };
    // Looking starts no process, so it works where no environment does.
    let environment = environment.or(looks_beyond(traits, &args).then_some(EnvironmentKind::Builtin));
    let mut job = ToolJob {
        capability: plan.capability.clone(),
        traits,
        executor: plan.executor.clone(),
        part: None,
        workspace: choices::workspace_of_run(cx, run)?,
        files: Files::default(),
        timeout_ms: plan.timeout_ms,
        confinement: environment.map(|it| confinement(cx, run, (plan, &reach), it, &settings)).transpose()?,
        secrets: plan.needs.iter().filter_map(gate::secret_in).map(release).collect::<Result<_>>()?,
        args,
        stored,
        reach,
        seen: None,
        background: plan.background,
    };
    cx.fire(Equipping, |equip| equip(cx, &Entered { run, operation: &operation, plan, reserved }, &mut job))?;
    background::schedule(cx, run, &operation, plan, &settings)?;
    enter::dispatch_of(cx, run, operation, Job::Tool(Box::new(job))).map(|it| cx.act(Action::Dispatch(it)))
}

/// A locator grants nothing: a run reads only what its own conversation holds.
fn stored_text(cx: &Cx, run: &Run, named: Option<&str>) -> Result<Option<Locator>> {
    match named.filter(|name| name.starts_with("cas:")).map(|name| Locator(name.into())) {
        Some(locator) if !cx.is_owned_by(&locator, &run.conversation)? => {
            fail!(NotFound, "This conversation holds nothing at {locator}.")
        }
        locator => Ok(locator),
    }
}

/// A look at a path that may leave the workspace gets the folders of a command, and a request its loopback.
fn looks_beyond(traits: Traits, args: &Value) -> bool {
    let may_leave =
        args["path"].as_str().is_some_and(|path| path.starts_with(['/', '~', '$']) || path.contains(".."));
    traits.works_on == WorksOn::WebPage
        || (may_leave && matches!(traits.works_on, WorksOn::FileText | WorksOn::FileSearch))
}

fn confinement(
    cx: &Cx,
    run: &Run,
    (plan, reach): (&ToolPlan, &Reach),
    environment: EnvironmentKind,
    settings: &Settings,
) -> Result<Confinement> {
    let private = match BTreeSet::from_iter(&run.guests) {
        guests if guests.is_empty() => run.agent.0.clone(),
        guests => format!("{}-{:.16}", run.agent, blake3::hash(json(&guests).as_bytes()).to_hex().as_str()),
    };
    let (asked, scopes) = (
        Vec::from_iter(
            plan.needs.iter().filter(|need| need.right == Right::Network).map(|need| need.object.clone()),
        ),
        run.scopes(),
    );
    let elsewhere = environment
        .is_described()
        .then(|| isolation::elsewhere(environment, &agents::get(cx, &run.agent)?.name, settings, &scopes));
    Ok(Confinement {
        elsewhere: elsewhere.transpose()?.flatten(),
        time_zone: settings.get(&TIME_ZONE, &scopes),
        is_owners: run.guests.is_empty(),
        marked: Vec::new(),
        private,
        environment,
        readable: ruling::folders(cx, run, Right::FolderRead)?,
        writable: ruling::folders(cx, run, Right::FolderWrite)?,
        network: Network::Hosts(if asked.is_empty() {
            Hosts::default()
        } else {
            Hosts {
                asked,
                covered: reach.origins.clone(),
                named: reach.named.clone(),
                denied: reach.denied.clone(),
            }
        }),
        memory_bytes: settings.get(&ISOLATION_MEMORY_MIB, &run.scopes()) << 20,
        processes: settings.get(&ISOLATION_PROCESSES, &run.scopes()),
    })
}

/// Joins equal work in flight, or takes its fresh result. Says whether it did.
fn reuse(cx: &Cx, operation: &mut Operation, plan: &ToolPlan, fresh_ms: i64) -> Result<bool> {
    let flying = operations::entered(cx, |it| it.share_key == operation.share_key && !it.stopping)?.pop();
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
