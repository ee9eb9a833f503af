"""GetDist, Cobaya and MultiNest."""

import io
import sys

import numpy as np
import pytest

import credspan as cs

ROWS = "1 0.5 0.0 5.0\n# a comment\n3\t0.7 1.0   6.0\n"
COBAYA = "weight minuslogpost a minuslogprior minuslogprior__0 chi2 chi2__like"


def table(*columns, fmt="%.9g", header=""):
    text = io.StringIO()
    np.savetxt(text, np.column_stack(columns), fmt, header=header)
    return text.getvalue()


def spread(draws):
    values, weights = draws.values.ravel(), draws.weights.ravel()
    return np.sqrt(np.cov(values, aweights=weights))


@pytest.mark.parametrize(
    ("root", "chain"), [("run", "run_1"), ("run", "run"), ("run_", "run__1"), ("run_2", "run_2")]
)
def test_getdist_weights_names_and_limits(write, root, chain):
    write("a\t\\alpha x\nb* \\beta\n", f"{root}.paramnames")
    write("a 0 N\nfixed 1 1\nb 0 360 periodic\n", f"{root}.ranges")
    post = cs.read(write(ROWS, f"{chain}.txt"))
    assert list(post) == ["a", "b"]
    assert post["a"].values.tolist() == [[0, 1]]
    assert post["a"].weights.tolist() == [[1, 3]]
    assert (post["a"].bounds, post["b"].period) == ((0, np.inf), 360)


def test_a_root_a_pattern_and_a_folder_find_the_chains(write, tmp_path):
    write("a\nb\n", "run.paramnames")
    write(ROWS, "run_1.txt")
    write(ROWS + "0.5 0.1 2 7\n2 0.1 2 7.", "run_2.txt")
    for path in ("run", "run*", ""):
        assert cs.read(tmp_path / path)["a"].weights.tolist() == [[1, 3, 0], [1, 3, 0.5]]


def test_limits_that_the_draws_contradict_are_ignored(write):
    write("a\nb\n", "run.paramnames")
    write("a 0.5 N\nb 5.0000001 N\n", "run.ranges")
    post = cs.read(write(ROWS, "run.txt"))
    assert post["b"].bounds == (5, np.inf)
    assert post.notes == ("Ignored the prior limits of a: some draws lie outside them.",)


def test_getdist_refusals(write):
    path = write(ROWS, "run_1.txt")
    with pytest.raises(ValueError, match=r"run\.paramnames is missing"):
        cs.read(path)
    assert cs.read(path, format="getdist")["x[1]"].weights.tolist() == [[1, 3]]
    assert len(cs.read(path, format="table")) == 4
    names = write("a\n", "run.paramnames")
    with pytest.raises(ValueError, match="names 1 parameters, but"):
        cs.read(path)
    with pytest.raises(ValueError, match="side file"):
        cs.read(names)
    with pytest.raises(ValueError, match=r"run_1\.txt, row 2: a weight"):
        cs.read(write("1 0 0\n-1 0 0\n", "run_1.txt"))


def test_burn_in_is_chosen_unless_it_is_gone(write):
    rng = np.random.default_rng(0)
    a = rng.normal(size=2000) + 50 * np.exp(-np.arange(2000) / 40)
    write("a\n", "run.paramnames")
    path = write(table(rng.geometric(0.3, 2000), a**2 / 2, a), "run_1.txt")
    post = cs.read(path)
    assert 1400 < post.n_draws < 1870
    assert "burn-in" in post.notes[0]
    assert cs.read(path, burn_in=0.25).n_draws == 1500
    write("burn_removed = T\n", "run.properties.ini")
    assert cs.read(path).n_draws == 2000


def cobaya(temperature, mark="#  "):
    a = np.random.default_rng(0).normal(0, np.sqrt(temperature), 20_000)
    one = np.ones(len(a))
    return (
        mark
        + COBAYA
        + "\n"
        + table(one, (2 + a**2 / 2) / temperature, a, 2 * one, 2 * one, a**2, a**2)
    )


@pytest.mark.parametrize("mark", ["#  ", "#"])
def test_cobaya_names_are_in_a_comment(write, mark):
    post = cs.read(write(cobaya(1, mark), "run.1.txt"), burn_in=0)
    assert (list(post), len(post.notes)) == (COBAYA.split()[2:], 1)
    assert spread(post["a"]) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("settings", [None, "sampler:\n  mcmc:\n    temperature: 4.0\n"])
def test_a_tempered_run_is_cooled(write, settings):
    if settings:
        write(settings, "run.updated.yaml")
    post = cs.read(write(cobaya(4), "run.1.txt"), burn_in=0, variables="a")
    assert spread(post["a"]) == pytest.approx(1, abs=0.02)
    assert "temperature 4" in post.notes[0]


def test_a_post_processed_run_is_not_cooled_twice(write):
    write("sampler: {mcmc: {temperature: 4}}\npost: {skip: 0.3}\n", "run.post.x.updated.yaml")
    assert cs.read(write(cobaya(1), "run.post.x.1.txt"), log_densities=False).notes == ()


def test_cobaya_limits(write, monkeypatch):
    write(
        """
        likelihood: {like: !!python/name:my.function ''}
        params:
          a: {prior: {min: 1e-1, max: .inf}}
          b: {prior: {dist: halfnorm, scale: 2}}
          c: {derived: "lambda a: a", max: 2}
          d: {prior: [0, 3]}
          fixed: 3
        """,
        "run.updated.yaml",
    )
    path = write("# weight minuslogpost a b c d\n1 0 1 1 1 1\n", "run.1.txt")
    post = cs.read(path)
    assert [post[name].bounds for name in post] == [
        (0.1, np.inf),
        (0, np.inf),
        (-np.inf, 2),
        (0, 3),
    ]
    monkeypatch.setitem(sys.modules, "yaml", None)
    assert "Did not read the prior limits" in cs.read(path).notes[0]


@pytest.fixture
def multinest(write):
    a = np.random.default_rng(0).uniform(-20, 20, 4000)
    weights = np.exp(-(a**2) / 2)
    write(table(a, -a, -(a**2) / 2), "1-post_equal_weights.dat")
    write(table(a, a, a, a, a), "1-ev.dat")
    write(table([1], [2], [3]), "1-summary.txt")
    return write(table(weights / weights.sum(), a**2, a, -a, fmt="%28.18E"), "1-.txt")


def test_multinest_weights_are_recognised(multinest):
    for path in (multinest, multinest.parent, multinest.with_name("1-*")):
        post = cs.read(path)
        assert (list(post), post.n_draws) == (["x[0]", "x[1]"], 4000)
        assert spread(post["x[0]"]) == pytest.approx(1, abs=0.1)
        assert post.blocks[0].independent


def test_multinest_equal_weights_end_with_the_likelihood(multinest):
    post = cs.read(multinest.with_name("1-post_equal_weights.dat"), names=["a", "b"])
    assert np.array_equal(post["a"].values, -post["b"].values)
    assert post["a"].weights is None


def test_multinest_records_are_not_draws(multinest):
    with pytest.raises(ValueError, match=r"whose draws are in 1-\.txt"):
        cs.read(multinest.with_name("1-ev.dat"))


def test_fortran_drops_the_e_of_a_long_exponent(write):
    post = cs.read(
        write("  0.5-100  9.0  1.0\n  0.5E+00  1.0  2.0\n  0.5E+00  1.0  3.0\n", "1-.txt")
    )
    assert post["x"].weights.tolist() == [[0.5e-100, 0.5, 0.5]]


def test_a_first_column_of_probabilities_is_a_parameter(write):
    post = cs.read(write(table(*np.random.default_rng(0).random((3, 50))), "draws.txt"))
    assert (len(post), post["x[0]"].weights) == (3, None)
