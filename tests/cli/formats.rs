//! Each published format maps onto the one row.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, guarded, lines, unguarded, with};

/// `rows` with only the columns that `expected` names.
fn assert_rows(rows: Vec<Value>, expected: Value) {
    let expected = expected.as_array().unwrap();
    let narrowed = |(row, like): (&Value, &Value)| {
        like.as_object()
            .unwrap()
            .keys()
            .map(|key| (key.clone(), row[key].clone()))
            .collect::<Value>()
    };
    assert_eq!(
        (rows.len(), rows.iter().zip(expected).map(narrowed).collect::<Vec<_>>()),
        (expected.len(), expected.clone())
    );
}

const BIG_VUL: &str = ",CVE ID,CWE ID,commit_id,func_before,func_after,lang,vul,Score\n\
    4,CVE-2020-1,CWE-119,1234567,\"int f() {\n g(\"\"a\"\");\n}\",\"int f() {\n h();\n}\",C,1,6.8\n\
    9,,,0012345,int g() {},int g() {},CPP,0,5\n";

#[test]
fn big_vul_reads_the_same_however_it_was_saved() {
    let sandbox = Sandbox::new();
    let clean = sandbox.write("a.csv", BIG_VUL).converted("a.csv");
    assert_rows(
        clean.clone(),
        json!([
            { "idx": 4, "func": "int f() {\n g(\"a\");\n}", "target": 1, "cve": "CVE-2020-1", "cwe": ["CWE-119"], "commit_id": "1234567", "flaw_lines": [2], "Score": 6.8 },
            { "idx": 9, "target": 0, "func_after": null, "commit_id": "0012345", "cwe": null },
        ]),
    );
    let (header, body) = BIG_VUL.split_once('\n').unwrap();
    for variant in [
        format!("\u{FEFF}{header}\r\n{body}"),
        BIG_VUL.replace(',', ";"),
        BIG_VUL.replace(',', "\t"),
        format!("{}\n{body}", header.to_uppercase()),
        format!(
            "{}\r{body}",
            header.replace("func_before", "Func Before").replace("commit_id", "Commit Id")
        ),
        BIG_VUL.replace("C,1,", "C,True,").replace("CPP,0,", "CPP,FALSE,"),
        format!("Export of func data, March\n\n{header}\n\n,,,,,,,,\n{body}\n"),
    ] {
        assert_eq!(sandbox.write("b.csv", &variant).converted("b.csv"), clean, "{variant}");
    }
}

#[test]
fn linevuls_flaw_lines_come_from_its_index_or_else_its_text() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "index,processed_func,target,flaw_line,flaw_line_index\n3,\"a;\nb;\nc;\",1,a;/~/c;,\"0,2\"\n5,\"a;\nb;\",1,  b;,\n");
    assert_rows(
        sandbox.converted("a.csv"),
        json!([{ "idx": 3, "flaw_lines": [1, 3] }, { "idx": 5, "flaw_lines": [2] }]),
    );
}

#[test]
fn json_formats_get_the_right_text_and_label() {
    let (sandbox, flaw, fix) = (Sandbox::new(), unguarded(0), guarded(0));
    let pair = json!({ "func": flaw, "func_after": fix, "target": 1, "flaw_lines": [4] });
    for (name, text, expected) in [
        (
            "megavul.json",
            format!(
                "{:#}",
                json!([
                    { "is_vul": true, "func_before": flaw, "func": fix, "cwe_ids": ["CWE-125"], "repo_name": "box", "commit_hash": "abc" },
                    { "is_vul": false, "func_before": null, "func": "int g() { return '}'; } \\\"]" },
                ])
            ),
            json!([with(pair.clone(), json!({ "cwe": ["CWE-125"], "project": "box", "commit_id": "abc" })), { "func": "int g() { return '}'; } \\\"]", "target": 0 }]),
        ),
        (
            "sven.jsonl",
            lines(&[
                json!({ "func_src_before": flaw, "func_src_after": fix, "vul_type": "cwe-089", "file_name": "a.c", "commit_link": "host/owner/box/commit/abc" }),
                json!({ "func_src_before": "def f(): pass", "func_src_after": "", "file_name": "a.py" }),
            ]),
            json!([with(pair, json!({ "cwe": ["CWE-89"], "project": "box", "commit_id": "abc" }))]),
        ),
        (
            "diversevul.json",
            lines(&[json!({ "func": "", "target": 0, "cwe": [] })]),
            json!([{ "func": "", "cwe": [] }]),
        ),
        (
            "devign.jsonl",
            lines(&[json!({ "id": 7, "func": flaw, "target": true })]),
            json!([{ "idx": 7, "target": 1 }]),
        ),
        (
            "vulnerables.json",
            json!([{ "code": flaw }]).to_string(),
            json!([{ "func": flaw, "target": 1 }]),
        ),
        (
            "non-vulnerables.json",
            json!([{ "code": fix }]).to_string(),
            json!([{ "func": fix, "target": 0 }]),
        ),
    ] {
        assert_rows(sandbox.write(name, text).converted(name), expected);
    }
    assert_eq!(sandbox.run("convert sven.jsonl -o out.jsonl")["not_c_or_cpp"], 1);
}

#[test]
fn cvefixes_tables_are_joined_into_pairs() {
    let sandbox = Sandbox::new();
    let script = "CREATE TABLE method_change (file_change_id, name, signature, code, before_change);
        CREATE TABLE file_change (file_change_id, hash, filename, programming_language);
        CREATE TABLE commits (hash, repo_url, committer_date);
        CREATE TABLE fixes (cve_id, hash);
        CREATE TABLE cve (cve_id, description);
        INSERT INTO method_change VALUES ('1', 'f', 'f(long)', 'new f', 'False'), ('2', 'p', 'p()', 'def p', 'True'),
            ('1', 'f', 'f(int)', 'old f', 'True'), ('1', 'g', 'g()', 'added g', 'False');
        INSERT INTO file_change VALUES ('1', 'abc', 'a.c', 'C'), ('2', 'abc', 'a.py', 'Python');
        INSERT INTO commits VALUES ('abc', 'https://example.org/owner/box.git', '2020-01-02 03:04:05+00:00');
        INSERT INTO fixes VALUES ('CVE-2020-1', 'abc');
        INSERT INTO cve VALUES ('CVE-2020-1', '[{''lang'': ''en'', ''value'': ''A flaw in f.''}]');";
    rusqlite::Connection::open(sandbox.path("CVEfixes.db")).unwrap().execute_batch(script).unwrap();
    assert_rows(
        sandbox.converted("CVEfixes.db"),
        json!([
            { "func": "old f", "func_after": "new f", "target": 1, "project": "box", "commit_id": "abc", "cve": "CVE-2020-1", "cve_desc": "A flaw in f.", "file_name": "a.c" },
            { "func": "added g", "target": 0 },
        ]),
    );
    sandbox.write("CVEfixes.sql", script).assert_fails(
        "convert CVEfixes.sql -o out.jsonl",
        2,
        "SQL dump, not a database",
    );
}

#[test]
fn other_column_names_are_given_by_option() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "Snippet,bad\nint f() {},1\n").assert_fails(
        "convert a.csv -o out.jsonl",
        2,
        "--column func=NAME",
    );
    assert_rows(
        sandbox.converted("a.csv --column func=snippet --column target=bad"),
        json!([{ "func": "int f() {}", "target": 1 }]),
    );
}

#[test]
fn a_damaged_table_is_an_error_with_its_place() {
    let sandbox = Sandbox::new();
    for (name, text, message) in [
        (
            "a.csv",
            "title\nfunc,target\n\"a\nb\",1\nc,1,extra\n",
            "a.csv:5: 3 cells where there should be 2",
        ),
        ("a.csv", "func,target\n\"cut off", "a.csv:2: 1 cells"),
        ("a.csv", "func,target,flaw_lines\na,1,[2]\n", "not lines from 1 to 1"),
        (
            "a.json",
            "[\n{\"func\": \"\", \"target\": 0},\n{\"func\": \"\", \"target\": 5}]",
            "a.json:3: `target` is 5",
        ),
        ("a.json", "[{\"func\": \"\", \"target\": 0},", "ends inside its array"),
        ("a.parquet", "PAR1 and no more", "a.parquet: "),
    ] {
        sandbox.write(name, text).assert_fails(&format!("convert {name} -o out.jsonl"), 2, message);
    }
}
