//! What a step may do, shown with small programs.

use serde_json::{Value, json};
use testkit::{Home, model};

use super::{
    SLOW, add_model, adopt, assert_fails_with, assert_has, each, eventually, file, go_on, items, put, text,
};
use crate::home;

/// `body` sees the context as `c`, the host as `host`, and these helpers.
fn running(body: &str) -> Home {
    let home = home(&model::obedient());
    let source = format!(
        r#"const sh = (key, command, after = []) => ({{ key, after, accept: true, tool: {{ name: "exec", args: {{ command }} }} }});
        const done = (said, more = {{}}) => ({{ outputs: [String(said)], next: {{ finish: "done" }}, ...more }});
        const code = (act) => {{ try {{ act(); }} catch (error) {{ return error.code; }} }};
        const awaited = (host, id) => host.result(id) ?? awaited(host, id);
        export default function (c, host) {{ const said = c.inputs[0]?.text; {body} }}"#
    );
    adopt(&home, &source);
    home
}

fn kinds(home: &Home, answer: &Value, kind: &str) -> usize {
    items(&home.query(json!({ "ledger": { "run": answer["run"], "kind": kind } }))["lines"]).len()
}

#[test]
fn the_manuals_example_counts_words_and_a_rollback_restores_the_default() {
    let manual = include_str!("../../../../../docs/programs.md");
    let example = manual.split("```ts\n").nth(2).unwrap().split("```").next().unwrap();
    let home = home(&model::obedient());
    put(&home, "notes.txt", "one two three\n");

    adopt(&home, example);

    assert_eq!(home.ok(&["ask", "notes.txt"]), "3 words. Files counted so far: 1.");
    assert_eq!(home.pipe(&["chat"], "notes.txt\n").stdout, "3 words. Files counted so far: 2.\n\n");
    assert_has(&home.fails(&["ask", "missing.txt"]), "missing.txt");
    home.ok(&["program", "rollback"]);
    assert_eq!(home.ok(&["ask", "notes.txt"]), "notes.txt");
    assert_has(&home.fails(&["program", "rollback"]), "already runs the default");
}

#[test]
fn a_step_is_told_whose_it_is_and_what_is_new() {
    let home = running(r#"return done(JSON.stringify(c));"#);

    let answer = home.ask("hello");

    let context: Value = serde_json::from_str(text(&answer["reply"])).unwrap();
    assert_eq!([&context["run"], &context["conversation"]["id"]], [&answer["run"], &answer["conversation"]]);
    for (id, prefix) in [
        ("/agent/id", "agent_"),
        ("/mind", "mind_"),
        ("/request", "req_"),
        ("/step", "step_"),
        ("/program", "artifact_"),
    ] {
        assert!(text(context.pointer(id).unwrap()).starts_with(prefix), "{id} in {context}");
    }
    assert!(context["deadline"].as_i64() > context["now"].as_i64());
    assert_eq!([&context["inputs"][0]["text"], &context["attempt"]], [&json!("hello"), &json!(1)]);
    let idle = ["episode", "question", "concerns", "inFlight"].map(|field| context[field].clone());
    assert_eq!(idle, [Value::Null, Value::Null, json!([]), json!([])]);
}

#[test]
fn a_model_call_can_insist_only_on_a_tool_that_it_offers() {
    let home = running(
        r#"const model = { instructions: "", blocks: [{ text: "x" }], tools: ["read"], mustCall: ["write"] };
        try { return done(host.result(host.start({ key: "a", model })).failure.message); } catch (error) { return done(error.message); }"#,
    );

    assert_has(&home.ok(&["ask", "go"]), "not among the call's `tools`");
}

#[test]
fn a_program_that_does_not_build_is_not_adopted() {
    let home = running(r#"return done("still me");"#);

    let adopted =
        home.pipe(&["program", "adopt", "-"], "\nimport fs from 'node:fs';\nexport default () => fs;");

    assert_fails_with(&adopted, ":2:");
    assert_eq!(home.ask("hi")["reply"], "still me");
}

#[test]
fn a_retry_of_a_step_finds_what_it_admitted_on_the_spot() {
    let home = running(
        r#"const result = awaited(host, host.start(sh("once", "echo x >> ran; printf out")));
        if (c.attempt < 3) throw new Error("not yet");
        return done(`${result.output.text} ${c.inputs.length}`);"#,
    );

    let answer = home.ask("hi");

    assert_eq!((text(&answer["reply"]), &*file(&home, "ran")), ("out 1", "x\n"));
    assert_eq!((kinds(&home, &answer, "step_failed"), kinds(&home, &answer, "operation_admitted")), (2, 1));
}

#[test]
fn a_long_operation_gives_a_reference_and_its_result_comes_as_an_input() {
    let home = running(&format!(
        r#"if (!said) return done(c.inputs.find((input) => input.key === "slow").output.text);
        const id = host.start(sh("slow", {SLOW:?}));
        if (host.result(id) === null) host.start(sh("release", "touch go"));
        return {{ next: {{ wait: [id, "release"] }} }};"#
    ));

    assert_eq!(home.ask("hi")["reply"], "finished\n");
}

#[test]
fn a_key_gives_the_first_admission_for_the_same_content_and_refuses_other_content() {
    let home = running(
        r#"const [first, again] = [host.start(sh("k", "echo x >> ran")), host.start(sh("k", "echo x >> ran"))];
        const other = code(() => host.start(sh("k", "echo y >> ran")));
        awaited(host, first);
        return done([first === again, other, code(() => host.result("op_of_nobody"))]);"#,
    );

    assert_eq!(home.ask("hi")["reply"], "true,E_CONFLICT,E_NOT_FOUND");
    assert_eq!(file(&home, "ran"), "x\n");
}

#[test]
fn requests_run_after_those_they_name_and_a_wait_on_the_past_wakes_at_once() {
    let home = running(
        r#"if (said) return { requests: [sh("c", "printf c >> log", ["b"]), sh("b", "printf b >> log", ["a"]), sh("a", "printf a >> log")], next: { wait: ["c"] } };
        return c.inputs.length ? { next: { wait: [c.inputs[0].operation] } } : done("woken");"#,
    );

    assert_eq!(home.ask("hi")["reply"], "woken");
    assert_eq!(file(&home, "log"), "abc");
}

#[test]
fn a_refused_continuation_commits_nothing_and_leaves_earlier_admissions() {
    let home = running(
        r#"if (said === "look") return done(host.state("agent", "kept"));
        awaited(host, host.start(sh("early", "echo x >> early")));
        const good = sh("good", "touch good"), next = { wait: ["good"] };
        const wrong = {
          cycle: { requests: [good, sh("a", "true", ["b"]), sh("b", "true", ["a"])] },
          twice: { requests: [good, sh("good", "false")] },
          many: { requests: Array.from({ length: 257 }, (_, n) => sh(`${n}`, "touch good")) },
          nothing: { next: { wait: ["absent"] } },
          unfinished: { next: { finish: "done" } },
          large: { state: [{ scope: "agent", key: "kept", value: "x".repeat(300_000) }] },
          deep: { note: "x", state: [{ scope: "agent", key: "kept", value: JSON.parse("[".repeat(200) + "]".repeat(200)) }] },
          unknown: { surprise: 1 },
        };
        return { state: [{ scope: "agent", key: "kept", value: 1 }], outputs: ["too soon"], requests: [good], next, ...wrong[said] };"#,
    );
    let cases = [
        ("cycle", "in a cycle"),
        ("twice", "already used the key"),
        ("many", "256 operations"),
        ("nothing", "\"absent\" is neither"),
        ("unfinished", "in flight"),
        ("large", "256 KiB"),
        ("deep", "The program"),
        ("unknown", "surprise"),
    ];

    for (case, reason) in cases {
        let outcome = home.run(&["ask", case]);
        assert_fails_with(&outcome, reason);
        assert_eq!(outcome.stdout, "");
        assert_eq!(home.ask("look")["reply"], "null");
    }

    assert_eq!(file(&home, "early").lines().count(), cases.len());
    assert!(!home.workspace.join("good").exists());
}

#[test]
fn an_answer_that_misses_its_schema_is_charged_and_tried_again() {
    let model = model::script([r#"{"n":"seven"}"#, r#"{"n":7} or so"#, r#"{"n":7}"#].map(model::say));
    let home = running(
        r#"const call = (output) => ({ key: "k", model: { instructions: "", blocks: [{ text: "A number?" }], output } });
        if (!said) return done(c.inputs[0].reply.text);
        if (code(() => host.start(call({ type: 7 }))) !== "E_INVALID") throw new Error("a wrong schema was taken");
        return { requests: [call({ properties: { n: { type: "integer" } } })], next: { wait: ["k"] } };"#,
    );
    add_model(&home, "scripted", "openai-chat", &model, &[]);

    let answer = home.ask("hi");

    assert_eq!(answer["reply"], r#"{"n":7}"#);
    assert_eq!(home.query(json!("status"))["today"]["tokens"], 3 * 110);
}

#[test]
fn state_lasts_as_long_as_its_scope() {
    let home = running(
        r#"const state = ["run", "conversation", "mind", "agent"].map((scope) => ({ scope, key: "n", value: (host.state(scope, "n") ?? 0) + 1 }));
        if (said) return { state, requests: [sh("k", "true")], next: { wait: ["k"] } };
        return done(state.map((change) => change.value), { state });"#,
    );
    let host = home.serve();

    let first = home.ask("hi");
    drop(host);

    assert_eq!(first["reply"], "2,2,2,2");
    assert_eq!(go_on(&home, &first, "hi")["reply"], "2,4,4,4");
    assert_eq!(home.ask("hi")["reply"], "2,2,6,6");
}

#[test]
fn a_run_that_listens_holds_no_step_and_a_message_wakes_it() {
    let home = running(r#"return said === "wait" ? { next: { listen: "message" } } : done(said);"#);
    let host = home.serve();
    let begun = home.run(&["ask", "wait", "--detach", "--json"]).json();
    host.socket().until(&json!({ "run": { "run": begun["run"] } }), |run| run["held"] == "message");

    assert_eq!(home.ask("another")["reply"], "another");

    let woken = go_on(&home, &begun, "now");
    assert_eq!((&woken["run"], text(&woken["reply"])), (&begun["run"], "now"));
}

#[test]
fn a_step_that_was_stopped_commits_nothing() {
    let home = running(&format!(
        r#"if (said === "look") return done(host.state("agent", "kept"));
        code(() => awaited(host, host.start(sh("slow", {SLOW:?}))));
        return done("late", {{ state: [{{ scope: "agent", key: "kept", value: 1 }}] }});"#
    ));
    let run = home.detach("hi");
    eventually(|| !file(&home, "began").is_empty());

    home.ok(&["stop", &run]);

    assert_eq!(home.ask("look")["reply"], "null");
    assert_eq!(home.rounds(run)["closing"]["reply"], Value::Null);
}

#[test]
fn a_loop_or_a_leak_fails_its_step_three_times_and_nothing_else() {
    let home = running(
        r#"if (said === "loop") for (;;) try { while (true); } catch {}
        if (said === "leak") for (const kept = []; ; ) try { kept.push(new Uint8Array(1 << 20)); } catch {}
        if (said === "recurse") (function down() { down(); })();
        return done(said);"#,
    );
    let mut host = home.serve();

    for (message, reason) in [("loop", "endless loop"), ("leak", "MiB of memory"), ("recurse", "stack")] {
        let run = home.detach(message);
        assert_eq!(home.ask("fine")["reply"], "fine");

        let answer = home.wait(&run);
        assert_eq!(answer["completion"], "failed");
        assert_has(text(&answer["reason"]), reason);
        let notes = &home.rounds(run)["prelude"]["notes"];
        assert_eq!(each(notes, "/refused/error/code"), json!(["E_PROGRAM", "E_PROGRAM", "E_PROGRAM"]));
        assert_eq!(kinds(&home, &answer, "inputs_set_aside"), 1);
        assert_has(text(&home.query(json!("status"))["notices"][0]["text"]), reason);
        assert_eq!(go_on(&home, &answer, "next")["reply"], "next");
    }
    assert!(host.child.try_wait().unwrap().is_none());
}

#[test]
fn assertions_commit_with_their_evidence_or_not_at_all() {
    let home = running(
        r#"if (said) return { state: [{ scope: "run", key: "said", value: said }], requests: [{ key: "k", tool: { name: "read", args: { path: "a.txt" } } }], next: { wait: ["k"] } };
           const [{ operation, output }] = c.inputs, told = host.state("run", "said");
           const read = { text: output.text, evidence: [operation], replaces: told.startsWith("memory_") ? told : undefined };
           return done("kept", { assertions: told === "wrong" ? [read, { text: "Unfounded.", evidence: ["op_none"] }] : [read] });"#,
    );
    let memories = || home.query(json!({ "memories": {} }))["memories"].take();
    put(&home, "a.txt", "The shop opens at nine.");
    assert_fails_with(&home.run(&["ask", "wrong"]), "op_none");
    assert_eq!(memories(), json!([]));

    let answer = home.ask("right");

    let (kept, read) =
        (memories()[0].take(), home.rounds(answer["run"].clone())["prelude"]["calls"][0]["operation"].take());
    assert_eq!(
        (text(&kept["kind"]), text(&kept["revisions"][0]["text"])),
        ("assertion", "The shop opens at nine.")
    );
    assert!(items(&kept["revisions"][0]["evidence"]).contains(&read), "{kept}");
    put(&home, "a.txt", "The shop opens at ten.");
    home.ask(text(&kept["id"]));
    assert_eq!(each(&memories()[0]["revisions"], "/revision"), json!([2, 1]));
    home.ok(&["grant", "add", "remember", "--ask"]);
    assert_fails_with(&home.run(&["ask", "right"]), "right to remember");
}

#[test]
fn a_decision_note_is_among_the_turns_and_a_program_can_refuse_a_request() {
    let home = running(r#"return { note: "Nobody may ask that.", next: { finish: { refused: "No." } } };"#);

    let answer = home.ask("Do it.");

    assert_eq!((text(&answer["reply"]), text(&answer["completion"])), ("No.", "done"));
    let notes = home.rounds(answer["run"].clone())["prelude"]["notes"].take();
    assert_eq!(notes[0]["decided"]["text"], "Nobody may ask that.");
    assert!(notes[1]["declined"].is_object(), "{notes}");
}

#[test]
fn a_step_that_is_stuck_in_a_built_in_is_given_up_at_its_limit_and_holds_up_neither_a_stop_nor_the_hosts_end()
{
    let home = running(
        r#"if (said !== "fine") { awaited(host, host.start(sh("k", `touch ${said}`))); Array.prototype.join.call({ length: 2 ** 53 - 1 }, ''); }
           return done(said);"#,
    );
    let mut host = home.serve();
    assert_has(text(&home.ask("left")["reason"]), "inside one built-in");

    let run = home.detach("stopped");
    eventually(|| home.workspace.join("stopped").exists());
    home.ok(&["stop", &run]);

    assert_eq!(home.ask("fine")["reply"], "fine");
    std::process::Command::new("kill").arg(host.child.id().to_string()).status().unwrap();
    assert!(host.child.wait().unwrap().success());
}

#[test]
fn a_step_is_recorded_with_the_state_that_it_has_read_and_no_other() {
    let home = running(
        r#"const state = ["seen", "unseen"].map((key) => ({ scope: "agent", key, value: 1 }));
        return said === "keep" ? done("kept", { state }) : done(host.state("agent", "seen"));"#,
    );
    let read = |message: &str| {
        let committed = json!({ "ledger": { "run": home.ask(message)["run"], "kind": "step_committed" } });
        serde_json::from_str::<Value>(text(&home.query(committed)["lines"][0]["payload"])).unwrap()["read"]
            .take()
    };

    assert_eq!(read("keep"), Value::Null);
    assert_eq!(home.ok(&["view", "content", text(&read("look"))]), r#"["agent/seen"]"#);
}

#[test]
fn a_failure_reaches_the_program_with_its_status_code_origin_and_retry() {
    let home = running(
        r#"const { failure: error } = awaited(host, host.start({ key: "k", tool: { name: "read", args: { path: "missing" } } }));
        return done([error.status, error.code, error.origin, error.retry]);"#,
    );

    assert_eq!(home.ask("hi")["reply"], "failed,E_NOT_FOUND,host,false");
}
