//! Files as people save them: in any letter case, with a byte order mark, CRLF or comments.
//!
//! No error quotes a file, because any line of it may hold a key.

use std::path::{Path, PathBuf};

use serde_json::Value;

const MAX_BYTES: u64 = 16 << 20;

/// The path as it is spelled on disk, or as given if there is nothing there.
pub fn at(folder: &Path, relative: &str) -> PathBuf {
    relative.split('/').fold(folder.to_owned(), |folder, part| {
        let exact = folder.join(part);
        if exact.exists() {
            return exact;
        }
        children(&folder).into_iter().find(|it| name(it).eq_ignore_ascii_case(part)).unwrap_or(exact)
    })
}

pub fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

/// In order of name, without the hidden ones.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut paths: Vec<_> = entries.filter(|path| !name(path).starts_with('.')).collect();
    paths.sort();
    paths
}

/// A path out of the settings. A folder that was copied or moved still names its old place, so what lay
/// in one called `usual` is first looked for in `folder`.
pub fn configured(folder: &Path, usual: &str, path: &str) -> PathBuf {
    let parts: Vec<_> = path.split(['/', '\\']).collect();
    let inside = parts.iter().rposition(|part| part.starts_with(usual));
    let moved = inside.map(|place| folder.join(parts[place + 1..].join("/")));
    moved.filter(|moved| moved.exists()).unwrap_or_else(|| folder.join(untilde(path)))
}

pub fn untilde(path: &str) -> String {
    match path.strip_prefix("~/").zip(std::env::home_dir()) {
        Some((rest, home)) => home.join(rest).to_string_lossy().into(),
        None => path.into(),
    }
}

pub fn unreadable(error: impl std::fmt::Display) -> String {
    format!("It cannot be read: {error}.")
}

pub fn text(path: &Path) -> Result<String, String> {
    let about = path.metadata().map_err(unreadable)?;
    if !about.is_file() || about.len() > MAX_BYTES {
        return Err(format!("It is not a file of up to {} MiB.", MAX_BYTES >> 20));
    }
    let bytes = std::fs::read(path).map_err(unreadable)?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text.replace("\r\n", "\n")),
        _ => Err("It is not UTF-8 text. Save it as UTF-8.".into()),
    }
}

pub fn json5(path: &Path) -> Result<Value, String> {
    jsonc_parser::parse_to_serde_value(&text(path)?, &Default::default())
        .map_err(|error| format!("It is not valid JSON5, at line {}.", error.line_display()))
}

pub fn yaml(path: &Path) -> Result<Value, String> {
    let mut value = serde_norway::from_str(&text(path)?).map_err(|error| {
        let line = error.location().map(|at| format!(", at line {}", at.line()));
        format!("It is not valid YAML{}.", line.unwrap_or_default())
    })?;
    merge_anchors(&mut value);
    Ok(value)
}

/// The parser's own `apply_merge` is on a type that refuses repeated keys, which Hermes takes.
fn merge_anchors(value: &mut Value) {
    let Some(fields) = value.as_object_mut() else { return };
    fields.values_mut().for_each(merge_anchors);
    let anchors = fields.shift_remove("<<").unwrap_or_default();
    for (key, value) in anchors.list().into_iter().flat_map(Tree::fields) {
        fields.entry(key).or_insert_with(|| value.clone());
    }
}

/// Lenient reading of settings. What is missing is null.
pub trait Tree {
    /// By a path with dots, in any letter case.
    fn at(&self, path: &str) -> &Value;
    fn fields(&self) -> Vec<(&str, &Value)>;
    /// A single value is a list of one.
    fn list(&self) -> Vec<&Value>;
    /// Trimmed, and never empty.
    fn text(&self) -> Option<&str>;
    fn is_off(&self) -> bool;

    fn texts(&self) -> Vec<&str> {
        self.list().into_iter().filter_map(Tree::text).collect()
    }
}

impl Tree for Value {
    fn at(&self, path: &str) -> &Value {
        path.split('.').fold(self, |value, name| {
            let found = value.fields().into_iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
            found.map_or(&Value::Null, |(_, value)| value)
        })
    }

    fn fields(&self) -> Vec<(&str, &Value)> {
        self.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value)).collect()
    }

    fn list(&self) -> Vec<&Value> {
        match self {
            Value::Null => Vec::new(),
            Value::Array(items) => items.iter().collect(),
            one => vec![one],
        }
    }

    fn text(&self) -> Option<&str> {
        self.as_str().map(str::trim).filter(|text| !text.is_empty())
    }

    fn is_off(&self) -> bool {
        let says_no = |text: &str| ["false", "no", "off"].iter().any(|no| text.eq_ignore_ascii_case(no));
        *self == false || self.text().is_some_and(says_no)
    }
}
