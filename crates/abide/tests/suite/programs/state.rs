use serde_json::json;

use super::example;
use crate::site::{Site, assert_has, call};

const FIRST: &str = r#"/** @state tally */ export type Tally = Record<string, number>;
/** @managed bump @expose model */
export function bump(_: {}, host: any): number {
  const n = (host.state("tally")?.["a.txt"] ?? 0) + 1;
  host.save("tally", { "a.txt": n });
  return n;
}"#;

#[test]
fn state_is_converted_with_its_program_or_not_at_all() {
    let site = Site::new();
    site.put("a.txt", "1\n2\n\n3\n");
    site.adopt("tally.ts", FIRST);
    site.function("bump", json!({}));
    let next = std::fs::read_to_string(example("tally.ts")).unwrap();

    for (broken, why) in [
        (next.replace("return { files: old.value };", "throw new Error('no');"), "could not be converted"),
        (next.replace("{ files: old.value }", "old.value"), "does not fit"),
        (next.replace("@convert tally", ""), "@convert tally"),
    ] {
        assert_has(&site.fails(&["program", "adopt", &site.source("tally.ts", &broken)]), why);
    }
    assert_eq!(site.function("bump", json!({})), 2);

    site.adopt("tally.ts", &next);
    assert_eq!(site.function("tally", json!({ "path": "a.txt" })), json!({ "lines": 3, "more": 1 }));
    site.ok(&["program", "state", "tally-settings", r#"{"blank":true}"#]);
    assert_eq!(site.function("tally", json!({ "path": "a.txt" })), json!({ "lines": 4, "more": 1 }));
    assert_has(&site.fails(&["program", "rollback"]), "saved as version 2");
}

#[test]
fn a_change_of_scope_leaves_no_value_behind() {
    let site = Site::new();
    site.adopt("tally.ts", FIRST);
    site.function("bump", json!({}));
    let next = site.source("tally.ts", &FIRST.replace("@state tally", "@state tally @scope mind"));

    assert_has(&site.fails(&["program", "adopt", &next]), "another scope would lose it");

    site.ok(&["program", "state", "tally", "null"]);
    site.ok(&["program", "adopt", &next]);
    assert_eq!(site.function("bump", json!({})), 1);
}

#[test]
fn calls_side_by_side_lose_no_change() {
    let site = Site::new();
    site.adopt("tally.ts", FIRST);

    site.reply(&vec![call("bump", json!({})); 8].join("\n"));

    assert_eq!(site.function("bump", json!({})), 9);
}

#[test]
fn the_declaration_says_who_sees_and_who_edits() {
    let site = Site::new();
    let source = r#"/** @state mood @scope mind @visibility private */ export type Mood = string;
    /** @state motto @edit owner */ export type Motto = string;
    export default (c: any, host: any) => {
      const [key, value] = c.inputs[0].text.split("=");
      const scope = key === "mood" ? "mind" : "agent";
      return { state: value ? [{ scope, key, value: JSON.parse(value) }] : [], outputs: [String(host.state(scope, key))], next: { finish: "done" } };
    };"#;
    site.adopt("main.ts", source);
    site.ok(&["agent", "create", "abide/other"]);

    site.reply(r#"mood="sulky""#);
    site.ok(&["program", "state", "motto", r#""Onward""#]);

    assert_eq!(
        (site.reply("motto"), site.ok(&["ask", "mood", "--agent", "abide/other"])),
        ("Onward".into(), "null".into())
    );
    assert!(!site.ok(&["program", "state", "--json"]).contains("sulky"));
    assert_has(&site.fails(&["program", "state", "mood", r#""glad""#]), "may not edit");
    assert_has(&site.fails(&["program", "state", "motto", "7"]), "does not fit");
    assert_has(&site.fails(&["ask", r#"motto="Mine""#]), "may not edit");
    assert_has(&site.fails(&["ask", "mood=7"]), "does not fit");
}

#[test]
fn calls_that_share_state_take_turns_and_each_acts_once_on_what_it_has_read() {
    let site = Site::new();
    let source = r#"/** @state last */
export type Last = number;
/** @managed next @expose model @needs write */
export function next(_: {}, host: any): number {
  const number = (host.state("last") ?? 0) + 1;
  host.call("write", { path: "numbers.txt", content: `${number}\n`, append: true });
  host.save("last", number);
  return number;
}"#;
    site.adopt("next.ts", source);

    let said = site.reply(&vec![call("next", json!({})); 5].join("\n"));

    assert_eq!((&*said, site.file("numbers.txt").unwrap()), ("1\n2\n3\n4\n5", "1\n2\n3\n4\n5\n".into()));
}
