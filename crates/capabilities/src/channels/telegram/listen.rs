//! Long polling. Telegram keeps an update until a later poll confirms it, so nothing is stored here.

use std::time::Duration;

use kernel::channel::{Heard, Incoming};
use kernel::{Failure, Millis};
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;
use tokio::time::{Instant, sleep, sleep_until};

use super::api::{Api, Fault};
use super::update::{Message, Press, Update, User};
use crate::channels::{File, Inbox, Standing};

const POLL_SECONDS: u64 = 50;
/// After a fault, a poll that lasts this long shows that it has passed.
const TRIAL_SECONDS: u64 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

const COMMANDS: [(&str, &str); 6] = [
    ("new", "Start a new conversation"),
    ("model", "Show or change the model"),
    ("status", "Show what is going on"),
    ("cost", "Show what has been spent"),
    ("compact", "Summarise the conversation so far"),
    ("stop", "Stop the work in this chat"),
];

pub async fn listen(api: &Api<'_>, inbox: &Inbox) {
    let mut health = Health { inbox, reported: None, pause: FIRST_PAUSE };
    let bot: User = loop {
        match api.call("getMe", &json!({})).await {
            Ok(bot) => break bot,
            Err(fault) => health.back_off(fault).await,
        }
    };
    let commands = COMMANDS.map(|(name, about)| json!({ "command": name, "description": about }));
    api.attempt("setMyCommands", &json!({ "commands": commands })).await;
    let mut poller = Poller { api, inbox, bot, offset: None };
    loop {
        let seconds = match health.reported {
            None => 0,
            Some(Err(_)) => TRIAL_SECONDS,
            Some(Ok(_)) => POLL_SECONDS,
        };
        match poller.poll(seconds).await {
            Ok(()) => health.well(&poller.bot),
            Err(fault) => health.back_off(fault).await,
        }
    }
}

struct Health<'a> {
    inbox: &'a Inbox,
    reported: Option<Result<String, Failure>>,
    pause: Duration,
}

impl Health<'_> {
    fn well(&mut self, bot: &User) {
        // Two pollers take turns to win, so one good poll does not end the back-off.
        if matches!(self.reported, Some(Ok(_))) {
            self.pause = FIRST_PAUSE;
        }
        self.report(Ok(format!("@{}", bot.username)));
    }

    async fn back_off(&mut self, fault: Fault) {
        self.report(Err(fault.failure));
        sleep(self.pause.max(fault.retry_after.unwrap_or_default())).await;
        self.pause = LONGEST_PAUSE.min(self.pause * 2);
    }

    fn report(&mut self, health: Result<String, Failure>) {
        if self.reported.as_ref() != Some(&health) {
            self.reported = Some(health.clone());
            (self.inbox.health)(health);
        }
    }
}

struct Poller<'a> {
    api: &'a Api<'a>,
    inbox: &'a Inbox,
    bot: User,
    /// Confirms every earlier update.
    offset: Option<i64>,
}

impl Poller<'_> {
    async fn poll(&mut self, seconds: u64) -> Result<(), Fault> {
        #[derive(Deserialize)]
        struct Numbered {
            update_id: i64,
        }
        let mut fields = json!({ "timeout": seconds, "allowed_updates": ["message", "callback_query"] });
        if let Some(offset) = self.offset {
            fields["offset"] = offset.into();
        }
        let began = Instant::now();
        // Each is read alone, so one that makes no sense is passed over.
        let updates: Vec<Box<RawValue>> = self.api.call("getUpdates", &fields).await?;
        // It has done its work. After a quiet week ids start anew, perhaps below it.
        self.offset = None;
        for update in updates {
            let Ok(Numbered { update_id }) = serde_json::from_str(update.get()) else { continue };
            let key = format!("{}:{update_id}", self.bot.id);
            match serde_json::from_str(update.get()) {
                Ok(Update { message: Some(message), .. }) => self.hear(key, &message).await?,
                Ok(Update { callback_query: Some(press), .. }) => self.choose(key, press).await?,
                _ => {}
            }
            self.offset = Some(update_id.saturating_add(1));
        }
        // A server that does not hold a poll open must not make this loop spin.
        if self.offset.is_none() {
            sleep_until(began + Duration::from_secs(seconds.min(1))).await;
        }
        Ok(())
    }

    async fn hear(&self, key: String, message: &Message) -> Result<(), Failure> {
        let (Some(from), Some(mut text)) = (message.sender(), message.text_for(&self.bot)) else {
            return Ok(());
        };
        let mut file = None;
        if let Some((attached, name, kind)) = message.attachment()
            && (self.inbox.standing)(from.id.to_string()).await? != Standing::Stranger
        {
            match self.api.download(&attached.file_id, attached.file_size).await {
                Ok(bytes) => file = Some(File { name: name.into(), bytes, kind }),
                Err(why) => text = format!("{text}\n[The file {name} did not arrive. {why}]").trim().into(),
            }
        }
        let sent = Some(Millis::from(message.date) * 1000);
        (self.inbox.receive)(Incoming { sent, ..message.incoming(key, from, Heard::Text(text)) }, file).await
    }

    async fn choose(&self, key: String, press: Press) -> Result<(), Failure> {
        let Press { id, from, message, data } = press;
        let standing = (self.inbox.standing)(from.id.to_string()).await?;
        (self.inbox.receive)(message.incoming(key, &from, Heard::Choice(data)), None).await?;
        // Nobody else in a group may take the buttons away from the owner.
        if standing == Standing::Owner {
            let answer = json!({ "callback_query_id": id });
            let no_buttons = json!({ "chat_id": message.chat.id, "message_id": message.message_id });
            tokio::join!(
                self.api.attempt("answerCallbackQuery", &answer),
                self.api.attempt("editMessageReplyMarkup", &no_buttons)
            );
        }
        Ok(())
    }
}
