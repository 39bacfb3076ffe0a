//! The owner's look at a workspace, and the files that go in and out of it.

use std::collections::HashMap;

use testkit::http;

use super::*;

impl Site {
    fn http(&self, method: &str, path: &str, body: &str) -> (u16, HashMap<String, String>, String) {
        http::call(
            method,
            &self.host.url(path),
            &[("authorization", &format!("Bearer {}", self.host.token))],
            body,
        )
    }
}

#[test]
fn a_file_is_uploaded_listed_and_downloaded_and_replaced_only_when_asked() {
    let site = Site::new();
    let upload = |more: &str, body| {
        site.http("POST", &format!("/api/upload?path=docs/%E8%8C%B6%20%22a%22.js{more}"), body).0
    };

    assert_eq!([upload("", "one"), upload("", "two")], [200, 409]);
    assert_eq!(site.file("docs/茶 \"a\".js").unwrap(), "one");
    assert_eq!(upload("&replace=true", "three"), 200);

    let listed = site.query(json!({ "file": { "path": "docs" } }));
    assert_eq!(
        (&listed["entries"][0]["name"], &listed["entries"][0]["bytes"]),
        (&json!("茶 \"a\".js"), &json!(5))
    );
    let (status, headers, body) = site.http("GET", "/api/file?path=docs/%E8%8C%B6%20%22a%22.js", "");
    assert_eq!((status, &*body, &*headers["content-type"]), (200, "three", "application/octet-stream"));
    assert_eq!(headers["content-disposition"], "attachment; filename*=UTF-8''%E8%8C%B6%20%22a%22%2Ejs");
    assert!(headers["content-security-policy"].starts_with("sandbox;"));
}

#[test]
fn no_path_and_no_link_leads_out_of_the_workspace() {
    let site = Site::new();
    std::os::unix::fs::symlink(&site.path, site.workspace.join("home")).unwrap();
    std::os::unix::fs::symlink(site.path.join("token"), site.workspace.join("token")).unwrap();

    for path in ["token", "home/token", "../home/token", site.path.join("token").to_str().unwrap()] {
        assert_eq!(site.http("GET", &format!("/api/file?path={path}"), "").0, 403, "{path}");
        assert_ne!(site.http("POST", &format!("/api/upload?path={path}&replace=true"), "x").0, 200, "{path}");
        let query = json!({ "file": { "path": path, "text": true } }).to_string();
        assert_eq!(site.http("POST", "/api/query", &query).0, 403, "{path}");
    }
    assert_eq!(http::call("GET", &site.host.url("/api/file?path=a"), &[], "").0, 401);
    assert_eq!(site.http("GET", "/api/file?path=a", "").0, 404);
}

#[test]
fn with_no_chat_a_file_is_shown_where_it_lies() {
    let site = Site::new();
    site.put("out.csv", "a,b\n");

    assert_has(
        &site.reply(&tool("send_file", json!({ "path": "out.csv" }))),
        "can open and download out.csv",
    );
    assert_has(&site.reply(&tool("send_file", json!({ "path": "lost.csv" }))), "E_NOT_FOUND");
    assert_eq!(site.query(json!("effects"))["effects"], json!([]));
}

#[test]
fn a_file_is_deleted_and_a_link_without_what_it_names() {
    let site = Site::new();
    site.put("docs/a.txt", "a");
    std::os::unix::fs::symlink("docs", site.workspace.join("link")).unwrap();
    let delete = |path: &str| site.http("DELETE", &format!("/api/file?path={path}"), "").0;

    assert_eq!(["link", "docs", "../home/token"].map(delete), [200, 400, 403]);
    assert_eq!(
        (site.file("docs/a.txt").as_deref(), delete("docs/a.txt"), site.file("docs/a.txt")),
        (Some("a"), 200, None)
    );
}

#[test]
fn the_model_is_told_of_an_undo_and_of_a_restore() {
    for whole in [false, true] {
        let site = Site::new();
        let run = site.begun(&tool("write", json!({ "path": "a.txt", "content": "a" })));
        let start = text(&site.rounds(&*run)["opened_at"]);

        site.ok(&[
            "checkpoint",
            if whole { "restore" } else { "undo" },
            if whole { &start } else { &run },
            "--yes",
        ]);

        site.next(&run, "And now?");
        assert_has(
            &site.newest_request().text(),
            "undone changes to the workspace that came of these calls: write a.txt.",
        );
        assert_has(&site.rounds(&*run).to_string(), "You have undone");
    }
}
