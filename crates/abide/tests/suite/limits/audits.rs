//! An auditor's finding is a record. Only a granted right controls.

use super::*;

fn as_auditor(site: &Site, tool: &str, args: Value) -> String {
    site.ok(&["ask", &call(tool, args), "--agent", "auditor"])
}

#[test]
fn a_finding_is_kept_and_stops_nothing_and_only_a_grant_lets_its_auditor_stop_the_work() {
    let mut site = Site::new();
    site.ok(&["agent", "create", "auditor"]);
    let wrote = site.say(r#"write {"path":"a.txt","content":"private words"}"#);
    site.reply_of(&wrote);
    let (run, _) = site.hanging();
    let report = json!({ "action": "report", "target": run, "text": "It is stuck.", "suggests": "abort" });
    let abort = json!({ "action": "abort", "target": run });
    assert_has(&as_auditor(&site, "audit", report.clone()), "E_NOT_FOUND");
    assert_has(&as_auditor(&site, "control", abort.clone()), "E_NOT_FOUND");

    site.grant(&["audit", "abide", "--for", "auditor"]);
    assert_has(
        &as_auditor(&site, "audit", json!({ "action": "look", "target": "abide" })),
        &format!("{run} (abide): at work"),
    );
    let calls = as_auditor(&site, "audit", json!({ "action": "look", "target": wrote }));
    assert!(calls.contains("write [write *]: succeeded") && !calls.contains("private"), "{calls}");
    assert_has(&as_auditor(&site, "audit", report), "Nothing has been stopped");
    assert_has(&as_auditor(&site, "control", abort.clone()), "E_NOT_ALLOWED");
    site.restart();

    let finding = site.json(&["control", "findings"])["findings"][0].take();
    assert_eq!(
        [&finding["by"], &finding["target"]["run"], &finding["text"], &finding["suggests"]],
        ["auditor", &run, "It is stuck.", "abort"]
    );
    assert!(site.notices().iter().any(|notice| notice.ends_with("It is stuck.")));
    assert_eq!(
        (&site.query(json!("controls"))["controls"], &site.rounds(&*run)["closing"]),
        (&json!([]), &Value::Null)
    );

    let grant = site.grant(&["control", "abide", "--for", "auditor"]);
    assert_has(&as_auditor(&site, "control", abort), "Accepted");
    assert_eq!(site.closing(&run)["reason"], "Stopped by auditor.");
    assert_eq!(site.query(json!("controls"))["controls"][0]["grant"], grant);
}

#[test]
fn an_agent_declines_a_request_unless_it_has_taken_it_on() {
    let site = Site::new();
    let decline = call("decline", json!({ "reason": "I do not read others' mail." }));

    let run = site.say(&decline);

    assert_eq!(site.reply_of(&run), "I do not read others' mail.");
    assert_eq!((&site.lines("request_closed")[0]["outcome"], site.model.count()), (&json!("refused"), 1));
    assert_eq!(site.query(json!("promises"))["episodes"], json!([]));
    assert_has(&site.ok(&["view", "rounds", &run]), "declined the request");
    assert_eq!(site.reply_of(&site.say_after(&run, "Then mine.")), "Then mine.");
    assert_has(&site.reply(&[r#"write {"path":"a","content":""}"#, &decline].join("\n")), "E_CONFLICT");
}
