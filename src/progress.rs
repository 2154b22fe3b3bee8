//! A progress bar on stderr. It draws only on a terminal.

use std::borrow::Cow;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::{Context, Interrupt};

const STEPS: u64 = 1000;

/// Shows the current stage of a command, until it is dropped. Each step is a place to be interrupted.
#[derive(Clone)]
pub(crate) struct Progress {
    bar: ProgressBar,
    pub interrupt: Interrupt,
}

impl Progress {
    pub fn new(context: &Context) -> Self {
        let bar = ProgressBar::new(STEPS).with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self { bar, interrupt: context.interrupt.clone() }
    }

    /// Starts a stage whose length is not known.
    pub fn stage(&self, name: impl Into<Cow<'static, str>>) {
        self.set_template("{spinner} {msg} ({elapsed})");
        self.bar.set_message(name);
    }

    /// Says more about the stage than its name.
    pub fn describe(&self, text: String) {
        self.bar.set_message(text);
    }

    /// Shows how far along the stage is, from 0 to 1.
    pub fn advance_to(&self, fraction: f64) {
        self.set_template("{spinner} {msg} {bar:30} {percent}% ({eta} left)");
        self.bar.set_position((fraction * STEPS as f64) as u64);
    }

    fn set_template(&self, template: &str) {
        self.interrupt.check();
        self.bar
            .set_style(ProgressStyle::with_template(template).expect("the template is a literal"));
    }
}
