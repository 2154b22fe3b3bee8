//! Advisories, as they are published and as people save them.

use std::io::{Cursor, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::history::{History, flaws, source};

/// A history whose commits fix `get_0` to `get_3` in turn.
fn four_fixes() -> (History, [String; 4]) {
    let history = History::new(&[("box.c", &source(&[]))]);
    let fixed = [&[0][..], &[0, 1], &[0, 1, 2], &[0, 1, 2, 3]];
    let commits = fixed.map(|fixed| history.commit("Check", &[("box.c", &source(fixed))]));
    (history, commits)
}

fn link(commit: &str) -> Value {
    json!({ "url": format!("https://github.com/o/demo/commit/{commit}") })
}

fn nvd(name: &str, status: &str, commit: &str) -> Value {
    json!({ "vulnerabilities": [{ "cve": {
        "id": name, "vulnStatus": status, "references": [link(commit)],
        "descriptions": [{ "lang": "es", "value": "Lee" }, { "lang": "en", "value": "Reads" }],
        "weaknesses": [{ "description": [{ "value": "CWE-125" }, { "value": "NVD-CWE-Other" }] }],
    } }] })
}

fn osv(name: &str, introduced: &str, fixed: &str) -> Value {
    let range =
        json!({ "type": "GIT", "events": [{ "introduced": introduced }, { "fixed": fixed }] });
    json!({ "id": name, "details": "Writes", "affected": [{ "ranges": [range] }], "references": [link(introduced)] })
}

fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn each_format_gives_its_fix_and_not_the_commit_that_brought_the_flaw() {
    let (history, [introducing, a, b, c]) = four_fixes();
    let range = json!({ "versionType": "git", "status": "affected", "version": introducing, "lessThan": b });
    let cve_5 = json!({ "cveMetadata": { "cveId": "CVE-1-2" }, "containers": {
        "cna": { "affected": [{ "versions": [range] }], "descriptions": [{ "lang": "en", "value": "Frees" }] },
        "adp": [{ "references": [link(&introducing)], "problemTypes": [{ "descriptions": [{ "cweId": "CWE-416" }] }] }],
    } });
    let records = [nvd("CVE-1-1", "Analyzed", &a), cve_5, osv("OSV-1-3", &introducing, &c)];
    let [one, two, three] = records.each_ref().map(|record| format!("{record:#}").into_bytes());
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(&one).unwrap();
    let archive =
        zipped(&[("x/1.json", &one), ("2.json", &two), ("3.json", &three), ("README", b"?")]);
    let sandbox = &history.sandbox;
    sandbox.write("folder/1.json.gz", gzip.finish().unwrap()).write("folder/x/2.JSON", &two);
    sandbox.write("folder/3.json", &three).write("folder/delta.json", r#"{ "new": [] }"#);
    sandbox.write("all.zip", &archive).write("all.zip.zip", zipped(&[("cves.zip", &archive)]));
    sandbox.write_rows("all.jsonl", &records).write("all.json", json!(records).to_string());

    for path in ["folder", "all.zip", "all.zip.zip", "all.jsonl", "all.json"] {
        let rows = history.mine(&format!("demo --advisories {path}"));
        assert_eq!(
            flaws(&rows, &["func_name", "cve", "advisory", "cwe", "cve_desc"]),
            [
                r#"get_1 CVE-1-1 ["CWE-125"] Reads"#,
                r#"get_2 CVE-1-2 ["CWE-416"] Frees"#,
                "get_3 OSV-1-3 [] Writes"
            ],
            "{path}"
        );
    }
}

#[test]
fn rejected_records_and_releases_are_not_fixes() {
    let (history, [a, b, c, d]) = four_fixes();
    history.git(&format!("tag --annotate -m Release v1 {c}"));
    history.git(&format!("tag v2 {d}"));
    let mut withdrawn = osv("GHSA-1", "0", &b);
    (withdrawn["withdrawn"], withdrawn["aliases"]) =
        (json!("2020-01-01T00:00:00Z"), json!(["CVE-1-4"]));
    let records = [
        nvd("CVE-1-1", "Rejected", &a),
        withdrawn,
        osv("OSV-3", "0", &c),
        nvd("CVE-1-4", "Analyzed", &d),
    ];
    history.sandbox.write_rows("all.jsonl", &records);
    assert_eq!(flaws(&history.mine("demo --advisories all.jsonl"), &["func_name"]), ["get_3"]);
    assert_eq!(history.missed(), ["CVE-1-1 rejected", "GHSA-1 rejected", "OSV-3 release_commit"]);
}

#[test]
fn a_table_is_read_however_it_was_saved() {
    let (history, [fix, ..]) = four_fixes();
    let clean = history.mine_commits(&[&fix]);
    for (name, table, options) in [
        (
            "a.csv",
            format!(
                "Our fixes\r\n\r\nCVE ID;Commit Hash\r\ncve-1-0;{}\r\n;\r\n",
                fix.to_uppercase()
            ),
            "",
        ),
        ("a.tsv", format!("cve\tcommit_url\nCVE-1-0\t{}\n", link(&fix)["url"]), ""),
        ("a.json", json!([{ "cve": ["CVE-1-0"], "sha": &fix[..8] }]).to_string(), ""),
        ("b.csv", format!("cve,rev\nCVE-1-0,{fix}\n"), " --column commit_id=rev"),
    ] {
        history.sandbox.write(name, table);
        assert_eq!(history.mine(&format!("demo --advisories {name}{options}")), clean, "{name}");
    }
    history.sandbox.write("list.txt", format!("{fix}\n"));
    assert_eq!(
        flaws(&history.mine("demo --advisories list.txt"), &["func_name", "cve"]),
        ["get_0"]
    );
}

#[test]
fn bad_advisories_are_named_with_their_line() {
    let (history, [fix, ..]) = four_fixes();
    let nested = zipped(&[("b.zip", &zipped(&[("c.zip", b"")]))]);
    // The sizes in a zip's directory start 20 bytes into each of its entries.
    let mut huge = zipped(&[("a.json", b"{}")]);
    let entry = huge.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    huge[entry + 27] = 0x7F;
    for (name, bytes, message) in [
        ("a.csv", format!("commit\n{fix}\nmain\n").into_bytes(), "a.csv:3: main is neither"),
        ("b.csv", b"cve,rev\n".to_vec(), "--column commit_id=NAME"),
        ("a.zip", zipped(&[("x.json", b"{\n\"id\": ]")]), "a.zip/x.json:2: not JSON"),
        ("b.json", Vec::new(), "b.json:1: the file is empty"),
        ("b.zip", b"PK".to_vec(), "cannot read b.zip"),
        ("c.zip", nested, "nested more than two deep"),
        ("d.zip", huge, "a.json: it is larger than 512 MiB"),
        ("a.json", "[".repeat(100_000).into_bytes(), "recursion limit"),
    ] {
        history.sandbox.write(name, bytes);
        history.sandbox.assert_fails(
            &format!("mine demo --advisories {name} -o out.jsonl"),
            2,
            message,
        );
    }
    assert_eq!(history.mine("demo --advisories a.csv --skip-invalid").len(), 4);
}
