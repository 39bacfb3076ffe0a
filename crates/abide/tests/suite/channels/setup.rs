use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use testkit::model;
use testkit::telegram::{TOKEN, Telegram};

use super::{Bot, DANA};

#[test]
fn settings_that_cannot_work_are_refused_at_once() {
    let (home, telegram) = (crate::home(&model::obedient()), Telegram::start());
    let url = telegram.server.origin.as_str();

    for (args, key, named) in [
        (&["telegram", "--url", url][..], "not a token at all", "@BotFather"),
        (&["telegram", "--url", url, "--idempotent"], TOKEN, "--idempotent"),
        (&["telegram", "--url", url, "--lookup-url", url], TOKEN, "--lookup-url"),
        (&["webhook", "--url", url], "whsec_this is not Base64", "Base64"),
        (&["webhook"], "a key that would do", "--url"),
        (&["pigeon", "--url", url], TOKEN, "telegram"),
    ] {
        let refused = home.pipe(&[&["channel", "add"], args].concat(), key);
        assert!(refused.code == Some(1) && refused.stderr.contains(named), "{refused:?}");
    }
    assert_eq!(home.query(json!("channels"))["channels"], json!([]));
}

#[test]
fn a_wrong_token_shows_as_degraded_and_a_new_one_keeps_the_pairing() {
    let bot = Bot::paired(&model::obedient());
    let add = |token: &str| {
        let added =
            bot.home.pipe(&["channel", "add", "telegram", "--url", &bot.telegram.server.origin], token);
        assert_eq!(added.code, Some(0), "{added:?}");
    };

    add("4242:revoked_long_ago");
    bot.host.socket().until(&json!("channels"), |answer| answer.to_string().contains("@BotFather"));
    add(&format!("\u{feff}{TOKEN}\r\n"));

    assert_eq!(bot.ask("hello").text, "hello");
}

#[test]
fn a_removed_channel_leaves_no_key_and_no_setting() {
    let bot = Bot::paired(&model::obedient());

    bot.home.ok(&["channel", "remove", "telegram"]);

    assert_eq!(bot.home.query(json!("channels"))["channels"], json!([]));
    assert_eq!(bot.home.query(json!("secrets"))["secrets"], json!([]));
    assert!(!bot.home.ok(&["config", "get", "notify.channel"]).contains("telegram"));
}

#[test]
fn a_host_stops_cleanly_in_a_poll_and_answers_later_what_came_meanwhile() {
    let mut bot = Bot::paired(&model::obedient());

    kill_process(Pid::from_child(&bot.host.child), Signal::TERM).unwrap();
    assert!(bot.host.child.wait().unwrap().success());
    bot.telegram.say(DANA, "anyone there?");
    bot.host = bot.home.serve();

    assert_eq!(bot.telegram.sent(0).text, "anyone there?");
}
