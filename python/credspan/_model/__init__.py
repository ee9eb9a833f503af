"""How models are written: priors and a likelihood, turned into a target for the sampler."""

from credspan._model.definition import Model
from credspan._model.logistic import logistic_regression
from credspan._model.priors import flat

__all__ = ["Model", "flat", "logistic_regression"]
