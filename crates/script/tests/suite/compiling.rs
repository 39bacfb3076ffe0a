use abide_script::Program;
use kernel::Code;

use crate::compile;

fn refusal(source: &str) -> String {
    let failure = compile("a.ts", source).map(drop).unwrap_err();
    assert_eq!(failure.code, Code::Program);
    failure.message
}

#[test]
fn a_place_counts_characters_however_the_file_was_saved() {
    for clean in
        ["let a = 1;\n\nlet b = '😀é' + ;\n", "let a = 1;\n\nlet b = '😀é' + @d class {};\nexport default b"]
    {
        assert!(refusal(clean).starts_with("a.ts:3:16: "), "{}", refusal(clean));
        assert_eq!(refusal(&format!("\u{feff}{}", clean.replace('\n', "\r\n"))), refusal(clean));
    }
    assert_eq!(refusal("\u{feff}let = = 1"), refusal("let = = 1"));
}

#[test]
fn each_problem_has_a_line() {
    let message = refusal("let a, b;\nlet a;\nlet b;\nexport default 1");
    let places: Vec<_> = message.lines().map(|line| line.split(' ').next().unwrap()).collect();
    assert_eq!(places, ["a.ts:2:5:", "a.ts:3:5:"]);
}

#[test]
fn only_types_may_be_imported() {
    for import in [
        "import type { A } from 'x'",
        "import { type A } from 'x'",
        "export type { A } from 'x'",
        "export { type A } from 'x'",
        "type A = import('x').A",
    ] {
        compile("a.ts", &format!("{import};\nexport default () => 1")).unwrap();
    }
    for import in [
        "import 'x'",
        "import {} from 'x'",
        "import a from 'x'",
        "import { type A, b } from 'x'",
        "import a = require('x')",
        "export * from 'x'",
        "export { a } from 'x'",
        "import('x')",
    ] {
        let message = refusal(&format!("export default () => 1;\n  {import}"));
        assert!(message.starts_with("a.ts:2:3: A program cannot import"), "{import}: {message}");
    }
}

#[test]
fn a_default_export_is_required() {
    for source in ["", "export function step() {}", "export default interface A {}"] {
        assert!(refusal(source).starts_with("a.ts:1:1: There is no default export"), "{source}");
    }
    compile("a.ts", "function step() {}\nexport { step as default }").unwrap();
}

#[test]
fn compiling_evaluates_nothing_and_the_result_can_be_shared() {
    let program: Program = compile("a.ts", "throw 1; export default () => 1").unwrap();
    let _: &(dyn Send + Sync) = &program;
}

#[test]
fn a_large_source_is_refused() {
    assert!(refusal(&" ".repeat((256 << 10) + 1)).contains("larger than 256 KiB"));
}

#[test]
fn deep_nesting_is_refused() {
    for (start, open, middle, close) in [
        ("", "(", "1", ")"),
        ("", "[", "1", "]"),
        ("", "{", "", "}"),
        ("", "`${", "1", "}`"),
        ("", "a<", "1", ""),
        ("", "!", "1", ""),
        ("", "1+", "1", ""),
        ("", "a=", "1", ""),
        ("", "a=>", "1", ""),
        ("", "a?a:", "1", ""),
        ("", "new ", "a", ""),
        ("", "if(a)", ";", ""),
        ("", "", "a", ".a"),
        ("type A=", "A<", "1", ">"),
        ("type A=", "keyof ", "A", ""),
        ("type A=", "", "A", "[]"),
        ("namespace a", "", "", ".a"),
    ] {
        let levels = 250_000 / (open.len() + close.len());
        let end = if start.starts_with("namespace") { "{}" } else { "" };
        let message =
            refusal(&format!("{start}{}{middle}{}{end}", open.repeat(levels), close.repeat(levels)));
        assert!(message.contains(" deep; "), "{open}{close}: {message}");
    }
}

#[test]
fn nesting_that_makes_the_parser_backtrack_is_refused() {
    assert!(refusal(&format!("{}1{}", "f<{[".repeat(40), "]}".repeat(40))).contains("more than 12 deep"));
}

#[test]
fn comparisons_are_not_nesting() {
    let source = "if (a < b) { c = a < f(b); d = [a << 1, () => a < b]; }\n".repeat(500);
    compile("a.ts", &format!("{source} export default 1")).unwrap();
}

#[test]
fn a_bad_regular_expression_has_a_place() {
    assert!(refusal("export default 1;\nlet a = /(/").starts_with("a.ts:2:10: Invalid regular expression"));
}

#[test]
fn brackets_that_the_first_scan_misses_do_not_overflow_the_stack() {
    for (start, bracket) in
        [("", "("), ("", "["), ("", "{"), ("type A=", "("), ("type A=", "["), ("let ", "[")]
    {
        let hidden = format!("{}/*{}*/", bracket.repeat(100), ")".repeat(100));
        assert!(refusal(&format!("{start}{}", hidden.repeat(200))).starts_with("a.ts:1:"));
    }
}
