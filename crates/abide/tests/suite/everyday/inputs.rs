//! What is piped into a message, or attached to it.

use std::process::Stdio;

use testkit::Outcome;

use super::*;

#[test]
fn piped_input_is_sent_with_the_message_and_an_empty_pipe_changes_nothing() {
    let site = Site::new();
    let sent = |args: &[&str], input| site.pipe(args, input).stdout;

    assert_eq!(sent(&["ask", "Review"], "\u{feff}a\r\nb\r\n"), "Review\n[The attached input:]\na\nb\n");
    assert_eq!(sent(&["ask", "Review"], ""), "Review\n");
    assert_eq!(sent(&["ask"], "Hello\n"), "Hello\n");

    let long = sent(&["ask", "Review"], &"line\n".repeat(50_000));
    let path = long.trim_end().trim_end_matches(']').rsplit(' ').next().unwrap();
    assert_eq!(site.file(path).unwrap().len(), 250_000);
}

#[test]
fn a_pipe_that_stays_open_and_silent_is_not_waited_for() {
    let site = Site::new();
    let mut child = site.command(&["ask", "hi"]).stdin(Stdio::piped()).spawn().unwrap();
    let _open = child.stdin.take();

    let outcome = Outcome::of(child);

    assert_eq!(outcome.stdout, "hi\n");
    assert_has(&outcome.stderr, "Nothing was piped in");
}

#[test]
fn any_file_is_attached_and_a_short_document_comes_with_its_text() {
    let site = Site::new();
    let folder = site.folder_beside("desk", &[("blob.bin", "\0\u{1}\u{2}")]);
    std::fs::write(format!("{folder}/my lease.docx"), include_bytes!("../files/samples/lease.docx")).unwrap();
    site.put("own.txt", "mine");
    let own = site.workspace.join("own.txt");

    let sent = site.ok(&[
        "ask",
        "Look",
        "--file",
        &format!("{folder}/my lease.docx"),
        "--file",
        &format!("{folder}/blob.bin"),
        "--file",
        own.to_str().unwrap(),
    ]);

    let paths: Vec<&str> = sent
        .lines()
        .filter_map(|line| line.strip_prefix("[The attached file is in the workspace: ")?.strip_suffix(']'))
        .collect();
    assert_eq!((site.file(paths[1]).as_deref(), paths[2]), (Some("\0\u{1}\u{2}"), "own.txt"));
    assert_has(&sent, site.reply(&tool("read", json!({ "path": paths[0] }))).trim_end());
    assert_has(&site.fails(&["ask", "Look", "--file", &folder]), "is a folder");
}
