//! `scripts/package`, on the binary under test.

use std::process::Command;

use testkit::http;

use super::*;

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs dpkg-dev"]
fn each_package_does_the_main_job_and_serves_the_workbench() {
    let folder = tempfile::tempdir().unwrap();
    let (script, root) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/package"), folder.path().to_str().unwrap());
    let made = output(Command::new(script).args([root, env!("CARGO_BIN_EXE_abide")]));
    let [archive, deb] = made.lines().collect::<Vec<_>>()[..] else { panic!("{made}") };
    output(Command::new("tar").args(["xzf", archive, "--strip-components=1", "-C", root]));
    output(Command::new("dpkg-deb").args(["--extract", deb, root]));

    for binary in ["abide", "usr/bin/abide"] {
        let model = model::obedient();
        let home = Home::bare(&format!("{root}/{binary}")).with_model("openai-chat", &model);
        let host = home.serve();
        assert_eq!(home.ask(&exec("printf works"))["reply"], "works");
        assert_has(&http::call("GET", &host.url("/"), &[], "").2, "<script");
    }
    let read = |file: &str| std::fs::read_to_string(folder.path().join("usr").join(file)).unwrap();
    assert_has(&read("lib/systemd/system/abide@.service"), "ExecStart=/usr/bin/abide serve");
    for completions in [
        "bash-completion/completions/abide",
        "zsh/vendor-completions/_abide",
        "fish/vendor_completions.d/abide.fish",
    ] {
        assert_has(&read(&format!("share/{completions}")), "restore");
    }
    assert_has(&output(Command::new("dpkg-deb").args(["--field", deb, "Depends"])), "libc6 (>=");
}
