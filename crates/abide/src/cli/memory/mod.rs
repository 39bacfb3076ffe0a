//! `abide memory`.

mod files;
pub mod forget;
pub mod provider;

use std::path::PathBuf;

use super::named;
use kernel::memory::{Corpus, Coverage, MemoryKind, MemoryOrigin};
use kernel::{Millis, name_of};
use runtime::Result;
use wire::{Answer, Command as Wire, Found, Memory, MemoryFilter, NewMemory, Note, Query, Search};

use super::follow;
use super::session::Session;
use super::{input, view};
use crate::{answer, terminal};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Find memories and past messages, best first
    Search {
        text: String,
        #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=100))]
        limit: u32,
        /// memory, conversations or materials; may be repeated [default: the first two]
        #[arg(long = "in", value_name = "WHERE", value_parser = named::<Corpus>)]
        within: Vec<Corpus>,
        /// real, fictional or simulated
        #[arg(long, value_parser = named::<MemoryOrigin>)]
        origin: Option<MemoryOrigin>,
        /// Only what could be told to owner, everyone or this person
        #[arg(long = "for", value_name = "WHOM")]
        audience: Option<String>,
        #[command(flatten)]
        whose: Whose,
    },
    /// List the memories, the latest first
    List {
        /// Only those whose evidence has been corrected or erased
        #[arg(long)]
        review: bool,
        #[arg(long, value_name = "CURSOR")]
        before: Option<i64>,
        #[command(flatten)]
        whose: Whose,
    },
    /// Show the profile: the facts that are in every prompt
    #[command(after_help = "To change it:
  abide memory add 'I work in metric units'
  abide memory revise ID 'I work in imperial units'
  abide memory revise ID --profile off
  abide forget ID")]
    Profile {
        #[command(flatten)]
        whose: Whose,
    },
    /// Show a memory with its evidence and history
    Show { id: String },
    /// Tell an agent something to remember
    Add {
        text: String,
        /// assertion, experience or know_how
        #[arg(long, value_parser = named::<MemoryKind>)]
        kind: Option<MemoryKind>,
        #[command(flatten)]
        terms: Terms,
        #[command(flatten)]
        whose: Whose,
    },
    /// Correct a memory or, with no change, confirm it
    Revise {
        id: String,
        text: Option<String>,
        #[command(flatten)]
        terms: Terms,
    },
    /// Take back a memory's last correction or, if it has had none, end it
    Undo { id: String },
    /// Add memories from JSON Lines of {"id", "text", "speaker", "at"}
    Import {
        file: PathBuf,
        /// Also bring back what you had Abide forget
        #[arg(long)]
        forgotten: bool,
        #[command(flatten)]
        whose: Whose,
    },
    /// Write an agent's memories, messages and materials as plain files
    Export {
        /// A new or empty folder
        folder: PathBuf,
        #[command(flatten)]
        whose: Whose,
    },
    /// Add vectors to the search
    #[command(subcommand)]
    Provider(provider::Command),
}

#[derive(clap::Args)]
pub struct Whose {
    /// [default: the first agent]
    #[arg(long, value_name = "NAME")]
    pub agent: Option<String>,
}

#[derive(clap::Args)]
pub struct Terms {
    /// Who may be told: owner, everyone or a person
    #[arg(long = "for", value_name = "WHOM")]
    audience: Option<String>,
    /// When it stops being true: a span such as 7d, or an RFC 3339 time
    #[arg(long, value_name = "TIME", value_parser = input::time)]
    until: Option<Millis>,
    /// Whether it is in every prompt [default: on for a new fact, while there is room]
    #[arg(long, value_name = "on|off", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    profile: Option<bool>,
}

impl Command {
    pub async fn run(self, session: &mut Session) -> Result<()> {
        match self {
            Self::Search { text, limit, within, origin, audience, whose: Whose { agent } } => {
                let within = Some(within).filter(|within| !within.is_empty());
                search(
                    session,
                    Search { text, agent, within, origin, audience, limit: Some(limit), wide: None },
                )
                .await
            }
            Self::List { review, before, whose: Whose { agent } } => {
                session
                    .show(
                        Query::Memories(MemoryFilter {
                            agent,
                            review: Some(review),
                            before,
                            ..MemoryFilter::default()
                        }),
                        list,
                    )
                    .await
            }
            Self::Profile { whose } => profile(session, whose.agent).await,
            Self::Show { id } => session.show(Query::Memory { id }, show).await,
            Self::Add { text, kind, terms: Terms { audience, until, profile }, whose: Whose { agent } } => {
                let memories = vec![NewMemory {
                    text: input::argument(text)?,
                    kind,
                    audience,
                    until,
                    profile,
                    ..NewMemory::default()
                }];
                let added = session.command(Wire::Remember { agent, memories, forgotten: None }).await?;
                session.print(added, |added| {
                    answer!(added, Answer::Remembered { added, .. } => added)
                        .iter()
                        .for_each(|id| terminal::line(&id.0));
                    Ok(())
                })
            }
            Self::Revise { id, text, terms: Terms { audience, until, profile } } => {
                session.change(Wire::ReviseMemory { id, text, until, audience, profile }, "Revised.").await
            }
            Self::Undo { id } => undo(session, id).await,
            Self::Import { file, forgotten, whose } => {
                files::import(session, &file, whose.agent, forgotten).await
            }
            Self::Export { folder, whose } => files::export(session, &folder, whose.agent).await,
            Self::Provider(command) => command.run(session).await,
        }
    }
}

/// It makes a new revision, so the history stays.
async fn undo(session: &mut Session, id: String) -> Result<()> {
    let memory =
        answer!(session.query(Query::Memory { id: id.clone() }).await?, Answer::Memory(memory) => memory);
    let earlier = memory.revisions.iter().find(|it| it.text != memory.revisions[0].text);
    let (text, until, done) = match earlier {
        Some(earlier) => (Some(earlier.text.clone()), None, format!("It says again: {}", earlier.text)),
        None => (None, Some(jiff::Timestamp::now().as_millisecond()), "It holds no longer.".into()),
    };
    session.change(Wire::ReviseMemory { id, text, until, audience: None, profile: None }, done).await
}

async fn is_reranked(session: &mut Session, agent: Option<String>) -> Result<bool> {
    let agents = answer!(session.query(Query::Agents).await?, Answer::Agents { agents } => agents);
    let is_it = |it: &&wire::Agent| {
        agent.as_ref().is_none_or(|name| it.name.eq_ignore_ascii_case(name) || it.id.0 == *name)
    };
    let scope = agents.iter().find(is_it).map(|it| kernel::Scope::Agent(it.id.clone()));
    let settings =
        answer!(session.query(Query::Settings { scope }).await?, Answer::Settings { settings } => settings);
    Ok(settings.iter().any(|it| it.key == "model.rerank" && !it.value.is_null()))
}

/// With only the full text there is nothing to pay for or to admit, so it takes no run.
async fn search(session: &mut Session, search: Search) -> Result<()> {
    let found = match provider::added(session).await?.is_empty()
        && !is_reranked(session, search.agent.clone()).await?
    {
        true => answer!(session.query(Query::Search(search)).await?, Answer::Search(found) => found),
        false => {
            let (run, closing) = follow::direct(session, Wire::Recall(search)).await?;
            let rounds = answer!(session.query(Query::Rounds { run, before: None, limit: None }).await?, Answer::Rounds(rounds) => rounds);
            let found = |note| if let Note::Found { found, .. } = note { Some(found) } else { None };
            let Some(found) = rounds.prelude.notes.into_iter().find_map(found) else {
                return Err(closing.failure());
            };
            found
        }
    };
    if found.coverage == Coverage::Failed {
        session.status = std::process::ExitCode::FAILURE;
    }
    session.print(Answer::Search(found), |found| {
        let Found { hits, coverage, providers } = answer!(found, Answer::Search(found) => found);
        let row = |hit: wire::Hit| {
            let place = if hit.fragment > 0 { format!("{} #{}", hit.id, hit.fragment) } else { hit.id };
            let text = terminal::brief(&hit.text.unwrap_or_default(), 100);
            [place, hit.at.map(terminal::time).unwrap_or_default(), hit.speaker.unwrap_or_default(), text]
        };
        let none =
            if coverage == Coverage::Complete { "No hits." } else { "Not everything could be searched." };
        terminal::table(["id", "when", "who", "text"], hits.into_iter().map(row), none);
        for it in providers {
            it.substitute_for
                .iter()
                .for_each(|other| terminal::remark(format!("{} stood in for {other}.", it.provider)));
            it.reason.iter().for_each(|reason| match it.coverage {
                Coverage::Complete => terminal::remark(format!("{}: {reason}", it.provider)),
                _ => terminal::remark(format!("{} is {}: {reason}", it.provider, name_of(&it.coverage))),
            });
        }
        Ok(())
    })
}

async fn profile(session: &mut Session, agent: Option<String>) -> Result<()> {
    let (mut filter, mut memories) =
        (MemoryFilter { agent, profile: Some(true), ..MemoryFilter::default() }, Vec::new());
    loop {
        let page =
            answer!(session.query(Query::Memories(filter.clone())).await?, Answer::Memories(page) => page);
        memories.extend(page.memories);
        filter.before = page.before;
        if filter.before.is_none() {
            break;
        }
    }
    let now = jiff::Timestamp::now().as_millisecond();
    memories.retain(|memory| memory.revisions[0].until.is_none_or(|until| until > now));
    session.print(Answer::Memories(wire::MemoriesAnswer { memories, before: None }), |answer| {
        let row = |Memory { id, mut revisions, .. }| {
            let latest = revisions.swap_remove(0);
            [id.0, latest.audience.0, terminal::brief(&latest.text, 500)]
        };
        let facts = answer!(answer, Answer::Memories(page) => page.memories).into_iter().rev();
        terminal::table(
            ["id", "for", "text"],
            facts.map(row),
            "The profile is empty. Tell the agent what to remember.",
        );
        Ok(())
    })
}

fn list(answer: Answer) -> Result<()> {
    let page = answer!(answer, Answer::Memories(page) => page);
    let row = |Memory { id, kind, review, profile, mut revisions, .. }| {
        let latest = revisions.swap_remove(0);
        [
            id.0,
            name_of(&kind),
            latest.audience.0,
            if review {
                "review"
            } else if profile {
                "profile"
            } else {
                ""
            }
            .into(),
            terminal::brief(&latest.text, 80),
        ]
    };
    terminal::table(["id", "kind", "for", "", "text"], page.memories.into_iter().map(row), "No memories.");
    view::older("memories", page.before);
    Ok(())
}

fn show(answer: Answer) -> Result<()> {
    let Memory { id, kind, origin, review, revisions, .. } =
        answer!(answer, Answer::Memory(memory) => memory);
    terminal::line(format!("{id}: {} {}", name_of(&origin), name_of(&kind)));
    if review {
        terminal::line(format!(
            "Its evidence has changed. Correct it, or confirm it: abide memory revise {id}"
        ));
    }
    for it in revisions {
        let until = it.until.map_or(String::new(), |until| format!(" until {}", terminal::time(until)));
        terminal::line(format!(
            "\nRevision {}, from {}{until}, for {}",
            it.revision,
            terminal::time(it.at),
            it.audience.0
        ));
        terminal::line(it.text);
        it.evidence.iter().for_each(|source| terminal::line(format!("  rests on {source}")));
    }
    Ok(())
}
