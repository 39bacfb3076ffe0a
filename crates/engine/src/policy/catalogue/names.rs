//! Names that no server's parser can mistake. Ollama takes the first offered name that it finds in what a model
//! has written, so with `call` on offer, each call inside `<tool_call>` would arrive under that name.

/// What chat templates have a model write before a call's name.
const WRAPPERS: &str = r#"<|tool_call|><tool_call><tool_calls>[TOOL_CALLS]<|python_tag|>functools[<function=<function_call>```json{"type": "function", "name": "#;
const ENDING: &str = "_tool";

pub(super) fn offered(own: &str) -> String {
    if WRAPPERS.contains(own) { format!("{own}{ENDING}") } else { own.into() }
}

/// The inverse of [`offered`].
pub(crate) fn own(offered: &str) -> &str {
    offered.strip_suffix(ENDING).filter(|own| !own.is_empty() && WRAPPERS.contains(own)).unwrap_or(offered)
}
