import numpy as np
import pytest
from matplotlib import pyplot

from credspan._cli import main


@pytest.fixture
def plot(rng, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "1.csv", "2.csv":
        np.savetxt(name, rng.normal(size=(300, 2)), delimiter=",", header="a,b", comments="")
    return lambda options: main(f"plot 1.csv 2.csv -o out.png {options}".split())


@pytest.mark.parametrize("kind", ["density", "forest", "corner", "trace"])
def test_a_truth_is_brought_into_view(plot, kind):
    assert plot(f"--kind {kind} --truth a=-40") == 0
    ax = pyplot.gcf().axes[0]
    assert (ax.get_ylim() if kind == "trace" else ax.get_xlim())[0] < -40


def test_a_trace_shows_the_burn_in(plot):
    assert plot("--kind trace --burn-in 100") == 0
    assert "burn-in" in [text.get_text() for text in pyplot.gcf().legends[0].get_texts()]


def test_a_truth_that_cannot_be_drawn_is_refused(plot, capsys):
    assert plot("--kind rank") == 0
    assert plot("--kind rank --truth a=1") == plot("--truth c=1") == 2
    assert "names 'c'" in capsys.readouterr().err
