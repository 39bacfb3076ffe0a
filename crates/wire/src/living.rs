//! Sources, events, promises, channels and effects.

use kernel::channel::EffectState;
use kernel::episode::{Duty, EpisodeState};
use kernel::event::{EventState, FiringOutcome, Trigger};
use kernel::run::Who;
use kernel::{
    AgentId, ChannelId, ConcernId, ConversationId, EpisodeId, Locator, Millis, OperationId, RunId, Seq,
    SourceId, SubscriptionId,
};

use crate::values;

values! {
    /// An alarm, a schedule, a file watch or a webhook.
    pub struct Source {
        pub id: SourceId,
        pub agent: AgentId,
        pub trigger: Trigger,
        /// What the agent is to do when it fires.
        pub task: String,
        pub made_by: Who,
        /// Why it is paused, if it is.
        pub paused: Option<String>,
        /// The next five firings.
        pub next: Vec<Millis>,
        pub last: Option<Millis>,
        /// Where a webhook's requests go.
        pub url: Option<String>,
        /// The function or blueprint that its events call.
        pub call: Option<String>,
        pub subscriptions: Vec<Subscription>,
        /// The last five firings, newest first.
        pub firings: Vec<Firing>,
        /// When a schedule fires.
        pub rule: Option<Rule>,
        /// Absent while nothing is known to be wrong with it.
        pub fault: Option<SourceFault>,
    }

    pub enum SourceFault {
        /// A webhook refuses every request until the secret of this name is set again.
        MissingSecret(String),
        /// Its latest run has failed.
        Failing,
    }

    pub struct Rule {
        /// In English, without the time zone.
        pub words: String,
        /// Absent if only its cron line can say it.
        pub repeat: Option<Repeat>,
    }

    /// A `time` is the time of day, as `08:00`.
    pub enum Repeat {
        Every { minutes: u32 },
        /// Monday is 1, and Sunday 7.
        Weekly { days: Vec<u8>, time: String },
        /// With no day, on the last.
        Monthly { day: Option<u8>, time: String },
    }

    /// What a source would do if it were added now.
    pub struct Forecast {
        pub rule: Option<Rule>,
        /// The next five firings.
        pub next: Vec<Millis>,
    }

    pub struct Firing {
        pub due: Millis,
        pub run: Option<RunId>,
        /// Absent while it is being dealt with.
        pub outcome: Option<FiringOutcome>,
        /// Why the agent gave no answer.
        pub reason: Option<String>,
        pub remedy: Option<kernel::Remedy>,
        /// The start of its run's reply.
        pub reply: Option<String>,
        pub conversation: Option<ConversationId>,
    }

    pub struct Subscription {
        pub id: SubscriptionId,
        /// The conversation that the events wake.
        pub conversation: ConversationId,
        /// Only events of this type.
        pub kind: Option<String>,
        /// Only events whose payload holds this text.
        pub matching: Option<String>,
    }

    pub struct EventsAnswer {
        pub events: Vec<Event>,
        pub before: Option<Seq>,
    }

    pub struct Event {
        pub at: Seq,
        /// The id of a source or a channel.
        pub source: String,
        /// It grows each time that the source is changed.
        pub epoch: u32,
        pub sequence: u64,
        pub key: String,
        pub kind: String,
        pub occurred: Option<Millis>,
        pub received: Millis,
        pub recorded: Millis,
        pub expires: Option<Millis>,
        pub state: EventState,
        /// The run that it went to.
        pub run: Option<RunId>,
        /// The start of the payload.
        pub head: String,
        pub payload: Locator,
    }

    /// What the agent has taken on, and what it keeps in mind.
    pub struct PromisesAnswer {
        /// The open ones, then the 50 that closed last.
        pub episodes: Vec<Episode>,
        pub concerns: Vec<Concern>,
        pub questions: Vec<OpenQuestion>,
    }

    pub struct Episode {
        pub id: EpisodeId,
        pub purpose: String,
        pub state: EpisodeState,
        pub conversation: ConversationId,
        /// The episode that it was split from, or handed over by.
        pub parent: Option<EpisodeId>,
        pub opened: Millis,
        /// When it lapses, if it is still open then.
        pub deadline: Millis,
        pub closed: Option<Millis>,
        pub reason: Option<String>,
        pub responsibilities: Vec<Responsibility>,
    }

    pub struct Responsibility {
        pub id: Seq,
        pub duty: Duty,
        pub what: String,
        pub source: Option<SourceId>,
        /// The line that records the fact that closed it.
        pub closed_by: Option<Seq>,
        /// It was closed because its source was removed. That is not success.
        pub withdrawn: bool,
    }

    pub struct Concern {
        pub id: ConcernId,
        pub text: String,
        /// When the agent will think about it again.
        pub revisit: Option<Millis>,
    }

    /// A question that a run waits to have answered. A message in its conversation answers it.
    pub struct OpenQuestion {
        pub run: RunId,
        pub conversation: ConversationId,
        pub text: String,
        pub until: Millis,
    }

    pub struct ChannelsAnswer {
        pub channels: Vec<Channel>,
        pub kinds: Vec<String>,
        /// How each of those is set up.
        pub setups: Vec<ChannelKind>,
    }

    pub struct ChannelKind {
        pub name: String,
        pub title: String,
        /// What to do at the service, with `code` in backticks.
        pub steps: Vec<String>,
        /// A text for those steps to paste.
        pub to_paste: Option<String>,
        pub fields: Vec<ChannelField>,
        /// Among `listens`, `hook`, `buttons`, `edits`, `typing`, `threads` and `voice`.
        pub abilities: Vec<String>,
    }

    /// A setting or a secret, which `set_channel` takes by this name.
    pub struct ChannelField {
        pub name: String,
        pub label: String,
        pub about: String,
        pub form: FieldForm,
        pub required: bool,
    }

    pub enum FieldForm {
        Text,
        Url,
        Switch,
        Secret,
    }

    pub struct Channel {
        pub id: ChannelId,
        pub name: String,
        pub kind: String,
        pub url: Option<String>,
        /// The name of the agent that its chats reach.
        pub agent: String,
        /// The name of the secret that holds its `key`. It is empty if it has none.
        pub secret: String,
        /// The names of all its secrets, by the field that each was given in.
        #[serde(default)]
        pub secrets: std::collections::BTreeMap<String, String>,
        pub settings: std::collections::BTreeMap<String, String>,
        /// It neither listens nor sends.
        pub paused: bool,
        /// Messages that are stored, and wait for their files or for more pieces.
        pub arriving: u32,
        /// Notices, and messages that belong to no chat, go here.
        pub notifies: bool,
        pub accounts: Vec<Account>,
        /// Absent if it does not listen, or no host is running.
        pub health: Option<Health>,
    }

    /// An account that has been paired. It speaks as the owner.
    pub struct Account {
        pub account: String,
        pub name: String,
        pub paired: Millis,
    }

    pub enum Health {
        Listening { name: String },
        /// It keeps trying.
        Degraded { reason: String, remedy: Option<kernel::Remedy> },
    }

    #[derive(Default)]
    pub struct NewChannel {
        /// The default is `kind`.
        pub name: Option<String>,
        /// One of the `kinds` that the query `channels` gives.
        pub kind: String,
        /// It neither listens nor sends until it is started.
        #[serde(default)]
        pub paused: bool,
        /// Its kind's fields, such as `url` and `key`. A switch is true or false, and the others are text.
        #[serde(flatten)]
        pub values: serde_json::Map<String, serde_json::Value>,
    }

    /// Something that was to happen outside.
    pub struct OutwardEffect {
        pub operation: OperationId,
        pub run: RunId,
        pub tool: String,
        pub subject: Option<String>,
        pub state: EffectState,
        /// Why it waits, has failed or is unknown.
        pub reason: Option<String>,
        pub t: Millis,
        /// Who settled it, after it had been unknown.
        pub settled_by: Option<Who>,
        pub can_look_up: bool,
    }
}
