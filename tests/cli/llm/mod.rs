//! The LLM strategies, against a scripted server.

mod client;
mod detector;
mod resuming;
mod strategies;
mod verification;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::server::{Answer, Request, Server};

const CHECK: &str = "\tif (size > sizeof(slot))\n\t\treturn -1;\n";

/// A function whose fix adds [`CHECK`]. No two numbers give near-copies.
fn donor(number: usize) -> Value {
    let fix = format!(
        "int store_{number}(const char *data, size_t size)\n{{\n\tchar slot[16];\n\n\topen_{number}(MODE_{number});\n{CHECK}\
         \tmemcpy(slot, data, size);\n\tsend_{number}(slot, PORT_{number});\n\treturn 0;\n}}\n"
    );
    json!({ "idx": 1000 + number, "func": fix.replace(CHECK, ""), "target": 1, "func_after": fix, "cwe": ["CWE-787"] })
}

fn host(number: usize) -> Value {
    let func = format!(
        "int tally_{number}(struct box *box)\n{{\n  int total = box->base_{number};\n  /* weigh it */\n  \
         total += weigh_{number}(box, RATE_{number});\n  log_{number}(total);\n  return total;\n}}\n"
    );
    json!({ "idx": number, "func": func, "target": 0 })
}

/// A sandbox with `hosts.jsonl` and `donors.jsonl`.
fn sandbox(count: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_rows("hosts.jsonl", &(0..count).map(host).collect::<Vec<_>>());
    sandbox.write_rows("donors.jsonl", &(0..count).map(donor).collect::<Vec<_>>());
    sandbox
}

fn arguments(strategy: &str, server: &Server, more: &str) -> String {
    format!(
        "augment hosts.jsonl --donors donors.jsonl --strategy {strategy} {} -o out.jsonl {more}",
        server.options()
    )
}

/// What a good model writes: the first function, with the second one's parameters and statements
/// before its `return`, or else with a variable renamed.
fn obedient(request: &Request) -> String {
    let code = request.code();
    let [first, second] = code[..] else { return code[0].replace("slot", "area") };
    let (header, body) = second.split_once('{').unwrap();
    let parameters = header.split(['(', ')']).nth(1).unwrap().split(',');
    let declarations: String =
        parameters.map(|parameter| format!("{parameter} = next_value();\n")).collect();
    let statements = body.rsplit_once("return").unwrap().0;
    first.replacen("return", &format!("// the unsafe part\n{declarations}{statements} return"), 1)
}

fn obedient_server() -> Server {
    Server::start(|request| Answer::code(&obedient(request)))
}
