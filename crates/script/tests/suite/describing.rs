use std::time::Duration;

use abide_script::{Limits, Program, build, run};
use serde_json::json;

use crate::source;

const LIMITS: Limits = Limits { memory_bytes: 64 << 20, time: Duration::from_secs(60) };

fn built(files: &[(&str, &str)]) -> Result<Program, String> {
    build(&source(files), LIMITS).map_err(|diagnostics| diagnostics[0].to_string())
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
    ] {
        let message = built(&[("a.ts", &text), ("b.ts", "export const here = 1;")]).map(drop).unwrap_err();
        assert!(message.contains(expected), "{text}: {message}");
    }
}
