//! A command's variables. None of the host's is passed on, but for those named here.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::plan::{Means, Plan, at};
use super::programs;
use super::view::{TMP, View};
use crate::Sandbox;

/// Behind a company's proxy, a command needs the same certificates as the host.
pub const CERTIFICATES: [&str; 7] = [
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
];

pub(super) fn of(plan: &Plan, sandbox: &Sandbox, git_settings: &Path) -> Vec<(String, String)> {
    let (mut all, view) = (Vec::new(), plan.view.as_ref());
    let mut set = |name: &str, value: &dyn std::fmt::Display| all.push((name.to_owned(), value.to_string()));
    let has_tmp = plan.means.has_namespaces() && view.is_some_and(View::has_own_tmp);
    set("HOME", &sandbox.private.join("home").display());
    set("TMPDIR", &if has_tmp { TMP.into() } else { sandbox.private.join("tmp") }.display());
    set("LANG", &if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" });
    set("TZ", &sandbox.time_zone);
    set("GIT_CONFIG_SYSTEM", &git_settings.display());
    // An image has its own programs.
    if !matches!(plan.means, Means::Container(_)) {
        let is_seen =
            |path: &&str| path.starts_with('/') && view.is_none_or(|view| view.shows(path.as_ref()));
        let (search, mut folders) = (env::var("PATH").unwrap_or_default(), Vec::new());
        for folder in search.split(':').chain(["/usr/local/bin", "/usr/bin", "/bin"]).filter(is_seen) {
            folders.extend((!folders.contains(&folder)).then_some(folder));
        }
        set("PATH", &folders.join(":"));
        // rustup looks for its toolchains under HOME, which is not the owner's here.
        programs::rustup_home().iter().for_each(|folder| set("RUSTUP_HOME", &folder.display()));
        for name in CERTIFICATES {
            env::var(name).iter().filter(|path| is_seen(&path.as_str())).for_each(|path| set(name, path));
        }
    }
    if let Some(proxy) = &plan.proxy {
        for name in ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"] {
            set(name, &format_args!("http://{}", proxy.address));
        }
        // On Linux the supervisor takes a connection to a named address there to the proxy.
        let [first, second] = plan.own.addresses();
        for name in ["no_proxy", "NO_PROXY"].iter().filter(|_| cfg!(target_os = "linux")) {
            set(name, &format_args!("localhost,127.0.0.1,::1,0.0.0.0,{first},{second}"));
        }
        // It has no datagrams, so the C library must look names up over TCP.
        set("RES_OPTIONS", &"use-vc");
    }
    all
}

/// The variables that move a command's date. No namespace does that, so a library is loaded into each of its programs.
#[cfg(target_os = "linux")]
pub(super) fn for_clock(sandbox: &Sandbox) -> io::Result<Vec<(String, String)>> {
    if sandbox.clock_shift == 0 {
        return Ok(Vec::new());
    }
    let (folder, library) =
        (sandbox.private.join("home"), include_bytes!(concat!(env!("OUT_DIR"), "/clock.so")));
    let (file, draft) = (folder.join(".clock.so"), tempfile::NamedTempFile::new_in(&sandbox.private)?);
    fs::write(&draft, library)?;
    draft.persist(&file).map_err(|error| at(&file, error.into()))?;
    Ok(vec![
        ("LD_PRELOAD".into(), file.display().to_string()),
        ("ABIDE_CLOCK_SHIFT".into(), sandbox.clock_shift.to_string()),
    ])
}

/// As the owner's own commits have them, so that `git commit` works as it is.
pub fn owners_git_identity() -> Option<[String; 2]> {
    let settings = git2::Config::open_default().ok()?;
    let [name, email] = ["user.name", "user.email"].map(|key| settings.get_string(key).ok());
    name.zip(email).map(Into::into)
}

/// The file stands for the system's, so whatever a command or a repository sets comes first.
pub(super) fn git_settings(sandbox: &Sandbox) -> io::Result<PathBuf> {
    let quoted =
        |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', " "));
    let [name, email] = sandbox
        .committer
        .clone()
        .unwrap_or(["Abide", "abide@localhost"].map(String::from))
        .map(|it| quoted(&it));
    let (file, text) = (
        sandbox.private.join("gitconfig"),
        format!("[include]\npath = /etc/gitconfig\n[user]\nname = {name}\nemail = {email}\n"),
    );
    if !(file.symlink_metadata().is_ok_and(|it| it.is_file())
        && fs::read(&file).is_ok_and(|old| old == text.as_bytes()))
    {
        let write = || {
            let draft = tempfile::NamedTempFile::new_in(&sandbox.private)?;
            fs::write(&draft, text).and_then(|()| draft.persist(&file).map(drop).map_err(Into::into))
        };
        write().map_err(|error| at(&file, error))?;
    }
    Ok(file)
}
