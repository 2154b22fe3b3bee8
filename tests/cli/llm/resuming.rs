//! The cache.

use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::sleep;
use std::time::Duration;

use super::*;

#[test]
fn a_killed_run_repeats_only_what_was_in_flight_and_writes_the_same_file() {
    static STALLS: AtomicBool = AtomicBool::new(true);
    let server = Server::start(|request| {
        while request.number >= 12 && STALLS.load(SeqCst) {
            sleep(Duration::from_millis(5));
        }
        // Some prompts never give a row, and replies arrive out of order.
        sleep(Duration::from_millis(request.number as u64 * 7 % 20));
        if request.prompt().contains("3(struct") {
            Answer::saying("No.")
        } else {
            Answer::code(&obedient(request))
        }
    });
    let (broken, unbroken, run) =
        (sandbox(40), sandbox(40), arguments("injection", &server, "-n 30 --concurrency 4"));
    let mut command = Command::new(env!("CARGO_BIN_EXE_vulsmith"));
    let mut child = command
        .current_dir(broken.path(""))
        .args(run.split(' '))
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while server.requests().len() < 12 + 4 && child.try_wait().unwrap().is_none() {
        sleep(Duration::from_millis(5));
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    STALLS.store(false, SeqCst);

    let (resumed, whole) = (broken.run(&run), unbroken.run(&run));
    assert_eq!(resumed["llm"]["cached_replies"], 12);
    assert_eq!(resumed["llm"]["replies"], whole["llm"]["replies"].as_u64().unwrap() - 12);
    for file in ["out.jsonl", "out.jsonl.rejected.jsonl"] {
        assert_eq!(broken.text(file), unbroken.text(file));
    }
}

#[test]
fn asking_for_more_pays_only_for_the_difference_and_another_temperature_pays_again() {
    let (sandbox, server) = (sandbox(20), obedient_server());
    for (options, total) in
        [("-n 5", 5), ("-n 8", 8), ("-n 8 --concurrency 1", 8), ("-n 2 --temperature 1", 10)]
    {
        sandbox.run(&arguments("injection", &server, options));
        assert_eq!(server.requests().len(), total, "{options}");
    }
}

#[test]
fn a_cache_that_cannot_be_read_is_left_alone() {
    let (sandbox, server) = (sandbox(1), obedient_server());
    let run = arguments("injection", &server, "-n 1");
    sandbox.run(&run);
    let later = rusqlite::Connection::open(sandbox.path("cache/replies.sqlite")).unwrap();
    later.pragma_update(None, "user_version", 99).unwrap();
    drop(later);
    sandbox.assert_fails(&run, 2, "a later version");
    sandbox.write("cache/replies.sqlite", "not a database").assert_fails(&run, 2, "replies.sqlite");
    assert_eq!(sandbox.text("cache/replies.sqlite"), "not a database");
}
