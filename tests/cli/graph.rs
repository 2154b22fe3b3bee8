//! `vulsmith graph`.

use serde_json::json;

use crate::sandbox::{Sandbox, dataset};

#[test]
fn every_row_gets_a_graph_and_those_not_parsed_are_counted() {
    let sandbox = Sandbox::new();
    let function = "int f(int n)\n{\n    if (n)\n        g(n);\n}";
    let rows = [
        json!({ "idx": 7, "func": function, "target": 1 }),
        json!({ "idx": 8, "func": "a; b;", "target": 0 }),
    ];
    let summary = sandbox.write_rows("in.jsonl", &rows).run("graph in.jsonl -o graphs.jsonl");
    assert_eq!(
        (&summary["parsed"], &summary["not_parsed"]),
        (&json!(1), &json!({ "not_a_function": 1 }))
    );

    let graphs = sandbox.rows("graphs.jsonl");
    assert_eq!(graphs[0]["idx"], 7);
    assert_eq!(
        graphs[0]["kinds"],
        json!(["Function", "Parameter", "If", "Identifier", "Statement"])
    );
    assert_eq!(graphs[0]["lines"], json!([1, 1, 3, 3, 4]));
    assert_eq!(graphs[0]["tokens"][4], json!(["g", "(", "n", ")", ";"]));
    assert_eq!(graphs[0]["edges"]["data_flow"], json!([[1, 1], [3, 4]]));
    assert_eq!(graphs[1]["parsed"], false);
    assert!(sandbox.path("graphs.jsonl.manifest.json").exists());

    let finer = sandbox.run("graph in.jsonl -o graphs.jsonl --nodes tokens");
    assert!(finer["nodes"].as_u64() > summary["nodes"].as_u64());
}

#[test]
fn token_vectors_are_in_word2vec_format_and_the_same_on_any_number_of_threads() {
    let sandbox = Sandbox::new();
    sandbox.write_rows("in.jsonl", &dataset(5, 5));
    sandbox.run("graph in.jsonl -o a.jsonl --vectors a.txt --threads 1");
    sandbox.run("graph in.jsonl -o b.jsonl --vectors b.txt --threads 3");
    let vectors = sandbox.text("a.txt");
    assert_eq!(
        (&vectors, sandbox.text("a.jsonl")),
        (&sandbox.text("b.txt"), sandbox.text("b.jsonl"))
    );
    assert!(vectors.starts_with(&format!("{} 100\nint ", vectors.lines().count() - 1)));
    assert!(vectors.lines().skip(1).all(|line| line.split(' ').count() == 101));
}

#[test]
fn unsafe_outputs_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write_rows("in.jsonl", &dataset(1, 1));
    sandbox.assert_fails("graph in.jsonl -o graphs.csv", 2, ".jsonl");
    sandbox.assert_fails("graph in.jsonl -o out.jsonl --vectors in.jsonl", 2, "one of the inputs");
    sandbox.assert_fails("graph in.jsonl -o out.jsonl --vectors out.jsonl", 2, "the same file");
    assert_eq!(sandbox.file_names(), ["in.jsonl"]);
}
