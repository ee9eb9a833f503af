//! Enums as Python spells them. A word that names no variant is an error.

use credspan_core::batch::NanPolicy;
use credspan_core::diagnostics::{EssKind, Kind};
use credspan_core::interval::Method;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// An enum whose variants each have a word.
pub trait Spelt: Copy + 'static {
    const WORDS: &[(&str, Self)];
}

/// An argument that Python passes as one of the enum's words.
#[derive(Clone, Copy)]
pub struct Choice<T>(pub T);

impl<T: Spelt> FromPyObject<'_, '_> for Choice<T> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let given: &str = object.extract()?;
        let found = T::WORDS.iter().find(|(word, _)| *word == given);
        found.map(|&(_, variant)| Self(variant)).ok_or_else(|| {
            let words = Vec::from_iter(T::WORDS.iter().map(|(word, _)| word));
            PyValueError::new_err(format!("expected one of {words:?}, not {given:?}"))
        })
    }
}

impl Spelt for NanPolicy {
    const WORDS: &[(&str, Self)] = &[
        ("propagate", Self::Propagate),
        ("omit", Self::Omit),
        ("raise", Self::Raise),
    ];
}

impl Spelt for Method {
    const WORDS: &[(&str, Self)] = &[
        ("linear", Self::Linear),
        ("inverted_cdf", Self::InvertedCdf),
        ("order", Self::Order),
    ];
}

impl Spelt for EssKind {
    const WORDS: &[(&str, Self)] = &[
        ("bulk", Self::Bulk),
        ("tail", Self::Tail),
        ("mean", Self::Mean),
    ];
}

impl Spelt for Kind {
    const WORDS: &[(&str, Self)] = &[
        ("region", Self::Region),
        ("hpd", Self::Hpd),
        ("eti", Self::Eti),
    ];
}
