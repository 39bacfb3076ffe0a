//! A home of Hermes Agent.

use super::*;

const CONFIG: &str = r#"
# Edited by hand.
model: {default: small-1, api_key: not-needed}
voice: {record_key: ctrl+b}
Timezone: Asia/Tokyo
agent:
  system_prompt: Use metric units.
skills:
  disabled: [Old_Habit]
patient: &patient {timeout: 90}
MCP_Servers:
  My-Notes:
    <<: *patient
    command: cat
    args: ["${NOTES_MODE}"]
    env: {NOTES_TOKEN: "${NOTES_TOKEN}"}
  tracker: {url: "https://tracker.example/mcp", headers: {Authorization: "Bearer ${TRACKER_KEY}"}}
  asleep: {command: cat, enabled: no}
  narrow: {command: cat, tools: {exclude: [drop_table]}}
  leaky: {command: cat, args: [--api-key, arg-key-9917]}
  base: {command: cat, args: ["postgres://me:db-pass-31@db.example/x"]}
"#;

#[test]
fn a_home_comes_over_as_it_was_saved() {
    let files = [
        ("Config.yaml", CONFIG),
        (
            ".env",
            "# Keys\n\nexport NOTES_TOKEN=a$b'c-1234 # mine\nNOTES_MODE=read only\nSHOP_KEY=\"shop$key-88\"\n",
        ),
        (
            "auth.json",
            r#"{"credential_pool": {"acme": [{"auth_type": "api_key", "access_token": "acme-key-404"}], "nous": [{"auth_type": "oauth"}]}}"#,
        ),
        ("soul.md", "You are Wren. Not a$b'c-1234, nor shop$key-88.\n"),
        ("Memories/memory.md", "Bins go out on Monday.\n\nGlass is monthly.\n§\nThe van is blue.\n"),
        ("Memories/USER.md", "Mira lives in Leipzig.\n"),
        ("skills/home/tide/skill.md", &skill("tide", "The new way.")),
        ("skills/.archive/tide/SKILL.md", &skill("tide", "The old way.")),
        ("skills/old-habit/SKILL.md", &skill("old-habit", "No.")),
        ("skills/stock/SKILL.md", &skill("stock", "No.")),
        ("skills/torn/SKILL.md", "No front matter."),
        ("skills/.bundled_manifest", "stock:00ff\n"),
        ("profiles/work/SOUL.md", "Another."),
    ];
    let it = Move::of("hermes", &[]);
    files.iter().for_each(|(path, text)| it.put(path, &format!("\u{feff}{}", text.replace('\n', "\r\n"))));

    let report = it.import(&[]);

    let told = "You are Wren. Not [secret NOTES_TOKEN], nor [secret SHOP_KEY].";
    let [public, own] = it.instructions(0);
    assert!(public.contains(told) && own.contains("Use metric units."), "{public}{own}");
    assert_eq!(
        texts(&it.memories(), "text"),
        [
            "About the user: Mira lives in Leipzig.",
            "Bins go out on Monday.\n\nGlass is monthly.",
            "The van is blue."
        ]
    );
    assert_eq!(it.secrets(), ["ACME_API_KEY", "NOTES_TOKEN", "SHOP_KEY"]);
    assert_eq!(it.skills(), ["tide"]);
    assert!(it.home.ok(&["skill", "show", "tide"]).contains("The new way."));
    let notes = it.server("mynotes");
    assert_eq!(notes["transport"]["stdio"]["command"][1], "read only");
    assert_eq!(notes["transport"]["stdio"]["env"], json!({ "NOTES_TOKEN": "${NOTES_TOKEN}" }));
    assert_eq!(notes["timeout_seconds"], 90);
    assert_eq!(it.server("narrow")["except"], json!(["drop_table"]));
    report.says("new", "tracker", "set the secret TRACKER_KEY");
    for (name, why) in [
        ("asleep", "turned off"),
        ("leaky", "among its arguments"),
        ("base", "among its arguments"),
        ("old-habit", "turned off"),
        ("stock", "came with Hermes"),
        ("skills/torn", "must begin"),
        ("nous", "OAuth"),
        ("MODEL_API_KEY", "too plain"),
        ("work", "another agent"),
        ("small-1", "Add a model yourself"),
    ] {
        report.says("left", name, why);
    }
}

#[test]
fn jobs_keep_their_times() {
    let every = |minutes: u32| json!({ "kind": "interval", "minutes": minutes });
    let schedules = [
        ("weekdays", json!({ "kind": "cron", "expr": "30 9 * * 1-5 0" }), Some("30 9 * * 1-5")),
        ("quarter", every(15), Some("5-59/15 * * * *")),
        ("hourly", every(60), Some("20 * * * *")),
        ("twice", every(720), Some("20 1-23/12 * * *")),
        ("daily", every(1440), Some("20 13 * * *")),
        ("weekly", every(10_080), Some("20 13 * * 2")),
        ("odd", every(45), None),
        ("never", every(0), None),
    ];
    let job = |name: &str, schedule: &Value| json!({ "id": name, "name": name, "prompt": "Look.", "schedule": schedule, "next_run_at": "2030-01-01T04:20:00+00:00" });
    let mut jobs: Vec<_> = schedules.iter().map(|(name, schedule, _)| job(name, schedule)).collect();
    jobs.extend([
        job("past", &json!({ "kind": "once", "run_at": "2020-01-01T09:00:00+01:00" })),
        json!({ "id": "later", "skills": ["tide"], "deliver": "telegram", "schedule": { "kind": "once", "run_at": "2100-01-01T09:00:00" } }),
        json!({ "id": "disk", "script": "disk.sh", "schedule": every(60) }),
    ]);
    let it = Move::of("hermes", &[("config.yaml", "timezone: Asia/Tokyo")]);
    it.put("cron/jobs.json", &json!({ "jobs": jobs }).to_string());

    let report = it.import(&[]);

    for (name, _, cron) in schedules {
        let Some(cron) = cron else {
            report.says("left", name, "No cron line");
            continue;
        };
        let schedule = &it.source(&format!("job {name})"))["trigger"]["schedule"];
        assert_eq!((&schedule["cron"], &schedule["time_zone"]), (&json!(cron), &json!("Asia/Tokyo")));
    }
    assert_eq!(it.source("Use the skill tide.")["trigger"]["alarm"]["at"], 4_102_444_800_000_i64);
    assert!(it.sources().iter().all(|source| source["paused"].is_string()));
    report.says("new", "later", "without its recipient");
    report.says("left", "past", "has passed");
    report.says("left", "disk", "script");
}
