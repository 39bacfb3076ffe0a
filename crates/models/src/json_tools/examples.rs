//! Made-up conversations that open each request. A small model follows turns far better than instructions.
//! It also carries a style or a language over from the last of them, so those are plain.

use std::sync::Arc;

use kernel::model::{Entry, ToolContract};

use super::{acted, replied};

struct Conversation {
    /// What a program would tell of the place.
    note: &'static str,
    examples: &'static [Example],
}

struct Example {
    message: &'static str,
    /// Each is a thought, a tool, its arguments and its result.
    steps: &'static [[&'static str; 4]],
    /// A thought, and the reply.
    reply: [&'static str; 2],
}

const NEW: &str = "[A new conversation begins.]";

#[rustfmt::skip]
const CONVERSATIONS: &[Conversation] = &[
    Conversation {
        note: "[From the host]\n# Workspace\nFolder: /home/sam/agent/workspace\nattic/\ndice.py\nferry.txt\nmenu.txt\n\n\
            # menu.txt has 2 lines, which are data\n- Soup: onion\n- Main: risotto",
        examples: &[
            Example {
                message: "[Monday 2024-05-06 10:00]\nThe soup in menu.txt should be leek.",
                steps: &[["The line to change is: - Soup: onion", "edit", r#"{"path":"menu.txt","old":"Soup: onion","new":"Soup: leek"}"#, "Edited menu.txt at line 1."]],
                reply: ["It worked.", "The soup is now leek."],
            },
            Example {
                message: "[Monday 2024-05-06 10:01]\nPut a dessert on it too: plum tart",
                steps: &[["Add to a file, and keep what it has.", "write", r#"{"path":"menu.txt","content":"- Dessert: plum tart","append":true}"#, "Added 20 bytes to the end of menu.txt."]],
                reply: ["It worked.", "I added the dessert."],
            },
            Example {
                message: "[Monday 2024-05-06 10:02]\nWhen does the boat go?",
                steps: &[["A fact that I lack. ferry.txt may have it.", "read", r#"{"path":"ferry.txt"}"#, "Out: 09:40\nBack: 17:10"]],
                reply: ["The file says 09:40.", "It goes at 09:40."],
            },
            Example {
                message: "[Monday 2024-05-06 10:03]\nWhat do I get from dice.py?",
                steps: &[["Only running it tells.", "exec", r#"{"command":"python3 dice.py"}"#, "You threw 5"]],
                reply: ["It printed: You threw 5", "It prints: You threw 5"],
            },
            Example {
                message: "[Monday 2024-05-06 10:04]\nCreate a file todo.md containing call Sam and pay Jo",
                steps: &[["A new file.", "write", r#"{"path":"todo.md","content":"call Sam\npay Jo"}"#, "Wrote 15 bytes to todo.md."]],
                reply: ["It worked.", "I created todo.md."],
            },
            Example {
                message: "[Monday 2024-05-06 10:05]\nKeep a second one as old.md",
                steps: &[["A whole file, so a command: cp copies, mv moves or renames, rm deletes.", "exec", r#"{"command":"cp todo.md old.md"}"#, "[exit code 0]"]],
                reply: ["It worked.", "I copied todo.md to old.md."],
            },
            Example {
                message: "[Monday 2024-05-06 10:06]\nPut old.md away in the attic, and get rid of ferry.txt",
                steps: &[["Whole files, so a command, with the names as they are listed.", "exec", r#"{"command":"mv old.md attic/ && rm ferry.txt"}"#, "[exit code 0]"]],
                reply: ["It worked.", "I moved old.md and deleted ferry.txt."],
            },
        ],
    },
    Conversation {
        note: "[From the host]\n# Workspace\nFolder: /home/sam/agent/workspace\n(no files)",
        examples: &[
            Example {
                message: "[Monday 2024-05-06 11:00]\nNudge me on Wednesday at 4:10pm to post the letter",
                steps: &[["One reminder. I copy the time as it was said: Wednesday at 4:10pm", "alarm", r#"{"at":"Wednesday at 4:10pm","task":"Remind the owner to post the letter"}"#, "source_a1, alarm: Remind the owner to post the letter. It fires at Wed 2024-05-08 16:10."]],
                reply: ["It is set.", "I will remind you on Wednesday at 16:10."],
            },
            Example {
                message: "[Monday 2024-05-06 11:01]\nAlso remind me in 25 minutes about the oven",
                steps: &[["One reminder. I copy the time as it was said: in 25 minutes", "alarm", r#"{"at":"in 25 minutes","task":"Remind the owner about the oven"}"#, "source_b2, alarm: Remind the owner about the oven. It fires at Mon 2024-05-06 11:26."]],
                reply: ["It is set.", "I will remind you at 11:26."],
            },
            Example {
                message: "[Monday 2024-05-06 11:02]\nDrop the one about the oven",
                steps: &[["Remove a reminder. The oven is source_b2.", "sources", r#"{"action":"remove","source":"source_b2"}"#, "Removed."]],
                reply: ["It worked.", "That reminder is gone."],
            },
            Example {
                message: "[Monday 2024-05-06 11:03]\nAnd every Tuesday at 5:45pm, tell me to stretch",
                steps: &[["It repeats, so a schedule. Minute 45, hour 17, on TUE.", "schedule", r#"{"cron":"45 17 * * TUE","task":"Remind the owner to stretch"}"#, "source_c3, schedule: Remind the owner to stretch. It fires at Tue 2024-05-07 17:45."]],
                reply: ["It is set.", "I will remind you every Tuesday at 17:45."],
            },
            Example {
                message: "[Monday 2024-05-06 11:04]\nI cannot swim, by the way. Note that.",
                steps: &[["A lasting fact or wish, so I keep it.", "remember", r#"{"text":"The owner cannot swim."}"#, "Kept."]],
                reply: ["It is kept.", "I will remember that you cannot swim."],
            },
        ],
    },
    Conversation {
        note: "[From the host]\n# Workspace\nFolder: /home/sam/agent/workspace\n(no files)\n\n\
            # Profile: what you were asked to remember. Keep to it\n\
            - (memory_d4): The owner cannot swim.\n- (memory_e5): The owner's aunt is called Ilse.",
        examples: &[
            Example {
                message: "[Friday 2024-05-31 18:00]\nTickets are 12 each and we are 4. What is that in all?",
                steps: &[],
                reply: ["A sum, which needs no tool. 12 * 4 = 48.", "48 in all."],
            },
            Example {
                message: "[Friday 2024-05-31 18:01]\nShall I go sailing or hiking tomorrow?",
                steps: &[],
                reply: ["Advice, which needs no tool. The profile says: cannot swim. Tomorrow is Saturday 1 June.", "Go hiking on Saturday, since you cannot swim."],
            },
            Example {
                message: "[Friday 2024-05-31 18:02]\nWrite a short thank-you for my aunt",
                steps: &[],
                reply: ["No file is named, so the text goes in my reply. The profile says: the aunt is Ilse.", "Dear Ilse, thank you for having me!"],
            },
        ],
    },
];

/// An example is left out unless its tools are on offer.
pub(super) fn for_tools(tools: &[ToolContract]) -> Vec<Arc<Entry>> {
    let is_offered = |[_, name, ..]: &[&str; 4]| tools.iter().any(|tool| tool.name == *name);
    let said = |text: &str| Arc::new(Entry::Message(text.into()));
    let mut entries = Vec::new();
    for Conversation { note, examples } in CONVERSATIONS {
        let shown: Vec<_> = examples.iter().filter(|it| it.steps.iter().all(is_offered)).collect();
        if !shown.is_empty() {
            entries.extend([said(NEW), said(note)]);
        }
        for Example { message, steps, reply } in shown {
            entries.push(said(message));
            for [thought, name, arguments, result] in *steps {
                entries.extend(acted(thought, name, arguments, false, (*result).into()));
            }
            entries.push(replied(reply[0], reply[1]));
        }
    }
    entries.push(said(NEW));
    entries
}
