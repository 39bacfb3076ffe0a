//! The tools with which an agent has itself woken: `alarm`, `schedule`, `watch` and `webhook`, with
//! `sources` to manage them and `clock` to know the time.

use kernel::authority::Right;
use kernel::capability::{Effect, Offer};
use kernel::episode::Duty;
use kernel::event::Trigger;
use kernel::{Millis, SourceId, fail};
use serde_json::{Value, json};

use super::{Call, Perform, Served, descriptor};
use crate::episodes::{self, Promise};
use crate::events::sources;
use crate::settings::{Settings, phrases};
use crate::{Cx, Result, concerns};

/// A model that sets a reminder twice does so within this time.
const SAME_TIME_MS: u64 = 60_000;

pub(super) fn tools() -> [Served; 6] {
    let text = json!({ "type": "string" });
    let maker = |(name, offer), description, mut properties: Value, required: &[&str], perform: Perform| {
        properties["task"] =
            json!({ "type": "string", "description": "What to say or do then, in words that stand alone" });
        let input = json!({ "type": "object", "properties": properties, "required": ([required, &["task"]].concat()) });
        Served {
            descriptor: descriptor(name, description, offer, Effect::Govern, input),
            rare: &["in_minutes", "time_zone"],
            usual: (name == "alarm").then_some("at"),
            right: Some(Right::Schedule),
            subject: "task",
            perform: Some(perform),
            ..Served::plain()
        }
    };
    let managing = json!({ "type": "object", "properties": { "action": { "type": "string", "enum": ["list", "remove"] }, "source": text }, "required": ["action"] });
    [
        maker(
            ("alarm", Offer::Always),
            "Sets a reminder, which wakes you. `at` is the owner's time, as: in 20 minutes, 17:30, tomorrow 08:00, Friday 08:00, 2030-01-31 08:00, every day 08:00.",
            json!({ "at": text, "in_minutes": { "type": "number" } }),
            &[],
            alarm,
        ),
        maker(
            ("schedule", Offer::Always),
            "Wakes you repeatedly, by `cron` in the owner's time: 0 8 * * MON-FRI is weekdays at eight. With `check`, a command, only when its output has changed.",
            json!({ "cron": text, "time_zone": text, "check": text, "network": { "type": "boolean" } }),
            &["cron"],
            |cx, call| {
                add(
                    cx,
                    &call,
                    &Trigger::Schedule {
                        cron: arg(&call, "cron").unwrap_or_default(),
                        time_zone: arg(&call, "time_zone"),
                        starts: None,
                        skip_missed: false,
                        check: arg(&call, "check"),
                        network: call.args["network"] == true,
                    },
                )
            },
        ),
        maker(
            ("watch", Offer::Catalogue),
            "Wakes you when a file or a folder in the workspace changes.",
            json!({ "path": text }),
            &["path"],
            |cx, call| add(cx, &call, &Trigger::Watch { path: arg(&call, "path").unwrap_or_default() }),
        ),
        maker(
            ("webhook", Offer::Catalogue),
            "Makes an address that wakes you. Requests must be signed with the stored secret that `secret` names.",
            json!({ "secret": text }),
            &["secret"],
            |cx, call| {
                add(
                    cx,
                    &call,
                    &Trigger::Webhook { secret: arg(&call, "secret").unwrap_or_default(), per_minute: None },
                )
            },
        ),
        Served {
            descriptor: descriptor(
                "sources",
                "Lists your reminders, schedules, watches and webhooks, or removes one by its id.",
                Offer::Always,
                Effect::Govern,
                managing,
            ),
            right: Some(Right::Control),
            subject: "action",
            perform: Some(manage),
            ..Served::plain()
        },
        Served {
            descriptor: descriptor(
                "clock",
                "The owner's date and time now.",
                Offer::Catalogue,
                Effect::Read,
                json!({ "type": "object", "properties": {} }),
            ),
            subject: "",
            perform: Some(|cx, _| Ok(Settings::load(cx)?.local(cx.now))),
            ..Served::plain()
        },
    ]
}

fn arg(call: &Call, name: &str) -> Option<String> {
    call.args[name].as_str().filter(|text| !text.is_empty()).map(Into::into)
}

/// A time that is some minutes from now.
pub(super) fn after(cx: &Cx, minutes: f64) -> Millis {
    cx.now + (minutes.clamp(-1e8, 1e8) * 60_000.0).ceil() as Millis
}

fn alarm(cx: &Cx, call: Call) -> Result<String> {
    let at = match (call.args["in_minutes"].as_f64(), arg(&call, "at")) {
        (Some(minutes), None) => after(cx, minutes),
        (None, Some(at)) if phrases::repeats(&at) => {
            let Some(cron) = phrases::cron(&at) else {
                fail!(
                    Invalid,
                    "Nothing was set. Give a time such as \"every day at 08:00\" or \"every Monday at 17:30\", or use `schedule`."
                );
            };
            let trigger = Trigger::Schedule {
                cron,
                time_zone: None,
                starts: None,
                skip_missed: false,
                check: None,
                network: false,
            };
            return add(cx, &call, &trigger);
        }
        (None, Some(at)) => Settings::load(cx)?.time_from(cx.now, &at)?,
        _ => fail!(Invalid, "Say when, with `at` alone, such as \"in 20 minutes\" or \"tomorrow 08:00\"."),
    };
    for source in own(cx, &call)? {
        if source.next_at.is_some_and(|next| next.abs_diff(at) < SAME_TIME_MS)
            && matches!(source.trigger(cx)?, Trigger::Alarm { .. })
            && arg(&call, "task").as_deref().map(str::trim) == Some(&cx.text(&source.task)?)
        {
            return Ok(format!("That is set already. {}", line(cx, &source.id)?));
        }
    }
    let source = make(cx, &call, &Trigger::Alarm { at })?;
    // An alarm that the agent sets for itself, with nobody asking, owes nobody anything.
    if call.run.request.is_none() && episodes::bound(cx, call.run)?.is_none() {
        return line(cx, &source);
    }
    episodes::promise(
        cx,
        call.run,
        &Promise {
            duty: Duty::Deliver,
            what: &arg(&call, "task").unwrap_or_default(),
            subject: None,
            source: Some(&source),
        },
    )?;
    episodes::outlast(cx, &source, Some(at))?;
    line(cx, &source)
}

fn add(cx: &Cx, call: &Call, trigger: &Trigger) -> Result<String> {
    line(cx, &make(cx, call, trigger)?)
}

fn make(cx: &Cx, call: &Call, trigger: &Trigger) -> Result<SourceId> {
    concerns::may_wake_again(cx, call.run)?;
    sources::add(
        cx,
        call.run.who(),
        trigger,
        &arg(call, "task").unwrap_or_default(),
        Some(&call.run.conversation),
        None,
    )
}

fn line(cx: &Cx, id: &SourceId) -> Result<String> {
    let (source, settings) = (sources::describe(cx, cx.facts, sources::get(cx, id)?)?, Settings::load(cx)?);
    let next: Vec<String> = source.next.iter().take(3).map(|&at| settings.local(at)).collect();
    let when = match (source.paused, source.url, next.is_empty()) {
        (Some(reason), ..) => format!(" Paused: {reason}"),
        (None, Some(url), _) => format!(" Its address is {url}"),
        (None, None, false) => format!(" It fires at {}.", next.join(", ")),
        (None, None, true) => String::new(),
    };
    Ok(format!("{id}, {}: {}.{when}", source.trigger.kind(), source.task.trim_end_matches('.')))
}

/// Those of the agent that wake this run's audience.
fn own(cx: &Cx, call: &Call) -> Result<Vec<sources::Source>> {
    let mut own = sources::all(cx)?;
    let heard = crate::events::subscriptions::heard_by(cx, &call.run.audience)?;
    own.retain(|source| source.agent == call.run.agent && heard.contains(&source.id));
    Ok(own)
}

fn manage(cx: &Cx, call: Call) -> Result<String> {
    let own = own(cx, &call)?;
    let all = || match own.iter().map(|source| line(cx, &source.id)).collect::<Result<Vec<_>>>()? {
        none if none.is_empty() => Result::Ok("There are none.".to_owned()),
        lines => Ok(lines.join("\n")),
    };
    if call.args["action"] == "list" {
        return all();
    }
    match own.iter().find(|source| call.args["source"] == source.id.0) {
        Some(source) if source.made_by == kernel::run::Who::Person => fail!(
            NotAllowed,
            "The owner made that one, and can remove it: abide schedule remove {}",
            source.id
        ),
        Some(source) => sources::remove(cx, call.run.who(), &source.id).map(|()| "Removed.".into()),
        None => fail!(NotFound, "Nothing was removed. Give the id of one of these as `source`:\n{}", all()?),
    }
}
