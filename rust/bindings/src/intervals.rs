//! Bindings of `hpd`, `eti` and `quantile`.

use credspan_core::batch::Block;
use credspan_core::interval::{Method, Request, evaluate};
use credspan_core::{Prob, Result, Share};
use pyo3::prelude::*;

use crate::choices::{Choice, Spelt};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Statistic {
    Hpd,
    Eti,
    Quantile,
}

impl Spelt for Statistic {
    const WORDS: &[(&str, Self)] = &[
        ("hpd", Self::Hpd),
        ("eti", Self::Eti),
        ("quantile", Self::Quantile),
    ];
}

#[pymodule]
pub mod intervals {
    use numpy::{PyArray1, PyUntypedArray, PyUntypedArrayMethods};
    use pyo3::types::PyFloat;

    use super::*;
    use crate::blocks::{PyBlock, strided, with_blocks};
    use crate::call::detached;

    #[pyfunction]
    fn of_blocks<'py>(
        py: Python<'py>,
        kind: Choice<Statistic>,
        levels: Vec<f64>,
        method: Option<Choice<Method>>,
        blocks: Vec<PyBlock<'py>>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let method = method.map(|choice| choice.0);
        let rows = with_blocks(py, &blocks, |blocks| {
            answer(kind.0, &levels, method, blocks)
        })?;
        Ok(PyArray1::from_vec(py, rows))
    }

    #[pyfunction]
    fn of_array<'py>(
        kind: Choice<Statistic>,
        level: f64,
        array: &Bound<'py, PyUntypedArray>,
        draw_ndim: usize,
    ) -> PyResult<Option<[Bound<'py, PyAny>; 2]>> {
        let py = array.py();
        let Ok(values) = strided(array, draw_ndim) else {
            return Ok(None);
        };
        let rows = detached(py, || answer(kind.0, &[level], None, &[Block::new(values)]))?;
        let (shape, width) = (
            &array.shape()[draw_ndim..],
            if kind.0 == Statistic::Quantile { 1 } else { 2 },
        );
        let end = |end: usize| {
            if shape.is_empty() {
                return Ok(PyFloat::new(py, rows[end]).into_any());
            }
            let flat = PyArray1::from_iter(py, rows.iter().copied().skip(end).step_by(width));
            if shape.len() == 1 {
                Ok(flat.into_any())
            } else {
                flat.call_method1("reshape", (shape,))
            }
        };
        Ok(Some([end(0)?, end(width - 1)?]))
    }
}

fn answer(
    kind: Statistic,
    levels: &[f64],
    method: Option<Method>,
    blocks: &[Block],
) -> Result<Vec<f64>> {
    let probs = || {
        levels
            .iter()
            .map(|&level| Prob::new(level))
            .collect::<Result<Vec<_>>>()
    };
    let shares: Vec<_> = match kind {
        Statistic::Hpd => return evaluate(blocks, Request::Hpd(&probs()?)),
        Statistic::Eti => {
            let probs = probs()?;
            (0..2)
                .flat_map(|end| probs.iter().map(move |prob| prob.tails()[end]))
                .collect()
        }
        Statistic::Quantile => levels
            .iter()
            .map(|&q| Share::new(q))
            .collect::<Result<_>>()?,
    };
    evaluate(blocks, Request::Quantiles(&shares, method))
}
