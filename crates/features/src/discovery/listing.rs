//! The catalogue as it is read: in brief, or searched.

use std::collections::HashMap;

use engine::policy::holders::Holders;
use engine::policy::isolation;
use engine::prelude::*;
use kernel::capability::{Contract, Descriptor};
use wire::{CatalogueEntry, CatalogueFilter};

use crate::mcp::{self, tools};
use crate::programs::functions;
use crate::search::SEARCH_PROVIDER;
use crate::skills;
use crate::skills::pins::{self, Pin};

const BRIEF_CHARS: usize = 120;

pub(crate) struct Entry {
    pub name: String,
    pub description: String,
    pub server: Option<String>,
    /// For a skill, when it came onto its shelf.
    shelved: Option<Millis>,
    need: Option<Need>,
    isolated: bool,
    searches: bool,
    set_up_by: Option<&'static str>,
    needed_by: Vec<String>,
}

impl Entry {
    fn of(contract: &dyn Contract) -> Self {
        let descriptor = contract.descriptor();
        Self {
            name: descriptor.name.clone(),
            description: descriptor.description.clone(),
            server: if let Effect::Connector { label } = &descriptor.effect {
                Some(label.clone())
            } else {
                None
            },
            shelved: None,
            need: contract.usual_need(),
            isolated: descriptor.isolated,
            searches: descriptor.traits.works_on == WorksOn::WebSearch,
            set_up_by: descriptor.traits.set_up_by,
            needed_by: Vec::new(),
        }
    }

    pub fn brief(&self) -> String {
        let line = self.description.trim().lines().next().unwrap_or_default();
        let sentence = line.split_inclusive(". ").next().unwrap_or_default().trim_end();
        match sentence.char_indices().nth(BRIEF_CHARS) {
            Some((end, _)) => format!("{}…", &sentence[..end]),
            None => sentence.into(),
        }
    }
}

fn built_in<T>(facts: &Facts, take: impl Fn(&dyn Contract) -> T) -> Vec<T> {
    catalogue::offered(facts, Caller::Model).map(|listed| take(&*listed.contract)).collect()
}

/// What is built in and what servers have listed, as far as a model could name it.
fn shared<T>(db: &Db, facts: &Facts, take: impl Fn(&dyn Contract) -> T) -> Result<Vec<T>> {
    let mut all = built_in(facts, &take);
    for server in mcp::all(db)? {
        all.extend(tools::of(db, &server)?.iter().map(|tool| take(tool)));
    }
    Ok(all)
}

pub(super) fn tools(db: &Db, facts: &Facts) -> Result<Vec<Descriptor>> {
    shared(db, facts, |tool| tool.descriptor().clone())
}

/// Every tool that a mind's model could name, and these skills.
pub(crate) fn entries(
    db: &Db,
    facts: &Facts,
    whose: (&AgentId, &MindId),
    skills: Vec<Pin>,
) -> Result<Vec<Entry>> {
    let (mut entries, own) = (shared(db, facts, Entry::of)?, functions::all(db, whose)?);
    entries.extend(own.iter().filter(|it| Caller::Model.may_see(it.descriptor())).map(|it| Entry::of(it)));
    for entry in &mut entries {
        let needing = own.iter().filter(|it| it.function.needs.contains(&entry.name));
        entry.needed_by = needing.map(|it| it.function.id.clone()).collect();
    }
    for Pin { name, digest, since, .. } in skills {
        let description = skills::description(db, &digest)?;
        entries.push(Entry {
            name,
            description,
            server: None,
            shelved: Some(since),
            need: None,
            isolated: false,
            searches: false,
            set_up_by: None,
            needed_by: Vec::new(),
        });
    }
    Ok(entries)
}

/// The entries that have any of the words, best first. A rare word counts for more, and so does a name.
pub(super) fn search(entries: Vec<Entry>, query: &str) -> Vec<Entry> {
    let texts: Vec<_> = entries
        .iter()
        .map(|it| (it.name.to_lowercase(), words::keys(&it.name), words::keys(&it.description)))
        .collect();
    let mut scores: Vec<usize> =
        texts.iter().map(|(name, ..)| usize::from(*name == query.trim().to_lowercase()) << 40).collect();
    for term in words::terms(query) {
        let weigh = |(name, of_name, of_description): &(String, words::Keys, words::Keys)| {
            let whole = name.split(['_', '-']).any(|part| part == term.word);
            let in_name = of_name.worth(&term).max(term.weight * f32::from(name.contains(&term.word)));
            (10.0 * (2.0 * f32::from(whole) * term.weight + 2.0 * in_name + of_description.worth(&term)))
                as usize
        };
        let weights: Vec<usize> = texts.iter().map(weigh).collect();
        let rarity = (1 << 16) / (1 + weights.iter().filter(|weight| **weight > 0).count());
        scores.iter_mut().zip(weights).for_each(|(score, weight)| *score += weight * rarity);
    }
    let mut found: Vec<_> = scores.into_iter().zip(entries).filter(|(score, _)| *score > 0).collect();
    found.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
    found.into_iter().map(|(_, entry)| entry).collect()
}

/// Called when a call succeeds.
pub(super) fn worked(cx: &Cx, plan: &ToolPlan) -> Result<()> {
    let name = if let Executor::Skill(skill) = &plan.executor {
        skill_key(&skill.name)
    } else {
        plan.capability.clone()
    };
    cx.run("INSERT INTO worked VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET t = ?2", (name, cx.now))
        .map(drop)
}

/// A skill may have the name of a tool.
fn skill_key(name: &str) -> String {
    format!("skill {name}")
}

/// What is known of entries without trying them, for a run that these holders bind.
pub(super) fn assess(
    db: &Db,
    facts: &Facts,
    (holders, now): (&Holders, Millis),
    entries: Vec<Entry>,
) -> Result<Vec<CatalogueEntry>> {
    let servers: HashMap<String, mcp::Server> =
        mcp::all(db)?.into_iter().map(|server| (server.label.clone(), server)).collect();
    let (settings, scopes) = (Settings::load(db)?, holders.scopes.clone());
    let assess = |entry: Entry| {
        let server = entry.server.as_ref().and_then(|label| servers.get(label));
        let mut lacks = Vec::new();
        let lack = |what: &str, remedy: Remedy| Failure::new(Code::NotFound, what).cured_by(remedy);
        if entry.isolated {
            lacks.extend(refusable(isolation::for_commands(facts, &settings, &scopes))?.err());
        }
        for name in server.map_or(Ok(Vec::new()), |server| mcp::missing_secrets(db, &server.config))? {
            lacks.push(lack(&format!("The secret {name} is not set."), Remedy::SetSecret { name }));
        }
        if entry.searches && settings.get(&SEARCH_PROVIDER, &scopes).is_none() {
            let choose = Remedy::ChangeSetting { key: SEARCH_PROVIDER.0.key.into(), value: None };
            lacks.push(lack("There is no search provider.", choose));
        }
        if let Some(key) = entry.set_up_by
            && settings
                .describe(engine::state::settings::definitions::find(facts, key)?, &scopes)
                .value
                .is_null()
        {
            let choose = Remedy::ChangeSetting { key: key.into(), value: None };
            lacks.push(lack(&format!("The setting {key} has no value."), choose));
        }
        // What an earlier server or version did says nothing of this one.
        let since = server.map(|server| server.added).or(entry.shelved).unwrap_or_default();
        let key = if entry.shelved.is_some() { skill_key(&entry.name) } else { entry.name.clone() };
        Ok(CatalogueEntry {
            brief: entry.brief(),
            registered: server.map(|server| server.listed.unwrap_or(server.added)).or(entry.shelved),
            skill: entry.shelved.is_some(),
            configured: lacks.is_empty(),
            allowed: match &entry.need {
                Some(need) => holders.mode(db, need, now)?,
                None => Some(kernel::authority::Mode::Allow),
            },
            last_worked: db.value("SELECT t FROM worked WHERE name = ?1 AND t >= ?2", (key, since))?,
            name: entry.name,
            description: entry.description,
            server: entry.server,
            needed_by: entry.needed_by,
            remedies: lacks.iter().filter_map(|it| it.remedy().cloned()).collect(),
            lacks: lacks.into_iter().map(|it| it.message).collect(),
        })
    };
    entries.into_iter().map(assess).collect()
}

/// The built-in tools that a run could only be refused.
pub(super) fn unusable(cx: &Cx, run: &Run) -> Result<Vec<String>> {
    let (entries, holders) = (built_in(cx.facts, Entry::of), Holders::of(cx, run)?);
    let audits = holders.has_any(cx, Right::Audit, cx.now)?;
    // A right to some origins, or to one channel, is no right to `*`, and is still of use.
    let in_part = |need: &Need| {
        (matches!(need.right, Right::Fetch | Right::Send | Right::Message) && run.guests.is_empty())
            || (need.right == Right::Audit && audits)
    };
    let needs: Vec<Option<Need>> = entries.iter().map(|entry| entry.need.clone()).collect();
    let is_unusable = |(entry, need): &(CatalogueEntry, Option<Need>)| {
        let lasting = need.as_ref().is_some_and(|need| {
            matches!(need.right, Right::Schedule | Right::Remember | Right::Forget | Right::Program)
        });
        !entry.configured
            || (entry.allowed.is_none() && !need.as_ref().is_some_and(in_part))
            || (lasting && run.parent().is_some())
    };
    let assessed = assess(cx, cx.facts, (&holders, cx.now), entries)?;
    Ok(assessed.into_iter().zip(needs).filter(is_unusable).map(|(entry, _)| entry.name).collect())
}

pub fn list(db: &Db, facts: &Facts, filter: &CatalogueFilter, now: Millis) -> Result<Vec<CatalogueEntry>> {
    let agent = agents::named(db, filter.agent.as_deref())?;
    let mut entries = entries(db, facts, (&agent.id, &agent.lead), pins::for_agent(db, &agent.id)?)?;
    if let Some(label) = &filter.server {
        let label = mcp::get(db, label)?.label;
        entries.retain(|entry| entry.server.as_ref() == Some(&label));
    }
    if let Some(query) = filter.search.as_deref().filter(|query| !query.trim().is_empty()) {
        entries = search(entries, query);
    }
    assess(db, facts, (&Holders::of_mind(agent.id, agent.lead), now), entries)
}
