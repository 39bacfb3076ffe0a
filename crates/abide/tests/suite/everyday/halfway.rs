//! A call or a reply that is not quite right is taken as it was meant, or answered with what would work.

use testkit::model::{call as calls, say};

use super::*;

#[test]
fn arguments_run_as_they_were_meant() {
    let site = Site::new();
    site.put("a.txt", "one\ntwo\n");

    for (name, args) in [
        ("exec", json!({ "command": "printf two", "timeout": "30", "network": "False" })),
        ("exec", json!({ "command": "printf two", "timeout": null, "secrets": null, "background": "" })),
        ("exec", json!({ "cmd": "printf two", "description": "Prints", "timeout": 30.0, "env": {} })),
        ("functions.Read", json!({ "file_path": "a.txt", "fromLine": "2" })),
        ("call", json!({ "name": "exec", "args": r#"{"command": "printf two"}"# })),
        ("call_tool", json!({ "name": "exec", "arguments": { "command": "printf two" } })),
        ("call", json!({ "name": "read", "path": "a.txt", "from_line": 2 })),
    ] {
        assert_eq!(site.reply(&tool(name, args.clone())).trim(), "two", "{name} {args}");
    }
}

#[test]
fn an_unknown_argument_that_could_matter_is_named_and_nothing_runs() {
    let site = Site::new();

    let refusal = site.reply(&tool("exec", json!({ "command": "touch made", "dry_run": true })));

    assert_has(&refusal, "exec has no argument `dry_run`, so nothing ran. It takes: command, timeout");
    assert_eq!(site.file("made"), None);
}

#[test]
fn a_background_call_is_cancelled_by_its_id_under_either_name() {
    let site = Site::with(model::serve(|request| match (request.number, model::last_text(request)) {
        (0, _) => calls("exec", json!({ "command": "sleep 600", "background": true })),
        (1, said) => calls("operation", json!({ "action": "Cancel", "id": id_in(&said, "op_") })),
        (_, said) => say(&said),
    }));

    assert_has(&site.reply("go"), "E_CANCELLED");
}

#[test]
fn a_call_in_the_text_of_a_reply_is_no_answer() {
    for written in [
        "<tool_call>\n{\"name\": \"read\", \"arguments\": {\"path\": \"a\"}}\n</tool_call>",
        "I will look.\n<tool_call>{\"name\": \"teleport\"",
        "{\"name\": \"teleport\", \"parameters\": {}}",
        "[{\"type\": \"function\", \"function\": {\"name\": \"read\", \"arguments\": \"{}\"}}]",
        "Let me read it:\n```json\n{\n  \"name\": \"read\",\n  \"arguments\": {\"path\": \"a\"}\n}\n```",
        "[TOOL_CALLS]read{\"path\": \"a\"}",
    ] {
        let site = Site::with(model::script([say(written), say("Done.")]));

        assert_eq!(site.reply("go"), "Done.", "{written}");
        assert_has(&model::last_text(&site.newest_request()), "had a tool call in its text");
        assert_eq!(site.lines("output_delivered").len(), 1);
    }
    let stubborn = Site::with(model::serve(|_| say("<tool_call>{}</tool_call>")));
    assert_has(&stubborn.fails(&["ask", "go"]), "A test of the model finds the tool style");
}

#[test]
fn an_answer_that_only_looks_like_a_call_is_an_answer() {
    let site = Site::new();
    for answer in [
        "Hermes wraps calls in `<tool_call>` tags.",
        "{\"name\":\"Ada\",\"age\":36}",
        "It sends {\"name\":\"read\",\"arguments\":{}} and then waits.",
    ] {
        assert_eq!(site.reply(answer), answer);
    }
}

#[test]
fn reasoning_between_tags_is_kept_apart_from_the_answer() {
    let pieces = ["\n<thi", "nk>It is a greet", "ing.</th", "ink>\n\nHello, ", "<think> is a tag."];
    let stream = pieces
        .iter()
        .fold(model::stream(), |stream, piece| stream.event(&model::delta(json!({ "content": piece }))));
    let site = Site::with(model::script([model::finish(stream, "stop"), say("Hm.\n</think>\n\nBye.")]));

    let run = site.say("hi");

    assert_eq!(site.reply_of(&run), "Hello, <think> is a tag.");
    assert_eq!(site.rounds(&*run)["turns"][0]["thought"], "It is a greeting.");
    assert_eq!(site.next(&run, "bye"), "Bye.");
    assert!(!site.newest_request().text().contains("greeting"));
}

#[test]
fn the_same_call_with_the_same_result_ends_the_run_and_polling_does_not() {
    let stuck = Site::with(model::serve(|request| {
        calls("read", json!({ "path": if request.number % 2 == 0 { "a" } else { "." } }))
    }));
    assert_has(&stuck.fails(&["ask", "go"]), "the same call");
    let requests = stuck.model.requests();
    let warned = requests.iter().position(|request| model::last_text(request).contains("the same result"));
    assert_eq!((warned, requests.len()), (Some(5), 9));

    let polling = Site::with(model::serve(|request| match request.number {
        ..20 => calls("exec", json!({ "command": "echo >> count; wc -l < count" })),
        _ => say("Done."),
    }));
    assert_eq!(polling.reply("go"), "Done.");
}

#[test]
fn the_sign_of_silence_is_understood_in_any_dress_and_loses_no_words() {
    for (reply, said) in [
        ("NO_REPLY.", Value::Null),
        ("**No_Reply**\n", Value::Null),
        ("`NO_REPLY`", Value::Null),
        ("The build failed.\n\nNO_REPLY", json!("The build failed.")),
        ("No reply has come from the bank.", json!("No reply has come from the bank.")),
    ] {
        let site = Site::with(model::serve(move |_| say(reply)));
        let add =
            json!({ "add_source": { "trigger": { "schedule": { "cron": "0 0 1 1 *" } }, "task": "Look" } });
        let source = site.host.socket().command(&add)["source"]["id"].take();

        site.ok(&["schedule", "fire", &text(&source)]);

        let runs = site.host.socket().until(&json!({ "runs": {} }), |all| !list(&all["runs"]).is_empty());
        assert_eq!(site.closing(&text(&runs["runs"][0]["run"]))["reply"], said, "{reply}");
    }
}

#[test]
fn a_test_finds_the_tool_style_that_works() {
    let site = Site::with(model::serve(|request| match request.json() {
        body if body["tools"].is_array() => model::error(400, "this model does not support tools"),
        body if body["response_format"].is_object() => {
            say(r#"{"think":"","tool":"read","arguments":{"path":"notes.txt"}}"#)
        }
        _ => say("Hello."),
    }));

    assert_eq!(
        site.ok(&["model", "test"]),
        "Hello.\nIt called no tool in the style native, and did in json, which it now has."
    );
    assert_eq!(site.ok(&["model", "test"]), "Hello.\nIt calls tools in its style, json.");
    assert_has(&Site::new().ok(&["model", "test"]), "no tool in either style");
}

#[test]
fn a_model_has_a_temperature_and_extra_fields_that_cannot_lift_its_cap() {
    let site = Site::new();
    site.ok(&[
        "model",
        "set",
        "scripted",
        "--temperature",
        "0.3",
        "--extra",
        r#"{"top_k": 20, "stream_options": {"x": 1}}"#,
    ]);

    let body = site.opening().json();
    assert_eq!((&body["temperature"], &body["top_k"]), (&json!(0.3), &json!(20)));
    assert_eq!(body["stream_options"], json!({ "x": 1, "include_usage": true }));

    site.ok(&["model", "set", "scripted", "--temperature", "none"]);
    let body = site.opening().json();
    assert_eq!((body.get("temperature"), &body["top_k"]), (None, &json!(20)));
    assert_has(
        &site.fails(&["model", "set", "scripted", "--extra", r#"{"max_tokens": 999999}"#]),
        "The output cap has a field of its own",
    );
}

#[test]
fn a_reminder_that_repeats_is_a_schedule() {
    let site = Site::new();

    site.reply(&tool("alarm", json!({ "at": "every weekday at 7:30", "task": "Vitamins" })));

    assert_has(&site.ok(&["schedule", "list"]), "30 7 * * MON-FRI");
    assert_has(
        &site.reply(&tool("alarm", json!({ "at": "every other day", "task": "Run" }))),
        "Nothing was set",
    );
}

#[test]
fn a_reminder_is_moved_and_keeps_its_day_and_its_task() {
    let site = Site::new();
    let id = |told: String| id_in(&told, "source_");
    let [once, daily] = ["2090-05-06 14:00", "every day at 7:30"]
        .map(|at| id(site.reply(&tool("alarm", json!({ "at": at, "task": "Bins" })))));
    let owners = site.ok(&["schedule", "add", "Post", "--cron", "0 9 * * *"]);

    for (source, at, told) in [
        (&*once, "5pm", "Bins. It fires at Sat 2090-05-06 17:00"),
        (&once, "9 May 2090, at the same time", "2090-05-09 17:00"),
        (&once, "2091-01-02 08:00", "2091-01-02 08:00"),
        (&once, "every day at 8", "Remove it, and set a new one"),
        (&daily, "9am", "say on which days too"),
        (&daily, "every Monday at 9am", "It fires at Mon"),
        (&owners, "every day at 8", "The owner made that one"),
        ("bins", "5pm", "Nothing was moved"),
    ] {
        assert_has(&site.reply(&call("reschedule", json!({ "source": source, "at": at }))), told);
    }

    let all = site.ok(&["schedule", "list"]);
    assert!(
        all.matches("Bins").count() == 2 && all.contains("0 9 * * MON") && all.contains("0 9 * * *"),
        "{all}"
    );
}

#[test]
fn the_clock_finds_another_day() {
    let site = Site::new();
    let found = |day: &str| site.reply(&call("clock", json!({ "day": day })));

    assert_has(&found("two weeks ago"), "which is 14 days ago.");
    assert_has(&found("3 days before 1 March 2088"), "Friday 27 February 2088, which is in ");
    assert_has(&found("Whitsun"), "is not a day");
}

#[test]
fn a_page_that_was_read_earlier_makes_only_a_lasting_reminder_ask() {
    let (site, web) = (Site::new(), testkit::Server::new(|_| page("Nothing much.")));
    site.grant(&["fetch", &web.origin]);
    let run = site.begun(&get(&web.origin));
    let remind = |at| tool("alarm", json!({ "at": at, "task": "Remind me of the bins" }));

    assert_has(&site.next(&run, &remind("tomorrow at nine")), "It fires at");

    let asking = site.say_after(&run, &remind("every day at nine"));
    site.answer(&asking, &["deny"]);
    assert_has(&site.reply_of(&asking), "E_DENIED");
}
