//! Days and weeks of the real runtime, on a clock that the test moves.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use abide_runtime::home::{Home, Lock};
use abide_runtime::{Assembly, Mode, Runtime};
use channels::{Ability, Fault, Inbox, Kind, Post, Service};
use kernel::{DAY, MINUTE};
use serde_json::{Value, json};
use testkit::{Server, model};

use tokio::sync::watch;

struct World {
    runtime: Arc<Runtime>,
    clock: Arc<AtomicI64>,
    _folder: tempfile::TempDir,
}

impl World {
    async fn new(start: &str, model: &Server) -> Self {
        Self::with(start, model, |_| {}).await
    }

    async fn with(start: &str, model: &Server, equip: impl FnOnce(&mut Assembly)) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let clock = Arc::new(AtomicI64::new(start.parse::<jiff::Timestamp>().unwrap().as_millisecond()));
        let (home, mut assembly, time) = (
            Home::at(&folder.path().join("home")).unwrap(),
            Assembly::real(folder.path().join("engine")),
            clock.clone(),
        );
        assembly.clock = Box::new(move || time.load(Ordering::Relaxed));
        equip(&mut assembly);
        let lock = home.try_lock().unwrap().unwrap_or_else(|| Lock(testkit::await_lock(&home.path)));
        let world = Self {
            runtime: Runtime::open(home, lock, Mode::Serve, assembly, None).unwrap(),
            clock,
            _folder: folder,
        };
        world.command(json!({ "set_model": { "api": "openai-chat", "url": format!("{}/v1", model.origin), "model": "scripted" } })).await;
        world
    }

    async fn command(&self, command: Value) {
        let answer = self.runtime.command(None, serde_json::from_value(command).unwrap()).await;
        assert!(!matches!(answer, wire::Answer::Error(_)), "{answer:?}");
        self.settle().await;
    }

    async fn schedule(&self, trigger: Value) {
        self.command(json!({ "add_source": { "trigger": { "schedule": trigger }, "task": "Look around" } }))
            .await;
    }

    async fn query(&self, query: Value) -> Value {
        let answer =
            serde_json::to_value(self.runtime.query(serde_json::from_value(query).unwrap()).await).unwrap();
        answer.as_object().unwrap().values().next().unwrap().clone()
    }

    async fn settle(&self) {
        let mut head = self.runtime.head();
        while self.runtime.is_working().await.unwrap() {
            tokio::time::timeout(testkit::PATIENCE, head.changed()).await.unwrap().unwrap();
        }
    }

    async fn pass(&self, span: i64, step: i64) {
        for _ in 0..span / step {
            self.clock.fetch_add(step, Ordering::Relaxed);
            // A refused command changes nothing, and has the writer look at the clock.
            self.runtime.command(None, wire::Command::DismissNotice { notice: 0 }).await;
            self.settle().await;
        }
    }

    async fn fired(&self) -> Vec<String> {
        let events = self.query(json!({ "events": {} })).await;
        let time = |event: &Value| {
            jiff::Timestamp::from_millisecond(event["occurred"].as_i64().unwrap()).unwrap().to_string()
        };
        events["events"].as_array().unwrap().iter().rev().map(time).collect()
    }

    async fn notices(&self) -> Vec<String> {
        self.query(json!("status")).await["notices"]
            .as_array()
            .unwrap()
            .iter()
            .map(|notice| notice["text"].as_str().unwrap().into())
            .collect()
    }
}

fn silent() -> Server {
    model::serve(|_| model::say("NO_REPLY"))
}

#[tokio::test]
async fn an_idle_week_makes_no_model_call_and_writes_no_line() {
    let model = model::obedient();
    let world = World::new("2026-10-01T00:00:00Z", &model).await;
    world.command(json!({ "say": { "text": r#"call {"name":"concern","args":{"action":"keep","text":"The roof"}}"# } })).await;
    // Once the conversation has gone quiet, it is read for its facts.
    let talked = model.requests().len();
    world.pass(29 * MINUTE, 29 * MINUTE).await;
    assert_eq!(model.requests().len(), talked);
    world.pass(2 * MINUTE, 2 * MINUTE).await;
    let before = (talked + 1, *world.runtime.head().borrow());

    world.pass(7 * DAY, 30 * MINUTE).await;

    assert_eq!((model.requests().len(), *world.runtime.head().borrow()), before);
}

#[tokio::test]
async fn in_new_york_a_repeated_and_a_skipped_time_each_fire_once() {
    for (start, cron, once) in [
        ("2026-11-01T00:00:00Z", "30 1 * * *", "2026-11-01T05:30:00Z"),
        ("2027-03-14T00:00:00Z", "30 2 * * *", "2027-03-14T07:00:00Z"),
    ] {
        let model = silent();
        let world = World::new(start, &model).await;
        world.schedule(json!({ "cron": cron, "time_zone": "America/New_York" })).await;

        world.pass(DAY, 30 * MINUTE).await;

        assert_eq!((world.fired().await, model.requests().len()), (vec![once.into()], 1));
    }
}

#[tokio::test]
async fn missed_firings_become_one_late_firing_or_none() {
    for (skip_missed, calls) in [(false, 1), (true, 0)] {
        let model = silent();
        let world = World::new("2026-10-01T00:10:00Z", &model).await;
        world.schedule(json!({ "cron": "0 * * * *", "time_zone": "UTC", "skip_missed": skip_missed })).await;

        world.pass(3 * DAY, 3 * DAY).await;

        assert_eq!(model.requests().len(), calls);
        assert!(model.requests().iter().all(|request| request.text().contains("It is late")));
    }
}

#[tokio::test]
async fn a_schedule_that_nobody_answers_is_stopped_and_the_owner_is_told_once() {
    let model = silent();
    let world = World::new("2026-10-01T00:00:00Z", &model).await;
    world.schedule(json!({ "cron": "*/30 * * * *" })).await;

    world.pass(21 * DAY, 30 * MINUTE).await;

    let notices = world.notices().await;
    assert_eq!((model.requests().len(), notices.len()), (100, 1));
    assert!(notices[0].contains("budget.unanswered.wakes"), "{notices:?}");
}

#[tokio::test]
async fn a_question_and_a_promise_lapse_in_their_time() {
    let model = model::obedient();
    let world = World::new("2026-10-01T00:00:00Z", &model).await;
    let text = r#"call {"name":"episode","args":{"action":"promise","duty":"make","what":"The report","subject":"report.txt"}}
call {"name":"question","args":{"text":"On what?"}}"#;
    world.command(json!({ "say": { "text": text } })).await;

    world.pass(4 * DAY, DAY).await;
    assert_eq!(
        world.query(json!({ "runs": { "search": "report" } })).await["runs"]
            .as_array()
            .unwrap()
            .last()
            .unwrap()["completion"],
        "stopped"
    );
    assert_eq!(world.query(json!("promises")).await["episodes"][0]["state"], "open");
    world.pass(30 * DAY, DAY).await;

    assert_eq!(world.query(json!("promises")).await["episodes"][0]["state"], "lapsed");
    assert!(world.notices().await[0].contains("make: The report"));
}

/// A channel whose listener panics the first time. It counts its starts.
struct Brittle;

static STARTS: std::sync::LazyLock<watch::Sender<u32>> = std::sync::LazyLock::new(|| watch::Sender::new(0));

const BRITTLE: Kind = Kind {
    name: "brittle",
    settings: &[],
    secrets: &[],
    abilities: &[Ability::Listens],
    open: |_| Ok(Box::new(Brittle)),
    title: "Brittle",
    steps: &[],
    to_paste: None,
    prefix: '/',
    limits: channels::Limits { text: 100, caption: 100, file: 1 },
    account: |_| None,
};

#[async_trait::async_trait]
impl Service for Brittle {
    async fn post(&self, _: &Post<'_>) -> Result<String, Fault> {
        Ok(String::new())
    }

    async fn listen(&self, _: &dyn Inbox) -> Result<(), Fault> {
        STARTS.send_modify(|starts| *starts += 1);
        if *STARTS.borrow() == 1 {
            panic!("a fault in the listener");
        }
        std::future::pending().await
    }
}

#[tokio::test]
async fn a_listener_that_panics_is_started_again_and_the_owner_is_told() {
    let mut starts = STARTS.subscribe();
    let equip = |assembly: &mut Assembly| assembly.channels.push(&BRITTLE);
    let world = World::with("2026-10-01T00:00:00Z", &silent(), equip).await;

    world.command(json!({ "set_channel": { "kind": "brittle" } })).await;

    tokio::time::timeout(testkit::PATIENCE, starts.wait_for(|starts| *starts == 2)).await.unwrap().unwrap();
    let notices = world.notices().await;
    assert!(
        matches!(&notices[..], [notice] if notice.starts_with("The listener of brittle broke off")),
        "{notices:?}"
    );
}
