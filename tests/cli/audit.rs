//! What `audit` finds, and that its advice works.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, benign, dataset, guarded, unguarded, vulnerable, with};

fn kinds(summary: &Value) -> Vec<&str> {
    summary["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["kind"].as_str().unwrap())
        .dedup()
        .collect()
}

/// Runs the command that the first finding gives.
fn follow_advice(sandbox: &Sandbox, summary: &Value) {
    sandbox.run(summary["findings"][0]["fix"].as_str().unwrap().trim_start_matches("vulsmith "));
}

#[test]
fn copies_conflicts_near_copies_and_broken_rows_are_counted_but_a_pair_is_not() {
    let sandbox = Sandbox::new();
    let row = |func: String, target: u8| json!({ "func": func, "target": target });
    let long = |last: &str| {
        format!("void f(int a) {{ {} {last} }}", (0..20).map(|n| format!("g{n}(a);")).join(" "))
    };
    sandbox.write_rows(
        "in.jsonl",
        &[
            row(guarded(0), 0),
            row(guarded(0).replace("    ", "\t"), 0),
            row(guarded(0), 1),
            row(guarded(1), 0),
            row(guarded(1).replace("get_1", "renamed"), 0),
            row(long(""), 1),
            row(long("h();"), 0),
            row(String::new(), 0),
            row("int f() {".into(), 0),
        ],
    );
    let summary = sandbox.run("audit in.jsonl");
    let counts =
        ["duplicates", "conflicts", "near_duplicates", "pairs", "broken", "unequal_braces"]
            .map(|name| &summary[name]);
    assert_eq!(json!(counts), json!([2, 1, 1, 1, 2, 1]));
    assert_eq!(kinds(&summary), ["conflicts", "duplicates", "near_duplicates", "broken"]);
}

#[test]
fn every_sort_of_leak_is_found_gated_and_mended() {
    let sandbox = Sandbox::new();
    let dated = |number, date: &str| with(benign(number), json!({ "commit_date": date }));
    sandbox.write_rows(
        "train.jsonl",
        &[
            benign(0),
            benign(1),
            with(benign(2), json!({ "commit_id": "abcdef123", "cve": "CVE-2020-1" })),
            dated(3, "2019-01-01"),
            dated(4, "2021-01-01"),
            vulnerable(5),
        ],
    );
    sandbox.write_rows(
        "test.jsonl",
        &[
            benign(0),
            with(benign(1), json!({ "func": guarded(1).replace("get_1", "renamed") })),
            with(benign(6), json!({ "commit_id": "ABCDEF1" })),
            with(benign(7), json!({ "cve": "CVE-2020-1" })),
            dated(8, "2020-01-01"),
        ],
    );
    let summary = sandbox.run("audit train.jsonl --test test.jsonl");
    let expected = json!({ "file": "test.jsonl", "rows": 5, "leaked": 1, "near_copies": 1, "shared_commits": 1, "shared_cves": 1, "newer_training_rows": 1 });
    assert_eq!(json!([summary["leaked"], summary["tests"]]), json!([1, [expected]]));
    for (gate, code) in [("leakage", 1), ("error", 1), ("warning", 1), ("duplicates,conflicts", 0)]
    {
        sandbox
            .command(&format!("audit train.jsonl --test test.jsonl --fail-on {gate}"))
            .assert()
            .code(code);
    }
    follow_advice(&sandbox, &summary);
    assert_eq!(kinds(&sandbox.run("audit held-out.jsonl --test test.jsonl")), ["time_travel"]);
}

#[test]
fn a_layout_that_gives_the_label_away_is_found_and_mended() {
    let sandbox = Sandbox::new();
    let row = |number: usize| {
        let func = if number.is_multiple_of(4) {
            guarded(number).replace("\n    ", "\n \t")
        } else {
            guarded(number)
        };
        json!({ "func": func, "target": number.is_multiple_of(2) })
    };
    let summary =
        sandbox.write_rows("in.jsonl", &(100..300).map(row).collect_vec()).run("audit in.jsonl");
    assert!(
        summary["findings"][0]["title"]
            .as_str()
            .unwrap()
            .contains("50.0% of vulnerable rows (50) and 0.0% of benign ones (0)")
    );
    assert_eq!(
        json!([summary["shortcuts"]["layout"], summary["shortcuts"]["braces"]]),
        json!([0.75, 0.5])
    );
    follow_advice(&sandbox, &summary);
    assert_eq!(sandbox.run("audit normalized.jsonl")["findings"], json!([]));
}

#[test]
fn data_stays_text_in_the_page_and_in_commands() {
    let sandbox = Sandbox::new();
    let hostile = with(
        benign(0),
        json!({ "func": unguarded(0) + "// <script>alert(1)</script>", "project": "<img src=x>" }),
    );
    let summary = sandbox
        .write_rows("a;b.jsonl", &[&dataset(1, 1)[..], &[hostile.clone(), hostile]].concat())
        .run("audit a;b.jsonl --html page.html");
    let page = sandbox.text("page.html");
    assert!(
        page.contains("&lt;script&gt;")
            && page.contains("&lt;img")
            && !page.contains("<script")
            && !page.contains("<img")
    );
    assert!(summary["findings"][0]["fix"].as_str().unwrap().contains(" 'a;b.jsonl' "));
}

#[test]
fn one_class_is_a_finding_but_no_rows_is_not() {
    let sandbox = Sandbox::new();
    sandbox.write_rows("benign.jsonl", &dataset(2, 0));
    sandbox.write_rows("python.jsonl", &[with(benign(0), json!({ "lang": "Python" }))]);
    assert_eq!(kinds(&sandbox.run("audit benign.jsonl")), ["balance"]);
    assert_eq!(sandbox.run("audit python.jsonl")["findings"], json!([]));
}
