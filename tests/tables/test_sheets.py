"""What scientists put in a sheet: each variant reads as the clean table, or names its cause."""

import itertools
import warnings

import numpy as np
import openpyxl
import pandas as pd
import pytest

from hisisso import HisissoWarning, InputError, read_table
from hisisso.tables import Columns

RANDOM = np.random.default_rng(5)
CLEAN = pd.DataFrame(
    {
        "T (K)": RANDOM.integers(300, 900, 12),
        "d (nm)": RANDOM.uniform(0.5, 9, 12).round(2),
        "H (GPa)": RANDOM.uniform(1, 30, 12).round(3),
    },
    pd.Index([f"film{i}" for i in range(12)], name="film"),
)
HEADER, *ROWS = CLEAN.to_csv(lineterminator="\n").splitlines()


def row_of(label, statistic, rows=slice(None)):
    return ",".join([label, *(f"{x:.3f}" for x in CLEAN[rows].agg(statistic))])


@pytest.fixture
def read(tmp_path):
    """The table in these lines or this workbook, and all the notices about it."""

    def run(content, **options):
        is_book = isinstance(content, openpyxl.Workbook)
        path = tmp_path / ("t.xlsx" if is_book else "t.csv")
        content.save(path) if is_book else path.write_text("\n".join(content), "utf-8")
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", HisissoWarning)
            return read_table(path, **options), " ".join(str(each.message) for each in caught)

    return run


def assert_clean(frame):
    pd.testing.assert_frame_equal(frame, CLEAN, check_exact=True)


EXTRA_ROWS = {
    "mean and deviation": [row_of("Mean", "mean"), row_of("S.D.", "std")],
    "no labels": [row_of("", "mean"), row_of("", "std"), row_of("", "median")],
    "labels in another language": [row_of("Gennemsnit", "mean"), row_of("Spredning", "std")],
    "a sum": [row_of("all films", "sum")],
    "describe": [row_of(name, name) for name in ("count", "mean", "std", "min", "max")],
    "a stale mean": ["Average,500,4.1,12"],
    "a mean of one column": [f",,,{CLEAN['H (GPa)'].mean()}"],
    "a short summary": ["Total,17"],
    "a note": ["measured by A. Smith"],
    "a note with numbers": ["Source: Smith, 2020"],
    "a padded note": ["* Smith,2020,,"],
    "a long note": ["films were cut, ground, polished, etched, and dried"],
    "a row commented out": ["#film99,500,1.5,99"],
    "a comment": ["# 1, 2, 3, 4, 5"],
    "the header again": [HEADER],
}


@pytest.mark.parametrize("place", [1, 7, 12])
@pytest.mark.parametrize("extra", EXTRA_ROWS.values(), ids=EXTRA_ROWS)
def test_rows_that_are_no_samples_are_left_out_and_named(read, extra, place):
    frame, notices = read([HEADER, *ROWS[:place], *extra, *ROWS[place:]])
    assert_clean(frame)
    assert all(f" {place + 2 + k}" in notices for k in range(len(extra)))


def test_summaries_on_top_and_subtotals(read):
    assert_clean(read([HEADER, row_of("", "mean"), *ROWS])[0])
    halves = slice(0, 6), slice(6, 12)
    for label in ("", "Mean"):
        lines = []
        for half in halves:
            lines += [*ROWS[half], row_of(label, "mean", half), row_of("", "std", half)]
        assert_clean(read([HEADER, *lines, row_of("", "sum")])[0])


def test_every_row_can_be_kept(read):
    assert len(read([HEADER, *ROWS, row_of("Mean", "mean")], keep_rows=True)[0]) == 13


GRID = np.array(list(itertools.product([0.125, 0.375, 0.625], repeat=4)))
SWEEP = np.linspace(1.125, 7.875, 41)
NOISE = RANDOM.normal(size=20_000).round(3)
SAMPLES = {
    "a grid with its centre": np.c_[GRID, GRID.sum(axis=1)],
    "a straight line": np.c_[SWEEP, 3 * SWEEP + 1],
    "columns that follow each other": np.c_[NOISE, 2 * NOISE, 3 * NOISE].round(3),
    "small whole numbers": RANDOM.integers(0, 5, (2000, 3)),
    "mostly zeros": RANDOM.uniform(size=(300, 4)) * (RANDOM.uniform(size=(300, 4)) < 0.1),
}


@pytest.mark.parametrize("values", SAMPLES.values(), ids=SAMPLES)
def test_samples_that_resemble_summaries_stay(read, values):
    frame, notices = read(pd.DataFrame(values).add_prefix("x").to_csv(index=False).splitlines())
    assert (len(frame), notices) == (len(values), "")


@pytest.mark.parametrize("labels", ["N Se Sm", "low average high", "#1 #2 #3", "316L 304L 4N"])
def test_labels_that_resemble_summaries_or_comments_stay(read, labels):
    frame, notices = read(CLEAN.set_axis(labels.split() * 4).to_csv().splitlines())
    assert (frame.shape, notices) == ((12, 3), "")


def test_a_second_table_is_refused(read):
    with pytest.raises(InputError, match=r"row 8 holds.*another table"):
        read([HEADER, *ROWS[:6], "film,T (°C),d (Å),H (MPa)", *ROWS[6:]])


@pytest.mark.parametrize(
    "heading",
    [
        ["film,T,d,H", ",K,nm,GPa"],
        ["film,T,d,H", "units,[K],(nm),[GPa]"],
        ["film,T,d,H", "#,K,nm,GPa", ",set,by XRD,by indenter"],
        [HEADER, ",-,-,-"],
        ["id,input,structure,output", HEADER],
        ["id,input,structure,output", "film,T,d,H", "-,K,nm,GPa"],
        ["film,input,,output", ",T (K),d (nm),H (GPa)"],
        [HEADER, "name,temperature,grain size,hardness"],
    ],
)
def test_headings_of_several_rows(read, heading):
    assert_clean(read([*heading, *ROWS])[0])


def test_a_row_of_units_between_blanks(read):
    assert_clean(read(["film T d H", "K nm GPa", *(row.replace(",", " ") for row in ROWS)])[0])


def test_names_that_resemble_units_and_units_that_resemble_names(read):
    data = ["x,1.5,3", "y,1.7,5"]
    assert list(read(["id,size,mass", "film,V (cm^3),m (kg)", *data])[0]) == ["V (cm^3)", "m (kg)"]
    assert list(read(["film,r,I", ",A,counts", *data])[0]) == ["r (A)", "I (counts)"]


def test_groups_tell_equal_names_apart(read):
    frame, _ = read(["film,A,,B,", ",r (AA),Z,r (AA),Z", "x,1.5,3,2.5,4", "y,1.7,5,2.1,8"])
    assert list(frame) == ["A r (AA)", "A Z", "B r (AA)", "B Z"]


@pytest.mark.parametrize(
    ("cell", "value", "error"),
    [
        *((f"1.67{sign}0.1", 1.67, 0.1) for sign in ("±", " ± ", " +/- ", "+-", " \\pm ")),
        ("1.67(3)", 1.67, 0.03),
        ("1.67 (0.03)", 1.67, 0.03),
        ("1.67 (±0.1)", 1.67, 0.1),
        ("−1.67(12)e-3", -1.67e-3, 1.2e-4),
        ("(1.5 ± 0.1)×10³ meV", 1.5, 0.1),
        ("1.5 eV ± 0.2 eV", 1.5, 0.2),
        ("2 eV ± 5%", 2, 0.1),
        ("2 ± 5%", 2, 0.1),
        ("2.5 x 10^-2", 0.025, np.nan),
        ("250meV", 0.25, np.nan),
        ("1 250.5", 1250.5, np.nan),
        ("1,250.5", 1250.5, np.nan),
        ("1'250", 1250, np.nan),
    ],
)
def test_a_value_with_its_error_or_its_unit(read, cell, value, error):
    frame, _ = read(["m\tE (eV)\tn", f"a\t{cell}\t4", "b\t0.5 ± 0.25\t9"], errors="E")
    assert frame["E (eV)"].tolist() == [value, 0.5]
    assert frame["E_error (eV)"].tolist() == pytest.approx([error, 0.25], nan_ok=True)


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("E", ["1.5 eV", "2 eV", "500 meV"], {"E (eV)": [1.5, 2, 0.5]}),
        ("T (K)", ["25 °C", "300", "77 K"], {"T (K)": [298.15, 300, 77]}),
        ("flow", ["5 sccm", "7 sccm", "9 sccm"], {"flow (sccm)": [5, 7, 9]}),
        ("x", ["12%", "5 %", "0.5%"], {"x": [0.12, 0.05, 0.005]}),
        ("x (%)", ["12%", "5", "0.5%"], {"x (%)": [12, 5, 0.5]}),
        ("metal", ["TRUE", "false", "True"], {"metal": [1, 0, 1]}),
        ("metal", ["yes", "No", "yes"], {"metal": [1, 0, 1]}),
        ("n", ["1,480", "2,100,000", "972"], {"n": [1480, 2_100_000, 972]}),
    ],
)
def test_columns_as_their_author_meant(read, header, cells, expected):
    frame, _ = read([f"m\t{header}\ty", *(f"s{i}\t{c}\t{i}.5" for i, c in enumerate(cells))])
    assert {name: Columns(frame).column(name).tolist() for name in frame.columns[:1]} == expected


@pytest.mark.parametrize(
    ("cells", "other", "cause"),
    [
        (["1,480", "972", "1,722"], "7", "thousands or for decimals"),
        (["1.480", "972", "1.722"], "7", "thousands or for decimals"),
        (["1.480", "7.400", "1.722"], "0,5", "among decimal commas"),
        (["1,480", "972", "88"], "0.5", "among decimal points"),
        (["1.5", "2,5", "3,5"], "0,5", "one kind of decimal mark"),
        (["1.5", "2 eV", "3 eV"], "7", "without a unit"),
        (["1.5 K", "2 eV", "3 eV"], "7", "units that convert"),
        (["0.3", "12%", "5%"], "7", "without a unit"),
        (["<0.1", "<0.2", "0.3"], "7", "not a bound"),
        (["1.2-1.5", "2-3", "4*"], "7", "a range"),
    ],
)
def test_an_ambiguous_cell_is_named_with_the_cause(read, cells, other, cause):
    frame, _ = read(["m;x;y", *(f"s{i};{cell};{other}" for i, cell in enumerate(cells))])
    with pytest.raises(InputError, match=rf"Row 's0', column 'x.*' holds '{cells[0]}'.*{cause}"):
        Columns(frame).column("x")


def test_a_stated_decimal_mark_settles_thousands(read):
    lines = ["m;x", "a;1,480", "b;972"]
    assert read(lines, decimal=".")[0]["x"].tolist() == [1480, 972]
    assert read(lines, decimal=",")[0]["x"].tolist() == [1.48, 972]
    assert read([*lines, *["c;5"] * 200, "d;0,5"])[0]["x"].iloc[0] == 1.48


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    for row in [("film", *CLEAN), *CLEAN.itertuples()]:
        book.active.append(row)
    return book


def test_a_hidden_row_is_left_out(read, book):
    book.active.append(["bad", 500, 1, 99])
    book.active.row_dimensions[14].hidden = True
    frame, notices = read(book)
    assert_clean(frame)
    assert "row 14 (bad): hidden" in notices


def test_formulas_without_values_are_named(read, book):
    book.active["C3"] = "=2*3"
    book.active.append(["Mean", *(f"=AVERAGE({c}2:{c}13)" for c in "BCD")])
    table = Columns(read(book)[0])
    assert len(table) == 12
    with pytest.raises(InputError, match=r"'film1', column 'd \(nm\)' holds a formula"):
        table.column("d")


def test_data_on_a_later_sheet_is_named(read, book):
    book.create_sheet("Read me", 0).append(["Hardness of films"])
    with pytest.raises(InputError, match=r"'Read me', holds no table.*'Sheet'"):
        read(book)
    assert_clean(read(book, sheet="Sheet")[0])


def test_cells_shown_as_percentages_follow_their_header(read):
    book = openpyxl.Workbook()
    for row in (["a", "b (%)"], [0.07, 0.07]):
        book.active.append(row)
    book.active["A2"].number_format = book.active["B2"].number_format = "0%"
    assert read(book)[0].to_dict("list") == {"a": [0.07], "b (%)": [7]}


def test_no_row_of_a_public_table_is_left_out(data_dir):
    for path in sorted((data_dir / "tables").glob("*.csv")):
        assert len(read_table(path, label=False)) == len(pd.read_csv(path)), path.name
