//! The full order of one parameter's draws, with where each came from.
//!
//! A radix sort on the leading bits of each draw's key leaves only short runs out of order, which
//! are then sorted in turn. The key is the float's bit pattern, so it is close to a logarithm: heavy
//! tails, infinities and subnormals need no care.

use super::quicksort;
use crate::batch::threads;
use crate::memory::Buffer;
use crate::simd::vectorised;
use crate::{Result, interrupt, memory};

/// Runs up to this long are sorted by insertion.
const SHORT: usize = 24;
/// Above this many draws the radix passes leave the cache, so the draws are first cut into buckets.
const LONG: usize = 1 << 17;
const MAX_DIGIT_BITS: u32 = 11;
const DIGITS: usize = 1 << MAX_DIGIT_BITS;
/// Rough nanoseconds per draw.
const COST: usize = 6;

/// Draws in ascending order, with where each came from.
#[derive(Debug, Clone, Copy)]
pub struct Sorted<'a> {
    pub values: &'a [f64],
    /// `values[i]` is the input's element `order[i]`. Equal draws keep their input order.
    pub order: &'a [u32],
}

/// Sorts, reusing its buffers from call to call. The input must hold no NaN.
#[derive(Debug, Default)]
pub struct Sorter {
    values: Vec<f64>,
    order: Vec<u32>,
    radix: Radix,
}

impl Sorter {
    pub fn sort(&mut self, input: &[f64]) -> Result<Sorted<'_>> {
        let values = memory::scratch(&mut self.values, input.len())?;
        let order = memory::scratch(&mut self.order, input.len())?;
        self.radix.sort_into(input, |i| i as u32, values, order)?;
        Ok(Sorted { values, order })
    }

    /// The values of [`sort`](Self::sort) alone, sooner if there are many. A zero may change its sign.
    pub fn sort_values(&mut self, input: &[f64]) -> Result<&[f64]> {
        let Some(keys) = (input.len() > LONG)
            .then(|| Keys::new(input, MAX_DIGIT_BITS))
            .flatten()
        else {
            return Ok(self.sort(input)?.values);
        };
        let values = memory::scratch(&mut self.values, input.len())?;
        let sizes = distribute(input, keys, |from, to| values[to] = input[from])?;
        threads::for_each_part(
            cut(values, &sizes),
            input.len() * COST,
            |bucket, sorted: &mut Buffer| {
                sorted.clear();
                quicksort::sort(bucket, sorted)?;
                bucket.copy_from_slice(sorted);
                Ok(())
            },
        )?;
        Ok(values)
    }
}

/// Maps draws onto integers of a few bits, in order.
#[derive(Clone, Copy)]
struct Keys {
    /// Magnitudes count from just under the smallest, or the binades near zero would use up the bits.
    floor: i64,
    least: i64,
    shift: u32,
}

impl Keys {
    /// Keys of at most `bits` bits, or `None` if the draws are already in order.
    fn new(values: &[f64], bits: u32) -> Option<Self> {
        if values.is_sorted() {
            return None;
        }
        let (mut low, mut high, mut tiny) = (f64::MAX, f64::MIN, f64::MAX);
        vectorised(
            #[inline(always)]
            || {
                for piece in values.chunks(2048) {
                    low = low.min(smallest(piece, |x| x));
                    high = high.max(-smallest(piece, |x| -x));
                    tiny = tiny.min(smallest(
                        piece,
                        |x| if x == 0.0 { f64::MAX } else { x.abs() },
                    ));
                }
            },
        );
        let floor = tiny.to_bits() as i64 - 1;
        let unscaled = Self {
            floor,
            least: 0,
            shift: 0,
        };
        let least = unscaled.signed(low);
        let range = unscaled.signed(high).abs_diff(least);
        Some(Self {
            floor,
            least,
            shift: (64 - range.leading_zeros()).saturating_sub(bits),
        })
    }

    #[inline(always)]
    fn signed(self, x: f64) -> i64 {
        let size = if x == 0.0 {
            0
        } else {
            x.abs().to_bits() as i64 - self.floor
        };
        if x < 0.0 { -size } else { size }
    }

    #[inline(always)]
    fn of(self, x: f64) -> u64 {
        self.signed(x).wrapping_sub(self.least) as u64 >> self.shift
    }
}

/// The least `measure` of any value, or the largest float if that is less.
#[inline(always)]
fn smallest(values: &[f64], measure: impl Fn(f64) -> f64) -> f64 {
    const LANES: usize = 16;
    let lesser = |a: f64, b: f64| if b < a { b } else { a };
    let (groups, rest) = values.as_chunks::<LANES>();
    let mut lanes = [f64::MAX; LANES];
    for group in groups {
        for (lane, &x) in lanes.iter_mut().zip(group) {
            *lane = lesser(*lane, measure(x));
        }
    }
    rest.iter()
        .map(|&x| measure(x))
        .chain(lanes)
        .fold(f64::MAX, lesser)
}

/// The buffers of one level of the recursion.
#[derive(Debug, Default)]
struct Radix {
    /// A key in the high half and a position in the low half.
    items: [Vec<u64>; 2],
    starts: Vec<[u32; DIGITS]>,
    run: (Vec<f64>, Vec<u32>),
    deeper: Option<Box<Radix>>,
}

impl Radix {
    fn sort_into(
        &mut self,
        input: &[f64],
        origin: impl Fn(usize) -> u32,
        values: &mut [f64],
        order: &mut [u32],
    ) -> Result<()> {
        let n = input.len();
        let digit_bits = (n.max(1).ilog2() - u32::from(n > 1)).clamp(5, MAX_DIGIT_BITS);
        let key_bits = if n > LONG {
            MAX_DIGIT_BITS
        } else {
            2 * digit_bits
        };
        match (n > SHORT).then(|| Keys::new(input, key_bits)).flatten() {
            Some(keys) if n > LONG => by_buckets(input, origin, keys, values, order),
            Some(keys) => self.by_digits(input, origin, keys, digit_bits, values, order),
            None => {
                values.copy_from_slice(input);
                order
                    .iter_mut()
                    .enumerate()
                    .for_each(|(i, slot)| *slot = origin(i));
                if n <= SHORT {
                    insertion_sort(values, order);
                }
                Ok(())
            }
        }
    }

    /// Two stable counting passes, from the low digit to the high.
    fn by_digits(
        &mut self,
        input: &[f64],
        origin: impl Fn(usize) -> u32,
        keys: Keys,
        bits: u32,
        values: &mut [f64],
        order: &mut [u32],
    ) -> Result<()> {
        let n = input.len();
        let [items, spare] = &mut self.items;
        let (items, spare) = (memory::scratch(items, n)?, memory::scratch(spare, n)?);
        vectorised(
            #[inline(always)]
            || {
                for ((item, &x), i) in items.iter_mut().zip(input).zip(0_u64..) {
                    *item = keys.of(x) << 32 | i;
                }
            },
        );
        memory::resize(&mut self.starts, 2, [0; DIGITS])?;
        let [low, high] = &mut self.starts[..] else {
            unreachable!("just resized")
        };
        let mask = ((1 << bits) - 1) % DIGITS;
        let low_digit = |item: u64| (item >> 32) as usize & mask;
        let high_digit = |item: u64| (item >> (32 + bits)) as usize & mask;
        low[..=mask].fill(0);
        high[..=mask].fill(0);
        for &item in items.iter() {
            low[low_digit(item)] += 1;
            high[high_digit(item)] += 1;
        }
        counts_to_starts(&mut low[..=mask]);
        counts_to_starts(&mut high[..=mask]);
        scatter(items, spare, |item| take(&mut low[low_digit(item)]));
        scatter(spare, items, |item| take(&mut high[high_digit(item)]));
        for ((value, slot), &item) in values.iter_mut().zip(order.iter_mut()).zip(items.iter()) {
            let position = item as u32 as usize;
            (*value, *slot) = (input[position], origin(position));
        }
        // Draws can be out of order only among those that share a key.
        let mut next = 0;
        while let Some(step) = values[next..].windows(2).position(|pair| pair[1] < pair[0]) {
            let (items, at) = (&self.items[0][..n], next + step);
            let same_key = |item: &&u64| **item >> 32 == items[at] >> 32;
            let start = at - items[..at].iter().rev().take_while(same_key).count();
            next = at + items[at..].iter().take_while(same_key).count();
            self.sort_run(&mut values[start..next], &mut order[start..next])?;
        }
        Ok(())
    }

    fn sort_run(&mut self, values: &mut [f64], order: &mut [u32]) -> Result<()> {
        if values.len() <= SHORT {
            insertion_sort(values, order);
            return Ok(());
        }
        let (input, origins) = &mut self.run;
        memory::refill(input, values.iter().copied())?;
        memory::refill(origins, order.iter().copied())?;
        self.deeper
            .get_or_insert_default()
            .sort_into(input, |i| origins[i], values, order)
    }
}

/// One stable counting pass on the leading digit, then each bucket alone, on threads.
fn by_buckets(
    input: &[f64],
    origin: impl Fn(usize) -> u32,
    keys: Keys,
    values: &mut [f64],
    order: &mut [u32],
) -> Result<()> {
    let sizes = distribute(input, keys, |from, to| {
        (values[to], order[to]) = (input[from], origin(from))
    })?;
    let buckets = cut(values, &sizes).zip(cut(order, &sizes));
    threads::for_each_part(
        buckets,
        input.len() * COST,
        |(values, order), radix: &mut Radix| radix.sort_run(values, order),
    )
}

/// Calls `place` with each draw's position in the input and among the buckets. Returns their sizes.
fn distribute(
    input: &[f64],
    keys: Keys,
    mut place: impl FnMut(usize, usize),
) -> Result<[u32; DIGITS]> {
    let mut sizes = [0; DIGITS];
    for_each_digit(input, keys, |_, digit| sizes[digit] += 1)?;
    let mut next = sizes;
    counts_to_starts(&mut next);
    for_each_digit(input, keys, |from, digit| {
        place(from, take(&mut next[digit]))
    })?;
    Ok(sizes)
}

fn cut<'a, T>(mut items: &'a mut [T], sizes: &[u32]) -> impl ExactSizeIterator<Item = &'a mut [T]> {
    sizes.iter().map(move |&size| {
        items
            .split_off_mut(..size as usize)
            .expect("the sizes add up")
    })
}

fn for_each_digit(input: &[f64], keys: Keys, mut visit: impl FnMut(usize, usize)) -> Result<()> {
    let mut digits = [0_u32; 4096];
    for (chunk, draws) in input.chunks(digits.len()).enumerate() {
        interrupt::check()?;
        vectorised(
            #[inline(always)]
            || {
                digits
                    .iter_mut()
                    .zip(draws)
                    .for_each(|(digit, &x)| *digit = keys.of(x) as u32)
            },
        );
        for (i, &digit) in digits[..draws.len()].iter().enumerate() {
            visit(chunk * digits.len() + i, digit as usize % DIGITS);
        }
    }
    Ok(())
}

fn counts_to_starts(counts: &mut [u32]) {
    counts
        .iter_mut()
        .fold(0, |start, count| start + std::mem::replace(count, start));
}

/// The next free place in a bucket.
fn take(next: &mut u32) -> usize {
    *next += 1;
    *next as usize - 1
}

/// Copies each item to its `place`. A CPU may hold back reads until it knows where each earlier
/// write goes, so several places are found before any is written to.
#[inline(always)]
fn scatter(from: &[u64], to: &mut [u64], mut place: impl FnMut(u64) -> usize) {
    let (groups, rest) = from.as_chunks::<4>();
    for &group in groups {
        let places = group.map(&mut place);
        for (item, place) in group.into_iter().zip(places) {
            to[place] = item;
        }
    }
    for &item in rest {
        to[place(item)] = item;
    }
}

fn insertion_sort(values: &mut [f64], order: &mut [u32]) {
    for i in 1..values.len() {
        let (value, origin) = (values[i], order[i]);
        let mut to = i;
        while to > 0 && value < values[to - 1] {
            (values[to], order[to]) = (values[to - 1], order[to - 1]);
            to -= 1;
        }
        (values[to], order[to]) = (value, origin);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{awkward_draws, everywhere};

    #[test]
    fn the_order_is_that_of_a_stable_sort() {
        for n in [0, 1, 2, SHORT, SHORT + 1, 100, 4000, LONG + 77] {
            for (name, values) in awkward_draws(n) {
                let mut order: Vec<u32> = (0..n as u32).collect();
                order
                    .sort_by(|&a, &b| values[a as usize].partial_cmp(&values[b as usize]).unwrap());
                let expected: Vec<_> = order.iter().map(|&i| values[i as usize]).collect();
                let mut sorter = Sorter::default();
                everywhere(|| {
                    assert!(
                        sorter.sort_values(&values).unwrap() == expected,
                        "{n} {name} draws"
                    );
                    let sorted = sorter.sort(&values).unwrap();
                    assert!(
                        sorted.order == order && sorted.values == expected,
                        "{n} {name} draws"
                    );
                });
            }
        }
    }
}
