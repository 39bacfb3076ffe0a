//! Reads a material.

use std::sync::Arc;

use base64::Engine;
use capabilities::fetch::Fetch;
use capabilities::{Capability, Invocation, documents};
use features::memory::materials::Reading;
use kernel::capability::Contract;
use kernel::memory::{Document, Haul, MaterialKind, Media};
use kernel::{Code, Failure};

use crate::{Result, Runtime, blocking};

/// Past this much text, the rest of a folder is left to the next operation, so that none holds the writer long.
const BYTES_AT_ONCE: usize = 1 << 20;

pub(super) async fn read(runtime: &Arc<Runtime>, reading: Reading, call: Invocation) -> Result<Haul> {
    let Reading { kind, source, original, known } = reading;
    let (mut documents, mut present, mut more) = (Vec::new(), Vec::new(), false);
    match (kind, original) {
        (MaterialKind::Folder, _) => {
            let (mut stamps, mut bytes) =
                (Vec::from_iter(blocking(move || documents::stamps(&source)).await?), 0);
            stamps.sort();
            present = stamps.iter().map(|(path, _)| path.clone()).collect();
            for (path, stamp) in stamps.into_iter().filter(|(path, stamp)| known.get(path) != Some(stamp)) {
                more = bytes > BYTES_AT_ONCE;
                if more {
                    break;
                }
                let document = documents::of_file(path, stamp).await;
                bytes += document.fragments.iter().flatten().map(String::len).sum::<usize>();
                documents.push(document);
            }
        }
        (MaterialKind::Page, _) => documents.push(page(source, call).await),
        (_, Some(original)) => {
            let stored = runtime.read(move |_, db| db.text(&original)).await?;
            let bytes = base64::engine::general_purpose::STANDARD.decode(stored);
            let bytes = bytes.map_err(|error| {
                Failure::new(Code::Invalid, format!("The upload is not base64: {error}."))
            })?;
            documents.push(documents::of_bytes(source, &bytes).await);
        }
        (MaterialKind::Upload, None) => kernel::fail!(
            NotFound,
            "A part of it was erased, and the upload with that. Its other text stays."
        ),
        (_, None) => documents.push(documents::of_file(source, String::new()).await),
    }
    let scrubber = runtime.vault.scrubber();
    documents
        .iter_mut()
        .flat_map(|it| it.fragments.iter_mut().flatten())
        .for_each(|text| scrubber.in_place(text));
    Ok(Haul::Read { documents, present, more })
}

/// The owner has named this address, so it may be a private one. A redirect may lead only to a public one.
async fn page(url: String, call: Invocation) -> Document {
    let args = serde_json::json!({ "url": url });
    let fetch = async {
        let named: Vec<String> = Fetch.intent(&args)?.needs.into_iter().map(|need| need.object).collect();
        let origins = [named.clone(), vec!["*".into()]].concat();
        match Fetch.invoke(Invocation { args, origins, named, ..call }).await? {
            refused if refused.fleeting => {
                Err(Failure::new(Code::Failed, refused.text.lines().next().unwrap_or_default()))
            }
            page => Ok(page.text),
        }
    };
    let text = fetch.await;
    documents::of_text(url, Media::Html, text)
}
