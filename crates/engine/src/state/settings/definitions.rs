//! What a setting is: its type, its default, and who may override it. Each feature defines its own.

use store::prelude::*;
use wire::SettingGroup;

use crate::state::hooks::Definitions;
use crate::{Action, Cx, Facts};

pub struct Definition {
    pub key: &'static str,
    pub title: &'static str,
    pub group: SettingGroup,
    /// Most owners look for it, so it is shown first.
    pub common: bool,
    pub kind: ValueKind,
    /// JSON. A default of null means that the setting may be `none`; so may every budget.
    pub default: &'static str,
    pub scopes: &'static [&'static str],
    /// The tightest value along the scopes binds. Otherwise the narrowest scope does.
    pub limit: bool,
    pub description: &'static str,
    /// Refuses a value that names nothing, or spells it as its owner does.
    pub check: fn(&Cx, &mut Value) -> Result<()>,
    pub changed: fn(&Cx) -> Result<()>,
}

impl Definition {
    pub const fn titled(self, group: SettingGroup, title: &'static str) -> Self {
        Self { group, title, ..self }
    }

    pub const fn common(self) -> Self {
        Self { common: true, ..self }
    }

    pub const fn checked_by(self, check: fn(&Cx, &mut Value) -> Result<()>) -> Self {
        Self { check, ..self }
    }

    pub const fn on_change(self, changed: fn(&Cx) -> Result<()>) -> Self {
        Self { changed, ..self }
    }

    /// The runtime follows it.
    pub const fn listened_to(self) -> Self {
        self.on_change(|cx| {
            cx.act(Action::Listen);
            Ok(())
        })
    }
}

/// A definition, with the type that its value is read as.
pub struct Setting<T>(pub Definition, pub std::marker::PhantomData<fn() -> T>);

/// Defines settings, and `SETTINGS` to register them by.
#[macro_export]
macro_rules! settings {
    ($($vis:vis $name:ident: $type:ty = $definition:expr;)*) => {
        $($vis static $name: $crate::state::settings::definitions::Setting<$type> = $crate::state::settings::definitions::Setting($definition, std::marker::PhantomData);)*
        pub(crate) static SETTINGS: &[&$crate::state::settings::definitions::Definition] = &[$(&$name.0),*];
    };
}

#[derive(Debug, Clone, Copy, PartialEq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Switch {
    On,
    Off,
}

pub enum ValueKind {
    Dollars,
    Count {
        min: u64,
        max: u64,
    },
    Choice(&'static [&'static str]),
    Set(&'static [&'static str]),
    Name,
    /// With what is expected, and the usual spelling of what fits.
    Text(&'static str, fn(&str) -> Option<String>),
    Model,
    TimeZone,
    Address,
    Origin,
    Folder,
    Url,
}

pub const HOME: &[&str] = &["home"];
pub const AGENT: &[&str] = &["home", "agent"];
pub const MIND: &[&str] = &["home", "agent", "mind"];
pub(super) const EPISODE: &[&str] = &["home", "agent", "mind", "episode"];
pub(super) const TASK: &[&str] = &["home", "agent", "mind", "episode", "task"];
pub(super) const RUN: &[&str] = &["home", "agent", "mind", "request", "run"];
pub(super) const ANY_WORK: &[&str] = &["home", "agent", "mind", "request", "episode", "task", "run"];
pub(super) const ANY_COUNT: ValueKind = ValueKind::Count { min: 0, max: 1 << 50 };

pub const fn preference(
    key: &'static str,
    kind: ValueKind,
    default: &'static str,
    scopes: &'static [&'static str],
    description: &'static str,
) -> Definition {
    Definition {
        key,
        title: key,
        group: SettingGroup::Host,
        common: false,
        kind,
        default,
        scopes,
        limit: false,
        description,
        check: |_, _| Ok(()),
        changed: |_| Ok(()),
    }
}

pub const fn limit(
    key: &'static str,
    kind: ValueKind,
    default: &'static str,
    scopes: &'static [&'static str],
    description: &'static str,
) -> Definition {
    Definition { limit: true, ..preference(key, kind, default, scopes, description) }
}

pub(super) fn all(facts: &Facts) -> impl Iterator<Item = &'static Definition> {
    facts.registry.all(Definitions).iter().copied().flatten().copied()
}

pub fn find(facts: &Facts, key: &str) -> Result<&'static Definition> {
    match all(facts).find(|definition| definition.key.eq_ignore_ascii_case(key.trim())) {
        Some(definition) => Ok(definition),
        None => fail!(NotFound => Remedy::See(Things::Settings), "There is no setting {key:?}."),
    }
}
