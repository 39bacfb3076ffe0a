//! One transaction's work, which the writer and the simulation share.

use store::live::Live;
use store::prelude::*;
use store::{Store, Tx};

use crate::agenda::{self, Agenda, ItemKind};
use crate::flow::control::progress;
use crate::flow::hooks::{Committing, Recovered};
use crate::flow::steps::{self, OpenStep};
use crate::flow::{background, clock, enter, packing, presets, settle};
use crate::state::hooks::Definitions;
use crate::state::inputs::Pending;
use crate::state::operations::Operation;
use crate::state::runs::Run;
use crate::state::settings::{self, keys};
use crate::state::{agents, notices};
use crate::{Action, Cx, Facts, Halt, Registry, Stepper};

pub struct Cycle<'a> {
    pub facts: &'a Facts,
    pub now: Millis,
    pub entropy: [u8; 32],
    /// It gets each halt at once.
    pub urgent: &'a dyn Fn(&Halt),
    /// Whether the agenda is worked on.
    pub starts_work: bool,
    pub stepper: Option<Stepper<'a>>,
}

/// Nothing of it holds, and no action may be carried out, until `tx` has committed.
pub struct Prepared<'a> {
    pub tx: Tx<'a>,
    pub actions: Vec<Action>,
    /// When more will be due.
    pub wake_at: Option<Millis>,
}

impl Cycle<'_> {
    /// `jobs` runs each waiting command and report under a savepoint of its own. It may be called again from the start.
    pub fn run<'s>(&self, store: &'s Store, mut jobs: impl FnMut(&Cx) -> Result<()>) -> Result<Prepared<'s>> {
        match self.attempt(store, &mut jobs, false) {
            // The store has refused a change that was made in memory. With care, it fails only the work that made it.
            Err(failure) if !store::is_fatal(&failure) => self.attempt(store, &mut jobs, true),
            prepared => prepared,
        }
    }

    fn attempt<'s>(
        &self,
        store: &'s Store,
        jobs: &mut dyn FnMut(&Cx) -> Result<()>,
        careful: bool,
    ) -> Result<Prepared<'s>> {
        let mut tx = store.begin(self.now, self.entropy)?;
        tx.careful = careful;
        let mut cx = Cx::new(&tx, self.facts, self.urgent);
        cx.stepper = self.stepper;
        // Whatever is wrong there must not keep a stop from being signalled.
        let _ = cx.atomically(|| clock::check(&cx))?;
        jobs(&cx)?;
        let wake_at = if self.starts_work { agenda::work(&cx)? } else { None };
        cx.fire(Committing, |handle| handle(&cx))?;
        let actions = cx.into_actions();
        tx.flush().map(|()| Prepared { tx, actions, wake_at })
    }
}

/// A row that memory has had to leave out fails as an item, so that the owner hears of it.
const fn unreadable<T: Live>(what: &'static str) -> ItemKind {
    ItemKind {
        what,
        due: |cx, _| Ok(cx.unreadable::<T>()?.into_iter().map(|(key, _)| (0, key)).collect()),
        perform: |cx, key| {
            cx.unreadable::<T>()?.into_iter().find(|it| it.0 == key).map_or(Ok(()), |it| Err(it.1))
        },
    }
}

impl Registry {
    /// The engine's own settings and agenda items, around those of `features`.
    pub fn new(features: impl FnOnce(&mut Self)) -> Self {
        let mut registry = Self::default();
        registry.on(Definitions, keys::SETTINGS);
        let unreadable = [
            unreadable::<Run>("read the run"),
            unreadable::<Operation>("read the operation"),
            unreadable::<Pending>("read the input at line"),
            unreadable::<OpenStep>("read the step"),
        ];
        unreadable.into_iter().chain([steps::OVERRUN]).for_each(|kind| registry.on(Agenda, kind));
        features(&mut registry);
        for kind in [
            enter::RETRIES,
            enter::WAITING,
            enter::QUEUED,
            background::OVERDUE,
            steps::READY,
            progress::FINISHED,
            packing::PACKS,
        ] {
            registry.on(Agenda, kind);
        }
        registry
    }
}

/// Gives an empty store its first agent and its grants.
pub fn create_home(cx: &Cx, time_zone: &str, workspace: &str) -> Result<()> {
    cx.append(Place::home(Who::Person), &Record::HomeCreated { time_zone: time_zone.into() })?;
    settings::set(cx, &Scope::Home, "time_zone", Some(time_zone.into()))?;
    agents::create(cx, "abide", "", workspace)?;
    presets::apply(cx, wire::GrantPreset::Standard)
}

/// Accounts for the work that the last host left in flight. It dispatches nothing.
pub fn recover(cx: &Cx) -> Result<()> {
    settings::reconcile(cx)?;

    steps::recover(cx)?;
    settle::recover(cx)?;
    cx.fire(Recovered, |handle| {
        let Err(failure) = cx.atomically(|| handle(cx))? else { return Ok(()) };
        notices::tell(
            cx,
            &format!("start {}", cx.head()?),
            None,
            &format!("Some upkeep at the start was left undone. {failure}"),
        )
    })?;
    progress::follow_up(cx)
}
