use serde_json::json;
use testkit::model;
use testkit::telegram::{TOKEN, Twist, attach, message};

use super::{Bot, DANA, GROUP, STRANGER, effect};

#[test]
fn a_code_pairs_one_account_once() {
    let model = model::obedient();
    let bot = Bot::unpaired(&model);
    let start = format!("/start {}", bot.code());

    bot.telegram.say(STRANGER, "/start WRONG");
    bot.ask(&start);
    bot.telegram.say(STRANGER, &start);
    bot.telegram.say(STRANGER, "let me in");

    assert_eq!(bot.ask("hello").text, "hello");
    bot.settled();
    assert!(bot.telegram.state().sent.iter().all(|sent| sent.chat == DANA));
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn a_stranger_with_the_same_name_gets_nothing_and_costs_nothing() {
    let model = model::obedient();
    let bot = Bot::paired(&model);

    for text in ["hello", "/status", "/start"] {
        bot.telegram.say(STRANGER, text);
    }
    bot.telegram.post(message(STRANGER, GROUP, "@abide_bot hello"));
    bot.telegram.post(attach(message(STRANGER, STRANGER, ""), "document", bot.telegram.file("a.txt", b"a")));
    bot.settled();

    assert_eq!((bot.texts(), model.requests().len()), (vec![], 0));
    assert!(bot.telegram.state().calls("getFile").is_empty());
}

#[test]
fn an_unpaired_account_is_a_stranger_again() {
    let model = model::obedient();
    let bot = Bot::paired(&model);

    bot.home.ok(&["channel", "unpair", "telegram", &DANA.to_string()]);
    bot.telegram.say(DANA, "hello");
    bot.settled();

    assert_eq!((bot.texts(), model.requests().len()), (vec![], 0));
}

#[test]
fn what_waited_to_be_sent_does_not_follow_an_unpaired_account() {
    let bot = Bot::paired(&model::obedient());
    bot.telegram.twist("sendMessage", vec![Twist::Flood(3600); 24]);
    bot.telegram.say(DANA, "/status");
    bot.telegram.say(DANA, "/cost");
    bot.telegram.drained();

    bot.home.ok(&["channel", "unpair", "telegram", &DANA.to_string()]);

    effect(&bot.host, "not_applied");
    bot.settled();
    assert_eq!(bot.texts(), [""; 0]);
}

#[test]
fn a_mention_in_a_topic_is_answered_there_without_the_private_chat() {
    let model = model::obedient();
    let bot = Bot::paired(&model);
    bot.ask("my diagnosis");
    let mut mention = message(DANA, GROUP, "@abide_bot hello all");
    mention["message_thread_id"] = json!(3);
    mention["is_topic_message"] = json!(true);

    bot.telegram.post(message(DANA, GROUP, "lunch?"));
    bot.telegram.post(mention);

    let reply = bot.telegram.sent(1);
    assert_eq!((reply.chat, reply.topic), (GROUP, Some(3)));
    let prompt = model.request(1).text();
    assert!(prompt.contains("hello all") && !prompt.contains("lunch") && !prompt.contains("diagnosis"));
}

#[test]
fn the_token_is_in_no_file_of_the_home_and_no_listing() {
    let model = model::obedient();
    let bot = Bot::paired(&model);
    bot.ask("hello");
    bot.settled();

    let files =
        std::fs::read_dir(&bot.home.path).unwrap().filter_map(|it| std::fs::read(it.ok()?.path()).ok());
    for bytes in files.chain([bot.home.ok(&["channel", "list", "--json"]).into_bytes()]) {
        assert!(!String::from_utf8_lossy(&bytes).contains(TOKEN));
    }
}
