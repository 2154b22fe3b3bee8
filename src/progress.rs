//! A progress bar on stderr. It draws only on a terminal.

use std::borrow::Cow;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const STEPS: u64 = 1000;

/// Shows the current stage of a command, until it is dropped.
#[derive(Clone)]
pub(crate) struct Progress(ProgressBar);

impl Progress {
    pub fn new() -> Self {
        let bar = ProgressBar::new(STEPS).with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self(bar)
    }

    /// Starts a stage whose length is not known.
    pub fn stage(&self, name: impl Into<Cow<'static, str>>) {
        self.set_template("{spinner} {msg} ({elapsed})");
        self.0.set_message(name);
    }

    /// Says more about the stage than its name.
    pub fn describe(&self, text: String) {
        self.0.set_message(text);
    }

    /// Shows how far along the stage is, from 0 to 1.
    pub fn advance_to(&self, fraction: f64) {
        self.set_template("{spinner} {msg} {bar:30} {percent}% ({eta} left)");
        self.0.set_position((fraction * STEPS as f64) as u64);
    }

    fn set_template(&self, template: &str) {
        self.0
            .set_style(ProgressStyle::with_template(template).expect("the template is a literal"));
    }
}
