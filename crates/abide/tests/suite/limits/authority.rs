//! Grants that deny, and what a delegate gets of its parent's.

use super::*;

const WRITE: &str = r#"write {"path":"a.txt","content":"x"}"#;

fn delegate(task: &str, grants: Option<&[&str]>) -> String {
    let mut terms = json!({ "task": task });
    grants.inspect(|grants| terms["grants"] = json!(grants));
    format!("delegate {terms}")
}

fn passed_on(site: &Site) -> Vec<Value> {
    let all = site.query(json!("grants"));
    all["grants"].as_array().unwrap().iter().filter(|it| it["parent"].is_string()).cloned().collect()
}

#[test]
fn a_denial_refuses_whatever_else_allows_until_it_is_revoked() {
    let mut site = Site::new();
    let denial = site.grant(&["write", "--deny"]);
    site.grant(&["write", "--for", "abide", "--when-marked"]);
    site.ok(&["grant", "preset", "trusting"]);
    site.restart();

    assert_has(&site.reply(WRITE), &format!("E_NOT_ALLOWED: The owner has denied `write *` ({denial})"));
    assert_has(&site.reply(&delegate(WRITE, None)), "has denied");
    assert_eq!(site.file("a.txt"), None);
    assert_has(&site.ok(&["grant", "list"]), "deny");
    let catalogue = site.json(&["catalogue", "write"]);
    assert_eq!(
        (&catalogue["entries"][0]["name"], &catalogue["entries"][0]["allowed"]),
        (&json!("write"), &Value::Null)
    );

    site.ok(&["grant", "revoke", &denial]);
    assert_has(&site.reply(WRITE), "Wrote");
}

#[test]
fn a_denial_binds_only_its_holder_and_ends_a_wait_for_approval() {
    let site = Site::new();
    site.ok(&["agent", "create", "bo"]);
    site.grant(&["write", "--ask", "--for", "abide"]);
    let run = site.say(WRITE);
    site.approval(&run);

    site.grant(&["write", "--deny", "--for", &run]);

    assert_has(&site.reply_of(&run), "has denied");
    assert!(!site.ok(&["grant", "list"]).contains("deny"), "a run's denial goes with it");
    assert_has(&site.fails(&["grant", "add", "write", "--deny", "--for", &run]), "is not at work");
    site.grant(&["write", "--deny", "--for", "abide"]);
    assert_has(&site.ok(&["ask", WRITE, "--agent", "bo"]), "Wrote");
}

#[test]
fn a_denied_site_is_reached_by_no_spelling_and_no_redirect() {
    let (site, denied) = (Site::new(), Server::new(|_| page("secret")));
    let target = denied.origin.clone();
    let near = Server::new(move |_| Response::new(302, "text/plain").header("location", &target));
    for origin in [&denied.origin, &near.origin] {
        site.grant(&["fetch", origin]);
    }
    site.grant(&["fetch", &denied.origin, "--deny"]);

    for url in [&denied.origin, &denied.origin.replace("127.0.0.1", "localhost"), &near.origin] {
        assert_has(&site.reply(&get(url)), "has denied");
    }
    assert_eq!((denied.count(), near.count()), (0, 1));
}

#[cfg(target_os = "linux")]
#[test]
fn a_command_with_the_whole_network_reaches_no_denied_host_and_no_denied_folder() {
    let (site, server) = (Site::new(), Server::new(|_| page("served")));
    let (host, papers) = (server.origin.trim_start_matches("http://"), site.scratch.path().join("papers"));
    std::fs::create_dir_all(papers.join("private")).unwrap();
    std::fs::write(papers.join("private/a.txt"), "filed").unwrap();
    let papers = papers.to_str().unwrap();
    site.source("workspace/look.sh", &format!("curl -s {}; cat {papers}/private/a.txt", server.origin));
    let look = format!("exec {}", json!({ "command": "sh look.sh", "network": true }));
    for terms in [["network", "*"], ["network", host], ["folder_read", papers]] {
        site.grant(&terms);
    }
    assert_has(&site.reply(&look), "servedfiled");

    site.grant(&["network", host, "--deny"]);
    site.grant(&["folder_read", &format!("{papers}/private"), "--deny"]);

    let said = site.reply(&look);
    assert_has(&said, "which the owner has denied");
    assert!(!said.contains("filed") && server.count() == 1, "{said}");
    let inside = site.workspace.to_str().unwrap();
    assert_has(&site.fails(&["grant", "add", "folder_read", inside, "--deny"]), "cannot be closed in part");
}

#[test]
fn a_denial_of_the_profile_keeps_a_plain_memory_out_of_it() {
    let site = Site::new();
    site.grant(&["remember", "profile", "--deny"]);

    assert_has(&site.reply(r#"remember {"text":"Dana likes tea."}"#), "denied you changes to the profile");
    assert!(!site.ok(&["memory", "profile"]).contains("tea"));
}

#[test]
fn a_delegate_gets_only_the_grants_that_are_named() {
    let (site, [given, other]) = (Site::new(), ["given", "other"].map(|it| Server::new(move |_| page(it))));
    for server in [&given, &other] {
        site.grant(&["fetch", &server.origin]);
    }
    let task = [get(&given.origin), get(&other.origin), WRITE.into()].join("\n");

    let said = site.reply(&delegate(&task, Some(&["read", &format!("fetch {}", given.origin)])));

    assert_eq!(said.matches("has not been passed on").count(), 2, "{said}");
    assert_eq!((given.count(), other.count(), site.file("a.txt")), (1, 0, None));
    assert_has(
        &site.reply(&delegate(&delegate(WRITE, None), Some(&["read"]))),
        "`write *` has not been passed on",
    );
    assert_has(&site.reply(&delegate("Go", Some(&["secret_release"]))), "You hold no grant");
    assert_has(&site.reply(&delegate("Go", Some(&["flying"]))), "is no grant");
    assert_eq!(passed_on(&site), [] as [Value; 0]);
}

#[test]
fn a_delegates_grant_names_its_parent_and_is_revoked_alone_or_with_that() {
    for with_its_parent in [false, true] {
        let go_on = Gate::default();
        let late = model::call("write", json!({ "path": "a.txt", "content": "x" })).after(&go_on);
        let site =
            Site::with(model::serve(move |request| match model::last_text(request).starts_with("Wait") {
                true => late.clone(),
                false => model::obey(request),
            }));
        let whole = site.grant(&["write", "--for", "abide"]);
        let lead = site.say(&delegate("Wait", Some(&["write"])));
        site.model.until(|all| all.iter().any(|it| model::last_text(it).starts_with("Wait")));
        let part = passed_on(&site).into_iter().find(|it| it["terms"]["right"] == "write").unwrap();
        assert_eq!((&part["parent"], &part["given_by"]), (&json!(whole), &json!("abide")));

        site.ok(&["grant", "revoke", &if with_its_parent { whole } else { text(&part["id"]) }]);
        go_on.open();

        assert_has(&site.reply_of(&lead), "has not been passed on");
        assert_has(&site.reply(WRITE), "Wrote");
    }
}

#[test]
fn a_grant_that_is_not_for_delegates_reaches_no_run_that_its_holder_starts() {
    let site = Site::new();
    site.ok(&["agent", "create", "abide/scout"]);
    site.grant(&["write", "--no-delegates"]);

    assert_has(&site.reply(&delegate(WRITE, None)), "has not been passed on");
    assert_has(&site.reply(&delegate(WRITE, Some(&["write"]))), "that may be passed on");
    let signal = format!("signal {}", json!({ "to": "abide/scout", "text": WRITE, "wait": true }));
    assert_has(&site.reply(&signal), "has not been passed on");
    assert_has(&site.reply(WRITE), "Wrote");
}

#[test]
fn a_denied_model_is_sent_nothing() {
    let site = Site::new();
    site.grant(&["model", "scripted", "--deny"]);

    let closing = site.closing(&site.say("hi"));

    assert_ne!(closing["completion"], "done");
    assert_eq!(site.model.count(), 0);
}
