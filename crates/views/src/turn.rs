//! The fold of one turn's lines.

use engine::state::runs;
use features::memory;
use features::memory::retrieval::hits;
use features::team::signals;
use kernel::model::Part;
use kernel::record::{
    Charge, ModelFailed, ModelReturned, OperationEntered, Record, Retrieved, ToolCalled, ToolResult,
};
use kernel::run::{Purpose, Speaker, Timing};
use kernel::{Millis, OperationId, SignalId, UsdMicros};
use store::ledger::Line;
use store::sql::damaged;
use store::{Db, Result};
use wire::reading::{arguments_in, output_in, remedy_in, said_in, thought_in, used_in};
use wire::{Call, Note, Opening, Outcome, ReplyEnded, Turn};

/// Of a long wait's failed attempts, a turn shows the first few and the latest.
const SHOWN_RETRIES: usize = 3;

pub(crate) struct Fold {
    pub turn: Turn,
    pub opening: Option<Opening>,
    pub worktree: Option<String>,
    /// When the latest attempt at the model call began.
    attempt_began: Millis,
}

impl Fold {
    pub fn of(db: &Db, number: u32, lines: &[Line]) -> Self {
        let (opened, t) = lines.first().map_or((0, 0), |line| (line.seq, line.t));
        let turn = Turn {
            number,
            opened,
            t,
            timing: Timing::Measured,
            operation: None,
            purpose: Purpose::Reply,
            model: None,
            answered_by: None,
            first_at: None,
            returned: None,
            said: None,
            thought: None,
            spent: None,
            estimated: false,
            used: None,
            stopped: None,
            calls: Vec::new(),
            notes: Vec::new(),
        };
        let mut fold = Self { turn, opening: None, worktree: None, attempt_began: t };
        if lines.is_empty() {
            let cause = damaged(format_args!("the lines of turn {number} are missing")).message;
            fold.turn.notes.push(Note::Unreadable { cause, at: 0 });
        }
        for line in lines {
            if let Err(failure) = line.record().map_err(damaged).and_then(|record| fold.add(db, line, record))
            {
                fold.turn.notes.push(Note::Unreadable { cause: failure.message, at: line.seq });
            }
        }
        fold
    }

    fn add(&mut self, db: &Db, line: &Line, record: Record) -> Result<()> {
        let (t, at) = (line.t, line.seq);
        if let Some(charge) = record.charge() {
            self.charge(charge);
        }
        match record {
            Record::RunStarted(started) => {
                let (conversation, effort) = (started.conversation, started.effort);
                let (dispatched_by, names) = (Some(started.dispatched_by), Some(started.names));
                let guest = line
                    .run
                    .as_ref()
                    .map(|run| memory::guest_who_said(db, &runs::get(db, run)?, &started.task));
                self.opening = Some(Opening {
                    task: db.text(&started.task)?,
                    t,
                    conversation,
                    parent: started.parent,
                    dispatched_by,
                    guest: guest.transpose()?.flatten(),
                    policy: None,
                    effort,
                    names,
                });
            }
            Record::Delegated { policy, worktree } => {
                self.worktree = worktree;
                if let Some(opening) = &mut self.opening {
                    opening.policy = Some(db.parsed(&policy)?);
                }
            }
            Record::SignalLanded { operation, landing, .. } => {
                self.call(&operation).ok_or_else(|| damaged("this landing's call is unreadable"))?.landing =
                    Some(landing);
            }
            Record::Retrieved(Retrieved { operation, hits, providers }) => {
                let found = hits::found(db, &hits, db.parsed(&providers)?)?;
                self.turn.notes.push(Note::Found { operation, found, at });
            }
            Record::SignalConsumed { signal } => self.turn.notes.push(arrived(db, &signal, line)?),
            Record::SignalWaitEnded { by } => {
                for note in &mut self.turn.notes {
                    if let Note::AwaitingReply { ended: ended @ None, .. } = note {
                        *ended = Some(ReplyEnded { by, t });
                    }
                }
            }
            Record::ModelCalled(called) => {
                (self.turn.operation, self.turn.model, self.turn.purpose) =
                    (Some(called.operation), Some(called.model), called.purpose);
            }
            Record::OperationEntered(entered) => self.entered(entered, t),
            Record::ModelFailed(failed) => self.model_failed(db, line, failed)?,
            Record::ModelReturned(returned) => self.model_returned(db, t, returned)?,
            Record::ToolCalled(called) => self.tool_called(db, line, called)?,
            Record::ToolResult(result) => self.tool_result(db, t, result)?,
            Record::ApprovalResolved { operation: resolved, decision: given } => {
                for note in &mut self.turn.notes {
                    if let Note::Waiting { operation, answered: answered @ None, decision, .. } = note
                        && *operation == resolved
                    {
                        (*answered, *decision) = (Some(t), given);
                    }
                }
            }
            other => self
                .turn
                .notes
                .extend(wire::reading::note_of(other, &line.author, t, at, |text| db.text(text))?),
        }
        Ok(())
    }

    fn charge(&mut self, charge: &Charge) {
        self.turn.estimated |= charge.is_estimate();
        if let Some(usd) = charge.usd {
            self.turn.spent = Some(UsdMicros(self.turn.spent.unwrap_or_default().0 + usd.0));
        }
    }

    fn call(&mut self, operation: &OperationId) -> Option<&mut Call> {
        self.turn.calls.iter_mut().rfind(|call| call.operation == *operation)
    }

    fn entered(&mut self, entered: OperationEntered, t: Millis) {
        if let Some((model, _)) = entered.model {
            (self.turn.model, self.attempt_began) = (Some(model), t);
        } else if let Some(call) = self.call(&entered.operation) {
            (call.called, call.environment, call.reuse) = (t, entered.environment, entered.reuse);
        }
    }

    fn model_failed(&mut self, db: &Db, line: &Line, failed: ModelFailed) -> Result<()> {
        if self.turn.operation.as_ref() == Some(&failed.operation) {
            self.turn.returned = failed.retry_at.is_none().then_some(line.t);
            if failed.timing == Timing::Unmeasured {
                self.turn.timing = Timing::Unmeasured;
            }
        }
        let (notes, is_retry) =
            (&mut self.turn.notes, |note: &Note| matches!(note, Note::Refused { retry_at: Some(_), .. }));
        if let Some((last, _)) =
            notes.iter().enumerate().filter(|(_, note)| is_retry(note)).nth(SHOWN_RETRIES)
        {
            notes.remove(last);
        }
        notes.push(Note::Refused {
            error: db.parsed(&failed.error.detail)?,
            retry_at: failed.retry_at,
            at: line.seq,
        });
        Ok(())
    }

    fn model_returned(&mut self, db: &Db, t: Millis, returned: ModelReturned) -> Result<()> {
        let turn = &mut self.turn;
        (turn.returned, turn.used, turn.stopped) = (Some(t), used_in(&returned), Some(returned.stop));
        turn.first_at =
            returned.first_us.map(|us| self.attempt_began.saturating_add_unsigned(us / 1000).min(t));
        turn.answered_by = returned.answered_by;
        let parts: Vec<Part> = db.parsed(&returned.parts)?;
        (turn.said, turn.thought) = (said_in(&parts), thought_in(&parts));
        Ok(())
    }

    fn tool_called(&mut self, db: &Db, line: &Line, called: ToolCalled) -> Result<()> {
        self.turn.calls.push(Call {
            operation: called.operation,
            tool: called.tool,
            subject: called.subject.map(|subject| db.text_start(&subject, 2048)).transpose()?.flatten(),
            arguments: Some(arguments_in(&db.text(&called.arguments)?)),
            arguments_at: called.arguments,
            outcome: Outcome::Waiting,
            code: None,
            remedy: None,
            at: line.seq,
            output: None,
            output_at: None,
            called: line.t,
            answered: None,
            took_us: None,
            timing: Timing::Measured,
            effect: called.effect,
            render: called.render,
            exit_code: None,
            environment: None,
            reuse: None,
            landing: None,
        });
        Ok(())
    }

    fn tool_result(&mut self, db: &Db, t: Millis, result: ToolResult) -> Result<()> {
        let call = self.call(&result.operation).ok_or_else(|| damaged("this result's call is unreadable"))?;
        call.outcome = if result.error.is_some() { Outcome::Failed } else { Outcome::Answered };
        (call.code, call.exit_code) = (result.error.map(|error| error.code), result.exit_code);
        (call.answered, call.took_us, call.timing) = (Some(t), result.took_us, result.timing);
        call.remedy = remedy_in(result.remedy, |it| db.text(it))?;
        // What a model is told of a remedy is for the model alone.
        let (given, for_model) =
            (db.text(&result.output)?, call.remedy.as_ref().and_then(kernel::Remedy::for_model));
        let shown = for_model.and_then(|it| given.strip_suffix(&it)).map_or(given.as_str(), str::trim_end);
        call.output = Some(output_in(shown, result.pinned));
        call.output_at = Some(result.output);
        Ok(())
    }
}

/// A consumed signal holds only its id. The rest is in the line that enqueued it, however long ago.
fn arrived(db: &Db, signal: &SignalId, consumed: &Line) -> Result<Note> {
    let sent = db.line(signals::line_of(db, signal)?)?;
    let Some((Ok(Record::SignalEnqueued(enqueued)), session)) = sent.map(|line| (line.record(), line.run))
    else {
        return Err(damaged(format_args!("the line that sent {signal} is unreadable")));
    };
    Ok(Note::Arrived {
        from: Some(enqueued.from),
        said: Some(db.text(&enqueued.text)?),
        by: Speaker::Resident,
        t: consumed.t,
        kind: Some(enqueued.kind),
        session,
        handback: enqueued.handback.map(|note| db.parsed(&note)).transpose()?,
        at: consumed.seq,
    })
}
