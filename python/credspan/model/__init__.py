"""From priors and a likelihood to draws that are precise enough, with emcee."""

from credspan.model.logistic import logistic_regression
from credspan.model.model import Model
from credspan.model.priors import flat

__all__ = ["Model", "flat", "logistic_regression"]
