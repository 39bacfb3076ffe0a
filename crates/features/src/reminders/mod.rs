//! The tools with which an agent has itself woken: `alarm`, `schedule`, `watch` and `webhook`, with
//! `sources` and `reschedule` to manage them and `clock` to know the time.

pub(crate) mod checks;
pub(crate) mod phrases;

use engine::flow::hooks::{Settling, Showing};
use engine::policy::catalogue::Planned;
use engine::policy::catalogue::host_tool::Perform;
use engine::policy::hooks::Approved;
use engine::policy::ruling;
use engine::prelude::*;
use kernel::episode::Duty;
use kernel::event::Trigger;

use crate::episodes::{self, Promise};
use crate::events::{sources, subscriptions, timing};

pub(crate) fn register(registry: &mut Registry) {
    registry.tools(tools());
    registry.on(Approved, checks::is_approved);
    registry.on(Settling, |cx, run, operation, _| checks::approve_if_allowed(cx, run, operation));
    registry.on(Showing, |db, _, operation, approval| {
        approval.check |= checks::fired_by(db, &runs::get(db, &operation.run)?, operation)?.is_some();
        Ok(())
    });
}

/// A model that sets a reminder twice does so within this time.
const SAME_TIME_MS: u64 = 60_000;

fn tools() -> [HostTool; 7] {
    let text = json!({ "type": "string" });
    let maker = |(name, offer), description, mut properties: Value, required: &[&str], perform: Perform| {
        properties["task"] =
            json!({ "type": "string", "description": "What to say or do then, in words that stand alone" });
        let input = json!({ "type": "object", "properties": properties, "required": ([required, &["task"]].concat()) });
        HostTool {
            rare: &["in_minutes", "time_zone"],
            ..HostTool::new(name, description, Effect::Govern, input)
                .offered(offer)
                .needing(Right::Schedule)
                .about("task")
                .performed(perform)
        }
    };
    let managing = json!({ "type": "object", "properties": { "action": { "type": "string", "enum": ["list", "remove"] }, "source": text }, "required": ["action"] });
    [
        HostTool { usual: Some("at"), ..maker(("alarm", Offer::Always),
            "Sets a reminder, which wakes you. `at` is the owner's time, as: in 20 minutes, 17:30, tomorrow 08:00, Friday 08:00, 2030-01-31 08:00, every day 08:00.",
            json!({ "at": text, "in_minutes": { "type": "number" } }),
            &[], alarm).planned(clear_if_plain) },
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
                        network: call.args["network"] == true, })}).planned(checks::plan),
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
        HostTool::new("sources", "Lists your reminders, schedules, watches and webhooks, or removes one by its id.", Effect::Govern, managing).offered(Offer::Always).needing(Right::Control).about("action").performed(manage),
        HostTool::new(
            "reschedule",
            "Gives one of your reminders or schedules another time, in the words that `alarm` takes.",
            Effect::Govern,
            json!({ "type": "object", "properties": { "source": text, "at": text }, "required": ["source", "at"] }),
        )
        .needing(Right::Schedule)
        .about("at")
        .performed(reschedule),
        HostTool::new(
            "clock",
            "The owner's date and time now. With `day`, such as 3 weeks ago, next Friday or 8 May, that day's date and how far off it is.",
            Effect::Read,
            json!({ "type": "object", "properties": { "day": text } }),
        )
        .about("day")
        .performed(clock),
    ]
}

fn arg(call: &Call, name: &str) -> Option<String> {
    call.args[name].as_str().filter(|text| !text.is_empty()).map(Into::into)
}

fn clock(cx: &Cx, call: Call) -> Result<String> {
    let settings = Settings::load(cx)?;
    let Some(asked) = arg(&call, "day") else { return Ok(settings.local(cx.now)) };
    let today = settings.zoned(cx.now).date();
    let Some(day) = phrases::day(today, &asked) else {
        fail!(
            Invalid,
            "{asked:?} is not a day. Give one such as \"in 10 days\", \"2 weeks ago\", \"next Friday\" or \"8 May\"."
        );
    };
    let distance = match (day - today).get_days() {
        0 => "today".into(),
        1 => "tomorrow".into(),
        -1 => "yesterday".into(),
        days @ 2.. => format!("in {days} days"),
        days => format!("{} days ago", -days),
    };
    Ok(format!("{}, which is {distance}.", day.strftime("%A %-d %B %Y")))
}

fn alarm(cx: &Cx, call: Call) -> Result<String> {
    let at = match (call.args["in_minutes"].as_f64(), arg(&call, "at")) {
        (Some(minutes), None) => timing::after(cx, minutes),
        (None, Some(at)) => match trigger_from(cx, &at)? {
            Trigger::Alarm { at } => at,
            repeating => return add(cx, &call, &repeating),
        },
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
    episodes::may_wake_again(cx, call.run)?;
    let task = arg(call, "task").unwrap_or_default();
    let source = sources::add(cx, call.run.who(), trigger, &task, Some(&call.run.conversation), None)?;
    // The owner has been shown this call, with any check that it sets up.
    if !ruling::allowed(cx, call.operation)?.is_empty() {
        sources::approve_check(cx, &source)?;
    }
    Ok(source)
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
    let heard = subscriptions::heard_by(cx, &call.run.audience)?;
    own.retain(|source| source.agent == call.run.agent && heard.contains(&source.id));
    Ok(own)
}

fn listed(cx: &Cx, own: &[sources::Source]) -> Result<String> {
    let lines = own.iter().map(|source| line(cx, &source.id)).collect::<Result<Vec<_>>>()?;
    Ok(if lines.is_empty() { "There are none.".into() } else { lines.join("\n") })
}

/// The source that a call names, if the agent may change it. `done` is what would have become of it.
fn named(cx: &Cx, call: &Call, done: &str) -> Result<sources::Source> {
    let mut own = own(cx, call)?;
    match own.iter().position(|source| call.args["source"] == source.id.0) {
        Some(at) if own[at].made_by == Who::Person => fail!(
            NotAllowed => Remedy::See(Things::Schedules), "The owner made that one, and only they can change or remove it."
        ),
        Some(at) => Ok(own.swap_remove(at)),
        None => fail!(
            NotFound,
            "Nothing was {done}. Give the id of one of these as `source`:\n{}",
            listed(cx, &own)?
        ),
    }
}

fn manage(cx: &Cx, call: Call) -> Result<String> {
    if call.args["action"] == "list" {
        return listed(cx, &own(cx, &call)?);
    }
    sources::remove(cx, call.run.who(), &named(cx, &call, "removed")?.id).map(|()| "Removed.".into())
}

fn reschedule(cx: &Cx, call: Call) -> Result<String> {
    episodes::may_wake_again(cx, call.run)?;
    let source = named(cx, &call, "moved")?;
    let (mut trigger, settings) = (source.trigger(cx)?, Settings::load(cx)?);
    let mut said = arg(&call, "at").unwrap_or_default();
    // "Make it five instead" keeps the day, and "make it Friday" the time.
    if let Trigger::Alarm { at } = &trigger {
        let old = settings.zoned(*at);
        let day = phrases::day(settings.zoned(cx.now).date(), &said.to_lowercase().replace("same time", ""));
        said = match day {
            Some(day) => format!("{day} {}", old.strftime("%H:%M")),
            None if phrases::is_time_of_day(&said) => format!("{} {said}", old.date()),
            None => said,
        };
    }
    match (&mut trigger, trigger_from(cx, &said)?) {
        (Trigger::Alarm { at }, Trigger::Alarm { at: new }) => *at = new,
        // An approved check would run at times that nobody has approved.
        (Trigger::Schedule { cron, time_zone, check: None, .. }, Trigger::Schedule { cron: new, .. }) => {
            (*cron, *time_zone) = (new, None)
        }
        (Trigger::Schedule { check: None, .. }, _) => {
            fail!(Invalid, "That one repeats, so say on which days too, as in \"every Monday at 17:30\".")
        }
        _ => fail!(Invalid, "That one cannot take this time. Remove it, and set a new one."),
    }
    sources::change(cx, call.run.who(), &source.id, Some(&trigger), None)?;
    line(cx, &source.id)
}

/// Also reads a time that is counted from now, so that no model has to work out a date.
fn trigger_from(cx: &Cx, text: &str) -> Result<Trigger> {
    if phrases::repeats(text) {
        let Some(cron) = phrases::cron(text) else {
            fail!(
                Invalid,
                "Nothing was set. Give a time such as \"every day at 08:00\" or \"every Monday at 17:30\", or use `schedule`."
            );
        };
        return Ok(Trigger::Schedule {
            cron,
            time_zone: None,
            starts: None,
            skip_missed: false,
            check: None,
            network: false,
        });
    }
    let settings = Settings::load(cx)?;
    let relative = || Some(phrases::next_time(&settings.zoned(cx.now), text)?.as_millisecond());
    match settings.time_of(text.trim()).ok().filter(|_| text.contains(':')).or_else(relative) {
        Some(at) => Ok(Trigger::Alarm { at }),
        None => fail!(
            Invalid,
            "{text:?} is not a time with its hour. Give one such as \"in 20 minutes\", \"17:30\", \"tomorrow 08:00\", \
             \"Friday 08:00\" or \"2030-01-31 08:00\"."
        ),
    }
}

/// A mark does not make it ask if it fires once, for a person who has just asked to be reminded, in a run that has itself read no
/// outside text. It only wakes the same marked conversation, where nobody has then asked, so older text cannot keep itself going.
fn clear_if_plain(cx: &Cx, run: &Run, call: &mut Planned) -> Result<()> {
    call.cleared = !call.args["at"].as_str().is_some_and(phrases::repeats)
        && run.request.is_some()
        && marks::is_from_earlier_run(cx, run)?
        && cx.text(&run.task)?.to_lowercase().contains("remind");
    Ok(())
}
