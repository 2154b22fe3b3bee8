//! Small repositories, made by `git` itself with no configuration but their own.

use std::cell::Cell;
use std::process::Command;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, guarded, unguarded};

/// The first of January 2020.
const START: u64 = 1_577_836_800;
const DAY: u64 = 86_400;

/// A sandbox with a repository in `demo`.
pub struct History {
    pub sandbox: Sandbox,
    /// The day of the latest commit.
    pub day: Cell<u64>,
}

impl History {
    /// A repository whose first commit has these files.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let history = Self { sandbox: Sandbox::new(), day: Cell::new(0) };
        std::fs::create_dir(history.sandbox.path("demo")).unwrap();
        history.git("init -b main");
        history.commit("Start", files);
        history
    }

    /// Runs `git` with these space-separated arguments, and gives what it prints.
    pub fn git(&self, arguments: &str) -> String {
        let date = format!("{} +0000", START + self.day.get() * DAY);
        let output = Command::new("git")
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .envs([
                ("GIT_CONFIG_NOSYSTEM", "1"),
                ("GIT_AUTHOR_DATE", &date),
                ("GIT_COMMITTER_DATE", &date),
            ])
            .args(["-c", "user.name=A", "-c", "user.email=a@example.org"])
            .args(arguments.split(' '))
            .current_dir(self.sandbox.path("demo"))
            .output()
            .unwrap();
        assert!(output.status.success(), "git {arguments}: {output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// Runs a `git` command that commits, a day after the last, and gives the new hash.
    pub fn advance(&self, arguments: &str) -> String {
        self.day.update(|day| day + 1);
        self.git(arguments);
        self.git("rev-parse HEAD")
    }

    pub fn commit(&self, message: &str, files: &[(&str, &str)]) -> String {
        for (name, text) in files {
            self.sandbox.write(&format!("demo/{name}"), text);
        }
        self.sandbox.write("message", message);
        self.git("add --all");
        self.advance("commit --allow-empty --file ../message")
    }

    /// Writes `fixes.jsonl`, in which these commits fix `CVE-1-0`, `CVE-1-1` and so on.
    pub fn list(&self, commits: &[&str]) {
        let row = |(at, commit)| json!({ "commit_id": commit, "cve": format!("CVE-1-{at}") });
        self.sandbox.write_rows("fixes.jsonl", &commits.iter().enumerate().map(row).collect_vec());
    }

    /// The rows that `mine` gives for these arguments.
    pub fn mine(&self, arguments: &str) -> Vec<Value> {
        self.sandbox.run(&format!("mine {arguments} -o out.jsonl"));
        self.sandbox.rows("out.jsonl")
    }

    /// The rows that these fix commits give.
    pub fn mine_commits(&self, commits: &[&str]) -> Vec<Value> {
        self.list(commits);
        self.mine("demo --advisories fixes.jsonl")
    }

    /// Each advisory that the latest run missed, with its reason.
    pub fn missed(&self) -> Vec<String> {
        describe(&self.sandbox.rows("out.jsonl.missed.jsonl"), &["advisory", "reason"])
    }
}

/// A file of `get_0` to `get_3`, in which the `fixed` ones have their check.
pub fn source(fixed: &[usize]) -> String {
    (0..4).map(|at| if fixed.contains(&at) { guarded(at) } else { unguarded(at) }).join("\n")
}

/// Each row as the values that it has in these columns.
pub fn describe(rows: &[Value], columns: &[&str]) -> Vec<String> {
    let show = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
    rows.iter()
        .map(|row| columns.iter().filter_map(|name| row.get(name)).map(show).join(" "))
        .collect()
}

/// As [`describe`], for the vulnerable rows.
pub fn flaws(rows: &[Value], columns: &[&str]) -> Vec<String> {
    describe(&rows.iter().filter(|row| row["target"] == 1).cloned().collect_vec(), columns)
}
