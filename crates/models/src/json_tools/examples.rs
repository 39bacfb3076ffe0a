//! A made-up conversation that opens each request. A small model follows turns far better than instructions.

use std::sync::Arc;

use kernel::model::{Entry, ToolContract};

use super::{acted, replied};

struct Example {
    message: &'static str,
    /// Each is a thought, a tool, its arguments and its result.
    steps: &'static [[&'static str; 4]],
    /// A thought, and the reply.
    reply: [&'static str; 2],
}

const END: &str = "[From the host] The examples end here. They were made up: forget their files and facts.";

#[rustfmt::skip]
const EXAMPLES: &[Example] = &[
    Example {
        message: "[Monday 2024-05-06 10:00]\nThe soup in menu.txt should be leek.",
        steps: &[
            ["I must read the file before I change it.", "read", r#"{"path":"menu.txt"}"#, "Soup: onion\nMain: risotto"],
            ["The line to change is: Soup: onion", "edit", r#"{"path":"menu.txt","old":"Soup: onion","new":"Soup: leek"}"#, "Edited menu.txt at line 1."],
        ],
        reply: ["The edit worked.", "The soup in menu.txt is now leek."],
    },
    Example {
        message: "[Monday 2024-05-06 10:01]\nCreate a file todo.md containing call Sam",
        steps: &[["This is a new file.", "write", r#"{"path":"todo.md","content":"call Sam"}"#, "Wrote 8 bytes to todo.md."]],
        reply: ["The file is written.", "I created todo.md."],
    },
    Example {
        message: "[Monday 2024-05-06 10:02]\nPut a copy of it in the folder old.",
        steps: &[["Copying, moving, deleting and running are commands.", "exec", r#"{"command":"cp todo.md old/"}"#, "[exit code 0]"]],
        reply: ["The command worked.", "I copied todo.md to old/todo.md."],
    },
    Example {
        message: "[Monday 2024-05-06 10:03]\nRemind me on Wednesday at 4pm to post the letter.",
        steps: &[["One reminder, on Wednesday at 16:00.", "alarm", r#"{"at":"Wednesday 16:00","task":"Remind the owner to post the letter"}"#, "It fires at Wed 2024-05-08 16:00."]],
        reply: ["The reminder is set.", "I will remind you on Wednesday at 16:00."],
    },
    Example {
        message: "[Monday 2024-05-06 10:04]\nAlways give me distances in miles.",
        steps: &[["This must hold in later conversations, so I keep it.", "remember", r#"{"text":"The owner wants distances in miles."}"#, "Kept."]],
        reply: ["It is kept.", "I will use miles."],
    },
    Example {
        message: "[Monday 2024-05-06 10:05]\nWhat is 12 times 4, in French?",
        steps: &[],
        reply: ["12 * 4 = 48. I need no tool.", "Quarante-huit (48)."],
    },
    Example {
        message: "[Monday 2024-05-06 10:06]\nWhen does the ferry go?",
        steps: &[["The workspace has ferry.txt, which may say.", "read", r#"{"path":"ferry.txt"}"#, "Out: 09:40\nBack: 17:10"]],
        reply: ["The file says 09:40.", "It goes at 09:40."],
    },
    Example {
        message: "Remind the owner to post the letter\n[From the host, Wednesday 2024-05-08 16:00] That is the task of an alarm, which has fired.",
        steps: &[],
        reply: ["The reminder is due, so I say it.", "Reminder: post the letter."],
    },
];

/// An example is left out unless its tools are on offer.
pub(super) fn for_tools(tools: &[ToolContract]) -> Vec<Arc<Entry>> {
    let is_offered = |[_, name, ..]: &[&str; 4]| tools.iter().any(|tool| tool.name == *name);
    let mut entries = Vec::new();
    for Example { message, steps, reply } in EXAMPLES.iter().filter(|it| it.steps.iter().all(is_offered)) {
        entries.push(Entry::Message((*message).into()).into());
        for [thought, name, arguments, result] in *steps {
            entries.extend(acted(thought, name, arguments, false, (*result).into()));
        }
        entries.push(replied(reply[0], reply[1]));
    }
    entries.push(Entry::Message(END.into()).into());
    entries
}
