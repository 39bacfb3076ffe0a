use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use abide_script::{Limits, run};
use kernel::failure::Origin;
use kernel::{Code, Failure};
use serde_json::{Value, json};

use crate::compile;

const ROOMY: Limits = Limits { memory_bytes: 64 << 20, time: Duration::from_secs(60) };
const BRIEF: Limits = Limits { time: Duration::from_millis(50), ..ROOMY };

fn module(source: &str, limits: Limits) -> Result<Value, Failure> {
    let program = compile("a.ts", source).unwrap();
    let interrupt = Arc::new(AtomicBool::new(false));
    let flag = interrupt.clone();
    let host = move |name: &str, arguments: &str| {
        assert!(!flag.load(Ordering::Relaxed), "{name} was called after the interrupt");
        match name {
            "refuse" => return Err(Failure::new(Code::Denied, "Not today.")),
            "interrupt" => flag.store(true, Ordering::Relaxed),
            "slow" => thread::sleep(Duration::from_millis(600)),
            _ => {}
        }
        Ok(json!([name, serde_json::from_str::<Value>(arguments).unwrap()]).to_string())
    };
    let step = move || {
        run((&program, None), r#"{"n":2}"#, &["echo", "refuse", "interrupt", "slow"], host, limits, interrupt)
    };
    let text = thread::Builder::new().stack_size(2 << 20).spawn(step).unwrap().join().unwrap()?;
    Ok(serde_json::from_str(&text).unwrap())
}

fn step(body: &str, limits: Limits) -> Result<Value, Failure> {
    module(&format!("export default async function (input: any, host: any) {{ {body} }}"), limits)
}

#[track_caller]
fn fails(body: &str, limits: Limits, words: &str) {
    let failure = step(body, limits).unwrap_err();
    assert_eq!((failure.code, failure.origin), (Code::Program, Origin::Program));
    assert!(failure.message.contains(words), "{body}: {failure}");
}

#[test]
fn typescript_runs_with_its_input_and_host() {
    let source = "enum Kind { A = 5, B }
        class Box<T> { constructor(readonly value: T) {} }
        const base = await Promise.resolve(Kind.B);
        export default (input: { n: number }, host: any) => host.echo(new Box(base * input.n).value, 'é');";
    assert_eq!(module(source, ROOMY), Ok(json!(["echo", [12, "é"]])));
    assert_eq!(step("", ROOMY), Ok(Value::Null));
}

#[test]
fn a_host_failure_is_an_error_with_a_code() {
    let body = "try { host.refuse() } catch (e) { return [e instanceof Error, e.code, e.message] }";
    assert_eq!(step(body, ROOMY), Ok(json!([true, "E_DENIED", "Not today."])));
}

#[test]
fn the_vm_holds_the_language_and_nothing_else() {
    let body = "return [new Map([[1, 2]]).get(1), new Set('aa').size, new RegExp('b+').exec('abb')[0],
        new Date(0).toISOString(), new Uint8Array(3).length, String(2n ** 70n)]";
    let expected = json!([2, 1, "bb", "1970-01-01T00:00:00.000Z", 3, "1180591620717411303424"]);
    assert_eq!(step(body, ROOMY), Ok(expected));
    let body =
        "return ['console', 'setTimeout', 'fetch', 'require', 'std', 'os'].filter(n => n in globalThis)";
    assert_eq!(step(body, ROOMY), Ok(json!([])));
    fails("return eval('1')", ROOMY, "eval is not supported");
    fails("return new Function('return 1')()", ROOMY, "eval is not supported");
}

#[test]
fn nothing_survives_a_run() {
    let program = compile("a.ts", "let n = 0; export default () => [++n, globalThis.m ??= n, m++]").unwrap();
    for _ in 0..2 {
        let result = run((&program, None), "null", &[], |_, _| unreachable!(), ROOMY, Arc::default());
        assert_eq!(result.as_deref(), Ok("[1,1,1]"));
    }
}

#[test]
fn a_run_finds_the_language_as_it_was_whatever_the_last_one_did_on_whichever_thread() {
    let source = "const first = Math.random();
        export default function (input: number, host: any) {
          const found = [[1].map(String), typeof host.echo(), (globalThis as any).left, first, Math.random()];
          (globalThis as any).left = Array.from({ length: 20000 }, (_, n) => ({ ['key' + n]: [n] }));
          Promise.resolve().then(() => host.echo());
          for (const [owner, name] of [[host, 'echo'], [Math, 'random'], [Array.prototype, 'map']] as any) delete owner[name];
          const deep = (n: number): number => deep(n + 1) + 1;
          return input % 3 === 1 ? deep(0) : found;
        }";
    let (program, mut numbers) = (compile("a.ts", source).unwrap(), std::collections::BTreeSet::new());
    for input in 0..12 {
        let once = || {
            run((&program, None), &input.to_string(), &["echo"], |_, _| Ok("1".into()), ROOMY, Arc::default())
        };
        let ran = thread::scope(|scope| scope.spawn(once).join().unwrap());

        assert_eq!(ran.is_err(), input % 3 == 1, "{ran:?}");
        if let Ok(found) = ran.map(|text| serde_json::from_str::<Vec<Value>>(&text).unwrap()) {
            assert_eq!(found[..3], [json!(["1"]), json!("number"), Value::Null]);
            assert!(found[3..].iter().all(|number| numbers.insert(number.to_string())));
        }
    }
}

#[test]
fn lone_surrogates_become_replacement_characters() {
    let body = r"const s = ['😀'[0], '😀'[1], '😀', '\\ud800', '\0']; return [s, host.echo(s)[1][0]]";
    let expected = json!(["\u{fffd}", "\u{fffd}", "😀", "\\ud800", "\0"]);
    assert_eq!(step(body, ROOMY), Ok(json!([expected, expected])));
}

#[test]
fn a_throw_names_its_typescript_line() {
    let source =
        "interface A {\n  a: 1;\n}\n\nexport default () => {\n  // why\n  throw new Error('no\\nway');\n}";
    assert_eq!(module(source, ROOMY).unwrap_err().message, "The program failed at a.ts:7: Error: no way.");
    fails("\n\nhost.refuse()", ROOMY, "at a.ts:3: Error: Not today.");
    fails("throw { why: 1 }", ROOMY, r#"{"why":1}"#);
    fails("throw Symbol()", ROOMY, "no text");
}

#[test]
fn a_result_that_cannot_be_delivered_is_explained() {
    fails("return 'x'.repeat(8 << 20)", ROOMY, "the result is larger than 8 MiB");
    fails("const a = []; a.push(a); return a", ROOMY, "circular");
    fails("await new Promise(() => {})", ROOMY, "nothing will settle");
    assert!(module("export default 1", ROOMY).unwrap_err().message.contains("not a function"));
}

#[test]
fn endless_work_is_stopped() {
    for body in [
        "for (;;) {}",
        "for (;;) try { for (;;) {} } catch {} finally { continue }",
        "for (;;) await 1",
        "const f = () => Promise.resolve().then(f, f); f(); await new Promise(() => {})",
        "for (;;) try { new Promise(() => { for (;;) {} }) } catch {}",
        "for (;;) try { (async () => { for (;;) {} })() } catch {}",
        "for (;;) try { /(a+)+$/.test('a'.repeat(60) + 'b') } catch {}",
        "for (;;) try { 'ab'.repeat(4 << 20) } catch {}",
        "Error.prepareStackTrace = () => { for (;;) {} }; for (;;) try { null.a } catch {}",
        "const f = () => { try { f() } catch { f() } }; f()",
        "return { toJSON() { for (;;) {} } }",
        "throw { toJSON() { for (;;) {} } }",
    ] {
        fails(body, BRIEF, "more than 50ms");
    }
    assert!(module("for (;;) {} export default 1", BRIEF).unwrap_err().message.contains("50ms"));
}

#[test]
fn time_in_the_host_is_free() {
    let limits = Limits { time: Duration::from_millis(500), ..ROOMY };
    assert_eq!(step("host.slow(); return 1", limits), Ok(json!(1)));
}

#[test]
fn exhausted_memory_ends_the_run_even_if_it_is_caught() {
    for body in [
        "const a = []; for (;;) a.push({})",
        "let a; for (;;) try { for (;;) a = { a } } catch {}",
        "try { new Uint8Array(1 << 30) } catch { return 1 }",
        "JSON.parse('[' + '{},'.repeat(500000) + '1]')",
    ] {
        fails(body, Limits { memory_bytes: 4 << 20, ..ROOMY }, "its 4 MiB of memory");
    }
    fails("", Limits { memory_bytes: 0, ..ROOMY }, "of memory");
    let garbage = "for (let i = 0; i < 200; i++) new Uint8Array(1 << 20); return 1";
    assert_eq!(step(garbage, ROOMY), Ok(json!(1)));
}

#[test]
fn unbounded_recursion_is_stopped() {
    for body in [
        "const f = () => 1 + f(); f()",
        "const a = { toJSON: () => host.echo(a) }; host.echo(a)",
        "let a = []; for (let i = 0; i < 100000; i++) a = [a]; return a",
        "JSON.parse('['.repeat(100000))",
    ] {
        fails(body, ROOMY, "stack");
    }
}

#[test]
fn an_interrupt_cancels_and_no_host_call_follows() {
    for body in ["host.interrupt(); for (;;) try { host.echo() } catch {}", "host.interrupt(); return 1"] {
        assert_eq!(step(body, ROOMY).unwrap_err().code, Code::Cancelled);
    }
}
