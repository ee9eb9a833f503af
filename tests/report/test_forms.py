"""The printed and exported forms of a summary."""

import csv
import json
import re
import shutil
import subprocess

import numpy as np
import pytest

import credspan as cs
from credspan._results.digits import rounded

NAMES = ["a_b", "<b>", "a|b", "=x", "$y$ & 5% #1", "[i](u)", "_*`z", "\\{^~}", "λ--Λ", 'l1\n"l2"']


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def awkward(rng):
    n = 2000
    draws = {
        "tiny": rng.normal(3e-9, 1e-10, n),
        "huge": rng.normal(2e30, 1e29, n),
        "precise": rng.normal(2459000.5, 1e-4, n),
        "limit": rng.exponential(0.08, n),
        "peaks": rng.normal(size=n) + 9 * (rng.random(n) < 0.5),
        "angle": rng.normal(0, 10, n) % 360,
        "count": rng.poisson(3, n),
        "fixed": np.full(n, 0.1),
        "missing": np.full(n, np.nan),
        "infinite": np.where(rng.random(n) < 0.1, np.inf, rng.normal(size=n)),
        "long" * 40: rng.normal(size=n),
    } | {name: rng.normal(size=n) + np.linspace(0, 2, n) for name in NAMES}
    return cs.summary(draws, bounds={"limit": (0, None)}, period={"angle": 360})


def cells(s):
    """Each row's printed cells, by name and column."""
    head, _, *rows = (line.split("|")[1:-1] for line in s.to_markdown(notes=False).split("\n")[2:])
    head = [cell.strip() for cell in head]
    return {row[0].strip(): dict(zip(head, map(str.strip, row), strict=True)) for row in rows}


@pytest.mark.parametrize(("prob", "label"), [(0.57, "57%"), (0.995, "99.5%"), (1, "100%")])
def test_the_level_is_exact_and_no_percentile_is_shown(rng, prob, label):
    text = cs.summary(rng.normal(size=4000), prob=prob).to_text(notes=False)
    assert re.findall(r"[\d.]+%", text) == [label]


@pytest.mark.parametrize("centre", [0, 17.5, -3e-9, 2459000.5, 2e30])
@pytest.mark.parametrize("spread", [1e-10, 1e-4, 0.03, 5])
def test_printed_ends_read_back_and_claim_no_more_than_is_known(rng, centre, spread):
    s = cs.summary(rng.normal(centre, spread * (abs(centre) or 1), 4000))
    row, printed = s["x"], cells(s)["x"]
    assert f" {printed['lower']} " in str(s)
    for end in ("lower", "upper"):
        assert float(printed[end]) == pytest.approx(
            row[end], abs=0.03 * (row["upper"] - row["lower"]), rel=0
        )
        mantissa, _, exponent = printed[end].partition("e")
        if "." in mantissa:
            last_digit = 10.0 ** (int(exponent or 0) - len(mantissa.partition(".")[2]))
            assert last_digit > row[f"mcse_{end}"] / 10


@pytest.mark.parametrize(
    ("value", "place", "text"),
    [
        (-0.004, -2, "0.00"),
        (1e-9, -11, "1.00e-09"),
        (9.996e-9, -11, "1.000e-08"),
        (0.0123456789, -7, "0.0123457"),
        (123456789.0, 5, "1.235e+08"),
        (3.0, 1, "0"),
        (-np.inf, 0, "-inf"),
        (1.7e308, 306, "1.70e+308"),
    ],
)
def test_rounding(value, place, text):
    assert rounded(value, place) == text


def test_decimal_points_line_up(rng):
    s = cs.summary(rng.normal([0, 1750, -0.01], [1, 2, 1e-3], (4000, 3)))
    points = [
        {m.start() for m in re.finditer(r"\.", line)} for line in str(s).split("\n") if "x[" in line
    ]
    assert points[1] <= points[0] == points[2]


def test_text_fits_and_loses_no_name(awkward):
    text = awkward.to_text()
    assert max(map(len, text.split("\n"))) <= 100
    assert "long" * 40 in text.replace("\n", "")
    assert all(name.replace("\n", "\\n") in text for name in NAMES)
    assert "drift" in text and "drift" not in awkward.to_text(notes=False)


def test_every_piece_is_printed(rng):
    draws = rng.normal(size=6000) + rng.choice([0, 10, 20], 6000)
    s = cs.summary(draws)
    printed = [line.split()[2:4] for line in str(s).split("\n") if "piece" in line]
    assert np.array(printed, float) == pytest.approx(cs.hpd_region(draws).pieces, abs=0.06)
    assert s.to_latex().count(r"\cup") == 2


@pytest.mark.parametrize("kind", ["hpd", "eti"])
def test_a_limit_is_not_shown_as_a_detection(rng, kind):
    draws = rng.exponential(0.08, 20_000)
    upper = str(cs.summary(cs.Draws(draws, bounds=(0, None)), kind=kind))
    assert float(re.search(r"< (\S+)", upper)[1]) == pytest.approx(0.24, abs=0.01)
    lower = str(cs.summary(1 - draws, bounds=(None, 1), kind=kind))
    assert float(re.search(r"> (\S+)", lower)[1]) == pytest.approx(0.76, abs=0.01)
    assert "<" not in str(cs.summary(draws, kind=kind))
    assert "<" not in str(cs.summary(rng.gamma(5, size=4000), bounds=(0, None), kind=kind))


def test_a_skewed_detection_is_not_shown_as_a_limit(rng):
    assert "<" not in str(cs.summary(rng.lognormal(size=4000), bounds=(0, None)))


def test_a_julian_date_needs_no_exponent(rng):
    s = cs.summary(rng.normal(2459000.5, 1e-4, 4000))
    assert " 2459000.499" in str(s)
    assert "^{+0.000" in s.to_latex() and "10^{6}" not in s.to_latex()


def test_an_unknown_error_earns_no_extra_digits():
    assert str(cs.summary([1.234, 3.456, 2.345])).splitlines()[2].split()[5:7] == ["1.2", "3.5"]


def test_a_long_table_prints_short(rng):
    s = cs.summary(rng.normal(size=(20, 10_000)), axis=0)
    assert len(str(s).split("\n")) < 40
    assert "of 10,000 rows" in str(s) and "to_text()" in str(s) and "x[9999]" in str(s)
    assert s._repr_html_().count("<tr>") < 25
    assert s.to_text(notes=False).count("\nx[") == 10_000


def test_names_stay_text_in_html(awkward):
    html = awkward._repr_html_()
    assert "&lt;b&gt;" in html and "<b>" not in html
    assert "&lt; 0.2" in html


def test_names_stay_text_in_markdown(awkward):
    parser = pytest.importorskip("markdown_it").MarkdownIt().enable("table")
    tokens = [t for token in parser.parse(awkward.to_markdown()) for t in token.children or ()]
    assert {token.type for token in tokens} == {"text"}
    assert {name.replace("\n", "\\n") for name in NAMES} <= {token.content for token in tokens}


def test_latex_offsets_lead_to_the_ends(rng):
    s = cs.summary({"a_b": rng.gamma(3, size=4000)}, prob=0.9)
    latex = s.to_latex()
    centre, up, down = map(float, re.search(r"\$(\S+)\^\{(\S+)\}_\{(\S+)\}\$", latex).groups())
    expected = [s["a_b"][column] for column in ("lower", "median", "upper")]
    assert [centre + down, centre, centre + up] == pytest.approx(expected, abs=0.051)
    assert r"a\_b" in latex and r"90\% HPD" in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(awkward, tmp_path):
    awkward.to_latex(tmp_path / "table.tex")
    document = r"\documentclass{article}\begin{document}\input{table}\end{document}"
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", document]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert done.returncode == 0, done.stdout.decode(errors="replace")


def test_csv_keeps_every_digit_and_holds_no_formula(awkward, tmp_path):
    awkward.to_csv(tmp_path / "s.csv")
    with open(tmp_path / "s.csv", newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [row["parameter"] for row in rows] == [n.replace("=x", "'=x") for n in awkward.names]
    for column in awkward.columns:
        np.testing.assert_array_equal([float(row[column]) for row in rows], awkward[column])


def test_json_is_strict_and_complete(awkward):
    found = json.loads(awkward.to_json(), parse_constant=pytest.fail)
    parameters = found.pop("parameters")
    assert found == {
        "chains": 1,
        "draws": 2000,
        "prob": 0.95,
        "kind": "region",
        "notes": awkward.notes,
    }
    assert list(parameters) == awkward.names
    for name, row in parameters.items():
        assert row == {k: None if np.isnan(v) else v for k, v in awkward[name].items()}


def test_json_keeps_an_infinite_end_apart_from_nan(rng):
    s = cs.summary(np.where(rng.random(1000) < 0.2, np.inf, rng.normal(size=1000)), kind="eti")
    assert json.loads(s.to_json(), parse_constant=pytest.fail)["parameters"]["x"]["upper"] == np.inf


def test_pandas(awkward):
    pytest.importorskip("pandas")
    frame = awkward.to_pandas()
    assert (list(frame.index), list(frame.columns)) == (awkward.names, awkward.columns)
    np.testing.assert_array_equal(frame["upper"], awkward["upper"])
