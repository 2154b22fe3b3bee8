//! `train` and `predict`.

use serde_json::json;

use crate::sandbox::{Sandbox, benign, dataset, vulnerable};

#[test]
fn a_trained_model_tells_unseen_functions_apart() {
    let sandbox = Sandbox::new();
    sandbox.write_rows("train.jsonl", &dataset(200, 100));
    let test: Vec<_> = (1000..1010).map(benign).chain((1010..1020).map(vulnerable)).collect();
    sandbox.write_rows("test.jsonl", &test);
    let summary = sandbox.run("train train.jsonl -o fast.model");
    assert_eq!(summary["dropped"], json!({ "held_out_for_validation": 30 }));
    sandbox.run("predict fast.model test.jsonl -o test.txt");
    assert_eq!(sandbox.run("evaluate test.jsonl test.txt")["roc_auc"], 1.0);
}
