//! Spoiled frames, and so spoiled settings, cron lines and searches, sent to a running host.
//! No sample has an address or a path that the host would go to.

use serde_json::json;
use testkit::{fuzz, http, model};

use crate::site::Site;

#[test]
fn no_frame_finds_a_bug_or_harms_the_store() {
    let site = Site::with(model::serve(|_| model::say("So.")));
    let run = site.say("Water the fern.");
    let rounds = site.host.socket().ended(&run);
    let (operation, conversation) = (&rounds["turns"][0]["operation"], &rounds["opening"]["conversation"]);
    let setting = |key, value| json!({ "set_setting": { "key": key, "value": value } });
    let schedule = json!({ "cron": "30 2 1-7,L * MON-FRI", "time_zone": "America/New_York", "starts": 4_000_000_000_000_i64 });
    let terms = json!({ "holder": "home", "right": "secret_proxy", "object": "KEY@https://*.a.example", "mode": "ask", "until": 5 });
    let commands = [
        setting("budget.background.usd", "$2.50"),
        setting("budget.episode.tokens", "1.5e6"),
        setting("isolation.require", "files, network"),
        setting("retrieval.memory", "text then text"),
        setting("time_zone", "Europe/Berlin"),
        json!({ "import_settings": { "toml": "cache.seconds = 5\n[agents.\"abide/\"]\nmodel.effort = 'low'\n" } }),
        json!({ "add_source": { "trigger": { "schedule": schedule }, "task": "Report.", "paused": true } }),
        json!({ "add_source": { "trigger": { "alarm": { "at": 4_000_000_000_000_i64 } }, "task": "Wake." } }),
        json!({ "grant": { "terms": terms } }),
        json!({ "remember": { "memories": [{ "id": "a", "text": "会议 at \"noon\"", "speaker": "Dana", "at": 5, "until": 9 }] } }),
        json!({ "say": { "text": "[image cas:0]\nhi", "images": ["R0lGODlhAQABAAAAACw="], "conversation": conversation } }),
        json!({ "control": { "target": { "attempt": { "operation": operation, "attempt": 1 } }, "action": "abort" } }),
        json!({ "control": { "target": { "task": "1.2" }, "action": "interrupt", "reason": "Why." } }),
        json!({ "create_agent": { "name": "abide/scout", "instructions": "Look." } }),
    ];
    let queries = [
        json!({ "rounds": { "run": run, "before": 2, "limit": 5 } }),
        json!({ "runs": { "search": "fern \"water\" OR 会议*", "before": 99, "limit": 5 } }),
        json!({ "search": { "text": "NEAR(noon 会议) -a", "limit": 5 } }),
        json!({ "ledger": { "kind": "run_ended", "before": 99 } }),
        json!({ "run_history": { "run": run, "after": 1 } }),
        json!({ "content": { "locator": site.lines("run_started")[0]["task"], "offset": 3 } }),
        json!({ "catalogue": { "search": "read a_file" } }),
        json!({ "usage_export": { "what": "skills", "format": "csv", "after": 1 } }),
        json!({ "memories": { "before": 5 } }),
    ];
    let bearer = format!("Bearer {}", site.host.token);

    for (route, samples) in [("/api/command", &commands[..]), ("/api/query", &queries[..])] {
        let samples: Vec<String> = samples.iter().map(ToString::to_string).collect();
        let send =
            |frame: &str| http::call("POST", &site.host.url(route), &[("authorization", &bearer)], frame);
        samples.iter().for_each(|sample| assert!(!send(sample).2.contains("not a wire frame"), "{sample}"));
        fuzz::each_text(&samples, 400, |frame| {
            let (status, _, answer) = send(frame);
            assert!(status < 500 && !answer.contains("a bug in Abide"), "{status} {answer}");
        });
    }

    for reading in ["status", "sources", "grants", "settings_export", "promises", "budgets"] {
        site.query(reading.into());
    }
    site.ok(&["verify"]);
}
