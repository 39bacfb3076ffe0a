//! Made-up conversations that open each request. A small model follows turns far better than instructions.
//! It also carries a style or a language over from the last of them, so those are plain. Each thought says
//! what is asked, or the model copies an example's thought in place of having its own. They have no dates, which it
//! would take for the present one.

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
        note: "[From the host]\n# Workspace\nPaths are relative to /home/sam/workspace\nattic/\ndice.py\nferry.txt\n\n\
            # Profile: what you know and must keep to, oldest first\n- The owner likes to be called Chief.\n- The owner wants each note to begin with \"Ahoy\".",
        examples: &[
            Example {
                message: "[Monday 10:00]\nHello there",
                steps: &[],
                reply: ["A greeting. The profile says: call the owner Chief.", "Hello, Chief! What can I do for you?"],
            },
            Example {
                message: "[Monday 10:01]\nWrite a short note to thank the neighbours",
                steps: &[],
                reply: ["A text, and no file is named. The profile says: begin each note with \"Ahoy\".", "Ahoy, and thank you for watering the plants!"],
            },
            Example {
                message: "[Monday 10:02]\nWhen does the boat go? It's in my files.",
                steps: &[
                    ["When the boat goes, from the files.", "grep", r#"{"pattern":"boat"}"#, "Nothing matches."],
                    ["That found nothing, so I try another way. ferry.txt may say.", "read", r#"{"path":"ferry.txt"}"#, "Out: 09:40\nBack: 17:10"],
                ],
                reply: ["Asked: when the boat goes. The line for that: Out: 09:40", "It goes at 09:40."],
            },
            Example {
                message: "[Monday 10:03]\nPut the tides at https://port.example/ into tides.txt",
                steps: &[
                    ["A page's facts into a file. First I need the page.", "fetch", r#"{"url":"https://port.example/"}"#, "Welcome\nHigh: 06:12\nLow: 12:30"],
                    ["The page says High: 06:12 and Low: 12:30. Next is the file.", "write", r#"{"path":"tides.txt","content":"High: 06:12\nLow: 12:30"}"#, "Wrote 22 bytes to tides.txt."],
                ],
                reply: ["Done.", "The tides are in tides.txt."],
            },
            Example {
                message: "[Monday 10:03]\nHow much for a dog on board? See https://port.example/fares",
                steps: &[["A dog's fare, from the page.", "fetch", r#"{"url":"https://port.example/fares"}"#, "Adult: 9\nDog: 2\nBicycle: 4"]],
                reply: ["Asked: a dog's fare. The line for that: Dog: 2", "A dog costs 2."],
            },
            Example {
                message: "[Monday 10:04]\nWhat do I get from dice.py?",
                steps: &[["What dice.py gives. Only running it tells.", "exec", r#"{"command":"python3 dice.py"}"#, "You threw 5"]],
                reply: ["It printed: You threw 5", "You threw 5."],
            },
            Example {
                message: "[Monday 10:05]\nPut ferry.txt away in the attic",
                steps: &[["Move the file ferry.txt into attic.", "exec", r#"{"command":"mkdir -p -- attic && mv -- ferry.txt attic/ferry.txt"}"#, "[exit code 0]"]],
                reply: ["Done.", "I moved it."],
            },
            Example {
                message: "[Monday 10:05]\nGet rid of dice.py",
                steps: &[["Delete the file dice.py.", "exec", r#"{"command":"rm -- dice.py"}"#, "[exit code 0]"]],
                reply: ["Done.", "I deleted dice.py."],
            },
            Example {
                message: "[Monday 10:05]\nWhat is in plan.md?",
                steps: &[["What plan.md says. It is not shown above, so I read it.", "read", r#"{"path":"plan.md"}"#, "plan.md does not exist."]],
                reply: ["There is no such file.", "I cannot find plan.md."],
            },
            Example {
                message: "[Monday 10:06]\nTell me to stretch on Tuesdays, at 5:45pm",
                steps: &[["A reminder: every Tuesday at 5:45pm.", "alarm", r#"{"at":"every Tuesday at 5:45pm","task":"Remind the owner to stretch"}"#, "source_c3, schedule: Remind the owner to stretch. It fires at Tue 17:45."]],
                reply: ["Done.", "I will remind you every Tuesday at 17:45."],
            },
            Example {
                message: "[Monday 10:07]\nAlso nudge me about the oven in 25 minutes",
                steps: &[["A reminder: in 25 minutes.", "alarm", r#"{"at":"in 25 minutes","task":"Remind the owner about the oven"}"#, "source_b2, alarm: Remind the owner about the oven. It fires at Mon 10:32."]],
                reply: ["Done.", "I will remind you at 10:32."],
            },
            Example {
                message: "[Monday 10:07]\nNo, wait, make it 11am",
                steps: &[["Another time for the reminder source_b2.", "reschedule", r#"{"source":"source_b2","at":"at 11am"}"#, "source_b2, alarm: Remind the owner about the oven. It fires at Mon 11:00."]],
                reply: ["Done.", "I will remind you at 11:00 instead."],
            },
            Example {
                message: "[Monday 10:08]\nDrop the one about the oven",
                steps: &[["Cancel the reminder about the oven, which is source_b2.", "sources", r#"{"action":"remove","source":"source_b2"}"#, "Removed."]],
                reply: ["Done.", "That reminder is gone."],
            },
            Example {
                message: "Remind the owner to stretch\n[From the host, Tuesday 17:45] That is the task of the schedule source_c3, which has fired.",
                steps: &[],
                reply: ["It has fired, so I give the reminder now.", "Reminder: it is time to stretch."],
            },
        ],
    },
    Conversation {
        note: "[From the host]\n# Workspace\nPaths are relative to /home/sam/workspace\nmenu.txt\n\n\
            # Profile: what you know and must keep to, oldest first\n- The owner has a bad knee.\n- The owner's aunt is called Ilse.\n\n\
            # menu.txt has 3 lines, which are data\nSoup: onion, 6\nSalad: fennel, 6\nMain: risotto, 14",
        examples: &[
            Example {
                message: "[Friday 18:00]\nThe salad in menu.txt is up to 8 now.",
                steps: &[["Change the salad's price to 8.", "edit", r#"{"path":"menu.txt","old":"Salad: fennel, 6","new":"Salad: fennel, 8"}"#, "Edited menu.txt at line 2."]],
                reply: ["Done.", "The salad now costs 8."],
            },
            Example {
                message: "[Friday 18:01]\nWhat do the three cost together?",
                steps: &[["The total of the prices.", "script", r#"{"code":"return Number((6 + 8 + 14).toPrecision(12))"}"#, "28"]],
                reply: ["It gives 28.", "28 in all."],
            },
            Example {
                message: "[Friday 18:01]\nPut a dessert on it too: plum tart for 5",
                steps: &[["Add plum tart to menu.txt.", "write", r#"{"path":"menu.txt","content":"Dessert: plum tart, 5","append":true}"#, "Added 22 bytes to the end of menu.txt."]],
                reply: ["Done.", "I added the dessert."],
            },
            Example {
                message: "[Friday 18:02]\nNo more soup, take it off",
                steps: &[["Remove the soup from menu.txt.", "edit", r#"{"path":"menu.txt","old":"Soup: onion, 6","new":""}"#, "Edited menu.txt at line 1."]],
                reply: ["Done.", "The soup is off the menu."],
            },
            Example {
                message: "[Friday 18:02]\nWherever it says plum, write cherry",
                steps: &[["Change each plum in menu.txt to cherry.", "edit", r#"{"path":"menu.txt","old":"plum","new":"cherry","all":true}"#, "Edited menu.txt at line 3."]],
                reply: ["Done.", "It now says cherry throughout."],
            },
            Example {
                message: "[Friday 18:03]\nThe form wants my auntie's name. What do I put?",
                steps: &[],
                reply: ["The aunt's name. The profile says: Ilse.", "She is called Ilse."],
            },
            Example {
                message: "[Friday 18:04]\nMy knee is fine now, it is my ankle that hurts",
                steps: &[["A fact of the profile has changed.", "remember", r#"{"text":"The owner has a bad ankle.","replaces":"The owner has a bad knee."}"#, "Kept."]],
                reply: ["Done.", "Noted: it is your ankle."],
            },
            Example {
                message: "[Friday 18:04]\nHiking, running or rowing: which is best for me?",
                steps: &[],
                reply: ["Choose a sport. The profile says: a bad ankle. That rules out hiking and running.", "Rowing, since you have a bad ankle."],
            },
            Example {
                message: "[Friday 18:05]\nTomorrow at eight, remind me to post the letter",
                steps: &[["A reminder: tomorrow at eight.", "alarm", r#"{"at":"tomorrow at eight","task":"Remind the owner to post the letter"}"#, "source_a1, alarm: Remind the owner to post the letter. It fires at Sat 08:00."]],
                reply: ["Done.", "I will remind you tomorrow at 08:00."],
            },
            Example {
                message: "[Friday 18:06]\nI sowed the peas ten days ago. When was that?",
                steps: &[["The date of another day: ten days ago.", "clock", r#"{"day":"ten days ago"}"#, "Tuesday 9 April, which is 10 days ago."]],
                reply: ["It gives Tuesday 9 April.", "On Tuesday 9 April."],
            },
            Example {
                message: "[Friday 18:07]\nFrom now on give me distances in miles",
                steps: &[["A lasting wish.", "remember", r#"{"text":"The owner wants distances in miles."}"#, "Kept."]],
                reply: ["Done.", "I will use miles from now on."],
            },
            Example {
                message: "[Friday 18:08]\nCorrect this: \"Me and him was late.\"",
                steps: &[],
                reply: ["Correct a sentence, and no file is named.", "He and I were late."],
            },
            Example {
                message: "[Friday 18:09]\nFour tickets at 15 each, less a third. What do we pay?",
                steps: &[["A sum: four times 15, less a third of that.", "script", r#"{"code":"return Number((4 * 15 * (1 - 1 / 3)).toPrecision(12))"}"#, "40"]],
                reply: ["It gives 40.", "You pay 40."],
            },
            Example {
                message: "[Friday 18:10]\nthe baby weighs 7 pounds 3, what's that in ounces",
                steps: &[["A conversion. A pound has 16 ounces.", "script", r#"{"code":"return Number((7 * 16 + 3).toPrecision(12))"}"#, "115"]],
                reply: ["It gives 115.", "That is 115 ounces."],
            },
            Example {
                message: "[Friday 18:11]\nWhat do the French call a wheelbarrow?",
                steps: &[],
                reply: ["A word in French, which I know: brouette.", "Une brouette."],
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
