//! Settings, and the one resolver. Scopes always come widest first.

pub mod definitions;
pub mod file;
pub mod keys;
pub mod times;
pub mod values;

use std::collections::HashMap;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use store::prelude::*;

use super::runs::{self, Phase, family};
use super::settings::definitions::{Definition, Setting, ValueKind};
use super::settings::values::is_looser;
use super::{models, notices};
use crate::{Cx, Facts};

table! {
    struct Stored in "settings" {
        scope: Scope,
        key: String,
        value: String,
 seq: Seq,
    }
}

#[derive(Clone, PartialEq)]
struct Override {
    scope: Scope,
    key: String,
    value: Value,
    seq: Seq,
}

/// Every override, as it is at one moment.
#[derive(Clone)]
pub struct Settings(Arc<HashMap<Scope, Vec<Override>>>);

impl Settings {
    pub fn load(db: &Db) -> Result<Self> {
        let load = || {
            let mut all: HashMap<Scope, Vec<Override>> = HashMap::new();
            for Stored { scope, key, value, seq } in db.list("ORDER BY key", ())? {
                let value = serde_json::from_str(&value).unwrap_or(Value::String(value));
                all.entry(scope.clone()).or_default().push(Override { scope, key, value, seq });
            }
            Ok(Arc::new(all))
        };
        db.kept((), load).map(Self)
    }

    /// In the order in which they were set.
    fn overrides(&self) -> Vec<Override> {
        let mut all: Vec<Override> = self.0.values().flatten().cloned().collect();
        all.sort_by_key(|found| found.seq);
        all
    }

    /// What is set for one scope itself.
    pub fn of(&self, scope: &Scope) -> Vec<(String, Value)> {
        self.0
            .get(scope)
            .into_iter()
            .flatten()
            .map(|found| (found.key.clone(), found.value.clone()))
            .collect()
    }

    fn resolve(&self, definition: &Definition, scopes: &[Scope]) -> (Value, Option<&Override>) {
        let (mut value, mut origin) = (definition.default_value(), None);
        // The limits of a run's ancestors bind it. Their preferences do not: its own scopes begin at its agent.
        let own = scopes.iter().rposition(|scope| matches!(scope, Scope::Agent(_))).unwrap_or(0);
        let binding = scopes.iter().enumerate().filter(|(at, _)| definition.limit || *at == 0 || *at >= own);
        for found in binding.filter_map(|(_, scope)| self.find(definition.key, scope)) {
            if let (true, Value::Array(kept), Value::Array(more)) =
                (found.scope != Scope::Home, &mut value, &found.value)
            {
                kept.extend(more.iter().filter(|item| !kept.contains(item)).cloned().collect::<Vec<_>>());
            } else if found.scope == Scope::Home || !definition.limit || !is_looser(&found.value, &value) {
                value = found.value.clone();
            } else {
                continue;
            }
            origin = Some(found);
        }
        (value, origin)
    }

    fn find(&self, key: &str, scope: &Scope) -> Option<&Override> {
        self.0.get(scope)?.iter().find(|found| found.key == key)
    }

    pub fn is_set<T>(&self, setting: &Setting<T>, scope: &Scope) -> bool {
        self.find(setting.0.key, scope).is_some()
    }

    /// A stored value that does not fit counts as the default, until the next start removes it.
    pub fn get<T: DeserializeOwned>(&self, Setting(definition, _): &Setting<T>, scopes: &[Scope]) -> T {
        let value = serde_json::from_value(self.resolve(definition, scopes).0);
        value.or_else(|_| serde_json::from_str(definition.default)).expect("a default has its setting's type")
    }

    /// The scope whose value binds, if any is set.
    pub fn origin(&self, definition: &Definition, scopes: &[Scope]) -> Option<Scope> {
        self.resolve(definition, scopes).1.map(|found| found.scope.clone())
    }

    /// The limit that a scope has of its own, and applies to its own total.
    pub fn own_limit(&self, setting: &Setting<Option<f64>>, scope: &Scope) -> Option<f64> {
        match scope {
            Scope::Home => self.get(setting, &[Scope::Home]),
            _ => self.find(setting.0.key, scope)?.value.as_f64(),
        }
    }

    pub fn describe(&self, definition: &Definition, scopes: &[Scope]) -> wire::Setting {
        let (value, origin) = self.resolve(definition, scopes);
        wire::Setting {
            key: definition.key.into(),
            title: definition.title.into(),
            group: definition.group,
            common: definition.common,
            description: definition.description.into(),
            schema: definition.schema(),
            default: definition.default_value(),
            scopes: definition.scopes.iter().map(ToString::to_string).collect(),
            limit: definition.limit,
            value,
            origin: origin.map(|found| found.scope.clone()),
            revision: origin.map(|found| found.seq),
        }
    }
}

pub fn list(db: &Db, facts: &Facts, scope: &Scope) -> Result<Vec<wire::Setting>> {
    let (settings, scopes) = (Settings::load(db)?, family::scopes_around(db, facts, scope)?);
    let mut all: Vec<_> =
        definitions::all(facts).map(|definition| settings.describe(definition, &scopes)).collect();
    all.sort_by(|a, b| a.key.cmp(&b.key));
    Ok(all)
}

/// With no value, removes the override.
pub fn set(cx: &Cx, scope: &Scope, key: &str, value: Option<Value>) -> Result<()> {
    set_by(cx, Who::Person, scope, key, value)
}

pub fn set_by(cx: &Cx, author: Who, scope: &Scope, key: &str, value: Option<Value>) -> Result<()> {
    let definition = definitions::find(cx.facts, key)?;
    let (key, scopes) = (definition.key, family::scopes_around(cx, cx.facts, scope)?);
    if !definition.scopes.contains(&scope.kind()) {
        fail!(Invalid, "{key} can be set only for these scopes: {}.", definition.scopes.join(", "));
    }
    if let Scope::Run(run) = scope
        && runs::get(cx, run)?.phase == Phase::Ended
    {
        fail!(
            Conflict,
            "{run} has ended. To change {key} for later runs, leave the run out or name its agent."
        );
    }
    let mut value = value.map(|value| definition.read(&value)).transpose()?;
    if let (ValueKind::Model, Some(Value::String(name))) = (&definition.kind, &mut value) {
        *name = models::get(cx, name)?.name;
    }
    value.iter_mut().filter(|value| !value.is_null()).try_for_each(|value| (definition.check)(cx, value))?;
    if let Some(value) = value.as_ref().filter(|_| definition.limit && *scope != Scope::Home) {
        let wider = Settings::load(cx)?.resolve(definition, &scopes[..scopes.len() - 1]).0;
        if is_looser(value, &wider) {
            fail!(
                Conflict,
                "{key} is {wider} in a wider scope, which a narrower one cannot loosen. Change it there first."
            );
        }
    }
    if definition.limit && author == Who::Person {
        notices::withdraw_naming(cx, key)?;
    }
    write(cx, author, scope, key, value)
}

fn write(cx: &Cx, author: Who, scope: &Scope, key: &str, value: Option<Value>) -> Result<()> {
    let changed = Record::SettingChanged { scope: scope.clone(), key: key.into(), value: value.clone() };
    let seq = cx.append(Place::home(author), &changed)?;
    definitions::find(cx.facts, key).map_or(Ok(()), |definition| (definition.changed)(cx))?;
    cx.run("DELETE FROM settings WHERE scope = ?1 AND key = ?2", (scope, key))?;
    if let Some(value) = value {
        cx.run("INSERT INTO settings VALUES (?1, ?2, ?3, ?4)", (scope, key, value, seq))?;
    }
    Ok(())
}

/// Converts each override that another release wrote to today's definition, or removes it and says so.
pub(crate) fn reconcile(cx: &Cx) -> Result<()> {
    for Override { scope, key, value, seq } in Settings::load(cx)?.overrides() {
        let definition =
            definitions::find(cx.facts, &key).ok().filter(|found| found.scopes.contains(&scope.kind()));
        let converted = definition.and_then(|definition| definition.read(&value).ok());
        if converted.is_none() {
            let text =
                format!("{key} = {value}, set for {scope}, does not fit this release and was removed.");
            notices::advise(
                cx,
                &format!("setting {seq}"),
                None,
                &text,
                Some(&kernel::Remedy::See(kernel::Things::Settings)),
            )?;
        }
        if converted.as_ref() != Some(&value) {
            write(cx, Who::Host, &scope, &key, converted)?;
        }
    }
    Ok(())
}

/// Removes, on the record, each override that names a model that is gone.
pub(super) fn forget_model(cx: &Cx, name: &str) -> Result<()> {
    for found in Settings::load(cx)?.overrides() {
        if matches!(definitions::find(cx.facts, &found.key)?.kind, ValueKind::Model) && found.value == name {
            write(cx, Who::Host, &found.scope, &found.key, None)?;
        }
    }
    Ok(())
}

/// Work that goes on under a new scope keeps what was set for the old one.
pub fn carry_over(cx: &Cx, from: &Scope, to: &Scope) -> Result<()> {
    Settings::load(cx)?
        .of(from)
        .into_iter()
        .try_for_each(|(key, value)| write(cx, Who::Host, to, &key, Some(value)))
}

pub fn any_for(db: &Db, scope: &Scope) -> Result<bool> {
    Ok(Settings::load(db)?.0.contains_key(scope))
}

/// An override goes when its scope does.
pub fn forget_scope(cx: &Cx, scope: &Scope) -> Result<()> {
    cx.run("DELETE FROM settings WHERE scope = ?1", (scope,)).map(drop)
}
