//! The slash commands of a chat. The host answers them, with no model.

use engine::flow::approvals;
use engine::flow::control::{self, Order, progress};
use engine::policy::budgets;
use engine::prelude::*;
use engine::state::conversations::choices;
use engine::state::models;
use kernel::authority::Decision;
use kernel::channel::MENU;
use kernel::control::ControlAction;
use kernel::memory::Audience;
use wire::Unit;

use super::{accounts, inbound, outbound};
use crate::{access, episodes};

const HELP: &str = "/new starts a new conversation\n/stop stops what runs in this chat, and /stop all everything\n\
                    /status says what runs and what is owed\n/cost says what today has cost\n\
                    /model lists the models, and /model NAME selects one for this chat\n/compact replaces the conversation with a summary\n\
                    /link joins another account of yours to this one";

/// To an approval: the command, the button's label and what they decide.
pub(super) const ANSWERS: [(&str, &str, Decision); 4] = [
    ("allow", "Allow once", Decision::AllowOnce),
    ("allowrun", "Allow for this run", Decision::AllowForRun),
    ("always", "Allow always", Decision::AllowAlways),
    ("deny", "Deny", Decision::Deny),
];

/// A typed answer names its approval, so it never falls on a later one.
pub(super) fn short_name(operation: &OperationId) -> &str {
    &operation.0[operation.0.len().saturating_sub(5)..]
}

/// A path such as /etc/hosts is a message, and so is `!important`, `!allow me to`, or the caption of a file.
pub(super) fn parse(text: &str) -> Option<(String, &str)> {
    let rest = text.trim().strip_prefix(['/', '!']).filter(|rest| !rest.contains(kernel::text::ATTACHED))?;
    let (name, argument) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
    let (name, argument) = (name.to_lowercase(), argument.trim());
    let is_known = match ANSWERS.iter().any(|it| it.0 == name) {
        true => argument.split_whitespace().next().is_none_or(|word| word.len() == 5),
        false => MENU.iter().any(|it| it.0 == name) || ["start", "help", "link"].contains(&&*name),
    };
    let is_word = name.chars().all(|c| c.is_ascii_alphabetic());
    (is_known || is_word && text.trim().starts_with('/')).then_some((name, argument))
}

fn answer(cx: &Cx, decision: Decision, argument: &str) -> Result<()> {
    let named = argument.split_whitespace().next().unwrap_or_default();
    let pending = approvals::pending(cx, cx.facts)?;
    match Vec::from_iter(pending.iter().filter(|it| short_name(&it.operation).eq_ignore_ascii_case(named)))[..]
    {
        [approval] => approvals::decide(cx, &approval.operation, decision),
        _ => fail!(NotFound, "No approval waits under that name. Send the answer as its question shows it."),
    }
}

/// Returns what to answer, unless a run will.
pub(super) fn run(
    cx: &Cx,
    inbound::Sender { route, person }: inbound::Sender,
    name: &str,
    argument: &str,
    received: Millis,
) -> Result<Option<String>> {
    let decision = ANSWERS.iter().find(|it| it.0 == name).map(|it| it.2);
    let about_the_home = decision.is_some()
        || ["model", "cost", "status"].contains(&name)
        || (name == "stop" && !argument.is_empty());
    if person.is_some() && about_the_home {
        fail!(NotAllowed, "Only the owner can do that.");
    }
    if let Some(decision) = decision {
        return answer(cx, decision, argument).map(|()| None);
    }
    let prefix = outbound::prefix(cx, route)?;
    let help = HELP.replace('/', &prefix.to_string());
    Ok(Some(match (name, inbound::current(cx, route)?) {
        ("link", _) if accounts::audience(cx, route)? != Audience::of(person) => {
            "Ask for that in your private chat.".into()
        }
        ("link", _) => {
            let (code, _) = access::pairing_code(cx, None, person)?;
            format!(
                "Within 15 minutes, send this from your other account. It then speaks as you.\n\n!start {code}"
            )
        }
        ("start", _) => format!("You are paired. Write to your agent here.\n\n{help}"),
        ("help", _) => help,
        ("new", _) => inbound::begin(cx, route).map(|_| "A new conversation.".into())?,
        ("stop", _) if argument.eq_ignore_ascii_case("all") => {
            let lift = Remedy::Lift { control: control::stop_everything(cx, received)? };
            kernel::remedy::in_words(
                "Everything is stopped, and a block keeps new work from starting.",
                Some(&lift),
            )
        }
        ("stop", _) => return stop(cx, inbound::Sender { route, person }, received),
        ("compact", Some(conversation)) => return requests::compact(cx, &conversation).map(|_| None),
        ("compact", None) => "There is nothing to compact.".into(),
        ("model", conversation) if argument.is_empty() => {
            let conversation = conversation.map_or_else(|| inbound::begin(cx, route), Ok)?;
            let selected = choices::model_of(cx, &conversations::get(cx, &conversation)?)?;
            let line = |model: wire::Model| {
                format!(
                    "\n{}{}",
                    model.name,
                    if Some(&model.name) == selected.as_ref() { " (selected)" } else { "" }
                )
            };
            format!("Models:{}", models::list(cx, cx.facts)?.into_iter().map(line).collect::<String>())
        }
        ("model", conversation) => {
            let conversation = conversation.map_or_else(|| inbound::begin(cx, route), Ok)?;
            choices::choose(cx, (Some(&conversation), None), None, Some(argument))?;
            let model = choices::model_of(cx, &conversations::get(cx, &conversation)?)?;
            format!("This chat thinks with {}.", model.as_deref().unwrap_or("no model"))
        }
        ("cost", _) => cost(cx)?,
        ("status", conversation) => {
            let (active, approvals) =
                (runs::count_active(cx, None)?, approvals::pending(cx, cx.facts)?.len());
            let mut lines = vec![format!("Active runs: {active}. Waiting for approval: {approvals}.")];
            lines.extend(
                progress::holds(cx)?.iter().map(|hold| {
                    format!("A {} is in force on {}.", kernel::name_of(&hold.action), hold.target)
                }),
            );
            for episode in
                conversation.map(|id| episodes::open_around(cx, &id)).transpose()?.unwrap_or_default()
            {
                lines.extend(
                    episodes::unkept(cx, &episode.id)?.iter().map(|promise| format!("Owed: {promise}")),
                );
            }
            lines.join("\n")
        }
        _ => fail!(NotFound, "There is no command {prefix}{name}.\n\n{help}"),
    }))
}

/// Each stopped run says so itself.
fn stop(
    cx: &Cx,
    inbound::Sender { route, person }: inbound::Sender,
    requested: Millis,
) -> Result<Option<String>> {
    let (source, reason) = match person {
        Some(guest) => (Who::Host, Some(format!("{guest} asked for it in the chat."))),
        None => (Who::Person, None),
    };
    let mut stopped = false;
    for run in family::active_within(cx, &Scope::Home)? {
        if super::route_for(cx, &run)?.as_ref() == Some(route) {
            control::apply(
                cx,
                &Order::new(
                    &Scope::Run(run.id),
                    ControlAction::Abort,
                    source.clone(),
                    reason.as_deref(),
                    requested,
                ),
            )?;
            stopped = true;
            if super::route_of(cx, &run.conversation)?.is_none() || run.source.is_some() {
                outbound::report(
                    cx,
                    route.clone(),
                    "Stopped a run that a schedule or an event had started.",
                )?;
            }
        }
    }
    Ok((!stopped).then(|| "Nothing is running in this chat.".into()))
}

fn cost(cx: &Cx) -> Result<String> {
    let unpriced = models::list(cx, cx.facts)?.iter().any(|model| model.price.is_none());
    let line = |budget: &wire::Budget| {
        let shown = |amount: i64| {
            if budget.unit == Unit::UsdMicros {
                kernel::UsdMicros(amount).to_string()
            } else {
                amount.to_string()
            }
        };
        let unit = match budget.unit {
            Unit::UsdMicros if unpriced => ", not counting models with no known price".into(),
            Unit::UsdMicros => String::new(),
            other => format!(" {}", kernel::name_of(&other)),
        };
        format!(
            "\n{}{}{unit}",
            shown(budget.used),
            budget.limit.map_or(String::new(), |limit| format!(" of {}", shown(limit)))
        )
    };
    let today = budgets::list(cx, cx.now)?.limits;
    Ok(format!(
        "Today:{}",
        today
            .iter()
            .filter(|budget| budget.scope == Scope::Home && budget.key.starts_with("budget.day."))
            .map(line)
            .collect::<String>()
    ))
}
