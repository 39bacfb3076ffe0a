//! What a rule is given.

use std::cell::RefCell;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::LazyLock;

use kernel::isolation::Environment;
use kernel::model::Endpoint;
use kernel::price::Listing;
use kernel::record::Fault;
use kernel::{Code, Failure};
use store::Tx;
use store::sql::json;

use crate::catalogue::Catalogue;
use crate::{Action, Result, Signal};

/// What the assembly of a domain knows, and the store does not.
pub struct Facts {
    pub home: PathBuf,
    /// The folder of the checkpoints and the worktrees.
    pub checkpoints: PathBuf,
    /// The folder of the versions of skills.
    pub skills: PathBuf,
    /// The folder of the providers that have been built.
    pub providers: PathBuf,
    pub catalogue: Catalogue,
    /// The probe runs when they are first needed.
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
}

impl Facts {
    /// The version of the program interface.
    pub fn interface(&self) -> u32 {
        self.revisions.last().map_or(1, |revision| revision.version)
    }
}

pub struct Cx<'a> {
    tx: &'a Tx<'a>,
    pub facts: &'a Facts,
    actions: RefCell<Vec<Action>>,
    urgent: &'a dyn Fn(&Signal),
}

impl<'a> Cx<'a> {
    /// `urgent` gets each stop signal at once, so that a stop works even if its commit fails.
    pub fn new(tx: &'a Tx<'a>, facts: &'a Facts, urgent: &'a dyn Fn(&Signal)) -> Self {
        Self { tx, facts, actions: RefCell::default(), urgent }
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

    pub(crate) fn act(&self, action: Action) {
        self.actions.borrow_mut().push(action);
    }

    /// The signal is repeated after the commit, for work that this same transaction starts.
    pub(crate) fn signal(&self, signal: Signal) {
        (self.urgent)(&signal);
        self.act(Action::Signal(signal));
    }

    pub(crate) fn fault(&self, owner: &impl std::fmt::Display, failure: &Failure) -> Result<Fault> {
        Ok(Fault { code: failure.code, detail: self.put(owner, &json(failure))? })
    }
}

impl<'a> Deref for Cx<'a> {
    type Target = Tx<'a>;

    fn deref(&self) -> &Tx<'a> {
        self.tx
    }
}

/// Parts a refusal, which is an answer, from a failure of the store, which is not.
pub(crate) fn refusable<T>(result: Result<T>) -> Result<Result<T>> {
    match result {
        Err(failure) if failure.code == Code::Storage => Err(failure),
        answer => Ok(answer),
    }
}
