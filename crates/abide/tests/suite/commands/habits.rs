//! What a model types by habit works, and a refusal says what to ask for.

use super::*;

#[test]
fn a_command_has_bash_and_the_owners_name_and_time() {
    let site = Site::on(|home, serve| {
        std::fs::write(
            home.path.with_file_name(".gitconfig"),
            "[user]\n name = Dana \\\"D\\\" Ito\n email = dana@example.org\n",
        )
        .unwrap();
        serve.env("HOME", home.scratch.path());
    });
    site.set("time_zone", "Asia/Tokyo");

    let commit = "git init -q && git commit -q --allow-empty -m a && git log --format='%an <%ae>'";
    assert_eq!(
        site.reply(&exec(&format!("source /dev/null && date +%Z && {commit}"))),
        "JST\nDana \"D\" Ito <dana@example.org>\n"
    );
}

#[test]
#[ignore = "needs user namespaces"]
fn a_command_has_a_lasting_tmp_of_its_own() {
    let site = Site::new();
    let name = format!("/tmp/{}.txt", site.host.child.id());
    site.reply(&exec(&format!("echo kept > {name}")));
    assert_eq!(
        [exec(&format!("cat {name}")), format!("read {}", json!({ "path": name }))].map(|it| site.reply(&it)),
        ["kept\n"; 2]
    );
    assert!(!std::path::Path::new(&name).exists());
}

#[test]
fn programs_and_virtual_environments_on_the_owners_path_run() {
    let site = Site::on(|home, serve| {
        let owner = home.path.with_file_name("owner").display().to_string();
        shell(&format!(
            "mkdir -p {owner}/.local/bin; cd {owner}; echo private > notes; python3 -m venv --without-pip active; python3 -m venv --without-pip tools/tool
             echo 'print(1)' > $(echo active/lib/*/site-packages)/one.py; echo 'print(2)' > $(echo tools/tool/lib/*/site-packages)/two.py
             printf '#!{owner}/tools/tool/bin/python\\nimport two' > tools/tool/bin/two; chmod +x tools/tool/bin/two; ln -s {owner}/tools/tool/bin/two .local/bin"
        ));
        serve.env("PATH", format!("{owner}/active/bin:{owner}/.local/bin:/usr/bin:/bin"));
    });

    assert_eq!(site.reply(&exec("python -B -m one && two")), "1\n2\n");
    assert!(!site.reply(&exec("cat ../owner/notes")).contains("private"));
}

#[test]
fn a_refused_path_or_connection_is_named_with_what_to_ask_for() {
    for site in [Site::new(), Site::without_namespaces()] {
        let (papers, web) = (site.workspace.with_file_name("my papers"), Server::new(|_| page("page")));
        shell(&format!("mkdir '{0}'; touch '{0}/a.txt'", papers.display()));
        let said = |command: &str| site.reply(&exec(command));

        assert_has(
            &said("cat '../my papers/a.txt'"),
            &format!("ask the owner to grant `folder_read {}`", papers.display()),
        );
        site.grant(&["folder_read", papers.to_str().unwrap()]);
        assert_has(
            &said(&format!("touch '{}/b.txt'", papers.display())),
            "ask the owner to grant `folder_write ",
        );
        assert_has(&said(&format!("cat {}/token", site.path.display())), "Abide's home is closed");
        assert_has(&said("curl -s https://packages.invalid/"), r#"with "packages.invalid" in hosts"#);
        assert_has(&said("true <>/dev/tcp/db.invalid/5432"), r#"with "db.invalid" in hosts"#);
        assert_has(
            &said(&format!("curl -s {}", web.origin)),
            &format!(r#"with "{}" in hosts"#, host_of(&web)),
        );
        assert_eq!((said("cat missing /usr/missing; true").matches('[').count(), web.count()), (0, 0));
    }
}

#[test]
fn without_namespaces_commands_run_isolated_and_the_model_and_the_owner_are_told_what_is_missing() {
    let site = Site::without_namespaces();

    let said =
        site.reply(&exec(&format!("kill -0 {} || echo kept; touch /tmp/abide-test", site.host.child.id())));

    assert_has(&said, "kept\n");
    assert_has(&said, "use $TMPDIR");
    assert_has(&site.model.request(0).text(), "a command has no /tmp");
    let doctor = site.ok(&["doctor"]);
    ["Enforces files, network, processes", "Landlock ABI 4", "user namespaces"]
        .iter()
        .for_each(|part| assert_has(&doctor, part));
}

#[test]
fn a_first_run_says_what_this_machine_enforces() {
    let said = crate::bare_home()
        .run(&["init", "--api", "openai-chat", "--url", "http://127.0.0.1:9/v1", "--model", "m"])
        .stderr;

    assert_has(&said, "Commands run in builtin. Enforces files, network, processes");
}

#[test]
fn a_copy_of_a_skills_template_can_be_changed_and_the_skill_cannot() {
    let site = Site::new();
    let skill = site.workspace.with_file_name("letter").display().to_string();
    shell(&format!(
        "mkdir {skill}; cd {skill}; printf -- '---\\nname: letter\\ndescription: Letters.\\n---\\nCopy it.' > SKILL.md; echo Dear > template.txt"
    ));
    site.ok(&["skill", "install", &skill]);
    let folder = site
        .path
        .with_file_name("home-work/skills")
        .join(text(&site.json(&["skill", "list"])["skills"][0]["digest"]));

    let said = site.reply(&exec(&format!(
        "cp {0}/template.txt . && echo Dana >> template.txt; echo x >> {0}/template.txt",
        folder.display()
    )));

    assert_eq!(site.file("template.txt").unwrap(), "Dear\nDana\n", "{said}");
    assert_eq!(std::fs::read_to_string(folder.join("template.txt")).unwrap(), "Dear\n");
}

#[test]
fn the_service_outlasts_a_child_that_is_killed_for_memory_and_keeps_the_proxy() {
    let home = crate::bare_home();
    let mut print = home.command(&["service", "install", "--print"]);

    let unit = testkit::Outcome::of(
        print
            .env("HTTPS_PROXY", "http://proxy.invalid:3128")
            .env("SSL_CERT_FILE", "/etc/own.pem")
            .spawn()
            .unwrap(),
    )
    .stdout;

    ["OOMPolicy=continue", "\"HTTPS_PROXY=http://proxy.invalid:3128\"", "\"SSL_CERT_FILE=/etc/own.pem\""]
        .iter()
        .for_each(|part| assert_has(&unit, part));
    assert_eq!(Site::new().reply(&exec("cat /proc/self/oom_score_adj")), "500\n");
}

#[test]
#[ignore = "needs LibreOffice"]
fn libreoffice_converts_a_document() {
    for site in [Site::new(), Site::without_namespaces()] {
        std::fs::write(site.workspace.join("lease.docx"), crate::files::LEASE).unwrap();
        site.set("tools.wait_seconds", "120");

        let said = site.reply(&exec("soffice --headless --convert-to pdf lease.docx"));

        assert!(site.workspace.join("lease.pdf").exists(), "{said}");
        assert_has(&site.reply(r#"read {"path":"lease.pdf"}"#), "Lease");
    }
}
