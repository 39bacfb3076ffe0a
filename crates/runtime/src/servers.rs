//! The MCP servers that this host has started, and their ways back to the rules.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use capabilities::Invocation;
use capabilities::isolation::Loopback;
use capabilities::mcp::{Asked, Health, Hooks, Launch, Server, browser};
use engine::state::secrets;
use engine::{Cx, Sealed};
use features::mcp::calls::Connector;
use features::mcp::{self, questions, tools};
use kernel::capability::ToolOutput;
use kernel::isolation::EnvironmentKind;
use kernel::mcp::{Reply, Tool, fill};
use kernel::{Code, Failure, Seq};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use store::Db;
use store::sql::json;
use tokio::sync::oneshot;
use wire::{McpServer, ServerHealth, ServerLogin};

use crate::{Result, Runtime, lock, logins};

const STOP_WITHIN: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct Servers {
    started: Mutex<HashMap<String, Started>>,
    answers: Mutex<HashMap<Seq, oneshot::Sender<Reply>>>,
}

struct Started {
    /// Of its settings and the values of its secrets. When either changes, it is another server.
    digest: String,
    environment: Option<EnvironmentKind>,
    server: Arc<Server>,
}

impl Servers {
    pub fn answer(&self, question: Seq, reply: Reply) {
        if let Some(waiting) = lock(&self.answers).remove(&question) {
            let _ = waiting.send(reply);
        }
    }

    pub async fn stop_all(&self) {
        let stopping: Vec<_> =
            lock(&self.started).drain().map(|(_, started)| started.server.stop()).collect();
        let _ = tokio::time::timeout(STOP_WITHIN, futures_util::future::join_all(stopping)).await;
    }
}

/// A new sign-in changes it, and a renewed token does not.
fn digest(
    runtime: &Runtime,
    server: &mcp::Server,
    secrets: &[(String, SecretString)],
    login: Option<&Sealed>,
) -> String {
    let values: Vec<&str> = secrets.iter().map(|(_, value)| value.expose_secret()).collect();
    runtime.vault.digest(&json(&(server.seq, &server.config, values, login.map(|it| (&it.id, it.set)))))
}

pub(crate) async fn call(
    runtime: &Arc<Runtime>,
    connector: Connector,
    mut call: Invocation,
) -> Result<ToolOutput> {
    let Connector { server, tool, read_only, login } = connector;
    let (digest, private) =
        (digest(runtime, &server, &call.secrets, login.as_ref()), runtime.home.server_folder(&server));
    if let Some(agents) = call.sandbox.as_ref().filter(|_| server.label == browser::LABEL) {
        browser::to_own_server(&mut call.args, Loopback::of(&agents.private));
    }
    let sandbox = call.sandbox.take().map(|sandbox| capabilities::Sandbox {
        private: private.clone(),
        committer: None,
        ..sandbox
    });
    let environment = sandbox.as_ref().map(|sandbox| sandbox.environment);
    let shared = {
        let mut started = lock(&runtime.servers.started);
        // One that is replaced here ends with the last call that it has.
        started.retain(|label, it| {
            *label != server.label || (&it.digest, it.environment) == (&digest, environment)
        });
        let start = || {
            let server =
                Server::new(&server.label, server.config.timeout_seconds, hooks(runtime, &server, login));
            Started { digest, environment, server }
        };
        started.entry(server.label.clone()).or_insert_with(start).server.clone()
    };
    let mut transport = server.config.transport;
    for template in transport.templates() {
        let value = |name: &str| {
            call.secrets.iter().find(|(given, _)| given == name).map(|(_, it)| it.expose_secret().into())
        };
        *template = fill(template, value);
    }
    let launch = Launch { transport, sandbox, folder: private.join("work") };
    let failure = match shared.call(launch, (tool.as_deref(), read_only), &call).await {
        Err(failure) if failure.remedy.is_none() && failure.code != kernel::Code::Cancelled => failure,
        result => return result,
    };
    // The transport hands on only a failure's words.
    let label = server.label;
    let remedy = runtime.read(move |runtime, db| remedy(runtime, db, &mcp::get(db, &label)?)).await;
    Err(failure.cured_by(remedy.unwrap_or_default()))
}

fn login_of(runtime: &Runtime, db: &Db, server: &mcp::Server) -> Result<Option<ServerLogin>> {
    Ok(match mcp::logins::find(db, &server.label)?.and_then(|secret| runtime.vault.login(&secret)) {
        Some(login) if login.lapsed.is_some() => Some(ServerLogin::Lapsed),
        _ if server.challenge.is_some() => Some(ServerLogin::Wanted),
        login => login.map(|_| ServerLogin::Valid),
    })
}

/// What the server cannot work without.
fn remedy(runtime: &Runtime, db: &Db, server: &mcp::Server) -> Result<Option<kernel::Remedy>> {
    let secret = mcp::missing_secrets(db, &server.config)?.into_iter().next();
    let wants_login =
        matches!(login_of(runtime, db, server)?, Some(ServerLogin::Lapsed | ServerLogin::Wanted));
    let login = wants_login.then(|| kernel::Remedy::SignInToServer { label: server.label.clone() });
    Ok(secret.map(|name| kernel::Remedy::SetSecret { name }).or(login))
}

/// Stops each server that was removed or changed, or whose secret was.
pub(crate) async fn stop_stale(runtime: &Arc<Runtime>) -> Result<()> {
    // These are taken first, so that none is newer than what is read.
    let seen = |(label, it): (&String, &Started)| (label.clone(), it.digest.clone());
    let seen: Vec<_> = lock(&runtime.servers.started).iter().map(seen).collect();
    let stop = move |runtime: &Runtime, db: &Db| {
        for (label, was) in &seen {
            let now = current(runtime, db, label);
            if now.as_ref().is_ok_and(|(digest, _)| digest == was) {
                continue;
            }
            let mut started = lock(&runtime.servers.started);
            for (_, stale) in started.extract_if(|other, it| other == label && it.digest == *was) {
                // A provider that has been replaced ends with the last call that it has.
                if !matches!(now, Ok((_, true))) {
                    drop(stale.server.stop());
                }
            }
        }
        Ok(())
    };
    runtime.read(stop).await
}

/// Also says whether it is an adopted provider.
fn current(runtime: &Runtime, db: &Db, label: &str) -> Result<(String, bool)> {
    let server = mcp::get(db, label)?;
    let unseal = |name: String| Ok((name.clone(), runtime.vault.unseal(&secrets::get(db, &name)?)?));
    let secrets: Vec<_> = server.config.transport.secrets().into_iter().map(unseal).collect::<Result<_>>()?;
    Ok((
        digest(runtime, &server, &secrets, mcp::logins::find(db, label)?.as_ref()),
        server.artifact.is_some(),
    ))
}

fn hooks(runtime: &Arc<Runtime>, server: &mcp::Server, login: Option<Sealed>) -> Hooks {
    let [listing, asking, signing, refusing, changing] =
        std::array::from_fn(|_| (Arc::downgrade(runtime), server.label.clone()));
    let (added, login) =
        (server.seq, login.map(|it| it.name).zip(server.config.transport.url().map(String::from)));
    Hooks {
        listed: Box::new(move |tools| Box::pin(listed(listing.clone(), added, tools))),
        ask: Box::new(move |message, form| Box::pin(ask(asking.clone(), message, form))),
        token: Box::new(move |refused| Box::pin(token(signing.0.clone(), login.clone(), refused))),
        challenged: Box::new(move |challenge| Box::pin(challenged(refusing.clone(), added, challenge))),
        changed: Box::new(move || changing.0.upgrade().iter().for_each(|it| it.health_changed())),
    }
}

fn upgrade(runtime: &Weak<Runtime>) -> Result<Arc<Runtime>> {
    runtime.upgrade().ok_or_else(|| Failure::new(Code::Cancelled, "The host has shut down."))
}

async fn listed((runtime, label): (Weak<Runtime>, String), added: Seq, tools: Vec<Tool>) -> Result<()> {
    let runtime = upgrade(&runtime)?;
    let tools = runtime.scrubbed(tools)?;
    runtime.write(move |cx| tools::listed(cx, &label, added, &tools)).await
}

/// `login` is the name of its secret, and the server's address.
async fn token(
    runtime: Weak<Runtime>,
    login: Option<(String, String)>,
    refused: Option<SecretString>,
) -> Result<Option<SecretString>> {
    let (runtime, Some((name, address))) = (upgrade(&runtime)?, login) else { return Ok(None) };
    let secret = runtime.read(move |_, db| secrets::find(db, &name)).await?;
    match secret.filter(|secret| secret.login.is_some()) {
        Some(secret) => logins::key(&runtime, &secret, &address, refused).await.map(Some),
        None => Ok(None),
    }
}

async fn challenged(
    (runtime, label): (Weak<Runtime>, String),
    added: Seq,
    challenge: String,
) -> Result<String> {
    let runtime = upgrade(&runtime)?;
    let challenge = runtime.scrubbed(challenge)?;
    runtime.write(move |cx| mcp::logins::challenged(cx, &label, added, &challenge)).await
}

async fn ask((runtime, label): (Weak<Runtime>, String), message: String, form: Value) -> Result<Asked> {
    let runtime = upgrade(&runtime)?;
    let asked = runtime.scrubbed((message, form))?;
    let (remark, (tell, reply)) = (format!("The MCP server {label} asks: {:?}", asked.0), oneshot::channel());
    // Its place is taken before the commit, so that no answer can come first.
    let (asking, tell) = (runtime.clone(), Mutex::new(Some(tell)));
    let put = move |cx: &Cx| {
        let id = questions::ask(cx, &label, &asked.0, &asked.1)?;
        lock(&asking.servers.answers).extend(lock(&tell).take().map(|tell| (id, tell)));
        Ok(id)
    };
    let open = Open { id: runtime.write(put).await?, runtime };
    Ok(Asked {
        remark,
        reply: Box::pin(async move {
            let _open = open;
            reply.await.ok()
        }),
    })
}

/// A question, for as long as its server waits for the answer.
struct Open {
    id: Seq,
    runtime: Arc<Runtime>,
}

impl Drop for Open {
    fn drop(&mut self) {
        let id = self.id;
        if lock(&self.runtime.servers.answers).remove(&id).is_some() {
            self.runtime.writer.record("The end of a question", move |cx| questions::withdraw(cx, id));
        }
    }
}

pub(crate) fn health(runtime: &Runtime, db: &Db, only: Option<&str>) -> Result<Vec<McpServer>> {
    let servers = only.map_or_else(|| mcp::all(db), |label| Ok(vec![mcp::get(db, label)?]))?;
    let scrubber = runtime.vault.scrubber();
    let clean = |text: String| scrubber.text(&text).into_owned();
    let describe = |server: mcp::Server| {
        let changes = tools::changes(db, &server)?;
        let (login, remedy) = (login_of(runtime, db, &server)?, remedy(runtime, db, &server)?);
        let mcp::Server { label, config, listed, .. } = server;
        let started = lock(&runtime.servers.started).get(&label).map(|started| started.server.clone());
        Ok(McpServer {
            health: match started.as_ref().map_or(Health::Idle, |server| server.health()) {
                Health::Idle => ServerHealth::Idle,
                Health::Starting => ServerHealth::Starting,
                Health::Running { name } => ServerHealth::Running { name: clean(name) },
                Health::Down { reason, failures } => ServerHealth::Down { reason: clean(reason), failures },
            },
            log: only.map(|_| started.map(|server| clean(server.log())).unwrap_or_default()),
            missing_secrets: mcp::missing_secrets(db, &config)?,
            tools: tools::count(db, &label)?,
            questions: questions::open(db, &label)?,
            label,
            config,
            listed,
            changes,
            login,
            remedy,
        })
    };
    servers.into_iter().map(describe).collect()
}
