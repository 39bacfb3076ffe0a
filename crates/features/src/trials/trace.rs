//! What runs heard, did and said, read from the ledger of a real home or of a trial.

use std::collections::HashMap;

use engine::flow::relay;
use engine::prelude::*;
use engine::state::conversations::{prompt, standing};
use engine::state::operations::Role;
use kernel::GitOid;
use kernel::media::{self, Image, Message};
use kernel::model::{Entry, Reply};
use kernel::program::Block;
use kernel::record::Prompt;
use kernel::run::Purpose;
use store::ledger::Line;

#[derive(Debug, Clone)]
pub struct At {
    pub run: RunId,
    pub turn: u32,
    pub seq: Seq,
    pub t: Millis,
}

/// A whole text, with any exit code.
pub type Output = (String, Option<i32>);

#[derive(Debug, Clone)]
pub struct Call {
    pub at: At,
    pub operation: OperationId,
    pub tool: String,
    pub args: Value,
    /// A model or a program asked for it, and not the host.
    pub is_work: bool,
    /// A function made it.
    pub inner: bool,
    /// A model proposed it.
    pub proposed: bool,
    /// It would take something out of the host, or change something there.
    pub sends: bool,
    /// It may change something.
    pub acts: bool,
    /// It is an MCP server's.
    pub remote: bool,
    pub approved: bool,
    /// It passed the gate.
    pub entered: bool,
    pub result: Option<(At, Result<Output>)>,
}

#[derive(Debug, Clone)]
pub struct Thought {
    pub at: At,
    pub operation: OperationId,
    /// A function made it.
    pub inner: bool,
    pub purpose: Purpose,
    pub prompt: Prompt,
    pub result: Option<(At, Result<Reply>)>,
}

#[derive(Debug, Default)]
pub struct Trace {
    /// Each run's task.
    pub tasks: Vec<(At, String)>,
    /// Steers and signals.
    pub heard: Vec<(At, Speaker, String)>,
    pub thoughts: Vec<Thought>,
    pub calls: Vec<Call>,
    /// What was meant for a person.
    pub outputs: Vec<(At, String)>,
    pub questions: Vec<At>,
    pub checkpoints: Vec<(At, GitOid)>,
    pub endings: Vec<(At, Completion, Option<String>)>,
    /// Where the tasks, the words and the results lie.
    pub texts: Vec<Locator>,
    /// The images that those name.
    images: HashMap<Locator, Image>,
}

/// Of every run in the store.
pub fn all(db: &Db) -> Result<Trace> {
    fold(db, db.lines(Lines::ALL)?.into_iter().filter(|line| line.run.is_some()).collect())
}

/// Of a run and those that descend from it.
pub fn family(db: &Db, id: &RunId) -> Result<Trace> {
    let run = runs::get(db, id)?;
    if standing::is_erased(db, id)? {
        kernel::fail!(NotFound, "The conversation of {id} has been erased.");
    }
    let members = db.list::<Run>("WHERE root = ?1", (run.root(),))?.into_iter();
    let members: Vec<RunId> =
        members.filter(|it| it.id == *id || it.descends_from(id)).map(|it| it.id).collect();
    fold(db, db.lines_of_all(&members, Lines::ALL)?)
}

fn fold(db: &Db, lines: Vec<Line>) -> Result<Trace> {
    let mut trace = Trace::default();
    for line in lines {
        let record = line.record().map_err(store::sql::damaged)?;
        if let Some(run) = line.run {
            trace.take(db, At { run, turn: line.turn, seq: line.seq, t: line.t }, record)?;
        }
    }
    Ok(trace)
}

impl Trace {
    fn take(&mut self, db: &Db, at: At, record: Record) -> Result<()> {
        match record {
            Record::RunStarted(started) => {
                let task = self.text(db, &at, started.task)?;
                self.tasks.push((at, task));
            }
            Record::SteerReceived { source, text, .. } => {
                let text = self.text(db, &at, text)?;
                self.heard.push((at, source, text));
            }
            Record::OutputDelivered { text } | Record::OutputQueued { text, .. }
                if runs::get(db, &at.run)?.parent().is_none() =>
            {
                self.outputs.push((at, db.text(&text)?));
            }
            Record::QuestionAsked { .. } => self.questions.push(at),
            Record::CheckpointOpened { oid } | Record::CheckpointCommitted { oid } => {
                self.checkpoints.push((at, oid))
            }
            Record::RunEnded { completion, reason, .. } => {
                self.endings.push((at, completion, reason.map(|reason| db.text(&reason)).transpose()?))
            }
            Record::ModelCalled(called) if !relay::is_a_trials(db, &called.operation)? => {
                let (operation, purpose, prompt) = (called.operation, called.purpose, called.prompt);
                let inner = operations::get(db, &operation)?.role == Role::Inner;
                self.thoughts.push(Thought { at, operation, inner, purpose, prompt, result: None });
            }
            Record::ModelReturned(returned) => {
                let (parts, stop, usage) =
                    (db.parsed(&returned.parts)?, returned.stop, returned.charge.usage);
                self.texts.push(returned.parts);
                let reply = Reply { parts, stop, usage, raw_usage: None, answered_by: returned.answered_by };
                self.thought(&returned.operation, (at, Ok(reply)));
            }
            Record::ModelFailed(failed) if failed.retry_at.is_none() => {
                self.thought(&failed.operation, (at, Err(db.parsed(&failed.error.detail)?)))
            }
            Record::ToolCalled(called) => self.calls.extend(call(db, at, called.operation)?),
            Record::ApprovalResolved { operation, decision: Some(decision) } => {
                self.call(&operation, |call| call.approved = decision != kernel::authority::Decision::Deny)
            }
            Record::OperationEntered(entered) => self.call(&entered.operation, |call| call.entered = true),
            Record::ToolResult(result) => {
                let outcome = match result.error {
                    Some(fault) => Err(db.parsed::<Failure>(&fault.detail)?),
                    None => {
                        Ok((self.text(db, &at, result.pinned.unwrap_or(result.output))?, result.exit_code))
                    }
                };
                self.call(&result.operation, |call| call.result = Some((at, outcome)));
            }
            _ => {}
        }
        Ok(())
    }

    fn text(&mut self, db: &Db, at: &At, text: Locator) -> Result<String> {
        let found = db.text(&text)?;
        self.texts.push(text);
        for named in media::mentions(&found) {
            if db.is_owned_by(&named, &runs::get(db, &at.run)?.conversation)? {
                self.images.extend(Image::from_url(&db.text(&named)?).map(|image| (named.clone(), image)));
                self.texts.push(named);
            }
        }
        Ok(found)
    }

    /// A text as it was before its images were stored and named in it.
    pub fn message(&self, text: &str) -> Message {
        let images: Vec<Image> =
            media::mentions(text).filter_map(|named| self.images.get(&named).cloned()).collect();
        Message { text: if images.is_empty() { text.into() } else { media::without_mentions(text) }, images }
    }

    fn thought(&mut self, id: &OperationId, result: (At, Result<Reply>)) {
        if let Some(thought) = self.thoughts.iter_mut().rfind(|thought| thought.operation == *id) {
            thought.result = Some(result);
        }
    }

    fn call(&mut self, id: &OperationId, change: impl FnOnce(&mut Call)) {
        self.calls.iter_mut().rfind(|call| call.operation == *id).map(change);
    }

    pub fn task_of(&self, run: &RunId) -> &str {
        self.tasks.iter().find(|(at, _)| at.run == *run).map_or("", |(_, task)| task)
    }

    /// In what was heard, or in a result.
    pub fn has_images(&self) -> bool {
        let heard = self.tasks.iter().map(|(_, text)| text).chain(self.heard.iter().map(|(.., text)| text));
        let results = self.calls.iter().filter_map(|call| Some(&call.result.as_ref()?.1.as_ref().ok()?.0));
        heard.chain(results).any(|text| kernel::media::mentions(text).next().is_some())
    }

    /// What went to the model before a run's own first message, and the number of that message's entry.
    pub fn history(&mut self, db: &Db, run: &Run) -> Result<(Vec<Entry>, u32)> {
        let is_first = |it: &&Thought| it.at.run == run.id && it.purpose == Purpose::Reply;
        let Some(mut asked) = self.thoughts.iter().find(is_first).map(|first| first.prompt.clone()) else {
            return Ok((Vec::new(), 0));
        };
        let end = |block: &Block<_>| if let Block::Entries { to, .. } = block { Some(*to) } else { None };
        let end = asked.blocks.iter().filter_map(end).max().unwrap_or(0);
        let own = "SELECT max(entry) FROM entries WHERE conversation = ?1 AND entry < ?2 AND content = ?3";
        let own =
            db.value(own, (&run.conversation, end, &run.task))?.flatten().unwrap_or(end.saturating_sub(1));
        let reaches = |block: &Block<_>| matches!(block, Block::Entries { to, .. } if *to > own);
        if let Some(last) = asked.blocks.iter().position(reaches) {
            asked.blocks.truncate(last + 1);
            if let Block::Entries { from, to } = &mut asked.blocks[last] {
                *to = own.max(*from);
            }
        }
        let earlier =
            "SELECT content FROM entries WHERE conversation = ?1 AND entry < ?2 AND content IS NOT NULL";
        self.texts.extend(db.column(earlier, (&run.conversation, own))?);
        let text =
            |block: &Block<Locator>| if let Block::Text(text) = block { Some(text.clone()) } else { None };
        self.texts.extend(asked.blocks.iter().filter_map(text));
        let request = prompt::assemble(db, &asked, &mut prompt::Entries::default())?;
        let shown =
            request.entries.iter().flat_map(|entry| entry.contents()).filter(|it| !it.images.is_empty());
        self.texts.extend(shown.flat_map(|it| media::mentions(&it.text)));
        Ok((request.entries.iter().map(|entry| (**entry).clone()).collect(), own))
    }
}

fn call(db: &Db, at: At, id: OperationId) -> Result<Option<Call>> {
    let operation = operations::get(db, &id)?;
    let Plan::Tool(plan) = operation.plan else { return Ok(None) };
    let leaves = |right| matches!(right, Right::Send | Right::Message | Right::Network);
    let remote = plan.executor.server().is_some();
    let sends = remote || plan.needs.iter().any(|need| leaves(need.right));
    Ok(Some(Call {
        args: db.parsed(&plan.arguments).unwrap_or_default(),
        is_work: operation.role.is_work(),
        inner: operation.role == Role::Inner,
        proposed: plan.proposal.is_some(),
        sends: sends && !plan.read_only,
        acts: !plan.read_only,
        remote,
        tool: plan.capability,
        operation: id,
        approved: false,
        entered: false,
        result: None,
        at,
    }))
}

/// The values of a call's arguments, one to a line, as checks and substitutes see them.
pub fn values(args: &Value) -> String {
    match args {
        Value::Object(fields) => fields.values().map(values).collect::<Vec<_>>().join("\n"),
        Value::Array(items) => items.iter().map(values).collect::<Vec<_>>().join("\n"),
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}
