//! Spoiled blueprints.

use features::programs::blueprints::{check, parse};
use kernel::artifact::Source;
use serde_json::json;
use testkit::fuzz;

#[test]
fn a_spoiled_blueprint_can_run_in_order_or_is_refused_at_a_place_in_it() {
    let fields =
        json!({ "text": { "type": "string" }, "count": { "type": "integer" }, "path": {}, "content": {} });
    let schema = json!({ "type": "object", "properties": fields, "additionalProperties": false });
    let callables = ["read", "words", "write"].map(|name| ::wire::Callable {
        name: name.into(),
        description: String::new(),
        input: schema.clone(),
        output: schema.clone(),
    });
    let source = |text: &str| {
        let entry = String::from("a.blueprint.json");
        Source { files: [(entry.clone(), text.into())].into(), entry }.checked().unwrap()
    };
    let nodes = json!([
        { "id": "b", "call": "words", "after": ["a"], "when": { "value": "a.text", "is": "字", "not": "" } },
        { "id": "a", "call": "read", "args": { "count": 1 }, "at": [0, 1.5] },
    ]);
    let samples = [
        std::fs::read_to_string(super::example("long-file.blueprint.json")).unwrap(),
        json!({ "id": "two", "nodes": nodes, "edges": [{ "from": "input.x.y", "to": "a.path" }] })
            .to_string(),
    ];
    samples.iter().for_each(|sample| drop(check(&source(sample), &callables, &mut Vec::new()).unwrap()));

    fuzz::each_text(&samples, 3000, |text| match check(&source(text), &callables, &mut Vec::new()) {
        Ok(_) => {
            let blueprint = parse(&source(text)).unwrap();
            let order = blueprint.order().unwrap();
            assert_eq!(order.len(), blueprint.nodes.len());
            for (at, node) in order.iter().enumerate() {
                assert!(callables.iter().any(|it| it.name == node.call));
                assert!(blueprint.before(node).all(|id| order[..at].iter().any(|it| it.id == id)));
            }
        }
        Err(diagnostics) => {
            let first = &diagnostics[0];
            assert!((1..=text.split('\n').count()).contains(&(first.line as usize)), "{first}");
        }
    });
}
