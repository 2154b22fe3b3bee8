//! `--shard`.

use std::thread;

use super::{RUN, outputs, sandbox};

const PLAN: &str = "seeds = 3\nsizes = [4, 8]\narms.real.rows = 'real.jsonl'";

#[test]
fn shards_that_run_at_once_give_the_report_of_one_run() {
    let [whole, shared] = [(); 2].map(|()| sandbox(PLAN));
    whole.run(RUN);
    thread::scope(|scope| {
        for index in 0..3 {
            let shared = &shared;
            scope.spawn(move || shared.run(&format!("{RUN} --shard {index}/3")));
        }
    });
    assert_eq!(outputs(&shared), outputs(&whole));
}

#[test]
fn only_the_last_shard_writes_the_report() {
    let sandbox = sandbox(PLAN);
    let first = sandbox.run(&format!("{RUN} --shard 1/2"));
    assert_eq!((&first["trained_now"], &first["cells_left"]), (&7.into(), &8.into()));
    assert!(!sandbox.path("out/report.json").exists());
    assert_eq!(sandbox.run(&format!("{RUN} --shard 0/2"))["cells"], 15);
    assert!(sandbox.path("out/report.json").exists());
    sandbox.assert_fails(&format!("{RUN} --shard 2/2"), 2, "I from 0 to N-1");
}
