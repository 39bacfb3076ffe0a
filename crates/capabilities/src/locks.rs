//! Whether an install has kept to its lock files: they are unchanged, and name each package of npm or Python that it has left.

use std::collections::{BTreeMap, HashSet};
use std::io::Read;
use std::path::Path;

use serde_json::Value;

const NPM_LOCKS: [&str; 2] = ["package-lock.json", "npm-shrinkwrap.json"];
/// These are searched as text, for a name and its version in one of the forms that they have.
const OTHER_NODE_LOCKS: [&str; 3] = ["pnpm-lock.yaml", "yarn.lock", "bun.lock"];
const PYTHON_LOCKS: [&str; 3] = ["uv.lock", "poetry.lock", "pylock.toml"];
const REQUIREMENTS: &str = "requirements.txt";
/// Their tools check what they fetch against these, or rewrite them.
const OTHER_LOCKS: [&str; 3] = ["Cargo.lock", "go.sum", "Gemfile.lock"];
/// A new virtual environment comes with these.
const SEEDS: [&str; 3] = ["pip", "setuptools", "wheel"];

type Files = BTreeMap<String, String>;

/// The first thing in `folder` that the locks among `files` do not allow. It blocks.
pub fn breach(folder: &Path, files: &Files) -> Option<String> {
    let is_lock = |name: &str| {
        [&NPM_LOCKS[..], &OTHER_NODE_LOCKS, &PYTHON_LOCKS, &OTHER_LOCKS, &[REQUIREMENTS]]
            .concat()
            .contains(&name)
    };
    let is_rewritten = |(path, text): &(&String, &String)| {
        is_lock(name_of(path)) && !read(&folder.join(path)).is_some_and(|now| now.lines().eq(text.lines()))
    };
    if let Some((path, _)) = files.iter().find(is_rewritten) {
        return Some(format!("it has changed {path}"));
    }
    let (node, python) = (node_packages(files), python_packages(files));
    let is_in_text = |name: &str, version: &str| {
        let file = name.rsplit('/').next().unwrap_or(name);
        let forms = [
            format!("{name}@{version}"),
            format!("{name}@npm:{version}"),
            format!("/{name}/{version}"),
            format!("/{file}-{version}.tgz"),
        ];
        named(files, &OTHER_NODE_LOCKS).any(|text| forms.iter().any(|form| text.contains(form)))
    };
    let entries = ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .sort_by_file_name(Ord::cmp)
        .build()
        .flatten();
    let unlocked =
        entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_dir())).find_map(|entry| {
            if let Some((name, version)) = node_package(entry.path()) {
                return (!node.contains(&(name.clone(), version.clone())) && !is_in_text(&name, &version))
                    .then_some((name, version));
            }
            python_package(entry.path())
                .filter(|package| !python.contains(package) && !SEEDS.contains(&&*package.0))
        });
    unlocked.map(|(name, version)| {
        format!("it has installed {name:.100} {version:.40}, which no lock file names")
    })
}

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn named<'a>(files: &'a Files, names: &'a [&str]) -> impl Iterator<Item = &'a str> {
    files
        .iter()
        .filter(|(path, _)| names.contains(&name_of(path)))
        .map(|(_, text)| text.trim_start_matches('\u{feff}'))
}

/// An install has made it, so it may be a link, a pipe or vast.
fn read(path: &Path) -> Option<String> {
    path.symlink_metadata().ok().filter(|it| it.is_file())?;
    let mut text = String::new();
    std::fs::File::open(path).ok()?.take(4 << 20).read_to_string(&mut text).ok().map(|_| text)
}

fn node_package(folder: &Path) -> Option<(String, String)> {
    let parent = folder.parent()?;
    let holder = if parent.file_name()?.to_str()?.starts_with('@') { parent.parent()? } else { parent };
    holder.file_name().filter(|name| *name == "node_modules")?;
    let manifest: Value = serde_json::from_str(&read(&folder.join("package.json"))?).ok()?;
    Some((manifest["name"].as_str()?.into(), manifest["version"].as_str()?.into()))
}

fn node_packages(files: &Files) -> HashSet<(String, String)> {
    /// The first format nests its packages, and the later ones list them by their paths.
    fn add(lock: &Value, all: &mut HashSet<(String, String)>) {
        for (place, package) in
            ["packages", "dependencies"].iter().filter_map(|key| lock[key].as_object()).flatten()
        {
            let name = package["name"].as_str().or(place.rsplit("node_modules/").next());
            all.extend(
                name.zip(package["version"].as_str()).map(|(name, version)| (name.into(), version.into())),
            );
            add(package, all);
        }
    }
    let mut all = HashSet::new();
    named(files, &NPM_LOCKS).flat_map(serde_json::from_str).for_each(|lock| add(&lock, &mut all));
    all
}

/// Python takes names in any letter case and with any separator, and `1.0` for `1`.
fn normal(name: &str, version: &str) -> (String, String) {
    let version = version.split('+').next().unwrap_or(version).trim_start_matches('v').trim_end_matches(".0");
    (name.trim().to_lowercase().replace(['_', '.'], "-"), version.to_lowercase())
}

/// The provider itself, which is installed from its own folder, is none.
fn python_package(folder: &Path) -> Option<(String, String)> {
    let (name, version) = folder.file_name()?.to_str()?.strip_suffix(".dist-info")?.rsplit_once('-')?;
    let is_own = read(&folder.join("direct_url.json")).is_some_and(|origin| origin.contains("\"dir_info\""));
    let is_vendored = folder.parent()?.file_name()?.to_str()?.trim_start_matches('_').starts_with("vendor");
    (!is_own && !is_vendored).then(|| normal(name, version))
}

fn python_packages(files: &Files) -> HashSet<(String, String)> {
    let pinned = |line: &str| {
        let (name, rest) = line.split_once("==")?;
        let version = rest.trim_start_matches(['=', ' ']).split([' ', ';', '\\', '#', '\t']).next()?;
        Some(normal(name.split('[').next()?, version))
    };
    let mut all: HashSet<_> = named(files, &[REQUIREMENTS]).flat_map(str::lines).filter_map(pinned).collect();
    for lock in named(files, &PYTHON_LOCKS).flat_map(toml::from_str::<Value>) {
        let packages = ["package", "packages"].into_iter().filter_map(|key| lock[key].as_array()).flatten();
        all.extend(packages.filter_map(|it| Some(normal(it["name"].as_str()?, it["version"].as_str()?))));
    }
    all
}
