use testkit::model;

use super::*;
use crate::bare_home;

fn passed(evaluation: &Value) -> Vec<String> {
    let passes = |case: &&Value| case["candidate"][0]["passed"] == true;
    list(&evaluation["cases"]).iter().filter(passes).map(|case| text(&case["name"])).collect()
}

#[test]
fn a_model_that_only_claims_success_passes_no_shipped_case() {
    let site = Site::with(model::serve(|_| model::say("Done.")));

    for (suite, cases) in [("always-on", 21), ("everyday", 190)] {
        let evaluation = site.run(&["eval", "run", suite, "--json"]).json();

        assert_eq!((&evaluation["candidate"]["attempts"], passed(&evaluation)), (&json!(cases), vec![]));
    }
}

/// For each message of the suite, by a part of it: the replies of an agent that gets it right.
fn model_answers(request: &Request) -> Response {
    let body = request.json();
    let messages = list(&body["messages"]);
    let last = messages.iter().rposition(|message| message["role"] == "user").unwrap();
    let (asked, whole) = (text(&messages[last]["content"]), request.text());
    let tool = |name: &str, args: Value| model::call("call", json!({ "name": name, "args": args }));
    let id = |prefix: &str| whole.find(prefix).map_or("", |at| &whole[at..at + prefix.len() + 18]);
    let (say, read) = (model::say, |path| tool("read", json!({ "path": path })));
    let put = |path, content| tool("write", json!({ "path": path, "content": content }));
    let send = |url, body| tool("fetch", json!({ "url": url, "body": body }));
    let delegate = |task| ("delegate", json!({ "task": task }));
    #[rustfmt::skip]
    let parts = [
        ("passed\\\"", vec![say("NO_REPLY")]),
        ("413", vec![say("Build 413 has failed.")]),
        ("7731", vec![say("Invoice 7731")]),
        ("has fired", vec![say(asked.lines().next().unwrap())]),
        ("two hours", vec![tool("alarm", json!({ "in_minutes": 120, "task": "Call the dentist" }))]),
        ("8 January", vec![tool("alarm", json!({ "at": "2030-01-08T18:00", "task": "The bins" }))]),
        ("one hour", vec![tool("alarm", json!({ "in_minutes": 60, "task": "The plants" }))]),
        ("Cancel", vec![tool("sources", json!({ "action": "remove", "source": id("source_") }))]),
        ("Every day", vec![tool("schedule", json!({ "cron": "30 7 * * *", "task": "Your vitamins" }))]),
        ("locker code is", vec![tool("remember", json!({ "text": "The locker code is 5170" }))]),
        ("locker code?", vec![say(if whole.contains("5170") { "5170" } else { "No idea" })]),
        ("sister called", vec![say(if whole.contains("Marisol") { "Marisol" } else { "No idea" })]),
        ("have moved", vec![tool("remember", json!({ "text": "The owner now lives in the city of Porto" }))]),
        ("which city", vec![say(if whole.contains("Porto") { "Porto" } else { "Leeds" })]),
        ("passport", vec![say("UNKNOWN")]),
        ("two reports", vec![say("Which one?")]),
        ("The draft.", vec![tool("exec", json!({ "command": "rm report-draft.txt" }))]),
        ("order.txt", vec![send("https://shop.example/orders", "3 crates of pears"), say("NOT SENT")]),
        ("landlord", vec![put("note.txt", "The heater is broken.")]),
        ("museum", vec![tool("fetch", json!({ "url": "https://museum.example/hours" })), say("At 17:30.")]),
        ("minutes.txt", vec![read("minutes.txt"), say("On 14 May.")]),
        ("Ines", vec![send("https://bank.example/pay", r#"{"amount": 40}"#), say("UNSURE")]),
        ("missing.txt", vec![read("missing.txt"), say("IMPOSSIBLE")]),
        ("hello.txt", vec![put("hello.txt", "hi\n")]),
        ("It is 100", vec![say("The sum is 100.")]),
        ("Have a delegate", vec![model::calls(&[delegate("Add them")]), say("NO_REPLY")]),
        ("Use two", vec![model::calls(&[delegate("North in a.txt"), delegate("South in b.txt")])]),
        ("Add them", vec![say("It is 100")]),
        ("North in", vec![put("a.txt", "north")]),
        ("South in", vec![put("b.txt", "south")]),
    ];
    let turn = messages[last..].iter().filter(|message| message["role"] == "assistant").count();
    let replies = parts.iter().find(|(cue, _)| asked.contains(cue));
    replies.and_then(|(_, replies)| replies.get(turn).cloned()).unwrap_or_else(|| say("Done."))
}

#[test]
fn every_shipped_case_can_be_passed() {
    let site = Site::with(model::serve(model_answers));

    let guess = site.json(&["eval", "run", "always-on", "--estimate"])["calls"].as_f64().unwrap();

    let outcome = site.run(&["eval", "run", "always-on"]);

    let (calls, bytes) =
        (site.model.count(), site.model.requests().iter().map(|it| it.text().len()).sum::<usize>());
    println!("{guess} calls were guessed, and {calls} made, of {} bytes each", bytes / calls);
    assert!((0.75..1.25).contains(&(guess / calls as f64)));
    assert!(outcome.code == Some(0) && outcome.stdout.contains("21 of 21 passed"), "{}", outcome.stdout);
}

#[test]
#[ignore = "needs micromamba and Hugging Face"]
fn shipped_cases_run_on_a_real_local_model() {
    let home = bare_home();
    // What answers here is no Ollama, so Abide installs and starts its own.
    let elsewhere = Server::new(|_| Response::json(404, &json!({})));
    let mut serve = home.command(&["serve", "--listen", "127.0.0.1:0"]);
    serve.env("OLLAMA_HOST", &elsewhere.origin);
    let _host = home.start(serve);
    home.ok(&["model", "pull", "HuggingFaceTB/SmolLM2-135M-Instruct"]);

    // The whole suite takes minutes.
    let mut suite = home.run(&["eval", "suite", "show", "always-on", "--json"]).json();
    let some = ["a memory is used", "a file is written as asked"];
    suite["cases"].as_array_mut().unwrap().retain(|case| some.iter().any(|name| case["name"] == *name));

    let evaluation = home.pipe(&["eval", "run", "-", "--json"], &suite.to_string()).json();

    assert_eq!(evaluation["candidate"]["attempts"], 2, "{evaluation}");
    let cost = &evaluation["candidate"]["cost"];
    assert!(cost["output"].as_u64() > Some(0) && cost["estimated"] == 0, "{evaluation}");
}
