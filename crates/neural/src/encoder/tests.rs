use serde::Deserialize;

use super::*;
use crate::fixtures::{assert_close, encoders, functions};

#[derive(Deserialize)]
struct Expected {
    text: String,
    ids: Vec<u32>,
    states: Vec<Vec<f32>>,
}

#[test]
fn ids_and_states_are_those_of_transformers() {
    for settings in encoders() {
        let json = std::fs::read_to_string(format!("{}/expected.json", settings.encoder)).unwrap();
        let expected: Expected = serde_json::from_str(&json).unwrap();
        let pretrained = Pretrained::open(&settings).unwrap();
        assert_eq!(pretrained.ids(&expected.text), [expected.ids], "{}", settings.encoder);
        assert_close(&pretrained.states(&expected.text).concat(), &expected.states.concat());
    }
}

#[test]
fn a_summary_is_the_state_of_the_first_token() {
    let (pretrained, function) = (Pretrained::open(&encoders()[0]).unwrap(), &functions()[1]);
    let Pretrained { encoder, weights } = &pretrained;
    let summary =
        encoder.summaries(&mut Pass::scoring(weights), &[&encoder.windows(function)[0]], None);
    assert_close(&crate::network::numbers(summary), &pretrained.states(function)[0]);
}

#[test]
fn windows_hold_every_token_in_order() {
    for (settings, function) in encoders().iter().cartesian_product(functions()) {
        let windows = Pretrained::open(settings).unwrap().encoder.windows(&function);
        assert!(windows.iter().all(|window| window.ids.len() <= settings.window));
        let sources =
            windows.iter().flat_map(|window| &window.sources).dedup().map(|&at| at as usize);
        assert_eq!(
            sources.collect_vec(),
            (0..vulsmith_code::Tokens::new(&function).len()).collect_vec()
        );
    }
}
