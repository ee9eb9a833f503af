//! `credspan._core`: arrays in, arrays out, errors and interrupts.

#[cfg(target_os = "linux")]
mod allocator;
mod blocks;
mod call;
mod counts;
mod diagnostics;
mod intervals;
mod joint;
mod regions;
mod text;

use pyo3::prelude::*;

#[pymodule]
mod _core {
    use credspan_core::batch::threads;
    use credspan_core::simd::Backend;
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        counts::counts, diagnostics::diagnostics, intervals::intervals, joint::joint,
        regions::regions, text::text,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn set_serial(serial: bool) -> bool {
        threads::set_serial(serial)
    }

    #[pyfunction]
    fn set_threads(limit: usize) {
        threads::set_limit(limit);
    }

    #[pyfunction]
    fn thread_limit() -> usize {
        threads::limit()
    }

    #[pyfunction]
    fn set_backend(name: &str) -> PyResult<()> {
        Backend::select(name).map_err(crate::call::exception)
    }

    #[pyfunction]
    fn backend() -> &'static str {
        Backend::current().name()
    }

    #[pyfunction]
    fn backends() -> Vec<&'static str> {
        Backend::supported().map(Backend::name).collect()
    }

    #[pymodule_init]
    fn init(_module: &Bound<'_, PyModule>) -> PyResult<()> {
        credspan_core::interrupt::install(crate::call::signal_raised);
        Ok(())
    }
}
