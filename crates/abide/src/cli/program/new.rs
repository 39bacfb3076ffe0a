//! `abide program new`.

use std::path::{Path, PathBuf};

use kernel::artifact::{BLUEPRINT_ENDING, DEFAULT_FILE, is_name};
use kernel::fail;
use runtime::Result;
use runtime::home::cannot_use;
use runtime::programs::{CONTRACT, DEFAULT_PROGRAM, EXAMPLES, TSCONFIG};

use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// Its name, with a folder before it if you like
    name: PathBuf,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    kind: Kind,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Kind {
    #[default]
    Tool,
    /// What a mind thinks with
    Program,
    Blueprint,
    /// A package that speaks MCP
    Provider,
}

pub fn run(Args { name, kind }: &Args) -> Result<()> {
    let (folder, file) =
        (name.parent().unwrap_or(Path::new("")), name.file_name().unwrap_or_default().to_string_lossy());
    let name = file.trim_end_matches(".ts");
    if !is_name(name) {
        fail!(Invalid, "A name is a letter, then letters, digits, `_` or `-`, and {name:?} is not.");
    }
    let example =
        |path: &str| EXAMPLES.iter().find(|(example, _)| *example == path).map_or("", |(_, text)| text);
    let label = name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "");
    let mut files = match kind {
        Kind::Tool => vec![(
            format!("{name}.ts"),
            example("words.ts").replace("@managed words", &format!("@managed {name}")),
        )],
        Kind::Program => vec![(format!("{name}.ts"), example("voice.ts").into())],
        Kind::Blueprint => vec![(
            format!("{name}{BLUEPRINT_ENDING}"),
            example("long-file.blueprint.json").replace("long_file", name),
        )],
        Kind::Provider => vec![
            (
                format!("{name}/provider.json"),
                example("clock/provider.json").replace("\"clock\"", &format!("\"{label}\"")),
            ),
            (format!("{name}/server.py"), example("clock/server.py").into()),
        ],
    };
    if let Some(taken) = files.iter().map(|(path, _)| folder.join(path)).find(|path| path.exists()) {
        fail!(Conflict, "{} is there already. Choose another name.", taken.display());
    }
    if matches!(kind, Kind::Tool | Kind::Program) {
        let for_editors =
            [("abide.d.ts", CONTRACT), ("tsconfig.json", TSCONFIG), (DEFAULT_FILE, DEFAULT_PROGRAM.as_str())];
        files.extend(
            for_editors
                .into_iter()
                .filter(|(path, _)| !folder.join(path).exists())
                .map(|(path, text)| (path.into(), text.into())),
        );
    }
    for (path, text) in &files {
        let path = folder.join(path);
        path.parent()
            .map_or(Ok(()), std::fs::create_dir_all)
            .and_then(|()| std::fs::write(&path, text))
            .map_err(cannot_use(&path))?;
        terminal::line(path.display().to_string());
    }
    terminal::remark(format!("To use it: abide program adopt {}", folder.join(&files[0].0).display()));
    Ok(())
}
