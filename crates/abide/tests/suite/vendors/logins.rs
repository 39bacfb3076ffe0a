//! Models that are paid for through a sign-in.

use std::collections::VecDeque;
use std::sync::Mutex;

use super::*;
use crate::issuer::{Issuer, Signing, sign_in};

/// A vendor that gives these replies in order.
fn vendor(replies: impl IntoIterator<Item = Response>) -> Issuer {
    let replies = Mutex::new(VecDeque::from_iter(replies));
    Issuer::before(move |_| replies.lock().unwrap().pop_front().unwrap())
}

fn signed_in(preset: &str, issuer: &Issuer, more: &[&str]) -> (Home, testkit::Host) {
    let (home, url) = (crate::bare_home(), issuer.at("/v1"));
    let host = home.serve();
    sign_in(&home, &["model", "login", preset, "--url", &url]);
    let mut add =
        home.command(&[&["model", "add", "plan", "--preset", preset, "--url", &url], more].concat());
    let added = Outcome::of(add.env_remove("OPENROUTER_API_KEY").spawn().unwrap());
    assert_eq!(added.code, Some(0), "{added:?}");
    (home, host)
}

fn says(words: &str) -> Response {
    model::responses(&[json!({ "type": "message", "content": [{ "type": "output_text", "text": words }] })])
}

fn notices(home: &Home) -> Vec<String> {
    list(&home.query(json!("status"))["notices"]).iter().map(|notice| text(&notice["text"])).collect()
}

#[test]
fn openrouters_sign_in_gives_a_key_and_a_refusal_of_it_says_to_sign_in_again() {
    let issuer = vendor([model::say("Hello, access-token-1."), model::say("Back.")]);
    let (home, _host) = signed_in("openrouter", &issuer, &[]);
    assert_eq!(home.ok(&["ask", "Hi"]), "Hello, [secret LOGIN_OPENROUTER].");

    issuer.state().expired = true;
    assert_has(&home.fails(&["ask", "Hi"]), "abide model login openrouter");
    assert!(notices(&home).iter().any(|it| it.contains("The sign-in to openrouter has lapsed.")));

    Signing::begin(&home, &["model", "login", "openrouter", "--url", &issuer.at("/v1")]).by_pasting();
    assert_eq!(home.ok(&["ask", "Hi"]), "Back.");
}

#[test]
fn chatgpt_registers_once_renews_its_token_and_tells_of_a_lapse() {
    let issuer = vendor([says("One.").untyped(), says("Two."), says("Three.")]);
    let listed = |slug: &str, visibility: &str| json!({ "slug": slug, "visibility": visibility, "context_window": 272_000 });
    *issuer.server.models.lock().unwrap() =
        Some(json!({ "models": [listed("sol", "list"), listed("inner", "hide")] }));
    let (home, _host) = signed_in("chatgpt", &issuer, &["--model", "sol"]);
    let available = home.run(&["model", "available", "plan", "--json"]).json()["models"].take();
    assert_eq!((list(&available).len(), &available[0]["context_tokens"]), (1, &json!(272_000)));
    assert_eq!(home.ok(&["ask", "Hi"]), "One.");

    issuer.state().expired = true;
    assert_eq!(home.ok(&["ask", "Hi"]), "Two.");
    issuer.state().expired = true;
    issuer.state().revoked = true;
    assert_has(&home.fails(&["ask", "Hi"]), "To sign in: abide model login chatgpt");
    sign_in(&home, &["model", "login", "chatgpt", "--url", &issuer.at("/v1")]);
    assert_eq!(home.ok(&["ask", "Hi"]), "Three.");

    let state = issuer.state();
    let asked = |name: &str| Vec::from_iter(state.asked.iter().map(|it| it.get(name).map(String::as_str)));
    assert_eq!(asked("client_id"), [Some("dynamic_agent_client"), Some("issued")]);
    assert_eq!(asked("agent_name_hint"), [Some("Abide"), None]);
    let hosts = asked("ext_agent_host_id");
    assert!(hosts[0] == hosts[1] && hosts[0].unwrap().starts_with("urn:uuid:"), "{hosts:?}");
    assert!(!state.renewals[0].contains_key("scope"));
}

#[test]
fn a_chatgpt_sign_in_that_does_not_hold_replaces_nothing() {
    let issuer = vendor([]);
    let (home, _host) = signed_in("chatgpt", &issuer, &[]);
    let before = home.query(json!("secrets"));

    for (twist, why) in [
        (json!({ "forged": true }), "does not hold"),
        (json!({ "nonce": "old" }), "does not hold"),
        (json!({ "aud": "other" }), "does not hold"),
        (json!({ "iss": "other" }), "does not hold"),
        (json!({ "exp": 1 }), "does not hold"),
        (json!({ "sub": "lee" }), "another ChatGPT account"),
        (json!({ "scope": "openid" }), "does not let Abide use a ChatGPT plan"),
    ] {
        issuer.state().twist = twist;
        let signing = Signing::begin(&home, &["model", "login", "chatgpt", "--url", &issuer.at("/v1")]);
        assert_has(&signing.by_browser().stderr, why);
    }
    assert_eq!(home.query(json!("secrets")), before);
}

#[test]
fn a_reply_that_no_cap_can_be_set_for_is_ended_at_the_cap_and_charged() {
    let [words, thoughts, pause] = [(); 3].map(|()| Gate::default());
    let delta = json!({ "type": "response.output_text.delta", "delta": "word. " });
    let endless = (0..500).fold(model::stream(), |response, _| response.event(&delta)).hang(&words);
    let silent = model::stream().event(&json!({ "type": "response.created" })).hang(&thoughts);

    let pausing = model::stream().event(&delta).hang(&pause);

    for (reply, hung_up, said) in [(endless, words, 10), (silent, thoughts, 0), (pausing, pause, 1)] {
        let issuer = vendor([reply, says("End.")]);
        let (home, host) = signed_in("chatgpt", &issuer, &["--max-output", "20"]);

        let rounds = host.socket().ended(&home.detach("Talk"));

        hung_up.wait();
        let turn = &rounds["turns"][0];
        assert_eq!(turn["said"].as_str().unwrap_or_default(), "word. ".repeat(said));
        assert!(turn["stopped"] == "truncated" && turn["spent"].as_u64() > Some(0), "{turn}");
    }
}

#[test]
fn such_a_reply_is_also_ended_where_the_budget_ends() {
    let (delta, hung_up) =
        (json!({ "type": "response.output_text.delta", "delta": "word. ".repeat(10) }), Gate::default());
    let issuer =
        vendor([(0..2000).fold(model::stream(), |response, _| response.event(&delta)).hang(&hung_up)]);
    let (home, host) = signed_in("chatgpt", &issuer, &[]);
    home.ok(&["config", "set", "budget.run.tokens", "8000"]);

    let rounds = host.socket().ended(&home.detach("Talk"));

    let (said, charged) =
        (text(&rounds["turns"][0]["said"]).len(), home.query(json!("cost_view"))["total"]["tokens"].take());
    assert!(
        (1..8000 * 3).contains(&said) && charged.as_u64().unwrap() <= 8000,
        "{said} bytes, {charged} tokens"
    );
}

#[test]
fn a_sign_in_is_asked_for_and_goes_to_no_other_address() {
    let (issuer, other) = (vendor([]), model::obedient());
    assert_has(
        &crate::bare_home().fails(&["model", "add", "--preset", "chatgpt"]),
        "abide model login chatgpt",
    );
    let (home, _host) = signed_in("chatgpt", &issuer, &[]);

    let url = format!("{}/v1", other.origin);
    home.ok(&[
        "model",
        "add",
        "far",
        "--api",
        "openai-chat",
        "--url",
        &url,
        "--model",
        "m",
        "--secret",
        "LOGIN_CHATGPT",
    ]);

    assert_has(&home.fails(&["ask", "Hi", "--model", "far"]), "so it goes nowhere else");
    assert_eq!(other.count(), 0);
}
