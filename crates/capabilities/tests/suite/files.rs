use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use futures_util::future::join_all;
use kernel::Code;
use serde_json::json;

use crate::Site;

#[tokio::test]
async fn no_path_or_link_leads_out_of_the_workspace() {
    let site = Site::new();
    site.put("outside/a", "kept");
    symlink("../outside", site.path("work/folder")).unwrap();
    symlink(site.path("outside/a"), site.path("work/file")).unwrap();
    symlink("../outside/new", site.path("work/dangling")).unwrap();
    let absolute = site.path("outside/a").display().to_string();

    for path in ["../outside/a", &absolute, "folder/a", "folder/deep/new", "file", "dangling"] {
        for (name, args) in [
            ("read", json!({"path": path})),
            ("write", json!({"path": path, "content": "x"})),
            ("edit", json!({"path": path, "old": "kept", "new": "x"})),
        ] {
            assert_eq!(site.run(name, args).await.unwrap_err().code, Code::NotAllowed, "{name} {path}");
        }
    }
    assert_eq!(site.get("outside/a"), "kept");
    assert_eq!(fs::read_dir(site.path("outside")).unwrap().count(), 1);
}

#[tokio::test]
async fn write_makes_folders_and_keeps_modes_and_links() {
    let site = Site::new();
    site.run("write", json!({"path": site.path("work/a/b/run"), "content": "1"})).await.unwrap();
    fs::set_permissions(site.path("work/a/b/run"), Permissions::from_mode(0o750)).unwrap();
    symlink("../a/b/run", site.path("work/a/link")).unwrap();

    site.run("write", json!({"path": "a/link", "content": "2"})).await.unwrap();

    assert_eq!(site.get("work/a/b/run"), "2");
    assert_eq!(site.path("work/a/b/run").metadata().unwrap().permissions().mode() & 0o777, 0o750);
    assert_eq!(site.run("read", json!({"path": "a"})).await.unwrap(), "b/\nlink\n");
    assert_eq!(site.run("read", json!({"path": "a/b"})).await.unwrap(), "run\n");
    assert_eq!(site.run("read", json!({"path": site.path("work")})).await.unwrap(), "a/\n");
}

#[tokio::test]
async fn read_gives_a_range_or_says_why_not() {
    let site = Site::new();
    site.put("work/text", "\u{feff}one\r\ntwo\r\nthree");
    site.put("work/binary", b"\x7fELF\0");
    site.put("work/long", "x".repeat(5 << 20) + "\nend\n");
    assert!(std::process::Command::new("mkfifo").arg(site.path("work/fifo")).status().unwrap().success());

    for (args, expected) in [
        (json!({"path": "text"}), Ok("one\ntwo\nthree")),
        (json!({"path": "text", "from_line": 2, "to_line": 2}), Ok("two\n")),
        (json!({"path": "text", "from_line": 3, "to_line": 9}), Ok("three")),
        (json!({"path": "long", "from_line": 2}), Ok("end\n")),
        (json!({"path": "text", "from_line": 4}), Err(Code::Invalid)),
        (json!({"path": "text", "from_line": 2, "to_line": 1}), Err(Code::Invalid)),
        (json!({"path": "missing"}), Err(Code::NotFound)),
        (json!({"path": "binary"}), Err(Code::NotSupported)),
        (json!({"path": "fifo"}), Err(Code::NotSupported)),
    ] {
        assert_eq!(site.run("read", args.clone()).await.as_deref().map_err(|it| it.code), expected, "{args}");
    }
    assert!(site.run("read", json!({"path": "long"})).await.unwrap().contains("[Cut at 4 MiB, in line 1."));
    let pinned = abide_capabilities::lines("a\nb\nc\n", &json!({"path": "cas:1", "from_line": 2}));
    assert_eq!(pinned.unwrap().text, "b\nc\n");
}

#[tokio::test]
async fn edit_changes_one_match_and_nothing_else() {
    let site = Site::new();
    for (before, old, new, after) in [
        ("\u{feff}a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", Some("\u{feff}x\r\ny\r\nz\r\nc\r\n")),
        ("a\r\nb\r\nc", "\nb\n", "\n", Some("a\r\nc")),
        ("a\r\nb\nc\r\n", "b", "x\ny", Some("a\r\nx\ny\nc\r\n")),
        ("a\nb\n", "a\r\nb", "é\r\n", Some("é\n\n")),
        ("aaa", "aa", "b", None),
        ("a", "b", "c", None),
        ("a", "", "c", None),
    ] {
        site.put("work/file", before);
        let result = site.run("edit", json!({"path": "file", "old": old, "new": new})).await;
        assert_eq!(result.is_ok(), after.is_some(), "{result:?}");
        assert_eq!(site.get("work/file"), after.unwrap_or(before));
    }
}

#[tokio::test]
async fn edits_of_one_file_at_once_lose_nothing() {
    let site = Site::new();
    site.put("work/file", (0..24).map(|n| format!("<{n}>")).collect::<String>());
    let edit = |n| site.run("edit", json!({"path": "file", "old": format!("<{n}>"), "new": "x"}));

    join_all((0..24).map(edit)).await;

    assert_eq!(site.get("work/file"), "x".repeat(24));
}

#[tokio::test]
async fn instructions_are_found_in_any_case_and_bounded() {
    let site = Site::new();
    let instructions = async || site.run("workspace_instructions", json!({})).await.unwrap();
    assert_eq!(instructions().await, "");

    site.put("work/Agents.MD", "\u{feff}Be brief.\r\n");
    assert_eq!(instructions().await, "Be brief.\n");

    site.put("work/Agents.MD", "€".repeat(50_000));
    let note = "\n[Agents.MD is cut here, at 32 KiB. Read it with from_byte 32766 for the rest.]";
    assert_eq!(instructions().await, "€".repeat(10_922) + note);
}
