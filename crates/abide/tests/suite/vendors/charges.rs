//! Charges that match the bill, and limits that bind.

use super::*;

const APIS: [&str; 3] = ["anthropic", "openai", "deepseek"];

fn reporting(usage: Value) -> Response {
    let choice = json!({ "delta": { "content": "Hello." }, "finish_reason": "stop" });
    model::stream().event(&json!({ "choices": [choice], "usage": usage }))
}

fn spent_at(id: &str, usage: Value) -> Value {
    let server = Server::new(move |_| reporting(usage.clone()));
    let home = crate::home(&server);
    use_id(&home, &server, id);
    home.rounds(home.ask("hi")["run"].take())["turns"][0]["spent"].take()
}

#[test]
fn an_error_after_http_200_and_before_any_output_costs_nothing() {
    for preset in APIS {
        let mut account = Account::at(preset);
        let event =
            |error: Value| Doing::Fail(model::stream().event(&json!({ "type": "error", "error": error })));
        account.twist(Doing::Overloaded);
        account.twist(event(
            json!({ "type": "too_many_requests", "code": "rate_limit_exceeded", "message": "Slow down." }),
        ));
        account.twist(event(
            json!({ "type": "insufficient_quota", "message": "You exceeded your current quota." }),
        ));

        let closing = account.try_to("Hi", &[])["closing"].take();

        assert_has(&text(&closing["reason"]), "add credit");
        assert_eq!((account.vendor.server.count(), &account.cost()["calls"]), (3, &json!(0)), "{preset}");
    }
}

/// What the vendor has billed at $5 and $25 for a million tokens, and at twice that for a long prompt.
fn billed(account: &Account) -> f64 {
    let micros =
        |&(input, output): &(u64, u64)| (input * 5 + output * 25) * if input > 20_000 { 2 } else { 1 };
    account.vendor.state().bill.iter().map(micros).sum::<u64>() as f64
}

fn priced(preset: &'static str) -> Account {
    let (account, id) = (Account::at(preset), models::presets::named(preset).unwrap().model.unwrap());
    let rates = json!({ "input_cost_per_token": 5e-6, "output_cost_per_token": 25e-6, "input_cost_per_token_above_20k_tokens": 10e-6, "output_cost_per_token_above_20k_tokens": 50e-6 });
    assert_eq!(
        account.pipe(&["model", "import-prices", "-"], &json!({ id: rates }).to_string()).code,
        Some(0)
    );
    account
}

#[test]
fn a_stop_and_a_restart_in_a_reply_cost_about_the_input_and_what_was_produced() {
    for preset in APIS {
        let mut account = priced(preset);

        account.stop_midway();
        account.die_midway();

        let (cost, bill) = (account.cost(), billed(&account));
        assert_eq!((&cost["estimated"], &cost["calls"]), (&json!(2), &json!(3)));
        assert!(
            (0.9..1.4).contains(&(cost["spent"].as_f64().unwrap() / bill)),
            "{preset}: {cost} for {bill}"
        );
    }
}

#[test]
fn a_seeded_day_is_charged_within_a_tenth_of_its_bill_which_stays_under_the_limit() {
    const LIMIT: f64 = 3e6;
    for (seed, preset) in APIS.into_iter().enumerate() {
        let (mut account, mut dice) = (priced(preset), Dice(seed as u64));
        account.ok(&["config", "set", "budget.day.usd", "3"]);
        let is_spent =
            |account: &Account| account.query(json!("status")).to_string().contains("the next call needs");
        while !is_spent(&account) {
            match dice.below(9) {
                0 => account.twist(Doing::Overloaded),
                1 => account.twist(Doing::Break("It began well. ".repeat(40))),
                2 | 3 => account.stop_midway(),
                4 => account.die_midway(),
                5 => account.conversation = None,
                6 => _ = account.try_to(&"Words make a long prompt. ".repeat(1000 + dice.below(3000)), &[]),
                _ => _ = account.try_to("Hi", &[]),
            }
            if matches!(account.vendor.state().twists.front(), Some(Doing::Overloaded | Doing::Break(_))) {
                account.try_to("Hi", &[]);
                account.vendor.state().twists.clear();
            }
        }

        let (cost, bill) = (account.cost(), billed(&account));
        println!("{preset}: {cost} for a bill of {bill}");
        assert!((cost["spent"].as_f64().unwrap() / bill - 1.0).abs() < 0.1, "{preset}: {cost} for {bill}");
        assert!(
            (LIMIT * 0.6..=LIMIT).contains(&bill) && cost["estimated"].as_u64() > Some(5),
            "{preset}: {cost} for {bill}"
        );
    }
}

#[test]
fn a_dollar_limit_binds_a_model_with_no_known_price_and_not_a_local_one() {
    let site = Site::with(Server::new(|request| {
        let read = json!({ "id": "a", "function": { "name": "clock", "arguments": "{}" } });
        let delta =
            if request.number < 6 { json!({ "tool_calls": [read] }) } else { json!({ "content": "Hello." }) };
        let usage = json!({ "prompt_tokens": 200_000, "completion_tokens": 10 });
        model::stream()
            .event(&json!({ "choices": [{ "delta": delta, "finish_reason": "stop" }], "usage": usage }))
    }));
    assert_has(&use_id(&site, &site.model, "obscure").stderr, "no known price, so limits count $5");
    site.ok(&["model", "set", "obscure", "--context", "1000000"]);
    site.set("model.compact_tokens", "1000000");
    site.set("budget.day.usd", "2");

    let closing = site.closing(&site.say("Go on for ever."));

    assert_eq!((&closing["completion"], site.model.count()), (&json!("limit"), 2));
    assert_has(&text(&closing["reason"]), "obscure has no known price");
    assert_has(&site.ok(&["view", "cost"]), "cost unknown (limits have counted $2.00");

    add(&site, "vllm", &site.model, &[]);
    site.ok(&["model", "use", "vllm"]);
    site.closing(&site.say("hi"));
    assert!(site.model.count() > 2);
}

#[test]
fn a_gateways_id_has_its_makers_price_and_a_stated_cost_comes_first() {
    let usage = |more: Value| {
        let mut usage = json!({ "prompt_tokens": 1000, "completion_tokens": 100 });
        usage.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        usage
    };
    let upstream = json!({ "upstream_inference_cost": 0.02 });
    for (id, more, micros) in [
        ("anthropic/claude-opus-4-5", json!({}), 7500),
        ("anthropic/claude-opus-4-5", json!({ "cost": 0 }), 0),
        ("obscure", json!({ "cost": 0.02, "cost_details": upstream }), 20_000),
        ("obscure", json!({ "cost": 0.001, "is_byok": true, "cost_details": upstream }), 21_000),
        ("obscure", json!({ "cost_in_usd_ticks": 123_000_000 }), 12_300),
    ] {
        assert_eq!(spent_at(id, usage(more.clone())), micros, "{more}");
    }
}

#[test]
fn a_long_prompt_is_priced_at_its_tier() {
    let of =
        |input: u64| spent_at("gpt-6.2-sol", json!({ "prompt_tokens": input, "completion_tokens": 1000 }));
    assert_eq!([of(400_000), of(272_000)], [1_615_000, 554_000]);
}

#[test]
fn audio_is_priced_by_the_minute_and_by_the_character() {
    let server = Server::new(|request| match (request.path.ends_with("speech"), request.number) {
        (true, _) => media::answer(request).unwrap(),
        (false, 0) => Response::json(200, &json!({ "text": "Hello." })),
        (false, _) => {
            Response::json(200, &json!({ "text": "Hello.", "usage": { "type": "duration", "seconds": 120 } }))
        }
    });
    let site = Site::new();
    for (id, setting) in [("gpt-transcribe", "model.transcription"), ("voice", "model.speech")] {
        site.ok(&["model", "add", "--api", "openai-chat", "--url", &server.origin, "--model", id]);
        site.set(setting, id);
    }
    site.ok(&["model", "price", "voice", "--characters", "15"]);
    let (samples, file) = (vec![0; 8000 * 20], site.scratch.path().join("note.wav"));
    let format = [16, 0x1_0001, 8000, 8000, 0x8_0001].map(u32::to_le_bytes).concat();
    let sizes = [36, 0].map(|more| (samples.len() as u32 + more).to_le_bytes());
    std::fs::write(
        &file,
        [&b"RIFF"[..], &sizes[0], b"WAVEfmt ", &format, b"data", &sizes[1], &samples].concat(),
    )
    .unwrap();

    (0..2).for_each(|_| _ = site.ok(&["ask", "--audio", file.to_str().unwrap()]));
    site.closing(&text(
        &site.host.socket().command(&json!({ "speak": { "text": "Ça va bien" } }))["started"]["run"],
    ));

    let by_model = site.query(json!("cost_view"))["by_model"].take();
    let of = |id: &str| {
        list(&by_model)
            .iter()
            .find(|row| row[0] == id)
            .map(|row| [row[1]["spent"].clone(), row[1]["estimated"].clone()])
    };
    assert_eq!(json!([of("gpt-transcribe"), of("voice")]), json!([[140 * 75, 0], [150, 0]]));
}

#[test]
fn a_call_that_costs_nothing_passes_a_spent_budget() {
    let site = Site::new();
    site.ok(&["model", "price", "scripted", "--input", "200", "--output", "200"]);
    site.reply("Hello");
    site.set("budget.day.usd", "0.01");
    assert_eq!(site.closing(&site.say("Hello"))["completion"], "limit");

    site.ok(&["model", "price", "scripted", "--input", "0", "--output", "0"]);

    assert_eq!(site.reply("Hello"), "Hello");
}
