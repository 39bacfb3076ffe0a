//! MCP servers. Their tools are capabilities like any other; the runtime holds the connections.

pub mod calls;
pub mod logins;
pub mod questions;
pub mod tools;

use engine::flow::granting;
use engine::flow::hooks::{Briefing, Equipping, Objects, Recovered};
use engine::policy::hooks::{Familiar, SharedTools};
use engine::prelude::*;
use kernel::authority::Terms;
use kernel::mcp::{Server as Config, Transport};
use wire::NewServer;

pub(crate) fn register(registry: &mut Registry) {
    registry.on(SharedTools, tools::listed_as);
    registry.on(
        Objects,
        (Right::Mcp, |cx, name| match name.contains('_') {
            true => Ok(catalogue::find(cx, cx.facts, name, Caller::Model)?.descriptor().name.clone()),
            false => Ok(get(cx, name)?.label),
        }),
    );
    registry.on(Familiar, calls::was_reached);
    registry.on(Equipping, calls::bind);
    registry.on(Recovered, questions::recover);
    registry.on(Briefing, |cx, _, context| labels(cx).map(|labels| context.servers = labels));
}

const MAX_SERVERS: usize = 100;
const MAX_CONFIG_BYTES: usize = 64 << 10;
/// However lively a call is, it ends after this.
const MAX_CALL_SECONDS: u32 = 3600;

table! {
    pub struct Server in "servers" {
        pub label: String,
        pub config: Config,
        /// The line that added it. A server that is removed and added again is another one.
        pub seq: Seq,
        pub added: Millis,
        /// When it last said what its tools are.
        pub listed: Option<Millis>,
        /// Both are set for a provider that an agent has adopted.
        pub agent: Option<kernel::AgentId>,
        pub artifact: Option<kernel::ArtifactId>,
        /// Its `WWW-Authenticate`, while it wants a sign-in that it has not had.
        pub challenge: Option<String>,
    }
}

pub fn checked_label(label: &str) -> Result<String> {
    let label = label.trim().to_ascii_lowercase();
    if !(1..=24).contains(&label.len()) || !label.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        fail!(Invalid, "A server's label is up to 24 lowercase letters and digits, such as github.");
    }
    Ok(label)
}

/// Adds a server and grants it, or changes one and leaves its grants as they are.
pub fn set(cx: &Cx, new: &NewServer) -> Result<()> {
    let (label, config) = (checked_label(&new.label)?, &new.config);
    check(cx, config)?;
    must_be_none(cx, &label)?;
    let old = find(cx, &label)?;
    let is_new = old.is_none();
    if is_new && all(cx)?.len() >= MAX_SERVERS {
        fail!(Limit, "A home may have {MAX_SERVERS} servers. Remove one first.");
    }
    let record = Record::ServerSet { label: label.clone(), config: cx.put(&Scope::Home, &json(config))? };
    let seq = cx.append(Place::home(Who::Person), &record)?;
    cx.run(
        "INSERT INTO servers VALUES (?1, ?2, ?3, ?4, NULL, NULL, NULL, NULL) ON CONFLICT (label) DO UPDATE SET config = ?2",
        (&label, config, seq, cx.now),
    )?;
    if old.is_some_and(|old| logins::address(&old.config) != logins::address(config)) {
        logins::forget(cx, &label)?;
    }
    tools::apply_filter(cx, &label, config)?;
    cx.act(Action::Listen);
    let holder = match &new.agent {
        Some(agent) => Scope::Agent(agents::named(cx, Some(agent))?.id),
        None if is_new => Scope::Home,
        None => return Ok(()),
    };
    let when_marked = !new.ask_when_marked;
    let terms = Terms { when_marked, ..Terms::allowing(holder, Need::new(Right::Mcp, label)) };
    granting::give(cx, terms, Some("Added by the owner")).map(drop)
}

pub(crate) fn check(cx: &Cx, config: &Config) -> Result<()> {
    let text = json(config);
    if text.len() > MAX_CONFIG_BYTES {
        fail!(TooLarge, "A server's command, variables and headers may hold 64 KiB.");
    }
    if config.timeout_seconds.is_some_and(|seconds| !(1..=MAX_CALL_SECONDS).contains(&seconds)) {
        fail!(Invalid, "A server's timeout is 1 to {MAX_CALL_SECONDS} seconds.");
    }
    tools::Filter::of(config)?;
    for name in config.transport.secrets() {
        if secrets::checked_name(&name).is_err() {
            fail!(
                Invalid,
                "${{{name}}} names no secret. A secret's name is letters, digits and underscores."
            );
        }
    }
    match &config.transport {
        Transport::Stdio(local) => {
            if local.command.first().is_none_or(|program| program.trim().is_empty()) {
                fail!(Invalid, "The server has no command. Name its program, or give its URL.");
            }
            if local.command.iter().chain(local.env.values()).any(|text| text.contains('\0'))
                || local.env.keys().any(|name| name.is_empty() || name.contains(['=', '\0']))
            {
                fail!(
                    Invalid,
                    "A command or a variable holds NUL, or a variable's name is empty or holds `=`."
                );
            }
            for path in &local.writable {
                agents::outside_home(cx, path)?;
                cx.fire(engine::state::hooks::FolderChosen, |check| check(cx, path))?;
            }
            // The home is hidden within a readable folder, so only a path inside it is refused.
            for path in local.readable.iter().chain(&local.folder) {
                if std::path::Path::new(path).starts_with(&cx.facts.home) {
                    agents::outside_home(cx, path)?;
                }
            }
        }
        Transport::Http { url, headers } => {
            origin(url)?;
            let is_token = |name: &str| {
                !name.is_empty() && name.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_.".contains(&it))
            };
            if headers.iter().any(|(name, value)| !is_token(name) || value.contains(char::is_control)) {
                fail!(
                    Invalid,
                    "A header is a name of letters, digits and hyphens, with a value of one line."
                );
            }
        }
    }
    Ok(())
}

/// No secret has a say in where secrets go.
fn origin(url: &str) -> Result<String> {
    let parsed = url::Url::parse(url).ok().filter(|url| {
        ["http", "https"].contains(&url.scheme())
            && url.password().is_none()
            && !url.authority().contains('$')
    });
    match parsed {
        Some(url) => Ok(url.origin().ascii_serialization()),
        None => fail!(
            Invalid,
            "A server's URL is like https://example.com/mcp, with its host spelled out. A password goes in a header."
        ),
    }
}

/// Its grants go too, so that none attaches to a later server of the same label.
pub fn remove(cx: &Cx, label: &str) -> Result<()> {
    must_be_none(cx, label)?;
    delete(cx, get(cx, label)?.label)
}

pub(crate) fn delete(cx: &Cx, label: String) -> Result<()> {
    logins::forget(cx, &label)?;
    cx.run("DELETE FROM servers WHERE label = ?1", (&label,))?;
    cx.act(Action::Listen);
    granting::revoke_where(cx, &[Right::Mcp], |object| kernel::mcp::label_in(object) == label)?;
    cx.append(Place::home(Who::Person), &Record::ServerRemoved { label }).map(drop)
}

/// Whether a call could have its server change the owner's files.
pub(crate) fn may_write(db: &Db, plan: &ToolPlan) -> Result<bool> {
    let Some(label) = plan.executor.server().filter(|_| !plan.read_only) else { return Ok(false) };
    let writes =
        |server: Server| matches!(server.config.transport, Transport::Stdio(it) if !it.writable.is_empty());
    Ok(find(db, label)?.is_some_and(writes))
}

/// The secrets that it names, and that are not set.
pub fn missing_secrets(db: &Db, config: &Config) -> Result<Vec<String>> {
    let mut missing = Vec::new();
    for name in config.transport.secrets() {
        if secrets::find(db, &name)?.is_none() {
            missing.push(name);
        }
    }
    Ok(missing)
}

pub(crate) fn find(db: &Db, label: &str) -> Result<Option<Server>> {
    db.find("WHERE label = lower(?1)", (label,))
}

pub fn get(db: &Db, label: &str) -> Result<Server> {
    match find(db, label)? {
        Some(server) => Ok(server),
        None => fail!(NotFound => Remedy::See(Things::Servers), "There is no MCP server {label:?}."),
    }
}

pub fn all(db: &Db) -> Result<Vec<Server>> {
    db.list("ORDER BY label", ())
}

pub fn labels(db: &Db) -> Result<Vec<String>> {
    db.kept((), || db.column("SELECT label FROM servers ORDER BY label", ()))
}

fn must_be_none(db: &Db, label: &str) -> Result<()> {
    if find(db, label)?.is_some_and(|server| server.artifact.is_some()) {
        fail!(
            Conflict => Remedy::See(Things::Programs),
            "{label} is a provider that an agent has adopted. Change or remove that program."
        );
    }
    Ok(())
}
