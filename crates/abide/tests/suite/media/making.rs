//! Making an image.

use super::*;

const PIXEL: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC";

/// As OpenAI does, it refuses `response_format` for a GPT model, and gives others' images by a link unless it is set.
pub fn give_painter(home: &Home, model: &str) -> Server {
    let painter = Server::new(|request| {
        let body = request.json();
        let (is_gpt, as_base64) =
            (text(&body["model"]).starts_with("gpt-image"), body["response_format"] == "b64_json");
        match () {
            () if request.path != "/v1/images/generations" || (is_gpt && as_base64) => {
                model::error(400, "Unknown parameter.")
            }
            () if body["prompt"] == "Forbidden" => model::error(400, "Rejected by the safety system."),
            () if is_gpt => Response::json(
                200,
                &json!({ "data": [{ "b64_json": PIXEL }], "usage": { "input_tokens": 10, "output_tokens": 1000 } }),
            ),
            () if as_base64 => Response::json(200, &json!({ "data": [{ "b64_json": PIXEL }] })),
            () => Response::json(200, &json!({ "data": [{ "url": "https://images.invalid/a.png" }] })),
        }
    });
    home.ok(&[
        "model",
        "add",
        "painter",
        "--api",
        "openai-chat",
        "--url",
        &format!("{}/v1", painter.origin),
        "--model",
        model,
    ]);
    home.ok(&["model", "price", "painter", "--input", "5", "--output", "40"]);
    home.ok(&["config", "set", "model.image", "painter"]);
    painter
}

pub fn draw(prompt: &str, path: &str) -> String {
    call("make_image", json!({ "prompt": prompt, "path": path, "size": "1024x1024" }))
}

fn spent(site: &Site) -> Value {
    let models = site.query(json!("cost_view"))["by_model"].take();
    models.as_array().unwrap().iter().find(|it| it[0] == "painter").map_or(Value::Null, |it| it[1].clone())
}

#[test]
fn an_image_is_made_saved_shown_and_charged_and_its_run_can_be_undone() {
    let site = Site::new();
    assert_has(&site.reply(&draw("A fern", "fern.png")), "model.image");
    assert!(!site.model.request(0).json()["messages"][0].to_string().contains("make_image"));
    let painter = give_painter(&site, "gpt-image-1");

    let run = site.say(&draw("A fern", "art/fern.png"));

    assert_has(&site.reply_of(&run), "Saved as art/fern.png.\n[image cas:");
    assert_eq!(std::fs::read(site.workspace.join("art/fern.png")).unwrap(), media::pixel());
    assert_eq!(
        painter.requests().pop().unwrap().json(),
        json!({ "model": "gpt-image-1", "prompt": "A fern", "size": "1024x1024" })
    );
    let asked = painter.count();
    for (path, why) in
        [("art/fern.png", "exists already"), ("../out.png", "workspace"), ("fern.txt", "E_INVALID")]
    {
        assert_has(&site.reply(&draw("A fern", path)), why);
    }
    assert_eq!(painter.count(), asked);
    assert_has(&site.reply(&draw("Forbidden", "b.png")), "safety system");
    assert_eq!((&spent(&site)["spent"], &spent(&site)["calls"]), (&json!(40_050), &json!(1)));
    site.ok(&["checkpoint", "undo", &run, "--yes"]);
    assert!(!site.workspace.join("art/fern.png").exists());
}

#[test]
fn an_image_with_no_usage_is_charged_by_an_estimate_and_none_is_made_past_a_budget() {
    let site = Site::new();
    let painter = give_painter(&site, "dall-e-3");
    assert_has(&site.reply(&draw("A fern", "a.png")), "Saved");
    assert_eq!(spent(&site)["estimated"], 1);
    let asked = painter.count();

    site.set("budget.run.usd", "0.2");

    assert_eq!(site.closing(&site.say(&draw("A fern", "b.png")))["completion"], "limit");
    assert_eq!(painter.count(), asked);
}
