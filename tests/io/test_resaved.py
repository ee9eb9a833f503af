"""Samplers' files after an editor or a spreadsheet has saved them, and misleading tables."""

import numpy as np
import pytest

import credspan as cs

DRAWS = np.random.default_rng(0).uniform(1, 9, (60, 3)).round(6)
STEPS = np.arange(60) * 100
COUNTS = np.arange(60) % 3 + 1


def lines(*columns, separator=","):
    cells = [[f"{x:.6f}" if isinstance(x, float) else str(x) for x in c] for c in columns]
    return "".join(separator.join(row) + "\n" for row in zip(*cells, strict=True))


def check(post, names):
    assert list(post) == names
    for name, column in zip(names, DRAWS.T, strict=False):
        assert post[name].values.ravel().tolist() == column.tolist()


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_multinest_keeps_its_weights_with_any_separator(write, separator):
    text = lines(map(str, COUNTS / COUNTS.sum()), STEPS, *DRAWS.T, separator=separator)
    post = cs.read(write(text.replace(".", ",") if separator == ";" else text, "1-.txt"))
    check(post, ["x[0]", "x[1]", "x[2]"])
    assert post.blocks[0].weights == pytest.approx(COUNTS / COUNTS.sum())


@pytest.mark.parametrize("title", ["Run", "Five words for five columns", "a b c d e f g", "sep=;"])
def test_getdist_keeps_its_weights_under_a_title(write, title):
    write("a\nb\nc\n", "run.paramnames")
    text = f"{title}\n" + lines(COUNTS, STEPS, *DRAWS.T, separator=" ")
    post = cs.read(write(text, "run_1.txt"), burn_in=0)
    check(post, ["a", "b", "c"])
    assert post.blocks[0].weights.tolist() == COUNTS.tolist()


@pytest.mark.parametrize(
    "top", ["Results, final\n#weight minuslogpost a b c\n", "#weight minuslogpost a b c,,,,\n"]
)
def test_cobaya_names_survive_a_title_and_padding(write, top):
    post = cs.read(write(top + lines(COUNTS, STEPS, *DRAWS.T), "run.1.txt"), burn_in=0)
    check(post, ["a", "b", "c"])


def test_a_whole_row_of_fixed_length_needs_no_line_break(write):
    write("a\nb\n", "run.paramnames")
    text = lines(COUNTS, DRAWS[:, 2], *DRAWS.T[:2], separator=" ")
    assert cs.read(write(text[:-1], "run_1.txt"), burn_in=0).n_draws == 60
    assert cs.read(write(text[:-2], "run_1.txt"), burn_in=0).n_draws == 59


@pytest.mark.parametrize(("cut", "rows"), [(1, 60), (5, 59), (7, 59), (9, 59)])
def test_a_table_that_stops_inside_its_last_number(write, cut, rows):
    post = cs.read(write("a,b,c\n" + lines(*DRAWS.T)[:-cut]))
    assert (post.n_draws, len(post.notes)) == (rows, 60 - rows)


@pytest.mark.parametrize(
    "index",
    [
        "B[1,2];1;60\nmu;61;120\n",
        '"B[1,2]",1,60\nmu,61,120\n',
        '"B[1,2]" "1" "60"\n"mu" "61" "120"\n',
        "My run\nB[1,2] 1 60\nmu 61 120\n",
    ],
)
def test_a_coda_index_in_any_spelling(write, index):
    write(lines(STEPS, DRAWS[:, 0]) + lines(STEPS, DRAWS[:, 1]), "CODAchain1.txt")
    check(cs.read(write(index, "CODAindex.txt")), ["B[1,2]", "mu"])


@pytest.mark.parametrize(
    ("header", "kept"), [("a,prior,state,b\n", 55), ("[ID: 1]\na,LnL,Gen,b\n", 45)]
)
def test_a_trace_log_with_reordered_columns_loses_its_burn_in(write, header, kept):
    post = cs.read(write(header + lines(DRAWS[:, 0], DRAWS[:, 1], STEPS, DRAWS[:, 2])))
    assert (len(post), post.n_draws) == (3, kept)


def test_a_table_of_several_chains_is_no_trace_log(write):
    rows = np.arange(60)
    post = cs.read(write("sample,chain,prior\n" + lines(rows % 30, rows // 30, DRAWS[:, 0])))
    assert (list(post), post.n_chains, post.n_draws) == (["prior"], 2, 30)


def test_stan_warm_up_is_dropped_in_any_letter_case(write):
    text = "# stan_version_major = 2\n# num_warmup = 10\n# save_warmup = true\nstepsize__,a\n"
    assert cs.read(write((text + lines(*DRAWS.T[:2])).upper())).n_draws == 50


def test_log_densities_are_named_and_can_be_left_out(write):
    path = write("state\tjoint\ta\n" + lines(STEPS, *DRAWS.T[:2], separator="\t"))
    assert "Kept joint" in cs.read(path).notes[0]
    assert list(cs.read(path, log_densities=False)) == ["a"]
    assert list(cs.read(path, log_densities=False, variables="joint")) == ["joint"]


@pytest.mark.parametrize("name", ["X", "...1", "Unnamed: 0.1", "#", "Step"])
def test_row_numbers_are_no_parameter(write, name):
    check(cs.read(write(f"{name},a,b\n" + lines(range(1, 61), *DRAWS.T[:2]))), ["a", "b"])


def test_a_counter_is_kept_if_it_is_asked_for(write):
    path = write("a,step\n" + lines(DRAWS[:, 0], STEPS))
    assert (list(cs.read(path)), list(cs.read(path, variables="step"))) == (["a"], ["step"])


def test_numbers_that_head_columns_are_no_draw(write):
    check(cs.read(write("2019,2020\n" + lines(*DRAWS.T[:2]))), ["2019", "2020"])
    check(cs.read(write(",0.1,0.2\n" + lines(range(60), *DRAWS.T[:2]))), ["0.1", "0.2"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Parameter,value\n" + lines(["mu", "tau"] * 30, DRAWS[:, 0]), "Pivot"),
        ("a,b,\n" + lines(range(1, 61), *DRAWS.T[:2]), "line 1: .* too far to the left"),
        ("log mass radius\n" + lines(*DRAWS.T[:2], separator=" "), "line 1: found 3 names"),
        ("chain,a\n" + lines(COUNTS, DRAWS[:, 0]) + "Mean,5.0\n", "line 62: 'Mean' in chain"),
    ],
    ids=["long form", "shifted names", "space in a name", "totals"],
)
def test_a_table_that_would_be_misread_is_refused(write, text, cause):
    with pytest.raises(ValueError, match=cause):
        cs.read(write(text))


def test_a_few_long_rows_without_names_get_a_note(write):
    assert "transposed" in cs.read(write(lines(*np.tile(DRAWS, (2, 1))))).notes[0]


def test_files_are_matched_in_any_letter_case(write):
    first = write("a,b\n" + lines(*DRAWS[:30, :2].T), "1.csv")
    second = write("B,A\n" + lines(*DRAWS[30:, 1::-1].T), "2.csv")
    check(cs.read([first, second]), ["a", "b"])


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("", "have a header"),
        ("a,.log_weight\n", "column .log_weight"),
        ("a,chain\n", "column chain"),
    ],
)
def test_files_that_cannot_be_pooled(write, header, cause):
    body = lines(DRAWS[:, 0], COUNTS)
    with pytest.raises(ValueError, match=cause):
        cs.read([write("a,b\n" + body, "1.csv"), write(header + body, "2.csv")])


def test_getdist_keeps_its_weights_when_saved_as_csv(write):
    write("a\nb\nc\n", "run.paramnames")
    post = cs.read(write(lines(COUNTS, STEPS, *DRAWS.T), "run_1.csv"), burn_in=0)
    assert post.blocks[0].weights.tolist() == COUNTS.tolist()


def test_a_coda_chain_of_any_name_is_refused_without_its_index(write):
    path = write(lines(STEPS, DRAWS[:, 0]) + lines(STEPS, DRAWS[:, 1]), "bugs.out")
    with pytest.raises(ValueError, match="CODA chain"):
        cs.read(path)
    assert cs.read(path, format="table").n_draws == 120


def test_a_stan_chain_that_has_not_begun_is_no_other_model(write):
    begun = write("# stan_version_major = 2\n# model = m\na\n1.5\n2.5\n", "1.csv")
    assert len(cs.read([begun, write("", "2.csv")]).notes) == 1


def test_a_file_without_parameters_says_so(write):
    with pytest.raises(ValueError, match="too few columns"):
        cs.read(write("w\tp\n2\t\n"), format="getdist")
    with pytest.raises(ValueError, match="no parameters, only LnL"):
        cs.read(write("Gen\tLnL\n0\t1.5\n"), log_densities=False)
