//! The program interface: its declarations, and the built-in capabilities that a program may call.

use engine::policy::catalogue::{self, Caller};

use super::*;

/// Each line but for comments, under the name of its declaration.
#[test]
fn the_declarations_are_pinned() {
    let (mut text, mut within) = (String::new(), "");
    for line in include_str!("../../../../programs/abide.d.ts").lines().map(str::trim) {
        if let Some(declaration) = line.strip_prefix("export ") {
            within = declaration.split([' ', '<']).nth(1).unwrap();
        }
        if !line.starts_with(['/', '*']) && line.contains(char::is_alphabetic) {
            text += format!("{within} {}\n", line.trim_end_matches(';')).trim_start();
        }
    }
    pin::check("crates/abide/pinned/declarations.txt", &text, pin::lines);
}

#[test]
fn the_capabilities_are_pinned() {
    let facts = engine::Facts::bare(crate::server::assembly().unwrap().registry());
    let mut all = Promises::new();
    for tool in catalogue::offered(&facts, Caller::Program).map(|it| it.descriptor()) {
        all.extend(pin::of_schema(&tool.name, &tool.input));
        all.insert(pin::requirements(&tool.name, &tool.input));
    }
    // A place that another line goes on from needs no line of its own.
    let said =
        |line: &&String| line.contains(' ') || !all.iter().any(|it| it.starts_with(&format!("{line} ")));
    let text: String = all.iter().filter(said).map(|line| format!("{line}\n")).collect();
    pin::check("crates/abide/pinned/capabilities.txt", &text, pin::lines);
}
