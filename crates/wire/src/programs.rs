//! Programs: their builds, adoptions, trust and declared state.

use kernel::artifact::{Declared, Diagnostic, Manifest, Source};
use kernel::authority::Need;
use kernel::run::Who;
use kernel::{ArtifactId, Millis, RunId, Seq};
use serde_json::Value;

use crate::values;

values! {
    #[serde(deny_unknown_fields)]
    pub struct NewBuild {
        pub agent: Option<String>,
        /// The default is the entry's name. What has a default export is always `main`.
        pub name: Option<String>,
        pub source: Source,
        /// False leaves the full type check out.
        pub tsc: Option<bool>,
    }

    pub struct ProgramsAnswer {
        /// With none named `main`, a mind thinks with the default program.
        pub programs: Vec<BoundProgram>,
        /// The latest 50 of each, newest first.
        pub builds: Vec<Build>,
        pub adoptions: Vec<Adoption>,
    }

    pub struct BoundProgram {
        pub name: String,
        /// The address of the mind that alone has it.
        pub mind: Option<String>,
        pub artifact: ArtifactId,
        /// What a rollback goes back to. With none, a rollback removes the program.
        pub previous: Option<ArtifactId>,
        pub manifest: Manifest,
        /// What this artifact may use.
        pub trusted: Vec<Need>,
        /// What each later artifact that the owner builds under this name will be trusted with.
        pub policy: Vec<Need>,
    }

    pub struct Build {
        pub seq: Seq,
        pub t: Millis,
        pub run: RunId,
        pub name: String,
        pub author: Who,
        /// Absent when it failed.
        pub artifact: Option<ArtifactId>,
        pub report: BuildReport,
    }

    #[derive(Default)]
    pub struct BuildReport {
        /// The checks that ran, such as `syntax` or `tsc`.
        pub checks: Vec<String>,
        /// Each check that did not, with why.
        pub skipped: Vec<String>,
        /// An earlier build of the same files stands for this one.
        pub cached: bool,
        pub diagnostics: Vec<Diagnostic>,
    }

    pub struct Adoption {
        pub seq: Seq,
        pub t: Millis,
        pub run: Option<RunId>,
        pub author: Who,
        pub name: String,
        pub mind: Option<String>,
        /// Absent for a removal.
        pub artifact: Option<ArtifactId>,
        pub replaced: Option<ArtifactId>,
        pub rolled_back: bool,
    }

    pub struct ArtifactAnswer {
        pub artifact: ArtifactId,
        pub source: Source,
        pub manifest: Manifest,
    }

    pub struct SavedState {
        /// The program that declares it.
        pub program: String,
        pub declared: Declared,
        /// At most 100. What is private has none here.
        pub values: Vec<StateValue>,
    }

    pub struct StateValue {
        /// The id of the agent, the mind or the conversation that has it.
        pub owner: String,
        /// Absent when it cannot be read.
        pub value: Option<Value>,
        /// Why it cannot be read, or does not fit its declaration.
        pub flaw: Option<String>,
    }

    /// What a node of a blueprint can call.
    pub struct Callable {
        pub name: String,
        pub description: String,
        pub input: Value,
        pub output: Value,
    }

    #[serde(deny_unknown_fields)]
    pub struct LibraryQuestion {
        pub agent: Option<String>,
        pub topic: LibraryTopic,
        /// A program's name or an artifact. The default is `main`.
        pub name: Option<String>,
        /// For `diff`: what `name` is compared with.
        pub to: Option<String>,
    }

    #[derive(Copy)]
    pub enum LibraryTopic {
        /// The declarations of the program interface.
        Contract,
        Examples,
        Programs,
        Source,
        Outline,
        /// What the latest builds checked and found.
        Checks,
        /// How two artifacts differ in their functions and state.
        Diff,
        State,
        Limits,
    }
}
