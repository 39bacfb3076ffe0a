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
