//! The host's side of a listening channel. A message is stored at once, and is acted on in its chat's lane.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use channels::{Line, Message, Standing};
use features::chats::{self, Channel, accounts, arrivals, inbound};
use kernel::ChannelId;
use kernel::channel::Urgency;
use tokio::sync::Notify;
use wire::Health;

use super::{compose, lanes};
use crate::queue::Priority;
use crate::{Result, Runtime, lock};

pub(super) struct Inbox {
    pub runtime: Arc<Runtime>,
    pub channel: ChannelId,
    pub line: Arc<Line>,
    pub arrived: Notify,
}

/// While it lives, the channel has a health and its hook is served.
struct Listening<'a>(&'a Runtime, &'a ChannelId);

impl Drop for Listening<'_> {
    fn drop(&mut self) {
        lock(&self.0.chats.listening).remove(self.1);
        lock(&self.0.chats.health).remove(self.1);
    }
}

pub(crate) async fn listen(runtime: Arc<Runtime>, channel: Channel) {
    let _listening = Listening(&runtime, &channel.id);
    let degraded = |failure: kernel::Failure| {
        let reason = runtime.vault.scrubber().text(&failure.message).into();
        report(&runtime, &channel.id, Health::Degraded { reason, remedy: failure.remedy().cloned() })
    };
    let line = loop {
        let recorded = channel.clone();
        let keys = runtime.write(move |cx| chats::listen(cx, &recorded)).await;
        match keys.and_then(|keys| super::line(&runtime, channel.clone(), &keys)) {
            Ok(line) => break line,
            Err(failure) if failure.retry => degraded(failure),
            Err(failure) => {
                degraded(failure);
                // A change of its settings or its secrets starts it anew.
                std::future::pending().await
            }
        }
        tokio::time::sleep(Duration::from_secs(5)).await;
    };
    let inbox = Arc::new(Inbox {
        runtime: runtime.clone(),
        channel: channel.id.clone(),
        line,
        arrived: Notify::new(),
    });
    lock(&runtime.chats.listening).insert(channel.id.clone(), inbox.clone());
    tokio::join!(inbox.line.listen(&*inbox, &degraded), lanes::follow(&inbox));
}

fn report(runtime: &Runtime, channel: &ChannelId, health: Health) {
    if lock(&runtime.chats.health).insert(channel.clone(), health.clone()) != Some(health) {
        runtime.health_changed();
    }
}

#[async_trait]
impl channels::Inbox for Inbox {
    async fn take(&self, mut message: Message) -> Result<()> {
        let (runtime, channel, received) = (&self.runtime, self.channel.clone(), self.runtime.now());
        let scrubber = runtime.vault.scrubber();
        let quoted = message.quote.iter_mut().map(|quote| &mut quote.text);
        quoted.chain([&mut message.text]).for_each(|text| scrubber.in_place(text));
        let incoming = compose::incoming(std::slice::from_ref(&message), &[]);
        let urgency =
            if message.files.is_empty() { inbound::urgency(&incoming.body) } else { Urgency::InOrder };
        if urgency != Urgency::Pairing && self.standing(&message.account).await? == Standing::Stranger {
            return Ok(());
        }
        if urgency != Urgency::InOrder {
            let priority = if urgency == Urgency::Stop { Priority::Control } else { Priority::Ordinary };
            return runtime
                .writer
                .submit(priority, move |cx| inbound::receive(cx, &channel, &incoming, &[], received))
                .await;
        }
        let sealed = runtime.vault.seal_unscrubbed(&store::sql::json(&message))?;
        runtime.write(move |cx| arrivals::hold(cx, &channel, &incoming, &sealed, received)).await?;
        self.arrived.notify_waiters();
        Ok(())
    }

    async fn standing(&self, account: &str) -> Result<Standing> {
        let (channel, account) = (self.channel.clone(), account.to_owned());
        Ok(match self.runtime.read(move |_, db| accounts::speaker(db, &channel, &account)).await? {
            None => Standing::Stranger,
            Some(Some(_)) => Standing::Guest,
            Some(None) => Standing::Owner,
        })
    }

    async fn chats(&self) -> Result<Vec<String>> {
        let channel = self.channel.clone();
        self.runtime.read(move |_, db| chats::addresses(db, &channel)).await
    }

    async fn undelivered(&self, key: &str, why: &str) -> Result<()> {
        // Each part of a long message but the last has its number after the operation's id.
        let part = key.rsplit_once('-').filter(|(_, number)| number.parse::<u32>().is_ok());
        let id = kernel::OperationId::from(part.map_or(key, |(id, _)| id).to_owned());
        let why = self.runtime.vault.scrubber().text(why).into_owned();
        self.runtime.write(move |cx| features::effects::undelivered(cx, &id, &why)).await
    }

    fn connected(&self, name: &str) {
        report(&self.runtime, &self.channel, Health::Listening { name: name.into() });
    }
}
