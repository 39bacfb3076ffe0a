//! The capabilities of a domain, as admission sees them.

pub mod listing;
mod mending;
pub(crate) mod names;
pub(crate) mod passages;

use std::sync::{Arc, OnceLock};

use kernel::capability::{Contract, Descriptor, Effect, Intent, Offer};
use kernel::fail;
use kernel::model::ToolContract;
use serde_json::Value;
use store::Db;

use crate::programs::functions::{self, Managed};
use crate::runs::Run;
use crate::served::{self, Perform};
use crate::{Result, mcp};

/// It holds what is built in. The tools of MCP servers and the agents' own functions are looked up in the store.
pub struct Catalogue(Vec<Arc<Listed>>);

pub(crate) struct Listed {
    contract: Arc<dyn Contract>,
    validator: OnceLock<Option<jsonschema::Validator>>,
    /// Set for a capability that the rules serve themselves, inside the transaction.
    pub perform: Option<Perform>,
    pub managed: Option<Arc<Managed>>,
}

impl Catalogue {
    pub fn new(contracts: impl IntoIterator<Item = Arc<dyn Contract>>) -> Self {
        let outside = contracts.into_iter().map(|contract| (contract, None));
        let served = served::all().into_iter().map(|tool| {
            let perform = tool.perform;
            (Arc::new(tool) as Arc<dyn Contract>, perform)
        });
        Self(outside.chain(served).map(|(contract, perform)| Listed::new(contract, perform)).collect())
    }

    /// A capability that is not for `caller` is not found, like one that does not exist.
    pub(crate) fn find(&self, db: &Db, name: &str, caller: Caller) -> Result<Arc<Listed>> {
        let is_it = |tool: &Descriptor| tool.name == name && caller.may_see(tool);
        if let Some(listed) = self.0.iter().find(|listed| is_it(listed.descriptor())) {
            return Ok(listed.clone());
        }
        if let Some(remote) = mcp::tools::find(db, name)? {
            return Ok(Listed::new(Arc::new(remote), None));
        }
        if let Some(mcp::Server { label, .. }) = mcp::find(db, kernel::mcp::label_in(name))? {
            fail!(UnknownTool, "There is no tool named {name:?}. Describe {label} for that server's tools.");
        }
        let names: Vec<&str> = self.offered(caller).map(|tool| tool.name.as_str()).collect();
        fail!(UnknownTool, "There is no tool named {name:?}. The tools are: {}.", names.join(", "))
    }

    /// As [`Self::find`], and among the functions of that run's mind.
    pub(crate) fn find_for(&self, db: &Db, run: &Run, name: &str, caller: Caller) -> Result<Arc<Listed>> {
        let own =
            if self.is_built_in(name) { None } else { functions::find(db, (&run.agent, &run.mind), name)? };
        let Some(managed) = own.filter(|it| caller.may_see(it.descriptor())).map(Arc::new) else {
            return self.find(db, name, caller);
        };
        Ok(Arc::new(Listed {
            contract: managed.clone(),
            validator: OnceLock::new(),
            perform: None,
            managed: Some(managed),
        }))
    }

    /// The built-in tool that a model means by a name such as `Read` or `functions.read`, if nothing has that name.
    pub(crate) fn meant<'a>(&'a self, db: &Db, run: &Run, name: &'a str) -> &'a str {
        let bare = names::own(name.rsplit(['.', ':']).next().unwrap_or(name).trim());
        let like = self.offered(Caller::Model).find(|tool| tool.name.eq_ignore_ascii_case(bare));
        match like {
            Some(tool) if tool.name != name && self.find_for(db, run, name, Caller::Model).is_err() => {
                &tool.name
            }
            _ => name,
        }
    }

    pub(crate) fn is_built_in(&self, name: &str) -> bool {
        self.offered(Caller::Owner).any(|tool| tool.name == name)
    }

    pub fn offered(&self, caller: Caller) -> impl Iterator<Item = &Descriptor> {
        self.0.iter().map(|listed| listed.descriptor()).filter(move |descriptor| caller.may_see(descriptor))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Caller {
    Model,
    Program,
    Owner,
}

impl Caller {
    pub(crate) fn may_see(self, descriptor: &Descriptor) -> bool {
        self >= match descriptor.offer {
            Offer::Always | Offer::Catalogue => Self::Model,
            Offer::Program => Self::Program,
            Offer::Owner => Self::Owner,
        }
    }
}

impl Listed {
    fn new(contract: Arc<dyn Contract>, perform: Option<Perform>) -> Arc<Self> {
        Arc::new(Self { contract, validator: OnceLock::new(), perform, managed: None })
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
        let Descriptor { name, input, effect, .. } = self.descriptor();
        let built_in = self.managed.is_none() && !matches!(effect, Effect::Connector { .. });
        mending::mend(name, input, args, built_in)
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
