//! Birth, migration, repair and learning.

mod birth;
mod learning;
mod levels;
mod migration;
mod repair;
mod world;

use serde_json::{Value, json};
use testkit::{Request, Response, model};

use crate::site::{Site, text};

const SOUND: &str = r#"export { default } from "abide/default";"#;
const THROWING: &str = r#"export default function step(): never { throw new Error("no"); }"#;

fn asks_for_program(request: &Request) -> bool {
    request.text().contains("You write the TypeScript program")
}

fn program(source: &str) -> Response {
    model::say(&format!("```ts\n{source}\n```"))
}

fn asks_for_proposal(request: &Request) -> bool {
    request.text().contains("You help an agent to improve")
}

/// A skill with that text as its description too. Each run that the learner is shown should have said `expect`.
fn proposal(request: &Request, expect: &str, name: &str, text: &str) -> Response {
    let shown = model::last_text(request);
    let runs = shown.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let cases: Vec<Value> = runs.map(|it| json!({ "run": it["run"], "expect": expect })).collect();
    let proposal = json!({ "cause": "It did not know.", "cases": cases, "kind": "skill", "name": name, "description": text, "text": text });
    model::say(&proposal.to_string())
}

impl Site {
    fn standing(&self, agent: &str) -> Value {
        self.json(&["agent", "status", agent])
    }

    fn undertaking(&self, agent: &str) -> String {
        text(&self.standing(agent)["undertakings"][0]["run"])
    }
}
