//! OpenClaw's channels, each of which may have several accounts of its own.

use serde_json::Value;

use super::{Agent, Stored, USUAL};
use crate::import::accounts::{self, Access};
use crate::import::chats::{self, Chat};
use crate::import::files::{self, Tree};
use crate::import::keys::Resolved;
use crate::import::plan::{Kind, Plan};

const DEFAULT: &str = "default";
/// Among the channels, but no services.
const SHARED: &[&str] = &["defaults", "modelbychannel"];

/// Its name here, its name there, and the variable that stands in for it.
type Field = (&'static str, &'static str, &'static str);

/// The first field makes an account what it is.
const SERVICES: &[(&str, &[Field])] = &[
    ("telegram", &[("key", "botToken", "BOT_TOKEN"), ("url", "apiRoot", "")]),
    ("discord", &[("key", "token", "BOT_TOKEN")]),
    ("slack", &[("key", "botToken", "BOT_TOKEN"), ("app_token", "appToken", "APP_TOKEN")]),
    (
        "matrix",
        &[
            ("user", "userId", "USER_ID"),
            ("key", "password", "PASSWORD"),
            ("url", "homeserver", "HOMESERVER"),
        ],
    ),
    ("signal", &[("number", "account", "")]),
];

/// One bot.
struct Account<'a> {
    service: &'static str,
    id: &'a str,
    own: &'a Value,
    channel: &'a Value,
}

pub(super) fn read(plan: &mut Plan, agent: &Agent, stored: &Stored) {
    let (channels, mut found) = (agent.config.at("channels"), Vec::new());
    for &(service, fields) in SERVICES {
        let channel = channels.at(service);
        let named = channel.at("accounts").fields();
        let mut all = Vec::from_iter(named.iter().map(|&(id, own)| Account { service, id, own, channel }));
        let usual = Account { service, id: DEFAULT, own: &Value::Null, channel };
        let is_set_up = usual.value(plan, fields[0]) != Ok(None) || all.is_empty() && channel.is_object();
        if is_set_up && !all.iter().any(Account::is_default) {
            all.insert(0, usual);
        }
        for account in all {
            let label = if account.is_default() { "" } else { account.id };
            let name = chats::name(service, label);
            let whose = account.agent(agent.config).unwrap_or(agent.default_id);
            if channel.at("enabled").is_off() || account.own.at("enabled").is_off() {
                plan.leave(Kind::Channel, &name, chats::OFF);
            } else if !whose.eq_ignore_ascii_case(agent.id) {
                let why = format!("It reaches another agent. Import again, into an agent named {whose}.");
                plan.leave(Kind::Channel, &name, &why);
            } else {
                let values = fields.iter().map(|&field| (field.0, account.value(plan, field))).collect();
                let access = account.access(plan, agent, stored);
                found.push(Chat { service, label: label.into(), values, access });
            }
        }
    }
    chats::bring(plan, &found);
    for (service, channel) in channels.fields() {
        let service = service.to_lowercase();
        let is_read = SERVICES.iter().any(|(known, _)| *known == service) || SHARED.contains(&&*service);
        if !is_read && !channel.at("enabled").is_off() {
            let why = if service == "whatsapp" { chats::LINKED_PHONE } else { chats::UNKNOWN };
            plan.leave(Kind::Channel, &service, why);
        }
    }
}

impl Account<'_> {
    fn is_default(&self) -> bool {
        self.id.eq_ignore_ascii_case(DEFAULT)
    }

    /// The account's, or else the channel's. Versions differ in the path.
    fn setting(&self, paths: &[&str]) -> &Value {
        let mut all =
            [self.own, self.channel].into_iter().flat_map(|it| paths.iter().map(|path| it.at(path)));
        all.find(|value| !value.is_null()).unwrap_or(&Value::Null)
    }

    /// Only the default account takes the channel's keys, so that no two become the same bot.
    fn value(&self, plan: &Plan, (here, there, variable): Field) -> Resolved {
        let inherits = self.is_default() || here == "url";
        for level in [self.own].into_iter().chain(inherits.then_some(self.channel)) {
            if let Some(path) = plan.keys.resolve(level.at("tokenFile"))?.filter(|_| here == "key") {
                let text = files::text(&files::configured(&plan.folder, USUAL, &path));
                let text = text.map_err(|why| format!("{path}: {why}"))?;
                return Ok(Some(text.trim().to_owned()).filter(|text| !text.is_empty()));
            } else if let Some(value) = plan.keys.resolve(level.at(there))? {
                let bare = value.strip_prefix("Bot ").filter(|_| self.service == "discord");
                return Ok(Some(bare.unwrap_or(&value).into()));
            }
        }
        let get = |name: String| plan.keys.value(&name.to_uppercase()).map(String::from);
        let own = get(format!("{}_{}_{variable}", self.service, self.id.replace('-', "_X2D_")));
        Ok(own.or_else(|| get(format!("{}_{variable}", self.service)).filter(|_| inherits)))
    }

    /// Those that apply to it, each with whether it takes all of its chats.
    fn bindings<'a>(&self, config: &'a Value) -> Vec<(&'a Value, bool)> {
        let applies = |binding: &&Value| {
            let id = binding.at("match.accountId").text().unwrap_or(DEFAULT);
            binding.at("match.channel").text().is_some_and(|it| it.eq_ignore_ascii_case(self.service))
                && (id == "*" || id.eq_ignore_ascii_case(self.id))
        };
        let is_whole = |binding: &Value| {
            ["peer", "guildId", "teamId", "roles"].iter().all(|part| binding.at("match").at(part).is_null())
        };
        config.at("bindings").list().into_iter().filter(applies).map(|it| (it, is_whole(it))).collect()
    }

    fn agent<'a>(&self, config: &'a Value) -> Option<&'a str> {
        let whole = self.bindings(config).into_iter().filter(|(_, is_whole)| *is_whole);
        whole.min_by_key(|(it, _)| it.at("match.accountId") == "*")?.0.at("agentId").text()
    }

    fn access(&self, plan: &mut Plan, agent: &Agent, stored: &Stored) -> Access {
        let policy = self.setting(&["dmPolicy", "dm.policy"]).text().unwrap_or("pairing").to_lowercase();
        if policy == "disabled" || self.setting(&["dm.enabled"]).is_off() {
            return Access::default();
        }
        let mut allowed = accounts::entries(self.setting(&["allowFrom", "dm.allowFrom"]), &plan.keys);
        if policy == "pairing" {
            allowed.extend(self.paired(plan, stored));
        }
        let is_another = |id: &str| !id.eq_ignore_ascii_case(agent.id);
        let bindings = self.bindings(agent.config);
        Access {
            allowed,
            allowed_anywhere: Vec::new(),
            owners: accounts::entries(agent.config.at("commands.ownerAllowFrom"), &plan.keys),
            is_open: policy == "open",
            is_in_doubt: bindings
                .iter()
                .any(|(it, is_whole)| !is_whole && it.at("agentId").text().is_some_and(is_another)),
        }
    }

    /// Those whose pairing code was approved.
    fn paired(&self, plan: &mut Plan, stored: &Stored) -> Vec<String> {
        let scope = format!("{}-{}", self.service, self.id);
        let rows = stored.paired.iter().filter(|(of, _)| of.eq_ignore_ascii_case(&scope));
        let mut all = Vec::from_iter(rows.map(|(_, entry)| entry.clone()));
        for scope in [&*scope].into_iter().chain(self.is_default().then_some(self.service)) {
            let path = files::at(&plan.folder, &format!("credentials/{scope}-allowFrom.json"));
            let file = plan.load(Kind::Account, &path, files::json5).unwrap_or_default();
            all.extend(accounts::entries(file.at("allowFrom"), &plan.keys));
        }
        all
    }
}
