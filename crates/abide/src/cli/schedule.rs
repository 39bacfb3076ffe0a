//! `abide schedule`.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use kernel::event::Trigger;
use kernel::{Millis, fail, name_of};
use runtime::Result;
use wire::{Answer, Command as Wire, Event, Query, Source, SourceFault};

use super::input;
use super::session::Session;
use crate::{answer, terminal};

const EXAMPLES: &str = "Examples:
  abide schedule add 'Send me the headlines' --cron '0 8 * * MON-FRI'
  abide schedule add 'Remind me to call Dana' --at 10m
  abide schedule add 'Tell me what failed' --cron '*/5 * * * *' --check 'grep -c ERROR app.log'
  abide schedule add 'File the new scans' --watch scans
  abide schedule add 'Review the push' --webhook GITHUB_HOOK";

#[derive(clap::Subcommand)]
pub enum Command {
    /// List them, with their next firings
    List,
    /// Add one
    #[command(after_help = EXAMPLES, group = clap::ArgGroup::new("kind").args(["at", "cron", "watch", "webhook"]).required(true))]
    Add {
        /// What the agent is to do
        task: String,
        #[command(flatten)]
        when: When,
        /// The conversation that it wakes [default: a new one]
        #[arg(long, value_name = "ID")]
        conversation: Option<String>,
        /// Whom it wakes: an agent, or AGENT/MIND [default: the first agent]
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
        /// Call this function or blueprint instead, with no model
        #[arg(long, value_name = "NAME", conflicts_with = "conversation")]
        call: Option<String>,
    },
    /// Change what is given, and keep the rest
    Edit {
        source: String,
        #[arg(long)]
        task: Option<String>,
        #[command(flatten)]
        when: When,
    },
    /// Stop it from firing
    Pause { source: String },
    /// Let it fire again
    Resume { source: String },
    /// Fire an alarm or a schedule now
    Fire { source: String },
    /// Remove it
    Remove { source: String },
    /// Send its events to another conversation too
    Subscribe {
        source: String,
        /// [default: a new one]
        #[arg(long, value_name = "ID")]
        conversation: Option<String>,
        /// Only events of this type
        #[arg(long = "type", value_name = "TYPE")]
        kind: Option<String>,
        /// Only events whose payload holds this text
        #[arg(long, value_name = "TEXT")]
        matching: Option<String>,
    },
    /// End a subscription; `list --json` shows their ids
    Unsubscribe { subscription: String },
    /// List the latest events
    Events { source: Option<String> },
}

#[derive(clap::Args)]
pub struct When {
    /// Once: after a span such as 10m, or at a time
    #[arg(long, value_name = "TIME", value_parser = input::time)]
    at: Option<Millis>,
    /// Again and again: minute, hour, day of the month, month, day of the week; or '@every 45m'
    #[arg(long, value_name = "LINE")]
    cron: Option<String>,
    /// When this file or folder of the workspace changes
    #[arg(long, value_name = "PATH")]
    watch: Option<String>,
    /// When a request arrives that is signed with this secret
    #[arg(long, value_name = "SECRET")]
    webhook: Option<String>,
    /// The schedule's time zone [default: the setting time_zone]
    #[arg(long, value_name = "ZONE")]
    time_zone: Option<String>,
    /// The schedule does not fire before this
    #[arg(long, value_name = "TIME", value_parser = input::time)]
    starts: Option<Millis>,
    /// Make up nothing that was missed while the host was down
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    skip_missed: Option<bool>,
    /// Run this at each firing, and wake the agent only if its output has changed
    #[arg(long, value_name = "COMMAND")]
    check: Option<String>,
    /// Let the check ask for the network
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    network: Option<bool>,
    /// The most requests that the webhook takes in a minute
    #[arg(long, value_name = "N")]
    per_minute: Option<u32>,
}

impl When {
    /// The trigger that these flags make of `old`, or make anew.
    fn onto(mut self, old: Option<Trigger>) -> Result<Trigger> {
        let trigger = match old {
            Some(Trigger::Alarm { at }) => Trigger::Alarm { at: self.at.take().unwrap_or(at) },
            Some(Trigger::Watch { path }) => Trigger::Watch { path: self.watch.take().unwrap_or(path) },
            Some(Trigger::Webhook { secret, per_minute }) => Trigger::Webhook {
                secret: self.webhook.take().unwrap_or(secret),
                per_minute: self.per_minute.take().or(per_minute),
            },
            Some(Trigger::Schedule { cron, time_zone, starts, skip_missed, check, network }) => {
                Trigger::Schedule {
                    cron: self.cron.take().unwrap_or(cron),
                    time_zone: self.time_zone.take().or(time_zone),
                    starts: self.starts.take().or(starts),
                    skip_missed: self.skip_missed.take().unwrap_or(skip_missed),
                    check: self.check.take().or(check).filter(|command| !command.is_empty()),
                    network: self.network.take().unwrap_or(network),
                }
            }
            None => {
                let blank = match (&self.at, &self.watch, &self.webhook) {
                    (Some(_), ..) => Trigger::Alarm { at: 0 },
                    (_, Some(_), _) => Trigger::Watch { path: String::new() },
                    (.., Some(_)) => Trigger::Webhook { secret: String::new(), per_minute: None },
                    _ => Trigger::Schedule {
                        cron: String::new(),
                        time_zone: None,
                        starts: None,
                        skip_missed: false,
                        check: None,
                        network: false,
                    },
                };
                return self.onto(Some(blank));
            }
        };
        let Self {
            at: None,
            cron: None,
            watch: None,
            webhook: None,
            time_zone: None,
            starts: None,
            skip_missed: None,
            check: None,
            network: None,
            per_minute: None,
        } = self
        else {
            fail!(
                Invalid,
                "One of those flags does not go with a source of the kind {}. `--help` says which do.",
                trigger.kind()
            );
        };
        Ok(trigger)
    }
}

impl Command {
    pub async fn run(self, session: &mut Session) -> Result<()> {
        let change = |source: String, trigger, task, paused| Wire::ChangeSource {
            source: source.into(),
            trigger,
            task,
            paused,
        };
        let command = match self {
            Self::List => return session.show(Query::Sources, list).await,
            Self::Events { source } => {
                return session.show(Query::Events { source, before: None }, events).await;
            }
            Self::Fire { source } => {
                return session.change(Wire::FireSource { source: source.into() }, "Fired.").await;
            }
            Self::Remove { source } => {
                return session
                    .remove(
                        wire::Thing::Source(source.clone().into()),
                        Wire::RemoveSource { source: source.into() },
                        "Removed.",
                    )
                    .await;
            }
            Self::Unsubscribe { subscription } => {
                return session
                    .change(Wire::Unsubscribe { subscription: subscription.into() }, "Unsubscribed.")
                    .await;
            }
            Self::Add { task, when, conversation, agent, call } => Wire::AddSource {
                call,
                agent,
                trigger: when.onto(None)?,
                task,
                conversation: conversation.map(Into::into),
                paused: None,
            },
            Self::Pause { source } => change(source, None, None, Some(true)),
            Self::Resume { source } => change(source, None, None, Some(false)),
            Self::Subscribe { source, conversation, kind, matching } => Wire::Subscribe {
                source: source.into(),
                conversation: conversation.map(Into::into),
                kind,
                matching,
            },
            Self::Edit { source, task, when } => {
                let sources =
                    answer!(session.query(Query::Sources).await?, Answer::Sources { sources } => sources);
                let old = sources
                    .into_iter()
                    .find(|old| old.id.0 == source)
                    .map(|old| when.onto(Some(old.trigger)));
                change(source, old.transpose()?, task, None)
            }
        };
        let changed = session.command(command).await?;
        session.print(changed, |changed| {
            let source = answer!(changed, Answer::Source(source) => source);
            terminal::line(&source.id.0);
            terminal::remark(format!("{}: {}", rule(&source), outlook(&source, 3)));
            Ok(())
        })?;
        session.warn_unless_lasting();
        Ok(())
    }
}

fn rule(source: &Source) -> String {
    match &source.trigger {
        Trigger::Alarm { .. } => "Once".into(),
        Trigger::Schedule { cron, time_zone, check, .. } => format!(
            "{}{}, {} ({cron})",
            source.rule.as_ref().map_or("", |rule| rule.words.as_str()),
            if check.is_some() { ", if changed" } else { "" },
            time_zone.as_deref().unwrap_or_default(),
        ),
        Trigger::Watch { path } => format!("Watch {path}"),
        Trigger::Webhook { secret, .. } => format!("Webhook {secret}"),
    }
}

/// On a schedule's own clock, or else on this machine's.
fn time(source: &Source, at: Millis) -> String {
    let zone = match &source.trigger {
        Trigger::Schedule { time_zone: Some(zone), .. } => TimeZone::get(zone).ok(),
        _ => None,
    };
    let at = Timestamp::from_millisecond(at).unwrap_or_default();
    at.to_zoned_datetime(zone.unwrap_or_else(TimeZone::system)).strftime("%a %Y-%m-%d %H:%M %Z").to_string()
}

fn outlook(source: &Source, firings: usize) -> String {
    match (&source.paused, &source.fault, &source.url, &source.trigger) {
        (Some(reason), ..) => format!("paused: {reason}"),
        (_, Some(SourceFault::MissingSecret(name)), ..) => format!("never, until: abide secret set {name}"),
        (.., Some(url), _) => format!("POST {url}"),
        (.., Trigger::Watch { .. }) => "at each change".into(),
        _ => source.next.iter().take(firings).map(|&at| time(source, at)).collect::<Vec<_>>().join(", "),
    }
}

fn list(answer: Answer) -> Result<()> {
    let row = |source: Source| {
        [
            source.id.to_string(),
            rule(&source),
            outlook(&source, 1),
            source
                .firings
                .iter()
                .find_map(|it| it.outcome)
                .map_or(String::new(), |outcome| name_of(&outcome).replace('_', " ")),
            source.made_by.to_string(),
            terminal::brief(&source.task, 60),
        ]
    };
    let sources = answer!(answer, Answer::Sources { sources } => sources);
    terminal::table(
        ["id", "when", "next", "last", "by", "task"],
        sources.iter().cloned().map(row),
        "None. Ask the agent, or see `abide schedule add --help`.",
    );
    for source @ Source { id, firings, .. } in &sources {
        if let Some((firing, reason)) = firings.iter().find_map(|it| Some((it, it.reason.as_ref()?))) {
            let told = format!("{id} at {}: {}", time(source, firing.due), terminal::brief(reason, 300));
            terminal::line(terminal::cured(&told, firing.remedy.as_ref()));
        }
    }
    Ok(())
}

fn events(answer: Answer) -> Result<()> {
    let row = |event: Event| {
        [
            terminal::time(event.recorded),
            event.source,
            event.kind,
            name_of(&event.state),
            event.run.map(|run| run.0).unwrap_or_default(),
            terminal::brief(&event.head, 50),
        ]
    };
    terminal::table(
        ["recorded", "source", "type", "state", "run", "payload"],
        answer!(answer, Answer::Events(all) => all.events).into_iter().map(row),
        "No events.",
    );
    Ok(())
}
