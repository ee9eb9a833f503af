"""How close joint regions are to exact ones, and what share of fresh draws each set holds."""

import argparse

import numpy as np

import credspan as cs
from benchmarks import joint_peers
from benchmarks.joint_targets import HARD, STANDARD, scores

FRESH = 20_000
PROBS = (0.68, 0.95)


def region_table(targets, draws, reps, rho, rng):
    """The error is the probability, ×1000, of the points that a region wrongly holds or omits."""
    rows, errors = [], []
    for name, target in targets.items():
        runs, held = [], []
        for _ in range(reps):
            given, fresh = target.draw(rng, draws, rho), target.draw(rng, FRESH)
            heights = target.log_density(*fresh.T)
            exact = [heights >= np.quantile(heights, 1 - prob) for prob in PROBS]
            regions = cs.joint_region(given, PROBS, bounds=target.bounds)
            inside = [[region.contains(fresh) for region in regions]]
            for peer in joint_peers.PEERS.values():
                inside.append(joint_peers.contains(peer(given, PROBS, target.bounds), fresh))
            runs.append(1000 * np.not_equal(inside, exact).mean(axis=2))
            held.append(np.mean(inside[0], axis=1))
        errors.append(np.mean(runs, axis=0))
        rows.append([name, *_cells(errors[-1], ".1f"), *_cells([np.mean(held, axis=0)], ".3f")])
    means = np.exp(np.log(errors).mean(axis=0))
    rows.append(["**geometric mean**", *_cells(means, ".1f")])
    rows.append(["**over the better peer's**", *_cells([means[0] / means[1:].min(axis=0)], ".2f")])
    return rows, ["Posterior", "credspan", *joint_peers.PEERS, "Fresh draws held"]


def _cells(table, spec):
    return [" / ".join(format(value, spec) for value in row) for row in table]


def holding_table(draws, reps, rng):
    """The mean share of fresh draws inside bands and ellipsoids."""
    x = np.linspace(-3, 3, 200)
    basis = np.exp(-2 * (x - np.linspace(-3, 3, 12)[:, None]) ** 2)

    def band(given, prob, fresh):
        return cs.band(given, prob, axis=0).contains(fresh).all(axis=1)

    def ellipsoid(given, prob, fresh):
        return cs.ellipsoid(given, prob).contains(fresh)

    # The set, its levels, the number of normal scores in a draw, and what makes a draw of them.
    cases = {
        "band, logistic curves": (band, PROBS, 2, lambda z: np.tanh(z[:, :1] + z[:, 1:] * x)),
        "band, smooth curves": (band, PROBS, 12, lambda z: z @ basis),
        "band, random walks": (band, PROBS, 200, lambda z: z.cumsum(axis=1)),
        "band, white noise": (band, (0.68, 0.85), 200, lambda z: z),
        "ellipsoid, 2 log-normals": (ellipsoid, PROBS, 2, np.exp),
        "ellipsoid, 200 normals": (ellipsoid, PROBS, 200, lambda z: z),
    }
    rows = []
    for name, (holds, probs, size, make) in cases.items():
        row = [name, *_cells([probs], "g")]
        for rho in (0, 0.8):
            held = []
            for _ in range(reps):
                given = make(scores(rng, (draws, size), rho))
                fresh = make(scores(rng, (FRESH // 10, size)))
                try:
                    held.append([holds(given, prob, fresh).mean() for prob in probs])
                except ValueError:
                    continue
            refused = f" ({reps - len(held)} of {reps} refused)" if len(held) < reps else ""
            row.append((_cells([np.mean(held, axis=0)], ".3f")[0] if held else "") + refused)
        rows.append(row)
    return rows, ["Set", "Levels", "Independent draws", "AR(0.8) draws"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=4000)
    parser.add_argument("--reps", type=int, default=20)
    parser.add_argument("--rho", type=float, default=0.0, help="the regions' draws are AR(rho)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", choices=["standard", "hard", "holding"])
    args = parser.parse_args()
    tables = {
        "standard": lambda rng: region_table(STANDARD, args.draws, args.reps, args.rho, rng),
        "hard": lambda rng: region_table(HARD, args.draws, args.reps, args.rho, rng),
        "holding": lambda rng: holding_table(args.draws, args.reps, rng),
    }
    for name in [args.only] if args.only else tables:
        rows, headers = tables[name](np.random.default_rng(args.seed))
        for cells in (headers, ["---"] * len(headers), *rows):
            print("|", " | ".join(map(str, cells)), "|")
        print(flush=True)


if __name__ == "__main__":
    main()
