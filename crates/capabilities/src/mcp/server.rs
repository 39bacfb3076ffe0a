//! A server that runs share. It starts at its first call, and again at the first after it has failed.

use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use kernel::capability::ToolOutput;
use kernel::failure::Origin;
use kernel::{Code, Failure, fail};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::log::Log;
use super::requests::Call;
use super::session::Session;
use super::{Hooks, Launch, lock};
use crate::Invocation;

const DEFAULT_PATIENCE: Duration = Duration::from_secs(60);
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const MAX_BACKOFF: Duration = Duration::from_secs(60);
/// A call waits out a back-off of this much, and fails at once on a longer one.
const BACKOFF_WAITED: Duration = Duration::from_secs(4);

pub struct Server {
    label: String,
    patience: Duration,
    hooks: Arc<Hooks>,
    log: Log,
    state: Mutex<State>,
    /// Held while it starts, so that it starts once.
    door: tokio::sync::Mutex<()>,
    stop: CancellationToken,
}

#[derive(Default)]
struct State {
    phase: Phase,
    /// In a row, with no answered call between them.
    failures: u32,
}

#[derive(Default, Clone)]
enum Phase {
    #[default]
    Idle,
    Starting,
    Running(Arc<Session>),
    Down {
        reason: String,
        retry: Instant,
    },
}

pub enum Health {
    Idle,
    Starting,
    Running { name: String },
    Down { reason: String, failures: u32 },
}

impl Server {
    pub fn new(label: &str, timeout_seconds: Option<u32>, hooks: Hooks) -> Arc<Self> {
        Arc::new(Self {
            label: label.into(),
            patience: timeout_seconds.map_or(DEFAULT_PATIENCE, |seconds| Duration::from_secs(seconds.into())),
            hooks: Arc::new(hooks),
            log: Log::default(),
            state: Mutex::default(),
            door: tokio::sync::Mutex::default(),
            stop: CancellationToken::new(),
        })
    }

    /// `tool` is the server's own name for it. With none, the call is about its resources and prompts.
    pub async fn call(
        self: &Arc<Self>,
        launch: Launch,
        (tool, read_only): (Option<&str>, bool),
        call: &Invocation,
    ) -> Result<ToolOutput, Failure> {
        // A start goes on when the call that began it is stopped, since others may be waiting for it.
        let connecting = tokio::spawn(self.clone().session(launch));
        let Some(session) = call.cancel.run_until_cancelled(connecting).await else {
            fail!(Cancelled, "This was stopped before it reached the server.");
        };
        let session = session.map_err(|panic| Failure::new(Code::Failed, panic.to_string()))??;
        let (label, log, patience) = (&self.label, &self.log, self.patience);
        let result = Call { session: &session, call, label, log, patience, read_only }.make(tool).await;
        if result.is_ok() {
            lock(&self.state).failures = 0;
        }
        result.map_err(|failure| failure.by(Origin::Tool))
    }

    async fn session(self: Arc<Self>, launch: Launch) -> Result<Arc<Session>, Failure> {
        let failures_before = lock(&self.state).failures;
        let _door = self.door.lock().await;
        let waited_in_vain = lock(&self.state).failures > failures_before;
        if let Phase::Running(session) = self.phase() {
            if session.is_usable().await {
                return Ok(session);
            }
            let closed = session.peer.is_transport_closed();
            let reason = if closed { session.end().await } else { "it stopped answering".into() };
            self.lost(&Arc::downgrade(&session), reason);
        }
        if let Phase::Down { reason, retry } = self.phase() {
            if waited_in_vain || retry > Instant::now() + BACKOFF_WAITED {
                let seconds = retry.saturating_duration_since(Instant::now()).as_secs() + 1;
                return Err(
                    self.failure(&format!("is down: {reason}. A call in {seconds} s starts it again"))
                );
            }
            tokio::time::sleep_until(retry).await;
        }
        if self.stop.is_cancelled() {
            return Err(self.failure("was changed or removed, so this call was not made"));
        }

        self.enter(|_| Phase::Starting);
        // The first start may have to install the server.
        let within = self.patience.max(DEFAULT_PATIENCE);
        match Session::open(&launch, (&self.hooks, &self.log), within, self.stop.child_token()).await {
            Ok(session) => {
                let session = Arc::new(session);
                self.enter(|_| Phase::Running(session.clone()));
                tokio::spawn(watch(Arc::downgrade(&self), Arc::downgrade(&session), session.ended.clone()));
                Ok(session)
            }
            Err(reason) => {
                self.enter(|state| state.fail(&reason));
                Err(self.failure(&format!("did not start: {reason}")))
            }
        }
    }

    fn failure(&self, what: &str) -> Failure {
        let message = format!("The MCP server {} {what}.{}", self.label, self.log.ending());
        Failure::new(Code::Failed, message).by(Origin::Tool).retryable()
    }

    fn lost(&self, session: &Weak<Session>, reason: String) {
        self.enter(|state| match &state.phase {
            Phase::Running(current) if Arc::as_ptr(current) == session.as_ptr() => state.fail(&reason),
            later => later.clone(),
        });
    }

    fn enter(&self, next: impl FnOnce(&mut State) -> Phase) {
        let mut state = lock(&self.state);
        state.phase = next(&mut state);
        drop(state);
        (self.hooks.changed)();
    }

    fn phase(&self) -> Phase {
        lock(&self.state).phase.clone()
    }

    pub fn health(&self) -> Health {
        let state = lock(&self.state);
        match &state.phase {
            Phase::Idle => Health::Idle,
            Phase::Starting => Health::Starting,
            Phase::Running(session) => Health::Running { name: session.name() },
            Phase::Down { reason, .. } => Health::Down { reason: reason.clone(), failures: state.failures },
        }
    }

    /// It has not been scrubbed.
    pub fn log(&self) -> String {
        self.log.text()
    }

    /// It is told at once, and never starts again. The future ends when it has ended.
    pub fn stop(&self) -> impl Future<Output = ()> + use<> {
        self.stop.cancel();
        let phase = self.phase();
        async move {
            if let Phase::Running(session) = phase {
                session.end().await;
            }
        }
    }
}

impl State {
    fn fail(&mut self, reason: &str) -> Phase {
        let backoff = (FIRST_BACKOFF * (1 << self.failures.min(16))).min(MAX_BACKOFF);
        self.failures += 1;
        Phase::Down { reason: reason.into(), retry: Instant::now() + backoff }
    }
}

async fn watch(
    server: Weak<Server>,
    session: Weak<Session>,
    mut ended: tokio::sync::watch::Receiver<Option<String>>,
) {
    let reason = ended.wait_for(Option::is_some).await.ok().and_then(|reason| reason.clone());
    if let Some((server, reason)) = server.upgrade().zip(reason) {
        server.lost(&session, reason);
    }
}
