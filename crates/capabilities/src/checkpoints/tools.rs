//! The operations on checkpoints. The host asks for them, or the owner; no model or program can.

use futures_util::future::BoxFuture;
use kernel::capability::{Contract, Descriptor, Effect, Intent, Offer, RenderIntent, ToolOutput};
use kernel::capability::{Traits, WorksOn};
use kernel::checkpoint::Checkpoints;
use kernel::team::WritePolicy;
use kernel::{Code, Failure, GitOid};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Tree, read};
use crate::{Capability, Invocation, arguments};

const MAX_SHOWN_BYTES: usize = 20 << 10;

pub struct Tool {
    descriptor: Descriptor,
    work: fn(&Invocation) -> Result<ToolOutput, Failure>,
}

#[derive(Deserialize)]
struct Worktree {
    worktree: String,
    base: Option<GitOid>,
    #[serde(default)]
    write: WritePolicy,
    #[serde(default)]
    merge: bool,
    /// A check or a review has passed it.
    #[serde(default)]
    checked: bool,
}

/// Each is given the tree that its worktree came from, or that it restores.
pub fn all() -> [Tool; 3] {
    let tool = |name: &str, description: &str, works_on, work| {
        let effect = Effect::Write { domain: "workspace".into() };
        let (name, description, input) = (name.into(), description.into(), json!({}));
        Tool {
            descriptor: Descriptor {
                name,
                description,
                input,
                effect,
                render: RenderIntent::Generic,
                offer: Offer::Owner,
                isolated: false,
                outside: false,
                traits: Traits::local(works_on),
            },
            work,
        }
    };
    [
        tool("open_worktree", "Gives a delegate a copy of its parent's files.", WorksOn::NewWorktree, open),
        tool(
            "close_worktree",
            "Merges a delegate's work, or leaves it on its branch.",
            WorksOn::Worktree,
            close,
        ),
        tool("restore_checkpoint", "Makes the workspace as it was at a checkpoint.", WorksOn::Other, restore),
    ]
}

fn open(call: &Invocation) -> Result<ToolOutput, Failure> {
    let Worktree { worktree, .. } = arguments::parse(&call.args)?;
    let base = Tree::worktree(call.tree.store.clone(), &worktree).branch_from(&call.tree, &call.cancel)?;
    Ok(ToolOutput {
        text: format!("From {base}."),
        checkpoints: Checkpoints { own: Some(base), ..Checkpoints::default() },
        ..ToolOutput::default()
    })
}

fn close(call: &Invocation) -> Result<ToolOutput, Failure> {
    let Worktree { worktree, base, write, merge, checked } = arguments::parse(&call.args)?;
    let worktree = Tree::worktree(call.tree.store.clone(), &worktree);
    let Some(base) = base else {
        worktree.remove_folder();
        return Ok(ToolOutput { text: "It was never opened.".into(), ..ToolOutput::default() });
    };
    let (head, huge) = worktree.close(checked, &call.cancel)?;
    let merged = merge.then(|| call.tree.merge(&base, &head, (write, checked), &call.cancel)).transpose();
    let mut text = match &merged {
        Ok(Some(Checkpoints { changed: Some([_, merged]), .. })) => {
            format!("Its work is merged, as the checkpoint {merged}.")
        }
        Ok(_) if head == base => "It changed no file.".into(),
        Ok(_) => format!("Its work is not merged. It is kept in the checkpoint {head}."),
        Err(failure) if failure.code == Code::Conflict => {
            format!(
                "{failure} None of it was merged, and all of it is kept in the checkpoint {head}.\n{}",
                differences(&worktree, &base, &head)?
            )
        }
        Err(failure) => return Err(failure.clone()),
    };
    let exit_code = merged.is_err().then_some(1);
    let checkpoints = Checkpoints { own: Some(head), ..merged.ok().flatten().unwrap_or_default() };
    if checkpoints.discarded > 0 {
        text += &format!(" Changes that its policy does not allow were left out: {}.", checkpoints.discarded);
    }
    if !huge.is_empty() {
        text += &format!(
            " Files over 10 MiB are never merged. These stay in {}: {}.",
            worktree.folder.display(),
            huge.join(", ")
        );
    }
    Ok(ToolOutput { text, exit_code, checkpoints, ..ToolOutput::default() })
}

/// What a parent needs to do the work over: the files' names, and their differences as far as there is room.
fn differences(tree: &Tree, base: &GitOid, head: &GitOid) -> Result<String, Failure> {
    let paths: Vec<String> =
        read::changes(&tree.store, base, head)?.into_iter().take(100).map(|file| file.path).collect();
    let mut text = format!("It changed {}:\n", paths.join(", "));
    for path in &paths {
        let patch = read::patch(&tree.store, base, head, path)?;
        text += &patch[..patch.floor_char_boundary(MAX_SHOWN_BYTES.saturating_sub(text.len()))];
    }
    Ok(text)
}

fn restore(call: &Invocation) -> Result<ToolOutput, Failure> {
    let checkpoints =
        call.tree.restore(&call.args["oid"].as_str().unwrap_or_default().to_owned().into(), &call.cancel)?;
    let undo = checkpoints
        .changed
        .as_ref()
        .map_or(String::new(), |[before, _]| format!(" To undo it: abide checkpoint restore {before}"));
    Ok(ToolOutput { text: format!("Restored.{undo}"), checkpoints, ..ToolOutput::default() })
}

impl Contract for Tool {
    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    /// Each has the same result if it is done again after a crash.
    fn intent(&self, args: &Value) -> Result<Intent, Failure> {
        Ok(Intent {
            subject: args["worktree"].as_str().or(args["oid"].as_str()).map(Into::into),
            read_only: true,
            ..Intent::default()
        })
    }
}

impl Capability for Tool {
    fn invoke(&self, call: Invocation) -> BoxFuture<'_, Result<ToolOutput, Failure>> {
        let work = self.work;
        Box::pin(crate::blocking(move || work(&call)))
    }
}
