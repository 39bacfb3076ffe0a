//! Where a conversation that has read outside text may go unasked: to addresses that it was given, and origins that the owner has named.

pub(crate) mod finding;
pub(crate) mod given;

use engine::flow::hooks::{Gating, Showing};
use engine::policy::hooks::{Familiar, Given};
use engine::prelude::*;
use engine::state::hooks::Marking;
use url::Url;

pub(crate) fn register(registry: &mut Registry) {
    registry.on(Marking, |cx, to, from| {
        given::note_forwarded(cx, to)?;
        from.map_or(Ok(()), |from| given::note_handover(cx, from, to))
    });
    registry.on(Gating, |cx, run, operation| {
        let on_the_web =
            operation.tool().is_some_and(|plan| plan.needs(Right::Fetch) || plan.needs(Right::Send));
        if on_the_web && marks::is_marked(cx, run)? { given::catch_up(cx, run) } else { Ok(()) }
    });
    registry.on(Given, |cx, run, operation| {
        plain_read(cx, cx.facts, operation)?.map_or(Ok(false), |url| given::has(cx, run, &url))
    });
    registry.on(Familiar, |cx, run, need| {
        Ok(matches!(need.right, Right::Fetch | Right::Send) && given::is_named(cx, run, &need.object)?)
    });
    registry.on(Showing, |db, facts, operation, approval| {
        let doubted = approval.questions.iter().any(|it| it.marked && it.need.right == Right::Fetch);
        approval.own_address = plain_read(db, facts, operation)?.filter(|_| doubted).map(String::from);
        Ok(())
    });
}

/// The address of a GET or a HEAD that has no body and no header of the caller's.
fn plain_read(db: &Db, facts: &Facts, operation: &Operation) -> Result<Option<Url>> {
    let Plan::Tool(plan) = &operation.plan else { return Ok(None) };
    if catalogue::traits(facts, plan).works_on != WorksOn::WebPage || !plan.read_only {
        return Ok(None);
    }
    let args = given::arguments(db, &plan.arguments)?;
    let bare = args["secret"].is_null() && args["headers"].as_object().is_none_or(|all| all.is_empty());
    Ok(args["url"].as_str().filter(|_| bare).and_then(finding::as_sent))
}
