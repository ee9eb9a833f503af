//! Draws of consecutive ranks, which are narrowed down by histograms and sorted only when few.

use std::cell::OnceCell;
use std::ops::RangeInclusive;

use super::histogram::{Bin, histogram};
use super::quicksort;
use super::value_counts::{takes_few_values, value_counts};
use crate::batch::threads;
use crate::memory::Buffer;
use crate::simd::keep_between;
use crate::{Error, Result, memory};

/// Sorting this few draws is quicker than narrowing them down.
const FEW: usize = 128;
/// Draws per task of a narrowing, which takes about a third of a nanosecond each.
const TASK: usize = 1 << 18;

/// The draws of some consecutive ranks, in no order. None is NaN, and a zero may change its sign.
#[derive(Debug)]
pub struct RankRange<'a> {
    values: Values<'a>,
    /// The lowest rank, counted from zero.
    first: usize,
    /// No draw lies outside these.
    limits: [f64; 2],
    /// How many narrowings on the way here removed hardly anything.
    setbacks: u8,
    histogram: OnceCell<Vec<Bin>>,
    sorted: OnceCell<Buffer>,
}

#[derive(Debug)]
enum Values<'a> {
    Borrowed(&'a [f64]),
    Owned(Buffer),
}

impl<'a> RankRange<'a> {
    /// All of a parameter's draws.
    pub fn whole(values: &'a [f64]) -> Self {
        Self::new(
            Values::Borrowed(values),
            0,
            [f64::NEG_INFINITY, f64::INFINITY],
        )
    }

    pub(super) fn part(values: Buffer, first: usize, limits: [f64; 2]) -> Self {
        Self::new(Values::Owned(values), first, limits)
    }

    fn new(values: Values<'a>, first: usize, limits: [f64; 2]) -> Self {
        Self {
            values,
            first,
            limits,
            setbacks: 0,
            histogram: OnceCell::new(),
            sorted: OnceCell::new(),
        }
    }

    fn values(&self) -> &[f64] {
        match &self.values {
            Values::Borrowed(values) => values,
            Values::Owned(values) => values,
        }
    }

    fn holds(&self, ranks: &RangeInclusive<usize>) -> bool {
        *ranks.start() >= self.first && *ranks.end() < self.first + self.values().len()
    }

    /// Whether to narrow down, rather than sort, to get at `wanted` of the draws.
    pub(crate) fn is_worth_narrowing(&self, wanted: usize) -> bool {
        let few = if wanted > 2 { 2 * FEW } else { FEW };
        self.values().len() > few
            && self.setbacks < 2
            && self.limits[0] != self.limits[1]
            && self.sorted.get().is_none()
    }

    /// The bins from the one that holds `rank`, and how many of the range's draws precede that rank.
    pub(crate) fn bins_from(&self, rank: usize) -> Result<(&[Bin], u32)> {
        let bins = get_or_try(&self.histogram, || {
            let values = self.values();
            if takes_few_values(values)? {
                value_counts(values)
            } else {
                histogram(values, self.limits)
            }
        })?;
        let before = (rank - self.first) as u32;
        Ok((
            &bins[bins.partition_point(|bin| bin.stop <= before)..],
            before,
        ))
    }

    /// The draws of these ranks, in order. It sorts the whole range, once.
    pub fn sorted(&self, ranks: RangeInclusive<usize>) -> Result<&[f64]> {
        let sorted = if self.limits[0] == self.limits[1] {
            self.values()
        } else {
            get_or_try(&self.sorted, || {
                let mut sorted = Buffer::default();
                sorted.try_reserve(self.values().len())?;
                quicksort::sort(self.values(), &mut sorted)?;
                Ok(sorted)
            })?
        };
        let start = ranks.start().checked_sub(self.first).ok_or_else(changed)?;
        sorted
            .get(start..=ranks.end() - self.first)
            .ok_or_else(changed)
    }

    /// A range that holds these ranks, and as few others as the histogram allows.
    pub(crate) fn narrowed(&self, ranks: RangeInclusive<usize>) -> Result<RankRange<'static>> {
        let values = self.values();
        let (first, last) = (
            self.bins_from(*ranks.start())?.0[0],
            self.bins_from(*ranks.end())?.0[0],
        );
        let limits = [
            first.floor.max(self.limits[0]),
            last.ceiling.min(self.limits[1]),
        ];
        if limits[0] == limits[1] {
            let mut copies = Buffer::default();
            memory::resize(&mut copies, ranks.end() - ranks.start() + 1, limits[0])?;
            return Ok(RankRange::part(copies, *ranks.start(), limits));
        }
        let (kept, below) = between(values, limits)?;
        let setbacks = self.setbacks + u8::from(kept.len() > values.len() / 4 * 3);
        let range = RankRange {
            setbacks,
            ..RankRange::part(kept, self.first + below, limits)
        };
        if range.holds(&ranks) {
            Ok(range)
        } else {
            Err(changed())
        }
    }

    /// The draws of the first and last of `ranks`, which are the same or adjacent.
    pub fn select(&self, ranks: RangeInclusive<usize>) -> Result<[f64; 2]> {
        if self.is_worth_narrowing(2) {
            return self.narrowed(ranks.clone())?.select(ranks);
        }
        let draws = self.sorted(ranks)?;
        Ok([draws[0], draws[draws.len() - 1]])
    }
}

/// The values within `limits`, and how many lie below.
fn between(values: &[f64], limits: [f64; 2]) -> Result<(Buffer, usize)> {
    let tasks = values.len().div_ceil(TASK);
    if tasks < 2 {
        let mut kept = Buffer::default();
        return keep_between(values, limits, &mut kept).map(|below| (kept, below));
    }
    let mut parts: Vec<(Buffer, usize)> = Vec::new();
    parts.resize_with(threads::count(tasks, values.len() / 3), Default::default);
    threads::for_each(tasks, &mut parts, |task, (kept, below)| {
        let values = &values[task * TASK..values.len().min((task + 1) * TASK)];
        *below += keep_between(values, limits, kept)?;
        Ok(())
    })?;
    let (mut kept, mut below) = parts.swap_remove(0);
    for (more, more_below) in parts {
        memory::append(&mut kept, &more)?;
        below += more_below;
    }
    Ok((kept, below))
}

/// Two reads of the input disagreed.
fn changed() -> Error {
    Error::invalid(
        "the draws changed while they were being read; is another thread writing to them?",
    )
}

fn get_or_try<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}
