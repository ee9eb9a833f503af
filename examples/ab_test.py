"""An A/B/n test, from counts to a decision and a table. Nothing is sampled."""

import credspan as cs

# Sign-ups and visitors for each version of a page.
COUNTS = {
    "control": (120, 2400),
    "short form": (141, 2380),
    "video": (135, 2410),
    "pop-up": (98, 2350),
}
# Decided before the test: the expected loss in sign-up rate that is too small to care about.
TOLERABLE_LOSS = 0.002

arms = {name: cs.conjugate.binomial(*counts) for name, counts in COUNTS.items()}

rates = cs.summary(arms, [0.5, 0.95])
print(rates.to_text(style="brackets", digits=3), end="\n\n")

# A lift within ±5% counts as no change.
comparison = cs.compare_groups(arms, baseline="control", relative=True, rope=(-0.05, 0.05))
choice = comparison.names[comparison["expected_loss"].argmin()]
row = comparison[choice]
decision = "ship it" if row["expected_loss"] < TOLERABLE_LOSS else "keep testing"
print(
    f"{choice!r} is best with probability {row['p_best']:.0%}, and its expected loss is "
    f"{row['expected_loss']:.2%} of visitors: {decision}.\n"
)

decimals = dict.fromkeys(comparison.columns, 2) | {"expected_loss": 4}
print(comparison.to_markdown(style="brackets", digits=decimals))
