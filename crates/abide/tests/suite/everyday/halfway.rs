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

/// A model of the JSON style that makes the call which its message spells out, and then repeats the result.
fn small_model() -> Site {
    let site = Site::with(model::serve(|request| {
        let said = model::last_text(request);
        let action = match said.lines().last().and_then(|line| line.split_once(" {")) {
            Some((name, args)) if !said.starts_with("Result") && !said.starts_with("Error") => {
                format!(r#"{{"think":"","tool":"{name}","arguments":{{{args}}}"#)
            }
            _ => json!({ "think": "", "tool": "none", "reply": said }).to_string(),
        };
        say(&action)
    }));
    site.ok(&["model", "set", "scripted", "--tools", "json"]);
    site
}

#[test]
fn a_small_models_plain_tools_do_what_their_names_say() {
    let site = small_model();
    let odd = "-it's $(touch made).txt";
    site.put("list.txt", "tea\nrice\nsalt\n");

    for (name, args) in [
        ("delete_line", json!({ "path": "list.txt", "line": "rice" })),
        ("replace_line", json!({ "path": "list.txt", "old_line": "tea", "new_line": "coffee" })),
        ("append_line", json!({ "path": "list.txt", "line": "oats" })),
        ("copy_file", json!({ "from": "list.txt", "to": odd })),
        ("move_file", json!({ "from": odd, "to": "old lists/a.txt" })),
        ("delete_file", json!({ "path": "list.txt" })),
    ] {
        assert_has(&site.reply(&tool(name, args)), &format!("Result of {name}:"));
    }

    assert_eq!(site.file("old lists/a.txt").unwrap().trim_end(), "coffee\nsalt\noats");
    assert_eq!(["list.txt", odd, "made"].map(|name| site.file(name)), [None, None, None]);
}

#[test]
fn a_small_model_is_shown_the_file_that_a_message_names_by_its_stem() {
    let site = small_model();
    site.put("shopping.txt", "saffron\n");

    assert_has(&site.reply("What is on my shopping list?"), "saffron");
    assert!(!site.reply("What is on my mind?").contains("saffron"));
}

#[test]
fn a_small_model_that_repeats_a_call_is_not_offered_it_a_third_time() {
    let site = Site::with(model::serve(|request| {
        say(match request.json()["response_format"].to_string().contains("read_file") {
            true => r#"{"think":"","tool":"read_file","arguments":{"path":"a"}}"#,
            false => r#"{"think":"","tool":"none","reply":"It is not there."}"#,
        })
    }));
    site.ok(&["model", "set", "scripted", "--tools", "json"]);
    site.put("a", "Nothing.");

    assert_eq!((&*site.reply("go"), site.model.count()), ("It is not there.", 3));
}

#[test]
fn a_small_model_that_may_have_answered_too_early_is_asked_once_more() {
    let site = small_model();
    let calls = |message: &str| {
        let (before, reply) = (site.model.count(), site.reply(message));
        (site.model.count() - before, reply)
    };

    for (message, count, told) in [
        ("What is on https://example.invalid/ today?", 2, "You have not fetched"),
        ("Run `ls` for me", 2, "You have not run"),
        (r#"read_file {"path":"none.txt"}"#, 3, "The last call failed"),
        (r#"create_file {"path":"a.txt","content":"x"}"#, 2, "Result of"),
        ("Good morning", 1, "Good morning"),
    ] {
        let (made, reply) = calls(message);
        assert!(made == count && reply.contains(told), "{message}: {made} calls, and {reply}");
    }

    let boaster =
        Site::with(model::serve(|_| say(r#"{"think":"","tool":"none","reply":"I have renamed it."}"#)));
    boaster.ok(&["model", "set", "scripted", "--tools", "json"]);
    assert_eq!((&*boaster.reply("Rename it"), boaster.model.count()), ("I have renamed it.", 2));
    assert_has(&boaster.model.request(1).text(), "nothing has happened");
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
