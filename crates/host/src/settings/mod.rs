//! Settings, and the one resolver. Scopes always come widest first.

mod definitions;
pub mod file;
pub(crate) mod phrases;
mod times;
mod values;

use definitions::{Definition, Kind};
use kernel::record::{Place, Record};
use kernel::run::Who;
use kernel::{Scope, Seq, fail};
use serde::de::DeserializeOwned;
use serde_json::Value;
use store::{Db, table};
use values::is_looser;

use crate::retrieval::providers;
use crate::runs::{self, Phase};
use crate::{Cx, Result, models, notices};

table! {
    struct Override in "settings" {
        scope: Scope,
        key: String,
        value: Value,
        seq: Seq,
    }
}

/// Every override, as it is at one moment.
pub struct Settings(Vec<Override>);

impl Settings {
    pub fn load(db: &Db) -> Result<Self> {
        db.list("", ()).map(Self)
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
        self.0.iter().find(|found| found.key == key && found.scope == *scope)
    }

    pub(crate) fn is_set(&self, key: &str, scope: &Scope) -> bool {
        self.find(key, scope).is_some()
    }

    pub fn get<T: DeserializeOwned>(&self, key: &str, scopes: &[Scope]) -> T {
        let definition = definitions::find(key).expect("the code reads only settings that it defines");
        serde_json::from_value(self.resolve(definition, scopes).0)
            .expect("a value was checked when it was set")
    }

    pub fn text(&self, key: &str, scopes: &[Scope]) -> Option<String> {
        self.get(key, scopes)
    }

    /// The limit that a scope has of its own, and applies to its own total.
    pub(crate) fn own_limit(&self, key: &str, scope: &Scope) -> Option<f64> {
        match scope {
            Scope::Home => self.get(key, &[Scope::Home]),
            _ => self.find(key, scope)?.value.as_f64(),
        }
    }

    pub fn describe(&self, key: &str, scopes: &[Scope]) -> Result<wire::Setting> {
        let definition = definitions::find(key)?;
        let (value, origin) = self.resolve(definition, scopes);
        Ok(wire::Setting {
            key: definition.key.into(),
            description: definition.description.into(),
            schema: definition.schema(),
            default: definition.default_value(),
            scopes: definition.scopes.iter().map(ToString::to_string).collect(),
            limit: definition.limit,
            value,
            origin: origin.map(|found| found.scope.clone()),
            revision: origin.map(|found| found.seq),
        })
    }
}

pub fn list(db: &Db, scope: &Scope) -> Result<Vec<wire::Setting>> {
    let (settings, scopes) = (Settings::load(db)?, runs::scopes_around(db, scope)?);
    definitions::ALL.iter().map(|definition| settings.describe(definition.key, &scopes)).collect()
}

/// With no value, removes the override.
pub fn set(cx: &Cx, scope: &Scope, key: &str, value: Option<Value>) -> Result<()> {
    set_by(cx, Who::Person, scope, key, value)
}

pub(crate) fn set_by(cx: &Cx, author: Who, scope: &Scope, key: &str, value: Option<Value>) -> Result<()> {
    let definition = definitions::find(key)?;
    let (key, scopes) = (definition.key, runs::scopes_around(cx, scope)?);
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
    if let (Kind::Model, Some(Value::String(name))) = (&definition.kind, &mut value) {
        *name = models::get(cx, name)?.name;
    }
    if let (Kind::Policy, Some(Value::String(policy))) = (&definition.kind, &value) {
        let named = kernel::memory::Policy::parse(policy).into_iter().flat_map(|policy| policy.providers);
        named
            .filter(|name| name != providers::TEXT)
            .try_for_each(|name| providers::get(cx, &name).map(drop))?;
    }
    if definition.key == "model.embedding" {
        providers::nudge(cx, kernel::memory::Corpus::Memory)?;
    }
    if let (Kind::Channel, Some(Value::String(name))) = (&definition.kind, &mut value) {
        *name = crate::channels::get(cx, name)?.name;
    }
    if let Some(value) = value.as_ref().filter(|_| definition.limit && *scope != Scope::Home) {
        let wider = Settings::load(cx)?.resolve(definition, &scopes[..scopes.len() - 1]).0;
        if is_looser(value, &wider) {
            fail!(
                Conflict,
                "{key} is {wider} in a wider scope, which a narrower one cannot loosen. Change it there first."
            );
        }
    }
    write(cx, author, scope, key, value)
}

fn write(cx: &Cx, author: Who, scope: &Scope, key: &str, value: Option<Value>) -> Result<()> {
    let changed = Record::SettingChanged { scope: scope.clone(), key: key.into(), value: value.clone() };
    let seq = cx.append(Place::home(author), &changed)?;
    if key.starts_with("backup.") || key.starts_with("traces.") {
        cx.act(crate::Action::Listen);
    }
    cx.run("DELETE FROM settings WHERE scope = ?1 AND key = ?2", (scope, key))?;
    if let Some(value) = value {
        cx.run("INSERT INTO settings VALUES (?1, ?2, ?3, ?4)", (scope, key, value, seq))?;
    }
    Ok(())
}

/// Converts each override that another release wrote to today's definition, or removes it and says so.
pub(crate) fn reconcile(cx: &Cx) -> Result<()> {
    for Override { scope, key, value, seq } in Settings::load(cx)?.0 {
        let definition = definitions::find(&key).ok().filter(|found| found.scopes.contains(&scope.kind()));
        let converted = definition.and_then(|definition| definition.read(&value).ok());
        if converted.is_none() {
            let text = format!(
                "{key} = {value}, set for {scope}, does not fit this release and was removed. See `abide config list`."
            );
            notices::tell(cx, &format!("setting {seq}"), None, &text)?;
        }
        if converted.as_ref() != Some(&value) {
            write(cx, Who::Host, &scope, &key, converted)?;
        }
    }
    Ok(())
}

/// Removes, on the record, each override that names a model that is gone.
pub(crate) fn forget_model(cx: &Cx, name: &str) -> Result<()> {
    for found in Settings::load(cx)?.0 {
        if matches!(definitions::find(&found.key)?.kind, Kind::Model) && found.value == name {
            write(cx, Who::Host, &found.scope, &found.key, None)?;
        }
    }
    Ok(())
}

/// Work that goes on under a new scope keeps what was set for the old one.
pub(crate) fn carry_over(cx: &Cx, from: &Scope, to: &Scope) -> Result<()> {
    let all: Vec<Override> = cx.list("WHERE scope = ?1 ORDER BY key", (from,))?;
    all.into_iter().try_for_each(|found| write(cx, Who::Host, to, &found.key, Some(found.value)))
}

pub(crate) fn any_for(db: &Db, scope: &Scope) -> Result<bool> {
    db.exists("SELECT 1 FROM settings WHERE scope = ?1", (scope,))
}

/// An override goes when its scope does.
pub(crate) fn forget_scope(cx: &Cx, scope: &Scope) -> Result<()> {
    cx.run("DELETE FROM settings WHERE scope = ?1", (scope,)).map(drop)
}
