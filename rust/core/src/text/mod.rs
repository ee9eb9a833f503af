//! Reading the rows of numeric text files.
//!
//! A first pass, [`scan`], counts the rows and cuts each file into chunks of whole lines. The caller
//! can then make one array of the right size, which [`parse`] fills chunk by chunk on threads. No
//! file is ever held in memory, and lines appended between the passes are not seen.

mod cells;
mod number;
mod parse;
mod scan;
#[cfg(test)]
mod tests;

pub use cells::{Cells, Dialect};
pub use number::{EMPTY, TEXT_BITS, Value};
pub use parse::{Findings, Part, TextCell, parse};
pub use scan::{Body, Input, MAX_LINE, Rows, scan};

use crate::{Result, memory};

/// Reads rows of `width` cells from `text`, row after row. Cells of text are NaN.
pub fn parse_bytes(text: &[u8], dialect: Dialect, width: usize) -> Result<Vec<f64>> {
    let body = Body {
        name: "text".into(),
        input: Input::Bytes(memory::collect(text.iter().copied())?),
        start: 0,
        line: 1,
        dialect,
    };
    let rows = &scan(vec![body])?[0];
    let mut values = memory::filled(rows.count().saturating_mul(width), 0.0)?;
    let part = Part {
        rows,
        range: 0..rows.count(),
        slots: memory::collect((0..width).map(Some))?,
    };
    parse(&[part], width, false, &mut values, |_| Ok(()))?;
    Ok(values)
}
