//! Nothing held out is learnt from, and nothing vulnerable is used as benign.

use serde_json::{Value, json};

use super::{RUN, added_rows, named, report, sandbox, truthful};
use crate::sandbox::{Sandbox, benign, guarded, unguarded, vulnerable, with};

fn removed(sandbox: &Sandbox, set: &str) -> Value {
    named(&report(sandbox)["data"], "set", set)["removed"].clone()
}

fn mentions(rows: &[Value], number: usize) -> bool {
    rows.iter().any(|row| row.to_string().contains(&format!("items_{number}[")))
}

#[test]
fn a_test_row_planted_in_the_donors_is_removed() {
    let sandbox = sandbox("donors = 'pairs.jsonl'\nseeds = 1\nsizes = [50]\n[arms.pattern]");
    let pair = |number| with(vulnerable(number), json!({ "func_after": guarded(number) }));
    let disguised = unguarded(204).replace("at", "place").replace("get_204", "other");
    let planted = [pair(201), with(vulnerable(999), json!({ "func": disguised })), pair(102)];
    sandbox.write_rows("pairs.jsonl", &(500..512).map(pair).chain(planted).collect::<Vec<_>>());
    sandbox.run(RUN);

    assert_eq!(removed(&sandbox, "donors"), json!({ "excluded_copy": 2, "excluded_near_copy": 1 }));
    assert_eq!(report(&sandbox)["patterns"]["pairs"], 12);
    let rows = added_rows(&sandbox);
    assert!(mentions(&rows, 500) && ![201, 204, 102].iter().any(|&it| mentions(&rows, it)));
}

#[test]
fn the_training_and_validation_sets_lose_their_overlap() {
    let sandbox = sandbox("seeds = 1");
    let short = |comment: &str| json!({ "func": format!("int one(void) {{ {comment} return 1; }}"), "target": 0 });
    let in_commit = |row| with(row, json!({ "commit_id": "abc1234def" }));
    let train = [benign(200), benign(100), short("/* ours */"), in_commit(benign(40))];
    sandbox.write_rows("train.jsonl", &[&truthful(0..30), &train[..]].concat());
    sandbox.write_rows("valid.jsonl", &[truthful(100..130), vec![benign(202)]].concat());
    let test = [short("/* theirs */"), in_commit(benign(299))];
    sandbox.write_rows("test.jsonl", &[&truthful(200..290), &test[..]].concat()).run(RUN);

    assert_eq!(removed(&sandbox, "train"), json!({ "excluded_commit": 1, "excluded_copy": 3 }));
    assert_eq!(removed(&sandbox, "valid"), json!({ "excluded_copy": 1 }));
}

#[test]
fn ready_made_rows_go_if_their_parents_are_held_out_or_near_it() {
    let sandbox = sandbox("seeds = 1\ncontrols = []\n[arms.theirs]\nrows = 'theirs.jsonl'");
    let near = json!({ "idx": 50, "func": guarded(202).replace("get_202", "/* old */ alias"), "target": 0 });
    let hosts = [benign(200), near.clone(), benign(700)];
    sandbox
        .write_rows("hosts.jsonl", &hosts)
        .run("augment hosts.jsonl -n all --new-only -o made.jsonl");
    // Only `origin` now ties each row to its parent.
    let unlike = |(row, number): (Value, _)| {
        with(row, json!({ "func": unguarded(number), "func_after": null }))
    };
    let rows: Vec<_> = sandbox.rows("made.jsonl").into_iter().zip(800..).map(unlike).collect();
    sandbox.write_rows("theirs.jsonl", &rows);
    sandbox.write_rows("train.jsonl", &[truthful(0..30), vec![near]].concat()).run(RUN);

    assert_eq!(removed(&sandbox, "arm theirs"), json!({ "excluded_parent": 2 }));
    assert_eq!(added_rows(&sandbox).len(), 1);
}

#[test]
fn balance_rows_are_benign_everywhere_unseen_and_not_held_out() {
    let sandbox = sandbox(
        "donors = 'donors.jsonl'\nbalance = 'pool.jsonl'\nseeds = 1\ncontrols = []\n[arms.real]\nrows = 'flaws.jsonl'",
    );
    let unfit = [benign(200), benign(0), benign(650), vulnerable(660)];
    sandbox.write_rows("pool.jsonl", &(600..604).map(benign).chain(unfit).collect::<Vec<_>>());
    sandbox.write_rows("donors.jsonl", &[with(benign(650), json!({ "target": 1 }))]);
    sandbox.write_rows("flaws.jsonl", &(700..706).map(vulnerable).collect::<Vec<_>>()).run(RUN);

    let addition = &report(&sandbox)["additions"][0];
    assert_eq!([&addition["balance_wanted"], &addition["balance_added"]], [6, 4]);
    let benign: Vec<_> =
        added_rows(&sandbox).into_iter().filter(|row| row["target"] == 0).collect();
    assert!(benign.len() == 4 && (600..604).all(|number| mentions(&benign, number)));
}

#[test]
fn layout_is_normalised_unless_that_is_turned_off() {
    let results = |plan: &str| {
        let sandbox = sandbox(plan);
        let mut test = truthful(200..290);
        for row in test.iter_mut().filter(|row| row["target"] == 1) {
            row["func"] =
                format!("/* {} */{}", "long ".repeat(40), row["func"].as_str().unwrap()).into();
        }
        sandbox.write_rows("test.jsonl", &test).run(RUN);
        super::line(&report(&sandbox), "length alone")["metrics"]["roc_auc"].clone()
    };
    assert_eq!([results("seeds = 1"), results("seeds = 1\nnormalize-layout = false")], [0.0, 1.0]);
}
