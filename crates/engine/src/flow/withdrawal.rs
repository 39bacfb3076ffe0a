//! When the right behind something that a conversation has read is withdrawn, its prompts go on without that.
//! The ledger keeps all of it, and so does what the agent has said.

use std::path::Path;
use std::sync::Arc;

use kernel::hosts::{host_pattern, split_host};
use kernel::model::Omission;
use store::prelude::*;

use super::lifecycle;
use crate::Cx;
use crate::policy::holders::Holders;
use crate::state::conversations::{self, omissions};
use crate::state::grants;
use crate::state::operations::{self, Operation, Settled, ToolPlan};
use crate::state::runs::Run;

/// Each need, and whether it rested on a grant that named a private address.
fn readings(db: &Db, id: &ConversationId) -> Result<Arc<[(Need, bool)]>> {
    let all = "SELECT need, named FROM readings WHERE conversation = ?1 ORDER BY need";
    db.kept(id, || Ok(db.all(all, (id,))?.into()))
}

fn files_read(db: &Db, id: &ConversationId) -> Result<Vec<Need>> {
    db.column("SELECT need FROM files_read WHERE conversation = ?1 ORDER BY need", (id,))
}

fn note_file(cx: &Cx, id: &ConversationId, need: &Need) -> Result<()> {
    cx.run("INSERT INTO files_read VALUES (?1, ?2) ON CONFLICT DO NOTHING", (id, need)).map(drop)
}

fn reads_all(cx: &Cx, holders: &Holders) -> Result<bool> {
    Ok(grants::of_right(cx, Right::Read)?.iter().all(|grant| grant.object == "*")
        && holders.mode(cx, &Need::new(Right::Read, "*"), cx.now)?.is_some())
}

/// One reading stands for all the files that a model has read while it could read any, so a turn writes nothing here.
fn unlisted() -> Need {
    Need::new(Right::Read, "/")
}

fn list_files(cx: &Cx, id: &ConversationId) -> Result<()> {
    let calls = "SELECT operation FROM proposals WHERE conversation = ?1 AND operation IS NOT NULL";
    for call in cx.column::<OperationId>(calls, (id,))? {
        let operation = operations::get(cx, &call)?;
        if let (Some(plan), Some(Settled::Output { .. })) = (operation.tool(), &operation.result) {
            for need in plan.needs.iter().filter(|need| need.right == Right::Read) {
                note_file(cx, id, need)?;
            }
        }
    }
    cx.run("DELETE FROM readings WHERE conversation = ?1 AND need = ?2", (id, &unlisted())).map(drop)
}

/// The run's conversation has been given something under that right.
pub fn note(cx: &Cx, run: &Run, need: &Need) -> Result<()> {
    if readings(cx, &run.conversation)?.iter().any(|(known, _)| known == need) {
        return Ok(());
    }
    let is_address = |host: String| {
        let host = split_host(&host).0;
        host == "localhost" || host.trim_matches(['[', ']']).parse::<std::net::IpAddr>().is_ok()
    };
    let named = need.right == Right::Fetch
        && host_pattern(&need.object).is_some_and(is_address)
        && Holders::of(cx, run)?.names(cx, need, cx.now)?;
    cx.run("INSERT INTO readings VALUES (?1, ?2, ?3)", (&run.conversation, need, named)).map(drop)
}

fn is_input(need: &&Need) -> bool {
    matches!(need.right, Right::Read | Right::Fetch | Right::Recall | Right::Mcp)
}

/// Called when a call has succeeded.
pub(super) fn note_call(cx: &Cx, run: &Run, operation: &Operation, plan: &ToolPlan) -> Result<()> {
    if run.direct || !operation.role.is_work() {
        return Ok(());
    }

    for need in plan.needs.iter().filter(is_input) {
        match need.right {
            Right::Read if plan.proposal.is_some() && reads_all(cx, &Holders::of(cx, run)?)? => {
                note(cx, run, &unlisted())?
            }
            Right::Read => note_file(cx, &run.conversation, need)?,
            _ => note(cx, run, need)?,
        }
    }
    let is_granted = |right| grants::of_right(cx, right).map(|all| !all.is_empty());
    for right in [Right::FolderRead, Right::FolderWrite] {
        let folders =
            if is_granted(right)? { Holders::of(cx, run)?.folders(cx, right, cx.now)? } else { Vec::new() };
        for need in folders.into_iter().map(|folder| Need::new(Right::FolderRead, folder)) {
            if rests_on(cx, plan, &need)? {
                note(cx, run, &need)?;
            }
        }
    }
    Ok(())
}

/// Nobody sees what a command opens, so a call is taken to have read a folder if it has that folder's name in it.
fn rests_on(db: &Db, plan: &ToolPlan, need: &Need) -> Result<bool> {
    if need.right != Right::FolderRead {
        return Ok(plan.needs.contains(need));
    }
    let name = Path::new(&need.object).file_name().unwrap_or_default().to_string_lossy();
    Ok((plan.needs(Right::Read) || plan.needs(Right::Exec)) && db.text(&plan.arguments)?.contains(&*name))
}

fn is_withdrawn(cx: &Cx, holders: &Holders, need: &Need, named: bool) -> Result<bool> {
    if need.right == Right::FolderRead {
        let open = [Right::FolderRead, Right::FolderWrite].map(|right| holders.folders(cx, right, cx.now));
        let open = open.into_iter().collect::<Result<Vec<_>>>()?.concat();
        return Ok(!open.iter().any(|folder| Path::new(&need.object).starts_with(folder)));
    }
    Ok(holders.mode(cx, need, cx.now)?.is_none() || (named && !holders.names(cx, need, cx.now)?))
}

/// Leaves out, from now on, what rests on a right that the run no longer has. Returns how often that has happened.
pub(super) fn review(cx: &Cx, run: &Run) -> Result<u32> {
    let id = &run.conversation;
    let gone: Vec<Need> = cx.kept((&run.id, run.guests.len(), grants::lapsed(cx, cx.now)?), || {
        let (holders, mut gone) = (Holders::of(cx, run)?, Vec::new());
        let reads_all = reads_all(cx, &holders)?;
        for (need, named) in readings(cx, id)?.iter() {
            let is_gone =
                if *need == unlisted() { !reads_all } else { is_withdrawn(cx, &holders, need, *named)? };
            gone.extend(is_gone.then(|| need.clone()));
        }
        for need in if reads_all { Vec::new() } else { files_read(cx, id)? } {
            if !gone.contains(&need) && is_withdrawn(cx, &holders, &need, false)? {
                gone.push(need);
            }
        }
        Ok(gone)
    })?;
    if gone.contains(&unlisted()) {
        list_files(cx, id)?;
        return review(cx, run);
    }
    if !gone.is_empty() {
        withhold(cx, run, &gone)?;
    }
    omissions::withdrawals(cx, id)
}

fn withhold(cx: &Cx, run: &Run, gone: &[Need]) -> Result<()> {
    let (id, mut results) = (&run.conversation, Vec::new());
    let answered = "SELECT entry, position, operation FROM proposals
        WHERE conversation = ?1 AND operation IS NOT NULL AND result IS NOT NULL AND NOT failed ORDER BY entry, position";
    for (entry, position, operation) in cx.all::<(u32, u32, OperationId)>(answered, (id,))? {
        let operation = operations::get(cx, &operation)?;
        let Some(plan) = operation.tool() else { continue };
        // Nothing is kept of which calls went into what a function or a script gave.
        let mut is_gone = plan.executor.makes_calls();
        for need in gone {
            is_gone = is_gone || rests_on(cx, plan, need)?;
        }
        results.extend(is_gone.then_some((entry, position)));
    }
    for need in gone {
        cx.run("DELETE FROM readings WHERE conversation = ?1 AND need = ?2", (id, need))?;
        cx.run("DELETE FROM files_read WHERE conversation = ?1 AND need = ?2", (id, need))?;
    }
    let to = conversations::length(cx, id)?;
    omissions::add(cx, id, omissions::EVERY_MODEL, &[Omission::Withdrawn { results, to }])?;
    let rights: Vec<String> = gone.iter().take(5).map(|need| format!("`{need}`")).collect();
    let more = if gone.len() > rights.len() { " and more" } else { "" };
    let text = format!(
        "A right has been withdrawn, so the model is no longer sent what was read under {}{more}.",
        rights.join(", ")
    );
    lifecycle::remark(cx, run, &text, false)
}

/// Whether the run may still be given what that call has read.
pub(super) fn may_show(cx: &Cx, run: &Run, operation: &Operation) -> Result<bool> {
    if omissions::withdrawals(cx, &run.conversation)? == 0 {
        return Ok(true);
    }
    let (read, files) = (readings(cx, &run.conversation)?, files_read(cx, &run.conversation)?);

    let mut needs = operation.tool().into_iter().flat_map(|plan| &plan.needs).filter(is_input);
    Ok(needs.all(|need| {
        files.contains(need)
            || read.iter().any(|(held, _)| held == need || (need.right == Right::Read && *held == unlisted()))
    }))
}
