//! Spoiled source, and so spoiled comments and types.

use std::time::Duration;

use abide_script::{Limits, build};
use testkit::fuzz;

use crate::source;

/// Nearly all of it is comments and types, so that is where it is spoiled.
const DENSE: &str = r#"import type { Base } from "./b.js";
/** 订单 @state order @scope mind @version 2 @visibility model @edit owner */
export interface Order extends Base {
  /** How many. @integer @minimum 1 @maximum 9 @default 2 */ count?: number;
  /** @default "é" */ size: "é" | "m" | null;
  pair: readonly [1, true], more: Record<string, Array<{ "a b": unknown }>>;
}
/** @convert order */ export function c(old: any): Order { return old.value }
/**
 * Prices it.
 * @managed price
 * @expose model, Workbench
 * @needs read, model
 */
export const price = async (order: Order): Promise<(string | null)[]> => [order.size];
/** @managed p @pure */ export function p(_: {}): void {}"#;

#[test]
fn spoiled_source_builds_or_is_refused_at_a_place_in_it() {
    let limits = Limits { memory_bytes: 64 << 20, time: Duration::from_secs(2) };
    let files = |text: &str| source(&[("a.ts", text), ("b.ts", "export interface Base { tags?: string[] }")]);
    let samples = [
        DENSE,
        include_str!("../../../../programs/examples/tally.ts"),
        include_str!("../../../../programs/examples/words.ts"),
    ];
    samples.iter().for_each(|sample| drop(build(&files(sample), limits, &mut Vec::new()).unwrap()));

    fuzz::each_text(&samples, 900, |text| match build(&files(text), limits, &mut Vec::new()) {
        Ok(program) => {
            assert!(program.manifest.functions.iter().all(|function| function.input["type"] == "object"))
        }
        Err(diagnostics) => {
            assert!(!diagnostics.is_empty());
            for it in diagnostics {
                // That is what a panic becomes.
                assert!(!it.message.contains("The compiler failed"), "{it}");
                assert!(
                    (1..=text.split('\n').count()).contains(&(it.line as usize)) && it.column > 0,
                    "{it}"
                );
            }
        }
    });
}
