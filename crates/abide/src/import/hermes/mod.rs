//! The layout of a Hermes Agent home, or of one of its profiles.

mod chats;
mod model;

use kernel::fail;
use runtime::Result;
use serde_json::Value;

use super::files::{self, Tree};
use super::notes::{self, Note};
use super::plan::{Kind, Plan};
use super::schedules::{self, Job, When};
use super::{keys, servers, skills};

pub fn read(plan: &mut Plan) -> Result<()> {
    let folder = plan.folder.clone();
    let at = |relative| files::at(&folder, relative);
    if !["config.yaml", "memories"].iter().any(|name| at(name).exists()) {
        let place = folder.display();
        fail!(NotFound, "{place} has neither config.yaml nor memories/. Hermes keeps them in ~/.hermes.");
    }
    let path = at("config.yaml");
    let config = match path.exists().then(|| files::yaml(&path)).transpose() {
        Ok(config) => config.unwrap_or_default(),
        Err(why) => fail!(Invalid, "{}: {why} Nothing was imported.", path.display()),
    };
    keys::read_dotenv(plan);
    plan.keys.settings(&config, &["mcp_servers"]);
    sign_ins(plan);
    keys::bring(plan);
    model::read(plan, &config);
    chats::read(plan, &config);

    let soul = plan.load(Kind::Instructions, &at("SOUL.md"), files::text).unwrap_or_default();
    let prompt = config.at("agent.system_prompt").text().unwrap_or_default();
    plan.instruct(vec![("SOUL.md".into(), soul)], vec![("agent.system_prompt".into(), prompt.into())]);
    for (name, about) in [("memories/USER.md", Some("About the user")), ("memories/MEMORY.md", None)] {
        let text = plan.load(Kind::Memory, &at(name), files::text).unwrap_or_default();
        notes::bring(plan, name, about, entries(&text));
    }
    servers::bring(plan, config.at("mcp_servers"));
    own_skills(plan, &config)?;

    let file = plan.load(Kind::Schedule, &at("cron/jobs.json"), files::json5).unwrap_or_default();
    let zone = plan.keys.plain("HERMES_TIMEZONE").or(config.at("timezone").text()).map(String::from);
    for entry in if file.is_array() { file.list() } else { file.at("jobs").list() } {
        schedules::bring(plan, entry, job(entry, zone.as_deref()));
    }
    rest(plan, &config);
    Ok(())
}

fn sign_ins(plan: &mut Plan) {
    let path = files::at(&plan.folder, "auth.json");
    let auth = plan.load(Kind::Secret, &path, files::json5).unwrap_or_default();
    let mut signed_in: Vec<_> = auth.at("providers").fields().into_iter().map(|(name, _)| name).collect();
    for (provider, pool) in auth.at("credential_pool").fields() {
        for entry in pool.list() {
            match (entry.at("auth_type").text(), entry.at("access_token").text()) {
                (Some("api_key"), Some(key)) => plan.keys.found_for(provider, key),
                (Some("oauth"), _) if !signed_in.contains(&provider) => signed_in.push(provider),
                _ => {}
            }
        }
    }
    signed_in.into_iter().for_each(|provider| plan.keys.leave(provider, keys::SIGN_IN));
}

/// A line with only `§` parts them. A file that was written by hand has none, and is read as Markdown.
fn entries(text: &str) -> Vec<Note> {
    let lines: Vec<_> = text.lines().collect();
    let entries: Vec<_> = lines.split(|line| line.trim() == "§").map(|lines| lines.join("\n")).collect();
    match &entries[..] {
        [only] => notes::split(only),
        _ => entries.iter().map(|text| Note { text: text.trim().into(), ..Note::default() }).collect(),
    }
}

fn own_skills(plan: &mut Plan, config: &Value) -> Result<()> {
    let own = files::at(&plan.folder, "skills");
    let manifest = files::text(&own.join(".bundled_manifest")).unwrap_or_default();
    let bundled: Vec<_> = manifest.lines().filter_map(|line| line.split(':').next()).collect();
    let (off, outside) = (config.at("skills.disabled").texts(), config.at("skills.external_dirs").texts());
    let outside = outside.into_iter().map(|path| files::configured(&plan.folder, ".hermes", path));
    let roots: Vec<_> = [own].into_iter().chain(outside).collect();
    skills::bring(plan, &roots, |name| {
        match (skills::is_among(name, &off), skills::is_among(name, &bundled)) {
            (true, _) => Some("It is turned off."),
            (_, true) => Some("It came with Hermes. Install it yourself to have it all the same."),
            _ => None,
        }
    })
}

fn job(entry: &Value, zone: Option<&str>) -> Result<Job, String> {
    let has = |path: &str| entry.at(path).list().iter().any(|it| **it != "");
    if has("script") {
        return Err("It runs a script. Here, a schedule with a check runs a command.".into());
    } else if entry.at("state").text() == Some("completed") {
        return Err("It has run for the last time.".into());
    }
    let mut task: Vec<_> = entry.at("prompt").text().map(String::from).into_iter().collect();
    let skills = entry.at(if has("skills") { "skills" } else { "skill" }).texts();
    task.extend(skills.iter().map(|skill| format!("Use the skill {skill}.")));
    if task.is_empty() {
        return Err("It has no prompt.".into());
    }
    let schedule = entry.at("schedule");
    let when = match schedule.at("kind").text().map(str::to_lowercase).as_deref() {
        Some("cron") => When::cron(schedule.at("expr").text(), 5)?,
        Some("once") => When::Once(schedules::time(schedule.at("run_at"), zone).ok_or("It has no time.")?),
        Some("interval") => When::Every {
            span: (schedule.at("minutes").as_f64().unwrap_or_default() * 60_000.0) as i64,
            anchor: schedules::time(entry.at("next_run_at"), zone).unwrap_or_default(),
        },
        _ => return Err("Its schedule is not of the kind cron, interval or once.".into()),
    };
    let extras = [
        (has("repeat.times") && !matches!(when, When::Once(_)), "limit on repeats"),
        (entry.at("deliver").texts().iter().any(|to| *to != "local"), "recipient"),
        (has("model"), "model"),
        (has("enabled_toolsets"), "list of tools"),
        (has("workdir"), "folder"),
        (has("context_from"), "input from other jobs"),
    ];
    let without = extras.into_iter().filter_map(|(has, what)| has.then_some(what)).collect();
    Ok(Job { task: task.join("\n"), when, zone: zone.map(Into::into), without })
}

fn rest(plan: &mut Plan, config: &Value) {
    if let Some(provider) = config.at("memory.provider").text() {
        plan.leave(Kind::Memory, provider, "What a memory provider holds is not in these files.");
    }
    for profile in files::children(&files::at(&plan.folder, "profiles")) {
        let why =
            format!("It is another agent. Import {} by itself, into an agent of its own.", profile.display());
        plan.leave(Kind::Agent, &files::name(&profile), &why);
    }
    if files::at(&plan.folder, "state.db").exists() {
        plan.leave(Kind::Other, "state.db", super::CONVERSATIONS);
    }
    plan.leave_folders(&[
        ("sessions", super::CONVERSATIONS),
        ("plugins", super::CODE),
        ("hooks", super::CODE),
        ("scripts", "Copy those that you need to the agent's workspace."),
    ]);
    plan.leave(Kind::Other, "rules for groups, and other settings", super::SETTINGS);
}
