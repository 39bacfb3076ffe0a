//! The operations on checkpoints. The host asks for them, or the owner; no model or program can.

use std::path::PathBuf;

use futures_util::future::BoxFuture;
use kernel::capability::{Contract, Descriptor, Effect, Intent, Offer, RenderIntent, ToolOutput};
use kernel::capability::{Traits, WorksOn};
use kernel::checkpoint::{Checkpoints, Preview, Reversal};
use kernel::team::WritePolicy;
use kernel::{Code, Failure, GitOid};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::objects::Change;
use super::plan::Plan;
use super::scan::{By, Reach};
use super::{AS_FOUND, Open, Tree, named};
use crate::files::walk::shown;
use crate::{Capability, Invocation, arguments};

const MAX_SHOWN_BYTES: usize = 20 << 10;
const MAX_NAMED: usize = 50;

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
        tool("restore_checkpoint", "Restores a checkpoint, or undoes changes.", WorksOn::Checkpoint, restore),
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
    let (head, left) = worktree.close(checked, &call.cancel)?;
    let merged = merge.then(|| call.tree.merge([&base, &head], (write, checked), &call.cancel)).transpose();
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
    if !left.is_empty() {
        text += &format!(
            " What is ignored or over 10 MiB is never merged. These stay in {}: {}.",
            worktree.folder.display(),
            left.join(", ")
        );
    }
    Ok(ToolOutput { text, exit_code, checkpoints, ..ToolOutput::default() })
}

/// What a parent needs to do the work over: the files' names, and their differences as far as there is room.
fn differences(tree: &Tree, base: &GitOid, head: &GitOid) -> Result<String, Failure> {
    let paths: Vec<String> =
        tree.store.changes(base, head)?.into_iter().take(100).map(|file| file.path).collect();
    let mut text = format!("It changed {}:\n", paths.join(", "));
    for path in &paths {
        let patch = tree.store.patch(base, head, path)?;
        text += &patch[..patch.floor_char_boundary(MAX_SHOWN_BYTES.saturating_sub(text.len()))];
    }
    Ok(text)
}

impl Open<'_> {
    /// Also returns the paths at which it would take the work of somebody else than an agent.
    fn plan_reversal(
        &self,
        head: &GitOid,
        Reversal { oid, from, undo }: &Reversal,
    ) -> Result<(Plan, Vec<PathBuf>), Failure> {
        let files = self.objects.commit(head)?.tree_id();
        let Some(to) = oid else {
            let changes = undo
                .iter()
                .map(|[before, after]| self.objects.between(after, before))
                .collect::<Result<Vec<_>, _>>()?;
            return Ok((self.plan(files, changes.into_iter().flatten().collect(), true)?, Vec::new()));
        };
        let (plan, others) = (
            self.plan(files, self.way_back(from.as_ref().unwrap_or(head), to)?, false)?,
            self.others_work(to)?,
        );
        let others = plan
            .writes
            .iter()
            .filter(|(path, [now, _])| now.is_some() && others.contains(*path))
            .map(|(path, _)| path.clone())
            .collect();
        Ok((plan, others))
    }
}

impl Tree {
    /// What a reversal would do now, if it were confirmed.
    pub fn preview(&self, reversal: &Reversal) -> Result<Preview, Failure> {
        self.with(&CancellationToken::new(), |open| {
            let from = named(open.checkpoint(By::Opening, None, AS_FOUND)?);
            let (Plan { writes, conflicts, unsaved }, others) = open.plan_reversal(&from, reversal)?;
            let files = writes
                .into_iter()
                .map(|(path, [old, new])| open.objects.described(&Change { path, old, new }))
                .collect::<Result<_, _>>()?;
            let [yours, conflicts, unsaved] = [others, Vec::from_iter(conflicts), Vec::from_iter(unsaved)]
                .map(|paths| paths.iter().map(|path| path.to_string_lossy().into()).collect());
            Ok(Preview { from, files, yours, conflicts, unsaved })
        })
    }
}

/// The folder as it is has been made a checkpoint, and recorded, before this call.
fn restore(call: &Invocation) -> Result<ToolOutput, Failure> {
    let reversal: Reversal = arguments::parse(&call.args)?;
    call.tree.with(&call.cancel, |open| {
        open.look(By::Others, Reach::All)?;
        let ours =
            open.head().map(|head| head.id()).ok_or_else(|| super::failed("the folder has none yet"))?;
        let (mut plan, mut others) = open.plan_reversal(&named(ours), &reversal)?;
        others.retain(|_| reversal.from.is_none());
        others.iter().for_each(|path| _ = plan.writes.remove(path));
        if !others.is_empty() {
            let rest = plan.writes.into_iter().map(|(path, [old, new])| Change { path, old, new }).collect();
            let again = open.plan(open.objects.commit(&named(ours))?.tree_id(), rest, false)?;
            plan.conflicts.extend(again.conflicts);
            plan.writes = again.writes;
        }
        let after =
            open.apply(ours, &mut plan, if reversal.oid.is_some() { "Restore" } else { "Undo" }, None)?;
        let list = |lead: &str, paths: Vec<&PathBuf>| {
            let more = if paths.len() > MAX_NAMED {
                format!("\n  and {} more", paths.len() - MAX_NAMED)
            } else {
                String::new()
            };
            let named: String =
                paths.iter().take(MAX_NAMED).map(|path| format!("\n  {}", shown(path))).collect();
            if paths.is_empty() { named } else { format!("{lead}:{named}{more}\n") }
        };
        let left = [
            list(
                "These hold your own later work, and stay as they are unless you confirm the restore",
                others.iter().collect(),
            ),
            list("These conflict with later changes, and stay as they are", plan.conflicts.iter().collect()),
            list(
                "These are ignored or too large for a checkpoint, and stay as they are",
                plan.unsaved.iter().collect(),
            ),
        ];
        let (done, remedy) = match (after == ours, plan.writes.len(), reversal.oid.is_some()) {
            (true, ..) => ("No file was changed.".into(), None),
            (_, count, true) => (
                format!("Restored. Files changed: {count}."),
                Some(kernel::Remedy::RestoreCheckpoint { oid: named(ours) }),
            ),
            (_, count, false) => (
                format!("Undone. Files changed: {count}."),
                Some(kernel::Remedy::UndoCheckpoint { oid: named(after) }),
            ),
        };
        let checkpoints = Checkpoints {
            changed: (after != ours).then(|| [ours, after].map(named)),
            ..Checkpoints::default()
        };
        Ok(ToolOutput { text: left.concat() + &done, checkpoints, remedy, ..ToolOutput::default() })
    })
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
