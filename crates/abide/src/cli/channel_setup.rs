//! Adding a channel. Its flags, its questions and its steps come from what its kind declares.

use channels::{Ability, Form, KINDS, Kind, Setting};
use clap::{Arg, ArgAction, ArgMatches};
use kernel::fail;
use runtime::Result;
use serde_json::{Map, Value};
use wire::{Answer, Command, NewChannel, Query, Thing};

use super::input;
use super::session::Session;
use crate::{answer, terminal};

/// The flags of every kind. Each kind refuses those of the others.
#[derive(Default)]
pub struct Settings(Map<String, Value>);

pub fn names() -> String {
    Vec::from_iter(KINDS.iter().map(|kind| kind.name)).join(", ")
}

fn settings() -> impl Iterator<Item = (&'static Kind, &'static Setting)> {
    KINDS.iter().flat_map(|kind| kind.settings.iter().map(move |setting| (*kind, setting)))
}

impl clap::Args for Settings {
    fn augment_args(command: clap::Command) -> clap::Command {
        settings().fold(command, |command, (_, setting)| {
            if command.get_arguments().any(|arg| arg.get_id() == setting.name) {
                return command;
            }
            let users = Vec::from_iter(settings().filter(|it| it.1.name == setting.name).map(|it| it.0.name));
            let about = if users.len() == 1 {
                setting.about.trim_end_matches('.')
            } else {
                "See `abide channel kinds KIND`"
            };
            let arg = Arg::new(setting.name)
                .long(setting.flag())
                .help(format!("For {}. {about}", users.join(", ")));
            command.arg(match setting.form {
                Form::Switch => arg.action(ArgAction::SetTrue),
                Form::Url => arg.value_name("URL"),
                Form::Text => arg.value_name(setting.name.to_uppercase()),
            })
        })
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Settings {
    fn from_arg_matches(matches: &ArgMatches) -> std::result::Result<Self, clap::Error> {
        let given = |setting: &Setting| match setting.form {
            Form::Switch => matches.get_flag(setting.name).then_some(Value::Bool(true)),
            _ => matches.get_one::<String>(setting.name).cloned().map(Value::String),
        };
        Ok(Self(settings().filter_map(|(_, setting)| Some((setting.name.into(), given(setting)?))).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> std::result::Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}

fn find(name: &str) -> Result<&'static Kind> {
    match KINDS.iter().find(|kind| kind.name.eq_ignore_ascii_case(name)) {
        Some(kind) => Ok(kind),
        None => fail!(NotFound, "There is no kind of channel {name:?}. The kinds are: {}.", names()),
    }
}

/// As Markdown, which also reads well in a terminal.
pub fn guide(kind: &Kind) -> String {
    let mut text =
        String::from_iter(kind.steps.iter().zip(1..).map(|(step, number)| format!("{number}. {step}\n")));
    text.extend(kind.to_paste.map(|paste| format!("\n```\n{}\n```\n", paste.trim())));
    let usage = |it: &Setting| match it.form {
        Form::Switch => format!("--{}", it.flag()),
        Form::Url => format!("--{} URL", it.flag()),
        Form::Text => format!("--{} {}", it.flag(), it.name.to_uppercase()),
    };
    let required =
        String::from_iter(kind.settings.iter().filter(|it| it.required).map(|it| format!(" {}", usage(it))));
    text += &format!("\nTo add it: `abide channel add {}{required}`\n\n", kind.name);
    text.extend(kind.settings.iter().map(|it| format!("- `{}`: {}\n", usage(it), it.about)));
    if !kind.secrets.is_empty() {
        let labels = Vec::from_iter(kind.secrets.iter().map(|it| it.label)).join("; ");
        text += &format!("- Asked for, or read from standard input, one on each line: {labels}.\n");
    }
    text
}

pub async fn show(session: &mut Session, kind: Option<String>) -> Result<()> {
    let kind = kind.as_deref().map(find).transpose()?;
    let show = |answer| {
        let setups = answer!(answer, Answer::Channels(all) => all.setups);
        let rows = setups.into_iter().map(|it| [it.name, it.title, it.abilities.join(", ")]);
        match kind {
            Some(kind) => terminal::line(guide(kind).trim_end()),
            None => terminal::table(["kind", "service", "has"], rows, ""),
        }
        Ok(())
    };
    session.show(Query::Channels, show).await
}

pub async fn add(session: &mut Session, kind: &str, name: Option<String>, settings: Settings) -> Result<()> {
    let kind = find(kind)?;
    let named = name.as_deref().unwrap_or(kind.name);
    let next = kind.can(Ability::Listens).then(|| format!(" Next: abide channel pair {named}"));
    set(session, kind, name, settings).await?;
    terminal::remark(format!("Added.{}", next.unwrap_or_default()));
    Ok(())
}

/// A person at a keyboard is asked for what is missing.
pub async fn set(
    session: &mut Session,
    kind: &Kind,
    name: Option<String>,
    Settings(mut values): Settings,
) -> Result<()> {
    let named = name.clone().unwrap_or(kind.name.into());
    let question = format!("There is a channel {named} already. Replace its settings and keys?");
    session.confirm_replacing(Thing::Channel(named.clone()), &question).await?;
    if input::is_keyboard() {
        terminal::remark(guide(kind));
        for setting in kind.settings.iter().filter(|it| it.required) {
            if !values.contains_key(setting.name) {
                values.insert(setting.name.into(), input::ask(&format!("{}:", setting.label))?.into());
            }
        }
    }
    kind.check(&values.keys().map(|name| (name.clone(), String::new())).collect())?;
    values.extend(
        kind.secrets.iter().map(|it| it.name.into()).zip(secrets(kind)?.into_iter().map(Value::String)),
    );
    let channel = NewChannel { name, kind: kind.name.into(), paused: false, values };
    session.command(Command::SetChannel(channel)).await.map(drop)
}

fn secrets(kind: &Kind) -> Result<Vec<String>> {
    if input::is_keyboard() || kind.secrets.len() < 2 {
        return kind.secrets.iter().map(|it| input::secret(&format!("{} (not shown):", it.label))).collect();
    }
    let piped = input::secret("")?;
    let lines = Vec::from_iter(piped.lines().filter(|line| !line.trim().is_empty()).map(String::from));
    if lines.len() != kind.secrets.len() {
        let labels = Vec::from_iter(kind.secrets.iter().map(|it| it.label)).join("; ");
        fail!(
            Invalid,
            "{} takes {} lines on standard input, in this order: {labels}.",
            kind.title,
            kind.secrets.len()
        );
    }
    Ok(lines)
}
