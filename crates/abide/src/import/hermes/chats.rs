//! The platforms of the Hermes gateway. What `.env` says of one comes before what `config.yaml` says.

use serde_json::Value;

use crate::import::accounts::{self, Access};
use crate::import::chats::{self, Chat};
use crate::import::files::{self, Tree};
use crate::import::keys::{Keys, Resolved};
use crate::import::plan::{Kind, Plan};

/// The name there, the kind here, and the variables and settings of which any one shows that it was set up.
const PLATFORMS: &[(&str, &str, &[&str])] = &[
    ("telegram", "telegram", &["bot_token", "token"]),
    ("discord", "discord", &["bot_token", "token"]),
    ("slack", "slack", &["bot_token", "token"]),
    ("matrix", "matrix", &["password", "access_token", "token"]),
    ("email", "email", &["address"]),
    ("whatsapp_cloud", "whatsapp", &["phone_number_id", "access_token"]),
    ("signal", "signal", &["account"]),
];
/// Services that Abide lacks, each with a variable that shows it.
const OTHERS: &[(&str, &str)] = &[
    ("bluebubbles", "BLUEBUBBLES_SERVER_URL"),
    ("dingtalk", "DINGTALK_CLIENT_ID"),
    ("feishu", "FEISHU_APP_ID"),
    ("google_chat", "GOOGLE_CHAT_PROJECT_ID"),
    ("homeassistant", "HASS_TOKEN"),
    ("mattermost", "MATTERMOST_TOKEN"),
    ("qqbot", "QQ_APP_ID"),
    ("sms", "TWILIO_PHONE_NUMBER"),
    ("wecom", "WECOM_BOT_ID"),
    ("weixin", "WEIXIN_TOKEN"),
];
const INBOUND: &str = "It takes requests in, and is no chat. Here, an incoming webhook does that.";

struct Platform<'a> {
    name: &'a str,
    config: &'a Value,
    keys: &'a Keys,
}

pub fn read(plan: &mut Plan, config: &Value) {
    // Each profile has bots of its own.
    let is_profile = plan.folder.parent().is_some_and(|parent| parent.ends_with("profiles"));
    let label = if is_profile { files::name(&plan.folder) } else { String::new() };
    let mut found = Vec::new();
    for &(name, service, signs) in PLATFORMS {
        let platform = Platform { name, config, keys: &plan.keys };
        if platform.value(signs) == Ok(None) {
            continue;
        } else if platform.setting("enabled").is_off() {
            plan.leave(Kind::Channel, &chats::name(service, &label), chats::OFF);
            continue;
        }
        let (values, mut access) = (platform.values(), platform.access());
        for folder in ["platforms/pairing", "pairing"] {
            let path = files::at(&plan.folder, &format!("{folder}/{name}-approved.json"));
            let approved = plan.load(Kind::Account, &path, files::json5).unwrap_or_default();
            if let Some(access) = &mut access {
                access.allowed.extend(approved.fields().into_iter().map(|(id, _)| id.into()));
            }
        }
        found.push(Chat { service, label: label.clone(), values, access: access.unwrap_or_default() });
    }
    chats::bring(plan, &found);
    others(plan, config);
}

fn others(plan: &mut Plan, config: &Value) {
    let listed = [config.at("platforms").fields(), config.at("gateway.platforms").fields()].concat();
    let mut names = std::collections::BTreeSet::from_iter(listed.iter().map(|(name, _)| name.to_lowercase()));
    names.extend(OTHERS.iter().map(|(name, _)| *name).chain(["whatsapp", "webhook"]).map(String::from));
    for name in names.iter().filter(|name| PLATFORMS.iter().all(|(known, ..)| known != name)) {
        let platform = Platform { name, config, keys: &plan.keys };
        let has_key =
            OTHERS.iter().any(|(other, variable)| other == name && plan.keys.value(variable).is_some());
        if is_on(platform.value(&["enabled"])) || has_key && !platform.setting("enabled").is_off() {
            let (name, why) = match name.as_str() {
                "whatsapp" => ("whatsapp bridge", chats::LINKED_PHONE),
                "webhook" | "api_server" => (&**name, INBOUND),
                name => (name, chats::UNKNOWN),
            };
            plan.leave(Kind::Channel, name, why);
        }
    }
}

fn is_on(value: Resolved) -> bool {
    value.ok().flatten().is_some_and(|text| ["true", "1", "yes", "on"].contains(&&*text.to_lowercase()))
}

impl Platform<'_> {
    fn setting(&self, name: &str) -> &Value {
        let places = [self.config.at("platforms"), self.config.at("gateway.platforms"), self.config];
        let levels = places.into_iter().map(|it| it.at(self.name)).flat_map(|it| [it, it.at("extra")]);
        levels.map(|level| level.at(name)).find(|value| !value.is_null()).unwrap_or(&Value::Null)
    }

    fn variable(&self, name: &str) -> Option<&str> {
        self.keys.value(&format!("{}_{name}", self.name).to_uppercase())
    }

    /// By any of these names.
    fn value(&self, names: &[&str]) -> Resolved {
        if let Some(value) = names.iter().find_map(|name| self.variable(name)) {
            return Ok(Some(value.into()));
        }
        names.iter().find_map(|name| self.keys.resolve(self.setting(name)).transpose()).transpose()
    }

    fn values(&self) -> Vec<(&'static str, Resolved)> {
        let own = |name: &'static str| (name, self.value(&[name]));
        let changed =
            |names: &[&str], change: fn(&str) -> String| Ok(self.value(names)?.as_deref().map(change));
        let token = ("key", self.value(&["bot_token", "token"]));
        match self.name {
            "telegram" => {
                let url =
                    changed(&["base_url"], |url| url.trim_end_matches('/').trim_end_matches("/bot").into());
                vec![token, ("url", url)]
            }
            "slack" if token.1.iter().flatten().any(|tokens| tokens.contains(',')) => {
                vec![(
                    "key",
                    Err("There is one for each of several workspaces, and a channel has one.".into()),
                )]
            }
            "slack" => vec![token, own("app_token")],
            "matrix" => vec![
                ("url", self.value(&["homeserver"])),
                ("user", self.value(&["user_id"])),
                ("key", self.value(&["password"])),
            ],
            "email" => vec![
                own("address"),
                ("imap", self.server("imap", "993")),
                ("smtp", self.server("smtp", "587")),
                ("key", self.value(&["password"])),
            ],
            "whatsapp_cloud" => vec![
                own("phone_number_id"),
                ("key", self.value(&["access_token", "token"])),
                own("app_secret"),
                own("verify_token"),
            ],
            // YAML reads a number with no quotes as an integer, and drops its sign.
            "signal" => {
                vec![("number", changed(&["account"], |it| format!("+{}", it.trim_start_matches('+'))))]
            }
            _ => vec![token],
        }
    }

    fn server(&self, protocol: &str, usual_port: &str) -> Resolved {
        let port = self.value(&[&format!("{protocol}_port")])?.unwrap_or(usual_port.into());
        // Hermes begins with TLS on every port of IMAP, and on only one of SMTP.
        let scheme = if protocol == "smtp" && !["465", "587"].contains(&&*port) { "starttls://" } else { "" };
        Ok(self.value(&[&format!("{protocol}_host")])?.map(|host| format!("{scheme}{host}:{port}")))
    }

    /// There is none if it took no direct messages.
    fn access(&self) -> Option<Access> {
        let policy = self.value(&["dm_policy"]).ok().flatten().unwrap_or_default().to_lowercase();
        let list = |name: &str| match self.variable(name) {
            Some(text) => accounts::split(text),
            None => accounts::entries(self.setting(name), self.keys),
        };
        let allowed = Some(list("allowed_users")).filter(|all| !all.is_empty());
        let gateway = Platform { name: "gateway", ..*self };
        (policy != "disabled").then(|| Access {
            allowed: allowed.unwrap_or_else(|| list("allow_from")),
            allowed_anywhere: accounts::split(gateway.variable("allowed_users").unwrap_or_default()),
            owners: list("allow_admin_from"),
            is_open: policy == "open"
                || [self, &gateway].iter().any(|it| is_on(it.value(&["allow_all_users"]))),
            is_in_doubt: !list("allowed_roles").is_empty(),
        })
    }
}
