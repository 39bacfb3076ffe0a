use std::time::Duration;

use abide_script::{Limits, Program, build, run};
use serde_json::json;

use crate::source;

const LIMITS: Limits = Limits { memory_bytes: 64 << 20, time: Duration::from_secs(60) };

fn built(files: &[(&str, &str)]) -> Result<Program, String> {
    build(&source(files), LIMITS, &mut Vec::new()).map_err(|diagnostics| diagnostics[0].to_string())
}

#[test]
fn types_and_code_come_from_other_modules() {
    let entry = r#"import { twice, type Order } from "./lib/shared.js";
/**
 * Prices an order.
 * @managed price
 * @expose model, Workbench
 */
export const price = async (order: Order): Promise<number | null> => twice(order.count);"#;
    let shared = r#"interface Base { tags?: readonly string[] }
export interface Order extends Base {
  /** How many. @integer @minimum 1 */
  count: number;
  /** @default "s" */
  size: "s" | "m";
}
export const twice = (n: number) => 2 * n;"#;

    let program = built(&[("a.ts", entry), ("lib/shared.ts", shared)]).unwrap();

    let function = &program.manifest.functions[0];
    let properties = json!({
        "tags": { "type": "array", "items": { "type": "string" } },
        "count": { "type": "integer", "description": "How many.", "minimum": 1 },
        "size": { "type": "string", "enum": ["s", "m"], "default": "s" },
    });
    assert_eq!(
        function.input,
        json!({ "type": "object", "properties": properties, "required": ["count"], "additionalProperties": false })
    );
    assert_eq!(function.output, json!({ "anyOf": [{ "type": "number" }, { "type": "null" }] }));
    assert_eq!(
        (&*function.description, json!(function.surfaces)),
        ("Prices an order.", json!(["model", "workbench"]))
    );
    let called = run(
        (&program, function.export.as_ref()),
        r#"{"count":4}"#,
        &[],
        |_, _| unreachable!(),
        LIMITS,
        Default::default(),
    );
    assert_eq!(called.unwrap(), "8");
}

#[test]
fn each_mistake_has_its_place() {
    let f = "export function f(input: {}) {}";
    let field =
        |tags, kind| format!("/** @managed a */ export function f(i: {{\n/** {tags} */ x: {kind} }}) {{}}");
    let doubling: String = (0..20).map(|n| format!("type T{} = [T{n}, T{n}];", n + 1)).collect();
    for (text, expected) in [
        (format!("/** @managed a\n * @exposed model */\n{f}"), "a.ts:2:4: Unknown tag @exposed"),
        (format!("/** @managed a @expose moon */ {f}"), "a.ts:1:16: @expose takes"),
        (format!("/** @managed a @pure @needs read */ {f}"), "a.ts:1:16: @pure contradicts"),
        (
            format!("/** @managed a */ {f}\n/** @managed a */ export function g() {{}}"),
            "a.ts:2:5: Duplicate id a",
        ),
        (format!("/** @expose model */ {f}"), "a.ts:1:5: @expose needs"),
        (format!("// @managed a\n{f}"), "a.ts:1:4: @managed is in the wrong place"),
        ("/** @managed a */ function f() {}".into(), "a.ts:1:5: @managed belongs before an exported"),
        ("/** @managed a */\nexport function f(i: { at: Date }) {}".into(), "a.ts:2:28: The type `Date`"),
        (
            "/** @managed a */\nexport function f(i: {}): () => void {}".into(),
            "a.ts:2:27: The type `() => void`",
        ),
        (
            "/** @managed a */\nexport function f(a: string) {}".into(),
            "a.ts:2:18: A managed function takes one",
        ),
        ("type A = { a: A };\n/** @managed a */ export function f(i: A) {}".into(), "refers to itself"),
        (
            format!("type T0 = 1; {doubling} /** @managed a */ export function f(i: {{ t: T7 }}): T20 {{}}"),
            "too large",
        ),
        (
            "/** @managed a */\nexport function f(i: {}) { return fetch('x'); }".into(),
            "a.ts:2:35: There is no `fetch`",
        ),
        (format!("/** @managed a */ {f}\nthrow new Error('no');"), "a.ts:2:"),
        (format!("import {{ x }} from '../x';\n/** @managed a */ {f}"), "a.ts:1:1: A program cannot import"),
        (
            format!("\nimport {{ gone }} from './b'; gone();\n/** @managed a */ {f}"),
            "a.ts:2:1: That file exports no `gone`",
        ),
        (format!("import './a';\n/** @managed a */ {f}"), "a.ts:1:1: These files import each other"),
        (
            format!("/** @state s @visibility private @edit owner */ type S = 1; /** @managed a */ {f}"),
            "a.ts:1:34: `@edit owner` contradicts",
        ),
        (format!("/** @convert s */ {f}"), "a.ts:1:5: No `@state s`"),
        (
            format!("/** @manged b */ export function g() {{}}\n/** @managed a */ {f}"),
            "a.ts:1:5: Unknown tag @manged",
        ),
        (
            format!("/** @scope mind */ type S = 1; /** @managed a */ {f}"),
            "a.ts:1:5: @scope needs `@state KEY`",
        ),
        (format!("/** @managed a */ {f}\nexport default f;"), "a.ts:2:1: A default export replaces"),
        ("\nexport default { step() {} };".into(), "a.ts:2:1: The default export is no function"),
        (field("@minimum 1 @default 0", "number"), "a.ts:2:16: This @default contradicts"),
        (field("@default 1.5 @integer", "number"), "a.ts:2:5: This @default contradicts"),
        (field("@default [1]", "string[]"), "a.ts:2:5: This @default contradicts"),
        (field("@minimum 2 @maximum 1", "number"), "a.ts:2:16: This @maximum contradicts"),
    ] {
        let message = built(&[("a.ts", &text), ("b.ts", "export const here = 1;")]).map(drop).unwrap_err();
        assert!(message.contains(expected), "{text}: {message}");
    }
}

#[test]
fn comments_and_types_are_read_as_people_write_them() {
    let entry = r#"import type { Ask } from "./types";
/**
 * Tells @dana. @managed tell
 * @needs read,
 *   write
 * It is brief.
 * @param input see @lee
 *   and others
 */
/* eslint-disable */
export function tell(input: Ask) {}"#;
    let ask = r#"export type * from "./types";
interface Inner {
  /** @minimum 1 @integer @default null */
  limit: number | null;
  note: string | undefined;
  /**
   * @default ["a",
   *   "b"
   * ]
   */
  tags: string[];
}
export type { Inner as Ask };"#;

    let program = built(&[("a.ts", entry), ("types.ts", "export * from './ask';"), ("ask.ts", ask)]).unwrap();

    let function = &program.manifest.functions[0];
    assert_eq!(
        (&*function.description, json!(function.needs)),
        ("Tells @dana. It is brief.", json!(["read", "write"]))
    );
    let properties = json!({
        "limit": { "anyOf": [{ "type": "integer", "minimum": 1 }, { "type": "null" }], "default": null },
        "note": { "type": "string" },
        "tags": { "type": "array", "items": { "type": "string" }, "default": ["a", "b"] },
    });
    assert_eq!((&function.input["properties"], &function.input["required"]), (&properties, &json!([])));
}

#[test]
fn a_failed_build_names_only_the_checks_that_ran() {
    for (text, ran) in [
        ("export default (", "syntax"),
        ("import './gone';", "syntax imports"),
        ("/** @managed */ export function f() {}", "syntax imports descriptors"),
        ("export default 1;", "syntax imports descriptors loading"),
    ] {
        let mut checks = Vec::new();
        assert!(build(&source(&[("a.ts", text)]), LIMITS, &mut checks).is_err());
        assert_eq!(checks.join(" "), ran);
    }
}
