use serde_json::{Value, json};
use testkit::{Home, model};

use super::{assert_shows, each, post};
use crate::home;

pub fn alter(home: &Home, sql: &str) {
    rusqlite::Connection::open(home.path.join("abide.db")).unwrap().execute_batch(sql).unwrap();
}

/// A run of two priced turns, whose record is then altered and indexed again.
fn damaged(sql: &str) -> (Home, String) {
    let home =
        home(&model::script([model::call("read", json!({ "path": "none.txt" })), model::say("Done.")]));
    home.ok(&["model", "price", "scripted", "--input", "10", "--output", "100"]);
    let host = home.serve();
    let run = home.ask("Look.")["run"].as_str().unwrap().to_owned();
    drop(host);
    alter(&home, sql);
    home.ok(&["reindex"]);
    (home, run)
}

fn unreadable(notes: &Value) -> Vec<Value> {
    each(notes, "unreadable").into_iter().filter(Value::is_object).map(|mut note| note["at"].take()).collect()
}

#[test]
fn a_damaged_reply_is_a_note_and_its_cost_is_unknown_and_not_zero() {
    let (home, run) =
        damaged("UPDATE ledger SET payload = x'7bff' WHERE kind = 'model_returned' AND turn = 1");

    let turns = home.rounds(&*run)["turns"].take();

    assert_eq!(unreadable(&turns[0]["notes"]), [home.query(json!("verify"))["first_bad"]["seq"].clone()]);
    assert_eq!(json!([turns[0]["calls"][0]["tool"], turns[1]["said"]]), json!(["read", "Done."]));
    assert_shows(&home.ok(&["view", "rounds"]), &["is unreadable"]);
    assert_shows(&home.ok(&["view", "cost"]), &["2 calls", "$0.0020 + 1 unpriced", "(unreadable)"]);
    assert_eq!(home.query(json!({ "run_costs": { "runs": [run] } }))["runs"], json!([[run, 2000, 1]]));
}

#[test]
fn a_run_whose_start_is_damaged_is_still_listed_with_its_cost() {
    let (home, run) = damaged("UPDATE ledger SET payload = '{}' WHERE kind = 'run_started'");

    let (rounds, listed) = (home.rounds(&*run), home.query(json!({ "runs": {} }))["runs"][0].take());

    assert!(rounds["opening"].is_null() && unreadable(&rounds["prelude"]["notes"]).len() == 1);
    assert_eq!(
        json!([listed["run"], listed["task"], listed["cost"]["spent"]]),
        json!([run, "(unreadable)", 4000])
    );
    assert_eq!(home.wait(&run)["reply"], "Done.");
}

#[test]
fn nobody_waits_for_a_run_whose_end_is_damaged_or_takes_it_for_done() {
    for sql in [
        "UPDATE ledger SET payload = 'null' WHERE kind = 'run_ended'",
        "DELETE FROM ledger WHERE kind = 'run_ended'",
        "DELETE FROM content WHERE text = 'Done.'",
    ] {
        let (home, run) = damaged(sql);

        assert_shows(&home.fails(&["wait", &run]), &["how it ended is unreadable", "abide verify"]);
        assert_eq!(home.query(json!("status"))["active"], json!([]), "{sql}");
        assert_eq!(each(&home.query(json!({ "runs": {} }))["runs"], "run"), [run]);
    }
}

#[test]
fn missing_lines_and_missing_text_are_notes() {
    let (home, run) =
        damaged("DELETE FROM ledger WHERE turn = 1; DELETE FROM content WHERE text LIKE '[%Done.%'");

    let turns = home.rounds(run)["turns"].take();

    assert_eq!([0, 1].map(|at| unreadable(&turns[at]["notes"]).len()), [1, 1]);
}

#[test]
fn an_unreadable_ledger_is_unavailable_and_never_empty() {
    let (home, run) = damaged("");
    let host = home.serve();
    let mut socket = host.socket();

    alter(&home, "DROP TABLE ledger; DROP TABLE view_runs; DROP TABLE view_shells");

    for query in [
        json!({ "rounds": { "run": run } }),
        json!({ "run_history": { "run": run } }),
        json!({ "ledger": {} }),
        json!({ "runs": {} }),
        json!("cost_view"),
        json!("shells"),
        json!("status"),
    ] {
        let (status, answer) = post(&host, "query", &[], &query);
        assert!(status == 503 && answer["unavailable"]["reason"].is_string(), "{query}: {answer}");
    }
    socket.send(&json!({ "watch": { "run": run, "after": 0 } }));
    assert_eq!(socket.receive()["refused"]["code"], "E_STORAGE");
    assert_shows(&home.fails(&["wait", &run]), &["cannot be read"]);
}

#[test]
fn a_store_that_is_no_database_is_unavailable_with_no_host_too() {
    let (home, run) = damaged("");
    std::fs::write(home.path.join("abide.db"), "not a database ".repeat(100)).unwrap();

    let outcome = home.run(&["query", &json!({ "rounds": { "run": run } }).to_string()]);

    assert!(outcome.code == Some(1) && outcome.json()["unavailable"]["reason"].is_string());
}
