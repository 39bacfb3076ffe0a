//! Channels, which are paused from the start.

use std::collections::BTreeSet;

use channels::KINDS;
use serde_json::{Map, Value};
use wire::{Command, NewChannel, Thing};

use super::accounts::Access;
use super::keys::Resolved;
use super::plan::{Kind, Plan, only_if_new};

pub const LINKED_PHONE: &str = "It works through a linked phone, and Abide uses only the official Cloud API.";
pub const UNKNOWN: &str = "Abide has no channel for this service.";
pub const OFF: &str = "It is turned off.";
const MAX_NAME: usize = 32;

pub struct Chat {
    /// The name of its kind here.
    pub service: &'static str,
    /// What tells it from others of that service. It is empty for the usual one.
    pub label: String,
    /// Settings and secrets, by the names that its kind declares.
    pub values: Vec<(&'static str, Resolved)>,
    pub access: Access,
}

pub fn name(service: &str, label: &str) -> String {
    let letters = service.chars().chain(label.chars()).filter(char::is_ascii_alphanumeric);
    letters.take(MAX_NAME).collect::<String>().to_lowercase()
}

/// Comes before anything that might quote a token.
pub fn bring(plan: &mut Plan, chats: &[Chat]) {
    let mut names = Vec::new();
    for chat in chats {
        let Some(kind) = KINDS.iter().find(|kind| kind.name == chat.service) else { continue };
        let name = name(kind.name, &chat.label);
        let secrets = Vec::from_iter(kind.secrets.iter().map(|it| (it.name, secret_name(&name, it.name))));
        for (field, secret) in &secrets {
            chat.value(field).into_iter().flatten().for_each(|value| plan.keys.conceal(secret, &value));
        }
        if names.contains(&name) {
            let why = format!(
                "The letters and digits of {:?} make no name of its own. Add it yourself.",
                chat.label
            );
            plan.leave(Kind::Channel, &name, &why);
        } else if plan.present.channels.contains(&name) {
            plan.keep(Kind::Channel, &name, "it keeps the settings, keys and accounts that it has here");
        } else if let Some((_, secret)) = secrets.iter().find(|(_, secret)| plan.present.has_secret(secret)) {
            let why = format!("It would replace the secret {secret}. Add it yourself, under another name.");
            plan.leave(Kind::Channel, &name, &why);
        } else {
            match chat.checked(kind, plan) {
                Ok(values) => {
                    let alike = chats.iter().filter(|other| other.service == chat.service);
                    let people = BTreeSet::from_iter(alike.flat_map(|it| it.access.everyone(kind.name)));
                    add(plan, chat, &name, values, people.len());
                }
                Err(why) => {
                    let why = format!("{why} Add it yourself.");
                    plan.leave(Kind::Channel, &name, &why);
                }
            }
        }
        names.push(name);
    }
}

fn add(plan: &mut Plan, chat: &Chat, name: &str, values: Map<String, Value>, people: usize) {
    let (pairings, paired) = chat.access.bring(plan, chat.service, name, people);
    let url = values.get("url").and_then(|url| url::Url::parse(url.as_str()?).ok());
    let place = url.map(|url| format!("at {}, ", url.origin().ascii_serialization())).unwrap_or_default();
    let note = format!("{place}paused until you start it. {paired}{}", to_do(plan, chat.service, name));
    let new = NewChannel { name: Some(name.into()), kind: chat.service.into(), paused: true, values };
    let mut commands = vec![only_if_new(Thing::Channel(name.into()), Command::SetChannel(new))];
    commands.extend(plan.agent.clone().map(|agent| Command::RouteChannel { name: name.into(), agent }));
    commands.extend(pairings);
    plan.bring(Kind::Channel, name, &note, commands);
}

/// What has to change at the service's end.
fn to_do(plan: &Plan, service: &str, name: &str) -> String {
    match service {
        "slack" => " Give its app the scopes and events that its set-up steps name.".into(),
        "signal" => format!(" Run signal-cli as its set-up steps say, with the journal {}.", journal(plan)),
        "whatsapp" => format!(" Point its webhook at /hooks/channels/{name}."),
        _ => String::new(),
    }
}

/// Neither program has signal-cli keep one. The home is private, as it must be.
fn journal(plan: &Plan) -> String {
    plan.home.join("signal.journal").display().to_string()
}

/// Where the host stores it.
fn secret_name(channel: &str, field: &str) -> String {
    let ending = if field == "key" { String::new() } else { format!("_{field}") };
    format!("channel_{channel}{ending}").to_uppercase()
}

impl Chat {
    fn value(&self, field: &str) -> Resolved {
        self.values.iter().find(|(name, _)| *name == field).map_or(Ok(None), |(_, value)| value.clone())
    }

    fn checked(&self, kind: &channels::Kind, plan: &Plan) -> Result<Map<String, Value>, String> {
        let secrets = kind.secrets.iter().map(|it| (it.name, it.label, true));
        let mut values = Map::new();
        for (field, label, is_required) in
            secrets.chain(kind.settings.iter().map(|it| (it.name, it.label, it.required)))
        {
            match self.value(field).map_err(|why| format!("{label}: {why}"))? {
                None if field == "journal" => values.extend([(field.into(), journal(plan).into())]),
                None if is_required => {
                    return Err(format!("{label}: Abide needs it, and these files lack it."));
                }
                value => values.extend(value.map(|value| (field.into(), value.into()))),
            }
        }
        Ok(values)
    }
}
