//! A state folder of OpenClaw, with its jobs in SQLite or, as before, in files.

use super::*;

const CONFIG: &str = r#"{
  // This folder was copied from another machine.
  agents: { entries: {
    main: { workspace: '/home/someone/.openclaw/workspace', identity: { name: 'Pinch' } },
    books: { skills: ['ledger'] },
  } },
  gateway: { auth: { token: 'gateway-key-1' } },
  channels: { telegram: { botToken: '1234:bot-key-2' } },
  models: { providers: { acme: { apiKey: 'acme-key-3' }, far: { apiKey: { source: 'exec', id: 'x' } } } },
  mcp: { $include: './mcp.json5', servers: { old: { url: 'https://old.example/sse' } } },
}"#;
const SERVERS: &str = r#"{ servers: {
  tracker: { url: 'https://tracker.example/mcp', transport: 'streamable-http', requestTimeoutMs: 1500,
             headers: { Authorization: 'Bearer tracker-key-4' } },
  signed: { url: 'https://signed.example/mcp', transport: 'streamable-http', auth: 'oauth' },
} }"#;
const USER: &str = "# USER.md - About you

Write each wish like this:

```md
<!-- observed: YYYY-MM-DD | status: active -->
```

## Wishes

- **Pronouns:** _(if you like)_

<!-- observed: 2026-01-05 | status: superseded -->

- Write at length.

<!-- observed: 2026-03-02 | status: active -->

- Keep it short.
";
const MEMORY: &str = "---
tags: [home]
---
# MEMORY.md

## House

### Boiler

To restart it:

```sh
boiler --wake
```

**Spare parts:**
- A valve
  - in the shed
- A fuse

## Car

It is blue.
";

fn folder() -> Move {
    let files = [
        ("openclaw.json", CONFIG),
        ("mcp.json5", SERVERS),
        ("workspace/SOUL.md", "Be blunt.\n## About my human\nShe is ill.\n### Pills\nTwo.\n## Tone\nDry."),
        ("workspace/agents.md", "Ask before you buy."),
        ("workspace/IDENTITY.md", "- **Name:**\n  _(choose one)_\n"),
        ("workspace/USER.md", USER),
        ("workspace/MEMORY.md", MEMORY),
        ("workspace/memory/2026-03-14-trip.md", "## Morning\n\n- We booked the ferry.\n"),
        ("workspace/plans.txt", ""),
        ("workspace/skills/tide/SKILL.md", &skill("tide", "The workspace's.")),
        ("skills/tide/SKILL.md", &skill("tide", "The shared one.")),
        ("skills/ledger/SKILL.md", &skill("ledger", "Add up.")),
        ("workspace-books/SOUL.md", "Count twice."),
    ];
    Move::of("openclaw", &files)
}

fn job(id: &str, schedule: Value, payload: Value) -> Value {
    json!({ "id": id, "name": id, "enabled": true, "schedule": schedule, "payload": payload })
}

#[test]
fn a_copied_folder_comes_over() {
    let it = folder();

    let report = it.import(&[]);

    let told = [
        "Your name: Pinch\n\nBe blunt.\n## Tone\nDry.",
        "Ask before you buy.\n\n## About my human\nShe is ill.\n### Pills\nTwo.",
    ];
    assert_eq!(
        it.instructions(0),
        told.map(|told| format!("<!-- From OpenClaw -->\n{told}\n\n<!-- End of OpenClaw -->"))
    );
    let memories = it.memories();
    assert_eq!(
        texts(&memories, "text"),
        [
            "About the user > Wishes: Keep it short.",
            "Car: It is blue.",
            "House > Boiler > Spare parts: A fuse",
            "House > Boiler > Spare parts: A valve\n  - in the shed",
            "House > Boiler: To restart it:\n```sh\nboiler --wake\n```",
            "Morning: We booked the ferry.",
        ]
    );
    let diary: Vec<_> = memories.as_array().unwrap().iter().filter(|it| it["kind"] == "experience").collect();
    assert_eq!(texts(&json!(diary), "text"), ["Morning: We booked the ferry."]);
    assert_eq!(diary[0]["at"], 1_773_489_600_000_i64);
    assert_eq!(
        it.secrets(),
        ["ACME_API_KEY", "CHANNEL_TELEGRAM", "MCP_TRACKER_AUTHORIZATION", "TELEGRAM_BOT_TOKEN"]
    );
    assert_eq!(it.server("tracker")["timeout_seconds"], 2);
    report.says("new", "old", "at https://old.example");
    report.says("new", "signed", "once you have signed in");
    assert_eq!(it.skills(), ["ledger", "tide"]);
    assert!(it.home.ok(&["skill", "show", "tide"]).contains("The workspace's."));
    for (name, why) in [
        ("books", "an agent named books"),
        ("FAR_API_KEY", "a command supplies it"),
        ("IDENTITY.md", "not been filled in"),
        ("USER.md", "3 notes"),
        ("skills/tide", "comes first"),
        ("plans.txt", "Copy"),
    ] {
        report.says("left", name, why);
    }
}

#[test]
fn another_agent_comes_over_by_its_name() {
    let it = folder();
    let daily = |id| job(id, json!({ "kind": "cron", "expr": "0 8 * * *" }), json!({ "message": id }));
    let mut theirs = daily("audit");
    theirs["agentId"] = "books".into();
    it.put("cron/jobs.json", &json!({ "jobs": [daily("news"), theirs] }).to_string());

    it.import(&["--agent", "Books"]);

    let books = &it.home.query(json!("agents"))["agents"][1]["id"];
    assert!(it.instructions(1)[0].contains("Count twice.") && it.instructions(0) == ["", ""]);
    assert_eq!((it.sources().len(), &it.source("audit")["agent"]), (1, books));
    assert_eq!(it.skills(), ["ledger"]);
    assert_eq!(it.home.query(json!("skills"))["skills"][0]["shelf"], json!({ "agent": books }));
    let grants = it.home.ok(&["grant", "list", "--json"]);
    let grants: Value = serde_json::from_str(&grants).unwrap();
    let grant = grants["grants"].as_array().unwrap().iter().find(|it| it.to_string().contains("tracker"));
    assert!(grant.unwrap().to_string().contains(books.as_str().unwrap()));
}

#[test]
fn the_database_is_read_untouched_whether_or_not_it_is_in_use() {
    let it = Move::of("openclaw", &[("openclaw.json", "{}"), ("state/openclaw.sqlite", "")]);
    let database = rusqlite::Connection::open(it.folder.join("state/openclaw.sqlite")).unwrap();
    let tables = r#"PRAGMA journal_mode = WAL;
        CREATE TABLE cron_jobs (job_id, job_json);
        CREATE TABLE cron_job_scratch (job_id, content);
        CREATE TABLE config_machine_state (state_key, value_json);
        CREATE TABLE secret_store_entries (scope_kind, name, value, kind, deleted_at_ms);
        INSERT INTO cron_job_scratch VALUES ('pulse', '- Is the door shut?');
        INSERT INTO config_machine_state VALUES ('authProfiles.store', '{"profiles": {"a": {"provider": "acme", "key": "acme-key-3"}}}');
        INSERT INTO secret_store_entries VALUES ('team', 'WEATHER', 'weather-key-5', 'secret', NULL), ('team', 'GONE', 'gone-key-6', 'secret', 1);"#;
    database.execute_batch(tables).unwrap();
    let half_hourly = json!({ "kind": "every", "everyMs": 1_800_000, "anchorMs": 0 });
    let mut upkeep = job("tidy", half_hourly.clone(), json!({ "message": "Tidy." }));
    upkeep["declarationKey"] = "memory-core:tidy".into();
    for job in [
        job(
            "news",
            json!({ "kind": "cron", "expr": "0 5 8 * * 1-5", "tz": "Europe/Oslo" }),
            json!({ "message": "News." }),
        ),
        job(
            "call",
            json!({ "kind": "at", "at": "2100-01-01T00:00:00.000Z" }),
            json!({ "text": "Call Dana." }),
        ),
        job("pulse", half_hourly.clone(), json!({ "kind": "heartbeat" })),
        job("disk", half_hourly, json!({ "kind": "command", "argv": ["df"] })),
        upkeep,
    ] {
        database
            .execute("INSERT INTO cron_jobs VALUES (?1, ?2)", (job["id"].as_str(), job.to_string()))
            .unwrap();
    }
    let import = || {
        let (before, report) = (contents(&it.folder), it.import(&[]));
        assert!(contents(&it.folder) == before);
        report
    };

    let report = import();

    let news = &it.source("News.")["trigger"]["schedule"];
    assert_eq!((&news["cron"], &news["time_zone"]), (&json!("5 8 * * 1-5"), &json!("Europe/Oslo")));
    assert_eq!(it.source("Call Dana.")["trigger"]["alarm"]["at"], 4_102_444_800_000_i64);
    assert!(it.source("Is the door shut?")["paused"].is_string());
    assert_eq!(it.secrets(), ["ACME_API_KEY", "WEATHER"]);
    report.says("left", "disk", "command");
    report.says("left", "tidy", "upkeep");
    drop(database);
    import().says("here", "news", "");
    assert_eq!(it.sources().len(), 3);
}

#[test]
fn a_workspace_alone_comes_over_however_large() {
    let many: String = (0..1200).map(|number| format!("- Fact {number}\n")).collect();
    let files = [
        ("MEMORY.md", &*many),
        ("memory/long.md", &"长".repeat(12_000)),
        ("SOUL.md", "Be blunt."),
        ("AGENTS.md", &"Rule. ".repeat(12_000)),
        ("HEARTBEAT.md", "- Is the door shut?"),
    ];
    let it = Move::of("openclaw", &files);

    let report = it.import(&[]);

    report.says("new", "MEMORY.md", "1200 notes");
    report.says("new", "memory/", "notes");
    report.says("left", "AGENTS.md", "64 KiB");
    assert!(it.home.ok(&["memory", "search", "1199"]).contains("Fact 1199"));
    assert!(it.instructions(0)[0].contains("Be blunt."));
    assert!(it.source("door")["paused"].is_string());
}
