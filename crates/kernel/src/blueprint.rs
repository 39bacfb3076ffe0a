//! A saved graph of calls. A port is `input` or a node's id, and then fields, with dots between.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub const INPUT: &str = "input";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Blueprint {
    /// The name that it is called by.
    pub id: String,
    #[serde(default)]
    pub description: String,
    /// A JSON Schema of an object. The default takes any.
    pub input: Option<Value>,
    pub nodes: Vec<Node>,
    #[serde(default)]
    pub edges: Vec<Edge>,
    /// The port that gives its result. The default is every node's result, by id.
    pub output: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "BlueprintNode")]
pub struct Node {
    pub id: String,
    /// A managed function or a tool.
    pub call: String,
    /// The arguments that no edge gives.
    #[serde(default)]
    pub args: Map<String, Value>,
    /// Nodes that come first, though no edge says so.
    #[serde(default)]
    pub after: Vec<String>,
    /// A node that is skipped takes with it those that come after it.
    pub when: Option<Condition>,
    /// Where the workbench draws it.
    pub at: Option<[f64; 2]>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "BlueprintEdge")]
pub struct Edge {
    pub from: String,
    /// A node and one of its arguments.
    pub to: String,
}

/// Every test that is given must hold. With none, the value must be true.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "BlueprintCondition")]
pub struct Condition {
    /// A port.
    pub value: String,
    pub is: Option<Value>,
    pub not: Option<Value>,
    pub above: Option<f64>,
    pub below: Option<f64>,
}

impl Condition {
    pub fn is_plain(&self) -> bool {
        self.is.is_none() && self.not.is_none() && self.above.is_none() && self.below.is_none()
    }

    pub fn holds(&self, value: &Value) -> bool {
        (!self.is_plain() || value == true)
            && self.is.as_ref().is_none_or(|wanted| wanted == value)
            && self.not.as_ref().is_none_or(|unwanted| unwanted != value)
            && self.above.is_none_or(|least| value.as_f64().is_some_and(|number| number > least))
            && self.below.is_none_or(|most| value.as_f64().is_some_and(|number| number < most))
    }
}

/// A port's node, and the fields within its result.
pub fn port(port: &str) -> (&str, Vec<&str>) {
    let mut parts = port.split('.');
    (parts.next().unwrap_or_default(), parts.collect())
}

impl Blueprint {
    pub fn edges_into<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = &'a Edge> {
        self.edges.iter().filter(|edge| port(&edge.to).0 == node.id)
    }

    /// The nodes that must have run before this one.
    pub fn before<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = &'a str> {
        let ports = self.edges_into(node).map(|edge| &edge.from).chain(node.when.iter().map(|it| &it.value));
        ports.map(|from| port(from).0).chain(node.after.iter().map(String::as_str)).filter(|id| *id != INPUT)
    }

    /// The order in which the nodes run, or a node that waits on a cycle.
    pub fn order(&self) -> Result<Vec<&Node>, &Node> {
        let (mut order, mut left): (Vec<&Node>, Vec<&Node>) = (Vec::new(), self.nodes.iter().collect());
        while let Some(&first) = left.first() {
            let ready = |node: &&Node| self.before(node).all(|id| order.iter().any(|done| done.id == id));
            order.push(left.remove(left.iter().position(ready).ok_or(first)?));
        }
        Ok(order)
    }
}
