//! Which commits count as fixes.

use serde_json::json;

use super::history::{History, flaws, source};
use crate::sandbox::{guarded, unguarded};

fn boxes() -> History {
    History::new(&[("box.c", &source(&[]))])
}

#[test]
fn every_advisory_without_rows_has_its_reason() {
    let history = boxes();
    let commits = [
        history.commit("Comment", &[("box.c", &(source(&[]) + "// note")), ("README", "a")]),
        history.commit("Test", &[("test/a.c", &guarded(9))]),
        history.commit("Check both", &[("box.c", &source(&[0, 1]))]),
        history.commit("Check", &[("box.c", &source(&[0, 1, 2]))]),
        "0123456789abcdef".to_owned(),
    ];
    history.list(&commits.each_ref().map(String::as_str));
    let short = |project| format!("https://git.example/{project}/commit/{}", &commits[3][..7]);
    let more = [
        json!({ "cve": "CVE-2-0", "commit_url": null }),
        json!({ "cve": "CVE-2-1", "commit_url": short("another") }),
        json!({ "cve": "CVE-2-2", "commit_url": short("demo") }),
    ];
    history.sandbox.write_rows("more.jsonl", &more);
    let rows = history.mine("demo --advisories fixes.jsonl --advisories more.jsonl");
    assert_eq!(flaws(&rows, &["func_name", "cve"]), ["get_2 CVE-1-3, CVE-2-2"]);
    assert_eq!(
        history.missed(),
        [
            "CVE-1-0 no_function_changed",
            "CVE-1-1 only_tests_changed",
            "CVE-1-2 ambiguous_change",
            "CVE-1-4 commit_not_in_clone",
            "CVE-2-0 no_commit_link",
            "CVE-2-1 ambiguous_hash",
        ]
    );
}

#[test]
fn a_sweep_or_a_huge_file_leaves_its_commit_out() {
    let history = boxes();
    (0..501).for_each(|number| _ = history.sandbox.write(&format!("demo/{number}.c"), ""));
    let sweep = history.commit("Import", &[("box.c", &source(&[0]))]);
    let huge =
        history.commit("Add", &[("box.c", &source(&[0, 1])), ("table.h", &" ".repeat(65 << 20))]);
    let fix = history.commit("Check", &[("box.c", &source(&[0, 1, 2]))]);
    assert_eq!(flaws(&history.mine_commits(&[&sweep, &huge, &fix]), &["func_name"]), ["get_2"]);
    assert_eq!(history.missed(), ["CVE-1-0 too_large", "CVE-1-1 too_large"]);
}

#[test]
fn messages_are_weaker_evidence_and_stand_in_for_the_description() {
    let history = boxes();
    let linked = history.commit("Check, as for CVE-2019-9", &[("box.c", &source(&[0]))]);
    history.commit("Fix cve-2020-7 in get_1", &[("box.c", &source(&[0, 1, 2]))]);
    history.commit("Check\n\nSEC-12: overflow", &[("box.c", &source(&[0, 1, 2, 3]))]);
    history.list(&[&linked]);
    let rows = history.mine("demo --advisories fixes.jsonl --from-messages --grep ^SEC-[0-9]+");
    assert_eq!(
        flaws(&rows, &["func_name", "evidence", "cve"]),
        ["get_0 advisory CVE-1-0", "get_1 message CVE-2020-7", "get_3 grep"]
    );
    assert_eq!(flaws(&rows, &["cve_desc"])[2], "Check\n\nSEC-12: overflow");
}

#[test]
fn a_merge_counts_if_it_is_linked_but_not_for_its_message() {
    let history = boxes();
    history.git("switch -c topic");
    history.commit("Check for CVE-1-0", &[("box.c", &source(&[0]))]);
    history.git("switch main");
    history.commit("Add", &[("other.c", &unguarded(9))]);
    let merge = history.advance("merge topic -m CVE-9-9");
    let columns = ["func_name", "cve", "evidence"];
    assert_eq!(flaws(&history.mine_commits(&[&merge]), &columns), ["get_0 CVE-1-0 advisory"]);
    assert_eq!(flaws(&history.mine("demo --from-messages"), &columns), ["get_0 CVE-1-0 message"]);
}

#[test]
fn a_reverted_fix_and_its_revert_give_nothing_until_it_is_put_back() {
    let history = boxes();
    history.commit("Fix CVE-1-0", &[("box.c", &source(&[0]))]);
    history.commit("Fix CVE-1-1", &[("box.c", &source(&[0, 3]))]);
    history.advance("revert --no-edit HEAD");
    assert_eq!(flaws(&history.mine("demo --from-messages"), &["func_name"]), ["get_0"]);
    assert_eq!(history.missed(), ["CVE-1-1 reverted"]);
    history.advance("revert --no-edit HEAD");
    assert_eq!(flaws(&history.mine("demo --from-messages"), &["func_name"]), ["get_0", "get_3"]);
}

#[test]
fn the_revert_of_a_flaw_is_a_fix() {
    let history = History::new(&[("box.c", &source(&[0]))]);
    history.commit("Go faster", &[("box.c", &source(&[]))]);
    let fix = history.advance("revert --no-edit HEAD");
    assert_eq!(flaws(&history.mine_commits(&[&fix]), &["func"]), [unguarded(0).trim()]);
}

#[test]
fn a_cherry_pick_counts_once_even_onto_other_code() {
    let history = boxes();
    let fix = history.commit("Check", &[("box.c", &source(&[0]))]);
    history.git("switch -c stable HEAD~");
    history.commit("Rename", &[("box.c", &source(&[]).replace("int get_0", "long get_0"))]);
    let pick = history.advance(&format!("cherry-pick {fix}"));
    let rows = history.mine_commits(&[&pick, &fix]);
    assert_eq!(
        flaws(&rows, &["commit_id", "cve", "fixed_again"]),
        [format!("{fix} CVE-1-0, CVE-1-1 false")]
    );
    assert_eq!(history.missed(), [""; 0]);
}

#[test]
fn each_commit_of_one_cve_is_labelled_by_itself() {
    let history = boxes();
    history.commit("Fix CVE-1-0", &[("box.c", &source(&[0]))]);
    history.commit("Fix CVE-1-0", &[("box.c", &source(&[0, 1]))]);
    let rows = history.mine("demo --from-messages");
    assert_eq!(flaws(&rows, &["func_name", "cve"]), ["get_0 CVE-1-0", "get_1 CVE-1-0"]);
}
