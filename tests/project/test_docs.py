"""The manual's examples run, print what it shows, and its links lead somewhere."""

import re
import shlex
import shutil
from decimal import Decimal
from pathlib import Path

import pytest

import hisisso as hs

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r"^(?P<skipped><!-- not run: [^\n]+ -->\s+)?```(?P<language>\w*)\n(?P<code>.*?)^```$"
    r"(?:\n\n```text\n(?P<output>.*?)^```$)?",
    re.MULTILINE | re.DOTALL,
)
DECIMAL = re.compile(r"\d+\.\d+(?:e[-+]?\d+)?")
FORTRAN_SETTINGS = "nsample=504\nnsf=4\ndesc_dim=2\nops='(+)(*)(/)'\nfcomplexity=3\nnf_sis=20\n"


def blocks(page, language=None):
    found = BLOCK.finditer(page.read_text(encoding="utf-8"))
    return [b for b in found if not b["skipped"] and language in (None, b["language"])]


def commands(block):
    """The arguments of each `hisisso` command in a shell block."""
    lines = re.split(r"\n|&&", block["code"].replace("\\\n", " "))
    split = [shlex.split(line, comments=True) for line in lines]
    return [words[1:] for words in split if words[:1] == ["hisisso"]]


def has_examples(page):
    return blocks(page, "python") or any(map(commands, blocks(page, "sh")))


def agree(shown, printed):
    """Whether two texts are equal but for spacing and the last digits of their numbers."""
    if DECIMAL.sub("#", shown).split() != DECIMAL.sub("#", printed).split():
        return False
    pairs = zip(*(map(Decimal, DECIMAL.findall(text)) for text in (shown, printed)), strict=True)
    return all(abs(a - b) <= max(a / 10**6, Decimal(1).scaleb(a.as_tuple()[2])) for a, b in pairs)


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def links(page):
    """Each relative link, as a path and an anchor."""
    targets = re.findall(r"\]\(([^):\s]+)\)", prose(page))
    parts = [target.partition("#") for target in targets]
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in parts]


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.fixture
def readers_files(data_dir, tmp_path, monkeypatch):
    """What the pages take a reader to have: the tutorial's table, and a job of each program."""
    pyplot = pytest.importorskip("matplotlib.pyplot")
    monkeypatch.chdir(tmp_path)
    exec(blocks(ROOT / "docs/tutorial.md", "python")[0]["code"], {})
    table = hs.read_table("perovskites.csv").rename(columns=lambda header: header.split()[0])
    table[["a0", "A_r_s", "B_r_s", "A_Z", "B_Z"]].to_csv("train.dat", sep=" ")
    Path("SISSO.in").write_text(FORTRAN_SETTINGS)
    shutil.copyfile(data_dir / "jobs/octet/sisso-reg.json", "sisso.json")
    shutil.copyfile(data_dir / "jobs/octet/data-reg.csv", "data-reg.csv")
    yield
    pyplot.close("all")


@pytest.mark.usefixtures("readers_files")
@pytest.mark.filterwarnings("error::hisisso.HisissoWarning")
@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=lambda page: page.name)
def test_examples_run_and_print_what_is_shown(page, command, capsys):
    if page.name == "discovery.md":
        pytest.importorskip("pymatgen.core")
    namespace = {"__name__": "__main__"}
    for block in blocks(page):
        if block["language"] == "python":
            lines_above = "\n" * block.string.count("\n", 0, block.start("code"))
            exec(compile(lines_above + block["code"], page, "exec"), namespace)
            printed = capsys.readouterr().out
            assert not block["output"] or agree(block["output"], printed), f"It prints:\n{printed}"
        for arguments in commands(block) if block["language"] == "sh" else ():
            result = command(arguments)
            assert result.code == 0, f"hisisso {shlex.join(arguments)}\n{result.err}"


def test_the_readme_shows_its_examples_output():
    (example,) = blocks(ROOT / "README.md", "python")
    assert "test RMSE" in example["output"]


def test_only_last_digits_may_differ_from_the_output_shown():
    assert agree("y = 0.872*r_1", "y  =  0.871*r_1\n")
    assert agree("0.871942756321", "0.871942799999")
    for other in ("y = 0.874*r_1", "y = -0.872*r_1", "y = 0.872*r_2", "y = 0.872*r_1 + 1.0"):
        assert not agree("y = 0.872*r_1", other)


def test_the_model_file_shown_is_the_formula_stated(tmp_path):
    (example,) = blocks(ROOT / "docs/file-format.md", "json")
    (tmp_path / "model.json").write_text(example["code"])
    predicted = hs.load(tmp_path / "model.json").predict({"r_A": [4.0], "E": [5.0]})
    assert predicted == pytest.approx([3 + 2 * 4 / 5 - 0.5 * 2])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    broken = [
        f"{path.name}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert not broken


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) <= {path for path, _ in links(ROOT / "README.md")}
