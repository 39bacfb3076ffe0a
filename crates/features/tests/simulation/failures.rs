//! An item of each kind on the agenda fails in turn, ahead of all the others of its kind.

use std::cell::Cell;

use engine::agenda::{self, Agenda, ItemKind};
use kernel::{Code, Failure};

use crate::world::{Fate, Job, Tally, World};

const BROKEN: &str = "broken";

thread_local! {
    static REAL: Cell<Option<ItemKind>> = const { Cell::new(None) };
    static TRIES: Cell<u32> = const { Cell::new(0) };
}

/// The failure comes after a change, which must be undone.
fn with_broken_item(kind: ItemKind) -> ItemKind {
    REAL.set(Some(kind));
    TRIES.set(0);
    ItemKind {
        due: |cx, most| Ok([vec![(0, BROKEN.into())], (REAL.get().unwrap().due)(cx, most)?].concat()),
        perform: |cx, item| match item {
            BROKEN => {
                TRIES.set(TRIES.get() + 1);
                engine::state::agents::create(cx, "half-done", "", "/half")?;
                Err(Failure::new(Code::Failed, "It is made to fail."))
            }
            item => (REAL.get().unwrap().perform)(cx, item),
        },
        ..kind
    }
}

#[test]
fn an_item_of_any_kind_fails_alone_and_the_owner_is_told() {
    let mut tally = Tally::new();
    let kinds = World::new(0, &mut tally).facts.registry.all(Agenda).to_vec();
    assert!(kinds.len() >= 20, "there are only {} kinds", kinds.len());
    for (at, kind) in kinds.into_iter().enumerate() {
        let mut world = World::new(at as u64 + 1, &mut tally);
        world.facts.registry.entries(Agenda)[at] = with_broken_item(kind);
        world.steps_within = false;
        let (began, mut jobs): (_, Vec<Job>) =
            (world.now, (0..3).map(|_| Job::Owner(world.message(None))).collect());
        while world.now < began + 100_000 {
            world.commit(jobs, Fate::Commit);
            jobs =
                std::iter::from_fn(|| world.workers.next(&mut world.dice, false)).map(Job::Worker).collect();
            world.now = if jobs.is_empty() { world.wake_at.expect("it is tried again") } else { world.now };
        }
        let done: Vec<String> =
            world.db().column("SELECT id FROM runs WHERE NOT direct AND completion = 'done'", ()).unwrap();
        assert_eq!(done.len(), 3, "with a failure to {}", kind.what);
        let told = |world: &World| {
            let notices = engine::state::notices::open(world.db()).unwrap();
            notices
                .iter()
                .filter(|it| {
                    it.text.starts_with(&format!("Abide could not {} broken. It is made to fail.", kind.what))
                })
                .count()
        };
        assert_eq!((told(&world), TRIES.get()), (1, 7), "the wait doubles from a second, to {}", kind.what);
        assert!(engine::state::agents::named(world.db(), Some("half-done")).is_err());

        world.facts.registry.entries(Agenda)[at] = kind;
        world.work_off(jobs);
        assert_eq!(
            (told(&world), agenda::count_parked(world.db()).unwrap()),
            (0, 0),
            "once it can {}",
            kind.what
        );
    }
}
