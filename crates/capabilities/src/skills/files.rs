//! The files of one skill, read whole, so that what is named, stored and audited is the same bytes.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::{Flaw, guide};

const MAX_BYTES: u64 = 32 << 20;
const MAX_ENTRIES: usize = 2000;

/// By path inside the skill, with `/` between the parts.
#[derive(Default)]
pub struct Files(pub BTreeMap<String, Vec<u8>>);

/// What tools and systems leave in a folder, and is no part of a skill.
fn is_litter(name: &str) -> bool {
    matches!(name, ".git" | "node_modules" | "__pycache__" | ".venv" | "__MACOSX" | ".DS_Store" | "Thumbs.db")
        || name.starts_with("._")
}

/// A folder's entries in order of name.
pub fn entries(folder: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    names.retain(|name| !is_litter(name));
    names.sort();
    Ok(names)
}

impl Files {
    /// A link is read as what it leads to, which must lie in `folder` or `source`. Both are canonical.
    pub fn read(folder: &Path, source: &Path) -> Result<Self, Flaw> {
        let (mut files, mut room, mut seen) = (Self::default(), MAX_BYTES, 0);
        let mut pending: Vec<(String, PathBuf)> = vec![(String::new(), folder.into())];
        while let Some((path, place)) = pending.pop() {
            let unreadable = |error: io::Error| Flaw::new(format!("./{path} cannot be read: {error}."));
            let real = place.canonicalize().map_err(unreadable)?;
            if !real.starts_with(folder) && !real.starts_with(source) {
                return Err(Flaw::new(format!("./{path} is a link that leads outside. Put a copy there.")));
            }
            if real.is_dir() {
                let names = entries(&real).map_err(unreadable)?;
                seen += names.len();
                let prefix = if path.is_empty() { String::new() } else { format!("{path}/") };
                pending.extend(names.iter().map(|name| (format!("{prefix}{name}"), real.join(name))));
            } else if real.is_file() {
                let mut bytes = Vec::new();
                let file = File::open(&real).map_err(unreadable)?;
                file.take(room + 1).read_to_end(&mut bytes).map_err(unreadable)?;
                room = room.checked_sub(bytes.len() as u64).ok_or_else(too_large)?;
                // Of two spellings, the format's own is read last, and stays.
                let path = if path.eq_ignore_ascii_case(guide::FILE) { guide::FILE.into() } else { path };
                files.0.insert(path, bytes);
            }
            if seen > MAX_ENTRIES {
                return Err(too_large());
            }
        }
        Ok(files)
    }

    pub fn guide(&self) -> Result<guide::Guide, Flaw> {
        guide::Guide::parse(self.0.get(guide::FILE).ok_or_else(|| Flaw::new("SKILL.md is not a file."))?)
    }

    pub fn bytes(&self) -> u64 {
        self.0.values().map(|bytes| bytes.len() as u64).sum()
    }

    /// Modes and times are left out, because archives and checkouts do not keep them alike.
    pub fn digest(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        for piece in self.0.iter().flat_map(|(path, bytes)| [path.as_bytes(), bytes]) {
            hasher.update(&(piece.len() as u64).to_le_bytes()).update(piece);
        }
        hasher.finalize().to_hex()[..32].to_owned()
    }
}

/// ELF, Mach-O, Windows or WebAssembly.
pub fn is_compiled(bytes: &[u8]) -> bool {
    let marks: [&[u8]; 5] = [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"MZ\x90\0", b"\0asm"];
    marks.iter().any(|mark| bytes.starts_with(mark))
}

fn too_large() -> Flaw {
    Flaw::new(format!(
        "A skill may hold {} MiB in {MAX_ENTRIES} files and folders. Remove what it does not need.",
        MAX_BYTES >> 20
    ))
}
