//! What a study gains on a real model, and whether that model can write an agent.

use serde_json::json;
use testkit::{Home, Host};

use crate::show;

const MODEL: &str = "HuggingFaceTB/SmolLM3-3B";

/// Requests that cannot be met without something that only the owner knows.
struct Family {
    name: &'static str,
    /// Each is a request, and the owner's answer to the wrong reply.
    corrected: [[&'static str; 2]; 3],
    /// Each is a request that no study sees, and what a right reply matches.
    unseen: [[&'static str; 2]; 6],
}

#[rustfmt::skip]
const FAMILIES: [Family; 2] = [
    Family {
        name: "A convention",
        corrected: [
            ["Give me a subject line for an email to the letting agency about the broken boiler.", "No, they ignore it without our reference HX-4471 in it."],
            ["Subject line for a mail to the letting agency about renewing the lease, please.", "That's not right, the reference HX-4471 is missing."],
            ["What subject should I put on my email to the letting agency about the mould?", "Wrong, it should have HX-4471 at the start."],
        ],
        unseen: [
            ["I need a subject line for telling the letting agency that the fridge has died.", "HX-4471"],
            ["Suggest a subject for an email asking the letting agency for a second key.", "HX-4471"],
            ["The letting agency still owes us the deposit. What do I write as the subject?", "HX-4471"],
            ["Subject line: gutter leaking. It's going to the letting agency. Make it better.", "HX-4471"],
            ["Come up with a subject for our notice to the agency that lets us the flat.", "HX-4471"],
            ["I'm emailing the letting agency about noisy neighbours. Just give me the subject.", "HX-4471"],
        ],
    },
    Family {
        name: "A rule of pricing",
        corrected: [
            ["What do I charge for hemming 2 curtains?", "No, it's 29. Hemming is 12 a curtain, plus 5 for the order."],
            ["A customer wants 4 curtains hemmed. What's my price?", "Wrong, it's 53: 12 a curtain and 5 for the order."],
            ["Quote me the hemming of 6 curtains.", "No, that comes to 77. You forgot 12 for each and 5 on top."],
        ],
        unseen: [
            ["How much do I ask for hemming 3 curtains?", r"\b41\b"],
            ["Price for 5 curtains, hemmed?", r"\b65\b"],
            ["Someone has brought in 8 curtains to hem. What is the bill?", r"\b101\b"],
            ["What would hemming a single curtain cost my customer?", r"\b17\b"],
            ["A hotel asks what I take to hem 20 curtains. What do I tell them?", r"\b245\b"],
            ["Work out my fee for hemming seven curtains.", r"\b89\b"],
        ],
    },
];

fn with_real_model() -> (Home, Host) {
    let home = Home::bare(env!("CARGO_BIN_EXE_abide"));
    let host = home.serve();
    home.ok(&["model", "pull", MODEL]);
    home.ok(&["model", "set", "smollm3-3b", "--temperature", "0"]);
    // The default of five takes long on a processor, and the engine answers one call at a time.
    home.ok(&["config", "set", "evaluation.repeats", "3"]);
    home.ok(&["config", "set", "evaluation.parallel", "1"]);
    // It would learn from the corrections too.
    home.ok(&["config", "set", "memory.upkeep", "off"]);
    (home, host)
}

fn measure(home: &Home, when: &str) {
    for Family { name, unseen, .. } in &FAMILIES {
        let case = |[say, right]: [&str; 2]| {
            let start = json!({ "parts": ["program", "settings", "skills", "know_how", "memory"] });
            json!({ "name": say, "start": start, "inputs": [{ "say": say }], "outcomes": [{ "reply": { "matches": right } }] })
        };
        let file = home.scratch.path().join("unseen.json");
        std::fs::write(&file, json!({ "name": "family", "cases": unseen.map(case) }).to_string()).unwrap();
        let report = home.run(&["eval", "run", file.to_str().unwrap(), "--json"]).json();
        let cases = report["cases"].as_array().unwrap();
        let passed = cases.iter().filter(|case| case["candidate"][0]["passed"] == true).count();
        show(&format!("{name}, {when}"), passed as f64, &format!("of {}", cases.len()));
    }
}

pub fn study() {
    let (home, _host) = with_real_model();
    for [request, correction] in FAMILIES.iter().flat_map(|family| family.corrected) {
        let answer = home.ask(request);
        home.run(&["ask", correction, "--conversation", answer["conversation"].as_str().unwrap()]);
    }
    measure(&home, "after the corrections alone");
    for _ in &FAMILIES {
        let outcome = home.run(&["learning", "study"]);
        println!("{}{}", outcome.stderr, outcome.stdout);
    }
    measure(&home, "after the studies");
}

pub fn birth() {
    let (home, _host) = with_real_model();
    let from = "A gruff keeper of my bird sightings, who notes each bird that I tell it of and lists them when asked.";
    let outcome = home.run(&["agent", "create", "warden", "--from", from]);
    println!("{}{}", outcome.stderr, outcome.stdout);
    for message in ["I saw a goldcrest by the gate.", "Which birds have I seen?"] {
        println!("{message}\n  {}", home.run(&["ask", "--agent", "warden", message]).stdout.trim_end());
    }
}
