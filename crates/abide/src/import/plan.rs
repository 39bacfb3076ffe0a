//! What was found, what becomes of each thing, and the commands that bring it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use kernel::run::Completion;
use kernel::skill::Shelf;
use kernel::{Code, Remedy, fail};
use runtime::Result;
use runtime::home::Home;
use serde::Serialize;
use wire::{Answer, Command, Query, ShelvedSkill, Thing};

use super::keys::Keys;
use super::{Target, files};
use crate::answer;

const MAX_INSTRUCTIONS: usize = 64 << 10;

/// In the order in which they are sent. Secrets come before any text that might quote them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Agent,
    Secret,
    Model,
    Channel,
    Account,
    Server,
    Instructions,
    Memory,
    Schedule,
    Skill,
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    New,
    Here,
    Left,
    Failed,
}

#[derive(Serialize)]
pub struct Item {
    pub kind: Kind,
    pub name: String,
    pub state: State,
    pub note: String,
    /// What cures it, if it has failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<Remedy>,
    #[serde(skip)]
    commands: Vec<Command>,
}

/// What the home, and the agent in it, have before the import.
#[derive(Default)]
pub struct Present {
    instructions: String,
    public_instructions: String,
    /// The ids that memories were imported under.
    pub memories: HashSet<String>,
    pub secrets: Vec<String>,
    pub models: Vec<String>,
    pub selected_model: Option<String>,
    pub channels: Vec<String>,
    pub servers: Vec<String>,
    pub skills: Vec<ShelvedSkill>,
    pub tasks: Vec<String>,
}

impl Present {
    pub fn has_secret(&self, name: &str) -> bool {
        self.secrets.iter().any(|other| other.eq_ignore_ascii_case(name))
    }
}

/// The home may have gained one of that name while the plan was being read.
pub fn only_if_new(thing: Thing, command: Command) -> Command {
    Command::IfUnchanged { thing, revision: None, command: Box::new(command) }
}

pub struct Plan {
    pub program: &'static str,
    pub folder: PathBuf,
    /// The home that takes it in.
    pub home: PathBuf,
    /// Absent while there is no home, and so no first agent.
    pub agent: Option<String>,
    pub present: Present,
    pub keys: Keys,
    pub items: Vec<Item>,
}

impl Plan {
    pub async fn new(
        target: &mut impl Target,
        home: &Home,
        program: &'static str,
        folder: PathBuf,
        agent: Option<String>,
    ) -> Result<Self> {
        let agent = agent.map(|name| name.trim().to_owned());
        if agent.as_ref().is_some_and(|name| name.contains('/')) {
            fail!(Invalid, "An import goes to an agent, and not to one of its minds.");
        }
        let (present, keys, items) = Default::default();
        let mut plan = Self { program, folder, home: home.path.clone(), agent, present, keys, items };
        let is_there = home.exists() && plan.look(target).await?;
        if let Some(name) = plan.agent.clone().filter(|_| !is_there) {
            let create = Command::CreateAgent {
                name: name.clone(),
                instructions: None,
                public_instructions: None,
                workspace: None,
                description: None,
            };
            plan.bring(Kind::Agent, &name, "a new agent", vec![create]);
        }
        Ok(plan)
    }

    /// Returns whether the agent exists.
    async fn look(&mut self, target: &mut impl Target) -> Result<bool> {
        let present = &mut self.present;
        let secrets = answer!(target.query(Query::Secrets).await?, Answer::Secrets(all) => all.secrets);
        present.secrets = secrets.into_iter().map(|secret| secret.name).collect();
        let models = answer!(target.query(Query::Models).await?, Answer::Models(all) => all);
        present.models = models.models.into_iter().map(|model| model.name).collect();
        present.selected_model = models.selected;
        let channels = answer!(target.query(Query::Channels).await?, Answer::Channels(all) => all.channels);
        present.channels = channels.into_iter().map(|channel| channel.name).collect();
        let servers = target.query(Query::McpHealth { server: None }).await?;
        let servers = answer!(servers, Answer::McpHealth { servers } => servers);
        present.servers = servers.into_iter().map(|server| server.label).collect();
        let Some(agent) = find_agent(target, self.agent.as_deref()).await? else { return Ok(false) };
        present.skills = answer!(target.query(Query::Skills).await?, Answer::Skills(all) => all.skills);
        present.skills.retain(|skill| !matches!(&skill.shelf, Shelf::Agent(id) if *id != agent.id));
        let sources = answer!(target.query(Query::Sources).await?, Answer::Sources { sources } => sources);
        present.tasks = sources.into_iter().filter(|it| it.agent == agent.id).map(|it| it.task).collect();
        let mut filter = wire::MemoryFilter { agent: Some(agent.id.0), ..Default::default() };
        loop {
            let page =
                answer!(target.query(Query::Memories(filter.clone())).await?, Answer::Memories(page) => page);
            present.memories.extend(page.memories.into_iter().filter_map(|memory| memory.name));
            filter.before = page.before;
            if filter.before.is_none() {
                break;
            }
        }
        (present.instructions, present.public_instructions) = (agent.instructions, agent.public_instructions);
        self.agent = Some(agent.name);
        Ok(true)
    }

    pub fn bring(&mut self, kind: Kind, name: &str, note: &str, commands: Vec<Command>) {
        self.add(kind, name, State::New, note, commands);
    }

    pub fn keep(&mut self, kind: Kind, name: &str, note: &str) {
        self.add(kind, name, State::Here, note, Vec::new());
    }

    pub fn leave(&mut self, kind: Kind, name: &str, why: &str) {
        self.add(kind, name, State::Left, why, Vec::new());
    }

    fn add(&mut self, kind: Kind, name: &str, state: State, note: &str, commands: Vec<Command>) {
        let (name, note) = (self.keys.hide(name), self.keys.hide(note));
        self.items.push(Item { kind, name, state, note, remedy: None, commands });
    }

    pub fn name_of(&self, path: &Path) -> String {
        path.strip_prefix(&self.folder).unwrap_or(path).display().to_string()
    }

    /// A file that is there and cannot be read is listed, and keeps nothing else out.
    pub fn load<T>(
        &mut self,
        kind: Kind,
        path: &Path,
        read: impl FnOnce(&Path) -> Result<T, String>,
    ) -> Option<T> {
        path.symlink_metadata().ok()?;
        read(path).map_err(|why| self.leave(kind, &self.name_of(path), &why)).ok()
    }

    /// Lists each of these folders that has something in it.
    pub fn leave_folders(&mut self, folders: &[(&str, &str)]) {
        for (name, why) in folders {
            if !files::children(&files::at(&self.folder, name)).is_empty() {
                self.leave(Kind::Other, &format!("{name}/"), why);
            }
        }
    }

    /// Guests get the `persona` too, and nothing of the owner's `notes`. A section of the former that is about the owner
    /// counts as a note.
    pub fn instruct(&mut self, persona: Vec<(String, String)>, mut notes: Vec<(String, String)>) {
        let (persona, private): (Vec<_>, Vec<_>) = persona
            .into_iter()
            .map(|(name, text)| {
                let [public, private] = super::persona::sort(&text);
                ((name.clone(), public), (format!("what {name} says of you"), private))
            })
            .unzip();
        notes.extend(private);
        self.place(persona, true);
        self.place(notes, false);
    }

    /// The parts go between two marks, so that another import replaces them and nothing else.
    fn place(&mut self, parts: Vec<(String, String)>, is_public: bool) {
        let [start, end] = ["From", "End of"].map(|word| format!("<!-- {word} {} -->", self.program));
        let old =
            if is_public { &self.present.public_instructions } else { &self.present.instructions }.clone();
        let (before, rest) = old.split_once(&start).unwrap_or((&old, ""));
        let after = rest.rsplit_once(&end).map_or("", |(_, after)| after);
        let whole = |block: &str| format!("{}\n\n{start}\n{block}{end}{after}", before.trim_end());
        let (mut block, mut names) = (String::new(), Vec::new());
        for (name, text) in parts.into_iter().filter(|(_, text)| !text.trim().is_empty()) {
            let longer = format!("{block}{}\n\n", self.keys.hide(text.trim()));
            if whole(&longer).len() > MAX_INSTRUCTIONS {
                let why = "Standing instructions may hold 64 KiB. Put this file in the workspace.";
                self.leave(Kind::Instructions, &name, why);
            } else {
                block = longer;
                names.push(name);
            }
        }
        let (new, name) = (whole(&block).trim().to_owned(), names.join(", "));
        if names.is_empty() {
            return;
        } else if new == old {
            return self.keep(Kind::Instructions, &name, "");
        }
        let place = match (old.contains(&start), old.is_empty()) {
            (true, _) => ", in place of those that were imported before",
            (false, false) => ", after the agent's own",
            (false, true) => "",
        };
        let note = format!(
            "{}{place}",
            if is_public { "for guests too, so read it before you pair one" } else { "for you alone" }
        );
        let (instructions, public_instructions) =
            if is_public { (None, Some(new)) } else { (Some(new), None) };
        let set = Command::SetAgent {
            agent: self.agent.clone(),
            name: None,
            instructions,
            public_instructions,
            workspace: None,
        };
        self.bring(Kind::Instructions, &name, &note, vec![set]);
    }

    /// One thing that the host refuses keeps no other out.
    pub async fn apply(&mut self, target: &mut impl Target) -> Result<()> {
        let there = find_agent(target, self.agent.as_deref()).await?.map(|agent| agent.name);
        self.agent = there.clone().or(self.agent.take());
        for item in &mut self.items {
            // A home that has only now been made may have come with an agent of that name.
            if item.kind == Kind::Agent && there.is_some() {
                continue;
            }
            match item.send(target, &self.agent).await {
                Ok(()) => {}
                Err(failure) if item.kind == Kind::Agent => return Err(failure),
                Err(failure) if [Code::Storage, Code::Cancelled].contains(&failure.code) => {
                    return Err(failure);
                }
                Err(failure) => {
                    (item.state, item.remedy) = (State::Failed, failure.remedy().cloned());
                    item.note = failure.message;
                }
            }
            item.note = self.keys.hide(&item.note);
        }
        Ok(())
    }
}

impl Item {
    async fn send(&mut self, target: &mut impl Target, agent: &Option<String>) -> Result<()> {
        for mut command in std::mem::take(&mut self.commands) {
            // With no name, a server or a skill would be for every agent.
            if let Command::SetServer(wire::NewServer { agent: whose, .. })
            | Command::InstallSkill { agent: whose, .. } = &mut command
            {
                whose.clone_from(agent);
            }
            if matches!(command, Command::InstallSkill { .. }) {
                let closing = target.run(command).await?;
                match closing.completion {
                    Completion::Done => self.note = closing.reply.unwrap_or_default(),
                    Completion::Stopped => fail!(Cancelled, "Stopped. Import again to bring the rest."),
                    _ => return Err(closing.failure()),
                }
            } else {
                match target.command(command).await? {
                    Answer::Source(source) => self.note = format!("{}, {}", source.id, self.note),
                    Answer::Remembered { forgotten: count @ 1.., .. } => {
                        self.note += &format!(", but for {count} that you had Abide forget")
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }
}

async fn find_agent(target: &mut impl Target, name: Option<&str>) -> Result<Option<wire::Agent>> {
    let agents = answer!(target.query(Query::Agents).await?, Answer::Agents { agents } => agents);
    let wanted = name.map(str::to_lowercase);
    let fits = |agent: &wire::Agent| {
        wanted.as_ref().is_none_or(|name| agent.id.0 == *name || agent.name.to_lowercase() == *name)
    };
    Ok(agents.into_iter().find(fits))
}
