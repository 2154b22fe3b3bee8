//! The neural models, on tiny encoders and a planted rule.

#[cfg(feature = "neural")]
mod detectors;
#[cfg(feature = "neural")]
mod encoders;

#[cfg(not(feature = "neural"))]
#[test]
fn a_build_without_them_says_how_to_get_them() {
    use crate::sandbox::{Sandbox, dataset};

    let sandbox = Sandbox::new();
    sandbox.write_rows("in.jsonl", &dataset(5, 5));
    for command in [
        "train in.jsonl -o model --detector devign",
        "train in.jsonl -o model --detector transformer",
        "learn EXAMPLES/pairs.jsonl -o model --localizer transformer",
    ] {
        sandbox.assert_fails(command, 2, "--features neural");
    }
}

/// The folder of a tiny encoder with random weights.
#[cfg(feature = "neural")]
fn encoder(name: &str) -> String {
    format!("EXAMPLES/../crates/neural/tests/encoders/{name}")
}
