//! What is kept of a tool call's result.

use kernel::capability::ToolOutput;
use kernel::record::ToolResult;
use kernel::run::Timing;
use store::prelude::*;

use super::hooks::{Filing, Succeeded};
use super::settle::{settle, state_after};
use super::withdrawal;
use crate::Cx;
use crate::policy::catalogue;
use crate::state::operations::{self, Operation, Settled, State, ToolPlan};
use crate::state::runs::{self, Run};
use crate::state::settings::Settings;
use crate::state::settings::keys::MODEL_DEFAULT;
use crate::state::{conversations, marks, models, notices};

const MAX_SHOWN_BYTES: usize = 24 << 10;

pub(super) fn record(
    cx: &Cx,
    operation: &Operation,
    plan: &ToolPlan,
    result: &Result<ToolOutput>,
    took_us: Option<u64>,
    timing: Timing,
) -> Result<()> {
    let run = runs::get(cx, &operation.run)?;
    let filed = cx.ask(Filing, |file| file(cx, &run, operation, result))?;
    let result = filed.as_ref().unwrap_or(result);
    let advised = result.as_ref().ok().filter(|_| plan.proposal.is_some()).and_then(|output| {
        Some(format!("{}\n{}", output.text.trim_end(), output.remedy.as_ref()?.for_model()?))
    });
    let (text, error) = match result {
        Ok(output) => (
            conversations::with_images(
                cx,
                &run.conversation,
                operation.place(Who::Host),
                Some(&operation.id),
                advised.as_ref().unwrap_or(&output.text),
                &output.images,
            )?,
            None,
        ),
        Err(failure) => {
            (std::borrow::Cow::Owned(failure.for_model()), Some(cx.fault(&run.conversation, failure)?))
        }
    };
    // Code reads these, and would be misled by a gap.
    let whole = operation.role == operations::Role::Inner
        || (plan.proposal.is_none() && (plan.executor.runs_code() || run.fixed));
    let (output, pinned) =
        if whole { (cx.put(&run.conversation, &text)?, None) } else { keep(cx, &run, plan, &text)? };
    let (exit_code, shell) =
        result.as_ref().map_or((None, None), |output| (output.exit_code, output.shell.clone()));
    let outside =
        catalogue::built_in(cx.facts, &plan.capability).is_some_and(|tool| tool.descriptor().outside);
    // A refused redirect quotes the address that the server chose.
    let quotes = |failure: &Failure| failure.code == Code::NotAllowed && operation.state == State::Entered;
    if result.as_ref().is_ok_and(|output| output.outside)
        || (outside && result.as_ref().err().is_none_or(quotes))
        || ((plan.needs(Right::Network) || plan.needs(Right::Mcp)) && operation.state == State::Entered)
    {
        marks::mark(cx, &run, Some(&operation.id))?;
    }

    if result.as_ref().is_ok_and(|output| output.fleeting || !output.images.is_empty()) {
        operations::change(cx, &operation.id, |it| it.share_key = None)?;
    }
    if let Some(place) = plan.proposal {
        conversations::add_result(cx, &run.conversation, place, &output, error.is_some(), exit_code)?;
    }
    let (state, settled) = match (result, &error) {
        (Err(failure), Some(error)) => (state_after(failure), Settled::Failure(error.detail.clone())),
        _ => {
            // A model is kept from undoing a change by what it has seen, and names no revision.
            let revision =
                result.as_ref().ok().filter(|_| plan.proposal.is_none()).and_then(|it| it.stamp.clone());
            (
                State::Succeeded,
                Settled::Output { text: output.clone(), pinned: pinned.clone(), exit_code, revision },
            )
        }
    };
    let remedy = result.as_ref().map_or_else(Failure::remedy, |output| output.remedy.as_ref());
    let line = ToolResult {
        operation: operation.id.clone(),
        output,
        pinned,
        error,
        remedy: cx.put_remedy(&run.conversation, remedy)?,
        exit_code,
        shell,
        took_us,
        timing,
    };
    let seq = cx.append(operation.place(Who::Host), &Record::ToolResult(line))?;
    if let Ok(output) = result {
        withdrawal::note_call(cx, &run, operation, plan)?;
        notices::announce(cx, &run, Succeeded, |handle| handle(cx, &run, operation, output, seq))?;
    }
    settle(cx, operation, state, settled, seq)
}

/// Stores what the caller will read. A long text loses its middle, and its original is pinned.
fn keep(cx: &Cx, run: &Run, plan: &ToolPlan, text: &str) -> Result<(Locator, Option<Locator>)> {
    let mut room = MAX_SHOWN_BYTES;
    if text.len() > 2048
        && let Some(name) = Settings::load(cx)?.get(&MODEL_DEFAULT, &run.scopes())
    {
        // No one result takes more than about a quarter of the model's context.
        room = room.min(models::get(cx, &name)?.endpoint.context_tokens as usize * 3 / 4).max(2048);
    }
    if text.len() <= room {
        // Every conversation reads the same instructions, and they say nothing of any.
        let shared = catalogue::traits(cx.facts, plan).works_on == WorksOn::Instructions;
        return Ok((cx.put(if shared { &run.agent.0 } else { &run.conversation.0 }, text)?, None));
    }
    let head_of = |room: usize| {
        let head = &text[..text.floor_char_boundary(room)];
        head.rfind('\n').filter(|&end| end > head.len() / 2).map_or(head, |end| &head[..=end])
    };
    if let Some((original, from_byte)) = continued(cx, plan)? {
        let page = head_of(room);
        let next = read_on(&original, from_byte + page.len());
        let page = format!("{}\n[There is more. To go on, {next}.]", page.strip_suffix('\n').unwrap_or(page));
        return Ok((cx.put(&run.conversation, &page)?, None));
    }
    let whole = cx.put(&run.conversation, text)?;
    let (head, tail) = (head_of(room * 2 / 3), &text[text.ceil_char_boundary(text.len() - room / 3)..]);
    let tail = tail.find('\n').filter(|&end| end < tail.len() / 2).map_or(tail, |end| &tail[end + 1..]);
    let line_at = |offset: usize| text[..offset].matches('\n').count() + 1;
    let (first, last) = (line_at(head.len()), line_at(text.floor_char_boundary(text.len() - tail.len() - 1)));
    let shortened = format!(
        "{}\n[{} bytes in lines {first} to {last} are left out. To see them, {}, or that path with from_line and to_line.]\n{tail}",
        head.trim_end_matches('\n'),
        text.len() - head.len() - tail.len(),
        read_on(&whole, head.len()),
    );
    Ok((cx.put(&run.conversation, &shortened)?, Some(whole)))
}

/// It counts bytes, because one line may be longer than a result.
fn read_on(original: &Locator, from_byte: usize) -> String {
    format!("read {}", serde_json::json!({ "path": original, "from_byte": from_byte }))
}

/// Where a call follows that advice. It gets the next page, since it has seen the end and the original is pinned.
fn continued(cx: &Cx, plan: &ToolPlan) -> Result<Option<(Locator, usize)>> {
    if catalogue::traits(cx.facts, plan).works_on != WorksOn::FileText {
        return Ok(None);
    }
    let args: serde_json::Value = cx.parsed(&plan.arguments)?;
    let by_lines = args["from_line"].as_u64().is_some_and(|line| line > 1);
    let original = args["path"].as_str().filter(|path| path.starts_with("cas:") && !by_lines);
    Ok(original.zip(args["from_byte"].as_u64()).map(|(path, from)| (Locator(path.into()), from as usize)))
}
