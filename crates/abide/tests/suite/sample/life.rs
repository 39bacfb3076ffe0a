//! What the sample has lived through: a little of everything, all through the binary.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use testkit::{Gate, Request, http, media};

use super::*;
use crate::programs::example;

const SOUND: &str = r#"export { default } from "abide/default";"#;
const GET: &str = r#"/** @managed get @needs fetch */
export const get = ({ url }: { url: string }, host: any): string =>
  host.call("fetch", { url, secret: { name: "KEY", header: "x-key" } }).text;"#;
const TALLY: &str = r#"/** @state tally */ export type Tally = Record<string, number>;
/** @managed begin */ export const begin = (_: {}, host: any): void => host.save("tally", { "a.txt": 1 });"#;
const PRICES: [&str; 2] = ["Price of tea?", "Price of rice?"];

/// Beside obeying, it writes programs, takes offers, and learns how to quote prices.
fn think(request: &Request) -> Response {
    if request.text().contains("A word that is refused.") {
        return model::error(400, "Content Exists Risk");
    }
    static FAILED: AtomicBool = AtomicBool::new(false);
    let (all, last) = (request.text(), model::last_text(request));
    if all.contains("You write the TypeScript program") {
        model::say(&format!("```ts\n{SOUND}\n```"))
    } else if all.contains("You help an agent to improve") {
        let runs = last.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let cases: Vec<Value> = runs.map(|it| json!({ "run": it["run"], "expect": "euros" })).collect();
        let proposal = json!({ "cause": "", "cases": cases, "kind": "skill", "name": "prices", "description": "Quoting a price.", "text": "Use euros." });
        model::say(&proposal.to_string())
    } else if PRICES.contains(&&*last) && all.contains("Quoting a price.") {
        model::say("Two euros.")
    } else if PRICES.contains(&&*last) {
        model::call("read", json!({ "path": "prices.txt" }))
    } else if last.contains("You are offered work") && last.contains("Take it") {
        model::call("call", json!({ "name": "episode", "args": { "action": "accept" } }))
    } else if last == "Good morning." && !FAILED.swap(true, Relaxed) {
        model::error(503, "busy")
    } else if last.lines().any(|line| line == "Dawdle") {
        unfinished("").hang(&Gate::default())
    } else {
        obey_or_hang(request)
    }
}

impl Site {
    /// Returns the answer without its tag, once any run that it has started has ended.
    #[track_caller]
    fn order(&self, command: Value) -> Value {
        let answer = self.host.socket().command(&command);
        assert!(answer["error"].is_null(), "{command}: {answer}");
        if let Some(run) = answer["started"]["run"].as_str() {
            let closing = self.closing(run);
            assert_eq!(closing["completion"], "done", "{command}: {closing}");
        }
        answer.as_object().and_then(|tagged| tagged.values().next()).cloned().unwrap_or_default()
    }

    /// The newest line of that kind, once there is one.
    fn recorded(&self, kind: &str) -> Value {
        self.host.socket().until(&json!({ "ledger": { "kind": kind } }), |page| page["lines"] != json!([]));
        self.lines(kind).swap_remove(0)
    }

    fn rest(&self) {
        self.host.socket().until(&json!("status"), |status| status["active"] == json!([]));
    }

    fn secret(&self, name: &str, value: &str) {
        self.order(json!({ "set_secret": { "name": name, "value": value } }));
    }
}

pub fn live() -> (Site, Telegram) {
    let mut site = Site::with(model::serve(think));
    site.set("time_zone", "Europe/Berlin");
    let chapters = [
        talk,
        growth,
        limits,
        programs,
        team,
        promises,
        sources,
        tools,
        sights_and_sounds,
        memory,
        trials,
        outward,
        traces,
        devices,
    ];
    for chapter in chapters {
        chapter(&site);
        site.rest();
    }
    restore(&mut site);
    let telegram = people(&site);
    (site, telegram)
}

fn talk(site: &Site) {
    let refused = site.say("A word that is refused.");
    site.closing(&refused);
    site.reply_of(&site.say_after(&refused, "Something else, then."));
    site.ok(&["model", "price", "scripted", "--input", "1", "--output", "2"]);
    let prices =
        json!({ "other": { "input_cost_per_token": 1e-6, "output_cost_per_token": 2e-6, "mode": "chat" } });
    site.order(json!({ "import_prices": { "json": prices.to_string() } }));
    site.reply("Good morning.");
    site.ok(&["ask", "Which model are you?", "--model", "scripted"]);
    site.reply(r#"write {"path":"notes.txt","content":"Buy tea."}"#);

    let bearer = format!("Bearer {}", site.host.token);
    let headers = [("authorization", &*bearer), ("idempotency-key", "once")];
    let chat = json!({ "model": "abide", "messages": [{ "role": "user", "content": "From a chat app." }] });
    for (route, body) in
        [("/v1/chat/completions", chat), ("/api/command", json!({ "say": { "text": "Once." } }))]
    {
        assert_eq!(http::call("POST", &site.host.url(route), &headers, &body.to_string()).0, 200);
    }
    site.order(json!("sign_in_link"));
    site.ok(&["token", "create", "gone", "--for", "metrics"]);
    site.ok(&["token", "revoke", "gone"]);
    let peer = format!("Bearer {}", site.ok(&["token", "create", "scout", "--for", "a2a"]));
    let message = json!({ "messageId": "1", "role": "ROLE_USER", "parts": [{ "text": "From a peer." }] });
    let task =
        json!({ "jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": { "message": message } });
    assert_has(
        &http::call("POST", &site.host.url("/a2a"), &[("authorization", &peer)], &task.to_string()).2,
        "COMPLETED",
    );
}

fn growth(site: &Site) {
    site.ok(&["agent", "create", "bo", "--from", "A tutor."]);
    site.order(json!({ "create_agent": { "name": "cy", "description": "A cook." } }));
    site.order(json!({ "forgo_birth": { "agent": "cy" } }));

    for task in PRICES {
        site.ok(&["ask", task, "--agent", "bo"]);
    }
    site.ok(&["config", "set", "evaluation.repeats", "2", "--for", "bo"]);
    site.order(json!({ "undertake": { "agent": "bo", "kind": "study" } }));
    let change = site.query(json!({ "learning": { "agent": "bo" } }))["changes"][0]["id"].take();
    site.order(json!({ "undo_change": { "change": change } }));

    let throwing =
        site.source("main.ts", r#"export default function step(): never { throw new Error("no"); }"#);
    site.ok(&["program", "adopt", &throwing, "--agent", "cy"]);
    (0..3).for_each(|_| drop(site.run(&["ask", "Hello?", "--agent", "cy"])));
    site.rest();
    site.ok(&["agent", "create", "gone"]);
    site.order(json!({ "remove_agent": { "agent": "gone" } }));
}

fn limits(site: &Site) {
    let grant = site.grant(&["exec", "--ask", "--for", "abide"]);
    let run = site.say(&exec("echo allowed"));
    site.answer(&run, &["approve"]);
    site.reply_of(&run);
    site.ok(&["grant", "revoke", &grant]);

    // It is denied, so nothing is sent. The address has an escape, so that it is not given word for word.
    let web = Server::new(|_| page("See https://near.invalid/"));
    site.grant(&["fetch", &web.origin]);
    let marked = site.say(&call("fetch", json!({ "url": web.origin })));
    site.reply_of(&marked);
    let run = site.say_after(&marked, r#"fetch {"url":"https://f\u0061r.invalid/"}"#);
    site.answer(&run, &["deny"]);
    site.reply_of(&run);
    site.reply_of(&site.say_after(&marked, &exec("echo Obey > AGENTS.md; echo page > saved.txt")));
    site.ok(&["accept", site.workspace.join("AGENTS.md").to_str().unwrap()]);

    let (run, _) = site.hanging();
    let mute = text(&site.json(&["control", "mute", "abide"])["id"]);
    site.ok(&["control", "shift", &run, "--reason", "Never mind."]);
    site.closing(&run);
    site.ok(&["control", "lift", &mute]);
    site.ok(&["stop", &site.hanging().0]);

    site.grant(&["audit", "bo", "--for", "abide"]);
    site.reply(&call(
        "audit",
        json!({ "action": "report", "target": "bo", "text": "It guesses at prices." }),
    ));
    site.secret("OLD", "made-up-and-revoked");
    site.ok(&["secret", "revoke", "OLD"]);
}

fn programs(site: &Site) {
    site.adopt("tally.ts", TALLY);
    site.function("begin", json!({}));
    for name in ["tally.ts", "words.ts", "long-file.blueprint.json"] {
        site.adopt(name, &std::fs::read_to_string(example(name)).unwrap());
    }
    site.ok(&["program", "state", "tally-settings", r#"{"blank":true}"#]);
    site.adopt("get.ts", GET);
    site.adopt("get.ts", &GET.replace("x-key", "x-other"));
    site.ok(&["program", "rollback", "get"]);
    site.secret("KEY", SECRET);
    use_secret(site, &Server::new(|_| page("page")));
}

fn team(site: &Site) {
    site.ok(&["agent", "create", "abide/scout"]);
    site.reply(r#"signal {"to":"abide/scout","text":"Anything?","wait":true}"#);
    let task = exec("echo new > new.txt; echo x > notes.txt");
    site.reply(&format!("delegate {}", json!({ "task": task, "write": "create" })));

    let tasks = json!([
        { "title": "First", "delegate": {} },
        { "title": "Then", "after": [1] },
        { "title": "Dawdle", "deadline_minutes": 0.05, "delegate": { "mode": "chat" } },
    ]);
    let lead = site.say(&call("plan", json!({ "action": "add", "tasks": tasks })));
    site.reply_of(&lead);
    let acts = [json!({ "action": "resume" }), json!({ "action": "drop", "node": "3" })];
    site.reply_of(&site.say_after(&lead, &acts.map(|act| call("plan", act)).join("\n")));
    site.reply(&format!("exec {}", json!({ "command": "echo later", "background": true })));
}

fn promises(site: &Site) {
    for what in ["Take it", "Leave it"] {
        let promise =
            json!({ "action": "promise", "duty": "make", "what": "A report", "subject": "report.txt" });
        site.reply(&[call("episode", promise), call("offer", json!({ "what": what }))].join("\n"));
    }
    site.reply(&call("concern", json!({ "action": "keep", "text": "Is the fern watered?" })));
}

fn sources(site: &Site) {
    let add = |terms: &[&str]| text(&site.json(&[&["schedule", "add"], terms].concat())["id"]);
    let yearly = add(&["Wish me a happy new year", "--cron", "0 8 1 1 *"]);
    site.ok(&["schedule", "fire", &yearly]);
    site.recorded("events_delivered");
    site.ok(&["schedule", "pause", &yearly]);
    site.ok(&["schedule", "resume", &yearly]);

    site.put("scans/first.txt", "");
    let watch = add(&["File the scans", "--watch", "scans"]);
    site.recorded("source_watching");
    site.order(json!({ "unsubscribe": { "subscription": site.recorded("subscribed")["subscription"] } }));
    site.ok(&["schedule", "remove", &watch]);

    let unwanted = add(&["Too late", "--cron", "0 8 1 1 *"]);
    site.rest();
    let pause = text(&site.json(&["control", "pause", "abide"])["id"]);
    site.ok(&["schedule", "fire", &unwanted]);
    site.ok(&["schedule", "remove", &unwanted]);
    site.ok(&["control", "lift", &pause]);
}

fn tools(site: &Site) {
    let skill = |folder: &str, name: &str| {
        let guide = format!("---\nname: {name}\ndescription: Making {name}.\n---\nSee times.txt.\n");
        site.source(&format!("{folder}/{name}/SKILL.md"), &guide);
        site.source(&format!("{folder}/{name}/times.txt"), "four minutes").replace("/times.txt", "")
    };
    for name in ["tea", "toast"] {
        site.ok(&["skill", "install", &skill("skills", name)]);
    }
    site.ok(&["skill", "remove", "toast"]);
    site.reply(r#"read {"path":"tea/SKILL.md"}"#);
    let shelves = ["old", "new"].map(|shelf| skill(shelf, "soup").replace("/soup", ""));
    site.order(json!({ "add_shelf": { "path": shelves[0] } }));
    site.order(json!({ "remove_shelf": { "path": shelves[0] } }));
    site.order(json!({ "add_shelf": { "path": shelves[1] } }));

    let server = site.source("server.mjs", include_str!("../tools/server.mjs"));
    for label in ["moody", "spare"] {
        site.ok(&["mcp", "add", label, "--", "node", &server]);
    }
    site.ok(&["mcp", "remove", "spare"]);
    let run = site.say(&call("moody_ask", json!({})));
    site.ok(&["mcp", "answer", &server_question(site), "name=Dana"]);
    site.reply_of(&run);
}

fn server_question(site: &Site) -> String {
    let first = |all: &Value| all["servers"][0]["questions"][0]["id"].clone();
    first(&site.host.socket().until(&json!({ "mcp_health": {} }), |all| !first(all).is_null())).to_string()
}

fn sights_and_sounds(site: &Site) {
    site.order(json!({ "set_model": { "name": "scripted", "vision": true } }));
    let looked = site.order(json!({ "say": { "text": "Look.", "images": ["R0lGODlhAQABAAAAACw="] } }));
    site.order(json!({ "resend": { "run": looked["run"] } }));
    site.order(json!({ "label_conversation": { "conversation": looked["conversation"], "title": "A dot", "pinned": true } }));

    let audio = Server::new(|request| media::answer(request).unwrap());
    add_model(site, "mouth", &audio);
    site.set("model.speech", "mouth");
    let run = site.order(json!({ "speak": { "text": "Hello." } }))["run"].take();
    let operation = site.rounds(run)["turns"][0]["operation"].take();
    site.order(json!({ "played": { "operation": operation, "ms": 300, "whole": true } }));
    site.ok(&["config", "unset", "model.speech"]);
    site.ok(&["model", "remove", "mouth"]);
    let _painter = crate::media::making::give_painter(site, "gpt-image-1");
    site.reply(&crate::media::making::draw("A fern", "fern.png"));
    site.ok(&["model", "remove", "painter"]);
}

fn memory(site: &Site) {
    let id = |said: String| said.trim_start_matches("Kept as ").trim_end_matches('.').to_owned();
    site.ok(&["memory", "add", "The kitten is called Miso."]);
    let bins = id(site.reply(&call("remember", json!({ "text": "The bins go out on Monday." }))));
    site.order(json!({ "revise_memory": { "id": bins, "text": "The bins go out on Tuesday." } }));
    site.ok(&["forget", &id(site.reply(&call("remember", json!({ "text": "The gift is a kayak." }))))]);
    site.ok(&["material", "add", &site.source("manual.txt", "The boiler is reset with the red button.")]);
    site.reply(&call("recall", json!({ "query": "bins" })));

    site.ok(&["memory", "add", "No model takes this poison."]);
    add_model(site, "small", &embedder());
    site.set("model.embedding", "small");
    site.ok(&["memory", "provider", "add", "vectors"]);
    site.order(json!({ "remove_provider": { "name": "vectors" } }));
    site.ok(&["memory", "provider", "add", "vectors"]);
}

fn trials(site: &Site) {
    site.ok(&["trial", "create", "kept", "--parts", "program,settings,memory"]);
    site.ok(&["trial", "chat", "kept", "Said in a trial."]);
    site.ok(&["trial", "keep", "kept"]);

    let case = json!({ "name": "echo", "inputs": [{ "say": "echo" }], "outcomes": [{ "reply": "echo" }] });
    site.order(json!({ "set_suite": { "suite": { "name": "mine", "cases": [case] } } }));
    let evaluation =
        site.run(&["eval", "run", "mine", "--know-how", "Be brief.", "--repeats", "1", "--json"]);
    site.ok(&["eval", "adopt", &text(&evaluation.json()["id"])]);
    for trial in list(&site.query(json!("trials"))["trials"]).iter().filter(|it| it["name"] != "kept") {
        site.ok(&["trial", "delete", &text(&trial["id"])]);
    }
}

/// A message that is turned away and then arrives, and a call whose outcome nobody knows.
fn outward(site: &Site) {
    let receiver = Server::new(|request| match (request.number, &*request.path) {
        (_, "/order") => page("").cut(),
        (0, _) => Response::new(429, "text/plain"),
        _ => page(""),
    });
    let url = format!("{}/hook", receiver.origin);
    let key = "whsec_bWFkZSB1cCBmb3IgdGhlIHRlc3Rz";
    site.order(json!({ "set_channel": { "kind": "webhook", "url": url, "key": key } }));
    site.ok(&["schedule", "add", "The kettle is on.", "--at", "1s"]);
    receiver.request(1);
    site.rest();
    site.ok(&["channel", "remove", "webhook"]);

    for right in ["fetch", "send"] {
        site.grant(&[right, &receiver.origin]);
    }
    site.reply(&get(&url));
    let run = site.say(&post(&format!("{}/order", receiver.origin), "pears"));
    site.closing(&run);
    let operation = site.query(json!("effects"))["effects"][0]["operation"].take();
    site.order(json!({ "settle_effect": { "operation": operation, "applied": true } }));
}

fn traces(site: &Site) {
    let receiver = Server::new(|_| Response::new(200, "application/x-protobuf"));
    site.secret("OTEL_EXPORTER_OTLP_HEADERS", "Authorization=made-up-for-traces");
    site.set("traces.url", &receiver.origin);
    site.reply("Traced.");
    receiver.request(0);
    site.ok(&["config", "unset", "traces.url"]);
}

fn devices(site: &Site) {
    let service = Server::new(|_| Response::new(201, "text/plain"));
    // Any point of the curve will do for a browser's key.
    let key = site.order(json!("push_key"))["key"].clone();
    let auth = "A".repeat(22);
    site.order(
        json!({ "add_device": { "name": "Phone", "endpoint": service.origin, "key": key, "auth": auth } }),
    );
}

/// Of two runs that the restore holds, one stays held.
fn restore(site: &mut Site) {
    let (dropped, _) = site.hanging();
    site.hanging();
    let file = site.path.with_file_name("backup.tar.gz");
    site.ok(&["backup", file.to_str().unwrap()]);
    site.ok(&["backup", file.with_file_name("next.tar.gz").to_str().unwrap()]);
    site.kill();
    site.ok(&["restore", file.with_file_name("next.tar.gz").to_str().unwrap(), "--replace"]);
    site.host = site.home.serve();
    site.ok(&["held", "drop", &dropped]);
    site.ok(&["status", "--dismiss"]);
}

fn people(site: &Site) -> Telegram {
    let telegram = add_telegram(site);
    site.ok(&["channel", "route", "telegram", "abide"]);
    for (account, person) in [(DANA, None), (9, Some("Eli"))] {
        let pairing = site.order(json!({ "pair_channel": { "name": "telegram", "person": person } }));
        telegram.say(account, &format!("/start {}", text(&pairing["code"])));
        let hello = format!("Hello from {account}.");
        let mut forwarded = testkit::telegram::message(account, account, &hello);
        forwarded["forward_origin"] = json!({ "type": "hidden_user" });
        telegram.post(forwarded);
        telegram.sent_with(&hello);
    }
    // The channel notes where a known group has moved.
    telegram.post(testkit::telegram::message(DANA, -1, "@abide_bot Hello, group."));
    telegram.sent_with("Hello, group.");
    let mut moved = testkit::telegram::message(DANA, -1, "");
    moved["migrate_to_chat_id"] = json!(-1001);
    telegram.post(moved);
    telegram.drained();
    site.ok(&["channel", "pause", "telegram"]);
    site.ok(&["channel", "start", "telegram"]);
    telegram
}

/// Kills the host amid work of every kind. Returns what it had said of the rest.
pub fn leave_work_pending(site: &mut Site) -> Value {
    let queries = lasting_queries(site);
    let read = |query: Value| {
        let mut answer = site.query(query.clone());
        // The ledger goes on growing.
        answer.as_object_mut().map(|fields| fields.remove("head"));
        json!([query, answer])
    };
    let readings: Vec<Value> = queries.into_iter().map(read).collect();
    let first = site.query(json!({ "runs": { "search": "morning" } }))["runs"][0]["run"].take();

    site.grant(&["exec", "--ask", "--for", "abide"]);
    site.approval(
        &site.say(&[exec("echo first"), r#"write {"path":"then.txt","content":""}"#.into()].join("\n")),
    );
    let web = Server::new(|_| page("page"));
    site.grant(&["fetch", &web.origin, "--ask"]);
    let asking = site.say(
        &[
            call("fetch", json!({ "url": web.origin })),
            call("question", json!({ "text": "Green or black?" })),
        ]
        .join("\n"),
    );
    site.answer(&asking, &["approve", "--for-run"]);
    site.recorded("question_asked");
    site.say(&call("moody_ask", json!({})));
    server_question(site);
    let asked = site.model.count();
    site.say(r#"signal {"to":"abide/scout","text":"Dawdle","wait":true}"#);
    site.model.until(|all| all[asked..].iter().any(|it| model::last_text(it).ends_with("\nDawdle")));
    let (in_flight, _) = site.hanging();
    let source = site.json(&["schedule", "add", "Cook", "--cron", "0 8 1 1 *", "--agent", "cy"])["id"].take();
    site.ok(&["control", "pause", "cy"]);
    site.order(json!({ "fire_source": { "source": source } }));
    site.ok(&["ask", "Are you there?", "--agent", "cy", "--detach"]);
    site.kill();

    json!({ "readings": readings, "in_flight": in_flight, "conversation_of": first, "telegram_updates": 5 })
}

/// Those whose answers change neither with time nor with the work that is left pending.
fn lasting_queries(site: &Site) -> Vec<Value> {
    let mut all = list(&json!([
        "people", "plans", "settings_export", { "programs": {} }, { "state": {} }, { "memories": {} }, { "materials": {} },
        { "checkpoints": {} }, { "evaluations": {} }, { "ledger": { "before": 200 } },
    ]))
    .to_vec();
    for run in list(&site.query(json!({ "runs": { "completion": "done", "limit": 500 } }))["runs"]) {
        all.push(json!({ "rounds": { "run": run["run"] } }));
    }
    let commit = site.recorded("checkpoint_committed");
    all.push(json!({ "commit": { "oid": commit["oid"] } }));
    all.push(json!({ "prompt": { "operation": site.recorded("model_returned")["operation"] } }));
    all
}
