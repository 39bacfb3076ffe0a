//! Who searches the web. That is the owner's choice, whatever a caller has written.

use engine::flow::hooks::{Completing, Planning};
use engine::prelude::*;
use engine::state::settings::definitions::AGENT;

engine::settings! {
    pub SEARCH_PROVIDER: Option<String> = preference("search.provider", ValueKind::Choice(&["searxng", "brave"]), "null", AGENT, "Who searches the web. Brave takes the secret BRAVE_API_KEY.").titled(SettingGroup::Web, "Web search").common();
    pub SEARCH_URL: Option<String> = preference("search.url", ValueKind::Origin, "null", AGENT, "The origin of the search provider. SearXNG needs one.").titled(SettingGroup::Web, "Search server");
}

pub(crate) fn register(registry: &mut Registry) {
    registry.on(Definitions, SETTINGS);
    registry.on(Completing, |cx, run, traits, args| {
        if traits.works_on == WorksOn::WebSearch && args.is_object() {
            let settings = Settings::load(cx)?;
            let [kind, url] =
                [&SEARCH_PROVIDER, &SEARCH_URL].map(|setting| settings.get(setting, &run.scopes()));
            args["provider"] = kind.map_or(Value::Null, |kind| json!({ "kind": kind, "url": url }));
        }
        Ok(())
    });
    // Outside text cannot choose where a search goes.
    registry.on(Planning, |_, _, call| {
        call.cleared |= call.traits.works_on == WorksOn::WebSearch;
        Ok(())
    });
}
