//! The home lies on a small `tmpfs`, which only the host can see.

use std::fs::File;
use std::io::Write;
use std::process::{Command, Stdio};

use testkit::http;

use super::*;

#[test]
#[ignore = "needs user namespaces"]
fn on_a_full_disk_new_work_is_refused_a_run_still_stops_and_all_goes_on_when_space_returns() {
    let (hung_up, answer) = (Gate::default(), Gate::default());
    let replies =
        [unfinished("So far").hang(&hung_up), model::say("Kept.").after(&answer), model::say("Back.")];
    let model = model::script(replies);
    let home = crate::home(&model);
    let script = r#"cp -a "$ABIDE_HOME" "$ABIDE_HOME.copy" && mount -t tmpfs -o size=40m none "$ABIDE_HOME" &&
                    cp -a "$ABIDE_HOME.copy/." "$ABIDE_HOME" && exec "$0" serve"#;
    drop(home.serve());
    let mut serve = Command::new("unshare");
    serve.args(["--map-root-user", "--mount", "sh", "-c", script, env!("CARGO_BIN_EXE_abide")]);
    serve.env("ABIDE_HOME", &home.path).stdout(Stdio::piped());
    let host = home.start(serve);
    let filler = format!("/proc/{}/root{}/filler", host.child.id(), home.path.display());
    let mut socket = host.socket();
    let endless = socket.say("Go on for ever.");
    model.request(0);
    let slow = socket.say("Take your time.");
    model.request(1);
    let health = || http::call("GET", &host.url("/health"), &[], "");
    assert_eq!(health().0, 200);

    let mut file = File::create(&filler).unwrap();
    while file.write_all(&[1; 4096]).is_ok() {}
    drop(file);

    let refusal = socket.command(&json!({ "say": { "text": "More." } }))["error"].take();
    assert_eq!([&refusal["code"], &refusal["retry"]], [&json!("E_STORAGE"), &json!(true)]);
    assert_has(&text(&refusal["message"]), "Free some disk space");
    let stop = socket.command(&json!({ "control": { "target": { "run": endless }, "action": "abort" } }));
    assert_has(&text(&stop["error"]["message"]), "The stop has been signalled");
    hung_up.wait();
    answer.open();
    assert_eq!(health().0, 503);
    assert_eq!(list(&socket.query(&json!({ "runs": {} }))["runs"]["runs"]).len(), 2);
    let saved = scratch(&home, "elsewhere.tar.gz");
    assert_eq!(socket.command(&json!({ "back_up": { "path": saved } }))["backed_up"]["path"], saved);

    std::fs::remove_file(&filler).unwrap();

    assert_eq!(socket.ended(&endless)["closing"]["completion"], "stopped");
    assert_eq!(socket.ended(&slow)["closing"]["reply"], "Kept.");
    let next = socket.say("Again.");
    assert_eq!(socket.ended(&next)["closing"]["reply"], "Back.");
    assert_eq!((health().0, &socket.query(&json!("verify"))["verify"]["first_bad"]), (200, &Value::Null));
}
