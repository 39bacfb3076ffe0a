//! Builds the workbench, which the binary embeds. `ABIDE_WEB_DIST` names a built one to use instead.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed=ABIDE_WEB_DIST");
    let dist = match env::var_os("ABIDE_WEB_DIST") {
        Some(dist) => dist.into(),
        None => build()?,
    };
    println!("cargo::rustc-env=WORKBENCH={}", dist.display());
    Ok(())
}

/// Works on a copy, because a build script may not write into its sources.
fn build() -> io::Result<PathBuf> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let (root, web) = (Path::new("../.."), out.join("web"));
    let locked = fs::read(web.join("package-lock.json")).ok();
    if web.join("src").exists() {
        fs::remove_dir_all(web.join("src"))?;
    }
    copy(&root.join("web"), &web)?;
    copy(&root.join("docs/wire.schema.json"), &out.join("docs/wire.schema.json"))?;
    if locked != Some(fs::read(web.join("package-lock.json"))?)
        || !web.join("node_modules/.package-lock.json").exists()
    {
        npm(&web, &["ci", "--include=dev", "--no-audit", "--no-fund"])?;
    }
    npm(&web, &["run", "build"])?;
    Ok(web.join("dist"))
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_file() {
        println!("cargo::rerun-if-changed={}", from.display());
        fs::create_dir_all(to.parent().unwrap_or(to))?;
        return fs::copy(from, to).map(drop);
    }
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        if name != "node_modules" && name != "dist" {
            copy(&from.join(&name), &to.join(&name))?;
        }
    }
    Ok(())
}

fn npm(folder: &Path, args: &[&str]) -> io::Result<()> {
    match Command::new("npm").args(args).current_dir(folder).stdout(io::stderr()).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(io::Error::other(format!("`npm {}` failed with {status}", args.join(" ")))),
        Err(error) => {
            Err(io::Error::other(format!("the workbench needs Node 20 or later, with npm: {error}")))
        }
    }
}
