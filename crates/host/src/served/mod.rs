//! Capabilities that are about the host itself. They pass the gate like any other, and are then carried
//! out inside the transaction, so their outcome is never unknown.

mod ask_secret;
pub(crate) mod call;
mod concern;
mod control;
pub(crate) mod describe;
mod environment;
mod episode;
mod growth;
mod itself;
mod memory;
mod operation;
mod programs;
mod question;
mod sources;
mod team;

use kernel::OperationId;
use kernel::authority::{Need, Right};
use kernel::capability::{Contract, Descriptor, Effect, Intent, Offer, RenderIntent};
use serde_json::Value;

use crate::runs::Run;
use crate::{Cx, Result};

pub(crate) type Perform = fn(&Cx, Call) -> Result<String>;

pub(crate) struct Call<'a> {
    pub run: &'a Run,
    pub operation: &'a OperationId,
    pub args: &'a Value,
}

impl Call<'_> {
    fn args<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        kernel::arguments(self.args)
    }
}

pub(crate) struct Served {
    descriptor: Descriptor,
    right: Option<Right>,
    /// What a call needs that right for.
    object: fn(&Value) -> &'static str,
    /// The arguments that only `describe` shows.
    rare: &'static [&'static str],
    /// The argument that a call without those must have.
    usual: Option<&'static str>,
    /// The argument that says what a call is about.
    subject: &'static str,
    /// Absent for what a worker does: an errand, a build or an adoption.
    pub perform: Option<Perform>,
}

impl Served {
    /// What a tool has where it says nothing else.
    fn plain() -> Self {
        let descriptor = descriptor("", "", Offer::Owner, Effect::Read, Value::Null);
        Self { descriptor, right: None, object: |_| "*", rare: &[], usual: None, subject: "", perform: None }
    }
}

pub(crate) fn all() -> Vec<Served> {
    let mut all =
        vec![describe::tool(), call::tool(), control::tool(), environment::tool(), ask_secret::tool()];
    all.extend([episode::tool(), episode::offer(), question::tool(), concern::tool(), operation::tool()]);
    all.extend(sources::tools());
    all.extend(team::tools());
    all.extend(memory::tools());
    all.extend(programs::tools());
    all.extend(growth::tools());
    all.extend(itself::tools());
    all.push(programs::script());
    all
}

fn descriptor(name: &str, description: &str, offer: Offer, effect: Effect, input: Value) -> Descriptor {
    let (name, description) = (name.into(), description.into());
    Descriptor {
        name,
        description,
        input,
        effect,
        render: RenderIntent::Generic,
        offer,
        isolated: false,
        outside: false,
    }
}

impl Contract for Served {
    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    fn intent(&self, args: &Value) -> Result<Intent> {
        // Work that will run later, out of this conversation's sight, is cleared for the network here too.
        let network = self.descriptor.input["properties"].get("network").is_some() && args["network"] == true;
        let need = self.right.map(|right| Need::new(right, (self.object)(args)));
        Ok(Intent {
            subject: args[self.subject].as_str().map(Into::into),
            needs: need.into_iter().chain(network.then(|| Need::new(Right::Network, "*"))).collect(),
            read_only: self.descriptor.effect == Effect::Read,
            ..Intent::default()
        })
    }

    fn usual_need(&self) -> Option<Need> {
        self.right.map(|right| Need::new(right, (self.object)(&Value::Null)))
    }

    fn usual_input(&self) -> Value {
        let mut input = self.descriptor.input.clone();
        if let Some(arguments) = input["properties"].as_object_mut() {
            arguments.retain(|name, _| !self.rare.contains(&name.as_str()));
        }
        if let Some((name, required)) =
            self.usual.zip(input.get_mut("required").and_then(Value::as_array_mut))
        {
            required.insert(0, name.into());
        }
        input
    }
}
