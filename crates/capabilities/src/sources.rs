//! Reads a program's files from its folder.

use std::io::Read;
use std::path::Path;

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use kernel::artifact::{Files, MAX_BYTES, MAX_FILES};
use kernel::{Code, Failure, fail};

/// What an install makes, and no part of a package.
const MADE: &[&str] = &["node_modules", "__pycache__", "target", "venv"];

pub struct Folder {
    dir: Dir,
    pub entry: String,
}

impl Folder {
    /// The folder of the file at `path` within `root`.
    pub fn around(root: &Path, path: &str) -> Result<Self, Failure> {
        let (folder, entry) = path.rsplit_once('/').unwrap_or((".", path));
        let dir =
            Dir::open_ambient_dir(root, cap_std::ambient_authority()).and_then(|root| root.open_dir(folder));
        Ok(Self { dir: dir.map_err(|error| unreadable(path, &error))?, entry: entry.into() })
    }

    pub fn read(&self, path: &str) -> Result<String, Failure> {
        let (mut options, mut bytes) = (OpenOptions::new(), Vec::new());
        // A FIFO must not hold the build up.
        let file = self.dir.open_with(path, options.read(true).custom_flags(libc::O_NONBLOCK));
        file.and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| unreadable(path, &error))?;
        if bytes.len() > MAX_BYTES {
            fail!(TooLarge, "{path}:1:1: This file is larger than {} MiB; shorten it.", MAX_BYTES >> 20);
        }
        String::from_utf8(bytes).map_err(|_| {
            Failure::new(
                Code::Invalid,
                format!("{path} is not UTF-8 text. Save it as UTF-8, or take it out of the folder."),
            )
        })
    }

    /// Every file but the hidden ones, and what an install has made.
    pub fn all(&self) -> Result<Files, Failure> {
        let (mut files, mut folders) = (Files::new(), vec![String::new()]);
        while let Some(folder) = folders.pop() {
            let failed = |error| unreadable(&folder, &error);
            for entry in self.dir.read_dir(format!("./{folder}")).map_err(failed)? {
                let entry = entry.map_err(failed)?;
                let name = entry.file_name().to_string_lossy().into_owned();
                let path = format!("{folder}{name}");
                match entry.file_type().map_err(failed)?.is_dir() {
                    _ if name.starts_with('.') || MADE.contains(&&*name) => {}
                    true => folders.push(path + "/"),
                    false => _ = files.insert(path.clone(), self.read(&path)?),
                }
                if files.len() + folders.len() > MAX_FILES {
                    fail!(TooLarge, "A provider may have {MAX_FILES} files. Give it a folder of its own.");
                }
            }
        }
        Ok(files)
    }
}

fn unreadable(path: &str, error: &std::io::Error) -> Failure {
    Failure::new(Code::NotFound, format!("{path} cannot be read: {error}."))
}
