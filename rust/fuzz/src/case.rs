//! An array of draws in any layout, with any of the options that go with it.

use arbitrary::Arbitrary;
use credspan_core::batch::{Axis, Block, Element, NanPolicy, Strided};

use crate::{Number, Series};

/// Enough for every route through the core but the threaded ones, and few enough to be quick.
const MAX_VALUES: usize = 12_000;

#[derive(Debug, Arbitrary)]
pub struct Case {
    draws: u16,
    few_draws: bool,
    columns: u8,
    chains: u8,
    ragged: bool,
    layout: Layout,
    mask_every: Option<u8>,
    nan_policy: u8,
    period: Option<Number>,
    /// How far each bound lies beyond the draws.
    margins: Option<[Number; 2]>,
    independent: Option<bool>,
    weights: Option<Series>,
    values: Series,
}

#[derive(Debug, Arbitrary)]
struct Layout {
    element: Stored,
    interleaved: bool,
    reversed: bool,
    swapped: bool,
    misaligned: bool,
}

#[derive(Debug, Clone, Copy, Arbitrary)]
enum Stored {
    F64,
    F32,
    I64,
    I16,
    U8,
}

impl Case {
    /// Calls `visit` on the draws, with options that are valid as far as Python checks them.
    pub fn with_block(&self, visit: impl FnOnce(Block)) {
        let columns = usize::from(self.columns % 40) + 1;
        let most = if self.few_draws {
            40
        } else {
            MAX_VALUES / columns
        };
        let draws = usize::from(self.draws) % most + 1;
        let mut bytes = Vec::new();
        let values = self.values.take(draws * columns);
        let values = self.layout.store(&values, draws, &mut bytes);

        let masked =
            |every: u8| (1..=draws * columns).map(move |i| i % (usize::from(every) + 1) == 0);
        let mask = self
            .mask_every
            .map(|every| Vec::from_iter(masked(every).map(u8::from)));
        let mask_axes = axes(draws, columns, 1, false);
        let weights = self
            .weights
            .as_ref()
            .and_then(|series| weights(series.take(draws)));
        let period = self.period.map(|period| period.get().abs());
        let periods = period.filter(|p| p.is_finite()).map(|p| vec![p; columns]);
        let bounds = self.margins.and_then(|margins| bounds(&values, margins));
        let bounds = bounds.map(|ends| vec![ends; columns]);
        let policies = [NanPolicy::Propagate, NanPolicy::Omit, NanPolicy::Raise];
        visit(Block {
            values,
            mask: mask
                .as_ref()
                .map(|mask| Strided::new(mask, Element::U8, false, &mask_axes, 1).unwrap()),
            weights: weights.as_deref(),
            chains: self.chains(draws),
            nan_policy: policies[usize::from(self.nan_policy) % policies.len()],
            periods: periods.as_deref(),
            bounds: bounds.as_deref(),
            independent: self.independent,
            labels: None,
            distinct: false,
        });
    }

    fn chains(&self, draws: usize) -> Vec<usize> {
        let count = draws.min(usize::from(self.chains % 16) + 1);
        let power = if self.ragged { 2 } else { 1 };
        let start = |chain: usize| draws * chain.pow(power) / count.pow(power);
        let lengths = (0..count).map(|chain| start(chain + 1) - start(chain));
        lengths.filter(|&length| length > 0).collect()
    }
}

/// Every value of an array, parameter after parameter.
pub fn elements(array: &Strided) -> Vec<f64> {
    let (draws, columns) = (array.draws(), array.columns());
    let mut all = vec![0.0; draws * columns];
    array.gather(0..columns, 0..draws, &mut all).unwrap();
    all
}

/// Bounds that hold all the draws.
fn bounds(values: &Strided, margins: [Number; 2]) -> Option<[f64; 2]> {
    let all = elements(values).into_iter();
    let lower = all.clone().reduce(f64::min)? - margins[0].get().abs();
    let upper = all.reduce(f64::max)? + margins[1].get().abs();
    (lower < upper).then_some([lower, upper])
}

/// Weights that are finite, not negative and not all zero, scaled to at most one.
fn weights(numbers: Vec<f64>) -> Option<Vec<f64>> {
    let finite = |x: &f64| if x.is_finite() { x.abs() } else { 0.0 };
    let largest = numbers.iter().map(finite).fold(0.0, f64::max);
    (largest > 0.0).then(|| numbers.iter().map(|x| finite(x) / largest).collect())
}

fn axes(draws: usize, columns: usize, size: usize, interleaved: bool) -> [Axis; 2] {
    let steps = if interleaved {
        [columns, 1]
    } else {
        [1, draws]
    };
    [(draws, steps[0]), (columns, steps[1])].map(|(len, step)| Axis {
        len,
        stride: (step * size) as isize,
    })
}

impl Layout {
    fn store<'a>(&self, values: &[f64], draws: usize, bytes: &'a mut Vec<u8>) -> Strided<'a> {
        let (element, encoded): (_, Vec<u8>) = match self.element {
            Stored::F64 => (Element::F64, encode(values, f64::to_ne_bytes)),
            Stored::F32 => (Element::F32, encode(values, |x| (x as f32).to_ne_bytes())),
            Stored::I64 => (Element::I64, encode(values, |x| (x as i64).to_ne_bytes())),
            Stored::I16 => (Element::I16, encode(values, |x| (x as i16).to_ne_bytes())),
            Stored::U8 => (Element::U8, encode(values, |x| [x as u8])),
        };
        // No spare capacity, so that the sanitizer sees a read of even one byte past the end.
        let skip = usize::from(self.misaligned);
        *bytes = [&[0][..skip], &encoded].concat();
        if self.swapped {
            bytes[skip..]
                .chunks_mut(element.size())
                .for_each(<[u8]>::reverse);
        }
        let mut axes = axes(
            draws,
            values.len() / draws,
            element.size(),
            self.interleaved,
        );
        if self.reversed {
            axes[0].stride *= -1;
        }
        Strided::new(&bytes[skip..], element, self.swapped, &axes, 1).unwrap()
    }
}

fn encode<const N: usize>(values: &[f64], bytes: impl Fn(f64) -> [u8; N]) -> Vec<u8> {
    values.iter().flat_map(|&value| bytes(value)).collect()
}
