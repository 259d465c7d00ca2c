import csv

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hisisso import HisissoWarning, InputError, read_table
from hisisso.tables import MAX_FILE_BYTES, open_table, write_table
from hisisso.tables.text import read_lines

pytestmark = pytest.mark.filterwarnings("error")

CLEAN = "material,a0 (Å),r (µm),n\nLiF,4.02,-0.001,1\nNaCl,5.64,1250.5,2\nMgO,4.21,2.5,7\n"
EXPECTED = pd.DataFrame(
    {"a0 (Å)": [4.02, 5.64, 4.21], "r (µm)": [-0.001, 1250.5, 2.5], "n": [1, 2, 7]},
    index=pd.Index(["LiF", "NaCl", "MgO"], name="material"),
)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8", name="table.csv"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "blanks": CLEAN.replace(",", "   "),
    "aligned with tabs": CLEAN.replace(",", "\t").replace("LiF", "LiF\t"),
    "indented blanks": CLEAN.replace(",", " ").replace("\n", " \n  "),
    "commented header": "# " + CLEAN.replace(",", " "),
    "decimal commas": EUROPEAN,
    "decimal commas between tabs": EUROPEAN.replace(";", "\t"),
    "decimal commas between blanks": EUROPEAN.replace(";", " "),
    "quoted decimal commas": '"' + EUROPEAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n  \n,,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": CLEAN.replace("\n", ",,\n").replace("n,,", "n"),
    "padding": CLEAN.replace(",", " , "),
    "unicode minus": CLEAN.replace("-", "−"),
    "fortran exponent": CLEAN.replace("-0.001", "-1.0D-03"),
    "whole numbers with points": CLEAN.replace(",7", ",7.0"),
    "decomposed accent": CLEAN.replace("Å", "A\u030a"),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_files_as_people_save_them(saved, text):
    pd.testing.assert_frame_equal(read_table(saved(text)), EXPECTED, check_exact=True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(saved, encoding):
    pd.testing.assert_frame_equal(read_table(saved(CLEAN, encoding)), EXPECTED)


def test_a_stated_encoding_is_strict_and_the_one_used_is_told(saved):
    path = saved("m,温度 (K)\nLiF,300\n", "gbk")
    assert read_table(path).attrs["encoding"] == "windows-1252"
    assert list(read_table(path, encoding="gbk")) == ["温度 (K)"]
    with pytest.raises(InputError, match="not in utf-8: line 1"):
        read_table(path, encoding="utf-8")
    with pytest.raises(InputError, match="no encoding called 'hex'"):
        read_table(path, encoding="hex")
    assert read_table(saved(CLEAN, "utf-8-sig"), encoding="UTF8").index.name == "material"


@pytest.mark.parametrize("data", [CLEAN.encode("cp1252"), b"m,x\x81\x8d\na,1\n", b""])
def test_no_installed_guesser_is_asked(tmp_path, monkeypatch, data):
    monkeypatch.setattr("bs4.dammit._chardet_dammit", lambda _: "koi8-r")
    (tmp_path / "t.csv").write_bytes(data)
    assert read_lines(tmp_path / "t.csv") == data.decode("latin-1").split("\n")


def test_a_workbook_keeps_all_digits(tmp_path):
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=50), "y": 0.1 + 0.2})
    write_table(frame, tmp_path / "t.xlsx")
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.xlsx"), frame, check_exact=True)


def test_short_greek_headers_are_not_taken_for_windows_text(saved):
    assert list(read_table(saved("m,κref.\nLiF,-2.7\n"))) == ["κref."]


def test_cubic_angstroms_in_windows_text_are_never_garbled(saved):
    path = saved("m,V (Å³)\nLiF,16.2\n", "cp1252")
    with pytest.raises(InputError, match="cp1252"):
        read_table(path)
    assert list(read_table(path, encoding="cp1252")) == ["V (Å³)"]


@pytest.mark.parametrize(
    "top",
    [
        "Lattice constants\n",
        "Lattice constants,,,\n,,,\n",
        "Exported,2024-05-01\nRows,3\n",
        "# from Smith, Jones, Lee, 2020\n",
        "sep=,\n",
        ",size,size,\n",
    ],
)
def test_text_above_the_header_is_skipped_with_a_warning(saved, top):
    with pytest.warns(HisissoWarning, match="is the header; skipped"):
        pd.testing.assert_frame_equal(read_table(saved(top + CLEAN)), EXPECTED)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no data"),
        ("1.5,2\n3.5,4\n", "no row of column names"),
        (CLEAN.replace(",n", ", a0 (Å)"), r"columns 2 and 4 are both called 'a0 \(Å\)'"),
        (CLEAN.replace("1250.5", "1,250.5"), "row 3 has 5 cells"),
        (CLEAN.replace("\n", ",\n").replace("1250.5", "1,250.5"), "row 3 has 5 cells"),
        (CLEAN.replace("5.64,", ""), "row 3 has 3 cells"),
        (CLEAN.replace("5.64,", "").replace(",", " "), "row 3 has 3 cells separated by blanks"),
        (CLEAN.replace(",2\n", ',"2\n'), "quotation mark"),
        (CLEAN + "\0", "not plain text"),
    ],
)
def test_refusals_name_the_file_and_the_cause(saved, text, message):
    with pytest.raises(InputError, match=rf"table\.csv.*{message}"):
        read_table(saved(text))


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit is 2,000 MB"):
        read_table(tmp_path / "huge.csv")


@pytest.mark.parametrize(
    ("cell", "complaint"),
    [
        ("", "missing"),
        ("n/a", "missing"),
        ("NaN", "missing"),
        ("inf", "infinite"),
        ("#DIV/0!", "'#DIV/0!', which is not a number"),
        ('"1,250"', "decimal mark"),
    ],
)
def test_a_bad_cell_matters_only_if_its_column_is_used(saved, cell, complaint):
    table = open_table(saved(CLEAN.replace("\nNaCl,5.64", f"\n\nNaCl,{cell}")))
    table.numbers(["r (µm)", "n"])
    assert table.frame["a0 (Å)"].iloc[[0, 2]].tolist() == [4.02, 4.21]
    with pytest.raises(InputError, match=rf"table\.csv, row 4 \(NaCl\), column 'a0.*{complaint}"):
        table.numbers(["a0 (Å)"])


def test_marks_that_may_be_for_thousands_are_not_guessed(saved):
    path = saved("m\tx\na\t1,250\nb\t2,500\n")
    with pytest.raises(InputError, match="decimal"):
        open_table(path).numbers(["x"])
    assert read_table(path, decimal=",")["x"].tolist() == [1.25, 2.5]
    with pytest.raises(ValueError, match="decimal commas"):
        read_table(saved(EUROPEAN.replace("1250,5", "1.250"))).astype(float)


def test_a_first_row_without_numbers_is_kept(saved):
    assert len(read_table(saved(CLEAN.replace("4.02,-0.001,1", "n/a,n/a,n/a")))) == 3


def test_labels_stay_as_written(saved):
    frame = read_table(saved("id,x,site\nNaN,1.5,Na\n007,2.5,NA\nNone,3.5,K\n"))
    assert frame.index.tolist() == ["NaN", "007", "None"]
    assert frame["site"].tolist() == ["Na", "NA", "K"]


@pytest.mark.parametrize(
    ("header", "cells", "reason"),
    [
        ("crystal", "a b c", "it holds text"),
        ("", "5 9 2", "it has no header"),
        ("Sample ID", "5 9 2", "its header says so"),
        ("Z", "5 9 2", "No column"),
        ("r", "1.5 ca.2 2.5", "No column"),
        ("refractive index", "1.5 1.2 2.5", "No column"),
    ],
)
def test_the_label_rule(saved, header, cells, reason):
    frame = read_table(saved(f"{header},y\n" + "".join(f"{c},0.5\n" for c in cells.split())))
    assert reason in frame.attrs["label"]
    assert frame.shape == (3, 2 if reason == "No column" else 1)


def test_a_counting_column_is_reported_and_can_be_kept(saved):
    path = saved("Z,y\n1,0.5\n2,0.7\n3,0.1\n")
    with pytest.warns(HisissoWarning, match="'Z' counts the rows"):
        assert list(read_table(path)) == ["y"]
    assert list(read_table(path, label=False)) == ["Z", "y"]
    assert list(open_table(path, needed=["Z"]).frame) == ["Z", "y"]
    assert list(read_table(path, label="y")) == ["Z"]
    with pytest.raises(InputError, match="Did you mean 'Z'"):
        read_table(path, label="z")


def test_numbers_as_headers_need_the_header_row(saved):
    frame = read_table(saved("m,400,450\na,0.1,0.2\n"), header_row=1)
    assert frame.to_dict("list") == {"400": [0.1], "450": [0.2]}


def test_a_workbook_with_a_title_an_offset_and_two_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Lattice constants"])
    book.active.append([])
    book.active.append([None, "material", *EXPECTED])
    for row in EXPECTED.itertuples():
        book.active.append([None, *row])
    book.active["C4"] = "4.02"
    for row in (["x", "y"], [5, 6]):
        (book["Other"] if "Other" in book else book.create_sheet("Other")).append(row)
    book.save(path := tmp_path / "book.xlsx")
    with pytest.warns(HisissoWarning, match="first of the sheets|row 3 is the header"):
        pd.testing.assert_frame_equal(read_table(path), EXPECTED)
    assert read_table(path, sheet="Other").to_dict("list") == {"x": [5], "y": [6]}
    with pytest.raises(InputError, match="Did you mean 'Other'"):
        read_table(path, sheet="other")
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match="damaged"):
        read_table(path)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
def test_written_text_is_no_formula_and_reads_back(tmp_path, suffix):
    labels = pd.Index(["=1+1", "@SUM(A1)", "a;+2"], name="id")
    frame = pd.DataFrame({"-dH (Å)": [-1.5, 2.25, 0.1], "note": ["+x", "-y", "ok"]}, labels)
    write_table(frame, path := tmp_path / f"out{suffix}")
    if suffix == ".xlsx":
        cells = [cell.value for row in openpyxl.load_workbook(path).active for cell in row]
    else:
        lines = path.read_text("utf-8-sig").splitlines()
        cells = np.ravel(list(csv.reader(lines, delimiter="," if suffix == ".csv" else "\t")))
    starts = [part for cell in cells for part in str(cell).split(";") if part[0] in "=+-@"]
    assert starts == ["-1.5"]
    pd.testing.assert_frame_equal(read_table(path), frame)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=20))
def test_numbers_survive_writing_and_reading_exactly(tmp_path_factory, values):
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    write_table(pd.DataFrame({"x": values, "y": values}), path)
    assert read_table(path, label=False).to_dict("list") == {"x": values, "y": values}


@pytest.mark.parametrize(
    ("name", "separator", "labelled"),
    [
        ("wide_redox/train.dat", "\t", True),
        ("jobs/steel_fatigue/train.dat", r"\s+", True),
        ("perovskites_B0/single_perovskites_bulk_modulus.csv", ",", False),
    ],
)
def test_real_tables_agree_with_pandas(data_dir, name, separator, labelled):
    theirs = pd.read_csv(data_dir / name, sep=separator, index_col=0 if labelled else None)
    pd.testing.assert_frame_equal(read_table(data_dir / name), theirs, check_dtype=False)


def test_a_long_run_of_digits_in_a_word_stays_text(tmp_path):
    word, path = "1" * 100_000 + "x", tmp_path / "table.csv"
    path.write_text(f"name,a,b\n{word},1.5,2\nNaCl,2.5,3\n")
    assert read_table(path).index.tolist() == [word, "NaCl"]
