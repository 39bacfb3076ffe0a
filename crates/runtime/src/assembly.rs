//! What a domain is made of. The runtime reaches nothing that its assembly does not hold.

use std::path::PathBuf;
use std::sync::Arc;

use capabilities::Capability;
use kernel::Millis;
use kernel::isolation::Environment;
use models::local::Engine;

use crate::Backlink;
use crate::workers::{InstallSkill, PullModel, TestModel};

pub struct Assembly {
    pub clock: Box<dyn Fn() -> Millis + Send + Sync>,
    pub capabilities: Vec<Arc<dyn Capability>>,
    pub channels: Vec<Arc<dyn capabilities::channels::Channel>>,
    pub probe: fn() -> Vec<Environment>,
    pub models: models::Client,
    /// What each version of the program interface after the first has changed.
    pub revisions: Vec<kernel::growth::Revision>,
    pub(crate) engine: Arc<Engine>,
    pub runtime: Backlink,
    /// Bytecode is named by a digest of its source, so trials share it.
    pub(crate) programs: Arc<crate::programs::Programs>,
    pub lab: Option<Arc<dyn crate::domains::Lab>>,
    /// Present in a trial, as is `real_home`.
    pub(crate) stand_in: Option<Arc<dyn crate::domains::StandIn>>,
    pub(crate) real_home: Option<PathBuf>,
}

impl Assembly {
    pub(crate) fn channel(&self, kind: &str) -> crate::Result<Arc<dyn capabilities::channels::Channel>> {
        match self.channels.iter().find(|channel| channel.kind() == kind) {
            Some(channel) => Ok(channel.clone()),
            None => kernel::fail!(
                NotFound,
                "There is no kind of channel {kind:?}. The kinds are: {}.",
                self.channel_kinds().join(", ")
            ),
        }
    }

    pub(crate) fn channel_kinds(&self) -> Vec<String> {
        self.channels.iter().map(|channel| channel.kind().into()).collect()
    }

    /// The real world. `engine_dir` holds the local engine and its models, and homes may share it.
    pub fn real(engine_dir: PathBuf) -> Self {
        let engine = Arc::new(Engine::new(engine_dir, Arc::new(capabilities::isolation::supervised)));
        let (runtime, mut capabilities) = (Backlink::default(), capabilities::all());
        capabilities.push(Arc::new(PullModel::new(runtime.clone())));
        capabilities.push(Arc::new(TestModel::new(runtime.clone())));
        capabilities.push(Arc::new(InstallSkill::new(runtime.clone())));
        Self {
            clock: Box::new(|| jiff::Timestamp::now().as_millisecond()),
            channels: capabilities::channels::all(),
            probe: capabilities::isolation::probe,
            models: models::Client::new(),
            programs: Arc::default(),
            revisions: Vec::new(),
            lab: None,
            stand_in: None,
            real_home: None,
            capabilities,
            engine,
            runtime,
        }
    }
}
