//! The host's log. It is one file in the home, whether a command, a person or a service manager has started the host.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock, PoisonError};

use runtime::home::Home;

/// Past this, the older half goes.
const MAX_BYTES: u64 = 1 << 20;

struct Log {
    file: Mutex<File>,
    is_standard_error: bool,
}

static LOG: OnceLock<Log> = OnceLock::new();

pub fn path(home: &Home) -> PathBuf {
    home.path.join("host.log")
}

pub fn open(home: &Home) -> io::Result<File> {
    OpenOptions::new().create(true).read(true).append(true).mode(0o600).open(path(home))
}

/// Called by a host that has the home's lock. One that cannot keep a log still serves.
pub fn begin(home: &Home, background: bool) {
    let Ok(file) = open(home) else { return };
    LOG.get_or_init(|| Log { file: file.into(), is_standard_error: background });
    if !background {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            note(&panic.to_string());
            usual(panic);
        }));
    }
}

/// A line for the log alone.
pub fn note(text: &str) {
    keep(format!("{:.6} {text}\n", jiff::Timestamp::now()).as_bytes());
}

fn keep(bytes: &[u8]) {
    if let Some(log) = LOG.get() {
        let _ = append(&mut log.file.lock().unwrap_or_else(PoisonError::into_inner), bytes);
    }
}

/// The file stays the same one, since it may be standard error too.
fn append(file: &mut File, bytes: &[u8]) -> io::Result<()> {
    if file.metadata()?.len() > MAX_BYTES {
        io::Seek::seek(file, io::SeekFrom::End(-((MAX_BYTES / 2) as i64)))?;
        let mut newer = Vec::new();
        file.read_to_end(&mut newer)?;
        file.set_len(0)?;
        file.write_all(newer.splitn(2, |byte| *byte == b'\n').nth(1).unwrap_or_default())?;
    }
    file.write_all(bytes)
}

/// Writes to standard error and, in a host, to the log.
pub struct Tee;

impl Write for Tee {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        keep(bytes);
        if !LOG.get().is_some_and(|log| log.is_standard_error) {
            io::stderr().write_all(bytes)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
