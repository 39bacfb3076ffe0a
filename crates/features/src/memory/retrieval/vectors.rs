//! The built-in vectors. Each has length one, in steps of 1/127.
//!
//! A search reads only their sketches, which are one bit for each dimension and lie together in blocks. The passages
//! whose sketches come nearest are then measured by their whole vectors.

use std::collections::{BTreeMap, BTreeSet};

use engine::prelude::*;

use super::rank::{DEPTH, best_first};
use super::{SHELF, Within};

/// Passages are in one block if their ids differ in the last byte alone. That byte comes before each sketch.
const BLOCK: i64 = 256;
const MEASURED: usize = 6 * DEPTH;

fn width(vector: &[u8]) -> usize {
    1 + vector.len().div_ceil(8)
}

fn sketch(passage: i64, vector: &[u8]) -> impl Iterator<Item = u8> {
    let signs = |eight: &[u8]| eight.iter().rev().fold(0, |bits, part| bits << 1 | u8::from(*part as i8 > 0));
    [passage as u8].into_iter().chain(vector.chunks(8).map(signs))
}

/// Of those whose passages are still there.
pub(super) fn keep(cx: &Cx, vectors: &[(i64, Vec<u8>)]) -> Result<()> {
    for (passage, vector) in vectors {
        let keep = "INSERT INTO vectors SELECT id, agent, audience, corpus, ?2 FROM passages WHERE id = ?1 AND \"current\" ON CONFLICT DO NOTHING";
        cx.run(keep, (passage, vector))?;
    }
    let blocks: BTreeSet<i64> = vectors.iter().map(|(passage, _)| passage / BLOCK).collect();
    blocks.into_iter().try_for_each(|block| sketch_anew(cx, block))
}

fn sketch_anew(cx: &Cx, block: i64) -> Result<()> {
    let mut shelves: BTreeMap<_, Vec<u8>> = BTreeMap::new();
    cx.each(
        "SELECT passage, agent, audience, corpus, vector FROM vectors WHERE passage >= ?1 AND passage < ?2",
        (block * BLOCK, (block + 1) * BLOCK),
        |(passage, agent, audience, corpus, vector): (i64, String, String, String, Vec<u8>)| {
            shelves
                .entry((agent, audience, corpus, width(&vector) as u32))
                .or_default()
                .extend(sketch(passage, &vector))
        },
    )?;
    cx.run("DELETE FROM sketches WHERE block = ?1", (block,))?;
    shelves.into_iter().try_for_each(|((agent, audience, corpus, width), bits)| {
        let row = (block, agent, audience, corpus, width, bits);
        cx.run("INSERT INTO sketches VALUES (?1, ?2, ?3, ?4, ?5, ?6)", row).map(drop)
    })
}

pub(super) fn remove(cx: &Cx, passage: i64) -> Result<()> {
    let remove = "DELETE FROM vectors WHERE passage = ?1 RETURNING agent, audience, corpus, vector";
    let Some((agent, audience, corpus, vector)) =
        cx.optional::<(String, String, String, Vec<u8>)>(remove, (passage,))?
    else {
        return Ok(());
    };
    let (block, width) = (passage / BLOCK, width(&vector));
    let take = "DELETE FROM sketches WHERE block = ?1 AND agent = ?2 AND audience = ?3 AND corpus = ?4 AND width = ?5 RETURNING bits";
    let bits: Vec<u8> =
        cx.value(take, (block, &agent, &audience, &corpus, width as u32))?.unwrap_or_default();
    let left: Vec<u8> = bits.chunks(width).filter(|it| it[0] != passage as u8).flatten().copied().collect();
    if !left.is_empty() {
        let row = (block, agent, audience, corpus, width as u32, left);
        cx.run("INSERT INTO sketches VALUES (?1, ?2, ?3, ?4, ?5, ?6)", row)?;
    }
    Ok(())
}

pub(super) fn clear(cx: &Cx) -> Result<()> {
    cx.run("DELETE FROM vectors", ()).and_then(|_| cx.run("DELETE FROM sketches", ())).map(drop)
}

pub(super) fn has_sketches(db: &Db) -> Result<bool> {
    db.exists("SELECT 1 FROM sketches", ())
}

pub(super) fn sketch_all(cx: &Cx) -> Result<()> {
    let blocks: BTreeSet<i64> =
        cx.column::<i64>("SELECT passage FROM vectors", ())?.iter().map(|id| id / BLOCK).collect();
    blocks.into_iter().try_for_each(|block| sketch_anew(cx, block))
}

/// The passages that are nearest to `query`, the best first.
pub fn nearest(db: &Db, within: &Within, query: &[u8]) -> Result<Vec<i64>> {
    // For each byte of a sketch, what each of its values adds. The query keeps its magnitudes.
    let sums = |eight: &[u8]| -> [i16; 256] {
        let part = |bits: usize, at: usize| i16::from(eight[at] as i8) * (bits >> at & 1) as i16;
        std::array::from_fn(|bits| (0..eight.len()).map(|at| part(bits, at)).sum())
    };
    let (sums, mut all): (Vec<_>, Vec<(i32, i64)>) = (query.chunks(8).map(sums).collect(), Vec::new());
    let ((agent, audience, corpora), width) = (within.shelf(), width(query));
    db.each(
        &format!("SELECT block, bits FROM sketches WHERE {SHELF} AND width = ?4"),
        (agent, audience, corpora, width as u32),
        |(block, bits): (i64, Vec<u8>)| {
            all.extend(bits.chunks_exact(width).map(|sketch| {
                let each =
                    sketch[1..].iter().zip(&sums).map(|(bits, sums)| i32::from(sums[usize::from(*bits)]));
                (each.sum::<i32>(), block * BLOCK + i64::from(sketch[0]))
            }))
        },
    )?;
    if all.len() > MEASURED {
        all.select_nth_unstable_by(MEASURED, |a, b| b.cmp(a));
        all.truncate(MEASURED);
    }
    all.sort_unstable_by_key(|(_, id)| *id);
    let mut measured = Vec::new();
    for (_, id) in all {
        let vector: Vec<u8> =
            db.value("SELECT vector FROM vectors WHERE passage = ?1", (id,))?.unwrap_or_default();
        let product: i32 =
            vector.iter().zip(query).map(|(a, b)| i32::from(*a as i8) * i32::from(*b as i8)).sum();
        measured.push((id, product as f32));
    }
    Ok(best_first(measured).into_iter().take(DEPTH).collect())
}
