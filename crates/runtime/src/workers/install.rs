//! `install_skill`: fetches skills, audits them and puts them on a shelf. Only the owner may ask.

use capabilities::{Capability, Invocation};
use futures_util::future::BoxFuture;
use host::skills::Asked;
use kernel::capability::{Contract, Descriptor, Effect, Intent, Offer, RenderIntent, ToolOutput};
use kernel::skill::{Audit, Found, Skill};
use kernel::{arguments, fail, name_of};
use serde_json::{Value, json};

use crate::{Backlink, Result, blocking};

const FINDINGS_SHOWN: usize = 5;

pub(crate) struct InstallSkill {
    descriptor: Descriptor,
    runtime: Backlink,
}

impl InstallSkill {
    pub fn new(runtime: Backlink) -> Self {
        let descriptor = Descriptor {
            name: host::skills::INSTALL.into(),
            description: "Installs the skills in a folder, an archive or a git repository.".into(),
            input: json!({
                "type": "object",
                "properties": { "source": { "type": "string" }, "agent": { "type": ["string", "null"] } },
                "required": ["source"],
            }),
            effect: Effect::Govern,
            render: RenderIntent::Generic,
            offer: Offer::Owner,
            isolated: false,
            outside: false,
        };
        Self { descriptor, runtime }
    }

    async fn install(&self, Invocation { args, cancel, operation, .. }: Invocation) -> Result<ToolOutput> {
        let runtime = crate::reach(&self.runtime)?;
        let asked: Asked = arguments(&args)?;
        let Found { skills, unloadable } =
            runtime.scrubbed(runtime.skills().fetch(&asked.source.parse()?, &cancel).await?)?;
        let flaws: String = unloadable.iter().map(|flaw| format!("\n{flaw}")).collect();
        if skills.is_empty() {
            fail!(Invalid, "No skill was installed.{flaws}");
        }
        let auditor = runtime.clone();
        let audit = move |skill: Skill| auditor.audit(&skill.digest).map(|audit| (skill, audit));
        let skills: Vec<_> = blocking(move || skills.into_iter().map(audit).collect()).await?;

        let shelve = move |cx: &host::Cx| {
            let before = host::skills::install(cx, &operation, &asked, &skills)?;
            Ok(skills.iter().zip(before).map(report).collect::<Vec<_>>().join("\n"))
        };
        Ok(ToolOutput { text: runtime.write(shelve).await? + &flaws, ..ToolOutput::default() })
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
        text += &format!("\n  For all {}: abide skill audit {name}", audit.findings.len());
    }
    text
}

impl Contract for InstallSkill {
    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    /// Installing the same again changes nothing, so one that was cut short is safe to repeat.
    fn intent(&self, args: &Value) -> Result<Intent> {
        Ok(Intent { subject: Some(arguments::<Asked>(args)?.source), read_only: true, ..Intent::default() })
    }
}

impl Capability for InstallSkill {
    fn invoke(&self, call: Invocation) -> BoxFuture<'_, Result<ToolOutput>> {
        Box::pin(self.install(call))
    }
}
