//! What a rule is given.

use std::cell::RefCell;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::LazyLock;

use kernel::isolation::Environment;
use kernel::model::Endpoint;
use kernel::price::Listing;
use kernel::program::Continuation;
use kernel::record::Fault;
use store::Tx;
use store::prelude::*;

use crate::{Action, Halt, Hook, Registry, Step};

/// What the assembly of a domain knows, and the store does not.
pub struct Facts {
    pub home: PathBuf,
    /// The folder beside the home, which holds what agents may touch.
    pub beside: PathBuf,
    /// The same of the real home, for what its trials share with it.
    pub real_beside: PathBuf,
    pub registry: Registry,
    /// The probe starts processes, so the runtime has it run before any work starts.
    pub environments: LazyLock<Vec<Environment>>,
    /// Where the server listens, such as `http://127.0.0.1:7117`.
    pub origin: Option<String>,
    pub default_program: String,
    /// What each version of the program interface after the first has changed, in order.
    pub revisions: Vec<kernel::growth::Revision>,
    /// In a trial nothing learns, and no repair hides a program's failure.
    pub is_trial: bool,
    pub built_in_price: fn(&Endpoint) -> Option<Listing>,
    pub price_keys: fn(&Endpoint) -> Vec<String>,
    /// Whether nobody bills a model.
    pub is_local: fn(&Endpoint) -> bool,
}

impl Facts {
    /// With no files, no isolated environment and no prices.
    pub fn bare(registry: Registry) -> Self {
        Self {
            home: "/home".into(),
            beside: "/home-work".into(),
            real_beside: "/home-work".into(),
            registry,
            environments: LazyLock::new(Vec::new),
            origin: None,
            default_program: String::new(),
            revisions: Vec::new(),
            is_trial: false,
            built_in_price: |_| None,
            price_keys: |_| Vec::new(),
            is_local: |endpoint| endpoint.url.is_none(),
        }
    }

    /// The version of the program interface.
    pub fn interface(&self) -> u32 {
        self.revisions.last().map_or(1, |revision| revision.version)
    }
}

/// Runs a step inside the transaction, if that is quick. It gives the step's ending, and the state that it read.
pub type Stepper<'a> = &'a dyn Fn(&Cx, &Step) -> Option<(Result<Continuation>, Vec<String>)>;

pub struct Cx<'a> {
    tx: &'a Tx<'a>,
    pub facts: &'a Facts,
    actions: RefCell<Vec<Action>>,
    urgent: &'a dyn Fn(&Halt),
    pub(crate) stepper: Option<Stepper<'a>>,
}

impl<'a> Cx<'a> {
    /// `urgent` gets each halt at once, so that a stop works even if its commit fails.
    pub fn new(tx: &'a Tx<'a>, facts: &'a Facts, urgent: &'a dyn Fn(&Halt)) -> Self {
        Self { tx, facts, actions: RefCell::default(), urgent, stepper: None }
    }

    /// To be carried out, in order, once the transaction has committed.
    pub fn into_actions(self) -> Vec<Action> {
        self.actions.into_inner()
    }

    /// Does all of `work` or none of it. The outer error means that the whole transaction is lost.
    pub fn atomically<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<Result<T>> {
        let before = self.actions.borrow().len();
        let result = self.tx.savepoint(work)?;
        if result.is_err() {
            self.actions.borrow_mut().truncate(before);
        }
        Ok(result)
    }

    pub fn act(&self, action: Action) {
        self.actions.borrow_mut().push(action);
    }

    /// It is repeated after the commit, for work that this same transaction starts.
    pub(crate) fn halt(&self, halt: Halt) {
        (self.urgent)(&halt);
        self.act(Action::Halt(halt));
    }

    pub fn fault(&self, owner: &impl std::fmt::Display, failure: &Failure) -> Result<Fault> {
        Ok(Fault { code: failure.code, detail: self.put(owner, &json(failure))? })
    }

    /// A remedy may hold a path or an address that a model wrote, so a line only names it.
    pub fn put_remedy(
        &self,
        owner: &impl std::fmt::Display,
        remedy: Option<&kernel::Remedy>,
    ) -> Result<Option<kernel::Locator>> {
        remedy.map(|remedy| self.put(owner, &json(remedy))).transpose()
    }

    /// Calls each handler in turn, until one fails.
    pub fn fire<H: Hook>(&self, hook: H, call: impl FnMut(&H::Entry) -> Result<()>) -> Result<()> {
        self.facts.registry.all(hook).iter().try_for_each(call)
    }

    /// The first answer that a handler gives.
    pub fn ask<H: Hook, T>(
        &self,
        hook: H,
        call: impl FnMut(&H::Entry) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        self.facts.registry.ask(hook, call)
    }

    /// Whether a handler says yes. Those after it are not called.
    pub fn any<H: Hook>(&self, hook: H, mut call: impl FnMut(&H::Entry) -> Result<bool>) -> Result<bool> {
        Ok(self.ask(hook, |entry| Ok(call(entry)?.then_some(())))?.is_some())
    }
}

impl<'a> Deref for Cx<'a> {
    type Target = Tx<'a>;

    fn deref(&self) -> &Tx<'a> {
        self.tx
    }
}

/// Parts a refusal, which is an answer, from a failure of the store, which is not.
pub fn refusable<T>(result: Result<T>) -> Result<Result<T>> {
    match result {
        Err(failure) if failure.code == Code::Storage => Err(failure),
        answer => Ok(answer),
    }
}
