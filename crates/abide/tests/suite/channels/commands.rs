use testkit::telegram::message;
use testkit::{Gate, model};

use super::{Bot, DANA, GROUP};

#[test]
fn every_command_in_the_menu_is_answered_without_a_model() {
    let model = model::obedient();
    let bot = Bot::paired(&model);
    let menu = bot.telegram.state().calls("setMyCommands").remove(0).fields["commands"].take();
    let names: Vec<_> = menu.as_array().unwrap().iter().map(|it| it["command"].as_str().unwrap()).collect();
    assert_eq!(names, ["new", "model", "status", "cost", "compact", "stop"]);

    for name in names {
        bot.ask(&format!("/{name}"));
        bot.settled();
    }

    assert_eq!((bot.texts().len(), model.requests().len()), (6, 0), "{:?}", bot.texts());
}

#[test]
fn a_command_is_answered_in_a_group_that_has_said_nothing_yet() {
    let model = model::obedient();
    let bot = Bot::paired(&model);

    bot.telegram.post(message(DANA, GROUP, "/compact@abide_bot"));

    assert_eq!((bot.telegram.sent(0).chat, model.requests().len()), (GROUP, 0));
}

#[test]
fn stop_ends_the_call_in_flight_and_makes_no_other() {
    let hung_up = Gate::default();
    let model = model::script([model::stream().hang(&hung_up), model::say("Back.")]);
    let bot = Bot::paired(&model);
    bot.telegram.say(DANA, "work for ever");
    model.request(0);

    bot.ask("/stop");

    hung_up.wait();
    bot.settled();
    assert_eq!((bot.texts().len(), model.requests().len()), (1, 1), "{:?}", bot.texts());
    assert_eq!(bot.ask("hello").text, "Back.");
}

#[test]
fn a_chat_remembers_until_new() {
    let model = model::obedient();
    let bot = Bot::paired(&model);

    for text in ["apples", "pears", "/new", "plums"] {
        bot.ask(text);
        bot.settled();
    }

    assert_eq!([1, 2].map(|call| model.request(call).text().contains("apples")), [true, false]);
}

#[test]
fn model_shows_the_models_and_changes_this_chat_to_one_that_exists() {
    let model = model::obedient();
    let bot = Bot::paired(&model);
    let url = format!("{}/v1", model.origin);
    bot.home.ok(&["model", "add", "--api", "openai-chat", "--url", &url, "--model", "other"]);

    assert!(bot.ask("/model").text.contains("scripted"));
    assert!(bot.ask("/model missing").text.contains("missing"));
    bot.ask("/model other");
    bot.ask("hello");

    assert_eq!(model.requests().last().unwrap().json()["model"], "other");
    bot.home.ask("And in another chat?");
    assert_eq!(model.requests().last().unwrap().json()["model"], "scripted");
}

#[test]
fn status_tells_work_from_rest_and_cost_tells_what_was_spent() {
    let gate = Gate::default();
    let model = model::script([model::say("Done.").after(&gate)]);
    let bot = Bot::paired(&model);
    let (resting, unspent) = (bot.ask("/status").text, bot.ask("/cost").text);
    bot.telegram.say(DANA, "work");
    model.request(0);

    assert_ne!(bot.ask("/status").text, resting);

    gate.open();
    bot.telegram.sent_with("Done.");
    bot.settled();
    assert_ne!(bot.ask("/cost").text, unspent);
}

#[test]
fn compact_puts_a_summary_in_place_of_the_conversation() {
    let model = model::script(["One.", "They like fruit.", "Two."].map(model::say));
    let bot = Bot::paired(&model);

    for text in ["apples", "/compact", "and now?"] {
        bot.ask(text);
        bot.settled();
    }

    assert!(model.request(2).text().contains("They like fruit."));
}

#[test]
fn stop_all_holds_the_home_and_the_chat_is_still_answered() {
    let model = model::obedient();
    let bot = Bot::paired(&model);

    assert!(bot.ask("/stop all").text.ends_with("In the workbench you can lift it."));

    assert!(bot.ask("/status").text.contains("block"));
    assert!(bot.ask("hello").text.contains("block"));
    assert_eq!(model.requests().len(), 0);
}

#[test]
fn a_remedy_reaches_a_chat_as_a_plain_sentence() {
    let model = model::obedient();
    let bot = Bot::paired(&model);
    bot.home.ok(&["control", "block", "home"]);

    assert_eq!(bot.ask("hello").text, "A block is in force on this home.\nIn the workbench you can lift it.");
}
