"""The study of Foppa et al., Phys. Rev. Lett. 129, 055301 (2022), on the public part of its data.

    python examples/perovskites.py -o perovskite-results

It writes tables and figures. docs/perovskites.md discusses them.
"""

from pathlib import Path

import studies
from perovskite_study import accuracy, discovery
from perovskite_study.study import FULL, QUICK, Study, with_energies

import hisisso as hs

ANALYSES = (
    accuracy.lattice_constant,
    accuracy.bulk_modulus,
    accuracy.unseen_elements,
    accuracy.extrapolation,
    accuracy.residuals,
    discovery.power_law,
    discovery.screening,
)


def arguments():
    parser = studies.parser(__doc__, "perovskite-results")
    parser.add_argument(
        "--energies",
        type=Path,
        metavar="TABLE",
        help="your cohesive energies, in a table whose rows are labelled like CsCdO3",
    )
    parser.add_argument(
        "--energy-column", default="E0", metavar="NAME", help="their column (default: E0)"
    )
    options = parser.parse_args()
    if options.energies and options.energies.resolve().parent == options.output.resolve():
        parser.error("the results could overwrite the table of energies: name another folder")
    return options


def main():
    options = arguments()
    data = hs.datasets.load_perovskites()
    if options.energies:
        data = with_energies(data, options.energies, options.energy_column)
    studies.run(Study(options.output, data, QUICK if options.quick else FULL), ANALYSES)


if __name__ == "__main__":
    studies.start(main)
