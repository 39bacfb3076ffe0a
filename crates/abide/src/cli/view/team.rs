//! Plans, evidence and signals.

use kernel::name_of;
use runtime::Result;
use wire::{Answer, EvidenceItem, SignalLine, Task};

use super::spending::{cost, money};
use crate::{answer, terminal};

pub(super) fn plans(answer: Answer) -> Result<()> {
    let plans = answer!(answer, Answer::Plans(all) => all.plans);
    if plans.is_empty() {
        terminal::remark("No plans.");
    }
    let joined = |names: Vec<String>| names.join(", ");
    let row = |Task { node, title, state, after, runs, cost, .. }| {
        let (after, runs) =
            (after.into_iter().map(|node| node.0).collect(), runs.into_iter().map(|run| run.0).collect());
        [node.0, name_of(&state), joined(after), money(&cost), terminal::brief(&title, 50), joined(runs)]
    };
    for plan in plans {
        terminal::line(format!("{}  {}", plan.episode, plan.purpose));
        terminal::table(
            ["task", "state", "after", "cost", "title", "runs"],
            plan.tasks.into_iter().map(row),
            "",
        );
        terminal::line(format!("The lead: {}. In all: {}\n", money(&plan.lead_cost), cost(&plan.cost)));
    }
    Ok(())
}

pub(super) fn evidence(answer: Answer) -> Result<()> {
    let row = |EvidenceItem { kind, locator, picture, node, .. }| {
        let picture = picture.map(|it| format!("{} {}×{}", it.media_type, it.width, it.height));
        [name_of(&kind), picture.or(node.map(|node| format!("task {node}"))).unwrap_or_default(), locator.0]
    };
    let items = answer!(answer, Answer::Evidence(evidence) => evidence.items);
    terminal::table(
        ["kind", "of", "abide view content"],
        items.into_iter().map(row),
        "This run has left no evidence.",
    );
    Ok(())
}

pub(super) fn inbox(answer: Answer) -> Result<()> {
    let row = |SignalLine { from, to, kind, first_line, t, consumed_by, .. }| {
        [
            terminal::time(t),
            from,
            to,
            name_of(&kind),
            consumed_by.map_or("nobody yet".into(), |run| run.0),
            terminal::brief(&first_line, 60),
        ]
    };
    let inbox = answer!(answer, Answer::Inbox(inbox) => inbox);
    terminal::table(
        ["sent", "from", "to", "kind", "read by", "text"],
        inbox.waiting.into_iter().chain(inbox.read).map(row),
        "No signals.",
    );
    Ok(())
}
