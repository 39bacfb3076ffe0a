//! The recorded answers of a run and its delegates. Each is found by what was asked. They are given out in the
//! order in which they first came, so that what ran side by side meets in the same way again.

use std::collections::VecDeque;
use std::sync::Mutex;

use engine::Facts;
use engine::flow::requests;
use engine::policy::catalogue;
use engine::state::conversations::prompt;
use engine::state::runs;
use engine::{Cx, ToolJob};
use features::trials::trace::{At, Trace};
use kernel::capability::ToolOutput;
use kernel::capability::WorksOn;
use kernel::media::Message;
use kernel::model::{Entry, Part, Proposal, Reply, Stop};
use kernel::program::Block;
use kernel::record::Prompt;
use kernel::run::Speaker;
use kernel::{Code, Failure, OperationId, RunId, Seq};
use runtime::{Result, lock};
use serde_json::Value;
use store::Db;
use tokio::sync::{Notify, oneshot};
use wire::{NewReplay, OtherAction};

use crate::masks::{TOOLS_OF_A_PLACE, masked, names, placeless, undated};
use crate::trial::keeper::Trial;
use crate::trial::stand_in::{Asked, World, unsupported};

const MAX_NOTES: usize = 50;

/// What a model was asked.
#[derive(Clone, Default)]
struct Question {
    /// The run's own part of the conversation.
    text: String,
    instructions: String,
    tools: Vec<String>,
}

#[derive(Clone)]
struct Recorded<Q, T> {
    key: String,
    question: Q,
    asked: Seq,
    answered: At,
    answer: Result<T>,
    used: bool,
}

pub struct Tape {
    /// What was asked from this line on is not replayed.
    fork: Seq,
    /// Something is meant to differ.
    changed: bool,
    /// The trial's run, and how many entries came before its own.
    root: Option<(RunId, u32)>,
    state: Mutex<State>,
    pub parked: Notify,
}

#[derive(Default)]
struct State {
    thoughts: Vec<Recorded<Question, Reply>>,
    calls: Vec<Recorded<(), ToolOutput>>,
    steers: VecDeque<(At, Message)>,
    instead: Option<OtherAction>,
    waiting: Vec<(OperationId, At, oneshot::Sender<()>)>,
    replayed: u32,
    notes: Vec<String>,
}

/// What came before the run, and what its program added from memory, is left out: a trial has those in another form.
fn question(db: &Db, prompt: &Prompt, skipped: u32) -> Result<Question> {
    let mut own = prompt.clone();
    if own.blocks.iter().any(|block| matches!(block, Block::Entries { .. })) {
        let clip = |block| match block {
            Block::Entries { from, to } | Block::Brief { from, to } if to > skipped => {
                Some(Block::Entries { from: from.max(skipped), to })
            }
            _ => None,
        };
        own.blocks = own.blocks.into_iter().filter_map(clip).collect();
    }
    let (request, mut lines) = (prompt::assemble(db, &own, &mut prompt::Entries::default())?, Vec::new());
    for entry in &request.entries {
        if let Entry::Exchange { parts, .. } = &**entry {
            lines.extend(parts.iter().map(|part| match part {
                Part::Text { text, .. } => text.clone(),
                Part::Call(call) => format!("{} {}", call.name, call.arguments),
                Part::Thought { .. } => String::new(),
            }));
        }
        lines.extend(entry.contents().map(|content| undated(&content.text).into()));
    }
    let tools = request.tools.iter().map(|tool| tool.name.clone());
    let tools = tools.filter(|name| !TOOLS_OF_A_PLACE.contains(&name.as_str())).collect();
    Ok(Question { text: lines.join("\n"), instructions: placeless(&request.instructions), tools })
}

fn call_key(task: &str, tool: &str, args: &Value) -> String {
    let mut args = args.clone();
    args.sort_all_objects();
    // A file has another revision in a trial.
    args.as_object_mut().map(|fields| fields.shift_remove("if_revision"));
    // Where a search goes is a setting, and no part of what was asked.
    args.as_object_mut()
        .filter(|args| args.get("provider").is_some_and(|it| it.is_null() || it["kind"].is_string()))
        .map(|fields| fields.remove("provider"));
    masked(&format!("{task}\n{tool} {args}"))
}

impl Tape {
    /// `skipped` entries came before the run's own.
    pub fn new(
        (db, facts): (&Db, &Facts),
        trace: &Trace,
        (run, skipped): (&RunId, u32),
        fork: Seq,
        new: &NewReplay,
    ) -> Result<Self> {
        let mut state = State { instead: new.instead.clone(), ..State::default() };
        for thought in trace.thoughts.iter().filter(|thought| thought.at.seq < fork && !thought.inner) {
            let Some((answered, answer)) = thought.result.clone() else { continue };
            let question = question(db, &thought.prompt, if thought.at.run == *run { skipped } else { 0 })?;
            let (key, asked) = (masked(&question.text), thought.at.seq);
            state.thoughts.push(Recorded { key, question, asked, answered, answer, used: false });
        }
        let recalls = |tool: &str| {
            catalogue::built_in(facts, tool)
                .is_some_and(|it| it.descriptor().traits.works_on == WorksOn::Memory)
        };
        for call in trace.calls.iter().filter(|call| call.proposed || !recalls(&call.tool)) {
            let Some((answered, answer)) = call.result.clone() else { continue };
            let answer = answer.map(|(text, exit_code)| {
                let Message { text, images } = trace.message(&text);
                ToolOutput { exit_code, images, ..text.into() }
            });
            // A function's recorded result stands for all that it did. Its own calls serve only after the fork.
            let asked = if call.inner { Seq::MAX } else { call.at.seq };
            let key = call_key(trace.task_of(&call.at.run), &call.tool, &call.args);
            state.calls.push(Recorded { key, question: (), asked, answered, answer, used: false });
        }
        let steers = trace.heard.iter().filter(|(at, by, _)| at.run == *run && *by == Speaker::User);
        state.steers = steers.map(|(at, _, text)| (at.clone(), trace.message(text))).collect();
        let (changed, parked) = (new.change.is_some(), Notify::new());
        Ok(Self { fork, changed, root: None, state: Mutex::new(state), parked })
    }

    pub fn for_run(self, run: RunId, entries: u32) -> Self {
        Self { root: Some((run, entries)), ..self }
    }

    pub fn note(&self, note: String) {
        let notes = &mut lock(&self.state).notes;
        if notes.len() < MAX_NOTES && !notes.contains(&note) {
            notes.push(note);
        }
    }

    /// With nothing, a real model is to answer.
    pub async fn model(&self, asked: Asked<'_>, prompt: &Prompt) -> Result<Option<Result<Reply>>> {
        let skipped = self.root.as_ref().filter(|(root, _)| root == asked.run).map(|(_, skipped)| *skipped);
        let (prompt, run) = (prompt.clone(), asked.run.clone());
        let read =
            move |_: &_, db: &Db| Ok((question(db, &prompt, skipped.unwrap_or(0))?, runs::get(db, &run)?));
        let (now, run) = asked.trial.read(read).await?;
        let key = masked(&now.text);
        let found = take(&mut lock(&self.state).thoughts, |it| it.key == key);
        let Some(Recorded { question: then, answered, mut answer, .. }) = found else {
            if self.fork == Seq::MAX {
                let note = format!(
                    "Turn {} of {} asked a model something that is not on record.",
                    run.turns, run.address
                );
                self.note(note.clone());
                return Err(Failure::new(Code::NotSupported, format!("{note} A replay calls no model.")));
            }
            return Ok(skipped
                .and_then(|_| lock(&self.state).instead.take())
                .map(|action| Ok(acted(action))));
        };
        if !self.changed && (then.instructions != now.instructions || then.tools != now.tools) {
            self.note(format!(
                "{} had other instructions or tools then. Its recorded answers were used.",
                run.address
            ));
        }
        // A recorded call may name what has another id in the trial.
        for part in answer.iter_mut().flat_map(|reply| &mut reply.parts) {
            if let Part::Call(Proposal { arguments, .. }) = part {
                names(&then.text)
                    .zip(names(&now.text))
                    .for_each(|(old, new)| *arguments = arguments.replace(old, new));
            }
        }
        self.park(asked, answered).await?;
        Ok(Some(answer))
    }

    /// With nothing, it is done for real.
    pub async fn tool(&self, world: &World, asked: Asked<'_>, job: &ToolJob) -> Option<Result<ToolOutput>> {
        let (tool, run) = (job.capability.as_str(), asked.run.clone());
        // The host sends what a run has said, which the record has as its outputs.
        if job.traits.works_on == WorksOn::Output {
            return None;
        }
        let read = move |_: &_, db: &Db| runs::get(db, &run).and_then(|run| Ok((db.text(&run.task)?, run)));
        let (key, run) = match asked.trial.read(read).await {
            Ok((task, run)) => (call_key(&task, tool, &job.args), run),
            Err(failure) => return Some(Err(failure)),
        };
        let earlier = take(&mut lock(&self.state).calls, |it| it.key == key && it.asked < self.fork);
        if let Some(Recorded { answered, answer, .. }) = earlier {
            return match self.park(asked, answered).await {
                Err(stopped) => Some(Err(stopped)),
                // A delegate needs a folder, whatever is then done in it.
                Ok(()) => (job.traits.works_on != WorksOn::NewWorktree).then_some(answer),
            };
        }
        let (live, prepares) = (
            self.fork != Seq::MAX,
            matches!(job.traits.works_on, WorksOn::Memory | WorksOn::Listing) && run.turns == 0,
        );
        if let Some(result) = world.substitute(job) {
            return Some(result);
        }
        if (live && job.traits.works_on != WorksOn::Memory || prepares) && world.is_real(job) {
            return None;
        }
        let later = {
            let State { calls, replayed, .. } = &mut *lock(&self.state);
            let again = calls.iter().rfind(|it| live && it.key == key).cloned();
            take(calls, |it| it.key == key).or(again).inspect(|_| *replayed += 1)
        };
        Some(later.map(|recorded| recorded.answer).unwrap_or_else(|| {
            self.note(format!(
                "Turn {} of {} made a call of `{tool}` that is not on record.",
                run.turns, run.address
            ));
            Err(unsupported(tool))
        }))
    }

    async fn park(&self, asked: Asked<'_>, at: At) -> Result<()> {
        let (release, released) = oneshot::channel();
        lock(&self.state).waiting.push((asked.operation.clone(), at, release));
        self.parked.notify_one();
        match asked.cancel.run_until_cancelled(released).await {
            Some(Ok(())) => Ok(()),
            _ => kernel::fail!(Cancelled, "This was stopped before it finished."),
        }
    }

    /// Once all that is in flight waits for the record, gives out what came first. Says whether it did anything.
    pub async fn play_next(&self, trial: &Trial, in_flight: &[OperationId]) -> Result<bool> {
        let steer = {
            let State { waiting, steers, replayed, .. } = &mut *lock(&self.state);
            waiting.retain(|(.., release)| !release.is_closed());
            if in_flight.iter().any(|id| waiting.iter().all(|(other, ..)| other != id)) {
                return Ok(false);
            }
            waiting.sort_by_key(|(_, at, _)| std::cmp::Reverse(at.seq));
            let next =
                waiting.last().map(|(_, at, _)| at).into_iter().chain(steers.front().map(|(at, _)| at));
            let Some(At { seq, t, .. }) = next.min_by_key(|at| at.seq).cloned() else { return Ok(false) };
            if t > trial.runtime.now() {
                // What fell due meanwhile comes first.
                trial.move_to(t);
                return Ok(true);
            }
            if let Some((.., release)) = waiting.pop_if(|(_, at, _)| at.seq == seq) {
                *replayed += u32::from(release.send(()).is_ok());
                return Ok(true);
            }
            steers.pop_front().zip(self.root.clone())
        };
        let Some(((_, Message { text, images }), (root, _))) = steer else { return Ok(false) };
        let say = move |cx: &Cx| match runs::get(cx, &root)? {
            run if run.completion.is_some() => Ok(false),
            run => requests::say(cx, None, Some(&run.conversation), &text, &images).map(|_| true),
        };
        if !trial.runtime.write(say).await? {
            self.note("The run ended before a message that the person had sent while it went on.".into());
        }
        Ok(true)
    }

    /// How many calls it has answered, and what it has not covered.
    pub fn account(&self) -> (u32, Vec<String>) {
        let state = lock(&self.state);
        let unused = state.thoughts.iter().filter(|thought| !thought.used).count();
        let unused =
            (unused > 0).then(|| format!("Recorded model calls that were never asked for: {unused}."));
        (state.replayed, state.notes.iter().cloned().chain(unused).collect())
    }
}

fn take<Q: Clone, T: Clone>(
    all: &mut [Recorded<Q, T>],
    fits: impl Fn(&Recorded<Q, T>) -> bool,
) -> Option<Recorded<Q, T>> {
    let found = all.iter_mut().find(|it| !it.used && fits(it))?;
    found.used = true;
    Some(found.clone())
}

fn acted(action: OtherAction) -> Reply {
    let part = match action {
        OtherAction::Say(text) => Part::Text { text, opaque: None },
        OtherAction::Call { tool, args } => {
            let (id, malformed, opaque) = Default::default();
            Part::Call(Proposal { id, name: tool, arguments: args.to_string(), malformed, opaque })
        }
    };
    Reply {
        parts: vec![part],
        stop: Stop::Complete,
        usage: Some(Default::default()),
        raw_usage: None,
        answered_by: None,
    }
}
