//! Everything that a summary says of one parameter, from one sort.

use super::drift::Drift;
use super::ess::{self, EssWorkspace, Size};
use super::moments::Moments;
use super::ranked::{Ranked, Ranker};
use super::scores::RankNormaliser;
use super::split::Split;
use super::{Kind, Workspace, mcse, rhat, sums};
use crate::batch::Column;
use crate::density::{Estimator, Region};
use crate::interval::circle::{self, Turn};
use crate::record::record;
use crate::{Prob, Result, Share};

/// With more draws than this, memory matters more than the time to allocate it.
const LONG: usize = 1 << 17;

record! {
    /// The columns of the table, and then the evidence for its digits and its notes.
    Numbers {
        mean,
        sd,
        median,
        mode,
        lower,
        upper,
        mcse_lower,
        mcse_upper,
        /// How many pieces the highest-density region has.
        pieces,
        ess_bulk,
        ess_tail,
        rhat,
        mcse_mean,
        mcse_sd,
        mcse_median,
        /// See [`Drift`].
        shift,
        trend,
        draws,
        chains,
        /// How many NaN draws were left out.
        omitted,
        /// Kish's effective size of the weights.
        kish,
        /// The heaviest draw's share of the weight.
        heaviest,
        constant,
        discrete,
        independent,
        /// Whether one chain seems to be several walkers, interleaved.
        interleaved,
        /// Whether the interval has no set position.
        flat,
    }
}

/// What a summary says of one parameter.
#[derive(Debug)]
pub struct Row {
    pub numbers: Numbers,
    /// The highest-density region, if it has several pieces or reaches a bound.
    pub region: Option<Region>,
}

/// Summarises one parameter after another, reusing its buffers.
#[derive(Default)]
pub struct Summariser {
    work: Workspace,
    estimator: Estimator,
    angles: Ranker,
}

/// How well the chains have mixed.
struct Mixing {
    bulk: Size,
    tail: Size,
    rhat: f64,
    drift: Drift,
}

impl Mixing {
    fn new(
        ranked: &Ranked,
        split: &Split,
        normaliser: &mut RankNormaliser,
        ess_work: &mut EssWorkspace,
    ) -> Result<Self> {
        if !split.is_chain() {
            let size = Size::of(ess::without_autocorrelation(split).unwrap_or(f64::NAN));
            return Ok(Self {
                bulk: size,
                tail: size,
                rhat: f64::NAN,
                drift: Drift::UNKNOWN,
            });
        }
        let (ranks, scores) = (normaliser.ranks(ranked, split)?, ess_work.series(split)?);
        ranks.folded(scores)?;
        let (rhat, drift) = (
            rhat::of_series(scores, split),
            Drift::of_series(scores, split),
        );
        ranks.bulk(scores)?;
        Ok(Self {
            rhat: rhat.max(rhat::of_series(scores, split)),
            drift: drift.max(Drift::of_series(scores, split)),
            bulk: ess_work.of_series(split)?,
            tail: ess_work.of_tails(ranked, split)?,
        })
    }
}

impl Summariser {
    pub fn row(&mut self, column: &Column, kind: Kind, prob: Prob) -> Result<Row> {
        // For a long parameter, the density's buffers are freed before those of the diagnostics fill.
        let is_long = column.values.len() > LONG;
        if is_long {
            self.work = Workspace {
                ranker: std::mem::take(&mut self.work.ranker),
                ..Workspace::default()
            };
        }
        let Workspace {
            ranker,
            normaliser,
            ess_work,
            half_samples,
        } = &mut self.work;
        let (split, ranked) = (Split::new(column)?, ranker.rank(column)?);
        let fit = self.estimator.fit(column, ranked.sorted)?;
        let (region, mode) = (fit.region(prob), fit.mode());
        if is_long {
            self.estimator = Estimator::default();
        }
        let (median, [lower, upper]) = median_and_ends(&ranked, kind, prob, &mut self.angles)?;
        let ends = mcse::of_ends(&ranked, &split, kind, prob, half_samples, ess_work)?;
        let moments = Moments::new(&split, ess_work)?;
        let Mixing {
            bulk,
            tail,
            rhat,
            drift,
        } = Mixing::new(&ranked, &split, normaliser, ess_work)?;
        let heaviest = column.weights.map_or(1.0, sums::largest);
        let numbers = Numbers {
            mean: moments.mean,
            sd: moments.sd,
            median,
            mode,
            lower,
            upper,
            mcse_lower: ends.lower,
            mcse_upper: ends.upper,
            pieces: region.pieces.len() as f64,
            ess_bulk: bulk.at_most_kish(&split),
            ess_tail: tail.at_most_kish(&split),
            rhat,
            mcse_mean: moments.error(),
            mcse_sd: moments.error_of_sd(tail.draws.min(bulk.draws)),
            mcse_median: mcse::of_quantile(&ranked, Share::HALF, bulk.draws)?,
            shift: drift.shift,
            trend: drift.trend,
            draws: column.values.len() as f64,
            chains: column.chains.len() as f64,
            omitted: column.omitted as f64,
            kish: column.kish_size(),
            heaviest: heaviest / ranked.total,
            constant: sums::is_constant(column.values).into(),
            discrete: column.discrete.into(),
            independent: column.independent.into(),
            interleaved: (bulk.interleaved || tail.interleaved).into(),
            flat: ends.flat,
        };
        let is_plain = matches!(region.pieces[..], [piece]
            if piece.lower != column.bounds[0] && piece.upper != column.bounds[1]);
        Ok(Row {
            numbers,
            region: (!is_plain).then_some(region),
        })
    }
}

/// Bit for bit what `quantile`, `hpd` and `eti` give. They sort angles in the turn that they report.
fn median_and_ends(
    ranked: &Ranked,
    kind: Kind,
    prob: Prob,
    angles: &mut Ranker,
) -> Result<(f64, [f64; 2])> {
    let (column, method) = (ranked.column, ranked.method());
    let mut ordered = ranked.ordered;
    if let Some(period) = column.period {
        let turn = Turn::reporting(column.values, period)?;
        let (mean, _) = circle::resultant(column.values, column.weights, period);
        ordered = angles
            .rank_within(column, Some(turn))?
            .ordered
            .on_circle(turn, mean);
    }
    let ends = match kind {
        Kind::Hpd => ordered.hpd(prob),
        Kind::Eti => ordered.eti(prob, method),
    };
    Ok((ordered.quantile(Share::HALF, method), ends))
}
