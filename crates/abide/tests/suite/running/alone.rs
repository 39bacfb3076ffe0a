//! One thing fails. The owner is told, and all else goes on.

use testkit::{media, telegram};

use super::*;

impl Site {
    #[track_caller]
    fn is_told(&self, words: &str) {
        let has =
            |status: &Value| list(&status["notices"]).iter().any(|it| text(&it["text"]).contains(words));
        self.host.socket().until(&json!("status"), has);
        assert_has(&self.ok(&["status"]), words);
    }
}

#[test]
fn a_run_that_had_only_an_image_does_not_trouble_learning() {
    let (home, file) = (crate::home(&model::serve(|_| model::say("A dot."))), "dot.png");
    home.ok(&["model", "vision", "scripted", "on"]);
    std::fs::write(scratch(&home, file), media::png(1, 1)).unwrap();

    assert_eq!(home.ok(&["ask", "--image", file, "What is this?"]), "A dot.");
    home.ok(&["config", "set", "learning.level", "low"]);

    assert_eq!(home.ok(&["ask", "hi"]), "A dot.");
    assert_eq!(home.query(json!("status"))["notices"], json!([]));
}

#[test]
fn a_schedule_that_cannot_be_read_is_parked_and_fires_once_it_is_mended() {
    let mut site = Site::new();
    let id = site.ok(&["schedule", "add", "Water the plants", "--cron", "0 0 1 1 *"]);
    site.tamper("UPDATE sources SET next_at = 1, \"trigger\" = 'x' || \"trigger\"");

    site.is_told("Abide could not");
    assert_eq!(site.reply("hi"), "hi");
    assert!(site.notices().iter().any(|it| it.contains(&id)), "{:?}", site.notices());

    site.tamper("UPDATE sources SET \"trigger\" = substr(\"trigger\", 2)");
    site.model.until(|all| all.iter().any(|it| it.text().contains("Water the plants")));
    assert!(!site.notices().iter().any(|it| it.contains("tried again by itself")), "{:?}", site.notices());
}

#[test]
fn an_operation_that_cannot_be_read_holds_up_only_its_own_run() {
    let mut site = Site::new();
    let (_, operation) = site.hanging();
    site.tamper(&format!("UPDATE operations SET plan = '{{' WHERE id = '{operation}'"));

    site.is_told(&format!("Abide could not read the operation {operation}"));
    assert_eq!(site.reply("hi"), "hi");
}

#[test]
fn a_line_that_a_list_cannot_take_is_still_recorded() {
    let mut site = Site::new();
    site.reply("first");
    site.tamper("UPDATE view_costs SET cost = '['");

    assert_eq!(site.reply("second"), "second");
    site.host.socket().until(&json!({ "ledger": { "kind": "owner_told" } }), |it| it["lines"][0].is_object());

    site.ok(&["reindex"]);
    site.host.socket().until(&json!("status"), |status| status["notices"] == json!([]));
    assert_eq!(site.status()["today"]["calls"], 2);
}

#[test]
fn a_channel_of_an_unknown_kind_keeps_nothing_else_from_starting() {
    let (mut site, chat, hook) = (Site::new(), telegram::Telegram::start(), Server::new(|_| page("")));
    add_webhook(&site, &hook);
    site.pipe(&["channel", "add", "telegram", "--url", &chat.server.origin], telegram::TOKEN);
    site.kill();
    site.set("backup.folder", &scratch(&site, "backups"));
    site.tamper("UPDATE channels SET kind = 'pigeon' WHERE kind = 'webhook'");

    site.is_told("Abide could not start the listener of webhook");
    site.host.socket().until(&json!({ "ledger": { "kind": "backed_up" } }), |it| it["lines"][0].is_object());
    chat.say(7, "hello");
    chat.drained();
}

#[test]
fn a_result_that_cannot_be_filed_still_ends_its_operation() {
    let mut site = Site::new();
    site.put("a.txt", "poison");
    site.tamper(
        "CREATE TRIGGER picky BEFORE INSERT ON content WHEN new.text LIKE '%poison%' BEGIN SELECT raise(ABORT, 'no'); END",
    );

    assert_has(&site.reply(r#"read {"path":"a.txt"}"#), "Its result could not be recorded");
    site.is_told("has ended");
}
