//! One attempt at making an image.

use base64::Engine;
use capabilities::Invocation;
use capabilities::NewFile;
use features::images::Painter;
use kernel::capability::ToolOutput;
use kernel::failure::Status;
use kernel::media::Image;
use kernel::{Code, Failure, fail};

use crate::{Result, Runtime, blocking, logins};

/// A failure with this status has cost nothing.
fn unsent(failure: Failure) -> Failure {
    Failure { status: Status::Refused, ..failure }
}

fn charged(failure: Failure) -> Failure {
    Failure { status: Status::Failed, ..failure }
}

pub(super) async fn make(
    runtime: &Runtime,
    Painter { endpoint, key }: Painter,
    call: Invocation,
) -> Result<ToolOutput> {
    let Some(url) = &endpoint.url else { fail!(NotSupported, "The local engine makes no images.") };
    let argument = |name: &str| call.args[name].as_str();
    let path = argument("path").unwrap_or_default().to_owned();
    let (workspace, name, cancel) = (call.workspace.clone(), path.clone(), call.cancel.clone());
    let file = blocking(move || NewFile::at(workspace, &name, cancel)).await.map_err(unsent)?;
    let key = match &key {
        Some(secret) => Some(logins::key(runtime, secret, url, None).await.map_err(unsent)?),
        None => None,
    };
    let asked = (argument("prompt").unwrap_or_default(), argument("size"));
    let drawing =
        tokio::time::timeout(call.timeout, runtime.assembly.models.draw(&endpoint, url, key.as_ref(), asked));
    let (image, usage) = match call.cancel.run_until_cancelled(drawing).await {
        None => fail!(Cancelled, "This was stopped before it finished."),
        Some(Err(_)) => fail!(Failed, "No image came in time."),
        Some(Ok(drawn)) => {
            drawn.map_err(|it| if it.rejected { unsent(it.failure) } else { charged(it.failure) })?
        }
    };
    let keep = move || {
        let bytes = base64::engine::general_purpose::STANDARD.decode(image);
        let bytes = bytes
            .map_err(|error| Failure::new(Code::ModelBroken, format!("The image is not base64: {error}.")))?;
        let shown = Image::fitted(&bytes)?;
        file.write(&bytes).map(|()| shown)
    };
    let images = vec![blocking(keep).await.map_err(charged)?];
    Ok(ToolOutput { images, usage, ..format!("Saved as {path}.").into() })
}
