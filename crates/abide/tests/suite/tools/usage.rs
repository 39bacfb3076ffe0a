//! The readings of usage, and their export.

use super::*;

/// The named fields of each item.
fn columns(items: &Value, names: &[&str]) -> Value {
    list(items).iter().map(|item| names.iter().map(|name| item[name].clone()).collect::<Value>()).collect()
}

#[test]
fn a_skills_uses_keep_their_versions_through_an_edit_a_removal_and_a_rebuild() {
    let site = Site::new();
    std::fs::write(site.workspace.join("pdf"), "a file").unwrap();
    assert_eq!(site.read("pdf"), "a file");
    let folder = site.skill("pdf", "The first way.");
    site.install(&folder);
    site.install(&site.skill("idle", "Unused."));
    site.describe(json!({ "name": "pdf" }));
    site.install(&site.skill("pdf", "The second way."));
    site.call("read", json!({ "path": "pdf" }));
    site.read("pdf/missing.md");
    assert_eq!(site.read("./pdf"), "a file");
    site.ok(&["skill", "remove", "pdf"]);

    let usage = site.query(json!({ "skill_usage": {} }));

    let [idle, pdf] = list(&usage["skills"]) else { panic!("{usage}") };
    assert_eq!([&idle["uses"], &idle["per_day"], &pdf["held"]], [&json!([]); 3]);
    assert_eq!(columns(&idle["held"], &["shelf"]), json!([["home"]]));
    assert_eq!(idle["held"][0]["audit"]["verdict"], "clean");
    let [first, second] = list(&pdf["versions"]) else { panic!("{pdf}") };
    assert_eq!(first["author"], json!({ "by": "shelved", "seq": first["seq"], "from": folder }));
    assert_eq!(
        columns(&pdf["uses"], &["part", "digest", "outcome", "resident"]),
        json!([
            ["guide", first["digest"], "ok", "abide"],
            ["SKILL.md", second["digest"], "ok", "abide"],
            ["missing.md", second["digest"], "failed", "abide"],
        ])
    );
    let sum = |of: &str| list(&pdf["per_day"]).iter().map(|day| day[of].as_u64().unwrap()).sum::<u64>();
    assert_eq!([sum("count"), sum("failed")], [3, 1]);
    site.ok(&["reindex"]);
    assert_eq!(site.query(json!({ "skill_usage": {} })), usage);
    assert_has(&site.ok(&["view", "skills", "pdf"]), "missing.md");
}

#[test]
fn a_servers_uses_survive_its_removal() {
    let site = Site::with_moody(&[]);
    site.add_moody("idle", &[], &[]);
    for tool in ["moody_instance", "moody_fail", "moody_die", "never_heard", "environment"] {
        site.call(tool, json!({}));
    }
    site.ok(&["mcp", "remove", "moody"]);
    site.call("moody_instance", json!({}));

    let usage = site.query(json!({ "mcp_usage": {} }));

    let servers = &usage["servers"];
    assert_eq!(
        columns(servers, &["server", "configured"]),
        json!([["idle", true], ["moody", false], [null, false]])
    );
    let outcomes = |server: &Value| {
        list(&server["tools"])
            .iter()
            .map(|it| json!([it["tool"], columns(&it["uses"], &["outcome"])]))
            .collect::<Value>()
    };
    assert_eq!(
        list(servers).iter().map(outcomes).collect::<Value>(),
        json!([
            [],
            [["die", [["unknown"]]], ["fail", [["failed"]]], ["instance", [["ok"], ["failed"]]]],
            [["never_heard", [["failed"]]]],
        ])
    );
    site.ok(&["reindex"]);
    assert_eq!(site.query(json!({ "mcp_usage": {} })), usage);
    assert_has(&site.ok(&["view", "mcp"]), "moody (removed)");
}

#[test]
fn a_long_list_of_uses_is_paged_and_the_counts_stay_whole() {
    let site = Site::new();
    site.install(&site.skill("pdf", "Fold it."));
    site.reply(&"read {\"path\":\"pdf\"}\n".repeat(103));
    let page =
        |before: &Value| site.query(json!({ "skill_usage": { "before": before } }))["skills"][0].take();

    let newest = page(&Value::Null);
    let oldest = page(&newest["before"]);

    assert_eq!([list(&newest["uses"]).len(), list(&oldest["uses"]).len()], [100, 3]);
    assert_eq!((&oldest["before"], &oldest["per_day"]), (&Value::Null, &newest["per_day"]));
    assert!(oldest["uses"][2]["seq"].as_u64() < newest["uses"][0]["seq"].as_u64());
}

#[test]
fn no_cell_of_an_export_opens_as_a_formula() {
    let site = Site::new();
    site.install(&site.skill("pdf", "Fold it."));
    let parts = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "a,\"b\"\r\n=1", "a;=1"];
    parts.iter().for_each(|part| drop(site.read(&format!("pdf/{part}"))));
    site.call("=cmd|x", json!({}));
    let export = |what: &str, format: &str| site.run(&["view", what, "--export", format]).stdout;

    let lines: Vec<Value> =
        export("skills", "jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect();

    assert_eq!(lines.iter().map(|line| text(&line["part"])).collect::<Vec<_>>(), parts);
    assert_eq!(lines[0].get("server"), Some(&Value::Null));
    let cells =
        ["'=1+1", "'+1", "'-1", "'@SUM(A1)", "\"'\t=1\"", "' =1", "\"a,\"\"b\"\"\r\n=1\"", "\"a;=1\""];
    let row = |(it, cell): (&Value, &str)| {
        let (run, digest) = (text(&it["run"]), text(&it["digest"]));
        format!("skill,pdf,,{cell},{run},abide,{},{},{digest},failed\r\n", it["seq"], it["at_ms"])
    };
    let header = "kind,name,server,part,run,resident,seq,at_ms,digest,outcome\r\n";
    assert_eq!(
        export("skills", "csv"),
        header.to_owned() + &lines.iter().zip(cells).map(row).collect::<String>()
    );
    assert!(export("mcp", "csv").starts_with(&format!("{header}mcp,'=cmd|x,,,run_")));
}
