//! The commands on memory that need the file system or the vault first.

use base64::Engine;
use capabilities::documents;
use features::memory::materials;
use features::memory::retrieval::providers;
use kernel::fail;
use kernel::memory::{MaterialKind, ProviderKind};
use wire::{Answer, NewMaterial, NewProvider};

use super::Rule;
use crate::home::cannot_use;
use crate::{Result, Runtime};

/// An upload cannot be mended where it lies, so one that gives no text is refused before it is kept or replaces another.
pub(super) async fn check_upload(NewMaterial { source, upload, .. }: &NewMaterial) -> Result<()> {
    let Some(upload) = upload else { return Ok(()) };
    let Ok(bytes) = base64::engine::general_purpose::STANDARD.decode(upload) else {
        fail!(Invalid, "The upload is not base64.")
    };
    let name = kernel::text::one_line(source);
    match documents::of_bytes(source.clone(), &bytes).await.fragments {
        Ok(fragments) if fragments.is_empty() => fail!(Invalid, "{name} was not added. It has no text."),
        Ok(_) => Ok(()),
        Err(reason) => fail!(NotSupported, "{name} was not added. {reason}"),
    }
}

pub(super) fn add_material(mut new: NewMaterial) -> Result<Rule> {
    let lower = new.source.trim().to_lowercase();
    let kind = if new.upload.is_some() {
        MaterialKind::Upload
    } else if lower.starts_with("http://") || lower.starts_with("https://") {
        MaterialKind::Page
    } else {
        let path = std::path::Path::new(&new.source);
        if !path.is_absolute() {
            fail!(Invalid, "Give a material's whole path, or an address that begins with http.");
        }
        let path = path.canonicalize().map_err(cannot_use(path))?;
        new.source = path.to_string_lossy().into();
        if path.is_dir() { MaterialKind::Folder } else { MaterialKind::File }
    };
    Ok(Box::new(move |cx| materials::add(cx, &new, kind)))
}

pub(super) fn add_provider(runtime: &Runtime, new: NewProvider) -> Result<Rule> {
    let sealed = match (new.kind, &new.url) {
        (ProviderKind::Pgvector, Some(url)) => {
            capabilities::pgvector::config(super::entered(url))?;
            Some(runtime.seal_secret(&providers::names(&new)?.1, url)?)
        }
        (ProviderKind::Pgvector, None) | (_, Some(_)) => {
            fail!(Invalid, "A connection string goes with pgvector, and with no other kind.")
        }
        (_, None) => None,
    };
    Ok(Box::new(move |cx| providers::add(cx, &new, sealed.as_deref()).map(|()| Answer::Done)))
}
