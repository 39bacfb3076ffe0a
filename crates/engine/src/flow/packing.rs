//! Keeps the record small: old routine lines and the operations that have finished go into packs.

use kernel::DAY;
use store::packs::{Finished, SPAN};
use store::prelude::*;

use crate::Cx;
use crate::agenda::ItemKind;
use crate::state::operations::Operation;

pub(crate) const PACKS: ItemKind = ItemKind {
    what: "pack the ledger up to line",
    // A trial's clock would jump for it.
    due: |cx, _| {
        Ok(Vec::from_iter(
            cx.next_pack()?.filter(|_| !cx.facts.is_trial).map(|(at, seq)| (at, seq.to_string())),
        ))
    },
    perform: |cx, through| pack(cx, through.parse().unwrap_or_default()),
};

/// An operation stays a row for as long as it may be asked for by its key, or its result be used again.
fn pack(cx: &Cx, through: Seq) -> Result<()> {
    let finished = "WHERE settled IS NOT NULL AND seq <= ?1 AND (share_key IS NULL OR settled < ?2)
        AND NOT EXISTS (SELECT 1 FROM steps s WHERE s.id = operations.step)
        AND NOT EXISTS (SELECT 1 FROM operations o WHERE o.id = operations.step AND o.settled IS NULL)
        AND NOT EXISTS (SELECT 1 FROM operations o WHERE o.step = operations.step AND o.settled IS NULL) ORDER BY seq LIMIT ?3";
    let operations: Vec<Operation> = cx.readable(finished, (through, cx.now - DAY, SPAN))?;
    let row = |it: &Operation| Finished { id: it.id.0.clone(), near: it.seq + 2, json: json(it) };
    cx.pack(&operations.iter().map(row).collect::<Vec<_>>())?;
    cx.remove_all(operations)
}
