//! `grep`, the listing, and the names near a missing one.

use super::*;

fn site() -> Site {
    let site = Site::new();
    site.put(".gitignore", "built/\n");
    site.put("built/out.md", "rent");
    site.put(".hidden/a.md", "rent");
    site.put("src/main.rs", "fn main() {\r\n    pay(rent);\r\n}\r\n");
    site.lay("notes/Todo.md", utf16("milk\nRent: $5"));
    site.lay("lease.docx", LEASE);
    site.lay("binary", b"rent\0");
    let outside = site.lay("../outside/secret.md", "rent");
    std::os::unix::fs::symlink(outside, site.workspace.join("link.txt")).unwrap();
    std::os::unix::fs::symlink("../outside", site.workspace.join("out")).unwrap();
    site
}

#[test]
fn grep_finds_lines_and_names() {
    let site = site();
    let (todo, main) = ("notes/Todo.md:2: Rent: $5", "src/main.rs:2: pay(rent);");
    let lease = "lease.docx:2: Café & bar\trent\nlease.docx:7: | Rent of May |  | 1st |";
    for (args, found) in [
        (json!({ "pattern": "rent" }), &*format!("{lease}\n{todo}\n{main}")),
        (json!({ "pattern": "Rent", "glob": "*.{md,rs}" }), todo),
        (json!({ "pattern": "pay(" }), main),
        (json!({ "pattern": "pay(rent)" }), main),
        (json!({ "pattern": "$5" }), todo),
        (
            json!({ "pattern": "$5", "glob": "*bills.txt" }),
            &*format!("No name fits glob, so all files were searched.\n{todo}"),
        ),
        (json!({ "pattern": r"p.y\(\w+\);$", "path": "src/main.rs" }), main),
        (json!({ "pattern": "rent", "path": "built" }), "built/out.md:1: rent"),
        (json!({ "glob": "*.md" }), "notes/Todo.md"),
        (json!({ "glob": "todo" }), "notes/Todo.md"),
        (json!({ "glob": "src/*.rs", "path": "src" }), "src/main.rs"),
        (json!({ "pattern": "*.rs" }), "No line matches, but these names do:\nsrc/main.rs"),
    ] {
        assert_eq!(site.result("grep", args.clone()), found, "{args}");
    }
    for path in ["out", "link.txt", "../outside"] {
        assert_has(&site.result("grep", json!({ "pattern": "rent", "path": path })), "E_NOT_ALLOWED");
    }
}

#[test]
fn grep_is_bounded_and_needs_the_right_to_read() {
    let site = Site::new();
    site.put("log", &format!("{0}needle{0}\n", "x".repeat(5000)).repeat(200));
    let grep = || site.result("grep", json!({ "pattern": "needle" }));

    let found = grep();
    assert!(found.len() < 9000 && found.starts_with("log:1: …x") && found.contains("xneedlex"), "{found}");
    assert_has(&found, "There are more");

    site.ok(&["grant", "revoke", &site.preset_grant("read")]);
    assert_has(&grep(), "E_NOT_ALLOWED");
}

#[test]
fn a_missing_file_names_the_nearest_ones() {
    let site = site();
    for path in ["todo.md", "Notes/todo.txt", "notes/tood.md"] {
        assert_has(&site.read_path(path), "Nearest: notes/Todo.md");
    }
    assert_has(
        &site.result("edit", json!({ "path": "main.rs", "old": "a", "new": "b" })),
        "Nearest: src/main.rs",
    );
    assert_has(&site.read_path("secret.md"), "nor does a name like it");
    assert_has(&site.read_path("memory_1mbb1vg64efab1anf7"), "the id of a fact");
}

#[test]
fn the_listing_is_short_and_begins_at_the_top() {
    let site = Site::new();
    let source = r#"/** @managed list @needs workspace_listing */
        export function list(_: {}, host: any): string { return host.call("workspace_listing", {}).text; }"#;
    site.adopt("list.ts", source);
    let listing = || text(&site.function("list", json!({})));
    let root = site.workspace.to_str().unwrap();
    assert_eq!(listing(), root);

    site.put(".gitignore", "built/\n");
    site.put("built/out", "");
    site.put("a/b", "");
    site.put("z\nz", "");
    assert_eq!(listing(), format!("{root}\na/\na/b\nz\\nz"));

    (0..50).for_each(|number| site.put(&format!("a/{number}"), ""));
    let cut = listing();
    assert!(cut.lines().count() == 42 && cut.ends_with("\nz\\nz\n… and 13 more"), "{cut}");
}
