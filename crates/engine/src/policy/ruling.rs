//! Whether grants cover what an operation needs.

use kernel::authority::{Mode, Question, denies_site};
use kernel::hosts::covers_host;
use store::prelude::*;

use super::holders::{Holder, Holders, closest, covers};
use super::hooks::{Approved, Waives};
use super::suspicion;
use crate::state::grants::Grant;
use crate::state::marks;
use crate::state::operations::{self, Operation};
use crate::state::runs::Run;
use crate::{Cx, Reach};

#[derive(Default)]
pub struct Ruling {
    pub grants: Vec<GrantId>,
    /// What the owner must still be asked.
    pub questions: Vec<Question>,
}

/// Each holder must have a grant for each need, unless that rests on something else. No denial may reach any.
pub(super) fn rule(cx: &Cx, run: &Run, operation: &Operation, needs: &[Need]) -> Result<Ruling> {
    let (mut ruling, mut own) = (Ruling::default(), Vec::new());
    let (holders, later) =
        (holders_for(cx, run, operation)?, operation.tool().map_or(&[][..], |plan| &plan.later));
    for need in needs.iter().chain(later) {
        if let Some(denial) = holders.denial(cx, need, cx.now)? {
            fail!(
                NotAllowed,
                "The owner has denied `{need}` ({}). Do not try it again, or another way.",
                denial.id
            );
        }
        if later.contains(need) || !cx.any(Waives, |waives| waives(cx, run, operation, need))? {
            own.push(need);
        }
    }
    for (need, holder) in
        own.into_iter().flat_map(|need| holders.each.iter().map(move |holder| (need, holder)))
    {
        let held = held(cx, holder, need.right)?;
        if closest(&held, need).map_or(holder.is_delegate(), |grant| !holder.may_use(grant)) {
            fail!(
                NotAllowed,
                "`{need}` has not been passed on to this run. Say in your reply what is needed."
            );
        }
        let Some(grant) = closest(&held, need) else {
            let Need { right, object } = need;
            let object = if matches!(right, Right::Read | Right::Write) { "*" } else { object };
            let holder = Some(holder.wide.clone()).filter(|it| matches!(it, Scope::Person(_)));
            fail!(NotAllowed => kernel::Remedy::Grant { need: Need::new(*right, object), holder }, "No grant allows `{need}`, so trying again will not help.");
        };
        if let Some(question) = question(cx, (run, operation), holder, grant, need)?
            && !is_approved(cx, run, operation, need)?
            && !ruling.questions.contains(&question)
        {
            ruling.questions.push(question);
        }
        if !ruling.grants.contains(&grant.id) {
            ruling.grants.push(grant.id.clone());
        }
    }
    Ok(ruling)
}

/// The check of a delegate's work is its parent's, so it does not need what the delegate was given.
fn holders_for(db: &Db, run: &Run, operation: &Operation) -> Result<Holders> {
    let mut holders = Holders::of(db, run)?;
    if !operation.role.is_work() {
        holders.each.retain(|holder| holder.narrow != Scope::Run(run.id.clone()));
    }
    Ok(holders)
}

/// Who must be given a grant for a need not to be asked about again.
pub(crate) fn askers(cx: &Cx, run: &Run, operation: &Operation, need: &Need) -> Result<Vec<Scope>> {
    let mut askers = Vec::new();
    for holder in &Holders::of(cx, run)?.each {
        let held = held(cx, holder, need.right)?;
        let Some(grant) = closest(&held, need) else { continue };
        let asker = if grant.holder == holder.narrow { &holder.narrow } else { &holder.wide };
        if question(cx, (run, operation), holder, grant, need)?.is_some() && !askers.contains(asker) {
            askers.push(asker.clone());
        }
    }
    Ok(askers)
}

/// The grant of a run's own mind behind that right of a call.
pub(crate) fn grant_for(cx: &Cx, run: &Run, call: &OperationId, right: Right) -> Result<Option<GrantId>> {
    let call = operations::get(cx, call)?;
    let Some(need) = call.tool().and_then(|plan| plan.needs.iter().find(|need| need.right == right)) else {
        return Ok(None);
    };
    let own = Holders::of_mind(run.agent.clone(), run.mind.clone());
    Ok(closest(&held(cx, &own.each[0], right)?, need).map(|grant| grant.id.clone()))
}

fn question(
    cx: &Cx,
    (run, operation): (&Run, &Operation),
    holder: &Holder,
    grant: &Grant,
    need: &Need,
) -> Result<Option<Question>> {
    // What its parent would be asked about is asked for its parent.
    if holder.is_delegate() {
        return Ok(None);
    }
    let marked = !grant.when_marked
        && !names_origin(cx, holder, need)?
        && suspicion::is_suspect(cx, run, operation, need)?;
    // Leave to adopt programs is none to take on instructions or skills.
    let unnamed = need.right == Right::Program && need.object != grant.object;
    if !(marked || unnamed || grant.mode == Mode::Ask) {
        return Ok(None);
    }
    let shown = as_shown(cx, operation, need)?.map(|(object, _)| object);
    let always = |it: &Grant| Some(&it.object) == shown.as_ref() && (it.when_marked || !marked);
    Ok((!held(cx, holder, need.right)?.iter().any(always)).then(|| Question { need: need.clone(), marked }))
}

/// For a right that covers every file or every command: the object of a grant for just the one that this call is about,
/// and its words. The object is a digest, because the ledger keeps it for good.
pub(crate) fn as_shown(db: &Db, operation: &Operation, need: &Need) -> Result<Option<(String, String)>> {
    // What these leave behind is told to later runs, so all of the call counts.
    let is_text = matches!(need.right, Right::Schedule | Right::Program | Right::Remember);
    let is_wide =
        matches!(need.right, Right::Read | Right::Write | Right::Exec | Right::SecretRelease | Right::Forget)
            || is_text
            || (need.right == Right::Network && need.object == "*");
    let Some(plan) = operation.tool().filter(|_| is_wide) else { return Ok(None) };
    let args: Value = db.parsed(&plan.arguments)?;
    let words = match args["command"].as_str().or(args["check"].as_str()) {
        _ if is_text => db.text(&plan.arguments)?,
        Some(command) => command.into(),
        None if let Executor::Command(id) = &plan.executor => {
            let command = operations::get(db, id)?.tool().and_then(|it| it.subject.clone());
            format!(
                "{} <<< {}",
                command.map(|it| db.text(&it)).transpose()?.unwrap_or_default(),
                args["text"]
            )
        }
        None => db.text(plan.subject.as_ref().unwrap_or(&plan.arguments))?,
    };
    let secret = if need.right == Right::SecretRelease { format!("{}@", need.object) } else { String::new() };
    Ok(Some((format!("{secret}only:{:.32}", blake3::hash(words.as_bytes()).to_hex().as_str()), words)))
}

fn is_of_web(need: &Need) -> bool {
    matches!(need.right, Right::Fetch | Right::Send | Right::Network)
}

/// Whether a grant names a need's origin exactly. One to read there does not name it as a recipient.
fn names_origin(cx: &Cx, holder: &Holder, need: &Need) -> Result<bool> {
    if need.right == Right::Network {
        let names = |grant: &Grant| {
            grant.mode == Mode::Allow
                && !grant.object.contains('*')
                && covers_host(&grant.object, &need.object)
        };
        return Ok(held(cx, holder, need.right)?.iter().any(names));
    }
    let names =
        |grant: &Grant| grant.mode == Mode::Allow && grant.object.rsplit('@').next() == Some(&need.object);
    for right in [need.right, Right::Send, Right::SecretProxy] {
        if is_of_web(need) && held(cx, holder, right)?.iter().any(names) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// What the grants say to a need of that run, as long as it has read no outside text.
pub fn mode(cx: &Cx, run: &Run, need: &Need) -> Result<Option<Mode>> {
    Holders::of(cx, run)?.mode(cx, need, cx.now)
}

fn held(cx: &Cx, holder: &Holder, right: Right) -> Result<Vec<Grant>> {
    holder.held(cx, right, cx.now)
}

/// Where an operation whose needs are met may go, redirects included.
pub(crate) fn reach(cx: &Cx, run: &Run, operation: &OperationId, needs: &[Need]) -> Result<Reach> {
    let Some(&Need { right, .. }) = needs.iter().find(|need| is_of_web(need)) else {
        return Ok(Reach::default());
    };
    let operation = &operations::get(cx, operation)?;
    let holders = holders_for(cx, run, operation)?;
    let each: Vec<Reach> = holders
        .each
        .iter()
        .map(|holder| reach_of(cx, run, holder, operation, needs))
        .collect::<Result<_>>()?;
    let common = |list: fn(&Reach) -> &Vec<String>| {
        let all_cover = |origin: &&String| {
            each.iter().all(|reach| list(reach).iter().any(|pattern| covers(right, pattern, origin)))
        };
        each.iter().flat_map(list).filter(all_cover).cloned().collect()
    };
    let mut denials = holders.denials(cx, right, cx.now)?;
    if right == Right::Send {
        // A redirect makes a read of it.
        let is_elsewhere = |it: &Grant| needs.iter().all(|need| !denies_site(&it.object, &need.object));
        denials.extend(holders.denials(cx, Right::Fetch, cx.now)?.into_iter().filter(is_elsewhere));
    }
    let denied = denials.into_iter().map(|denial| denial.object).collect();
    Ok(Reach { origins: common(|reach| &reach.origins), named: common(|reach| &reach.named), denied })
}

fn reach_of(cx: &Cx, run: &Run, holder: &Holder, operation: &Operation, needs: &[Need]) -> Result<Reach> {
    let mut reach = Reach::default();
    for need in needs.iter().filter(|need| is_of_web(need)) {
        reach.origins.push(need.object.clone());
        if holder.is_delegate() {
            let given = held(cx, holder, need.right)?.into_iter().map(|grant| grant.object);
            reach.origins.extend(given);
            reach.named = reach.origins.clone();
            continue;
        }
        if is_approved(cx, run, operation, need)? {
            reach.named.push(need.object.clone());
        }
        // An address of the model's making could use a named origin's open redirect to reach any other.
        let is_command = need.right == Right::Network;
        let anywhere = !marks::is_marked(cx, run)?
            || suspicion::is_cleared(cx, run, operation)?
            || (allowed(cx, &operation.id)?.contains(need) && !is_command);
        if is_command && is_approved(cx, run, operation, &Need::new(need.right, "*"))? {
            reach.origins.push("*".into());
        }
        let held = held(cx, holder, need.right)?;
        let is_free = |grant: &Grant| grant.mode == Mode::Allow && holder.may_use(grant);
        for grant in held.iter().filter(|grant| is_free(grant)) {
            let exact = !grant.object.contains('*');
            // A pattern cannot be followed blindly if the owner wants to be asked about a part of it.
            let shadowed = held.iter().any(|other| {
                !is_free(other) && other.object != "*" && covers(need.right, &grant.object, &other.object)
            });
            if !shadowed && (anywhere || exact || grant.when_marked) {
                reach.origins.push(grant.object.clone());
            }
            if exact {
                reach.named.push(grant.object.clone());
            }
        }
        let allowed = |origin: &String| closest(&held, &Need::new(need.right, origin)).is_some_and(is_free);
        reach
            .origins
            .extend(same_site(&need.object).into_iter().filter(|origin| !is_command && allowed(origin)));
    }
    Ok(reach)
}

pub(crate) fn folders(cx: &Cx, run: &Run, right: Right) -> Result<Vec<String>> {
    Holders::of(cx, run)?.folders(cx, right, cx.now)
}

/// Whether the owner has already said yes to this need: for this call, for its family, or for what set it up.
fn is_approved(cx: &Cx, run: &Run, operation: &Operation, need: &Need) -> Result<bool> {
    if allowed(cx, &operation.id)?.contains(need)
        || cx.any(Approved, |approved| approved(cx, run, operation, need))?
    {
        return Ok(true);
    }
    let outlasts =
        operation.tool().is_some_and(|plan| plan.later.iter().any(|later| later.right == need.right));
    Ok(!outlasts
        && cx.exists("SELECT 1 FROM run_approvals WHERE root = ?1 AND need = ?2", (run.root(), need))?)
}

pub fn allowed(db: &Db, operation: &OperationId) -> Result<Vec<Need>> {
    let questions: Option<Vec<Question>> =
        db.value("SELECT questions FROM approvals WHERE operation = ?1 AND allowed", (operation,))?;
    Ok(questions.into_iter().flatten().map(|question| question.need).collect())
}

/// The same host under either scheme, with and without `www.`.
fn same_site(origin: &str) -> Vec<String> {
    let host = origin.split_once("://").map_or(origin, |(_, host)| host);
    let host = host.strip_prefix("www.").unwrap_or(host);
    ["https://", "http://", "https://www.", "http://www."].map(|start| format!("{start}{host}")).into()
}
