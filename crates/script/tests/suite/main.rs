mod compiling;
mod describing;
mod fuzz;
mod running;

use kernel::artifact::{Source, refusal};

/// The first file is the entry.
fn source(files: &[(&str, &str)]) -> Source {
    let all = files.iter().map(|(path, text)| (path.to_string(), text.to_string()));
    Source { entry: files[0].0.into(), files: all.collect() }.checked().unwrap()
}

fn compile(file: &str, text: &str) -> Result<abide_script::Program, kernel::Failure> {
    abide_script::compile(&source(&[(file, text)])).map_err(|diagnostics| refusal(&diagnostics))
}
