//! Where encoders come from, and their uses as an embedder and as a localizer.

use std::sync::{Arc, Mutex};
use std::{fs, thread};

use itertools::Itertools;
use serde_json::{Value, json};
use tiny_http::{Response, Server};

use super::encoder;
use crate::sandbox::{Sandbox, benign, dataset, guarded, vulnerable, with};

const TRAIN: &str = "train in.jsonl -o model --detector transformer --epochs 1 --encoder";

fn file_of(encoder: &str, file: &str) -> std::io::Result<Vec<u8>> {
    fs::read(format!(
        "{}/crates/neural/tests/encoders/{encoder}/{file}",
        env!("CARGO_MANIFEST_DIR")
    ))
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_rows("in.jsonl", &dataset(4, 4));
    sandbox
}

#[test]
#[cfg(target_os = "linux")]
fn a_named_encoder_is_downloaded_once_in_the_files_that_it_has() {
    let (sandbox, server) = (sandbox(), Server::http("127.0.0.1:0").unwrap());
    let (endpoint, asked) = (format!("http://{}", server.server_addr()), Arc::new(Mutex::new(0)));
    let counter = asked.clone();
    thread::spawn(move || {
        for request in server.incoming_requests() {
            *counter.lock().unwrap() += 1;
            let file = request.url().strip_prefix("/lab/tiny/resolve/main/");
            let bytes = file.and_then(|file| file_of("roberta", file).ok());
            let status = if bytes.is_some() { 200 } else { 404 };
            _ = request
                .respond(Response::from_data(bytes.unwrap_or_default()).with_status_code(status));
        }
    });
    let train = |name: &str| {
        let mut command = sandbox.command(&format!("{TRAIN} {name}"));
        command
            .env_clear()
            .env("HF_ENDPOINT", &endpoint)
            .env("XDG_CACHE_HOME", sandbox.path("cache"))
            .assert()
    };
    train("lab/tiny").success();
    let (downloaded, requests) = (sandbox.bytes("model"), *asked.lock().unwrap());
    train("lab/tiny").success();
    train(&encoder("roberta")).success();
    train("../lab/tiny").code(2);
    assert_eq!(*asked.lock().unwrap(), requests);
    assert!(sandbox.bytes("model") == downloaded);
    train("lab/other").code(2);
}

#[test]
fn a_damaged_or_foreign_folder_is_explained() {
    let config = String::from_utf8(file_of("bert", "config.json").unwrap()).unwrap();
    let altered = |old: &str, new: &str| ("config.json", config.replace(old, new).into_bytes());
    let cut = |file| (file, file_of("bert", file).unwrap()[..500].to_vec());
    for ((file, bytes), message) in [
        (altered("\"bert\"", "\"gpt2\""), "not that of a RoBERTa, BERT or T5"),
        (altered("\"num_attention_heads\": 2", "\"num_attention_heads\": 0"), "impossible"),
        (
            altered("\"num_hidden_layers\": 2", "\"num_hidden_layers\": 3"),
            "weights lack encoder.layer.2",
        ),
        (altered("\"hidden_size\": 16", "\"hidden_size\": 32"), "does not have the shape"),
        (("tokenizer.json", file_of("bert", "config.json").unwrap()), "tokenizer does not work"),
        (cut("model.safetensors"), "cannot read"),
    ] {
        let sandbox = sandbox();
        for file in ["config.json", "tokenizer.json", "model.safetensors"] {
            sandbox.write(&format!("mine/{file}"), file_of("bert", file).unwrap());
        }
        sandbox.write(&format!("mine/{file}"), bytes).assert_fails(
            &format!("{TRAIN} ./mine"),
            2,
            message,
        );
    }
    sandbox().assert_fails(&format!("{TRAIN} EXAMPLES"), 2, "it has no config.json");
}

#[test]
#[cfg(not(feature = "cuda"))]
fn a_build_without_cuda_says_how_to_get_it() {
    sandbox().assert_fails(
        "train in.jsonl -o model --detector devign --device cuda",
        2,
        "--features cuda",
    );
}

/// Of three checks, wherever it stands, the fix is the one that calls `lock`.
fn pair(number: usize) -> Value {
    let check = |name: &str| format!("if ({name}(n)) return; ");
    let mut checks = ["lock", "log", "get"].map(check);
    checks.rotate_left(number % 3);
    let fix = format!("void f(char *n) {{ {}g({number}); }}", checks.concat());
    json!({ "idx": number, "func_before": fix.replace(&check("lock"), ""), "func_after": fix })
}

#[test]
fn the_localizer_learns_a_planted_rule_and_augment_uses_it() {
    let sandbox = Sandbox::new();
    let distinct = |number: usize| {
        let tail = (0..9).map(|at| format!("{} + ", number * 9 + at)).join("");
        serde_json::from_str(&pair(number).to_string().replace("; g(", &format!("; g({tail}")))
            .unwrap()
    };
    let pairs: Vec<Value> = (0..48).map(distinct).collect();
    sandbox.write_rows("pairs.jsonl", &pairs[..36]).write_rows("test.jsonl", &pairs[36..]);
    let summary = sandbox.run(&format!(
        "learn pairs.jsonl --test test.jsonl -o my.model --localizer transformer --encoder {} \
         --epochs 10 --patience 10 --batch-size 4 --learning-rate 0.01",
        encoder("bert")
    ));
    assert_eq!(summary["test"]["exact"], 12, "{summary}");
    assert_eq!(sandbox.run("learn --model my.model --test test.jsonl")["test"], summary["test"]);

    sandbox.write("host.c", pairs[47]["func_after"].as_str().unwrap());
    sandbox.run(
        "augment host.c --model my.model --localizer transformer --min-confidence 0 -o out.jsonl",
    );
    assert_eq!(sandbox.rows("out.jsonl")[0]["func"], pairs[47]["func_before"]);
    sandbox.assert_fails(
        "augment host.c --localizer transformer -o out.jsonl",
        2,
        "has no transformer",
    );
}

#[test]
#[cfg(target_os = "linux")]
fn an_encoder_measures_diversity_and_clusters_donors() {
    let sandbox = Sandbox::new();
    let donor = |number| with(vulnerable(number), json!({ "func_after": guarded(number) }));
    sandbox.write_rows("in.jsonl", &(0..60).map(donor).chain((60..90).map(benign)).collect_vec());
    let output = |arguments: &str| {
        let mut command = sandbox.command(arguments);
        command
            .env("XDG_CACHE_HOME", sandbox.path("cache"))
            .assert()
            .success()
            .get_output()
            .stdout
            .clone()
    };
    for command in [
        "audit in.jsonl --json",
        "augment in.jsonl --strategy injection --llm any --dry-run -o out.jsonl",
    ] {
        let embedded = format!("{command} --embedder {}", encoder("t5"));
        let first = output(&embedded);
        assert!(first != output(command) && first == output(&embedded), "{command}");
    }
    assert!(sandbox.path("cache/vulsmith/embeddings-v1.sqlite").exists());
}
