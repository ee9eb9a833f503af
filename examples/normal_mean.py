"""Under a flat prior on (μ, log σ²), the credible interval of a normal mean is the t interval."""

import credspan as cs

y = [4.9, 5.6, 5.1, 4.7, 5.2, 5.4, 4.8, 5.3]

posterior = cs.conjugate.normal_mean(y)  # Student t with n − 1 degrees of freedom
credible = cs.hpd(posterior)
confidence = cs.confidence.t(y)

print("95% credible interval   {:.4f} to {:.4f}".format(*credible))
print("95% confidence interval {:.4f} to {:.4f}".format(*confidence))

# The numbers agree, but only the posterior can answer this.
print(f"Pr(mean > 5) = {posterior.sf(5):.3f}")
