//! What the catalogue shows, and what it costs a prompt.

use super::*;

#[test]
fn registered_configured_allowed_and_working_are_shown_apart() {
    let site = Site::new();
    site.pipe(&["secret", "set", "TRACKER"], "value-1234");
    site.add_moody("moody", &["--env", "LOGIN=${TRACKER}"], &[]);
    let facts = || {
        let it = site.entry("moody_echo");
        json!([it["registered"].is_number(), it["configured"], it["allowed"], it["last_worked"].is_number()])
    };
    assert_eq!(facts(), json!([true, true, "allow", false]));

    site.call("moody_echo", json!({ "text": "hi" }));
    assert_eq!(facts(), json!([true, true, "allow", true]));

    site.ok(&["secret", "revoke", "TRACKER"]);
    assert_eq!(facts(), json!([true, false, "allow", true]));
    assert_has(&site.describe(json!({ "name": "moody" })), "moody_echo (not set up): Does echo.");

    let grants = site.query(json!("grants"));
    site.ok(&["grant", "revoke", &text(&list(&grants["grants"]).last().unwrap()["id"])]);
    assert_eq!(facts(), json!([true, false, null, true]));
    assert_has(&site.call("moody_echo", json!({})), "E_NOT_ALLOWED");
}

#[test]
fn built_in_tools_follow_the_grants_and_are_found_by_words() {
    let site = Site::new();
    site.ok(&["grant", "preset", "cautious"]);

    assert_eq!([&site.entry("read")["allowed"], &site.entry("exec")["allowed"]], ["allow", "ask"]);
    assert_eq!(["send_file", "search"].map(|name| site.entry(name)["configured"].take()), [true, false]);
    assert!(site.ok(&["catalogue", "reminders"]).lines().nth(1).unwrap().starts_with("alarm "));
    assert!(site.describe(json!({ "search": "reminder" })).starts_with("alarm (asks the owner): "));
}
