//! The fast routes against a plain sort.

use super::*;
use crate::batch::{Axis, Block, Element, NanPolicy, Strided};
use crate::testing::{awkward_draws, everywhere, sorted};
use crate::{Prob, Share};

const LEVELS: [f64; 8] = [0.001, 0.3, 0.5, 0.8, 0.9, 0.95, 0.999, 1.0];

/// The ends of the shortest interval and of the equal-tail one, for each way of asking.
fn requests(level: f64, mut check: impl FnMut(Request)) {
    let prob = Prob::new(level).unwrap();
    check(Request::Hpd(&[prob]));
    check(Request::Quantiles(&prob.tails(), Some(Method::InvertedCdf)));
    check(Request::Quantiles(
        &[Share::new(level).unwrap()],
        Some(Method::InvertedCdf),
    ));
}

fn by_sorting(sorted: &[f64], request: Request) -> Vec<f64> {
    let n = sorted.len();
    match request {
        Request::Hpd(probs) => {
            let span = probs[0].count(n) - 1;
            let key = |i: usize| [1.0, 0.5].map(|s| width(sorted[i] * s, sorted[i + span] * s));
            let overflow = (0..n - span).all(|i| key(i)[0] == f64::INFINITY);
            let key = |i: &usize| key(*i)[usize::from(overflow)];
            let best = (0..n - span)
                .min_by(|a, b| key(a).total_cmp(&key(b)))
                .unwrap();
            vec![sorted[best], sorted[best + span]]
        }
        Request::Quantiles(shares, _) => shares
            .iter()
            .map(|q| sorted[q.ceil_of(n).max(1) - 1])
            .collect(),
    }
}

fn check(name: &str, block: Block, columns: &[Vec<f64>]) {
    let columns: Vec<_> = columns.iter().map(|column| sorted(column)).collect();
    let blocks = [block];
    for level in LEVELS {
        requests(level, |request| {
            let expected: Vec<_> = columns
                .iter()
                .flat_map(|c| by_sorting(c, request))
                .collect();
            everywhere(|| {
                let n = blocks[0].values.draws();
                assert_eq!(
                    evaluate(&blocks, request).unwrap(),
                    expected,
                    "{n} {name}: {request:?}"
                );
            });
        });
    }
}

#[test]
fn one_chain_matches_a_sort() {
    for n in [1, 2, 3, 10, 129, 300, 513, 1000, 4000, 33_333] {
        for (name, values) in awkward_draws(n) {
            check(
                name,
                Block::new(Strided::from_slice(&values).unwrap()),
                std::slice::from_ref(&values),
            );
        }
    }
}

#[test]
fn a_chain_long_enough_for_threads_matches_a_sort() {
    for (name, values) in awkward_draws(700_000).into_iter().skip(3).take(3) {
        check(
            name,
            Block::new(Strided::from_slice(&values).unwrap()),
            std::slice::from_ref(&values),
        );
    }
}

#[test]
fn interleaved_float32_with_nans_matches_a_sort() {
    for n in [50, 3001] {
        let columns = awkward_draws(n);
        let value = |row: usize, column: usize| {
            if (row + column) % 17 == 3 {
                f32::NAN
            } else {
                columns[column].1[row] as f32
            }
        };
        let k = columns.len();
        let table: Vec<f32> = (0..n * k).map(|i| value(i / k, i % k)).collect();
        let axes = [
            Axis {
                len: n,
                stride: 4 * k as isize,
            },
            Axis { len: k, stride: 4 },
        ];
        let array =
            Strided::new(bytemuck::cast_slice(&table), Element::F32, false, &axes, 1).unwrap();
        let kept = |c| {
            (0..n)
                .map(|row| f64::from(value(row, c)))
                .filter(|x| !x.is_nan())
                .collect()
        };
        let block = Block {
            nan_policy: NanPolicy::Omit,
            ..Block::new(array)
        };
        check("interleaved", block, &(0..k).map(kept).collect::<Vec<_>>());
    }
}

#[test]
fn whole_weights_match_repeated_draws() {
    for n in [2, 40, 5000] {
        let mut rng = fastrand::Rng::with_seed(1);
        let counts: Vec<usize> = (0..n).map(|i| rng.usize(usize::from(i == 0)..4)).collect();
        let weights: Vec<f64> = counts.iter().map(|&count| count as f64 * 0.1).collect();
        for (name, values) in awkward_draws(n) {
            let repeated = values
                .iter()
                .zip(&counts)
                .flat_map(|(&x, &count)| vec![x; count]);
            let block = Block::new(Strided::from_slice(&values).unwrap());
            check(
                name,
                Block {
                    weights: Some(&weights),
                    ..block
                },
                &[repeated.collect()],
            );
        }
    }
}
