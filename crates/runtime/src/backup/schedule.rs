//! Backups at intervals. The folder itself says which there are, so one that is deleted is made again.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use engine::state::notices;
use engine::state::settings::Settings;
use features::backups::{BACKUP_FOLDER, BACKUP_HOURS, BACKUP_KEEP};
use kernel::run::Who;
use kernel::{DAY, HOUR, Millis, Scope, fail};
use store::Db;

use super::{Contents, STAMP, SUFFIX, stamp};
use crate::home::cannot_use;
use crate::{Result, Runtime};

const LOOK_EVERY: Duration = Duration::from_secs(60);
const RETRY_AFTER: Duration = Duration::from_secs(15 * 60);

#[derive(Clone, PartialEq)]
pub(crate) struct Schedule {
    folder: PathBuf,
    hours: i64,
    keep: usize,
    /// It begins the name of each of this home's backups, so that homes can share a folder.
    prefix: String,
}

impl Schedule {
    pub fn of(db: &Db, settings: &Settings) -> Result<Option<Self>> {
        let home = &[Scope::Home];
        let Some(folder) = settings.get(&BACKUP_FOLDER, home) else { return Ok(None) };
        Ok(Some(Self {
            folder: folder.into(),
            hours: settings.get(&BACKUP_HOURS, home),
            keep: settings.get(&BACKUP_KEEP, home),
            prefix: format!("abide-{}-", &views::lines::hash_of(db, 1)?[..8]),
        }))
    }

    pub async fn follow(self, runtime: Arc<Runtime>) {
        loop {
            let Err(failure) = self.back_up_if_due(&runtime).await else {
                tokio::time::sleep(LOOK_EVERY).await;
                continue;
            };
            let text = format!("The scheduled backup has failed. {failure}");
            let topic = format!("backup {} {}", runtime.now() / DAY, self.folder.display());
            tracing::error!("{text}");
            // If the store cannot be written either, the log is all that there is.
            let _ = runtime.write(move |cx| notices::advise(cx, &topic, None, &text, failure.remedy())).await;
            tokio::time::sleep(RETRY_AFTER).await;
        }
    }

    async fn back_up_if_due(&self, runtime: &Arc<Runtime>) -> Result<()> {
        let (turn, schedule, now) = (runtime.backing_up.lock().await, self.clone(), runtime.now());
        let mut earlier = crate::blocking(move || schedule.earlier(now)).await?;
        drop(turn);
        if earlier.last().is_some_and(|(taken, _)| now - taken < self.hours * HOUR) {
            return Ok(());
        }
        let path = self.folder.join(format!("{}{}{SUFFIX}", self.prefix, stamp(now)));
        if let Some(bad) =
            runtime.back_up(Who::Host, path, Contents::WithoutKey).await?.verification.first_bad
        {
            fail!(
                Storage => kernel::Remedy::Verify,
                "It was made, but line {} of its ledger is bad, so the older backups are all kept.",
                bad.seq
            );
        }
        earlier.truncate((earlier.len() + 1).saturating_sub(self.keep));
        earlier.iter().try_for_each(|(_, path)| fs::remove_file(path).map_err(cannot_use(path)))
    }

    /// Oldest first. One from the future, by a clock that was wrong, neither puts off the next nor displaces another.
    fn earlier(&self, now: Millis) -> Result<Vec<(Millis, PathBuf)>> {
        let (folder, mut earlier) = (&self.folder, Vec::new());
        DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(cannot_use(folder))?;
        for entry in fs::read_dir(folder).map_err(cannot_use(folder))? {
            let path = entry.map_err(cannot_use(folder))?.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            if name.starts_with(&format!(".{}", self.prefix)) {
                // A host was stopped in the middle of this one.
                fs::remove_dir_all(&path).map_err(cannot_use(&path))?;
            }
            earlier.extend(self.time_in(&name).filter(|taken| *taken <= now).map(|taken| (taken, path)));
        }
        earlier.sort();
        Ok(earlier)
    }

    fn time_in(&self, name: &str) -> Option<Millis> {
        let stamp = name.strip_prefix(&self.prefix)?.strip_suffix(SUFFIX)?;
        let time = jiff::civil::DateTime::strptime(STAMP, stamp).ok()?;
        Some(jiff::tz::Offset::UTC.to_timestamp(time).ok()?.as_millisecond())
    }
}
