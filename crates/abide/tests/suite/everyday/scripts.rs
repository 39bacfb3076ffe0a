//! A model's script makes many calls in one turn.

use super::*;

fn script(code: &str) -> String {
    tool("script", json!({ "code": code }))
}

#[test]
fn a_script_calls_tools_in_a_loop_and_each_call_is_recorded() {
    let site = Site::new();
    (1..=3).for_each(|number| site.put(&format!("{number}.txt"), &format!("{number}0")));

    let result = site.reply(&script(
        "let sum = 0;
         for (const n of [1, 2, 3]) sum += Number(await call('read', { path: `${n}.txt` }));
         call('write', { path: 'sum.txt', content: sum });
         try { call('workspace_instructions') } catch (error) { console.log(error.code) }
         return { sum };",
    ));

    assert_eq!((&*result, site.file("sum.txt").as_deref()), ("E_UNKNOWN_TOOL\n{\"sum\":60}", Some("60")));
    let tools: Vec<String> = site.lines("tool_called").iter().map(|line| text(&line["tool"])).collect();
    assert_eq!((tools.iter().filter(|tool| *tool == "read").count(), site.model.count()), (3, 2));
}

#[test]
fn a_scripts_calls_pass_the_same_grants_and_a_stop_ends_it() {
    let site = Site::new();
    site.ok(&["grant", "preset", "cautious"]);
    let run = site.say(&script("for (const path of ['a', 'b']) call('write', { path, content: 'x' })"));

    site.answer(&run, &["approve"]);
    site.host.socket().until(&json!("approvals"), |all| all.to_string().contains(r#"\"b\""#));
    site.ok(&["stop", &run]);

    assert_eq!(site.closing(&run)["completion"], "stopped");
    assert_eq!((site.file("a").as_deref(), site.file("b")), (Some("x"), None));
}

#[test]
fn a_script_that_fails_says_where_and_what_it_had_done() {
    let site = Site::new();

    let failed = site
        .reply(&script("console.log('begun');\ncall('write', { path: 'a', content: 'x' });\nrequire('fs');"));

    ["script.ts:3", "It had made 1 calls, which stand.", "begun"]
        .iter()
        .for_each(|part| assert_has(&failed, part));
    assert_has(&site.reply(&script("for (;;) {}")), "It had made 0 calls");
    assert_has(&site.reply(&script("let = ;")), "script.ts:1");
}
