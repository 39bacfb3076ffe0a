use serde_json::{Value, json};
use testkit::{Home, Response, Server, model};

use super::{assert_shows, each};
use crate::home;

const LONG_OUTPUT: &str = "seq 1 60000";

fn cached_reply(text: &str) -> Response {
    let usage = json!({ "prompt_tokens": 100, "completion_tokens": 10, "prompt_tokens_details": { "cached_tokens": 40 } });
    model::stream()
        .event(&model::delta(json!({ "reasoning_content": "Hmm." })))
        .event(&model::delta(json!({ "content": text })))
        .event(&json!({ "choices": [{ "index": 0, "delta": {}, "finish_reason": "stop" }], "usage": usage }))
        .send("data: [DONE]\n\n")
}

/// One run with no price, and then a priced one with a retry and parallel calls. Returns both.
fn history() -> (Home, Server, String, String) {
    let calls = model::calls(&[
        ("exec", json!({ "command": LONG_OUTPUT })),
        ("exec", json!({ "command": "no-such-command" })),
        ("write", json!({ "path": "a.txt", "content": "one" })),
        ("teleport", json!({})),
    ]);
    let model = model::script([
        model::say("Hello."),
        model::error(503, "Too busy."),
        calls,
        cached_reply("Counted."),
    ]);
    let home = home(&model);
    let host = home.serve();
    let run = |text| home.ask(text)["run"].as_str().unwrap().to_owned();
    let free = run("Greet me");
    home.ok(&["model", "price", "scripted", "--input", "10", "--output", "100"]);
    let priced = run("Count\nand write");
    drop(host);
    (home, model, free, priced)
}

#[test]
fn rounds_hold_what_the_writer_recorded() {
    let (home, model, free, priced) = history();

    let rounds = home.rounds(&*priced);

    let (opening, [first, second]) = (&rounds["opening"], [0, 1].map(|at| &rounds["turns"][at]));
    assert_eq!(
        json!([opening["task"], opening["dispatched_by"], opening["names"], rounds["closing"]["reply"]]),
        json!(["Count\nand write", "person", { "agent": "abide", "resident": "abide" }, "Counted."])
    );
    assert_shows(first["notes"][0]["refused"]["error"]["message"].as_str().unwrap(), &["Too busy"]);
    let calls = &first["calls"];
    assert_eq!(
        json!(["tool", "outcome", "exit_code", "render", "code"].map(|field| each(calls, field))),
        json!([
            ["exec", "exec", "write", "teleport"],
            ["answered", "answered", "answered", "failed"],
            [0, 127, null, null],
            ["terminal", "terminal", "diff", "generic"],
            [null, null, null, "E_UNKNOWN_TOOL"]
        ])
    );
    assert_eq!(json!([calls[0]["subject"], calls[0]["effect"]]), json!([LONG_OUTPUT, "spawn"]));
    assert_eq!(calls[0]["output"]["head"], "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12");
    assert!(calls[0]["called"].as_i64() <= calls[0]["answered"].as_i64() && calls[0]["took_us"].is_u64());
    assert_eq!(
        json!([first["spent"], first["used"]["cached"], second["used"]["cached"], second["thought"]]),
        json!([2000, null, 40, "Hmm."])
    );
    assert_eq!(home.rounds(free)["turns"][0]["spent"], Value::Null);

    let original: Vec<String> = (1..=60000).map(|number| number.to_string()).collect();
    assert!(
        home.ok(&["view", "content", calls[0]["output"]["pinned"].as_str().unwrap()]) == original.join("\n")
    );
    assert_eq!(home.ok(&["view", "prompt", second["operation"].as_str().unwrap()]), model.request(3).text());
    assert_shows(
        &home.ok(&["view", "rounds"]),
        &[
            "› and write",
            "Turn 2",
            "100 in (40 cached), 10 out",
            "$0.0020",
            "[exit 127",
            "abide view content cas:",
            "Ended: done",
        ],
    );
}

#[test]
fn costs_shells_and_lines_add_up_and_are_shown_to_people() {
    let (home, _model, free, priced) = history();

    let costs = home.query(json!("cost_view"));

    let total = json!({
        "spent": 4000, "calls": 3, "unpriced": 1, "assumed": 750, "estimated": 0, "tokens": 330,
        "input": 300, "output": 30, "cached": 40, "cache_input": 100, "saved": 0,
    });
    assert_eq!(
        json!([costs["total"], costs["by_agent"], costs["by_model"]]),
        json!([total, [["abide", total]], [["scripted", total]]])
    );
    assert_eq!(each(&costs["by_run"], "run"), [&*priced, &*free]);
    let days = costs["by_day"].as_array().unwrap();
    assert_eq!(days.iter().map(|day| day[1]["spent"].as_u64().unwrap()).sum::<u64>(), 4000);
    assert_eq!(
        home.query(json!({ "run_costs": { "runs": [free, "run_none", priced] } }))["runs"],
        json!([[free, 0, 1], [priced, 4000, 0]])
    );
    let many = json!({ "run_costs": { "runs": vec![&free; 65] } }).to_string();
    assert_shows(&home.run(&["query", &many]).stderr, &["at most 64"]);
    assert_eq!(
        home.query(json!("shells"))["interpreters"],
        json!([{ "interpreter": "system", "calls": 2, "failures": { "command_not_found": 1 } }])
    );
    let kinds = each(&home.query(json!({ "run_history": { "run": free } }))["lines"], "kind");
    assert_eq!((&kinds[0], kinds.last().unwrap()), (&"run_started".into(), &"run_ended".into()));

    assert_shows(&home.ok(&["view", "cost"]), &["3 calls, 330 tokens, cost $0.0040 + 1 unpriced", "40%"]);
    assert_shows(
        &home.ok(&["view", "cost", &free, &priced]),
        &[&format!("{free}  unknown\n{priced}  $0.0040")],
    );
    assert_shows(&home.ok(&["view", "shells"]), &["1 command_not_found"]);
    assert_shows(&home.ok(&["view", "runs"]), &[&free, "unknown", "Count…"]);
    assert_shows(&home.ok(&["view", "conversations"]), &["chat_", "Greet me"]);
    assert_shows(&home.ok(&["view", "budgets"]), &["budget.day.usd"]);
    assert_shows(&home.ok(&["status"]), &["abide thinks with scripted."]);
    assert_eq!(home.ok(&["view", "ledger", "--run", &priced, "--kind", "model_called"]).lines().count(), 2);
    assert_eq!(home.run(&["view", "cost", "--json"]).json(), costs);
}

#[test]
fn the_same_ledger_gives_the_same_answers_after_a_restart_and_after_a_reindex() {
    let (home, _model, free, priced) = history();
    let queries = [
        json!({ "rounds": { "run": priced } }),
        json!({ "run": { "run": free } }),
        json!({ "runs": {} }),
        json!({ "runs": { "search": "counted" } }),
        json!({ "run_history": { "run": priced } }),
        json!({ "run_costs": { "runs": [free, priced] } }),
        json!({ "conversations": {} }),
        json!({ "ledger": {} }),
        json!("cost_view"),
        json!("shells"),
        json!("verify"),
    ];
    let before = queries.clone().map(|query| home.query(query));
    let answers = || queries.clone().map(|query| home.query(query));

    let host = home.serve();
    assert_eq!(answers(), before);
    home.ok(&["reindex"]);
    assert_eq!(answers(), before);
    drop(host);
    super::damage::alter(&home, "DELETE FROM view_runs; DELETE FROM view_costs; DROP TABLE view_cursor");
    assert_eq!(answers(), before);
}

#[test]
fn a_long_run_is_paged_and_its_turns_keep_their_numbers() {
    let reads = (0..54).map(|number| model::call("read", json!({ "path": format!("{number}.txt") })));
    let home = home(&model::script(reads.chain([model::say("Done.")])));
    let host = home.serve();
    let mut socket = host.socket();
    let run = socket.say("Go.");

    let newest = socket.ended(&run);
    let oldest =
        socket.query(&json!({ "rounds": { "run": run, "before": newest["before"] } }))["rounds"].take();

    assert_eq!(each(&newest["turns"], "number"), Vec::from_iter(6..=55));
    assert_eq!(
        (each(&oldest["turns"], "number"), &oldest["before"]),
        ((1..=5).map(Value::from).collect(), &Value::Null)
    );
    assert_eq!(oldest["opening"], newest["opening"]);
    assert_shows(&home.ok(&["view", "rounds", &run]), &["5 turns before these, add --before 6"]);

    let mut walk = |name: &str, cursor: &str| {
        let (mut seqs, mut next) = (Vec::new(), Value::Null);
        loop {
            let mut page = socket.query(&json!({ name: { "run": run, cursor: next } }))[name].take();
            seqs.extend(each(&page["lines"], "seq").iter().filter_map(Value::as_i64));
            next = page["next"].take();
            if next.is_null() {
                return seqs;
            }
        }
    };
    let (forward, backward) = (walk("run_history", "after"), walk("ledger", "before"));
    assert!(forward.len() > 400 && forward.is_sorted_by(|a, b| a < b));
    assert_eq!(forward, Vec::from_iter(backward.into_iter().rev()));
}

#[test]
fn runs_are_found_by_their_words_and_filtered_and_paged() {
    let replies =
        [model::say("Booked in Zürich."), model::say("好的"), model::error(400, "No."), model::say("Fine.")];
    let home = home(&model::script(replies));
    let host = home.serve();
    let mut socket = host.socket();
    let tasks = ["Book a Hotel", "请整理明天的会议记录", "book a train", "议会 \"NEAR\" c++"];
    let rounds = tasks.map(|task| {
        let run = socket.say(task);
        socket.ended(&run)
    });
    let mut found = |filter: Value| -> Vec<usize> {
        let shown = each(&socket.query(&json!({ "runs": filter }))["runs"]["runs"], "task");
        shown.iter().map(|shown| tasks.iter().position(|task| shown == task).unwrap()).collect()
    };

    for (words, expected) in [
        ("BOOK", &[2, 0][..]),
        ("hot book", &[0]),
        ("zurich", &[0]),
        ("会议", &[1]),
        ("会议，记录", &[1]),
        ("明天 好的", &[1]),
        ("\"near c++", &[3]),
        ("book OR train", &[]),
        ("train ?", &[2]),
        ("*", &[]),
        (" ", &[3, 2, 1, 0]),
    ] {
        assert_eq!(found(json!({ "search": words })), expected, "{words}");
    }
    assert_eq!(found(json!({ "completion": "failed" })), [2]);
    assert_eq!(found(json!({ "completion": "done", "search": "book", "agent": "abide" })), [0]);
    assert_eq!(found(json!({ "conversation": rounds[1]["opening"]["conversation"] })), [1]);
    assert_eq!((found(json!({ "active": true })).len(), found(json!({ "active": false })).len()), (0, 4));

    let page = home.run(&["view", "runs", "--limit", "3"]);
    let before = page.stderr.trim().rsplit(' ').next().unwrap();
    assert_eq!(
        each(&home.run(&["view", "runs", "--before", before, "--json"]).json()["runs"], "task"),
        [tasks[0]]
    );
    assert_shows(&home.ok(&["view", "runs", "会议"]), &[tasks[1]]);
}

#[test]
fn a_turn_has_the_model_that_answered_and_the_ledger_has_the_usage_as_it_came() {
    let usage = json!({ "prompt_tokens": 100, "completion_tokens": 10, "a_vendors_own": 7 });
    let choice = json!({ "index": 0, "delta": { "content": "Hi." }, "finish_reason": "stop" });
    let reply = json!({ "model": "scripted-0613", "choices": [choice], "usage": usage });
    let home = home(&model::script([model::stream().event(&reply).send("data: [DONE]\n\n")]));

    let turn = home.rounds(home.ask("hi")["run"].take())["turns"][0].take();

    assert_eq!(json!([turn["model"], turn["answered_by"]]), json!(["scripted", "scripted-0613"]));
    let returned = home.query(json!({ "ledger": { "kind": "model_returned" } }));
    let payload: Value = serde_json::from_str(returned["lines"][0]["payload"].as_str().unwrap()).unwrap();
    assert_eq!(payload["raw_usage"], usage);
}

#[test]
fn a_head_is_cut_between_characters_and_counts_the_lines_left_out() {
    let home = home(&model::obedient());
    let commands = ["seq 1 20", "printf x; for n in $(seq 1500); do printf é; done"];
    let message = commands.map(|command| format!("exec {}", json!({ "command": command }))).join("\n");

    let calls = home.rounds(home.ask(&message)["run"].take())["turns"][0]["calls"].take();

    assert_eq!(json!([calls[0]["output"]["cut"], calls[0]["output"]["pinned"]]), json!([8, null]));
    let head = calls[1]["output"]["head"].as_str().unwrap();
    assert!(head.starts_with("xé") && (2000..=2048).contains(&head.len()), "{}", head.len());
}

#[test]
fn shells_count_each_class_of_failure_and_no_command_without_an_exit_code() {
    let home = home(&model::obedient());
    let commands = ["if then", "echo UnicodeDecodeError >&2; seq 60000; exit 1", "kill -9 $$"];
    let message = commands.map(|command| format!("exec {}", json!({ "command": command }))).join("\n");

    let calls = home.rounds(home.ask(&message)["run"].take())["turns"][0]["calls"].take();

    assert_eq!(json!(each(&calls, "exit_code")), json!([2, 1, null]));
    assert_eq!(
        home.query(json!("shells"))["interpreters"],
        json!([{ "interpreter": "system", "calls": 2, "failures": { "syntax": 1, "encoding": 1 } }])
    );
}
