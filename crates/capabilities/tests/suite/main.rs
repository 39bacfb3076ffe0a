mod contracts;
#[cfg(target_os = "linux")]
mod exec;
mod fetch;
mod files;
mod fuzz;
#[cfg(target_os = "linux")]
mod isolation;
mod search;
mod skills;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use abide_capabilities::{Capability, Invocation, Sandbox};
use kernel::Failure;
use kernel::capability::ToolOutput;
use kernel::isolation::EnvironmentKind;
use serde_json::Value;
use tempfile::TempDir;

/// The test harness owns `main`, so this binary looks for the supervisor's mark just before it.
#[allow(unsafe_code)]
#[used]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
#[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
static BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn supervise() {
        abide_capabilities::helper_main();
    }
    supervise
};

fn tool(name: &str) -> Arc<dyn Capability> {
    abide_capabilities::all().into_iter().find(|it| it.descriptor().name == name).unwrap()
}

/// A workspace, a home and a folder that belongs to neither.
struct Site(TempDir);

impl Site {
    fn new() -> Self {
        let site = Self(tempfile::tempdir().unwrap());
        for folder in ["work", "shelf/home", "outside"] {
            std::fs::create_dir_all(site.path(folder)).unwrap();
        }
        site
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn put(&self, path: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(path), content).unwrap();
    }

    fn get(&self, path: &str) -> String {
        std::fs::read_to_string(self.path(path)).unwrap()
    }

    fn call(&self, args: Value) -> Invocation {
        Invocation {
            operation: "op_test".to_owned().into(),
            run: kernel::RunId("run_1".into()),
            tree: abide_capabilities::checkpoints::Tree::unsaved(self.path("work")),
            args,
            workspace: self.path("work"),
            timeout: Duration::from_secs(120),
            cancel: Default::default(),
            sandbox: Some(Sandbox::bare(
                EnvironmentKind::Builtin,
                self.path("shelf/home/private"),
                self.path("shelf/home"),
            )),
            input: None,
            origins: Vec::new(),
            named: Vec::new(),
            denied: Vec::new(),
            route: None,
            seen: None,
            secrets: Vec::new(),
            output: Arc::new(|_| {}),
            progress: Arc::new(|_, _, _| {}),
        }
    }

    async fn run(&self, name: &str, args: Value) -> Result<String, Failure> {
        Ok(invoke(name, self.call(args)).await?.text)
    }
}

async fn invoke(name: &str, call: Invocation) -> Result<ToolOutput, Failure> {
    let tool = tool(name);
    tool.intent(&call.args)?;
    tool.invoke(call).await
}
