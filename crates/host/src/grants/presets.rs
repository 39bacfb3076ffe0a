//! Named sets of grants, so that nobody has to write a policy to begin.

use kernel::authority::{Mode, Right, Terms};
use kernel::{GrantId, Scope};
use wire::GrantPreset;

use crate::{Cx, Result};

pub fn apply(cx: &Cx, preset: GrantPreset) -> Result<()> {
    for old in cx.column::<GrantId>("SELECT id FROM grants WHERE preset IS NOT NULL", ())? {
        super::revoke(cx, &old)?;
    }
    let rights = [
        Right::Model,
        Right::Read,
        Right::Control,
        Right::Message,
        Right::Write,
        Right::Exec,
        Right::Fetch,
        Right::Schedule,
        Right::Send,
        Right::Network,
    ];
    let allowed = match preset {
        GrantPreset::Cautious => 4,
        GrantPreset::Standard => 8,
        GrantPreset::Trusting => rights.len(),
    };
    for (index, right) in rights.into_iter().enumerate() {
        let mode = if index < allowed { Mode::Allow } else { Mode::Ask };
        let terms =
            Terms { holder: Scope::Home, right, object: "*".into(), mode, when_marked: false, until: None };
        super::insert(cx, terms, None, Some(preset))?;
    }
    Ok(())
}
