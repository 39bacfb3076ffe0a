//! A stop ends what is in flight, and nothing follows it.

use super::*;

#[test]
fn a_stop_ends_a_streaming_call_and_keeps_what_was_shown() {
    let hung_up = Gate::default();
    let site = Site::with(model::script([unfinished("So far").hang(&hung_up)]));
    let run = site.say("go");
    site.shown(&run, "So far");

    let control = site.json(&["stop", &run]);

    hung_up.wait();
    let times = ["requested", "stopped", "cleaned"].map(|fact| control[fact].as_i64().unwrap());
    assert!(times.is_sorted(), "{control}");
    let rounds = site.rounds(&*run);
    assert_eq!(rounds["closing"]["completion"], "stopped");
    assert_eq!(
        (&rounds["turns"][0]["said"], &rounds["turns"][0]["estimated"]),
        (&json!("So far"), &json!(true))
    );
    assert_eq!(site.status()["budgets"]["limits"][1]["reserved"], 0);
    assert_eq!(site.model.requests().len(), 1);
}

#[test]
fn a_stop_ends_a_retry_wait() {
    let busy = model::error(429, "busy").header("retry-after", "50");
    let mut site = Site::with(model::script([busy, model::say("Next.")]));
    let run = site.say("go");
    site.held(&run, |held| held["retry"].is_object());

    site.ok(&["stop", &run]);
    site.restart();

    assert_eq!(site.lines("model_failed")[0]["retry_at"], Value::Null);
    assert_eq!(site.closing(&run)["completion"], "stopped");
    assert_eq!(site.reply("again"), "Next.");
}

#[test]
fn a_stop_with_no_host_starts_none_and_holds_when_one_comes() {
    let mut site = Site::new();
    let (run, _) = site.hanging();
    site.kill();

    site.ok(&["stop", &run]);

    assert!(!site.path.join("host.json").exists());
    site.restart();
    assert_eq!(site.closing(&run)["completion"], "stopped");
    assert_eq!((site.reply("hi"), site.model.requests().len()), ("hi".into(), 2));
}

#[test]
fn stop_everything_ends_every_run_and_refuses_more_until_it_is_lifted() {
    let site = Site::new();
    let runs = [site.hanging().0, site.hanging().0, site.say(&post(&site.model.origin, "x"))];
    site.approval(&runs[2]);

    let block = text(&site.json(&["stop", "--all"])["id"]);

    assert_eq!(runs.map(|run| site.closing(&run)["completion"].take()), ["stopped"; 3]);
    assert_eq!(site.status()["approvals"], json!([]));
    assert_has(&site.fails(&["ask", "hi"]), &format!("abide control lift {block}"));
    assert_has(&site.fails(&["model", "test"]), "block");
    assert_eq!(site.model.requests().len(), 3);
    site.ok(&["control", "lift", &block]);
    assert_eq!(site.reply("hi"), "hi");
}

#[test]
fn a_stop_of_what_does_not_exist_says_so() {
    let site = Site::new();
    let (run, operation) = site.hanging();

    assert_has(&site.fails(&["stop", "run_none"]), "There is no run");
    assert_has(&site.fails(&["control", "abort", &format!("{operation}#2")]), "no attempt 2");
    assert_has(&site.fails(&["control", "abort", "nobody"]), "an agent, a mind");
    assert_eq!(site.rounds(run)["closing"], Value::Null);
}

#[cfg(target_os = "linux")]
mod on_linux {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};

    use super::*;

    /// The descendants hold a lock for as long as any of them lives.
    fn lingering(site: &Site) -> (String, std::fs::File) {
        let run = site.say(&exec(
            "exec 9>lock; flock 9; trap '' TERM; (setsid sh -c 'setsid sleep 600 & sleep 600' &); echo ready; sleep 600",
        ));
        site.shown(&run, "ready");
        let lock = std::fs::File::open(site.workspace.join("lock")).unwrap();
        assert!(lock.try_lock().is_err());
        (run, lock)
    }

    fn descendants_end_with_a_stop(environment: &str) {
        let site = Site::new();
        site.set("isolation.environment", environment);
        let (run, lock) = lingering(&site);

        site.ok(&["stop", &run]);

        lock.try_lock().unwrap();
        assert_eq!(site.rounds(run)["turns"][0]["calls"][0]["code"], "E_CANCELLED");
        assert_eq!((site.reply("hi"), site.model.requests().len()), ("hi".into(), 2));
    }

    #[test]
    fn a_stop_ends_detached_descendants_that_ignore_sigterm() {
        descendants_end_with_a_stop("builtin");
    }

    #[test]
    #[ignore = "needs bubblewrap"]
    fn a_stop_ends_detached_descendants_in_bubblewrap() {
        descendants_end_with_a_stop("bubblewrap");
    }

    #[test]
    fn the_death_of_the_host_ends_them_too() {
        let mut site = Site::new();
        let (_, lock) = lingering(&site);

        site.kill();

        lock.lock().unwrap();
    }

    /// A limit on the size of its files makes each write of the host fail, as a full disk does.
    #[test]
    fn a_stop_works_when_nothing_can_be_written_and_is_recorded_later() {
        let hung_up = Gate::default();
        let model = model::script([unfinished("So far").hang(&hung_up), model::say("Back.")]);
        let home = crate::home(&model);
        let mut serve = std::process::Command::new("sh");
        serve.args(["-c", r#"trap '' XFSZ; exec "$0" serve 2>/dev/null"#, env!("CARGO_BIN_EXE_abide")]);
        serve.env("ABIDE_HOME", &home.path).stdout(std::process::Stdio::piped());
        let site = Site { host: home.start(serve), home, model };
        let allow = |current| {
            let limit = Rlimit { current, ..rustix::process::getrlimit(Resource::Fsize) };
            prlimit(Some(Pid::from_child(&site.host.child)), Resource::Fsize, limit).unwrap()
        };
        let run = site.say("go");
        site.shown(&run, "So far");
        let before = allow(Some(0));

        assert_has(&site.fails(&["stop", &run]), "The stop has been signalled");
        hung_up.wait();
        site.fails(&["config", "set", "cache.seconds", "1"]);
        assert_eq!(site.query(json!("controls"))["controls"], json!([]));

        allow(before.current);
        assert_eq!(site.closing(&run)["completion"], "stopped");
        let all = site.host.socket().until(&json!("controls"), |all| all["controls"][0]["cleaned"].is_i64());
        let [requested, stopped, accepted, cleaned] = ["requested", "stopped", "accepted", "cleaned"]
            .map(|fact| all["controls"][0][fact].as_i64().unwrap());
        assert!(requested <= stopped && stopped < accepted && accepted <= cleaned, "{all}");
        assert_eq!(site.reply("hi"), "Back.");
        site.ok(&["verify"]);
    }

    #[test]
    fn work_that_nobody_saw_end_is_not_shown_as_stopped() {
        let (site, over) = (Site::new(), Gate::default());
        let silence = over.clone();
        let web = Server::new(move |_| {
            silence.wait();
            page("")
        });
        site.grant(&["send", &web.origin]);
        let run = site.say(&post(&web.origin, "order"));
        web.request(0);

        assert_has(&site.ok(&["stop", &run]), "nobody saw");

        let control = &site.query(json!("controls"))["controls"][0];
        assert!(control["stopped"].is_null() && control["cleaned"].is_i64(), "{control}");
        assert_has(&site.ok(&["control", "list"]), "unknown");
        over.open();
    }
}
