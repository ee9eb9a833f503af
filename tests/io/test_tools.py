"""Small files in the formats of each tool, as written and as saved again."""

import json
import math

import h5py
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

import credspan as cs

X = np.random.default_rng(0).uniform(1, 9, (200, 3)).round(5)
A, B, FIT = X.T
ROW = np.arange(200)
SHARES = ROW + 1.0


def rows(*columns):
    return [[str(cell) for cell in row] for row in zip(*columns, strict=True)]


def text(lines, separator="\t", end="\n"):
    """A line is a list of cells, or a string that is written as it is."""
    return "".join((x if isinstance(x, str) else separator.join(x)) + end for x in lines)


def cosmosis(sampler, names, columns, *settings, last=()):
    limits = ["## START_OF_VALUES_INI", "## [m]", "## a = 0.0 5.0 10.0", "## END_OF_VALUES_INI"]
    head = [["#m--a", *names], f"#sampler={sampler}", "#n_varied=1", *settings, *limits]
    return [*head, *rows(*columns), *last]


def nonmem(number, method, *columns):
    return [
        f"TABLE NO.     {number}: {method}: Goal Function=AVERAGE VALUE: Problem=1 Subproblem=0",
        ["ITERATION", "THETA1", "MCMCOBJ"],
        *rows(*columns),
        ["-1000000000", "1.0", "1.0"],
        ["-1000000001", "0.0", "0.0"],
    ]


# The file's name and lines; its parameters; and the draws and weights of the first of them.
TOOLS = {
    "revbayes": (
        "run.log",
        [
            ["Iteration", "Replicate_ID", "a", "Posterior", "Likelihood", "Prior"],
            *rows(ROW // 2 * 10, ROW % 2, A, FIT, FIT, FIT),
        ],
        ["a", "Posterior", "Likelihood", "Prior"],
        A.reshape(100, 2).T[:, 9:],
        None,
    ),
    **{
        f"phylobayes {first}": (
            "chain1.trace",
            [[first, *timings, "length", "loglik"], *rows(ROW, B, ROW % 7, A, FIT)],
            ["length", "loglik"],
            [A[40:]],
            None,
        )
        for first, *timings in (
            ("iter", "time", "topo"),
            ("#iter", "time", "topo"),
            ("#cycle", "#treegen", "time"),
        )
    },
    "mcmctree": (
        "mcmc.txt",
        [["Gen", "t_n8", "mu", "lnL"], *rows(np.maximum(2 * ROW, 1), A, B, FIT)],
        ["t_n8", "mu", "lnL"],
        [A],
        None,
    ),
    "bpp": (
        "mcmc.txt",
        [["Gen", "theta:1:K", "tau_3KC"], *rows(2 * ROW + 2, A, B)],
        ["theta:1:K", "tau_3KC"],
        [A],
        None,
    ),
    "nonmem": (
        "run1.ext",
        nonmem(1, "Iterative Two Stage", ROW[:9], B[:9], FIT[:9])
        + nonmem(2, "MCMC Bayesian Analysis", ROW - 49, A, FIT),
        ["THETA1", "MCMCOBJ"],
        [A[50:]],
        None,
    ),
    "ultranest": (
        "weighted_post.txt",
        [["weight", "logl", "a", "b"], *rows(SHARES / SHARES.sum(), FIT, A, B)],
        ["a", "b"],
        [A],
        SHARES,
    ),
    "polychord": (
        "run.txt",
        rows((SHARES / 200) ** 9, FIT, A, B),
        ["x[0]", "x[1]"],
        [A],
        SHARES**9,
    ),
    "polychord's equal weights": (
        "run_equal_weights.txt",
        rows(np.ones(200), FIT, A, B),
        ["x[0]", "x[1]"],
        [A],
        None,
    ),
    "cosmosis emcee": (
        "chain.txt",
        cosmosis("emcee", ["prior", "post"], (A, B, FIT), "#walkers=6"),
        ["m--a", "prior", "post"],
        A[:198].reshape(33, 6).T,
        None,
    ),
    "cosmosis multinest": (
        "chain.txt",
        cosmosis("multinest", ["post", "weight"], (A, FIT, SHARES), last=["#nsample=150"]),
        ["m--a", "post"],
        [A[50:]],
        SHARES[50:],
    ),
    "cosmosis importance": (
        "chain.txt",
        cosmosis("importance", ["old_weight", "log_weight"], (A, SHARES, np.log(B))),
        ["m--a"],
        [A],
        SHARES * B,
    ),
    "anesthetic": (
        "samples.csv",
        [
            ["", "", "a", "logL", "nlive"],
            ["labels", "", "$a$", "$L$", "$n$"],
            ["", "weights", "", "", ""],
            *rows(ROW, SHARES, A, FIT, ROW),
        ],
        ["a"],
        [A],
        SHARES,
    ),
}
SAVED = [("\t", "\n"), (",", "\r\n"), (";", "\n\n"), ("  ", "\n"), ("\t", "\r")]


@pytest.mark.parametrize(("separator", "end"), SAVED)
@pytest.mark.parametrize("tool", TOOLS)
def test_a_tool_s_file_however_it_is_saved(write, tool, separator, end):
    name, lines, names, draws, weights = TOOLS[tool]
    if tool == "anesthetic" and separator == "  ":
        pytest.skip("spaces cannot separate empty cells")
    post = cs.read(write(text(lines, separator, end), name))
    assert list(post) == names
    assert_array_equal(post[names[0]].values, draws)
    found = post[names[0]].weights
    if weights is None:
        assert found is None
    else:
        assert found[0] / found.max() == pytest.approx(weights / weights.max())
    assert post.blocks[0].independent is (weights is not None or "equal" in tool)


@pytest.mark.parametrize(
    ("name", "lines", "message"),
    [
        ("a.ext", nonmem(1, "First Order", ROW, A, FIT), "steps of an optimiser"),
        ("a.ext", nonmem(1, "NUTS Bayesian Analysis", ROW - 300, A, FIT), "burn-in or a summary"),
        ("a.phi", ["TABLE NO. 1: MCMC", ["SUBJECT_NO", "ID"], *rows(ROW, ROW)], r"\.ext file"),
        ("a.txt", cosmosis("grid", ["post"], (A, FIT)), "grid sampler"),
        ("a.txt", cosmosis("emcee", ["post"], (A, FIT)), "walkers"),
        ("a.txt", [["Gen", "np", "tree", "tau_1"], *rows(ROW, ROW, ROW, A)], "delimitation"),
        ("weighted_post_untransformed.txt", TOOLS["ultranest"][1], "unit cube"),
        ("data.json", ["{", '"y": [', "1.5,", "2.5", "]}"], "only JSON"),
    ],
)
def test_files_without_draws_say_what_they_are(write, name, lines, message):
    with pytest.raises(ValueError, match=message):
        cs.read(write(text(lines), name))


def test_cosmosis_has_its_limits_and_log_density(write):
    post = cs.read(write(text(cosmosis("metropolis", ["post"], (A, FIT)))), burn_in=0)
    assert post["m--a"].bounds == (0, 10)
    assert_array_equal(post.blocks[0].stats.log_density, FIT)


def test_dead_points_are_weighted_as_their_run_would(write):
    """Exact nested sampling of N(0, 0.1) under a uniform prior on (-1, 1)."""
    rng, dead = np.random.default_rng(0), []
    live = [(x, -1e30) for x in rng.uniform(-1, 1, 200)]
    for _ in range(900):
        x, birth = live.pop(max(range(200), key=lambda at: abs(live[at][0])))
        dead.append((x, birth))
        live.append((rng.uniform(-abs(x), abs(x)), -50 * x**2))
    write("a\n", "run.paramnames")
    for name, points in (("dead", dead + live[:50]), ("phys_live", live)):
        x, birth = np.array(points).T
        path = write(text(rows(x, -50 * x**2, birth)), f"run_{name}-birth.txt")
    for where in (path.parent, path.with_name("run"), path.with_name("run_dead-birth.txt")):
        post = cs.read(where)
        assert post.n_draws == 1100
        assert tuple(cs.eti(post["a"], 0.68)) == pytest.approx((-0.1, 0.1), abs=0.015)


@pytest.mark.parametrize("kind", ["json", "hdf5"])
def test_bilby(tmp_path, kind):
    priors = {
        "a": {"__prior__": True, "kwargs": {"minimum": 0, "maximum": math.inf, "boundary": None}},
        "b": "Uniform(minimum=0, maximum=12.0, name='b', boundary='periodic')",
        "__prior_dict__": True,
    }
    columns = {"a": A, "b": B, "log_likelihood": FIT, "log_prior": -A}
    path = tmp_path / f"label_result.{kind}"
    if kind == "json":
        content = {name: column.tolist() for name, column in columns.items()}
        content["snr"] = [{"__complex__": True, "real": 1, "imag": 2}] * 200
        posterior = {"__dataframe__": True, "content": content}
        result = {"sampler": "dynesty", "priors": priors, "search_parameter_keys": ["a", "b"]}
        path.write_text(json.dumps(result | {"posterior": posterior}, indent=2))
    else:
        with h5py.File(path, "w") as root:
            root.update(sampler="dynesty", priors=json.dumps(priors), search_parameter_keys=[b"a"])
            root.create_group("posterior").update(columns, snr=A * 1j)
    post = cs.read(tmp_path, log_densities=False)
    assert (list(post), post["a"].bounds, post["b"].period) == (["a", "b"], (0, math.inf), 12)
    assert_array_equal(post["a"].values, [A])
    assert_array_equal(post.blocks[0].stats.log_density, FIT - A)
    assert post.blocks[0].independent and "snr" in post.notes[-1]


def test_netcdf_3(tmp_path):
    dataset = xr.Dataset({"b": (("draw", "chain", "k"), X.reshape(100, 2, 3))}, {"k": list("xyz")})
    dataset.to_netcdf(tmp_path / "fit.nc", engine="scipy")
    assert_array_equal(cs.read(tmp_path / "fit.nc")["b[y]"].values, B.reshape(100, 2).T)


@pytest.mark.parametrize(
    "header",
    [["state", "a"], ["sample", "a"], ["Gen", "a"], ["Iteration", "a"], ["Sample", "prior"]],
)
@pytest.mark.parametrize("first", [ROW, ROW % 2 * (ROW % 3)], ids=["counter", "parameter"])
def test_a_plain_table_is_no_trace_log(write, header, first):
    post = cs.read(write(text([header, *rows(first, A)]), "draws.tsv"))
    assert (post.n_draws, len(post)) == (200, 1 if first is ROW else 2)


COUNTS = np.random.default_rng(0).poisson(1000, 200)


@pytest.mark.parametrize(
    ("lines", "options", "names", "first"),
    [
        ([["0", "1"], *rows(COUNTS, COUNTS)], {}, ["0", "1"], COUNTS),
        ([["0", "1"], ["2", "3.5"], *rows(A, B)], {}, ["0", "1"], [2, *A]),
        (["# Posterior samples", *rows(A, B)], {}, ["x[0]", "x[1]"], A),
        (["# Eight schools", *rows(A, B)], {"header": True}, ["Eight", "schools"], A),
        (["# a b", *rows(A, B)], {"header": False}, ["x[0]", "x[1]"], A),
        ([["5", "3"], *rows(A, B)], {"header": True}, ["5", "3"], A),
        ([["u", "v"], ["5", "3"], *rows(A, B)], {"header": 1}, ["5", "3"], A),
        ([["0", "1"], *rows(A, B)], {"header": False}, ["x[0]", "x[1]"], [0, *A]),
        ([["u", "v", "w"], *rows(A, B)], {"header": False}, ["x[0]", "x[1]"], A),
        (["a:b", *map(":".join, rows(A, B))], {"delimiter": ":"}, ["a", "b"], A),
        ([f"{a}".replace(".", ",") for a in A], {"decimal": ","}, ["x"], A),
        (["n;k", *(f"{n:,};3" for n in COUNTS)], {"decimal": "."}, ["n", "k"], COUNTS),
        (
            ["n;k", *(f"{n:_};3".replace("_", ".") for n in COUNTS)],
            {"decimal": ","},
            ["n", "k"],
            COUNTS,
        ),
    ],
)
def test_what_is_detected_and_how_to_overrule_it(write, lines, options, names, first):
    post = cs.read(write(text(lines)), **options)
    assert list(post) == names
    assert_array_equal(post[names[0]].values, [first])


@pytest.mark.parametrize("mark", ",.")
def test_a_mark_that_may_group_thousands_is_asked_about(write, mark):
    lines = ["n;k", *(f"{n:_};3".replace("_", mark) for n in COUNTS)]
    with pytest.raises(ValueError, match=r"decimals or thousands\. Pass decimal="):
        cs.read(write(text(lines)))


@pytest.mark.parametrize("options", [{"delimiter": "ab"}, {"decimal": "x"}, {"header": "yes"}])
def test_a_spelling_that_makes_no_sense(write, options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        cs.read(write("a\n1\n"), **options)


NOISE = np.random.default_rng(0).normal(size=(4, 500))


@pytest.mark.parametrize(
    "array",
    [
        np.ones((80, 500)),
        np.arange(5.0)[:, None] + np.zeros(500),
        NOISE * [[1], [1], [1], [3]],
        NOISE + 3 * NOISE[0, ::-1],  # four draws of 500 parameters
    ],
)
def test_an_npy_file_that_may_hold_parameters_by_row(tmp_path, array):
    np.save(tmp_path / "draws.npy", array)
    with pytest.raises(ValueError, match="does not say where its draws are"):
        cs.read(tmp_path / "draws.npy")
