use serde_json::json;
use testkit::telegram::{Twist, attach, message};
use testkit::{Gate, model};

use super::{Bot, DANA, STRANGER};
use crate::site::text;

#[test]
fn five_thousand_emoji_arrive_in_ordered_parts_that_rejoin() {
    let reply: String = ('😀'..='🙏').cycle().take(5000).collect();
    let bot = Bot::paired(&model::script([model::say(&reply)]));

    bot.ask("smile");
    bot.settled();

    let lengths: Vec<_> = bot.texts().iter().map(|part| part.encode_utf16().count()).collect();
    assert_eq!((lengths, bot.texts().concat()), (vec![4096, 4096, 1808], reply));
}

#[test]
fn an_address_in_brackets_and_a_lone_underscore_are_shown_as_typed() {
    let bot = Bot::paired(&model::obedient());

    let reply = bot.ask("**Write** to <a@example.com> about _ today");

    assert_eq!(reply.text, "Write to <a@example.com> about _ today");
    assert_eq!(reply.html.unwrap(), "<b>Write</b> to &lt;a@example.com&gt; about _ today");
}

#[test]
fn a_part_whose_markup_is_rejected_goes_once_as_plain_text() {
    let first = "a".repeat(4096);
    let bot = Bot::paired(&model::script([model::say(&format!("**{first}b** <a@example.com>"))]));
    bot.telegram.twist("sendMessage", [Twist::Pass, Twist::Fail(400, "Bad Request: can't parse entities")]);

    bot.ask("go");
    bot.settled();

    assert_eq!(bot.texts(), [&first, "b <a@example.com>"]);
    assert_eq!([0, 1].map(|part| bot.telegram.sent(part).html.is_some()), [true, false]);
}

#[test]
fn conflicts_show_as_degraded_back_off_and_pass_by_themselves() {
    let bot = Bot::paired(&model::obedient());
    let before = bot.telegram.state().calls("getUpdates").len();
    bot.telegram
        .twist("getUpdates", vec![Twist::Fail(409, "Conflict: terminated by other getUpdates request"); 3]);
    let (mut socket, channels) = (bot.host.socket(), json!("channels"));

    bot.ask("ends the poll that was open");
    socket.until(&channels, |answer| answer["channels"][0]["health"]["degraded"].is_object());
    assert!(bot.home.ok(&["channel", "list"]).contains("degraded"));

    assert_eq!(bot.ask("still there?").text, "still there?");
    socket.until(&channels, |answer| answer["channels"][0]["health"]["listening"].is_object());
    let polls = bot.telegram.state().calls("getUpdates");
    for (pair, least) in polls[before..].windows(2).zip([250, 500, 1000]) {
        assert!((pair[1].received - pair[0].received).as_millis() >= least);
    }
    assert_eq!(bot.telegram.state().conflicts, 0, "two polls were open at once");
}

#[test]
fn the_bot_is_seen_typing_while_the_model_thinks() {
    let gate = Gate::default();
    let bot = Bot::paired(&model::script([model::say("Done.").after(&gate)]));
    let before = bot.telegram.state().calls("sendChatAction").len();

    bot.telegram.say(DANA, "think");

    let typing = bot.telegram.until(|state| state.calls("sendChatAction").get(before).cloned());
    assert_eq!((typing.fields, bot.texts()), (json!({ "chat_id": DANA, "action": "typing" }), vec![]));
    gate.open();
    assert_eq!(bot.telegram.sent(0).text, "Done.");
}

#[test]
fn files_come_into_the_inbox_and_replace_nothing() {
    let model = model::obedient();
    let bot = Bot::paired(&model);

    for (number, (name, content)) in
        [("a.txt", "one"), ("a.txt", "two"), ("../up.txt", "three")].iter().enumerate()
    {
        let file = bot.telegram.file(name, content.as_bytes());
        bot.telegram.post(attach(message(DANA, DANA, "Read this"), "document", file));
        bot.telegram.sent(number);
        bot.settled();

        let told = model::last_text(&model.request(number));
        let path = told[told.find("inbox/").unwrap()..].split_inclusive(".txt").next().unwrap();
        assert!(told.contains("Read this"), "{told}");
        assert_eq!(std::fs::read_to_string(bot.home.workspace.join(path)).unwrap(), *content);
    }
    assert_eq!(std::fs::read_dir(bot.home.workspace.join("inbox")).unwrap().count(), 3);
}

#[test]
fn the_agent_sends_a_file_of_its_workspace_and_no_other() {
    let bot = Bot::paired(&model::obedient());
    std::fs::write(bot.home.workspace.join("chart.png"), [137, 0, 255]).unwrap();
    std::fs::write(bot.home.scratch.path().join("outside.txt"), "private").unwrap();

    for path in ["chart.png", "../outside.txt"] {
        bot.ask(&format!(
            "call {}",
            json!({ "name": "send_file", "args": { "path": path, "text": "Here" } })
        ));
        bot.settled();
    }

    let documents: Vec<_> = bot.telegram.state().sent.iter().flat_map(|sent| sent.document.clone()).collect();
    assert_eq!(documents, [("chart.png".into(), vec![137, 0, 255])]);
    assert_eq!(bot.telegram.sent(0).text, "Here");
}

#[test]
fn an_approval_is_decided_only_by_the_owners_button() {
    let bot = Bot::paired(&model::obedient());
    bot.home.ok(&["grant", "preset", "cautious"]);
    let asked = |path| bot.ask(&format!("write {}", json!({ "path": path, "content": "x" })));

    let question = asked("yes.txt");
    assert!(question.text.contains("yes.txt"), "{question:?}");
    bot.telegram.press(STRANGER, &question, 0);
    bot.telegram.drained();
    assert_eq!(bot.home.query(json!("approvals"))["approvals"].as_array().unwrap().len(), 1);
    assert_eq!(bot.telegram.sent(0).buttons, question.buttons);

    bot.telegram.press(DANA, &question, 0);
    bot.telegram.press(DANA, &question, 0);
    bot.settled();
    assert_eq!(bot.telegram.sent(0).buttons, []);
    assert!(!bot.telegram.state().calls("answerCallbackQuery").is_empty());

    let question = asked("no.txt");
    bot.telegram.press(DANA, &question, question.buttons.len() - 1);
    bot.settled();
    assert_eq!(["yes.txt", "no.txt"].map(|name| bot.home.workspace.join(name).exists()), [true, false]);
}

#[test]
fn the_reason_that_a_run_failed_reaches_the_chat_once() {
    let bot = Bot::paired(&model::serve(|_| model::error(400, "the moon is in the way")));

    let told = bot.ask("hello");
    bot.settled();

    assert!(told.text.contains("the moon is in the way"), "{told:?}");
    assert_eq!(bot.texts().len(), 1);
}

#[test]
fn a_notice_is_forwarded_to_the_paired_chat() {
    let bot = Bot::paired(&model::obedient());
    bot.telegram.twist("sendMessage", [Twist::Cut]);

    bot.ask("hello");

    let notice = bot.telegram.sent(1);
    let told = text(&bot.home.query(json!("status"))["notices"][0]["text"]);
    assert_eq!(
        (notice.chat, notice.text),
        (DANA, format!("{told}\nIn the workbench you can say whether it took effect."))
    );
}

#[test]
fn a_mute_withholds_a_reply_for_good() {
    let bot = Bot::paired(&model::obedient());
    let mute = bot.home.run(&["control", "mute", "home", "--json"]).json();

    bot.telegram.say(DANA, "hello");
    bot.settled();
    assert_eq!(bot.texts(), [""; 0]);

    bot.home.ok(&["control", "lift", mute["id"].as_str().unwrap()]);
    assert_eq!(bot.ask("again").text, "again");
}

#[test]
fn messages_keep_their_order_through_a_retry_and_pass_one_that_fails() {
    let bot = Bot::paired(&model::obedient());
    bot.telegram.twist("sendMessage", [Twist::Flood(3600), Twist::Pass, Twist::Fail(400, "Bad Request")]);

    for text in ["/first", "/second", "/third"] {
        bot.telegram.say(DANA, text);
    }
    bot.settled();

    let texts = bot.texts();
    assert!(matches!(&texts[..], [a, b] if a.contains("/first") && b.contains("/third")), "{texts:?}");
}

#[test]
fn a_spent_budget_is_explained_in_the_chat() {
    let bot = Bot::paired(&model::obedient());
    bot.home.ok(&["config", "set", "budget.day.calls", "1"]);
    bot.ask("one");
    bot.settled();

    bot.telegram.say(DANA, "two");

    bot.telegram.sent_with("budget.day.calls");
}

#[test]
fn what_an_alarm_has_to_say_reaches_the_paired_chat() {
    let bot = Bot::paired(&model::script([model::say("Call **Sam**.")]));

    bot.home.ok(&["schedule", "add", "Remind me to call Sam", "--at", "1s"]);

    let reminder = bot.telegram.sent(0);
    assert_eq!((reminder.chat, reminder.text.as_str()), (DANA, "Call Sam."));
}
