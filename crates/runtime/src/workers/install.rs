//! `install_skill`: fetches skills, audits them and puts them on a shelf.

use std::path::Path;

use capabilities::skills::Source;
use capabilities::{Capability, Invocation};
use engine::Cx;
use features::skills::{self, Asked};
use futures_util::future::BoxFuture;
use kernel::authority::{Need, Right};
use kernel::capability::{Contract, Descriptor, Effect, Intent, Offer, RenderIntent, ToolOutput};
use kernel::skill::{Audit, Found, Skill};
use kernel::{arguments, fail, name_of};
use serde_json::{Value, json};

use crate::home::resolved;
use crate::{Backlink, Result, blocking};

const FINDINGS_SHOWN: usize = 5;

pub(crate) struct InstallSkill {
    descriptor: Descriptor,
    runtime: Backlink,
}

impl InstallSkill {
    pub fn new(runtime: Backlink) -> Self {
        let descriptor = Descriptor {
            name: skills::INSTALL.into(),
            description: "Installs skills, once the owner approves: from a folder or an archive in the workspace, or the https address of an archive or a git repository. You have them from the next message on.".into(),
            input: json!({
                "type": "object",
                "properties": { "source": { "type": "string" }, "agent": { "type": ["string", "null"] } },
                "required": ["source"],
            }),
            effect: Effect::Govern,
            render: RenderIntent::Generic,
            offer: Offer::Catalogue,
            isolated: false,
            outside: false, traits: Default::default(),
        };
        Self { descriptor, runtime }
    }

    async fn install(
        &self,
        Invocation { args, cancel, operation, workspace, .. }: Invocation,
    ) -> Result<ToolOutput> {
        let runtime = crate::reach(&self.runtime)?;
        let asked: Asked = arguments(&args)?;
        let (mut source, id) = (asked.source.parse()?, operation.clone());
        if !runtime.read(move |_, db| skills::is_owners(db, &id)).await? {
            source = within_reach(source, &workspace)?;
        }
        let Found { skills, unloadable } =
            runtime.scrubbed(runtime.skills().fetch(&source, &cancel).await?)?;
        let flaws: String = unloadable.iter().map(|flaw| format!("\n{flaw}")).collect();
        if skills.is_empty() {
            fail!(Invalid, "No skill was installed.{flaws}");
        }
        let auditor = runtime.clone();
        let audit = move |skill: Skill| auditor.audit(&skill.digest).map(|audit| (skill, audit));
        let skills: Vec<_> = blocking(move || skills.into_iter().map(audit).collect()).await?;

        let shelve = move |cx: &Cx| {
            let before = skills::install(cx, &operation, &asked, &skills)?;
            Ok(skills.iter().zip(before).map(report).collect::<Vec<_>>().join("\n"))
        };
        Ok(ToolOutput { text: runtime.write(shelve).await? + &flaws, ..ToolOutput::default() })
    }
}

/// An agent reads no other folder of this machine, and uses none of the owner's keys for SSH.
fn within_reach(source: Source, workspace: &Path) -> Result<Source> {
    match source {
        Source::Path(path) => match resolved(&workspace.join(&path))? {
            found if found.starts_with(resolved(workspace)?) => Ok(Source::Path(found)),
            _ => fail!(
                NotAllowed => kernel::Remedy::InstallSkill,
                "{} is outside the workspace.",
                path.display()
            ),
        },
        Source::Git { url, .. } if !url.starts_with("https://") && !url.starts_with("http://") => {
            fail!(NotAllowed, "Give the https address of that repository.")
        }
        on_the_web => Ok(on_the_web),
    }
}

fn report(((Skill { name, digest, .. }, audit), before): (&(Skill, Audit), Option<String>)) -> String {
    let verb = match before {
        None => "Installed",
        Some(before) if before == *digest => "Kept",
        Some(_) => "Updated",
    };
    let mut text = format!("{verb} {name} ({}). Audit: {}", &digest[..8], name_of(&audit.verdict));
    text.extend(audit.findings.iter().take(FINDINGS_SHOWN).map(|finding| format!("\n  {finding}")));
    if audit.findings.len() > FINDINGS_SHOWN {
        text += &format!("\n  Its audit has all {} findings.", audit.findings.len());
    }
    text
}

impl Contract for InstallSkill {
    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    /// Installing the same again changes nothing, so one that was cut short is safe to repeat.
    fn intent(&self, args: &Value) -> Result<Intent> {
        let (subject, needs) = (Some(arguments::<Asked>(args)?.source), Vec::from_iter(self.usual_need()));
        Ok(Intent { subject, needs, read_only: true, ..Intent::default() })
    }

    fn usual_need(&self) -> Option<Need> {
        Some(Need::new(Right::Program, "skill"))
    }
}

impl Capability for InstallSkill {
    fn invoke(&self, call: Invocation) -> BoxFuture<'_, Result<ToolOutput>> {
        Box::pin(self.install(call))
    }
}
