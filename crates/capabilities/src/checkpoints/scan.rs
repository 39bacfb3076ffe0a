//! Finds what has changed in a folder, without reading a file.
//!
//! A folder is listed again only if its own times have changed. Each file costs one `stat` beside its open folder, on all
//! cores. No link is followed, whatever a command swaps in meanwhile.

use std::collections::{HashSet, VecDeque};
use std::ffi::OsStr;
use std::io::Read;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{SystemTime, UNIX_EPOCH};

use rayon::prelude::*;
use rustix::fs::{AtFlags, FileType, Mode, OFlags, Stat};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::rules::{Out, Patterns, Rules, is_busy};
use super::watch::{Mark, Watch};
use super::{Open, Result, lock};
use crate::files::walk::{MAX_DEPTH, is_never_shown};

/// Of a larger file, a checkpoint has only the name.
pub(super) const MAX_FILE_BYTES: u64 = 10 << 20;
const MAX_FILES: usize = 200_000;
const MAX_NEW_BYTES: u64 = 2 << 30;
const NANOS: i64 = 1_000_000_000;
/// A file system's clock ticks at least this often, unless it keeps whole seconds.
const TICK_NANOS: i64 = 10_000_000;
const LOSSES_KEPT: usize = 100;
const RULES: &[u8] = b".gitignore";

/// Whose the changes are that a scan finds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum By {
    /// Anybody's before a run.
    Opening,
    Others,
    Agent,
}

/// What a scan looks at.
#[derive(Clone, Copy)]
pub(super) enum Reach<'a> {
    All,
    /// The folders that have been written in since the last scan.
    Touched,
    File(&'a Path),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Stamp {
    pub inode: u64,
    pub size: u64,
    pub mode: u32,
    pub modified: i64,
    changed: i64,
}

impl Stamp {
    #[allow(clippy::unnecessary_cast, reason = "the types differ from one system to another")]
    pub fn of(stat: &Stat) -> Self {
        let time = |seconds: i64, nanos: i64| seconds.saturating_mul(NANOS).saturating_add(nanos);
        let (modified, changed) = (
            time(stat.st_mtime as i64, stat.st_mtime_nsec as i64),
            time(stat.st_ctime as i64, stat.st_ctime_nsec as i64),
        );
        Self {
            inode: stat.st_ino as u64,
            size: stat.st_size as u64,
            mode: stat.st_mode as u32,
            modified,
            changed,
        }
    }

    pub fn kind(self) -> FileType {
        FileType::from_raw_mode(self.mode as _)
    }

    /// Otherwise it could change again within the same tick, unnoticed.
    fn is_settled(self, now: i64) -> bool {
        self.changed + if self.changed % NANOS == 0 { 2 * NANOS } else { 2 * TICK_NANOS } < now
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Entry {
    pub name: Vec<u8>,
    /// It is the default for one that has only been listed, or has gone.
    pub stamp: Stamp,
    settled: bool,
    /// It must be read again.
    pub stale: bool,
    pub out: Option<Out>,
    /// Its blob or tree. One that comes to be left out keeps this until the next run, so as not to seem deleted.
    pub stored: Option<([u8; 20], i32)>,
    pub inner: Option<Box<Folder>>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Folder {
    listed: Option<Stamp>,
    patterns: Patterns,
    /// By name.
    pub entries: Vec<Entry>,
    /// Absent once something in it has changed.
    pub tree: Option<[u8; 20]>,
    /// It was watched before its files were last looked at.
    #[serde(skip)]
    mark: Option<Mark>,
    /// Nothing in it or below it has been written since.
    #[serde(skip)]
    is_still: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Scan {
    excludes: Patterns,
    pub root: Folder,
    #[serde(skip)]
    pub era: u64,
    /// The work that a start from the saved scan would have to do again, in bytes.
    #[serde(skip)]
    pub unsaved_work: u64,
    #[serde(skip)]
    watch: Option<Watch>,
    /// The last losses that were found before a call, and when. A command in the background may be behind them.
    #[serde(skip)]
    pub lost_between: VecDeque<(SystemTime, String)>,
}

struct Looking<'a> {
    by: By,
    now: i64,
    cancel: &'a CancellationToken,
    files: AtomicUsize,
    new_bytes: AtomicU64,
    /// What has changed or gone with no copy in a checkpoint, each with the inode that has gone.
    lost: Mutex<Vec<(PathBuf, Option<u64>)>>,
    /// So that what was only moved does not count as lost.
    appeared: Mutex<HashSet<u64>>,
    sticks: AtomicUsize,
    watch: Option<&'a Watch>,
    /// A file with a second name has changed, perhaps in a folder that seems still.
    met_link: AtomicBool,
}

/// The opening of a file never waits, and never follows a link.
pub(super) fn read(within: BorrowedFd, name: &[u8]) -> Option<Vec<u8>> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = std::fs::File::from(rustix::fs::openat(within, name, flags, Mode::empty()).ok()?);
    let size = file.metadata().ok().filter(|it| it.is_file() && it.len() <= MAX_FILE_BYTES)?.len();
    let mut bytes = Vec::with_capacity(size as usize + 1);
    file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).ok()?;
    (bytes.len() as u64 <= MAX_FILE_BYTES).then_some(bytes)
}

pub(super) fn enter(within: BorrowedFd, name: &[u8]) -> Option<std::os::fd::OwnedFd> {
    rustix::fs::openat(
        within,
        name,
        OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC,
        Mode::empty(),
    )
    .ok()
}

fn nanos(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as i64
}

impl Open<'_> {
    pub(super) fn excludes(&self) -> Vec<u8> {
        let own = || read(self.files.dir.open_dir(".git/info").ok()?.as_fd(), b"exclude");
        std::fs::read(self.tree.exclude_file()).ok().or_else(own).unwrap_or_default()
    }

    /// Returns what the agent has changed or removed with no copy in a checkpoint.
    pub(super) fn look(&mut self, by: By, reach: Reach) -> Result<Vec<String>> {
        let only = if let Reach::File(path) = reach { Some(path) } else { None };
        if only.is_none() {
            self.scan.watch = self.scan.watch.take().or_else(Watch::new);
        }
        let watch = self.scan.watch.as_ref().filter(|_| only.is_none());
        let touched = watch.and_then(Watch::take_touched).filter(|_| matches!(reach, Reach::Touched));
        let is_partial = touched.map(|touched| self.scan.root.find_still(&touched)).is_some();
        let (excludes, (files, new_bytes, lost, appeared, sticks, met_link)) =
            (self.excludes(), Default::default());
        let (now, cancel) = (nanos(SystemTime::now()), self.files.cancel());
        let looking = Looking { by, now, cancel, files, new_bytes, lost, appeared, sticks, watch, met_link };
        let anew = self.scan.excludes.set(excludes);
        let rules = Rules { patterns: &self.scan.excludes, at: "".as_ref(), outer: None };
        let Some(root) = enter(self.files.dir.as_fd(), b".") else {
            return Err(super::failed("the folder cannot be read"));
        };
        let mut pass = |anew, is_partial| {
            looking.files.store(0, Relaxed);
            looking.new_bytes.store(0, Relaxed);
            looking.folder(
                &mut self.scan.root,
                root.as_fd(),
                "".as_ref(),
                (&rules, anew),
                (only, is_partial),
            );
        };
        pass(anew, is_partial);
        if is_partial && looking.met_link.load(Relaxed) {
            pass(false, false);
        }
        self.files.still_wanted()?;
        if looking.is_over() {
            kernel::fail!(
                TooLarge => kernel::Remedy::ChangeSetting { key: "checkpoints".into(), value: Some("off".into()) },
                "No checkpoint was made of {}: it holds over {MAX_FILES} files, or over {} GiB that is new. Leave some out with a .gitignore, or turn checkpoints off.",
                self.tree.folder.display(),
                MAX_NEW_BYTES >> 30
            );
        }
        if looking.sticks.load(Relaxed) > 0 {
            self.scan.unsaved_work = u64::MAX;
        }
        let (mut lost, appeared) = (std::mem::take(&mut *lock(&looking.lost)), lock(&looking.appeared));
        lost.retain(|(_, inode)| inode.is_none_or(|inode| !appeared.contains(&inode)));
        lost.sort();
        let lost = lost.into_iter().map(|(path, _)| crate::files::walk::shown(&path));
        if by == By::Agent {
            return Ok(lost.collect());
        }
        let between = &mut self.scan.lost_between;
        between.extend(lost.map(|path| (SystemTime::now(), path)));
        between.drain(..between.len().saturating_sub(LOSSES_KEPT));
        Ok(Vec::new())
    }
}

impl Looking<'_> {
    fn is_over(&self) -> bool {
        self.files.load(Relaxed) > MAX_FILES
            || self.new_bytes.load(Relaxed) > MAX_NEW_BYTES
            || self.cancel.is_cancelled()
    }

    /// `anew` says that the rules have changed. A partial look passes over folders that are still. Returns whether its tree
    /// must be made again.
    fn folder(
        &self,
        folder: &mut Folder,
        open: BorrowedFd,
        at: &Path,
        (outer, anew): (&Rules, bool),
        (only, is_partial): (Option<&Path>, bool),
    ) -> bool {
        let has_rules = only.is_some() || folder.position(RULES).is_ok();
        let stamp = rustix::fs::fstat(open).ok().map(|stat| Stamp::of(&stat));
        let is_listed = stamp.is_some() && folder.listed == stamp;
        let mark = folder.mark;
        if !is_listed || mark.is_none() {
            folder.mark = self.watch.and_then(|watch| watch.add(open));
        }
        // Otherwise another folder has taken its place.
        let is_partial = is_partial && mark.is_some() && mark == folder.mark;
        if is_partial && folder.is_still && !anew {
            return folder.tree.is_none();
        }
        let text = (has_rules || !is_listed).then(|| read(open, RULES)).flatten();
        let anew = folder.patterns.set(text.unwrap_or_default()) || anew;
        let mut wanted = only.filter(|_| !anew).map(Path::iter);
        let (name, rest) = wanted
            .as_mut()
            .and_then(Iterator::next)
            .map(OsStr::as_bytes)
            .zip(wanted.map(|rest| rest.as_path()))
            .unzip();
        match name {
            Some(name) => folder.add([name.to_vec()]),
            None if is_listed => {}
            None => {
                let names =
                    rustix::fs::Dir::read_from(open).into_iter().flatten().flatten().take(MAX_FILES + 3);
                folder.add(names.map(|it| it.file_name().to_bytes().to_vec()));
                folder.listed = stamp.filter(|stamp| stamp.is_settled(self.now));
            }
        }
        self.files.fetch_add(folder.entries.len(), Relaxed);
        let rules = Rules { patterns: &folder.patterns, at, outer: Some(outer) };
        let look = |entry: &mut Entry| {
            name.is_none_or(|name| name == entry.name)
                && !self.is_over()
                && self.entry(entry, open, (&rules, anew), is_listed, (rest, is_partial))
        };
        let has_folders = folder.entries.iter().filter(|entry| entry.inner.is_some()).nth(1).is_some();
        let changed = folder
            .entries
            .par_iter_mut()
            .with_min_len(if has_folders { 1 } else { 128 })
            .map(look)
            .reduce(|| false, |a, b| a || b);
        folder.entries.retain(|entry| entry.stamp != Stamp::default() || self.is_over());
        folder.tree = folder.tree.filter(|_| !changed);
        folder.tree.is_none()
    }

    fn entry(
        &self,
        entry: &mut Entry,
        within: BorrowedFd,
        (rules, anew): (&Rules, bool),
        is_listed: bool,
        (only, is_partial): (Option<&Path>, bool),
    ) -> bool {
        let stat = rustix::fs::statat(within, &entry.name[..], AtFlags::SYMLINK_NOFOLLOW).ok();
        let stamp = (stat.as_ref().map(Stamp::of))
            .filter(|it| matches!(it.kind(), FileType::RegularFile | FileType::Directory | FileType::Symlink))
            .unwrap_or_default();
        let (old, is_folder, path) = (entry.stamp, stamp.kind() == FileType::Directory, |entry: &Entry| {
            rules.at.join(OsStr::from_bytes(&entry.name))
        });
        let (is_new, had) = (old.kind() != stamp.kind(), entry.stored.is_some());
        if is_new {
            self.gone(entry, &path(entry));
            *entry = Entry { name: std::mem::take(&mut entry.name), ..Entry::default() };
            lock(&self.appeared).insert(stamp.inode);
        }
        if stamp == Stamp::default() {
            return had;
        }
        let is_same = old == stamp && entry.settled;
        if !is_same && !is_folder && stat.is_some_and(|stat| stat.st_nlink > 1) {
            self.met_link.store(true, Relaxed);
        }
        (entry.stamp, entry.settled) = (stamp, stamp.is_settled(self.now));
        if is_new || anew || (is_folder && !(is_same && is_listed)) {
            let too_deep = is_folder && rules.at.iter().count() >= MAX_DEPTH;
            entry.out = match (rules.leave_out(within, OsStr::from_bytes(&entry.name), is_folder), entry.out)
            {
                (None, _) if too_deep => Some(Out::Made),
                (None, Some(Out::WasIgnored)) => entry.out,
                (None, Some(Out::Ignored)) if self.by == By::Agent => {
                    self.sticks.fetch_add(1, Relaxed);
                    Some(Out::WasIgnored)
                }
                (out, _) => out,
            };
        }
        let is_rewritten = !is_new
            && !is_folder
            && (old.inode, old.size, old.modified) != (stamp.inode, stamp.size, stamp.modified);
        if is_rewritten
            && entry.out.map_or(old.size > MAX_FILE_BYTES, |_| only.is_some() || !is_busy(&entry.name))
        {
            lock(&self.lost).push((path(entry), None));
        }
        if entry.out.is_some() {
            (entry.inner, entry.stale) = (None, true);
            entry.stored = entry.stored.filter(|_| self.by != By::Opening);
            return had != entry.stored.is_some();
        }
        if !is_folder {
            entry.stale |= !is_same;
            if entry.stale && stamp.size <= MAX_FILE_BYTES {
                self.new_bytes.fetch_add(stamp.size, Relaxed);
            }
            return entry.stale;
        }
        // A folder that cannot be opened stays as it was.
        let (path, Some(open)) = (path(entry), enter(within, &entry.name)) else {
            entry.inner.iter_mut().for_each(|inner| inner.mark = None);
            return had != entry.stored.is_some();
        };
        self.folder(
            entry.inner.get_or_insert_default(),
            open.as_fd(),
            &path,
            (rules, anew),
            (only, is_partial),
        )
    }

    fn gone(&self, entry: &Entry, path: &Path) {
        let is_huge = entry.stamp.kind() == FileType::RegularFile && entry.stamp.size > MAX_FILE_BYTES;
        if entry.out.map_or(is_huge, |out| out != Out::Made) {
            lock(&self.lost).push((path.into(), Some(entry.stamp.inode)));
        }
        for inner in entry.inner.iter().flat_map(|folder| &folder.entries) {
            self.gone(inner, &path.join(OsStr::from_bytes(&inner.name)));
        }
    }
}

impl Folder {
    fn position(&self, name: &[u8]) -> std::result::Result<usize, usize> {
        self.entries.binary_search_by(|entry| entry.name[..].cmp(name))
    }

    fn find_still(&mut self, touched: &HashSet<Mark>) -> bool {
        let inner = self.entries.iter_mut().filter_map(|entry| entry.inner.as_deref_mut());
        let is_own_still = self.mark.is_some_and(|mark| !touched.contains(&mark));
        self.is_still = inner.fold(is_own_still, |all, inner| all & inner.find_still(touched));
        self.is_still
    }

    /// Those that it has already stay as they are.
    fn add(&mut self, names: impl IntoIterator<Item = Vec<u8>>) {
        let is_new = |name: &Vec<u8>| {
            !matches!(&name[..], b"." | b"..")
                && !is_never_shown(OsStr::from_bytes(name))
                && self.position(name).is_err()
        };
        let new: Vec<Entry> =
            names.into_iter().filter(is_new).map(|name| Entry { name, ..Entry::default() }).collect();
        if !new.is_empty() {
            self.entries.extend(new);
            self.entries.sort_by(|a, b| a.name.cmp(&b.name));
        }
    }

    /// A folder is visited before what it holds, which `visit` may refuse.
    pub fn each(&mut self, at: &Path, visit: &mut impl FnMut(&Path, &mut Entry) -> bool) {
        for entry in &mut self.entries {
            let path = at.join(OsStr::from_bytes(&entry.name));
            if visit(&path, entry)
                && let Some(inner) = &mut entry.inner
            {
                inner.each(&path, visit);
            }
        }
    }
}

impl Scan {
    /// One that is old or missing only makes for more reading.
    pub fn load(file: &Path, era: u64) -> Self {
        Self {
            era,
            ..std::fs::read(file).ok().and_then(|bytes| postcard::from_bytes(&bytes).ok()).unwrap_or_default()
        }
    }

    /// Whether a path is left out, or lies in a folder that is.
    pub fn leaves_out(&self, path: &Path) -> bool {
        let mut folder = Some(&self.root);
        path.iter().any(|name| {
            let entry =
                folder.and_then(|folder| Some(&folder.entries[folder.position(name.as_bytes()).ok()?]));
            folder = entry.and_then(|entry| entry.inner.as_deref());
            entry.is_some_and(|entry| entry.out.is_some())
        })
    }

    /// A folder stands for all that it holds if it was moved here, or is not looked into.
    pub fn written_since(&mut self, time: SystemTime) -> Vec<PathBuf> {
        let (since, mut paths) = (nanos(time), Vec::new());
        self.root.each("".as_ref(), &mut |path, Entry { stamp, inner, .. }| {
            let is_written = stamp.changed >= since && (inner.is_none() || stamp.modified < since);
            paths.extend(is_written.then(|| path.into()));
            !is_written
        });
        paths
    }
}
