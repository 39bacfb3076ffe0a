//! Every setting: its type, its default, and who may override it.

use kernel::fail;

use crate::Result;

pub(crate) struct Definition {
    pub key: &'static str,
    pub kind: Kind,
    /// JSON. A default of null means that the setting may be `none`; so may every budget.
    pub default: &'static str,
    pub scopes: &'static [&'static str],
    /// The tightest value along the scopes binds. Otherwise the narrowest scope does.
    pub limit: bool,
    pub description: &'static str,
}

pub(crate) enum Kind {
    Dollars,
    Count { min: u64, max: u64 },
    Choice(&'static [&'static str]),
    Set(&'static [&'static str]),
    Name,
    Policy,
    Model,
    Channel,
    TimeZone,
    Address,
    Origin,
    Folder,
    Url,
}

const HOME: &[&str] = &["home"];
const AGENT: &[&str] = &["home", "agent"];
const MIND: &[&str] = &["home", "agent", "mind"];
const EPISODE: &[&str] = &["home", "agent", "mind", "episode"];
const TASK: &[&str] = &["home", "agent", "mind", "episode", "task"];
const RUN: &[&str] = &["home", "agent", "mind", "request", "run"];
const ANY_COUNT: Kind = Kind::Count { min: 0, max: 1 << 50 };

const fn preference(
    key: &'static str,
    kind: Kind,
    default: &'static str,
    scopes: &'static [&'static str],
    description: &'static str,
) -> Definition {
    Definition { key, kind, default, scopes, limit: false, description }
}

const fn limit(
    key: &'static str,
    kind: Kind,
    default: &'static str,
    scopes: &'static [&'static str],
    description: &'static str,
) -> Definition {
    Definition { key, kind, default, scopes, limit: true, description }
}

#[rustfmt::skip]
pub(crate) const ALL: &[Definition] = &[
    preference("model.default", Kind::Model, "null", RUN, "The model that agents think with."),
    preference("model.fallback", Kind::Model, "null", MIND, "The model to try when every attempt at the first one has failed."),
    preference("model.embedding", Kind::Model, "null", HOME, "The model that makes vectors for retrieval. A change prepares every provider anew."),
    preference("model.transcription", Kind::Model, "null", MIND, "The model that turns recordings into text."),
    preference("model.speech", Kind::Model, "null", MIND, "The model that speaks replies."),
    preference("model.voice", Kind::Name, r#""alloy""#, MIND, "The speech model's name for the voice to use."),
    preference("model.effort", Kind::Choice(&["low", "medium", "high"]), "null", RUN, "How hard a reasoning model thinks. With none, its vendor decides."),
    preference("model.compact_tokens", Kind::Count { min: 2000, max: 100_000_000 }, "120000", MIND, "The size at which a conversation is compacted, if the model's context holds that much."),
    preference("model.attempts", Kind::Count { min: 1, max: 100 }, "5", MIND, "How often one call is tried on one model, across restarts too."),
    limit("budget.day.usd", Kind::Dollars, "10", MIND, "Dollars a day. It cannot bind a model with no known price."),
    limit("budget.day.tokens", ANY_COUNT, "50000000", MIND, "Tokens a day, input and output together."),
    limit("budget.day.calls", ANY_COUNT, "20000", MIND, "Model calls a day."),
    limit("budget.episode.usd", Kind::Dollars, "null", EPISODE, "Dollars for one episode, over all its runs and days."),
    limit("budget.episode.tokens", ANY_COUNT, "null", EPISODE, "Tokens for one episode."),
    limit("budget.episode.calls", ANY_COUNT, "null", EPISODE, "Model calls for one episode."),
    limit("budget.task.usd", Kind::Dollars, "null", TASK, "Dollars for one task, over all the runs that claim it."),
    limit("budget.task.tokens", ANY_COUNT, "null", TASK, "Tokens for one task."),
    limit("budget.task.calls", ANY_COUNT, "null", TASK, "Model calls for one task."),
    limit("budget.run.usd", Kind::Dollars, "null", RUN, "Dollars for one run, with all the runs that it starts."),
    limit("budget.run.tokens", ANY_COUNT, "null", RUN, "Tokens for one run."),
    limit("budget.run.calls", ANY_COUNT, "null", RUN, "Model calls for one run."),
    limit("budget.background.usd", Kind::Dollars, "3", HOME, "Dollars a day for runs that no person's message started. Unless set, each share is at most half the day's limit."),
    limit("budget.background.tokens", ANY_COUNT, "10000000", HOME, "Tokens a day for those runs."),
    limit("budget.background.calls", ANY_COUNT, "2000", HOME, "Model calls a day for those runs."),
    limit("budget.maintenance.usd", Kind::Dollars, "3", AGENT, "Dollars for one birth, migration or repair."),
    limit("budget.maintenance.calls", ANY_COUNT, "20", AGENT, "Model calls for one birth, migration or repair, with those of its trials."),
    preference("learning.level", Kind::Choice(&["off", "low", "medium", "high"]), r#""off""#, AGENT, "How much an agent may do by itself to improve."),
    preference("maintenance.migrate", Kind::Choice(&["ask", "auto"]), r#""ask""#, AGENT, "Whether an upgrade that changes the program interface begins a migration by itself."),
    preference("maintenance.default_program", Kind::Choice(&["follow", "keep"]), r#""follow""#, AGENT, "Whether an agent on the default program gets that of a new release."),
    limit("budget.unanswered.wakes", Kind::Count { min: 1, max: 1_000_000_000 }, "100", AGENT, "How often a source may wake the agent with no message from anyone, before it is paused."),
    limit("budget.request.calls", Kind::Count { min: 1, max: 1000 }, "10", AGENT, "Model calls for a request before the agent accepts it as an episode."),
    limit("budget.concurrency", Kind::Count { min: 1, max: 100_000 }, "1024", AGENT, "Operations in flight at once. Others wait their turn."),
    limit("budget.queue", Kind::Count { min: 1, max: 1_000_000 }, "4096", AGENT, "Active runs at once. A run beyond it ends as `limit`."),
    limit("delegation.depth", Kind::Count { min: 0, max: 8 }, "3", MIND, "How deep delegates may be nested. With 0, there are none."),
    limit("delegation.fan_out", Kind::Count { min: 1, max: 32 }, "8", MIND, "Delegates that one run may have at work at once."),
    preference("retrieval.memory", Kind::Policy, "null", AGENT, "The providers that search memory. With none, all of them in parallel."),
    preference("retrieval.materials", Kind::Policy, "null", AGENT, "The providers for a search of materials alone."),
    preference("retrieval.catalogue", Kind::Policy, "null", AGENT, "The providers that search the catalogue."),
    preference("retention.days", Kind::Count { min: 0, max: 36_500 }, "null", HOME, "A conversation that has been still for longer is erased. What was remembered from it stays."),
    preference("search.provider", Kind::Choice(&["searxng", "brave"]), "null", AGENT, "Who searches the web. Brave takes the secret BRAVE_API_KEY."),
    preference("search.url", Kind::Origin, "null", AGENT, "The origin of the search provider. SearXNG needs one."),
    preference("checkpoints", Kind::Choice(&["on", "off"]), r#""on""#, AGENT, "Whether changes to the workspace are committed, so that they can be seen and undone."),
    limit("cache.seconds", Kind::Count { min: 0, max: 86_400 }, "0", AGENT, "How long a fetched page may be used again without a new request."),
    limit("isolation.require", Kind::Set(&["files", "network", "processes", "resources"]), r#"["files","network","processes"]"#, AGENT, "What an environment must enforce before a command runs in it."),
    preference("isolation.environment", Kind::Choice(&["builtin", "bubblewrap", "unconfined"]), "null", AGENT, "The only environment to use. With none, the first that enforces enough."),
    limit("isolation.memory_mib", Kind::Count { min: 16, max: 1 << 24 }, "4096", AGENT, "Memory for one command, where that can be enforced."),
    limit("isolation.processes", Kind::Count { min: 8, max: 1 << 20 }, "1024", AGENT, "Processes and threads for one command, where that can be enforced."),
    preference("tools.wait_seconds", Kind::Count { min: 1, max: 86_400 }, "120", AGENT, "How long a model waits for a command before it is given a reference and goes on."),
    preference("evaluation.repeats", Kind::Count { min: 1, max: 100 }, "5", AGENT, "How often a comparison runs each case, on each side."),
    preference("evaluation.margin", Kind::Count { min: 0, max: 50 }, "10", AGENT, "The points of pass rate that a candidate may be worse by, and still meet."),
    preference("evaluation.confidence", Kind::Count { min: 80, max: 99 }, "95", AGENT, "How sure a verdict must be, in percent."),
    preference("evaluation.judge", Kind::Model, "null", AGENT, "The model that judges cases which ask for it. With none, the agent's own."),
    preference("evaluation.parallel", Kind::Count { min: 1, max: 32 }, "2", AGENT, "The cases that an evaluation runs at once."),
    preference("evaluation.attempt_calls", Kind::Count { min: 1, max: 100_000 }, "200", AGENT, "The model calls after which an attempt at a case has failed."),
    preference("evaluation.attempt_seconds", Kind::Count { min: 1, max: 86_400 }, "1800", AGENT, "The real time after which an attempt at a case has failed."),
    limit("adoption.gate", Kind::Set(&["program", "skill", "instructions", "know_how", "setting", "model"]), "[]", AGENT, "The kinds of change that need a verdict of meets before they are adopted."),
    preference("notify.channel", Kind::Channel, "null", HOME, "The channel for notices, and for messages that belong to no chat."),
    preference("backup.folder", Kind::Folder, "null", HOME, "Where a running host keeps scheduled backups. With none, it makes none."),
    preference("backup.hours", Kind::Count { min: 1, max: 8760 }, "24", HOME, "The time from one scheduled backup to the next."),
    preference("backup.keep", Kind::Count { min: 1, max: 10_000 }, "7", HOME, "How many scheduled backups are kept. Older ones are deleted."),
    preference("traces.url", Kind::Url, "null", HOME, "An OTLP/HTTP receiver for OpenTelemetry traces. With none, none are sent."),
    preference("traces.text", Kind::Choice(&["on", "off"]), r#""off""#, HOME, "Whether traces hold messages, and the arguments and results of tools."),
    preference("server.listen", Kind::Address, r#""127.0.0.1:7117""#, HOME, "Where the host listens, from its next start."),
    preference("server.public_origin", Kind::Origin, "null", HOME, "The address that browsers use behind a reverse proxy, such as https://abide.example.com."),
    preference("time_zone", Kind::TimeZone, r#""UTC""#, HOME, "The owner's time zone, by which a budget's day begins. A new home takes the machine's."),
];

pub(crate) fn find(key: &str) -> Result<&'static Definition> {
    match ALL.iter().find(|definition| definition.key.eq_ignore_ascii_case(key.trim())) {
        Some(definition) => Ok(definition),
        None => fail!(NotFound, "There is no setting {key:?}. `abide config list` shows them."),
    }
}
