"""Three heads in ten tosses, and then none: credible intervals beside confidence intervals."""

import credspan as cs

TOSSES = 10


def compare(heads):
    """Print and return four 95% intervals for the chance of heads."""
    posterior = cs.conjugate.binomial(heads, TOSSES)  # under a uniform prior
    intervals = {
        "HPD": cs.hpd(posterior),
        "Equal-tail": cs.eti(posterior),
        "Wald": cs.confidence.wald(heads, TOSSES),
        "Wilson": cs.confidence.wilson(heads, TOSSES),
    }
    print(f"{heads} heads in {TOSSES}; the posterior's mode is {cs.mode(posterior):.1f}")
    for name, interval in intervals.items():
        print(
            f"  {name:10} {interval.lower:.3f} to {interval.upper:.3f}, width {interval.width:.3f}"
        )
    return intervals


three_heads = compare(3)

# The HPD interval now starts at the mode, the equal-tail one leaves it out, and Wald's is a point.
no_heads = compare(0)

# With a symmetric posterior, Beta(50, 50), there is nothing to choose between the two kinds.
fair = cs.conjugate.binomial(49, 98)
print("49 heads in 98")
print("  HPD        {:.3f} to {:.3f}".format(*cs.hpd(fair)))
print("  Equal-tail {:.3f} to {:.3f}".format(*cs.eti(fair)))
