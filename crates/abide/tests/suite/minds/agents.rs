//! Several agents in a home, and several minds in an agent.

use super::*;

#[test]
fn each_mind_has_its_own_model_instructions_and_budget() {
    let (site, other) = (Site::new(), model::obedient());
    let url = format!("{}/v1", other.origin);
    site.ok(&["model", "add", "small", "--api", "openai-chat", "--url", &url, "--model", "small"]);
    site.ok(&["agent", "create", "abide/scout", "--instructions", "Be brief."]);
    site.ok(&["config", "set", "model.default", "small", "--for", "abide/scout"]);
    site.ok(&["config", "set", "budget.day.calls", "1", "--for", "abide/scout"]);

    assert_eq!(site.ok(&["ask", "one", "--agent", "abide/scout"]), "one");
    assert_has(&site.fails(&["ask", "two", "--agent", "abide/scout"]), "budget.day.calls");
    assert_eq!(site.reply("three"), "three");

    assert_has(&said_by(&other.request(0), "system")[0], "Be brief.");
    assert!(!site.model.request(0).text().contains("Be brief."));
    assert_eq!((other.requests().len(), site.model.requests().len()), (1, 1));
    assert_has(&site.ok(&["agent", "list"]), "abide/scout");
    assert_has(&site.ok(&["config", "export"]), "[agents.\"abide/scout\"");
}

#[test]
fn an_agent_has_a_workspace_of_its_own() {
    let site = Site::new();
    site.put("mine.txt", "mine");
    site.ok(&["agent", "create", "bo"]);

    site.ok(&["ask", r#"write {"path":"bo.txt","content":"x"}"#, "--agent", "bo"]);

    let seen = site.ok(&["ask", r#"read {"path":"."}"#, "--agent", "bo"]);
    assert!(seen.contains("bo.txt") && !seen.contains("mine.txt"), "{seen}");
    assert_eq!(site.file("bo.txt"), None);
}

#[test]
fn names_are_checked_and_a_run_keeps_those_that_it_began_with() {
    let site = Site::new();
    site.ok(&["agent", "create", "bo"]);
    let run = site.ok(&["ask", "hi", "--agent", "bo", "--detach"]);
    site.reply_of(&run);

    assert_has(&site.fails(&["agent", "create", "BO"]), "is taken");
    assert_has(&site.fails(&["agent", "create", "nobody/scout"]), "nobody");
    site.ok(&["agent", "set", "bo", "--name", "bea"]);

    assert_eq!(site.summary(&run)["name"], "bo");
    assert_has(&site.fails(&["ask", "hi", "--agent", "bo"]), "The addresses are: abide, bea.");
}

#[test]
fn removing_an_agent_stops_it_and_keeps_its_runs() {
    let site = Site::new();
    site.ok(&["agent", "create", "bo"]);
    site.ok(&["schedule", "add", "--cron", "0 8 * * *", "Look", "--agent", "bo"]);
    let run = site.ok(&["ask", "hang", "--agent", "bo", "--detach"]);
    site.model.request(0);

    site.ok(&["agent", "remove", "bo"]);

    assert_eq!(site.closing(&run)["completion"], "stopped");
    assert_eq!(site.query(json!("sources"))["sources"], json!([]));
    assert!(!site.ok(&["agent", "list"]).contains("bo "));
    assert_has(&site.fails(&["agent", "remove", "abide"]), "agent");
    site.ok(&["agent", "create", "bo"]);
}

#[test]
fn only_the_lead_changes_what_the_minds_share() {
    let site = Site::new();
    site.ok(&["agent", "create", "abide/scout"]);
    let concern = call("concern", json!({ "action": "keep", "text": "Keep the fern alive." }));

    assert_has(&site.ok(&["ask", &concern, "--agent", "abide/scout"]), "Send the lead a signal.");
    site.reply(&concern);

    assert_eq!(list(&site.query(json!("promises"))["concerns"]).len(), 1);
}
