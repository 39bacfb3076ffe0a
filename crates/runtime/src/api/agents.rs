//! Making and changing agents and minds. An address with a slash is a mind's.

use engine::Cx;
use engine::state::{agents, minds};
use features::growth::birth;
use kernel::run::Who;
use kernel::{Code, Failure};

use super::commands::folder;
use crate::{Result, Runtime};

fn no_workspace() -> Failure {
    Failure::new(Code::Invalid, "A mind works in its agent's workspace, and has none of its own.")
}

pub(super) fn create(
    runtime: &Runtime,
    name: String,
    [instructions, description]: [Option<String>; 2],
    workspace: Option<String>,
) -> Result<impl Fn(&Cx) -> Result<()> + use<>> {
    if name.contains('/') && description.is_some() {
        kernel::fail!(Invalid, "Only an agent is born. Give a mind instructions.");
    }
    let workspace = match workspace {
        Some(_) if name.contains('/') => return Err(no_workspace()),
        Some(path) => folder(runtime, &path, true)?,
        None => runtime.home.workspace_for(&name).to_string_lossy().into(),
    };
    Ok(move |cx: &Cx| match name.contains('/') {
        true => minds::create(cx, Who::Person, &name, instructions.as_deref()).map(drop),
        false => {
            let agent = agents::create(cx, &name, instructions.as_deref().unwrap_or_default(), &workspace)?;
            description.iter().try_for_each(|description| birth::begin_with(cx, &agent, description))
        }
    })
}

pub(super) fn change(
    runtime: &Runtime,
    address: Option<String>,
    name: Option<String>,
    instructions: Option<String>,
    workspace: Option<String>,
) -> Result<impl Fn(&Cx) -> Result<()> + use<>> {
    let workspace = workspace.map(|path| folder(runtime, &path, true)).transpose()?;
    Ok(move |cx: &Cx| {
        let (mind, name, instructions) =
            (minds::at(cx, address.as_deref())?, name.as_deref(), instructions.as_deref());
        match (mind.is_lead(), workspace.as_deref()) {
            (true, workspace) => {
                agents::change(cx, agents::get(cx, &mind.agent)?, name, instructions, workspace)
            }
            (false, None) => minds::change(cx, Who::Person, &mind, name, instructions),
            (false, Some(_)) => Err(no_workspace()),
        }
    })
}
