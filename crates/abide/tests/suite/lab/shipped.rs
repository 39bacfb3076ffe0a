use testkit::model;

use super::*;
use crate::bare_home;

fn passed(evaluation: &Value) -> Vec<String> {
    let passes = |case: &&Value| case["candidate"][0]["passed"] == true;
    list(&evaluation["cases"]).iter().filter(passes).map(|case| text(&case["name"])).collect()
}

#[test]
fn a_model_that_only_claims_success_passes_no_shipped_case() {
    let site = Site::with(model::serve(|_| model::say("Done.")));

    let evaluation = site.run(&["eval", "run", "always-on", "--json"]).json();

    assert_eq!((&evaluation["candidate"]["attempts"], passed(&evaluation)), (&json!(21), vec![]));
}

#[test]
#[ignore = "needs micromamba and Hugging Face"]
fn the_shipped_suite_runs_on_a_real_local_model() {
    let home = bare_home();
    // What answers here is no Ollama, so Abide installs and starts its own.
    let elsewhere = Server::new(|_| Response::json(404, &json!({})));
    let mut serve = home.command(&["serve", "--listen", "127.0.0.1:0"]);
    serve.env("OLLAMA_HOST", &elsewhere.origin);
    let _host = home.start(serve);
    home.ok(&["model", "pull", "HuggingFaceTB/SmolLM2-135M-Instruct"]);

    let evaluation = home.run(&["eval", "run", "always-on", "--json"]).json();

    println!("{}", home.run(&["eval", "show", &text(&evaluation["id"])]).stdout);
    assert_ne!(evaluation["conclusion"]["verdict"], "invalid", "{}", evaluation["conclusion"]);
    assert!(passed(&evaluation).contains(&"a file is written as asked".into()), "{evaluation}");
}
