use std::collections::BTreeMap;

use serde_json::{Value, json};
use testkit::{Gate, Socket, model};

use super::each;
use crate::home;

/// What a client that follows `docs/wire.md` knows of a run.
#[derive(Default)]
struct Known {
    turns: BTreeMap<u64, Value>,
    head: i64,
    closing: Value,
    draft: String,
}

impl Known {
    fn watch(&mut self, socket: &mut Socket, run: &str, enough: impl Fn(&Self) -> bool) {
        socket.send(&json!({ "watch": { "run": run, "after": self.head } }));
        self.until(socket, enough);
    }

    fn until(&mut self, socket: &mut Socket, enough: impl Fn(&Self) -> bool) {
        while !enough(self) {
            let push = socket.push();
            if let Some(turns) = push["rounds"]["turns"].as_array() {
                self.turns.extend(turns.iter().map(|turn| (turn["number"].as_u64().unwrap(), turn.clone())));
                (self.head, self.closing) =
                    (push["rounds"]["head"].as_i64().unwrap(), push["rounds"]["closing"].clone());
            } else if let Some(said) = push["draft"]["said"].as_str() {
                if push["draft"]["reset"] == true {
                    self.draft.clear();
                }
                self.draft += said;
            }
        }
    }

    fn is_closed(&self) -> bool {
        self.closing.is_object()
    }

    fn turns(&self) -> Value {
        self.turns.values().cloned().collect()
    }
}

#[test]
fn a_watcher_gets_a_reply_as_it_is_written_and_a_latecomer_gets_all_of_it() {
    let (second, end) = (Gate::default(), Gate::default());
    let piece = |text: &str| model::delta(json!({ "content": text }));
    let reply = model::stream().event(&piece("One, ")).wait(&second).event(&piece("two.")).wait(&end);
    let home = home(&model::script([model::finish(reply, "stop")]));
    let host = home.serve();
    let (mut socket, mut known) = (host.socket(), Known::default());
    let run = socket.say("Count.");

    known.watch(&mut socket, &run, |known| known.draft == "One, ");
    assert_eq!(each(&known.turns(), "returned"), [Value::Null]);
    second.open();
    known.until(&mut socket, |known| known.draft == "One, two.");
    Known::default().watch(&mut host.socket(), &run, |known| known.draft == "One, two.");
    end.open();
    known.until(&mut socket, Known::is_closed);

    assert_eq!(each(&known.turns(), "said"), ["One, two."]);
}

#[test]
fn a_client_that_reconnects_after_a_crash_of_the_host_misses_nothing() {
    let read = || model::call("read", json!({ "path": "none.txt" }));
    let hanging = model::stream().hang(&Gate::default());
    let model = model::script([read(), hanging, read(), read(), model::say("Done.")]);
    let home = home(&model);
    let host = home.serve();
    let (mut socket, mut known) = (host.socket(), Known::default());
    let run = socket.say("Go.");
    known.watch(&mut socket, &run, |known| known.turns.len() == 2);
    model.request(1);

    drop(host);
    let host = home.serve();
    let whole = host.socket().ended(&run);
    known.watch(&mut host.socket(), &run, Known::is_closed);

    assert_eq!((known.turns(), known.closing), (whole["turns"].clone(), whole["closing"].clone()));
    assert_eq!(each(&whole["turns"], "timing"), ["measured", "unmeasured", "measured", "measured"]);
}

#[test]
fn a_client_that_never_reads_holds_up_no_one_and_loses_nothing() {
    let (gate, long) = (Gate::default(), "word ".repeat(50_000));
    let model = model::script([model::say(&long), model::say("Later.").after(&gate), model::say("Other.")]);
    let home = home(&model);
    let host = home.serve();
    let mut other = host.socket();
    let big = other.say("Write a lot.");
    other.ended(&big);
    let (mut deaf, mut known) = (host.socket(), Known::default());
    let run = deaf.say("Wait.");
    known.watch(&mut deaf, &run, |known| known.turns.len() == 1);
    model.request(1);

    // The answers are far more than the system buffers for a socket.
    (0..64)
        .for_each(|id| deaf.send(&json!({ "query": { "id": id, "query": { "rounds": { "run": big } } } })));
    let another = other.say("Hello.");
    assert_eq!(other.ended(&another)["closing"]["reply"], "Other.");
    gate.open();
    let whole = other.ended(&run);

    known.until(&mut deaf, Known::is_closed);
    assert_eq!(known.turns(), whole["turns"]);
}

#[test]
fn a_retry_resets_the_draft() {
    let (broken, end) = (Gate::default(), Gate::default());
    let piece = |text: &str| model::stream().event(&model::delta(json!({ "content": text })));
    let replies = [piece("Wrong").wait(&broken).cut(), model::finish(piece("Right.").wait(&end), "stop")];
    let home = home(&model::script(replies));
    let host = home.serve();
    let (mut socket, mut known) = (host.socket(), Known::default());
    let run = socket.say("Answer.");
    known.watch(&mut socket, &run, |known| known.draft == "Wrong");

    broken.open();

    known.until(&mut socket, |known| known.draft.ends_with("Right."));
    assert_eq!(known.draft, "Right.");
    end.open();
    known.until(&mut socket, Known::is_closed);
    assert_eq!(known.closing["reply"], "Right.");
}
