//! Whether grants cover what an operation needs.

use kernel::authority::{Mode, Question, covers_origin};
use kernel::isolation::covers_host;
use store::prelude::*;

use super::hooks::Approved;
use super::suspicion;
use crate::state::grants::{self, Grant};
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

/// The minds whose rights bind a run: its own, and that of each run that it descends from. Each is an agent
/// and a mind. All must allow a thing, so no delegation and no signal widens a right. Each guest is one more.
pub fn holders(run: &Run) -> Vec<[Scope; 2]> {
    let mut holders = Vec::new();
    for pair in run.scopes().windows(2) {
        if let [agent @ Scope::Agent(_), mind] = pair {
            holders.push([agent.clone(), mind.clone()]);
        }
    }
    holders
        .extend(run.guests.iter().map(|guest| [Scope::Person(guest.clone()), Scope::Person(guest.clone())]));
    holders
}

/// For each holder, a need is met by one grant alone: the one that names it most closely, and of those the newest.
pub(super) fn rule(cx: &Cx, run: &Run, operation: &Operation, needs: &[Need]) -> Result<Ruling> {
    let mut ruling = Ruling::default();
    let later = operation.tool().into_iter().flat_map(|plan| &plan.later);
    for (need, holder) in
        needs.iter().chain(later).flat_map(|need| holders(run).into_iter().map(move |holder| (need, holder)))
    {
        let held = held(cx, &holder, need.right)?;
        let Some(grant) = closest(&held, need) else {
            let Need { right, object } = need;
            let object = if matches!(right, Right::Read | Right::Write) { "*" } else { object };
            let holder = Some(holder[0].clone()).filter(|it| matches!(it, Scope::Person(_)));
            fail!(NotAllowed => kernel::Remedy::Grant { need: Need::new(*right, object), holder }, "No grant allows `{need}`, so trying again will not help.");
        };
        if let Some(question) = question(cx, (run, operation), &holder, grant, need)?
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

/// Who must be given a grant for a need not to be asked about again.
pub(crate) fn askers(cx: &Cx, run: &Run, operation: &Operation, need: &Need) -> Result<Vec<Scope>> {
    let mut askers = Vec::new();
    for holder in holders(run) {
        let (held, [agent, mind]) = (held(cx, &holder, need.right)?, holder.clone());
        let Some(grant) = closest(&held, need) else { continue };
        let asker = if grant.holder == mind { mind } else { agent };
        if question(cx, (run, operation), &holder, grant, need)?.is_some() && !askers.contains(&asker) {
            askers.push(asker);
        }
    }
    Ok(askers)
}

/// The grant behind a right that has no object.
pub(crate) fn grant_for(cx: &Cx, run: &Run, right: Right) -> Result<Option<GrantId>> {
    let own = [Scope::Agent(run.agent.clone()), Scope::Mind(run.mind.clone())];
    Ok(closest(&held(cx, &own, right)?, &Need::new(right, "*")).map(|grant| grant.id.clone()))
}

fn question(
    cx: &Cx,
    (run, operation): (&Run, &Operation),
    holder: &[Scope; 2],
    grant: &Grant,
    need: &Need,
) -> Result<Option<Question>> {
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

fn covers(right: Right, pattern: &str, place: &str) -> bool {
    if right == Right::Network { covers_host(pattern, place) } else { covers_origin(pattern, place) }
}

/// Whether a grant names a need's origin exactly. One to read there does not name it as a recipient.
fn names_origin(cx: &Cx, holder: &[Scope; 2], need: &Need) -> Result<bool> {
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

/// What the grants say to a need, in a conversation that has read no outside text.
pub fn mode(db: &Db, holders: &[[Scope; 2]], need: &Need, now: Millis) -> Result<Option<Mode>> {
    let mut mode = Mode::Allow;
    for holder in holders {
        match closest(&held_at(db, holder, need.right, now)?, need) {
            None => return Ok(None),
            Some(grant) if grant.mode == Mode::Ask => mode = Mode::Ask,
            Some(_) => {}
        }
    }
    Ok(Some(mode))
}

fn held(cx: &Cx, holder: &[Scope; 2], right: Right) -> Result<Vec<Grant>> {
    held_at(cx, holder, right, cx.now)
}

fn held_at(db: &Db, [agent, mind]: &[Scope; 2], right: Right, now: Millis) -> Result<Vec<Grant>> {
    // Of the home's grants, a guest has only those that it takes to talk and be remembered.
    let talk = matches!(
        right,
        Right::Model | Right::Message | Right::Recall | Right::Remember | Right::Forget | Right::Retrieval
    );
    let widest = if talk || !matches!(agent, Scope::Person(_)) { &Scope::Home } else { agent };
    let is_held =
        |it: &&Grant| [widest, agent, mind].contains(&&it.holder) && it.until.is_none_or(|until| until > now);
    Ok(grants::of_right(db, right)?.iter().filter(is_held).cloned().collect())
}

fn closest<'a>(held: &'a [Grant], need: &Need) -> Option<&'a Grant> {
    let fits = |grant: &&Grant| match (need.right, grant.object.split_once('@'), need.object.split_once('@'))
    {
        (Right::SecretProxy, Some((granted, pattern)), Some((name, origin))) => {
            granted.eq_ignore_ascii_case(name) && covers_origin(pattern, origin)
        }
        (Right::Mcp, ..) => {
            ["*", kernel::mcp::label_in(&need.object), &need.object].contains(&grant.object.as_str())
        }
        (Right::Fetch | Right::Send | Right::Network, ..) => covers(need.right, &grant.object, &need.object),
        _ => grant.object == "*" || grant.object.eq_ignore_ascii_case(&need.object),
    };
    held.iter().filter(fits).max_by_key(|grant| {
        (
            !grant.object.contains('*'),
            grant.object.len(),
            matches!(grant.holder, Scope::Mind(_)),
            grant.holder != Scope::Home,
            grant.preset.is_none(),
            grant.seq,
        )
    })
}

/// Where an operation whose needs are met may go, redirects included.
pub(crate) fn reach(cx: &Cx, run: &Run, operation: &OperationId, needs: &[Need]) -> Result<Reach> {
    let Some(&Need { right, .. }) = needs.iter().find(|need| is_of_web(need)) else {
        return Ok(Reach::default());
    };
    let operation = &operations::get(cx, operation)?;
    let each: Vec<Reach> = holders(run)
        .iter()
        .map(|holder| reach_of(cx, run, holder, operation, needs))
        .collect::<Result<_>>()?;
    let common = |list: fn(&Reach) -> &Vec<String>| {
        let all_cover = |origin: &&String| {
            each.iter().all(|reach| list(reach).iter().any(|pattern| covers(right, pattern, origin)))
        };
        each.iter().flat_map(list).filter(all_cover).cloned().collect()
    };
    Ok(Reach { origins: common(|reach| &reach.origins), named: common(|reach| &reach.named) })
}

fn reach_of(cx: &Cx, run: &Run, holder: &[Scope; 2], operation: &Operation, needs: &[Need]) -> Result<Reach> {
    let mut reach = Reach::default();
    for need in needs.iter().filter(|need| is_of_web(need)) {
        reach.origins.push(need.object.clone());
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
        for grant in held.iter().filter(|grant| grant.mode == Mode::Allow) {
            let exact = !grant.object.contains('*');
            // A pattern cannot be followed blindly if the owner wants to be asked about a part of it.
            let shadowed = held.iter().any(|other| {
                other.mode == Mode::Ask
                    && other.object != "*"
                    && covers(need.right, &grant.object, &other.object)
            });
            if !shadowed && (anywhere || exact || grant.when_marked) {
                reach.origins.push(grant.object.clone());
            }
            if exact {
                reach.named.push(grant.object.clone());
            }
        }
        let allowed = |origin: &String| {
            closest(&held, &Need::new(need.right, origin)).is_some_and(|grant| grant.mode == Mode::Allow)
        };
        reach
            .origins
            .extend(same_site(&need.object).into_iter().filter(|origin| !is_command && allowed(origin)));
    }
    Ok(reach)
}

pub(crate) fn folders(cx: &Cx, run: &Run, right: Right) -> Result<Vec<String>> {
    let each: Vec<Vec<Grant>> =
        holders(run).iter().map(|holder| held(cx, holder, right)).collect::<Result<_>>()?;
    let all_cover = |folder: &&String| {
        each.iter()
            .all(|held| held.iter().any(|grant| std::path::Path::new(folder).starts_with(&grant.object)))
    };
    let folders: std::collections::BTreeSet<&String> =
        each.iter().flatten().map(|grant| &grant.object).filter(all_cover).collect();
    Ok(folders.into_iter().cloned().collect())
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
