//! The capabilities of a domain, as admission sees them.

use std::sync::{Arc, OnceLock};

use kernel::capability::{Contract, Descriptor, Intent, Offer};
use kernel::fail;
use kernel::model::ToolContract;
use serde_json::Value;

use crate::Result;
use crate::served::{self, Perform};

pub struct Catalogue(Vec<Listed>);

pub(crate) struct Listed {
    contract: Arc<dyn Contract>,
    validator: OnceLock<jsonschema::Validator>,
    /// Set for a capability that the rules serve themselves, inside the transaction.
    pub perform: Option<Perform>,
}

impl Catalogue {
    pub fn new(contracts: impl IntoIterator<Item = Arc<dyn Contract>>) -> Self {
        let outside = contracts.into_iter().map(|contract| (contract, None));
        let served = served::all().into_iter().map(|tool| {
            let perform = tool.perform;
            (Arc::new(tool) as Arc<dyn Contract>, Some(perform))
        });
        Self(
            outside
                .chain(served)
                .map(|(contract, perform)| Listed { contract, validator: OnceLock::new(), perform })
                .collect(),
        )
    }

    /// A capability that is not for `caller` is not found, like one that does not exist.
    pub(crate) fn find(&self, name: &str, caller: Caller) -> Result<&Listed> {
        match self
            .0
            .iter()
            .find(|listed| listed.descriptor().name == name && caller.may_see(listed.descriptor()))
        {
            Some(listed) => Ok(listed),
            None => {
                let names: Vec<&str> = self.offered(caller).map(|tool| tool.name.as_str()).collect();
                fail!(UnknownTool, "There is no tool named {name:?}. The tools are: {}.", names.join(", "))
            }
        }
    }

    pub(crate) fn offered(&self, caller: Caller) -> impl Iterator<Item = &Descriptor> {
        self.0.iter().map(Listed::descriptor).filter(move |descriptor| caller.may_see(descriptor))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Caller {
    Model,
    Program,
    Owner,
}

impl Caller {
    fn may_see(self, descriptor: &Descriptor) -> bool {
        self >= match descriptor.offer {
            Offer::Always | Offer::Catalogue => Self::Model,
            Offer::Program => Self::Program,
            Offer::Owner => Self::Owner,
        }
    }
}

impl Listed {
    pub fn descriptor(&self) -> &Descriptor {
        self.contract.descriptor()
    }

    pub fn for_model(&self) -> ToolContract {
        let Descriptor { name, description, input, .. } = self.descriptor().clone();
        ToolContract { name, description, input }
    }

    pub fn intent(&self, args: &Value) -> Result<Intent> {
        let Descriptor { name, input, .. } = self.descriptor();
        let validator = self
            .validator
            .get_or_init(|| jsonschema::validator_for(input).expect("a descriptor has a valid schema"));
        if let Err(error) = validator.validate(args) {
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
