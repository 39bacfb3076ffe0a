//! Follows a run for one chat app.

use kernel::{ConversationId, RunId, Seq};
use runtime::{ChatTrail, Result};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use wire::{Answer, Note, Query};

use crate::answer;
use crate::follow::{self, Event, Follower, Link};
use crate::server::inside::Inside;

pub(super) enum Piece {
    Text(String),
    /// Chat apps show it as reasoning, so it stays out of the reply.
    Remark(String),
    /// The reply, and the run's usage.
    End(Result<(String, Value)>),
}

pub(super) struct Relay {
    pub link: Inside,
    pub run: RunId,
    pub for_guest: bool,
    pub streams: bool,
    pub sender: mpsc::UnboundedSender<Piece>,
    pub sent: String,
    /// The last line that it has followed.
    pub seen: Seq,
}

impl Relay {
    /// A chat is known again by what its app then holds, also after a stop or a failure.
    pub async fn run(mut self, chat: Option<(ChatTrail, ConversationId)>) {
        let missed = chat.iter().flat_map(|(trail, _)| &trail.missed);
        let missed =
            String::from_iter(missed.map(|said| format!("> {}\n\n", said.trim().replace('\n', "\n> "))));
        let sender = self.sender.clone();
        let end = tokio::select! {
            end = self.follow(missed) => Some(end),
            () = sender.closed() => None,
        };
        if end.is_none() {
            // Hanging up is how a chat app's stop button works. A run that has just ended needs no stop.
            let _ = follow::abort(&mut self.link, &self.run, "The chat app hung up.").await;
        }
        if let Some((trail, conversation)) = chat {
            let held = match &end {
                _ if self.streams => self.sent,
                Some(Ok((reply, _))) => reply.clone(),
                _ => String::new(),
            };
            // If this fails, the next message begins another conversation, with all of the history.
            let _ = self.link.runtime.chat_replied(trail, conversation, held, self.seen).await;
        }
        end.into_iter().for_each(|end| drop(sender.send(Piece::End(end))));
    }

    /// An app listens only while it waits for a reply, so what it has `missed` is quoted before this one.
    async fn follow(&mut self, missed: String) -> Result<(String, Value)> {
        if !missed.is_empty() {
            self.words(missed.trim_end(), true);
        }
        let mut follower = Follower::begin(&mut self.link, self.run.clone(), self.seen).await?;
        let reply = loop {
            let event = follower.next(&mut self.link).await?;
            self.seen = follower.head();
            match event {
                Event::Words { text, fresh } => self.words(&text, fresh),
                Event::Note(Note::Remark { text, remedy, .. }) if !self.for_guest => {
                    self.send(Piece::Remark(kernel::remedy::in_words(&text, remedy.as_ref())))
                }
                Event::Asks(_) if self.for_guest => {
                    self.send(Piece::Remark("Waiting for the owner's approval.".into()))
                }
                Event::Asks(approval) => {
                    self.send(Piece::Remark(format!("{}\nAnswer in the workbench.", approval.question())))
                }
                Event::Question(question) => {
                    self.words(&question, true);
                    break question;
                }
                Event::Replied(reply) => break reply,
                Event::Closed(closing) => break follow::outcome(closing, self.for_guest)?,
                _ => {}
            }
        };
        let cost = answer!(self.link.query(Query::Run { run: self.run.clone() }).await?, Answer::Run(run) => run.cost);
        let (input, output) = (cost.input, cost.output);
        Ok((
            missed + &reply,
            json!({ "prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output }),
        ))
    }

    fn words(&mut self, text: &str, fresh: bool) {
        let text = if fresh && !self.sent.is_empty() { format!("\n\n{text}") } else { text.into() };
        self.sent += &text;
        self.send(Piece::Text(text));
    }

    /// If the app has gone, `run` sees that.
    fn send(&self, piece: Piece) {
        let _ = self.sender.send(piece);
    }
}
