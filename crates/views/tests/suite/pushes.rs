use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use abide_views::{cost, index, rounds, runs};
use kernel::authority::Decision;
use kernel::control::ControlAction;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use wire::{Note, RoundsAnswer, RunFilter, Turn};

use crate::world::{Move, World};

/// A client replaces turns by their numbers, and everything else whole.
fn add(known: &mut RoundsAnswer, push: RoundsAnswer) {
    let turns: BTreeMap<u32, Turn> =
        known.turns.drain(..).chain(push.turns).map(|turn| (turn.number, turn)).collect();
    *known = RoundsAnswer { turns: turns.into_values().collect(), ..push };
}

fn whole(world: &World) -> RoundsAnswer {
    rounds::page(world.db(), &world.run, None, Some(500)).unwrap()
}

fn pushes(world: &World, known: &RoundsAnswer) -> Vec<RoundsAnswer> {
    rounds::changes(world.db(), &world.run, known.head).unwrap()
}

fn any_move() -> impl Strategy<Value = Move> {
    use ControlAction::{Abort, Interrupt, Mute, ShiftAttention};
    prop_oneof![
        30 => (0..3usize, 0..4usize, prop::bool::weighted(0.15)).prop_map(|(models, tools, ask)| Move::Step { models, tools, ask }),
        40 => (0..8usize, prop::bool::weighted(0.25)).prop_map(|(which, fails)| Move::Report { which, fails }),
        6 => prop::sample::select(&[Decision::AllowOnce, Decision::Deny][..]).prop_map(Move::Decide),
        8 => Just(Move::Steer),
        4 => prop::sample::select(&[Abort, Interrupt, Mute, ShiftAttention][..]).prop_map(Move::Control),
        1 => Just(Move::StepFails),
        1 => Just(Move::Crash),
    ]
}

/// Guards the property against a generator that no longer reaches the hard cases.
fn cases_in(answer: &RoundsAnswer) -> Vec<&'static str> {
    let mut cases = Vec::new();
    for (turn, next) in answer.turns.iter().zip(answer.turns.iter().skip(1).map(Some).chain([None])) {
        let last_result = turn.calls.iter().filter_map(|call| call.answered).max();
        cases.extend((turn.calls.len() > 1).then_some("parallel calls"));
        cases.extend(next.filter(|next| last_result > Some(next.t)).map(|_| "a result for an earlier turn"));
        cases.extend(
            answer.closing.as_ref().filter(|end| last_result > Some(end.t)).map(|_| "a result after the end"),
        );
        cases.extend(turn.notes.iter().filter_map(|note| match note {
            Note::Refused { retry_at: Some(_), .. } => Some("a retry"),
            Note::Waiting { decision: Some(_), .. } => Some("an approval"),
            Note::Arrived { .. } => Some("a steer"),
            Note::Controlled { .. } => Some("a stop"),
            Note::Unreadable { cause, .. } => panic!("{cause}"),
            _ => None,
        }));
    }
    cases
}

#[test]
fn pushed_turns_add_up_to_the_answer_of_the_query_wherever_the_history_is_cut() {
    let config = Config { cases: 64, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let reached = RefCell::new(BTreeSet::new());

    let outcome =
        runner.run(&prop::collection::vec((any_move(), prop::bool::weighted(0.3)), 1..80), |moves| {
            let mut world = World::new();
            let mut known = whole(&world);
            for (at, (next, connected)) in moves.iter().enumerate() {
                world.make(next);
                if *connected || at + 1 == moves.len() {
                    pushes(&world, &known).into_iter().for_each(|push| add(&mut known, push));
                    prop_assert_eq!(&known, &RoundsAnswer { head: known.head, ..whole(&world) });
                }
            }
            reached.borrow_mut().extend(cases_in(&known));

            let indexed =
                |world: &World| (runs::list(world.db(), &RunFilter::default()), cost::view(world.db()));
            let (followed, rebuilt) = (
                indexed(&world),
                world.commit(|cx| {
                    index::rebuild(cx).map(|()| (runs::list(cx, &RunFilter::default()), cost::view(cx)))
                }),
            );
            prop_assert_eq!(followed, rebuilt.unwrap());
            Ok(())
        });

    outcome.unwrap();
    assert_eq!(reached.borrow().len(), 7, "{reached:?}");
}

#[test]
fn a_client_that_is_cut_off_between_two_batches_gets_the_rest() {
    let mut world = World::new();
    let mut known = whole(&world);
    for _ in 0..120 {
        world.make(&Move::Step { models: 1, tools: 0, ask: false });
        world.make(&Move::Report { which: 0, fails: false });
    }
    world.make(&Move::Step { models: 0, tools: 0, ask: false });

    pushes(&world, &known).into_iter().take(2).for_each(|push| add(&mut known, push));
    assert!(known.turns.len() < 120 && known.closing.is_none());
    pushes(&world, &known).into_iter().for_each(|push| add(&mut known, push));

    assert!(known.turns.len() == 120 && known.closing.is_some());
    assert_eq!(known, whole(&world));
}
