//! Modes, owners and times of files, which Landlock does not govern.
//!
//! A filter hands each such call to the supervisor, which opens the file, checks where it really lies and
//! changes it through that handle. The command's own call never runs, so swapping a path gains nothing.

use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::process::Command;

use libc::{AT_EMPTY_PATH, AT_FDCWD, AT_SYMLINK_NOFOLLOW, c_long, seccomp_notif, sock_filter};
use rustix::fs::{self, AtFlags, CWD, Gid, Mode, OFlags, Timespec, Timestamps, Uid};
use rustix::io::Errno;
use rustix::thread::{self, CapabilitySet, CapabilitySets};

use super::notify;
use crate::isolation::sys;
use crate::isolation::view::View;

/// It has this number on every architecture, though `libc` does not name it on all.
const FCHMODAT2: c_long = 452;

#[derive(Clone, Copy)]
enum Change {
    Mode,
    Owner,
    Times,
}

/// How a call's arguments name its file. The new values come next.
#[derive(Clone, Copy)]
enum Naming {
    Descriptor,
    /// A folder's descriptor and a path, and the position of the flags if there are any.
    At(Option<usize>),
    /// A path, with the flags that the call implies.
    #[cfg(target_arch = "x86_64")]
    Path(i32),
}

const CALLS: &[(c_long, Change, Naming)] = &[
    (libc::SYS_fchmod, Change::Mode, Naming::Descriptor),
    (libc::SYS_fchmodat, Change::Mode, Naming::At(None)),
    (FCHMODAT2, Change::Mode, Naming::At(Some(3))),
    (libc::SYS_fchown, Change::Owner, Naming::Descriptor),
    (libc::SYS_fchownat, Change::Owner, Naming::At(Some(4))),
    (libc::SYS_utimensat, Change::Times, Naming::At(Some(3))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chmod, Change::Mode, Naming::Path(0)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chown, Change::Owner, Naming::Path(0)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_lchown, Change::Owner, Naming::Path(AT_SYMLINK_NOFOLLOW)),
];

/// Returns the socket on which the command, once started, has left the listener for its calls.
pub fn impose(command: &mut Command) -> io::Result<UnixStream> {
    let step = |code: u32, jt: usize, k| sock_filter { code: code as u16, jt: jt as u8, jf: 0, k };
    let mut filter = vec![step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0)];
    filter.extend(CALLS.iter().enumerate().map(|(index, (call, ..))| {
        step(libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, CALLS.len() - index, *call as u32)
    }));
    filter.extend(
        [libc::SECCOMP_RET_ALLOW, libc::SECCOMP_RET_USER_NOTIF]
            .map(|verdict| step(libc::BPF_RET | libc::BPF_K, 0, verdict)),
    );
    let (ours, theirs) = UnixStream::pair()?;
    sys::before_exec(command, move || match notify::listen(&filter)? {
        Some(listener) => notify::send_descriptor(&theirs, listener.as_fd()),
        None => Ok(()),
    });
    Ok(ours)
}

pub struct Clerk {
    listener: OwnedFd,
    view: View,
}

impl Clerk {
    /// Without a listener the calls fail everywhere.
    pub fn new(socket: &UnixStream, view: View) -> Option<Self> {
        notify::receive_descriptor(socket).map(|listener| Self { listener, view })
    }

    pub fn listener(&self) -> BorrowedFd<'_> {
        self.listener.as_fd()
    }

    /// Serves the call that waits at the listener, with no more power than the command has.
    pub fn serve(&self) {
        notify::answer(self.listener(), |call| {
            let held = thread::capabilities(None)?;
            thread::set_capabilities(None, CapabilitySets { effective: CapabilitySet::empty(), ..held })?;
            let result = self.perform(call);
            thread::set_capabilities(None, held).and(result)
        });
    }

    fn perform(&self, call: &seccomp_notif) -> Result<(), Errno> {
        let (caller, args) = (Caller(call.pid), call.data.args);
        let (_, change, naming) =
            CALLS.iter().find(|it| it.0 == c_long::from(call.data.nr)).ok_or(Errno::NOSYS)?;
        let (file, values) = match *naming {
            Naming::Descriptor => (caller.open(args[0] as i32, 0, 0)?, &args[1..]),
            Naming::At(flags) => {
                (caller.open(args[0] as i32, args[1], flags.map_or(0, |at| args[at] as i32))?, &args[2..])
            }
            #[cfg(target_arch = "x86_64")]
            Naming::Path(flags) => (caller.open(AT_FDCWD, args[0], flags)?, &args[1..]),
        };
        let handle = format!("/proc/self/fd/{}", file.as_raw_fd());
        let (real, found) = (std::fs::read_link(&handle).or(Err(Errno::ACCESS))?, fs::fstat(&file)?);
        // A file of another mount namespace has a name that may mean something else here.
        let is_there =
            fs::lstat(&real).is_ok_and(|it| (it.st_dev, it.st_ino) == (found.st_dev, found.st_ino));
        if !(self.view.may_change(&real) && (is_there || found.st_nlink == 0)) {
            return Err(Errno::ACCESS);
        }
        let id = |value: u64| Some(value as u32).filter(|id| *id != u32::MAX);
        match change {
            Change::Mode => fs::chmod(&handle, Mode::from_bits_truncate(values[0] as u32)),
            Change::Owner => {
                fs::chown(&handle, id(values[0]).map(Uid::from_raw), id(values[1]).map(Gid::from_raw))
            }
            Change::Times => fs::utimensat(CWD, &handle, &caller.times(values[0])?, AtFlags::empty()),
        }
    }
}

/// The thread that made a call.
struct Caller(u32);

impl Caller {
    /// `path` is an address in the caller's memory, or 0 for the descriptor itself.
    fn open(&self, folder: i32, path: u64, flags: i32) -> Result<OwnedFd, Errno> {
        let base = || match folder {
            AT_FDCWD => fs::open(format!("/proc/{}/cwd", self.0), OFlags::PATH, Mode::empty()),
            _ => fs::open(format!("/proc/{}/fd/{folder}", self.0), OFlags::PATH, Mode::empty())
                .or(Err(Errno::BADF)),
        };
        if path == 0 {
            return if folder == AT_FDCWD { Err(Errno::FAULT) } else { base() };
        }
        let mut bytes = [0; libc::PATH_MAX as usize];
        let length = self.read(path, &mut bytes)?;
        let path = CStr::from_bytes_until_nul(&bytes[..length]).or(Err(Errno::NAMETOOLONG))?.to_bytes();
        let how =
            if flags & AT_SYMLINK_NOFOLLOW == 0 { OFlags::PATH } else { OFlags::PATH | OFlags::NOFOLLOW };
        // C libraries name an open file through /proc/self, which here would be the supervisor.
        match (path, path.strip_prefix(b"/proc/self/")) {
            (_, Some(rest)) => {
                fs::open([format!("/proc/{}/", self.0).as_bytes(), rest].concat(), how, Mode::empty())
            }
            ([], _) if flags & AT_EMPTY_PATH != 0 => base(),
            ([b'/', ..], _) => fs::open(path, how, Mode::empty()),
            _ => fs::openat(base()?, path, how, Mode::empty()),
        }
    }

    fn times(&self, address: u64) -> Result<Timestamps, Errno> {
        let mut words = [0, fs::UTIME_NOW, 0, fs::UTIME_NOW].map(i64::to_ne_bytes);
        if address != 0 && self.read(address, words.as_flattened_mut())? < size_of_val(&words) {
            return Err(Errno::FAULT);
        }
        let time = |at: usize| Timespec {
            tv_sec: i64::from_ne_bytes(words[at]),
            tv_nsec: i64::from_ne_bytes(words[at + 1]),
        };
        Ok(Timestamps { last_access: time(0), last_modification: time(2) })
    }

    /// It reads less where the caller's memory ends.
    fn read(&self, address: u64, bytes: &mut [u8]) -> Result<usize, Errno> {
        let memory = File::open(format!("/proc/{}/mem", self.0)).or(Err(Errno::PERM))?;
        memory.read_at(bytes, address).or(Err(Errno::FAULT))
    }
}
