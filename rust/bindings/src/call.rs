//! Running the core without the interpreter lock, and turning its failures into exceptions.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use credspan_core::Error;
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

/// Runs `work` with the lock released.
pub fn detached<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> credspan_core::Result<T> + Send,
) -> PyResult<T> {
    let outcome = py.detach(|| catch_unwind(AssertUnwindSafe(work)));
    // What a signal handler raised outranks whatever became of the work.
    if let Some(raised) = PyErr::take(py) {
        return Err(raised);
    }
    outcome.map_err(internal_error)?.map_err(exception)
}

fn internal_error(panic: Box<dyn Any + Send>) -> PyErr {
    let message = match panic.downcast_ref::<String>() {
        Some(formatted) => formatted,
        None => *panic.downcast_ref::<&str>().unwrap_or(&"no message"),
    };
    PyRuntimeError::new_err(format!(
        "credspan failed internally ({message}). Unless the draws were changed during the call, \
         this is a bug: please report it"
    ))
}

pub fn exception(error: Error) -> PyErr {
    match error {
        Error::Invalid(message) => PyValueError::new_err(message),
        Error::OutOfMemory => PyMemoryError::new_err(error.to_string()),
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
    }
}

/// Runs Python's signal handlers, and leaves what they raise for [`detached`] to pick up.
pub fn signal_raised() -> bool {
    Python::try_attach(|py| {
        py.check_signals()
            .map_err(|raised| raised.restore(py))
            .is_err()
    })
    .unwrap_or(false)
}
