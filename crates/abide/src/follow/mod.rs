//! Following one run, as events that each come once. The terminal, chat apps, editors and other agents all use this.

mod reading;

use std::collections::VecDeque;
use std::time::Duration;

use kernel::control::ControlAction;
use kernel::run::Completion;
use kernel::{Code, Failure, Millis, OperationId, RunId, Scope, Seq};
pub use reading::Reading;
use runtime::Result;
use tokio::time::{Instant, sleep_until};
use wire::{Answer, Approval, Call, Closing, Command, Held, Note, Progress, Push, Query, RoundsAnswer};

use crate::answer;

/// A run that shows nothing for this long is asked what it waits for.
const QUIET: Duration = Duration::from_secs(1);

/// A way to the host. Its errors are never answers.
pub trait Link: Send {
    fn query(&mut self, query: Query) -> impl Future<Output = Result<Answer>> + Send;
    fn command(&mut self, command: Command) -> impl Future<Output = Result<Answer>> + Send;
    fn watch(&mut self, run: &RunId, after: Seq) -> impl Future<Output = Result<()>> + Send;
    /// It is safe to cancel.
    fn push(&mut self) -> impl Future<Output = Result<Push>> + Send;
}

pub enum Event {
    /// More of a reply. A `fresh` piece begins one.
    Words {
        text: String,
        fresh: bool,
    },
    Thought {
        text: String,
        fresh: bool,
    },
    /// The model has ended its turn.
    Said,
    Compacting,
    Progress(Progress),
    Called(Box<Call>),
    Answered(Box<Call>),
    Note(Note),
    /// It or a delegate of its waits for the owner. The next such comes once this one is decided.
    Asks(Approval),
    /// It waits for a message.
    Question(String),
    /// It has been quiet for a while, and this is why.
    Held(Held),
    /// It has given this reply, and goes on only for its commands in the background.
    Replied(String),
    Closed(Closing),
}

pub struct Follower {
    pub run: RunId,
    reading: Reading,
    events: VecDeque<Event>,
    /// What it waits for leaves no line of its own, so that is asked after a change, and again after a quiet spell.
    changed: bool,
    quiet: Option<Instant>,
    may_ask: bool,
    asking: Option<(OperationId, Millis)>,
    explained: Option<Held>,
    /// The question or the reply that was last told, and in which turn.
    told: Option<(Held, u32)>,
}

impl Follower {
    /// What happened up to the line `after` is left out.
    pub async fn begin(link: &mut impl Link, run: RunId, after: Seq) -> Result<Self> {
        link.watch(&run, after).await?;
        let (events, changed, may_ask, asking, explained, told) = Default::default();
        let (reading, quiet) = (Reading::after(after), Some(Instant::now() + QUIET));
        Ok(Self { run, reading, events, changed, quiet, may_ask, asking, explained, told })
    }

    /// The last line that its events have come from.
    pub fn head(&self) -> Seq {
        self.reading.head()
    }

    /// The operation of the last [`Event::Asks`], until it is decided.
    pub fn asking(&self) -> Option<&OperationId> {
        self.asking.as_ref().map(|(operation, _)| operation)
    }

    /// It is safe to cancel.
    pub async fn next(&mut self, link: &mut impl Link) -> Result<Event> {
        loop {
            if let Some(event) = self.events.pop_front() {
                return Ok(event);
            }
            let is_quiet = self.quiet.is_some_and(|at| at <= Instant::now());
            if self.changed || is_quiet {
                self.look(link, is_quiet).await?;
                continue;
            }
            tokio::select! {
                push = link.push() => match push? {
                    Push::Rounds(rounds) if rounds.run == self.run => self.take(&rounds),
                    Push::Draft(draft) if draft.run == self.run => self.events.extend(self.reading.draft(draft)),
                    _ => {}
                },
                () = sleep_until(self.quiet.unwrap_or_else(Instant::now)), if self.quiet.is_some() => {}
            }
        }
    }

    fn take(&mut self, rounds: &RoundsAnswer) {
        let events = self.reading.rounds(rounds);
        if events.iter().any(|event| matches!(event, Event::Note(Note::Arrived { .. }))) {
            self.told = None;
        }
        self.events.extend(events);
        let mut notes = rounds.prelude.notes.iter().chain(rounds.turns.iter().flat_map(|turn| &turn.notes));
        self.may_ask |= notes.any(|note| matches!(note, Note::Waiting { answered: None, .. }));
        let is_speaking = rounds.turns.last().is_some_and(|turn| turn.returned.is_none());
        self.changed = rounds.closing.is_none() && (!is_speaking || self.may_ask);
        self.quiet = rounds.closing.is_none().then(|| Instant::now() + QUIET);
    }

    /// It changes nothing until it has all of its answers.
    async fn look(&mut self, link: &mut impl Link, is_quiet: bool) -> Result<()> {
        let run = answer!(link.query(Query::Run { run: self.run.clone() }).await?, Answer::Run(run) => run);
        let mut approval = None;
        if is_quiet || self.may_ask || run.held == Some(Held::Approval) {
            let all =
                answer!(link.query(Query::Approvals).await?, Answer::Approvals { approvals } => approvals);
            approval = all.into_iter().find(|it| it.run == self.run || it.ancestors.contains(&self.run));
        }
        // An answer that is ahead of the pushes would overtake the words that led to it.
        let is_current = run.last_seq <= self.reading.head();
        let state = run.held.clone().map(|held| (held, run.turns));
        let pause = match run.held.as_ref().filter(|_| is_current && state != self.told) {
            Some(Held::Message) => {
                Some(Event::Question(question(link, &self.run, self.reading.is_muted()).await?))
            }
            Some(Held::Background { reply }) => Some(Event::Replied(reply.clone())),
            _ => None,
        };

        (self.changed, self.may_ask) = (false, approval.is_some());
        if is_quiet {
            let on_others = approval.is_some() || run.held == Some(Held::Delegates) || run.waiting.is_some();
            self.quiet = on_others.then(|| Instant::now() + QUIET);
            if std::mem::replace(&mut self.explained, run.held.clone()) != run.held {
                self.events.extend(run.held.map(Event::Held));
            }
        }
        if !is_current {
            self.may_ask = true;
            return Ok(());
        }
        let asking = approval.as_ref().map(|it| (it.operation.clone(), it.t));
        if std::mem::replace(&mut self.asking, asking.clone()) != asking {
            self.events.extend(approval.map(Event::Asks));
        }
        match &pause {
            Some(Event::Replied(reply)) => self.events.extend(self.reading.reply(reply)),
            Some(Event::Question(text)) => self.reading.shown(text),
            _ => {}
        }
        self.told = state;
        self.events.extend(pause);
        Ok(())
    }
}

/// What a run that waits for a message has asked. One that was interrupted has asked nothing.
pub async fn question(link: &mut impl Link, run: &RunId, muted: bool) -> Result<String> {
    let all = answer!(link.query(Query::Promises).await?, Answer::Promises(all) => all.questions);
    let own = all.into_iter().find(|question| question.run == *run && !muted);
    Ok(own.map_or("The run waits for a message.".into(), |question| question.text))
}

pub async fn abort(link: &mut impl Link, run: &RunId, reason: &str) -> Result<()> {
    let (target, reason) = (Scope::Run(run.clone()), Some(reason.into()));
    link.command(Command::Control { target, action: ControlAction::Abort, reason }).await.map(drop)
}

/// A run's reply, or why it has not ended as done. The reason is the owner's business, and no guest's.
pub fn outcome(
    Closing { completion, reply, reason, remedy, .. }: Closing,
    for_guest: bool,
) -> Result<String> {
    let code = match completion {
        Completion::Done => return Ok(reply.unwrap_or_default()),
        Completion::Limit => Code::Limit,
        Completion::Stopped => Code::Cancelled,
        Completion::Failed => Code::Failed,
    };
    let plain = || format!("The run ended as {}, with no answer.", kernel::name_of(&completion));
    Err(Failure::new(code, reason.filter(|_| !for_guest).unwrap_or_else(plain))
        .cured_by(remedy.filter(|_| !for_guest)))
}

pub fn settled(answer: Answer) -> Result<Answer> {
    match answer {
        Answer::Error(failure) => Err(failure),
        Answer::Unavailable { reason, remedy } => Err(Failure::new(Code::Storage, reason).cured_by(remedy)),
        answer => Ok(answer),
    }
}
