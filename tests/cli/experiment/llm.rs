//! Arms and detectors that ask an LLM, against a scripted server.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use super::{RUN, added_rows, line, named, outputs, report, sandbox};
use crate::sandbox::{guarded, vulnerable, with};
use crate::server::{Answer, Server};

#[test]
fn an_interrupted_llm_arm_fails_and_then_resumes_to_the_same_rows_and_cost() {
    let is_flaky = Arc::new(AtomicBool::new(true));
    let refuses = is_flaky.clone();
    let server = Server::start(move |request| {
        assert!(!request.prompt().contains("items_201"));
        if request.number >= 2 && refuses.load(Ordering::Relaxed) {
            return Answer::error(401, "invalid_api_key", "the key has expired");
        }
        Answer::code(&request.code()[0].replace(" at)", " place)").replace("[at]", "[place]"))
    });
    let plan = format!(
        "donors = 'pairs.jsonl'\nseeds = 1\nsizes = [4]\n[arms.mutation]\nllm = 'tiny'\n\
         base-url = '{}'\ncache = 'cache'\nconcurrency = 1\nprice = '1000,1000'",
        server.url()
    );
    let pair = |number| with(vulnerable(number), json!({ "func_after": guarded(number) }));
    let [resumed, whole] = [(); 2].map(|()| sandbox(&plan));
    for sandbox in [&resumed, &whole] {
        sandbox.write_rows("pairs.jsonl", &[201, 500, 501, 502, 503].map(pair));
    }

    resumed.assert_fails(RUN, 1, "1 of the cells failed");
    is_flaky.store(false, Ordering::Relaxed);
    assert_eq!(resumed.run(RUN)["trained_now"], 1);
    whole.run(RUN);
    assert_eq!(outputs(&resumed), outputs(&whole));

    let report = report(&resumed);
    let mutation = named(&report["additions"], "arm", "mutation");
    assert_eq!([&mutation["rows_added"], &mutation["tokens"]], [4, 1200]);
    assert_eq!(mutation["cost"], 1.2);
    assert_eq!(added_rows(&resumed).iter().filter(|row| row["origin"]["llm"] == "tiny").count(), 4);
}

#[test]
fn a_detector_takes_the_options_of_train() {
    let server = Server::start(|request| {
        Answer::saying(if request.prompt().contains("SIZE_") { "NO" } else { "YES" })
    });
    let options = format!("llm = 'tiny'\nbase-url = '{}'\ncache = 'cache'", server.url());
    let sandbox = sandbox(&format!("seeds = 1\n[detectors.llm]\nstyle = 'zero-shot'\n{options}"));
    sandbox.run(RUN);
    assert_eq!(line(&report(&sandbox), "no augmentation")["metrics"]["f1"], 1.0);
}
