//! OpenClaw's model, which is named `provider/id` or by an alias.

use serde_json::Value;

use super::Agent;
use crate::import::files::{self, Tree};
use crate::import::keys::{Keys, Resolved};
use crate::import::model::{self, Model};
use crate::import::plan::{Kind, Plan};

pub(super) fn read(plan: &mut Plan, agent: &Agent) {
    let setting = agent.setting("model");
    for fallback in setting.at("fallbacks").texts() {
        plan.leave(Kind::Model, fallback, &format!("It is only a fallback. {}", model::BY_HAND));
    }
    let named = [setting, agent.config.at("agents.defaults.model")];
    let Some(given) = named.iter().find_map(|it| it.at("primary").text().or(it.text())) else { return };
    let given = match plan.keys.resolve(&given.into()) {
        Ok(given) => given.unwrap_or_default(),
        Err(why) => return plan.leave(Kind::Model, given, &why),
    };
    let is_alias = |it: &Value| it.at("alias").text().is_some_and(|alias| alias.eq_ignore_ascii_case(&given));
    let aliased = agent.setting("models").fields().into_iter().find(|(_, it)| is_alias(it));
    let whole = aliased.map_or(&*given, |(whole, _)| whole);
    let file = plan.load(Kind::Model, &files::at(&agent.folder, "models.json"), files::json5);
    let file = file.unwrap_or_default();
    let providers = [agent.config.at("models.providers").fields(), file.at("providers").fields()].concat();
    let listing = || Some((providers.iter().find(|(_, it)| !listed(it, whole).is_null())?.0, whole));
    let Some((provider, id)) = whole.split_once('/').or_else(listing) else {
        return plan.leave(Kind::Model, whole, &format!("It names no provider. {}", model::BY_HAND));
    };
    let entry = providers.iter().find(|(name, _)| name.eq_ignore_ascii_case(provider));
    let entry = entry.map_or(&Value::Null, |(_, entry)| entry);
    let (provider, row) = (provider.to_lowercase(), listed(entry, id));
    let found = Model {
        // OpenRouter's own ids all have a maker, and that of its routers is OpenRouter.
        id: if provider == "openrouter" && !id.contains('/') {
            format!("openrouter/{id}")
        } else {
            id.into()
        },
        url: plan.keys.resolve(entry.at("baseUrl")),
        api: row.at("api").text().or(entry.at("api").text()).map(Into::into),
        key: key(entry.at("apiKey"), &plan.keys),
        context: model::tokens(row.at("contextTokens")).or(model::tokens(row.at("contextWindow"))),
        has_headers: !entry.at("headers").fields().is_empty(),
        provider,
    };
    model::bring(plan, &found);
}

fn listed<'a>(provider: &'a Value, id: &str) -> &'a Value {
    provider.at("models").list().into_iter().find(|it| it.at("id") == id).unwrap_or(&Value::Null)
}

/// The bare name of a variable may stand for it.
fn key(value: &Value, keys: &Keys) -> Resolved {
    let is_name = |text: &&str| {
        let fits = |it: u8| it.is_ascii_uppercase() || it.is_ascii_digit() || it == b'_';
        keys.value(text).is_some() || text.ends_with("_KEY") && text.bytes().all(fits)
    };
    match value.text().filter(is_name) {
        Some(name) => Ok(keys.value(name).map(Into::into)),
        None => keys.resolve(value),
    }
}
