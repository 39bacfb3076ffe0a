//! Finding, naming and exporting conversations, and saying something again.

use super::*;

impl Site {
    fn titles(&self, search: &[&str]) -> Vec<String> {
        let found = self.json(&[&["conversation", "list"], search].concat());
        list(&found["conversations"]).iter().map(|it| text(&it["title"])).collect()
    }

    fn resend(&self, run: &str, message: Option<&str>) -> String {
        let answer = self.host.socket().command(&json!({ "resend": { "run": run, "text": message } }));
        let run = text(&answer["started"]["run"]);
        self.reply_of(&run);
        run
    }
}

#[test]
fn a_conversation_is_renamed_pinned_found_and_exported() {
    let site = Site::new();
    let first = site.begun("Plan the trip");
    site.next(&first, &format!("By the Zugspitze\n{}", exec("echo summit")));
    let chat = site.chat_of(&first);
    site.begun("Tax return");
    assert_eq!(site.titles(&[]), ["Tax return", "Plan the trip"]);

    site.ok(&["conversation", "rename", &chat, " Alps\n2027 "]);
    site.ok(&["conversation", "pin", &chat]);

    assert_eq!(site.titles(&[]), ["Alps 2027", "Tax return"]);
    for words in ["ALPS", "zugsp", "2027 alps"] {
        assert_eq!(site.titles(&["--search", words]), ["Alps 2027"], "{words}");
    }
    assert_eq!(site.titles(&["--search", "\"*) OR"]), [""; 0]);
    assert_has(&site.ok(&["conversation", "list"]), &chat);
    let exported = site.ok(&["conversation", "export", &chat]);
    assert!(exported.starts_with("# Alps 2027\n\nTimes are in "), "{exported}");
    ["## You, ", "By the Zugspitze", "\n    exec echo summit\n"]
        .iter()
        .for_each(|it| assert_has(&exported, it));
    assert!(exported.ends_with("summit"), "{exported}");

    site.ok(&["conversation", "rename", &chat, ""]);
    site.ok(&["conversation", "unpin", &chat]);
    assert_eq!(site.titles(&[]), ["Tax return", "Plan the trip"]);
    assert_has(&site.fails(&["conversation", "rename", &chat, &"x".repeat(201)]), "200 characters");

    site.ok(&["conversation", "rename", &chat, "Quixotic"]);
    site.ok(&["forget", &chat, "--yes"]);
    assert_eq!(site.titles(&["--search", "quixotic"]), [""; 0]);
    assert_has(&site.fails(&["conversation", "export", &chat]), "erased");
}

#[test]
fn a_search_goes_on_page_by_page() {
    let site = Site::new();
    let runs = Vec::from_iter((0..53).map(|n| site.say(&format!("Invoice {n}"))));
    runs.iter().for_each(|run| _ = site.reply_of(run));

    let first = site.json(&["conversation", "list", "--search", "invoice"]);

    assert_eq!(
        (list(&first["conversations"]).len(), &first["conversations"][0]["excerpt"]),
        (50, &json!("Invoice 52"))
    );
    let rest = site.titles(&["--search", "invoice", "--before", &first["before"].to_string()]);
    assert_eq!(rest, ["Invoice 2", "Invoice 1", "Invoice 0"]);
}

#[test]
fn an_edited_message_takes_the_place_of_all_that_followed_it() {
    let site = Site::new();
    let first = site.begun("I like tea.");
    let second = site.say_after(&first, "Book Paris.");
    site.reply_of(&second);
    let asked = site.newest_request().text().to_owned();
    site.next(&first, "And a hotel.");

    let edited = site.resend(&second, Some("Book Rome."));

    let sent = site.newest_request().text().to_owned();
    assert!(sent.contains("I like tea.") && sent.contains("Book Rome."), "{sent}");
    assert!(!sent.contains("Paris") && !sent.contains("hotel") && !sent.contains("taken back"), "{sent}");
    let operation = &site.rounds(&*second)["turns"][0]["operation"];
    assert_eq!(site.query(json!({ "prompt": { "operation": operation } }))["body"], asked);

    site.resend(&edited, None);
    assert_eq!(site.newest_request().text().matches("Book Rome.").count(), 1);
    site.ok(&["reindex"]);
    let exported = site.ok(&["conversation", "export", &site.chat_of(&first)]);
    assert_eq!((exported.matches("Book Rome.").count(), exported.contains("Paris")), (2, false));
}

#[test]
fn the_model_is_told_what_a_run_that_was_taken_back_has_done() {
    let site = Site::new();
    site.put("a.txt", "a");
    let run =
        site.begun(&format!("{}\n{}", exec("echo paid >> bills"), tool("read", json!({ "path": "a.txt" }))));

    site.resend(&run, Some("Only look."));

    let sent = site.newest_request().text().to_owned();
    assert_has(&sent, "check before you repeat one:\\n- exec echo paid >> bills (succeeded)\"");
    let (active, _) = site.hanging();
    let refused = site.host.socket().command(&json!({ "resend": { "run": active } }));
    assert_eq!(refused["error"]["code"], "E_CONFLICT");
}

#[test]
fn a_queued_message_is_read_at_once_when_asked() {
    let site = Site::new();
    let (run, _) = site.hanging();
    site.shown(&run, "Well");
    site.say_after(&run, "Never mind.");

    site.host.socket().command(&json!({ "read_now": { "run": run } }));

    assert_eq!(site.reply_of(&run), "Never mind.");
    assert_has(&site.newest_request().text(), "Well");
}

#[test]
fn a_message_that_came_while_the_model_failed_has_a_try_of_its_own() {
    let go = testkit::Gate::default();
    let site =
        Site::with(model::script([model::error(401, "bad key").after(&go), model::say("Both, then.")]));
    let run = site.say("One thing.");
    site.model.request(0);

    site.say_after(&run, "And another.");
    go.open();

    assert_eq!(site.reply_of(&run), "Both, then.");
}

#[test]
fn a_notice_about_a_limit_goes_when_that_is_raised() {
    let site = Site::new();
    site.set("budget.day.calls", "1");
    site.closing(&site.say(&exec("true")));
    let about_it = || site.notices().iter().filter(|notice| notice.contains("limit of")).count();
    assert!(about_it() > 0, "{:?}", site.notices());

    site.set("budget.day.calls", "50");

    assert_eq!(about_it(), 0);
}
