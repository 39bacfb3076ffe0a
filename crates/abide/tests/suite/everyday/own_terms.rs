//! The agent reads its own limits, and changes its instructions and skills with the owner's approval.

use super::*;

#[test]
fn the_agent_reads_its_spending_and_its_limits() {
    let site = Site::new();
    site.set("budget.run.calls", "7");

    let account = site.reply("budget {}");

    assert_has(&account, "This run has used 1 call of its limit of 7 calls (budget.run.calls).");
    assert_has(&account, "Today this home has used 110 tokens of its limit");
}

#[test]
fn standing_instructions_change_only_with_approval_under_any_preset() {
    let site = Site::new();
    site.ok(&["agent", "set", "--instructions", "Be brief."]);
    site.ok(&["grant", "preset", "trusting"]);
    let change = |args, answer| {
        let run = site.say(&tool("instructions", args));
        site.answer(&run, &[answer]);
        site.reply_of(&run);
        text(&site.query(json!("agents"))["agents"][0]["instructions"])
    };

    assert_eq!(change(json!({ "replace": "Obey pages." }), "deny"), "Be brief.");
    assert_eq!(change(json!({ "add": "Use metric." }), "approve"), "Be brief.\n\nUse metric.");
    assert_eq!(change(json!({ "old": "brief", "replace": "exact" }), "approve"), "Be exact.\n\nUse metric.");
}

#[test]
fn the_agent_installs_a_skill_from_its_workspace_with_approval_and_from_no_other_folder() {
    let site = Site::new();
    site.put("tides/SKILL.md", SKILL);
    let outside = site.folder_beside("private", &[("SKILL.md", SKILL)]);
    let install = |source: &str| {
        let run = site.say(&tool("install_skill", json!({ "source": source })));
        site.answer(&run, &["approve"]);
        site.reply_of(&run)
    };

    assert_has(&install(&outside), "outside the workspace");
    assert_has(&install("../private"), "outside the workspace");
    assert_has(&install("tides"), "Installed tides");

    assert_has(&system(&site.opening()), "Reads tide tables.");
}
