//! Delegation: a child run with a fresh context, no more rights than its parent, and its parent's budget.

use engine::flow::granting;
use engine::flow::lifecycle::Start;
use engine::prelude::*;
use engine::state::inputs::{self, Body};
use engine::state::minds::{HELPER, Mind};
use engine::state::settings;
use kernel::capability::ForDelegate;
use kernel::team::{Admit, RunMode, RunPolicy, WritePolicy};

use super::tasks::due;
use super::{DELEGATION_DEPTH, DELEGATION_FAN_OUT, handback};
use crate::mcp;

const MAX_GRANTS: usize = 64;

table! {
    pub(crate) struct Delegation in "delegations" {
        pub run: RunId,
        pub parent: RunId,
        policy: Locator,
        /// The worktree that it works in: its own, or for a chat its parent's.
        pub worktree: Option<String>,
        pub stage: Stage,
 /// How often its work has been sent back.
        pub returned: u32,
 pub verified_by: Option<String>,
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stage {
    Opening,
    Working,
    Checking,
    Reviewing,
    Closing,
    /// Its worktree is gone.
    Closed,
}

store::as_name!(Stage);

/// What a parent asks of a delegate, besides the task.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Terms {
    pub to: Option<String>,
    #[serde(flatten)]
    pub policy: RunPolicy,
    pub budget_usd: Option<f64>,
    pub budget_tokens: Option<u64>,
    /// The only grants that it gets, each as `RIGHT` or `RIGHT OBJECT`.
    pub grants: Option<Vec<String>>,
    /// In a replay, its first message as it was.
    #[serde(skip)]
    pub brief: Option<String>,
}

impl Delegation {
    pub fn policy(&self, db: &Db) -> Result<RunPolicy> {
        db.parsed(&self.policy)
    }

    pub fn is_attended(&self) -> bool {
        self.stage != Stage::Working
    }

    pub fn has_own_worktree(&self) -> bool {
        self.worktree.as_ref() == Some(&self.run.0)
    }
}

pub(super) fn start(cx: &Cx, parent: &Run, task: &str, terms: &Terms) -> Result<Run> {
    let settings = Settings::load(cx)?;
    let (depth, fan_out): (usize, usize) = (
        settings.get(&DELEGATION_DEPTH, &parent.scopes()),
        settings.get(&DELEGATION_FAN_OUT, &parent.scopes()),
    );
    if parent.ancestors().count() >= depth {
        fail!(
            NotAllowed,
            "Delegates may be {depth} deep (delegation.depth), and you are that deep. Do this yourself."
        );
    }
    if task.trim().is_empty() {
        fail!(Invalid, "The task is empty. A delegate sees nothing else, so say all that it needs.");
    }
    if children(cx, &parent.id)?.len() >= fan_out {
        fail!(
            Conflict,
            "You have {fan_out} delegates at work already (delegation.fan_out). Wait for a handback."
        );
    }
    begin(cx, parent, task, terms)
}

pub(crate) fn begin(cx: &Cx, parent: &Run, task: &str, terms: &Terms) -> Result<Run> {
    let mind = match &terms.to {
        Some(to) => minds::at(cx, Some(to))?,
        None => helper(cx, parent.who(), &parent.agent)?,
    };
    let mut policy = terms.policy.clone();
    let around = governing(cx, parent)?;
    if let Some(wider) = around.as_ref().map(|around| around.policy(cx)).transpose()? {
        (policy.mode, policy.write) = (policy.mode.min(wider.mode), policy.write.min(wider.write));
    }
    if policy.mode == RunMode::Chat && matches!(policy.admit, Admit::Check(_)) {
        fail!(Invalid, "A chat runs no command, so it can have no check.");
    }
    let needs = terms.grants.as_deref().map(needs_in).transpose()?;
    let conversation = conversations::create_with(cx, &mind)?;
    let stored = cx.put(&conversation.id, &store::sql::json(&policy))?;
    let start = Start {
        by: parent.who(),
        parent: Some(parent),
        ..Start::of(&conversation, cx.put(&conversation.id, task)?)
    };
    let child = lifecycle::start(cx, start, |child| {
        let own = policy.mode == RunMode::Work;
        let worktree = if own { Some(child.id.0.clone()) } else { around.and_then(|around| around.worktree) };
        let stage = if own { Stage::Opening } else { Stage::Working };
        cx.run(
            "INSERT INTO delegations VALUES (?1, ?2, ?3, ?4, ?5, 0, NULL)",
            (&child.id, &parent.id, &stored, &worktree, stage),
        )?;
        runs::change(cx, &child.id, |child| child.worktree = worktree.clone())?;
        marks::pass_on(cx, parent, &conversation.id)?;
        needs.iter().try_for_each(|needs| granting::narrow(cx, parent, &child.id, needs))?;
        let shares = [
            ("budget.run.usd", terms.budget_usd.map(Into::into)),
            ("budget.run.tokens", terms.budget_tokens.map(Into::into)),
        ];
        for (key, share) in shares.into_iter().filter(|(_, share)| share.is_some()) {
            settings::set_by(cx, parent.who(), &Scope::Run(child.id.clone()), key, share)?;
        }
        let told = || format!("{task}\n\n[From the host] {}", briefing(parent, &policy, needs.as_deref()));
        let brief = cx.put(&conversation.id, &terms.brief.clone().unwrap_or_else(told))?;
        let line = cx.append(
            child.place(Who::Host),
            &Record::Delegated { policy: stored.clone(), worktree: worktree.filter(|_| own) },
        )?;
        inputs::add(cx, child, line, &Body::Message { text: brief, from: Speaker::Resident })?;
        if !own {
            return Ok(());
        }
        runs::set_phase(cx, &child.id, Phase::Attended)?;
        handback::attend(cx, child)
    })?;
    match runs::get(cx, &child.id)? {
        Run { phase: Phase::Ended, .. } => fail!(
            Blocked,
            "{} can take no work now: it is blocked, or too many runs are active.",
            mind.address
        ),
        child => Ok(child),
    }
}

fn needs_in(grants: &[String]) -> Result<Vec<Need>> {
    if grants.len() > MAX_GRANTS {
        fail!(
            TooLarge,
            "A delegate is given at most {MAX_GRANTS} grants by name. Name whole rights instead."
        );
    }
    let need = |words: &String| {
        let (right, object) = words.trim().split_once(' ').unwrap_or((words.trim(), "*"));
        match kernel::from_name(&right.to_lowercase()) {
            Ok(right) => Ok(Need::new(right, object.trim())),
            Err(_) => fail!(
                Invalid,
                "{words:.80?} is no grant. Give such as read, write, exec or fetch https://example.com."
            ),
        }
    };
    grants.iter().map(need).collect()
}

fn briefing(parent: &Run, policy: &RunPolicy, grants: Option<&[Need]>) -> String {
    let grants = grants.map_or(String::new(), |grants| {
        let given: Vec<String> = grants.iter().map(|need| format!("`{need}`")).collect();
        format!(" Besides thinking, you have only these rights: [{}].", given.join(", "))
    });
    let files = match (policy.mode, policy.write) {
        (RunMode::Chat, _) => "You may read, and may not act.",
        (RunMode::Work, WritePolicy::None) => "You work in a copy of the files, and no change to it is kept.",
        (RunMode::Work, WritePolicy::Create) => {
            "You work in a copy of the files, and only new files are kept."
        }
        (RunMode::Work, WritePolicy::Full) => {
            "You work in a copy of the files. Ignored files, and those over 10 MiB, are not handed back."
        }
    };
    let admit = match &policy.admit {
        Admit::Standing => String::new(),
        Admit::Check(command) => format!(" Your work must pass: {command}"),
        Admit::Review => " Another mind will review your work.".into(),
    };
    format!(
        "{} has delegated this to you. Your last reply is your report. {files}{grants}{admit}",
        parent.address
    )
}

pub(crate) fn find(db: &Db, run: &RunId) -> Result<Option<Delegation>> {
    db.find("WHERE run = ?1", (run,))
}

/// The delegation whose policy binds a run: its own, or that of the nearest run that it descends from.
pub(super) fn governing(db: &Db, run: &Run) -> Result<Option<Delegation>> {
    // The first of a family is never a delegate.
    for id in run.ancestors().chain([&run.id]).rev().filter(|id| *id != run.root()) {
        if let Some(delegation) = find(db, id)? {
            return Ok(Some(delegation));
        }
    }
    Ok(None)
}

/// The delegates of a run that have not handed back.
pub(super) fn children(db: &Db, parent: &RunId) -> Result<Vec<RunId>> {
    let all: Vec<RunId> =
        db.kept(parent, || db.column("SELECT run FROM delegations WHERE parent = ?1", (parent,)))?;
    all.iter()
        .filter_map(|id| {
            runs::get(db, id).map(|run| (run.phase != Phase::Ended).then_some(run.id)).transpose()
        })
        .collect()
}

/// Whether a handback is still to come.
pub fn is_delegating(db: &Db, run: &Run) -> Result<bool> {
    Ok(run.episode.is_some() && (!children(db, &run.id)?.is_empty() || due::pending_for(db, run)?))
}

/// The gate's check of `mode` and `write`. What a command writes is dealt with when the work lands.
pub(super) fn permits(cx: &Cx, run: &Run, operation: &Operation) -> Result<()> {
    let (Plan::Tool(plan), true) = (&operation.plan, operation.role.is_work()) else { return Ok(()) };
    let (needs, rule) = (|right| plan.needs(right), catalogue::traits(cx.facts, plan).for_delegate);
    // What it set up would outlive it, and fire outside its parent's rights and budget.
    let lasting = needs(Right::Schedule) || needs(Right::Control);
    if run.parent().is_some() && (rule == ForDelegate::Never || (lasting && rule != ForDelegate::Always)) {
        fail!(
            NotAllowed,
            "This run works for another mind, and may not use `{}`. Say in your reply what is needed.",
            plan.capability
        );
    }
    let Some(policy) = governing(cx, run)?.map(|delegation| delegation.policy(cx)).transpose()? else {
        return Ok(());
    };
    if policy.mode == RunMode::Chat && !plan.read_only && rule != ForDelegate::Always {
        fail!(NotAllowed, "This run is a chat: it may read and answer, and may not act.");
    }
    if policy.write == WritePolicy::None && needs(Right::Write) {
        fail!(NotAllowed, "This run's policy lets it change no file.");
    }
    if policy.write != WritePolicy::Full && mcp::may_write(cx, plan)? {
        fail!(NotAllowed, "That server can change files outside this run's copy, which its policy forbids.");
    }
    Ok(())
}

/// Whether a run's commands may change folders outside its worktree, where nothing could be discarded.
pub(super) fn writes_freely(db: &Db, run: &Run) -> Result<bool> {
    Ok(governing(db, run)?
        .map(|delegation| delegation.policy(db))
        .transpose()?
        .is_none_or(|policy| policy.write == WritePolicy::Full))
}

/// A mind of the agent for a delegate that names none: one that is free, or a new one.
fn helper(cx: &Cx, by: Who, agent: &AgentId) -> Result<Mind> {
    let all = minds::of(cx, agent)?;
    for mind in all.iter().filter(|mind| mind.name.starts_with(HELPER)) {
        if !runs::is_busy(cx, &mind.id)? && !controls::holds_mind(cx, mind)? {
            return Ok(mind.clone());
        }
    }
    let free = (1..)
        .map(|number| format!("{HELPER}{number}"))
        .find(|name| all.iter().all(|mind| mind.name != *name))
        .unwrap_or_default();
    minds::create(cx, by, &format!("{agent}/{free}"), None)
}
