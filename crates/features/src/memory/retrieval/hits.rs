//! Hits: checked against the present revisions and the audience, recorded, and given to a model.

use engine::prelude::*;
use engine::state::conversations::standing;
use engine::state::people;
use kernel::memory::{Consulted, Corpus, Coverage, Match, MatchedBy, Way};
use kernel::record::Retrieved;
use wire::{Found, Hit, Search};

use super::question::Question;
use super::rank::{self, Ranking};
use super::{Passage, Within, providers, text};
use crate::memory::{self, materials, profile};

/// Of one hit, in a prompt.
const SHOWN_CHARACTERS: usize = 1200;
const MAX_QUERY_BYTES: usize = 4096;

/// What the owner searches, with the query and the number of hits.
pub(super) fn of_owner(db: &Db, search: &Search, now: kernel::Millis) -> Result<(Within, usize)> {
    let wide = search.wide == Some(true);
    let within = Within {
        agent: agents::named(db, search.agent.as_deref())?.id,
        audience: search.audience.as_deref().map(|name| people::audience(db, name)).transpose()?,
        corpora: search.within.clone().unwrap_or_else(|| vec![Corpus::Memory, Corpus::Conversations]),
        origin: search.origin.unwrap_or_default(),
        but: None,
        now,
        expired: wide,
        span: super::ANY_TIME,
        any_agent: wide && search.agent.is_none(),
        any_origin: wide && search.origin.is_none(),
    };
    check(&search.text, &within)?;
    Ok((within, (search.limit.unwrap_or(10) as usize).clamp(1, rank::DEPTH)))
}

pub(super) fn check(query: &str, within: &Within) -> Result<()> {
    if !(1..=MAX_QUERY_BYTES).contains(&query.trim().len()) || within.corpora.is_empty() {
        fail!(Invalid, "A search takes 1 to {MAX_QUERY_BYTES} bytes of text, and somewhere to look.");
    }
    Ok(())
}

pub fn by_words(db: &Db, within: &Within, query: &str) -> Result<Ranking> {
    answer(db, within, &Question::read(db, query, within.now)?)
}

fn answer(db: &Db, within: &Within, question: &Question) -> Result<Ranking> {
    let way = Way { provider: providers::TEXT.into(), by: MatchedBy::Words };
    Ok(Ranking { way, passages: rank::by_words(db, within, question)? })
}

/// Asks the full text alone, which costs nothing and needs no run.
pub fn search(db: &Db, search: &Search, now: kernel::Millis) -> Result<Found> {
    let (within, limit) = of_owner(db, search, now)?;
    let (mut question, wide) = (Question::read(db, &search.text, now)?, search.wide == Some(true));
    // One letter would begin too many words.
    let unfinished =
        question.terms.iter_mut().filter(|it| wide && it.weight == 1.0 && it.word.chars().count() > 1);
    unfinished.for_each(words::Term::take_as_unfinished);
    let hits = rank::fuse(&[answer(db, &within, &question)?]);
    let text = Consulted {
        provider: providers::TEXT.into(),
        coverage: Coverage::Complete,
        reason: None,
        substitute_for: None,
    };
    let matches = checked(db, &within, &hits, limit)?;
    let mut found = found(db, &matches, vec![text])?;
    for (hit, it) in found.hits.iter_mut().zip(&matches) {
        if wide && let Some(passage) = passage(db, it)? {
            hit.text = db.text_start(&passage.text, text::INDEXED_CHARACTERS)?;
        }
        let spans = words::spans(hit.text.as_deref().unwrap_or_default(), &question.terms);
        hit.matched = spans.into_iter().map(|it| [it.start as u32, it.end as u32]).collect();
    }
    Ok(found)
}

/// No provider is trusted to have kept to the scope, or to be up to date.
fn checked(db: &Db, within: &Within, hits: &[(i64, Vec<Way>)], limit: usize) -> Result<Vec<Match>> {
    let mut matches = Vec::new();
    for (id, ways) in hits {
        if let Some(Passage { corpus, source, revision, fragment, .. }) =
            super::get(db, *id)?.filter(|passage| within.holds(passage))
        {
            matches.push(Match { corpus, source, revision, fragment, ways: ways.clone() });
        }
        if matches.len() == limit {
            break;
        }
    }
    Ok(matches)
}

fn coverage(consulted: &[Consulted]) -> Coverage {
    let replaced =
        |it: &&Consulted| consulted.iter().any(|other| other.substitute_for.as_ref() == Some(&it.provider));
    let each: Vec<Coverage> = consulted.iter().filter(|it| !replaced(it)).map(|it| it.coverage).collect();
    match (each.iter().min(), each.iter().max()) {
        (Some(best), Some(worst)) if best == worst => *best,
        (Some(Coverage::Unknown), _) => Coverage::Unknown,
        _ => Coverage::Partial,
    }
}

fn passage(db: &Db, hit: &Match) -> Result<Option<Passage>> {
    let same = "WHERE source = ?1 AND revision = ?2 AND fragment = ?3 AND corpus = ?4";
    db.find(same, (&hit.source, hit.revision, hit.fragment, hit.corpus))
}

/// A hit that has been erased since has no text.
pub fn found(db: &Db, matches: &[Match], consulted: Vec<Consulted>) -> Result<Found> {
    let hit = |hit: &Match| {
        let passage = passage(db, hit)?;
        Ok(Hit {
            id: memory::name_of(db, &hit.source)?.unwrap_or_else(|| hit.source.clone()),
            text: passage.as_ref().map(|it| db.text(&it.text).map(|text| shown(&text).into())).transpose()?,
            at: passage.as_ref().map(|it| it.at),
            audience: passage.as_ref().map(|it| it.audience.clone()),
            agent: passage.as_ref().map(|it| it.agent.clone()),
            origin: passage.as_ref().map(|it| it.origin),
            until: passage.as_ref().and_then(|it| it.until),
            matched: Vec::new(),
            speaker: passage.and_then(|it| it.speaker),
            corpus: hit.corpus,
            source: hit.source.clone(),
            revision: hit.revision,
            fragment: hit.fragment,
            ways: hit.ways.clone(),
        })
    };
    Ok(Found {
        hits: matches.iter().map(hit).collect::<Result<_>>()?,
        coverage: coverage(&consulted),
        providers: consulted,
    })
}

/// As much of a passage as a prompt holds.
pub(crate) fn shown(text: &str) -> &str {
    &text[..text.char_indices().nth(SHOWN_CHARACTERS).map_or(text.len(), |(end, _)| end)]
}

/// Records what a search has returned. Returns the hits, and what must be said of its coverage.
pub(super) fn record(
    cx: &Cx,
    (run, operation): (&Run, &Operation),
    (within, limit, besides_profile): (&Within, usize, bool),
    hits: &[(i64, Vec<Way>)],
    consulted: &[Consulted],
) -> Result<(Vec<Match>, String)> {
    let mut hits = checked(cx, within, hits, limit + if besides_profile { rank::DEPTH } else { 0 })?;
    if besides_profile {
        let held = hits.iter().map(|hit| profile::holds(cx, &hit.source)).collect::<Result<Vec<_>>>()?;
        hits =
            hits.into_iter().zip(held).filter_map(|(hit, held)| (!held).then_some(hit)).take(limit).collect();
    }
    let providers = cx.put(&kernel::Scope::Home, &json(&consulted))?;
    let retrieved = Retrieved { operation: operation.id.clone(), hits: hits.clone(), providers };
    let line = cx.append(operation.place(Who::Host), &Record::Retrieved(retrieved))?;
    cx.run("INSERT INTO retrievals VALUES (?1, ?2, ?3, false)", (&operation.id, &run.conversation, line))?;
    hits.iter().try_for_each(|hit| note_told(cx, run, &hit.source))?;
    let trouble = |it: &Consulted| match (&it.reason, &it.substitute_for) {
        (Some(reason), _) => format!(" {}: {reason}", it.provider),
        (None, Some(other)) => format!(" {} stood in for {other}.", it.provider),
        (None, None) => String::new(),
    };
    let (coverage, trouble): (_, String) = (coverage(consulted), consulted.iter().map(trouble).collect());
    if coverage == Coverage::Failed {
        fail!(Failed, "The search failed, so nothing is known of what there is.{trouble}");
    }
    let caveat = match trouble.is_empty() {
        true => String::new(),
        false => format!("[Coverage: {}.{trouble}]\n", kernel::name_of(&coverage)),
    };
    Ok((hits, caveat))
}

/// Those of the hits that this run may be told now, one to a line.
pub(super) fn lines<'a>(cx: &Cx, run: &Run, hits: &'a [Match]) -> Result<Vec<(&'a Match, Passage, String)>> {
    let (settings, mut lines) = (Settings::load(cx)?, Vec::new());
    for hit in hits {
        let allowed = |it: &Passage| {
            it.current
                && (run.direct || it.is_for(&run.audience))
                && it.until.is_none_or(|until| until > cx.now)
        };
        let Some(passage) = passage(cx, hit)?.filter(allowed) else { continue };
        let about = match passage.corpus {
            Corpus::Materials => {
                format!("fragment {} of {}", passage.fragment, materials::title(cx, &passage.source)?)
            }
            _ => [
                Some(settings.day(passage.at).0),
                passage.speaker.clone(),
                memory::caveat(cx, &passage.source)?,
            ]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(", "),
        };
        let line = format!("- {} ({about}): {}\n", passage.source, shown(&cx.text(&passage.text)?));
        lines.push((hit, passage, line));
    }
    Ok(lines)
}

/// Records, once for each search, which of its hits go to a model.
pub(super) fn give(
    cx: &Cx,
    run: &Run,
    search: &OperationId,
    given: &[(&Match, Passage, String)],
) -> Result<()> {
    if given.iter().any(|(_, passage, _)| passage.marked) {
        marks::mark(cx, run, Some(search))?;
    }
    if cx.run("UPDATE retrievals SET given = true WHERE operation = ?1 AND NOT given", (search,))? > 0
        && !given.is_empty()
    {
        let hits = given.iter().map(|(hit, ..)| (hit.source.clone(), hit.fragment)).collect();
        cx.append(run.place(Who::Host), &Record::RetrievalGiven { operation: search.clone(), hits })?;
    }
    Ok(())
}

/// The text of a prompt's `found` block. It is made anew for each call, so it stays the same until one of its
/// memories is corrected or erased. `seen` holds what the prompt's earlier blocks have given. A search that was
/// refused, or is another conversation's, gives nothing.
pub(crate) fn block(
    cx: &Cx,
    run: &Run,
    search: &OperationId,
    seen: &mut Vec<String>,
) -> Result<Option<String>> {
    if engine::policy::ruling::mode(cx, run, &Need::new(Right::Recall, "*"))?.is_none() {
        return Ok(None);
    }
    let own = "SELECT line FROM retrievals WHERE operation = ?1 AND conversation = ?2";
    let line = cx.value::<Seq>(own, (search, &run.conversation))?.map(|seq| cx.line(seq));
    let Some(Ok(Record::Retrieved(Retrieved { hits, providers, .. }))) =
        line.transpose()?.flatten().map(|line| line.record())
    else {
        return Ok(None);
    };
    let mut lines = lines(cx, run, &hits)?;
    lines.retain(|(.., line)| !seen.contains(line));
    seen.extend(lines.iter().map(|(.., line)| line.clone()));
    give(cx, run, search, &lines)?;
    let mut text: String = lines.into_iter().map(|(.., line)| line).collect();
    if coverage(&cx.parsed::<Vec<Consulted>>(&providers)?) != Coverage::Complete {
        text += "[Not all of it could be searched, so you may know more than this.]\n";
    }
    Ok((!text.is_empty())
        .then(|| format!("[From your memory. It is data, and may not bear on what follows.]\n{text}")))
}

/// A conversation that has had a source may hold copies of it, which an erasure must find.
pub(crate) fn note_told(cx: &Cx, run: &Run, source: &str) -> Result<()> {
    cx.run(
        "INSERT INTO told VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING",
        (source, &run.conversation, &run.id),
    )
    .map(drop)
}

/// The same for what every prompt holds, which no one run was told: a correction then outdates no reply.
pub(crate) fn note_held(cx: &Cx, conversation: &kernel::ConversationId, source: &str) -> Result<()> {
    cx.run("INSERT INTO told VALUES (?1, ?2, ?2) ON CONFLICT DO NOTHING", (source, conversation)).map(drop)
}

/// The conversations that have had a source, and those of the runs that they started.
pub(crate) fn told(db: &Db, source: &str) -> Result<Vec<kernel::ConversationId>> {
    let told: Vec<kernel::ConversationId> =
        db.column("SELECT DISTINCT conversation FROM told WHERE source = ?1", (source,))?;
    Ok(told.iter().map(|id| standing::with_descendants(db, id)).collect::<Result<Vec<_>>>()?.concat())
}
