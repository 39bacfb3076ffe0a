//! A prompt goes on without what a withdrawn right had given.

use super::*;

/// It calls tools as it is told, and repeats nothing that they give.
fn discreet() -> Server {
    model::serve(|request| {
        match request.json()["messages"].as_array().unwrap().last().unwrap()["role"].as_str() {
            Some("tool") => model::say("Seen."),
            _ if request.text().contains("Write the summary now") => {
                model::say(&format!("Summary: {}", request.text().contains("plum")))
            }
            _ => model::obey(request),
        }
    })
}

fn next_prompt(site: &Site, run: &str) -> String {
    site.reply_of(&site.say_after(run, "And now?"));
    site.model.requests().pop().unwrap().text()
}

#[test]
fn a_page_is_left_out_once_its_grant_is_revoked_and_the_rest_stays() {
    let (mut site, web) = (Site::with(discreet()), Server::new(|_| page("plum")));
    site.put("a.txt", "quince");
    let grant = site.grant(&["fetch", &web.origin]);
    let run = site.say(&[get(&web.origin), r#"read {"path":"a.txt"}"#.into()].join("\n"));
    site.reply_of(&run);
    assert_has(&next_prompt(&site, &run), "plum");

    site.ok(&["grant", "revoke", &grant]);

    for _ in 0..2 {
        let prompt = next_prompt(&site, &run);
        assert!(!prompt.contains("plum") && prompt.contains("quince"), "{prompt}");
        assert_has(&prompt, "the right to read it has been withdrawn");
        site.restart();
    }
    let remarks = site.lines("remarked");
    assert_eq!(remarks.len(), 1);
    assert_has(
        &site.ok(&["view", "content", &text(&remarks[0]["text"])]),
        &format!("`fetch {}`", web.origin),
    );
    assert_has(&site.rounds(&*run).to_string(), "plum");
}

#[test]
fn files_instructions_memories_and_a_summary_of_them_go_with_their_rights() {
    let site = Site::with(discreet());
    site.put("a.txt", "plum");
    site.put("AGENTS.md", "Mind the medlar.");
    site.ok(&["memory", "add", "Dana grows damsons."]);
    let run = site.say(r#"read {"path":"a.txt"}"#);
    site.reply_of(&run);
    let conversation = site.rounds(&*run)["opening"]["conversation"].take();
    let compacting = site.host.socket().command(&json!({ "compact": { "conversation": conversation } }));
    site.reply_of(&text(&compacting["started"]["run"]));
    let held = ["Summary: true", "medlar", "damsons"];
    let before = next_prompt(&site, &run);
    held.iter().for_each(|part| assert_has(&before, part));

    for right in ["read", "recall"] {
        site.grant(&[right, "--deny"]);
    }

    let after = next_prompt(&site, &run);
    assert!(held.iter().chain(&["plum"]).all(|part| !after.contains(part)), "{after}");
    assert_has(&after, "Seen.");
}

#[test]
fn a_folders_files_and_the_signed_reasoning_about_them_go_within_the_same_run() {
    let (home, go_on) = (crate::bare_home(), Gate::default());
    let papers = home.scratch.path().canonicalize().unwrap().join("papers");
    std::fs::create_dir(&papers).unwrap();
    std::fs::write(papers.join("a.txt"), "plum").unwrap();
    let call = |id: &str, name: &str, input: Value| json!({ "type": "tool_use", "id": id, "name": name, "input": input });
    let thought = json!({ "type": "thinking", "thinking": "A stone fruit.", "signature": "sealed-over-it" });
    let model = model::script([
        model::anthropic(&[call("toolu_1", "read", json!({ "path": papers.join("a.txt") }))]),
        model::anthropic(&[thought, call("toolu_2", "read", json!({ "path": "." }))]).after(&go_on),
        model::anthropic(&[json!({ "type": "text", "text": "Done." })]),
    ]);
    let home = home.with_model("anthropic", &model);
    let site = Site { host: home.serve(), home, model };
    let grant = site.grant(&["folder_read", papers.to_str().unwrap()]);
    let run = site.say("Look.");
    assert_has(&site.model.request(1).text(), "plum");

    site.ok(&["grant", "revoke", &grant]);
    go_on.open();

    assert_eq!(site.reply_of(&run), "Done.");
    let prompt = site.model.request(2).text();
    assert!(["plum", "stone fruit", "sealed-over-it"].iter().all(|part| !prompt.contains(part)), "{prompt}");
}
