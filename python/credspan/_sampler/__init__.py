"""From a log density to draws that are precise enough. It knows nothing of how models are written.

Implement `Target`, and pass it to `sample` or `maximise`. Other packages import from here only.
"""

from credspan._sampler.guesses import Start
from credspan._sampler.maximum import maximise
from credspan._sampler.sampling import sample
from credspan._sampler.target import Coordinates, LogDensities, OnFailure, Target, describe

__all__ = [
    "Coordinates",
    "LogDensities",
    "OnFailure",
    "Start",
    "Target",
    "describe",
    "maximise",
    "sample",
]
