import errno
import io
import os
import re
import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import hisisso as hs
from hisisso.estimation.base import Estimator
from hisisso.model.graph import apply, column

QUICK = "--rung 1 --dimension 2"


@pytest.fixture
def table(tmp_path):
    """A generated table, saved as t.csv, in which E = 2*x*z - 3*w + 1."""
    x, z, w = np.random.default_rng(0).uniform(1, 3, (3, 40))
    energy = 2 * x * z - 3 * w + 1
    columns = {"x (AA)": x, "z (AA)": z, "w (eV)": w, "E (eV)": energy, "leak (eV)": energy / 2}
    frame = pd.DataFrame(columns, pd.Index([f"m{i}" for i in range(40)], name="material"))
    frame["family"] = list("abcd") * 10
    frame.to_csv(tmp_path / "t.csv")
    return frame


@pytest.fixture
def model(tmp_path):
    """E = 2*sqrt(x), saved as m.json."""
    root = apply("sqrt", column("x", hs.Unit.parse("AA")))
    hs.Model([root], [2.0], target="E", unit=hs.Unit.parse("eV")).save(tmp_path / "m.json")


def rmse(text):
    return float(re.findall(r"RMSE ([-+.\de]+)", text)[-1])


def test_help_loads_nothing_heavy():
    line = [sys.executable, "-X", "importtime", "-m", "hisisso", "fit", "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    assert "--target" in done.stdout
    assert not re.search(r"\b(numpy|pandas|sklearn|joblib)\b", done.stderr)


def test_the_demo_finds_its_law_and_gives_a_verdict(command):
    out = command("demo").out
    assert re.search(r"U \[eV\] = -25\.\d+ \[.*\] \* q_\w\*q_\w/\(r_\w \+ r_\w\)\n", out)
    assert "It beats the random forest" in out


def test_predict_reproduces_the_error_of_fit(command, table):
    fitted = command("fit t.csv -t E -x leak --rung 1 --dimension 1 --stages 2 -o m.json")
    assert re.search(r"features +AA +x, z", fitted.out)
    assert re.search(r"not used +leak \(eV\), family \(text\)", fitted.out)
    assert rmse(command("predict m.json t.csv -o p.csv").out) == rmse(fitted.out)
    errors = hs.read_table("p.csv")["predicted E (eV)"] - table["E (eV)"]
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(rmse(fitted.out), rel=1e-5)


@pytest.mark.parametrize("columns", ["-f x,z -f w", "-f ?", "-x le* -x material"])
def test_columns_are_chosen_by_name_or_wildcard(command, table, columns):
    assert rmse(command(f"fit t.csv -t E {columns} {QUICK} -o m.json").out) < 1e-9
    assert set(hs.load("m.json").columns) == {"x", "z", "w"}


def test_tasks_get_their_own_coefficients(command, table):
    table.assign(y=table["x (AA)"] * np.tile([1, 2, 3, 4], 10)).to_csv("t.csv")
    assert rmse(command(f"fit t.csv -t y -f x,z --task family {QUICK} -o m.json").out) < 1e-9
    assert rmse(command("predict m.json t.csv").err) < 1e-9


def test_a_transferred_column_is_not_needed_to_predict(command, table):
    assert rmse(command(f"fit t.csv -t E --transfer leak {QUICK} -o m.json").out) < 1e-9
    assert "leak" not in hs.load("m.json").columns


def test_the_classifier(command, table):
    table.assign(kind=np.where(table["x (AA)"] > table["z (AA)"], "long", "flat")).to_csv("t.csv")
    done = command(f"fit t.csv -t kind -f x,z --method classifier {QUICK}")
    assert "40 of 40 rows right" in done.out


def test_genetic_programming(command, table):
    done = command("fit t.csv -t E --method genetic --generations 5 --population-size 100")
    assert rmse(done.out) < 1e-6
    assert "--rung does not apply" in command("fit t.csv -t E --method genetic --rung 1").err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit none.csv -t E", "none.csv: No such file"),
        ("fit t.csv -t e", "t.csv: there is no column 'e'. Did you mean 'E'?"),
        ("fit t.csv -t family --method sisso", "--method classifier"),
        ("fit t.csv -t E --no-label -f material", "too many for categories"),
        ("fit t.csv -t E --method classifier", "holds fractions"),
        ("fit t.csv -t E -x q*", "matches no column"),
        ("fit t.csv -t E -o t.csv", "is an input"),
        ("fit t.csv -t E -o no/m.json", "there is no folder no"),
        ("fit t.csv -t E --unit x=AA^", "malformed"),
        ("fit t.csv -t E --unit x", "NAME=VALUE"),
        ("fit t.csv -t E --operators add,mult", "Did you mean 'mul'?"),
        ("fit t.csv -t E --method sisso --generations 3", "--generations does not apply"),
        ("predict t.csv t.csv", "t.csv"),
        ("run t.csv -o out", "no SISSO.in"),
    ],
)
def test_bad_input_gets_one_message(command, table, line, message):
    done = command(line)
    assert done.code == 1
    assert done.err.startswith("Error: ")
    assert message in done.err
    assert len(hs.read_table("t.csv")) == len(table)


def test_a_gap_matters_only_in_a_column_in_use(command, table):
    table.loc["m3", "leak (eV)"] = np.nan
    table.to_csv("t.csv")
    assert "t.csv, row 5 (m3), column 'leak (eV)'" in command(f"fit t.csv -t E {QUICK}").err
    assert command(f"fit t.csv -t E -x leak {QUICK}").code == 0


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ("", hs.AutoRegressor),
        ("--max-size 9 --operators add,mul --effort 2 --loss robust", hs.AutoRegressor),
        ("--rung 1", hs.SISSORegressor),
        ("--stages 1", hs.SISSORegressor),
        ("--max-hours 1", hs.SISSORegressor),
        ("-t leak", hs.SISSORegressor),
        ("--stages 2", hs.HierarchicalRegressor),
        ("--generations 3 --max-size 9", hs.GeneticRegressor),
    ],
)
def test_the_options_choose_the_method(command, table, monkeypatch, options, kind):
    def refuse(self, *_):
        raise hs.InputError(type(self).__name__)

    monkeypatch.setattr(Estimator, "fit", refuse)
    assert kind.__name__ in command(f"fit t.csv -t E {options}").err


def test_the_default_fit_states_the_error_to_expect(command, table):
    done = command("fit t.csv -t E -x leak --effort 0.1 -o m.json")
    assert re.search(r"expect\s+an\s+RMSE", done.out)
    assert command("predict m.json t.csv").code == 0
    assert "Test error" in command("validate t.csv -t E -x leak --effort 0.05 --folds 2").out


def test_ctrl_c_exits_quietly_and_writes_nothing(command, table, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(hs.AutoRegressor, "fit", interrupt)
    assert command("fit t.csv -t E -o m.json").code == 130
    assert not (tmp_path / "m.json").exists()


def test_predict_prints_csv_and_explains_undefined_rows(command, model, tmp_path):
    (tmp_path / "c.csv").write_text("id,junk,E (eV),x (Å)\n=a,?,5,4\n[/b],oops,1,-1\n", "utf-8")
    done = command("predict m.json c.csv")
    printed = pd.read_csv(io.StringIO(done.out), index_col=0)
    assert printed["predicted E (eV)"].dropna().to_dict() == {"'=a": 4.0}
    assert printed["undefined"]["[/b]"] == "x is negative in sqrt(x)"
    assert "'[/b]'" in done.err
    assert rmse(done.err) == 1


def test_predict_keeps_a_needed_column_that_counts_the_rows(command, model, tmp_path):
    (tmp_path / "c.csv").write_text("x,other\n0,5\n1,5\n2,5\n")
    assert command("predict m.json c.csv").out.split()[-2:] == ["2.0", str(2 * 2**0.5)]


def test_predict_never_mixes_units(command, model, tmp_path):
    (tmp_path / "c.csv").write_text("id,x (eV)\na,4\n")
    refused = command("predict m.json c.csv")
    assert (refused.code, refused.out) == (1, "")
    assert "c.csv: Column 'x (eV)' is in eV" in refused.err
    (tmp_path / "c.csv").write_text("id,x (AA),E (K)\na,4,1\n")
    assert "the error is not reported" in command("predict m.json c.csv").err


@pytest.mark.parametrize("folds", ["--folds 4", "--group family"])
def test_validate_predicts_every_row_once(command, table, folds):
    done = command(f"validate t.csv -t E -x leak {QUICK} {folds} -o v.csv")
    assert done.code == 0
    rows = hs.read_table("v.csv")
    assert sorted(rows.index) == sorted(table.index)
    assert rows["fold"].nunique() == 4
    assert rows["error"].abs().max() < 1e-9
    if "group" in folds:
        assert rows["fold"].groupby(table["family"]).nunique().max() == 1


def test_run_takes_overrides_and_the_refined_search(command, table, tmp_path):
    table[["E (eV)", "x (AA)", "z (AA)", "w (eV)"]].set_axis(list("Exzw"), axis=1).to_csv(
        "train.dat"
    )
    (tmp_path / "SISSO.in").write_text("nsample=41\nnsf=3\nops='(*)'\nfcomplexity=1\nnf_sis=9\n")
    assert "--set nsample=" in command("run SISSO.in -o out").err
    assert rmse(command("run SISSO.in -o out --set nsample=40 --search refined").out) < 1e-9
    assert rmse(command("predict out/model.json train.dat").err) < 1e-9


def test_an_exact_law_shows_no_rounding_offset(command, table):
    table.assign(y=table["E (eV)"] - 1).to_csv("t.csv")
    assert re.search(
        r"\ny = -?[23]\*\S+ [-+] [23]\*\S+\n", command(f"fit t.csv -t y -f x,z,w {QUICK}").out
    )


def test_stages_can_be_left_to_validation(command, table):
    done = command(f"fit t.csv -t E -x leak {QUICK} --stages auto")
    assert re.search(r"stage +dimension", done.out)
    assert rmse(done.out) < 1e-9
    refused = command("fit t.csv -t E --stages many")
    assert refused.code == 2
    assert "'auto'" in refused.err


def test_a_long_formula_is_left_in_its_file(command, table, monkeypatch):
    monkeypatch.setattr("hisisso.cli.summary._MOST_LINES", 1)
    line = "fit t.csv -t E -x leak --rung 1 --dimension 1 --stages 5 --operators div"
    assert "where" in command(line).out
    saved = command(f"{line} -o m.json").out
    assert "where" not in saved
    assert "hisisso export" in saved


def test_the_genetic_front_marks_the_model_that_is_printed(command, table):
    done = command("fit t.csv -t E -f x,w --method genetic --generations 5 --population-size 100")
    (row,) = [line for line in done.out.splitlines() if "chosen" in line]
    assert float(row.split()[0]) == rmse(done.out)


@pytest.mark.parametrize(
    ("line", "label"),
    [("fit --stages 2", r"stage-\d, dimension \d: \w+"), ("validate --folds 2", "of 12 fits")],
)
def test_a_log_gets_progress_in_plain_lines(command, table, monkeypatch, line, label):
    line = f"{line} t.csv -t E -x leak {QUICK}"
    assert command(line).err == ""
    monkeypatch.setattr("hisisso.running.progress.LOG_SECONDS", 0.0)
    log = command(line).err
    assert re.search(rf"{label} +\d+%, 00:\d\d spent, \S+ left\n", log)
    assert "\r" not in log


def test_the_command_and_python_agree_on_undefined_test_rows(command):
    x = np.append(np.linspace(1, 9, 29), -1)
    frame = pd.DataFrame({"x": x, "y": np.sqrt(np.abs(x)) + np.resize([0.01, -0.01], 30)})
    frame.to_csv("u.csv", index=False)
    options = "--rung 1 --dimension 1 --operators sqrt --inner-folds 0"
    out = command(f"validate u.csv -t y {options}").out
    search = hs.SISSORegressor(1, 1, operators="sqrt")
    with pytest.warns(hs.UndefinedWarning):
        result = hs.validation.nested_cv(search, frame[["x"]], frame["y"], inner_cv=None)
    headline = repr(result).splitlines()[0].partition("rows: ")[2]
    assert np.isnan(result.rmse)
    assert "1 undefined, which makes the scores NaN" in headline
    assert f"Test error for y: {headline}" in out.splitlines()


@pytest.mark.parametrize(
    "line", ["fit t.csv -t E -x leak", "validate t.csv -t E -x leak --folds 2"]
)
def test_a_result_that_cannot_be_written_is_still_shown(command, table, monkeypatch, line):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    done = command(f"{line} {QUICK} -o out.csv")
    assert (done.code, done.err) == (1, "Error: out.csv: No space left on device.\n")
    assert rmse(done.out) < 1e-9
    assert "out.csv" not in done.out


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_an_output_keeps_its_mode_and_a_read_only_one_stays(command, table, tmp_path):
    path, line = tmp_path / "m.json", f"fit t.csv -t E {QUICK} -o m.json"
    path.touch(0o600)
    assert command(line).code == 0
    assert path.stat().st_mode & 0o777 == 0o600
    model = hs.load(path)
    path.write_text("precious")
    path.chmod(0o444)
    assert "m.json: the file is read-only" in command(line).err
    with pytest.raises(PermissionError):
        model.save(path)
    assert path.read_text() == "precious"


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
@pytest.mark.parametrize("ending", [">&-", "| true"])
def test_a_closed_standard_output_loses_no_file(table, tmp_path, ending):
    start = f"{shlex.quote(sys.executable)} -m hisisso"
    for line in (f"fit t.csv -t E {QUICK} -o m.json", "predict m.json t.csv"):
        done = subprocess.run(
            f"{start} {line} {ending}", shell=True, cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0
        assert all(note.startswith("Prediction error") for note in done.stderr.splitlines())
    assert hs.load(tmp_path / "m.json").target == "E"


def test_predicting_loads_no_search(tmp_path):
    hs.Model([column("x")], [2.0]).save(tmp_path / "m.json")
    (tmp_path / "new.csv").write_text("x\n1.5\n2.5\n")
    line = [sys.executable, "-X", "importtime", "-m", "hisisso", "predict", "m.json", "new.csv"]
    done = subprocess.run(line, capture_output=True, text=True, check=True, cwd=tmp_path)
    assert done.stdout.split()[-2:] == ["3.0", "5.0"]
    assert "sklearn" not in done.stderr
