//! A value goes where it was granted, and is seen nowhere.

use std::path::Path;

use testkit::http;

use super::*;

/// The part that is looked for, so that a leak of half a value is found too.
const MARK: &str = "Zq7MARKED";
const VALUE: &str =
    "sk_Zq7MARKED/4f9+aa*0123456789abcdefghijklmnopqrstuvwxyz-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

fn store(site: &Site, name: &str, value: &str) {
    let outcome = site.pipe(&["secret", "set", name], value);
    assert_eq!(outcome.code, Some(0), "{outcome:?}");
}

fn with_key(url: &str) -> String {
    format!("fetch {}", json!({ "url": url, "secret": { "name": "key", "prefix": "Bearer " } }))
}

/// A server that echoes the header, and may be sent `KEY`.
fn echo(site: &Site) -> Server {
    let web = Server::new(|request| {
        let header = request.headers.get("authorization").map_or("nothing", String::as_str);
        Response::new(200, "text/html").send(format!("<p>{} got {header}</p>", "word ".repeat(30)))
    });
    site.grant(&["fetch", &web.origin]);
    site.grant(&["secret_proxy", &format!("KEY@{}", web.origin)]);
    web
}

fn assert_unmarked(path: &Path) {
    if path.is_dir() {
        return path.read_dir().unwrap().for_each(|entry| assert_unmarked(&entry.unwrap().path()));
    }
    let bytes = std::fs::read(path).unwrap();
    assert!(!bytes.windows(MARK.len()).any(|part| part == MARK.as_bytes()), "it is in {}", path.display());
}

#[test]
#[cfg(target_os = "linux")]
fn an_echoed_secret_is_in_no_file_prompt_log_or_answer() {
    let model = model::serve(|request| match model::last_text(request).split_once("fail ") {
        Some((_, padding)) => model::error(401, &format!("{padding} {}", request.headers["authorization"])),
        None => model::obey(request),
    });
    let home = crate::home(&model);
    let mut serve = std::process::Command::new("sh");
    serve.args(["-c", r#"exec "$0" serve 2>"$ABIDE_HOME/serve.log""#, env!("CARGO_BIN_EXE_abide")]);
    serve.env("ABIDE_HOME", &home.path).env("RUST_LOG", "trace").stdout(std::process::Stdio::piped());
    let site = Site { host: home.start(serve), home, model };
    store(&site, "KEY", VALUE);
    let url = format!("{}/v1", site.model.origin);
    site.ok(&[
        "model",
        "add",
        "scripted",
        "--api",
        "openai-chat",
        "--url",
        &url,
        "--model",
        "scripted",
        "--secret",
        "KEY",
    ]);
    site.grant(&["secret_release", "KEY"]);
    let web = echo(&site);
    let released =
        |command: &str| format!("exec {}", json!({ "command": command, "secrets": ["KEY"], "timeout": 1 }));

    let mut messages = vec![
        released(r#"echo "$KEY"; echo "$KEY" >&2; echo "$KEY" >kept; exit 3"#),
        released(r#"echo "$KEY"; sleep 600"#),
        released(r#"yes "$KEY" | head -n 50000"#),
        r#"read {"path":"kept"}"#.into(),
        with_key(&web.origin),
        format!("my key is {VALUE}"),
    ];
    // Somewhere among these lengths an error is cut short in the middle of the key.
    messages.extend((0..12).map(|length| format!("fail {}", "x".repeat(length * 50))));
    let mut told = String::new();
    for (index, message) in messages.iter().enumerate() {
        let outcome = site.run(&["ask", message, "--json"]);
        let run = text(&outcome.json()["run"]);
        assert!(
            index > 6 || outcome.stdout.contains("[secret") || outcome.stdout.contains("[key]"),
            "{outcome:?}"
        );
        told += &format!("{outcome:?}{}{}", site.rounds(&*run), site.ok(&["view", "rounds", &run]));
    }

    assert_eq!(web.request(0).headers["authorization"], format!("Bearer {VALUE}"));
    for args in [
        &["secret", "list"][..],
        &["secret", "audit"],
        &["config", "export"],
        &["model", "list"],
        &["doctor"],
    ] {
        told += &site.ok(args);
    }
    told.extend(site.model.requests().iter().map(Request::text));
    assert_eq!(told.find(MARK).map(|at| told[at..].chars().take(200).collect::<String>()), None);
    assert_unmarked(&site.path);
}

#[test]
#[cfg(target_os = "linux")]
fn only_the_command_that_names_a_granted_secret_gets_it() {
    let site = Site::new();
    store(&site, "KEY", VALUE);
    let released =
        format!("exec {}", json!({ "command": "echo ${#KEY}; echo \"$KEY\" | base64", "secrets": ["KEY"] }));
    echo(&site);
    assert_has(&site.reply(&released), "ask the owner to grant `secret_release KEY`");
    assert_eq!(site.query(json!("secrets"))["uses"], json!([]));

    site.grant(&["secret_release", "key"]);

    assert_eq!(site.reply(&released), format!("{}\n[secret KEY]Cg==\n", VALUE.len()));
    assert_eq!(site.reply(&exec("echo ${#KEY}")), "0\n");
    let uses = site.query(json!("secrets"))["uses"].take();
    assert_eq!(
        (&uses[0]["receiver"], &uses[0]["target"], &uses[1]),
        (&json!("exec"), &json!("process"), &Value::Null)
    );
}

#[test]
fn a_secret_cut_across_the_pieces_of_a_stream_is_never_shown() {
    let (first, rest) = VALUE.split_at(14);
    let second_piece = Gate::default();
    let reply = unfinished(&format!("It is {first}")).wait(&second_piece);
    let site = Site::with(model::script([reply
        .event(&model::delta(json!({ "content": format!("{rest}, or {first}") })))
        .hang(&Gate::default())]));
    store(&site, "KEY", VALUE);
    let run = site.say("go");
    assert_eq!(site.shown(&run, "It is"), "It is ");

    second_piece.open();

    assert_eq!(site.shown(&run, ", or"), "It is [secret KEY], or ");
    site.ok(&["stop", &run]);
    assert_unmarked(&site.path);
}

#[test]
fn use_by_proxy_is_for_one_origin_and_follows_no_redirect_elsewhere() {
    let site = Site::new();
    store(&site, "KEY", VALUE);
    let target = echo(&site);
    let location = target.origin.clone();
    let first = Server::new(move |_| Response::new(307, "text/plain").header("location", &location));
    site.grant(&["fetch", &first.origin]);
    assert_has(&site.reply(&with_key(&first.origin)), "ask the owner to grant `secret_proxy");
    assert_eq!(first.requests().len(), 0);

    site.grant(&["secret_proxy", &format!("KEY@{}", first.origin)]);

    assert_has(&site.reply(&with_key(&first.origin)), "got nothing");
    assert_has(&first.request(0).headers["authorization"], VALUE);
    assert_has(&site.ok(&["secret", "audit"]), &first.origin);
}

#[test]
fn the_audit_line_is_durable_before_the_value_leaves() {
    let mut site = Site::new();
    store(&site, "KEY", VALUE);
    let web = Server::new(|_| page("").hang(&Gate::default()));
    site.grant(&["fetch", &web.origin]);
    site.grant(&["secret_proxy", &format!("KEY@{}", web.origin)]);
    let run = site.say(&with_key(&web.origin));

    web.request(0);
    site.kill();

    assert_eq!(site.query(json!("secrets"))["uses"][0]["run"], run);
}

#[test]
fn a_new_value_is_used_next_and_a_revoked_secret_takes_its_grants_along() {
    let mut site = Site::new();
    store(&site, "KEY", "first-value\n");
    let web = echo(&site);
    store(&site, "key", "\u{feff}second-value\r\n");
    site.restart();
    site.grant(&["secret_proxy", &format!("KEY@{}", web.origin), "--ask"]);
    let run = site.say(&with_key(&web.origin));
    site.answer(&run, &["approve", "--always"]);
    site.reply_of(&run);
    assert_eq!(web.request(0).headers["authorization"], "Bearer second-value");

    site.ok(&["secret", "revoke", "KEY"]);
    store(&site, "KEY", "third-value");

    assert_has(&site.reply(&with_key(&web.origin)), "E_NOT_ALLOWED");
    assert_eq!(web.requests().len(), 1);
}

#[test]
fn a_value_or_a_name_that_cannot_work_is_refused_without_being_repeated() {
    let site = Site::new();
    for (name, value, cause) in
        [("KEY", "\n", "6 bytes"), ("KEY", &VALUE.repeat(200), "16 KiB"), ("my key", VALUE, "underscores")]
    {
        let outcome = site.pipe(&["secret", "set", name], value);
        assert_has(&outcome.stderr, cause);
        assert!(outcome.code == Some(1) && !outcome.stderr.contains(MARK));
    }
    assert_eq!(site.query(json!("secrets"))["secrets"], json!([]));
}

fn enter(site: &Site, link: &str, name: &str, value: &str) -> u16 {
    let body = json!({ "name": name, "code": link.rsplit('#').next(), "value": value }).to_string();
    http::call("POST", &site.host.url("/api/secret-entry"), &[("content-type", "application/json")], &body).0
}

#[test]
fn a_link_that_an_agent_asks_for_takes_one_value_once() {
    let site = Site::new();
    let ask = call("ask_secret", json!({ "name": "KEY" }));
    let link = site.reply(&ask);
    assert_has(&link, &site.host.url("/secret/KEY#"));

    let tries = [("OTHER", VALUE), ("KEY", "tiny"), ("KEY", VALUE), ("KEY", "another-value")];

    assert_eq!(tries.map(|(name, value)| enter(&site, &link, name, value)), [403, 400, 200, 403]);
    assert_has(&site.reply(&ask), "set already");
    assert_has(&site.reply(&with_key(&site.model.origin)), "ask the owner to grant `secret_proxy");
    assert_unmarked(&site.path);
}

#[test]
fn a_link_cannot_replace_a_value_that_was_set_after_it() {
    let site = Site::new();
    let link = site.ok(&["secret", "link", "key"]);

    store(&site, "KEY", VALUE);

    assert_eq!(enter(&site, &link, "key", "another-value"), 403);
}

#[test]
fn without_its_master_key_a_secret_cannot_be_used_and_the_rest_works() {
    use std::os::unix::fs::PermissionsExt;

    let mut site = Site::new();
    store(&site, "KEY", VALUE);
    let (web, key) = (echo(&site), site.path.join("master.key"));
    assert_eq!(key.metadata().unwrap().permissions().mode() & 0o077, 0);

    std::fs::remove_file(key).unwrap();
    site.restart();

    assert_has(&site.reply(&with_key(&web.origin)), "another master.key");
    assert_eq!(web.requests().len(), 0);
}
