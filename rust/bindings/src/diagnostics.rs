//! Bindings of Monte Carlo diagnostics.

use credspan_core::batch::{self, Column};
use credspan_core::diagnostics::{self as core, EssKind, Kind, Row, Summariser, Workspace};
use credspan_core::{Prob, Result, memory};
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::blocks::{PyBlock, with_blocks};
use crate::call::exception;
use crate::regions::to_python;

type Rows<'py> = PyResult<Bound<'py, PyArray1<f64>>>;

#[pymodule]
pub mod diagnostics {
    use super::*;

    #[pyfunction]
    fn ess<'py>(py: Python<'py>, kind: &str, blocks: Vec<PyBlock<'py>>) -> Rows<'py> {
        let kind = match kind {
            "bulk" => EssKind::Bulk,
            "tail" => EssKind::Tail,
            _ => EssKind::Mean,
        };
        rows(py, &blocks, 1, |column, work| {
            Ok([core::ess(column, kind, work)?])
        })
    }

    #[pyfunction]
    fn rhat<'py>(py: Python<'py>, blocks: Vec<PyBlock<'py>>) -> Rows<'py> {
        rows(py, &blocks, 1, |column, work| {
            Ok([core::rhat(column, work)?])
        })
    }

    #[pyfunction]
    fn mean<'py>(py: Python<'py>, blocks: Vec<PyBlock<'py>>) -> Rows<'py> {
        rows(py, &blocks, 2, core::mean)
    }

    #[pyfunction]
    fn probability<'py>(py: Python<'py>, blocks: Vec<PyBlock<'py>>) -> Rows<'py> {
        rows(py, &blocks, 2, core::probability)
    }

    #[pyfunction]
    fn mcse<'py>(
        py: Python<'py>,
        kind: &str,
        probs: Vec<f64>,
        blocks: Vec<PyBlock<'py>>,
    ) -> Rows<'py> {
        let probs = probs.into_iter().map(Prob::new).collect::<Result<Vec<_>>>();
        let (kind, probs) = (interval_kind(kind), probs.map_err(exception)?);
        rows(py, &blocks, 6 * probs.len(), |column, work| {
            let mut row = vec![0.0; 6 * probs.len()];
            for (level, ends) in core::mcse(column, kind, &probs, work)?.iter().enumerate() {
                let fields = [
                    ends.errors,
                    ends.sliding,
                    [ends.flat.into(), ends.draws as f64],
                ];
                for (field, &value) in fields.as_flattened().iter().enumerate() {
                    row[field * probs.len() + level] = value;
                }
            }
            Ok(row)
        })
    }

    #[pymodule_export]
    const SUMMARY_FIELDS: [&str; Row::FIELDS.len()] = Row::FIELDS;

    #[pyfunction]
    fn summary<'py>(
        py: Python<'py>,
        kind: &str,
        prob: f64,
        blocks: Vec<PyBlock<'py>>,
    ) -> PyResult<(Bound<'py, PyArray1<f64>>, Bound<'py, PyDict>)> {
        let (kind, prob) = (interval_kind(kind), Prob::new(prob).map_err(exception)?);
        let rows = with_blocks(py, &blocks, |blocks| {
            batch::map(blocks, |column, summariser: &mut Summariser| {
                summariser.row(column, kind, prob)
            })
        })?;
        let mut table =
            memory::filled(rows.len(), [f64::NAN; Row::FIELDS.len()]).map_err(exception)?;
        let regions = PyDict::new(py);
        for (index, row) in rows.iter().enumerate() {
            let Some(row) = row else { continue };
            table[index] = row.values;
            if let Some(region) = &row.region {
                regions.set_item(index, to_python(py, Some(region))?)?;
            }
        }
        Ok((PyArray1::from_vec(py, table.into_flattened()), regions))
    }
}

fn interval_kind(name: &str) -> Kind {
    if name == "eti" { Kind::Eti } else { Kind::Hpd }
}

/// The `width` values of `statistic` for each parameter, end to end.
fn rows<'py, R: AsRef<[f64]>>(
    py: Python<'py>,
    blocks: &[PyBlock<'py>],
    width: usize,
    statistic: impl Fn(&Column, &mut Workspace) -> Result<R> + Send + Sync,
) -> Rows<'py> {
    let table = with_blocks(py, blocks, |blocks| {
        batch::map_rows(blocks, width, |column, work, row| {
            row.copy_from_slice(statistic(column, work)?.as_ref());
            Ok(())
        })
    })?;
    Ok(PyArray1::from_vec(py, table))
}
