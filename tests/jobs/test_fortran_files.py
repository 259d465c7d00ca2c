"""The files in Fortran SISSO's layout, read as its utilities read them, on generated tables."""

import re

import numpy as np
import pandas as pd
import pytest

from hisisso import HisissoWarning, InputError
from hisisso.jobs import fortran_files, read_job, run_job
from hisisso.jobs.fortran import OPERATORS

FEATURES = pd.DataFrame(
    np.random.default_rng(0).uniform(1, 2, (20, 3)).round(4),
    pd.Index([f"s{i}" for i in range(19)] + ["mean"], name="name"),
    ["a", "b", "r(AA)"],
)
TARGET = FEATURES["a"] ** 0.3 / FEATURES["b"] + np.sin(3 * FEATURES["r(AA)"])
FUNCTIONS = {
    name: getattr(np, name) for name in ("abs", "exp", "log", "sqrt", "cbrt", "sin", "cos")
}
FUNCTIONS["scd"] = lambda x: 1 / (np.pi * (1 + x**2))


def run(folder, lines, table, **options):
    table.to_csv(folder / "train.dat", sep=" ")
    keys = f"nsf=3; ops='{''.join(OPERATORS)}'; fcomplexity=1; nf_sis=30; nmodel=4; {lines}"
    (folder / "SISSO.in").write_text(keys.replace("; ", "\n"))
    run_job(read_job(folder / "SISSO.in"), folder, **options)
    return (folder / "SISSO.out").read_text().splitlines()


def values_of(text):
    names = dict(zip(("a", "b", "r"), FEATURES.to_numpy().T, strict=True))
    return eval(text.replace("r(AA)", "r").replace("^", "**"), FUNCTIONS | names)


def final_model(lines):
    """The descriptors' texts and IDs, and the lines after them."""
    (start,) = (place for place, line in enumerate(lines) if "D descriptor" in line)
    end = start + 2 + int(lines[start].partition("D")[0])
    found = [
        re.fullmatch(r" *d00\d = (\S+) +feature_ID:(\d{6})", s) for s in lines[start + 2 : end]
    ]
    return [each[1] for each in found], [int(each[2]) for each in found], lines[end + 1 :]


def numbers(line):
    return np.array(line.partition(":")[2].split(), float)


def test_a_regressions_files_agree_with_each_other_and_with_numpy(tmp_path):
    lines = run(tmp_path, "nsample=20", pd.concat([TARGET.rename("y"), FEATURES], axis=1))
    texts, ids, rest = final_model(lines)
    design = np.c_[np.ones(20), np.transpose([values_of(text) for text in texts])]
    solution = np.linalg.lstsq(design, TARGET)[0]
    misses = design @ solution - TARGET
    np.testing.assert_allclose([*numbers(rest[1]), *numbers(rest[0])], solution, rtol=1e-8)
    np.testing.assert_allclose(numbers(rest[2]), [np.std(misses), np.abs(misses).max()], rtol=1e-8)
    assert lines[-4].startswith("Total time (second):")

    listed = [line.split() for line in (tmp_path / "SIS_subspaces/Uspace.expressions").open()]
    subspace = np.loadtxt(tmp_path / "SIS_subspaces/Uspace.dat").T
    assert [listed[i - 1][0] for i in ids] == texts
    assert {"(a)", "scd(a)", "abs(a-b)", "exp(-b)", "(r(AA))^-1"} <= {row[0] for row in listed}
    np.testing.assert_allclose(
        subspace, [TARGET, *(values_of(row[0]) for row in listed)], rtol=1e-8
    )
    scores = np.abs(np.corrcoef(subspace)[0, 1:31])
    np.testing.assert_allclose([float(row[-1]) for row in listed[:30]], scores, atol=6e-5)

    first = (tmp_path / "Models/top0004_D002").read_text().splitlines()[1]
    assert re.findall(r"[\d.]+", first)[3:] == [str(i) for i in ids]
    coefficients = np.loadtxt(tmp_path / "Models/top0004_D002_coeff", skiprows=1)
    np.testing.assert_allclose(coefficients[0], [1, *solution], rtol=1e-8)
    samples = np.loadtxt(tmp_path / "Models/data_top1/desc_D002.dat", skiprows=1)
    np.testing.assert_allclose(samples[:, 1:], np.c_[TARGET, design @ solution, design[:, 1:]])


def test_each_task_has_its_own_lines_and_files(tmp_path):
    table = pd.concat([TARGET.rename("y"), FEATURES], axis=1)
    texts, _, rest = final_model(run(tmp_path, "ntask=2; nsample=8,12; desc_dim=1", table))
    assert [rest[0].strip(), rest[4].strip()] == ["task_001", "task_002"]
    slope, intercept = np.polyfit(values_of(texts[0])[8:], TARGET[8:], 1)
    np.testing.assert_allclose([*numbers(rest[5]), *numbers(rest[6])], [slope, intercept])
    overall = np.sqrt((numbers(rest[3])[0] ** 2 + numbers(rest[7])[0] ** 2) / 2)
    assert numbers(rest[9])[0] == pytest.approx(overall, abs=1e-6)
    assert np.loadtxt(tmp_path / "SIS_subspaces/Uspace_t002.dat").shape == (12, 31)
    assert np.loadtxt(tmp_path / "Models/data_top1/desc_D001_t001.dat", skiprows=1).shape == (8, 4)


def test_a_classifications_files_mark_the_rows_in_the_overlap(tmp_path):
    (text,), _, rest = final_model(run(tmp_path, "ptype=2; nsample=(9,11); desc_dim=1", FEATURES))
    values = values_of(text)
    low, high = max(values[:9].min(), values[9:].min()), min(values[:9].max(), values[9:].max())
    mixed = (values >= low - 0.001) & (values <= high + 0.001)
    samples = pd.read_csv(tmp_path / "Models/data_top1/desc_D001.dat", sep=r"\s+")
    assert (samples["classified?"] == "NO").tolist() == mixed.tolist()
    assert numbers(rest[0]) == mixed.sum() > 0
    _, count, size, *_ = (tmp_path / "Models/top0004_D001").read_text().splitlines()[1].split()
    shorter = min(np.ptp(values[:9]), np.ptp(values[9:]))
    assert (int(count), float(size)) == (
        mixed.sum(),
        pytest.approx((high - low) / shorter, abs=2e-4),
    )


def test_the_files_are_of_the_dimension_asked_for_even_after_an_exact_fit(tmp_path):
    texts, *_ = final_model(run(tmp_path, "ptype=2; nsample=(9,11)", FEATURES.sort_values("a")))
    assert len(texts) == 2


def test_fortrans_own_results_are_not_replaced_unasked(tmp_path):
    (tmp_path / "Models").mkdir()
    (theirs := tmp_path / "Models/top0004_D002").write_text("theirs")
    with pytest.raises(InputError, match="top0004_D002 exists"):
        run(tmp_path, "ptype=2; nsample=(9,11)", FEATURES)
    assert theirs.read_text() == "theirs"
    run(tmp_path, "ptype=2; nsample=(9,11)", FEATURES, overwrite=True)
    assert "data_overlap" in theirs.read_text()


def test_too_large_a_subspace_is_only_listed(tmp_path, monkeypatch):
    monkeypatch.setattr(fortran_files, "MAX_SUBSPACE_VALUES", 100)
    with pytest.warns(HisissoWarning, match="no Uspace.dat"):
        run(tmp_path, "ptype=2; nsample=(9,11)", FEATURES)
    assert [path.name for path in (tmp_path / "SIS_subspaces").iterdir()] == ["Uspace.expressions"]
