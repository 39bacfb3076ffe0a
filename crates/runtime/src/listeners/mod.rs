//! What waits for the world: a listener for each channel, a watcher for each file watch, one for the outside
//! shelves, the schedule of backups, the export of traces and the notifications of each device.

mod chores;
mod files;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use engine::state::{notices, secrets, settings};
use features::chats;
use features::events::sources;
use features::skills::outside;
use futures_util::FutureExt;
use kernel::event::Trigger;
use store::Db;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::backup::schedule::Schedule;
use crate::observe::traces::Export;
use crate::{Result, Runtime, bug};

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

#[derive(Default)]
pub(crate) struct Listeners {
    pub changed: Notify,
    pub closing: CancellationToken,
    /// The last look had to leave something out.
    lacking: std::sync::atomic::AtomicBool,
}

/// A listener is started anew when anything here changes.
#[derive(Clone, PartialEq)]
enum Wanted {
    Channel {
        channel: chats::Channel,
        keys: Vec<Vec<u8>>,
    },
    Files(files::Watch),
    Shelves,
    Backups(Schedule),
    Traces(Export),
    /// By its key.
    Device(String),
}

impl Wanted {
    fn name(&self) -> String {
        match self {
            Self::Channel { channel, .. } => format!("The listener of {}", channel.name),
            Self::Files(watch) => format!("The watch {}", watch.source),
            Self::Shelves => "The look at outside shelves".into(),
            Self::Backups(_) => "The schedule of backups".into(),
            Self::Traces(_) => "The export of traces".into(),
            Self::Device(_) => "The sending of notifications".into(),
        }
    }

    async fn follow(self, runtime: Arc<Runtime>) {
        match self {
            Self::Channel { channel, .. } => crate::chats::listen(runtime, channel).await,
            Self::Files(watch) => files::watch(runtime, watch).await,
            Self::Shelves => crate::skills::keep_scanning(runtime).await,
            Self::Backups(schedule) => schedule.follow(runtime).await,
            Self::Traces(export) => export.follow(runtime).await,
            Self::Device(key) => crate::push::follow(runtime, key).await,
        }
    }
}

pub(crate) fn start(runtime: &Arc<Runtime>) {
    tokio::spawn(keep_going(runtime.clone(), "The start of listeners".into(), supervise));
    tokio::spawn(keep_going(runtime.clone(), "The round of chores".into(), chores::run));
}

/// Nobody awaits a listener, so one that has panicked would be missed only by its silence. It is started again,
/// ever more slowly, and the owner is told once a day.
async fn keep_going<F: Future<Output = ()>>(
    runtime: Arc<Runtime>,
    name: String,
    task: impl Fn(Arc<Runtime>) -> F,
) {
    let mut pause = FIRST_PAUSE;
    while AssertUnwindSafe(task(runtime.clone())).catch_unwind().await.is_err() {
        let text =
            format!("{name} broke off, and is started again. {}", bug("the host's log has the panic."));
        let topic = format!("panic {} {name}", runtime.now() / kernel::DAY);
        runtime.writer.record("A panic", move |cx| notices::tell(cx, &topic, None, &text));
        tokio::time::sleep(pause).await;
        pause = (pause * 2).min(LONGEST_PAUSE);
    }
}

async fn supervise(runtime: Arc<Runtime>) {
    let (mut running, mut pause): (Vec<(Wanted, AbortOnDropHandle<()>)>, _) = (Vec::new(), FIRST_PAUSE);
    loop {
        if let Err(failure) = crate::servers::stop_stale(&runtime).await {
            tracing::error!("MCP servers that have changed cannot be stopped: {failure}");
        }
        match runtime.read(wanted).await {
            Ok(wanted) => {
                // One poller at a time: an old listener has gone before its successor starts.
                for (_, stale) in running.extract_if(.., |(it, _)| !wanted.contains(it)).collect::<Vec<_>>() {
                    stale.abort();
                    let _ = stale.await;
                }
                for new in wanted
                    .into_iter()
                    .filter(|it| running.iter().all(|(other, _)| other != it))
                    .collect::<Vec<_>>()
                {
                    let (again, runtime) = (new.clone(), runtime.clone());
                    let task = keep_going(runtime, new.name(), move |runtime| again.clone().follow(runtime));
                    running.push((new, AbortOnDropHandle::new(tokio::spawn(task))));
                }
            }
            Err(failure) => tracing::error!("Channels and watches cannot start: {failure}"),
        }
        let lacking = runtime.listeners.lacking.swap(false, std::sync::atomic::Ordering::Relaxed);
        pause = if lacking { (pause * 2).min(LONGEST_PAUSE) } else { FIRST_PAUSE };
        let again = tokio::time::timeout(
            if lacking { pause } else { Duration::MAX },
            runtime.listeners.changed.notified(),
        );
        if runtime.listeners.closing.run_until_cancelled(again).await.is_none() {
            return;
        }
    }
}

/// What cannot be read or started is left out, and the owner is told of it. The others start all the same.
fn wanted(runtime: &Runtime, db: &Db) -> Result<Vec<Wanted>> {
    let mut wanted = Vec::new();
    let mut add = |what: &str, found: Result<Option<Wanted>>| match found {
        Ok(found) => wanted.extend(found),
        Err(failure) => {
            let (topic, text) = (
                format!("listener {} {what}", runtime.now() / kernel::DAY),
                format!("Abide could not start {what}. {failure} All else goes on."),
            );
            runtime.writer.record("A listener's failure", move |cx| notices::tell(cx, &topic, None, &text));
            runtime.listeners.lacking.store(true, std::sync::atomic::Ordering::Relaxed);
        }
    };
    let listener = |channel: chats::Channel| {
        runtime.assembly.channel(&channel.kind)?;
        let keys =
            channel.secrets.values().flat_map(|name| secrets::get(db, name)).map(|it| it.sealed).collect();
        Ok((channel.manner.listens && !channel.paused).then_some(Wanted::Channel { keys, channel }))
    };
    match chats::all(db).inspect(|all| runtime.chats.keep(all)) {
        Ok(all) => all
            .into_iter()
            .for_each(|channel| add(&format!("the listener of {}", channel.name), listener(channel))),
        Err(failure) => add("the listeners of channels", Err(failure)),
    }
    let watch = |source: sources::Source| match source.trigger(db)? {
        Trigger::Watch { path } if source.paused.is_none() => {
            let workspace = sources::workspace(db, &source)?.into();
            Ok(Some(Wanted::Files(files::Watch { workspace, source: source.id, path })))
        }
        _ => Ok(None),
    };
    match sources::all(db) {
        Ok(all) => {
            all.into_iter().for_each(|source| add(&format!("the source {}", source.id), watch(source)))
        }
        Err(failure) => add("the watches of files", Err(failure)),
    }
    add(
        "the look at outside shelves",
        outside::paths(db).map(|paths| paths.first().map(|_| Wanted::Shelves)),
    );
    match features::devices::all(db) {
        Ok(all) => all.into_iter().for_each(|it| add("notifications", Ok(Some(Wanted::Device(it.key))))),
        Err(failure) => add("notifications", Err(failure)),
    }
    let settings = settings::Settings::load(db)?;
    add("the schedule of backups", Schedule::of(db, &settings).map(|it| it.map(Wanted::Backups)));
    add("the export of traces", Export::of(db, &settings).map(|it| it.map(Wanted::Traces)));
    Ok(wanted)
}
