use serde_json::json;
use testkit::telegram::Twist;
use testkit::{Gate, model};

use super::{Bot, DANA, effect};

/// The host dies once it has replied, with the poll that confirms the update twisted.
fn one_run_and_one_reply(confirmation: Twist, unconfirmed: usize) {
    let model = model::obedient();
    let mut bot = Bot::paired(&model);
    let polls = bot.telegram.state().calls("getUpdates").len();
    bot.telegram.twist("getUpdates", [confirmation]);
    bot.ask("hello");
    bot.telegram.until(|state| {
        (state.calls("getUpdates").len() > polls && state.unconfirmed.len() == unconfirmed).then_some(())
    });
    super::idle(&bot.host);

    bot.kill_and_restart();
    bot.settled();
    bot.ask("goodbye");
    bot.settled();

    assert_eq!((bot.texts(), model.requests().len()), (vec!["hello".into(), "goodbye".into()], 2));
}

#[test]
fn killed_before_confirming_an_update() {
    one_run_and_one_reply(Twist::Lose, 1);
}

#[test]
fn killed_after_confirming_an_update() {
    one_run_and_one_reply(Twist::Pass, 0);
}

#[test]
fn killed_after_confirming_an_update_and_before_replying() {
    let model = model::script([model::stream().hang(&Gate::default()), model::say("Hello.")]);
    let mut bot = Bot::paired(&model);
    bot.telegram.say(DANA, "hello");
    model.request(0);
    bot.telegram.drained();

    bot.kill_and_restart();
    bot.settled();

    assert_eq!(bot.texts(), ["Hello."]);
}

#[test]
fn killed_between_sending_and_recording_the_message_is_unknown_and_not_sent_again() {
    let mut bot = Bot::paired(&model::script([model::say("Only once."), model::say("Next.")]));
    let answer = Gate::default();
    bot.telegram.twist("sendMessage", [Twist::Hold(answer.clone())]);
    bot.ask("hello");

    bot.kill_and_restart();
    answer.open();

    let unknown = effect(&bot.host, "unknown");
    let id = unknown["operation"].as_str().unwrap();
    assert!(bot.home.ok(&["effect", "list"]).lines().any(|row| row.contains(id) && row.contains("unknown")));
    assert!(bot.home.query(json!("status"))["notices"].to_string().contains(id));
    bot.telegram.say(DANA, "go on");
    bot.telegram.sent_with("Next.");
    bot.settled();
    assert_eq!(bot.texts().iter().filter(|text| *text == "Only once.").count(), 1);
}
