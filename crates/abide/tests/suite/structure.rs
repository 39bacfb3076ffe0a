//! The shape of the source.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

type Uses = BTreeMap<String, BTreeSet<String>>;

/// Those of Rust and of TypeScript.
fn files(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) => {
            Vec::from_iter(path.extension().is_some_and(|it| it == "rs" || it == "ts").then(|| path.into()))
        }
    }
}

/// The first name of each path in what follows `crate::`.
fn heads(rest: &str) -> Vec<String> {
    let word =
        |text: &str| text.trim_start().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect();
    let (mut heads, mut depth): (Vec<String>, _) = (vec![word(rest)], 0);
    for (at, c) in rest.char_indices().take_while(|_| rest.starts_with('{')) {
        depth += i32::from(c == '{') - i32::from(c == '}');
        match (c, depth) {
            (_, 0) => break,
            ('{' | ',', 1) => heads.push(word(&rest[at + 1..])),
            _ => {}
        }
    }
    heads
}

/// Which of a crate's top-level modules name which. What the crate's root hands on counts as its module's.
fn uses(source: &Path) -> Uses {
    let root =
        ["lib.rs", "main.rs"].iter().find_map(|it| std::fs::read_to_string(source.join(it)).ok()).unwrap();
    let mut home = BTreeMap::new();
    for (module, names) in root.split("use ").filter_map(|it| it.split_once(';')?.0.split_once("::")) {
        let names = names.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| !it.is_empty());
        home.extend(names.map(|name| (name.to_owned(), module.to_owned())));
    }
    let mut all = Uses::new();
    for file in files(source).into_iter().filter(|it| it.extension().is_some_and(|it| it == "rs")) {
        let within = file.strip_prefix(source).unwrap();
        let module = within.with_extension("").iter().next().unwrap().to_str().unwrap().to_owned();
        let depth = within.iter().count() - usize::from(within.ends_with("mod.rs"));
        let text = std::fs::read_to_string(&file).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests").next().unwrap();
        let code =
            String::from_iter(code.split_inclusive('\n').filter(|line| !line.trim().starts_with("//")));
        let code = code.replace(&"super::".repeat(depth), "crate::");
        all.entry(module).or_default().extend(code.split("crate::").skip(1).flat_map(heads));
    }
    all.retain(|module, _| module != "lib" && module != "main");
    let modules = BTreeSet::from_iter(all.keys().cloned());
    for (module, named) in &mut all {
        let owner =
            |name: &String| modules.get(name).or(modules.get(home.get(name).unwrap_or(name))).cloned();
        *named = named.iter().filter_map(owner).filter(|other| other != module).collect();
    }
    all
}

/// What is left when every module that no circle passes through has been taken away.
fn circles(mut all: Uses) -> Uses {
    loop {
        let before = all.clone();
        all.values_mut().for_each(|named| named.retain(|it| before.contains_key(it)));
        all.retain(|module, named| !named.is_empty() && before.values().any(|it| it.contains(module)));
        if all == before {
            return all;
        }
    }
}

#[test]
fn no_modules_of_a_crate_and_no_features_use_each_other_in_a_circle() {
    let crates = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/..")).unwrap();
    let all = BTreeMap::from_iter(crates.flatten().map(|it| (it.file_name(), uses(&it.path().join("src")))));
    assert!(all[std::ffi::OsStr::new("features")]["growth"].contains("programs"));

    let found = all.into_iter().map(|(name, uses)| (name, circles(uses))).filter(|(_, it)| !it.is_empty());
    assert_eq!(Vec::from_iter(found), []);
}

#[test]
fn a_circle_is_found_however_it_is_written() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("b")).unwrap();
    for (file, text) in [
        ("lib.rs", "pub use a::{First, Other};"),
        ("a.rs", "use crate::{d::{x, y}, b};"),
        ("b/deep.rs", "fn f() { super::super::c::g() }"),
        ("c.rs", "use crate::Other;"),
        ("d.rs", "// crate::a"),
    ] {
        std::fs::write(folder.path().join(file), text).unwrap();
    }

    assert_eq!(Vec::from_iter(circles(uses(folder.path())).into_keys()), ["a", "b", "c"]);
}

/// The host's words also reach pages, models and chat services, so a cure is a `Remedy`.
#[test]
fn only_the_command_line_names_a_command() {
    let root = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."));
    let help = crate::bare_home().ok(&["--help"]);
    let commands = help.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let commands = commands.filter(|name| !name.is_empty() && !name.starts_with('-')).chain(["--"]);
    let commands = Vec::from_iter(commands.map(|name| format!("abide {name}")));
    assert!(commands.contains(&"abide chat".into()), "{help}");
    let crates = std::fs::read_dir(root.join("crates")).unwrap().flatten().map(|it| it.path().join("src"));
    let own = ["cli", "client", "terminal", "pinned"].map(|it| root.join("crates/abide/src").join(it));
    let programs = ["default.ts", "default", "fixed"].map(|it| root.join("programs").join(it));

    let mut found = Vec::new();
    for file in crates
        .chain(programs)
        .flat_map(|it| files(&it))
        .filter(|it| !own.iter().any(|own| it.starts_with(own)))
    {
        let text = std::fs::read_to_string(&file).unwrap();
        let code = text.lines().filter(|line| !line.trim_start().starts_with(['/', '*']));
        let named = code.filter(|line| commands.iter().any(|command| line.contains(command)));
        found.extend(named.map(|line| format!("{}: {}", file.display(), line.trim())));
    }
    assert_eq!(found, [""; 0]);
}
