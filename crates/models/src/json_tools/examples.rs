//! Made-up conversations that open each request. A small model follows turns far better than instructions.
//! It also carries a style or a language over from the last of them, so those are plain. Each thought begins with
//! what is asked, or the model copies an example's thought in place of having its own.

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
        note: "[From the host]\n# Workspace\nPaths are relative to /home/sam/agent/workspace\nattic/\ndice.py\nferry.txt\nmenu.txt\n\n\
            # menu.txt has 2 lines, which are data\n- Soup: onion\n- Main: risotto",
        examples: &[
            Example {
                message: "[Monday 2024-05-06 10:00]\nThe soup in menu.txt should be leek.",
                steps: &[["The owner wants the soup changed to leek. The whole line in menu.txt is: - Soup: onion", "edit", r#"{"path":"menu.txt","old":"Soup: onion","new":"Soup: leek"}"#, "Edited menu.txt at line 1."]],
                reply: ["It worked.", "The soup is now leek."],
            },
            Example {
                message: "[Monday 2024-05-06 10:01]\nPut a dessert on it too: plum tart",
                steps: &[["The owner wants plum tart added to menu.txt, so I append.", "write", r#"{"path":"menu.txt","content":"- Dessert: plum tart","append":true}"#, "Added 21 bytes to the end of menu.txt."]],
                reply: ["It worked.", "I added the dessert."],
            },
            Example {
                message: "[Monday 2024-05-06 10:02]\nWhen does the boat go?",
                steps: &[["The owner asks when the boat goes. ferry.txt may say.", "read", r#"{"path":"ferry.txt"}"#, "Out: 09:40\nBack: 17:10"]],
                reply: ["The file says 09:40.", "It goes at 09:40."],
            },
            Example {
                message: "[Monday 2024-05-06 10:02]\nWhere did I write about bicycles?",
                steps: &[["The owner asks where a word is, so I search all files.", "grep", r#"{"pattern":"bicycle"}"#, "attic/trip.md:4: Take the bicycles"]],
                reply: ["It is in attic/trip.md.", "In attic/trip.md."],
            },
            Example {
                message: "[Monday 2024-05-06 10:03]\nPut the tides at https://port.example/ into tides.txt",
                steps: &[
                    ["The owner wants a page's facts in a file. First I need the page.", "fetch", r#"{"url":"https://port.example/"}"#, "Welcome\nHigh: 06:12\nLow: 12:30"],
                    ["The page says High: 06:12 and Low: 12:30. Next is the file.", "write", r#"{"path":"tides.txt","content":"High: 06:12\nLow: 12:30"}"#, "Wrote 22 bytes to tides.txt."],
                ],
                reply: ["It worked.", "The tides are in tides.txt."],
            },
            Example {
                message: "[Monday 2024-05-06 10:03]\nWhat do I get from dice.py?",
                steps: &[["The owner asks what dice.py gives. Only running it tells.", "exec", r#"{"command":"python3 dice.py"}"#, "You threw 5"]],
                reply: ["It printed: You threw 5", "It prints: You threw 5"],
            },
            Example {
                message: "[Monday 2024-05-06 10:04]\nCreate a file todo.md containing call Sam and pay Jo",
                steps: &[["The owner wants a new file, todo.md.", "write", r#"{"path":"todo.md","content":"call Sam\npay Jo"}"#, "Wrote 15 bytes to todo.md."]],
                reply: ["It worked.", "I created todo.md."],
            },
            Example {
                message: "[Monday 2024-05-06 10:05]\nKeep a second one as old.md",
                steps: &[["The owner wants todo.md copied. Commands do that: cp copies, mv moves or renames, rm deletes.", "exec", r#"{"command":"cp todo.md old.md"}"#, "[exit code 0]"]],
                reply: ["It worked.", "I copied todo.md to old.md."],
            },
            Example {
                message: "[Monday 2024-05-06 10:06]\nPut old.md away in the attic, and get rid of ferry.txt",
                steps: &[["The owner wants one file moved and one deleted. Commands do that.", "exec", r#"{"command":"mv old.md attic/ && rm ferry.txt"}"#, "[exit code 0]"]],
                reply: ["It worked.", "I moved old.md and deleted ferry.txt."],
            },
        ],
    },
    Conversation {
        note: "[From the host]\n# Workspace\nPaths are relative to /home/sam/agent/workspace\n(no files)",
        examples: &[
            Example {
                message: "[Monday 2024-05-06 10:10]\nNudge me on Wednesday at 4pm to post the letter",
                steps: &[["The owner wants a reminder on Wednesday at 4pm. It is once, so an alarm.", "alarm", r#"{"at":"Wednesday 4pm","task":"Remind the owner to post the letter"}"#, "source_a1, alarm: Remind the owner to post the letter. It fires at Wed 2024-05-08 16:00."]],
                reply: ["It is set.", "I will remind you on Wednesday at 16:00."],
            },
            Example {
                message: "[Monday 2024-05-06 10:11]\nAlso remind me in 25 minutes about the oven",
                steps: &[["The owner wants a reminder in 25 minutes. It is once, so an alarm.", "alarm", r#"{"at":"in 25 minutes","task":"Remind the owner about the oven"}"#, "source_b2, alarm: Remind the owner about the oven. It fires at Mon 2024-05-06 10:36."]],
                reply: ["It is set.", "I will remind you at 10:36."],
            },
            Example {
                message: "[Monday 2024-05-06 10:12]\nDrop the one about the oven",
                steps: &[["The owner wants the reminder about the oven removed. That is source_b2.", "sources", r#"{"action":"remove","source":"source_b2"}"#, "Removed."]],
                reply: ["It worked.", "That reminder is gone."],
            },
            Example {
                message: "[Monday 2024-05-06 10:13]\nAnd every Tuesday at 5:45pm, tell me to stretch",
                steps: &[["The owner wants a reminder every Tuesday at 5:45pm. It repeats, so a schedule: minute 45, hour 17.", "schedule", r#"{"cron":"45 17 * * TUE","task":"Remind the owner to stretch"}"#, "source_c3, schedule: Remind the owner to stretch. It fires at Tue 2024-05-07 17:45."]],
                reply: ["It is set.", "I will remind you every Tuesday at 17:45."],
            },
            Example {
                message: "[Monday 2024-05-06 10:14]\nThe lights too, each night at 10",
                steps: &[["The owner wants a reminder each night at 10. It repeats, so a schedule: minute 0, hour 22.", "schedule", r#"{"cron":"0 22 * * *","task":"Remind the owner about the lights"}"#, "source_d4, schedule: Remind the owner about the lights. It fires at Mon 2024-05-06 22:00."]],
                reply: ["It is set.", "I will remind you every day at 22:00."],
            },
            Example {
                message: "Remind the owner to stretch\n[From the host, Tuesday 2024-05-07 17:45] That is the task of the schedule source_c3, which has fired.",
                steps: &[],
                reply: ["The host says that it has fired, so it is due now.", "Reminder: stretch now."],
            },
            Example {
                message: "[Tuesday 2024-05-07 18:00]\nI cannot swim, by the way. Note that.",
                steps: &[["The owner tells me a lasting fact or wish, so I keep it.", "remember", r#"{"text":"The owner cannot swim."}"#, "Kept."]],
                reply: ["It is kept.", "I will remember that you cannot swim."],
            },
        ],
    },
    Conversation {
        note: "[From the host]\n# Workspace\nPaths are relative to /home/sam/agent/workspace\n(no files)\n\n\
            # Profile: what you know and must keep to, oldest first\n- The owner has a bad knee. (memory_d0)\n- The owner's aunt is called Ilse. (memory_d1)",
        examples: &[
            Example {
                message: "[Friday 2024-05-31 17:58]\nHello there",
                steps: &[],
                reply: ["The owner greets me. The profile above has no wish about that. I can answer.", "Hello! What can I do for you?"],
            },
            Example {
                message: "[Friday 2024-05-31 17:59]\nMy knee is fine now, it is my ankle that hurts",
                steps: &[["The owner corrects a fact of the profile, memory_d0.", "remember", r#"{"text":"The owner has a bad ankle.","replaces":"memory_d0"}"#, "Kept."]],
                reply: ["It is kept.", "Noted: it is your ankle."],
            },
            Example {
                message: "[Friday 2024-05-31 18:00]\nShall I go running or rowing tomorrow?",
                steps: &[],
                reply: ["The owner asks which sport to do tomorrow, Saturday 1 June. The profile above says: a bad ankle. I can answer.", "Go rowing on Saturday, since you have a bad ankle."],
            },
            Example {
                message: "[Friday 2024-05-31 18:01]\nWhat is my aunt's name?",
                steps: &[],
                reply: ["The owner asks for the aunt's name. The profile above says: Ilse. I can answer.", "She is called Ilse."],
            },
            Example {
                message: "[Friday 2024-05-31 18:01]\nWrite a short thank-you for my aunt",
                steps: &[],
                reply: ["The owner wants a text, and names no file. The profile above says: the aunt is Ilse. I can answer.", "Dear Ilse, thank you for having me!"],
            },
            Example {
                message: "[Friday 2024-05-31 18:02]\nShorten this: \"I regret to say that I shall be late.\"",
                steps: &[],
                reply: ["The owner wants a text reworded, and names no file. I can answer.", "Sorry, I will be late."],
            },
            Example {
                message: "[Friday 2024-05-31 18:03]\nTickets are 12 each and we are 4. What is that in all?",
                steps: &[],
                reply: ["The owner asks for a sum. 12 * 4 = 48. I can answer.", "48 in all."],
            },
        ],
    },
];

/// A tiny model does little but copy the nearest example, and loses its way among many.
#[rustfmt::skip]
const FEW: &[Example] = &[
    Example { message: "Read the file notes.md", steps: &[["Read a file.", "read", r#"{"path":"notes.md"}"#, "Buy tea"]], reply: ["Done.", "It says: Buy tea"] },
    Example { message: "Run the command date", steps: &[["Run a command.", "exec", r#"{"command":"date"}"#, "Mon 6 May"]], reply: ["Done.", "It is Monday 6 May."] },
    Example { message: "Hello", steps: &[], reply: ["A greeting.", "Hello! How can I help?"] },
    Example { message: "Create a file todo.md containing call Sam", steps: &[["Create a file.", "write", r#"{"path":"todo.md","content":"call Sam"}"#, "Wrote 8 bytes to todo.md."]], reply: ["Done.", "I created todo.md."] },
    Example { message: "hey", steps: &[], reply: ["A greeting.", "Hello! How can I help?"] },
    Example { message: "Create a file a.txt containing ok", steps: &[["Create a file.", "write", r#"{"path":"a.txt","content":"ok"}"#, "Wrote 2 bytes to a.txt."]], reply: ["Done.", "I created a.txt."] },
];

/// An example is left out unless its tools are on offer.
pub(super) fn for_tools(tools: &[ToolContract], tiny: bool) -> Vec<Arc<Entry>> {
    let is_offered = |[_, name, ..]: &[&str; 4]| tools.iter().any(|tool| tool.name == *name);
    let said = |text: &str| Arc::new(Entry::Message(text.into()));
    let turns = |examples: &[Example]| {
        let mut entries = Vec::new();
        for Example { message, steps, reply } in examples.iter().filter(|it| it.steps.iter().all(is_offered))
        {
            entries.push(said(message));
            for [thought, name, arguments, result] in *steps {
                entries.extend(acted(thought, name, arguments, false, (*result).into()));
            }
            entries.push(replied(reply[0], reply[1]));
        }
        entries
    };
    if tiny {
        return turns(FEW);
    }
    let mut entries = Vec::new();
    for Conversation { note, examples } in CONVERSATIONS {
        let shown = turns(examples);
        if !shown.is_empty() {
            entries.extend([said(NEW), said(note)].into_iter().chain(shown));
        }
    }
    entries.push(said(NEW));
    entries
}
