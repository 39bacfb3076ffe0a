//! A backup is a `.tar.gz` of a manifest, a copy of the store, and the folder beside the home.

mod folder;
mod place;
mod restore;
pub(crate) mod schedule;
mod swap;

use crate::home::Lock;
use engine::state::settings::Settings;
use features::access::SERVER_LISTEN;
use std::fs::{self, DirBuilder, File};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use features::backups;
use flate2::Compression;
use flate2::write::GzEncoder;
use kernel::run::Who;
use kernel::{Code, Failure, Millis, fail};
pub use restore::{Restored, restore};
use serde::{Deserialize, Serialize};
use store::Store;
use store::copy::Mark;
use wire::{Backup, Verification};

use crate::home::{Home, KEY_FILE, STORE_FILE, cannot_use, resolved};
use crate::vault::Vault;
use crate::{Result, Runtime, blocking};

const MANIFEST: &str = "backup.json";
/// What the folder beside the home is called in a backup.
const BESIDE: &str = "work";
const STAMP: &str = "%Y%m%dT%H%M%SZ";
const SUFFIX: &str = ".tar.gz";

/// The first file of a backup.
#[derive(Serialize, Deserialize)]
struct Manifest {
    abide: String,
    taken: Millis,
    verification: Verification,
    /// Tells whether a key is the one that sealed the secrets. Absent if there are none.
    key_digest: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Contents {
    WithoutKey,
    WithKey,
}

impl Runtime {
    pub(crate) async fn back_up(
        self: &Arc<Self>,
        by: Who,
        path: PathBuf,
        contents: Contents,
    ) -> Result<Backup> {
        let (turn, runtime) = (self.backing_up.clone().lock_owned().await, self.clone());
        let backup = blocking(move || {
            let _turn = turn;
            write(&runtime.home, &path, (contents, Some(&runtime.vault)), runtime.now())
        })
        .await?;
        let (path, taken) = (backup.path.clone(), backup.taken);
        // A home whose disk is full can still be saved to another.
        if let Err(failure) = self.write(move |cx| backups::backed_up(cx, by.clone(), &path, taken)).await {
            tracing::error!("{} is made, but not recorded: {failure}", backup.path);
        }
        Ok(backup)
    }
}

/// Keeps a store as it is, if it is about to be brought up to `format`.
pub(crate) fn before_migration(home: &Home, format: usize, now: Millis) -> Result<()> {
    let (had, folder) = (Store::version(&home.store())?, home.path.join(place::OWN));
    if !(1..format).contains(&had) {
        return Ok(());
    }
    DirBuilder::new().recursive(true).mode(0o700).create(&folder).map_err(cannot_use(&folder))?;
    capabilities::skills::Store::new(home.beside().join(features::skills::FOLDER)).let_copies_be_changed();
    let path = folder.join(format!("format-{had}-{}{SUFFIX}", stamp(now)));
    if path.exists() {
        return Ok(());
    }
    write(home, &path, (Contents::WithoutKey, None), now).map(drop).map_err(|failure| Failure {
        message: format!(
            "The store must be backed up before its format changes, so nothing was changed. {failure}"
        ),
        ..failure
    })
}

fn stamp(t: Millis) -> String {
    jiff::Timestamp::from_millisecond(t).unwrap_or_default().strftime(STAMP).to_string()
}

fn digest_of(key: &str) -> String {
    let key = kernel::text::entered(key);
    blake3::Hash::from(blake3::derive_key("abide 2026 backup key digest", key.as_bytes())).to_string()
}

/// The file appears whole or not at all, and only the owner can read it. With no vault to tell which files hold a secret,
/// it has the store alone.
fn write(
    home: &Home,
    path: &Path,
    (contents, vault): (Contents, Option<&Vault>),
    taken: Millis,
) -> Result<Backup> {
    if !path.is_absolute() {
        fail!(Invalid, "{} is not an absolute path. Give the whole path, from /.", path.display());
    }
    let path = resolved(path)?;
    place::out_of_reach(home, &path)?;
    let (Some(folder), Some(name), false) = (path.parent(), path.file_name(), path.exists()) else {
        fail!(Conflict, "{} exists already. Name a new file.", path.display());
    };
    let scratch = swap::Draft::beside(home, folder, name).map_err(cannot_use(folder))?;
    let draft = || tempfile::NamedTempFile::new_in(&scratch.0).map_err(cannot_use(folder));

    // The store comes first. What it refers to is not changed or removed meanwhile, so all of that is still there.
    let (copy, mark) = (draft()?, Mark { taken, beside: home.beside().to_string_lossy().into() });
    Store::copy(&home.store(), copy.path(), &mark).map_err(|failure| match failure.retry {
        true => Failure::new(
            Code::Failed,
            format!("The store cannot be copied to {}. Is that disk full?", folder.display()),
        ),
        false => failure,
    })?;
    let (db, key) = (Store::reader(copy.path())?, home.key(KEY_FILE)?);
    let manifest = Manifest {
        abide: env!("CARGO_PKG_VERSION").into(),
        taken,
        verification: views::lines::verify(&db)?,
        key_digest: db.exists("SELECT 1 FROM secrets", ())?.then(|| digest_of(&key)),
    };
    drop(db);

    let (file, mut left_out) = (draft()?, Vec::new());
    let mut pack = || {
        let mut archive =
            Archive(tar::Builder::new(GzEncoder::new(BufWriter::new(&file), Compression::fast())));
        let own = |size: usize| header(tar::EntryType::Regular, 0o600, size as u64, taken / 1000);
        let json = serde_json::to_vec_pretty(&manifest)?;
        archive.add(own(json.len()), MANIFEST.as_ref(), &json[..])?;
        if contents == Contents::WithKey {
            archive.add(own(key.len()), KEY_FILE.as_ref(), key.as_bytes())?;
        }
        archive.add(
            own(fs::metadata(copy.path())?.len() as usize),
            STORE_FILE.as_ref(),
            File::open(copy.path())?,
        )?;
        if let Some(vault) = vault {
            folder::pack(&mut archive, &home.beside(), vault, &mut left_out)?;
        }
        archive.0.into_inner()?.finish()?.flush()?;
        file.as_file().sync_all()?;
        Ok(file.as_file().metadata()?.len())
    };
    let bytes = pack().map_err(cannot_use(&path))?;
    file.persist_noclobber(&path).map_err(|failed| cannot_use(&path)(failed.error))?;
    File::open(folder).and_then(|folder| folder.sync_all()).map_err(cannot_use(folder))?;
    left_out.truncate(20);
    Ok(Backup {
        path: path.to_string_lossy().into(),
        bytes,
        taken,
        verification: manifest.verification,
        left_out,
    })
}

struct Archive<W: Write>(tar::Builder<W>);

impl<W: Write> Archive<W> {
    /// Exactly as many bytes as the header says, even of a file that is being written.
    fn add(&mut self, mut header: tar::Header, name: &Path, bytes: impl Read) -> io::Result<()> {
        let size = header.size()?;
        self.0.append_data(&mut header, name, bytes.chain(io::repeat(0)).take(size))
    }
}

fn header(kind: tar::EntryType, mode: u32, size: u64, changed_seconds: i64) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(mode);
    header.set_size(size);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(changed_seconds.max(0) as u64);
    header
}

impl Home {
    /// A store of an older format is backed up before it is migrated.
    pub(crate) fn open_store(&self, held: &Lock) -> Result<Store> {
        swap::settle(self, held)?;
        self.ensure_store(held)?;
        before_migration(self, Store::FORMAT, jiff::Timestamp::now().as_millisecond())?;
        Store::open(&self.store())
    }

    /// Those that the host has put aside before a migration or a restore, or has been asked to.
    pub(crate) fn earlier_stores(&self) -> Vec<std::path::PathBuf> {
        let named = |folder: &Path, start: &'static str| {
            let entries = folder.read_dir().into_iter().flatten().flatten();
            entries.filter(move |it| it.file_name().to_string_lossy().starts_with(start)).map(|it| it.path())
        };
        let own = self.path.join(place::OWN);
        named(&self.path, "replaced-")
            .chain(named(&own, "format-"))
            .chain(named(&own, place::PREFIX))
            .collect()
    }

    /// Where the owner wants the host to listen.
    pub fn listen_address(&self, held: &Lock) -> Result<String> {
        Ok(Settings::load(self.open_store(held)?.db())?.get(&SERVER_LISTEN, &[kernel::Scope::Home]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_store_of_an_older_format_is_backed_up_and_that_backup_restores() {
        let scratch = tempfile::tempdir().unwrap();
        let [home, other] = ["home", "other"].map(|name| Home::at(&scratch.path().join(name)).unwrap());
        let (_lock, backups) = (home.try_lock().unwrap(), home.path.join("backups"));

        before_migration(&home, Store::FORMAT, 0).unwrap();
        drop(Store::open(&home.store()).unwrap());
        before_migration(&home, Store::FORMAT, 0).unwrap();
        assert!(!backups.exists());

        before_migration(&home, Store::FORMAT + 1, 0).unwrap();
        let file = backups.join(format!("format-{}-19700101T000000Z.tar.gz", Store::FORMAT));
        restore(&other, &other.try_lock().unwrap().unwrap(), &file, None, false).unwrap();
        assert_eq!(Store::version(&other.store()).unwrap(), Store::FORMAT);
    }
}
