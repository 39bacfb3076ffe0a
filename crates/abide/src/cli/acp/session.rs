//! One session of an editor's. It follows its run to the end, which may lie after the prompts that it has answered.

use agent_client_protocol::v1::Responder;
use agent_client_protocol::v1::schema::{
    ContentBlock, PermissionOption, PermissionOptionKind, PromptResponse, RequestPermissionOutcome,
    RequestPermissionRequest, RequestPermissionResponse, StopReason,
};
use futures_util::future::{BoxFuture, OptionFuture};
use kernel::authority::Decision;
use kernel::media::Message;
use kernel::run::Speaker;
use kernel::{Code, OperationId};
use runtime::Result;
use tokio::sync::mpsc;
use wire::{Approval, Command, Note};

use super::updates::Editor;
use super::{prompt, refusal};
use crate::cli::bridge::{Bridge, Turn};
use crate::follow::{self, Event};

const CHOICES: [(Decision, &str, PermissionOptionKind); 4] = [
    (Decision::AllowOnce, "Allow once", PermissionOptionKind::AllowOnce),
    (Decision::AllowForRun, "Allow for this run", PermissionOptionKind::AllowAlways),
    (Decision::AllowAlways, "Always allow", PermissionOptionKind::AllowAlways),
    (Decision::Deny, "Deny", PermissionOptionKind::RejectOnce),
];

pub(super) enum Order {
    Prompt(Vec<ContentBlock>, Box<Responder<PromptResponse>>),
    Cancel,
}

struct Session {
    bridge: Bridge,
    editor: Editor,
    turn: Option<Turn>,
    /// The prompts that have no answer yet.
    waiting: Vec<Responder<PromptResponse>>,
    /// How many of them have steered the run, and have not shown in its events yet.
    unseen: usize,
    stopped: bool,
    asked: Option<BoxFuture<'static, (OperationId, Decision)>>,
}

/// It ends when the sender is dropped.
pub(super) fn open(bridge: Bridge, editor: Editor) -> mpsc::UnboundedSender<Order> {
    let (sender, mut orders) = mpsc::unbounded_channel();
    let (turn, waiting, unseen, stopped, asked) = Default::default();
    let mut session = Session { bridge, editor, turn, waiting, unseen, stopped, asked };
    tokio::spawn(async move {
        loop {
            let went = tokio::select! {
                biased;
                order = orders.recv() => match order {
                    Some(Order::Prompt(prompt, responder)) => session.prompt(prompt, *responder).await,
                    Some(Order::Cancel) => session.cancel().await,
                    None => return,
                },
                Some((operation, decision)) = OptionFuture::from(session.asked.as_mut()) => session.decide(operation, decision).await,
                Some(event) = OptionFuture::from(session.turn.as_mut().map(Turn::next)) => session.take(event).await,
            };
            if let Err(failure) = went {
                session.finish(Err(failure));
            }
        }
    });
    sender
}

impl Session {
    /// A prompt that is refused fails alone.
    async fn prompt(
        &mut self,
        prompt: Vec<ContentBlock>,
        responder: Responder<PromptResponse>,
    ) -> Result<()> {
        let started = async {
            let Message { text, images } = prompt::message_of(prompt).await?;
            let images = Some(images.into_iter().map(|it| it.base64).collect());
            self.bridge
                .start(Command::Say {
                    text,
                    images,
                    conversation: Some(self.editor.conversation()),
                    agent: None,
                })
                .await
        };
        let turn = match started.await {
            Ok(turn) => turn,
            Err(failure) => {
                let _ = responder.respond_with_error(refusal(failure));
                return Ok(());
            }
        };
        // A run that is followed and has not taken this message has ended, and the rest of it is shown first.
        while let Some(earlier) = self.turn.as_mut().filter(|it| it.follower.run != turn.follower.run) {
            let event = earlier.next().await;
            if let Err(failure) = self.take(event).await {
                self.finish(Err(failure));
            }
        }
        self.unseen += usize::from(self.turn.is_some());
        self.turn.get_or_insert(turn);
        self.waiting.push(responder);
        Ok(())
    }

    async fn cancel(&mut self) -> Result<()> {
        let Some(turn) = self.turn.as_mut().filter(|_| !self.waiting.is_empty()) else { return Ok(()) };
        (self.stopped, self.asked) = (true, None);
        turn.abort("The editor cancelled it.").await
    }

    /// It may have been decided elsewhere meanwhile, and then that stands.
    async fn decide(&mut self, operation: OperationId, decision: Decision) -> Result<()> {
        self.asked = None;
        if let Some(turn) = &mut self.turn
            && let Err(failure) = turn.client.command(Command::Decide { operation, decision }).await
        {
            self.editor.remark(&crate::terminal::told(&failure));
        }
        Ok(())
    }

    async fn take(&mut self, event: Result<Event>) -> Result<()> {
        let Some(turn) = &mut self.turn else { return Ok(()) };
        match event? {
            Event::Closed(_) if self.stopped => self.finish(Ok(StopReason::Cancelled)),
            Event::Closed(closing) => match follow::outcome(closing, false) {
                Err(failure) if failure.code == Code::Cancelled => {
                    self.editor.words(&crate::terminal::told(&failure), true);
                    self.finish(Ok(StopReason::Cancelled));
                }
                ended => self.finish(ended.map(|_| StopReason::EndTurn)),
            },
            Event::Asks(_) | Event::Question(_) | Event::Replied(_) if self.stopped => {}
            Event::Asks(approval) => self.asked = Some(ask(&self.editor, approval)),
            Event::Question(question) => {
                self.editor.words(&question, true);
                self.pause();
            }
            Event::Replied(_) => self.pause(),
            // The editor has what was typed there.
            Event::Note(Note::Arrived { by: Speaker::User, .. }) if self.unseen > 0 => self.unseen -= 1,
            event => self.editor.show(&mut turn.client, &turn.follower.run, event).await?,
        }
        Ok(())
    }

    /// A reply from before the newest prompt does not answer it.
    fn pause(&mut self) {
        if self.unseen == 0 {
            self.answer(&Ok(StopReason::EndTurn));
        }
    }

    fn finish(&mut self, end: Result<StopReason>) {
        self.editor.end_calls();
        if let Some(failure) = end.as_ref().err().filter(|_| self.waiting.is_empty()) {
            self.editor.words(&crate::terminal::told(failure), true);
        }
        self.answer(&end);
        (self.turn, self.unseen, self.stopped, self.asked) = Default::default();
    }

    /// An editor that has gone is noticed where its messages are read.
    fn answer(&mut self, end: &Result<StopReason>) {
        for responder in self.waiting.drain(..) {
            self.editor.mid_reply = false;
            let _ = responder.respond_with_result(end.clone().map(PromptResponse::new).map_err(refusal));
        }
    }
}

/// Anything but a choice that was offered denies it.
fn ask(editor: &Editor, approval: Approval) -> BoxFuture<'static, (OperationId, Decision)> {
    let options =
        CHOICES.map(|(decision, name, kind)| PermissionOption::new(kernel::name_of(&decision), name, kind));
    let request =
        RequestPermissionRequest::new(editor.session.clone(), editor.to_approve(&approval), options.into());
    let answered = editor.connection.send_request(request).block_task();
    Box::pin(async move {
        let decision = match answered.await {
            Ok(RequestPermissionResponse { outcome: RequestPermissionOutcome::Selected(chosen), .. }) => {
                kernel::from_name(&chosen.option_id.0).ok()
            }
            _ => None,
        };
        (approval.operation, decision.unwrap_or(Decision::Deny))
    })
}
