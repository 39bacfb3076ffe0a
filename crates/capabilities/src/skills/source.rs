//! Where skills come from, as a person writes it.

use std::path::PathBuf;
use std::str::FromStr;

use kernel::{Failure, fail};
use url::Url;

const ARCHIVES: [&str; 5] = [".zip", ".skill", ".tar.gz", ".tgz", ".tar"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Source {
    /// A folder, the SKILL.md in one, or an archive. A relative path starts at this process's folder.
    Path(PathBuf),
    /// An archive on the web.
    Download(Url),
    /// Written `URL`, `URL#REVISION` or `URL#REVISION:FOLDER`, or as the address of a folder on GitHub.
    Git { url: String, revision: String, folder: String },
}

impl FromStr for Source {
    type Err = Failure;

    fn from_str(text: &str) -> Result<Self, Failure> {
        let text = text.trim();
        let (address, fragment) = text.split_once('#').unwrap_or((text, ""));
        let (revision, folder) = fragment.split_once(':').unwrap_or((fragment, ""));
        if !address.contains("://") {
            // Git's short form for SSH: `user@host:path`.
            let is_ssh = address.split_once(':').is_some_and(|(at, _)| at.contains('@') && !at.contains('/'));
            return if is_ssh { git(address, revision, folder) } else { Ok(Self::Path(text.into())) };
        }
        let url = match Url::parse(address) {
            Ok(url) => url,
            Err(error) => fail!(Invalid, "That address is not valid: {error}."),
        };
        let is_web = matches!(url.scheme(), "http" | "https");
        if url.password().is_some() || is_web && !url.username().is_empty() {
            fail!(Invalid, "The address is recorded, so it cannot hold a login. Give that to git itself.");
        }
        if is_web && ARCHIVES.iter().any(|end| url.path().to_lowercase().ends_with(end)) {
            return Ok(Self::Download(url));
        }
        if !is_web && !matches!(url.scheme(), "ssh" | "git" | "file") {
            fail!(Invalid, "Skills come from a folder, an archive or a git URL, not from {}:.", url.scheme());
        }
        match url.path().trim_matches('/').split('/').collect::<Vec<_>>()[..] {
            [owner, repository, "tree" | "blob", revision, ref path @ ..]
                if url.host_str() == Some("github.com") =>
            {
                let folder = path.strip_suffix(&[super::guide::FILE]).unwrap_or(path).join("/");
                git(&format!("https://github.com/{owner}/{repository}"), revision, &folder)
            }
            _ => git(address, revision, folder),
        }
    }
}

fn git(url: &str, revision: &str, folder: &str) -> Result<Source, Failure> {
    let revision = if revision.is_empty() { "HEAD" } else { revision };
    Ok(Source::Git { url: url.into(), revision: revision.into(), folder: folder.trim_matches('/').into() })
}

/// The last part of an address, without its ending. It names a skill at the top that has no name.
pub fn label(address: &str) -> &str {
    let last = address.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or_default();
    last.split('.').find(|part| !part.is_empty()).unwrap_or("skill")
}
