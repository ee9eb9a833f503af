//! The errors of a region's ends, with effective sizes measured on the draws as they were made.

use super::ess::EssWorkspace;
use super::flat;
use super::mcse::{self, EndErrors};
use super::ranked::Ranked;
use super::split::Split;
use crate::density::{Fit, Influence, Region};
use crate::{Prob, Result};

/// A highest-density region and the errors of its ends.
#[derive(Debug)]
pub struct MeasuredRegion {
    pub region: Region,
    /// The standard errors of the two ends of each piece.
    pub pieces: Vec<[f64; 2]>,
    /// Those of the outermost ends.
    pub outermost: EndErrors,
}

/// One parameter's fit and the draws that it was made from.
pub struct Regions<'a> {
    pub fit: &'a Fit<'a>,
    pub split: &'a Split<'a>,
    pub ranked: &'a Ranked<'a>,
    /// The same draws, but angles lie in the turn that they are reported in, as the fit's do.
    pub reported: &'a Ranked<'a>,
}

impl Regions<'_> {
    pub fn measure(&self, prob: Prob, ess_work: &mut EssWorkspace) -> Result<MeasuredRegion> {
        let mut outermost = EndErrors::unknown(self.ranked);
        if !mcse::has_errors(self.split) {
            let region = self.fit.region(prob);
            return Ok(MeasuredRegion {
                pieces: vec![[f64::NAN; 2]; region.pieces.len()],
                region,
                outermost,
            });
        }
        let (region, errors) = self.fit.region_with_errors(prob, |influence: &Influence| {
            self.write(influence, ess_work.series(self.split)?);
            Ok(ess_work.of_series(self.split)?.draws)
        })?;
        outermost.lower = errors.pieces[0][0];
        outermost.upper = errors.pieces[errors.pieces.len() - 1][1];
        if region.level.is_finite() && !prob.share().is_all() {
            let is_flat = flat::is_level(self.ranked, prob, errors.size)?
                || flat::wanders(errors.slide, prob, errors.size);
            outermost.flat = is_flat.into();
        }
        Ok(MeasuredRegion {
            region,
            pieces: errors.pieces,
            outermost,
        })
    }

    /// Fills `series` with the influence of each draw, in time order.
    fn write(&self, influence: &Influence, series: &mut [f64]) {
        let (values, order) = (self.reported.sorted.values, self.reported.sorted.order);
        let below = |value: f64| values.partition_point(|&x| x < value);
        let mut fill = |ranks: std::ops::Range<usize>, height: f64| {
            let draws = order[ranks].iter();
            draws.for_each(|&draw| series[draw as usize] = height);
        };
        // On a circle, the last step goes on through the wrap.
        let (mut start, mut height) = (0, influence.steps[influence.steps.len() - 1].1);
        for &(value, next) in &influence.steps {
            let end = below(value);
            fill(start..end, height);
            (start, height) = (end, next);
        }
        fill(start..values.len(), height);
        for &(value, height) in &influence.points {
            fill(
                below(value)..values.partition_point(|&x| x <= value),
                height,
            );
        }
    }
}
