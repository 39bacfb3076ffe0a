//! `edit` and `write`.

use super::*;

#[test]
fn an_edit_whose_spacing_or_quotes_differ_is_fitted_to_the_file() {
    let site = Site::new();
    for (before, old, new, after) in [
        (
            "def f():\n    if a:\n        b\n",
            "if a:\n    b",
            "if a:\n    c\nelse:\n    d",
            "def f():\n    if a:\n        c\n    else:\n        d\n",
        ),
        (
            "{\r\n\tif a {\r\n\t\tb\r\n",
            "    if a {\n        b\n",
            "    if a {\n        if b {\n            c\n",
            "{\r\n\tif a {\r\n\t\tif b {\r\n\t\t\tc\r\n",
        ),
        (
            "a:\n  b:\n    c: 1\n",
            "    b:\n        c: 1",
            "    b:\n        c:\n            d: 1\ne: 2",
            "a:\n  b:\n    c:\n      d: 1\ne: 2\n",
        ),
        ("    a\n    b\n", "  a", "  a\n  z", "    a\n    z\n    b\n"),
        (
            "    f(a,  'b') \n    g()\n",
            "f(a, \"b\")\n    g()",
            "f(a)\n    g()\n        h()",
            "    f(a)\n    g()\n        h()\n",
        ),
        ("So it’s a long\nline. Yes.\n", "it's a long line.", "it is short.", "So it is short. Yes.\n"),
        ("a\n\tb = 1\nc\n", "  b=1\n", "", "a\nc\n"),
    ] {
        site.put("file", before);
        assert_has(&site.result("edit", json!({ "path": "file", "old": old, "new": new })), "Edited");
        assert_eq!(site.file("file").unwrap(), after);
    }
}

#[test]
fn an_edit_that_is_unsure_changes_nothing_and_quotes_the_nearest_text() {
    let (site, before) = (Site::new(), "max=10\nlet total = price * 2;\nf( a )\nf(a )\n");
    site.put("file", before);
    for (old, said) in [
        ("let total = cost * 2;", "nearest text is at line 2:\nlet total = price * 2;"),
        ("x = 1", "does not occur"),
        ("f(a)", "first at line 3 and last at line 4"),
        ("f(", "Set all only if"),
    ] {
        assert_has(&site.result("edit", json!({ "path": "file", "old": old, "new": "x" })), said);
    }
    assert_eq!(site.file("file").unwrap(), before);
}

#[test]
fn several_edits_are_all_made_or_none() {
    let site = Site::new();
    site.put("file", "a\r\nb\r\na\r\n");
    let edits = |last: &str| json!({ "path": "file", "edits": [{ "old": "b", "new": "c" }, { "old": last, "new": "d" }] });

    assert_has(&site.result("edit", edits("z")), "No edit was made, since number 2 fails");
    assert_eq!(site.result("edit", edits("c")), "Edited file at line 2, at line 2.");
    let all = site.result("edit", json!({ "path": "file", "old": "a", "new": "x\ny", "all": true }));

    assert_eq!(all, "Edited file in 2 places from line 1.");
    assert_eq!(site.file("file").unwrap(), "x\r\ny\r\nd\r\nx\r\ny\r\n");
}

#[test]
fn a_write_adds_on_a_new_line_or_says_that_it_replaced() {
    let site = Site::new();
    let write = |content: &str, append: bool| {
        site.result("write", json!({ "path": "list", "content": content, "append": append }))
    };

    assert_eq!(write("milk", true), "Wrote 4 bytes to list.");
    assert_eq!(write("tea", true), "Added 3 bytes to the end of list.");
    assert_eq!(site.file("list").unwrap(), "milk\ntea");
    assert_eq!(write("jam", false), "Wrote 3 bytes to list, replacing what it held.");
}

#[test]
fn a_file_that_was_seen_by_its_absolute_path_is_guarded_by_its_relative_one() {
    let site = Site::new();
    let read = format!("read {}", json!({ "path": site.lay("list", "milk") }));
    let first = site.say(&read);
    site.reply_of(&first);
    let next = |message: &str| site.reply_of(&site.say_after(&first, message));
    site.put("list", "milk, eggs");

    assert_has(&next(r#"write {"path":"list","content":"tea"}"#), "has changed since you last saw it");
    next(&read);
    assert_has(&next(r#"write {"path":"list","content":"tea"}"#), "Wrote");
}

#[test]
fn a_file_keeps_its_encoding_and_its_accents() {
    let site = Site::new();
    let windows = |text: &str| encoding_rs::WINDOWS_1252.encode(text).0.into_owned();
    let marked = |text: &str| format!("\u{feff}{text}").into_bytes();
    for encode in [utf16, marked, windows] {
        site.lay("menu", encode("Café 3 €\r\n"));
        assert_has(&site.read_path("menu"), "Café 3 €\n");

        site.result("edit", json!({ "path": "menu", "old": "é 3", "new": "é crème 4" }));
        site.result("write", json!({ "path": "menu", "content": "Thé", "append": true }));
        assert_eq!(site.bytes_of("menu"), encode("Café crème 4 €\r\nThé\r\n"));
        site.result("write", json!({ "path": "menu", "content": "Café" }));
        assert_eq!(site.bytes_of("menu"), encode("Café"));
    }

    assert_has(&site.read_path("menu"), "read as Windows-1252. If its letters look wrong, convert it: iconv");
    assert_has(&site.result("edit", json!({ "path": "menu", "old": "é", "new": "茶" })), "has no '茶'");
    assert_has(&site.result("write", json!({ "path": "menu", "content": "Café 茶" })), "It is UTF-8 now");
    assert_eq!(site.file("menu").unwrap(), "Café 茶");
}

#[test]
fn text_does_not_overwrite_a_document() {
    let site = Site::new();
    site.lay("a.docx", LEASE);
    site.lay("a.pdf", "%PDF-1.4 Lease");
    for path in ["a.docx", "a.pdf"] {
        assert_has(&site.result("write", json!({ "path": path, "content": "x" })), "a command");
        assert_has(&site.result("edit", json!({ "path": path, "old": "Lease", "new": "x" })), "a command");
    }
    assert_eq!(site.bytes_of("a.docx"), LEASE);
}

#[test]
fn the_instructions_are_claude_md_until_there_is_an_agents_md_in_any_encoding() {
    let site = Site::new();
    let prompt = || {
        site.reply("Hello");
        site.model.requests().last().unwrap().text()
    };
    site.lay("CLAUDE.md", utf16("Sign as Zoë."));
    assert_has(&prompt(), "Sign as Zoë.");

    site.lay("AGENTS.md", b"Sign as Ren\xe9.");
    let second = prompt();

    assert!(second.contains("Sign as René.") && second.contains("Windows-1252") && !second.contains("Zoë"));
}
