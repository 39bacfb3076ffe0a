//! The layout of an OpenClaw state folder, or of a workspace alone.

mod chats;
mod model;

use std::path::{Path, PathBuf};

use kernel::fail;
use runtime::Result;
use serde_json::{Value, json};

use super::database::Database;
use super::files::{self, Tree};
use super::notes::{self, Note};
use super::plan::{Kind, Plan};
use super::schedules::{self, Job, When};
use super::{keys, servers, skills};

const USUAL: &str = ".openclaw";
const MAX_INCLUDE_DEPTH: u32 = 10;
/// How the keys of the jobs begin that OpenClaw keeps for its own upkeep.
const UPKEEP: &[&str] = &["memory-core:", "skill-collection-review:"];
/// What is read of a workspace.
const KNOWN: &[&str] = &[
    "identity.md",
    "soul.md",
    "agents.md",
    "tools.md",
    "user.md",
    "memory.md",
    "heartbeat.md",
    "memory",
    "skills",
];

struct Agent<'a> {
    id: &'a str,
    default_id: &'a str,
    entry: &'a Value,
    config: &'a Value,
    workspace: PathBuf,
    /// Where its sign-ins and the skills that it wrote are.
    folder: PathBuf,
}

/// What has been in `state/openclaw.sqlite` since 2026.6, and in JSON files before.
#[derive(Default)]
struct Stored {
    jobs: Vec<(String, String)>,
    checklists: Vec<(String, String)>,
    secrets: Vec<(String, String)>,
    variables: Vec<(String, String)>,
    profiles: Vec<(String, String)>,
    /// Approved senders, each after its `channel-account`.
    paired: Vec<(String, String)>,
}

pub fn read(plan: &mut Plan) -> Result<()> {
    let folder = plan.folder.clone();
    let path = files::at(&folder, "openclaw.json");
    let config = match path.exists().then(|| included(&path, 0)).transpose() {
        Ok(config) => config.unwrap_or_default(),
        Err(why) => fail!(Invalid, "{why} Nothing was imported."),
    };
    let is_workspace = ["AGENTS.md", "MEMORY.md", "memory"].iter().any(|it| files::at(&folder, it).exists());
    if !path.exists() && !is_workspace && !files::at(&folder, "workspace").is_dir() {
        let place = folder.display();
        fail!(
            NotFound,
            "{place} has no openclaw.json, and is no workspace. OpenClaw's folder is ~/.openclaw."
        );
    }
    let stored = plan.load(Kind::Other, &files::at(&folder, "state/openclaw.sqlite"), stored);
    let stored = stored.unwrap_or_default();
    keys::read_dotenv(plan);
    stored.secrets.iter().for_each(|(name, value)| plan.keys.variable(name, value, true));
    stored.variables.iter().for_each(|(name, value)| plan.keys.variable(name, value, false));
    plan.keys.settings(&config, &["mcp", "gateway", "hooks"]);
    let mut agent = agent(plan, &config);
    if !path.exists() && is_workspace {
        agent.workspace = folder;
    }
    sign_ins(plan, &agent, &stored);
    keys::bring(plan);
    model::read(plan, &agent);
    chats::read(plan, &agent, &stored);

    instructions(plan, &agent);
    memory(plan, &agent);
    servers::bring(plan, config.at("mcp.servers"));
    own_skills(plan, &agent)?;
    jobs(plan, &agent, &stored);
    rest(plan, &agent);
    Ok(())
}

/// A file of settings, with each `$include` in it replaced.
fn included(path: &Path, depth: u32) -> Result<Value, String> {
    fn expand(value: &mut Value, folder: &Path, depth: u32) -> Result<(), String> {
        if let Value::Array(items) = value {
            return items.iter_mut().try_for_each(|item| expand(item, folder, depth));
        }
        let Value::Object(fields) = value else { return Ok(()) };
        let names = fields.shift_remove("$include").unwrap_or_default();
        fields.values_mut().try_for_each(|field| expand(field, folder, depth))?;
        let (mut whole, has_own) = (Value::Null, !fields.is_empty());
        for name in names.texts() {
            merge(&mut whole, included(&files::configured(folder, USUAL, name), depth + 1)?);
        }
        if has_own || whole.is_null() {
            merge(&mut whole, value.take());
        }
        *value = whole;
        Ok(())
    }
    let read = match depth {
        ..=MAX_INCLUDE_DEPTH => files::json5(path),
        _ => Err("It includes itself, or lies too many includes deep.".into()),
    };
    let mut value = read.map_err(|why| format!("{}: {why}", path.display()))?;
    expand(&mut value, path.parent().unwrap_or(path), depth).map(|()| value)
}

fn merge(under: &mut Value, over: Value) {
    match (under, over) {
        (Value::Object(under), Value::Object(over)) => {
            over.into_iter().for_each(|(key, value)| merge(under.entry(key).or_insert(Value::Null), value));
        }
        (Value::Array(under), Value::Array(over)) => under.extend(over),
        (under, over) => *under = over,
    }
}

fn stored(path: &Path) -> Result<Stored, String> {
    let database = Database::open(path)?;
    let entries = |kind: &str| {
        let only = format!("kind = '{kind}' AND scope_kind = 'team' AND deleted_at_ms IS NULL");
        database.pairs("secret_store_entries", "name, value", &only)
    };
    let profiles = "state_key = 'authProfiles.store'";
    Ok(Stored {
        jobs: database.pairs("cron_jobs", "job_id, job_json", "true")?,
        checklists: database.pairs("cron_job_scratch", "job_id, content", "content IS NOT NULL")?,
        secrets: entries("secret")?,
        variables: entries("env")?,
        profiles: database.pairs("config_machine_state", "state_key, value_json", profiles)?,
        paired: database.pairs(
            "channel_pairing_allow_entries",
            "channel_key || '-' || account_id, entry",
            "true",
        )?,
    })
}

/// The one with the name of the agent that takes it in, or else the default one.
fn agent<'a>(plan: &mut Plan, config: &'a Value) -> Agent<'a> {
    let mut all = config.at("agents.entries").fields();
    all.extend(config.at("agents.list").list().into_iter().filter_map(|it| Some((it.at("id").text()?, it))));
    let named = |name: &str| all.iter().find(|(id, _)| id.eq_ignore_ascii_case(name));
    let default =
        all.iter().find(|(_, entry)| *entry.at("default") == true).or(named("main")).or(all.first());
    let default = default.copied().unwrap_or(("main", &Value::Null));
    let (id, entry) = plan.agent.as_deref().and_then(named).copied().unwrap_or(default);
    for (other, _) in all.iter().filter(|(other, _)| *other != id) {
        plan.leave(
            Kind::Agent,
            other,
            &format!("It is another agent. Import again, into an agent named {other}."),
        );
    }
    let given = |value: &Value| {
        let path = kernel::mcp::fill(value.text()?, |name| match name {
            "HOME" => Some("~".into()),
            _ => plan.keys.plain(name).map(Into::into),
        });
        Some(files::configured(&plan.folder, USUAL, &path))
    };
    let (shared, is_default) = (given(config.at("agents.defaults.workspace")), id == default.0);
    let own = files::at(&plan.folder, &format!("workspace-{id}"));
    let usual = shared.clone().unwrap_or_else(|| files::at(&plan.folder, "workspace"));
    // Versions differ in where an agent of several has its workspace.
    let of_several = shared.map(|shared| shared.join(id)).into_iter().chain([own.clone()]);
    let found = of_several.filter(|_| all.len() > 1).find(|path| path.is_dir());
    let workspace = given(entry.at("workspace")).or(found).unwrap_or(if is_default { usual } else { own });
    let folder = given(entry.at("agentDir"));
    let folder = folder.unwrap_or_else(|| files::at(&plan.folder, &format!("agents/{id}/agent")));
    Agent { id, default_id: default.0, entry, config, workspace, folder }
}

impl Agent<'_> {
    fn setting(&self, path: &str) -> &Value {
        Some(self.entry.at(path))
            .filter(|own| !own.is_null())
            .unwrap_or(self.config.at("agents.defaults").at(path))
    }

    fn file(&self, plan: &mut Plan, kind: Kind, name: &str) -> String {
        plan.load(kind, &files::at(&self.workspace, name), files::text).unwrap_or_default()
    }
}

fn sign_ins(plan: &mut Plan, agent: &Agent, stored: &Stored) {
    let own =
        |path: &Path| Database::open(path)?.pairs("auth_profile_store", "store_key, store_json", "true");
    let own = plan.load(Kind::Secret, &agent.folder.join("openclaw-agent.sqlite"), own).unwrap_or_default();
    let rows = own.iter().chain(&stored.profiles);
    let mut stores: Vec<Value> = rows.filter_map(|(_, json)| serde_json::from_str(json).ok()).collect();
    stores.extend(plan.load(Kind::Secret, &files::at(&agent.folder, "auth-profiles.json"), files::json5));
    for (name, profile) in stores.iter().flat_map(|store| store.at("profiles").fields()) {
        let provider = profile.at("provider").text().unwrap_or(name);
        match (profile.at("key").text(), profile.at("token").text()) {
            (Some(key), _) => plan.keys.found_for(provider, key),
            (_, Some(token)) => plan.keys.found(&format!("{provider} token"), token),
            _ if profile.at("type") == "oauth" => plan.keys.leave(name, keys::SIGN_IN),
            _ => plan.keys.leave(name, "It only refers to a key that is kept elsewhere."),
        }
    }
}

fn instructions(plan: &mut Plan, agent: &Agent) {
    if !agent.workspace.is_dir() {
        let why = "The workspace is not there. Name a copy of it in another import.";
        plan.leave(Kind::Instructions, &agent.workspace.display().to_string(), why);
    }
    let said =
        |field: &str| Some(format!("Your {field}: {}\n", agent.entry.at("identity").at(field).text()?));
    let mut parts =
        vec![("identity".into(), ["name", "theme", "emoji"].into_iter().filter_map(said).collect())];
    for name in ["IDENTITY.md", "SOUL.md", "AGENTS.md", "TOOLS.md"] {
        let text = agent.file(plan, Kind::Instructions, name);
        let fields: Vec<_> = notes::split(&text).into_iter().filter(|it| it.text.contains(":**")).collect();
        if name == "IDENTITY.md" && !fields.is_empty() && fields.iter().all(|field| field.is_void) {
            plan.leave(Kind::Instructions, name, "It has not been filled in.");
        } else {
            parts.push((name.into(), text));
        }
    }
    let (notes, persona) = parts
        .into_iter()
        .partition(|(name, _): &(String, _)| ["AGENTS.md", "TOOLS.md"].contains(&name.as_str()));
    plan.instruct(persona, notes);
}

fn memory(plan: &mut Plan, agent: &Agent) {
    for (name, about) in [("USER.md", Some("About the user")), ("MEMORY.md", None)] {
        let text = agent.file(plan, Kind::Memory, name);
        notes::bring(plan, name, about, notes::split(&text));
    }
    let root = files::at(&agent.workspace, "memory");
    let (mut pending, mut all) = (files::children(&root), Vec::new());
    pending.reverse();
    while let Some(path) = pending.pop() {
        let name = files::name(&path);
        if path == root.join("dreaming") {
            plan.leave(Kind::Memory, "memory/dreaming/", "These are reports on the notes, and no notes.");
        } else if path.is_dir() && !path.is_symlink() {
            pending.extend(files::children(&path).into_iter().rev());
        } else if !name.to_lowercase().ends_with(".md") {
            plan.leave(Kind::Memory, &plan.name_of(&path), "It is not a Markdown file.");
        } else {
            let (text, day) = (plan.load(Kind::Memory, &path, files::text), notes::day(&name));
            let dated = |note: Note| Note { day: note.day.or(day), is_diary: day.is_some(), ..note };
            all.extend(notes::split(&text.unwrap_or_default()).into_iter().map(dated));
        }
    }
    notes::bring(plan, "memory/", None, all);
}

fn own_skills(plan: &mut Plan, agent: &Agent) -> Result<()> {
    let mut roots =
        vec![files::at(&agent.workspace, "skills"), files::at(&agent.workspace, ".agents/skills")];
    let beside = plan.folder.parent().filter(|_| plan.folder.ends_with(USUAL));
    roots.extend(beside.map(|home| home.join(".agents/skills")));
    roots.extend([files::at(&plan.folder, "skills"), agent.folder.join("workshop-skills")]);
    let extra = agent.config.at("skills.load.extraDirs").texts();
    roots.extend(extra.into_iter().map(|path| files::configured(&plan.folder, USUAL, path)));
    let mut seen = std::collections::HashSet::new();
    roots.retain(|root| seen.insert(root.clone()));
    let entries = agent.config.at("skills.entries").fields().into_iter();
    let off: Vec<_> = entries.filter(|(_, it)| it.at("enabled").is_off()).map(|(name, _)| name).collect();
    let allowed = agent.setting("skills");
    skills::bring(plan, &roots, |name| {
        let is_barred = allowed.is_array() && !skills::is_among(name, &allowed.texts());
        (is_barred || skills::is_among(name, &off)).then_some("It is turned off.")
    })
}

fn jobs(plan: &mut Plan, agent: &Agent, stored: &Stored) {
    let file = plan.load(Kind::Schedule, &files::at(&plan.folder, "cron/jobs.json"), files::json5);
    let parsed = |(id, json): &(String, String)| serde_json::from_str(json).unwrap_or(json!({ "id": id }));
    let mut all: Vec<Value> = stored.jobs.iter().map(parsed).collect();
    all.extend(file.unwrap_or_default().at("jobs").list().into_iter().cloned());
    all.retain(|it| it.at("agentId").text().unwrap_or(agent.default_id).eq_ignore_ascii_case(agent.id));
    let old_checklist = agent.file(plan, Kind::Schedule, "HEARTBEAT.md");
    if !old_checklist.is_empty() && all.iter().all(|it| it.at("payload.kind") != "heartbeat") {
        let every = agent.setting("heartbeat.every").text().unwrap_or("30m");
        let days = jiff::SpanRelativeTo::days_are_24_hours();
        let span = every.parse::<jiff::Span>().and_then(|span| span.total((jiff::Unit::Millisecond, days)));
        let schedule = json!({ "kind": "every", "everyMs": span.ok() });
        all.push(json!({ "name": "heartbeat", "schedule": schedule, "payload": { "kind": "heartbeat" } }));
    }
    for entry in &all {
        let checklist = stored.checklists.iter().find(|(id, _)| entry.at("id") == id);
        schedules::bring(plan, entry, job(entry, checklist.map_or(&old_checklist, |(_, text)| text), agent));
    }
}

fn job(entry: &Value, checklist: &str, agent: &Agent) -> Result<Job, String> {
    let (payload, schedule) = (entry.at("payload"), entry.at("schedule"));
    let key = entry.at("declarationKey").text().unwrap_or_default();
    if UPKEEP.iter().any(|start| key.starts_with(start)) {
        return Err("It is OpenClaw's own upkeep.".into());
    }
    let is_heartbeat = payload.at("kind") == "heartbeat";
    let task = match payload.at("message").text().or(payload.at("text").text()) {
        Some(task) if entry.at("trigger").is_null() => task.to_owned(),
        None if is_heartbeat && notes::split(checklist).is_empty() => {
            return Err("Its checklist is empty.".into());
        }
        None if is_heartbeat => {
            format!("Go through this list, and speak up only if something needs me.\n\n{checklist}")
        }
        _ => {
            return Err("It runs a command or a script. Here, a schedule with a check does that.".into());
        }
    };
    let when = match schedule.at("kind").text().map(str::to_lowercase).as_deref() {
        Some("cron") => When::cron(schedule.at("expr").text(), 0)?,
        Some("at") => {
            let at = schedules::time(schedule.at("at"), Some("UTC")).or(schedule.at("atMs").as_i64());
            When::Once(at.ok_or("It has no time.")?)
        }
        Some("every") => When::Every {
            span: schedule.at("everyMs").as_f64().unwrap_or_default() as i64,
            anchor: schedule.at("anchorMs").as_i64().or(entry.at("createdAtMs").as_i64()).unwrap_or_default(),
        },
        _ => return Err("Its schedule is not of the kind cron, every or at.".into()),
    };
    let tools = payload.at("toolsAllow");
    let extras = [
        (entry.at("delivery.mode").text().is_some_and(|mode| mode != "none"), "recipient"),
        (!payload.at("model").is_null(), "model"),
        (tools.is_array() && tools.texts() != ["*"], "list of tools"),
        (is_heartbeat && !agent.setting("heartbeat.activeHours").is_null(), "active hours"),
    ];
    let without = extras.into_iter().filter_map(|(has, what)| has.then_some(what)).collect();
    Ok(Job { task, when, zone: schedule.at("tz").text().map(Into::into), without })
}

fn rest(plan: &mut Plan, agent: &Agent) {
    let mut others: Vec<_> = files::children(&agent.workspace).iter().map(|path| files::name(path)).collect();
    others.retain(|name| !KNOWN.contains(&name.to_lowercase().as_str()));
    if !others.is_empty() {
        let why = format!("Copy what you need from {} to the agent's workspace.", agent.workspace.display());
        plan.leave(Kind::Other, &others.join(", "), &why);
    }
    if agent.folder.join("openclaw-agent.sqlite").exists() {
        plan.leave(Kind::Other, "conversations and standing intents", super::CONVERSATIONS);
    }
    plan.leave_folders(&[
        (&format!("agents/{}/sessions", agent.id), super::CONVERSATIONS),
        ("extensions", super::CODE),
        ("hooks", super::CODE),
    ]);
    plan.leave(Kind::Other, "rules for groups, and other settings", super::SETTINGS);
}
