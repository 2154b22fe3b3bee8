//! `devign`, `reveal` and `transformer`, in `train`, `predict` and `experiment`.

use std::fs;

use serde_json::{Value, json};

use super::encoder;
use crate::sandbox::{Sandbox, dataset};

/// The planted rule: a function is vulnerable if it calls `strcpy`, on its line 4.
fn planted(number: usize) -> Value {
    let (is_vulnerable, own) = (number.is_multiple_of(2), 100 + number * 7919 % 900);
    let copy = if is_vulnerable { "strcpy ( n , box )" } else { "lock ( n , box )" };
    let func = format!("void f(char *n)\n{{\n    g({own}, {own});\n    {copy};\n    return;\n}}\n");
    json!({ "idx": number, "func": func, "target": u8::from(is_vulnerable) })
}

fn sandbox() -> Sandbox {
    let (sandbox, rows) = (Sandbox::new(), Vec::from_iter((0..68).map(planted)));
    sandbox.write_rows("train.jsonl", &rows[..40]).write_rows("valid.jsonl", &rows[40..48]);
    sandbox.write_rows("test.jsonl", &rows[48..]);
    sandbox
}

fn graph_network(kind: &str) -> String {
    format!("--detector {kind} --epochs 20 --patience 20 --batch-size 8 --learning-rate 0.0003")
}

fn transformer(name: &str) -> String {
    let schedule = "--epochs 20 --patience 20 --batch-size 8 --learning-rate 0.005";
    format!("--detector transformer --encoder {} {schedule}", encoder(name))
}

fn train(sandbox: &Sandbox, options: &str) -> Value {
    sandbox.run(&format!("train train.jsonl --valid valid.jsonl -o model {options}"))
}

fn predict(sandbox: &Sandbox, data: &str) -> Vec<Value> {
    sandbox.run(&format!("predict model {data} -o out.jsonl"));
    sandbox.rows("out.jsonl")
}

fn score(row: &Value) -> f64 {
    row["probability"].as_f64().unwrap()
}

/// Trains, and checks all that holds for every detector. Gives the predictions on unseen functions.
fn assert_learns(options: &str) -> Vec<Value> {
    let sandbox = sandbox();
    train(&sandbox, options);
    let predictions = predict(&sandbox, "test.jsonl");
    let (vulnerable, benign) = (predictions.iter().step_by(2), predictions[1..].iter().step_by(2));
    let gap = vulnerable.map(score).fold(1.0, f64::min) - benign.map(score).fold(0.0, f64::max);
    assert!(gap > 0.3, "{options}: {gap}");

    // A score depends neither on its neighbours nor on layout, and any text has one.
    let (deep, long) = ("{".repeat(999), format!("void f() {{ {} }}", "g(1);".repeat(700)));
    let flat = planted(48)["func"].as_str().unwrap().replace('\n', " /* </s> */ ");
    let rows =
        [&flat, "/* nothing */", "é </s> \"", &deep, &long].map(|func| json!({ "func": func }));
    let others = predict(sandbox.write_rows("odd.jsonl", &rows), "odd.jsonl");
    assert_eq!(score(&others[0]), score(&predictions[0]));
    assert!(others.len() == 5 && others.iter().all(|row| (0.0..=1.0).contains(&score(row))));
    predictions
}

#[test]
fn devign_learns_a_planted_rule() {
    assert_learns(&graph_network("devign"));
}

#[test]
fn reveal_learns_a_planted_rule_and_names_its_line() {
    assert_eq!(assert_learns(&graph_network("reveal"))[0]["lines"][0], 4);
}

#[test]
fn each_transformer_learns_a_planted_rule_and_names_its_line() {
    for name in ["bert", "roberta", "t5"] {
        assert_eq!(assert_learns(&transformer(name))[0]["lines"][0], 4, "{name}");
    }
}

#[test]
fn a_flaw_past_the_first_window_is_learnt_and_found() {
    let sandbox = sandbox();
    for name in ["train.jsonl", "valid.jsonl", "test.jsonl"] {
        let padding = "{\\n if (at >= SIZE) return -1; box->items[at] = 0; lock(box);";
        sandbox.write(name, sandbox.text(name).replace("{\\n", padding));
    }
    train(&sandbox, &(transformer("bert").replace(" 20", " 40") + " --window 20"));
    let predictions = predict(&sandbox, "test.jsonl");
    assert!(predictions.chunks(2).all(|pair| score(&pair[0]) > score(&pair[1]) + 0.3));
}

#[test]
fn class_weights_raise_scores_and_the_contrastive_loss_adds_to_the_loss() {
    let sandbox = sandbox();
    let briefly = format!(
        "--detector transformer --encoder {} --epochs 1 --learning-rate 0.01",
        encoder("bert")
    );
    let outcome = |options: &str| {
        let loss = train(&sandbox, &format!("{briefly}{options}"))["epochs"][0]["loss"].as_f64();
        (loss.unwrap(), predict(&sandbox, "test.jsonl").iter().map(score).sum::<f64>())
    };
    assert!(outcome(" --class-weight 40").1 > outcome(" --class-weight 0.025").1);
    assert!(outcome(" --contrastive 1").0 > outcome("").0 + 0.5);
}

#[test]
fn threads_and_checkpoints_do_not_change_the_model() {
    let sandbox = sandbox();
    let batch_of_shards = "--epochs 2 --batch-size 40";
    let transformer = format!("--detector transformer --encoder {} --contrastive 1", encoder("t5"));
    for detector in ["--detector reveal", &transformer] {
        let model = |options: &str| {
            let summary = train(&sandbox, &format!("{detector} {batch_of_shards} {options}"));
            (sandbox.bytes("model"), summary["epochs"].as_array().map_or(0, Vec::len))
        };
        let (unbroken, epochs) = model("--threads 1");
        assert!(model("--threads 3 --checkpoints saved") == (unbroken.clone(), epochs));
        assert!(model("--checkpoints saved") == (unbroken.clone(), 0));
        assert!(model("--checkpoints saved --seed 1").0 != unbroken);
    }
}

#[test]
fn damaged_checkpoints_and_models_are_refused() {
    let sandbox = sandbox();
    let options = transformer("bert") + " --checkpoints saved";
    train(&sandbox, &options);
    let checkpoint = fs::read_dir(sandbox.path("saved")).unwrap().next().unwrap().unwrap().path();
    for path in [checkpoint, sandbox.path("model")] {
        fs::write(&path, &fs::read(&path).unwrap()[..999]).unwrap();
    }
    sandbox.assert_fails("predict model test.jsonl -o out.txt", 2, "damaged");
    let again = format!("train train.jsonl --valid valid.jsonl -o other {options}");
    sandbox.assert_fails(&again, 2, "delete it to start again");
}

#[test]
fn divergence_is_an_error() {
    let command = "train train.jsonl -o model --detector devign --epochs 3 --class-weight 1e38";
    sandbox().assert_fails(command, 2, "diverged");
}

#[test]
fn every_detector_joins_an_experiment() {
    let (sandbox, rows) = (Sandbox::new(), dataset(18, 18));
    for (at, name) in ["train.jsonl", "valid.jsonl", "test.jsonl"].into_iter().enumerate() {
        sandbox.write_rows(name, &Vec::from_iter(rows[at..].iter().step_by(3).cloned()));
    }
    let encoder = concat!(env!("CARGO_MANIFEST_DIR"), "/crates/neural/tests/encoders/bert");
    let plan = format!(
        "train = 'train.jsonl'\nvalid = 'valid.jsonl'\ntest = 'test.jsonl'\nseeds = 2\nsizes = [2]\n\
         arms.rewrite = {{}}\ndetectors.devign.epochs = 1\ndetectors.reveal.epochs = 1\n\
         detectors.transformer = {{ epochs = 1, encoder = '{encoder}' }}\n"
    );
    sandbox.write("plan.toml", plan).run("experiment plan.toml -o out");
    let report: Value = serde_json::from_slice(&sandbox.bytes("out/report.json")).unwrap();
    let detectors = report["results"].as_array().unwrap().iter().map(|table| &table["detector"]);
    assert_eq!(Vec::from_iter(detectors), ["devign", "reveal", "transformer"]);
}
