//! Named sets of grants, so that nobody has to write a policy to begin.

use kernel::authority::Mode::{self, Allow, Ask};
use kernel::authority::Terms;
use store::prelude::*;
use wire::{GrantPreset, GrantsAnswer};

use super::approvals;
use crate::Cx;
use crate::state::grants;

#[rustfmt::skip]
const MODES: &[(Right, Mode, Mode, Mode)] = &[
    //                cautious  standard  trusting
    (Right::Model,    Allow,    Allow,    Allow),
    (Right::Read,     Allow,    Allow,    Allow),
    (Right::Control,  Allow,    Allow,    Allow),
    (Right::Message,  Allow,    Allow,    Allow),
    (Right::Recall,   Allow,    Allow,    Allow),
    (Right::Retrieval, Allow,    Allow,    Allow),
    (Right::Remember, Ask,      Allow,    Allow),
    (Right::Write,    Ask,      Allow,    Allow),
    (Right::Exec,     Ask,      Allow,    Allow),
    (Right::Fetch,    Ask,      Allow,    Allow),
    (Right::Schedule, Ask,      Allow,    Allow),
    (Right::Forget,   Ask,      Ask,      Allow),
    (Right::Program,  Ask,      Ask,      Allow),
    (Right::Send,     Ask,      Ask,      Allow),
    (Right::Network,  Ask,      Ask,      Allow),
];

/// The grants in force, and how far they are still those of a preset.
pub fn grants_in_force(db: &Db, now: Millis) -> Result<GrantsAnswer> {
    let grants = grants::list(db, now)?;
    let preset = grants.iter().find_map(|grant| grant.preset);
    let is_held = |right: &Right| grants.iter().any(|it| it.preset.is_some() && it.terms.right == *right);
    let revoked = MODES.iter().map(|modes| modes.0).filter(|it| preset.is_some() && !is_held(it)).collect();
    Ok(GrantsAnswer { preset, revoked, grants })
}

pub fn apply(cx: &Cx, preset: GrantPreset) -> Result<()> {
    for old in cx.column::<GrantId>("SELECT id FROM grants WHERE preset IS NOT NULL", ())? {
        grants::remove(cx, &old)?;
    }
    for (right, cautious, standard, trusting) in MODES {
        let mode = match preset {
            GrantPreset::Cautious => *cautious,
            GrantPreset::Standard => *standard,
            GrantPreset::Trusting => *trusting,
        };
        let terms = Terms { mode, ..Terms::allowing(Scope::Home, Need::new(*right, "*")) };
        grants::insert(cx, terms, None, Some(preset))?;
    }
    approvals::reconsider(cx)
}
