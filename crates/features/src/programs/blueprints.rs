//! What a blueprint may call, and whether its edges fit.

use engine::prelude::*;
use jsonc_parser::common::Ranged;
use kernel::artifact::{Diagnostic, Function, Kind, Manifest, Source, Surface, is_name};
use kernel::blueprint::{Blueprint, Edge, INPUT, Node, port};
use wire::Callable;

use super::declared;

const MAX_NODES: usize = 100;
const MAX_EDGES: usize = 500;

pub fn parse(source: &Source) -> Result<Blueprint, Vec<Diagnostic>> {
    serde_json::from_str(&source.files[&source.entry])
        .map_err(|error| vec![Diagnostic::of_json(&source.entry, &error)])
}

/// The path of a value in the file, as in `edges/0/to`, and what is wrong with it.
type Flaw = (String, String);

/// Of the deepest value on that path that is there.
fn offset_of(text: &str, path: &str) -> Option<usize> {
    let root = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default()).ok()?.value?;
    let mut value = &root;
    for step in path.split('/') {
        let field = value.as_object().and_then(|object| object.get(step)).map(|field| &field.value);
        let Some(inner) = field.or_else(|| value.as_array()?.elements.get(step.parse::<usize>().ok()?))
        else {
            break;
        };
        value = inner;
    }
    Some(value.start())
}

/// `checks` gets the name of each that ran.
pub fn check(
    source: &Source,
    callables: &[Callable],
    checks: &mut Vec<String>,
) -> Result<Manifest, Vec<Diagnostic>> {
    checks.push("syntax".into());
    let (blueprint, text) = (parse(source)?, &source.files[&source.entry]);
    let graph = Graph {
        input: blueprint.input.clone().unwrap_or_else(|| json!({ "type": "object" })),
        blueprint: &blueprint,
        callables,
    };
    let place = |(path, message): Flaw| {
        vec![Diagnostic::at(&source.entry, text, offset_of(text, &path).unwrap_or(0), &message)]
    };
    checks.push("edges".into());
    graph.check().map_err(place)?;
    let output = blueprint
        .output
        .as_deref()
        .map_or(Ok(json!({ "type": "object" })), |port| graph.given_by(port))
        .map_err(|message| place(("output".into(), message)))?;
    checks.push("cycles".into());
    if let Err(node) = blueprint.order() {
        let index = blueprint.nodes.iter().position(|it| it.id == node.id).unwrap_or(0);
        return Err(place((
            format!("nodes/{index}/id"),
            format!("{} waits on a cycle; remove an edge.", node.id),
        )));
    }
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

fn flaw<T>(path: impl Into<String>, message: String) -> Result<T, Flaw> {
    Err((path.into(), message))
}

impl Graph<'_> {
    fn check(&self) -> Result<(), Flaw> {
        let Blueprint { id, nodes, edges, .. } = self.blueprint;
        if !is_name(id) {
            return flaw("id", "An id is a letter, then up to 63 letters, digits, `_`, `-` or `.`.".into());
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
        let under =
            |list: &str, index: usize, (path, message): Flaw| (format!("{list}/{index}/{path}"), message);
        for index in 0..nodes.len() {
            self.check_names(index).map_err(|flaw| under("nodes", index, flaw))?;
        }
        for index in 0..edges.len() {
            self.check_edge(index).map_err(|flaw| under("edges", index, flaw))?;
        }
        for (index, node) in nodes.iter().enumerate() {
            self.check_inputs(node).map_err(|flaw| under("nodes", index, flaw))?;
        }
        Ok(())
    }

    fn check_names(&self, index: usize) -> Result<(), Flaw> {
        let (earlier, Node { id, call, .. }) = (&self.blueprint.nodes[..index], &self.blueprint.nodes[index]);
        if !is_name(id) || id.contains('.') || id == INPUT || earlier.iter().any(|it| it.id == *id) {
            return flaw(
                "id",
                format!("{id:?} cannot be a node's id; give each a name of its own, with no dot."),
            );
        }
        if *call == self.blueprint.id {
            return flaw("call", "This node calls its own blueprint, which is a cycle.".into());
        }
        self.callable(id).map(drop).or_else(|message| flaw("call", message))
    }

    fn check_edge(&self, index: usize) -> Result<(), Flaw> {
        let (earlier, Edge { from, to }) = (&self.blueprint.edges[..index], &self.blueprint.edges[index]);
        let (node, fields) = port(to);
        let input = &self.callable(node).or_else(|message| flaw("to", message))?.input;
        let Some(wanted) = within(input, &fields).filter(|_| fields.len() == 1) else {
            return flaw("to", format!("{to} is no argument; an edge leads to NODE.ARGUMENT."));
        };
        let given = self.given_by(from).or_else(|message| flaw("from", message))?;
        if !fits(&given, &wanted) {
            return flaw(
                "to",
                format!("{from} gives {given}, and {to} takes {wanted}; convert it in a node between."),
            );
        }
        let in_args = self.blueprint.nodes.iter().any(|it| it.id == node && it.args.contains_key(fields[0]));
        if in_args || earlier.iter().any(|it| it.to == *to) {
            return flaw("to", format!("{to} is given twice; keep one."));
        }
        Ok(())
    }

    fn check_inputs(&self, node: &Node) -> Result<(), Flaw> {
        let (id, input) =
            (&node.id, &self.callable(&node.id).or_else(|message| flaw("call", message))?.input);
        for (index, before) in node.after.iter().enumerate() {
            self.callable(before).or_else(|message| flaw(format!("after/{index}"), message))?;
        }
        let mut given: Vec<&str> = node.args.keys().map(String::as_str).collect();
        given.extend(self.blueprint.edges_into(node).map(|edge| port(&edge.to).1[0]));
        if let Some(missing) = required(input).find(|name| !given.contains(name)) {
            return flaw(
                "id",
                format!("{id} lacks its argument {missing}; give it in `args`, or by an edge."),
            );
        }
        for (name, value) in &node.args {
            let why = within(input, &[name])
                .map_or(Some("there is no such argument".into()), |schema| declared::misfit(&schema, value));
            if let Some(why) = why {
                return flaw(format!("args/{name}"), format!("{id}.{name} is wrong: {why}."));
            }
        }
        let Some(when) = &node.when else { return Ok(()) };
        let tested = self.given_by(&when.value).or_else(|message| flaw("when/value", message))?;
        let wanted = match (when.is_plain(), when.above.or(when.below)) {
            (true, _) => json!({ "type": "boolean" }),
            (_, Some(_)) => json!({ "type": "number" }),
            _ => json!({}),
        };
        let foreign = when.is.iter().chain(&when.not).any(|value| declared::misfit(&tested, value).is_some());
        match fits(&tested, &wanted) && !foreign {
            true => Ok(()),
            false => flaw(
                "when/value",
                format!("{} gives {tested}, which this condition cannot test.", when.value),
            ),
        }
    }

    fn callable(&self, id: &str) -> Result<&Callable, String> {
        let Some(Node { call, .. }) = self.blueprint.nodes.iter().find(|node| node.id == id) else {
            return Err(format!("There is no node {id:?}."));
        };
        let advice = "a function must be adopted, and have `@expose blueprint`";
        self.callables
            .iter()
            .find(|it| it.name == *call)
            .ok_or_else(|| format!("A blueprint cannot call {call:?}; {advice}."))
    }

    fn given_by(&self, from: &str) -> Result<Value, String> {
        let (node, fields) = port(from);
        let whole = if node == INPUT { &self.input } else { &self.callable(node)?.output };
        within(whole, &fields).ok_or_else(|| format!("There is no {from}; {node} gives {whole}."))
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
