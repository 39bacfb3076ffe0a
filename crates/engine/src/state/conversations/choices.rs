//! A conversation's own folder and model. With none, it has its agent's.

use store::prelude::*;

use super::Conversation;
use crate::Cx;
use crate::state::hooks::FolderChosen;
use crate::state::runs::{self, Run};
use crate::state::settings::keys::MODEL_DEFAULT;
use crate::state::settings::{self, Settings};
use crate::state::{agents, minds, models};

/// As a model's name, it gives the conversation its agent's model again.
const AGENTS_OWN: &str = "default";

/// Changes what is given. `workspace` has had its links resolved by the caller.
pub fn choose(
    cx: &Cx,
    (id, address): (Option<&ConversationId>, Option<&str>),
    workspace: Option<&str>,
    model: Option<&str>,
) -> Result<wire::Answer> {
    let mut conversation = super::open(cx, id, address)?;
    let active = runs::active_in(cx, &conversation.id)?;
    if let Some(path) = workspace {
        cx.fire(FolderChosen, |check| check(cx, path))?;
        if active.is_some() && path != workspace_of(cx, &conversation)? {
            fail!(Conflict, "A run is at work in this conversation's folder. Wait for it, or stop it.");
        }
        conversation.workspace = Some(agents::outside_home(cx, path)?);
    }
    if let Some(name) = model {
        conversation.model = match models::get(cx, name) {
            Err(_) if name.eq_ignore_ascii_case(AGENTS_OWN) => None,
            found => Some(found?.name),
        };
        active.iter().try_for_each(|run| give_model(cx, run, conversation.model.clone()))?;
    }
    if workspace.is_some() || model.is_some() {
        set(cx, Who::Person, &conversation)?;
    }
    Ok(wire::Answer::Conversation {
        workspace: workspace_of(cx, &conversation)?,
        model: model_of(cx, &conversation)?,
        conversation: conversation.id,
    })
}

pub fn set(cx: &Cx, by: Who, conversation: &Conversation) -> Result<()> {
    let Conversation { id, workspace, model, .. } = conversation.clone();
    cx.run("UPDATE conversations SET workspace = ?2, model = ?3 WHERE id = ?1", (&id, &workspace, &model))?;
    cx.append(Place::home(by), &Record::ConversationSet { conversation: id, workspace, model }).map(drop)
}

/// A new conversation with the agent's lead, in the folder of an earlier one.
pub fn create_beside(cx: &Cx, earlier: &ConversationId) -> Result<Conversation> {
    let earlier = super::get(cx, earlier)?;
    let conversation = Conversation { workspace: earlier.workspace, ..super::create(cx, &earlier.agent)? };
    if conversation.workspace.is_some() {
        set(cx, Who::Host, &conversation)?;
    }
    Ok(conversation)
}

pub fn workspace_of(db: &Db, conversation: &Conversation) -> Result<String> {
    conversation.workspace.clone().map_or_else(|| Ok(agents::get(db, &conversation.agent)?.workspace), Ok)
}

pub fn model_of(db: &Db, conversation: &Conversation) -> Result<Option<String>> {
    let agents = Settings::load(db)?.get(&MODEL_DEFAULT, &minds::get(db, &conversation.mind)?.scopes());
    Ok(conversation.model.clone().or(agents))
}

/// Called when a run begins. A helper of the same agent takes the model too, unless its mind has one of its own.
pub(crate) fn apply(cx: &Cx, run: &Run, conversation: &Conversation, parent: Option<&Run>) -> Result<()> {
    let mut model = conversation.model.clone();
    if let Some(parent) = parent.filter(|parent| parent.agent == run.agent) {
        let settings = Settings::load(cx)?;
        if settings.is_set(&MODEL_DEFAULT, &Scope::Run(parent.id.clone()))
            && !settings.is_set(&MODEL_DEFAULT, &Scope::Mind(run.mind.clone()))
        {
            model = model.or(settings.get(&MODEL_DEFAULT, &parent.scopes()));
        }
    }
    if model.is_some() { give_model(cx, run, model) } else { Ok(()) }
}

fn give_model(cx: &Cx, run: &Run, model: Option<String>) -> Result<()> {
    settings::set_by(cx, Who::Host, &Scope::Run(run.id.clone()), "model.default", model.map(Into::into))
}

pub(crate) fn forget_model(cx: &Cx, name: &str) -> Result<()> {
    cx.run("UPDATE conversations SET model = NULL WHERE model = ?1", (name,)).map(drop)
}

/// A whole family works in the folder of its first run's conversation.
pub fn workspace_of_run(db: &Db, run: &Run) -> Result<String> {
    workspace_of(db, &super::get(db, &runs::get(db, run.root())?.conversation)?)
}
