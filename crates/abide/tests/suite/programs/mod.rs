//! Programs that are written, built and adopted while the host runs.

mod blueprints;
mod functions;
mod fuzz;
mod own_tools;
mod providers;
mod state;

use serde_json::Value;

use crate::site::{Site, text};

pub fn example(path: &str) -> String {
    format!("{}/../../programs/examples/{path}", env!("CARGO_MANIFEST_DIR"))
}

impl Site {
    /// Returns its path.
    pub fn source(&self, name: &str, source: &str) -> String {
        let path = self.scratch.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, source).unwrap();
        path.to_str().unwrap().into()
    }

    /// Returns the artifact.
    #[track_caller]
    pub fn adopt(&self, name: &str, source: &str) -> String {
        let artifact = text(&self.json(&["program", "build", &self.source(name, source)])["artifact"]);
        self.ok(&["program", "adopt", &artifact]);
        artifact
    }

    #[track_caller]
    pub fn function(&self, name: &str, args: Value) -> Value {
        self.json(&["program", "call", name, &args.to_string()])
    }
}
