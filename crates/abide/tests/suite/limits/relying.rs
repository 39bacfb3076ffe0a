//! What a slow result relied on, and a write's precondition.

use super::*;

/// Reads four things, asks the model, and then saves the answer if the first file is still the same.
const PROGRAM: &str = r#"export default function (c: any, host: any) {
  const tool = (key: string, name: string, args: object) => ({ key, accept: true, tool: { name, args } });
  const of = (key: string) => c.inputs.find((input: any) => input.key === key);
  if (c.inFlight.length > 0) return { next: { wait: c.inFlight } };
  if (of("save")) return { outputs: [host.state("run", "told") + (of("save").failure?.code ?? "saved")], next: { finish: "done" } };
  if (of("slow")) {
    const { keys, revision } = host.state("run", "read");
    const told = of("slow").changed.map((it: any) => `${keys[it.operation]}=${(it.output?.text ?? it.failure.code).trim()};`).sort().join("");
    const save = tool("save", "write", { path: "a.txt", content: of("slow").reply.text, if_revision: revision });
    return { state: [{ scope: "run", key: "told", value: told }], requests: [save], next: { wait: ["save"] } };
  }
  if (of("file")) {
    const keys = Object.fromEntries(c.inputs.map((input: any) => [input.operation, input.key]));
    const slow = { key: "slow", reliesOn: Object.keys(keys), model: { instructions: "", blocks: [{ text: "Choose." }] } };
    return { state: [{ scope: "run", key: "read", value: { keys, revision: of("file").output.revision } }], requests: [slow], next: { wait: ["slow"] } };
  }
  const paths = { file: "a.txt", set: "offers", none: "veto.txt", same: "offers/1" };
  return { requests: Object.entries(paths).map(([key, path]) => tool(key, "read", { path })), next: { wait: Object.keys(paths) } };
}"#;

/// The run waits for its model when `meanwhile` is done.
fn reply_after(meanwhile: impl FnOnce(&mut Site)) -> (Site, String) {
    let go_on = Gate::default();
    let late = model::say("The first.").after(&go_on);
    let mut site = Site::with(model::serve(move |_| late.clone()));
    site.put("a.txt", "old");
    site.put("offers/1", "dear");
    site.adopt("main.ts", PROGRAM);
    let run = site.say("Go.");
    site.model.request(0);
    meanwhile(&mut site);
    go_on.open();
    let reply = site.reply_of(&run);
    (site, reply)
}

#[test]
fn with_nothing_changed_a_slow_result_is_acted_on() {
    let (site, reply) = reply_after(|_| ());

    assert_eq!((&*reply, site.file("a.txt").unwrap()), ("saved", "The first.".into()));
}

#[test]
fn a_program_is_told_of_a_new_revision_a_new_member_and_a_result_that_is_no_longer_empty() {
    let (site, reply) = reply_after(|site| {
        [("a.txt", "newer"), ("offers/2", "cheap"), ("veto.txt", "no")]
            .iter()
            .for_each(|(path, text)| site.put(path, text));
        site.restart();
    });

    assert_eq!(reply, "file=newer;none=no;set=1\n2;E_CONFLICT");
    assert_eq!(site.file("a.txt").unwrap(), "newer");
    assert_eq!(site.lines("model_returned").len(), 1, "the result is still kept");
}

#[test]
fn a_reading_that_is_no_longer_allowed_counts_as_changed() {
    let (_site, reply) = reply_after(|site| _ = site.grant(&["read", "--deny"]));

    assert_eq!(reply.matches("=E_NOT_ALLOWED;").count(), 4, "{reply}");
}

#[test]
fn a_function_writes_or_edits_only_at_the_revision_that_it_names() {
    let site = Site::new();
    let source = r#"/** @managed guarded @needs write, edit */
export function guarded(_: {}, host: any): string[] {
  const code = (tool: string, args: object) => { try { host.call(tool, { path: "a.txt", ...args }); return "done"; } catch (error: any) { return error.code; } };
  const { revision } = host.call("write", { path: "a.txt", content: "one", if_revision: "absent" });
  const edit = { old: "one", new: "one, two", if_revision: revision };
  return [code("write", { content: "x", if_revision: "absent" }), code("edit", edit), code("edit", edit)];
}"#;
    site.adopt("guarded.ts", source);

    assert_eq!(site.function("guarded", json!({})), json!(["E_CONFLICT", "done", "E_CONFLICT"]));
    assert_eq!(site.file("a.txt").unwrap(), "one, two");
    site.reply("Hello.");
    assert!(!site.model.request(0).text().contains("if_revision"));
}
