//! Unpacks a zip or a tar into an empty folder. No size that the archive claims is believed.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;
use kernel::{Code, Failure, fail};
use tar::EntryType;

use super::{MAX_SOURCE_BYTES, MAX_SOURCE_ENTRIES, too_large, unstored};

/// The kind is read from the bytes: a browser may unzip a download and keep its name.
pub fn unpack(mut file: File, into: &Path) -> Result<(), Failure> {
    if file.metadata().map_err(broken)?.len() > MAX_SOURCE_BYTES {
        return Err(too_large());
    }
    let mut head = Vec::new();
    file.rewind().and_then(|()| (&file).take(262).read_to_end(&mut head)).map_err(broken)?;
    file.rewind().map_err(broken)?;
    match head[..] {
        [b'P', b'K', ..] => unzip(file, into),
        [0x1f, 0x8b, ..] => untar(MultiGzDecoder::new(file), into),
        [.., b'u', b's', b't', b'a', b'r'] => untar(file, into),
        _ => fail!(NotSupported, "That is not a folder, a SKILL.md, or a zip, tar or tar.gz archive."),
    }
}

fn unzip(file: File, into: &Path) -> Result<(), Failure> {
    let mut archive = zip::ZipArchive::new(io::BufReader::new(file)).map_err(broken)?;
    let mut folder = Folder::new(into)?;
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index).map_err(broken)?;
        let name = entry.name().map_err(broken)?.into_owned();
        let path = folder.place(&name)?;
        if entry.is_symlink() {
            let mut target = String::new();
            entry.by_ref().take(4096).read_to_string(&mut target).map_err(broken)?;
            folder.link(&name, &target)?;
        } else if !name.ends_with(['/', '\\']) {
            folder.write(&path, entry)?;
        }
    }
    folder.finish()
}

pub fn untar(stream: impl Read, into: &Path) -> Result<(), Failure> {
    // This bounds what the reader holds or skips by itself, such as long names.
    let mut stream = stream.take(MAX_SOURCE_BYTES + 1024 * MAX_SOURCE_ENTRIES as u64);
    let unpacked = tar_entries(tar::Archive::new(&mut stream), Folder::new(into)?);
    if stream.limit() == 0 { Err(too_large()) } else { unpacked }
}

fn tar_entries(mut archive: tar::Archive<impl Read>, mut folder: Folder) -> Result<(), Failure> {
    for entry in archive.entries().map_err(broken)? {
        let entry = entry.map_err(broken)?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let target = String::from_utf8_lossy(&entry.link_name_bytes().unwrap_or_default()).into_owned();
        let path = folder.place(&name)?;
        match entry.header().entry_type() {
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                folder.write(&path, entry)?
            }
            EntryType::Symlink => folder.link(&name, &target)?,
            EntryType::Link => {
                let first = folder.root.join(inside(&target).ok_or_else(|| outside(&name))?);
                if first != path {
                    folder.write(&path, File::open(first).map_err(broken)?)?;
                }
            }
            _ => {}
        }
    }
    folder.finish()
}

/// Links are made last, so that nothing is ever written through one.
struct Folder<'a> {
    root: &'a Path,
    room: u64,
    entries: usize,
    links: Vec<(PathBuf, PathBuf)>,
}

impl<'a> Folder<'a> {
    fn new(root: &'a Path) -> Result<Self, Failure> {
        fs::create_dir_all(root).map_err(unstored)?;
        Ok(Self { root, room: MAX_SOURCE_BYTES, entries: 0, links: Vec::new() })
    }

    fn place(&mut self, name: &str) -> Result<PathBuf, Failure> {
        self.entries += 1;
        if self.entries > MAX_SOURCE_ENTRIES {
            return Err(too_large());
        }
        let path = inside(name).ok_or_else(|| outside(name))?;
        if path.iter().count() > 32 {
            fail!(TooLarge, "The archive has folders that are nested over 32 deep.");
        }
        Ok(self.root.join(path))
    }

    fn write(&mut self, path: &Path, content: impl Read) -> Result<(), Failure> {
        fs::create_dir_all(path.parent().unwrap_or(self.root)).map_err(broken)?;
        let mut file = File::create(path).map_err(broken)?;
        let written = io::copy(&mut content.take(self.room + 1), &mut file).map_err(broken)?;
        self.room = self.room.checked_sub(written).ok_or_else(too_large)?;
        Ok(())
    }

    fn link(&mut self, name: &str, target: &str) -> Result<(), Failure> {
        let ends = inside(name).zip(inside(&format!("{name}/../{target}")));
        let (link, target) = ends.filter(|_| !is_absolute(target)).ok_or_else(|| outside(name))?;
        self.links.push((self.root.join(link), self.root.join(target)));
        Ok(())
    }

    /// Each target is a plain path under the root, so no chain of links leaves it.
    fn finish(self) -> Result<(), Failure> {
        for (link, _) in &self.links {
            fs::create_dir_all(link.parent().unwrap_or(self.root)).map_err(broken)?;
        }
        self.links.iter().try_for_each(|(link, to)| std::os::unix::fs::symlink(to, link).map_err(broken))
    }
}

fn is_absolute(name: &str) -> bool {
    matches!(name.as_bytes(), [b'/' | b'\\', ..] | [_, b':', b'/' | b'\\', ..])
}

/// The path without `.` and `..`, if it stays under its start. Windows tools write `\` between the parts.
pub fn inside(name: &str) -> Option<PathBuf> {
    let mut path = PathBuf::new();
    for part in name.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => path.pop().then_some(())?,
            part => path.push(part),
        }
    }
    (!is_absolute(name)).then_some(path)
}

fn outside(name: &str) -> Failure {
    Failure::new(Code::NotAllowed, format!("{name:?} reaches outside its folder, so nothing was installed."))
}

fn broken(error: impl Display) -> Failure {
    Failure::new(Code::Invalid, format!("The archive cannot be unpacked: {error}."))
}
