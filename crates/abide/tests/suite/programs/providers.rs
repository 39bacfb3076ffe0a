use serde_json::{Value, json};

use super::example;
use crate::site::{Site, assert_has, call};

/// Its tool says what its install made, and its variable. With `ask`, it first waits for the owner's answer.
fn package(site: &Site, version: u32) -> Value {
    let server = std::fs::read_to_string(example("clock/server.py")).unwrap().replace(
        "datetime.now(UTC).isoformat()",
        &format!(
            "'v{version} ' + open('made').read() + str(len(__import__('os').environ['KEY'])) + asked(params)"
        ),
    );
    let asked = r#"def asked(params):
    if not params["arguments"].get("ask"):
        return ""
    form = {"message": "Go on?", "requestedSchema": {"type": "object", "properties": {}}}
    print(json.dumps({"jsonrpc": "2.0", "id": "q", "method": "elicitation/create", "params": form}), flush=True)
    while json.loads(sys.stdin.readline()).get("id") != "q":
        pass
    return " answered"


def answer("#;
    let install = format!("printf 'built ' > made; ! cat {}/token", site.path.display());
    let provider = json!({ "name": "clock", "install": install, "command": ["python3", "server.py"], "env": { "KEY": "${KEY}" } });
    json!({ "entry": "provider.json", "files": { "provider.json": provider.to_string(), "server.py": server.replace("def answer(", asked) } })
}

#[test]
fn an_agent_builds_and_adopts_a_provider_and_a_call_in_flight_stays_with_the_old_one() {
    let site = Site::new();
    site.ok(&["grant", "preset", "trusting"]);
    site.pipe(&["secret", "set", "KEY"], "twelve-bytes");
    let adopt = |version| {
        let built = site.reply(&call("build_program", package(&site, version)));
        assert_has(&built, "install in ");
        let artifact = serde_json::from_str::<Value>(&built).unwrap()["artifact"].take();
        site.ok(&["program", "adopt", artifact.as_str().unwrap()]);
        assert_has(&site.reply(&call("clock_now", json!({}))), "is not trusted");
        site.ok(&["program", "trust", "clock", "KEY"]);
    };
    adopt(1);
    let run = site.say(&call("clock_now", json!({ "ask": true })));
    let asking = site
        .host
        .socket()
        .until(&json!({ "mcp_health": {} }), |all| all["servers"][0]["questions"][0].is_object());

    adopt(2);

    assert_has(&site.reply(&call("clock_now", json!({}))), "v2 built 12");
    site.ok(&["command", &json!({ "answer_server": { "question": asking["servers"][0]["questions"][0]["id"], "reply": "decline" } }).to_string()]);
    assert_has(&site.reply_of(&run), "v1 built 12 answered");
    site.ok(&["program", "rollback", "clock"]);
    assert_has(&site.reply(&call("clock_now", json!({}))), "v1 built 12");
    site.ok(&["program", "remove", "clock"]);
    assert_has(&site.reply(&call("clock_now", json!({}))), "E_UNKNOWN_TOOL");
}

#[test]
fn the_example_runs_and_a_package_with_loose_dependencies_or_no_server_does_not_build() {
    let site = Site::new();
    let folder = site.scratch.path().join("time");
    let folder = folder.to_str().unwrap();
    site.ok(&["program", "new", folder, "--kind", "provider"]);

    site.ok(&["program", "adopt", folder]);

    assert_has(&site.reply(&call("time_now", json!({}))), "+00:00");
    site.source("time/server.py", "print('hello')");
    assert_has(&site.fails(&["program", "build", folder]), "provider.json:3:3: It did not start");
    site.source("time/package.json", "{}");
    assert_has(
        &site.fails(&["program", "build", folder]),
        "package.json:1:1: Its dependencies are not locked",
    );
}

#[test]
fn an_install_that_leaves_its_lock_file_does_not_build() {
    let site = Site::new();
    let lock =
        json!({ "packages": { "": {}, "node_modules/@acme/tick": { "version": "1.2.0" } } }).to_string();
    let server = std::fs::read_to_string(example("clock/server.py")).unwrap();
    let files = [
        ("server.py", &*server),
        ("package.json", "{}"),
        ("package-lock.json", &lock),
        ("requirements.txt", "Time_Zones==2.0 \\\r\n"),
    ];
    files.iter().for_each(|(name, text)| _ = site.source(&format!("time/{name}"), text));
    let build = |node: &str, python: &str, more: &str| {
        let manifest = json!({ "name": "@acme/tick", "version": node });
        let install = format!(
            "mkdir -p node_modules/@acme/tick lib/{python}.dist-info lib/pip-25.0.dist-info; echo '{manifest}' > node_modules/@acme/tick/package.json; {more}"
        );
        let provider = json!({ "name": "time", "install": install, "command": ["python3", "server.py"] });
        site.run(&[
            "program",
            "build",
            site.source("time/provider.json", &provider.to_string()).trim_end_matches("/provider.json"),
        ])
    };

    assert_has(
        &build("1.3.0", "time_zones-2.0.0", "").stderr,
        "installed @acme/tick 1.3.0, which no lock file names",
    );
    assert_has(&build("1.2.0", "extra-1.1", "").stderr, "installed extra 1.1, which");
    assert_has(
        &build("1.2.0", "time_zones-2.0.0", "echo {} > package-lock.json").stderr,
        "changed package-lock.json",
    );
    let kept = build("1.2.0", "time_zones-2.0.0", "");
    assert_eq!(kept.code, Some(0), "{kept:?}");
}
