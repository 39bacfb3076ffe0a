//! The tools of a domain, as admission sees them.

pub mod host_tool;
pub mod mending;
pub mod names;

use std::sync::{Arc, OnceLock};

use kernel::capability::{Contract, Descriptor, Intent, Traits};
use kernel::executor::Route;
use kernel::model::ToolContract;
use store::prelude::*;

use super::catalogue::host_tool::{HostTool, Perform};
use super::hooks::{OwnTools, SharedTools, Tools};
use crate::state::operations::ToolPlan;
use crate::state::runs::Run;
use crate::{Cx, Facts, Registry};

/// Completes the plan of a call from what the store holds.
pub type Planner = Box<dyn Fn(&Cx, &Run, &mut Planned) -> Result<()> + Send + Sync>;

pub struct Listed {
    pub contract: Arc<dyn Contract>,
    validator: OnceLock<Option<jsonschema::Validator>>,
    /// Set for a tool that the rules carry out themselves.
    pub(crate) perform: Option<Perform>,
    pub(crate) planner: Option<Planner>,
    pub is_built_in: bool,
}

/// A call on its way to admission. [`ToolPlan`] says what each part means.
pub struct Planned<'a> {
    pub args: &'a Value,
    pub traits: Traits,
    /// The chat that the host has chosen for a message of its own.
    pub route: Option<Route>,
    pub intent: Intent,
    pub executor: Executor,
    pub later: Vec<Need>,
    pub cleared: bool,
}

impl Registry {
    /// A tool that a worker carries out.
    pub fn capability(&mut self, contract: Arc<dyn Contract>) {
        self.on(Tools, Arc::new(Listed { is_built_in: true, ..Listed::stored(contract, None) }));
    }

    pub fn tools(&mut self, tools: impl IntoIterator<Item = HostTool>) {
        for tool in tools {
            let (perform, planner) = (tool.perform, tool.plan.map(|plan| Box::new(plan) as Planner));
            self.on(
                Tools,
                Arc::new(Listed { perform, is_built_in: true, ..Listed::stored(Arc::new(tool), planner) }),
            );
        }
    }
}

pub fn built_in<'a>(facts: &'a Facts, name: &str) -> Option<&'a Arc<Listed>> {
    facts.registry.all(Tools).iter().find(|listed| listed.descriptor().name == name)
}

pub fn offered(facts: &Facts, caller: Caller) -> impl Iterator<Item = &Arc<Listed>> {
    facts.registry.all(Tools).iter().filter(move |listed| caller.may_see(listed.descriptor()))
}

/// Only a built-in tool has any.
pub fn traits(facts: &Facts, plan: &ToolPlan) -> Traits {
    built_in(facts, &plan.capability).map(|listed| listed.descriptor().traits).unwrap_or_default()
}

/// A tool that is not for `caller` is not found, like one that does not exist.
pub fn find(db: &Db, facts: &Facts, name: &str, caller: Caller) -> Result<Arc<Listed>> {
    if let Some(listed) = built_in(facts, name).filter(|listed| caller.may_see(listed.descriptor())) {
        return Ok(listed.clone());
    }
    if let Some(listed) = facts.registry.ask(SharedTools, |find| find(db, name))? {
        return Ok(listed);
    }
    let names: Vec<&str> = offered(facts, caller).map(|listed| listed.descriptor().name.as_str()).collect();
    fail!(UnknownTool, "There is no tool named {name:?}. The tools are: {}.", names.join(", "))
}

/// As [`find`], and among the tools of that run's mind.
pub fn find_for(cx: &Cx, run: &Run, name: &str, caller: Caller) -> Result<Arc<Listed>> {
    let own =
        if built_in(cx.facts, name).is_some() { None } else { cx.ask(OwnTools, |find| find(cx, run, name))? };
    own.filter(|it| caller.may_see(it.descriptor())).map_or_else(|| find(cx, cx.facts, name, caller), Ok)
}

/// The built-in tool that a model means by a name such as `Read` or `functions.read`, if nothing has that name.
pub(crate) fn meant<'a>(cx: &Cx<'a>, run: &Run, name: &'a str) -> &'a str {
    let bare = names::own(name.rsplit(['.', ':']).next().unwrap_or(name).trim());
    let mut names = offered(cx.facts, Caller::Model).map(|listed| listed.descriptor().name.as_str());
    let like = names.find(|it| it.eq_ignore_ascii_case(bare));
    like.filter(|like| *like != name && find_for(cx, run, name, Caller::Model).is_err()).unwrap_or(name)
}
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Caller {
    Model,
    Program,
    Owner,
}

impl Caller {
    pub fn may_see(self, descriptor: &Descriptor) -> bool {
        self >= match descriptor.offer {
            Offer::Always | Offer::Catalogue => Self::Model,
            Offer::Program => Self::Program,
            Offer::Owner => Self::Owner,
        }
    }
}

impl Listed {
    /// A tool that is described in the store.
    pub fn stored(contract: Arc<dyn Contract>, planner: Option<Planner>) -> Self {
        Self { contract, validator: OnceLock::new(), perform: None, planner, is_built_in: false }
    }

    pub fn descriptor(&self) -> &Descriptor {
        self.contract.descriptor()
    }

    pub fn for_model(&self) -> ToolContract {
        let Descriptor { name, description, input, .. } = self.descriptor().clone();
        ToolContract { name, description, input }
    }

    /// The same with only the arguments that most calls need, for a request. `describe` gives them all.
    pub fn on_offer(&self) -> ToolContract {
        let Descriptor { name, description, .. } = self.descriptor();
        ToolContract {
            name: names::offered(name),
            description: description.clone(),
            input: self.contract.usual_input(),
        }
    }

    /// Takes a model's arguments as they were meant.
    pub fn mend(&self, args: &mut Value) -> Result<()> {
        let Descriptor { name, input, .. } = self.descriptor();
        mending::mend(name, input, args, self.is_built_in)
    }

    pub fn intent(&self, args: &Value) -> Result<Intent> {
        let Descriptor { name, input, .. } = self.descriptor();
        // A server's schema may be no valid one. The server is then left to check its own arguments.
        let validator = self.validator.get_or_init(|| jsonschema::validator_for(input).ok());
        if let Some(Err(error)) = validator.as_ref().map(|validator| validator.validate(args)) {
            let place = error.instance_path().to_string();
            fail!(
                Invalid,
                "The arguments of {name}{place} are wrong: {}. They must fit {input}",
                error.masked()
            );
        }
        self.contract.intent(args)
    }
}

impl PartialEq for Listed {
    fn eq(&self, other: &Self) -> bool {
        self.descriptor() == other.descriptor()
    }
}
