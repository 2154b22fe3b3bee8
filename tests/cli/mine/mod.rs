//! What `mine` makes of a repository.

mod advisories;
mod commits;
mod functions;
mod history;

use itertools::Itertools;
use serde_json::json;

use self::history::{History, describe, source};
use crate::sandbox::{guarded, unguarded};

#[test]
fn a_fix_gives_its_function_before_and_after_and_the_rest_as_benign() {
    let history = History::new(&[("src/box.c", &source(&[])), ("other.c", &guarded(9))]);
    let fix = history.commit("Check", &[("src/box.c", &source(&[1]))]);
    let table = format!("commit,cve,cwe,description\n{fix},CVE-2020-1,125,Reads too far\n");
    history.sandbox.write("fixes.csv", table);
    let rows = history.mine("demo --advisories fixes.csv");
    assert_eq!(
        rows[0],
        json!({
            "idx": 0, "func": unguarded(1).trim(), "target": 1, "func_after": guarded(1).trim(),
            "project": "demo", "commit_id": fix, "commit_date": "2020-01-03T00:00:00Z",
            "evidence": "advisory", "cve": "CVE-2020-1", "cwe": ["CWE-125"], "cve_desc": "Reads too far",
            "file_name": "src/box.c", "func_name": "get_1", "fixed_again": false, "flaw_lines": [4],
            "label_rule": "one_func",
        })
    );
    assert_eq!(describe(&rows[1..], &["func_name", "target"]), ["get_0 0", "get_2 0", "get_3 0"]);
    assert!(history.sandbox.text("out.jsonl.manifest.json").contains("fixes.csv"));
}

#[test]
fn mined_rows_go_through_curate_learn_and_augment_on_any_thread_count() {
    let names = (0..20).map(|number| format!("f{number}.c")).collect_vec();
    let history = History::new(&[]);
    for (number, name) in names.iter().enumerate() {
        let file = |first: String| first + &guarded(100 + number);
        history.commit("Add", &[(name, &file(unguarded(number)))]);
        history.commit("Security: check", &[(name, &file(guarded(number)))]);
    }
    let rows = history.mine("demo --grep ^Security --threads 1");
    assert_eq!(history.mine("demo --grep ^Security --threads 3"), rows);
    let sandbox = &history.sandbox;
    assert_eq!(sandbox.run("curate out.jsonl -o set")["train"]["pairs"], 16);
    sandbox.run("learn set/train.jsonl --valid set/valid.jsonl -o my.model");
    let summary = sandbox
        .run("augment set/train.jsonl --model my.model --min-confidence 0 -n 5 -o more.jsonl");
    assert_eq!(summary["generated"], 5);
}

#[test]
fn bare_shallow_and_partial_clones_give_rows_or_the_reason() {
    let history = History::new(&[("box.c", &source(&[]))]);
    let fixes = [&[0][..], &[0, 1], &[0, 1, 2]]
        .map(|fixed| history.commit("Check", &[("box.c", &source(fixed))]));
    let rows = history.mine_commits(&fixes.each_ref().map(String::as_str));
    history.git("config uploadpack.allowFilter true");
    history.git("clone --bare . ../bare/demo.git");
    history.git("clone --no-local --depth 2 . ../shallow");
    history.git("clone --no-local --bare --filter=blob:none . ../partial");

    assert_eq!(history.mine("bare/demo.git demo --advisories fixes.jsonl"), rows);
    history.mine("shallow --advisories fixes.jsonl");
    assert_eq!(history.missed(), ["CVE-1-0 shallow_clone", "CVE-1-1 shallow_clone"]);
    history.sandbox.assert_fails(
        "mine partial --advisories fixes.jsonl -o out.jsonl",
        1,
        "no commit gave a row",
    );
    assert_eq!(history.missed()[2], "CVE-1-2 partial_clone");
}

#[test]
fn nothing_that_a_repository_configures_is_run() {
    let history =
        History::new(&[("box.c", &source(&[])), (".gitattributes", "*.c diff=x filter=x")]);
    let fix = history.commit("Check", &[("box.c", &source(&[1]))]);
    let run = format!("touch {}", history.sandbox.path("ran").display());
    let config = history.sandbox.text("demo/.git/config")
        + &format!(
            "[core]\nfsmonitor={run}\npager={run}\n[diff \"x\"]\ntextconv={run}\ncommand={run}\n[filter \"x\"]\nsmudge={run}\nclean={run}\n"
        );
    history.sandbox.write("demo/.git/config", config);
    assert_eq!(history.mine_commits(&[&fix]).len(), 4);
    assert!(!history.sandbox.path("ran").exists());
}

#[test]
fn bad_usage_is_named_and_writes_nothing() {
    let history = History::new(&[]);
    history.list(&["abcdef1"]);
    history.sandbox.write(
        "demo/.git/config",
        "[core]\nrepositoryformatversion=1\n[extensions]\nrefStorage=reftable\n",
    );
    for (arguments, message) in [
        ("demo -o out.jsonl", "--advisories"),
        ("absent --from-messages -o out.jsonl", "cannot read absent"),
        (". --from-messages -o out.jsonl", "does not appear to be a git repository"),
        ("demo --from-messages -o out.jsonl", "--ref-format=files"),
        ("demo --grep ( -o out.jsonl", "--grep: regex parse error"),
        ("demo --advisories fixes.jsonl -o fixes.jsonl", "one of the inputs"),
    ] {
        history.sandbox.assert_fails(&format!("mine {arguments}"), 2, message);
    }
    assert_eq!(history.sandbox.file_names(), ["demo", "fixes.jsonl", "message"]);
}
