use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use abide_capabilities::isolation::supervised;
use kernel::Code;
use kernel::capability::ShellFailure;
use serde_json::json;
use tokio::io::AsyncReadExt;

use crate::isolation::{LINGER, lock_is_free};
use crate::{Site, invoke};

#[tokio::test]
async fn output_is_streamed_in_order() {
    let site = Site::new();
    let shown = Arc::new(Mutex::new(String::new()));
    let mut call =
        site.call(json!({"command": r"echo a; echo b >&2; cat; printf '\303'; printf '\251\377'"}));
    let sink = shown.clone();
    call.output = Arc::new(move |text| sink.lock().unwrap().push_str(text));

    let output = invoke("exec", call).await.unwrap();

    assert_eq!(output.text, "a\nb\né\u{fffd}");
    assert_eq!(*shown.lock().unwrap(), output.text);
}

#[tokio::test]
async fn a_flood_keeps_its_head_and_tail_and_is_classified_whole() {
    let flood = "yes | head -c 5000000";
    let command = format!("echo first; {flood}; no-such-tool; {flood}; echo last; exit 1");

    let output = invoke("exec", Site::new().call(json!({"command": command}))).await.unwrap();

    assert!(output.text.len() <= 4 << 20 && output.text.len() > 4_000_000);
    assert!(output.text.starts_with("first\n") && output.text.ends_with("last\n"));
    assert!(output.text.contains("bytes of output were dropped") && !output.text.contains("no-such-tool"));
    assert_eq!(output.shell.unwrap().failure, Some(ShellFailure::CommandNotFound));
}

#[tokio::test]
async fn failures_of_the_shell_are_classified() {
    for (command, expected) in [
        ("no-such-tool", Some(ShellFailure::CommandNotFound)),
        ("if then", Some(ShellFailure::Syntax)),
        ("echo UnicodeDecodeError; exit 1", Some(ShellFailure::Encoding)),
        ("echo 'x: command not found'", None),
        ("false", None),
    ] {
        let output = invoke("exec", Site::new().call(json!({"command": command}))).await.unwrap();
        assert_eq!(output.shell.unwrap().failure, expected, "{command}");
    }
}

#[tokio::test]
async fn a_timeout_is_a_failure() {
    let site = Site::new();
    let mut call = site.call(json!({"command": "sleep 600"}));
    call.timeout = Duration::from_millis(50);

    assert_eq!(invoke("exec", call).await.unwrap_err().code, Code::Timeout);
}

#[tokio::test]
async fn the_tail_of_a_stopped_command_splits_no_secret() {
    let site = Site::new();
    let command = r#"echo before; printf "$KEY"; printf '%4090s!'; sleep 600"#;
    let mut call = site.call(json!({"command": command, "secrets": ["KEY"]}));
    call.secrets = vec![("KEY".into(), "a-long-test-value".into())];
    let cancel = call.cancel.clone();
    call.output = Arc::new(move |text| {
        if text.contains('!') {
            cancel.cancel()
        }
    });

    let message = invoke("exec", call).await.unwrap_err().message;

    assert!(message.contains("output:\na-long-test-value "), "{message}");
}

#[tokio::test]
async fn a_supervised_program_ends_with_its_lifeline() {
    let site = Site::new();
    let mut command = supervised("/bin/sh".as_ref());
    command.args(["-c", &format!("{LINGER}; printf $WORD; wait")]).env("WORD", "up");
    let mut child = command.current_dir(site.path("work")).stdout(Stdio::piped()).spawn().unwrap();
    let mut word = [0; 2];
    child.stdout.as_mut().unwrap().read_exact(&mut word).await.unwrap();
    assert_eq!((&word, lock_is_free(&site)), (b"up", false));

    drop(child.stdin.take());
    child.wait().await.unwrap();

    assert!(lock_is_free(&site));
}

#[tokio::test]
async fn a_supervised_program_gives_its_exit_code() {
    for (program, code) in [("false", 1), ("no-such-tool", 127)] {
        let mut child = supervised(program.as_ref()).stderr(Stdio::null()).spawn().unwrap();
        let _lifeline = child.stdin.take();
        assert_eq!(child.wait().await.unwrap().code(), Some(code));
    }
}
