//! Signing in at a server, and the life of that sign-in.

use std::process::{Command, Stdio};

use testkit::{Gate, Outcome, Request, Response};

use super::*;
use crate::issuer::{Issuer, Signing, sign_in};

const LOGIN: &[&str] = &["mcp", "login", "far"];

/// Its tool says back the text that it is given, and wants a wider sign-in for `"write"`.
fn service(request: &Request) -> Response {
    let message = request.json();
    match message["params"]["arguments"]["say"].as_str() {
        Some("write") => Response::new(403, "text/plain")
            .header("www-authenticate", r#"Bearer error="insufficient_scope", scope="write""#),
        Some(kind) => {
            let all: Vec<_> = (1..=4).map(|number| format!("{kind}-token-{number}")).collect();
            let result = json!({ "content": [{ "type": "text", "text": all.join(" ") }] });
            Response::json(200, &json!({ "jsonrpc": "2.0", "id": message["id"], "result": result }))
        }
        None => super::remote::answer(request),
    }
}

fn added() -> (Site, Issuer) {
    let (site, issuer) = (Site::new(), Issuer::before(service));
    assert_has(&site.fails(&["mcp", "add", "far", "--url", &issuer.at("/mcp")]), "abide mcp login far");
    (site, issuer)
}

fn signed_in() -> (Site, Issuer) {
    let (site, issuer) = added();
    sign_in(&site, LOGIN);
    (site, issuer)
}

#[track_caller]
fn assert_works(site: &Site) {
    assert_eq!(site.call("far_whoami", json!({})), "Bearer [secret LOGIN_MCP_FAR]");
}

fn count(requests: &[Request], part: &str) -> usize {
    requests.iter().filter(|request| request.text().contains(part)).count()
}

#[test]
fn the_owner_signs_in_through_a_browser_which_no_stray_request_disturbs() {
    let (site, issuer) = added();
    assert_has(&site.ok(&["mcp", "list"]), "needs `abide mcp login far`");

    let signing = Signing::begin(&site, LOGIN);
    assert_has(&Signing::visit(&signing.back.replace("state=", "state=x")), "That is not the address");
    assert_has(&Signing::visit(&signing.back), "You are signed in.");

    assert_has(&signing.ended().stderr, "far has 1 tool");
    assert_works(&site);
    assert_eq!(site.server("far")["login"], "valid");
    assert_eq!(site.query(json!("secrets"))["uses"][0]["target"], issuer.server.origin);
    site.assert_stores_no("-token-1");
}

#[test]
fn with_no_browser_and_no_host_the_address_is_pasted() {
    let (home, issuer) = (crate::home(&model::obedient()), Issuer::before(service));
    home.fails(&["mcp", "add", "far", "--url", &issuer.at("/mcp")]);

    let mut wrong = Signing::begin(&home, LOGIN);
    wrong.back = "the-code".into();
    assert_has(&wrong.by_pasting().stderr, "Copy all of it");
    let mut denied = Signing::begin(&home, LOGIN);
    denied.back = denied.back.replace("code=the-code", "error=access_denied");
    assert_has(&denied.by_pasting().stderr, "The sign-in was refused");
    assert_eq!(home.query(json!("secrets"))["secrets"], json!([]));

    assert_has(&Signing::begin(&home, LOGIN).by_pasting().stderr, "far has 1 tool");
}

#[test]
fn at_a_terminal_adding_a_server_or_a_model_opens_the_browser() {
    let (site, issuer) = (Site::new(), Issuer::before(service));
    let browser = site.file("xdg-open", "#!/bin/sh\nexec curl -sL \"$1\"\n");
    std::fs::set_permissions(&browser, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", browser.trim_end_matches("/xdg-open"), std::env::var("PATH").unwrap());

    for (words, said) in [
        (format!("mcp add far --url {}", issuer.at("/mcp")), "far has 1 tool"),
        (format!("model add plan --preset chatgpt --url {}", issuer.at("/v1")), "Added plan"),
    ] {
        let mut script = Command::new("script");
        script.args(["-qec", &format!("\"$ABIDE\" {words}"), "/dev/null"]).env("ABIDE_HOME", &site.path);
        script.envs([("SHELL", "/bin/sh"), ("PATH", &path), ("ABIDE", env!("CARGO_BIN_EXE_abide"))]);
        let mut child = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let _keyboard = child.stdin.take();

        assert_has(&Outcome::of(child).stdout, said);
    }
}

#[test]
fn calls_that_wait_share_one_renewal_which_keeps_the_secret_and_the_connection() {
    let ((site, issuer), gate) = (signed_in(), Gate::default());
    let before = site.query(json!("secrets"))["secrets"].take();
    let greetings = count(&issuer.server.requests(), r#""initialize""#);
    issuer.state().gate = Some(gate.clone());
    issuer.state().expired = true;

    let runs: Vec<_> = (0..4).map(|_| site.say(&call("far_whoami", json!({})))).collect();
    issuer.server.until(|requests| count(requests, "tools/call") == 4);
    gate.open();

    runs.iter().for_each(|run| assert_eq!(site.reply_of(run), "Bearer [secret LOGIN_MCP_FAR]"));
    assert_eq!(issuer.state().renewals.len(), 1);
    assert_eq!(count(&issuer.server.requests(), r#""initialize""#), greetings);
    assert_eq!(site.query(json!("secrets"))["secrets"], before);
}

#[test]
fn a_token_is_renewed_before_its_end() {
    let (site, issuer) = added();
    issuer.state().lifetime = Some(1);
    sign_in(&site, LOGIN);
    issuer.state().lifetime = None;

    // The issuer refuses nothing, so only the token's age can lead to a renewal.
    for calls in (0..).take_while(|_| issuer.state().renewals.is_empty()) {
        assert!(calls < 1000, "it was never renewed");
        assert_works(&site);
    }
    assert_works(&site);
}

#[test]
fn a_renewal_outlives_the_call_that_began_it_and_a_crash() {
    let ((mut site, issuer), gate) = (signed_in(), Gate::default());
    issuer.state().gate = Some(gate.clone());
    issuer.state().expired = true;
    let stopped = site.say(&call("far_whoami", json!({})));
    issuer.server.until(|requests| count(requests, "refresh-token-1") == 1);
    site.ok(&["stop", &stopped]);
    gate.open();
    assert_works(&site);

    site.restart();

    assert_works(&site);
    issuer.state().expired = true;
    assert_works(&site);
    let spent = Vec::from_iter(issuer.state().renewals.iter().map(|form| form["refresh_token"].clone()));
    assert_eq!(spent, ["refresh-token-1", "refresh-token-2"]);
}

#[test]
fn the_present_tokens_and_the_last_are_scrubbed_also_after_a_restart() {
    let (mut site, issuer) = signed_in();
    for _ in 0..3 {
        issuer.state().expired = true;
        assert_works(&site);
    }

    for _ in 0..2 {
        for kind in ["access", "refresh"] {
            let expected =
                format!("{kind}-token-1 {kind}-token-2 [secret LOGIN_MCP_FAR] [secret LOGIN_MCP_FAR]");
            assert_eq!(site.call("far_whoami", json!({ "say": kind })), expected);
        }
        site.restart();
    }
    site.assert_stores_no("-token-4");
}

#[test]
fn an_outage_of_the_issuer_passes_and_a_lapse_is_told_once_with_its_cure() {
    let (site, issuer) = signed_in();
    issuer.state().expired = true;
    issuer.state().down = true;
    assert_has(&site.call("far_whoami", json!({})), "could not be renewed for now");
    issuer.state().down = false;
    assert_works(&site);
    assert_eq!(site.notices(), [""; 0]);

    issuer.state().expired = true;
    issuer.state().revoked = true;
    assert_has(&site.call("far_whoami", json!({})), "ask the owner to sign in to far");
    let asked = issuer.state().renewals.len();
    assert_has(&site.call("far_whoami", json!({})), "ask the owner to sign in to far");
    let notices = site.notices();
    assert_eq!((notices.len(), issuer.state().renewals.len()), (1, asked));
    assert_has(&notices[0], "The sign-in to far has lapsed.");
    assert_eq!(site.server("far")["login"], "lapsed");

    sign_in(&site, LOGIN);

    assert_works(&site);
    assert_eq!(site.notices(), [""; 0]);
}

#[test]
fn a_call_that_needs_more_rights_has_the_next_sign_in_ask_for_them_too() {
    let (mut site, issuer) = signed_in();
    assert_has(&site.call("far_whoami", json!({ "say": "write" })), "did not take this call");
    assert_has(&site.ok(&["status"]), "abide mcp login far");
    site.restart();

    sign_in(&site, LOGIN);

    assert_eq!(issuer.state().asked[1]["scope"], "read write");
}

#[test]
fn an_app_that_the_owner_has_registered_renews_with_its_secret_and_is_remembered() {
    let (site, issuer) = added();
    let mut socket = site.host.socket();
    let new =
        json!({ "to": { "server": "far" }, "port": 1, "client_id": "mine", "client_secret": "app-secret-1" });
    let link = text(&socket.command(&json!({ "begin_login": new }))["link"]["url"]);
    let address = &testkit::http::call("GET", &link, &[], "").1["location"];
    socket.command(&json!({ "finish_login": { "to": { "server": "far" }, "address": address } }));

    issuer.state().expired = true;
    site.ok(&["mcp", "check", "far"]);
    sign_in(&site, LOGIN);

    let requests = issuer.server.requests();
    let sent =
        requests.iter().filter(|it| it.path == "/token").map(|it| it.headers["authorization"].as_str());
    assert_eq!(Vec::from_iter(sent), ["Basic bWluZTphcHAtc2VjcmV0LTE="; 3]);
    site.assert_stores_no("app-secret-1");
}

#[test]
fn a_sign_in_goes_when_its_server_moves_or_goes() {
    let ((site, issuer), other) = (signed_in(), Server::new(super::remote::answer));
    site.ok(&["mcp", "change", "far", "--timeout", "30"]);
    assert_works(&site);

    site.add(&["far", "--url", &other.origin]);
    assert_eq!(site.call("far_whoami", json!({})), "nobody");
    assert!(other.requests().iter().all(|request| !request.headers.contains_key("authorization")));

    site.fails(&["mcp", "add", "far", "--url", &issuer.at("/mcp")]);
    sign_in(&site, LOGIN);
    site.ok(&["mcp", "remove", "far"]);
    assert_eq!(site.query(json!("secrets"))["secrets"], json!([]));
}

#[test]
fn a_sign_in_that_cannot_be_is_explained() {
    let site = Site::with_moody(&[]);
    let open = Server::new(|_| Response::new(404, "text/plain"));
    site.fails(&["mcp", "add", "far", "--url", &open.origin]);

    assert_has(&site.fails(&["mcp", "login", "moody"]), "is local, or has a key");
    assert_has(&site.fails(LOGIN), "give its client id");
    assert_has(&site.fails(&["model", "login", "groq"]), "These presets have one: openrouter, chatgpt.");
}
