//! One resolver, live changes, and TOML as people save it.

use super::*;

fn import(site: &Site, toml: &str) -> testkit::Outcome {
    let file = site.scratch.path().join("settings.toml");
    std::fs::write(&file, toml).unwrap();
    site.run(&["config", "import", file.to_str().unwrap()])
}

#[test]
fn a_value_is_read_as_people_type_it() {
    let site = Site::new();
    for (key, typed, read) in [
        ("budget.day.usd", " $2.50 ", "2.5"),
        ("Budget.Day.USD", "None", "none"),
        ("budget.day.tokens", "2_000_000", "2000000"),
        ("budget.day.tokens", "1.5e6", "1500000"),
        ("model.effort", "HIGH", "high"),
        ("time_zone", "europe/berlin", "Europe/Berlin"),
        ("isolation.require", "Network, files", "files,network"),
    ] {
        site.set(key, typed);
        assert_eq!(site.ok(&["config", "get", key]), read);
    }
}

#[test]
fn a_wrong_value_changes_nothing_and_says_what_would_do() {
    let site = Site::new();
    let before = site.ok(&["config", "export"]);
    for (key, typed, cause) in [
        ("budget.day.usd", "-1", "an amount of dollars"),
        ("budget.day.usd", "2,50", "such as 2.50"),
        ("budget.day.usd", "NaN", "an amount of dollars"),
        ("budget.day.usd", "", "is empty"),
        ("isolation.require", " ", "is empty"),
        ("budget.day.tokens", "50.000", "no point or comma"),
        ("budget.concurrency", "0", "from 1 to"),
        ("model.default", "absent", "absent"),
        ("budget.daily", "1", "abide config list"),
    ] {
        assert_has(&site.fails(&["config", "set", key, typed]), cause);
    }
    assert_eq!(site.ok(&["config", "export"]), before);
}

#[test]
fn a_narrower_scope_overrides_a_preference_but_cannot_loosen_a_limit() {
    let site = Site::new();
    let own = |verb: &str, rest: &[&str]| {
        site.run(&[&["config", verb], rest, &["--for", "abide", "--json"]].concat())
    };
    own("set", &["model.attempts", "9"]);
    own("set", &["budget.day.usd", "5"]);

    let attempts = own("get", &["model.attempts"]).json();
    assert!(
        attempts["value"] == 9 && attempts["origin"]["agent"].is_string() && attempts["revision"].is_i64()
    );
    for looser in [["budget.day.usd", "11"], ["budget.day.usd", "none"], ["isolation.require", "files"]] {
        assert_has(&own("set", &looser).stderr, "cannot loosen");
    }
    assert_has(&own("set", &["time_zone", "UTC"]).stderr, "only for these scopes");
    site.set("budget.day.usd", "2");
    assert_eq!(own("get", &["budget.day.usd"]).json()["value"], 2);
    own("unset", &["model.attempts"]);
    assert_eq!(own("get", &["model.attempts"]).json()["origin"], Value::Null);
}

#[test]
fn a_preference_applies_from_the_next_step_of_a_run() {
    let go_on = Gate::default();
    let site =
        Site::with(model::script([model::call("describe", json!({})).after(&go_on), model::say("Done.")]));
    let run = site.say("go");
    site.model.request(0);

    site.set("model.effort", "high");

    go_on.open();
    site.reply_of(&run);
    assert_eq!(
        [0, 1].map(|number| site.model.request(number).json()["reasoning_effort"].take()),
        [Value::Null, json!("high")]
    );
}

#[test]
fn an_export_imports_into_another_home_as_it_binds() {
    let (site, other) = (Site::new(), Site::new());
    site.ok(&["config", "set", "budget.day.usd", "5", "--for", "abide"]);
    for (key, value) in
        [("budget.day.usd", "2.5"), ("budget.day.tokens", "none"), ("isolation.require", "none")]
    {
        site.set(key, value);
    }
    let exported = site.ok(&["config", "export"]);

    assert_eq!(import(&other, &exported).stderr.trim(), "Imported 7 settings.");

    assert_eq!(other.ok(&["config", "export"]), exported);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let site = Site::new();
    for toml in [
        "budget.day.usd = 2.5\n[agents.abide]\nmodel.attempts = 3\n",
        "\u{feff}\r\n# Mine\r\n[budget.day]\r\nusd = 2.50 \r\n\r\n[agents.abide.model]\r\nattempts = 3",
        "\"Budget.Day.USD\" = '$2.50'\n[Agents.Abide]\n\tmodel = { attempts = \"3\" }\n",
    ] {
        site.ok(&["config", "unset", "budget.day.usd"]);
        site.ok(&["config", "unset", "model.attempts", "--for", "abide"]);

        assert_eq!(import(&site, toml).code, Some(0), "{toml}");

        let get = |key| site.ok(&["config", "get", key, "--for", "abide"]);
        assert_eq!([get("budget.day.usd"), get("model.attempts")], ["2.5", "3"]);
    }
    let from_a_browser = json!({ "import_settings": { "toml": "\u{feff}cache.seconds = 5\r\n" } });
    assert_eq!(site.host.socket().command(&from_a_browser), json!({ "imported": { "count": 1 } }));
}

#[test]
fn a_file_applies_whole_or_not_at_all() {
    let site = Site::new();
    for (rest, cause) in [
        ("time_zone = 'Mars'", "a time zone"),
        ("[agents.nobody]\nmodel.attempts = 1", "nobody"),
        ("BUDGET.day.usd = 2", "twice"),
        ("cache.seconds = ", "line 2"),
        (&format!("a = {}", "[".repeat(100_000)), "Nothing was imported"),
        (&"#".repeat(300_000), "256 KiB"),
    ] {
        let said = import(&site, &format!("budget.day.usd = 1\n{rest}")).stderr;

        assert_has(&said, cause);
        assert!(said.len() < 1000, "{} bytes", said.len());
        assert_eq!(site.ok(&["config", "get", "budget.day.usd"]), "10");
    }
}

#[test]
fn an_override_from_another_release_is_converted_or_removed_on_the_record() {
    let mut site = Site::new();
    site.kill();
    let older = r#"INSERT INTO settings VALUES ('home', 'budget.day.calls', '"7"', 1), ('home', 'gone', '1', 2), ('home', 'model.attempts', '0', 3)"#;
    rusqlite::Connection::open(site.path.join("abide.db")).unwrap().execute(older, []).unwrap();

    site.restart();

    assert_eq!(site.json(&["config", "get", "budget.day.calls"])["value"], 7);
    assert_has(&site.notices().concat(), "gone = 1");
    assert_has(&site.notices().concat(), "model.attempts = 0");
    assert_eq!(site.reply("hi"), "hi");
}
