//! Tools that a feature defines. They pass the gate like any other.

use kernel::capability::{Contract, Descriptor, ForDelegate, InTrial, Intent, RenderIntent, Traits};
use store::prelude::*;

use super::Planned;
use crate::Cx;
use crate::state::runs::Run;

pub type Perform = fn(&Cx, Call) -> Result<String>;

pub struct Call<'a> {
    pub run: &'a Run,
    pub operation: &'a OperationId,
    pub args: &'a Value,
}

impl Call<'_> {
    pub fn args<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        kernel::arguments(self.args)
    }
}

type Plans = fn(&Cx, &Run, &mut Planned) -> Result<()>;

pub struct HostTool {
    pub descriptor: Descriptor,
    pub right: Option<Right>,
    /// What a call needs that right for.
    pub object: fn(&Value) -> &'static str,
    /// The arguments that only `describe` shows.
    pub rare: &'static [&'static str],
    /// The argument that a call without those must have.
    pub usual: Option<&'static str>,
    /// The argument that says what a call is about.
    pub subject: &'static str,
    /// Carries a call out inside the transaction, unless its plan has chosen another executor.
    pub perform: Option<Perform>,
    pub plan: Option<Plans>,
}

impl HostTool {
    /// It needs no right, and a model finds it in the catalogue.
    pub fn new(name: &str, description: &str, effect: Effect, input: Value) -> Self {
        let (name, description, render, offer) =
            (name.into(), description.into(), RenderIntent::Generic, Offer::Catalogue);
        let traits = Traits { in_trial: InTrial::Own, ..Traits::default() };
        let descriptor = Descriptor {
            name,
            description,
            input,
            effect,
            render,
            offer,
            isolated: false,
            outside: false,
            traits,
        };
        Self {
            descriptor,
            right: None,
            object: |_| "*",
            rare: &[],
            usual: None,
            subject: "",
            perform: None,
            plan: None,
        }
    }

    pub fn offered(mut self, offer: Offer) -> Self {
        self.descriptor.offer = offer;
        self
    }

    pub fn with(mut self, change: impl FnOnce(&mut Descriptor)) -> Self {
        change(&mut self.descriptor);
        self
    }

    pub fn needing(self, right: Right) -> Self {
        Self { right: Some(right), ..self }
    }

    pub fn for_delegate(self, for_delegate: ForDelegate) -> Self {
        self.with(|it| it.traits.for_delegate = for_delegate)
    }

    pub fn about(self, subject: &'static str) -> Self {
        Self { subject, ..self }
    }

    pub fn performed(self, perform: Perform) -> Self {
        Self { perform: Some(perform), ..self }
    }

    pub fn planned(self, plan: fn(&Cx, &Run, &mut Planned) -> Result<()>) -> Self {
        Self { plan: Some(plan), ..self }
    }
}

impl Contract for HostTool {
    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    fn intent(&self, args: &Value) -> Result<Intent> {
        let need = self.right.map(|right| Need::new(right, (self.object)(args)));
        Ok(Intent {
            subject: args[self.subject].as_str().map(Into::into),
            needs: Vec::from_iter(need),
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
