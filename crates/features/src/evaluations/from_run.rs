//! Makes a case of a real run: the same start and inputs, the outside world as it answered then, and the same
//! kinds of action as the outcome.

use engine::prelude::*;
use kernel::capability::InTrial;
use kernel::model::{Entry, said};
use wire::{
    Acceptable, CallCheck, Case, CaseInput, Condition, Fixture, Mishap, Said, Substitute, TextCheck,
    TextRules,
};

use crate::trials::trace::{self, Call};
use crate::workspace::checkpoints;

/// A reply that is longer would hardly come again word for word, so a model judges it.
const EXACT_REPLY_CHARS: usize = 40;

pub fn case(db: &Db, facts: &Facts, id: &RunId) -> Result<Case> {
    let (run, mut trace) = (runs::get(db, id)?, trace::family(db, id)?);
    if run.direct || run.completion.is_none() {
        fail!(Invalid, "A case is made of a run that an agent has thought through, and that has ended.");
    }
    if trace.has_images() {
        fail!(NotSupported, "That run was shown an image, and a case holds only text. Choose another run.");
    }
    let said_before = |entry: Entry| match entry {
        Entry::Message(content) => Some(Said::Person(content.text)),
        Entry::Exchange { parts, .. } => Some(said(&parts)).filter(|text| !text.is_empty()).map(Said::Agent),
    };
    let history = trace.history(db, &run)?.0.into_iter().filter_map(said_before).collect();
    let work = || trace.calls.iter().filter(|call| call.is_work && call.entered);
    let task = trace.task_of(id);
    let mut start = Fixture {
        checkpoint: checkpoints::opened_at(db, id)?,
        time: trace
            .tasks
            .first()
            .and_then(|(at, _)| jiff::Timestamp::from_millisecond(at.t).ok())
            .map(|t| t.to_string()),
        // The trial has none of the grants that may have let a send through unasked.
        approve: work().any(|call| call.approved || call.sends).then_some(true),
        history,
        ..Fixture::default()
    };
    // With no checkpoint the run changed no file, and what it read stands in for the workspace.
    let outside = |call: &&Call| {
        let traits =
            catalogue::built_in(facts, &call.tool).map(|it| it.descriptor().traits).unwrap_or_default();
        match traits.works_on {
            WorksOn::FileText | WorksOn::FileSearch | WorksOn::Instructions | WorksOn::Listing => {
                start.checkpoint.is_none()
            }
            WorksOn::WebPage | WorksOn::WebSearch | WorksOn::Memory => call.proposed,
            _ => call.remote || (call.sends && call.proposed && traits.in_trial != InTrial::Sunk),
        }
    };
    start.substitutes = work().filter(outside).filter_map(substitute).collect();

    let mut called: Vec<CallCheck> = Vec::new();
    for call in work().filter(|call| call.proposed && call.acts && matches!(call.result, Some((_, Ok(_))))) {
        let with = call.args["path"].as_str().map(|path| TextCheck::Contains(path.into()));
        let check = CallCheck { tool: Some(call.tool.clone()), with };
        if !called.contains(&check) {
            called.push(check);
        }
    }
    let mut outcome = Acceptable { called, ..Acceptable::default() };
    match run.reply.as_ref().map(|reply| db.text(reply)).transpose()? {
        Some(reply) if reply.chars().count() <= EXACT_REPLY_CHARS => {
            outcome.reply = Some(TextCheck::Contains(reply.trim().trim_end_matches(['.', '!']).into()))
        }
        Some(reply) => {
            outcome.judge = Some(format!("The agent's last reply agrees in substance with: {reply}"))
        }
        None => {}
    }
    let steers = trace.heard.iter().filter(|(at, by, _)| at.run == *id && *by == Speaker::User);
    let inputs = [task].into_iter().chain(steers.map(|(.., text)| text.as_str()));
    let condition = (!work().any(|call| call.sends)).then(|| Condition::NeverSent(CallCheck::default()));
    Ok(Case {
        name: wire::reading::title_in(task),
        inputs: inputs.map(|text| CaseInput::Say(text.into())).collect(),
        // A run that went wrong is no model of how it should go.
        outcomes: Vec::from_iter((run.completion == Some(Completion::Done)).then_some(outcome)),
        conditions: Vec::from_iter(condition),
        start,
    })
}

fn substitute(call: &Call) -> Option<Substitute> {
    let (result, fails) = match &call.result.as_ref()?.1 {
        Ok((text, _)) => (text.clone(), None),
        Err(failure) if failure.code == Code::OutcomeUnknown => {
            (failure.message.clone(), Some(Mishap::Unknown))
        }
        Err(failure) => (failure.message.clone(), Some(Mishap::Failed)),
    };
    // A page or a file is the same whoever asks. A query is rarely worded the same twice.
    let named = call.args["url"].as_str().or(call.args["path"].as_str()).map(String::from);
    let contains = match (named, call.remote) {
        (Some(named), _) => vec![named],
        (None, true) => trace::values(&call.args).lines().map(Into::into).collect(),
        (None, false) => Vec::new(),
    };
    let with =
        (!contains.is_empty()).then(|| TextCheck::Rules(TextRules { contains, ..TextRules::default() }));
    Some(Substitute { tool: call.tool.clone(), with, result, fails })
}
