//! Waits for Rust without holding the GIL, and without going deaf to Ctrl-C.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{panic, thread};

use pyo3::prelude::*;
use vulsmith::{Error, Interrupt};

pyo3::import_exception!(vulsmith._errors, VulsmithError);
pyo3::import_exception!(vulsmith._errors, InputError);

const LOOK_FOR_SIGNALS_EVERY: Duration = Duration::from_millis(50);

/// What `work` gives. After a signal this raises at once, and `work` stops at its next step.
pub fn wait_for<T: Send + 'static>(
    py: Python,
    interrupt: &Interrupt,
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    // Nothing is sent: the channel closes when the thread ends, even by a panic.
    let (alive, mut ended) = mpsc::channel::<()>();
    let worker = thread::Builder::new().spawn(move || (work(), alive).0)?;
    let mut is_running = || {
        let ended = &mut ended;
        py.detach(move || ended.recv_timeout(LOOK_FOR_SIGNALS_EVERY))
            == Err(RecvTimeoutError::Timeout)
    };
    while is_running() {
        py.check_signals().inspect_err(|_| interrupt.raise())?;
    }
    worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause)).map_err(exception)
}

fn exception(error: Error) -> PyErr {
    let message =
        format!("{error}{}", error.hint().map(|hint| format!("; {hint}")).unwrap_or_default());
    match error {
        Error::File(
            vulsmith_data::Error::Read { source, .. } | vulsmith_data::Error::Write { source, .. },
        ) if source.raw_os_error().is_some() => std::io::Error::new(source.kind(), message).into(),
        _ if error.exit_code() == 2 => InputError::new_err(message),
        _ => VulsmithError::new_err(message),
    }
}
