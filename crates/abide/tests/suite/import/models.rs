//! The model that the agent thought with.

use super::*;

fn of(program: &'static str, config: &str, env: &str) -> Move {
    let name = if program == "hermes" { "config.yaml" } else { "openclaw.json" };
    Move::of(program, &[(name, config), (".env", env)])
}

#[test]
fn a_model_is_not_called_by_the_import_and_then_answers_with_its_key() {
    let openclaw = "{ agents: { defaults: { model: { primary: 'Tiny' }, models: { 'my.proxy/small-1': { alias: 'tiny' } } } },
        models: { providers: { 'my.proxy': { baseUrl: 'URL/', apiKey: '${PROXY}', models: [{ id: 'small-1' }] } } } }";
    let listed = "model: {default: small-1, provider: 'custom:my-proxy'}
custom_providers: [{name: My Proxy, base_url: URL, key_env: PROXY}]";
    for (program, config, env) in [
        ("openclaw", openclaw, "PROXY=proxy-key-1"),
        ("hermes", listed, "PROXY=proxy-key-1\nOPENAI_API_KEY=other-key-2"),
        ("hermes", "model: small-1", "OPENAI_BASE_URL=URL\r\nexport OPENAI_API_KEY='proxy-key-1'\r\n"),
    ] {
        let server = model::obedient();
        let url = format!("{}/v1", server.origin);
        let it = of(program, &config.replace("URL", &url), &env.replace("=URL", &format!("={url}")));

        let report = it.import(&[]);

        report.says("new", "small-1", "Agents will think with it");
        assert!(server.count() == 0 && !report.0.to_string().contains("proxy-key-1"));
        it.home.ask("hello");
        let request = server.request(0);
        assert_eq!(request.headers["authorization"], "Bearer proxy-key-1");
        assert_eq!(request.json()["model"], "small-1");
        assert_eq!(it.import(&[]).items("new").count(), 0);
    }
}

#[test]
fn a_provider_gives_the_address_the_api_and_the_key() {
    let env = "ANTHROPIC_API_KEY=claude-key-1\nGOOGLE_API_KEY=google-key-2\nOPENAI_API_KEY=openai-key-3";
    let claude = ["claude-opus-4-6", "anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"];
    let first = "model: {default: anthropic/claude-opus-4.6, provider: auto, base_url: 'https://openrouter.ai/api/v1'}";
    for (program, config, wanted) in [
        ("openclaw", "{ agents: { defaults: { model: 'anthropic/claude-opus-4-6' } } }", claude),
        ("hermes", first, claude),
        ("hermes", &first.replace("auto", "Anthropic"), claude),
        (
            "hermes",
            &first.replace("auto", "auto, api_key: router-key-4"),
            ["anthropic/claude-opus-4.6", "openai-chat", "https://openrouter.ai/api/v1", "MODEL_API_KEY"],
        ),
        (
            "openclaw",
            "{ agents: { defaults: { model: 'google/gemini-3' } } }",
            ["gemini-3", "openai-chat", "https://generativelanguage.googleapis.com/v1beta/openai", "GOOGLE_API_KEY"],
        ),
        (
            "openclaw",
            "{ agents: { defaults: { model: 'far/big-2' } },
               models: { providers: { far: { baseUrl: 'https://far.example', api: 'anthropic-messages', apiKey: 'far-key-5' } } } }",
            ["big-2", "anthropic", "https://far.example/v1", "FAR_API_KEY"],
        ),
        (
            "hermes",
            "model: {default: big-2, provider: custom, base_url: 'https://far.example/v1'}",
            ["big-2", "openai-chat", "https://far.example/v1", ""],
        ),
    ] {
        let it = of(program, config, env);

        it.import(&[]);

        let model = &it.home.query(json!("models"))["models"][0];
        let found = ["/endpoint/model", "/endpoint/api", "/endpoint/url", "/secret"];
        assert_eq!(found.map(|path| model.pointer(path).and_then(Value::as_str).unwrap_or("")), wanted, "{config}");
    }
}

#[test]
fn a_model_that_cannot_work_here_is_left_with_what_to_do() {
    for (provider, env, why) in [
        ("openai-codex", "", "OAuth sign-in"),
        ("anthropic", "ANTHROPIC_API_KEY=sk-ant-oat01-key-1", "OAuth sign-in"),
        ("openai", "", "no API key"),
        ("faraway", "FARAWAY_API_KEY=far-key-2", "no address"),
    ] {
        let it =
            of("openclaw", &format!("{{ agents: {{ defaults: {{ model: '{provider}/big-2' }} }} }}"), env);

        let report = it.import(&[]);

        report.says("left", "big-2", why);
        report.says("left", "big-2", "Add a model yourself");
        assert_eq!(it.home.query(json!("models"))["models"], json!([]));
    }
}

#[test]
fn the_home_keeps_its_model_its_choice_and_its_secret() {
    let (own, other) = (model::obedient(), model::obedient());
    let config = |id| {
        format!("model: {{default: {id}, base_url: '{}/v1', api_key: '${{FAR_API_KEY}}'}}", other.origin)
    };
    let files = [("config.yaml", &*config("scripted")), (".env", "FAR_API_KEY=far-key-1")];
    let it = Move::into(crate::home(&own), "hermes", &files);
    it.home.pipe(&["secret", "set", "FAR_API_KEY"], "my-own-key-2");

    it.import(&[]).says("here", "scripted", "keeps the address");
    it.put("config.yaml", &config("big-2"));
    it.import(&[]).says("new", "big-2", "until you choose this one");

    it.home.ask("hello");
    assert!(own.count() > 0 && other.count() == 0);
    it.home.ok(&["model", "use", "big-2"]);
    it.home.ask("hello");
    assert_eq!(other.request(0).headers["authorization"], "Bearer far-key-1");
}
