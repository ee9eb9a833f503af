"""On a skewed posterior, Gamma(shape 3, rate 20), the HPD interval is the shorter one."""

from scipy import stats

import credspan as cs

posterior = stats.gamma(3, scale=1 / 20)
eti, hpd = cs.eti(posterior, 0.9), cs.hpd(posterior, 0.9)

# Only the HPD interval has the same density at both ends.
for name, interval in (("Equal-tail", eti), ("HPD", hpd)):
    left, right = posterior.pdf(interval)
    print(
        f"{name:10} {interval.lower:.5f} to {interval.upper:.5f}, width {interval.width:.3f}, "
        f"density {left:.2f} and {right:.2f} at the ends"
    )
