//! What a block or a pause refuses.

use store::prelude::*;

use crate::state::controls::{self, Control, HOLDS};
use crate::state::operations::Operation;
use crate::state::runs::Run;

pub(super) fn permits(db: &Db, run: &Run, operation: &Operation) -> Result<()> {
    for control in controls::all_in_force(db)?.iter().filter(|control| HOLDS.contains(&control.action)) {
        if run.scopes().contains(&control.target)
            || (control.work.is_some() && control.work == Some(work_of(db, operation)?))
        {
            return Err(refusal(control));
        }
    }
    Ok(())
}

/// What a block on an operation forbids: the same tool call by its agent, or any model call in its run.
pub(crate) fn work_of(db: &Db, operation: &Operation) -> Result<String> {
    Ok(operation.work(db)?.unwrap_or_else(|| operation.run.to_string()))
}

/// It does not give the control's reason, which is for the owner.
pub fn refusal(control: &Control) -> Failure {
    let Control { id, action, target, .. } = control;
    let (action, target) = (kernel::name_of(action), target.kind());
    Failure::new(Code::Blocked, format!("A {action} is in force on this {target}."))
        .cured_by(Remedy::Lift { control: id.clone() })
}
