//! The prompt says where the agent is, and only grows.

use super::*;

#[test]
fn the_prompt_has_the_time_the_place_and_only_tools_that_can_be_used() {
    let site = Site::new();
    site.set("time_zone", "Asia/Tokyo");
    site.put("CLAUDE.md", "Use tabs.");
    site.put("notes/plan.txt", "");
    let today = || {
        jiff::Timestamp::now()
            .to_zoned_datetime(jiff::tz::TimeZone::get("Asia/Tokyo").unwrap())
            .strftime("[%A %Y-%m-%d %H:")
            .to_string()
    };

    let (before, request, after) = (today(), site.opening(), today());

    let said = text(&request.json()["messages"][1]["content"]);
    assert!((said.starts_with(&before) || said.starts_with(&after)) && said.ends_with("]\nhi"), "{said}");
    let told = [
        "Asia/Tokyo",
        site.workspace.to_str().unwrap(),
        "notes/plan.txt",
        "Use tabs.",
        "your owner, in a terminal",
        "which asks the owner",
    ];
    told.iter().for_each(|part| assert_has(&system(&request), part));
    let tools = offered(&request);
    assert!(
        ["alarm", "schedule", "sources", "remember", "recall", "grep", "script"]
            .iter()
            .all(|it| tools.contains(&it.to_string()))
    );
    assert!(
        ["signal", "search", "send_file", "call"].iter().all(|it| !tools.contains(&it.to_string())),
        "{tools:?}"
    );

    site.ok(&["agent", "create", "ada"]);
    site.ok(&["grant", "revoke", &site.preset_grant("exec")]);
    let tools = offered(&site.opening());
    assert!(tools.contains(&"signal".into()) && !tools.contains(&"exec".into()), "{tools:?}");
}

#[test]
fn each_request_begins_with_the_bytes_of_the_one_before_whatever_changes() {
    for style in ["native", "json"] {
        let site = Site::new();
        site.ok(&["model", "set", "scripted", "--tools", style]);
        site.ok(&["agent", "set", "--instructions", "Answer in French."]);
        let skill = site.folder_beside("tides", &[("SKILL.md", SKILL)]);
        let (old, run) = (site.ok(&["memory", "add", "I live in Leeds."]), site.begun("hi"));
        let changes: [(&dyn Fn(), &str); 7] = [
            (&|| _ = site.ok(&["agent", "set", "--instructions", "Answer in Dutch."]), "Answer in Dutch."),
            (&|| site.put("AGENTS.md", "Use spaces."), "Use spaces."),
            (
                &|| _ = site.ok(&["skill", "install", &skill]),
                if style == "json" { "again" } else { "Reads tide tables." },
            ),
            (&|| _ = site.ok(&["memory", "add", "I am vegetarian."]), "I am vegetarian."),
            (&|| _ = site.ok(&["memory", "revise", &old, "I live in Porto."]), "I live in Porto."),
            (
                &|| _ = site.ok(&["memory", "revise", &old, "--profile", "off"]),
                &format!("Gone: {}", if style == "json" { "I live in Porto." } else { &old }),
            ),
            (&|| site.put("new.txt", ""), "new.txt"),
        ];

        // The JSON style's schema is a grammar for the next reply, and no part of the prompt.
        let newest = || {
            let request = site.newest_request();
            request.text().replacen(
                &format!(r#""response_format":{},"#, request.json()["response_format"]),
                "",
                1,
            )
        };

        for (change, told) in changes {
            let before = newest();
            change();
            site.next(&run, "again");

            let now = newest();
            let added =
                now.strip_prefix(before.trim_end_matches("]}")).unwrap_or_else(|| panic!("{before}\n{now}"));
            assert_has(added, told);
        }
    }
}

#[test]
fn a_withdrawn_right_takes_what_it_covered_out_of_the_prompt() {
    let site = Site::new();
    site.put("AGENTS.md", "The gate code is 4471.");
    site.ok(&["memory", "add", "I am vegetarian."]);
    let run = site.begun("hi");

    for (right, told) in [("read", "4471"), ("recall", "vegetarian")] {
        assert_has(&site.newest_request().text(), told);
        site.ok(&["grant", "revoke", &site.preset_grant(right)]);
        site.next(&run, "again");
        assert!(!site.newest_request().text().contains(told));
    }
}

#[test]
fn a_reminder_is_set_by_the_words_for_its_time_and_only_once() {
    let site = Site::new();
    site.set("time_zone", "America/New_York");
    let remind = tool("alarm", json!({ "at": "Tomorrow at 9am", "task": "Call the dentist" }));

    let (set, again) = (site.reply(&remind), site.reply(&remind));

    assert!(set.contains(" 09:00:00 E") && again.starts_with("That is set already."), "{set}\n{again}");
    assert_eq!(list(&site.query(json!("sources"))["sources"]).len(), 1);
    assert_has(&site.reply(&tool("alarm", json!({ "at": "tomorrow", "task": "x" }))), "\"tomorrow 08:00\"");
    assert_has(
        &site.reply(&tool("sources", json!({ "action": "remove", "source": "dentist" }))),
        &id_in(&set, "source_"),
    );
}
