//! What features are told and asked as the engine's data changes.

use std::path::PathBuf;

use store::prelude::*;

use super::runs::Run;
use super::settings::definitions::Definition;
use crate::{Cx, Facts};

crate::hooks! {
    pub Definitions: &'static [&'static Definition];
    /// A folder that no agent may reach, with what it holds.
    pub Reserved: (&'static str, fn(&Facts) -> PathBuf);
    /// Refuses a folder for a conversation to work in.
    pub FolderChosen: fn(&Cx, &str) -> Result<()>;
    /// The scope next around one of a feature's own.
    pub Enclosing: fn(&Db, &Scope) -> Result<Option<Scope>>;
    pub ModelSet: fn(&Cx, &str) -> Result<()>;
    pub SecretSet: fn(&Cx, &str) -> Result<()>;
    /// The owner is about to get this notice.
    pub Telling: fn(&Cx, &str) -> Result<()>;
    /// A conversation is about to be marked by a message, or by work that this run hands on.
    pub Marking: fn(&Cx, &ConversationId, Option<&Run>) -> Result<()>;
}
