//! The settings of the engine.

use kernel::isolation::{EnvironmentKind, Guarantee};
use kernel::model::Effort;
use wire::SettingGroup;

use super::definitions::{
    AGENT, ANY_COUNT, ANY_WORK, EPISODE, HOME, MIND, RUN, TASK, ValueKind, limit, preference,
};

crate::settings! {
    pub MODEL_DEFAULT: Option<String> = preference("model.default", ValueKind::Model, "null", RUN, "The model that agents think with.").titled(SettingGroup::Models, "Default model").common();
    pub MODEL_FALLBACK: Option<String> = preference("model.fallback", ValueKind::Model, "null", MIND, "The model to try when the first one fails, or keeps a call waiting.").titled(SettingGroup::Models, "Fallback model");
    pub MODEL_EFFORT: Option<Effort> = preference("model.effort", ValueKind::Choice(&["low", "medium", "high"]), "null", RUN, "How hard a reasoning model thinks. With none, its vendor decides.").titled(SettingGroup::Models, "Reasoning effort").common();
    pub MODEL_COMPACT_TOKENS: u32 = preference("model.compact_tokens", ValueKind::Count { min: 2000, max: 100_000_000 }, "120000", MIND, "The size at which a conversation is compacted, if the model's context holds that much.").titled(SettingGroup::Models, "Summarise a long chat at");
    pub MODEL_PATIENCE_MINUTES: i64 = preference("model.patience_minutes", ValueKind::Count { min: 0, max: 10_080 }, "60", MIND, "How long a call waits for a model that is busy or out of reach, across restarts too.").titled(SettingGroup::Models, "Minutes to wait for a busy model");
    pub MODEL_ATTEMPTS: Option<u32> = preference("model.attempts", ValueKind::Count { min: 1, max: 100 }, "null", MIND, "How often one call is tried on one model, in place of that wait. With none, a reply that breaks is tried 5 times.").titled(SettingGroup::Models, "Tries for one call");
    pub BUDGET_DAY_USD: Option<f64> = limit("budget.day.usd", ValueKind::Dollars, "10", MIND, "Dollars a day. A model with no known price counts at an assumed one.").titled(SettingGroup::Budgets, "Daily budget").common();
    pub BUDGET_DAY_TOKENS: Option<f64> = limit("budget.day.tokens", ANY_COUNT, "50000000", MIND, "Tokens a day, input and output together.").titled(SettingGroup::Budgets, "Tokens a day");
    pub BUDGET_DAY_CALLS: Option<f64> = limit("budget.day.calls", ANY_COUNT, "20000", MIND, "Model calls a day.").titled(SettingGroup::Budgets, "Model calls a day");
    pub BUDGET_EPISODE_USD: Option<f64> = limit("budget.episode.usd", ValueKind::Dollars, "null", EPISODE, "Dollars for one episode, over all its runs and days.").titled(SettingGroup::Budgets, "Dollars for one promise");
    pub BUDGET_EPISODE_TOKENS: Option<f64> = limit("budget.episode.tokens", ANY_COUNT, "null", EPISODE, "Tokens for one episode.").titled(SettingGroup::Budgets, "Tokens for one promise");
    pub BUDGET_EPISODE_CALLS: Option<f64> = limit("budget.episode.calls", ANY_COUNT, "null", EPISODE, "Model calls for one episode.").titled(SettingGroup::Budgets, "Model calls for one promise");
    pub BUDGET_TASK_USD: Option<f64> = limit("budget.task.usd", ValueKind::Dollars, "null", TASK, "Dollars for one task, over all the runs that claim it.").titled(SettingGroup::Budgets, "Dollars for one task");
    pub BUDGET_TASK_TOKENS: Option<f64> = limit("budget.task.tokens", ANY_COUNT, "null", TASK, "Tokens for one task.").titled(SettingGroup::Budgets, "Tokens for one task");
    pub BUDGET_TASK_CALLS: Option<f64> = limit("budget.task.calls", ANY_COUNT, "null", TASK, "Model calls for one task.").titled(SettingGroup::Budgets, "Model calls for one task");
    pub BUDGET_RUN_USD: Option<f64> = limit("budget.run.usd", ValueKind::Dollars, "null", RUN, "Dollars for one run, with all the runs that it starts.").titled(SettingGroup::Budgets, "Dollars for one run");
    pub BUDGET_RUN_TOKENS: Option<f64> = limit("budget.run.tokens", ANY_COUNT, "null", RUN, "Tokens for one run.").titled(SettingGroup::Budgets, "Tokens for one run");
    pub BUDGET_RUN_CALLS: Option<f64> = limit("budget.run.calls", ANY_COUNT, "null", RUN, "Model calls for one run.").titled(SettingGroup::Budgets, "Model calls for one run");
    pub BUDGET_GUESTS_USD: Option<f64> = limit("budget.guests.usd", ValueKind::Dollars, "2.5", HOME, "Dollars a day for the conversations in which guests speak. Unless set, each share is at most a quarter of the day's limit.").titled(SettingGroup::Budgets, "Guests' dollars a day");
    pub BUDGET_GUESTS_TOKENS: Option<f64> = limit("budget.guests.tokens", ANY_COUNT, "10000000", HOME, "Tokens a day for those conversations.").titled(SettingGroup::Budgets, "Guests' tokens a day");
    pub BUDGET_GUESTS_CALLS: Option<f64> = limit("budget.guests.calls", ANY_COUNT, "2000", HOME, "Model calls a day for those conversations.").titled(SettingGroup::Budgets, "Guests' model calls a day");
    pub BUDGET_BACKGROUND_USD: Option<f64> = limit("budget.background.usd", ValueKind::Dollars, "3", HOME, "Dollars a day for runs that no person's message started. Unless set, each share is at most half the day's limit.").titled(SettingGroup::Budgets, "Background dollars a day");
    pub BUDGET_BACKGROUND_TOKENS: Option<f64> = limit("budget.background.tokens", ANY_COUNT, "10000000", HOME, "Tokens a day for those runs.").titled(SettingGroup::Budgets, "Background tokens a day");
    pub BUDGET_BACKGROUND_CALLS: Option<f64> = limit("budget.background.calls", ANY_COUNT, "2000", HOME, "Model calls a day for those runs.").titled(SettingGroup::Budgets, "Background model calls a day");
    pub BUDGET_MAINTENANCE_USD: Option<f64> = limit("budget.maintenance.usd", ValueKind::Dollars, "3", AGENT, "Dollars for one birth, migration or repair.").titled(SettingGroup::Budgets, "Dollars for one piece of upkeep");
    pub BUDGET_MAINTENANCE_CALLS: Option<f64> = limit("budget.maintenance.calls", ANY_COUNT, "20", AGENT, "Model calls for one birth, migration or repair, with those of its trials.").titled(SettingGroup::Budgets, "Model calls for one piece of upkeep");
    pub BUDGET_REQUEST_CALLS: u32 = limit("budget.request.calls", ValueKind::Count { min: 1, max: 1000 }, "10", AGENT, "Model calls for a request before the agent accepts it as an episode.").titled(SettingGroup::Work, "Model calls before a request becomes a promise");
    pub BUDGET_CONCURRENCY: Option<f64> = limit("budget.concurrency", ValueKind::Count { min: 1, max: 100_000 }, "1024", ANY_WORK, "Operations in flight at once within the scope. Others wait their turn.").titled(SettingGroup::Work, "Calls at once");
    pub BUDGET_QUEUE: Option<f64> = limit("budget.queue", ValueKind::Count { min: 1, max: 1_000_000 }, "4096", ANY_WORK, "Active runs at once within the scope. A run beyond it ends as `limit`.").titled(SettingGroup::Work, "Runs at once");
    pub BUDGET_PAYLOAD_KIB: Option<u64> = limit("budget.payload_kib", ValueKind::Count { min: 1, max: 1 << 20 }, "null", ANY_WORK, "The size of one tool call's arguments. A larger call is refused.").titled(SettingGroup::Work, "Size of one call, in KiB");
    pub CACHE_SECONDS: i64 = limit("cache.seconds", ValueKind::Count { min: 0, max: 86_400 }, "0", AGENT, "How long a fetched page may be used again without a new request.").titled(SettingGroup::Web, "Seconds to reuse a fetched page");
    pub ISOLATION_REQUIRE: Vec<Guarantee> = limit("isolation.require", ValueKind::Set(&["files", "network", "processes", "resources"]), r#"["files","network","processes"]"#, AGENT, "What an environment must enforce before a command runs in it.").titled(SettingGroup::Commands, "Required isolation");
    pub ISOLATION_ENVIRONMENT: Option<EnvironmentKind> = preference("isolation.environment", ValueKind::Choice(&["builtin", "bubblewrap", "seatbelt", "container", "ssh", "unconfined"]), "null", AGENT, "The only environment to use. With none, the first that enforces enough.").titled(SettingGroup::Commands, "Where commands run");
    pub CONTAINER_IMAGE: Option<String> = preference("container.image", ValueKind::Text("an image's name, or the path of a root file system", operand), "null", AGENT, "The image that commands run in, if `isolation.environment` is `container`.").titled(SettingGroup::Commands, "Container image");
    pub SSH_HOST: Option<String> = preference("ssh.host", ValueKind::Text("a destination of ssh's, such as USER@HOST", operand), "null", AGENT, "The machine that commands and file tools work on, if `isolation.environment` is `ssh`.").titled(SettingGroup::Commands, "SSH machine");
    pub SSH_FOLDER: Option<String> = preference("ssh.folder", ValueKind::Text("a folder's path", path), "null", AGENT, "The workspace there, from the account's home. With none, `abide/AGENT`.").titled(SettingGroup::Commands, "SSH folder");
    pub SSH_CONFIG: Option<String> = preference("ssh.config", ValueKind::Text("a file's absolute path", |text| path(text).filter(|it| it.starts_with('/'))), "null", AGENT, "A file that ssh reads in place of `~/.ssh/config`.").titled(SettingGroup::Commands, "SSH configuration file");
    pub ISOLATION_MEMORY_MIB: u64 = limit("isolation.memory_mib", ValueKind::Count { min: 16, max: 1 << 24 }, "4096", AGENT, "Memory for one command, where that can be enforced.").titled(SettingGroup::Commands, "Memory for a command, in MiB");
    pub ISOLATION_PROCESSES: u64 = limit("isolation.processes", ValueKind::Count { min: 8, max: 1 << 20 }, "1024", AGENT, "Processes and threads for one command, where that can be enforced.").titled(SettingGroup::Commands, "Processes for a command");
    pub TOOLS_WAIT_SECONDS: i64 = preference("tools.wait_seconds", ValueKind::Count { min: 1, max: 86_400 }, "120", AGENT, "How long a model waits for a command before it is given a reference and goes on.").titled(SettingGroup::Commands, "Seconds to wait for a command");
    pub TIME_ZONE: String = preference("time_zone", ValueKind::TimeZone, r#""UTC""#, HOME, "The owner's time zone, by which a budget's day begins. A new home takes the machine's.").titled(SettingGroup::Host, "Time zone").common();
}

fn path(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty() && !text.contains(char::is_control))
}

/// A program is given it, and must not take it for an option.
fn operand(text: &str) -> Option<String> {
    path(text).filter(|text| !text.starts_with('-'))
}
