//! Replies as vendors and gateways really send them.

use serde_json::{Value, json};
use testkit::model::{self, delta, finish, say, stream};
use testkit::{Home, Response, Server};

use super::{add_model, assert_has, each, file, go_on, items, text, turns};
use crate::{bare_home, home};

/// A chat reply with one delta for each piece of a call.
fn pieces(pieces: &[Value]) -> Response {
    pieces.iter().fold(stream(), |reply, piece| reply.event(&delta(json!({ "tool_calls": [piece] }))))
}

fn write(path: &str) -> Value {
    json!({ "name": "write", "arguments": json!({ "path": path, "content": path }).to_string() })
}

/// The first reply, then a plain one to each later request.
fn first(reply: Response) -> Server {
    model::serve(move |request| if request.number == 0 { reply.clone() } else { say("Done.") })
}

#[track_caller]
fn ask(home: &Home) -> Value {
    let answer = home.ask("go");
    assert_eq!(answer["completion"], "done", "{answer}");
    answer
}

#[test]
fn calls_with_different_ids_are_two_whatever_their_index() {
    for index in [Value::Null, json!(0)] {
        let call = |id| json!({ "index": index, "id": id, "function": write(id) });
        let model = first(finish(pieces(&[call("a"), call("b")]), "tool_calls"));
        let home = home(&model);

        ask(&home);

        assert_eq!([file(&home, "a"), file(&home, "b")], ["a", "b"]);
    }
}

#[test]
fn missing_and_repeated_ids_are_minted_once_and_replayed_after_a_restart() {
    for id in [Value::Null, json!("same")] {
        let call = |index, path| json!({ "index": index, "id": id, "function": write(path) });
        let model = first(finish(pieces(&[call(0, "a"), call(1, "b")]), "tool_calls"));
        let home = home(&model);
        let host = home.serve();
        let answer = ask(&home);
        drop(host);

        assert_eq!(go_on(&home, &answer, "more")["completion"], "done");

        let ids = |number| each(&model.request(number).json()["messages"][2]["tool_calls"], "/id");
        assert_eq!((items(&ids(1)).len(), ids(1)), (2, ids(2)));
        assert_eq!([file(&home, "a"), file(&home, "b")], ["a", "b"]);
    }
}

#[test]
fn empty_arguments_run_and_are_replayed_as_an_empty_object() {
    let call = json!({ "index": 0, "id": "a", "function": { "name": "describe", "arguments": "" } });
    let events = [
        json!({ "type": "content_block_start", "index": 0, "content_block": { "type": "tool_use", "id": "a", "name": "describe", "input": {} } }),
        json!({ "type": "content_block_delta", "index": 0, "delta": { "type": "input_json_delta", "partial_json": "" } }),
    ];
    let claude = [
        model::anthropic_events(&events, json!({})),
        model::anthropic(&[json!({ "type": "text", "text": "Done." })]),
    ];
    for (api, replies, place, replayed) in [
        (
            "openai-chat",
            [finish(pieces(&[call]), "tool_calls"), say("Done.")],
            "/messages/2/tool_calls/0/function/arguments",
            json!("{}"),
        ),
        ("anthropic", claude, "/messages/1/content/0/input", json!({})),
    ] {
        let model = model::script(replies);
        let home = bare_home().with_model(api, &model);

        let answer = ask(&home);

        assert_eq!(turns(&home, &answer)[0]["calls"][0]["outcome"], "answered");
        assert_eq!(model.request(1).json().pointer(place), Some(&replayed));
    }
}

#[test]
fn arguments_that_are_cut_off_never_run_and_the_retries_are_bounded() {
    let function = json!({ "name": "write", "arguments": r#"{"path":"a","content":"hel"# });
    let half = pieces(&[json!({ "index": 0, "id": "a", "function": function })]);
    for (reply, reason) in [
        (half.clone(), "ended before its finish"),
        (half.clone().cut(), "cannot be used"),
        (finish(half.clone(), "length"), "cut off or malformed"),
        (finish(half, "tool_calls"), "cut off or malformed"),
    ] {
        let model = model::serve(move |_| reply.clone());
        let home = home(&model);
        home.ok(&["config", "set", "model.attempts", "3"]);

        assert_has(&home.fails(&["ask", "go"]), reason);

        assert_eq!(model.requests().len(), 3);
        assert!(!home.workspace.join("a").exists());
    }
}

#[test]
fn a_whole_call_in_a_reply_that_was_cut_off_does_not_run() {
    let model = first(finish(pieces(&[json!({ "index": 0, "id": "a", "function": write("a") })]), "length"));
    let home = home(&model);

    ask(&home);

    assert_has(&model::last_text(&model.request(1)), "E_MALFORMED_CALL");
    assert!(!home.workspace.join("a").exists());
}

#[test]
fn usage_after_the_finish_is_charged_once() {
    let model = model::script([say("Hello.")]);
    let home = home(&model);
    home.ok(&["model", "price", "scripted", "--input", "1", "--output", "2"]);

    let turn = &turns(&home, &ask(&home))[0];

    assert_eq!(json!([turn["used"]["input"], turn["used"]["output"], turn["spent"]]), json!([100, 10, 120]));
    let today = &home.query(json!("status"))["today"];
    assert_eq!(json!([today["tokens"], today["spent"]]), json!([110, 120]));
}

#[test]
fn reasoning_beside_a_call_goes_back_after_a_restart_too() {
    for mut fields in
        [json!({ "reasoning_content": "Hm." }), json!({ "reasoning": "Hm.", "reasoning_content": "Hm." })]
    {
        fields["tool_calls"] = json!([{ "index": 0, "id": "a", "function": write("a") }]);
        let model = first(finish(stream().event(&delta(fields)), "tool_calls"));
        let home = home(&model);
        let host = home.serve();
        let answer = ask(&home);
        drop(host);

        go_on(&home, &answer, "more");

        assert_eq!(turns(&home, &answer)[0]["thought"], "Hm.");
        for number in [1, 2] {
            assert_eq!(model.request(number).json()["messages"][2]["reasoning_content"], "Hm.");
        }
    }
}

fn signed_blocks() -> [Value; 3] {
    [
        json!({ "type": "thinking", "thinking": "", "signature": "c2lnbmVk" }),
        json!({ "type": "redacted_thinking", "data": "aGlkZGVu" }),
        json!({ "type": "tool_use", "id": "toolu_1", "name": "describe", "input": {} }),
    ]
}

#[test]
fn signed_blocks_go_back_unchanged_and_in_order() {
    let blocks = signed_blocks();
    let claude = model::script([
        model::anthropic(&blocks),
        model::anthropic(&[json!({ "type": "text", "text": "Done." })]),
    ]);
    ask(&bare_home().with_model("anthropic", &claude));
    assert_eq!(claude.request(1).json()["messages"][1]["content"], json!(blocks));

    let extra = json!({ "google": { "thought_signature": "c2lnbmVk" } });
    let call = json!({ "id": "a", "function": write("a"), "extra_content": extra });
    let gemini = first(finish(pieces(&[call]), "stop"));
    ask(&home(&gemini));
    assert_eq!(gemini.request(1).json()["messages"][2]["tool_calls"][0]["extra_content"], extra);

    let output = [
        json!({ "type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "aGlkZGVu" }),
        json!({ "type": "function_call", "id": "fc_1", "call_id": "a", "name": "describe", "arguments": "{}" }),
    ];
    let done =
        json!({ "type": "message", "id": "msg_1", "content": [{ "type": "output_text", "text": "Done." }] });
    let openai = model::script([model::responses(&output), model::responses(&[done])]);
    ask(&bare_home().with_model("openai-responses", &openai));
    assert_eq!(items(&openai.request(1).json()["input"])[1..3], output);
}

#[test]
fn a_conversation_moves_between_vendors_with_nothing_that_they_reject() {
    let done = model::anthropic(&[json!({ "type": "text", "text": "Done." })]);
    let claude = model::script([model::anthropic(&signed_blocks()), done.clone(), done]);
    let invented = |name: &str| json!({ "id": format!("functions.{name}:0"), "function": { "name": name, "arguments": "{}" } });
    let chat =
        first(finish(pieces(&[invented("web.search <now>"), invented(&"x".repeat(70))]), "tool_calls"));
    let message = json!({ "type": "message", "content": [{ "type": "output_text", "text": "Done." }] });
    let openai = model::script([model::responses(&[message])]);
    let home = bare_home().with_model("anthropic", &claude);
    add_model(&home, "chat", "openai-chat", &chat, &[]);
    add_model(&home, "openai", "openai-responses", &openai, &[]);
    let answer = ask(&home);

    for name in ["chat", "openai", "scripted"] {
        home.ok(&["model", "use", name]);
        let next = go_on(&home, &answer, "more");
        assert_eq!(next["reply"], "Done.", "{name}");
    }

    assert_has(&model::last_text(&chat.request(1)), "E_UNKNOWN_TOOL");
    assert!(!chat.request(0).text().contains("c2lnbmVk"));
}

#[test]
fn the_scripted_vendor_rejects_what_a_real_one_would() {
    let model = first(model::anthropic(&signed_blocks()));
    let status = |content: Value, id: &str| {
        let result = json!([{ "type": "tool_result", "tool_use_id": id }]);
        let hi = json!({ "role": "user", "content": [{ "type": "text", "text": "hi" }] });
        let body = json!({ "messages": [hi, { "role": "assistant", "content": content }, { "role": "user", "content": result }] });
        testkit::http::call("POST", &format!("{}/v1/messages", model.origin), &[], &body.to_string()).0
    };
    let [thinking, redacted, call] = signed_blocks();
    assert_eq!(status(json!([call]), "toolu_1"), 200);

    assert_eq!(status(json!([thinking, redacted, call]), "toolu_1"), 200);
    assert_eq!(status(json!([thinking, redacted, call]), "other"), 400);
    assert_eq!(status(json!([thinking, redacted, call, call]), "toolu_1"), 400);
    assert_eq!(status(json!([redacted, thinking, call]), "toolu_1"), 400);
    assert_eq!(status(json!([call]), "toolu_1"), 400);
    assert_eq!(status(json!([{ "type": "tool_use", "id": "b", "name": "a.b", "input": {} }]), "b"), 400);
}

#[test]
fn cached_tokens_count_as_input_however_they_are_reported() {
    let chat = |mut usage: Value| {
        (usage["prompt_tokens"], usage["completion_tokens"]) = (1000.into(), 5.into());
        let choice = json!({ "delta": { "content": "Hi." }, "finish_reason": "stop" });
        stream().event(&json!({ "choices": [choice], "usage": usage }))
    };
    let block = json!({ "type": "content_block_start", "index": 0, "content_block": { "type": "text", "text": "Hi." } });
    let usage = json!({ "input_tokens": 200, "cache_read_input_tokens": 800, "output_tokens": 5 });
    for (api, reply) in [
        ("openai-chat", chat(json!({ "prompt_tokens_details": { "cached_tokens": 800 } }))),
        ("openai-chat", chat(json!({ "prompt_cache_hit_tokens": 800 }))),
        ("anthropic", model::anthropic_events(&[block], usage)),
    ] {
        let model = model::script([reply]);
        let home = bare_home().with_model(api, &model);
        home.ok(&["model", "price", "scripted", "--input", "10", "--output", "20", "--cache-read", "1"]);

        let turn = &turns(&home, &ask(&home))[0];

        assert_eq!(json!([turn["used"]["input"], turn["used"]["cached"]]), json!([1000, 800]));
        assert_eq!(turn["spent"], 200 * 10 + 800 + 5 * 20);
    }
}

#[test]
fn a_model_with_no_tool_calls_acts_through_json() {
    let action = json!({ "tool": "write", "arguments": { "path": "a", "content": "hi" } });
    let model = model::script([say(&action.to_string()), say(r#"{"reply":"Written."}"#)]);
    let home = home(&model);
    add_model(&home, "scripted", "openai-chat", &model, &["--tools", "json"]);

    assert_eq!(text(&ask(&home)["reply"]), "Written.");

    let request = model.request(0).json();
    assert!(request["tools"].is_null() && request["response_format"].is_object());
    assert_eq!(file(&home, "a"), "hi");
}
