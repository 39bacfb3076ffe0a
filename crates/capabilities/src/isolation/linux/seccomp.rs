//! The system calls that Landlock and namespaces leave open.

use std::collections::BTreeMap;
use std::io;
use std::process::Command;

use libc::c_long;
use seccompiler::SeccompCmpOp::{self, Eq, MaskedEq, Ne};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCondition, SeccompFilter, SeccompRule,
    sock_filter,
};

use super::landlock::{GOVERNS_TRUNCATION, SCOPES_SIGNALS};
use crate::isolation::sys;

/// A call is refused when all these tests of its arguments hold, so always if there are none.
type Refusal = (c_long, Vec<(u8, SeccompCmpOp, i32)>);

const F_SETSIG: i32 = 10;
const SOCKET_TYPE: SeccompCmpOp = MaskedEq(0xf);

/// `setxattrat`, `removexattrat` and `file_setattr`, which `libc` does not name yet, and the old ways to set times.
const OTHER_METADATA_CALLS: &[c_long] = &[
    463,
    466,
    469,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_utime,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_utimes,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_futimesat,
];

pub fn impose(
    command: &mut Command,
    (internet, unix): (bool, bool),
    landlock_abi: Option<i32>,
) -> io::Result<()> {
    let mut forbidden = sockets(internet, unix);
    // The keyring holds the owner's credentials. The rest is kernel surface that no tool needs.
    let needless =
        [libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key, libc::SYS_bpf, libc::SYS_syslog];
    forbidden.extend(needless.map(always));
    // The limits of another process are a way to kill it.
    forbidden.push((libc::SYS_prlimit64, vec![(0, Ne, 0)]));
    // These hide their arguments from a filter. Programs do without a call that seems not to exist.
    let mut absent = vec![libc::SYS_io_uring_setup, libc::SYS_io_uring_enter, libc::SYS_io_uring_register];
    if landlock_abi.is_some_and(|abi| abi < SCOPES_SIGNALS) {
        forbidden.extend(signals_to_supervisor());
        absent.push(libc::SYS_pidfd_send_signal);
    }
    if landlock_abi.is_some_and(|abi| abi < GOVERNS_TRUNCATION) {
        forbidden.extend(truncation());
        absent.push(libc::SYS_openat2);
    }
    // Landlock leaves metadata open, and the supervisor serves only modes, owners and times.
    let mut unsupported = Vec::new();
    if landlock_abi.is_some() {
        unsupported = attributes();
        absent.extend(OTHER_METADATA_CALLS);
    }
    let filters = [
        compile(unsupported, libc::EOPNOTSUPP).map_err(io::Error::other)?,
        compile(forbidden, libc::EPERM).map_err(io::Error::other)?,
        compile(absent.into_iter().map(always).collect(), libc::ENOSYS).map_err(io::Error::other)?,
        no_x32(),
    ];
    sys::before_exec(command, move || {
        filters.iter().try_for_each(|filter| seccompiler::apply_filter(filter)).map_err(io::Error::other)
    });
    Ok(())
}

fn always(call: c_long) -> Refusal {
    (call, Vec::new())
}

/// Without `unix`, no Unix socket can be pointed at a path: there are only connected pairs, and none for
/// datagrams, which could still be sent elsewhere.
fn sockets(internet: bool, unix: bool) -> Vec<Refusal> {
    let mut refusals = vec![
        (libc::SYS_socketpair, vec![(0, Ne, libc::AF_UNIX)]),
        (libc::SYS_socketpair, vec![(1, SOCKET_TYPE, libc::SOCK_DGRAM)]),
        (libc::SYS_socketpair, vec![(1, SOCKET_TYPE, libc::SOCK_RAW)]),
    ];
    let mut families = Vec::from_iter(unix.then_some(libc::AF_UNIX));
    if internet {
        families.extend([libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK]);
        refusals.push((libc::SYS_socket, vec![(0, Eq, libc::AF_NETLINK), (2, Ne, libc::NETLINK_ROUTE)]));
    }
    refusals.push((libc::SYS_socket, families.into_iter().map(|family| (0, Ne, family)).collect()));
    refusals
}

/// Programs that copy files go on when a file system has no extended attributes or flags.
fn attributes() -> Vec<Refusal> {
    const FS_IOC_FSSETXATTR: i32 = 0x401c_5820;
    const FS_IOC_ENABLE_VERITY: i32 = 0x4080_6685;
    let extended = [
        libc::SYS_setxattr,
        libc::SYS_lsetxattr,
        libc::SYS_fsetxattr,
        libc::SYS_removexattr,
        libc::SYS_lremovexattr,
        libc::SYS_fremovexattr,
    ];
    let flags = [
        libc::FS_IOC_SETFLAGS as i32,
        libc::FS_IOC_SETVERSION as i32,
        FS_IOC_FSSETXATTR,
        FS_IOC_ENABLE_VERITY,
    ];
    extended
        .map(always)
        .into_iter()
        .chain(flags.map(|request| (libc::SYS_ioctl, vec![(1, Eq, request)])))
        .collect()
}

/// The supervisor has one thread and leads its group, so one number names it in every call.
fn signals_to_supervisor() -> Vec<Refusal> {
    let supervisor = rustix::process::getpid().as_raw_pid();
    let by_number =
        [libc::SYS_tkill, libc::SYS_tgkill, libc::SYS_rt_sigqueueinfo, libc::SYS_rt_tgsigqueueinfo];
    let mut refusals = Vec::from(by_number.map(|call| (call, vec![(0, Eq, supervisor)])));
    refusals.extend([supervisor, -supervisor, -1].map(|target| (libc::SYS_kill, vec![(0, Eq, target)])));
    refusals.push((libc::SYS_fcntl, vec![(1, Eq, F_SETSIG)]));
    refusals
}

/// The ways to empty a file without opening it for writing.
fn truncation() -> Vec<Refusal> {
    let opens = [
        (libc::SYS_openat, 2),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_open, 1),
    ];
    let mut refusals = vec![always(libc::SYS_truncate)];
    for (call, flags) in opens {
        for mode in [libc::O_RDONLY, libc::O_WRONLY | libc::O_RDWR] {
            let mask = MaskedEq((libc::O_TRUNC | libc::O_WRONLY | libc::O_RDWR) as u64);
            refusals.push((call, vec![(flags, mask, libc::O_TRUNC | mode)]));
        }
    }
    refusals
}

fn compile(refusals: Vec<Refusal>, errno: i32) -> Result<BpfProgram, BackendError> {
    let mut calls = BTreeMap::<i64, Vec<SeccompRule>>::new();
    for (call, tests) in refusals {
        let rules = calls.entry(call).or_default();
        let conditions = tests.into_iter().map(|(argument, test, value)| {
            SeccompCondition::new(argument, SeccompCmpArgLen::Dword, test, value.cast_unsigned().into())
        });
        if conditions.len() > 0 {
            rules.push(SeccompRule::new(conditions.collect::<Result<_, _>>()?)?);
        }
    }
    let refuse = SeccompAction::Errno(errno.cast_unsigned());
    SeccompFilter::new(calls, SeccompAction::Allow, refuse, std::env::consts::ARCH.try_into()?)?.try_into()
}

/// x86-64 offers each call again under a number with this bit set, which the rules above would miss.
fn no_x32() -> BpfProgram {
    const X32_BIT: u32 = 0x4000_0000;
    let step = |code: u32, jf, k| sock_filter { code: code as u16, jt: 0, jf, k };
    vec![
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JGE | libc::BPF_K, 1, X32_BIT),
        step(libc::BPF_RET | libc::BPF_K, 0, libc::SECCOMP_RET_ERRNO | libc::ENOSYS.cast_unsigned()),
        step(libc::BPF_RET | libc::BPF_K, 0, libc::SECCOMP_RET_ALLOW),
    ]
}
