//! What a model gets in the JSON style.

use testkit::model::say;

use super::*;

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
        ("replace_everywhere", json!({ "path": "list.txt", "old_text": "f", "new_text": "p" })),
        ("append_line", json!({ "path": "list.txt", "line": "oats" })),
        ("copy_file", json!({ "from": "list.txt", "to": odd })),
        ("move_file", json!({ "from": odd, "to": "old lists/a.txt" })),
        ("delete_file", json!({ "path": "list.txt" })),
    ] {
        assert_has(&site.reply(&tool(name, args)), &format!("Result of {name}:"));
    }

    assert_eq!(site.file("old lists/a.txt").unwrap().trim_end(), "coppee\nsalt\noats");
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

/// The schema of each action's arguments in the last request, by its name.
fn actions(site: &Site) -> Value {
    let request = site.newest_request().json();
    let all = request["response_format"]["json_schema"]["schema"]["anyOf"].as_array().unwrap().iter();
    let named = |it: &Value| (text(&it["tool"]["const"]), it["arguments"]["properties"].clone());
    Value::Object(all.map(|it| named(&it["properties"])).collect())
}

#[test]
fn a_small_model_works_out_sums_and_nothing_else_with_its_calculator() {
    let site = small_model();
    let sum = |sum: &str| site.reply(&tool("calculate", json!({ "sum": sum })));

    assert_eq!(sum("0.1 + 0.2").trim_end(), "Result of calculate:\n0.3");
    assert_eq!(sum("-(7 * 16 + 3) / 2").trim_end(), "Result of calculate:\n-57.5");
    sum("call('write', { path: 'made', content: 'x' })");
    assert_eq!(site.file("made"), None);
}

#[test]
fn a_small_model_can_name_only_the_lines_and_the_reminders_that_it_has_seen() {
    let site = small_model();
    site.put("list.txt", "tea\r\n\r\n  \"rice\"\r\n");
    site.put("long.log", &String::from_iter((0..400).map(|it| format!("This is the line numbered {it}.\n"))));

    let run = site.begun("Look at list.txt");
    site.next(&run, &tool("append_line", json!({ "path": "list.txt", "line": "oats" })));
    let set = site.next(&run, &tool("set_reminder", json!({ "when": "in 2 hours", "task": "Tea" })));

    let offered = actions(&site);
    let lines = offered["replace_line"]["old_line"]["enum"].as_array().unwrap();
    assert!(["tea", "  \"rice\"", "oats"].iter().all(|line| lines.contains(&json!(line))), "{lines:?}");
    assert_eq!(offered["delete_line"]["line"], offered["replace_line"]["old_line"]);
    let ids = offered["cancel_reminder"]["id"]["enum"].as_array().unwrap();
    assert!(ids.len() == 1 && set.contains(&text(&ids[0])), "{ids:?}");

    site.next(&run, &tool("read_file", json!({ "path": "long.log" })));
    assert_eq!(actions(&site)["delete_line"]["line"], json!({ "type": "string" }));
}

#[test]
fn a_small_model_that_only_says_it_will_remember_or_act_has_to_call() {
    let site = Site::with(model::serve(|request| {
        say(match request.json()["response_format"].to_string().contains(r#""none""#) {
            true if model::last_text(request).ends_with("I am tall") => {
                r#"{"think":"","tool":"none","reply":"Noted."}"#
            }
            true if model::last_text(request).ends_with("b.txt") => {
                r#"{"think":"","tool":"none","reply":"I will rename it."}"#
            }
            true => r#"{"think":"","tool":"none","reply":"Fine."}"#,
            false => r#"{"think":"","tool":"remember","arguments":{"fact":"The owner is tall."}}"#,
        })
    }));
    site.ok(&["model", "set", "scripted", "--tools", "json"]);

    for (message, calls) in [
        ("Do you remember my height?", 1),
        ("I can't remember it. Don't remember this.", 1),
        ("From now on sizes.txt has inches", 1),
        ("I am tall", 3),
        ("Call a.txt b.txt", 3),
        ("I grew. Could you keep that in mind?", 3),
        ("Always use metres.", 3),
        ("I am six feet. Remember that.", 2),
    ] {
        let before = site.model.count();
        site.reply(message);
        assert_eq!(site.model.count() - before, calls, "{message}");
    }

    assert_has(&site.ok(&["memory", "search", "tall"]), "The owner is tall.");
    let forced = site.model.request(4).json()["response_format"].to_string();
    assert!(forced.contains("set_reminder") && !forced.contains("delete_file"), "{forced}");
}
