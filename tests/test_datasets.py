import csv
import functools
import hashlib
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pooch
import pytest

from hisisso import InputError, datasets


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A folder served on loopback in place of the real host, with generated octet tables."""
    site = tmp_path / "site"
    site.mkdir()
    files = {}
    for kind, target, cell in (("reg", "E_RS - E_ZB (eV)", -0.5), ("clf", "Class", 0)):
        data = f"# Material,{target},Z_A\nXY,{cell},3\n".encode()
        (site / kind).write_bytes(data)
        files[f"jobs/octet/data-{kind}.csv"] = (kind, hashlib.sha256(data).hexdigest())
    handler = functools.partial(SimpleHTTPRequestHandler, directory=site)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(datasets, "_HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(datasets, "_FILES", files)
        monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache")
        monkeypatch.delenv("HISISSO_DATA", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield site
        server.shutdown()


def test_a_download_is_cached(served):
    assert datasets.load_octets().targets.loc["XY"].tolist() == [-0.5, 0]
    for file in served.iterdir():
        file.unlink()
    assert datasets.load_octets().features.to_dict("list") == {"Z_A": [3]}


def test_a_changed_download_is_refused(served):
    (served / "reg").write_text("m,x\na,1\n")
    with pytest.raises(OSError, match="SHA256"):
        datasets.load_octets()


def test_a_failed_download_says_how_to_work_offline(served):
    (served / "reg").unlink()
    with pytest.raises(OSError, match="set HISISSO_DATA"):
        datasets.load_octets()


def test_a_data_folder_without_the_file_names_it(tmp_path, monkeypatch):
    monkeypatch.setenv("HISISSO_DATA", str(tmp_path))
    with pytest.raises(InputError, match=r"dataset\.csv is missing"):
        datasets.load_thermal_conductivity()


def test_addresses_agree_with_the_manifest(data_dir):
    with (data_dir / "MANIFEST.tsv").open() as file:
        listed = {
            row["file"]: (f"{row['repository']}/{row['commit']}/{row['path']}", row["sha256"])
            for row in csv.DictReader(file, delimiter="\t")
        }
    assert datasets._FILES.items() <= listed.items()


@pytest.mark.usefixtures("data_dir")
def test_perovskites_are_joined_by_material():
    data, tutorial = datasets.load_perovskites(), datasets.load_perovskites("a0")
    assert (data.features.shape, tutorial.features.shape) == ((504, 19), (504, 16))
    assert list(data.targets) == ["a0 (AA)", "B0 (eV/AA^3)"]
    assert data.features["B_Z (elem_charge)"].equals(tutorial.features["Z_B (e)"])
    assert data.features.loc["SrTiO3", ["n_A", "n_B", "n_An_B"]].tolist() == [2, 4, 8]
    assert data.extras.loc["SrTiO3"].tolist() == ["Sr", "Ti"]
    moduli = data.targets[
        "B0 (eV/AA^3)"
    ]  # Foppa et al. name the softest, and count those below 0.5.
    assert (moduli.idxmin(), round(moduli.min(), 2), (moduli < 0.5).sum()) == ("CsCdO3", 0.37, 8)


@pytest.mark.usefixtures("data_dir")
def test_conductivity_keeps_slacks_prediction_out_of_the_features():
    data = datasets.load_thermal_conductivity()
    assert data.features.shape == (347, 21)
    assert data.features.dtypes.map(lambda dtype: dtype.kind in "if").all()
    lowest = data.targets["kappa (W/(m K))"].nsmallest(69)
    errors = data.extras["kappa_Slack (W/(m K))"][lowest.index] - lowest
    assert (errors**2).mean() ** 0.5 == pytest.approx(4.727, abs=1e-3)  # As published.


@pytest.mark.usefixtures("data_dir")
def test_octet_classes_follow_the_energy_difference():
    data = datasets.load_octets()
    assert data.features.shape == (82, 20)
    assert ((data.targets["E_RS - E_ZB (eV)"] > 0) == data.targets["Class"]).all()
