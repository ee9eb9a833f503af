import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot

matplotlib.use("agg")


@pytest.fixture
def rng():
    yield np.random.default_rng(0)
    pyplot.close("all")
