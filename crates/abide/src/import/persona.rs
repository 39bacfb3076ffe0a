//! Sorts what a persona's file says of the agent from what it says of its owner.

/// A heading with one of these words begins a section that guests do not get.
const PRIVATE: [&str; 12] = [
    "user",
    "owner",
    "human",
    "private",
    "personal",
    "family",
    "contact",
    "contacts",
    "notes",
    "memory",
    "secrets",
    "credentials",
];

/// The text for everyone, and that for the owner. A section takes in those under it.
pub fn sort(text: &str) -> [String; 2] {
    let (mut sorted, mut private_depth) = ([String::new(), String::new()], None);
    for line in text.split_inclusive('\n') {
        let depth = line.bytes().take_while(|byte| *byte == b'#').count();
        if depth > 0 && private_depth.is_none_or(|private| depth <= private) {
            let heading = line.to_lowercase();
            let is_private = heading.contains("about me")
                || heading.split(|c: char| !c.is_alphanumeric()).any(|word| PRIVATE.contains(&word));
            private_depth = is_private.then_some(depth);
        }
        sorted[usize::from(private_depth.is_some())] += line;
    }
    sorted
}
