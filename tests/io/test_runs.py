"""Which files make one run, and each tool's rules for them."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import credspan as cs

A = np.random.default_rng(0).uniform(1, 9, 100).round(5)
ROW = np.arange(100)


def table(*columns, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\n" for row in zip(*columns, strict=True))


def stan(method="sample", data="y.json", settings="", names="lp__,a", columns=(-A, A)):
    head = f"# stan_version_major = 2\n# model = m\n# method = {method}\n{settings}"
    return f"{head}# data\n#   file = {data}\n{names}\n{table(*columns, separator=',')}"


COBAYA = "# weight minuslogpost a\n" + table(ROW % 3 + 1, A, A)
GETDIST = table(ROW % 3 + 1, A, A)
NESTED = table((ROW / 99) ** 9, A, A)
BEAST = "state\tjoint\t{}\n" + table(100 * ROW, A, A)
MRBAYES = "[ID: {}]\nGen\tLnL\ta\n" + table(100 * ROW, A, A)
REVBAYES = "Iteration\tPosterior\tLikelihood\tPrior\ta\n" + table(ROW, A, A, A, A)
ULTRANEST = "weight logl a\n" + table(ROW / ROW.sum(), A, A, separator=" ")
NONMEM = "TABLE NO. 1: MCMC Bayesian Analysis\nITERATION\tTHETA1\n" + table(ROW + 1, A)
COSMOSIS = "#p--{}\t{}\n#sampler={}\n" + table(A, A)
PLAIN = "a\n" + table(A)
LOG_PARAM = """\
data.parameters['z'] = [1, None, None, 0, 1, 'derived']
data.parameters['a'] = [2, 0.5, -1, 0.1, 1, 'cosmo']
data.parameters['fixed'] = [2, None, None, 0, 1, 'nuisance']
"""

# The files in a folder, what to read in it, and the chains that it has.
ONE_RUN = {
    "a root and a longer one": ({"des.1.txt": COBAYA, "des_3x2.1.txt": COBAYA}, "des", 1),
    "no prefix": ({"1.txt": COBAYA, "2.txt": COBAYA, "updated.yaml": "params: {}"}, "", 2),
    "best fit": ({"r.1.txt": COBAYA, "r.bestfit.txt": COBAYA}, "r*", 1),
    "MultiNest's binary files": (
        {"r-.txt": table(ROW / ROW.sum(), A, A), "r-IS.points": b"\0\1\2", "r-IS.ptprob": b"\0"},
        "r-*",
        1,
    ),
    "JAGS's tables": (
        {"sindex.txt": "a 1 100\n", "schain1.txt": table(ROW, A), "stable1.txt": "a 1.5\n"},
        "s*.txt",
        1,
    ),
    "PolyChord": (
        {f"r{end}.txt": NESTED for end in ("", "_equal_weights", "_dead", "_dead-birth", "_prior")},
        "",
        1,
    ),
    "UltraNest": (
        {
            "run1/chains/weighted_post.txt": ULTRANEST,
            "run1/chains/equal_weighted_post.txt": "a\n1\n2\n",
        },
        "",
        1,
    ),
    "MontePython's submissions": (
        {"log.param": "", "2020_5__1.txt": GETDIST, "2021_9__1.txt": GETDIST},
        "",
        2,
    ),
    "Pathfinder's paths": ({n: stan("pathfinder") for n in ("p.csv", "p_path_1.csv")}, "*", 1),
    "a mode and its Laplace draws": ({"m.csv": stan("optimize"), "l.csv": stan("laplace")}, "", 1),
    "CmdStanR's names": ({f"m-202401011200-{n}-5a3b2c.csv": stan() for n in (1, 2)}, "", 2),
    "replicates": ({f"a{n}.log": REVBAYES for n in ("", "_run_1", "_run_2")}, "", 2),
    "a word for draws": ({f"samples{n}.csv": PLAIN for n in (1, 2)}, "", 2),
    "NONMEM's chains": ({f"run7-{n}.ext": NONMEM for n in (1, 2)}, "", 2),
    "counts that restart": ({f"{n}.csv": "iter\ta\n" + table(ROW % 50, A) for n in (1, 2)}, "", 4),
    "walkers": ({f"{n}.csv": "walker\ta\n" + table(ROW // 25, A) for n in (1, 2)}, "", 8),
}
TWO_RUNS = {
    "genes": {"18S.run1.p": MRBAYES.format(1), "28S.run1.p": MRBAYES.format(2)},
    "data sets": {"fit_1.csv": stan(), "fit_2.csv": stan(data="other.json")},
    "cosmologies": {f"c_{n}.txt": COSMOSIS.format(n, "post", "metropolis") for n in (1, 2)},
    "roots": {"des.1.txt": COBAYA, "des_3x2.1.txt": COBAYA},
}
TWO_IN_A_FOLDER = {
    "analyses": {"a.run1.p": MRBAYES.format(1), "a.run2.p": MRBAYES.format(2)},
    "logs": {"18S.log": BEAST.format("a"), "28S.log": BEAST.format("a")},
    "models": {"m1.log": BEAST.format("a"), "m2.log": BEAST.format("b")},
    "numbered genes": {f"gene{n}.log": BEAST.format("a") for n in (1, 2)},
    "numbered subjects": {f"mouse{n}.csv": PLAIN for n in (1, 2)},
    "numbered models": {f"model_{n}.csv": PLAIN for n in (1, 2)},
    "columns": {"fit_1.csv": "a\n1\n", "fit_2.csv": "b\n1\n"},
    "NONMEM's models": {f"run00{n}.ext": NONMEM for n in (1, 2)},
    "years": {"fit_2019.csv": "a\n1\n", "fit_2020.csv": "a\n1\n"},
    "times": {"m-20240101120000_1.csv": stan(), "m-20240101130000_1.csv": stan()},
    "UltraNest": {f"run{n}/chains/weighted_post.txt": ULTRANEST for n in (1, 2)},
}


@pytest.fixture
def folder(write, tmp_path):
    def fill(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            write(content, name)
        return tmp_path

    return fill


@pytest.mark.parametrize("case", ONE_RUN)
def test_a_run_has_its_own_files_and_no_others(folder, case):
    files, path, chains = ONE_RUN[case]
    post = cs.read(folder(files) / path, burn_in=0)
    assert post.n_chains == chains
    assert_array_equal(post[list(post)[-1]].values.ravel()[:100], A)
    assert path == "*" or post.notes[0].startswith("Read ")


@pytest.mark.parametrize("case", TWO_RUNS | TWO_IN_A_FOLDER)
def test_two_runs_are_not_pooled(folder, case):
    path = folder((TWO_RUNS | TWO_IN_A_FOLDER)[case])
    with pytest.raises(ValueError, match="more than one run"):
        cs.read(path)
    if case in TWO_RUNS:
        with pytest.raises(ValueError, match="more than one run"):
            cs.read(path / "*")
        assert "come from different" in cs.read(sorted(path.iterdir())).notes[0]


@pytest.mark.parametrize(
    ("case", "listed"), [("replicates", "a_run_1.log, a_run_2.log"), ("PolyChord", "r.txt")]
)
def test_only_the_files_that_gave_draws_are_listed(folder, case, listed):
    assert cs.read(folder(ONE_RUN[case][0])).notes[0].startswith(f"Read {listed} in ")


def test_a_run_that_was_added_to_a_log_loses_its_own_burn_in(write):
    post = cs.read(write("state\tjoint\ta\n" + table(100 * (ROW % 50), A, A), "two.log"))
    assert list(post) == ["joint", "a"]
    assert_array_equal(post["a"].values, A.reshape(2, 50)[:, 4:])
    steps = 100 * np.r_[0:70, 60:90]
    post = cs.read(write("state\tjoint\ta\n" + table(steps, A, A), "resumed.log"), burn_in=0)
    assert_array_equal(post["a"].values, [A])
    assert "goes back to 6,000" in post.notes[0]


def test_a_vector_that_changes_its_length_is_refused(write):
    vectors = ["\t".join(["0.5"] * (1 + row % 3)) for row in ROW]
    log = "Iteration\tPosterior\tLikelihood\tPrior\tt[1]\n" + table(ROW, A, A, A, vectors)
    with pytest.raises(ValueError, match="rows differ in length"):
        cs.read(write(log, "times.log"))


def test_phylobayes_may_head_its_count_time(write):
    post = cs.read(write("#time\ttime\ttopo\tloglik\ta\n" + table(ROW // 3, A, A, A, A), "c.trace"))
    assert list(post) == ["loglik", "a"]
    assert_array_equal(post["a"].values, [A[20:]])


def test_cosmosis_weights_count_once_and_on_one_scale(folder):
    head = "#p--a\told_weight\tlog_weight\tweight\n#sampler=importance\n"
    path = folder({"is.txt": head + table(A, A, np.log(A), A * A)})
    weights = cs.read(path / "is.txt")["p--a"].weights[0]
    assert weights / weights[0] == pytest.approx((A / A[0]) ** 2)
    folder({f"n_{n}.txt": COSMOSIS.format("a", "weight", "nautilus") for n in (1, 2)})
    with pytest.raises(ValueError, match="scale of its own"):
        cs.read(path / "n_*.txt")


def test_montepython_has_names_limits_and_only_its_markov_part(folder):
    update = "# After {} accepted steps: update proposal with max(R-1) = 1.0 \n"
    lines = table(A / 3, A, A, -A).splitlines(keepends=True)
    chain = [*lines[:10], update.format(10), *lines[10:30], update.format(30), *lines[30:]]
    post = cs.read(folder({"log.param": LOG_PARAM, "2020_9__1.txt": "".join(chain)}), burn_in=0)
    assert (list(post), post["a"].bounds) == (["a", "z"], (0.5, np.inf))
    assert_array_equal(post["a"].values, [A[30:]])
    assert_array_equal(post["a"].weights, [A[30:] / 3])


def test_a_run_colder_than_the_posterior_is_reweighted(write):
    names = "# weight minuslogpost a minuslogprior chi2\n"
    post = cs.read(write(names + table(A * 0 + 1, A, A, 0 * A, A), "r.1.txt"), burn_in=0)
    assert post["a"].weights[0] == pytest.approx(np.exp((A - A.max()) / 2))


def test_generated_quantities_lose_the_warm_up_of_their_fit(folder):
    generated = stan("generate_quantities", settings="#  fitted_params = gone/fit.csv\n")
    path = folder({"gq.csv": generated}) / "gq.csv"
    assert "Did not find the fit" in cs.read(path).notes[0]
    folder({"fit.csv": stan(settings="# num_warmup = 30\n# save_warmup = true\n")})
    assert_array_equal(cs.read(path)["a"].values, [A[30:]])


def test_rstan_s_variational_output(write):
    head = "# stan_version_major=2\n# iter=10000\n# algorithm=fullrank\nlp__\ta\n"
    post = cs.read(write(head + table(0 * A, A)))
    assert_array_equal(post["a"].values, [A[1:]])
    assert post.blocks[0].independent and post.blocks[0].stats.log_density is None
    trace = stan("variational", names="# iter,time_in_seconds,ELBO", columns=(ROW, A, A))
    with pytest.raises(ValueError, match="ELBO"):
        cs.read(write(trace))


def test_a_tuple_is_chosen_by_its_name(write):
    path = write(stan(names="t:1,t:2.1,tau", columns=(A, A, A)))
    assert list(cs.read(path, variables="t")) == ["t.1", "t.2[1]"]
    assert list(cs.read(path, variables="~t")) == ["tau"]


def test_a_logger_that_is_listed_twice(write):
    post = cs.read(write("Sample\tprior\ta\ta\n" + table(100 * ROW, A, A, -A), "run.log"), 0)
    assert list(post) == ["prior", "a", "a (2)"]
    assert_array_equal(post["a (2)"].values, [-A])
