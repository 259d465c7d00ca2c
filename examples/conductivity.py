"""The study of Loftis et al., J. Phys. Chem. A 125, 435 (2021), on the authors' own table.

    python examples/conductivity.py -o conductivity-results

It writes tables and figures, and runs the MLP if the `mlp` extra is installed.
docs/conductivity.md discusses the results.
"""

import re
from importlib.util import find_spec
from pathlib import Path

import studies
from conductivity_study import accuracy, rediscovery
from conductivity_study.study import FULL, QUICK, Study

import hisisso as hs

ANALYSES = (
    accuracy.random_folds,
    accuracy.extrapolation,
    accuracy.printed_formulas,
    rediscovery.by_breeding,
    rediscovery.by_power_law,
)
MARKED_TABLE = re.compile(r"^(<!-- table: (\w+) -->\n)(?:\|.*\n)*", re.MULTILINE)


def refreshed(page, folder):
    """The page with the table under each `<!-- table: NAME -->` replaced by the study's."""
    return MARKED_TABLE.sub(
        lambda mark: mark[1] + (folder / f"{mark[2]}.md").read_text(encoding="utf-8"), page
    )


def main():
    parser = studies.parser(__doc__, "conductivity-results")
    parser.add_argument("--page", type=Path, help="refresh the tables of docs/conductivity.md")
    options = parser.parse_args()
    if options.page and not options.page.is_file():
        parser.error(f"there is no page {options.page}")
    if not find_spec("torch"):
        print("The MLP is left out: it needs the `mlp` extra.")
    data = hs.datasets.load_thermal_conductivity()
    studies.run(Study(options.output, data, QUICK if options.quick else FULL), ANALYSES)
    if options.page:
        page = options.page.read_text(encoding="utf-8")
        options.page.write_text(refreshed(page, options.output), encoding="utf-8")


if __name__ == "__main__":
    studies.start(main)
