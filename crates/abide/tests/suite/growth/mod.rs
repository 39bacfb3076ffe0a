//! Birth, repair and learning.

mod birth;
mod learning;
mod repair;

use serde_json::Value;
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

impl Site {
    fn standing(&self, agent: &str) -> Value {
        self.json(&["agent", "status", agent])
    }

    fn undertaking(&self, agent: &str) -> String {
        text(&self.standing(agent)["undertakings"][0]["run"])
    }
}
