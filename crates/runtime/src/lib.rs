//! The async shell around the rules: one writer, read-only connections, and the workers.

mod api;
mod assembly;
pub mod backup;
mod changes;
mod chats;
pub mod domains;
mod drafts;
mod erasing;
mod feed;
pub mod home;
mod listeners;
mod logins;
mod observe;
pub mod programs;
mod push;
mod queue;
mod random;
mod readers;
mod rest;
mod scrub;
mod servers;
mod skills;
mod tidying;
mod urls;
mod vault;
mod workers;
mod writer;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

pub use api::{Chat, ChatMessage, ChatRole, ChatTrail, Whose};
pub use assembly::{Assembly, Lab, StandIn};
use engine::cycle::{self, Cycle};
use engine::{Cx, Facts};
pub use features::access::tokens::Bearer;
use features::backups;
pub use feed::Feed;
use kernel::{Millis, Seq};
pub use queue::Rule;
pub use store::Result;
use store::Store;
use tokio::sync::watch;

use crate::drafts::Drafts;
use crate::home::{Home, Lock};
use crate::queue::{Priority, Writer};
use crate::readers::Readers;
use crate::vault::Vault;
use crate::workers::Workers;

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
    vault: Arc<Vault>,
    pub checkpoints: capabilities::checkpoints::Store,
    writer: Writer,
    readers: Readers,
    workers: Workers,
    listeners: listeners::Listeners,
    chats: chats::Chats,
    servers: servers::Servers,
    logins: logins::Logins,
    programs: Arc<programs::Programs>,
    scanning: tokio::sync::Mutex<()>,
    erasing: erasing::Erasing,
    backing_up: Arc<tokio::sync::Mutex<()>>,
    /// The host is shutting down, and starts nothing more.
    draining: AtomicBool,
    /// Work starts only once the environments are known, so that the writer never waits for their probe.
    probed: AtomicBool,
    /// Held until the first work has been started. Commands wait for it, so that each takes effect in its own commit.
    starting: Arc<tokio::sync::RwLock<()>>,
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
        let store = home.open_store(&lock)?;
        let facts = Facts {
            home: home.path.clone(),
            beside: home.beside(),
            real_beside: assembly.real_home.as_deref().map_or(Ok(home.clone()), Home::at)?.beside(),
            registry: assembly.registry(),
            environments: std::sync::LazyLock::new(assembly.probe),
            origin,
            default_program: programs::default_revision(),
            revisions: assembly.revisions.clone(),
            is_trial: assembly.stand_in.is_some(),
            built_in_price: models::prices::listed,
            price_keys: models::prices::keys,
            is_local: models::presets::is_local,
        };
        let vault = Arc::new(Vault::open(&home, store.db())?);
        prepare(&store, &home, &facts, mode, (assembly.clock)())?;
        let runtime = Arc::new(Self {
            head: watch::Sender::new(store.db().head()?),
            readers: Readers::new(home.store()),
            checkpoints: capabilities::checkpoints::Store::new(
                features::workspace::checkpoints_folder(&facts),
                vault.sealer(),
            ),
            workers: Workers::new(),
            writer: Writer::default(),
            listeners: listeners::Listeners::default(),
            chats: chats::Chats::default(),
            servers: servers::Servers::default(),
            logins: logins::Logins::default(),
            programs: assembly.programs.clone(),
            scanning: tokio::sync::Mutex::default(),
            erasing: erasing::Erasing::default(),
            backing_up: Arc::default(),
            draining: AtomicBool::new(false),
            probed: AtomicBool::new(false),
            starting: Arc::default(),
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
            let (runtime, starting) = (runtime.clone(), runtime.starting.clone().try_write_owned());
            tokio::task::spawn_blocking(move || {
                std::sync::LazyLock::force(&runtime.facts.environments);
                runtime.probed.store(true, Ordering::Relaxed);
                let _ = runtime.workers.tokio.block_on(runtime.write(|_| Ok(())));
                // Work that came before this may now wait for something, with no line that says so.
                runtime.head.send_modify(|_| {});
                drop(starting);
            });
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
        self.logins.finish().await;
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

    /// It waits for the start, and for a backup or an erasure that is under way.
    pub async fn is_working(self: &Arc<Self>) -> Result<bool> {
        drop(self.starting.read().await);
        drop(self.backing_up.lock().await);
        drop(self.erasing.turn().await);
        self.read(|_, db| views::waiting::any_working(db)).await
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
        rule: impl Fn(&Cx) -> Result<T> + Send + 'static,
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

fn prepare(store: &Store, home: &Home, facts: &Facts, mode: Mode, now: Millis) -> Result<()> {
    let cycle = Cycle {
        facts,
        now,
        entropy: crate::random::bytes()?,
        urgent: &|_| {},
        starts_work: false,
        stepper: None,
    };
    let prepared = cycle.run(store, |cx| {
        views::index::prepare(cx)?;
        features::memory::retrieval::prepare(cx)?;
        if cx.head()? == 0 {
            let (zone, workspace) = (jiff::tz::TimeZone::system(), home.default_workspace());
            cycle::create_home(cx, zone.iana_name().unwrap_or("UTC"), &workspace.to_string_lossy())?;
        }
        if mode == Mode::Read {
            return Ok(());
        }
        cx.take_mark()?.map_or_else(|| cycle::recover(cx), |mark| backups::recover(cx, &mark))
    })?;
    // A reader writes no line, not even of a clock that has gone back.
    if mode == Mode::Read && prepared.tx.new_lines()?.first().is_some_and(|line| line.seq > 1) {
        Ok(())
    } else {
        prepared.tx.commit()
    }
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
