//! From a backup to a home. All of it is unpacked and checked before anything is put in place.

use std::fs::{self, File};
use std::io::{self, BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::GzDecoder;
use kernel::{Code, Failure, fail};
use store::Store;

use super::{BESIDE, MANIFEST, Manifest, digest_of, folder};
use crate::Result;
use crate::home::{Home, Lock, STORE_FILE, cannot_use};
use crate::vault::KEY_FILE;

pub struct Restored {
    pub verification: wire::Verification,
    /// The backup has secrets, and the key that sealed them is not in the home.
    pub lacks_key: bool,
    /// Where the store that was there has gone.
    pub replaced: Option<PathBuf>,
}

/// The gap is recorded, and pending work is held, when the home is next opened for writing.
pub fn restore(
    home: &Home,
    _held: &Lock,
    file: &Path,
    key: Option<&Path>,
    replace: bool,
) -> Result<Restored> {
    let occupied = fs::metadata(home.store()).is_ok_and(|store| store.len() > 0);
    if occupied && !replace {
        fail!(
            Conflict,
            "There is a home at {} already. Name another with --home, or add --replace to set its store aside.",
            home.path.display()
        );
    }
    if !occupied {
        // Taking the lock has made it, and it must not pass for a home if this fails.
        fs::remove_file(home.store()).map_err(cannot_use(&home.store()))?;
    }
    let (source, beside) = (File::open(file).map_err(cannot_use(file))?, home.beside());
    fs::create_dir_all(&beside).map_err(cannot_use(&beside))?;
    // The two may lie on different disks.
    let scratch = |within: &Path| {
        tempfile::Builder::new().prefix(".restore").tempdir_in(within).map_err(cannot_use(within))
    };
    let (own, work) = (scratch(&home.path)?, scratch(&beside)?);

    let unusable = |why: &dyn std::fmt::Display| {
        Failure::new(
            Code::Invalid,
            format!("{} cannot be restored: {why}. Nothing was changed.", file.display()),
        )
    };
    let manifest = unpack(source, own.path(), work.path()).map_err(|error| unusable(&error))?;
    let store = own.path().join(STORE_FILE);
    if Store::version(&store)? == 0
        || views::lines::verify(&Store::reader(&store)?)?.head != manifest.verification.head
    {
        return Err(unusable(&"its store is not the one that was backed up"));
    }

    let opens = |key: &String| manifest.key_digest.as_ref().is_none_or(|digest| digest_of(key) == *digest);
    let given = key.map(|path| fs::read_to_string(path).map_err(cannot_use(path))).transpose()?;
    if given.as_ref().is_some_and(|given| !opens(given)) {
        fail!(Invalid, "That is not the key that sealed this backup's secrets. Nothing was changed.");
    }
    let had = fs::read_to_string(home.path.join(KEY_FILE)).ok();
    let key = given.or(fs::read_to_string(own.path().join(KEY_FILE)).ok()).or(had.clone());

    if work.path().join(BESIDE).exists() {
        folder::merge(&work.path().join(BESIDE), &beside, "".as_ref()).map_err(cannot_use(&beside))?;
    }
    let replaced = set_aside(home, occupied).map_err(cannot_use(&home.path))?;
    if let Some(key) = key.as_ref().filter(|_| key != had) {
        home.write(KEY_FILE, key.as_bytes())?;
    }
    let install = || {
        File::open(&store)?.sync_all()?;
        fs::rename(&store, home.store())?;
        File::open(&home.path)?.sync_all()
    };
    install().map_err(cannot_use(&home.store()))?;
    let lacks_key = manifest.key_digest.is_some() && !key.as_ref().is_some_and(opens);
    Ok(Restored { verification: manifest.verification, lacks_key, replaced })
}

fn unpack(source: File, own: &Path, work: &Path) -> io::Result<Manifest> {
    let foreign = || io::Error::other("it is not a backup of Abide");
    let mut archive = tar::Archive::new(GzDecoder::new(BufReader::new(source)));
    let mut entries = archive.entries()?;
    let first =
        entries.next().and_then(Result::ok).filter(|first| *first.path_bytes() == *MANIFEST.as_bytes());
    let manifest =
        serde_json::from_reader(first.ok_or_else(foreign)?.take(1 << 20)).map_err(|_| foreign())?;
    for entry in entries {
        let mut entry = entry?;
        let (path, kind) = (entry.path()?.into_owned(), entry.header().entry_type());
        let into = match path.to_str() {
            Some(STORE_FILE | KEY_FILE) if kind.is_file() => own,
            _ if path.parent().is_some_and(|parent| parent.starts_with(BESIDE)) => work,
            _ => return Err(foreign()),
        };
        // The library's own message leaves out the cause, such as a full disk.
        let caused =
            |error| io::Error::other(format!("{}: {}", path.display(), kernel::failure::cause(&error)));
        if !entry.unpack_in(into).map_err(caused)? {
            return Err(foreign());
        }
    }
    // The checksum comes at the very end.
    io::copy(&mut archive.into_inner(), &mut io::sink())?;
    Ok(manifest)
}

/// A log that stayed would be applied to the new store.
fn set_aside(home: &Home, occupied: bool) -> io::Result<Option<PathBuf>> {
    let files = ["", "-wal", "-shm"].map(|suffix| format!("{STORE_FILE}{suffix}"));
    let unless_missing = |result: io::Result<()>| match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        other => other,
    };
    if !occupied {
        return files
            .iter()
            .try_for_each(|name| unless_missing(fs::remove_file(home.path.join(name))))
            .map(|()| None);
    }
    let aside = tempfile::Builder::new().prefix("replaced-").tempdir_in(&home.path)?.keep();
    unless_missing(fs::copy(home.path.join(KEY_FILE), aside.join(KEY_FILE)).map(drop))?;
    files.iter().try_for_each(|name| unless_missing(fs::rename(home.path.join(name), aside.join(name))))?;
    Ok(Some(aside))
}
