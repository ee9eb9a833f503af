//! `hpd` and `eti`: the routes that avoid sorting agree with a plain sort.

#![no_main]

use credspan_core::batch::{self, Column};
use credspan_core::interval::{Method, Ordered, Request, evaluate};
use credspan_core::{Prob, Result};
use credspan_fuzz::{Case, Level, on_every_backend};

const METHODS: [Method; 3] = [Method::Linear, Method::InvertedCdf, Method::Order];

libfuzzer_sys::fuzz_target!(|input: (Level, Option<u8>, Case)| {
    let (level, method, case) = input;
    case.with_block(|block| {
        let prob = level.get();
        let method = method.map(|index| match block.weights {
            Some(_) => Method::InvertedCdf,
            None => METHODS[usize::from(index) % METHODS.len()],
        });
        let (probs, tails, blocks) = ([prob], prob.tails(), [block]);
        let request = match method {
            Some(_) => Request::Quantiles(&tails, method),
            None => Request::Hpd(&probs),
        };
        let fast = on_every_backend(|| evaluate(&blocks, request));
        if blocks[0].periods.is_some() {
            return;
        }
        let plain = batch::map_rows(&blocks, 2, |column, buffer, row| {
            row.copy_from_slice(&by_sorting(column, prob, method, buffer)?);
            Ok(())
        });
        assert_eq!(fast.is_ok(), plain.is_ok(), "{fast:?} != {plain:?}");
        for (fast, plain) in fast.iter().flatten().zip(plain.iter().flatten()) {
            assert!(
                fast == plain || fast.is_nan() && plain.is_nan(),
                "{fast:?} != {plain:?}"
            );
        }
    });
});

fn by_sorting(
    column: &Column,
    prob: Prob,
    method: Option<Method>,
    buffer: &mut Vec<f64>,
) -> Result<[f64; 2]> {
    let mut order = Vec::from_iter(0..column.values.len());
    order.sort_by(|&i, &j| column.values[i].total_cmp(&column.values[j]));
    let sorted = Vec::from_iter(order.iter().map(|&i| column.values[i]));
    let ordered = match column.weights {
        Some(weights) => Ordered::weighted(&sorted, order.iter().map(|&i| weights[i]), buffer)?,
        None => Ordered::unweighted(&sorted),
    };
    Ok(match method {
        Some(method) => prob.tails().map(|tail| ordered.quantile(tail, method)),
        None => ordered.hpd(prob),
    })
}
