//! `band` and `joint_region`: a band's ends are in order, and no density is NaN.

#![no_main]

use credspan_core::batch::Strided;
use credspan_core::joint::{Rows, band::Ranking, plane};
use credspan_core::sampling::BATCHES;
use credspan_fuzz::{Case, Level, elements, on_every_backend};

libfuzzer_sys::fuzz_target!(|input: (Level, Case)| {
    let (level, case) = input;
    case.with_block(|block| {
        let (values, tail) = (&block.values, (1.0 - level.get().get()) / 2.0);
        let draws = values.draws();
        let batches = Vec::from_iter((0..draws).map(|draw| (draw * BATCHES / draws) as u8));
        let rows = Rows {
            weights: block.weights.filter(|w| w.iter().all(|&w| w > 0.0)),
            batches: &batches,
        };
        if values.columns() == 2 {
            let bounds = block
                .bounds
                .map_or([f64::NEG_INFINITY, f64::INFINITY], |b| b[0]);
            check_plane(values, rows, bounds, tail.min(0.004));
        } else {
            let ends = on_every_backend(|| Ranking::new(values, rows, tail)?.ends(tail / 2.0));
            assert!(
                !ends.iter().flatten().any(|[lower, upper]| lower > upper),
                "{ends:?}"
            );
        }
    });
});

fn check_plane(values: &Strided, rows: Rows, bounds: [f64; 2], spare: f64) {
    // Python refuses draws that are not finite.
    if !elements(values).iter().all(|x| x.is_finite()) {
        return;
    }
    if let Ok(Some(fit)) = plane::fit(values, rows, [bounds; 2], spare) {
        let heights = fit.surface.log_density(values).unwrap();
        assert!(
            !heights
                .iter()
                .chain(&fit.held_out)
                .any(|height| height.is_nan())
        );
    }
}
