//! `--detector llm`.

use super::*;

/// Says YES, in the way that each style invites, to a `memcpy` with no check.
fn judge() -> Server {
    Server::start(|request| {
        let code = request.code()[0];
        let word = if code.contains("memcpy") && !code.contains("if (") { "YES" } else { "NO" };
        Answer::saying(match () {
            () if code.contains("tally_1") => "That depends.".into(),
            () if request.prompt().contains("step by step") => {
                format!("No check? Yes or no, let us see.\n**Verdict:** {word}")
            }
            () => format!("{word}. There is no more to say."),
        })
    })
}

#[test]
fn each_style_scores_every_function_and_training_sends_nothing() {
    for (style, messages) in [("zero-shot", 1), ("two-shot", 5), ("chain-of-thought", 1)] {
        let (sandbox, server) = (sandbox(30), judge());
        sandbox.run(&format!(
            "train donors.jsonl --detector llm --style {style} {} -o llm.model",
            server.options()
        ));
        assert!(server.requests().is_empty());

        sandbox.write_rows("test.jsonl", &[host(0), host(1), donor(77)]);
        let predict = format!(
            "predict llm.model test.jsonl --base-url {} --cache cache -o out.txt",
            server.url()
        );
        let (first, second) = (sandbox.run(&predict), sandbox.run(&predict));
        assert_eq!(sandbox.text("out.txt"), "0\t0\t0\n1\t0\t0.5\n1077\t1\t1\n");
        assert_eq!(
            (&first["undecided"], &first["llm"]["replies"], &second["llm"]["replies"]),
            (&json!(1), &json!(5), &json!(0))
        );
        let body = &server.requests()[0].body;
        assert_eq!(
            (
                body["messages"].as_array().unwrap().len(),
                &body["model"],
                body["temperature"].as_f64()
            ),
            (messages, &json!("tiny"), Some(0.0))
        );
    }
}

#[test]
fn a_model_file_does_not_say_where_code_goes_and_a_stopped_run_writes_nothing() {
    let (sandbox, server) = (sandbox(30), judge());
    sandbox.run(&format!("train donors.jsonl --detector llm {} -o llm.model", server.options()));
    sandbox
        .command("predict llm.model hosts.jsonl -o out.txt")
        .env_remove("OPENAI_BASE_URL")
        .assert()
        .code(2);
    assert!(server.requests().is_empty());
    let capped = format!(
        "predict llm.model hosts.jsonl {} --price 0,1000 --max-tokens 100 --max-cost 1 -o out.txt",
        server.options()
    );
    sandbox.assert_fails(&capped, 1, "--max-cost");
    assert!(server.requests().len() <= 10 && !sandbox.path("out.txt").exists());
}
