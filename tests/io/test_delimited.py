"""Plain tables, as spreadsheets, R, pandas and NumPy save them."""

import gzip
import pickle

import numpy as np
import pandas as pd
import pytest

import credspan as cs
from credspan._io.text.dialect import MAX_COLUMNS

CLEAN = {"a": [1.5, -2.25, 3.0, 0.125], "b": [10.5, 20.0, 1234.5, 4e-5]}
ROWS = "1.5,10.5\n-2.25,20\n3,1234.5\n0.125,4e-5\n"
CSV = "a,b\n" + ROWS


def german(text, separator=";"):
    return text.replace(",", separator).replace(".", ",")


def each_row(template):
    rows = (row.split(",") for row in ROWS.split())
    return "".join(template.format(*row, n=n) + "\n" for n, row in enumerate(rows, 1))


def columns(post):
    return {name: np.ma.compressed(post[name].values).tolist() for name in post}


SAME = {
    "clean": CSV,
    "no final newline": CSV.rstrip(),
    "CRLF": CSV.replace("\n", "\r\n"),
    "CR": CSV.replace("\n", "\r"),
    "CR CR LF": CSV.replace("\n", "\r\r\n"),
    "byte-order mark": "\ufeff" + CSV,
    "semicolons": CSV.replace(",", ";"),
    "decimal commas": german(CSV),
    "tabs": CSV.replace(",", "\t"),
    "tabs and decimal commas": german(CSV, "\t"),
    "spaces and decimal commas": german(CSV, " "),
    "quoted decimal commas": "a,b\n" + each_row('"{}"|"{}"').replace(".", ",").replace("|", ","),
    "bars": CSV.replace(",", "|"),
    "aligned": "  a \t b\n" + each_row("{:>8} \t{:>9}"),
    "padded": CSV.replace(",", " , "),
    "all quoted": '"a","b"\n' + each_row('"{}","{}"'),
    "write.csv": '"","a","b"\n' + each_row('"{n}",{},{}'),
    "write.csv2": german('"","a","b"\n' + each_row('"{n}",{},{}')),
    "write.table": '"a" "b"\n' + each_row('"{n}" {} {}'),
    "write.table without quotes": "a\tb\n" + each_row("row{n}\t{}\t{}"),
    "pandas index": ",a,b\n" + each_row("{n},{},{}"),
    "savetxt": "# a b\n" + each_row("{} {}"),
    "savetxt with a typed header": "# a,b\n" + each_row("{} {}"),
    "empty rows": "\n,\n" + CSV.replace("\n", "\n\n,\n"),
    "comments": "# a run\na,b\n" + each_row("{},{}\n# 1,2"),
    "trailing separators": CSV.replace("\n", ",,\n"),
    "trailing separators in rows": "a,b\n" + each_row("{},{},"),
    "margin": ",,a,b\n" + each_row(",,{},{}"),
    "gap between columns": "a,,b\n" + each_row("{},,{}"),
    "title": "Posterior draws\n" + CSV,
    "titles with numbers": "Run 3, 2024\nSeed,42\n2024,\n\n" + CSV,
    "padded title": german("Draws,\n,\n" + CSV),
    "sep line": "sep=;\n" + german(CSV),
    "units": "a,b\n(m),-\n" + ROWS,
    "text column": "a,note,b\n" + each_row('{},"x, ""y"" {n}",{}'),
    "dates": "day,a,b\n" + each_row("2024-01-0{n},{},{}"),
    "dates and no final newline": "a,b,day\n" + each_row("{},{},2024-01-0{n}").rstrip(),
    "counter": "Sample,a,b\n" + each_row("{n},{},{}"),
    "bookkeeping": "lp__,a,b,.draw\n" + each_row("-1,{},{},{n}"),
    "thousands": CSV.replace("1234.5", '"1,234.5"'),
    "thousands with points": german(CSV).replace("1234", "1.234"),
    "thousands with spaces": german(CSV).replace("1234", "1\u00a0234"),
    "minus signs": CSV.replace("-2", "−2"),
    "Fortran": CSV.replace("4e-5", "4.0D-05"),
}


@pytest.mark.parametrize("variant", SAME)
def test_every_way_of_saving_gives_the_same(write, variant):
    assert columns(cs.read(write(SAME[variant]))) == CLEAN


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (ROWS, {"x[0]": CLEAN["a"], "x[1]": CLEAN["b"]}),
        ("\ufeff" + german(ROWS), {"x[0]": CLEAN["a"], "x[1]": CLEAN["b"]}),
        ("My draws,\n" + ROWS, {"x[0]": CLEAN["a"], "x[1]": CLEAN["b"]}),
        ("My draws\n" + ROWS, {"x[0]": CLEAN["a"], "x[1]": CLEAN["b"]}),
        (
            "0,1\n" + ROWS.replace("20", "20.0").replace("3,", "3.0,"),
            {"0": CLEAN["a"], "1": CLEAN["b"]},
        ),
        ("0,1\n1,1\n1,0\n", {"x[0]": [0, 1, 1], "x[1]": [1, 1, 0]}),
        ("1.5\n2.5", {"x": [1.5, 2.5]}),
        ("mu\n1,5\n2,25\n", {"mu": [1.5, 2.25]}),
        ("Draws of it\nlog mass\n1.5\n2\n", {"log mass": [1.5, 2]}),
        ('"mu"\n"1",0.5\n"2",0.7\n', {"mu": [0.5, 0.7]}),
        ("a,b\n1,5\n2,25\n", {"a": [1, 2], "b": [5, 25]}),
        ("B[1,2],B[2,1]\n1,2\n", {"B[1,2]": [1], "B[2,1]": [2]}),
        ('σ,"a ""b""","c\nd"\n1,2,3\n', {"σ": [1], 'a "b"': [2], "c d": [3]}),
        ("2.5%,97.5%\n1.5,2.5\n", {"2.5%": [1.5], "97.5%": [2.5]}),
        ("on,a\nTRUE,1\nFALSE,Inf\n", {"on": [1, 0], "a": [1, np.inf]}),
        ("sample,a\n1,1\n5,2\n2,3\n", {"sample": [1, 5, 2], "a": [1, 2, 3]}),
    ],
)
def test_headers_and_their_absence(write, text, expected):
    assert columns(cs.read(write(text))) == expected


def test_what_was_skipped_is_noted(write):
    assert "'Posterior draws'" in cs.read(write(SAME["title"])).notes[0]
    assert "text: day ('2024-01-01')" in cs.read(write(SAME["dates"])).notes[0]
    assert cs.read(write(SAME["write.csv"])).notes == ()


def test_an_empty_cell_is_left_out_but_nan_is_a_draw(write):
    post = cs.read(write("a,b,c,d,e\n1,NA,#N/A,1,\n,2,2,2,\n3,3,3,3,\n"))
    assert tuple(cs.hpd(post["a"], 1)) == (1, 3)
    assert np.isnan([*cs.hpd(post["b"]), *cs.hpd(post["c"])]).all()
    assert post["d"].values.tolist() == [[1, 2, 3]]
    assert post.notes == (
        "Left out the empty columns: e.",
        "Some rows have no value for a; the others were used.",
    )


def test_a_spreadsheet_error_does_not_start_a_comment(write):
    assert cs.read(write("a,b\n1,1\n#N/A,2\n3,3\n"))["b"].values.tolist() == [[1, 2, 3]]


@pytest.mark.parametrize("tail", ["7", "7,1e", "7,-"])
def test_a_last_row_cut_short_is_dropped(write, tail):
    post = cs.read(write(CSV + tail))
    assert columns(post) == CLEAN
    assert "incomplete" in post.notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CSV + "7\n8,9\n", "line 6: expected 2 cells but found 1"),
        (CSV + "7,8,9\n", "line 6: expected 2 cells but found 3"),
        ("a,b,c\n1,2\n3,4\n", "line 1: found 3 names above rows of 2 cells"),
        ("a,b\n1.5,2.5,3.5\n2.5,1.5,0.5\n", "line 1: found 2 names above rows of 3 cells"),
        (CSV + "7,oops\n", "line 6: 'oops' in b is not a number"),
        ("a,b\n1.5,oops\n" + ROWS, "line 2: 'oops' in b"),
        ("1.5,oops\n" + ROWS, r"line 1: 'oops' in x\[1\]"),
        ("mu\nabout 0.5\n1.5\n2.5\n3.5\n", "line 2: 'about 0.5' in mu"),
        (CSV + "7,1.2.3\n", "line 6: '1.2.3'"),
        (CSV + "7,\0\0\0\n", "line 6"),
        (CSV + CSV, "line 6: .* header is repeated"),
        (SAME["pandas index"] + "Mean,1,2\n", "line 6: 'Mean' in the row names"),
        (german(CSV) + "7;1.234\n", "line 6: '1.234' .* one decimal mark"),
        ("a\tb\n1,234\t1\n2,345\t2\n", "line 2: .* decimals or thousands"),
        ("a,b\n1,5%\n2,6%\n", "line 2: '5%' in b"),
        ('a,b,c\n1,"x",2\n1,"x\ny",2\n3,"x",4\n', "line 3: .* line break"),
        ("a,a\n1,2\n", "2 parameters are called 'a'"),
        ("", "no draws"),
        ("a,b\n", "no draws"),
        ("Dear reader,\nthere is nothing here.\n", "no draws"),
        ("größe\n1\n".encode("latin-1"), "UTF-8"),
        (CSV.encode("utf-16"), "UTF-8"),
    ],
)
def test_damage_is_refused_with_the_file_and_line(write, text, message):
    with pytest.raises(ValueError, match=f"(?=.*draws.csv).*{message}"):
        cs.read(write(text))


def test_any_damage_is_read_or_refused(write):
    rng = np.random.default_rng(0)
    pieces = [b"", b"\n", b"\r", b",", b";", b"\t", b" ", b'"', b"#", b"x", b"1", b"\xff", b"["]
    refused = 0
    for text in [*SAME.values(), ROWS, "a 1 2\n", "state\tjoint\n0\t1\n"] * 12:
        data = bytearray(text.encode())
        for at in rng.integers(len(data), size=rng.integers(1, 6)):
            data[at : at + rng.integers(9)] = pieces[rng.integers(len(pieces))]
        try:
            assert cs.read(write(bytes(data))).n_chains >= 1
        except ValueError as error:
            assert "draws.csv" in str(error)
            refused += 1
    assert refused > 100


def test_damage_far_into_a_large_file(write):
    rows = ["0.123456789,1.23456789"] * 100_000
    rows[70_000] = rows[90_000] = "0.5,oops"
    with pytest.raises(ValueError, match="line 70002: 'oops'"):
        cs.read(write("a,b\n" + "\n".join(rows)))


@pytest.mark.parametrize("shape", [(60_000, 3), (3, 60_000)])
def test_large_files_read_back_exactly(tmp_path, shape):
    values = np.random.default_rng(0).standard_cauchy(shape)
    np.savetxt(tmp_path / "draws.txt", values, "%.17g")
    assert np.array_equal(cs.read(tmp_path / "draws.txt").blocks[0].values[0], values)


def test_decimal_commas_of_any_length_read_back_exactly(write):
    cells = [f"1,{'3' * digits}e-2" for digits in range(1, 50)]
    post = cs.read(write(f"{';'.join(cells)}\n" * 3))
    assert post.blocks[0].values[0, 0].tolist() == [float(c.replace(",", ".")) for c in cells]


def test_limits(write):
    with pytest.raises(ValueError, match="limit of 2,000,000 columns"):
        cs.read(write("1," * MAX_COLUMNS + "1\n"))
    for rows in (0, 200):
        with pytest.raises(ValueError, match=f"line {rows + 1}: .* limit of 64 MiB"):
            cs.read(write("1\n" * rows + "1" * (2**26 + 1)))


def test_chains_are_grouped_by_their_column(write):
    post = cs.read(write("chain,draw,a\nnorth,1,1\nsouth,1,5\nnorth,2,2\nsouth,2,6\nsouth,3,7\n"))
    assert (post.n_draws, columns(post)) == ((2, 3), {"a": [1, 2, 5, 6, 7]})


def test_each_file_has_its_own_chains(write):
    plain = [write("a,b\n1,2\n3,4\n", "1.csv"), write("b;a\n6;5\n8;7\n", "2.csv")]
    assert cs.read(plain)["a"].values.tolist() == [[1, 3], [5, 7]]
    chained = [write(f".chain,a\n1,{n}\n2,{n + 1}\n", f"run{n}.csv") for n in (1, 3)]
    assert cs.read(chained)["a"].values.tolist() == [[1], [2], [3], [4]]


def test_files_with_different_columns_lose_nothing(write):
    post = cs.read([write("a,b\n1,2\n3,4\n", "1.csv"), write("c,a\n6,5\n8,7\n", "2.csv")])
    ends = {name: tuple(cs.hpd(post[name], 1)) for name in post}
    assert ends == {"a": (1, 7), "b": (2, 4), "c": (6, 8)}
    assert "1.csv has no c" in post.notes[0]
    with pytest.raises(ValueError, match="a header to match them by"):
        cs.read([write("1.5,2.5\n", "1.csv"), write("1.5,2.5,3.5\n", "2.csv")])


def test_a_weight_column_must_be_explained(write):
    path = write("a,weight\n0,1\n10,3\n")
    with pytest.raises(ValueError, match="weights='weight'"):
        cs.read(path)
    assert columns(cs.read(path, weights=False)) == {"a": [0, 10], "weight": [1, 3]}
    for variables in (None, "a"):
        post = cs.read(path, weights="weight", variables=variables)
        assert (list(post), post["a"].weights.tolist()) == (["a"], [[1, 3]])


def test_log_weights_far_below_zero_share_one_scale_across_files(write):
    paths = [write(f"a,.log_weight\n1,{-1000 - n}\n", f"{n}.csv") for n in (0, 1)]
    assert cs.read(paths)["a"].weights.ravel() == pytest.approx([1, np.exp(-1)])


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ("t", ["t[1]", "t[10]"]),
        ("t[1]", ["t[1]"]),
        (["t?", "B[1, *]"], ["t1", "B[1,2]"]),
        ("t*", ["t[1]", "t[10]", "t1"]),
    ],
)
def test_variables(write, variables, expected):
    post = cs.read(
        write('t[1],t[10],t1,"B[1,2]",junk\n1,2,3,4,5\n1,2,3,4,x\n'), variables=variables
    )
    assert list(post) == expected
    assert post.blocks[0].values.base.size == 2 * len(expected)


def test_a_variable_that_is_not_there(write):
    with pytest.raises(ValueError, match="no parameter matches 'sigam'; did you mean 'sigma'"):
        cs.read(write("mu,sigma\n1,2\n"), variables=["mu", "sigam"])


def test_names(write):
    assert columns(cs.read(write(ROWS), names=["a", "b"])) == CLEAN
    with pytest.raises(ValueError, match="one entry per parameter: 2, not 1"):
        cs.read(write(ROWS), names=["a"])
    with pytest.raises(ValueError, match="names its own parameters"):
        cs.read(write(CSV), names=["c", "d"])


def test_shared_options(write):
    post = cs.read(write(CSV), 1, bounds={"b": (0, None)}, period={"a": 24})
    assert (post.n_draws, post["b"].bounds, post["a"].period) == (3, (0, np.inf), 24)
    assert columns(pickle.loads(pickle.dumps(post))) == columns(post)
    with pytest.raises(ValueError, match="group= does not apply"):
        cs.read(write(CSV), group="prior")


def test_gzip(write):
    packed = gzip.compress(CSV.encode())
    assert columns(cs.read(write(packed, "draws.csv.gz"))) == CLEAN
    with pytest.raises(ValueError, match=r"draws\.csv\.gz cannot be read as gzip"):
        cs.read(write(packed[:-9], "draws.csv.gz"))


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("width", [1, 3])
def test_pandas_with_unnamed_columns(tmp_path, index, width):
    values = np.random.default_rng(0).normal(size=(20, width))
    pd.DataFrame(values).to_csv(tmp_path / "draws.csv", index=index)
    assert np.array_equal(cs.read(tmp_path / "draws.csv").blocks[0].values[0], values)


def test_progress(write, capsys):
    cs.read(write(CSV), progress=True)
    assert "Reading: 100%" in capsys.readouterr().err


@pytest.mark.parametrize("entries", [6_000, 24_000])
def test_text_that_is_slow_to_repeat_labels_rows_only_if_it_does(write, entries):
    lines = (f"{row // entries},e{row % entries},{row}.5\n" for row in range(24_000))
    counter = "draw" if entries < 24_000 else "k"
    post = cs.read(write(f"{counter},site,y\n" + "".join(lines)))
    if counter == "draw":
        assert post["y[e7]"].values.tolist() == [[7.5, 6007.5, 12007.5, 18007.5]]
    else:
        assert list(post) == ["k", "y"]
        assert post.notes == ("Left out the columns that hold text: site ('e0').",)
