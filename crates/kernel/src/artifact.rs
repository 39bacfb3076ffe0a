//! What a build makes of a program's files.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::program::StateScope;
use crate::{Failure, fail};

/// Texts by their paths, which have `/` and start in the entry's folder.
pub type Files = BTreeMap<String, String>;

/// The name of the program that a mind thinks with.
pub const MAIN: &str = "main";
/// The name of a program that takes the place of the default learner.
pub const LEARNER: &str = "learner";
pub const PROVIDER_FILE: &str = "provider.json";
pub const BLUEPRINT_ENDING: &str = ".blueprint.json";
/// Where an artifact keeps its copy of the default program, if it imports that.
pub const DEFAULT_FILE: &str = "abide/default.ts";
/// What a function names in `@needs` to ask a model.
pub const MODEL: &str = "model";
pub const MAX_FILES: usize = 64;
pub const MAX_BYTES: usize = 2 << 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ProgramSource")]
pub struct Source {
    pub entry: String,
    pub files: Files,
}

impl Source {
    /// Checks the paths and the size, and takes away what an editor has added.
    pub fn checked(mut self) -> Result<Self, Failure> {
        if self.files.len() > MAX_FILES || self.files.values().map(String::len).sum::<usize>() > MAX_BYTES {
            fail!(TooLarge, "A program may have {MAX_FILES} files and {} MiB in all.", MAX_BYTES >> 20);
        }
        for (path, text) in &mut self.files {
            let plain = |part: &str| !["", ".", ".."].contains(&part) && !part.contains(char::is_control);
            if path.len() > 256 || !path.split('/').all(plain) {
                fail!(Invalid, "{path:?} is no path inside the program's folder, such as lib/dates.ts.");
            }
            *text = crate::text::plain(text);
        }
        if !self.files.contains_key(&self.entry) {
            fail!(Invalid, "The entry {:?} is not among the files. Name one of them.", self.entry);
        }
        Ok(self)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ProgramKind")]
pub enum Kind {
    /// It has a default export, with which a mind thinks. It may have managed functions too.
    Program,
    Tools,
    Blueprint,
    /// A package that speaks MCP.
    Provider,
}

impl Kind {
    /// Nothing for TypeScript, whose exports say which kind it is.
    pub fn of_entry(entry: &str) -> Option<Self> {
        let file = entry.rsplit('/').next().unwrap_or_default().to_lowercase();
        match file.as_str() {
            PROVIDER_FILE => Some(Self::Provider),
            _ => file.ends_with(BLUEPRINT_ENDING).then_some(Self::Blueprint),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Manifest {
    pub kind: Kind,
    /// The version of the program interface that it was built for.
    pub interface: u32,
    pub functions: Vec<Function>,
    pub state: Vec<Declared>,
    /// The declarations at the top of each file, a line each.
    pub outline: Vec<String>,
    /// The members of the interface that its source names.
    pub uses: Vec<String>,
    /// What a provider listed when it was built.
    pub tools: Vec<crate::mcp::Tool>,
}

impl Manifest {
    pub fn new(kind: Kind) -> Self {
        let (functions, state, outline, uses, tools) = Default::default();
        Self { kind, interface: 0, functions, state, outline, uses, tools }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ManagedFunction")]
pub struct Function {
    pub id: String,
    pub description: String,
    /// JSON Schemas.
    pub input: Value,
    pub output: Value,
    /// Whom it is offered to, besides the owner and programs.
    pub surfaces: Vec<Surface>,
    /// The tools that it may call. With none, it is pure.
    pub needs: Vec<String>,
    /// Absent for a blueprint.
    pub export: Option<Export>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ProgramExport")]
pub struct Export {
    pub file: String,
    pub name: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Surface {
    Model,
    Workbench,
    Blueprint,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "DeclaredState")]
pub struct Declared {
    pub key: String,
    pub purpose: String,
    pub scope: StateScope,
    pub schema: Value,
    pub version: u32,
    pub visibility: Visibility,
    pub editors: Vec<Editor>,
    /// These are the program's settings, and its schema has their defaults.
    pub settings: bool,
    /// The function that converts a value of another version.
    pub convert: Option<Export>,
}

/// Who is shown a value besides its program.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "StateVisibility")]
pub enum Visibility {
    Private,
    Owner,
    /// The owner, and the agent's model.
    Model,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "StateEditor")]
pub enum Editor {
    Program,
    Owner,
}

/// What `provider.json` holds.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Provider {
    /// Its label in the catalogue.
    pub name: String,
    /// A shell command that installs and builds it, in its folder.
    pub install: Option<String>,
    pub command: Vec<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    #[serde(default)]
    pub network: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Diagnostic {
    pub file: String,
    /// Both count from 1, and the column in characters.
    pub line: u32,
    pub column: u32,
    pub message: String,
}

impl Diagnostic {
    pub fn at(file: &str, text: &str, offset: usize, message: &str) -> Self {
        let before = &text[..text.floor_char_boundary(offset)];
        Self {
            file: file.into(),
            line: before.matches('\n').count() as u32 + 1,
            column: before.chars().rev().take_while(|c| *c != '\n').count() as u32 + 1,
            message: crate::text::one_line(message),
        }
    }

    pub fn of_json(file: &str, error: &serde_json::Error) -> Self {
        let message = error.to_string();
        let message = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        let (line, column) = (error.line().max(1) as u32, error.column().max(1) as u32);
        Self { file: file.into(), line, column, message: crate::text::one_line(message) }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}: {}", self.file, self.line, self.column, self.message)
    }
}

/// One to a line.
pub fn refusal(diagnostics: &[Diagnostic]) -> Failure {
    let lines: Vec<String> = diagnostics.iter().map(ToString::to_string).collect();
    Failure::new(crate::Code::Program, lines.join("\n")).by(crate::failure::Origin::Program)
}

/// Whether a function, a blueprint or a key of state may have this name.
pub fn is_name(name: &str) -> bool {
    name.len() <= 64
        && name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
}
