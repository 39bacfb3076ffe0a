//! Staying with a run until it ends: showing it, and taking approvals, steers and Ctrl-C meanwhile.

mod details;
mod screen;

use kernel::authority::Decision;
use kernel::control::ControlAction;
use kernel::{ConversationId, Failure, RunId, Scope};
use runtime::{Mode, Result};
use screen::Screen;
use tokio::signal::unix::{Signal, SignalKind, signal};
use wire::{Approval, Closing, Command, Held};

use super::keyboard::{self, Typed};
use super::session::Session;
use super::{chat, input};
use crate::follow::{Event, Follower};
use crate::{answer, terminal};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manner {
    /// Everything is shown as it happens, and what is typed steers the run.
    Chat,
    /// Ctrl-C stops the run.
    Own,
    /// The same, for a run of one operation.
    Direct,
    /// Ctrl-C leaves the run alone.
    Onlooker,
}

/// How a run that was followed has ended.
pub struct Followed {
    pub run: RunId,
    pub conversation: ConversationId,
    pub end: End,
}

pub enum End {
    Closed(Closing),
    /// It has given this reply, and goes on only for its commands in the background.
    Replied(String),
}

struct Attendant<'a> {
    session: &'a mut Session,
    run: RunId,
    manner: Manner,
    screen: Screen,
    conversation: ConversationId,
    /// The line of the last checkpoint whose changes have been shown.
    diffed: kernel::Seq,
    /// A line that was typed as the run ended has started this one.
    next: Option<RunId>,
}

/// Starts a run, and follows it. Ctrl-C is caught from before the run exists.
pub async fn start(session: &mut Session, command: Command, manner: Manner) -> Result<Followed> {
    session.client(Mode::Serve).await?;
    let interrupt = interrupts();
    let (run, conversation) = session.start(command).await?;
    join(session, run, conversation, manner, interrupt).await
}

/// The same for a run of one operation.
pub async fn direct(session: &mut Session, command: Command) -> Result<(RunId, Closing)> {
    Ok(
        answer!(start(session, command, Manner::Direct).await?, Followed { run, end: End::Closed(closing), .. } => (run, closing)),
    )
}

/// Catches each Ctrl-C from now on.
pub fn interrupts() -> Signal {
    signal(SignalKind::interrupt()).expect("this signal can be caught")
}

pub async fn join(
    session: &mut Session,
    run: RunId,
    conversation: ConversationId,
    manner: Manner,
    mut interrupt: Signal,
) -> Result<Followed> {
    let mut attendant =
        Attendant { session, run, manner, screen: Screen::new(manner), conversation, diffed: 0, next: None };
    loop {
        let closing = attendant.until_closed(&mut interrupt).await;
        attendant.screen.settle();
        let closing = closing.map_err(|failure| match failure.retry {
            true => Failure {
                message: format!("{failure} To go on now: abide wait {}", attendant.run),
                ..failure
            },
            false => failure,
        })?;
        match attendant.next.take() {
            Some(next) => attendant.run = next,
            None => {
                return Ok(Followed {
                    run: attendant.run,
                    conversation: attendant.conversation,
                    end: closing,
                });
            }
        }
    }
}

impl Attendant<'_> {
    async fn until_closed(&mut self, interrupt: &mut Signal) -> Result<End> {
        let after = self.session.shown.take().filter(|(run, _)| *run == self.run).map_or(0, |(_, line)| line);
        let mut follower =
            Follower::begin(self.session.client(Mode::Serve).await?, self.run.clone(), after).await?;
        let mut keys = None;
        loop {
            if keys.is_none() && (self.manner == Manner::Chat || follower.asking().is_some()) {
                keys = keyboard::Watch::begin();
            }
            let client = self.session.client(Mode::Serve).await?;
            tokio::select! {
                event = follower.next(client) => if let Some(end) = self.take(event?).await? {
                    self.session.shown = Some((self.run.clone(), follower.head()));
                    return self.session.client(Mode::Serve).await?.unwatch(&self.run).await.map(|()| end);
                },
                () = keyboard::pressed(), if keys.is_some() => {
                    // The run goes on while the line is typed, and what it did is shown afterwards.
                    self.screen.end_line();
                    let typed = keyboard::line()?;
                    keys = None;
                    let taken = match typed {
                        Typed::Line(line) => self.typed(&line, follower.asking()).await,
                        Typed::CtrlC if self.manner != Manner::Onlooker => self.stop().await,
                        Typed::CtrlC | Typed::End => Ok(()),
                    };
                    taken.unwrap_or_else(|failure| terminal::error(&terminal::told(&failure)));
                }
                _ = interrupt.recv() => match self.manner {
                    Manner::Onlooker => kernel::fail!(Cancelled, "No longer waiting. The run goes on."),
                    _ => self.stop().await?,
                },
            }
        }
    }

    async fn take(&mut self, event: Event) -> Result<Option<End>> {
        match event {
            Event::Closed(closing) => return Ok(Some(End::Closed(closing))),
            // A chat takes its next message meanwhile, and an onlooker has asked to wait for the end.
            Event::Replied(reply)
                if self.manner == Manner::Own || (self.manner == Manner::Chat && !input::is_keyboard()) =>
            {
                return Ok(Some(End::Replied(reply)));
            }
            Event::Asks(approval) => self.ask_about(&approval),
            Event::Question(text) => self.ask_for_message(&text).await?,
            Event::Held(
                held @ (Held::Control(_) | Held::Capacity | Held::Delegates | Held::Restore { .. }),
            ) => {
                self.screen.settle();
                terminal::remark(format!("The run is {}.", super::view::held(&held)));
            }
            Event::Answered(call) if self.screen.shows_calls() => {
                // What cannot be read, such as a checkpoint that has been pruned, is no reason to stop following.
                let details = details::of(self.session, &self.run, &call, &mut self.diffed).await;
                self.screen.answered(&call, &details.unwrap_or_default());
            }
            Event::Progress(progress) => {
                if self.screen.progress(&progress) && progress.total.is_none() {
                    self.say_how_to_answer_servers().await?;
                }
            }
            event => self.screen.show(event),
        }
        Ok(None)
    }

    /// A server's question reaches a run as its call's progress.
    async fn say_how_to_answer_servers(&mut self) -> Result<()> {
        let notices =
            answer!(self.session.query(wire::Query::Status).await?, wire::Answer::Status(it) => it.notices);
        let asked = notices
            .into_iter()
            .filter_map(|it| it.remedy)
            .find(|it| matches!(it, kernel::Remedy::AnswerServer { .. }));
        asked.iter().for_each(|remedy| self.screen.beside_progress(&terminal::advice(remedy)));
        Ok(())
    }

    fn ask_about(&mut self, approval: &Approval) {
        self.screen.settle();
        let operation = &approval.operation;
        let how = match input::is_keyboard() {
            true => {
                "Type y to allow it once, r to allow it for this run, a to allow it always, or n to deny it."
                    .into()
            }
            false => format!(
                "Answer with `abide approve {operation}` (add --for-run to cover this run) or `abide deny {operation}`."
            ),
        };
        eprintln!("{}\n{how}", terminal::inert(&approval.question()));
    }

    async fn typed(&mut self, line: &str, asking: Option<&kernel::OperationId>) -> Result<()> {
        let decision = match line.to_lowercase().as_str() {
            "y" | "yes" => Some(Decision::AllowOnce),
            "r" | "run" => Some(Decision::AllowForRun),
            "a" | "always" => Some(Decision::AllowAlways),
            "n" | "no" => Some(Decision::Deny),
            _ => None,
        };
        match asking.cloned().zip(decision) {
            Some((operation, decision)) => {
                self.session.command(Command::Decide { operation, decision }).await.map(drop)
            }
            _ if line.is_empty() || self.manner != Manner::Chat => Ok(()),
            _ if line.eq_ignore_ascii_case("/stop") => self.stop().await,
            _ if chat::is_command(line) => chat::inform(self.session, line, Some(&self.conversation)).await,
            _ => {
                let conversation = Some(self.conversation.clone());
                let (run, _) = self
                    .session
                    .start(Command::Say { text: line.into(), images: None, conversation, agent: None })
                    .await?;
                match run == self.run {
                    true => self.screen.steered(line),
                    false => self.next = Some(run),
                }
                Ok(())
            }
        }
    }

    async fn stop(&mut self) -> Result<()> {
        super::control::apply(self.session, Scope::Run(self.run.clone()), ControlAction::Abort, None)
            .await
            .map(drop)
    }

    /// The run has a question, or was interrupted.
    async fn ask_for_message(&mut self, text: &str) -> Result<()> {
        self.screen.settle();
        if self.manner != Manner::Chat {
            let how = format!("To answer: abide ask --conversation {} TEXT", self.conversation);
            terminal::remark(format!("{text}\n{how}"));
            return Ok(());
        }
        terminal::line(text);
        if input::is_keyboard() {
            return Ok(());
        }
        // Piped lines are otherwise read only between runs.
        match keyboard::line()? {
            Typed::Line(line) => self.typed(&line, None).await,
            Typed::CtrlC | Typed::End => {
                kernel::fail!(
                    Cancelled,
                    "The run waits for an answer: abide chat --resume {}",
                    self.conversation
                )
            }
        }
    }
}
