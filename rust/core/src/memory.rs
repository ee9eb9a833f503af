//! Allocation that fails with an error. Every buffer whose size follows the input comes from here,
//! because Rust's own allocation failure aborts the interpreter.

use crate::Result;

/// `vec![value; len]`.
pub fn filled<T: Clone>(len: usize, value: T) -> Result<Vec<T>> {
    let mut buffer = Vec::new();
    resize(&mut buffer, len, value)?;
    Ok(buffer)
}

/// `Vec::resize`: elements that are already there keep their values.
pub fn resize<T: Clone>(buffer: &mut Vec<T>, len: usize, value: T) -> Result<()> {
    buffer.try_reserve_exact(len.saturating_sub(buffer.len()))?;
    buffer.resize(len, value);
    Ok(())
}

/// The first `len` elements of a scratch buffer, which grows if it must. Their values are stale.
pub fn scratch<T: Clone + Default>(buffer: &mut Vec<T>, len: usize) -> Result<&mut [T]> {
    if buffer.len() < len {
        resize(buffer, len, T::default())?;
    }
    Ok(&mut buffer[..len])
}

/// Replaces the contents of `buffer` with `items`.
pub fn refill<T>(buffer: &mut Vec<T>, items: impl ExactSizeIterator<Item = T>) -> Result<()> {
    buffer.clear();
    buffer.try_reserve_exact(items.len())?;
    buffer.extend(items);
    Ok(())
}

/// `items.collect()`.
pub fn collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut buffer = Vec::new();
    refill(&mut buffer, items)?;
    Ok(buffer)
}
