//! The host's server: the wire over HTTP and WebSocket, and the workbench.

mod a2a;
mod access;
mod files;
mod hooks;
mod inside;
pub mod log;
mod monitoring;
mod openai;
pub mod presence;
mod routes;
mod setup;
mod socket;
mod workbench;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use kernel::{Code, Failure};
use presence::Presence;
use runtime::home::{Home, Lock};
use runtime::{Assembly, Mode, Result, Runtime};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

use crate::terminal;

/// Long enough for a script's next command to find the host still there.
const LINGER: Duration = Duration::from_secs(1);
const FIRST_CLIENT_WITHIN: Duration = Duration::from_secs(10);

struct Server {
    runtime: Arc<Runtime>,
    token: String,
    /// The number of clients, or nothing once the host has decided to exit.
    clients: watch::Sender<Option<usize>>,
}

/// Keeps a background host from exiting.
struct Visit(Arc<Server>);

impl Visit {
    fn begin(server: &Arc<Server>) -> Option<Self> {
        server
            .clients
            .send_if_modified(|clients| clients.as_mut().map(|count| *count += 1).is_some())
            .then(|| Self(server.clone()))
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        self.0.clients.send_modify(|clients| *clients = clients.map(|count| count - 1));
    }
}

pub fn assembly() -> Result<Assembly> {
    let dirs = etcetera::choose_base_strategy().map_err(failed("Cannot find your home folder"))?;
    Ok(lab::equip(Assembly::real(etcetera::BaseStrategy::cache_dir(&dirs).join("abide/engine"))))
}

/// A `background` host exits when it has no client and no active run.
pub async fn serve(home: Home, lock: Lock, listen: Option<SocketAddr>, background: bool) -> Result<()> {
    // Each call in flight holds a socket or some pipes. If this fails, the old limit stands.
    let files = getrlimit(Resource::Nofile);
    let _ = setrlimit(
        Resource::Nofile,
        Rlimit { current: Some(files.maximum.unwrap_or(u64::MAX).min(65_536)), ..files },
    );
    let [mut terminate, mut interrupt] = [SignalKind::terminate(), SignalKind::interrupt()]
        .map(|kind| signal(kind).expect("these signals can be caught"));

    let wanted = listen.map_or_else(|| home.listen_address(&lock), |address| Ok(address.to_string()))?;
    let listener = match TcpListener::bind(&wanted).await {
        Err(_) if background => TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await,
        bound => bound,
    };
    let listener = listener.map_err(|error| {
        Failure::new(
            Code::Failed,
            format!("Cannot listen on {wanted}: {error}. Choose another address with --listen."),
        )
    })?;
    let bound = listener.local_addr().map_err(failed("Cannot listen"))?;
    let address =
        if bound.ip().is_unspecified() { (Ipv4Addr::LOCALHOST, bound.port()).into() } else { bound };

    let token = home.key(presence::TOKEN_FILE)?;
    let runtime =
        Runtime::open(home.clone(), lock, Mode::Serve, assembly()?, Some(format!("http://{address}")))?;
    let server = Arc::new(Server { runtime, token, clients: watch::Sender::new(Some(0)) });
    Presence { address, pid: std::process::id(), background }.publish(&home)?;
    log::note(&format!("Abide {} has started, at http://{bound}.", env!("CARGO_PKG_VERSION")));
    terminal::line(format!("listening on http://{bound}"));

    // Without this a small frame would wait for the acknowledgement of the one before.
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let mut result = Ok(());
    tokio::select! {
        served = axum::serve(listener, routes::router(server.clone())).into_future() => served.map_err(failed("The server failed"))?,
        () = server.until_idle(), if background => {}
        damage = server.runtime.damaged() => result = Err(damage),
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    Presence::withdraw(&home);
    server.runtime.close().await;
    log::note("The host has stopped.");
    result
}

impl Server {
    async fn until_idle(&self) {
        let (mut clients, mut head) = (self.clients.subscribe(), self.runtime.head());
        let _ = tokio::time::timeout(FIRST_CLIENT_WITHIN, clients.changed()).await;
        loop {
            drop(clients.wait_for(|count| *count == Some(0)).await);
            if tokio::time::timeout(LINGER, clients.changed()).await.is_ok() {
                continue;
            }
            head.mark_unchanged();
            if self.runtime.is_working().await.unwrap_or(false) {
                let _ = head.changed().await;
            } else if !clients.has_changed().unwrap_or(false)
                && self.clients.send_if_modified(|count| count.take_if(|count| *count == 0).is_some())
            {
                return;
            }
        }
    }
}

pub fn failed<E: std::fmt::Display>(what: &str) -> impl FnOnce(E) -> Failure {
    move |error| Failure::new(Code::Failed, format!("{what}: {error}."))
}
