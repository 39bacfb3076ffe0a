//! The accounts that were let in on a channel, and which of them is the owner.

use std::collections::BTreeSet;

use serde_json::Value;
use wire::Command;

use super::files::Tree;
use super::keys::Keys;
use super::plan::{Kind, Plan};

const MAX_NAME: usize = 64;

/// Entries are as the other program had them, and need not be ids.
#[derive(Default)]
pub struct Access {
    pub allowed: Vec<String>,
    /// From a list for all services, where the id of one may be a stranger's on another.
    pub allowed_anywhere: Vec<String>,
    /// Those that it names as owners. Being named lets nobody in.
    pub owners: Vec<String>,
    pub is_open: bool,
    /// The settings give reason to think that even an only account is someone else's.
    pub is_in_doubt: bool,
}

/// A list, or a text with commas. A reference that cannot be filled in stays as it is.
pub fn entries(list: &Value, keys: &Keys) -> Vec<String> {
    let whole = |item: &Value| match keys.resolve(item) {
        Ok(text) => text.unwrap_or_default(),
        Err(_) => item.text().unwrap_or("an entry").into(),
    };
    list.list().into_iter().flat_map(|item| split(&whole(item))).collect()
}

pub fn split(text: &str) -> Vec<String> {
    let parts = text.split(',').map(|part| part.trim_matches([' ', '\t', '[', ']', '"', '\'']));
    parts.filter(|part| !part.is_empty()).map(String::from).collect()
}

/// The account as the channel will know it.
fn id(service: &str, entry: &str) -> Option<String> {
    let mut text = entry;
    for prefix in [service, "tg", "user", "uuid"] {
        let is_prefix = |(start, _): &(&str, &str)| start.eq_ignore_ascii_case(prefix);
        text = text.split_once(':').filter(is_prefix).map_or(text, |(_, rest)| rest.trim());
    }
    let text = text.strip_prefix("<@").map_or(text, |it| it.trim_start_matches('!').trim_end_matches('>'));
    let kind = channels::KINDS.iter().find(|kind| kind.name == service)?;
    (kind.account)(text.trim_end_matches("@s.whatsapp.net"))
}

impl Access {
    fn is_open(&self) -> bool {
        self.is_open || self.allowed.iter().chain(&self.allowed_anywhere).any(|entry| entry == "*")
    }

    /// Everyone who was let in, with those who have no id, and `*` for anyone.
    pub fn everyone(&self, service: &str) -> BTreeSet<String> {
        let own = self.allowed.iter().map(|entry| id(service, entry).unwrap_or_else(|| entry.clone()));
        own.chain(ids(service, &self.allowed_anywhere)).chain(self.is_open().then(|| "*".into())).collect()
    }

    /// There is at most one. `people` is how many were let in on all channels of this service.
    fn owner(&self, service: &str, people: usize) -> Option<String> {
        let candidates = if self.owners.is_empty() && !self.is_in_doubt && people == 1 {
            ids(service, &self.allowed)
        } else {
            let everyone = self.everyone(service);
            let mut named = ids(service, &self.owners);
            named.retain(|id| everyone.contains(id) || self.is_open());
            named
        };
        candidates.first().filter(|_| candidates.len() == 1).cloned()
    }

    /// Lists what is left behind. Returns the commands that pair the rest, and what the plan says of them.
    pub fn bring(&self, plan: &mut Plan, service: &str, name: &str, people: usize) -> (Vec<Command>, String) {
        if self.is_open() {
            let why = "Anyone could write there. Here that lets nobody in: pair each account.";
            plan.leave(Kind::Account, &format!("everyone on {name}"), why);
        }
        for entry in self.allowed.iter().filter(|entry| *entry != "*" && id(service, entry).is_none()) {
            let why = "It is not an account's id, so it lets nobody in. Pair the account with a code.";
            plan.leave(Kind::Account, &format!("{entry} on {name}"), why);
        }
        let allow = |account: &String, person| Command::AllowAccount {
            name: name.into(),
            account: account.clone(),
            person,
        };
        let owner = self.owner(service, people);
        let (mut commands, mut guests) = (Vec::from_iter(owner.iter().map(|it| allow(it, None))), Vec::new());
        let all = &ids(service, &self.allowed) | &ids(service, &self.allowed_anywhere);
        for account in all.into_iter().filter(|account| Some(account) != owner.as_ref()) {
            // A person's name has no underscore, and an id has no space, so no two get one name.
            let person = format!("{service} {}", account.replace('_', " "));
            if person.chars().count() > MAX_NAME {
                let why = "It is too long to name a guest after. Pair the account with a code.";
                plan.leave(Kind::Account, &format!("{account} on {name}"), why);
            } else {
                commands.push(allow(&account, Some(person)));
                guests.push(account);
            }
        }
        let said = match (owner, guests.join(", ")) {
            (Some(owner), guests) if guests.is_empty() => format!("{owner} speaks as you."),
            (Some(owner), guests) => format!("{owner} speaks as you. Guests: {guests}."),
            (None, guests) if guests.is_empty() => "Nobody is let in until you pair an account.".into(),
            (None, guests) => format!("Guests: {guests}. If one is you, allow that account as your own."),
        };
        (commands, said)
    }
}

fn ids(service: &str, entries: &[String]) -> BTreeSet<String> {
    entries.iter().filter_map(|entry| id(service, entry)).collect()
}
