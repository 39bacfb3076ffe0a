//! What /proc says about other processes.

use std::fs;
use std::os::unix::fs::MetadataExt;

use rustix::process::{self, Pid, Signal};

struct Process {
    id: Pid,
    parent: i32,
    group: i32,
    threads: u64,
    owner: u32,
}

/// A child keeps its number until it is reaped, so no other process can be hit by mistake.
pub fn kill_children() {
    let (own_id, own_group) = (process::getpid().as_raw_pid(), process::getpgrp());
    for child in all().filter(|it| it.parent == own_id) {
        // A whole group dies at once, however fast it forks. Group 1 would mean every process.
        if let Some(group) = Pid::from_raw(child.group).filter(|&it| it != own_group && !it.is_init()) {
            let _ = process::kill_process_group(group, Signal::KILL);
        }
        let _ = process::kill_process(child.id, Signal::KILL);
    }
}

pub fn threads_of_this_user() -> u64 {
    let user = process::getuid().as_raw();
    all().filter(|it| it.owner == user).map(|it| it.threads).sum()
}

fn all() -> impl Iterator<Item = Process> {
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(|entry| {
        let id = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        // The fields follow the name, in which a process can put any bytes.
        let after_name = stat.rsplit(|&byte| byte == b')').next()?;
        let fields: Vec<_> = str::from_utf8(after_name).ok()?.split_whitespace().collect();
        Some(Process {
            id,
            parent: fields.get(1)?.parse().ok()?,
            group: fields.get(2)?.parse::<i32>().ok()?.max(0),
            threads: fields.get(17)?.parse().ok()?,
            owner: entry.metadata().ok()?.uid(),
        })
    })
}
