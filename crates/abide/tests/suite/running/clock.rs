//! Jumps of the clock, and outages that last an hour.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::*;
use crate::shifted::Shifted;

const HOUR: i64 = 3_600_000;
#[test]
fn a_schedule_fires_once_for_a_jump_ahead_and_neither_twice_nor_never_for_a_jump_back() {
    let shifted = Shifted::new(model::obedient());
    let site = &shifted.0;
    shifted.set_clock(2_000_000_000_000);
    site.ok(&["schedule", "add", "Report.", "--cron", "0 8 * * *"]);
    let morning = shifted.next_firing();

    shifted.set_clock(morning);
    shifted.idle();
    shifted.set_clock(morning - HOUR);
    shifted.set_clock(morning);
    shifted.idle();
    assert_eq!((site.model.requests().len(), shifted.next_firing()), (1, morning + 24 * HOUR));

    shifted.set_clock(morning + 365 * 24 * HOUR + HOUR);
    shifted.idle();
    assert_eq!(site.model.requests().len(), 2);
    shifted.set_clock(morning + 25 * HOUR);
    assert_eq!(shifted.next_firing(), morning + 48 * HOUR);

    assert_eq!(site.notices().iter().filter(|notice| notice.contains("clock has gone back")).count(), 2);
    site.ok(&["verify"]);
}

#[test]
fn a_jump_back_neither_stretches_a_retry_nor_refills_a_budget() {
    let busy = model::error(429, "Slow down.").header("retry-after", "600");
    let shifted = Shifted::new(model::script([model::say("One."), busy, model::say("Two.")]));
    let (site, noon) = (&shifted.0, 24 * HOUR * 23_000 + 12 * HOUR);
    site.set("budget.day.calls", "2");
    shifted.set_clock(noon);
    site.reply("hi");
    shifted.set_clock(noon + 1000 * HOUR);
    let run = site.say("hi");
    site.held(&run, |held| held["retry"].is_object());

    shifted.set_clock(noon);
    shifted.set_clock(noon + 600_000);

    assert_eq!(site.reply_of(&run), "Two.");
    assert_eq!(site.closing(&site.say("hi"))["completion"], "limit");
}

#[test]
fn a_model_that_is_down_for_an_hour_fails_a_run_plainly_or_is_waited_for_at_no_cost() {
    let up = Arc::new(AtomicBool::new(false));
    let serving = up.clone();
    let shifted = Shifted::new(model::serve(move |_| match serving.load(Relaxed) {
        true => model::say("Back."),
        false => model::error(503, "Down for repairs."),
    }));
    let site = &shifted.0;
    site.set("model.attempts", "1");
    assert_has(&text(&site.closing(&site.say("hi"))["reason"]), "Down for repairs");
    site.set("model.attempts", "100");
    let run = site.say("hi");
    site.held(&run, |held| held["retry"].is_object());

    let due = shifted.sit_out("model_failed", HOUR);
    up.store(true, Relaxed);
    shifted.set_clock(due);

    assert_eq!(site.reply_of(&run), "Back.");
    assert!(site.model.requests().len() < 72, "it asks about once a minute");
    assert_eq!(site.query(json!("cost_view"))["total"]["calls"], 1);
}

#[test]
fn a_message_arrives_once_at_a_receiver_that_was_down_for_an_hour() {
    let up = Arc::new(AtomicBool::new(false));
    let serving = up.clone();
    let receiver =
        Server::new(move |_| Response::new(if serving.load(Relaxed) { 204 } else { 429 }, "text/plain"));
    let shifted = Shifted::new(model::obedient());
    add_webhook(&shifted.0, &receiver);
    shifted.0.ok(&["schedule", "add", "Report.", "--at", "1s"]);

    let due = shifted.sit_out("attempt_failed", HOUR);
    let refused = receiver.requests().len();
    up.store(true, Relaxed);
    shifted.set_clock(due);

    shifted.0.host.socket().until(&json!("effects"), |all| all["effects"][0]["state"] == "confirmed");
    assert_eq!(receiver.requests().len(), refused + 1);
}

#[test]
fn a_request_whose_question_has_no_answer_lapses() {
    let shifted = Shifted::new(model::script([model::call("question", json!({ "text": "Which?" }))]));
    let site = &shifted.0;
    let run = site.say("Delete the file.");
    site.held(&run, |held| held == "message");

    shifted.set_clock(jiff::Timestamp::now().as_millisecond() + 73 * HOUR);

    assert_has(&text(&site.closing(&run)["reason"]), "no answer for three days");
    assert_eq!(site.lines("request_closed")[0]["outcome"], "lapsed");
}

#[test]
fn a_firing_that_has_waited_past_the_next_one_expires() {
    let shifted = Shifted::new(model::obedient());
    let site = &shifted.0;
    shifted.set_clock(2_000_000_000_000);
    site.ok(&["schedule", "add", "Report.", "--cron", "0 8 * * *"]);
    let (morning, block) = (shifted.next_firing(), site.json(&["stop", "--all"]));
    let events = |enough: &dyn Fn(&[Value]) -> bool| {
        site.host.socket().until(&json!({ "events": {} }), |all| enough(list(&all["events"])))
    };
    for day in 0..2 {
        shifted.set_clock(morning + day * 24 * HOUR + 60_000);
        events(&|all| all.len() as i64 > day);
    }

    site.ok(&["control", "lift", &text(&block["id"])]);

    assert_eq!(events(&|all| all[0]["state"] == "delivered")["events"][1]["state"], "expired");
}
