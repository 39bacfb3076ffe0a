//! A remedy as a command to type.

use kernel::authority::{Need, Right};
use kernel::{Remedy, Scope, Things, name_of};

/// The host's words, and the command that cures what they tell of.
pub fn cured(text: &str, remedy: Option<&Remedy>) -> String {
    remedy.map_or_else(|| text.into(), |remedy| format!("{text}\n{}", advice(remedy)))
}

/// A word in capitals is for the owner to fill in.
pub fn advice(remedy: &Remedy) -> String {
    let or = |name: &Option<String>, blank: &str| name.as_deref().map_or(blank.into(), word);
    let (to, command) = match remedy {
        Remedy::See(things) => ("see them", list(*things).into()),
        Remedy::AddModel => {
            return "To add one: abide model add\nFor one on this machine: abide --local".into();
        }
        Remedy::ChooseModel => ("switch", "model use NAME".into()),
        Remedy::EditModel { name } => {
            let name = or(name, "NAME");
            return format!(
                "To see how it is set up: abide model list\nTo change that: abide model add {name} --help"
            );
        }
        Remedy::TuneModel { name } => {
            ("change how it is called", format!("model set {} --help", or(name, "NAME")))
        }
        Remedy::TestModel { name } => ("test it", format!("model test {}", or(name, ""))),
        Remedy::PullModel { model } => ("download it", format!("model pull {}", or(model, ""))),
        Remedy::PriceModel { name } => {
            ("set its price", format!("model price {} --input USD --output USD", word(name)))
        }
        Remedy::SearchByMeaning => ("search by them", "memory provider add vectors".into()),
        Remedy::SetSecret { name } => ("enter it", format!("secret set {}", word(name))),
        Remedy::RevokeSecret { name } => ("revoke it", format!("secret revoke {}", word(name))),
        Remedy::SignInToServer { label } => ("sign in", format!("mcp login {}", word(label))),
        Remedy::SignInToVendor { preset } => ("sign in", format!("model login {}", word(preset))),
        Remedy::RaiseBudget { key, scope, whose } => {
            ("raise it", format!("config set {} VALUE{}", word(key), held_by(Some(scope), whose.as_deref())))
        }
        Remedy::ChangeSetting { key, value } => {
            ("set it", format!("config set {} {}", word(key), or(value, "VALUE")))
        }
        Remedy::Lift { control } => ("lift it", format!("control lift {control}")),
        Remedy::Grant { need: Need { right, object }, holder } => (
            "allow it",
            format!("grant add {} {}{}", name_of(right), word(object), held_by(holder.as_ref(), None)),
        ),
        Remedy::Trust { agent, artifact, need } => {
            let what = if need.right == Right::Network { "--network".into() } else { word(&need.object) };
            ("trust it", format!("program trust {artifact} {what} --agent {}", word(agent)))
        }
        Remedy::OpenRun { run } => ("read it", format!("view rounds {run}")),
        Remedy::StopRun { run } => ("stop it", format!("stop {run}")),
        Remedy::Settle { operation } => {
            ("settle it", format!("effect settle {operation} --applied, or --not-applied"))
        }
        Remedy::ResumeSource { source } => ("go on", format!("schedule resume {source}")),
        Remedy::StartChannel { name } => ("go on", format!("channel start {}", word(name))),
        Remedy::PairAccount { channel } => {
            ("pair an account", format!("channel pair {}", or(channel, "NAME")))
        }
        Remedy::InstallSkill => ("install it yourself", "skill install PATH_OR_URL".into()),
        Remedy::OpenSkill { name } => ("read it", format!("skill show {}", word(name))),
        Remedy::AuditSkill { name } => ("audit it", format!("skill audit {}", word(name))),
        Remedy::AnswerServer { question } => ("answer", format!("mcp answer {question}")),
        Remedy::ReviewInstructions => ("see it", "accept".into()),
        Remedy::RestoreCheckpoint { oid } => ("go back", format!("checkpoint restore {oid}")),
        Remedy::UndoCheckpoint { oid } => ("undo that", format!("checkpoint undo {oid}")),
        Remedy::GiveProgram { agent } => {
            let command = format!("abide agent birth {}", word(agent));
            return format!("To have one written: {command}\nFor the default one: {command} --default");
        }
        Remedy::AdoptProgram { agent, artifact } => {
            ("adopt it", format!("program adopt {artifact} --agent {}", word(agent)))
        }
        Remedy::RollBackProgram { agent } => {
            ("go back", format!("program rollback main --agent {}", word(agent)))
        }
        Remedy::MigrateProgram { agent } => ("update them", format!("agent migrate {}", word(agent))),
        Remedy::RestoreBackup => ("restore a backup", "restore FILE --replace".into()),
        Remedy::Verify => ("check the store", "verify".into()),
    };
    format!("To {to}: abide {}", command.trim_end())
}

fn list(things: Things) -> &'static str {
    match things {
        Things::Agents => "agent list",
        Things::Approvals => "approvals",
        Things::Changes => "learning status",
        Things::Channels => "channel list",
        Things::Checkpoints => "checkpoint list",
        Things::Controls => "control list",
        Things::Conversations => "conversation list",
        Things::Effects => "effect list",
        Things::Environments => "doctor",
        Things::Evaluations => "eval list",
        Things::Grants => "grant list",
        Things::Held => "held list",
        Things::Materials => "material list",
        Things::Models => "model list",
        Things::Notices => "status",
        Things::People => "people",
        Things::Plans => "view plans",
        Things::Presets => "model presets",
        Things::Programs => "program list",
        Things::Promises => "promise list",
        Things::Providers => "memory provider list",
        Things::Runs => "view runs",
        Things::Schedules => "schedule list",
        Things::Servers => "mcp list",
        Things::Settings => "config list",
        Things::Skills => "skill list",
        Things::State => "program state",
        Things::Suites => "eval suite list",
        Things::Tokens => "token list",
        Things::Tools => "catalogue",
        Things::Trials => "trial list",
    }
}

fn held_by(scope: Option<&Scope>, name: Option<&str>) -> String {
    match scope {
        None | Some(Scope::Home) => String::new(),
        Some(scope) => format!(" --for {}", word(name.unwrap_or(&scope.to_string()))),
    }
}

/// A model may have chosen the text, and the owner may paste the line into a shell.
fn word(text: &str) -> String {
    shlex::try_quote(&text.replace('\0', "")).unwrap_or_default().into_owned()
}
