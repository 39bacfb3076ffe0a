use std::os::unix::fs::PermissionsExt;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use testkit::{Gate, Outcome, model};

use super::assert_has;
use crate::home;

#[test]
#[cfg(target_os = "linux")]
fn the_service_is_installed_asked_about_and_removed_through_systemctl() {
    let home = crate::bare_home();
    let root = home.scratch.path();
    std::fs::write(root.join("systemctl"), "#!/bin/sh\necho \"$*\" >> \"$XDG_CONFIG_HOME/calls\"\n").unwrap();
    std::fs::set_permissions(root.join("systemctl"), std::fs::Permissions::from_mode(0o755)).unwrap();
    let service = |action: &str| {
        let mut command =
            home.command(&["service", action, "--home", root.join("my 100% $home").to_str().unwrap()]);
        Outcome::of(command.env("PATH", root).env("XDG_CONFIG_HOME", root).spawn().unwrap()).code.unwrap()
    };
    let unit = root.join("systemd/user/abide.service");

    assert_eq!([service("status"), service("install"), service("status")], [1, 0, 0]);
    assert_has(std::fs::read_to_string(&unit).unwrap(), "/my 100%% $$home\" \"serve\"\n");
    assert_eq!((service("uninstall"), unit.exists()), (0, false));
    let calls = "--user daemon-reload\n--user enable --now abide.service\n--user is-active abide.service\n--user disable --now abide.service\n";
    assert_eq!(std::fs::read_to_string(root.join("calls")).unwrap(), calls);
}

#[test]
fn after_sigterm_nothing_is_unknown_and_the_runs_go_on() {
    let model = model::serve(|request| match (request.number, model::last_text(request).as_str()) {
        (0, _) => model::stream().hang(&Gate::default()),
        (_, "work") => model::call("exec", json!({ "command": "echo started; sleep 1000" })),
        (_, text) => model::say(text),
    });
    let home = home(&model);
    let mut host = home.serve();
    let thinking = home.detach("think");
    model.request(0);
    let working = home.detach("work");
    let mut socket = host.socket();
    socket.send(&json!({ "watch": { "run": working, "after": 0 } }));
    while socket.push()["draft"]["said"] != "started\n" {}

    kill_process(Pid::from_child(&host.child), Signal::TERM).unwrap();

    assert_eq!(host.child.wait().unwrap().code(), Some(0));
    assert_eq!(home.wait(&thinking)["reply"], "think");
    assert_has(&home.wait(&working)["reply"], "E_CANCELLED");
    assert_eq!(home.query(json!("effects"))["effects"], json!([]));
}
