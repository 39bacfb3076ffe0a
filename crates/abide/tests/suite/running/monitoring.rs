//! Health, metrics and traces.

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use testkit::{Request, http};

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
    const TURNS: usize = 40;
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

    // That takes in the run's start and end.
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

const DECODE: &str = r#"
import json, sys
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes
from prometheus_client.parser import text_string_to_metric_families

def plain(value):
    found = getattr(value, value.WhichOneof("value"))
    return [plain(item) for item in found.values] if value.HasField("array_value") else found

spans = [
    {"trace": span.trace_id.hex(), "id": span.span_id.hex(), "parent": span.parent_span_id.hex(), "name": span.name,
     "kind": span.SpanKind.Name(span.kind), "status": span.status.StatusCode.Name(span.status.code),
     "start": span.start_time_unix_nano, "end": span.end_time_unix_nano,
     "service": plain(resource.resource.attributes[0].value), **{it.key: plain(it.value) for it in span.attributes}}
    for file in sys.argv[2:]
    for resource in ExportTraceServiceRequest.FromString(open(file, "rb").read()).resource_spans
    for scope in resource.scope_spans for span in scope.spans
]
known = [value for value in vars(gen_ai_attributes).values() if isinstance(value, str)]
unknown = sorted({key for span in spans for key in span if key.startswith("gen_ai.") and key not in known})
metrics = {sample.name: sample.value for family in text_string_to_metric_families(sys.argv[1]) for sample in family.samples}
print(json.dumps({"spans": spans, "unknown": unknown, "metrics": metrics}))
"#;

#[test]
#[ignore = "needs the decoders of OpenTelemetry and Prometheus from PyPI"]
fn the_official_decoders_read_a_run_as_one_trace_and_read_the_metrics() {
    let replies = [
        model::error(503, "Busy."),
        model::calls(&[("exec", json!({ "command": "echo hi" })), ("read", json!({ "path": "none.txt" }))]),
        model::call("delegate", json!({ "task": "Say yes.", "mode": "chat" })),
    ];
    let site = Site::with(model::serve(move |request| {
        replies.get(request.number).cloned().unwrap_or(model::say("Done."))
    }));
    let ((receiver, _), venv) = (receiver(), scratch(&site, "venv"));
    site.set("traces.url", &receiver.origin);
    site.set("traces.text", "on");
    let run = site.say("Go.");
    sent(&receiver, 0, &run);
    let packages = ["opentelemetry-proto", "opentelemetry-semantic-conventions", "prometheus-client"];
    assert!(Command::new("python3").args(["-m", "venv", &venv]).status().unwrap().success());
    let mut install = Command::new(format!("{venv}/bin/pip"));
    assert!(install.args(["install", "--quiet", "--no-compile"]).args(packages).status().unwrap().success());
    let files = receiver.requests().into_iter().map(|request| {
        let file = scratch(&site, &format!("{}.otlp", request.number));
        std::fs::write(&file, request.body).map(|()| file).unwrap()
    });

    let output = Command::new(format!("{venv}/bin/python"))
        .args(["-c", DECODE, &metrics(&site)])
        .args(files)
        .output()
        .unwrap();

    let read: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    assert_eq!([&read["unknown"], &read["metrics"]["abide_runs_active"]], [&json!([]), &json!(0)]);
    let spans = list(&read["spans"]);
    let named = |name: &str| spans.iter().filter(|span| span["name"] == name).collect::<Vec<_>>();
    let (root, calls) = (named("invoke_agent abide")[0], named("chat scripted"));
    assert_eq!([&root["abide.run.id"], &root["parent"], &root["service"]], [&*run, "", "abide"]);
    for span in spans.iter().filter(|span| *span != root) {
        let parent = spans.iter().find(|parent| parent["id"] == span["parent"]).unwrap();
        let times = [&parent["start"], &span["start"], &span["end"]].map(|time| time.as_u64().unwrap());
        assert!(span["trace"] == root["trace"] && times.is_sorted(), "{span:#}");
    }
    let fields = |span: &Value, keys: &[&str]| Value::from_iter(keys.iter().map(|key| span[key].clone()));
    assert_eq!(calls.len(), site.model.requests().len());
    assert_eq!(fields(calls[0], &["status", "error.type"]), json!(["STATUS_CODE_ERROR", "E_MODEL_BUSY"]));
    assert_eq!(
        fields(
            calls[1],
            &[
                "kind",
                "gen_ai.provider.name",
                "gen_ai.usage.input_tokens",
                "gen_ai.response.finish_reasons",
                "abide.operation.attempt"
            ]
        ),
        json!(["SPAN_KIND_CLIENT", "openai", 100, ["tool_call"], 2])
    );
    let mut asked: Value = serde_json::from_str(&text(&calls[1]["gen_ai.input.messages"])).unwrap();
    asked[0]["parts"][0]["content"] = model::undated(&text(&asked[0]["parts"][0]["content"])).into();
    assert_eq!(asked, json!([{ "role": "user", "parts": [{ "type": "text", "content": "Go." }] }]));
    assert_eq!(
        fields(named("execute_tool exec")[0], &["parent", "gen_ai.tool.call.id", "gen_ai.tool.call.result"]),
        json!([root["id"], "call_0", "hi\n"])
    );
    assert_eq!(named("execute_tool read")[0]["error.type"], "E_NOT_FOUND");
    assert_eq!(spans.iter().filter(|span| span["gen_ai.operation.name"] == "invoke_agent").count(), 2);
}
