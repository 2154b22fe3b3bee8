//! Experiment files, and the folder that is written.

use walkdir::WalkDir;

use super::{DATA, RUN, sandbox, truthful};
use crate::sandbox::{Sandbox, dataset};

#[test]
fn a_mistake_is_reported_with_its_line_before_any_work() {
    let command = "[detectors.mine]\ncommand = ['run', '{test}', '{predictions}']\n";
    let mistakes = [
        ("seed = 3", ":4: unknown field `seed`"),
        ("seeds = 0", ":4: give at least one seed"),
        ("seeds = [1, 1]", ":4: give at least one seed, each once"),
        ("sizes = [0]", ":4: invalid value: integer `0`"),
        ("donors = 3", ":4: expected a path in quotes"),
        ("measure = 'luck'", ":4: unknown variant `luck`"),
        ("version = 2", ":4: this release reads version 1, not 2"),
        ("controls = ['donors']", ":4: the `donors` control needs the key `donors`"),
        ("keep = { flawed = 1 }", ":4: unknown field `flawed`"),
        ("[arms.pattern", ":4: unclosed table"),
        (
            "[arms.pattern]\n\nper_function = 3",
            ":6: unknown key `per_function`, expected one of `sizes`",
        ),
        ("[arms.pattern]\nper-function = 0", ":5: invalid value '0' for 'per-function'"),
        ("[arms.pattern]\nseed = 1", ":5: unknown key `seed`"),
        ("[arms.pattern]\nsizes = 'many'", ":5: `sizes`: invalid type"),
        ("[arms.patern]", ":4: invalid value 'patern' for 'strategy'"),
        ("[arms.injection]", ":4: name the model with `llm`"),
        ("[arms.oversample]", ":4: `oversample` is a control"),
        ("[arms.mine]\nrows = 'real.jsonl'\nper-function = 2", ":6: unknown key `per-function`"),
        ("[augment]\nper-functon = 2", ":5: unknown key `per-functon`"),
        ("[arms.pattern]\nmodel = 'absent'", ":5: cannot read absent"),
        ("[learn]\nmin-project = 2", ":5: unknown key `min-project`"),
        ("[detectors.quick]", ":4: invalid value 'quick' for 'detector'"),
        ("[detectors.mine]\ncommand = 'run {test}'", ":5: `command`: invalid type"),
        ("[detectors.mine]\ncommand = ['run', '{test}']", ":4: `command` must have {predictions}"),
        (&format!("{command}depends = 'absent'"), ":4: cannot read absent"),
        (&format!("{command}shell = true"), ":6: unknown key `shell`"),
    ];
    let sandbox = Sandbox::new();
    for (mistake, message) in mistakes {
        sandbox.write("plan.toml", format!("{DATA}{mistake}"));
        sandbox.assert_fails(RUN, 2, &format!("plan.toml{message}"));
    }
    assert_eq!(sandbox.file_names(), ["plan.toml"]);
}

#[test]
fn data_that_cannot_give_a_result_is_refused() {
    let sandbox = sandbox("[arms.pattern]");
    sandbox.assert_fails(RUN, 2, "cannot learn patterns; give `donors` with fixes");
    sandbox.write("plan.toml", format!("{DATA}measure = 'p_c_minus_p_r'"));
    sandbox.assert_fails(RUN, 2, "test.jsonl has no pairs");
    sandbox.write("plan.toml", DATA).write_rows("valid.jsonl", &truthful(200..230));
    sandbox.assert_fails(RUN, 2, "valid needs both classes");
    sandbox.write_rows("test.jsonl", &dataset(5, 0));
    sandbox.assert_fails(RUN, 2, "test test.jsonl needs both classes");
}

#[test]
fn every_ready_file_is_sound_and_looks_for_its_data_in_the_folder_given() {
    let files = WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/experiments")).into_iter();
    let files: Vec<_> = files
        .map(|it| it.unwrap().into_path())
        .filter(|it| it.extension().is_some_and(|it| it == "toml"))
        .collect();
    assert!(files.len() > 10);
    for file in files {
        let arguments = format!("experiment {} --data nowhere -o out", file.display());
        Sandbox::new().assert_fails(&arguments, 2, "cannot read nowhere/");
    }
}

#[test]
fn the_folder_is_guarded() {
    let sandbox = sandbox("seeds = 1");
    sandbox.run(RUN);
    sandbox.write("out/store/version", "vulsmith experiment store 2\n");
    sandbox.assert_fails(RUN, 2, "another release of vulsmith wrote it");

    sandbox.write_rows("report.json", &truthful(0..30));
    sandbox.write("plan.toml", DATA.replace("train.jsonl", "report.json"));
    sandbox.assert_fails("experiment plan.toml -o .", 2, "it is one of the inputs");
}
