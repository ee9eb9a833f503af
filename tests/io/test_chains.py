"""CODA, BEAST and MrBayes."""

import numpy as np
import pytest

import credspan as cs


def trace(header, count, step=100, end="\n"):
    return header + end + "".join(f"{n * step}\t-{n}.5\t{n}{end}" for n in range(count))


@pytest.fixture
def coda(write):
    write("mu 1 3\nB[1,2] 4 6\nsigma.y 7 8\n", "CODAindex.txt")
    write("pD 1 1\n", "CODAindex0.txt")
    write("501 99\n", "CODAchain0.txt")
    for chain in (1, 2):
        lines = (f"{501 + 5 * (n % 3)}  {10 * chain + n}\n" for n in range(8))
        path = write("".join(lines), f"CODAchain{chain}.txt")
    return path.parent


@pytest.mark.parametrize("path", ["", "CODAindex.txt", "CODAchain*.txt", "*.txt"])
def test_coda_is_unstacked(coda, path):
    post = cs.read(coda / path)
    assert {name: post[name].values.tolist() for name in post} == {
        "mu": [[10, 11, 12], [20, 21, 22]],
        "B[1,2]": [[13, 14, 15], [23, 24, 25]],
        "sigma.y": [[16, 17], [26, 27]],
    }


def test_one_coda_chain_finds_its_index(coda):
    post = cs.read(coda / "CODAchain2.txt", variables=["mu", "sigma.y"])
    assert [post[name].values.tolist() for name in post] == [[[20, 21, 22]], [[26, 27]]]


def test_openbugs(write):
    index = write("a\t1\t2\r\nb\t3\t4\r\n", "index")
    chain = write("1\tNA\r\n2\t1.0E-1\r\n1\t-Inf\r\n2\tInf\r\n", "output")
    values = cs.read([index, chain]).blocks[0].values
    np.testing.assert_equal(values, [[[np.nan, -np.inf], [0.1, np.inf]]])


def test_coda_refusals(coda, write):
    with pytest.raises(ValueError, match="pooled over chains"):
        cs.read(coda / "CODAchain0.txt")
    write("501 1\n502 2\n", "CODAchain2.txt")
    with pytest.raises(ValueError, match=r"CODAchain2\.txt has 2 lines .* calls for 8"):
        cs.read(coda)
    (coda / "CODAindex.txt").unlink()
    with pytest.raises(ValueError, match="Pass its index file"):
        cs.read(coda / "CODAchain1.txt")


@pytest.mark.parametrize(("count", "dropped"), [(401, 40), (400, 39), (5, 0)])
@pytest.mark.parametrize("first", ["# BEAST v1.10\nstate", "#<beast>\n#</beast>\nSample"])
def test_beast_loses_what_tracer_drops(write, first, count, dropped):
    path = write(trace(f"{first}\tposterior\ttree height.1", count, end="\t\n"), "run.log")
    post = cs.read(path)
    assert list(post) == ["posterior", "tree height.1"]
    assert post["tree height.1"].values.tolist() == [list(range(dropped, count))]
    assert cs.read(path, burn_in=0).n_draws == count


def test_beast_columns_of_text_and_nan(write):
    rows = "".join(f"{n}\tNaN\t{{1, 2}} x\t9.0E-4\n" for n in range(3))
    post = cs.read(write("state\tlikelihood\troot state\trate\n" + rows))
    assert list(post) == ["likelihood", "rate"]
    assert post["rate"].values.tolist() == [[9e-4] * 3]
    assert "root state" in post.notes[0]


def test_a_beast_log_that_is_being_written(write):
    text = trace("state\tjoint\tkappa", 5)
    assert cs.read(write(text[:-1])).n_draws == 5
    assert "line break" in cs.read(write(text[:-1])).notes[0]
    assert cs.read(write(text[:-4])).n_draws == 4
    assert cs.read([write(text, "1.log"), write(trace("state\tjoint\tkappa", 20))]).n_draws == (
        5,
        18,
    )


@pytest.mark.parametrize("density", ["LnL", "lnLike"])
def test_mrbayes_loses_a_quarter_of_each_run(write, tmp_path, density):
    for run in (1, 2):
        write(trace(f"[ID: 0123]\nGen\t{density}\tr(A<->G){{all}}", 201), f"a.nex.run{run}.p")
    write(trace("[ID: 0123]\n[Gen -- Generation]\nGen\tSwap(1<>2)\tAvgStdDev", 9), "a.nex.mcmc")
    post = cs.read(tmp_path / "a.nex.*")
    assert post["r(A<->G){all}"].values.tolist() == [list(range(50, 201))] * 2
    assert "sump" in post.notes[-1]


def test_paths(write, tmp_path):
    path = write("a\n1\n", "draws[1].csv")
    assert cs.read([path, str(path)]).n_chains == 1
    with pytest.raises(FileNotFoundError, match=r"nothing\*"):
        cs.read(tmp_path / "nothing*")
    with pytest.raises(ValueError, match="different formats"):
        cs.read([path, write(trace("state\tjoint\ta", 3), "run.log")])
    with pytest.raises(ValueError, match="paths is empty"):
        cs.read([])
    with pytest.raises(TypeError, match=r"credspan\.Posterior"):
        cs.read(np.zeros(3))
    with pytest.raises(ValueError, match="format must be one of"):
        cs.read(path, format="excel")
    (tmp_path / "empty").mkdir()
    with pytest.raises(ValueError, match="found no draws in"):
        cs.read(tmp_path / "empty")
