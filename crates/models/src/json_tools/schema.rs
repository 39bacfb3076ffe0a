//! What the next action may be. A small model cannot be told to avoid a mistake, but it can be left no way to write it.

use kernel::model::{Entry, Request, ToolContract, proposals};
use serde_json::{Value, json};

use super::{NO_TOOL, Seen, THOUGHT_CHARACTERS, aliases};
use crate::habits::Schemas;

pub(super) fn of(request: &Request, schemas: Schemas) -> Value {
    // A schema that stands in the prompt stays the same, so that the prompt only grows.
    let (seen, must_call) = match schemas {
        Schemas::Enforced => (Seen::in_entries(&request.entries), &request.must_call[..]),
        _ => Default::default(),
    };
    let stuck = stuck_on(request).filter(|_| must_call.is_empty());
    let think = json!({ "type": "string", "maxLength": THOUGHT_CHARACTERS });
    let action = |tool: ToolContract| json!({ "think": think, "tool": { "const": tool.name }, "arguments": tool.input });
    let actions = (request.tools.iter())
        .filter(|tool| must_call.is_empty() || must_call.contains(&tool.name))
        .flat_map(|tool| aliases::offered(tool, &seen))
        .filter(|tool| Some(&tool.name) != stuck.as_ref())
        .map(action);
    let reply = json!({ "think": think, "tool": { "const": NO_TOOL }, "reply": { "type": "string" } });
    json!({ "anyOf": Vec::from_iter(actions.chain(must_call.is_empty().then_some(reply)).map(object)) })
}

fn object(properties: Value) -> Value {
    let required: Vec<&String> = properties.as_object().into_iter().flat_map(|all| all.keys()).collect();
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

/// The tool whose last two calls were the same and gave the same. A small model would make that call for ever.
fn stuck_on(request: &Request) -> Option<String> {
    let call = |entry: &Entry| match entry {
        Entry::Exchange { parts, results, .. } => {
            let (call, result) = proposals(parts).zip(results).next()?;
            Some((aliases::shown(&call.name, &call.arguments), result.content.text.clone()))
        }
        _ => None,
    };
    let [before, last] = request.entries.last_chunk()?;
    call(last).filter(|last| call(before).as_ref() == Some(last)).map(|((name, _), _)| name)
}
