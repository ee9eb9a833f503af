"""How models are written: priors, derived quantities and data, as a target for the sampler."""

from credspan._model.definition import Model
from credspan._model.logistic import logistic_regression
from credspan._model.priors import angle, flat, ordered

__all__ = ["Model", "angle", "flat", "logistic_regression", "ordered"]
