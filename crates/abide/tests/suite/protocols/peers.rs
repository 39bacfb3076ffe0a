use super::*;

fn message(text: &str, more: Value) -> Value {
    let mut message = json!({ "messageId": fastrand::u64(..).to_string(), "role": "ROLE_USER", "parts": [{ "text": text }] });
    more.as_object().into_iter().flatten().for_each(|(name, value)| message[name] = value.clone());
    json!({ "message": message })
}

impl Site {
    fn rpc(&self, token: &str, method: &str, params: Value) -> Value {
        let body = self
            .send(
                token,
                "POST",
                "/a2a",
                &json!({ "jsonrpc": "2.0", "id": 7, "method": method, "params": params }),
            )
            .1;
        serde_json::from_str(&body).unwrap_or_else(|_| panic!("{body}"))
    }

    #[track_caller]
    fn task(&self, token: &str, params: Value) -> Value {
        let mut answer = self.rpc(token, "SendMessage", params);
        assert!(answer["error"].is_null(), "{answer}");
        answer["result"]["task"].take()
    }
}

fn result(task: &Value) -> String {
    text(&task["artifacts"][0]["parts"][0]["text"])
}

#[test]
fn the_card_needs_no_token_and_a_peers_token_says_whose_it_is() {
    let site = Site::new();
    site.keep_secrets();
    site.ok(&["agent", "create", "bo"]);
    let token = site.ok(&["token", "create", "scout", "--for", "a2a", "--agent", "bo"]);

    let open = http::call("GET", &site.host.url("/.well-known/agent-card.json"), &[], "").2;
    let own: Value =
        serde_json::from_str(&site.send(&token, "GET", "/.well-known/agent-card.json", &json!(null)).1)
            .unwrap();

    assert!(open.contains(r#""name":"abide""#) && !open.contains("Vermeer"), "{open}");
    assert_eq!([&own["name"], &own["supportedInterfaces"][0]["url"]], ["bo", &site.host.url("/a2a")]);
    site.task(&token, message("hi", json!({})));
    assert_eq!(site.runs()[0]["name"], "bo");
    assert_has(&site.send(&site.host.token, "POST", "/a2a", &json!({})).1, "created for `a2a`");
}

#[test]
fn a_context_is_a_conversation_a_question_needs_input_and_a_repeat_starts_nothing() {
    let mut site = Site::new();
    let token = site.token("scout", "a2a");
    let first = message("one", json!({ "contextId": "the peer's own" }));

    let task = site.task(&token, first.clone());
    site.restart();
    assert_eq!((result(&task), &task["status"]["state"]), ("one".into(), &json!("TASK_STATE_COMPLETED")));
    assert_eq!(site.task(&token, first), task);
    let asking = site
        .task(&token, message(r#"question {"text":"Which?"}"#, json!({ "contextId": task["contextId"] })));
    assert_eq!(
        [&asking["status"]["state"], &asking["status"]["message"]["parts"][0]["text"]],
        ["TASK_STATE_INPUT_REQUIRED", "Which?"]
    );
    assert_has(&site.last_prompt(), "\\none");
    let parts = json!([{ "data": { "side": "left" } }, { "raw": "cXVpbmNl", "filename": "fruit.txt" }]);
    let answered = site.task(&token, message("", json!({ "taskId": asking["id"], "parts": parts })));

    assert_eq!(answered["id"], asking["id"]);
    ["\"side\":\"left\"", "quince"].iter().for_each(|part| assert_has(&result(&answered), part));
    assert_eq!(
        site.rpc(&token, "SendMessage", message("more", json!({ "taskId": task["id"] })))["error"]["code"],
        -32004
    );
    let in_state =
        |state: &str| site.rpc(&token, "ListTasks", json!({ "status": state }))["result"]["totalSize"].take();
    assert_eq!([in_state("TASK_STATE_COMPLETED"), in_state("TASK_STATE_WORKING")], [2, 0]);
    let page = site.rpc(&token, "ListTasks", json!({ "pageSize": 1 }))["result"].take();
    let next =
        site.rpc(&token, "ListTasks", json!({ "pageSize": 1, "pageToken": page["nextPageToken"] }))["result"]
            .take();
    assert_eq!(
        [&page["tasks"][0]["id"], &next["tasks"][0]["id"], &next["nextPageToken"]],
        [&asking["id"], &task["id"], &json!("")]
    );
}

#[test]
fn a_peer_is_a_guest_and_sees_and_stops_only_its_own_tasks() {
    let site = Site::new();
    site.keep_secrets();
    let [one, other] = ["one", "other"].map(|name| site.token(name, "a2a"));
    let (owners, _) = site.hanging();
    let asked = site.model.count();

    assert_has(
        &result(&site.task(&one, message(r#"read {"path":"diary.txt"}"#, json!({})))),
        "E_NOT_ALLOWED",
    );
    site.task(&one, message(r#"recall {"query":"alarm code"}"#, json!({})));
    let task = site.task(&one, message("A medlar for you", json!({})));
    let conversation = site.rounds(&*owners)["opening"]["conversation"].take();
    site.task(&one, message("hi", json!({ "contextId": conversation })));
    site.task(&other, message("hi", json!({ "contextId": task["contextId"] })));

    assert!(!site.last_prompt().contains("medlar"));
    for sent in &site.model.requests()[asked..] {
        assert!(
            ["Vermeer", "tangerine", "Dear diary"].iter().all(|it| !sent.text().contains(it)),
            "{}",
            sent.text()
        );
    }
    for (id, method) in [&task["id"], &json!(owners)]
        .iter()
        .flat_map(|id| ["GetTask", "CancelTask", "SubscribeToTask"].map(|it| (*id, it)))
    {
        assert_eq!(site.rpc(&other, method, json!({ "id": id }))["error"]["code"], -32001, "{method}");
    }
    assert_eq!(
        site.rpc(&other, "SendMessage", message("hi", json!({ "taskId": owners })))["error"]["code"],
        -32001
    );
    assert_eq!(site.rpc(&other, "ListTasks", json!({}))["result"]["totalSize"], 1);
    assert!(site.rounds(&*owners)["closing"].is_null());
}

#[test]
fn a_task_obeys_its_cancel_the_owners_stop_a_mute_and_the_guests_budget() {
    let site = Site::new();
    let token = site.token("scout", "a2a");
    let hanging = || {
        let mut params = message("hang", json!({}));
        params["configuration"] = json!({ "returnImmediately": true });
        site.task(&token, params)["id"].take()
    };
    let state = |method: &str, id: &Value| {
        site.rpc(&token, method, json!({ "id": id }))["result"]["status"]["state"].take()
    };

    let (cancelled, stopped) = (hanging(), hanging());
    assert_eq!(
        [state("GetTask", &cancelled), state("CancelTask", &cancelled)],
        ["TASK_STATE_WORKING", "TASK_STATE_CANCELED"]
    );
    assert_eq!(site.rpc(&token, "CancelTask", json!({ "id": cancelled }))["error"]["code"], -32002);
    site.ok(&["stop", &text(&stopped)]);
    assert_eq!(state("GetTask", &stopped), "TASK_STATE_CANCELED");

    site.ok(&["control", "mute", "abide"]);
    for asked in ["marmalade", r#"question {"text":"marmalade"}"#] {
        assert!(!site.task(&token, message(asked, json!({}))).to_string().contains("marmalade"));
    }
    site.set("budget.guests.calls", "0");
    let refused = site.task(&token, message("hi", json!({})));
    assert!(
        refused["status"]["state"] == "TASK_STATE_FAILED" && !refused.to_string().contains("budget"),
        "{refused}"
    );
}

#[test]
fn a_wrong_call_gets_the_protocols_own_error() {
    let site = Site::new();
    let token = site.token("scout", "a2a");
    let raw = |body: &str, version: &str| {
        let headers = [("authorization", &*format!("Bearer {token}")), ("a2a-version", version)];
        serde_json::from_str::<Value>(&http::call("POST", &site.host.url("/a2a"), &headers, body).2).unwrap()
            ["error"]["code"]
            .take()
    };

    assert_eq!(
        [raw("{", "1.0"), raw("[]", "1.0"), raw(r#"{"jsonrpc":"2.0","id":1,"method":"ListTasks"}"#, "0.3")],
        [-32700, -32600, -32009]
    );
    let calls = [
        ("message/send", json!({}), -32601),
        ("SendMessage", json!({}), -32602),
        ("SendMessage", message(" ", json!({})), -32602),
        ("GetTaskPushNotificationConfig", json!({}), -32003),
    ];
    for (method, params, code) in calls {
        assert_eq!(site.rpc(&token, method, params)["error"]["code"], code, "{method}");
    }
    assert_eq!(site.runs().len(), 0);
}
