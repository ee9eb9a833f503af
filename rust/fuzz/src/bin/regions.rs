//! `hpd_region` and `mode`: a region holds its level, in pieces that are ordered and disjoint.

#![no_main]

use credspan_core::batch;
use credspan_core::density::Estimator;
use credspan_fuzz::{Case, Level, on_every_backend};

libfuzzer_sys::fuzz_target!(|input: (Level, Case)| {
    let (level, case) = input;
    case.with_block(|block| {
        let (prob, blocks) = (level.get(), [block]);
        let results = on_every_backend(|| {
            batch::map(&blocks, |column, estimator: &mut Estimator| {
                let fit = estimator.sort_and_fit(column)?;
                Ok((fit.region(prob), fit.mode()))
            })
        });
        for (region, mode) in results.iter().flatten().flatten() {
            assert!(
                !mode.is_nan() && !region.level.is_nan(),
                "{mode}, {region:?}"
            );
            assert!(region.mass >= prob.get(), "{region:?}");
            if region.period.is_none() {
                let pieces = &region.pieces;
                assert!(
                    pieces
                        .iter()
                        .all(|p| p.lower <= p.mode && p.mode <= p.upper),
                    "{region:?}"
                );
                assert!(pieces.is_sorted_by(|a, b| a.upper < b.lower), "{region:?}");
            }
        }
    });
});
