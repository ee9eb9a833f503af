"""From priors and a likelihood to draws that are precise enough, with emcee."""

from credspan._model.definition import Model
from credspan._model.logistic import logistic_regression
from credspan._model.priors import flat

__all__ = ["Model", "flat", "logistic_regression"]
