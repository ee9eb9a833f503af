//! Bindings of `hpd`, `eti` and `quantile`.

use credspan_core::batch::Block;
use credspan_core::interval::{Method, Request, evaluate};
use credspan_core::{Error, Prob, Result, Share};
use pyo3::prelude::*;

#[pymodule]
pub mod intervals {
    use numpy::{PyArray1, PyUntypedArray};

    use super::*;
    use crate::blocks::{PyBlock, strided, with_blocks};
    use crate::call::detached;

    #[pyfunction]
    fn of_blocks<'py>(
        py: Python<'py>,
        kind: &str,
        levels: Vec<f64>,
        method: Option<&str>,
        blocks: Vec<PyBlock<'py>>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let rows = with_blocks(py, &blocks, |blocks| answer(kind, &levels, method, blocks))?;
        Ok(PyArray1::from_vec(py, rows))
    }

    #[pyfunction]
    fn of_chain(kind: &str, level: f64, chain: &Bound<'_, PyUntypedArray>) -> PyResult<(f64, f64)> {
        let block = Block::new(strided(chain, 1)?);
        let row = detached(chain.py(), || answer(kind, &[level], None, &[block]))?;
        Ok(row
            .first()
            .zip(row.last())
            .map_or((f64::NAN, f64::NAN), |(&a, &b)| (a, b)))
    }
}

fn answer(kind: &str, levels: &[f64], method: Option<&str>, blocks: &[Block]) -> Result<Vec<f64>> {
    let method = match method {
        None => None,
        Some("linear") => Some(Method::Linear),
        Some("inverted_cdf") => Some(Method::InvertedCdf),
        Some("order") => Some(Method::Order),
        Some(other) => return Err(Error::invalid(format!("unknown method {other:?}"))),
    };
    let probs = || {
        levels
            .iter()
            .map(|&level| Prob::new(level))
            .collect::<Result<Vec<_>>>()
    };
    let shares: Vec<_> = match kind {
        "hpd" => return evaluate(blocks, Request::Hpd(&probs()?)),
        "eti" => {
            let probs = probs()?;
            (0..2)
                .flat_map(|end| probs.iter().map(move |prob| prob.tails()[end]))
                .collect()
        }
        _ => levels
            .iter()
            .map(|&q| Share::new(q))
            .collect::<Result<_>>()?,
    };
    evaluate(blocks, Request::Quantiles(&shares, method))
}
