//! The async shell around the rules: one writer, read-only connections, and the workers.

mod api;
mod assembly;
pub mod backup;
mod changes;
pub mod domains;
mod drafts;
mod feed;
pub mod home;
mod listeners;
mod observe;
pub mod programs;
mod readers;
mod scrub;
mod servers;
mod skills;
mod vault;
mod workers;
mod writer;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

pub use api::{ChatMessage, Rule};
pub use assembly::Assembly;
pub use feed::Feed;
use host::Facts;
pub use host::Result;
use host::catalogue::Catalogue;
use kernel::capability::Contract;
use kernel::{Millis, Seq};
use store::Store;
use tokio::sync::watch;

use crate::drafts::Drafts;
use crate::home::{Home, Lock};
use crate::readers::Readers;
use crate::vault::Vault;
use crate::workers::Workers;
use crate::writer::{Priority, Writer};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    /// Answers queries, and adds nothing to the ledger.
    Read,
    /// Takes commands too, and dispatches nothing.
    Manage,
    Serve,
}

pub struct Runtime {
    pub home: Home,
    pub mode: Mode,
    assembly: Assembly,
    pub facts: Facts,
    vault: Vault,
    writer: Writer,
    readers: Readers,
    workers: Workers,
    listeners: listeners::Listeners,
    servers: servers::Servers,
    programs: Arc<programs::Programs>,
    scanning: tokio::sync::Mutex<()>,
    backing_up: Arc<tokio::sync::Mutex<()>>,
    /// The host is shutting down, and starts nothing more.
    draining: AtomicBool,
    drafts: Drafts,
    relays: domains::Relays,
    watchers: feed::Watchers,
    head: watch::Sender<Seq>,
}

impl Runtime {
    /// Opens a home, and creates it if it is empty. `origin` is where its server listens.
    pub fn open(
        home: Home,
        lock: Lock,
        mode: Mode,
        assembly: Assembly,
        origin: Option<String>,
    ) -> Result<Arc<Self>> {
        let mut store = home.open_store(&lock)?;
        let facts = Facts {
            home: home.path.clone(),
            checkpoints: home.checkpoints(),
            skills: home.skills(),
            providers: match &assembly.real_home {
                Some(real) => Home::at(real)?.providers(),
                None => home.providers(),
            },
            catalogue: Catalogue::new(
                assembly.capabilities.iter().map(|capability| capability.clone() as Arc<dyn Contract>),
            ),
            environments: std::sync::LazyLock::new(assembly.probe),
            origin,
            default_program: programs::default_revision(),
            revisions: assembly.revisions.clone(),
            is_trial: assembly.stand_in.is_some(),
            built_in_price: models::prices::listed,
            price_keys: models::prices::keys,
        };
        let vault = Vault::open(&home, &host::secrets::all(store.db())?)?;
        prepare(&mut store, &home, &facts, mode, (assembly.clock)())?;
        let runtime = Arc::new(Self {
            head: watch::Sender::new(store.db().head()?),
            readers: Readers::new(home.store()),
            workers: Workers::new(),
            writer: Writer::default(),
            listeners: listeners::Listeners::default(),
            servers: servers::Servers::default(),
            programs: assembly.programs.clone(),
            scanning: tokio::sync::Mutex::default(),
            backing_up: Arc::default(),
            draining: AtomicBool::new(false),
            drafts: Drafts::default(),
            relays: domains::Relays::default(),
            watchers: feed::Watchers::default(),
            home,
            mode,
            assembly,
            facts,
            vault,
        });
        runtime.assembly.runtime.get_or_init(|| Arc::downgrade(&runtime));
        writer::spawn(runtime.clone(), store, lock)?;
        if mode == Mode::Serve {
            listeners::start(&runtime);
        }
        Ok(runtime)
    }

    /// Lets what is in flight finish or stops it, records how it ended, closes the store and frees the home.
    /// What is queued goes on at the next start.
    pub async fn close(&self) {
        self.draining.store(true, Ordering::Relaxed);
        self.listeners.closing.cancel();
        self.workers.drain().await;
        if let Some(lab) = &self.assembly.lab {
            lab.close().await;
        }
        self.servers.stop_all().await;
        self.readers.clear();
        self.writer.close().await;
        self.assembly.engine.stop().await;
    }

    /// The seq of the last committed line.
    pub fn head(&self) -> watch::Receiver<Seq> {
        self.head.subscribe()
    }

    /// Health is in no line of the ledger, but a page that shows it is stale all the same.
    fn health_changed(&self) {
        self.head.send_modify(|_| {});
    }

    /// Returns once the store's file has turned out to be damaged. Writing on could only make that worse.
    pub async fn damaged(&self) -> kernel::Failure {
        let mut damage = self.writer.damage.subscribe();
        let found = damage.wait_for(Option::is_some).await.map(|damage| damage.clone());
        found.ok().flatten().expect("the writer holds the sender")
    }

    /// It waits for a backup that is being made.
    pub async fn is_working(self: &Arc<Self>) -> Result<bool> {
        drop(self.backing_up.lock().await);
        self.read(|_, db| host::runs::any_working(db)).await
    }

    pub fn now(&self) -> Millis {
        (self.assembly.clock)()
    }

    /// Without any secret that this process has seen.
    pub fn scrubbed<T: serde::Serialize + serde::de::DeserializeOwned>(&self, mut value: T) -> Result<T> {
        self.vault.scrubber().value(&mut value).map(|()| value).map_err(bug)
    }

    pub async fn write<T: Send + 'static>(
        &self,
        rule: impl Fn(&host::Cx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.writer.submit(Priority::Ordinary, rule).await
    }

    pub async fn read<T: Send + 'static>(
        self: &Arc<Self>,
        read: impl FnOnce(&Self, &store::Db) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (_turn, runtime) = (self.readers.turn().await, self.clone());
        blocking(move || runtime.readers.with(|db| read(&runtime, db))).await
    }
}

fn prepare(store: &mut Store, home: &Home, facts: &Facts, mode: Mode, now: Millis) -> Result<()> {
    let tx = store.begin(now, vault::random()?)?;
    let cx = host::Cx::new(&tx, facts, &|_| {});
    views::index::prepare(&tx)?;
    if tx.head()? == 0 {
        let zone = jiff::tz::TimeZone::system();
        host::create_home(
            &cx,
            zone.iana_name().unwrap_or("UTC"),
            &home.default_workspace().to_string_lossy(),
        )?;
    }
    if mode != Mode::Read {
        host::clock::check(&cx)?;
        match tx.take_mark()? {
            Some(mark) => host::restores::recover(&cx, &mark, &home.beside())?,
            None => host::recover(&cx)?,
        }
        views::index::follow(&tx)?;
    }
    tx.commit()
}

pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|panic| Err(bug(panic)))
}

pub fn bug(cause: impl std::fmt::Display) -> kernel::Failure {
    kernel::Failure::new(kernel::Code::Failed, format!("This is a bug in Abide; please report it: {cause}"))
}

/// None of these locks guards anything that a panic could leave half done.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// A way back to the runtime, for a capability that is made before it.
pub type Backlink = Arc<OnceLock<std::sync::Weak<Runtime>>>;

pub fn reach(backlink: &Backlink) -> Result<Arc<Runtime>> {
    backlink.get().and_then(std::sync::Weak::upgrade).ok_or_else(|| bug("no runtime"))
}
