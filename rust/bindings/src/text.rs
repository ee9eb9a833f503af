//! Bindings of the text reader.

use pyo3::prelude::*;

#[pymodule]
pub mod text {
    use std::collections::{BTreeMap, HashMap};
    use std::path::PathBuf;
    use std::thread;

    use credspan_core::text::{self, Body, Input, Part, Value};
    use credspan_core::{Error, memory};
    use numpy::{PyReadwriteArray2, PyUntypedArrayMethods};
    use pyo3::exceptions::PyValueError;
    use pyo3::prelude::*;
    use pyo3::types::PyBytes;

    use crate::call::{detached, exception};

    #[pymodule_export]
    const MAX_LINE: usize = text::MAX_LINE;

    #[pymodule_export]
    const EMPTY_BITS: u64 = text::EMPTY.to_bits();

    #[pymodule_export]
    const TEXT_BITS: u64 = text::TEXT_BITS;

    /// The separator, whether commas are decimal, the last character of a line, and whether the
    /// decimal mark is known.
    #[derive(FromPyObject)]
    struct Dialect(char, bool, char, bool);

    impl From<Dialect> for text::Dialect {
        fn from(Dialect(separator, decimal_comma, newline, known_decimal): Dialect) -> Self {
            Self {
                separator: separator as u8,
                decimal_comma,
                known_decimal,
                newline: newline as u8,
            }
        }
    }

    #[pyclass(frozen)]
    struct Rows(text::Rows);

    #[pymethods]
    impl Rows {
        #[getter]
        fn count(&self) -> usize {
            self.0.count()
        }

        #[getter]
        fn unterminated(&self) -> Option<String> {
            Some(String::from_utf8_lossy(self.0.unterminated()?).into())
        }
    }

    #[pyfunction]
    fn split(line: &str, dialect: Dialect) -> Vec<String> {
        let cells = text::Dialect::from(dialect).cells(line.as_bytes());
        let cells = cells.map(String::from_utf8_lossy);
        cells.map(|cell| cell.replace("\"\"", "\"")).collect()
    }

    /// A letter for each of the first `limit` cells: `n`umber, `e`mpty or `t`ext.
    #[pyfunction]
    fn kinds(line: &str, dialect: Dialect, limit: usize) -> String {
        let dialect = text::Dialect::from(dialect);
        let kind = |cell| match Value::of(cell, dialect) {
            Value::Number(_) => 'n',
            Value::Empty => 'e',
            Value::Text => 't',
        };
        let cells = dialect.cells(line.as_bytes());
        cells.take(limit).map(kind).collect()
    }

    /// A file's name, its path or bytes, the offset and number of the first line, and its dialect.
    #[derive(FromPyObject)]
    struct BodySpec<'py>(String, Bound<'py, PyAny>, u64, usize, Dialect);

    #[pyfunction]
    fn scan(py: Python<'_>, bodies: Vec<BodySpec>) -> PyResult<Vec<Rows>> {
        let body = |BodySpec(name, source, start, line, dialect)| {
            let input = match source.cast::<PyBytes>() {
                Ok(bytes) => {
                    let copy = memory::collect(bytes.as_bytes().iter().copied());
                    Input::Bytes(copy.map_err(exception)?)
                }
                Err(_) => Input::File(source.extract::<PathBuf>()?),
            };
            Ok(Body {
                name,
                input,
                start,
                line,
                dialect: dialect.into(),
            })
        };
        let bodies = bodies.into_iter().map(body).collect::<PyResult<_>>()?;
        let rows = detached(py, || text::scan(bodies))?;
        Ok(rows.into_iter().map(Rows).collect())
    }

    /// Scanned rows, the first to read, the one to stop before, and the column of each cell.
    #[derive(FromPyObject)]
    struct PartSpec(Py<Rows>, usize, usize, Vec<Option<usize>>);

    type TextCells = BTreeMap<usize, (usize, usize, String)>;
    type Labels = BTreeMap<usize, HashMap<u64, String>>;

    #[pyfunction]
    fn parse(
        py: Python<'_>,
        mut parts: Vec<PartSpec>,
        labels: bool,
        mut out: PyReadwriteArray2<f64>,
        progress: Py<PyAny>,
    ) -> PyResult<(TextCells, Labels, bool)> {
        if !out.is_c_contiguous() {
            return Err(PyValueError::new_err("the output must be in C order"));
        }
        let width = out.shape()[1];
        let out = out.as_slice_mut()?;
        let parts: Vec<_> = parts
            .iter_mut()
            .map(|PartSpec(rows, first, stop, slots)| Part {
                rows: &Py::get(rows).0,
                range: *first..*stop,
                slots: std::mem::take(slots),
            })
            .collect();
        let caller = thread::current().id();
        // Only the calling thread runs Python. What it raises is left for `detached` to pick up.
        let report = |share| {
            if thread::current().id() != caller {
                return Ok(());
            }
            Python::attach(|py| match progress.call1(py, (share,)) {
                Ok(_) => Ok(()),
                Err(raised) => {
                    raised.restore(py);
                    Err(Error::Interrupted)
                }
            })
        };
        let findings = detached(py, || text::parse(&parts, width, labels, out, report))?;
        let cells = findings.text.into_iter();
        let cells = cells.map(|(slot, cell)| (slot, (cell.part, cell.line, cell.text)));
        Ok((cells.collect(), findings.labels, findings.empty))
    }
}
