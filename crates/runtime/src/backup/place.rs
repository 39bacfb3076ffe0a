//! Where backups may go, and where one goes that is given no path.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use engine::state::settings::Settings;
use features::backups::{BACKUP_FOLDER, BACKUP_KEEP};
use kernel::run::Who;
use kernel::{Scope, fail};
use serde_json::Value;
use wire::Backup;

use super::{Contents, SUFFIX, stamp};
use crate::home::{Home, cannot_use, resolved};
use crate::{Result, Runtime};

/// The home's own folder of backups.
pub(super) const OWN: &str = "backups";
/// No scheduled backup's name begins so, and so no schedule deletes these.
pub(super) const PREFIX: &str = "abide-manual-";

pub(super) fn out_of_reach(home: &Home, path: &Path) -> Result<()> {
    if path.starts_with(home.beside()) {
        fail!(NotAllowed, "Agents can reach {}. Keep backups elsewhere.", home.beside().display());
    }
    Ok(())
}

impl Runtime {
    /// Refuses a value of `backup.folder` under which every backup would fail. It creates nothing.
    pub(crate) fn check_backup_folder(&self, value: Option<&Value>) -> Result<()> {
        let read = value.and_then(|value| BACKUP_FOLDER.0.read(value).ok());
        let Some(Value::String(folder)) = read.filter(|_| !self.facts.is_trial) else { return Ok(()) };
        let nearest = Path::new(&folder).ancestors().find(|it| it.symlink_metadata().is_ok());
        let nearest = nearest.unwrap_or(Path::new("/"));
        if !nearest.is_dir() {
            fail!(Invalid, "Backups cannot go to {folder}, since {} is not a folder.", nearest.display());
        }
        out_of_reach(&self.home, &resolved(folder.as_ref())?)?;
        if tempfile::tempfile_in(nearest).is_err() {
            fail!(
                Invalid,
                "Backups cannot go to {folder}, since the host cannot write in {}. Choose another folder.",
                nearest.display()
            );
        }
        Ok(())
    }

    /// In the home's own folder, only the newest `backup.keep` stay.
    pub(crate) async fn back_up_in_the_usual_place(self: &Arc<Self>, contents: Contents) -> Result<Backup> {
        let settings = self.read(|_, db| Settings::load(db)).await?;
        let chosen = settings.get(&BACKUP_FOLDER, &[Scope::Home]).map(PathBuf::from);
        let folder = chosen.clone().unwrap_or_else(|| self.home.path.join(OWN));
        DirBuilder::new().recursive(true).mode(0o700).create(&folder).map_err(cannot_use(&folder))?;
        let now = self.now();
        let mut names =
            (0..).map(|late| folder.join(format!("{PREFIX}{}{SUFFIX}", stamp(now + late * 1000))));
        let path = names.find(|path| !path.exists()).expect("the names have no end");
        let backup = self.back_up(Who::Person, path.clone(), contents).await?;
        if chosen.is_none() && backup.verification.first_bad.is_none() {
            let entries = fs::read_dir(&folder).map_err(cannot_use(&folder))?.flatten();
            let own = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX));
            let mut older = Vec::from_iter(own.map(|entry| entry.path()).filter(|other| *other != path));
            older.sort();
            older.truncate((older.len() + 1).saturating_sub(settings.get(&BACKUP_KEEP, &[Scope::Home])));
            older.iter().try_for_each(|path| fs::remove_file(path).map_err(cannot_use(path)))?;
        }
        Ok(backup)
    }
}
