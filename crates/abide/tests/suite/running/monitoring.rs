//! Health, metrics and traces.

use std::fs;
use std::net::TcpListener;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use testkit::{PATIENCE, Request, http};

use super::*;

fn metrics(site: &Site) -> String {
    let bearer = format!("Bearer {}", site.host.token);
    let (status, _, page) = http::call("GET", &site.host.url("/metrics"), &[("authorization", &bearer)], "");
    assert_eq!(status, 200, "{page}");
    page
}

/// It answers with the status that is set.
fn receiver() -> (Server, Arc<AtomicU16>) {
    let status = Arc::new(AtomicU16::new(200));
    let answer = status.clone();
    (Server::new(move |_| Response::new(answer.load(Relaxed), "application/x-protobuf")), status)
}

/// All that was sent from that request on, once a run's own span has come. Protobuf leaves text as it is.
fn sent(receiver: &Server, from: usize, run: &str) -> String {
    let joined = |requests: &[Request]| requests.iter().skip(from).map(Request::text).collect::<String>();
    joined(&receiver.until(|requests| joined(requests).contains(run)))
}

#[test]
fn a_tool_turn_runs_at_most_eighty_statements() {
    const TURNS: usize = 80;
    let site = Site::with(Server::new(|request| match request.number {
        number if number < TURNS => model::call("read", json!({ "path": format!("{number}.txt") })),
        _ => model::say("Done."),
    }));
    (0..TURNS).for_each(|number| site.put(&format!("{number}.txt"), &format!("File {number}.")));
    let statements = || {
        let page = metrics(&site);
        page.lines()
            .find_map(|line| line.strip_prefix("abide_statements_total ")?.parse::<usize>().ok())
            .unwrap()
    };
    let before = statements();

    site.reply("Read the files.");

    // That takes in the run's start and end, and whatever of its packing has been done by now.
    let each = (statements() - before) / TURNS;
    assert!((10..=80).contains(&each), "{each} statements a turn");
}

#[test]
fn health_needs_no_token_and_metrics_count_across_a_restart() {
    let mut site = Site::new();
    site.ok(&["model", "price", "scripted", "--input", "10", "--output", "100"]);
    site.reply(r#"read {"path":"none.txt"}"#);
    site.restart();
    site.approval(&site.say(&post("http://shop.invalid", "order")));

    let (status, _, health) = http::call("GET", &site.host.url("/health"), &[], "");
    assert_eq!((status, &*health), (200, r#"{"status":"ok"}"#));
    assert_eq!(http::call("GET", &site.host.url("/metrics"), &[], "").0, 401);
    let page = metrics(&site);
    for sample in [
        r#"abide_runs_total{completion="done"} 1"#,
        "abide_runs_active 1",
        r#"abide_operations{state="queued"} 1"#,
        r#"abide_waiting_for_owner{kind="approval"} 1"#,
        r#"abide_model_calls_total{agent="abide",model="scripted"} 3"#,
        r#"abide_model_dollars_total{agent="abide",model="scripted"} 0.006"#,
        r#"abide_budget_limit{scope="home",budget="budget.day.usd"} 10"#,
    ] {
        assert_has(&page, &format!("\n{sample}\n"));
    }
    assert!(!page.contains("\nabide_last_backup"), "what has never happened has no time");
}

#[test]
fn traces_begin_when_they_are_turned_on_and_hold_text_only_when_asked() {
    let (site, (receiver, _)) = (Site::new(), receiver());
    let earlier = site.say("before");
    site.reply_of(&earlier);
    assert_has(&site.fails(&["config", "set", "traces.url", "http://me:pw@localhost"]), "no password");
    site.pipe(&["secret", "set", "OTEL_EXPORTER_OTLP_HEADERS"], "Authorization=Basic%20YWJj==, x-team=red\n");
    site.set("traces.url", &receiver.origin);

    let plain = sent(&receiver, 0, &site.say(&format!("{}\nprivate {{}}", exec("echo private"))));
    site.set("traces.text", "on");
    let full = sent(&receiver, 0, &site.say(&exec("echo wanted | tr a-z A-Z")));

    let Request { path, headers, .. } = receiver.request(0);
    assert_eq!([&path, &headers["authorization"], &headers["x-team"]], ["/v1/traces", "Basic YWJj==", "red"]);
    for span in ["invoke_agent abide", "chat scripted", "execute_tool exec", "E_UNKNOWN_TOOL"] {
        assert_has(&plain, span);
    }
    assert!(!full.contains(&earlier) && !full.contains("private"), "{full}");
    ["echo wanted", "WANTED", "You are abide"].into_iter().for_each(|text| assert_has(&full, text));
    assert_eq!(site.lines("traces_authorised")[0]["target"], receiver.origin);
}

#[test]
fn spans_outlast_a_receiver_that_is_away_and_a_host_that_is_killed() {
    let (mut site, (receiver, status)) = (Site::new(), receiver());
    site.set("traces.url", &format!("{}/own/path", receiver.origin));
    let first = site.say("first");
    sent(&receiver, 0, &first);
    status.store(503, Relaxed);
    let second = site.say("second");
    sent(&receiver, 0, &second);

    site.kill();
    let from = receiver.requests().len();
    status.store(200, Relaxed);
    site.host = site.home.serve();

    assert_has(&sent(&receiver, from, &second), "chat scripted");
    assert_eq!(receiver.request(from).path, "/own/path");
    status.store(401, Relaxed);
    site.say("third");
    let told = site.host.socket().until(&json!("status"), |status| status["notices"][0].is_object());
    assert_has(&text(&told["notices"][0]["text"]), "answered 401");
}

#[test]
fn a_restored_home_does_not_send_its_history_again() {
    let (mut site, (receiver, _)) = (Site::new(), receiver());
    site.set("traces.url", &receiver.origin);
    let earlier = site.say("before");
    sent(&receiver, 0, &earlier);
    let (file, from) = (back_up(&site, "traced.tar.gz"), receiver.count());

    let _old = move_on(&mut site, &file);

    assert!(!sent(&receiver, from, &site.say("after")).contains(&earlier));
}

const MONITORS: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/monitors");

fn output_of(command: &mut Command) -> String {
    let output = command.output().expect("run scripts/monitors");
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn python(program: &str, arguments: &[String]) -> String {
    output_of(Command::new(format!("{MONITORS}/python/bin/python")).args(["-c", program]).args(arguments))
}

const DECODE: &str = r#"
import json, sys
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

def fields(pairs):
    return {pair.key: plain(pair.value) for pair in pairs}

def plain(value):
    kind = value.WhichOneof("value")
    if kind == "array_value":
        return [plain(item) for item in value.array_value.values]
    return fields(value.kvlist_value.values) if kind == "kvlist_value" else kind and getattr(value, kind)

print(json.dumps([
    {"trace": span.trace_id.hex(), "id": span.span_id.hex(), "parent": span.parent_span_id.hex(), "name": span.name,
     "kind": span.SpanKind.Name(span.kind), "status": span.status.StatusCode.Name(span.status.code),
     "message": span.status.message, "start": span.start_time_unix_nano, "end": span.end_time_unix_nano,
     "service": fields(resource.resource.attributes)["service.name"], **fields(span.attributes)}
    for file in sys.argv[1:]
    for resource in ExportTraceServiceRequest.FromString(open(file, "rb").read()).resource_spans
    for scope in resource.scope_spans for span in scope.spans
]))
"#;

/// A run with text in its trace, whose model gives these replies and then says "Done.".
fn traced(replies: Vec<Response>, prepare: impl Fn(&Site)) -> (Site, String, Vec<Value>) {
    let reply = move |request: &Request| replies.get(request.number).cloned().unwrap_or(model::say("Done."));
    let (site, (receiver, _)) = (Site::with(model::serve(reply)), receiver());
    prepare(&site);
    site.set("traces.url", &receiver.origin);
    site.set("traces.text", "on");
    let run = site.say("Go.");
    sent(&receiver, 0, &run);
    let files = receiver.requests().into_iter().map(|request| {
        let file = scratch(&site, &format!("{}.otlp", request.number));
        fs::write(&file, request.body).map(|()| file).unwrap()
    });
    let spans = serde_json::from_str(&python(DECODE, &files.collect::<Vec<_>>())).unwrap();
    (site, run, spans)
}

fn named<'a>(spans: &'a [Value], name: &str) -> Vec<&'a Value> {
    spans.iter().filter(|span| span["name"] == name).collect()
}

fn fields(span: &Value, keys: &[&str]) -> Value {
    Value::from_iter(keys.iter().map(|key| span[key].clone()))
}

/// All of a span's attributes that begin with `gen_ai.`, without that, but for those that differ from run to run.
fn conventional(span: &Value) -> Value {
    let varying =
        ["conversation.id", "response.time_to_first_chunk", "system_instructions", "input.messages"];
    let pairs = span.as_object().unwrap().iter();
    let pairs = pairs.filter_map(|(key, value)| Some((key.strip_prefix("gen_ai.")?, value.clone())));
    Value::from_iter(pairs.filter(|(key, _)| !varying.contains(key)))
}

fn message(role: &str, text: &str) -> Value {
    json!([{ "role": role, "parts": [{ "type": "text", "content": text }] }])
}

#[test]
#[ignore = "needs scripts/monitors"]
fn the_official_decoder_reads_a_run_and_its_delegate_as_one_trace() {
    let delegate = model::call("delegate", json!({ "task": "Say yes.", "mode": "chat" }));

    let (site, run, spans) = traced(vec![model::error(503, "Busy."), delegate], |_| {});

    let [helper, root] = named(&spans, "invoke_agent abide")[..] else { panic!("{spans:#?}") };
    assert_eq!(
        fields(root, &["abide.run.id", "abide.run.address", "parent", "service", "kind"]),
        json!([run, "abide", "", "abide", "SPAN_KIND_INTERNAL"])
    );
    assert_eq!(
        conventional(root),
        json!({
            "operation.name": "invoke_agent",
            "agent.name": "abide",
            "output.messages": message("assistant", "Done."),
        })
    );
    assert_eq!(root["gen_ai.input.messages"], message("user", "Go."));
    assert_eq!(fields(helper, &["parent", "gen_ai.agent.name"]), json!([root["id"], "abide"]));
    assert_has(&text(&helper["abide.run.address"]), "abide/");
    for span in spans.iter().filter(|span| *span != root) {
        let parent = spans.iter().find(|parent| parent["id"] == span["parent"]).unwrap();
        let times = [&parent["start"], &span["start"], &span["end"]].map(|time| time.as_u64().unwrap());
        assert!(span["trace"] == root["trace"] && times.is_sorted(), "{span:#}");
        assert!(span["gen_ai.conversation.id"].is_string(), "{span:#}");
    }
    let calls = named(&spans, "chat scripted");
    assert_eq!(calls.len(), site.model.requests().len());
    let outcome = ["abide.operation.attempt", "status", "error.type", "gen_ai.response.finish_reasons"];
    assert_eq!(fields(calls[0], &outcome), json!([1, "STATUS_CODE_ERROR", "E_MODEL_BUSY", ["error"]]));
    assert_eq!(fields(calls[1], &outcome), json!([2, "STATUS_CODE_UNSET", null, ["tool_call"]]));
}

#[test]
#[ignore = "needs scripts/monitors"]
fn a_model_calls_span_follows_the_conventions() {
    let details = json!({ "cached_tokens": 60, "cache_write_tokens": 30 });
    let usage = json!({ "prompt_tokens": 100, "completion_tokens": 10, "prompt_tokens_details": details });
    let cached = model::stream()
        .event(&model::delta(json!({ "content": "Done." })))
        .event(&json!({ "choices": [{ "index": 0, "delta": {}, "finish_reason": "stop" }], "usage": usage }))
        .send("data: [DONE]\n\n");

    let (site, _, spans) =
        traced(vec![model::call("exec", json!({ "command": "echo hi" })), cached], |site| {
            site.ok(&["model", "set", "scripted", "--extra", r#"{"temperature": 1, "top_k": 40}"#]);
        });

    let [first, second] = named(&spans, "chat scripted")[..] else { panic!("{spans:#?}") };
    assert_eq!(fields(second, &["kind", "server.address"]), json!(["SPAN_KIND_CLIENT", "127.0.0.1"]));
    assert_eq!(
        conventional(second),
        json!({
            "operation.name": "chat",
            "provider.name": "openai",
            "request.model": "scripted",
            "request.stream": true,
            "request.max_tokens": site.model.request(1).json()["max_tokens"],
            "request.temperature": 1.0,
            "request.top_k": 40,
            "response.finish_reasons": ["stop"],
            "usage.input_tokens": 100,
            "usage.output_tokens": 10,
            "usage.cache_read.input_tokens": 60,
            "usage.cache_write.input_tokens": 30,
            "output.messages": message("assistant", "Done."),
        })
    );
    let seconds = (second["end"].as_u64().unwrap() - second["start"].as_u64().unwrap()) as f64 / 1e9;
    assert!((0.0..=seconds).contains(&second["gen_ai.response.time_to_first_chunk"].as_f64().unwrap()));
    assert_has(&text(&first["gen_ai.system_instructions"][0]["content"]), "You are abide");
    let call =
        json!({ "type": "tool_call", "id": "call_0", "name": "exec", "arguments": { "command": "echo hi" } });
    let asked = json!({ "role": "assistant", "parts": [call] });
    let response = json!({ "type": "tool_call_response", "id": "call_0", "response": "hi\n" });
    assert_eq!(first["gen_ai.output.messages"], json!([asked]));
    assert_eq!(second["gen_ai.input.messages"], json!([asked, { "role": "tool", "parts": [response] }]));
}

#[test]
#[ignore = "needs scripts/monitors"]
fn a_tool_calls_span_follows_the_conventions() {
    let nested = |levels, inmost| (0..levels).fold(inmost, |inner, _| json!({ "in": inner }));
    let calls = model::calls(&[
        ("exec", json!({ "command": "echo hi" })),
        ("read", json!({ "path": "none.txt" })),
        ("describe", json!({ "name": "fold" })),
        ("read", json!({ "path": "fold/SKILL.md" })),
        ("invented", nested(50, json!(1))),
    ]);

    let (_site, _, spans) = traced(vec![calls], |site| {
        let skill = scratch(site, "fold");
        fs::create_dir(&skill).unwrap();
        fs::write(format!("{skill}/SKILL.md"), "---\nname: fold\ndescription: Paper.\n---\nFold it.")
            .unwrap();
        site.ok(&["skill", "install", &skill]);
    });

    let tool = |name| *named(&spans, &format!("execute_tool {name}")).first().expect(name);
    assert_eq!(fields(tool("exec"), &["kind", "process.exit.code"]), json!(["SPAN_KIND_INTERNAL", 0]));
    assert_eq!(
        conventional(tool("exec")),
        json!({
            "operation.name": "execute_tool",
            "agent.name": "abide",
            "tool.name": "exec",
            "tool.type": "function",
            "tool.call.id": "call_0",
            "tool.call.arguments": { "command": "echo hi" },
            "tool.call.result": { "text": "hi\n" },
        })
    );
    assert_eq!(
        fields(tool("read"), &["error.type", "gen_ai.tool.call.result"]),
        json!(["E_NOT_FOUND", null])
    );
    assert_has(&text(&tool("read")["message"]), "none.txt");
    let skill = ["gen_ai.skill.name", "gen_ai.skill.resource.name"];
    assert_eq!(fields(tool("describe fold"), &skill), json!(["fold", null]));
    assert_eq!(fields(tool("read fold SKILL.md"), &skill), json!(["fold", "SKILL.md"]));
    // The decoder would refuse the batch if all fifty levels were structured.
    let flattened = nested(16, nested(34, json!(1)).to_string().into());
    assert_eq!(tool("unknown")["gen_ai.tool.call.arguments"], flattened);
}

/// Runs otel-tui in a terminal, opens the first trace that it lists, and prints the screen.
const VIEW: &str = r#"
import os, pty, pyte, signal, subprocess, sys, termios

program, port, home, patience = sys.argv[1:]
ours, theirs = pty.openpty()
termios.tcsetwinsize(theirs, (60, 240))
screen = pyte.Screen(240, 60)
stream = pyte.ByteStream(screen)
viewer = subprocess.Popen(
    [program, "--host", "127.0.0.1", "--http", port, "--grpc", "0", "--disable-internal-metrics"],
    env={"TERM": "xterm", "LANG": "C.UTF-8", "HOME": home}, preexec_fn=lambda: os.login_tty(theirs))
os.close(theirs)

def until(awaited):
    while not any(awaited in line for line in screen.display):
        stream.feed(os.read(ours, 1 << 16))

signal.signal(signal.SIGALRM, lambda *_: sys.exit("otel-tui showed no trace"))
signal.alarm(int(patience))
try:
    until("span count")
    os.write(ours, b"\r")
    until("Toggle folding")
finally:
    viewer.kill()
    viewer.wait()
    print("\n".join(screen.display))
"#;

#[test]
#[ignore = "needs scripts/monitors"]
fn a_real_receiver_shows_a_run() {
    let site = Site::new();
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    site.set("traces.url", &format!("http://127.0.0.1:{port}"));
    site.set("traces.text", "on");
    // The receiver starts after the run has ended, so the trace comes whole.
    let run = site.say(&exec("echo hi"));
    site.closing(&run);

    let (program, patience) = (format!("{MONITORS}/receiver/bin/otel-tui"), PATIENCE.as_secs().to_string());
    let screen = python(VIEW, &[program, port.to_string(), scratch(&site, "viewer"), patience]);

    let id = format!("abide.run.id: {run}");
    for shown in
        ["invoke_agent abide", "chat scripted", "execute_tool exec", &id, r#"messages: [{"parts":[{"#]
    {
        assert_has(&screen, shown);
    }
}

#[test]
#[ignore = "needs scripts/monitors"]
fn promtool_accepts_every_metric() {
    let site = Site::new();
    site.ok(&["model", "price", "scripted", "--input", "10", "--output", "100"]);
    site.reply("Hello.");
    back_up(&site, "metrics.tar.gz");
    let (page, file) = (metrics(&site), scratch(&site, "metrics.txt"));
    fs::write(&file, &page).unwrap();

    let mut check = Command::new(format!("{MONITORS}/promtool"));
    let findings = output_of(check.args(["check", "metrics"]).stdin(fs::File::open(file).unwrap()));

    assert_eq!(findings, "");
    for family in page.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next()) {
        assert_has(&page, &format!("\n{family}"));
    }
}
