//! Names that no server's parser can mistake. Ollama takes the first offered name that it finds in what a model
//! has written, so with `call` on offer, each call inside `<tool_call>` would arrive under that name.

use std::borrow::Cow;
use std::sync::Arc;

use kernel::model::{Entry, Part, Reply, Request, proposals};

/// What chat templates have a model write before a call's name.
const WRAPPERS: &str = r#"<|tool_call|><tool_call><tool_calls>[TOOL_CALLS]<|python_tag|>functools[<function=<function_call>```json{"type": "function", "name": "#;

/// Each tool that was offered under another name, and that name.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Renamed(Vec<(String, String)>);

pub fn safe(request: Cow<'_, Request>) -> (Cow<'_, Request>, Renamed) {
    let mut renamed = Vec::new();
    for tool in request.tools.iter().filter(|tool| WRAPPERS.contains(&tool.name)) {
        let mut name = format!("{}_tool", tool.name);
        while request.tools.iter().any(|other| other.name == name) {
            name.push('_');
        }
        renamed.push((tool.name.clone(), name));
    }
    if renamed.is_empty() {
        return (request, Renamed::default());
    }
    let offered =
        |name: &str| renamed.iter().find(|(own, _)| own == name).map(|(_, offered)| offered.clone());
    let rename = |name: &mut String| *name = offered(name).unwrap_or_else(|| std::mem::take(name));
    let mut request = request.into_owned();
    request.tools.iter_mut().for_each(|tool| rename(&mut tool.name));
    for entry in &mut request.entries {
        if matches!(&**entry, Entry::Exchange { parts, .. } if proposals(parts).any(|call| offered(&call.name).is_some()))
            && let Entry::Exchange { parts, .. } = Arc::make_mut(entry)
        {
            names_in(parts).for_each(rename);
        }
    }
    (Cow::Owned(request), Renamed(renamed))
}

impl Renamed {
    pub fn restore(&self, reply: &mut Reply) {
        for name in names_in(&mut reply.parts) {
            if let Some((own, _)) = self.0.iter().find(|(_, offered)| offered == name) {
                name.clone_from(own);
            }
        }
    }
}

fn names_in(parts: &mut [Part]) -> impl Iterator<Item = &mut String> {
    parts.iter_mut().filter_map(|part| if let Part::Call(call) = part { Some(&mut call.name) } else { None })
}
