//! A served home, and the words that tests drive it with.

use std::ops::Deref;

use serde_json::{Value, json};
use testkit::{Gate, Home, Host, Request, Response, Server, model};

/// A served home, whose model does what each message says.
pub struct Site {
    pub host: Host,
    pub home: Home,
    pub model: Server,
}

impl Deref for Site {
    type Target = Home;

    fn deref(&self) -> &Home {
        &self.home
    }
}

/// The message `hang` gets a reply that never ends.
pub fn obey_or_hang(request: &Request) -> Response {
    match model::last_text(request).as_str() {
        "hang" => unfinished("Well").hang(&Gate::default()),
        _ => model::obey(request),
    }
}

pub fn unfinished(text: &str) -> Response {
    model::stream().event(&model::delta(json!({ "content": text })))
}

pub fn page(text: &str) -> Response {
    Response::new(200, "text/plain").send(text)
}

pub fn exec(command: &str) -> String {
    format!("exec {}", json!({ "command": command }))
}

pub fn get(url: &str) -> String {
    format!("fetch {}", json!({ "url": url }))
}

pub fn post(url: &str, body: &str) -> String {
    format!("fetch {}", json!({ "url": url, "body": body }))
}

pub fn call(name: &str, args: Value) -> String {
    format!("call {}", json!({ "name": name, "args": args }))
}

#[track_caller]
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text")).into()
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}

impl Site {
    pub fn new() -> Self {
        Self::with(model::serve(obey_or_hang))
    }

    pub fn with(model: Server) -> Self {
        let home = crate::home(&model);
        Self { host: home.serve(), home, model }
    }

    pub fn file(&self, name: &str) -> Option<String> {
        std::fs::read_to_string(self.workspace.join(name)).ok()
    }

    pub fn put(&self, name: &str, content: &str) {
        let path = self.workspace.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub fn kill(&mut self) {
        self.host.child.kill().unwrap();
        self.host.child.wait().unwrap();
    }

    pub fn restart(&mut self) {
        self.kill();
        self.host = self.home.serve();
    }

    /// Changes the store while no host runs.
    pub fn tamper(&mut self, sql: &str) {
        self.kill();
        let store = rusqlite::Connection::open(self.path.join("abide.db")).unwrap();
        assert!(store.execute(sql, []).unwrap() > 0 || sql.starts_with("CREATE"));
        self.host = self.home.serve();
    }

    pub fn say(&self, message: &str) -> String {
        self.host.socket().say(message)
    }

    /// Steers a run or, if it has ended, goes on with its conversation.
    pub fn say_after(&self, run: &str, message: &str) -> String {
        let conversation = text(&self.rounds(run)["opening"]["conversation"]);
        self.ok(&["ask", message, "--detach", "--conversation", &conversation])
    }

    pub fn closing(&self, run: &str) -> Value {
        self.host.socket().ended(run)["closing"].take()
    }

    #[track_caller]
    pub fn reply_of(&self, run: &str) -> String {
        let closing = self.closing(run);
        assert_eq!(closing["completion"], "done", "{closing}");
        text(&closing["reply"])
    }

    #[track_caller]
    pub fn reply(&self, message: &str) -> String {
        self.reply_of(&self.say(message))
    }

    /// Returns a run whose model call has reached the server, and that call's operation.
    pub fn hanging(&self) -> (String, String) {
        let (before, run) = (self.model.requests().len(), self.say("hang"));
        self.model.request(before);
        let operation = text(&self.rounds(&*run)["turns"][0]["operation"]);
        (run, operation)
    }

    pub fn held(&self, run: &str, by: impl Fn(&Value) -> bool) {
        self.host.socket().until(&json!({ "run": { "run": run } }), |run| by(&run["held"]));
    }

    /// Waits until a run asks.
    pub fn approval(&self, run: &str) -> Value {
        let of_run =
            |all: &Value| all["approvals"].as_array().unwrap().iter().find(|it| it["run"] == run).cloned();
        of_run(&self.host.socket().until(&json!("approvals"), |all| of_run(all).is_some())).unwrap()
    }

    pub fn answer(&self, run: &str, how: &[&str]) {
        self.ok(&[how, &[&text(&self.approval(run)["operation"])]].concat());
    }

    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[args, &["--json"]].concat())).unwrap()
    }

    pub fn set(&self, key: &str, value: &str) {
        self.ok(&["config", "set", key, value]);
    }

    pub fn grant(&self, terms: &[&str]) -> String {
        self.ok(&[&["grant", "add"], terms].concat())
    }

    pub fn preset_grant(&self, right: &str) -> String {
        let all = self.query(json!("grants"));
        text(
            &all["grants"].as_array().unwrap().iter().find(|grant| grant["terms"]["right"] == right).unwrap()
                ["id"],
        )
    }

    pub fn status(&self) -> Value {
        self.query(json!("status"))
    }

    pub fn notices(&self) -> Vec<String> {
        self.status()["notices"].as_array().unwrap().iter().map(|notice| text(&notice["text"])).collect()
    }

    /// The payloads of one kind of line, newest first.
    pub fn lines(&self, kind: &str) -> Vec<Value> {
        let page = self.query(json!({ "ledger": { "kind": kind } }));
        let payload = |line: &Value| serde_json::from_str(&text(&line["payload"])).unwrap();
        page["lines"].as_array().unwrap().iter().map(payload).collect()
    }

    /// Returns a run's drafts, joined, once they hold `awaited`.
    pub fn shown(&self, run: &str, awaited: &str) -> String {
        let (mut socket, mut shown) = (self.host.socket(), String::new());
        socket.send(&json!({ "watch": { "run": run, "after": 0 } }));
        while !shown.contains(awaited) {
            shown += socket.push()["draft"]["said"].as_str().unwrap_or_default();
        }
        shown
    }
}

/// Makes `receiver` the channel for notices, and for what belongs to no chat.
pub fn add_webhook(home: &Home, receiver: &Server) {
    let url = format!("{}/hook", receiver.origin);
    let added =
        home.pipe(&["channel", "add", "webhook", "--url", &url], "whsec_bWFkZSB1cCBmb3IgdGhlIHRlc3Rz");
    assert_eq!(added.code, Some(0), "{added:?}");
}
