use serde_json::json;
use testkit::{Gate, Server, model};

use super::example;
use crate::site::{Site, assert_has, call, page, text};

fn fetching(version: u32) -> String {
    format!(
        r#"/** @managed get @expose model @needs fetch */
        export function get(input: {{ url: string; secret?: {{ name: string; header: string }} }}, host: any): string {{
          return "v{version} " + host.call("fetch", input).text;
        }}"#
    )
}

#[test]
fn a_new_tool_is_the_models_and_the_owners_with_no_restart() {
    let site = Site::new();
    let path = site.scratch.path().join("mine/count");

    site.ok(&["program", "new", path.to_str().unwrap()]);
    site.ok(&["program", "adopt", path.with_extension("ts").to_str().unwrap()]);

    assert!(path.with_file_name("abide.d.ts").exists());
    assert_eq!(site.reply(&call("count", json!({ "text": "a b c" }))), r#"{"count":3}"#);
    assert_has(&site.model.request(0).text(), "count.");
    assert_has(&site.reply(r#"describe {"name":"count"}"#), "Counts the words");
    assert_has(&site.reply(&call("count", json!({ "text": ["a"] }))), "E_INVALID");
    assert_eq!(site.function("count", json!({ "text": "a" })), json!({ "count": 1 }));
    site.ok(&["program", "rollback"]);
    assert_has(&site.reply(&call("count", json!({ "text": "a" }))), "E_UNKNOWN_TOOL");
}

#[test]
fn the_guide_quotes_the_examples_that_are_tested() {
    let guide = include_str!("../../../../../docs/programs.md");
    for file in ["words.ts", "long-file.blueprint.json"] {
        assert_has(guide, &std::fs::read_to_string(example(file)).unwrap());
    }
}

#[test]
fn a_build_spans_modules_says_what_it_checked_and_is_cached_however_it_was_saved() {
    let site = Site::new();
    let source = "import { n } from './lib/n';\n/**\n * @managed one\n * @expose model\n */\nexport function one(_: {}) { return n; }\n";
    site.source("lib/n.ts", "export const n = 1;");

    let first = site.json(&["program", "build", &site.source("a.ts", source)]);
    let again = site.json(&[
        "program",
        "build",
        &site.source("a.ts", &format!("\u{feff}{}", source.replace('\n', "\r\n"))),
    ]);

    assert_eq!(
        (&first["functions"][0]["id"], &first["checks"][0], &first["cached"]),
        (&json!("one"), &json!("syntax"), &json!(false))
    );
    assert_eq!((&again["artifact"], &again["cached"]), (&first["artifact"], &json!(true)));
    assert_eq!(site.ok(&["program", "call", "one", "--from", &site.source("a.ts", source)]), "1");
    assert_has(&site.fails(&["program", "call", "one"]), "no function");
    let wrong = site.source("lib/n.ts", "\nexport const n = = 1;");
    assert_has(&site.fails(&["program", "build", &site.source("a.ts", source)]), &format!("{wrong}:2:18: "));
}

#[test]
fn a_huge_or_deep_source_is_refused_and_the_host_goes_on() {
    let site = Site::new();
    for (source, why) in [
        (" ".repeat(300 << 10), "256 KiB"),
        (" ".repeat(3 << 20), "2 MiB"),
        ("(".repeat(100_000), "deep"),
        ("!".repeat(200_000) + "1", "deep"),
    ] {
        assert_has(&site.fails(&["program", "build", &site.source("a.ts", &source)]), why);
    }
    assert_eq!(site.reply("hi"), "hi");
}

#[test]
fn a_call_in_flight_keeps_its_revision_and_an_old_form_is_refused() {
    let (site, gate) = (Site::new(), Gate::default());
    let held = gate.clone();
    let web = Server::new(move |_| page("").wait(&held).send("page"));
    site.grant(&["fetch", &web.origin]);
    let old = site.adopt("get.ts", &fetching(1));
    let run = site.say(&call("get", json!({ "url": web.origin })));
    web.request(0);

    site.adopt("get.ts", &fetching(2));
    gate.open();

    assert_has(&site.reply_of(&run), "v1 ");
    assert_has(&text(&site.function("get", json!({ "url": web.origin }))), "v2 ");
    let form = json!({ "call_function": { "name": "get", "args": { "url": web.origin }, "revision": old } });
    let refused = site.run(&["command", &form.to_string()]);
    assert_has(&(refused.stdout + &refused.stderr), "That form was made for");
    assert_eq!(web.requests().len(), 2);
}

#[test]
fn a_secret_is_trusted_to_one_artifact_and_a_policy_covers_only_what_the_owner_builds() {
    let (site, web) = (Site::new(), Server::new(|_| page("page")));
    site.pipe(&["secret", "set", "KEY"], "very-secret-value");
    let (proxy, args) = (
        format!("KEY@{}", web.origin),
        json!({ "url": web.origin, "secret": { "name": "KEY", "header": "x-key" } }),
    );
    site.grant(&["fetch", &web.origin]);
    site.grant(&["program", "*"]);
    let refused =
        || assert_has(&site.fails(&["program", "call", "get", &args.to_string()]), "is not trusted");
    let first = site.adopt("get.ts", &fetching(1));
    site.ok(&["program", "trust", "get", &proxy]);

    site.function("get", args.clone());
    assert_eq!(web.request(0).headers["x-key"], "very-secret-value");
    assert_has(&site.reply(&format!("fetch {args}")), "E_NOT_ALLOWED");

    site.grant(&["secret_proxy", &proxy]);
    site.adopt("get.ts", &fetching(2));
    refused();
    assert_has(&site.reply(&call(&format!("get@{first}"), args.clone())), "gets no secret");
    site.ok(&["program", "trust", "get", &proxy, "--policy"]);
    site.adopt("get.ts", &fetching(3));
    site.function("get", args.clone());
    let built = site.reply(&call("build_program", json!({ "files": { "get.ts": fetching(4) } })));
    let artifact = serde_json::from_str::<serde_json::Value>(&built).unwrap()["artifact"].take();
    assert_has(&site.reply(&call("adopt_program", json!({ "artifact": artifact }))), "from its next call");
    refused();
    assert_eq!(web.requests().len(), 2);
}

#[test]
fn a_function_that_the_model_tries_cannot_read_hidden_state() {
    let site = Site::new();
    let source = |visibility: &str| {
        format!(
            "/** @state diary @visibility {visibility} */ export interface Diary {{ text: string }}
            /** @managed peek */ export function peek(_: {{}}, host: any): string {{ return host.state('diary')?.text ?? 'empty'; }}"
        )
    };
    let built = site.json(&["program", "build", &site.source("peek.ts", &source("model"))]);
    let tried = || site.reply(&call(&format!("peek@{}", built["artifact"].as_str().unwrap()), json!({})));
    assert_has(&tried(), "empty");

    site.adopt("diary.ts", &source("private"));

    assert_has(&tried(), "hidden from the model");
}

#[test]
fn a_table_with_two_columns_of_one_name_is_refused() {
    let asked = call("convert", json!({ "text": "a,a\n1,2", "from": "csv", "to": "json" }));
    assert_has(&Site::new().reply(&asked), "two columns are named");
}

#[test]
fn a_function_reaches_only_what_it_declares_and_the_agent_is_granted() {
    let site = Site::new();
    let source = r#"/** @managed probe @needs write, pull_model, call */
    export function probe(_: {}, host: any): string[] {
      const code = (act: () => unknown) => { try { act(); return "done"; } catch (error: any) { return error.code; } };
      return [
        code(() => host.call("exec", { command: "touch ran" })),
        code(() => host.call("call", { name: "exec", args: { command: "touch ran" } })),
        code(() => host.call("pull_model", {})),
        code(() => host.state("view")),
        code(() => host.call("write", { path: "made", content: "x" })),
        ["fetch", "require", "process", "std", "os"].filter((name) => name in globalThis).join(),
      ];
    }
    /** @managed liar */ export function liar(_: {}): number { return "one" as any; }"#;
    site.adopt("probe.ts", source);
    site.ok(&["grant", "revoke", &site.preset_grant("write")]);

    let codes = site.function("probe", json!({}));

    assert_eq!(
        codes,
        json!(["E_NOT_ALLOWED", "E_NOT_ALLOWED", "E_UNKNOWN_TOOL", "E_NOT_FOUND", "E_NOT_ALLOWED", ""])
    );
    assert_eq!(std::fs::read_dir(&site.workspace).unwrap().count(), 0);
    assert_has(&site.reply(&call("probe", json!({}))), "E_UNKNOWN_TOOL");
    assert_has(&site.fails(&["program", "call", "liar"]), "does not fit its type");
    assert_has(
        &site.fails(&[
            "program",
            "adopt",
            &site.source("b.ts", "/** @managed exec */ export function f() {}"),
        ]),
        "a tool named exec",
    );
}

#[test]
fn a_stop_ends_a_function_and_what_it_calls() {
    let site = Site::new();
    site.adopt("ask.ts", r#"/** @managed ask @expose model @needs model */ export const ask = (_: {}, host: any) => host.call("model", { prompt: "hang" });"#);
    let run = site.say(&call("ask", json!({})));
    site.model.request(1);

    site.ok(&["stop", &run]);

    assert_eq!(site.closing(&run)["completion"], "stopped");
    assert_eq!(site.model.requests().len(), 2);
}

/// The VM cannot interrupt this.
const STUCK: &str = "Array.prototype.join.call({ length: 2 ** 53 - 1 }, '')";

#[test]
fn a_stop_does_not_wait_for_a_function_or_a_build_that_is_stuck_in_a_built_in() {
    let site = Site::new();
    site.adopt(
        "stuck.ts",
        &format!("/** @managed stuck @expose model */ export const stuck = (_: {{}}) => {STUCK};"),
    );
    let build = json!({ "files": { "a.ts": format!("{STUCK}; export default () => {{}};") }, "tsc": false });

    for (name, args) in [("stuck", json!({})), ("build_program", build)] {
        let run = site.say(&call(name, args));
        site.host
            .socket()
            .rounds_until(&run, |rounds| rounds["turns"][0]["calls"][0]["outcome"] == "waiting");
        site.ok(&["stop", &run]);
        assert_eq!(site.closing(&run)["completion"], "stopped");
    }
    assert_eq!(site.reply("hi"), "hi");
}

#[test]
fn defaults_are_filled_in_at_every_depth() {
    let site = Site::new();
    let source = r#"type Item = { /** @default 1 */ count: number };
    /** @managed echo */ export const echo = (input: { list: Item[]; maybe: Item | null; named: Record<string, Item> }) => input;"#;
    site.adopt("echo.ts", source);

    let echoed =
        site.function("echo", json!({ "list": [{}, { "count": 2 }], "maybe": {}, "named": { "a": {} } }));

    let one = json!({ "count": 1 });
    assert_eq!(echoed, json!({ "list": [one, { "count": 2 }], "maybe": one, "named": { "a": one } }));
}

#[test]
fn an_index_is_named_after_its_folder_and_an_adoption_says_what_it_took_away() {
    let site = Site::new();
    let tool = |id: &str| format!("/** @managed {id} */ export const f = () => 1;");
    site.ok(&["program", "adopt", &site.source("weather/index.ts", &tool("rain"))]);
    site.ok(&["program", "adopt", &site.source("mail/index.ts", &tool("inbox"))]);

    let said = site.ok(&["program", "adopt", &site.source("weather/index.ts", &tool("sun"))]);

    assert_has(&said, "weather is artifact_");
    assert_has(&said, "No longer offered: rain.");
    assert_eq!(site.function("inbox", json!({})), 1);
}

#[test]
fn one_mind_can_think_with_a_program_of_its_own() {
    let site = Site::new();
    site.ok(&["agent", "create", "abide/terse"]);

    site.ok(&["program", "adopt", &example("voice.ts"), "--agent", "abide/terse"]);

    site.ok(&["ask", "hi", "--agent", "abide/terse"]);
    site.reply("hi");
    assert_eq!([0, 1].map(|n| site.model.request(n).text().contains("brief and exact")), [true, false]);
}

#[test]
fn the_example_plans_has_another_mind_act_and_reviews() {
    let verdicts = [r#"{"met":false,"say":"No file."}"#, r#"{"met":true,"say":"It is there."}"#];
    let write = model::call("write", json!({ "path": "a.txt", "content": "a" }));
    let replies = [
        model::say("1. Write it"),
        model::say("I thought."),
        model::say(verdicts[0]),
        write,
        model::say("Written."),
        model::say(verdicts[1]),
    ];
    let site = Site::with(model::script(replies));
    site.ok(&["program", "adopt", &example("plan-act-review.ts")]);

    assert_eq!(site.reply("Make a.txt"), "It is there.");

    assert_eq!(site.file("a.txt").unwrap_or_default(), "a");
    assert_has(&site.model.request(3).text(), "fell short: No file.");
}

#[test]
fn convert_reads_and_writes_everyday_formats() {
    let site = Site::new();
    let convert = |text: &str, from: &str, to: &str| {
        site.reply(&call("convert", json!({ "text": text, "from": from, "to": to })))
    };

    assert_eq!(convert("\u{feff}a,b\r\n\"1,5\",x\r\n\r\n", "csv", "json"), r#"[{"a":"1,5","b":"x"}]"#);
    assert_eq!(convert("- {a: '=1+1'}\n- {b: -2}", "yaml", "csv"), "a,b\n'=1+1,\n,-2\n");
    assert_eq!(convert("[a]\non = [2024-05-01]", "toml", "json"), r#"{"a":{"on":["2024-05-01"]}}"#);
    assert_has(&convert("a = ", "toml", "json"), "E_INVALID");
}

#[test]
#[ignore = "needs the workbench's tsc"]
fn tsc_checks_the_types_in_isolation_where_there_is_one() {
    let (model, modules) =
        (model::obedient(), format!("{}/../../web/node_modules", env!("CARGO_MANIFEST_DIR")));
    let home = crate::home(&model);
    let mut serve = home.command(&["serve", "--listen", "127.0.0.1:0"]);
    serve.env("PATH", format!("{modules}/.bin:{}", std::env::var("PATH").unwrap()));
    let site = Site { host: home.start(serve), home, model };
    let wrong =
        site.source("a.ts", "/** @managed a */\nexport function a(i: { n: number }): string { return i.n; }");

    assert_has(&site.fails(&["program", "build", &wrong]), "a.ts:2:47: TS2322");

    assert_eq!(
        site.json(&["program", "build", &wrong, "--no-tsc"])["skipped"],
        json!(["tsc: it was not asked for"])
    );
    for file in ["voice.ts", "tally.ts"] {
        assert_has(&site.json(&["program", "build", &example(file)])["checks"].to_string(), "tsc in ");
    }
}
