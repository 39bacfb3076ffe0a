use serde_json::json;
use testkit::model;

use super::{assert_has, call};
use crate::home;

const UNTIL_RELEASED: &str = "until [ -e go ]; do sleep 0.05; done; echo built";

#[test]
fn a_long_command_gives_a_reference_and_wakes_its_run_when_it_ends() {
    let model = model::script([
        model::call("exec", json!({ "command": UNTIL_RELEASED, "timeout": 3600 })),
        call("operation", json!({ "action": "list" })),
        model::say("It is building."),
        model::say("It is built."),
    ]);
    let home = home(&model);
    home.ok(&["config", "set", "tools.wait_seconds", "1"]);
    let host = home.serve();
    let run = home.detach("build it");

    assert_has(model::last_text(&model.request(1)), "is running in the background, as op_");
    assert_has(model::last_text(&model.request(2)), "is entered: until");
    host.socket().rounds_until(&run, |rounds| rounds["turns"][2]["said"].is_string());
    std::fs::write(home.workspace.join("go"), "").unwrap();

    assert_eq!(home.wait(&run)["reply"], "It is built.");
    assert_has(model::last_text(&model.request(3)), "built\n\n[exit code 0]");
}

#[test]
fn the_agent_cancels_a_background_command() {
    let model = model::serve(|request| match (request.number, model::last_text(request)) {
        (0, _) => model::call("exec", json!({ "command": UNTIL_RELEASED, "background": true })),
        (1, reference) => {
            let operation = reference.split([' ', '.']).find(|word| word.starts_with("op_"));
            call("operation", json!({ "action": "cancel", "operation": operation }))
        }
        _ => model::say("Given up."),
    });
    let home = home(&model);

    let answer = home.ask("build it");

    assert_eq!(answer["completion"], "done");
    assert_eq!(home.rounds(answer["run"].clone())["turns"][0]["calls"][0]["code"], "E_CANCELLED");
}
