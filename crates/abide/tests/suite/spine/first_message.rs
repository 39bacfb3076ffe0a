use testkit::model;

use crate::home;

#[test]
fn a_message_gets_a_reply_from_one_small_request() {
    let model = model::script([model::say("Hello.")]);
    let home = home(&model);

    let answer = home.ask("hi");

    assert_eq!((&answer["reply"], &answer["completion"]), (&"Hello.".into(), &"done".into()));
    assert_eq!(model.requests().len(), 1);
    assert!(model.request(0).body.len() <= 8000);
}

#[test]
fn a_proposed_command_runs_in_the_workspace() {
    let model = model::obedient();
    let home = home(&model);
    let host = home.serve();

    let run = home.detach(r#"exec {"command":"echo made > note.txt; cat note.txt"}"#);

    assert_eq!(host.socket().ended(&run)["closing"]["reply"], "made\n");
    assert!(home.workspace.join("note.txt").exists());
}
