//! The agent's tools for its own programs.

use engine::prelude::*;
use kernel::artifact::Visibility;
use kernel::executor::Pinned;

use super::{jobs, library};

pub(super) fn tools() -> [HostTool; 3] {
    let text = json!({ "type": "string" });
    let edit = json!({ "type": "object", "properties": { "file": text, "old": text, "new": text }, "required": ["old", "new"] });
    let build = json!({
        "type": "object",
        "properties": {
            "path": { "type": "string", "description": "The entry in the workspace: a .ts file, a .blueprint.json or a provider.json" },
            "files": { "type": "object", "additionalProperties": text, "description": "Or texts by their paths" },
            "entry": text,
            "base": { "type": "string", "description": "A program's name or an artifact, to start from its files" },
            "edits": { "type": "array", "items": edit },
            "name": text,
            "tsc": { "type": "boolean" },
        },
        "additionalProperties": false,
    });
    let adopt = json!({
        "type": "object",
        "properties": {
            "action": { "type": "string", "enum": ["adopt", "rollback", "remove"] },
            "artifact": text,
            "evaluation": { "type": "string", "description": "Or an evaluation, to adopt its candidate" },
            "name": { "type": "string", "description": "The program to roll back or remove" },
            "mind": { "type": "string", "description": "The address of a mind, if it alone is to think with this" },
        },
        "additionalProperties": false,
    });
    let topics =
        ["contract", "examples", "programs", "source", "outline", "checks", "diff", "state", "limits"];
    let question = json!({
        "type": "object",
        "properties": {
            "topic": { "type": "string", "enum": topics },
            "name": { "type": "string", "description": "A program's name or an artifact. The default is main" },
            "to": { "type": "string", "description": "For diff" },
        },
        "required": ["topic"],
        "additionalProperties": false,
    });
    let builds = "Builds TypeScript into a new tool, or a new program for you. A tool is an exported function of one typed object, \
                  after `/** What it does. @managed ID @expose model */`; `library` has examples. Gives an artifact, or diagnostics. \
                  Try a function by calling `ID@ARTIFACT`, and then use `adopt_program`.";
    let adopts = "Adopts an artifact that you have built, from the next call on, or rolls an adoption back.";
    let reads = "Reads about programs: the interface, examples, your own source, builds, state and limits.";
    [
        HostTool::new(jobs::BUILD, builds, Effect::Read, build)
            .needing(Right::Read)
            .about("path")
            .planned(jobs::plan_build),
        HostTool::new(jobs::ADOPT, adopts, Effect::Govern, adopt)
            .needing(Right::Program)
            .about("artifact")
            .planned(|_, _, call| jobs::pin(call, Pinned::Adopt)),
        HostTool::new("library", reads, Effect::Read, question)
            .needing(Right::Read)
            .about("topic")
            .performed(read),
    ]
}

fn read(cx: &Cx, call: Call) -> Result<String> {
    library::read(cx, (&call.run.agent, &call.run.mind), &call.args()?, (Visibility::Model, cx.now))
}

pub(super) fn script() -> HostTool {
    let description = "Runs JavaScript that makes many tool calls, with none of their output in your context. \
        `call(name, args)` returns a tool's text, or throws. You get what it logs and returns. It has no other I/O.";
    let input =
        json!({ "type": "object", "properties": { "code": { "type": "string" } }, "required": ["code"] });
    HostTool::new("script", description, Effect::Spawn, input)
        .offered(Offer::Always)
        .about("code")
        .planned(|_, _, call| jobs::pin(call, Pinned::Script))
}
