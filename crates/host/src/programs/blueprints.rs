//! What a blueprint may call, and whether its edges fit.

use kernel::artifact::{Diagnostic, Function, Kind, Manifest, Source, Surface, is_name};
use kernel::blueprint::{Blueprint, INPUT, Node, port};
use kernel::{AgentId, MindId};
use serde_json::{Value, json};
use store::Db;
use wire::Callable;

use super::{declared, functions};
use crate::{Facts, Result, catalogue};

const MAX_NODES: usize = 100;
const MAX_EDGES: usize = 500;

pub fn callables(db: &Db, facts: &Facts, whose: (&AgentId, &MindId)) -> Result<Vec<Callable>> {
    let managed = functions::all(db, whose)?
        .into_iter()
        .map(|it| it.function)
        .filter(|it| it.surfaces.contains(&Surface::Blueprint));
    let mut all: Vec<Callable> = managed
        .map(|Function { id, description, input, output, .. }| Callable {
            name: id,
            description,
            input,
            output,
        })
        .collect();
    let fields = json!({ "text": { "type": "string" }, "exitCode": { "type": "number" } });
    let output = json!({ "type": "object", "properties": fields, "required": ["text"], "additionalProperties": false });
    let tools = catalogue::listing::tools(db, facts)?.into_iter().filter(|tool| tool.name != "call");
    all.extend(tools.map(|tool| Callable {
        name: tool.name,
        description: tool.description,
        input: tool.input,
        output: output.clone(),
    }));
    Ok(all)
}

pub fn parse(source: &Source) -> Result<Blueprint, Vec<Diagnostic>> {
    serde_json::from_str(&source.files[&source.entry])
        .map_err(|error| vec![Diagnostic::of_json(&source.entry, &error)])
}

/// A problem, and the string in the file that it is about.
type Flaw = (String, String);

pub fn check(source: &Source, callables: &[Callable]) -> Result<Manifest, Vec<Diagnostic>> {
    let (blueprint, text) = (parse(source)?, &source.files[&source.entry]);
    let graph = Graph {
        input: blueprint.input.clone().unwrap_or_else(|| json!({ "type": "object" })),
        blueprint: &blueprint,
        callables,
    };
    let place = |(about, message): Flaw| {
        vec![Diagnostic::at(&source.entry, text, text.find(&json!(about).to_string()).unwrap_or(0), &message)]
    };
    graph.check().map_err(place)?;
    let output = blueprint
        .output
        .as_deref()
        .map_or(Ok(json!({ "type": "object" })), |port| graph.given_by(port))
        .map_err(place)?;
    let mut needs: Vec<String> = blueprint.nodes.iter().map(|node| node.call.clone()).collect();
    needs.sort();
    needs.dedup();
    let function = Function {
        id: blueprint.id.clone(),
        description: blueprint.description.clone(),
        input: graph.input,
        output,
        surfaces: vec![Surface::Model, Surface::Workbench, Surface::Blueprint],
        needs,
        export: None,
    };
    let outline = blueprint.nodes.iter().map(|node| format!("{}: {}", node.id, node.call)).collect();
    Ok(Manifest { functions: vec![function], outline, ..Manifest::new(Kind::Blueprint) })
}

struct Graph<'a> {
    blueprint: &'a Blueprint,
    callables: &'a [Callable],
    input: Value,
}

fn flaw<T>(about: &str, message: String) -> Result<T, Flaw> {
    Err((about.into(), message))
}

impl Graph<'_> {
    fn check(&self) -> Result<(), Flaw> {
        let Blueprint { id, nodes, edges, .. } = self.blueprint;
        if !is_name(id) {
            return flaw(id, "An id is a letter, then up to 63 letters, digits, `_`, `-` or `.`.".into());
        }
        if !(1..=MAX_NODES).contains(&nodes.len()) || edges.len() > MAX_EDGES {
            return flaw(
                "nodes",
                format!("A blueprint has 1 to {MAX_NODES} nodes, and at most {MAX_EDGES} edges."),
            );
        }
        if self.input["type"] != "object" || jsonschema::validator_for(&self.input).is_err() {
            return flaw(
                "input",
                "`input` is the JSON Schema of an object, with \"type\": \"object\".".into(),
            );
        }
        for (index, node) in nodes.iter().enumerate() {
            if !is_name(&node.id)
                || node.id.contains('.')
                || node.id == INPUT
                || nodes[..index].iter().any(|it| it.id == node.id)
            {
                return flaw(
                    &node.id,
                    format!("{:?} cannot be a node's id; give each a name of its own, with no dot.", node.id),
                );
            }
            if node.call == *id {
                return flaw(&node.id, "This node calls its own blueprint, which is a cycle.".into());
            }
            self.callable(&node.id)?;
        }
        for edge in edges {
            let (node, fields) = port(&edge.to);
            let wanted = within(
                &self.callable(node).map_err(|(_, message)| (edge.to.clone(), message))?.input,
                &fields,
            );
            let Some(wanted) = wanted.filter(|_| fields.len() == 1) else {
                return flaw(
                    &edge.to,
                    format!("{} is no argument; an edge leads to NODE.ARGUMENT.", edge.to),
                );
            };
            let given = self.given_by(&edge.from)?;
            if !fits(&given, &wanted) {
                return flaw(
                    &edge.to,
                    format!(
                        "{} gives {given}, and {} takes {wanted}; convert it in a node between.",
                        edge.from, edge.to
                    ),
                );
            }
        }
        nodes.iter().try_for_each(|node| self.check_node(node))?;
        self.blueprint
            .order()
            .map(drop)
            .or_else(|node| flaw(&node.id, format!("{} waits on a cycle; remove an edge.", node.id)))
    }

    fn check_node(&self, node: &Node) -> Result<(), Flaw> {
        let (id, input) = (&node.id, &self.callable(&node.id)?.input);
        node.after.iter().try_for_each(|before| self.callable(before).map(drop))?;
        let mut given: Vec<&str> = node.args.keys().map(String::as_str).collect();
        for edge in self.blueprint.edges_into(node) {
            let argument = port(&edge.to).1[0];
            if given.contains(&argument) {
                return flaw(&edge.to, format!("{} is given twice; keep one.", edge.to));
            }
            given.push(argument);
        }
        if let Some(missing) = required(input).find(|name| !given.contains(name)) {
            return flaw(id, format!("{id} lacks its argument {missing}; give it in `args`, or by an edge."));
        }
        for (name, value) in &node.args {
            let why = within(input, &[name])
                .map_or(Some("there is no such argument".into()), |schema| declared::misfit(&schema, value));
            if let Some(why) = why {
                return flaw(id, format!("{id}.{name} is wrong: {why}."));
            }
        }
        let Some(when) = &node.when else { return Ok(()) };
        let tested = self.given_by(&when.value)?;
        let wanted = match (when.is_plain(), when.above.or(when.below)) {
            (true, _) => json!({ "type": "boolean" }),
            (_, Some(_)) => json!({ "type": "number" }),
            _ => json!({}),
        };
        let foreign = when.is.iter().chain(&when.not).any(|value| declared::misfit(&tested, value).is_some());
        match fits(&tested, &wanted) && !foreign {
            true => Ok(()),
            false => {
                flaw(&when.value, format!("{} gives {tested}, which this condition cannot test.", when.value))
            }
        }
    }

    fn callable(&self, id: &str) -> Result<&Callable, Flaw> {
        let Some(Node { call, .. }) = self.blueprint.nodes.iter().find(|node| node.id == id) else {
            return flaw(id, format!("There is no node {id:?}."));
        };
        let advice = "a function must be adopted, and have `@expose blueprint`";
        self.callables
            .iter()
            .find(|it| it.name == *call)
            .ok_or_else(|| (call.clone(), format!("A blueprint cannot call {call:?}; {advice}.")))
    }

    fn given_by(&self, from: &str) -> Result<Value, Flaw> {
        let (node, fields) = port(from);
        let whole = if node == INPUT {
            &self.input
        } else {
            &self.callable(node).map_err(|(_, message)| (from.into(), message))?.output
        };
        within(whole, &fields)
            .ok_or_else(|| (from.into(), format!("There is no {from}; {node} gives {whole}.")))
    }
}

fn required(schema: &Value) -> impl Iterator<Item = &str> {
    schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// The schema of a field. What is not described may be anything.
fn within(schema: &Value, fields: &[&str]) -> Option<Value> {
    let [first, rest @ ..] = fields else { return Some(schema.clone()) };
    match (schema["properties"].get(first), &schema["additionalProperties"], schema["type"].as_str()) {
        (Some(field), ..) | (None, field @ Value::Object(_), _) => within(field, rest),
        (None, Value::Bool(false), _) => None,
        (None, _, None | Some("object")) => Some(json!({})),
        _ => None,
    }
}

/// Whether what one schema gives can go where another is wanted. The gate checks the value itself.
fn fits(given: &Value, wanted: &Value) -> bool {
    if let Some(options) = given["anyOf"].as_array() {
        return options.iter().all(|option| fits(option, wanted));
    }
    if let Some(options) = wanted["anyOf"].as_array() {
        return options.iter().any(|option| fits(given, option));
    }
    match (given["type"].as_str(), wanted["type"].as_str()) {
        (None, _) | (_, None) | (Some("integer" | "number"), Some("integer" | "number")) => true,
        (Some("array"), Some("array")) => fits(&given["items"], &wanted["items"]),
        (Some("object"), Some("object")) => required(wanted).all(|name| {
            within(given, &[name]).is_some_and(|field| fits(&field, &wanted["properties"][name]))
        }),
        (given, wanted) => given == wanted,
    }
}
