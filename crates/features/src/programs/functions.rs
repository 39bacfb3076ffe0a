//! Managed functions and blueprints, as admission sees them.

use kernel::artifact::Manifest;
use std::sync::Arc;

use engine::policy::catalogue::Listed;
use engine::prelude::*;
use kernel::artifact::{Function, Surface};
use kernel::capability::{Contract, Descriptor, Intent, RenderIntent};

use super::jobs;

/// A function may wait for the owner's approval of what it calls. Its own computing has a tighter limit.
const TIMEOUT_MS: u64 = 24 * 3_600_000;

pub(crate) struct Managed {
    descriptor: Descriptor,
    pub function: Function,
    pub artifact: ArtifactId,
    /// The name that it is bound by. An artifact that is only being tried has none.
    pub program: Option<String>,
    has_state: bool,
}

impl Managed {
    fn new(function: &Function, manifest: &Manifest, artifact: &ArtifactId, program: Option<&str>) -> Self {
        Self {
            descriptor: Descriptor {
                name: function.id.clone(),
                description: function.description.clone(),
                input: function.input.clone(),
                effect: if function.needs.is_empty() { Effect::Read } else { Effect::Govern },
                render: RenderIntent::Generic,
                offer: if program.is_none() || function.surfaces.contains(&Surface::Model) {
                    Offer::Catalogue
                } else {
                    Offer::Program
                },
                isolated: false,
                outside: false,
                traits: Default::default(),
            },
            function: function.clone(),
            artifact: artifact.clone(),
            program: program.map(Into::into),
            has_state: !manifest.state.is_empty(),
        }
    }
}

impl Contract for Managed {
    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    /// What it declares grants nothing: each call that it makes passes the gate by itself.
    fn intent(&self, _: &Value) -> Result<Intent> {
        Ok(Intent {
            needs: Vec::from_iter(self.usual_need()),
            read_only: self.function.needs.is_empty(),
            timeout_ms: Some(TIMEOUT_MS),
            ..Intent::default()
        })
    }

    /// Its state is as private as the workspace.
    fn usual_need(&self) -> Option<Need> {
        (self.has_state || self.program.is_none()).then(|| Need::new(Right::Read, "*"))
    }
}

fn bound(
    db: &Db,
    (agent, mind): (&AgentId, &MindId),
    wanted: impl Fn(&&Function) -> bool,
) -> Result<Vec<Managed>> {
    let mut all = Vec::new();
    for it in super::of_mind(db, agent, mind)? {
        let managed = |function| Managed::new(function, &it.manifest, &it.artifact, Some(&it.name));
        all.extend(it.manifest.functions.iter().filter(&wanted).map(managed));
    }
    Ok(all)
}

pub(crate) fn all(db: &Db, whose: (&AgentId, &MindId)) -> Result<Vec<Managed>> {
    bound(db, whose, |_| true)
}

/// `ID` is what is bound now, and `ID@ARTIFACT` what has only been built.
pub(crate) fn find(db: &Db, whose: (&AgentId, &MindId), name: &str) -> Result<Option<Managed>> {
    let Some((id, artifact)) = name.split_once('@') else {
        return Ok(bound(db, whose, |it| it.id == name)?.into_iter().next());
    };
    let artifact = artifact.to_owned().into();
    let manifest = super::manifest(db, whose.0, &artifact)?;
    match manifest.functions.iter().find(|it| it.id == id) {
        Some(function) => Ok(Some(Managed::new(function, &manifest, &artifact, None))),
        None => fail!(UnknownTool, "{artifact} has no function {id:?}."),
    }
}

pub(super) fn listed_as(db: &Db, run: &Run, name: &str) -> Result<Option<Arc<Listed>>> {
    let listed = |managed: Managed| {
        let managed = Arc::new(managed);
        Arc::new(Listed::stored(
            managed.clone(),
            Some(Box::new(move |cx, run, call| jobs::plan_call(cx, run, &managed, call))),
        ))
    };
    db.kept((&run.mind, name), || Ok(find(db, (&run.agent, &run.mind), name)?.map(listed)))
}
