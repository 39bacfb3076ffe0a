//! Signals: where they land, and how waits and exchanges end.

use kernel::record::{Place, Record};
use kernel::run::Who;

use super::*;

fn team(parts: Vec<(&'static str, Vec<Response>)>) -> Site {
    let site = Site::with(cast(parts));
    site.ok(&["agent", "create", "abide/scout"]);
    site.ok(&["agent", "create", "bo"]);
    site
}

fn ask(to: &str, text: &str, timeout: u32) -> Response {
    model::call("signal", json!({ "to": to, "text": text, "wait": true, "timeout": timeout }))
}

#[test]
fn sends_in_one_turn_pair_with_their_landings() {
    let sends = [
        ("signal", json!({ "to": "abide/scout", "text": "First" })),
        ("signal", json!({ "to": "nobody", "text": "Lost" })),
        ("signal", json!({ "to": "bo", "text": "For later\r\nand more", "kind": "note" })),
        ("signal", json!({ "to": "Abide/Scout", "text": "Second" })),
    ];
    let site = team(vec![("Lead", vec![model::calls(&sends)]), ("First", vec![never()])]);

    let lead = site.say("Lead");
    site.reply_of(&lead);

    let landings: Vec<Value> = site.rounds(&*lead)["turns"][0]["calls"]
        .as_array()
        .unwrap()
        .iter()
        .map(|call| call["landing"].clone())
        .collect();
    assert_eq!(json!(landings), json!(["knocked", null, "queued", "delivered"]));
    assert_has(&said_by(&site.asked("Lead", 1), "tool")[1], "The addresses are: abide, abide/scout, bo.");
    let waiting = site.query(json!({ "inbox": { "address": "bo" } }))["waiting"].take();
    assert_eq!((list(&waiting).len(), &waiting[0]["first_line"]), (1, &json!("For later")));
    assert_has(&site.ok(&["view", "inbox"]), "nobody yet");
}

#[test]
fn a_note_that_is_read_100_000_lines_later_shows_its_sender_and_text() {
    let note = model::call("signal", json!({ "to": "bo", "text": "Water the fern.", "kind": "note" }));
    let mut site = team(vec![("Lead", vec![note])]);
    let lead = site.say("Lead");
    site.reply_of(&lead);
    site.ok(&["agent", "set", "abide", "--name", "ada"]);
    site.kill();
    let store = store::Store::open(&site.path.join("abide.db")).unwrap();
    let tx = store.begin(jiff::Timestamp::now().as_millisecond(), Default::default()).unwrap();
    for notice in 0..100_000 {
        tx.append(Place::home(Who::Person), &Record::NoticeDismissed { notice }).unwrap();
    }
    tx.commit().unwrap();
    drop(store);
    site.restart();

    let reader = site.ok(&["ask", "Morning", "--agent", "bo", "--detach"]);

    assert_has(&site.reply_of(&reader), "Water the fern.");
    let arrived = &site.notes(&reader, "arrived")[0];
    assert_eq!(
        [&arrived["from"], &arrived["said"], &arrived["session"]],
        ["abide", "Water the fern.", &lead]
    );
    assert!(arrived["at"].as_u64().unwrap() > 100_000);
    assert_eq!(site.rounds(&*lead)["opening"]["names"]["agent"], "abide");
}

#[test]
fn a_wait_ends_with_a_reply_a_timeout_or_a_leaving() {
    let answer = Gate::default();
    let site = team(vec![
        ("Patient", vec![ask("bo", "Quick", 600)]),
        ("Quick", vec![model::say("Forty-two.").after(&answer)]),
        ("Hasty", vec![ask("abide/scout", "Slow", 1)]),
        ("Steered", vec![ask("abide/scout", "Slow", 600)]),
        ("Stopped", vec![ask("abide/scout", "Slow", 600)]),
        ("Slow", vec![never()]),
    ]);
    let waiting = |task: &str| {
        let run = site.say(task);
        let summary =
            site.host.socket().until(&json!({ "run": { "run": run } }), |run| run["waiting"].is_object());
        (run, text(&summary["waiting"]["on"]))
    };

    let (patient, on) = waiting("Patient");
    answer.open();
    assert_eq!(on, "bo");
    assert_has(&site.reply_of(&patient), "Forty-two.");
    let hasty = site.say("Hasty");
    assert_has(&site.reply_of(&hasty), "abide/scout has not replied in time");
    let (steered, _) = waiting("Steered");
    site.say_after(&steered, "Never mind.");
    let (stopped, _) = waiting("Stopped");
    site.ok(&["stop", &stopped]);

    for (run, by) in [(patient, "reply"), (hasty, "timeout"), (steered, "left"), (stopped, "left")] {
        site.closing(&run);
        assert_eq!(site.notes(&run, "awaiting_reply")[0]["ended"]["by"], by);
        assert_eq!(site.summary(&run)["waiting"], Value::Null);
    }
}

#[test]
fn minds_that_wait_on_each_other_and_write_back_and_forth_come_to_an_end() {
    let site = Site::with(model::serve(|request| {
        let other = if said_by(request, "system")[0].starts_with("You are bo") { "abide" } else { "bo" };
        match ["back and forth", "Go on without it"].iter().any(|end| request.text().contains(end)) {
            true => model::say("Enough."),
            false => ask(other, &format!("After you, {}.", request.number), 600),
        }
    }));
    site.ok(&["agent", "create", "bo"]);

    site.say("Begin");

    let ended = |all: &Value| {
        list(&all["runs"]).len() > 1 && list(&all["runs"]).iter().all(|run| run["completion"] == "done")
    };
    site.host.socket().until(&json!({ "runs": {} }), ended);
    assert!((32..=36).contains(&site.lines("signal_enqueued").len()));
}

#[test]
fn a_message_to_a_paused_mind_waits_for_it() {
    let site =
        team(vec![("Lead", vec![model::call("signal", json!({ "to": "bo", "text": "When you can" }))])]);
    site.ok(&["agent", "pause", "bo"]);

    assert_has(&site.reply("Lead"), "Queued");
    assert_eq!(site.lines("run_started").len(), 1);
    site.ok(&["agent", "resume", "bo"]);

    assert_has(&site.reply_of(&site.run_on("When you can")), "from abide, another mind and not a person");
}
